#include "sim/network/packets/shipment.h"

#include "models/cluster/route.h"
#include "sim/network/packets/forwarding.h"
#include "sim/network/packets/node_links.h"
#include "sim/network/packets/packets.h"
#include "sim/network/packets/queue_pairs.h"
#include "sim/network/packets/sending.h"

/* Its subflows, loads and routes share one allocation with it. */
static struct shipment *shipment_new(struct packets *packets, struct flow *flow, const struct path *path)
{
    const struct ways *ways = packets->ways;
    size_t own = sizeof(struct shipment) + ways->list.count * sizeof(struct subflow),
           loads = node_links_count(packets, path) * sizeof(struct node_load),
           routes = ways->hops.count * sizeof(struct egress_queue *);
    char *memory = g_malloc(own + loads + routes);
    struct shipment *shipment = (struct shipment *)memory;
    *shipment = (struct shipment){.flow = flow,
                                  .next_live = packets->live,
                                  .previous_live = &packets->live,
                                  .began = packets_now(packets),
                                  .latency = path->latency,
                                  .unarrived = flow->bytes,
                                  .is_datagram = flow->is_datagram,
                                  .subflow_count = ways->list.count,
                                  .loads = (struct node_load *)(memory + own),
                                  .routes = (struct egress_queue **)(memory + own + loads)};
    if (packets->live)
        packets->live->previous_live = &shipment->next_live;
    if (routes > 0)
        memcpy(shipment->routes, ways->hops.at, routes);
    shipment->top_rate = path_bottleneck(packets->cluster, path, &shipment->top_cause);
    if (flow->limit < shipment->top_rate) {
        shipment->top_rate = flow->limit;
        shipment->top_cause = flow->limit_cause;
    }
    return packets->live = shipment;
}

static void start_subflow(struct packets *packets, struct shipment *shipment, int index, double limit)
{
    const struct packet_way *way = &packets->ways->list.at[index];
    struct subflow *subflow = &shipment->subflows[index];
    double bytes = shipment->flow->bytes * way->share, full = way->wiring->packet_bytes;
    double count = bytes <= full ? 1 : ceil(bytes / full * (1 - 1e-12));
    int level = MIN(shipment->flow->service_level, (int)way->wiring->settings->service_levels - 1);
    *subflow = (struct subflow){.shipment = shipment,
                                .wiring = way->wiring,
                                .pair = queue_pair_acquire(packets, way, level, shipment->latency),
                                .route = way->route == NO_ROUTE ? NULL : &shipment->routes[way->route],
                                .first = way->first,
                                .source = way->source,
                                .target = way->target,
                                .uncut = (int64_t)count,
                                .last_bytes = MIN(full, bytes - (count - 1) * full),
                                .limit = limit * way->share,
                                .paced = shipment->began,
                                .level = (unsigned char)level};
    if (!subflow->route)
        forwarding_prepare(packets, subflow);
    shipment->unsent = shipment->outstanding += subflow->uncut;
}

/* Packets that find their own way through a direct network could beat the ways that the path names. They are held to
 * those, so that a transfer is as fast on every back end while it is alone. */
static double limit_of(const struct packets *packets, const struct flow *flow, const struct path *path)
{
    double limit = MIN(flow->limit, path->rate);
    for (int i = 0; path->fabric->nics_forward && path->fabric->routing == ROUTING_ADAPTIVE && i < path->count; i++)
        if (path->loads[i].link >= packets->first_fabric_link)
            limit = fmin(limit, packets->cluster->capacity[path->loads[i].link] / path->loads[i].weight);
    return limit;
}

bool shipment_start(struct packets *packets, struct flow *flow, const struct path *path, GError **error)
{
    if (!ways_find(packets, path, flow->service_level, error))
        return false;
    packets->planned += flow->bytes / packets->ways->list.at->wiring->packet_bytes;
    if (packets->planned > MOST_PACKETS)
        return packets_refuse(packets->planned, error);
    struct shipment *shipment = flow->state = shipment_new(packets, flow, path);
    node_links_join(packets, shipment, path);
    for (int i = 0; i < shipment->subflow_count; i++)
        start_subflow(packets, shipment, i, limit_of(packets, flow, path));
    for (int i = 0; i < shipment->subflow_count; i++)
        sending_offer(packets, &shipment->subflows[i]);
    return true;
}

static void free_if_unused(struct packets *packets, struct shipment *shipment)
{
    if (shipment->flow || shipment->outstanding > 0 || shipment->holds > 0)
        return;
    for (int i = 0; i < shipment->subflow_count; i++)
        queue_pair_release(packets, shipment->subflows[i].pair);
    *shipment->previous_live = shipment->next_live;
    if (shipment->next_live)
        shipment->next_live->previous_live = shipment->previous_live;
    g_free(shipment);
}

/* The time that it would have taken alone goes to what limits it then, and the rest to where its packets waited. */
static void blame_time(const struct shipment *shipment, double seconds)
{
    double *blame = shipment->flow->timer.blame.seconds;
    double alone = MIN(seconds, shipment->flow->bytes / shipment->top_rate);
    blame[shipment->top_cause] += alone;
    blame[shipment->wait_cause ? shipment->wait_cause : shipment->top_cause] += seconds - alone;
}

static void deliver(struct packets *packets, struct shipment *shipment, struct queue_pair *pair)
{
    struct flow *flow = g_steal_pointer(&shipment->flow);
    double arrival = MAX(MAX(shipment->arrives_at, pair->delivered), packets_now(packets));
    double on_the_way = arrival - shipment->left_at, *blame = flow->timer.blame.seconds;
    pair->delivered = arrival;
    blame[CAUSE_LATENCY] += MIN(on_the_way, shipment->latency);
    blame[shipment->wait_cause ? shipment->wait_cause : shipment->top_cause] += MAX(0, on_the_way - shipment->latency);
    blame[flow->lag_cause] += flow->lag;
    packets->network.shared_flows +=
        arrival - shipment->began > 1.01 * (flow->bytes / shipment->top_rate + shipment->latency);
    packets->horizon = MIN(packets->horizon, arrival + flow->lag);
    timer_start_at(packets->network.clock, &flow->timer, arrival + flow->lag, flow->delivered);
}

/* Packets may overtake each other, but a NIC completes the messages of a queue pair in the order of their sending. */
void shipment_settle(struct packets *packets, struct shipment *shipment)
{
    if (shipment->outstanding > 0)
        return;
    if (!shipment->flow) {
        free_if_unused(packets, shipment);
        return;
    }
    struct queue_pair *pair = shipment->subflows->pair;
    pair->users++;
    for (struct shipment *first; (first = pair->first_sent) && first->outstanding == 0;) {
        pair->first_sent = first->next_sent;
        deliver(packets, first, pair);
        free_if_unused(packets, first);
    }
    queue_pair_release(packets, pair);
}

/* The owner may set timers and start fluid flows, so the clock must have its turn next. */
static void mark_sent(struct packets *packets, void *subject, int amount G_GNUC_UNUSED)
{
    struct shipment *shipment = subject;
    struct flow *flow = shipment->flow;
    struct queue_pair *pair = shipment->subflows->pair;
    shipment->holds--;
    if (!flow) {
        free_if_unused(packets, shipment);
        return;
    }
    packets->horizon = packets_now(packets);
    blame_time(shipment, shipment->left_at - shipment->began);
    packets->network.clock->blame = flow->timer.blame;
    node_links_leave(packets, shipment, flow->bytes);
    flow_mark_left(&packets->network, flow);
    *(pair->first_sent ? &pair->last_sent->next_sent : &pair->first_sent) = shipment;
    pair->last_sent = shipment;
    shipment_settle(packets, shipment);
}

void shipment_count_sent(struct packets *packets, struct shipment *shipment, double time)
{
    shipment->left_at = MAX(shipment->left_at, time);
    if (--shipment->unsent > 0 || !shipment->flow)
        return;
    shipment->holds++;
    events_add(&packets->events, FLOW_LEAVES, (struct event){shipment->left_at, mark_sent, shipment});
}

double shipment_cancel(struct packets *packets, struct shipment *shipment)
{
    double left = MAX(0, shipment->unarrived);
    blame_time(shipment, packets_now(packets) - shipment->began);
    node_links_leave(packets, shipment, shipment->flow->bytes - left);
    shipment->flow = NULL;
    for (int i = 0; i < shipment->subflow_count; i++) {
        shipment->outstanding -= shipment->subflows[i].uncut;
        shipment->subflows[i].uncut = 0;
    }
    free_if_unused(packets, shipment);
    return left;
}
