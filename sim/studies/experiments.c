#include "sim/studies/experiments.h"

#include "models/base/pool.h"
#include "models/cluster/route_failure.h"
#include "sim/studies/experiment_collectives.h"
#include "sim/studies/experiment_programs.h"

enum { AS_GIVEN = 0 };

/* The platform, built at one size. */
struct built_platform {
    int nodes; /* or AS_GIVEN */
    struct platform *platform;
    GPtrArray *harnesses;
};

struct experiments {
    const struct source *source;
    const struct settings *settings;
    const GArray *rows;
    GArray *adjustments; /* that the built platforms have */
    GPtrArray *built;
    double *corrections;      /* by row */
    struct timing *estimates; /* by row; no seconds where a figure that it rests on has changed since */
    cluster_change *change;
    const void *change_data;
};

static void free_built(void *data)
{
    struct built_platform *built = data;
    g_ptr_array_unref(built->harnesses);
    platform_free(built->platform);
    g_free(built);
}

struct experiments *experiments_new(const struct source *source, const struct settings *settings, const GArray *rows)
{
    struct experiments *experiments = g_new(struct experiments, 1);
    *experiments = (struct experiments){source,
                                        settings,
                                        rows,
                                        g_array_new(FALSE, FALSE, sizeof(struct adjustment)),
                                        g_ptr_array_new_with_free_func(free_built),
                                        g_new(double, rows->len),
                                        g_new0(struct timing, rows->len)};
    for (guint i = 0; i < rows->len; i++)
        experiments->corrections[i] = 1;
    return experiments;
}

void experiments_free(struct experiments *experiments)
{
    g_ptr_array_unref(experiments->built);
    g_array_unref(experiments->adjustments);
    g_free(experiments->corrections);
    g_free(experiments->estimates);
    g_free(experiments);
}

void experiments_alter_clusters(struct experiments *experiments, cluster_change *change, const void *data)
{
    experiments->change = change;
    experiments->change_data = data;
}

static void resize(struct settings *settings, int nodes)
{
    const char *dims = settings_peek(settings, "dims");
    struct shape shape;
    if (dims && shape_parse(dims, &shape, NULL) && shape_volume(&shape) != nodes)
        settings_set(settings, "dims", NULL);
    g_autofree char *count = g_strdup_printf("%d", nodes);
    settings_set(settings, "gpus", NULL);
    settings_set(settings, "nodes", count);
}

static struct built_platform *build(struct experiments *experiments, int nodes, GError **error)
{
    for (guint i = 0; i < experiments->built->len; i++)
        if (((struct built_platform *)experiments->built->pdata[i])->nodes == nodes)
            return experiments->built->pdata[i];
    owned(settings) settings = settings_copy(experiments->settings);
    if (nodes != AS_GIVEN)
        resize(settings, nodes);
    struct platform *platform = platform_build(experiments->source, settings, experiments->adjustments, error);
    if (!platform)
        return NULL;
    if (experiments->change)
        experiments->change(experiments->change_data, platform->cluster);
    struct built_platform *built = g_new(struct built_platform, 1);
    *built = (struct built_platform){nodes, platform, g_ptr_array_new_with_free_func((GDestroyNotify)harness_free)};
    g_ptr_array_add(experiments->built, built);
    return built;
}

/* A collective runs on a cluster of its own size, as `run` would have it. A message's way depends on the whole. */
static struct built_platform *build_for(struct experiments *experiments, const struct measurement *row, GError **error)
{
    if (row->experiment == EXPERIMENT_COLLECTIVE)
        return build(experiments, row->nodes, error);
    if (!(measurement_families(row) & OF_MESSAGES))
        return build(experiments, 1, error);
    struct built_platform *built = build(experiments, AS_GIVEN, error);
    int last = MAX(row->message.peer, row->message.senders);
    return !built || built->platform->cluster->node_count > last ? built : build(experiments, last + 1, error);
}

static struct harness *harness_for(struct built_platform *built, const struct measurement *row, GError **error)
{
    for (guint i = 0; i < built->harnesses->len; i++)
        if (harness_suits(built->harnesses->pdata[i], row))
            return built->harnesses->pdata[i];
    struct harness *harness = harness_new(built->platform->cluster, row, error);
    if (harness)
        g_ptr_array_add(built->harnesses, harness);
    return harness;
}

/* Routes and schedules outlast a change in such a figure. */
static bool leaves_routes_alone(const struct part *part, const struct field *field)
{
    return part->kind == PART_LIBRARY || (part->kind == PART_GPU && !(field->bears_on & ON_PCIE));
}

/* Those that may rest on a figure with these needs. */
static void forget_estimates(struct experiments *experiments, unsigned needs)
{
    for (guint i = 0; i < experiments->rows->len; i++)
        if (!(needs & experiments->estimates[i].unused))
            experiments->estimates[i].seconds = 0;
}

void experiments_forget_estimates(struct experiments *experiments) { forget_estimates(experiments, 0); }

void experiments_adjust(struct experiments *experiments, const GArray *adjustments)
{
    GPtrArray *all = experiments->built;
    if (experiments->adjustments->len != adjustments->len)
        g_ptr_array_set_size(all, 0);
    for (guint i = 0; i < adjustments->len && all->len > 0; i++) {
        const struct adjustment *adjustment = &g_array_index(adjustments, struct adjustment, i);
        if (adjustment->value == g_array_index(experiments->adjustments, struct adjustment, i).value)
            continue;
        forget_estimates(experiments, adjustment->field->needs);
        for (guint b = 0; b < all->len; b++) {
            const struct built_platform *built = all->pdata[b];
            struct part *part = cluster_find_part(built->platform->cluster, adjustment->part);
            if (!leaves_routes_alone(part, adjustment->field)) {
                g_ptr_array_set_size(all, 0);
                break;
            }
            adjustment_apply(adjustment, part);
            for (guint h = 0; h < built->harnesses->len; h++)
                harness_figures_changed(built->harnesses->pdata[h]);
        }
    }
    if (all->len == 0)
        experiments_forget_estimates(experiments);
    g_array_append_vals(g_array_set_size(experiments->adjustments, 0), adjustments->data, adjustments->len);
}

static bool time_row(struct experiments *experiments, guint index, bool roughly, struct timing *timing, GError **error)
{
    const struct measurement *row = &g_array_index(experiments->rows, struct measurement, index);
    struct built_platform *built = build_for(experiments, row, error);
    *timing = (struct timing){0};
    bool fine = built != NULL;
    if (fine && row->experiment != EXPERIMENT_COLLECTIVE) {
        fine = experiment_run(built->platform->cluster, row, &timing->seconds, error);
    } else if (fine) {
        struct harness *harness = harness_for(built, row, error);
        fine = harness && (roughly ? harness_estimate : harness_run)(harness, row, timing, error);
        if (!fine)
            g_ptr_array_remove(built->harnesses, harness); /* a runtime that has failed stays stopped */
    }
    if (built && !cluster_check_routes(built->platform->cluster, error))
        return false;
    if (!fine)
        g_prefix_error(error, "%s:%d: ", row->file, row->line);
    return fine;
}

/* Rows are dealt to a fixed number of processes, since a row's last digits depend on the rows that ran before it. */
enum { MOST_SHARES = 8, LEAST_SHARE = 12 };

struct shared_run {
    struct experiments *experiments;
    GArray *indices;
    guint shares;
    struct timing *timings;
    guint failed_share;
    GError *failure; /* of the earliest share that has one */
};

static guint share_start(const struct shared_run *run, guint share) { return share * run->indices->len / run->shares; }

/* A timing's names are constants, and so mean the same in the parent. */
static GBytes *run_share(int share, void *data, GError **error)
{
    const struct shared_run *run = data;
    guint first = share_start(run, share), count = share_start(run, share + 1) - first;
    g_autofree struct timing *timings = g_new0(struct timing, count);
    for (guint i = 0; i < count; i++)
        if (!time_row(run->experiments, g_array_index(run->indices, guint, first + i), false, &timings[i], error))
            return NULL;
    return g_bytes_new(timings, count * sizeof *timings);
}

static bool take_share(int share, GBytes *output, const GError *failure, void *data, GError **error G_GNUC_UNUSED)
{
    struct shared_run *run = data;
    if (failure && (!run->failure || (guint)share < run->failed_share)) {
        g_clear_error(&run->failure);
        run->failure = g_error_copy(failure);
        run->failed_share = share;
    }
    const struct timing *timings = failure ? NULL : g_bytes_get_data(output, NULL);
    for (guint i = share_start(run, share); timings && i < share_start(run, share + 1); i++)
        run->timings[g_array_index(run->indices, guint, i)] = *timings++;
    return true;
}

static bool has_not_failed(int share G_GNUC_UNUSED, void *data) { return !((struct shared_run *)data)->failure; }

bool experiments_run(struct experiments *experiments, const bool *wanted, struct timing *timings, GError **error)
{
    g_autoptr(GArray) indices = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint i = 0; i < experiments->rows->len; i++)
        if (!wanted || wanted[i])
            g_array_append_val(indices, i);
    struct shared_run run = {experiments, indices, CLAMP(indices->len / LEAST_SHARE, 1, MOST_SHARES), timings};
    if (run.shares == 1) {
        g_autoptr(GBytes) output = run_share(0, &run, error);
        return output && take_share(0, output, NULL, &run, error);
    }
    struct fork_pool pool = {(int)run.shares, .work = run_share, .collect = take_share, .wanted = has_not_failed,
                             .data = &run};
    if (!pool_run(&pool, error)) {
        g_clear_error(&run.failure);
        return false;
    }
    if (run.failure)
        g_propagate_error(error, run.failure);
    return !run.failure;
}

bool experiments_estimate(struct experiments *experiments, const bool *wanted, double *seconds, GError **error)
{
    for (guint i = 0; i < experiments->rows->len; i++) {
        struct timing *estimate = &experiments->estimates[i];
        if (!wanted[i])
            continue;
        if (estimate->seconds == 0 && !time_row(experiments, i, true, estimate, error))
            return false;
        seconds[i] = estimate->seconds * experiments->corrections[i];
    }
    return true;
}

bool experiments_anchor(struct experiments *experiments, const bool *wanted, GError **error)
{
    guint count = experiments->rows->len;
    g_autofree bool *collectives = g_new0(bool, count);
    g_autofree struct timing *timings = g_new0(struct timing, count);
    g_autofree double *estimates = g_new0(double, count);
    for (guint i = 0; i < count; i++)
        collectives[i] =
            wanted[i] && g_array_index(experiments->rows, struct measurement, i).experiment == EXPERIMENT_COLLECTIVE;
    if (!experiments_estimate(experiments, collectives, estimates, error) ||
        !experiments_run(experiments, collectives, timings, error))
        return false;
    for (guint i = 0; i < count; i++)
        if (estimates[i] > 0)
            experiments->corrections[i] *= timings[i].seconds / estimates[i];
    return true;
}
