#include "sim/studies/sweep.h"

#include "models/base/pool.h"
#include "sim/studies/sweep_kept_run.h"
#include "sim/studies/words.h"
#include "sim/studies/workloads.h"

/* What a trial's process hands back: which axes it ignored, its run and its appraisal. */
#define REPLY_TYPE "(abmvmv)"

struct sweep *sweep_new(const char *scenario, const struct settings *settings, GError **error)
{
    owned(workload) workload = workload_open(scenario, error);
    struct sweep_grid *grid = workload ? sweep_grid_new(settings, error) : NULL;
    if (!grid)
        return NULL;
    struct sweep *sweep = g_new(struct sweep, 1);
    *sweep = (struct sweep){g_intern_string(scenario), grid, g_new0(struct point, grid->points),
                            .offers_layouts = workload->offer_layouts != NULL, .service = workload->service};
    for (int i = 0; i < grid->points; i++)
        sweep->points[i].same_as = i;
    return sweep;
}

void point_clear(struct point *point)
{
    g_clear_pointer(&point->result, result_free);
    g_clear_error(&point->failure);
    g_clear_pointer(&point->ignored, g_free);
    g_clear_pointer(&point->appraisal, g_variant_unref);
    point->reused = point->foreign = false;
}

void sweep_free(struct sweep *sweep)
{
    for (int i = 0; i < sweep->grid->points; i++)
        point_clear(&sweep->points[i]);
    g_free(sweep->points);
    sweep_grid_free(sweep->grid);
    g_clear_pointer(&sweep->store, store_free);
    g_clear_error(&sweep->unkept);
    g_free(sweep);
}

GArray *sweep_part(const struct sweep *sweep, int part, int parts)
{
    /* Points go round-robin to the parts. Each round starts one part later, or one part could get every point of the
     * largest size. */
    GArray *points = g_array_new(FALSE, FALSE, sizeof(int));
    for (int point = 0; point < sweep->grid->points; point++)
        if ((point + point / parts) % parts == part)
            g_array_append_val(points, point);
    return points;
}

bool sweep_check_any_ran(const struct sweep *sweep, GError **error)
{
    for (int i = 0; i < sweep->grid->points; i++)
        if (!sweep_outcome(sweep, i)->failure)
            return true;
    const GError *first = sweep->points[0].failure;
    g_autofree char *label = sweep_label(sweep, 0, NULL);
    g_set_error(error, RACKCAST_ERROR, first->domain == RACKCAST_ERROR ? first->code : ERROR_CANNOT_FINISH, "%s%s%s%s",
                *label ? "every point failed. With " : "", label, *label ? ": " : "", first->message);
    return false;
}

char *sweep_label(const struct sweep *sweep, int point, const bool *omitted)
{
    GString *label = g_string_new(NULL);
    for (int i = 0; i < sweep->grid->axis_count; i++) {
        const struct axis *axis = &sweep->grid->axes[i];
        if (axis_varies(axis) && !point_ignores(&sweep->points[point], i) && !(omitted && omitted[i]))
            g_string_append_printf(label, "%s%s=%s", label->len ? " " : "", axis->name, axis_value(axis, point));
    }
    return g_string_free(label, FALSE);
}

/* A trial in its own process */

struct attempt {
    struct prediction *prediction;
    GVariant *run, *appraisal;
};

static bool carry_out(struct attempt *attempt, const struct sweep *sweep, const struct sweep_pass *pass, GError **error)
{
    if (pass->inspect)
        return (attempt->appraisal = pass->inspect(attempt->prediction, pass->data, error)) != NULL;
    const struct cluster *cluster = attempt->prediction->platform->cluster;
    bool worth_running = true;
    if (pass->appraise && !(attempt->appraisal = pass->appraise(cluster, NULL, &worth_running, pass->data, error)))
        return false;
    if (!worth_running)
        return true;
    attempt->run = attempt->run ? attempt->run : kept_run_obtain(sweep, attempt->prediction);
    owned(result) result = pass->appraise ? kept_run_result(attempt->run, sweep, NULL) : NULL;
    if (!result)
        return true;
    g_variant_unref(attempt->appraisal);
    return (attempt->appraisal = pass->appraise(cluster, result, &worth_running, pass->data, error)) != NULL;
}

struct running {
    struct sweep *sweep;
    const struct sweep_pass *pass;
    const struct trial *trials;
};

/* Nothing large is freed: the process ends here, and a large cluster would take long. */
static GBytes *attempt_trial(int task, void *data, GError **error)
{
    const struct running *running = data;
    const struct sweep *sweep = running->sweep;
    const struct trial *trial = &running->trials[task];
    owned(settings) of_point = sweep_grid_settings(sweep->grid, trial->point);
    struct settings *settings = words_joined(of_point, trial->words);
    struct attempt attempt = {prediction_open(sweep->scenario, settings, error), trial->run};
    if (!attempt.prediction)
        return NULL;
    g_autofree bool *ignored = g_new(bool, sweep->grid->axis_count);
    for (int i = 0; i < sweep->grid->axis_count; i++)
        ignored[i] = !settings_assignment(settings, i)->taken;
    bool repeats = !trial->words && sweep_grid_first_alike(sweep->grid, trial->point, ignored) != trial->point;
    if (!repeats && !carry_out(&attempt, sweep, running->pass, error))
        return NULL;
    return g_variant_get_data_as_bytes(g_variant_new(
        "(@abmvmv)", g_variant_new_fixed_array(G_VARIANT_TYPE_BOOLEAN, ignored, sweep->grid->axis_count, sizeof(bool)),
        attempt.run, attempt.appraisal));
}

/* In the parent */

static void read_reply(struct sweep *sweep, const struct trial *trial, GBytes *output)
{
    struct point *point = trial->outcome;
    g_autoptr(GVariant) reply = g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(REPLY_TYPE), output, TRUE));
    g_autoptr(GVariant) ignored = NULL, run = NULL;
    g_variant_get(reply, "(*mvmv)", &ignored, &run, &point->appraisal);
    point->ignored = g_memdup2(g_variant_get_data(ignored), g_variant_get_size(ignored));
    point->same_as = sweep_grid_first_alike(sweep->grid, trial->point, point->ignored);
    if (run)
        kept_run_read(run, sweep, point);
}

static bool collect_trial(int task, GBytes *output, const GError *failure, void *data, GError **error G_GNUC_UNUSED)
{
    const struct running *running = data;
    const struct trial *trial = &running->trials[task];
    point_clear(trial->outcome);
    if (output)
        read_reply(running->sweep, trial, output);
    else
        trial->outcome->failure = g_error_copy(failure);
    return true;
}

static void pass_on_progress(int done, int tasks, void *data)
{
    const struct sweep *sweep = ((const struct running *)data)->sweep;
    if (sweep->progress)
        sweep->progress(done, tasks);
}

bool sweep_try(struct sweep *sweep, const GArray *trials, const struct sweep_pass *pass, GError **error)
{
    struct running running = {sweep, pass, (const struct trial *)trials->data};
    struct fork_pool pool = {.tasks = (int)trials->len,
                             .workers = sweep->workers,
                             .work = attempt_trial,
                             .collect = collect_trial,
                             .progress = pass_on_progress,
                             .data = &running};
    return pool_run(&pool, error);
}

bool sweep_run(struct sweep *sweep, const struct sweep_pass *pass, GError **error)
{
    g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(struct trial));
    for (int i = 0; i < sweep_pass_size(sweep, pass); i++) {
        int point = sweep_pass_point(pass, i);
        g_array_append_val(trials, ((struct trial){point, &sweep->points[point]}));
    }
    return sweep_try(sweep, trials, pass, error);
}
