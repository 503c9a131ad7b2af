/* How the times of jobs follow their software's constants: a cheap stand-in for the simulator, which a fit descends on.
 *
 * A job's time is nearly a sum of terms, each proportional to one constant (a cost) or to its inverse (a speed). So one
 * run on each side of a value gives that constant's term. Where the two disagree, as they do at a limit that binds
 * only on one side, each anchoring probes again, and closer. */
#pragma once

#include "calibration/fit/problem.h"

/* Some rows, simulated under some values of all the knobs. */
struct probe {
    double *values;
    bool *wanted;
    double *seconds; /* NAN for a row that cannot run so */
};

/* Runs the probes. */
struct prober {
    bool (*run)(void *data, const struct probe *probes, int count, GError **error);
    void *data;
};

/* An array of struct probe that owns their arrays, and one more probe for it, which wants no row yet. */
GArray *probes_new(void);
struct probe *probes_add(GArray *probes, const struct problem *problem, const double *values);

struct response;

/* Becomes the problem's predictor, and keeps its `reach`. A failure of the prober is the problem's. The caller owns the
 * result. */
struct response *response_new(struct problem *problem, struct prober prober);
void response_free(struct response *response);
DEFINE_OWNED(response, response_free)
