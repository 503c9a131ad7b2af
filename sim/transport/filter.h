/* A card's filter: the stream processor of an FPGA, which prunes, merges or unpacks a message as it passes.
 *
 * The filter is a link of the card's node, which all streams through it share. It stands between the fabric and all
 * else in that node, and carries the larger of what goes in and what comes out. The links before it carry what goes
 * in, and those after it what comes out.
 *
 * The flow's bytes are those that leave the source on the fabric, so those links have weight 1. A filter in a third
 * node stands between two whole routes, to its card and from it; the loads after it are weighted by out / in. */
#pragma once

#include "sim/transport/message.h"

/* Fills `path` with the way of a filtered message. It takes the fabric and the two ports of `plain`, which is the
 * message's route without a filter, found by `choice` and not striped. On failure: false, with the reason in *error. */
bool filter_route(const struct way *way, const struct message *message, const struct route_choice *choice,
                  const struct path *plain, struct path *path, GError **error);
