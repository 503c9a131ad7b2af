#include "sim/studies/sweep_scaling.h"

#include <math.h>

const char *const scaling_names[] = {"strong", "weak", NULL};

/* A rank whose compute time stays within this share of what it was has the same work. */
#define SAME_WORK 0.1

static bool mark_axes(const struct sweep_grid *grid, const char *const *names, bool *marks)
{
    bool any = false;
    for (int i = 0; i < grid->axis_count; i++) {
        marks[i] = axis_varies(&grid->axes[i]) && g_strv_contains(names, grid->axes[i].assignment.name);
        any |= marks[i];
    }
    return any;
}

/* What a scenario says of itself in a parameter or metric called `scaling`, or NULL. */
static const char *scaling_word(const struct result *result)
{
    const struct metric *metric = result_metric(result, "scaling");
    const char *word = metric ? metric->text : NULL;
    for (guint i = 0; !word && i < result->settings->len; i++) {
        const struct setting *setting = &g_array_index(result->settings, struct setting, i);
        if (setting->scope == SCOPE_SCENARIO && g_str_equal(setting->name, "scaling"))
            word = setting->value;
    }
    return word;
}

/* Strong for a scenario that times a whole job in `job_time`; else by its word; else SCALING_AS_FOUND. */
static enum scaling_law stated_scaling(const struct result *result)
{
    if (result_job_seconds(result) != result->seconds)
        return SCALING_STRONG;
    const char *word = scaling_word(result);
    int law = word ? choose("scaling", word, scaling_names, NULL) : -1;
    return law >= 0 ? (enum scaling_law)law : SCALING_AS_FOUND;
}

static const struct result *member(const struct sweep *sweep, const GArray *members, guint index)
{
    return sweep->points[g_array_index(members, int, index)].result;
}

static enum scaling_law infer_law(const struct sweep *sweep, const GArray *members, const struct result *base)
{
    for (guint i = 0; i < members->len; i++)
        if (fabs(member(sweep, members, i)->compute - base->compute) > SAME_WORK * base->compute)
            return SCALING_STRONG;
    return SCALING_WEAK;
}

/* Work that a scenario reports settles the law: strong where it is the same throughout. */
static enum scaling_law reported_law(const struct sweep *sweep, const GArray *members, const struct result *base)
{
    enum scaling_law law = SCALING_STRONG;
    for (guint i = 0; i < members->len; i++) {
        if (result_work(member(sweep, members, i)) == 0)
            return stated_scaling(base);
        law = result_work(member(sweep, members, i)) == result_work(base) ? law : SCALING_BY_WORK;
    }
    return law;
}

static double work_under(enum scaling_law law, const struct result *result)
{
    if (law == SCALING_BY_WORK)
        return result_work(result);
    return law == SCALING_WEAK ? result_workers(result) : 1;
}

/* Of two points of one size, the faster is the one to measure others by. */
static void find_ends(const struct sweep *sweep, const GArray *members, struct series *series)
{
    series->smallest = series->largest = g_array_index(members, int, 0);
    for (guint i = 1; i < members->len; i++) {
        const struct result *result = member(sweep, members, i), *least = sweep->points[series->smallest].result;
        if (result_workers(result) < result_workers(least) ||
            (result_workers(result) == result_workers(least) && result_job_seconds(result) < result_job_seconds(least)))
            series->smallest = g_array_index(members, int, i);
        if (result_workers(result) > result_workers(sweep->points[series->largest].result))
            series->largest = g_array_index(members, int, i);
    }
}

static double merit(const struct scaled_point *point) { return point->speedup * point->efficiency; }

static void add_series(struct scaling *scaling, const struct sweep *sweep, const GArray *members, enum scaling_law law)
{
    struct series series = {0};
    find_ends(sweep, members, &series);
    const struct result *base = sweep->points[series.smallest].result;
    if (result_workers(sweep->points[series.largest].result) == result_workers(base) ||
        (law == SCALING_AS_FOUND && g_strcmp0(scaling_word(base), "none") == 0))
        return;
    law = law == SCALING_AS_FOUND ? reported_law(sweep, members, base) : law;
    series.inferred = law == SCALING_AS_FOUND;
    series.law = series.inferred ? infer_law(sweep, members, base) : law;
    series.knee = series.fastest = g_array_index(members, int, 0);
    for (guint i = 0; i < members->len; i++) {
        int index = g_array_index(members, int, i);
        const struct result *result = member(sweep, members, i);
        double growth = (double)result_workers(result) / result_workers(base);
        double speedup = result_job_seconds(base) / result_job_seconds(result) * work_under(series.law, result) /
                         work_under(series.law, base);
        struct scaled_point *point = &scaling->points[index];
        *point = (struct scaled_point){(int)scaling->series->len, speedup, speedup / growth};
        if (merit(point) > merit(&scaling->points[series.knee]))
            series.knee = index;
        if (speedup > scaling->points[series.fastest].speedup)
            series.fastest = index;
    }
    g_array_append_val(scaling->series, series);
}

struct scaling *scaling_new(const struct sweep *sweep, enum scaling_law law)
{
    const struct sweep_grid *grid = sweep->grid;
    struct scaling *scaling = g_new(struct scaling, 1);
    *scaling = (struct scaling){g_array_new(FALSE, FALSE, sizeof(struct series)),
                                g_new(struct scaled_point, grid->points), g_new(bool, grid->axis_count)};
    if (!mark_axes(grid, (const char *const[]){"nodes", "gpus", "dims", NULL}, scaling->sizes))
        mark_axes(grid, (const char *const[]){"ranks_per_node", "gpus_per_node", NULL}, scaling->sizes);

    g_autofree GArray **members = g_new0(GArray *, grid->points);
    for (int i = 0; i < grid->points; i++) {
        const struct point *point = &sweep->points[i];
        scaling->points[i] = (struct scaled_point){-1, NAN, NAN};
        if (!point->result || !(result_job_seconds(point->result) > 0) || point->same_as != i ||
            is_service(sweep->service))
            continue;
        GArray **own = &members[sweep_grid_first_alike(grid, i, scaling->sizes)];
        *own = g_array_append_val(*own ? *own : g_array_new(FALSE, FALSE, sizeof(int)), i);
    }
    for (int i = 0; i < grid->points; i++) {
        g_autoptr(GArray) own = members[i];
        if (own)
            add_series(scaling, sweep, own, law);
    }
    for (int i = 0; i < grid->points; i++)
        scaling->points[i] = scaling->points[sweep->points[i].same_as];
    return scaling;
}

void scaling_free(struct scaling *scaling)
{
    g_array_unref(scaling->series);
    g_free(scaling->points);
    g_free(scaling->sizes);
    g_free(scaling);
}

/* Sizes that a search has found form no series, so only the scenario's own word tells. */
static bool largest_are_stated_weak(const struct sweep *sweep)
{
    bool any = false;
    for (const struct point *point = sweep->points; point < sweep->points + sweep->grid->points; point++) {
        if (point->result && (result_work(point->result) > 0 || stated_scaling(point->result) != SCALING_WEAK))
            return false;
        any |= point->result && point->largest;
    }
    return any;
}

/* Ranks that compute nothing, as in a collective, give no sign of how much work they have. */
static bool scales_weakly(const struct sweep *sweep)
{
    owned(scaling) scaling = scaling_new(sweep, SCALING_AS_FOUND);
    for (int i = 0; i < (int)scaling->series->len; i++) {
        const struct series *series = scaling_series(scaling, i);
        if (series->law != SCALING_WEAK || (series->inferred && sweep->points[series->smallest].result->compute == 0))
            return false;
    }
    return scaling->series->len > 0 || largest_are_stated_weak(sweep);
}

static double measured_work(const struct yardstick *yardstick, const struct result *result)
{
    return yardstick->per_worker ? result_workers(result) : result_work(result);
}

struct yardstick yardstick_of(const struct sweep *sweep)
{
    if (is_service(sweep->service))
        return (struct yardstick){0};
    struct yardstick yardstick = {INFINITY, scales_weakly(sweep)};
    double most = 0;
    for (int i = 0; i < sweep->grid->points; i++) {
        const struct result *result = sweep->points[i].result;
        if (!result)
            continue;
        yardstick.least = fmin(yardstick.least, measured_work(&yardstick, result));
        most = fmax(most, measured_work(&yardstick, result));
        yardstick.unit = result_work_unit(result);
    }
    yardstick.least = yardstick.least < most ? yardstick.least : 0;
    return yardstick;
}

double yardstick_factor(const struct yardstick *yardstick, const struct result *result)
{
    return yardstick->least > 0 && result ? yardstick->least / measured_work(yardstick, result) : 1;
}
