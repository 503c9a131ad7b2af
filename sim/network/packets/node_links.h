/* The links inside a node, as packets meet them on their way to and from a NIC. For this folder's own use.
 *
 * Each serves packets in the order of their coming, and holds none: a sender fetches its next packet when the last has
 * passed, and a receiver keeps a packet in its NIC's buffer until then. Transfers that stay inside a node are fluid. On
 * a link that carries both, those get what the packets' flows cannot use, or else their share by number, and the
 * packets get the rest. */
#pragma once

#include "sim/network/packets/state.h"

struct node_link_state {
    double free_at;
    double capacity, lent; /* to the fluid flows */
    double demand, bytes;  /* of the shipments on it at their top rates; that they have sent */
    int link, shipments;
};

/* The number of a path's loads that lie inside nodes. */
int node_links_count(const struct packets *packets, const struct path *path);

/* Fills the shipment's loads, for which it has room. */
void node_links_join(struct packets *packets, struct shipment *shipment, const struct path *path);
void node_links_leave(struct packets *packets, const struct shipment *shipment, double bytes_sent);

/* Before a fluid flow starts on the path. */
void node_links_admit(struct packets *packets, const struct path *path);

/* When the sender's links will have carried so many more of the shipment's bytes. */
double node_links_send(const struct packets *packets, const struct shipment *shipment, double bytes);

/* When the receiver's will have carried a packet that is arriving. */
double node_links_receive(const struct packets *packets, struct packet *packet);
