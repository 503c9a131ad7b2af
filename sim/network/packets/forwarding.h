/* Adaptive routing, packet by packet: at each router a packet takes one of the ports that lead nearer to its target.
 * For this folder's own use. */
#pragma once

#include "sim/network/packets/state.h"

void forwarding_free(struct forwarding *forwarding);

/* Fills in what the subflow's packets need to find their way. */
void forwarding_prepare(struct packets *packets, struct subflow *subflow);

/* Whether any live cables lead from a router to a port. */
bool forwarding_reaches(struct wiring *wiring, int router, int port);

/* The queue that a packet at `here` joins, or NULL if it is cut off. It may book a lane of that queue. */
struct egress_queue *forwarding_choose(struct packets *packets, struct packet *packet, int here);
