/* Runs measured jobs again, each in a process of its own and on all cores. */
#pragma once

#include "models/results/comparison.h"
#include "sim/studies/job_runs.h"

/* Strings are interned. */
struct job_trial {
    const struct job_run *run;
    const struct settings *constants; /* further words, or NULL. With them it runs once, whatever rivals there are. */
    const struct source *software;    /* as in struct premises; NULL for job_run_software */
    struct compared_row *rows;        /* receives one for each of the run's rows */

    /* What came of it. */
    int status;          /* the exit status that `run` would have had */
    double transfers;    /* their share of the critical path */
    const char *parts;   /* as software_parts gives them */
    const char *ignored; /* the cells that nothing took, with spaces between */
    const char *note;    /* on the software's constants, or "" */
};

/* Called several times a second. */
typedef void trial_progress(int done, int trials);

/* A run that fails has the cause in its rows, and stops no other. `progress` may be NULL. */
bool job_trials_run(const struct job_runs *runs, struct job_trial *trials, int count, trial_progress *progress,
                    GError **error);
