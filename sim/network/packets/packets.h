/* The packet back end, beyond what network.h offers of all. */
#pragma once

#include "models/results/congestion.h"
#include "sim/network/network.h"

/* That a run may send, which takes about ten minutes. */
#define MOST_PACKETS 1e9

/* Sets *error to say that a run needs so many packets, and is false. */
bool packets_refuse(double count, GError **error);

/* The packets that the run will have sent, at the least, once it has sent so many more bytes between nodes. */
double packets_for(const struct network *network, double bytes);

/* Whether no flow is on its way, in a node or between two. */
bool packets_are_idle(const struct network *network);

/* Fills in what the packets of a run that lasted so long have met. */
void packets_report(const struct network *network, double seconds, struct congestion *congestion);

/* For tests. Of all the buffers of lossless fabrics: */
struct packet_audit {
    double worst_fill; /* the most that one has held, over its size and the headroom that PFC needs */
    double held;       /* bytes that are in them now */
    double credits;    /* that their senders lack, or have too many */
};

/* For a network that has nothing left to do. */
struct packet_audit packets_audit(const struct network *network);
