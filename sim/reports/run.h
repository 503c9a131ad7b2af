/* The report of one run. */
#pragma once

#include "sim/reports/interval.h"

/* The caller owns what each returns. */
char *run_text(const struct result *result);
json_t *run_json(const struct result *result);

/* How much of the critical path is spent waiting, and for whom; NULL if next to none is. */
char *waiting_text(const struct result *result);

/* Parts of the JSON of a run. */
json_t *critical_path_json(const struct result *result);
json_t *metric_json(const struct metric *metric);

/* Adds the intervals of the time, the job's time, the energy and the metrics, where the result has them. */
void put_run_intervals(json_t *object, const struct result *result);

/* A metric's value with its unit; of a distribution, its mean. */
char *metric_text(const struct metric *metric, double value);

/* The ends of a metric's interval with its unit; empty if it has none. */
struct interval_text metric_interval_text(const struct result *result, const struct metric *metric);

/* "time per token", for time_per_token. The caller owns it. */
char *metric_title(const char *name);
