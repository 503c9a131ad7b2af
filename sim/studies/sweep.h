/* One scenario at every point of a grid, each in a process of its own. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/results/result.h"
#include "sim/studies/sweep_grid.h"
#include "sim/studies/sweep_store.h"

struct point {
    struct result *result; /* as sweep_record.h has it; NULL if it failed or has not run */
    GError *failure;
    bool *ignored; /* for each axis: its name does not apply here; NULL until the point has been opened */
    int same_as;   /* the first point that differs only in what is ignored, which is run in its place; or itself */
    bool reused;   /* from the store */
    bool foreign;  /* the store has it from another program */
    bool largest;  /* a search has given it the largest size that fits */
    GVariant *appraisal; /* see struct sweep_pass */
};

void point_clear(struct point *point);

enum reuse {
    REUSE_OWN, /* what this very program has kept: another's models may have been corrected since */
    REUSE_ANY,
    REUSE_NOTHING,
    REUSE_ONLY, /* any, and nothing is simulated */
};

struct sweep {
    const char *scenario; /* a stock name or a path; interned */
    struct sweep_grid *grid;
    struct point *points;
    GError *unkept;         /* why some finished point is not in the store, or NULL */
    bool offers_layouts;    /* the scenario does */
    struct service service; /* the scenario's */

    /* For the caller to set. */
    struct store *store; /* which the sweep then owns; NULL keeps nothing */
    enum reuse reuse;
    int workers;
    void (*progress)(int done, int points);
};

/* An axis for each assignment that nothing has taken. Fails on a scenario that does not open. The caller owns the
 * result. */
struct sweep *sweep_new(const char *scenario, const struct settings *settings, GError **error);
void sweep_free(struct sweep *sweep);
DEFINE_OWNED(sweep, sweep_free)

/* Fails on a name that applies to no point; what has been declared in `given` may be suggested for it. It runs
 * nothing, and opens no more points than it must. */
bool sweep_check_names(const struct sweep *sweep, const struct settings *given, GError **error);

struct prediction;

/* Which points to run, and what else to do at each. Any member may be NULL. */
struct sweep_pass {
    const GArray *points; /* of int; otherwise all */

    /* In the point's process: first without a result, when it may clear *worth_running, and then with one. The floating
     * value that it returned last becomes the point's appraisal. NULL fails the point. */
    GVariant *(*appraise)(const struct cluster *cluster, const struct result *result, bool *worth_running,
                          const void *data, GError **error);
    const void *data;

    /* In the point's process, in place of appraising and running it. It returns the appraisal likewise. */
    GVariant *(*inspect)(struct prediction *prediction, const void *data, GError **error);
};

static inline int sweep_pass_size(const struct sweep *sweep, const struct sweep_pass *pass)
{
    return pass->points ? (int)pass->points->len : sweep->grid->points;
}
static inline int sweep_pass_point(const struct sweep_pass *pass, int index)
{
    return pass->points ? g_array_index(pass->points, int, index) : index;
}

/* A point that fails keeps its reason, and does not fail the pass. */
bool sweep_run(struct sweep *sweep, const struct sweep_pass *pass, GError **error);

/* A point with more words. It is kept in the store as the point that has them all would be. */
struct trial {
    int point;
    struct point *outcome;        /* to fill in */
    const struct settings *words; /* or NULL */
    GVariant *run;                /* from kept_run_obtain, if it has been run already; or NULL */
};

/* As sweep_run, on these trials in place of the pass's points. */
bool sweep_try(struct sweep *sweep, const GArray *trials, const struct sweep_pass *pass, GError **error);

/* If every point has failed, fails as the first did. */
bool sweep_check_any_ran(const struct sweep *sweep, GError **error);

/* "nodes=8 topology=torus": the values that tell a point from the others, but for axes marked in `omitted`, which may
 * be NULL. The caller owns it. */
char *sweep_label(const struct sweep *sweep, int point, const bool *omitted);

/* Part `part`, from 0, of `parts` that have every point between them and a like share of each axis's values. The caller
 * owns the array. */
GArray *sweep_part(const struct sweep *sweep, int part, int parts);

/* The point that has the result or failure of this one. */
static inline const struct point *sweep_outcome(const struct sweep *sweep, int point)
{
    return &sweep->points[sweep->points[point].same_as];
}

static inline bool point_ignores(const struct point *point, int axis) { return point->ignored && point->ignored[axis]; }
