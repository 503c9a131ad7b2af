/* What a runtime, its ranks and its streams are made of. For this folder's own use. */
#pragma once

#include "sim/runtime/connections.h"
#include "sim/runtime/mailbox.h"
#include "sim/runtime/runtime.h"
#include "sim/shortcuts/symmetry.h"
#include "sim/transport/transfer.h"

/* A rank's time counts towards the first of these that any operation of its is in. */
enum activity { COMPUTING, COMMUNICATING, WAITING, PAUSING, ACTIVITIES };

/* Runs operations one at a time, in order: a GPU's multiprocessors, or one of its copy engines. */
struct station {
    struct op *first, *last;
};

/* Of one node. */
struct cores {
    double busy;
    struct station waiting;
};

enum { MULTIPROCESSORS, UPLOAD_ENGINE, DOWNLOAD_ENGINE, PEER_ENGINE, STATIONS };

/* The route of a rank's last message, as the next often goes the same way. */
struct known_route {
    struct route_key {
        int peer, fabric, rail;
        unsigned char memory, remote_memory;
        bool pulled, by_nccl;
    } key;
    unsigned routes_version; /* the runtime's when it was found; 0 for none */
    struct path path;
    struct way way;
    bool must_stage; /* for lack of GPUDirect */
};

struct rank {
    struct runtime *runtime; /* NULL until the rank is first asked for */
    int id;
    int multiplicity;
    struct outlet outlet;
    struct endpoint place, host;
    const struct gpu *gpu;
    const struct cpu *cpu;
    const struct nic *nic; /* whose software it uses inside its node; may be NULL */

    int active[ACTIVITIES];
    double since, spent[ACTIVITIES];
    double end;

    struct mailbox receives, sends; /* that are posted here, or to here, and not yet matched */
    GHashTable *backlogs;           /* by sender, while many sends wait here; see eager_buffers.h */
    int held_sends;                 /* of its own, for want of those */
    struct known_route last_route;

    struct {
        double software, wires;
    } round_trip; /* of each GPU call; see remote.h */

    /* See noise.h. */
    double slowdown;
    bool slowed; /* by a fault of its own, and not by a neighbour in lockstep */
    uint64_t draws;

    struct station stations[STATIONS];
    int held_multiprocessors;    /* by the thread blocks of collectives */
    double channel_traffic;      /* bytes a second that those read and write in the GPU's memory */
    struct stream *busy_streams; /* that have operations queued */
    double memory, peak_memory;
    double gpu_busy, core_busy;
    double kernel_seconds; /* unlike gpu_busy, not weighted by their power */
};

struct stream {
    struct rank *rank;
    struct stream *next_busy, **previous_busy;
    struct op *first, *last;
    int depth;
    int phase;      /* of what is queued from now on, counted from 1; 0 for none */
    double settled; /* when its last operation completed */
};

struct runtime {
    const struct cluster *cluster;
    struct clock clock;
    struct transport transport;
    enum detail detail;
    int rank_count, reported_ranks;
    struct endpoint *places;
    struct rank *ranks;        /* see rank_at */
    GPtrArray *known_ranks;    /* those that have been asked for */
    int *by_node, *node_ranks; /* ranks sorted by node; where each node's begin there, and one past the last */

    struct result *result;
    GError *error;

    GPtrArray *tasks, *streams;
    struct op_pool *ops;
    struct connections connections;
    int fewest_eager_buffers;
    struct groups *groups;
    struct peer_channels peer_channels; /* of sends on streams, once they are known */
    bool knows_peer_channels;
    struct workspace *workspace;
    struct statistics *statistics;
    struct symmetry *symmetry; /* NULL while every rank is simulated */
    double transfer_allowance; /* see collective.c */
    unsigned routes_version;   /* rises when a failure changes the routes */
    bool *marked_nodes;        /* that a failure will set apart, or NULL */
    struct cores *cores;       /* by node; NULL until some work needs several */
    struct noise noise;
    const struct endpoint *remote_gpus; /* see remote.h; or NULL */
    int redundancy;

    double end;
    struct blame end_blame;

    struct span_observer *observer; /* see spans.h; or NULL */
};

/* Most ranks of a large job are only stood for, and the pages that would hold them are never touched. */
static inline struct rank *rank_at(struct runtime *runtime, int id)
{
    return G_LIKELY(runtime->ranks[id].runtime) ? &runtime->ranks[id] : runtime_rank(runtime, id);
}

/* The rank that is simulated for one; mostly itself. */
static inline int representative_of(const struct runtime *runtime, int id)
{
    return runtime->symmetry ? runtime->symmetry->representative[id] : id;
}

/* Ranks in a row that the first of them is simulated for; mostly 1. */
static inline int lockstep_of(const struct runtime *runtime)
{
    return runtime->symmetry ? runtime->symmetry->lockstep : 1;
}

static inline struct endpoint rank_buffer(const struct rank *rank, enum memory memory)
{
    return memory == GPU_MEMORY ? rank->place : rank->host;
}

static inline bool rank_is_remote(const struct rank *rank) { return rank->host.node != rank->place.node; }

/* Counts one more, or one fewer, of a rank's operations as being in an activity. */
static inline void rank_account(struct rank *rank, enum activity activity, int change)
{
    double now = rank->runtime->clock.now;
    if (now > rank->since) {
        int first = 0;
        while (first < ACTIVITIES && !rank->active[first])
            first++;
        if (first < ACTIVITIES)
            rank->spent[first] += now - rank->since;
        rank->since = now;
    }
    rank->active[activity] += change;
}
