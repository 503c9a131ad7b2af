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

/* The constants as they fit all rows but one group's. */
struct fit_without {
    const char *group, *words; /* interned */
};

/* Cross-validation of a fit. */
struct leaving_out {
    const char *const *groups; /* of each row, interned; NULL to leave out each run with its repeats */
    double *seconds;           /* receives each row's time under a fit without its group, or NAN where there is none */
    GArray *fits;              /* receives a struct fit_without for each of `groups` */
};

enum { MOST_GROUPS = 100 };

/* `rows` are struct measurement, and can all run. `reach` says for each constant and row whether the one may move the
 * other, and is narrowed to those that do. */
bool constants_fit(GArray *constants, const GArray *rows, bool *reach, struct prober prober, struct leaving_out leaving,
                   GError **error);
