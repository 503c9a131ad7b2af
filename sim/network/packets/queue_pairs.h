/* The queue pairs that are in use, by their ends. For this folder's own use. */
#pragma once

#include "sim/network/packets/ways.h"

/* The caller becomes one of its users. `latency` is that of the whole path, one way. */
struct queue_pair *queue_pair_acquire(struct packets *packets, const struct packet_way *way, int level, double latency);
void queue_pair_release(struct packets *packets, struct queue_pair *pair);
