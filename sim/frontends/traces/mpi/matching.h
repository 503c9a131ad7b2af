/* Pairs the sends and receives of an MPI log in the order in which they are posted. For the dry run's own use.
 *
 * The messages of one sender, receiver, communicator and tag form a channel. A receive that leaves its source or tag
 * open takes only what a channel has to spare, so that each receive that names the channel still finds a message.
 * A pair gets a tag that stands for its channel, since the runtime knows no communicators. */
#pragma once

#include "sim/frontends/traces/mpi/calls.h"

struct matcher *matcher_new(struct mpi_log *log);
void matcher_free(struct matcher *matcher);

/* The runtime's tag for the messages that collectives are made of. It is negative, as are those of channels, so that
 * no report shows it as the program's. */
static inline int tag_of_collectives(uint32_t communicator) { return NO_SIGNAL - 1 - (int)communicator; }

/* Each marks both calls MATCHED if it finds a partner. */
void matcher_post_send(struct matcher *matcher, int rank, uint32_t index);
void matcher_post_receive(struct matcher *matcher, int rank, uint32_t index);

/* A blocking receive from any source that the rank follows with a reply is first kept for the rank that it replies to.
 * This opens such a receive to all again. False if the rank has none. */
bool matcher_untie(struct matcher *matcher, int rank);
