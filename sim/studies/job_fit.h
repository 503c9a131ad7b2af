/* Fits one software's constants by running its jobs. */
#pragma once

#include "sim/studies/job_software.h"

/* Writes each of its rows' time under a fit without its run into `left_out`, which has all the jobs' rows. */
bool job_fit(const struct job_software *software, const struct job_runs *runs, struct comparison *left_out,
             trial_progress *progress, GError **error);
