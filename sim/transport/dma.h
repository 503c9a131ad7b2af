/* How a NIC comes by the bytes of a message: written by the host, or fetched whole or in blocks. */
#pragma once

#include "sim/transport/message.h"

static inline bool dma_names_engine(const struct message *message)
{
    return message->engine != ANY_ENGINE || message->blocks > 1;
}

static inline bool dma_is_plain(const struct message *message)
{
    return !dma_names_engine(message) && message->filter == UNFILTERED;
}

/* Why the NIC cannot send a message that is not plain; NULL if it can. */
const char *dma_obstacle(const struct way *way, const struct message *message);

/* Limits the path of such a message, which puts `wire_bytes` on the network. */
void dma_shape_path(const struct way *way, const struct message *message, double wire_bytes, struct path *path);
