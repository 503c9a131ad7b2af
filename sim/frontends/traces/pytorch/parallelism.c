#include "sim/frontends/traces/pytorch/parallelism.h"

#include "sim/frontends/traces/pytorch/group_uses.h"

/* A smaller block is a figure that the program gathers to log, and no share of a layer. */
#define SMALLEST_SHARD 1024

/* Whether the group has, with any rank, all those along the axis. */
static bool spans_axis(const struct parallelism *parallelism, const struct recorded_group *group)
{
    return group->size == parallelism->world_size ||
           (group->stride > 0 && parallelism->stride % group->stride == 0 &&
            (int64_t)group->stride * group->size % ((int64_t)parallelism->stride * parallelism->size) == 0);
}

static bool crosses_axis(const struct parallelism *parallelism, const struct recorded_group *group)
{
    for (int i = 1; (group->ranks || group->stride) && i < group->size; i++)
        if (group_member(group, i) / parallelism->stride % parallelism->size !=
            group->first / parallelism->stride % parallelism->size)
            return true;
    return group->size == parallelism->world_size && parallelism->size > 1;
}

/* Experts keep their number of ranks, though their group may be as wide as the axis. */
static bool grows(const struct parallelism *parallelism, const struct group_use *use)
{
    if (!parallelism->group)
        return false;
    return use->group->name == parallelism->group->name ||
           (use->is_data_parallel ? crosses_axis(parallelism, use->group)
                                  : spans_axis(parallelism, use->group) && !use->has_all_to_all);
}

static bool take_axis(struct parallelism *parallelism, const struct group_use *axis, GError **error)
{
    const struct recorded_group *group = parallelism->group = axis->group;
    parallelism->size = group->size;
    parallelism->stride = group->size == parallelism->world_size ? 1 : group->stride;
    parallelism->is_sharded = axis->shards;
    return (parallelism->stride > 0 && parallelism->world_size % ((int64_t)parallelism->stride * group->size) == 0) ||
           bad_input(error,
                     "the ranks of the data-parallel group '%s' are not evenly spaced through the job's %d; give "
                     "data_parallel=none to replay it at its own size",
                     group->name, parallelism->world_size);
}

/* A group that has some of the axis and does not grow is repeated whole, as are sends along the axis. */
static bool needs_whole_copies(const struct parallelism *parallelism, const struct step_graph *graph)
{
    for (const struct graph_node *node = graph->nodes.at; node < graph->nodes.at + graph->nodes.count; node++)
        for (int i = node_is_stated(graph, node) ? node->transfer_count : 0; i-- > 0;) {
            const struct recorded_transfer *transfer = node_transfer(graph, node, i);
            if (transfer->kind != TRANSFER_COLLECTIVE
                    ? parallelism_index(parallelism, transfer->peer) != parallelism_index(parallelism, graph->rank)
                    : crosses_axis(parallelism, transfer->group) &&
                          !(g_hash_table_contains(parallelism->growing, transfer->group->name) &&
                            spans_axis(parallelism, transfer->group)))
                return true;
        }
    return false;
}

struct parallelism *parallelism_find(const GPtrArray *graphs, const char *named, GError **error)
{
    int world_size = ((const struct step_graph *)graphs->pdata[0])->world_size;
    owned(parallelism) parallelism = g_new(struct parallelism, 1);
    *parallelism = (struct parallelism){world_size,
                                        world_size,
                                        1,
                                        .batches_a_place = 1,
                                        .growing = g_hash_table_new(NULL, NULL),
                                        .sharding = g_hash_table_new(NULL, NULL)};
    g_autoptr(GArray) uses = group_uses_find(graphs);
    const struct group_use *axis = NULL;
    if (!group_uses_choose_axis(uses, named, &axis, error) || (axis && !take_axis(parallelism, axis, error)))
        return NULL;
    for (guint i = 0; i < uses->len; i++) {
        const struct group_use *use = &g_array_index(uses, struct group_use, i);
        if (grows(parallelism, use))
            g_hash_table_add(parallelism->growing, (char *)use->group->name);
        if (use->shards && axis && use != axis && !crosses_axis(parallelism, use->group))
            parallelism->batches_a_place = use->group->size;
        if (use->shards)
            g_hash_table_add(parallelism->sharding, (char *)use->group->name);
    }
    parallelism->new_size = parallelism->size;
    for (guint i = 0; i < graphs->len; i++)
        parallelism->repeats_whole |= needs_whole_copies(parallelism, graphs->pdata[i]);
    return g_steal_pointer(&parallelism);
}

void parallelism_free(struct parallelism *parallelism)
{
    g_hash_table_unref(parallelism->growing);
    g_hash_table_unref(parallelism->sharding);
    g_free(parallelism);
}

static bool check_known(const struct parallelism *parallelism, const struct step_graph *graph, GError **error)
{
    if (!graph->has_operators)
        return bad_input(error,
                         "%s holds no operators, so it does not show what more GPUs would exchange; record it with "
                         "ProfilerActivity.CPU too, and record_shapes=True",
                         graph->path);
    bool has_gradients = false, trains = graph->has_backward;
    for (const struct graph_node *node = graph->nodes.at; node < graph->nodes.at + graph->nodes.count; node++) {
        has_gradients |= node->kind == NODE_GRADIENTS;
        trains |= node->kernel && node->kernel->trains;
        if (node->kind == NODE_TRANSFER && !node_is_stated(graph, node))
            return bad_input(error,
                             "%s does not give the size and group of every collective, so it can be replayed only at "
                             "its own size, gpus=%d; " HOW_TO_RECORD_TRANSFERS,
                             graph->path, parallelism->world_size);
    }
    if (parallelism->group || !trains)
        return true;
    if (graph->has_fsdp)
        return bad_input(error,
                         "%s is of FSDP with no second rank to shard over, where it gathers nothing; record it on two "
                         "GPUs or more",
                         graph->path);
    return has_gradients ||
           bad_input(error,
                     "%s reduces no gradients, and lacks the sizes of those that more GPUs would; "
                     "record it with record_shapes=True, and with the backward pass outside any CUDA graph",
                     graph->path);
}

bool parallelism_resize(struct parallelism *parallelism, const GPtrArray *graphs, int ranks, GError **error)
{
    int unit = parallelism->world_size / (parallelism->repeats_whole ? 1 : parallelism->size);
    for (guint i = 0; ranks != parallelism->world_size && i < graphs->len; i++)
        if (!check_known(parallelism, graphs->pdata[i], error))
            return false;
    if (ranks % unit != 0)
        return bad_input(error,
                         "the recorded job works in groups of %d GPUs, and only their number can change; "
                         "give a multiple of %d GPUs, and not %d",
                         unit, unit, ranks);
    parallelism->new_size = (int)((int64_t)ranks * parallelism->size / parallelism->world_size);
    return true;
}

int parallelism_index(const struct parallelism *parallelism, int rank)
{
    return rank / parallelism->stride % parallelism->new_size;
}

int parallelism_source(const struct parallelism *parallelism, int rank)
{
    int stride = parallelism->stride, high = rank / stride / parallelism->new_size;
    return rank % stride +
           stride * (parallelism_index(parallelism, rank) % parallelism->size + parallelism->size * high);
}

/* The rank of the job that has a recorded rank's low and high, at a place along the new axis. */
static int placed_at(const struct parallelism *parallelism, int recorded, int index)
{
    int stride = parallelism->stride;
    return recorded % stride + stride * (index + parallelism->new_size * (recorded / stride / parallelism->size));
}

int parallelism_peer(const struct parallelism *parallelism, int rank, int recorded)
{
    int size = parallelism->size;
    return placed_at(parallelism, recorded,
                     parallelism_index(parallelism, rank) / size * size + recorded / parallelism->stride % size);
}

static int by_rank(const void *left, const void *right) { return *(const int *)left - *(const int *)right; }

/* Evenly spaced groups tile the job, so the one that a rank is in follows from any other. */
static struct recorded_group group_round(const struct parallelism *parallelism, const struct recorded_group *group,
                                         int recorded)
{
    if (group->size == parallelism->world_size)
        return (struct recorded_group){.size = group->size, .stride = 1};
    bool is_member =
        group->stride == 0 || (recorded >= group->first && (recorded - group->first) % group->stride == 0 &&
                               (recorded - group->first) / group->stride < group->size);
    return is_member
               ? *group
               : (struct recorded_group){.size = group->size,
                                         .first = recorded - recorded / group->stride % group->size * group->stride,
                                         .stride = group->stride};
}

GArray *parallelism_members(const struct parallelism *parallelism, const struct recorded_group *group, int rank)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(int));
    int source = parallelism_source(parallelism, rank);
    struct recorded_group own =
        group ? group_round(parallelism, group, source) : (struct recorded_group){.size = 1, .first = source};
    bool is_growing = !group || g_hash_table_contains(parallelism->growing, group->name);
    for (int position = 0; position < own.size; position++) {
        int recorded = group_member(&own, position);
        if (!is_growing)
            g_array_append_val(members, (int){parallelism_peer(parallelism, rank, recorded)});
        for (int index = recorded / parallelism->stride % parallelism->size;
             is_growing && index < parallelism->new_size; index += parallelism->size)
            g_array_append_val(members, (int){placed_at(parallelism, recorded, index)});
    }
    if (is_growing)
        g_array_sort(members, by_rank);
    return members;
}

/* The parameters and their gradients are as large on any number of ranks, and so is what a rank sends in an all-to-all.
 * In any other gather or scatter, each rank's block is. */
double parallelism_bytes(const struct parallelism *parallelism, const struct recorded_transfer *transfer, int members)
{
    bool is_whole = !op_has_blocks(transfer->op) || transfer->op == ALL_TO_ALL ||
                    (g_hash_table_contains(parallelism->sharding, transfer->group->name) &&
                     !op_has_root(transfer->op) && transfer->bytes / transfer->group->size >= SMALLEST_SHARD);
    return is_whole ? transfer->bytes : transfer->bytes / transfer->group->size * members;
}
