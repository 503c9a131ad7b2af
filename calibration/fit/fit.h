/* Fits a cluster's physical figures to measurements. The same input gives the same figures, on any number of cores.
 *
 * The rows inside a host come first, and settle the figures that act there. Those are then held, so that no row between
 * hosts can change what is predicted for one. */
#pragma once

#include "calibration/fit/corrections.h"
#include "calibration/fit/search.h"

enum verdict {
    FITTED,
    FOLLOWED,     /* moved by the rows, which do not tell it from other figures */
    UNDETERMINED, /* it keeps its stock value */
};

struct fitted_figure {
    struct knob knob;
    double value; /* rounded as a file will hold it */
    enum verdict verdict;
    const char *advice; /* a benchmark that would determine it and is not among the rows, or NULL */
};

/* The verdict on a knob that a fit has left at `value`, with the certainty of knob_certainties. */
struct fitted_figure figure_judge(const struct knob *knob, double value, double certainty);

/* Another explanation that fits the rows as well. */
struct rival {
    struct fitted_figure cleared; /* as the fit has it; the rival leaves it at its stock value */
    struct fitted_figure blamed;  /* as the rival has it; its advice is a benchmark that tells the two apart */
    GArray *adjustments;          /* struct adjustment: all in which it differs from the fit */
};

struct fit {
    enum effort effort;
    GArray *figures;     /* struct fitted_figure */
    GArray *corrections; /* struct adjustment, list by list */
    GArray *rivals;      /* struct rival */
    bool one_process;    /* drove all the GPUs of the rows that leave their processes open */
    double cost;         /* at one scale for all fits, so that those of the same rows can be compared */
};

/* The predictor must be able to run every row on the stock values. The caller owns the result. */
struct fit *fit_figures(const struct cluster *cluster, const GArray *rows, struct predictor predictor,
                        enum effort effort, struct progress_span progress, GError **error);

/* One of no figures. */
struct fit *fit_new(enum effort effort);
void fit_free(struct fit *fit);
DEFINE_OWNED(fit, fit_free)
