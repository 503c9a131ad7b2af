#include "sim/studies/experiment_collectives.h"

#include "sim/runtime/group.h"
#include "sim/shortcuts/forecast.h"
#include "sim/studies/experiment_programs.h"

struct harness {
    int ranks_per_node;
    enum memory memory;
    struct runtime *runtime;
    struct group *world;
    bool stale;         /* figures have changed since its last run */
    struct call call;   /* that its tasks make */
    double summed_ends; /* the times at which they finished */
};

struct harness *harness_new(const struct cluster *cluster, const struct measurement *row, GError **error)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct endpoint));
    for (int node = 0; node < row->nodes; node++)
        if (!experiment_place(cluster, node, 0, row->ranks_per_node, row->message.source, places, error))
            return NULL;
    struct runtime *runtime = runtime_new(cluster, places, DETAIL_BUNDLES, &(struct network_options){0}, error);
    if (!runtime)
        return NULL;
    struct harness harness = {row->ranks_per_node, row->message.source, runtime,
                              group_of_range(runtime, 0, (int)places->len, 1, 0)};
    return g_memdup2(&harness, sizeof harness);
}

void harness_free(struct harness *harness)
{
    runtime_free(harness->runtime);
    g_free(harness);
}

bool harness_suits(const struct harness *harness, const struct measurement *row)
{
    return harness->ranks_per_node == row->ranks_per_node && harness->memory == row->message.source;
}

void harness_figures_changed(struct harness *harness) { harness->stale = true; }

/* The library chooses among the algorithms that the row's run allowed. If the platform can run none of them, the last
 * one named is forced, so that the error says what the platform lacks. */
static bool allow_algorithms(const struct layout *layout, const struct measurement *row, struct collective *collective,
                             GError **error)
{
    g_auto(GStrv) names = g_strsplit(row->collective.algorithm, ",", -1);
    const struct algorithm *algorithm = NULL;
    unsigned allowed = 0;
    for (char **name = names; *name; name++) {
        if (!algorithm_find(*name, &algorithm, error))
            return false;
        if (algorithm && algorithm->nccl_runs)
            algorithm = algorithm->nccl_runs(layout, row->collective.sharp == STATED_OFF && !names[1]);
        if (algorithm && names[1] && method_may_be_chosen(layout, collective, algorithm))
            allowed |= algorithm_bit(algorithm);
    }
    collective->algorithm = allowed ? NULL : algorithm;
    collective->barred_algorithms = allowed ? ~allowed : 0;
    return true;
}

static bool allow_protocols(const struct measurement *row, struct collective *collective, GError **error)
{
    g_auto(GStrv) names = g_strsplit(row->collective.protocol, ",", -1);
    collective->barred_protocols = ~0U;
    for (char **name = names; *name; name++) {
        int protocol = choose("protocol", *name, protocol_names, error);
        if (protocol < 0)
            return false;
        collective->barred_protocols &= ~(1U << protocol);
        collective->protocol = names[1] ? ANY_PROTOCOL : protocol;
    }
    return true;
}

static unsigned offloads_stated(const struct measurement *row, enum stated stated)
{
    return (row->collective.nvls == stated ? OFFLOAD_NVLS : 0) | (row->collective.sharp == stated ? OFFLOAD_SHARP : 0);
}

/* A tool that times several iterations in a row reports their mean. Any other row is one operation. */
static bool describe_call(struct harness *harness, const struct measurement *row, GError **error)
{
    struct call *call = &harness->call;
    *call =
        (struct call){{row->collective.op, row->bytes, .protocol = ANY_PROTOCOL,
                       .offloads_on = offloads_stated(row, STATED_ON), .offloads_off = offloads_stated(row, STATED_OFF),
                       .setup = {row->collective.release, row->collective.least_channels, row->collective.most_channels,
                                 row->collective.channels}},
                      row->message.source,
                      ANY_FABRIC,
                      .repeats = MAX(1, row->collective.iterations) - 1,
                      .by_mpi = row->collective.by_mpi,
                      .from_graph = row->collective.from_graph,
                      .gpus_per_process = row->collective.gpus_per_process};

    /* NCCL_ALGO and NCCL_PROTO say nothing to the operations that are made of sends and receives. */
    if (op_is_of_sends(row->collective.op))
        return true;
    const struct layout *layout = group_layout(harness->world, call, error);
    return layout && (!row->collective.algorithm || allow_algorithms(layout, row, &call->collective, error)) &&
           (!row->collective.protocol || allow_protocols(row, &call->collective, error));
}

static void end_call(struct task *task)
{
    struct harness *harness = task->data;
    harness->summed_ends += task->clock;
    task_finish(task);
}

static void await_call(struct task *task)
{
    const struct harness *harness = task->data;
    request handle = issue_collective(task, task->stream, harness->world, &harness->call);
    task->resume = end_call;
    if (!task_wait(task, &handle, 1, 1))
        end_call(task);
}

bool harness_run(struct harness *harness, const struct measurement *row, struct timing *timing, GError **error)
{
    if (harness->stale)
        groups_forget(harness->runtime);
    harness->stale = false;

    /* A row that cannot run fails here, and so not in the name of one rank. */
    if (!harness_estimate(harness, row, timing, error))
        return false;
    double start = runtime_end(harness->runtime);
    harness->summed_ends = 0;
    for (int id = 0; id < harness->world->size; id++)
        task_new(runtime_rank(harness->runtime, id), NULL, await_call, harness);
    if (!runtime_play(harness->runtime, error))
        return false;
    /* A tool that times several iterations reports the mean over its ranks. */
    double end = harness->call.repeats ? harness->summed_ends / harness->world->size : runtime_end(harness->runtime);
    timing->seconds = (end - start) / (1 + harness->call.repeats);
    return true;
}

/* Sends choose a protocol for each peer, so the method's own says nothing of them. */
static unsigned unused_mechanisms(const struct invocation *invocation)
{
    unsigned uses = invocation->method.algorithm->uses, protocols = USES_LL | USES_LL128 | USES_SIMPLE;
    if (invocation->layout->library->style != STYLE_NCCL)
        return 0;
    uses |= uses & USES_PEERS ? USES_LL | USES_SIMPLE : USES_LL << invocation->method.protocol;
    return (protocols | USES_PEERS | USES_TREES | USES_NVLS) & ~uses;
}

bool harness_estimate(struct harness *harness, const struct measurement *row, struct timing *timing, GError **error)
{
    owned(forecast) forecast =
        describe_call(harness, row, error) ? collective_rough_forecast(harness->world, &harness->call, error) : NULL;
    if (!forecast)
        return false;
    const struct invocation *invocation = &forecast->invocation;
    int rounds = 1 + harness->call.repeats;
    *timing = (struct timing){
        fmax(forecast_rough_total(forecast, rounds), collective_host_time(invocation->layout, &harness->call)) / rounds,
        invocation->method.algorithm->name,
        invocation->layout->library->style == STYLE_NCCL ? protocol_names[invocation->method.protocol] : NULL,
        unused_mechanisms(invocation)};
    return true;
}
