/* What the packet back end is made of. For this folder's own use.
 *
 * A flow between two nodes is a `shipment`, with a `subflow` for each way that it is split over. Each
 * direction of a cable is an `egress`: a port that sends one packet at a time. It has a queue for each service
 * level and class of the routes, and each queue has one or more `lanes`, the virtual
 * channels, each with a buffer at the cable's far end. All of these are made when a packet first needs them.
 *
 * A packet holds its place in a buffer until its tail has left by the next egress, which is how a queue spreads. */
#pragma once

#include "models/base/arena.h"
#include "models/base/seeds.h"
#include "models/cluster/cluster.h"
#include "sim/network/network.h"
#include "sim/network/packets/dcqcn.h"
#include "sim/network/packets/events.h"
#include "sim/network/packets/nscc.h"

struct packet {
    struct packet *next;
    union {
        struct subflow *subflow;
        struct queue_pair *pair; /* once it stands for its own acknowledgement */
    };
    struct lane *held; /* the buffer that it is in or on its way to; NULL at its source */
    struct egress_queue *wanted;
    struct egress_queue **route; /* from `wanted` on; NULL if the packet finds its own way */
    struct lane *booked;         /* of that queue, if it has taken its credits already */
    double tail;                 /* when its last byte gets to where its head is */
    double queued;               /* when it joined its present queue */
    double departed;             /* from its source */
    float bytes;                 /* as flows count them: a full packet's data, and a short one's share of that time */
    float slowest;               /* the longest that any one stage has taken over it */
    float latency;               /* of the cables and switches so far */
    float longest_wait;          /* in any queue; of an acknowledgement, in all */
    int size;                    /* in a buffer, header included */
    unsigned char hops;
    unsigned char level, class, wait_cause;
    bool is_resent;
    bool marked, descends; /* by ECN; its last hop led down (wiring.h) */
};

struct packet_list {
    struct packet *first, *last;
};

struct lane {
    struct egress *egress;
    int room;     /* as the sender knows it: its credits, or under PFC 0 while it is paused */
    int held;     /* bytes in the buffer */
    double *root; /* the stalls that its last room was held up by are added here */
    bool pausing;

    /* Where the far end has one FIFO for each lane: whether a packet is at its head, and those behind that. */
    bool has_head;
    struct egress *head_wants; /* while it queues */
    struct packet_list behind;
};

struct egress_queue {
    struct packet_list waiting;
    struct packet_list injecting; /* at a NIC's router: its own packets, behind those that are among the waiting */
    int injected;                 /* how many those are */
    struct egress *egress;
    struct egress_queue *next; /* in a ring */
    int queued;                /* bytes */
    unsigned char level, class, width;
    struct lane lanes[];
};

/* What every packet touches comes first, and fills two cache lines. */
struct egress {
    struct egress_queue *turn; /* the one that sent last */
    double seconds_a_byte;
    double free_at;
    float latency, hop_latency; /* of the cable; and with that of a switch at its far end */
    int queued;                 /* bytes, in all its queues */
    int far_end;                /* a vertex */
    int buffer;
    int ample_room; /* credits that last for longer than more take to come */
    unsigned char cause, control;
    bool busy, is_down;
    bool feeds_fifos, leaves_fifos; /* its far end, or its near end, is a NIC's router and not a switch */
    bool is_draining;               /* the router at its far end is passing on one of its packets */
    bool marks_packets, favours_oldest;
    bool leads_down; /* see egress_class_after */
    int fullest_buffer;

    /* Of the packet that is leaving. */
    struct lane *leaving_from;
    double *leaving_root;

    double bytes, packets, waited;
    double stalled_since, stall_ended; /* the first is NAN unless it has a packet and no room for it */
    int longest_queue, crossing;

    struct wiring *wiring;
    double *root; /* of its last stall */
    double stalled, drops, marks;
    double stalls_caused[2]; /* by its own rate, and by the node at its far end */
};

enum { QUICK_CLASSES = 2 };

/* One fabric. */
struct wiring {
    const struct fabric *fabric;
    const struct flow_control *settings;
    enum link_control control;
    double packet_bytes, data_share;
    int packet_size;
    struct egress **egresses;     /* by crossing (graph.h) */
    struct egress_queue **queues; /* by crossing and class, for the first level's QUICK_CLASSES; or NULL */
    int *crossings;               /* by link, in the first plane */
    VECTOR(struct egress *) used;
    int classes; /* that its own routes need, adaptive lanes included */
    int injection_channels;
    int classes_used;  /* so far */
    double round_trip; /* the longest of any queue pair so far */
    struct forwarding *forwarding;
};

/* What a NIC keeps for one way to another. It lasts while it has packets or has been slowed down. */
struct queue_pair {
    uint64_t key;
    struct queue_pair *next_in_bucket;
    struct wiring *wiring;
    int users;
    double latency;
    struct shipment *first_sent, *last_sent; /* that are yet to be delivered */
    double delivered;                        /* when the last was */
    struct subflow *first_parked, *last_parked;
    double paced, notified; /* DCQCN: when its rate allows another packet, and when the receiver last complained */
    union {
        struct dcqcn dcqcn;
        struct nscc nscc;
    };
};

struct subflow {
    struct shipment *shipment;
    struct wiring *wiring;
    struct queue_pair *pair;
    struct egress_queue **route; /* ends with NULL; NULL if each packet finds its own way */
    struct egress *first, *last; /* of such ways, where they are known */
    int source, target, gateway; /* vertices; see graph_gateway */
    int64_t uncut;               /* packets that it has yet to make */
    double last_bytes, limit;    /* of the last of them; its share of the flow's limit */
    double paced;                /* when that limit allows the packet in hand to have left */
    bool has_escape;             /* see fabric_has_escape_routes */
    bool has_offered;            /* its next packet is queued, or it is parked */
    bool has_timeout;
    unsigned char level;
    struct subflow *next_parked;
    struct packet_list missing, resends; /* lost: unnoticed so far, and noticed */
};

struct node_load {
    struct node_link_state *link;
    double weight;
};

struct shipment {
    struct flow *flow; /* NULL once it has been cancelled or delivered */
    struct shipment *next_sent;
    struct shipment *next_live, **previous_live;
    double began, top_rate, latency;
    double left_at, arrives_at;       /* of the last byte so far */
    double unarrived;                 /* bytes */
    int64_t unsent, outstanding;      /* packets: never sent, and not arrived */
    int holds;                        /* events and lists that name it, besides packets */
    enum cause top_cause, wait_cause; /* the second is 0 until a packet has waited */
    bool is_halted, is_datagram;
    int subflow_count, source_loads, load_count;
    struct node_load *loads; /* in the sender's node, and then in the receiver's */
    struct egress_queue **routes;
    struct subflow subflows[];
};

struct packets {
    struct network network;
    const struct cluster *cluster;
    struct network *fluid; /* carries what stays inside a node */
    struct trains trains;
    uint64_t seed, draws;
    struct events events;
    double horizon; /* the clock's next timer */

    struct wiring *wirings[MAX_FABRICS];
    struct node_link_state **node_links; /* by link */
    int first_fabric_link;
    bool has_fluid_on_cables;
    bool *dead_links; /* NULL until a capacity changes */
    bool rates_are_stale, may_rescue;
    struct packet_list stranded; /* that came to a dead cable */

    struct arena arena;
    struct packet *spare_packets;
    struct queue_pair **buckets, *spare_pairs;
    size_t bucket_count, pair_count;
    struct shipment *live;
    struct ways *ways; /* scratch */

    double *link_bytes; /* NULL unless it is up to date */
    double planned, sent, resent;
};

static inline double packets_now(const struct packets *packets) { return packets->network.clock->now; }

static inline void packets_post(struct packets *packets, double time, void (*happen)(struct packets *, void *, int),
                                void *subject, int amount)
{
    events_add(&packets->events, OTHER_EVENT, (struct event){time, happen, subject, amount});
}

static inline uint64_t packets_draw(struct packets *packets) { return scramble(packets->seed + ++packets->draws); }

static inline int packets_draw_below(struct packets *packets, int count)
{
    return (int)((packets_draw(packets) >> 32) * count >> 32);
}

static inline void packet_list_add(struct packet_list *list, struct packet *packet)
{
    packet->next = NULL;
    *(list->first ? &list->last->next : &list->first) = packet;
    list->last = packet;
}

/* NULL if it is empty. */
static inline struct packet *packet_list_take(struct packet_list *list)
{
    struct packet *packet = list->first;
    list->first = packet ? packet->next : NULL;
    return packet;
}
