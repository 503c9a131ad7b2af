#include "sim/frontends/traces/pytorch/graph.h"

#include <math.h>

#include "sim/frontends/traces/pytorch/graph_building.h"

struct step_graph *step_graph_read(struct input *input, int number, GError **error)
{
    owned(step_graph) graph = g_new(struct step_graph, 1);
    *graph = (struct step_graph){input->path, .kept = kept_new()};
    owned(profile) profile = profile_read(input, graph->kept, error);
    if (!profile)
        return NULL;
    graph->step = step_choose(profile, number);
    graph->gpu_name = profile->gpu_name;
    graph->was_profiled_before = profile->was_profiled_before;
    graph->has_operators = profile->has_operators;
    graph->rank = profile->rank;
    graph->world_size = profile->world_size;
    build_graph(graph, profile);
    return g_steal_pointer(&graph);
}

void step_graph_free(struct step_graph *graph)
{
    kept_free(graph->kept);
    g_free(graph->nodes.at);
    g_free(graph->needs.at);
    g_free(graph);
}

void step_graph_give_head_start(const struct step_graph *graph, double *seconds, double head_start)
{
    for (int i = 0; i < graph->nodes.count && !graph->nodes.at[i].blocks && head_start > 0; i++)
        if (graph->nodes.at[i].kind == NODE_HOST) {
            double done = fmin(head_start, seconds[i]);
            seconds[i] -= done;
            head_start -= done;
        }
}

struct step_ends step_graph_ends(const struct step_graph *graph, const double *seconds)
{
    g_autofree double *ends = g_new0(double, graph->nodes.count);
    struct step_ends last = {0};
    for (int next = 0, i = 0; i < graph->nodes.count; i++) {
        for (; next < graph->needs.count && graph->needs.at[next].after == (uint32_t)i; next++)
            ends[i] = fmax(ends[i], ends[graph->needs.at[next].before]);
        ends[i] += seconds[i];
        last.host = graph->nodes.at[i].kind == NODE_HOST ? ends[i] : last.host;
        last.all = fmax(last.all, ends[i]);
    }
    return last;
}

bool node_is_stated(const struct step_graph *graph, const struct graph_node *node)
{
    for (int i = 0; i < node->transfer_count; i++) {
        const struct recorded_transfer *transfer = node_transfer(graph, node, i);
        const struct recorded_group *group = transfer->group;
        if (transfer->kind >= TRANSFER_WAIT || !(group->ranks || group->stride || group->size == graph->world_size))
            return false;
    }
    return node->transfer_count > 0;
}
