/* Measured jobs that ran the same software. */
#pragma once

#include "calibration/fit/calibration.h"
#include "sim/studies/job_trials.h"

struct job_software {
    struct software_fit *fit; /* the calibration's */
    GArray *members;          /* guint: its runs */
    GPtrArray *declared;      /* struct settings: the scenario's parameters in each of them */
};

/* Sorts the runs whose trials went well, and adds a fit for each software to the calibration, with the constants that
 * are open and the words to keep. The caller owns the array of struct job_software. */
GArray *job_software_sort(const struct job_runs *runs, const struct job_trial *trials, const struct settings *given,
                          struct calibration *calibration, GError **error);

/* Whether a fit may set that constant in one of its runs. */
bool job_software_is_open(const struct job_software *software, guint member, const char *name);
