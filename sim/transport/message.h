/* What is to be moved, and how its sender asks for that to be done. */
#pragma once

#include "models/cluster/route.h"

enum { ANY_SOURCE = -1, ANY_TAG = -1, NO_SIGNAL = -2 };

/* Whether a send waits for its receive. By default it does above the NIC's eager limit. */
enum handshake { BY_SIZE, EAGER, RENDEZVOUS };

/* Whose card filters a message. The sender is the end that the data leaves, which for a get is the peer. */
enum filter_place { UNFILTERED, AT_SENDER, AT_RECEIVER, AT_NODE };

/* A send meets a receive of the same tag; ANY_TAG, on either side, meets all. A put or get needs nothing of its peer,
 * but a put whose tag is not NO_SIGNAL also completes a receive whose verb is VERB_PUT. */
struct message {
    enum verb verb;
    int peer, tag;
    enum memory memory;        /* of this rank's buffer */
    enum memory remote_memory; /* of the peer's */
    enum data_path path;
    enum handshake handshake;
    int fabric;            /* or ANY_FABRIC */
    int rail;              /* or NEAREST_RAIL */
    bool blocking;         /* the host waits for its default stream first */
    bool by_library;       /* it is costed as a send on a stream is, whatever its verb and though it is on none */
    bool memory_stated;    /* a receive then refuses a send that is bound for the other memory */
    bool on_disk;          /* the far end of this put or get is `disk`, and `peer` is the rank itself */
    bool is_datagram;      /* as in struct flow; its receive gets 0 bytes if it is lost */
    bool local_completion; /* a put completes when it has left, and not when it has arrived */
    unsigned char service_level;
    struct meter *meter; /* that times it, or NULL; its `value` is then when it was made */
    struct endpoint disk;
    double bytes; /* as they arrive; for a receive, the most that it takes */
    double chunk; /* of a staged transfer; 0 for the NIC's own */
    double value; /* any number, handed to the receiver */

    /* See dma.h. */
    enum nic_engine engine;
    int blocks; /* of equal size, that lie apart in memory; 0 or 1 if it is contiguous */

    /* See filter.h. */
    enum filter_place filter;
    int filter_node;   /* for AT_NODE */
    double unfiltered; /* the bytes that go into the filter */
};

#define MESSAGE(...) ((struct message){.fabric = ANY_FABRIC, .rail = NEAREST_RAIL, __VA_ARGS__})

/* What a transfer's cost needs to know of its route. */
struct way {
    const struct cluster *cluster;
    struct endpoint from, to;
    const struct fabric *fabric; /* NULL inside a node or an NVLink domain */
    const struct nic *nic;       /* whose messaging software carries it, inside a node too; NULL if there is none */
    double latency;
    bool from_gpu; /* the data lies in a GPU's memory */
    bool staged;   /* it is copied through host memory at each end that is a GPU */
};

static inline bool endpoint_is_gpu(const struct cluster *cluster, struct endpoint end)
{
    return endpoint_device(cluster, end)->kind == DEVICE_GPU;
}

/* The node whose card filters a message; -1 if none does. */
static inline int message_filter_node(const struct message *message, const struct way *way)
{
    if (message->filter == AT_NODE)
        return message->filter_node;
    return message->filter == UNFILTERED ? -1 : message->filter == AT_SENDER ? way->from.node : way->to.node;
}

/* The way along a path between two endpoints, not staged. Inside a node it takes `own_nic`'s software. */
static inline struct way way_along(const struct cluster *cluster, struct endpoint from, struct endpoint to,
                                   const struct path *path, const struct nic *own_nic)
{
    const struct nic *nic = path->fabric ? port_nic(cluster, path->fabric, path->source_port) : own_nic;
    return (struct way){cluster, from, to, path->fabric, nic, path->latency, endpoint_is_gpu(cluster, from)};
}

/* Whether a NIC at either end of the path cannot reach the GPU memory there. */
static inline bool way_lacks_gpudirect(const struct way *way, const struct path *path)
{
    const struct fabric *fabric = path->fabric;
    const struct node *nodes = way->cluster->nodes;
    return fabric &&
           ((way->from_gpu && !node_has_gpudirect(nodes[way->from.node].type, way->from.device,
                                                  fabric->ports[path->source_port].device)) ||
            (endpoint_is_gpu(way->cluster, way->to) &&
             !node_has_gpudirect(nodes[way->to.node].type, way->to.device, fabric->ports[path->target_port].device)));
}
