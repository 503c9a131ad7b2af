#include "sim/frontends/traces/pytorch/transfers.h"

#include "sim/frontends/traces/numbered_key.h"
#include "sim/runtime/group.h"
#include "sim/runtime/operations.h"
#include "sim/shortcuts/forecast.h"

bool is_simulated(const struct profiled_job *profiled, const struct step_graph *graph, const struct graph_node *node)
{
    if (node->kind == NODE_GRADIENTS)
        return !profiled->parallelism->group && parallelism_is_resized(profiled->parallelism);
    return node->kind == NODE_TRANSFER && profiled->options->communication == SIMULATED && node_is_stated(graph, node);
}

/* Each process group is a communicator of its own, though another may have the same ranks. */
static struct group *group_of(struct profiled_job *profiled, const struct job *job, int rank,
                              const struct recorded_group *recorded)
{
    struct numbered_key key = {recorded, rank};
    struct group *group = g_hash_table_lookup(profiled->groups, &key);
    if (group)
        return group;
    g_autoptr(GArray) members = parallelism_members(profiled->parallelism, recorded, rank);
    for (guint i = 0; i < members->len; i++)
        g_array_index(members, int, i) += job->first;
    group = group_of_list(job->runtime, (const int *)members->data, (int)members->len,
                          recorded ? (int)(g_str_hash(recorded->name) >> 1) : 0);
    g_hash_table_insert(profiled->groups, g_memdup2(&key, sizeof key), group);
    return group;
}

static struct recorded_transfer transfer_of(const struct step_graph *graph, const struct graph_node *node, int index)
{
    return node->kind == NODE_GRADIENTS ? (struct recorded_transfer){TRANSFER_COLLECTIVE, ALL_REDUCE, node->bytes}
                                        : *node_transfer(graph, node, index);
}

static struct call call_of(const struct profiled_job *profiled, const struct recorded_transfer *transfer, int members)
{
    const struct algorithm *algorithm = transfer->op == ALL_REDUCE ? profiled->options->algorithm : NULL;
    return (struct call){
        {transfer->op, parallelism_bytes(profiled->parallelism, transfer, members), 0, algorithm, ANY_PROTOCOL},
        GPU_MEMORY,
        ANY_FABRIC,
        .from_graph = true}; /* as the host's time for the call is in the trace */
}

static bool keeps_own_sizes(const struct profiled_job *profiled, const struct recorded_transfer *transfer)
{
    const struct parallelism *parallelism = profiled->parallelism;
    return transfer->op == ALL_TO_ALL && (profiled->graphs->len > 1 || transfer->splits) &&
           !(parallelism_is_resized(parallelism) && g_hash_table_contains(parallelism->growing, transfer->group->name));
}

static request issue_one(struct profiled_job *profiled, const struct job *job, struct task *task,
                         const struct recorded_transfer *transfer)
{
    struct group *group = group_of(profiled, job, rank_id(task->rank) - job->first, transfer->group);
    struct call call = call_of(profiled, transfer, group->size);
    g_autofree double *sizes = keeps_own_sizes(profiled, transfer) ? g_new(double, group->size) : NULL;
    for (int i = 0; sizes && i < group->size; i++)
        sizes[i] = transfer->splits && transfer->split_count == group->size ? transfer->splits[i]
                                                                            : transfer->bytes / group->size;
    call.sizes = sizes;
    call.collective.size = sizes ? 0 : call.collective.size;
    return issue_collective(task, NULL, group, &call);
}

static struct message message_of(const struct profiled_job *profiled, const struct job *job, const struct task *task,
                                 const struct recorded_transfer *transfer)
{
    int peer = parallelism_peer(profiled->parallelism, rank_id(task->rank) - job->first, transfer->peer);
    return MESSAGE(.verb = VERB_SEND, .peer = job->first + peer, .tag = (int)(g_str_hash(transfer->group->name) >> 1),
                   .by_library = true, .bytes = transfer->bytes);
}

/* The collectives of a batch are of one group, and so end in order. */
request issue_transfers(struct profiled_job *profiled, const struct job *job, struct task *task,
                        const struct step_graph *graph, const struct graph_node *node)
{
    int count = MAX(1, node->transfer_count), send_count = 0, receive_count = 0;
    g_autofree struct message *sends = g_new(struct message, count), *receives = g_new(struct message, count);
    request last = NO_REQUEST;
    for (int i = 0; i < count; i++) {
        struct recorded_transfer transfer = transfer_of(graph, node, i);
        if (transfer.kind == TRANSFER_COLLECTIVE)
            last = issue_one(profiled, job, task, &transfer);
        else if (transfer.kind == TRANSFER_SEND)
            sends[send_count++] = message_of(profiled, job, task, &transfer);
        else
            receives[receive_count++] = message_of(profiled, job, task, &transfer);
    }
    return send_count + receive_count > 0 ? issue_exchange(task, NULL, sends, send_count, receives, receive_count)
                                          : last;
}

double estimate_transfers(struct profiled_job *profiled, const struct job *job, int rank,
                          const struct step_graph *graph, const struct graph_node *node)
{
    double seconds = 0;
    for (int i = 0; i < MAX(1, node->transfer_count); i++) {
        struct recorded_transfer transfer = transfer_of(graph, node, i);
        if (transfer.kind != TRANSFER_COLLECTIVE)
            return node->seconds;
        struct group *group = group_of(profiled, job, rank, transfer.group);
        struct call call = call_of(profiled, &transfer, group->size);
        owned(forecast) forecast = group->size > 1 ? collective_rough_forecast(group, &call, NULL) : NULL;
        seconds += forecast ? forecast_rough_total(forecast, 1) : 0;
    }
    return seconds;
}

static void gather_all_to_alls(const struct profiled_job *profiled, const struct step_graph *graph, GHashTable *alike)
{
    g_autoptr(GHashTable) turns = g_hash_table_new(NULL, NULL);
    for (const struct graph_node *node = graph->nodes.at; node < graph->nodes.at + graph->nodes.count; node++)
        for (int i = 0; i < node->transfer_count; i++) {
            const struct recorded_transfer *transfer = node_transfer(graph, node, i);
            if (transfer->op != ALL_TO_ALL || keeps_own_sizes(profiled, transfer))
                continue;
            struct numbered_key key = {transfer->group->name,
                                       GPOINTER_TO_INT(g_hash_table_lookup(turns, transfer->group->name))};
            g_hash_table_insert(turns, (void *)key.pointer, GINT_TO_POINTER(key.number + 1));
            if (!g_hash_table_contains(alike, &key))
                g_hash_table_insert(alike, g_memdup2(&key, sizeof key), g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(alike, &key),
                            &graph->kept->transfers.at[node->first_transfer + i].bytes);
        }
}

void even_out_all_to_alls(const struct profiled_job *profiled)
{
    g_autoptr(GHashTable) alike = numbered_table_new((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < profiled->graphs->len; i++)
        gather_all_to_alls(profiled, profiled->graphs->pdata[i], alike);
    GHashTableIter each;
    g_hash_table_iter_init(&each, alike);
    for (GPtrArray *sizes = NULL; g_hash_table_iter_next(&each, NULL, (void **)&sizes);) {
        double sum = 0;
        for (guint i = 0; i < sizes->len; i++)
            sum += *(double *)sizes->pdata[i];
        for (guint i = 0; i < sizes->len; i++)
            *(double *)sizes->pdata[i] = sum / sizes->len;
    }
}
