/* What the packets of a run have met, for reports and tests. */
#include "models/cluster/link_names.h"
#include "sim/network/packets/packets.h"
#include "sim/network/packets/wiring.h"

/* Keeps the weightiest few. Of those that weigh the same, the first stays ahead. */
static void rank_port(const struct packets *packets, const struct egress *egress, double seconds, double weight,
                      bool by_receiver, struct congested_ports *ports)
{
    ports->total += weight > 0;
    if (weight <= (ports->count < LISTED_PORTS ? 0 : ports->top[LISTED_PORTS - 1].weight))
        return;
    g_autofree char *name = by_receiver ? cluster_vertex_name(packets->cluster, egress->wiring->fabric, egress->far_end)
                                        : egress_name(packets, egress);
    ports->count = MIN(ports->count + 1, LISTED_PORTS);
    int at = ports->count - 1;
    for (; at > 0 && weight > ports->top[at - 1].weight; at--)
        ports->top[at] = ports->top[at - 1];
    ports->top[at] = (struct congested_port){
        .name = g_intern_string(name),
        .weight = weight,
        .is_receiver = by_receiver,
        .longest_queue = egress->leaves_fifos ? 0 : egress->longest_queue,
        .fullest_buffer = egress->fullest_buffer,
        .buffer = egress->buffer,
        .mean_wait = egress->packets > 0 ? egress->waited / egress->packets : 0,
        .stalled = fmin(1, egress->stalled / seconds),
        .drops = egress->drops,
    };
}

static void add_egress(const struct packets *packets, const struct egress *egress, double seconds,
                       struct congestion *congestion)
{
    congestion->hops += egress->packets;
    congestion->drops += egress->drops;
    congestion->marks += egress->marks;
    congestion->stalled_seconds += egress->stalled;
    bool is_source = !egress->leaves_fifos && egress_near_end(egress) < egress->wiring->fabric->port_count;
    rank_port(packets, egress, seconds, is_source ? 0 : egress->waited, false, &congestion->queues);
    rank_port(packets, egress, seconds, egress->stalled, false, &congestion->stalls);
    for (int by_receiver = 0; by_receiver < 2; by_receiver++)
        rank_port(packets, egress, seconds, egress->stalls_caused[by_receiver], by_receiver, &congestion->roots);
}

void packets_report(const struct network *network, double seconds, struct congestion *congestion)
{
    const struct packets *packets = (const struct packets *)network;
    *congestion = (struct congestion){.packets = packets->sent, .resent = packets->resent, .train = packets->trains.packets, .has_fluid_on_cables = packets->has_fluid_on_cables};
    for (int f = 0; f < MAX_FABRICS; f++) {
        const struct wiring *wiring = packets->wirings[f];
        for (int i = 0; wiring && i < wiring->used.count; i++)
            add_egress(packets, wiring->used.at[i], seconds, congestion);
        if (wiring && wiring->settings->virtual_channels == 0 && wiring->classes_used > MAX(1, wiring->classes))
            congestion->channels_needed = MAX(congestion->channels_needed, wiring->classes_used);
    }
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
    for (const struct egress_queue *queue = egress->turn; queue; queue = queue->next == egress->turn ? NULL : queue->next)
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
