/* The back end that cuts flows between nodes into packets. Flows inside a node, and those that switches or cards work
 * on along their way, go to a fluid network on the same clock. */
#include "sim/network/fluid/fluid.h"
#include "sim/network/packets/deadlock.h"
#include "sim/network/packets/forwarding.h"
#include "sim/network/packets/node_links.h"
#include "sim/network/packets/packets.h"
#include "sim/network/packets/receiving.h"
#include "sim/network/packets/shipment.h"
#include "sim/network/packets/switching.h"
#include "sim/network/packets/ways.h"
#include "sim/network/packets/wiring.h"

enum { EVENTS_A_HEARTBEAT = 1 << 16, EVENTS_APART = 2, FLOW_OWNER_BYTES = 640 };

/* A link that has less than this share of its capacity left is dead. */
#define DEAD 1e-9

static struct packets *packets_of(const struct network *network) { return (struct packets *)network; }

bool packets_refuse(double count, GError **error)
{
    return bad_input(error,
                     "this run sends at least %.3g packets, and backend=packets follows at most %.3g; give a smaller "
                     "case, a larger packet_size, or backend=fluid",
                     count, MOST_PACKETS);
}

double packets_for(const struct network *network, double bytes)
{
    const struct packets *packets = packets_of(network);
    double largest = 1;
    for (int f = 0; f < (int)packets->cluster->fabrics->len; f++)
        largest = fmax(largest, link_packet_data(&cluster_fabric(packets->cluster, f)->link->link));
    return packets->planned + bytes / (largest * packets->trains.packets);
}

bool packets_are_idle(const struct network *network)
{
    return !packets_of(network)->live && packets_of(network)->fluid->running == 0;
}

static void stop(struct packets *packets, GError *error)
{
    if (packets->network.failure)
        g_error_free(error);
    else
        packets->network.failure = error;
    packets->network.clock->stopped = true;
}

static void renew_rates(struct packets *packets)
{
    packets->rates_are_stale = false;
    packets->may_rescue = true;
    for (int f = 0; f < MAX_FABRICS; f++) {
        struct wiring *wiring = packets->wirings[f];
        if (!wiring)
            continue;
        g_clear_pointer(&wiring->forwarding, forwarding_free);
        for (int i = 0; i < wiring->used.count; i++) {
            egress_set_rate(packets, wiring->used.at[i]);
            if (wiring->used.at[i]->is_down)
                switching_flush(packets, wiring->used.at[i]);
        }
    }
}

/* Whether it leads from NIC to NIC, and no card on the way works on it. */
static bool crosses_fabric_whole(const struct packets *packets, const struct path *path)
{
    if (!path->fabric || path->source_port == path->target_port)
        return false;
    int first_fabric_link = packets->first_fabric_link, entries = 0;
    for (int i = 0; i < path->count; i++)
        entries += path->loads[i].link >= first_fabric_link && (i == 0 || path->loads[i - 1].link < first_fabric_link);
    return entries == 1;
}

static void start(struct network *network, struct flow *flow, const struct path *path)
{
    struct packets *packets = packets_of(network);
    flow->is_in_packets = crosses_fabric_whole(packets, path);
    if (!flow->is_in_packets) {
        network->running--;
        for (int i = 0; i < path->count && !packets->has_fluid_on_cables; i++)
            packets->has_fluid_on_cables = path->loads[i].link >= packets->first_fabric_link;
        node_links_admit(packets, path);
        flow_start(packets->fluid, flow, path);
        return;
    }
    if (G_UNLIKELY(packets->rates_are_stale))
        renew_rates(packets);
    GError *error = NULL;
    if (!shipment_start(packets, flow, path, &error))
        stop(packets, error);
}

static double cancel(struct network *network, struct flow *flow)
{
    if (flow->is_in_packets)
        return shipment_cancel(packets_of(network), flow->state);
    network->running++;
    return flow_cancel(packets_of(network)->fluid, flow);
}

/* Only failures change capacities, and packets read the cables' own faults, so here a link is either dead or not. */
static void set_capacity(struct network *network, int link, double capacity)
{
    struct packets *packets = packets_of(network);
    if (!packets->dead_links)
        packets->dead_links = g_new0(bool, network->links.count);
    packets->dead_links[link] = capacity < DEAD * network->links.capacity[link];
    packets->rates_are_stale = true;
    network_set_capacity(packets->fluid, link, capacity);
}

/* On a large network, all that an event touches has left the processor's caches by its turn. So each pointer on the way
 * is fetched a few events before the next. */
static inline void fetch_ahead(const struct events *events, int line)
{
    const struct event *far = line < EVENT_LINES ? events_peek(events, line, 3 * EVENTS_APART) : NULL;
    if (!far)
        return;
    prefetch(far->subject, 2 * CACHE_LINE - 1);
    const void *middle = events_peek(events, line, 2 * EVENTS_APART)->subject,
               *near = events_peek(events, line, EVENTS_APART)->subject;
    if (line == PACKET_ARRIVES) {
        const struct packet *second = middle, *first = near;
        __builtin_prefetch(second->held);
        __builtin_prefetch(second->wanted);
        __builtin_prefetch(first->held->egress);
        if (first->wanted) {
            __builtin_prefetch(first->wanted->lanes);
            prefetch(first->wanted->egress, 2 * CACHE_LINE - 1);
        }
    } else if (line == FLOW_LEAVES) {
        const struct shipment *second = middle;
        prefetch(second, sizeof *second + sizeof *second->subflows);
        if (second->flow)
            prefetch(second->flow, FLOW_OWNER_BYTES);
    } else if (line == PACKET_LEAVES) {
        const struct egress *second = middle, *first = near;
        __builtin_prefetch(second->leaving_from);
        __builtin_prefetch(second->turn);
        if (first->leaving_from)
            __builtin_prefetch(first->leaving_from->egress);
    }
}

/* Until the horizon, which falls whenever a packet sets one of the clock's timers. */
static void run_packets(struct packets *packets)
{
    struct clock *clock = packets->network.clock;
    for (int next = events_earliest(&packets->events);
         packets->events.firsts[next] <= MIN(packets->horizon, G_MAXDOUBLE) && !clock->stopped;
         next = events_earliest(&packets->events)) {
        fetch_ahead(&packets->events, next);
        struct event event = events_take(&packets->events, next);
        clock->now = event.time;
        event.happen(packets, event.subject, event.amount);
        if (G_UNLIKELY(packets->may_rescue))
            receiving_rescue(packets);
        if (G_UNLIKELY(++clock->events % EVENTS_A_HEARTBEAT == 0) && clock->heartbeat)
            clock->heartbeat(clock->heartbeat_data);
    }
}

static void run(struct network *network)
{
    struct packets *packets = packets_of(network);
    struct clock *clock = network->clock;
    g_clear_pointer(&packets->link_bytes, g_free);
    for (clock_run_instant(clock); !clock->stopped; clock_run_instant(clock)) {
        packets->horizon = fluid_next_moment(packets->fluid);
        if (packets->rates_are_stale)
            renew_rates(packets);
        if (packets->may_rescue)
            receiving_rescue(packets);
        run_packets(packets);
        if (isinf(packets->horizon))
            break;
        clock->now = packets->horizon;
    }
    GError *error = NULL;
    if (!clock->stopped && !packets_check_deadlock(packets, &error))
        stop(packets, error);
}

static double *sum_link_bytes(const struct packets *packets)
{
    double *bytes = g_new0(double, packets->network.links.count);
    for (int f = 0; f < MAX_FABRICS; f++)
        for (int i = 0; packets->wirings[f] && i < packets->wirings[f]->used.count; i++) {
            const struct egress *egress = packets->wirings[f]->used.at[i];
            for (int n = 0, link; (link = cable_link(egress_cable(egress), egress->crossing % 2, n)) != NO_LINK; n++)
                bytes[egress->wiring->fabric->first_link + link] += egress->bytes;
        }
    return bytes;
}

static double link_bytes(const struct network *network, int link)
{
    struct packets *packets = packets_of(network);
    if (!packets->link_bytes)
        packets->link_bytes = sum_link_bytes(packets);
    return packets->link_bytes[link] + (packets->node_links[link] ? packets->node_links[link]->bytes : 0) +
           network_link_bytes(packets->fluid, link);
}

static struct network *open_packets(const struct network *common, const struct network_options *options, GError **error)
{
    INVARIANT(options->cluster);
    struct network_options inside = {.exact = options->exact, .resolution = options->resolution};
    struct packets *packets = g_new(struct packets, 1);
    *packets = (struct packets){*common,
                                options->cluster,
                                network_open(common->clock, common->links, &inside, error),
                                {MAX(1, options->trains.packets), options->trains.in_a_buffer},
                                (uint64_t)seed_for(options->seed, "packets", 0) << 32,
                                .node_links = g_new0(struct node_link_state *, common->links.count),
                                .ways = g_new0(struct ways, 1)};
    packets->first_fabric_link =
        options->cluster->fabrics->len > 0 ? cluster_fabric(options->cluster, 0)->first_link : common->links.count;
    events_init(&packets->events);
    return &packets->network;
}

static void close_packets(struct network *network)
{
    struct packets *packets = packets_of(network);
    for (struct shipment *shipment = packets->live, *next; shipment; shipment = next) {
        next = shipment->next_live;
        g_free(shipment);
    }
    for (int f = 0; f < MAX_FABRICS; f++)
        g_clear_pointer(&packets->wirings[f], wiring_free);
    network_close(packets->fluid);
    events_clear(&packets->events);
    arena_clear(&packets->arena);
    ways_free(packets->ways);
    g_clear_error(&network->failure);
    g_free(packets->node_links);
    g_free(packets->dead_links);
    g_free(packets->buckets);
    g_free(packets->link_bytes);
    g_free(packets);
}

const struct backend packets_backend = {
    .name = "packets",
    .open = open_packets,
    .close = close_packets,
    .run = run,
    .start = start,
    .cancel = cancel,
    .set_capacity = set_capacity,
    .link_bytes = link_bytes,
};
