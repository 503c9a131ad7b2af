/* What switches and routers do with packets: queueing, arbitration, credits, pauses, marks and drops. For this folder's
 * own use.
 *
 * Packets cut through: a head goes on as soon as its port is free and the next buffer can take the whole packet. A
 * switch queues packets at their outputs, in order of arrival, and charges each to the buffer of its input. A NIC's
 * router has a FIFO for each virtual channel of each input, of which only the head can go on, and an input passes on
 * one packet at a time. */
#pragma once

#include "sim/network/packets/state.h"

/* For a packet at its source, or at the head of its buffer. */
void switching_forward(struct packets *packets, struct packet *packet);

/* Strands the packets that wait for a port which has gone down. */
void switching_flush(struct packets *packets, struct egress *egress);
