/* The ways that a flow's packets take between two nodes: one for each stripe, queue pair and plane. For this folder's
 * own use. */
#pragma once

#include "sim/network/packets/state.h"

enum { NO_ROUTE = -1 };

struct packet_way {
    struct wiring *wiring;
    int source, target; /* ports */
    int number;         /* among the ways between them */
    double share;       /* of the flow's bytes */
    int route;          /* where it begins among the hops; NO_ROUTE if each packet finds its own */
    struct egress *first;
};

/* Starts as {0}, and keeps its memory until it is freed. */
struct ways {
    VECTOR(struct packet_way) list;
    VECTOR(struct egress_queue *) hops; /* each route ends with NULL */

    struct path routed, unharmed, chosen;
    VECTOR(unsigned char) classes;
};

void ways_free(struct ways *ways);

/* Fills packets->ways for a path between nodes. False, with the reason in *error, if packets cannot take it. */
bool ways_find(struct packets *packets, const struct path *path, int level, GError **error);
