/* What a platform knows of the software that a scenario stands for, from measured runs. Strings are interned. */
#pragma once

#include "models/base/settings.h"
#include "models/cluster/cluster.h"

/* The runs that measured one metric. */
struct run_coverage {
    const char *metric;
    int rows;
    GArray *sizes;    /* int: their GPUs, or their ranks where there is no GPU */
    double scatter;   /* the 90th percentile of |log(predicted / measured)|, with each run left out of its fit */
    double transfers; /* the greatest share of a critical path that was transfers */
};

struct software {
    const char *scenario;
    struct settings *identity; /* the parameters that name the software; "" for one that had no value */
    struct settings *defaults; /* the constants that were fitted, and the words that were given */

    GArray *coverage;         /* struct run_coverage; empty where the defaults were written by hand */
    struct settings *choices; /* of each parameter that has choices, those that the runs had, with spaces between */
    GHashTable *fingerprints; /* of the rows that were fitted */
    const char *checksum;     /* of the scenario's files, or NULL */
    const char *parts;        /* the GPUs and NICs that it ran on, with spaces between; or NULL */
    bool predates_hardware;   /* the hardware was calibrated afterwards */
};

struct software *software_new(const char *scenario);
void software_free(struct software *software);
DEFINE_OWNED(software, software_free)

bool software_is_same(const struct software *a, const struct software *b);

/* Whether it is of that scenario, and the user's words name no other software. */
bool software_suits(const struct software *software, const char *scenario, const struct settings *given);

/* "train with stack=fsdp"; interned. */
const char *software_title(const struct software *software);

int software_rows(const struct software *software);

/* The parts that a software's constants are tied to, in the form of `parts`. */
const char *software_parts(const struct cluster *cluster);

/* Such a part of the cluster that the runs did not have as it is now, or NULL. */
const char *software_departure(const struct software *software, const struct cluster *cluster);

/* Whether a list with spaces between its words has this one. The list may be NULL. */
bool list_has_word(const char *list, const char *word);

/* The list with those of `more` that it lacks; interned. Either may be NULL. */
const char *list_with_words(const char *list, const char *more);
