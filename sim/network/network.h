/* Bytes on shared links: what every back end offers, and all that the rest of the simulator asks of one. */
#pragma once

#include "models/base/owned.h"
#include "models/topologies/path.h"
#include "sim/clock/clock.h"
#include "sim/network/overload.h"

/* One message on the network. Its owner fills in the first group of members and calls flow_start. It may be started
 * again or freed once it has been delivered, and not before. */
struct flow {
    struct timer timer; /* the network's from the start until delivery, and otherwise the owner's to use */

    double bytes;
    double limit; /* a rate that the sender cannot exceed, or INFINITY */
    double lag;   /* from the arrival of the last byte until software has seen it */
    enum cause limit_cause, lag_cause;
    unsigned char service_level;
    bool is_message;                                          /* of its own, and no part of a collective */
    bool is_datagram;                                         /* what a lossy network drops of it is not sent again */
    void (*sent)(struct flow *flow);                          /* the last byte has left the source; may be NULL */
    void (*delivered)(struct timer *timer);                   /* it has arrived, and the lag is over */
    void (*fetch_sent)(const struct timer *timer, int depth); /* prefetches for `sent` (queue.h); may be NULL */

    bool is_lost;       /* such a datagram, which is delivered all the same so that its owner knows */
    bool is_in_packets; /* the packet back end's */
    double latency;     /* of its path */
    void *state;        /* the back end's until the flow has been sent; NULL at other times */
};

/* A shortcut of packets. All zeros for none. */
struct trains {
    int packets;     /* that go as one */
    int in_a_buffer; /* beside a round trip; a buffer that holds fewer is made deeper */
};

struct network_options {
    const struct backend *backend; /* NULL for fluid */
    double resolution;             /* fluid: the least time between two solves of the shared links */
    bool exact;                    /* fluid: take no shortcut of its own that could change a result */
    const struct cluster *cluster; /* of the links; may be NULL but for packets and with `overload` */
    struct overload *overload;     /* fluid: gathers signs that packets would fare otherwise; may be NULL */
    struct trains trains;
    unsigned seed; /* packets: of their random choices */
};

/* Links are numbered from 0. Both arrays must outlive the network, which reads a link's capacity when it first uses
 * that link and thereafter follows network_set_capacity. */
struct link_table {
    const double *capacity;      /* in bytes per second; INFINITY for no limit */
    const unsigned char *causes; /* the enum cause of time lost to each */
    int count;
};

/* A back end puts this first in a struct of its own. */
struct network {
    const struct backend *backend;
    struct clock *clock;
    struct link_table links;
    int running;                  /* flows that have started and not yet been sent */
    uint64_t flows, shared_flows; /* started so far, and those of them that had to share a link */
    GError *failure;              /* why the back end stopped the clock, if it did; the network's own */
};

/* A back end is one folder, one constant and one row in network.c. It shares each link among the flows on it,
 * adds the time that a flow spends to its timer's blame, and calls flow_mark_sent when the last byte has left. */
struct backend {
    const char *name;
    struct network *(*open)(const struct network *common, const struct network_options *options, GError **error);
    void (*close)(struct network *network); /* flows may still be running; their owners may have been freed */
    void (*run)(struct network *network);
    void (*start)(struct network *network, struct flow *flow, const struct path *path);
    double (*cancel)(struct network *network, struct flow *flow); /* returns the bytes that were left */
    void (*set_capacity)(struct network *network, int link, double capacity);
    double (*link_bytes)(const struct network *network, int link);
    void (*fetch_links)(const struct network *network, const struct path *path); /* may be NULL */
};

extern const struct backend fluid_backend, simgrid_backend,
    packets_backend; /* each is defined in the folder of its name */
extern const struct backend *const backends[];

/* The clock must outlive the network. The caller owns the result. On failure: NULL, with the reason in *error. */
struct network *network_open(struct clock *clock, struct link_table links, const struct network_options *options,
                             GError **error);
static inline void network_close(struct network *network) { network->backend->close(network); }
DEFINE_OWNED(network, network_close)

/* Moves the clock on until nothing is left to happen, or until it is stopped. */
static inline void network_run(struct network *network) { network->backend->run(network); }

/* Changes a link for the flows on it too. The capacity must be above zero. */
static inline void network_set_capacity(struct network *network, int link, double capacity)
{
    network->backend->set_capacity(network, link, capacity);
}

/* The bytes that a link has carried, of flows that have been sent or rerouted. */
static inline double network_link_bytes(const struct network *network, int link)
{
    return network->backend->link_bytes(network, link);
}

/* Prefetches what starting a flow along the path would touch. */
static inline void network_fetch_links(const struct network *network, const struct path *path)
{
    if (network->backend->fetch_links)
        network->backend->fetch_links(network, path);
}

/* Sends the flow along the path's hops, no faster than its own limit or the path's. The path is not kept. */
void flow_start(struct network *network, struct flow *flow, const struct path *path);

static inline bool flow_is_running(const struct flow *flow) { return flow->state != NULL; }

/* Stops a running flow without a call to its owner, and returns the bytes that it had left. What starts next follows
 * from it on the critical path. */
double flow_cancel(struct network *network, struct flow *flow);

/* Sends the rest of a running flow another way. */
void flow_reroute(struct network *network, struct flow *flow, const struct path *path);

/* For back ends. The clock's blame must be that of the flow's last byte. One that finds the time of delivery by itself
 * calls the first of these, and later sets the flow's timer. */
static inline void flow_mark_left(struct network *network, struct flow *flow)
{
    flow->state = NULL;
    network->running--;
    if (flow->sent)
        flow->sent(flow);
}

static inline void flow_mark_sent(struct network *network, struct flow *flow)
{
    flow_mark_left(network, flow);
    timer_start(network->clock, &flow->timer, flow->latency + flow->lag, CAUSE_LATENCY, flow->delivered);
    timer_reassign(&flow->timer, flow->lag, CAUSE_LATENCY, flow->lag_cause);
}
