/* What the reports of a plan, a search and a sweep say of a service. The caller owns what each returns. */
#pragma once

#include "sim/reports/json.h"
#include "sim/studies/sweep.h"

/* The value of a metric with its unit; "-" if the result is NULL or lacks it. */
char *metric_cell(const struct result *result, const char *name);

/* Each appends a cell and a tab for the latency, and for the throughput. The result may be NULL. */
void append_service_titles(struct service service, GString *row);
void append_service_cells(struct service service, const struct result *result, GString *row);

/* "a million tokens", in the unit of the sweep's work. */
char *million_title(const struct sweep *sweep);

/* The 90 % interval of the latency, and whether it puts the targets at risk; NULL if it has none. */
char *service_doubt_text(const struct result *result);

/* "met, at 83 %" or "missed, at 115 %"; "-" for NAN. */
struct quantity_text target_use_text(double target_use);

/* Gives the report of a sweep or search `service`, which says what its figures are; if the scenario is one. */
void put_service(json_t *report, const struct sweep *sweep);

/* The same for a plan's, where it also has the figures. The result may be NULL. */
void put_planned_service(json_t *report, const struct result *result);

/* Adds `latency_s` with its interval, `throughput`, `target_use` and `binding_target`. The result may be NULL. */
void put_service_level(json_t *object, const struct result *result);
