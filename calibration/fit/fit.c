#include "calibration/fit/fit.h"

#include <string.h>

#include "calibration/fit/descent.h"
#include "calibration/fit/rivals.h"
#include "calibration/fit/weights.h"

#define UNMOVED 0.01
#define COMMON_SCALE 0.1

enum { DIGITS = 4 };

static void clear_rival(void *data) { g_array_unref(((struct rival *)data)->adjustments); }

struct fit *fit_new(enum effort effort)
{
    struct fit *fit = g_new(struct fit, 1);
    *fit = (struct fit){effort, g_array_new(FALSE, FALSE, sizeof(struct fitted_figure)),
                        g_array_new(FALSE, FALSE, sizeof(struct adjustment)),
                        .rivals = g_array_new(FALSE, FALSE, sizeof(struct rival))};
    g_array_set_clear_func(fit->rivals, clear_rival);
    return fit;
}

void fit_free(struct fit *fit)
{
    g_array_unref(fit->figures);
    g_array_unref(fit->corrections);
    g_array_unref(fit->rivals);
    g_free(fit);
}

static double rounded(const struct knob *knob, double value)
{
    quantity_parse(quantity_literal(value, knob->field->dimension, DIGITS).text, knob->field->dimension, &value, NULL);
    return value;
}

struct fitted_figure figure_judge(const struct knob *knob, double value, double certainty)
{
    if (knob->rule->values)
        return (struct fitted_figure){*knob, value, value == knob->stock ? UNDETERMINED : FITTED};
    bool unmoved = fabs(log(value / knob->centre)) < UNMOVED;
    if (certainty < DETERMINED && (unmoved || (certainty == 0 && knob->centre != knob->stock)))
        return (struct fitted_figure){*knob, knob->stock, UNDETERMINED};
    return (struct fitted_figure){*knob, rounded(knob, value), certainty < DETERMINED ? FOLLOWED : FITTED};
}

static struct fitted_figure *figure_at(const struct fit *fit, int knob)
{
    return &g_array_index(fit->figures, struct fitted_figure, knob);
}

static void add_rival(const struct problem *problem, const struct point *best, const struct rival_point *found,
                      struct fit *fit)
{
    const struct knob *blamed = problem_knob(problem, found->blamed);
    struct rival rival = {*figure_at(fit, found->cleared),
                          {*blamed, rounded(blamed, found->point->values[found->blamed]), FITTED},
                          g_array_new(FALSE, FALSE, sizeof(struct adjustment))};
    rival.blamed.advice = remedy_advice(blamed->rule->remedy, problem->rows);
    if (!rival.blamed.advice)
        rival.blamed.advice = remedy_advice(rival.cleared.knob.rule->remedy, problem->rows);
    for (int k = 0; k < (int)problem->knobs->len; k++) {
        const struct knob *knob = problem_knob(problem, k);
        double value = found->point->values[k];
        if (!knob->rule->values && fabs(log(value / best->values[k])) >= UNMOVED)
            g_array_append_val(rival.adjustments,
                               ((struct adjustment){knob->part, knob->field,
                                                    k == found->cleared ? knob->stock : rounded(knob, value)}));
    }
    g_array_append_val(fit->rivals, rival);
}

/* A figure that is unlimited is searched for from a finite start. A switch may have moved only to hide that start,
 * which shows once the figure is back at its stock value. */
static void restore_idle_switches(struct problem *problem, const struct point *point, struct fit *fit)
{
    owned(point) written = point_copy(problem, point);
    for (int k = 0; k < (int)problem->knobs->len; k++)
        if (problem->active[k])
            written->values[k] = figure_at(fit, k)->value;
    point_evaluate(problem, written, ALL_KNOBS);
    for (int k = 0; k < (int)problem->knobs->len; k++) {
        const struct knob *knob = problem_knob(problem, k);
        if (!problem->active[k] || !knob->rule->values || written->values[k] == knob->stock)
            continue;
        owned(point) restored = point_with(problem, written, k, knob->stock);
        if (predicts_alike(problem, restored, written))
            *figure_at(fit, k) = figure_judge(knob, written->values[k] = knob->stock, 0);
    }
}

/* Searches on the rows of one side, and records what that finds. */
static void fit_side(struct problem *problem, struct point **point, const bool *wanted, struct progress_span progress,
                     struct fit *fit)
{
    if (!memchr(wanted, true, problem->rows->len) || !memchr(problem->active, true, problem->knobs->len))
        return;
    search_best(problem, point, wanted, fit->effort, progress);
    g_autofree double *certainties = knob_certainties(problem, *point);
    for (int k = 0; k < (int)problem->knobs->len; k++)
        if (problem->active[k])
            *figure_at(fit, k) = figure_judge(problem_knob(problem, k), (*point)->values[k], certainties[k]);
    restore_idle_switches(problem, *point, fit);
    g_autoptr(GArray) rivals = fit->effort == THOROUGH ? find_rivals(problem, *point) : NULL;
    for (guint i = 0; rivals && i < rivals->len; i++)
        add_rival(problem, *point, &g_array_index(rivals, struct rival_point, i), fit);
    scale_rows(problem, *point, COMMON_SCALE);
    fit->cost += point_misfit(problem, *point);
}

static void correct_by_size(struct problem *problem, struct point **point, struct fit *fit)
{
    if (!fit_corrections(problem, point))
        return;
    for (int k = 0; k < (int)problem->knobs->len; k++) {
        const struct knob *knob = problem_knob(problem, k);
        if (knob_is_correction(knob) && fabs(log((*point)->values[k])) >= UNMOVED)
            g_array_append_val(fit->corrections,
                               ((struct adjustment){knob->part, knob->field, (*point)->values[k], knob->index}));
    }
}

static void fit_both_sides(struct problem *problem, const struct cluster *cluster, struct progress_span progress,
                           struct fit *fit)
{
    owned(point) point = point_new(problem);
    g_autofree bool *wanted = g_new0(bool, problem->rows->len);
    for (enum side side = INSIDE_HOSTS; side <= BETWEEN_HOSTS; side++) {
        double count = 0;
        for (int i = 0; i < (int)problem->rows->len; i++)
            count += wanted[i] = row_side(cluster, problem_row(problem, i)) == side;
        for (int k = 0; k < (int)problem->knobs->len; k++) {
            enum side own = problem_knob(problem, k)->side;
            problem->active[k] = (own == side || (own == EITHER_SIDE && figure_at(fit, k)->verdict != FITTED)) &&
                                 !knob_is_correction(problem_knob(problem, k));
        }
        double middle = progress.from + (progress.to - progress.from) * count / problem->rows->len;
        fit_side(problem, &point, wanted,
                 (struct progress_span){progress.show, progress.from, side == INSIDE_HOSTS ? middle : progress.to},
                 fit);
        progress.from = middle;
        if (side == BETWEEN_HOSTS && count > 0 && fit->effort == THOROUGH)
            correct_by_size(problem, &point, fit);
    }
}

struct fit *fit_figures(const struct cluster *cluster, const GArray *rows, struct predictor predictor,
                        enum effort effort, struct progress_span progress, GError **error)
{
    g_autoptr(GArray) knobs = knobs_find(cluster, rows);
    g_autoptr(GArray) adjustments = g_array_new(FALSE, FALSE, sizeof(struct adjustment));
    owned(fit) fit = fit_new(effort);
    if (knobs->len == 0)
        return g_steal_pointer(&fit);

    g_autofree double *scales = g_new0(double, rows->len), *worths = g_new0(double, rows->len);
    g_autofree bool *reach = g_new0(bool, (size_t)rows->len * knobs->len), *active = g_new0(bool, knobs->len);
    struct problem problem = {rows, knobs, predictor, scales, worths, active, reach, adjustments};
    for (guint i = 0; i < rows->len; i++)
        scales[i] = COMMON_SCALE;
    for (int k = 0; k < (int)knobs->len; k++) {
        const struct knob *knob = problem_knob(&problem, k);
        g_array_append_val(adjustments, ((struct adjustment){knob->part, knob->field, .index = knob->index}));
        g_array_append_val(fit->figures, ((struct fitted_figure){*knob, knob->stock, UNDETERMINED}));
    }
    fit_both_sides(&problem, cluster, progress, fit);
    if (problem.failure) {
        g_propagate_error(error, problem.failure);
        return NULL;
    }

    fit->one_process = knob_is_of_harness(&figure_at(fit, 0)->knob) && figure_at(fit, 0)->value > 0;
    for (int k = (int)fit->figures->len - 1; k >= 0; k--) {
        struct fitted_figure *figure = figure_at(fit, k);
        if (knob_is_of_harness(&figure->knob) || knob_is_correction(&figure->knob))
            g_array_remove_index(fit->figures, k);
        else if (figure->verdict != FITTED)
            figure->advice = remedy_advice(figure->knob.rule->remedy, rows);
    }
    return g_steal_pointer(&fit);
}
