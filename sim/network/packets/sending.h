/* How a NIC sends. Each subflow offers its port one packet at a time, so that flows take turns, and no faster than its
 * software, the links inside its node and its congestion control allow. For this folder's own use. */
#pragma once

#include "sim/network/packets/state.h"

/* Offers the subflow's next packet, if it has one and none is on offer. */
void sending_offer(struct packets *packets, struct subflow *subflow);

/* For when a packet on offer has begun to leave, and will have by `time`. */
void sending_depart(struct packets *packets, struct packet *packet, double time);

/* For when the window of a queue pair may have opened. */
void sending_resume(struct packets *packets, struct queue_pair *pair);

static inline void packet_free(struct packets *packets, struct packet *packet)
{
    packet->next = packets->spare_packets;
    packets->spare_packets = packet;
}

/* Datagrams are sent blindly. */
static inline enum congestion_control subflow_control(const struct subflow *subflow)
{
    return subflow->shipment->is_datagram ? CONGESTION_NONE : subflow->wiring->settings->congestion;
}
