#include "calibration/fit/constants.h"

#include <string.h>

#include "calibration/fit/descent.h"
#include "calibration/fit/weights.h"

#define GOOD_SCALE 0.03
#define STILL 0.002  /* a change in the logarithm of every time that is not worth another round */
#define DEEPEST 1e-4 /* of its upper bound, where a constant's lower one is 0 */

enum { MOST_ROUNDS = 8, MOST_SETBACKS = 3, STEPS = 20, MOST_FOLDS = 20, FEWEST_RUNS = 3, DIGITS = 4 };

/* The constants as knobs. */
struct knob_parts {
    struct knob_rule rule;
    struct field field;
};

/* One that is 0 has no logarithm, and starts in the middle of its range. */
static struct knob knob_of(const struct constant *constant, struct knob_parts *parts)
{
    struct fit_range range = constant->range;
    double least = fmax(range.least, range.least > 0 ? 0 : DEEPEST * range.most);
    bool has_prior = constant->was > 0;
    *parts = (struct knob_parts){{.doubt = has_prior ? range.width : log(range.most / least) / 2, least, range.most},
                                 {constant->name, .type = FIELD_QUANTITY, range.dimension}};
    return (struct knob){&parts->rule,
                         constant->name,
                         &parts->field,
                         constant->was,
                         has_prior ? constant->was : sqrt(least * range.most),
                         .follows = -1};
}

static void weigh_all(struct problem *problem)
{
    for (guint i = 0; i < problem->rows->len; i++)
        problem->worths[i] = fmin(1, LONE_WORTH / sqrt(problem->rows->len));
}

/* On the estimates alone. From afar the rows' scale narrows by stages, so that a poor start still feels them all. It
 * passes that of a good fit, or else a few rows would take the error that the prior leaves them for their own. */
static void settle(struct problem *problem, struct point **point, bool from_afar)
{
    static const double scales[] = {WIDE_SCALE, NARROW_SCALE, GOOD_SCALE, OWN_SCALE, OWN_SCALE};
    point_evaluate(problem, *point, ALL_KNOBS);
    for (size_t i = from_afar ? 0 : 2; isfinite((*point)->cost) && i < G_N_ELEMENTS(scales); i++) {
        scale_rows(problem, *point, scales[i]);
        descend(problem, point, STEPS);
        if (i % 2 == 0)
            scan(problem, point);
    }
}

static bool is_still(const struct problem *problem, const struct point *from, const struct point *to)
{
    for (guint i = 0; i < problem->rows->len; i++)
        if (fabs(log(to->seconds[i] / from->seconds[i])) > STILL)
            return false;
    return true;
}

/* Descends on the estimates, simulates the point that it reaches, and so on. It goes on from a worse point too: a step
 * past the corner of a limit finds the slope that leads back. Returns the best point that was simulated, with the
 * predictor anchored there. */
static struct point *find_best(struct problem *problem)
{
    owned(point) last = point_new(problem);
    point_anchor(problem, last);
    for (int k = 0; k < (int)problem->knobs->len; k++)
        problem->active[k] = memchr(problem_reach(problem, k), true, problem->rows->len);
    struct point *best = point_copy(problem, last);
    int setbacks = 0;
    for (int round = 0; round < MOST_ROUNDS && setbacks < MOST_SETBACKS && isfinite(last->cost) && !problem->failure;
         round++) {
        owned(point) from = g_steal_pointer(&last);
        last = point_copy(problem, from);
        settle(problem, &last, round == 0);
        if (is_still(problem, from, last))
            break;
        point_anchor(problem, last);
        point_price(problem, best);
        setbacks = point_keep_better(&best, point_copy(problem, last)) ? 0 : setbacks + 1;
    }
    if (setbacks > 0)
        point_anchor(problem, best);
    return best;
}

/* The first row of the same group. Without groups, that is of the same run or of a repeat, which is predicted alike. */
static int first_alike(const struct problem *problem, const struct point *point, const char *const *groups, int row)
{
    if (!groups && row > 0 && measurements_share_run(problem_row(problem, row), problem_row(problem, row - 1)))
        return row - 1;
    int first = 0;
    while (first < row && (groups ? groups[first] != groups[row] : point->seconds[first] != point->seconds[row]))
        first++;
    return first;
}

/* Sets each row's fold, and returns how many there are; 0 if they are too few to leave one out. */
static int deal_folds(const struct problem *problem, const struct point *point, const char *const *groups, int *folds)
{
    int different = 0, most = groups ? MOST_GROUPS : MOST_FOLDS;
    for (int i = 0; i < (int)problem->rows->len; i++) {
        int first = first_alike(problem, point, groups, i);
        folds[i] = first < i ? folds[first] : different++ % most;
    }
    return different < (groups ? 2 : FEWEST_RUNS) ? 0 : MIN(different, most);
}

static const char *words_of(const struct problem *problem, const struct point *point)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (int k = 0; k < (int)problem->knobs->len; k++) {
        const struct field *field = problem_knob(problem, k)->field;
        g_string_append_printf(words, "%s%s=%s", k ? " " : "", field->name,
                               quantity_literal(point->values[k], field->dimension, DIGITS).text);
    }
    return g_intern_string(words->str);
}

/* The fit starts from the prior and runs on the estimates. Adds a probe that simulates the fold's own rows in full. */
static void fit_without(struct problem *problem, const int *folds, int fold, struct leaving_out leaving, GArray *probes)
{
    int rows = (int)problem->rows->len, member = 0;
    weigh_all(problem);
    for (int i = 0; i < rows; i++)
        problem->worths[i] *= folds[i] != fold;
    owned(point) point = point_new(problem);
    settle(problem, &point, true);
    struct probe *probe = probes_add(probes, problem, point->values);
    for (int i = 0; i < rows; i++) {
        probe->wanted[i] = folds[i] == fold;
        member = probe->wanted[i] ? i : member;
    }
    if (leaving.groups)
        g_array_append_val(leaving.fits, ((struct fit_without){leaving.groups[member], words_of(problem, point)}));
}

static void leave_out(struct problem *problem, const struct point *best, struct prober prober,
                      struct leaving_out leaving)
{
    g_autofree int *folds = g_new0(int, problem->rows->len);
    g_autoptr(GArray) probes = probes_new();
    int count = deal_folds(problem, best, leaving.groups, folds);
    for (int fold = 0; fold < count; fold++)
        fit_without(problem, folds, fold, leaving, probes);
    if (count > 0 && prober.run(prober.data, (const struct probe *)probes->data, count, &problem->failure))
        for (guint i = 0; i < problem->rows->len; i++)
            leaving.seconds[i] = g_array_index(probes, struct probe, folds[i]).seconds[i];
}

static void judge_all(struct problem *problem, struct point *best, GArray *constants)
{
    scale_rows(problem, best, OWN_SCALE);
    g_autofree double *certainties = knob_certainties(problem, best);
    for (int k = 0; k < (int)constants->len; k++) {
        struct constant *constant = &g_array_index(constants, struct constant, k);
        struct fitted_figure figure = figure_judge(problem_knob(problem, k), best->values[k], certainties[k]);
        constant->value = figure.value;
        constant->verdict = figure.verdict;
        constant->is_felt = problem->active[k];
    }
}

static bool solve(struct problem *problem, GArray *constants, struct prober prober, struct leaving_out leaving,
                  GError **error)
{
    owned(response) response = response_new(problem, prober);
    weigh_all(problem);
    owned(point) best = find_best(problem);
    if (!problem->failure && !isfinite(best->cost))
        cannot_finish(&problem->failure, "a job cannot run with its constants at the start of the fit");
    if (!problem->failure) {
        judge_all(problem, best, constants);
        leave_out(problem, best, prober, leaving);
    }
    if (problem->failure)
        g_propagate_error(error, problem->failure);
    return !problem->failure;
}

bool constants_fit(GArray *constants, const GArray *rows, bool *reach, struct prober prober, struct leaving_out leaving,
                   GError **error)
{
    guint count = constants->len;
    g_autofree struct knob_parts *parts = g_new0(struct knob_parts, count);
    g_autoptr(GArray) knobs = g_array_new(FALSE, FALSE, sizeof(struct knob));
    g_autoptr(GArray) adjustments = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct adjustment)), count);
    for (guint k = 0; k < count; k++) {
        struct knob knob = knob_of(&g_array_index(constants, struct constant, k), &parts[k]);
        g_array_append_val(knobs, knob);
    }
    g_autofree double *scales = g_new(double, rows->len), *worths = g_new0(double, rows->len);
    g_autofree bool *active = g_new0(bool, count);
    for (guint i = 0; i < rows->len; i++) {
        scales[i] = WIDE_SCALE;
        leaving.seconds[i] = NAN;
    }
    struct problem problem = {rows, knobs, .scales = scales, worths, active, .adjustments = adjustments};
    problem.reach = reach;
    return solve(&problem, constants, prober, leaving, error);
}
