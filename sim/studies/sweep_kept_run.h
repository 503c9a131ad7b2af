/* One run of a sweep, recalled from its store or else simulated and kept there. */
#pragma once

#include "sim/studies/predict.h"
#include "sim/studies/sweep.h"

/* For a prediction that has been opened and not run. The caller owns the value, which is not floating, and which can
 * cross a pipe. */
GVariant *kept_run_obtain(const struct sweep *sweep, struct prediction *prediction);

/* The caller owns the result. If the run failed: NULL, and its error. */
struct result *kept_run_result(GVariant *run, const struct sweep *sweep, GError **failure);

/* Fills in the point's result or failure and where it came from, and notes in the sweep if it could not be kept. */
void kept_run_read(GVariant *run, struct sweep *sweep, struct point *point);
