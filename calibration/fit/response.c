#include "calibration/fit/response.h"

#include <string.h>

#define FIRST_SPAN 1.5       /* in widths of the prior */
#define LEAST_FIRST_SPAN 0.1 /* in the logarithm, like all spans below */
#define LEAST_SPAN 0.03
#define NARROWING 3.0
#define ALIKE 0.1       /* the share by which a smooth term's two slopes may differ, */
#define UNSEEN 1e-3     /* beside this share of the time */
#define LEAST_TIME 0.02 /* of the anchor's, however far an estimate reaches */

enum { BELOW, ABOVE, SIDES };

/* One constant's part in one row's time. */
struct curve {
    double at;            /* the value where it was probed; 0 before that */
    double span;          /* how far to each side */
    double slopes[SIDES]; /* in seconds for a unit of the logarithm */
};

struct response {
    struct problem *problem;
    struct prober prober;
    double *values, *seconds; /* of the anchor */
    struct curve *curves;     /* for each knob and row */
    int anchorings;
};

static void clear_probe(void *data)
{
    struct probe *probe = data;
    g_free(probe->values);
    g_free(probe->wanted);
    g_free(probe->seconds);
}

GArray *probes_new(void)
{
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
    g_array_set_clear_func(probes, clear_probe);
    return probes;
}

struct probe *probes_add(GArray *probes, const struct problem *problem, const double *values)
{
    struct probe probe = {g_memdup2(values, problem->knobs->len * sizeof *values), g_new0(bool, problem->rows->len),
                          g_new0(double, problem->rows->len)};
    return &g_array_index(g_array_append_val(probes, probe), struct probe, probes->len - 1);
}

static struct curve *curve_of(const struct response *response, int knob, int row)
{
    return &response->curves[(size_t)knob * response->problem->rows->len + row];
}

/* What a term of slope 1 or -1 adds over `by` in the logarithm of its constant. */
static double unit_change(double slope, double by) { return slope > 0 ? expm1(by) : expm1(-by); }

static double change_at(const struct curve *curve, double value)
{
    double by = log(value / curve->at), slope = curve->slopes[by > 0 ? ABOVE : BELOW];
    return fabs(slope) * unit_change(slope, by);
}

static bool estimate(void *data, const GArray *adjustments, const bool *wanted, double *seconds,
                     GError **error G_GNUC_UNUSED)
{
    const struct response *response = data;
    for (int i = 0; i < (int)response->problem->rows->len; i++) {
        if (!wanted[i])
            continue;
        if (isnan(response->seconds[i]))
            return false;
        double time = response->seconds[i];
        for (int k = 0; k < (int)adjustments->len; k++)
            if (problem_reach(response->problem, k)[i])
                time += change_at(curve_of(response, k, i), g_array_index(adjustments, struct adjustment, k).value) -
                        change_at(curve_of(response, k, i), response->values[k]);
        seconds[i] = fmax(time, LEAST_TIME * response->seconds[i]);
    }
    return true;
}

static bool needs_probing(const struct response *response, int knob, int row)
{
    const struct curve *curve = curve_of(response, knob, row);
    if (!problem_reach(response->problem, knob)[row])
        return false;
    double below = curve->slopes[BELOW], above = curve->slopes[ABOVE];
    return curve->at == 0 || fabs(log(response->values[knob] / curve->at)) > curve->span ||
           fabs(above - below) > ALIKE * fmax(fabs(below), fabs(above)) + UNSEEN * response->seconds[row];
}

static double span_of(const struct response *response, int knob)
{
    double first = fmax(LEAST_FIRST_SPAN, FIRST_SPAN * problem_knob(response->problem, knob)->rule->doubt);
    return fmax(LEAST_SPAN, first / pow(NARROWING, response->anchorings));
}

static void add_sides(const struct response *response, int knob, const bool *wanted, GArray *probes)
{
    const struct problem *problem = response->problem;
    for (int side = BELOW; side < SIDES; side++) {
        struct probe *probe = probes_add(probes, problem, response->values);
        double span = span_of(response, knob), value = response->values[knob];
        probe->values[knob] = knob_clamp(problem_knob(problem, knob), value * exp(side == ABOVE ? span : -span));
        for (int i = 0; probe->values[knob] != value && i < (int)problem->rows->len; i++)
            probe->wanted[i] = wanted[i] && needs_probing(response, knob, i);
    }
}

/* NAN where that side was not run, or could not be. */
static double slope_to(const struct response *response, const struct probe *probe, int knob, int row)
{
    double by = log(probe->values[knob] / response->values[knob]),
           change = probe->seconds[row] - response->seconds[row];
    if (!probe->wanted[row] || isnan(change))
        return NAN;
    double sign = change * by > 0 ? 1 : -1;
    return sign * change / unit_change(sign, by);
}

static void learn(struct response *response, int knob, int row, const struct probe sides[SIDES])
{
    if (!sides[BELOW].wanted[row] && !sides[ABOVE].wanted[row])
        return;
    double below = slope_to(response, &sides[BELOW], knob, row), above = slope_to(response, &sides[ABOVE], knob, row);
    struct curve *curve = curve_of(response, knob, row);
    below = isnan(below) ? above : below;
    above = isnan(above) ? below : above;
    if (curve->at == 0 && !(fabs(below) + fabs(above) > 1e-6 * response->seconds[row]))
        problem_reach(response->problem, knob)[row] = false;
    else if (!isnan(below))
        *curve = (struct curve){response->values[knob], span_of(response, knob), {below, above}};
}

static void anchor(void *data, const GArray *adjustments, const bool *wanted)
{
    struct response *response = data;
    struct problem *problem = response->problem;
    int rows = (int)problem->rows->len, knobs = (int)problem->knobs->len;
    for (int k = 0; k < knobs; k++)
        response->values[k] = g_array_index(adjustments, struct adjustment, k).value;
    g_autoptr(GArray) probes = probes_new();
    memcpy(probes_add(probes, problem, response->values)->wanted, wanted, rows * sizeof *wanted);
    for (int k = 0; k < knobs; k++)
        add_sides(response, k, wanted, probes);
    const struct probe *all = (const struct probe *)probes->data;
    if (problem->failure || !response->prober.run(response->prober.data, all, (int)probes->len, &problem->failure))
        return;
    memcpy(response->seconds, all->seconds, rows * sizeof *all->seconds);
    for (int k = 0; k < knobs; k++)
        for (int i = 0; i < rows; i++)
            learn(response, k, i, &all[1 + SIDES * k]);
    response->anchorings++;
}

struct response *response_new(struct problem *problem, struct prober prober)
{
    size_t rows = problem->rows->len, knobs = problem->knobs->len;
    struct response *response = g_new(struct response, 1);
    *response = (struct response){problem, prober, g_new0(double, knobs), g_new(double, rows),
                                  g_new0(struct curve, knobs * rows)};
    for (size_t i = 0; i < rows; i++)
        response->seconds[i] = NAN;
    problem->predictor = (struct predictor){estimate, anchor, response};
    return response;
}

void response_free(struct response *response)
{
    g_free(response->values);
    g_free(response->seconds);
    g_free(response->curves);
    g_free(response);
}
