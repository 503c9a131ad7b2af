/* Where a fit to measured jobs falls short. */
#pragma once

#include "calibration/fit/calibration.h"

/* Adds findings on constants that are at a bound, and on runs that the fit does not explain. */
void find_job_shortfalls(struct calibration *calibration);

/* Adds one for each software in the calibration's text whose constants are older than its hardware. */
void find_outdated_software(struct calibration *calibration);
