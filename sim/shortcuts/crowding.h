/* How a schedule's edges crowd the links if all of them send at once, whatever the collective's size.
 *
 * Max-min sharing never gives a transfer less than its even share of each link, nor more than the idle path's rate.
 * Those two rates, and the load of the busiest link, are all that the closed forms need of the network. */
#pragma once

#include "sim/transport/graph.h"

/* Edges that cost the same. */
struct edge_class {
    struct edge_way way;
    double even_rate;
    enum cause even_cause;
};

/* A channel or, of an exchange, the pairs that get about the same rate. */
struct crowded_channel {
    const struct channel *channel;
    int like;           /* the first channel of the phase that has the same shape and classes; maybe itself */
    GArray *classes;    /* of an exchange: those of the slowest pair and of the longest */
    int *class_of;      /* each edge; NULL for an exchange, or for a channel that is like an earlier one */
    struct path bundle; /* every link, weighted by the wire bytes that cross it for each on the tightest edge */
    double inflation;   /* wire bytes on that edge for each byte that it carries */
};

struct crowded_phase {
    GArray *channels;
    double work; /* for which the busiest link is held, for each byte of the collective's size */
};

struct crowding {
    struct schedule *schedule;
    struct crowded_phase *phases;
    bool sampled; /* an exchange was too large to route pair by pair */
};

/* A counted reference, which holds the schedule. `simulated` says for each node whether its ranks are, or is NULL if
 * all are; the bundles leave out the links that belong to the others alone. NULL if an edge has no route. */
struct crowding *crowding_new(const struct layout *layout, struct schedule *schedule, const bool *simulated,
                              GError **error);

/* One without channels, for a caller that fills them in. */
struct crowding *crowding_new_empty(struct schedule *schedule);
void crowding_release(struct crowding *crowding);
DEFINE_OWNED(crowding, crowding_release)

static inline struct crowded_channel *crowded_channel_at(const struct crowded_phase *phase, int index)
{
    return &g_array_index(phase->channels, struct crowded_channel, index);
}

/* For crowding.c and crowded_exchange.c. */

/* The workspace's tallies: of all the edges of a phase, and from OWN on of each bundle. */
enum { CROWD, OWN };

/* Adds the routes of a phase's listed edges to the tally CROWD, and marks it. False if one has none. */
bool crowd_listed_edges(const struct layout *layout, const struct phase *phase, const bool *simulated, GError **error);

/* Routes the edge into the workspace's path, and finds its class among all that `crowd` holds. */
struct edge_class edge_classify(const struct layout *layout, const struct edge *edge, const struct tally *crowd);

/* Wire bytes for each byte that an edge of that class carries. */
double edge_class_inflation(const struct layout *layout, enum channel_role role, const struct edge_class *class);

/* Sets the bundle and the inflation of a channel whose classes are known. Empties `loads`, which holds the wire bytes
 * on each link for each byte that an edge carries. */
void crowded_channel_take_bundle(const struct layout *layout, struct crowded_channel *channel, struct tally *loads);

/* Nothing else can come onto the own links of a node that is not simulated, so bundles need not carry them. They are
 * marked by a negative weight. The busiest such node keeps its links, so that reports show the highest load. */
void crowd_mark_unsimulated(const struct layout *layout, const bool *simulated, struct tally *crowd);
void crowd_drop_marked(const struct tally *crowd, struct path *path);

bool crowd_listed_exchange(const struct layout *layout, const struct phase *phase, const bool *simulated,
                           struct crowded_phase *into, GError **error);
bool crowd_exchange(const struct layout *layout, const struct phase *phase, const bool *simulated,
                    struct crowded_phase *into, bool *sampled, GError **error);
