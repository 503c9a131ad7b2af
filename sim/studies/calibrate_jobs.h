/* From measured jobs and a platform to a platform with their software's constants. */
#pragma once

#include "calibration/fit/calibration.h"
#include "models/base/settings.h"

enum { MOST_FITTED_JOBS = 2000 };

/* Fills in the calibration's `jobs`, and renews its text. If it has a text already, that is the platform, and the
 * hardware has taken its words. It takes leave_out= itself. `rows` are struct measurement. */
bool calibrate_jobs(struct calibration *calibration, const GArray *rows, const struct settings *given,
                    void (*progress)(int done, int trials), GError **error);
