/* What the packets of a run have met: queues, stalls, and where the back pressure began. */
#pragma once

#include <stdbool.h>

enum { LISTED_PORTS = 10 };

/* One direction of a cable. */
struct congested_port {
    const char *name; /* interned */
    double weight;    /* the seconds that it is ranked by */
    bool is_receiver; /* it is the node at the far end that holds packets up, and `name` is its NIC's */

    double longest_queue;          /* bytes that waited for it in a switch */
    double fullest_buffer, buffer; /* of one virtual channel at its far end */
    double mean_wait;              /* of a packet, from its arrival until it went on by this port */
    double stalled;                /* share of the run for which it had a packet and no room for it */
    double drops;
};

struct congested_ports {
    struct congested_port top[LISTED_PORTS];
    int count, total; /* listed, and with any weight */
};

struct congestion {
    double packets, hops, drops, resent, marks;
    double stalled_seconds;        /* over all ports */
    struct congested_ports queues; /* by the time that all packets waited for each */
    struct congested_ports stalls; /* by the time that each was stalled */
    struct congested_ports roots;  /* by the stalls elsewhere that began at each */
    bool has_fluid_on_cables;      /* what switches or cards work on along its way is not cut into packets */
    int train;                     /* packets that went as one */
    int channels_needed;           /* by routes whose topology does not say; otherwise 0 */
};
