/* Packets that wait for each other's buffers in a circle. For this folder's own use. */
#pragma once

#include "sim/network/packets/state.h"

/* For when no event is left. False, naming the circle in *error, if any packets are still queued. */
bool packets_check_deadlock(const struct packets *packets, GError **error);
