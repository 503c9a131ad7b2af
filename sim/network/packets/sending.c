#include "sim/network/packets/sending.h"

#include "sim/network/packets/node_links.h"
#include "sim/network/packets/shipment.h"
#include "sim/network/packets/switching.h"
#include "sim/network/packets/wiring.h"

static double next_bytes(const struct subflow *subflow)
{
    if (subflow->resends.first)
        return subflow->resends.first->bytes;
    return subflow->uncut > 1 ? subflow->wiring->packet_bytes : subflow->last_bytes;
}

static struct packet *next_packet(struct packets *packets, struct subflow *subflow, double bytes)
{
    const struct wiring *wiring = subflow->wiring;
    struct packet *packet = packet_list_take(&subflow->resends);
    bool is_resent = packet != NULL;
    if (!is_resent) {
        packet = packets->spare_packets ? packets->spare_packets : arena_take(&packets->arena, sizeof *packet);
        packets->spare_packets = packets->spare_packets ? packet->next : NULL;
        subflow->uncut--;
    }
    int size = bytes >= wiring->packet_bytes ? wiring->packet_size : (int)(bytes / wiring->data_share + 0.5);
    *packet = (struct packet){.subflow = subflow,
                              .wanted = subflow->route ? *subflow->route : NULL,
                              .route = subflow->route,
                              .departed = packets_now(packets),
                              .bytes = (float)bytes,
                              .size = MAX(1, size),
                              .level = subflow->level,
                              .class = (unsigned char)wiring_first_free_class(wiring),
                              .is_resent = is_resent};
    return packet;
}

/* When a rate lets one more packet end. A sender that has waited may make up for one packet, and no more. */
static double pace(double *paced, double now, double seconds) { return *paced = MAX(*paced + seconds, now); }

static void park(struct subflow *subflow)
{
    struct queue_pair *pair = subflow->pair;
    subflow->shipment->holds++;
    subflow->next_parked = NULL;
    *(pair->first_parked ? &pair->last_parked->next_parked : &pair->first_parked) = subflow;
    pair->last_parked = subflow;
}

static bool has_more(const struct subflow *subflow)
{
    return (subflow->uncut > 0 && !subflow->shipment->is_halted) || subflow->resends.first;
}

/* To the port, a source is one more stage, from which the packet's tail comes when all its limits allow. */
static void offer(struct packets *packets, struct subflow *subflow)
{
    struct queue_pair *pair = subflow->pair;
    double now = packets_now(packets), bytes = next_bytes(subflow);
    struct packet *packet = next_packet(packets, subflow, bytes);
    double fetched = node_links_send(packets, subflow->shipment, bytes);
    double paced = pace(&subflow->paced, now, bytes / subflow->limit);
    packet->tail = MAX(fetched, paced);
    packet->slowest = (float)(packet->tail - now);
    if (subflow_control(subflow) == CONGESTION_NSCC) {
        pair->nscc.in_flight += packet->bytes;
    } else if (subflow_control(subflow) == CONGESTION_DCQCN) {
        double rate = dcqcn_rate(&pair->dcqcn, subflow->wiring->settings, now, bytes);
        if (rate < pair->dcqcn.line_rate)
            packet->tail = fmax(packet->tail, pace(&pair->paced, now, bytes / rate));
    }
    switching_forward(packets, packet);
}

void sending_offer(struct packets *packets, struct subflow *subflow)
{
    if (subflow->has_offered || !has_more(subflow))
        return;
    subflow->has_offered = true;
    if (subflow_control(subflow) == CONGESTION_NSCC &&
        (subflow->pair->first_parked || !nscc_allows(&subflow->pair->nscc, next_bytes(subflow))))
        park(subflow);
    else
        offer(packets, subflow);
}

void sending_depart(struct packets *packets, struct packet *packet, double time)
{
    struct subflow *subflow = packet->subflow;
    packet->departed = time;
    packets->sent++;
    packets->resent += packet->is_resent;
    subflow->has_offered = false;
    if (!packet->is_resent)
        shipment_count_sent(packets, subflow->shipment, time);
    sending_offer(packets, subflow);
}

void sending_resume(struct packets *packets, struct queue_pair *pair)
{
    for (struct subflow *subflow; (subflow = pair->first_parked);) {
        if (has_more(subflow) && !nscc_allows(&pair->nscc, next_bytes(subflow)))
            return;
        pair->first_parked = subflow->next_parked;
        subflow->shipment->holds--;
        subflow->has_offered = has_more(subflow);
        if (subflow->has_offered)
            offer(packets, subflow);
        else
            shipment_settle(packets, subflow->shipment);
    }
}
