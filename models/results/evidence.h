/* What a calibration saw. */
#pragma once

#include "models/parts/part.h"
#include "models/results/measurement.h"

/* Rows of one operation on the same ranks, within a band of sizes. */
struct coverage {
    const char *op; /* as in struct measurement; interned */
    unsigned family;
    int nodes, ranks_per_node;
    double smallest, largest; /* as measurement_size counts */
    double scatter;           /* root mean square of the logarithm of predicted over measured time */
    int rows;
};

/* That of one row, with no scatter yet. */
struct coverage coverage_of(const struct measurement *row);

/* By bit of enum family. */
extern const char *const family_names[];

/* Rises when the model changes so much that figures fitted before no longer give the rows that they were fitted to.
 * Release 0.1.0 wrote none, and counts as 1. */
enum { CALIBRATION_REVISION = 2 };

struct evidence {
    GArray *coverage;
    GHashTable *fingerprints; /* of the rows that were fitted */
    GPtrArray *rivals;        /* other explanations of those rows, each an array of struct adjustment */
    struct harness_traits harness;
    const char *departure; /* a fitted part that the cluster no longer has as it was, or NULL; interned */
    int revision;
};

struct evidence *evidence_new(void);
void evidence_free(struct evidence *evidence);
DEFINE_OWNED(evidence, evidence_free)

/* Adds a fitted row to the coverage. */
void evidence_add(struct evidence *evidence, const struct measurement *row, double predicted);

bool evidence_has_row(const struct evidence *evidence, const struct measurement *row);

/* False if the user has given a figure of it that bears on time. */
bool part_is_as_calibrated(const struct part *part);
