/* Where the ranks of a job run. */
#pragma once

#include "models/cluster/route.h"

enum placement_policy {
    PACKED, /* node by node */
    SPREAD, /* round-robin over the nodes */
    RANDOM, /* node by node, with the nodes in a seeded random order */
};
extern const char *const placement_names[];

struct placement {
    enum placement_policy policy;
    int ranks_per_node; /* 0: one for each GPU, or one where there is none */
    int ranks;          /* 0: as many as that gives */
    unsigned seed;
    struct shape segment; /* see segment_within; it applies to packed ranks on whole nodes */
    bool counts_gpus;     /* `ranks` counts only ranks on GPUs; nodes without GPUs add theirs to it */
};

enum { MAX_RANKS = 1 << 21 };

/* A slot is one entry of a placement, as a struct endpoint: one GPU, or a whole node. */
enum { WHOLE_NODE = -1 };

/* Every node, in the order that the policy takes them. The caller owns the array. */
GArray *node_slots(const struct cluster *cluster, const struct placement *placement);

/* Reads the sizes of groups of ranks in a row: listed, as in 8/32, or nested from the innermost, as in 8x4. */
bool segments_parse(const char *text, struct shape *sizes, GError **error);

/* The largest of those that fits in an NVLink domain of `room` ranks is the segment: like Slurm's, it is never split
 * between two domains. 1 if none fits. */
int segment_within(const struct shape *sizes, int room);

/* The most ranks that the slots hold in whole segments. */
int placement_room(const struct cluster *cluster, const GArray *slots, const struct placement *placement);

/* A struct endpoint for each rank: its GPU, or its CPU on a node without. The caller owns the array. */
GArray *place_ranks(const struct cluster *cluster, const GArray *slots, const struct placement *placement,
                    GError **error);
