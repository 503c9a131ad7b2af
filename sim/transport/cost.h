/* What software and NICs charge for a transfer. Every send, put, get and chunk of a collective is costed here.
 *
 * With its links to itself, a transfer whose two ends are ready takes
 *
 *     post + pause + handshake + wire_bytes / min(limit, the path's rate) + the path's latency + lag + copy
 *
 * This is LogGP (Alexandrov et al., 1995) with `post` and `take` for o and `gap` for g, and with LogGPS's handshake
 * (Ino et al., 2001). The network adds what sharing costs. */
#pragma once

#include "sim/transport/chunking.h"
#include "sim/transport/message.h"

/* The size of a transfer that carries no data. It is not zero, so that even a barrier cannot get past a dead link. */
#define LEAST_BYTES 1e-6

struct cost {
    double post, take;   /* the host's time to post the send, and the receive */
    double pause;        /* for which a library's thread blocks stand still before the bytes move */
    double handshake;    /* of a rendezvous: its trips and its software */
    double request;      /* the first of those trips, which needs nothing of the receiver */
    double gap;          /* from the start of this transfer to that of the NIC's next */
    double wire_bytes;   /* that hold the links: the data, its flags and framing, and what the library wastes */
    double limit;        /* the most wire bytes a second that the software moves */
    double lag;          /* from the arrival of the last byte until software has seen it */
    double copy;         /* out of an eager buffer, once the receive has been posted */
    bool needs_receiver; /* nothing moves until the receiver is ready */
};

/* What so many bytes, in so many blocks, come to on the way's fabric with their packets' headers. */
double way_wire_bytes(const struct way *way, double bytes, int blocks);

/* A message by the NIC's own software, as MPI, UCX or verbs send it. */
struct cost message_cost(const struct way *way, const struct message *message);

/* The `take` of such a message, for a receive that does not yet know its sender. */
static inline double receive_cost(const struct nic *nic, enum verb verb)
{
    return nic && verb == VERB_SEND ? nic->receive_overhead : 0;
}

/* One chunk of a library's, over an edge of that kind. */
struct cost chunk_cost(const struct way *way, const struct chunking *chunking, enum edge_kind kind);

/* Wire bytes for each byte of a library's stream, before the framing of its last packet. */
double library_inflation(const struct library *library, enum channel_role role, enum edge_kind kind,
                         const struct way *way);
double peer_inflation(const struct library *library, bool remote);
double protocol_inflation(enum protocol protocol);

/* From a rank's entering a collective until it can send. */
double library_startup(const struct library *library, const struct method *method);

/* What comes on top of that when it posts sends and receives to so many peers inside its host and beyond. */
double library_posting(const struct library *library, const struct nic *nic, enum protocol protocol, int local_peers,
                       int remote_peers);
