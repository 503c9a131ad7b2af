/* The collective algorithms. */
#pragma once

#include "models/collectives/schedule.h"

/* Hardware that reduces in place of the GPUs, as bits. A library chooses an algorithm that needs it only if told to. */
enum offload { OFFLOAD_NVLS = 1, OFFLOAD_SHARP = 2 };

struct tuning;

/* An algorithm is one file, one constant and one row in algorithms.c. Others ask for its properties, not its name. */
struct algorithm {
    const char *name, *summary;
    unsigned offload;    /* that it needs */
    unsigned uses;       /* the USES_ bits of the library's mechanisms that it calls on */
    bool simple_only;    /* has no LL protocols */
    bool by_peers;       /* runs on the library's sends and receives, whatever NCCL_ALGO and NCCL_PROTO say */
    bool splits_by_rank; /* cuts each channel's data into a piece for every member */
    bool beats_tuning;   /* where it applies, NCCL's tuning model does not, and the fastest algorithm is taken */
    bool is_own;         /* a user's, which is not in the list (own_algorithm.h) */

    /* Of the size, in one send of an algorithm `by_peers`. 0 if each send holds what its receiver is to get. */
    double largest_share;

    /* NULL if it can run the operation; otherwise what it needs. */
    const char *(*lacks)(const struct layout *layout, enum collective_op op);

    /* How many channels it can use. */
    int (*channels)(const struct layout *layout);

    void (*lay_out)(const struct layout *layout, struct schedule *schedule);

    /* What NCCL's tuning model expects it to take (tuning.h). NULL for an algorithm that NCCL lacks. */
    double (*nccl_time)(const struct tuning *tuning, enum collective_op op, enum protocol protocol, double size);

    /* What NCCL runs when it is told to use this algorithm, where that can be another. May be NULL. */
    const struct algorithm *(*nccl_runs)(const struct layout *layout, bool sharp_is_off);
};

extern const struct algorithm *const algorithms[];
enum { MOST_ALGORITHMS = 32 };

/* "auto" gives NULL. */
bool algorithm_find(const char *name, const struct algorithm **algorithm, GError **error);

/* Its bit in a set of algorithms. */
unsigned algorithm_bit(const struct algorithm *algorithm);

/* The rest is for the algorithms themselves, and for the reader that translates NCCL's names. */

extern const struct algorithm ring_algorithm, tree_algorithm, halving_doubling_algorithm, recursive_doubling_algorithm,
    torus_algorithm, nvls_algorithm, nvls_tree_algorithm, sharp_algorithm, in_nic_algorithm, direct_algorithm,
    all_pairs_algorithm, binomial_algorithm;

/* The way of a TO_NIC, NIC_TO_NIC or FROM_NIC edge. */
bool in_nic_route(const struct layout *layout, const struct edge *edge, struct path *path);

/* An operation that is a reduce-scatter, an all-gather, or the one and then the other. */
static inline bool scatters(enum collective_op op) { return op == ALL_REDUCE || op == REDUCE_SCATTER; }
static inline bool gathers(enum collective_op op) { return op == ALL_REDUCE || op == ALL_GATHER; }

static inline int one_channel(const struct layout *layout G_GNUC_UNUSED) { return 1; }
static inline int channel_per_rail(const struct layout *layout) { return layout->rails; }
static inline int two_channels_per_rail(const struct layout *layout)
{
    return layout->rails * (layout->host_count > 1 ? 2 : 1);
}

/* The double binary tree over hosts (Sanders, Speck and Träff, 2009): each host's parent, or -1, and the hosts with
 * every child before its parent. In either tree at most half the hosts have children, and in the other those are
 * leaves. */
void binary_tree(int hosts, bool second, int *parent, int *rising);
