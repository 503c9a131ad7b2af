/* What the packets of a run have met, for reports and tests. */
#include "models/cluster/link_names.h"
#include "sim/network/packets/packets.h"
#include "sim/network/packets/wiring.h"

/* Seconds. A shorter mean wait is only the clock's rounding. */
#define LEAST_WAIT 1e-12

/* The weightiest few ports. Of those that weigh the same, the first stays ahead. */
struct ranking {
    int count, total;
    struct ranked {
        const struct egress *egress;
        double weight;
        bool is_receiver;
    } top[LISTED_PORTS + 1];
};

static void rank_port(struct ranking *ranking, struct ranked port)
{
    if (!(port.weight > 0))
        return;
    int at = ranking->count;
    for (; at > 0 && port.weight > ranking->top[at - 1].weight; at--)
        ranking->top[at] = ranking->top[at - 1];
    ranking->top[at] = port;
    ranking->count = MIN(ranking->count + 1, LISTED_PORTS);
    ranking->total++;
}

static struct congested_port describe(const struct packets *packets, const struct ranked *port, double seconds)
{
    const struct egress *egress = port->egress;
    g_autofree char *name = port->is_receiver
                                ? cluster_vertex_name(packets->cluster, egress->wiring->fabric, egress->far_end)
                                : egress_name(packets, egress);
    return (struct congested_port){
        .name = g_intern_string(name),
        .weight = port->weight,
        .is_receiver = port->is_receiver,
        .longest_queue = egress->leaves_fifos ? 0 : egress->longest_queue,
        .fullest_buffer = egress->fullest_buffer,
        .buffer = egress->buffer,
        .mean_wait = egress->packets > 0 ? egress->waited / egress->packets : 0,
        .stalled = fmin(1, egress->stalled / seconds),
        .drops = egress->drops,
    };
}

static struct congested_ports list_ports(const struct packets *packets, const struct ranking *ranking, double seconds)
{
    struct congested_ports ports = {.count = ranking->count, .total = ranking->total};
    for (int i = 0; i < ranking->count; i++)
        ports.top[i] = describe(packets, &ranking->top[i], seconds);
    return ports;
}

struct rankings {
    struct ranking queues, stalls, roots;
};

/* What waits in a NIC that passes nothing on is only its own, and no queue of the network's. */
static void add_egress(const struct egress *egress, struct rankings *rankings, struct congestion *congestion)
{
    congestion->hops += egress->packets;
    congestion->drops += egress->drops;
    congestion->marks += egress->marks;
    congestion->stalled_seconds += egress->stalled;
    bool is_of_network = egress->leaves_fifos || egress_near_end(egress) >= egress->wiring->fabric->port_count;
    if (is_of_network && egress->waited > LEAST_WAIT * egress->packets)
        rank_port(&rankings->queues, (struct ranked){egress, egress->waited});
    rank_port(&rankings->stalls, (struct ranked){egress, egress->stalled});
    rank_port(&rankings->roots, (struct ranked){egress, egress->stalls_caused[0]});
    rank_port(&rankings->roots, (struct ranked){egress, egress->stalls_caused[1], true});
}

void packets_report(const struct network *network, double seconds, struct congestion *congestion)
{
    const struct packets *packets = (const struct packets *)network;
    struct rankings rankings = {0};
    *congestion = (struct congestion){.packets = packets->sent,
                                      .resent = packets->resent,
                                      .train = packets->trains.packets,
                                      .has_fluid_on_cables = packets->has_fluid_on_cables};
    for (int f = 0; f < MAX_FABRICS; f++) {
        const struct wiring *wiring = packets->wirings[f];
        for (int i = 0; wiring && i < wiring->used.count; i++)
            add_egress(wiring->used.at[i], &rankings, congestion);
        if (wiring && wiring->settings->virtual_channels == 0 && wiring->classes_used > MAX(1, wiring->classes))
            congestion->channels_needed = MAX(congestion->channels_needed, wiring->classes_used);
    }
    congestion->queues = list_ports(packets, &rankings.queues, seconds);
    congestion->stalls = list_ports(packets, &rankings.stalls, seconds);
    congestion->roots = list_ports(packets, &rankings.roots, seconds);
}

/* What can still come after a pause has been sent: a round trip, and the packets that each end has begun. */
static double headroom_of(const struct egress *egress)
{
    const struct wiring *wiring = egress->wiring;
    double round_trip = (egress->latency + egress->hop_latency) / egress->seconds_a_byte / wiring->data_share;
    return wiring->control == CONTROL_PFC ? round_trip + 2 * wiring->packet_size : 0;
}

static void audit_egress(const struct egress *egress, struct packet_audit *audit)
{
    audit->worst_fill = fmax(audit->worst_fill, egress->fullest_buffer / (egress->buffer + headroom_of(egress)));
    int whole = egress->control == CONTROL_CREDITS ? egress->buffer : G_MAXINT;
    for (const struct egress_queue *queue = egress->turn; queue;
         queue = queue->next == egress->turn ? NULL : queue->next)
        for (const struct lane *lane = queue->lanes; lane < queue->lanes + queue->width; lane++) {
            audit->held += lane->held;
            audit->credits += abs(whole - lane->room);
        }
}

struct packet_audit packets_audit(const struct network *network)
{
    const struct packets *packets = (const struct packets *)network;
    struct packet_audit audit = {0};
    for (int f = 0; f < MAX_FABRICS; f++) {
        const struct wiring *wiring = packets->wirings[f];
        for (int i = 0; wiring && wiring->control != CONTROL_LOSSY && i < wiring->used.count; i++)
            audit_egress(wiring->used.at[i], &audit);
    }
    return audit;
}
