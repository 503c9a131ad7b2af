/* A collective as a graph of transfers: a schedule, cut into chunks for one size, with each edge routed and costed. */
#pragma once

#include "sim/transport/cost.h"

/* One collective of one size, as its library will run it. It owns nothing. */
struct invocation {
    const struct layout *layout;
    struct collective collective;
    struct method method;
    struct schedule *schedule;
};

/* From a member's entering until it can send. */
double invocation_startup(const struct invocation *invocation);

/* From a member's reaching a phase until it can send there, with so many peers in all and in other hosts. */
double layout_posting(const struct layout *layout, enum protocol protocol, int peers, int remote_peers);

/* The same for the sender with most peers in other hosts. */
double invocation_posting(const struct invocation *invocation, const struct phase *phase);

/* The least time of a phase for a member that only receives, as a gather's root does. It posts while the data comes. */
double invocation_receiving(const struct invocation *invocation, const struct phase *phase);

/* One pair of an uneven all-to-all. Its own size chooses its protocol, unless the call has done so. */
struct chunking invocation_pair(const struct invocation *invocation, double bytes);

/* Of what member `own` sends to each of `count`. That send chooses how the member starts up. */
double largest_to_others(const double *sizes, int count, int own);

/* Listed sends may differ in size, and so in protocol. */
static inline struct chunking invocation_chunking(const struct invocation *invocation, const struct channel *channel)
{
    if (channel->role == ON_PEERS && channel->edges->len > 0)
        return invocation_pair(invocation, invocation->collective.size * channel->share);
    return channel_chunking(invocation->layout, channel, &invocation->method, invocation->collective.size);
}

/* What the cost of an edge needs to know of its path. */
struct edge_way {
    struct way way;
    enum edge_kind kind;
    enum cause cause; /* of the rate */
    double rate;      /* of the idle path */
};

struct edge_way edge_way_along(const struct layout *layout, const struct edge *edge, const struct path *path);

struct cost edge_cost(const struct edge_way *way, const struct chunking *chunking);

/* An edge sends its chunks one after another, so all that follows the bytes overlaps the next chunk. */
static inline double cost_before_bytes(const struct cost *cost) { return cost->post + cost->pause; }
static inline double cost_after_arrival(const struct cost *cost)
{
    return cost->handshake + cost->lag + cost->take + cost->copy;
}

enum { NO_ARC = -1, NO_JUNCTION = -1 };

/* An edge of the schedule, routed and costed. */
struct arc {
    struct edge edge; /* its junctions are counted through the whole phase; an exchange has none */
    struct path path;
    struct edge_way way;
    struct cost cost;
    const struct chunking *chunking;
    double window;         /* chunks that it may run ahead of the arcs that it feeds */
    int next_in, next_out; /* arcs into its target junction, and out of its source */
    int next_peer;         /* the arc that takes its place among a member's peers in flight */
    bool waits_for_place;  /* it is such an arc */
};

struct junction {
    int first_in, first_out;
    int ins, outs;
};

/* A member's part in an arc. */
struct stake {
    int arc;
    bool receives;
};

struct graph_phase {
    int arc_count, junction_count;
    struct arc *arcs;
    struct junction *junctions;
    struct chunking *chunkings; /* by channel */
    struct stake *stakes;       /* member by member */
    int *first_stake;           /* of each member, and one past the last */
    int peers;                  /* that each member posts to before it can send */
    int *remote_peers;          /* by member: those of them in other hosts; NULL where nothing is posted */
    double *postings;           /* of a listed exchange, in place of those two: each member's time to post; or NULL */
};

struct transfer_graph {
    struct invocation invocation;
    int phase_count;
    struct graph_phase *phases;
};

/* A counted reference, which holds the schedule. NULL if an edge has no route. */
struct transfer_graph *transfer_graph_new(const struct invocation *invocation, GError **error);
void transfer_graph_release(struct transfer_graph *graph);
DEFINE_OWNED(transfer_graph, transfer_graph_release)

/* Fills each arc's path anew, for when routes have changed. */
bool transfer_graph_reroute(struct transfer_graph *graph, GError **error);
