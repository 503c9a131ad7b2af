/* Fits one software's constants by running its jobs. */
#pragma once

#include "sim/studies/job_software.h"

/* Also writes its rows of `jobs->left_out`. */
bool job_fit(const struct job_software *software, const struct job_runs *runs, const struct job_calibration *jobs,
             trial_progress *progress, GError **error);
