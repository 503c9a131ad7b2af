#include "sim/runtime/summary.h"

#include "models/cluster/power.h"
#include "models/results/bottlenecks.h"
#include "sim/network/packets/packets.h"
#include "sim/runtime/statistics_gathering.h"

/* Shares of the run: less is rounding, and ranks whose waits differ by less are as slow as each other. */
#define ROUNDING 1e-9
#define AS_SLOW 0.002

/* The rank that has kept the accounts of one. */
static const struct rank *accounts_of(const struct runtime *runtime, int id)
{
    return rank_at((struct runtime *)runtime, representative_of(runtime, id));
}

/* Beyond what its hardware draws at rest. */
static double active_energy(const struct rank *rank)
{
    const struct runtime *runtime = rank->runtime;
    double joules = rank->core_busy * core_busy_excess(rank->cpu);
    if (!rank->gpu)
        return joules;
    double waiting = gpu_waiting_excess(rank->gpu), cap = runtime->noise.power_cap;
    waiting = cap > 0 ? fmin(waiting, fmax(0, cap - rank->gpu->idle_power)) : waiting;
    return joules + runtime->redundancy *
                        (rank->gpu_busy * gpu_busy_excess(runtime->cluster->nodes[rank->place.node].type, rank->gpu) +
                         rank->spent[COMMUNICATING] * waiting);
}

struct job_load ranks_load(const struct runtime *runtime, int first, int count, double seconds)
{
    struct job_load load = {0};
    for (int id = first; id < first + count && seconds > 0; id++) {
        const struct rank *rank = accounts_of(runtime, id);
        load.watts += active_energy(rank) / seconds;
        load.computing_gpus += rank->kernel_seconds / seconds;
    }
    return load;
}

/* With several jobs, the cluster's mean power until the last ends, for as long as the first runs. */
static void add_energy(const struct runtime *runtime, struct result *result)
{
    double share = result->span > result->seconds ? result->seconds / result->span : 1;
    result->idle_watts = cluster_idle_power(runtime->cluster);
    result->joules = result->idle_watts * result->seconds;
    result->joules += filters_power(runtime->cluster, (const double *)result->link_uses->data) * result->seconds;
    for (int id = 0; id < runtime->rank_count; id++)
        result->joules += share * active_energy(accounts_of(runtime, id));
    result->computing_gpus = ranks_load(runtime, 0, runtime->reported_ranks, result->seconds).computing_gpus;
    g_ptr_array_extend_and_steal(result->unpowered, unpowered_parts(runtime->cluster));
    if (result->joules > 0)
        note_missing_power(runtime->cluster, result->unpowered, result->notes);
}

static struct rank_time time_of(const struct rank *rank, double seconds, bool any_computes)
{
    bool is_source = any_computes && !rank->gpu && rank->spent[COMPUTING] == 0;
    struct rank_time time = {.counts = rank->end > 0 && !is_source};
    if (rank->end == 0)
        return time;
    time.compute = rank->spent[COMPUTING];
    time.communication = fmin(rank->spent[COMMUNICATING], seconds - time.compute);
    time.waiting = rank->spent[WAITING] + fmax(0, seconds - fmax(rank->end, rank->since));
    time.overhead = seconds - time.compute - time.communication - time.waiting;
    time.waiting = time.waiting > ROUNDING * seconds ? time.waiting : 0;
    time.overhead = time.overhead > ROUNDING * seconds ? time.overhead : 0;
    return time;
}

static void average_ranks(const struct runtime *runtime, struct result *result)
{
    const struct rank_time *times = (const struct rank_time *)result->rank_times->data;
    double least = INFINITY;
    for (int id = 0; id < result->ranks; id++) {
        if (!times[id].counts)
            continue;
        result->compute += times[id].compute / result->counted_ranks;
        result->communication += times[id].communication / result->counted_ranks;
        result->waiting += times[id].waiting / result->counted_ranks;
        result->overhead += times[id].overhead / result->counted_ranks;
        if (times[id].waiting < least + (runtime->ranks[id].slowed ? 1 : -1) * ROUNDING * result->seconds) {
            least = times[id].waiting;
            result->slowest_rank = id;
        }
    }
    for (int id = 0; id < result->ranks; id++)
        result->as_slow +=
            id != result->slowest_rank && times[id].counts && times[id].waiting <= least + AS_SLOW * result->seconds;
}

static void add_ranks(const struct runtime *runtime, struct result *result)
{
    bool any_computes = false;
    for (int id = 0; id < runtime->reported_ranks; id++)
        any_computes = any_computes || accounts_of(runtime, id)->spent[COMPUTING] > 0;
    for (int id = 0; id < runtime->reported_ranks; id++) {
        const struct rank *rank = accounts_of(runtime, id);
        struct rank_time time = time_of(rank, result->seconds, any_computes);
        time.node = runtime->places[id].node;
        g_array_append_val(result->rank_times, time);
        result->counted_ranks += time.counts;
        result->gpu_ranks += rank->gpu != NULL;
        result->gpu_memory = fmax(result->gpu_memory, rank->peak_memory);
    }
    average_ranks(runtime, result);
}

static void level_uses(double *uses, int a, int b, int count)
{
    for (int i = 0; i < count; i++)
        uses[a + i] = uses[b + i] = fmax(uses[a + i], uses[b + i]);
}

/* A node that is not simulated loads the network, but mostly not the links that are its alone. Two passes of this give
 * every node of a class the highest loads that any has had. */
static void level_classes(const struct runtime *runtime, double *uses)
{
    const struct cluster *cluster = runtime->cluster;
    for (int node = 0; node < cluster->node_count; node++) {
        if (runtime->symmetry->simulated_nodes[node])
            continue;
        int other = runtime->places[representative_of(runtime, runtime->by_node[runtime->node_ranks[node]])].node;
        for (int range = 0; range < node_link_ranges(cluster); range++) {
            struct link_range own = node_own_links(cluster, node, range);
            level_uses(uses, own.first, node_own_links(cluster, other, range).first, own.count);
        }
    }
}

/* A link that lost cables on the way is judged by those that it has left. */
static void add_links(const struct runtime *runtime, struct result *result)
{
    const struct cluster *cluster = runtime->cluster;
    for (int id = 0; id < runtime->rank_count; id++)
        result->span = fmax(result->span, accounts_of(runtime, id)->end);
    double *uses = (double *)g_array_set_size(result->link_uses, cluster->link_count)->data;
    for (int link = 0; link < cluster->link_count && result->span > 0; link++)
        uses[link] =
            fmin(1, network_link_bytes(runtime->transport.network, link) / cluster->capacity[link] / result->span);
    for (int pass = 0; pass < 2 && runtime->symmetry && runtime->symmetry->classes; pass++)
        level_classes(runtime, uses);
    bottlenecks_find(cluster, result);
}

void summarize_run(const struct runtime *runtime, struct result *result)
{
    result->nodes = runtime->cluster->node_count;
    result->gpus = runtime->cluster->gpu_count;
    result->ranks = runtime->reported_ranks;
    result->seconds = runtime->end;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        result->critical_path[cause] = fmax(0, runtime->end_blame.seconds[cause]);
    result->events = (double)runtime->clock.events;
    result->flows = (double)runtime->transport.network->flows;
    result->shared_flows = (double)runtime->transport.network->shared_flows;
    add_ranks(runtime, result);
    add_links(runtime, result);
    result->backend = runtime->transport.network->backend->name;
    if (runtime->transport.network->backend == &packets_backend)
        packets_report(runtime->transport.network, result->span, &result->congestion);
    add_energy(runtime, result);
    statistics_report(runtime, result);
}
