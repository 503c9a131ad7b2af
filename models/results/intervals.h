/* How sure a prediction is, from what a calibration saw or, without one, from its kind. docs/calibration.md has the
 * rule. In each call the evidence is NULL for a platform that is not calibrated. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/results/comparison.h"
#include "models/results/evidence.h"
#include "models/results/result.h"
#include "models/results/software.h"

/* Sets the doubts and the 90 % interval of a row that has been predicted. */
void interval_of_row(const struct cluster *cluster, const struct evidence *evidence, struct compared_row *row);

/* Sets a result's interval, and notes what widens it most. */
void interval_of_result(const struct cluster *cluster, const struct evidence *evidence, struct result *result);

/* Sets a metric's interval from the doubt that its scenario states. */
void interval_of_doubted_metric(struct metric *metric);

/* What a run's interval rests on where its software was fitted to measured runs. */
struct fitted_run {
    const struct software *software;
    bool is_stale; /* the hardware or the scenario has changed since, so the runs vouch for less */
    bool is_exact; /* the platform is so by definition, and only the software is in doubt */
};

/* The interval of such a run's `value`, which is that of a metric, or with NULL its time. The result must have its
 * settings. The software must have coverage. */
void interval_of_fitted_run(const struct cluster *cluster, const struct evidence *evidence, struct fitted_run fitted,
                            const struct result *result, const char *metric, double value, double interval[2]);

/* The share of a result's critical path that is transfers. */
double transfer_share(const struct result *result);

/* Widens the interval of the time `own` so that it holds the same doubt round `other` as well. */
void interval_cover(double interval[2], const double unwidened[2], double own, double other);
