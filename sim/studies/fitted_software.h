/* Brings a platform's record of some software into a run: its defaults, its interval, and what the user should know. */
#pragma once

#include "models/results/intervals.h"
#include "platforms/platform.h"
#include "sim/frontends/workload.h"

struct fitted_software {
    const struct software *software; /* the source's; NULL if it has none that suits the run */
    const char *others;              /* where none suits, the titles of those of the same scenario, or NULL; interned */
    const char *checksum;            /* of the scenario's files, before it has read any that a parameter names */
};

/* Picks the last in the source that suits the user's words, and suggests its values in `settings`. For a workload that
 * has not declared its parameters yet. `source` may be NULL. */
struct fitted_software fitted_software_suggest(const struct source *source, const struct workload *workload,
                                               struct settings *settings);

/* Takes the suggestions back, so that no copy of the settings carries them to another software or platform. */
void fitted_software_withdraw(const struct fitted_software *fitted, struct settings *settings);

/* What the run owes to the record, or why it owes nothing; NULL if there is none of its scenario. Interned. */
const char *fitted_software_note(const struct fitted_software *fitted, const struct cluster *cluster);

/* Sets the interval of a metric's value, or with NULL of the time. False if no measured run bears on it. */
bool fitted_software_interval(const struct fitted_software *fitted, const struct platform *platform,
                              const struct result *result, const char *metric, double value, double interval[2]);

/* Whether some of the runs measured that very metric. */
bool fitted_software_covers(const struct fitted_software *fitted, const char *metric);
