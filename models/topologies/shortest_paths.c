#include "models/topologies/shortest_paths.h"

#include "models/base/seeds.h"
#include "models/topologies/balanced_routes.h"

/* Stands for the rate of a link that has no limit, so that weights stay finite. */
#define UNLIMITED_RATE 1e24

struct shortest_paths {
    struct cable_graph *graph;
    struct balanced_routes *balanced; /* NULL until needed */

    /* Scratch, as long as the most exits that a vertex has. */
    int *onward;
    double *weights;

    /* Scratch, by vertex. */
    int *queue;
    double *share; /* of an adaptive route's bytes that have reached the vertex; all zero between routes */
    double *trunk; /* the summed rate of the onward exits that lead to the vertex */
};

struct shortest_paths *shortest_paths_new(const struct fabric *fabric)
{
    struct cable_graph *graph = cable_graph_new(fabric);
    int most_exits = 1;
    for (int v = 0; v < graph->vertices; v++)
        most_exits = MAX(most_exits, graph->first_exit[v + 1] - graph->first_exit[v]);
    struct shortest_paths *paths = g_new(struct shortest_paths, 1);
    *paths = (struct shortest_paths){.graph = graph,
                                     .onward = g_new(int, most_exits),
                                     .weights = g_new(double, most_exits),
                                     .queue = g_new(int, graph->vertices),
                                     .share = g_new0(double, graph->vertices),
                                     .trunk = g_new0(double, graph->vertices)};
    return paths;
}

void shortest_paths_free(struct shortest_paths *paths)
{
    g_clear_pointer(&paths->balanced, balanced_routes_free);
    cable_graph_free(paths->graph);
    g_free(paths->onward);
    g_free(paths->weights);
    g_free(paths->queue);
    g_free(paths->share);
    g_free(paths->trunk);
    g_free(paths);
}

bool shortest_paths_join(const struct shortest_paths *paths, int from, int to)
{
    return paths->graph->island[from] == paths->graph->island[to];
}

/* Lists in `onward` the exits of a vertex that are nearest to the target, and returns their number. */
static int list_onward(struct shortest_paths *paths, const struct approach *approach, int here)
{
    const struct cable_graph *graph = paths->graph;
    int count = 0, least = UNREACHED - 1;
    for (int i = graph->first_exit[here]; here != approach->target && i < graph->first_exit[here + 1]; i++) {
        int distance = graph_distance(graph, approach, graph_end(graph, graph->exits[i]));
        count = distance < least ? 0 : count;
        least = MIN(least, distance);
        if (distance == least)
            paths->onward[count++] = graph->exits[i];
    }
    return count;
}

/* Trees */

/* The uplinks from a port to the top of its tree, and their number. `way` is read as a mixed-radix number whose digit
 * for each tier, the lowest first, picks among that tier's uplinks. */
static int climb(struct shortest_paths *paths, int here, uint32_t way, int crossings[MAX_TIERS])
{
    const struct cable_graph *graph = paths->graph;
    int tier = 0;
    for (; tier < MAX_TIERS; tier++) {
        int count = 0;
        for (int i = graph->first_exit[here]; i < graph->first_exit[here + 1]; i++)
            if (fabric_tier(graph->fabric, graph_end(graph, graph->exits[i])) > tier)
                paths->onward[count++] = graph->exits[i];
        if (count == 0)
            break;
        crossings[tier] = paths->onward[way % count];
        here = graph_end(graph, crossings[tier]);
        way /= count;
    }
    return tier;
}

/* The route goes up by the digits of `way`, and comes down the cables that the same digits pick from the destination.
 * Where cables are missing, or the graph is no tree, and the two do not meet, the digits that are left choose the way
 * down. */
static void follow_tree(struct shortest_paths *paths, const struct approach *approach, int here, int to, uint32_t way,
                        struct path *path)
{
    int rising[MAX_TIERS], height = climb(paths, to, way, rising);
    for (int count; (count = list_onward(paths, approach, here)) > 0; way /= count) {
        int chosen = paths->onward[way % count], tier = fabric_tier(paths->graph->fabric, here);
        for (int i = 0; tier > 0 && tier <= height && i < count; i++)
            chosen = paths->onward[i] == (rising[tier - 1] ^ 1) ? paths->onward[i] : chosen;
        here = graph_cross(paths->graph, chosen, 1, path);
    }
}

/* Other graphs */

/* The balanced forwarding table to a port, or NULL. A topology with routes of its own asks only for detours, which
 * are too few to be worth balancing. */
static const int *table_to(struct shortest_paths *paths, int to)
{
    const struct fabric *fabric = paths->graph->fabric;
    if (fabric->routing != ROUTING_STATIC || !fabric->topology->routes_by_search)
        return NULL;
    if (!paths->balanced)
        paths->balanced = balanced_routes_new(paths->graph);
    return balanced_routes_to(paths->balanced, to);
}

/* Without a table, each vertex picks by a hash of `way` and itself. */
static void follow_hops(struct shortest_paths *paths, const struct approach *approach, int here, const int *table,
                        uint32_t way, struct path *path)
{
    const struct cable_graph *graph = paths->graph;
    while (here != approach->target) {
        int chosen = table && graph->router[here] >= 0 ? table[graph->router[here]] : -1;
        if (chosen < 0) {
            int count = list_onward(paths, approach, here);
            INVARIANT(count > 0);
            chosen = paths->onward[scramble((uint64_t)way << 32 | (uint32_t)here) % count];
        }
        here = graph_cross(graph, chosen, 1, path);
    }
}

/* Adaptive routes */

/* What the ways beyond an exit can carry of its traffic. Cables side by side share those ways. */
static double rate_beyond(const struct shortest_paths *paths, const struct approach *approach, int exit)
{
    const struct cable_graph *graph = paths->graph;
    int there = graph_end(graph, paths->onward[exit]);
    if (there == approach->target)
        return paths->weights[exit];
    return approach->rate[graph->router[there]] * paths->weights[exit] / paths->trunk[there];
}

/* Weighs each of `count` onward exits by the narrower of its own rate and that of the ways beyond it, as weighted-cost
 * multipathing does, and returns the sum. Ways that climb further in a tree fan out and are never the narrower, so
 * they are first scaled down to the exits' total. A spine that has lost 1 of its 32 uplinks then gets 31/32 of a share.
 */
static double weigh(struct shortest_paths *paths, const struct approach *approach, int count)
{
    const struct cable_graph *graph = paths->graph;
    double own = 0, beyond = 0, total = 0;
    for (int i = 0; i < count; i++)
        paths->trunk[graph_end(graph, paths->onward[i])] = 0;
    for (int i = 0; i < count; i++) {
        own += paths->weights[i] = fmin(graph_rate(graph, paths->onward[i]), UNLIMITED_RATE);
        paths->trunk[graph_end(graph, paths->onward[i])] += paths->weights[i];
    }
    int next = count > 0 ? graph_end(graph, paths->onward[0]) : approach->target;
    int descent = fabric_tier(graph->fabric, next) - fabric_tier(graph->fabric, approach->target);
    bool climbs = graph->fabric->is_tree && graph_distance(graph, approach, next) > descent;
    for (int i = 0; climbs && i < count; i++)
        beyond += rate_beyond(paths, approach, i);
    for (int i = 0; i < count; i++)
        total += paths->weights[i] =
            fmin(paths->weights[i], rate_beyond(paths, approach, i) * (beyond > own ? own / beyond : 1));
    return total;
}

static void find_rates(struct shortest_paths *paths, struct approach *approach)
{
    const struct cable_graph *graph = paths->graph;
    approach->rate = g_new0(float, graph->router_count[graph->island[approach->target]] + 1);
    for (int n = 0; n < approach->count; n++) {
        int here = approach->order[n];
        approach->rate[graph->router[here]] = (float)weigh(paths, approach, list_onward(paths, approach, here));
    }
}

static void spread(struct shortest_paths *paths, struct approach *approach, int from, struct path *path)
{
    if (!approach->rate)
        find_rates(paths, approach);
    paths->queue[0] = from;
    paths->share[from] = 1;
    for (int next = 0, length = 1; next < length; next++) {
        int here = paths->queue[next], count = list_onward(paths, approach, here);
        double share = paths->share[here], total = weigh(paths, approach, count);
        paths->share[here] = 0;
        for (int i = 0; i < count; i++) {
            double weight = share * paths->weights[i] / total;
            int there = graph_cross(paths->graph, paths->onward[i], weight, path);
            if (paths->share[there] == 0)
                paths->queue[length++] = there;
            paths->share[there] += weight;
        }
    }
}

bool shortest_paths_route(struct shortest_paths *paths, int from, int to, uint32_t hash, struct path *path)
{
    struct cable_graph *graph = paths->graph;
    const struct fabric *fabric = graph->fabric;
    if (!shortest_paths_join(paths, from, to))
        return false;
    bool is_static = fabric->routing == ROUTING_STATIC;
    int gateway = graph_gateway(graph, to);
    /* By destination alone, a NIC with several cables would receive on only one. */
    bool by_source = gateway == to && graph->router[to] < 0;
    const int *table = fabric->is_tree || by_source ? NULL : table_to(paths, to);
    struct approach *approach = graph_approach(graph, gateway);
    if (from != approach->target && list_onward(paths, approach, from) == 0)
        return false;
    if (fabric->routing == ROUTING_ADAPTIVE)
        spread(paths, approach, from, path);
    else if (is_static && fabric->switched && !table)
        follow_tree(paths, approach, from, to, fabric->tree_order[to] + (by_source ? fabric->tree_order[from] : 0),
                    path);
    else if (fabric->is_tree)
        follow_tree(paths, approach, from, to, hash, path);
    else
        follow_hops(paths, approach, from, table, is_static ? (uint32_t)to : hash, path);
    if (approach->target != to)
        graph_cross(graph, graph->exits[graph->first_exit[to]] ^ 1, 1, path);
    return true;
}
