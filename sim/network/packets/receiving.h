/* What becomes of a packet at the end of its way, and what its sender then hears. For this folder's own use.
 *
 * Acknowledgements and notifications take the path's latency back, and no place in any queue. A lost packet is sent
 * again by itself: at once under NSCC, whose switches pass its header on; otherwise when a later packet shows the gap,
 * or after a timeout. */
#pragma once

#include "sim/network/packets/state.h"

/* The packet has left every buffer. `done` is when the receiver's node has it all. */
void receiving_take(struct packets *packets, struct packet *packet, double done);
void receiving_lose(struct packets *packets, struct packet *packet);

/* For a packet that has come to a dead cable. Its sender stops, as its owner will send the rest another way once the
 * failure has been detected. */
void receiving_strand(struct packets *packets, struct packet *packet);

/* Those packets whose failure has been detected count as sent again by another way, which takes no time on any link. */
void receiving_rescue(struct packets *packets);
