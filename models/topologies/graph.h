/* A fabric's live cables as a graph, and the distances in it. */
#pragma once

#include "models/topologies/fabric.h"

enum { UNREACHED = G_MAXUINT16 };

/* A crossing of cable c is number 2c from its first end, and 2c + 1 from the other. An island is a connected part of
 * the graph. A router is a vertex that passes traffic on: every switch, and the NICs of a direct network. */
struct cable_graph {
    const struct fabric *fabric;
    int vertices;
    int *first_exit, *exits; /* the crossings that leave each vertex */
    int *live;               /* by cable: how many of its count were unbroken when the graph was made */
    int *island;             /* of each vertex: the least vertex in it */
    int *router;             /* each vertex's number among the routers of its island, or -1 */
    int *router_count;       /* by island */

    struct approach **approaches; /* by target, or NULL */
    size_t kept;
};

/* The shortest ways to one vertex. Arrays are by router. */
struct approach {
    int target;
    int count;  /* how many routers reach the target */
    int *order; /* those routers as vertices, the nearest first */
    guint16 *distance;
    float *rate; /* for shortest_paths.c to fill: what the shortest ways from each router can carry; or NULL */
};

/* The fabric must outlive the result. A vertex's exits take its neighbours in turn, so that cables side by side are
 * far apart in the list, and in a tree they come in the same order in every pod. */
struct cable_graph *cable_graph_new(const struct fabric *fabric);
void cable_graph_free(struct cable_graph *graph);

/* The shortest ways to `target`, by breadth-first search. They are cached, but valid only until the next call. */
struct approach *graph_approach(struct cable_graph *graph, int target);

/* The vertex whose approach leads to a port: its switch, if it hangs on one cable; else the port itself. */
int graph_gateway(const struct cable_graph *graph, int port);

static inline const struct cable *graph_cable(const struct cable_graph *graph, int crossing)
{
    return fabric_cable(graph->fabric, crossing / 2);
}

static inline int graph_end(const struct cable_graph *graph, int crossing)
{
    return graph_cable(graph, crossing)->ends[1 - crossing % 2];
}

/* The payload rate of a crossing that has `live` of its cables left, less what slowing has taken from it. */
static inline double crossing_rate(const struct fabric *fabric, int crossing, int live)
{
    const struct cable *cable = fabric_cable(fabric, crossing / 2);
    return live * cable_share(fabric, cable) * link_capacity(&cable->link->link) *
           (1 - fabric_fault(fabric, crossing / 2).lost[crossing % 2]);
}

static inline double graph_rate(const struct cable_graph *graph, int crossing)
{
    return crossing_rate(graph->fabric, crossing, graph->live[crossing / 2]);
}

static inline double cable_latency(const struct fabric *fabric, const struct cable *cable)
{
    return cable->link->link.latency + (cable->is_long ? fabric_hall_delay(fabric) : 0);
}

/* Of its cable, and of a switch at the far end. */
static inline double crossing_latency(const struct fabric *fabric, int crossing)
{
    const struct cable *cable = fabric_cable(fabric, crossing / 2);
    int there = cable->ends[1 - crossing % 2];
    return cable_latency(fabric, cable) +
           (there >= fabric->port_count ? fabric_switch_at(fabric, there)->part->crossbar.latency : 0);
}

/* Adds the loads and latency of one crossing to `path`, and returns the vertex at its far end. */
static inline int graph_cross(const struct cable_graph *graph, int crossing, double weight, struct path *path)
{
    const struct cable *cable = graph_cable(graph, crossing);
    for (int i = 0; cable_link(cable, crossing % 2, i) != NO_LINK; i++)
        path_add(path, graph->fabric->first_link + cable_link(cable, crossing % 2, i), weight);
    path->latency += weight * crossing_latency(graph->fabric, crossing);
    return graph_end(graph, crossing);
}

/* Hops to the target from a vertex of its island. UNREACHED from any other vertex that is no router. */
static inline int graph_distance(const struct cable_graph *graph, const struct approach *approach, int vertex)
{
    if (graph->router[vertex] < 0)
        return vertex == approach->target ? 0 : UNREACHED;
    return approach->distance[graph->router[vertex]];
}
