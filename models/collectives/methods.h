/* A library's choice of algorithm, protocol and thread blocks for one collective. */
#pragma once

#include "models/collectives/channels.h"

enum { ANY_PROTOCOL = -1 };

struct collective {
    enum collective_op op;
    double size; /* as nccl-tests counts: all ranks' blocks together, or all that one rank sends in an all-to-all */
    int root;    /* a rank of the group */
    const struct algorithm *algorithm; /* NULL to choose */
    int protocol;                      /* or ANY_PROTOCOL */

    /* What NCCL's environment variables do to the choice. */
    unsigned barred_algorithms, barred_protocols; /* a bit for each */
    unsigned offloads_on, offloads_off;           /* in place of what the library's own figures say */
    struct nccl_setup setup;
};

bool collectives_equal(const struct collective *a, const struct collective *b);

/* A barrier is an all-reduce of nothing. */
static inline enum collective_op collective_runs_as(const struct collective *collective)
{
    return collective->op == BARRIER ? ALL_REDUCE : collective->op;
}

/* Whether its data flows one way, so that a member can finish before some other has begun. */
static inline bool collective_is_rooted(const struct collective *collective) { return op_has_root(collective->op); }

struct method {
    const struct algorithm *algorithm;
    enum protocol protocol;
    int thread_blocks;   /* NCCL's channels; 1 for a library that has none */
    double thread_share; /* of each block's threads */
    bool spans_hosts;
    int release;   /* of NCCL, which cuts its chunks; 0 for the newest */
    bool local_ll; /* its sends between hosts are Simple, but those inside a host are small enough for LL */
};

/* The protocol whose start-up a member pays before it knows where its peers are. */
static inline enum protocol method_starts_in(const struct method *method)
{
    return method->local_ll ? LL : method->protocol;
}

enum { MOST_METHODS = MOST_ALGORITHMS * PROTOCOL_COUNT };

/* Whether the library would consider the algorithm, if it were left to choose. */
bool method_may_be_chosen(const struct layout *layout, const struct collective *collective,
                          const struct algorithm *algorithm);

/* Lists the one method that NCCL's tuning model picks or, for a library that takes the fastest, all that apply. Returns
 * how many; 0 comes with an error. */
int methods_find(const struct layout *layout, const struct collective *collective, struct method methods[MOST_METHODS],
                 GError **error);

/* How many channels the method's schedule has. */
int method_channels(const struct layout *layout, const struct method *method);

/* The protocol by which a library sends so many bytes to a peer, in its own host or a `remote` one. */
enum protocol peer_protocol(const struct library *library, double bytes, bool remote);

/* Whether a collective between hosts takes LL for a send of so many bytes that stays inside one. */
bool sends_local_ll(const struct layout *layout, const struct collective *collective, double bytes);
