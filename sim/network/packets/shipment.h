/* A flow between nodes, from its start until its delivery. For this folder's own use. */
#pragma once

#include "sim/network/packets/state.h"

/* False, with the reason in *error, if packets cannot carry it. */
bool shipment_start(struct packets *packets, struct flow *flow, const struct path *path, GError **error);

/* Returns the bytes that have not arrived. Its packets on the way go on, for nothing. */
double shipment_cancel(struct packets *packets, struct shipment *shipment);

/* For when a packet has first left the source, with its tail at `time`. */
void shipment_count_sent(struct packets *packets, struct shipment *shipment, double time);

/* For when its `outstanding` or `holds` have fallen. It may be delivered, and freed. */
void shipment_settle(struct packets *packets, struct shipment *shipment);
