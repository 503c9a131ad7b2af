/* What the runtime keeps of a group's collectives. For this folder's own use. */
#pragma once

#include "sim/runtime/communicator.h"
#include "sim/runtime/group.h"

enum { BUFFER_KINDS = 3 }; /* GPU memory, host memory, and GPU memory under MPI */

/* A participant is a member that is simulated. They are counted in the order of their positions. */
struct group_state {
    struct communicator *communicators[BUFFER_KINDS][MAX_FABRICS + 1]; /* by fabric; made when first needed */
    int *positions, participant_count;
    int multiplicity;    /* groups that it is simulated for */
    bool inside_replica; /* so that the other replicas have groups like it */
    int lockstep_bits;   /* in which its ranks' places in a lockstep differ; the other ranks have groups like it */

    /* Collectives are numbered from 0. */
    uint32_t *called, *left; /* by participant: how many it has called, and how many it has left */
    GPtrArray *instances;    /* that some participant has called; NULL for one that all have left */
    uint32_t first_number;   /* of the first entry in `instances` */
    guint finished;          /* how many entries at its front are NULL */
};

struct groups *groups_new(void);
void groups_free(struct groups *groups);

/* NULL, having stopped the run, if the group breaks the promise that replicas made. */
struct group_state *group_state_of(struct group *group, const struct rank *caller, struct site site);

/* The participant that is simulated for a position. */
int group_participant(const struct group *group, int position);

struct communicator *group_communicator(struct group *group, const struct call *call, GError **error);

/* A collective that some member has called and another has not left, or NULL. */
const struct collective_instance *groups_unfinished(const struct runtime *runtime);

/* For when routes have changed: every collective is forecast again, and those that are running go on the new way. */
void groups_reroute(struct runtime *runtime);
