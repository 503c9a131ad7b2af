/* The buffers of a fabric's ports: how deep they are, and how its virtual channels are dealt out to classes of hops. */
#pragma once

#include "models/topologies/graph.h"

/* Whether packets choose their way on virtual channels of their own, and fall back on the topology's fixed route, which
 * cannot deadlock (Duato, 1993). Those channels are the last class. */
static inline bool fabric_has_escape_routes(const struct fabric *fabric)
{
    return fabric->routing == ROUTING_ADAPTIVE && fabric->topology->onward;
}

/* The classes that keep its routes free of deadlock; 0 where that depends on the routes that come to be taken. */
int fabric_classes_needed(const struct fabric *fabric);

/* Of a port, but for any more that its routes come to need. */
int fabric_channels(const struct fabric *fabric);

/* The virtual channels of one class. */
int fabric_class_width(const struct fabric *fabric, int class);

/* Of each virtual channel at the far end of a crossing, for packets of `size` bytes. Cables side by side count as one
 * wide cable. One between halls has, on top, what its fibre holds. */
double crossing_buffer(const struct fabric *fabric, int crossing, double size);

/* What one of its cables sends before the credit for a byte is back, headers included. */
double crossing_round_trip_bytes(const struct fabric *fabric, int crossing);

/* The least buffer with which credits come back in time to keep the fabric's cables busy:
 *
 *     a packet + the whole packets that are sent in the hop's latency and that of the cable back */
double fabric_full_rate_buffer(const struct fabric *fabric);

/* Whether its buffers hold a lone transfer below the rate of its links. It may use all channels of its class. */
bool fabric_lacks_credits(const struct fabric *fabric);
