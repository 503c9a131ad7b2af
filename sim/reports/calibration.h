/* The reports of `validate` and `calibrate`. The caller owns each. */
#pragma once

#include "calibration/fit/calibration.h"
#include "sim/reports/json.h"

char *comparison_text(const struct comparison *comparison);
json_t *comparison_json(const struct comparison *comparison);

/* `path` is where the platform was written. */
char *calibration_text(const struct calibration *calibration, const char *path);
json_t *calibration_json(const struct calibration *calibration, const char *path);

/* Paragraphs on the cluster's faults, and on where the hardware or the fit falls short. */
GPtrArray *calibration_findings(const struct calibration *calibration);

/* Paragraphs on the sizes at which NCCL changes its method, and on the corrections by size. */
GPtrArray *calibration_methods(const struct calibration *calibration);
GPtrArray *calibration_corrections(const struct calibration *calibration);

/* Paragraphs on the figures that the rows did not determine. */
GPtrArray *calibration_gaps(const struct calibration *calibration);

/* What sets a row apart from others of its operation and size: "2 x 8 ranks, ring". */
char *measurement_setting(const struct measurement *row);

/* The errors of a calibration's jobs, all together or those of one software. */
struct job_errors {
    struct errors before, after, left_out;
};
struct job_errors calibration_job_errors(const struct calibration *calibration, const struct software_fit *fit);

/* Paragraphs on the constants of one software that were not fitted. */
GPtrArray *software_gaps(const struct software_fit *fit);

/* A paragraph for each job that could not run, with its line and the cause. The comparison may be NULL. */
GPtrArray *comparison_failures(const struct comparison *comparison);
