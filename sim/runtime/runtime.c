#include "sim/runtime/runtime.h"

#include "sim/runtime/deadlock.h"
#include "sim/runtime/eager_buffers.h"
#include "sim/runtime/op.h"
#include "sim/runtime/statistics_gathering.h"
#include "sim/runtime/summary.h"

/* Transfers that a run may spend on collectives for which a bundle would not be exact: about a second's work. */
#define TRANSFER_ALLOWANCE 1e6

const char *const detail_names[] = {"bundles", "ranks", "messages", NULL};

static void sort_by_node(struct runtime *runtime)
{
    int *starts = runtime->node_ranks = g_new0(int, runtime->cluster->node_count + 2);
    runtime->by_node = g_new(int, runtime->rank_count);
    for (int id = 0; id < runtime->rank_count; id++)
        starts[runtime->places[id].node + 2]++;
    for (int node = 0; node < runtime->cluster->node_count; node++)
        starts[node + 2] += starts[node + 1];
    for (int id = 0; id < runtime->rank_count; id++)
        runtime->by_node[starts[runtime->places[id].node + 1]++] = id;
}

struct runtime *runtime_new(const struct cluster *cluster, const GArray *places, enum detail detail,
                            const struct network_options *options, GError **error)
{
    owned(runtime) runtime = g_new(struct runtime, 1);
    *runtime = (struct runtime){.cluster = cluster,
                                .detail = detail,
                                .rank_count = (int)places->len,
                                .reported_ranks = (int)places->len,
                                .places = g_memdup2(places->data, places->len * sizeof(struct endpoint)),
                                .ranks = g_new0(struct rank, places->len),
                                .known_ranks = g_ptr_array_new(),
                                .result = result_new(),
                                .tasks = g_ptr_array_new_with_free_func(g_free),
                                .streams = g_ptr_array_new_with_free_func(g_free),
                                .ops = op_pool_new(),
                                .fewest_eager_buffers = eager_buffers_fewest(cluster),
                                .groups = groups_new(),
                                .workspace = workspace_new(cluster),
                                .statistics = statistics_new(),
                                .transfer_allowance = TRANSFER_ALLOWANCE,
                                .routes_version = 1,
                                .redundancy = 1};
    sort_by_node(runtime);
    struct link_table links = {cluster->capacity, cluster->causes, cluster->link_count};
    runtime->transport.network = network_open(&runtime->clock, links, options, error);
    return runtime->transport.network ? g_steal_pointer(&runtime) : NULL;
}

void runtime_free(struct runtime *runtime)
{
    for (guint i = 0; i < runtime->known_ranks->len; i++) {
        struct rank *rank = runtime->known_ranks->pdata[i];
        path_clear(&rank->last_route.path);
        mailbox_clear(&rank->sends);
        mailbox_clear(&rank->receives);
        g_clear_pointer(&rank->backlogs, g_hash_table_unref);
    }
    g_clear_pointer(&runtime->transport.network, network_close);
    transport_clear(&runtime->transport);
    clock_clear(&runtime->clock);
    groups_free(runtime->groups);
    workspace_free(runtime->workspace);
    g_clear_pointer(&runtime->symmetry, symmetry_free);
    op_pool_free(runtime->ops);
    connections_clear(&runtime->connections);
    statistics_free(runtime->statistics);
    g_ptr_array_unref(runtime->tasks);
    g_ptr_array_unref(runtime->streams);
    g_ptr_array_unref(runtime->known_ranks);
    g_clear_pointer(&runtime->result, result_free);
    g_clear_error(&runtime->error);
    g_free(runtime->marked_nodes);
    g_free(runtime->cores);
    g_free(runtime->by_node);
    g_free(runtime->node_ranks);
    g_free(runtime->places);
    g_free(runtime->ranks);
    g_free(runtime);
}

void runtime_set_noise(struct runtime *runtime, struct noise noise) { runtime->noise = noise; }
void runtime_report_on(struct runtime *runtime, int ranks) { runtime->reported_ranks = ranks; }

bool runtime_has_failed(const struct runtime *runtime) { return runtime->error; }
const struct cluster *runtime_cluster(const struct runtime *runtime) { return runtime->cluster; }
struct clock *runtime_clock(const struct runtime *runtime) { return transport_clock(&runtime->transport); }
const struct network *runtime_network(const struct runtime *runtime) { return runtime->transport.network; }
struct result *runtime_result(const struct runtime *runtime) { return runtime->result; }
enum detail runtime_detail(const struct runtime *runtime) { return runtime->detail; }
struct noise runtime_noise(const struct runtime *runtime) { return runtime->noise; }
double runtime_end(const struct runtime *runtime) { return runtime->end; }
int runtime_task_count(const struct runtime *runtime) { return (int)runtime->tasks->len; }
int runtime_stream_count(const struct runtime *runtime) { return (int)runtime->streams->len; }

void runtime_fail(struct runtime *runtime, const struct rank *rank, struct site site, GError *error)
{
    if (rank)
        g_prefix_error(&error, "rank %d: ", rank->id);
    if (site.file)
        g_prefix_error(&error, "%s:%d: ", site.file, site.line);
    if (runtime->error)
        g_error_free(error);
    else
        runtime->error = error;
    runtime->clock.stopped = true;
}

void runtime_failf(const struct rank *rank, struct site site, enum error_code code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    runtime_fail(rank->runtime, rank, site, g_error_new_valist(RACKCAST_ERROR, code, format, arguments));
    va_end(arguments);
}

static bool run_to_end(struct runtime *runtime, GError **error)
{
    do
        network_run(runtime->transport.network);
    while (!runtime->clock.stopped && runtime->result->uses & USES_FULL_BUFFERS && messages_poll(runtime));
    if (!runtime->error)
        return deadlock_check(runtime, error);
    g_propagate_error(error, g_steal_pointer(&runtime->error));
    return false;
}

bool runtime_play(struct runtime *runtime, GError **error)
{
    if (!run_to_end(runtime, error))
        return false;
    g_ptr_array_set_size(runtime->tasks, 0);
    g_ptr_array_set_size(runtime->streams, 0);
    return true;
}

struct result *runtime_run(struct runtime *runtime, GError **error)
{
    if (!run_to_end(runtime, error))
        return NULL;
    summarize_run(runtime, runtime->result);
    return g_steal_pointer(&runtime->result);
}
