/* ECN. A packet that leaves a queue is marked with a probability that rises from 0 at one length of the queue to
 * ecn_probability at another, and is 1 beyond. For this folder's own use. */
#pragma once

#include "sim/network/packets/state.h"

/* For a packet that is still in its buffer, and has just left the queue. */
void marking_weigh(struct packets *packets, struct egress_queue *queue, struct packet *packet);
