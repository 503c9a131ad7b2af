#include "sim/network/packets/wiring.h"

#include "models/cluster/link_names.h"
#include "models/topologies/buffers.h"
#include "sim/network/packets/forwarding.h"

static int *find_crossings(const struct fabric *fabric)
{
    int *crossings = g_new0(int, fabric->links->len);
    for (int crossing = 0; crossing < 2 * (int)fabric->cables->len / fabric->breakout; crossing++)
        crossings[cable_link(fabric_cable(fabric, crossing / 2), crossing % 2, 0)] = crossing;
    return crossings;
}

struct wiring *wiring_of(struct packets *packets, const struct fabric *fabric, GError **error)
{
    if (packets->wirings[fabric->index])
        return packets->wirings[fabric->index];
    const struct link *link = &fabric->link->link;
    int classes = fabric_classes_needed(fabric);
    if (fabric_has_escape_routes(fabric) && link->flow.virtual_channels > 0 && link->flow.virtual_channels < classes) {
        bad_input(error, "adaptive routing on a %s needs %d virtual channels, so that packets can escape a deadlock",
                  fabric->topology->name, classes);
        return NULL;
    }
    struct wiring *wiring = packets->wirings[fabric->index] = g_new(struct wiring, 1);
    double bytes = packets->trains.packets * link_packet_data(link);
    *wiring = (struct wiring){.fabric = fabric,
                              .settings = &link->flow,
                              .control = link_control_of(link),
                              .packet_bytes = bytes,
                              .data_share = link_data_share(link),
                              .packet_size = (int)lround(bytes / link_data_share(link)),
                              .egresses = g_new0(struct egress *, 2 * fabric->cables->len),
                              .queues = g_new0(struct egress_queue *, (size_t)2 * QUICK_CLASSES * fabric->cables->len),
                              .crossings = find_crossings(fabric),
                              .classes = classes,
                              .injection_channels = fabric_channels(fabric)};
    return wiring;
}

void wiring_free(struct wiring *wiring)
{
    g_clear_pointer(&wiring->forwarding, forwarding_free);
    g_free(wiring->egresses);
    g_free(wiring->queues);
    g_free(wiring->crossings);
    g_free(wiring->used.at);
    g_free(wiring);
}

void egress_set_rate(const struct packets *packets, struct egress *egress)
{
    const struct fabric *fabric = egress->wiring->fabric;
    const struct cable *cable = egress_cable(egress);
    int live = cable->count - fabric_fault(fabric, egress->crossing / 2).broken;
    egress->seconds_a_byte = live > 0 ? 1 / crossing_rate(fabric, egress->crossing, live) : INFINITY;
    egress->is_down = egress_is_broken(egress);
    for (int n = 0; packets->dead_links && cable_link(cable, egress->crossing % 2, n) != NO_LINK; n++)
        egress->is_down |= packets->dead_links[fabric->first_link + cable_link(cable, egress->crossing % 2, n)];
}

static int buffer_of(const struct packets *packets, const struct wiring *wiring, int crossing)
{
    double buffer = crossing_buffer(wiring->fabric, crossing, wiring->packet_size);
    double on_the_way = crossing_round_trip_bytes(wiring->fabric, crossing);
    return (int)fmin(fmax(buffer, packets->trains.in_a_buffer > 0
                                      ? on_the_way + packets->trains.in_a_buffer * (double)wiring->packet_size
                                      : 0),
                     1 << 30);
}

struct egress *egress_make(struct packets *packets, struct wiring *wiring, int crossing)
{
    const struct fabric *fabric = wiring->fabric;
    const struct cable *cable = fabric_cable(fabric, crossing / 2);
    int near_end = cable->ends[crossing % 2], far_end = cable->ends[1 - crossing % 2];
    int rise = fabric_tier(fabric, far_end) - fabric_tier(fabric, near_end);
    struct egress *egress = wiring->egresses[crossing] = arena_take(&packets->arena, sizeof *egress);
    *egress =
        (struct egress){.wiring = wiring,
                        .latency = (float)cable_latency(fabric, cable),
                        .hop_latency = (float)crossing_latency(fabric, crossing),
                        .far_end = far_end,
                        .buffer = buffer_of(packets, wiring, crossing),
                        .feeds_fifos = fabric->nics_forward && far_end < fabric->port_count,
                        .leaves_fifos = fabric->nics_forward && near_end < fabric->port_count,
                        .marks_packets = wiring->settings->congestion != CONGESTION_NONE,
                        .favours_oldest = wiring->settings->arbitration == ARBITRATE_BY_AGE,
                        .control = wiring->control,
                        .leads_down = rise != 0 ? rise < 0 : far_end < near_end,
                        .cause = packets->cluster->causes[fabric->first_link + cable_link(cable, crossing % 2, 0)],
                        .stalled_since = NAN,
                        .crossing = crossing};
    egress_set_rate(packets, egress);
    double on_cable = egress->latency / egress->seconds_a_byte / wiring->data_share;
    egress->ample_room = (int)fmin(ceil(on_cable) + wiring->packet_size, G_MAXINT);
    return *PUSH(wiring->used) = egress;
}

struct egress_queue *egress_queue_make(struct packets *packets, struct egress *egress, int level, int class)
{
    struct wiring *wiring = egress->wiring;
    int width = fabric_class_width(wiring->fabric, class);
    struct egress_queue *queue = arena_take(&packets->arena, sizeof *queue + width * sizeof *queue->lanes);
    *queue = (struct egress_queue){.egress = egress, .next = queue, .level = level, .class = class, .width = width};
    for (int i = 0; i < width; i++)
        queue->lanes[i] = (struct lane){egress, wiring->control == CONTROL_CREDITS ? egress->buffer : G_MAXINT};
    if (egress->turn) {
        queue->next = egress->turn->next;
        egress->turn->next = queue;
    } else {
        egress->turn = queue;
    }
    wiring->classes_used = MAX(wiring->classes_used, class + 1);
    return queue;
}

char *egress_name(const struct packets *packets, const struct egress *egress)
{
    g_autofree char *from = cluster_vertex_name(packets->cluster, egress->wiring->fabric, egress_near_end(egress)),
                    *to = cluster_vertex_name(packets->cluster, egress->wiring->fabric, egress->far_end);
    const int *ends = egress_cable(egress)->ends;
    int beside = 0, before = 0;
    for (int c = 0; c < (int)egress->wiring->fabric->cables->len; c++) {
        bool is_beside = memcmp(fabric_cable(egress->wiring->fabric, c)->ends, ends, 2 * sizeof *ends) == 0;
        beside += is_beside;
        before += is_beside && c < egress->crossing / 2;
    }
    return beside > 1 ? g_strdup_printf("%s -> %s, cable %d", from, to, before) : g_strdup_printf("%s -> %s", from, to);
}
