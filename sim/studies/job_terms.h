/* The names that a scenario gives to a table of its measured runs: its parameters, and its columns of times. */
#pragma once

#include "sim/frontends/workload.h"

enum { MOST_JOB_NOTES = 200 }; /* on rows that are left out */

static inline bool job_seconds_are_plausible(double seconds) { return seconds >= 1e-12 && seconds <= 1e12; }

struct job_terms {
    const char *scenario, *name, *platform; /* as it is opened, as reports call it, and its usual one; interned */
    struct settings *declared;              /* has its parameters, with no word given */
    struct measured_column measured[MOST_MEASURED_COLUMNS + 1];
};

/* A table for job_terms_of, which the caller owns. */
GHashTable *job_terms_table(void);

/* Opens the scenario, unless `known` has it already. The result is the table's. */
const struct job_terms *job_terms_of(GHashTable *known, const char *scenario, GError **error);

/* The parameter of that name in any letter case, or NULL. */
const struct parameter *job_terms_parameter(const struct job_terms *terms, const char *name);

/* The metric that predicts a column, or NULL if it is none of these. */
const char *measured_metric(const struct measured_column *columns, const char *name);

/* Whether a word of the user's is for one of the known scenarios. */
bool job_terms_claim(GHashTable *known, const struct assignment *word);

/* Whether the parameter takes the value, as far as its choices go. */
bool parameter_admits(const struct parameter *parameter, const char *value);
