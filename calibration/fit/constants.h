/* Fits a scenario's constants to measured jobs, with the hardware held. The cost and the descent are those of the
 * hardware's fit. The same input gives the same values, on any number of cores. */
#pragma once

#include "calibration/fit/fit.h"
#include "calibration/fit/response.h"
#include "models/base/settings.h"

struct constant {
    const char *name; /* interned */
    struct fit_range range;
    double was; /* the centre of its prior */

    double value; /* rounded as a file will hold it */
    enum verdict verdict;
    bool is_felt; /* by some row */
};

/* Fewer different runs leave too few for a fit without one of them. */
enum { FEWEST_TO_LEAVE_OUT = 3 };

/* `rows` are struct measurement, and can all run. `reach` says for each constant and row whether the one may move the
 * other, and is narrowed to those that do. Each of `left_out` becomes the row's time under a fit that has not seen its
 * run, or NAN. */
bool constants_fit(GArray *constants, const GArray *rows, bool *reach, struct prober prober, double *left_out,
                   GError **error);
