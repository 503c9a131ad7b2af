/* What a calibration found. */
#pragma once

#include "calibration/diagnosis/health.h"
#include "calibration/fit/constants.h"
#include "models/results/comparison.h"
#include "models/results/software.h"

/* A setting that a file's own statement about the machine stands in for. Strings are interned. */
struct adoption {
    const char *name, *value, *file;
};

/* The fit of one software to its jobs. */
struct software_fit {
    struct software *record; /* its defaults are the words that were given */
    GArray *constants;       /* struct constant */
    const char *held;        /* the constants that every run states, with spaces between; interned */
    GArray *places;          /* guint: its rows among the jobs' */
    GArray *fits_without;    /* struct fit_without */
};

struct software_fit *software_fit_new(struct software *record);

static inline struct constant *software_constant(const struct software_fit *fit, guint index)
{
    return &g_array_index(fit->constants, struct constant, index);
}

/* What was found of jobs. Each comparison has all their rows, or is NULL where there are none. */
struct job_calibration {
    GPtrArray *fits;        /* struct software_fit; the last of a scenario is its default */
    const char *grouped_by; /* the column by which runs were left out together, or NULL; interned */
    struct comparison *before, *after;
    struct comparison *left_out; /* each row under a fit without its run; one that has no such time has a failure */
};

struct calibration {
    GArray *adoptions;
    struct health *health;
    struct fit *fit;
    struct harness_traits harness;
    struct comparison *comparison; /* of the benchmarks that were fitted, so no measure of accuracy */
    struct errors before;          /* of the same rows, on the platform as it was given */
    struct job_calibration jobs;
    GPtrArray *findings; /* char *, owned: where the hardware or the fit falls short */
    char *text;          /* the calibrated platform, as XML */
};

struct calibration *calibration_new(void);
void calibration_free(struct calibration *calibration);
DEFINE_OWNED(calibration, calibration_free)

/* Adds a finding. */
void calibration_say(struct calibration *calibration, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline const struct fitted_figure *calibration_figure(const struct calibration *calibration, guint index)
{
    return &g_array_index(calibration->fit->figures, struct fitted_figure, index);
}

/* A figure's value, for people or for a file. */
struct quantity_text figure_text(const struct field *field, double value, bool literal);
