/* Groups of ranks, and the collectives on them. */
#pragma once

#include "models/collectives/methods.h"
#include "sim/runtime/runtime.h"

/* Ranks `first`, `first + stride` and so on, or those listed. Groups belong to the runtime, and the same ranks in the
 * same order under the same label are the same group. */
struct group {
    struct runtime *runtime;
    int size, first, stride;
    int *listed; /* NULL if first and stride say it all */
    int label;

    GHashTable *positions;     /* of listed ranks */
    struct group_state *state; /* the runtime's own; NULL until its first collective */
};

struct group *group_of_range(struct runtime *runtime, int first, int size, int stride, int label);

/* NULL if a rank is listed twice. */
struct group *group_of_list(struct runtime *runtime, const int *ranks, int size, int label);

static inline int group_rank(const struct group *group, int position)
{
    return group->listed ? group->listed[position] : group->first + position * group->stride;
}

/* -1 if the rank is not in the group. */
int group_position(const struct group *group, int rank);

struct call {
    struct collective collective;
    enum memory memory;
    int fabric;          /* or ANY_FABRIC */
    const double *sizes; /* of an uneven all-to-all: what this rank sends to each position; otherwise NULL */
    int repeats;         /* more of the same, one after another */

    /* Traits of the calling program. */
    bool by_mpi;          /* it goes to MPI even from GPU memory */
    bool from_graph;      /* a CUDA graph replays it, so the host makes no call */
    int gpus_per_process; /* for each of which the host makes the call in turn; 0 means 1 */
};

/* A rank enters when it has left the group's earlier collectives, as on one communicator, and the request completes
 * when its own part is done. The task's rank must be a member. */
request issue_collective(struct task *task, struct stream *stream, struct group *group, const struct call *call);

/* What a member's channels read and write in its GPU's memory. */
double collective_memory_bytes(const struct collective *collective, double members, bool is_root);

/* The host's time to queue the call, with its repeats. */
double collective_host_time(const struct layout *layout, const struct call *call);

/* How the call would go on an idle cluster, from closed forms alone. It runs nothing, and follows the library's figures
 * as they are now. The caller owns the reference. */
struct forecast *collective_rough_forecast(struct group *group, const struct call *call, GError **error);

/* The group as the call's library sees it. It belongs to the group. */
const struct layout *group_layout(struct group *group, const struct call *call, GError **error);

/* Drops what has been worked out about collectives, for when a library's figures have changed since the last run. */
void groups_forget(struct runtime *runtime);
