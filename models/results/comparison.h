/* Measurements beside what a platform predicts for them. */
#pragma once

#include "models/results/doubts.h"
#include "models/results/measurement.h"

struct compared_row {
    struct measurement measured;
    double predicted;
    double interval[2];               /* zeros on a platform that is exact */
    double doubts[DOUBT_COUNT];       /* the amounts that give the interval, before any rival widens it */
    const char *algorithm, *protocol; /* by which a collective was simulated; NULL for other rows, or no protocol */
    bool fitted;
    const char *failure; /* why a job could not run, and so has no prediction; otherwise NULL. Interned. */
};

struct comparison {
    const char *platform; /* interned */
    GArray *rows;
    GPtrArray *notes; /* char *, owned */
};

struct comparison *comparison_new(const char *platform);
void comparison_free(struct comparison *comparison);
DEFINE_OWNED(comparison, comparison_free)

/* Copies of the rows at those places (guint), without notes. The caller owns the result. */
struct comparison *comparison_select(const struct comparison *comparison, const GArray *places);

static inline struct compared_row *comparison_row(const struct comparison *comparison, guint index)
{
    return &g_array_index(comparison->rows, struct compared_row, index);
}

/* Predicted over measured time, less one. */
static inline double row_miss(const struct compared_row *row) { return row->predicted / row->measured.seconds - 1; }

/* Of the size of the misses. */
struct errors {
    int rows;
    double median, p90, worst;
    double inside; /* the share of the rows that their intervals hold */
};

/* Of the rows that were fitted, or of the others; of one file, or with NULL of all. Failures do not count. */
struct errors comparison_errors(const struct comparison *comparison, bool fitted, const char *file);
