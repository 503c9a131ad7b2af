#include "sim/network/packets/forwarding.h"

#include "models/topologies/buffers.h"
#include "sim/network/packets/wiring.h"

/* A router compares so many ports for a packet, from one drawn at random. */
enum { MOST_COMPARED = 8 };

/* A detour costs about twice the cables, so it is taken where the shortest way is over twice as congested, and by this
 * many packets (UGAL; Singh, 2005). It may begin at the first two switches. */
enum { DETOUR_BIAS = 4, LAST_DETOUR_HOP = 2 };

/* The ports of a router that lead nearer to some targets. */
struct port_group {
    struct port_group *next; /* of the same router */
    int count, turn;
    struct egress *ports[]; /* in the graph's order, and then again in that of the present round */
};

struct forwarding {
    struct cable_graph *graph;
    struct port_group ***tables; /* by gateway, and then by router; NULL until needed */
    struct port_group **groups;  /* the first of each vertex */
    VECTOR(struct egress *) found;
};

static struct forwarding *forwarding_of(struct wiring *wiring)
{
    if (G_LIKELY(wiring->forwarding))
        return wiring->forwarding;
    struct cable_graph *graph = cable_graph_new(wiring->fabric);
    wiring->forwarding = g_new(struct forwarding, 1);
    *wiring->forwarding = (struct forwarding){graph, g_new0(struct port_group **, graph->vertices),
                                              g_new0(struct port_group *, graph->vertices)};
    return wiring->forwarding;
}

void forwarding_free(struct forwarding *forwarding)
{
    for (int v = 0; v < forwarding->graph->vertices; v++)
        g_free(forwarding->tables[v]);
    cable_graph_free(forwarding->graph);
    g_free(forwarding->tables);
    g_free(forwarding->groups);
    g_free(forwarding->found.at);
    g_free(forwarding);
}

void forwarding_prepare(struct packets *packets, struct subflow *subflow)
{
    const struct fabric *fabric = subflow->wiring->fabric;
    subflow->has_escape = fabric_has_escape_routes(fabric) && !fabric->detours;
    if (subflow->has_escape)
        return;
    const struct cable_graph *graph = forwarding_of(subflow->wiring)->graph;
    subflow->gateway = graph_gateway(graph, subflow->target);
    if (subflow->gateway != subflow->target)
        subflow->last = egress_at(packets, subflow->wiring, graph->exits[graph->first_exit[subflow->target]] ^ 1);
}

bool forwarding_reaches(struct wiring *wiring, int router, int port)
{
    struct cable_graph *graph = forwarding_of(wiring)->graph;
    return !wiring->fabric->detours ||
           (graph->island[router] == graph->island[port] &&
            graph_distance(graph, graph_approach(graph, graph_gateway(graph, port)), router) != UNREACHED);
}

/* Targets that a router reaches by the same ports share one group, and so one turn. */
static struct port_group *find_group(struct packets *packets, struct wiring *wiring, int here, int gateway)
{
    struct forwarding *forwarding = wiring->forwarding;
    struct cable_graph *graph = forwarding->graph;
    const struct approach *approach = graph_approach(graph, gateway);
    forwarding->found.count = 0;
    for (int i = graph->first_exit[here], least = UNREACHED - 1; i < graph->first_exit[here + 1]; i++) {
        int distance = graph_distance(graph, approach, graph_end(graph, graph->exits[i]));
        forwarding->found.count = distance < least ? 0 : forwarding->found.count;
        least = MIN(least, distance);
        if (distance == least)
            *PUSH(forwarding->found) = egress_at(packets, wiring, graph->exits[i]);
    }
    int count = forwarding->found.count;
    if (count == 0)
        return NULL;
    size_t bytes = count * sizeof(struct egress *);
    struct port_group *group = forwarding->groups[here];
    while (group && (group->count != count || memcmp(group->ports, forwarding->found.at, bytes) != 0))
        group = group->next;
    if (group)
        return group;
    group = arena_take(&packets->arena, sizeof *group + 2 * bytes);
    group->next = forwarding->groups[here];
    group->count = count;
    group->turn = 0;
    memcpy(group->ports, forwarding->found.at, bytes);
    memcpy(group->ports + count, forwarding->found.at, bytes);
    return forwarding->groups[here] = group;
}

static struct port_group *group_towards(struct packets *packets, struct wiring *wiring, int here, int gateway)
{
    struct forwarding *forwarding = forwarding_of(wiring);
    const struct cable_graph *graph = forwarding->graph;
    if (G_UNLIKELY(graph->island[here] != graph->island[gateway]))
        return NULL;
    if (G_UNLIKELY(graph->router[here] < 0))
        return find_group(packets, wiring, here, gateway);
    if (G_UNLIKELY(!forwarding->tables[gateway]))
        forwarding->tables[gateway] = g_new0(struct port_group *, graph->router_count[graph->island[gateway]]);
    struct port_group **group = &forwarding->tables[gateway][graph->router[here]];
    return G_LIKELY(*group) ? *group : (*group = find_group(packets, wiring, here, gateway));
}

/* How long a packet would wait for the port, as far as its router can tell. A switch reads only the length of a queue,
 * while a card's arbiter knows how long a port is taken. A stalled port counts its whole buffer. */
static inline double backlog_of(const struct packets *packets, const struct egress *egress)
{
    int bytes = egress->queued + (isnan(egress->stalled_since) ? 0 : egress->buffer);
    double taken = egress->leaves_fifos ? egress->free_at - packets_now(packets) : 0;
    return MAX(0, taken) + (bytes > 0 ? bytes * egress->seconds_a_byte : 0);
}

/* Each round has an order of its own, or senders in step would keep to one port each for ever. */
static struct egress *take_turn(struct packets *packets, struct port_group *group)
{
    struct egress **round = group->ports + group->count;
    int drawn = group->turn + packets_draw_below(packets, group->count - group->turn);
    struct egress *chosen = round[drawn];
    round[drawn] = round[group->turn];
    round[group->turn] = chosen;
    group->turn = group->turn + 1 < group->count ? group->turn + 1 : 0;
    return chosen;
}

static struct egress *choose_port(struct packets *packets, const struct wiring *wiring, struct port_group *group)
{
    if (group->count == 1)
        return group->ports[0];
    if (wiring->settings->spraying == SPRAY_ROUND_ROBIN && !wiring->fabric->senders_spray)
        return take_turn(packets, group);
    int at = packets_draw_below(packets, group->count);
    struct egress *best = group->ports[at];
    double least = wiring->fabric->senders_spray ? 0 : backlog_of(packets, best);
    for (int i = 1; i < MIN(group->count, MOST_COMPARED) && least > 0; i++) {
        at = at + 1 < group->count ? at + 1 : 0;
        double backlog = backlog_of(packets, group->ports[at]);
        best = backlog < least ? group->ports[at] : best;
        least = MIN(least, backlog);
    }
    return best;
}

static struct egress *weigh_detours(struct packets *packets, struct wiring *wiring, int here, struct egress *best)
{
    const struct cable_graph *graph = wiring->forwarding->graph;
    int exits = graph->first_exit[here + 1] - graph->first_exit[here];
    double least = (backlog_of(packets, best) - DETOUR_BIAS * wiring->packet_bytes * best->seconds_a_byte) / 2;
    for (int i = 0; i < MOST_COMPARED && least > 0; i++) {
        struct egress *other =
            egress_at(packets, wiring, graph->exits[graph->first_exit[here] + packets_draw_below(packets, exits)]);
        if (graph->router[other->far_end] >= 0 && backlog_of(packets, other) < least) {
            best = other;
            least = backlog_of(packets, other);
        }
    }
    return best;
}

/* A packet takes an adaptive lane only if that has room for it now, so that it never waits for any but its escape. */
static struct egress_queue *choose_with_escape(struct packets *packets, struct packet *packet, int here)
{
    struct wiring *wiring = packet->subflow->wiring;
    struct onward_links onward;
    wiring->fabric->topology->onward(wiring->fabric, here, packet->subflow->target,
                                     packet->held ? packet->held->egress->crossing / 2 : -1, &onward);
    struct egress_queue *best = NULL;
    double least = INFINITY;
    for (int i = 0; i < onward.count && least > 0; i++) {
        int link = onward.links[(onward.preferred + i) % onward.count];
        struct egress *egress = egress_at(packets, wiring, wiring->crossings[link]);
        struct egress_queue *queue = egress_queue(packets, egress, packet->level, wiring->classes - 1);
        double wait = backlog_of(packets, egress);
        if (roomiest_lane(queue)->room >= packet->size && wait < least) {
            best = queue;
            least = wait;
        }
    }
    if (!best)
        return egress_queue(packets, egress_at(packets, wiring, wiring->crossings[onward.links[0]]), packet->level,
                            onward.class);
    if (wiring->control == CONTROL_CREDITS) {
        packet->booked = roomiest_lane(best);
        packet->booked->room -= packet->size;
    }
    return best;
}

static struct egress *next_port(struct packets *packets, const struct packet *packet, int here)
{
    const struct subflow *subflow = packet->subflow;
    if (here == subflow->source && subflow->first)
        return subflow->first;
    if (here == subflow->gateway)
        return subflow->last;
    struct port_group *group = group_towards(packets, subflow->wiring, here, subflow->gateway);
    struct egress *best = group ? choose_port(packets, subflow->wiring, group) : NULL;
    bool may_detour = best && packet->hops <= LAST_DETOUR_HOP && subflow->wiring->fabric->topology->takes_detours &&
                      !subflow->wiring->fabric->senders_spray;
    return may_detour ? weigh_detours(packets, subflow->wiring, here, best) : best;
}

struct egress_queue *forwarding_choose(struct packets *packets, struct packet *packet, int here)
{
    if (packet->subflow->has_escape)
        return choose_with_escape(packets, packet, here);
    struct egress *egress = next_port(packets, packet, here);
    if (!egress)
        return NULL;
    packet->class = egress_class_after(egress, packet->class, packet->descends);
    packet->descends = egress->leads_down;
    return egress_queue(packets, egress, packet->level, packet->class);
}
