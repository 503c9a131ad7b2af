/* The sizes of a group's gathers and scatters. A rank enters one by itself, before the others have shown what they put
 * in, so the sizes are read ahead from all their programs. */
#pragma once

#include "sim/frontends/traces/actor.h"
#include "sim/runtime/group.h"

struct rooted_size {
    double of_root; /* the bytes that the group's first rank puts in */
    bool differs;   /* on another rank */
};

/* From each gather's and scatter's turn to its struct rooted_size. `actors` are the job's, and `number` is the group's
 * among the trace's process groups. The caller owns the table. */
GHashTable *rooted_sizes(const struct actor *actors, const struct group *group, uint32_t number);
