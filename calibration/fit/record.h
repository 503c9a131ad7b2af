/* A calibration, written down as a platform that needs no other file of the user's. */
#pragma once

#include "calibration/fit/calibration.h"
#include "platforms/platform.h"

/* `settings` are those that `platform` was built with, and become the defaults. The caller owns the text. */
char *calibration_record(const struct calibration *calibration, const char *name, const struct source *source,
                         const struct settings *settings, const struct platform *platform);

/* The same for the jobs' part of it, over a platform whose hardware is as it should be. */
char *software_record(const struct calibration *calibration, const struct source *source,
                      const struct settings *settings, const struct platform *platform);
