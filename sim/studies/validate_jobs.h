/* Holds a platform, and the software that it records, against measured jobs. */
#pragma once

#include "sim/studies/job_trials.h"

/* A row for each of the runs' rows. It is an error if none can run. `software` is as in struct job_trial. `trials` has
 * room for one for each run, whose rows are the result's. The caller owns the result. */
struct comparison *compare_jobs(const struct job_runs *runs, const struct source *software, struct job_trial *trials,
                                trial_progress *progress, GError **error);

/* `rows` are struct measurement. The caller owns the result. */
struct comparison *validate_jobs(const GArray *rows, const struct settings *given, trial_progress *progress,
                                 GError **error);
