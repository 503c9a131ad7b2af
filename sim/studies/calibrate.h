/* From measurements and a platform to a calibrated platform. */
#pragma once

#include "calibration/fit/calibration.h"
#include "models/base/settings.h"

enum { MOST_FITTED_ROWS = 20000 };

/* Takes platform= and the platform's parameters from `settings`, and refuses any other.
 * Rows that the fit must not see are removed from `measurements`. The caller owns the result. */
struct calibration *calibrate(struct measurements *measurements, struct settings *settings, fit_progress *progress,
                              GError **error);

/* Either may be NULL. */
struct calibration_progress {
    fit_progress *of_hardware;
    void (*of_jobs)(int done, int trials); /* starts again with each round */
};

/* The same for benchmarks and jobs together: first the hardware, and then the software with the hardware held. */
struct calibration *calibrate_all(const struct measurements *measurements, const struct settings *settings,
                                  struct calibration_progress progress, GError **error);
