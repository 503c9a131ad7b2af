/* A group of ranks as a collective library sees it: hosts, the NICs that each can use, and rings through each. */
#pragma once

#include "models/cluster/node_classes.h"
#include "models/cluster/route.h"
#include "models/cluster/tally.h"

/* NCCL's search finds no more rings or trees than this, however many NICs a host has. */
enum { MOST_HEADS = 32 };

/* How NCCL splits a send inside one host: over `least` channels unless it is very small or large. */
struct peer_channels {
    int least, most;
    double chunk;
};

/* Scratch memory that all the layouts on one cluster share. */
struct workspace {
    const struct cluster *cluster;
    struct path path, lockstep_path;
    GPtrArray *tallies;
    struct part messages; /* the library of platforms that name none */
};

struct workspace *workspace_new(const struct cluster *cluster);
void workspace_free(struct workspace *workspace);

/* Tallies are made when first asked for. Whoever fills one empties it again. */
struct tally *workspace_tally(struct workspace *workspace, int index);

/* The library that moves GPU or host buffers from `place` over a fabric or, with NULL, inside a host. */
const struct library *library_for(const struct workspace *workspace, struct endpoint place,
                                  const struct fabric *fabric);

/* A NIC, and the member nearest to it. */
struct head {
    int member;
    short fabric, rail;
};

/* The members in one node, or in one NVLink domain: they stand together, from `first`. */
struct host {
    int first, count;
    int head_count;
    struct head heads[MOST_HEADS];
    int cycle_count;
    const int *cycles; /* each visits all members once, counted from `first`; NULL for the one in plain order */
};

struct layout {
    struct workspace *workspace;
    const struct cluster *cluster;
    const struct library *library;
    int size;
    struct endpoint *members; /* host by host */
    int *member_of;           /* each rank of the group */
    int *host_of;             /* each member */
    int host_count, largest_host, smallest_host;
    struct host *hosts;

    int fabric;            /* between hosts, or ANY_FABRIC if there is one host */
    unsigned planes;       /* a bit for that fabric, and for each of its planes that is used too */
    const struct nic *nic; /* on that fabric, or NULL */
    int rails;             /* NICs that every host can use; with one host, its cycles */
    int rings;             /* one for each rail, or more where a mesh of GPUs needs them */
    struct peer_channels peer_channels;
    bool on_gpus;
    bool nvlink;   /* NVLinks join the members of each host */
    bool nvswitch; /* every member is wired to an NVSwitch */
    bool nvls;     /* those NVSwitches can reduce */

    /* Symmetry; see models/cluster/node_classes.h and lockstep.h. */
    struct node_classes *classes;      /* if other nodes of the members' classes run the same collectives; else NULL */
    int lockstep;                      /* groups that run them in lockstep, this one included */
    int *lockstep_offsets;             /* of each from this one, as lockstep_gpu takes them */
    struct endpoint *lockstep_members; /* of the other groups, one after another */

    GPtrArray *owned_cycles;
};

/* `fabric` may be ANY_FABRIC. NULL, with an error that names two nodes, if no fabric joins them all. */
struct layout *layout_new(struct workspace *workspace, const struct endpoint *ranks, int size, int fabric,
                          GError **error);
void layout_free(struct layout *layout);
DEFINE_OWNED(layout, layout_free)

/* Before any edge is routed: each then loads the links for all the groups like this one in locksteps of `width` ranks.
 * The group's own members differ in the bits `spanned` of their places there, and the groups in the other bits. */
void layout_set_lockstep(struct layout *layout, int width, int spanned);

static inline struct head host_head(const struct host *host, int channel)
{
    return host->heads[channel % host->head_count];
}

/* Fills `order` with a host's members as ring or chain number `channel` visits them, beginning with `start`. */
void host_order(const struct host *host, int channel, int start, int *order);
