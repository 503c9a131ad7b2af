/* Who sends to whom in a collective, whatever its size.
 *
 * Each member goes through the phases in order, at its own pace. The channels of a phase run at once, and each carries
 * its share of the data along its edges in chunks. An edge sends a chunk when that chunk has come in over every edge
 * into the junction that it leaves. */
#pragma once

#include "models/collectives/layout.h"

enum edge_kind {
    UNICAST,
    GATHER,    /* the NVSwitch sums the whole host's data for `to` */
    MULTICAST, /* the NVSwitch copies from `from` to the whole host */
    TO_SWITCH, /* from a head to its network switch; `relay` is the same head of the next host in the network */
    FROM_SWITCH,
    TO_NIC,
    NIC_TO_NIC,
    FROM_NIC,
};

/* The edges of an all-reduce in the NICs, which pass through no software. */
static inline bool edge_is_in_nic(enum edge_kind kind)
{
    return kind == TO_NIC || kind == NIC_TO_NIC || kind == FROM_NIC;
}

struct edge {
    int from, to;       /* members */
    int source, target; /* junctions */
    int relay;          /* the member whose NIC it leaves by, or -1 */
    short from_rail, to_rail;
    unsigned char kind;
    unsigned char fabric; /* that the rails are of, where they are named */
};

enum channel_kind {
    RING,     /* edges in order round a circle; a chunk of one step is passed on in the next */
    PIPELINE, /* each edge comes after those that feed it */
    EXCHANGE, /* one message on each edge, none of which waits for another */
};

/* Which of the library's kernels drives a channel, and so which of its figures apply. */
enum channel_role { ON_CHANNELS, ON_TREE, ON_DEEP_TREE, ON_NVLS, ON_PEERS };

/* A tree is deep on more than two hosts. */
static inline bool role_is_tree(enum channel_role role) { return role == ON_TREE || role == ON_DEEP_TREE; }

/* One ring, tree or chain. NCCL runs it on one thread block or several, and calls each of those a channel. */
struct channel {
    enum channel_kind kind;
    enum channel_role role;
    double share; /* of the collective's size, that each edge carries in all */
    int steps;    /* of a ring */
    int sharers;  /* channels that split the library's thread blocks with it, itself included */
    int junctions;
    GArray *edges;
};

/* The edges of a regular exchange, which are too many to list: members [first, first + count) each send one message at
 * each of `rounds` successive distances. */
struct pairing {
    int first, count;
    int distance, rounds;
    bool by_xor;  /* the peer is member ^ distance, not member + distance */
    bool by_rank; /* count in the group's own order */
    double share;
    enum channel_role role;
};

/* A member's messages in an exchange. */
struct peers {
    int sends, receives;
    int remote; /* of whichever of the two has more in other hosts */
};

/* An exchange is either paired, with one channel that has no edges, or listed, with a channel for each size of send. */
struct phase {
    GPtrArray *channels;
    struct pairing pairing; /* its count is 0 unless the phase is a paired exchange */

    /* Of a listed exchange. */
    struct peers most, most_of_senders; /* that any member has, and any member that sends */
    bool is_even;                       /* every member sends and receives as many, all of one size */
};

struct schedule {
    const struct algorithm *algorithm;
    enum collective_op op;
    int root;     /* a member */
    int channels; /* the most that the algorithm may use */
    GPtrArray *phases;
};

/* Schedules are counted references. */
struct schedule *schedule_new(const struct algorithm *algorithm, enum collective_op op, int root, int channels);
void schedule_release(struct schedule *schedule);
DEFINE_OWNED(schedule, schedule_release)

struct phase *schedule_add_phase(struct schedule *schedule);
void schedule_add_exchange(struct schedule *schedule, struct pairing pairing);
struct channel *phase_add_channel(struct phase *phase, enum channel_kind kind, enum channel_role role, double share,
                                  int sharers);

/* The edge stays valid until the next is added. */
struct edge *channel_add_edge(struct channel *channel, enum edge_kind kind, int from, int to, int source, int target);
void edge_name_rails(struct edge *edge, struct head out, struct head in);

/* An edge that leaves by the NIC of head `out` and enters by that of head `in`. */
void channel_add_crossing(struct channel *channel, int from, struct head out, struct head in, int source, int target);

/* An edge of a listed exchange. It takes the rails that a paired one would. */
void channel_add_send(struct channel *channel, const struct layout *layout, int from, int to);

/* Completes a listed exchange, once it has all its edges. */
void phase_sum_up_peers(struct phase *phase, const struct layout *layout);

/* Of a listed exchange, by member. The caller owns them. */
struct peers *phase_peers(const struct phase *phase, const struct layout *layout);

/* Edges along `order`, or against it, through the junctions `base` + member. */
void channel_add_chain(struct channel *channel, const int *order, int count, bool backward, int base);

static inline const struct phase *schedule_phase(const struct schedule *schedule, int index)
{
    return schedule->phases->pdata[index];
}

static inline const struct channel *phase_channel(const struct phase *phase, int index)
{
    return phase->channels->pdata[index];
}

static inline bool phase_is_exchange(const struct phase *phase) { return phase_channel(phase, 0)->kind == EXCHANGE; }

static inline bool phase_is_listed_exchange(const struct phase *phase)
{
    return phase_is_exchange(phase) && phase->pairing.count == 0;
}

/* If one phase is a listed exchange, all are. */
static inline bool schedule_is_listed(const struct schedule *schedule)
{
    return schedule->phases->len > 0 && phase_is_listed_exchange(schedule_phase(schedule, 0));
}

static inline struct edge *channel_edge(const struct channel *channel, int index)
{
    return &g_array_index(channel->edges, struct edge, index);
}

/* The edge on which the `index`th sender of a pairing sends in a round. */
struct edge pairing_edge(const struct layout *layout, const struct pairing *pairing, int index, int round);

/* How many edges one of the phase's channels has, be they listed or paired. */
static inline double channel_edge_count(const struct phase *phase, const struct channel *channel)
{
    return channel->edges->len + (double)phase->pairing.count * phase->pairing.rounds;
}

/* The members [first, end) whose data an edge takes, and those that it brings data to. */
struct member_range {
    int first, end;
};
struct member_range edge_senders(const struct layout *layout, const struct edge *edge);
struct member_range edge_receivers(const struct layout *layout, const struct edge *edge);
