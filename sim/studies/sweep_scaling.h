/* Speed-up and efficiency over the points of a sweep that differ only in the size of the cluster. */
#pragma once

#include "sim/studies/sweep.h"

/* Strong scaling keeps the total work and weak scaling each rank's. By work, each point does what its metric `work`
 * says, as where a batch grows with the GPUs. */
enum scaling_law { SCALING_STRONG, SCALING_WEAK, SCALING_BY_WORK, SCALING_AS_FOUND };
extern const char *const scaling_names[]; /* those that a user or a scenario may state */

/* Points are named by their number in the sweep. */
struct series {
    enum scaling_law law;
    bool inferred; /* from how long the ranks compute, since neither the user nor the scenario says */
    int smallest, largest, fastest;
    /* the point with the most speed-up * efficiency: beyond it, twice the ranks give under sqrt(2) times the speed */
    int knee;
};

struct scaled_point {
    int series; /* -1 if it is in none */
    /* work per second over that of the series' smallest point; that over the growth in size */
    double speedup, efficiency;
};

struct scaling {
    GArray *series;
    struct scaled_point *points;
    bool *sizes; /* for each axis: whether it is one that a series runs along */
};

/* A service has no series. The caller owns the result. */
struct scaling *scaling_new(const struct sweep *sweep, enum scaling_law law);
void scaling_free(struct scaling *scaling);
DEFINE_OWNED(scaling, scaling_free)

/* How to compare points that do different amounts of work: by the time that each would take for the least. */
struct yardstick {
    double least;     /* 0 if all do the same, as far as is known, and for a service */
    bool per_worker;  /* the scenario reports no work, but each rank has the same at every size */
    const char *unit; /* of the work, or NULL */
};
struct yardstick yardstick_of(const struct sweep *sweep);

/* The factor that turns a time or cost of this result into that of the yardstick's work. */
double yardstick_factor(const struct yardstick *yardstick, const struct result *result);

static inline const struct series *scaling_series(const struct scaling *scaling, int index)
{
    return &g_array_index(scaling->series, struct series, index);
}
