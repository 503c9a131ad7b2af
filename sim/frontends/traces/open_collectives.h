/* The collectives of a replay, from when the first rank reaches one until the last does. For the player's own use.
 *
 * The k-th of a group in one file meets the k-th in the others. Each rank enters it by itself, unless the trace leaves
 * something open until all have reached it: the order of the group's collectives, or whether an all-to-all is even. */
#pragma once

#include "sim/frontends/traces/actor.h"

/* There is an actor for each rank of the job. */
struct open_collectives *open_collectives_new(const struct job *job, struct actor *actors);
void open_collectives_free(struct open_collectives *collectives);

void start_collective(struct actor *actor, uint32_t step);

/* Adds a line for each of the first few collectives that some rank never reached. The runtime itself reports those
 * that any rank has entered. */
void open_collectives_describe(const struct open_collectives *collectives, GString *text);
