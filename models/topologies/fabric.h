/* A network that joins NICs: its cables and switches as they are bought, and its links as they are shared. */
#pragma once

#include <stdint.h>

#include "models/parts/part.h"
#include "models/topologies/halls.h"
#include "models/topologies/path.h"

enum routing {
    ROUTING_STATIC,   /* by destination */
    ROUTING_HASHED,   /* each connection takes one of the equal ways, by a hash of its ends */
    ROUTING_ADAPTIVE, /* spread evenly over the equal ways */
};
extern const char *const routing_names[];

/* A NIC's place on the fabric. */
struct port {
    int node, device;
    int rail; /* which of the node's NICs on this fabric */
};

/* Ports and switches are both vertices: port p is vertex p, and switch s is vertex port_count + s. */
enum { ANY_VERTEX = -1, NO_LINK = -1 };

/* The end of a link that pools all of a hall's cables to another. Applied to such an end, it gives the hall. */
static inline int hall_vertex(int hall) { return -2 - hall; }

enum { MAX_TIERS = 8, MOST_CABLES = 1 << 24 };

/* The links of a router that lead nearer to a target. */
struct onward_links {
    int count, links[2 * MAX_DIMENSIONS];
    int class;     /* of the first, which is the fixed route's */
    int preferred; /* the index of the one to take if none is busy */
};

/* `count` cables side by side. Tier 0 leaves a NIC, tier 1 a leaf, and so on. Where there are switches, the cables of
 * tier 0 come first in each plane, port by port, each with its port as the first end. */
struct cable {
    int ends[2];
    const struct part *link;
    int links[2]; /* that a crossing from each end loads; read them with cable_link */
    int count;
    short tier;
    bool pooled_twice; /* each end pools its cables in a link out and, next in number, a link in */
    bool is_long;      /* it joins two halls */
};

/* The first (n = 0) or second link that a crossing from end `way` loads, or NO_LINK. */
static inline int cable_link(const struct cable *cable, int way, int n)
{
    if (n == 0)
        return cable->links[way];
    return n == 1 && cable->pooled_twice ? cable->links[!way] + 1 : NO_LINK;
}

/* Kept apart from the cables, of which a large fabric has millions and few are faulty. */
struct cable_fault {
    int broken;    /* of its count */
    float lost[2]; /* the share of its rate from each end, where it has been slowed */
};

/* One direction of a cable, or of all the cables that adaptive routing spreads over. */
struct fabric_link {
    int from, to;
    double capacity;
};

struct fabric_switch {
    int tier;         /* 1 for a leaf, 2 for a spine, more for a core */
    int ordinal;      /* within its tier */
    const char *name; /* interned; NULL to name it by tier and ordinal */
    const struct part *part;
    int hall;
};

/* One end of a listed cable: a switch by name, or a node's NIC. */
struct listed_end {
    const char *switch_name; /* interned, or NULL */
    int node, rail;
};

struct listed_cable {
    struct listed_end ends[2];
    int count;
    const struct part *link; /* NULL for the fabric's own */
    const char *place;       /* "file:line", interned */
};

struct fabric {
    /* Given before fabric_build. */
    const char *name; /* interned */
    const struct topology *topology;
    enum routing routing;
    bool senders_spray;                           /* the routing is adaptive only in that each packet is hashed */
    unsigned seed;                                /* for the hash of ROUTING_HASHED */
    const struct part *link, *crossbar, *library; /* the switch part and the library may be NULL */
    double oversubscription;
    int breakout; /* the planes that each port is split over (breakout.h); 1 for none */
    struct halls halls;
    struct shape dims;
    bool dims_chosen;         /* none were given, so the most cubic were taken */
    struct shape side_cables; /* between neighbours along each side of a grid; 1 where it has none */
    int group_switches;       /* of a dragonfly; 0 for as many as the radix allows */
    GArray *listed_cables;    /* struct listed_cable */
    GArray *listed_switches;  /* struct fabric_switch */
    int node_count, port_count, most_rails;
    struct port *ports;
    int *first_port; /* of each node, and one past the last */

    /* Set by the topology. */
    GArray *cables, *links, *switches;
    GByteArray *link_tiers; /* the tier of the cables under each link */
    int long_cables;        /* between each two halls, in all planes */
    int channel_classes;    /* that `classify` uses; 0 where it does not apply */
    void *state;            /* the topology's own, freed by it */
    int *racking_order;     /* the nodes that have ports, as they should follow each other in racks; or NULL */

    /* Traits, which follow from the cables alone. */
    bool switched;       /* every NIC's cables lead to switches */
    bool is_tree;        /* switched, and every cable inside a hall leads a tier up */
    double taper;        /* the largest ratio of downlink to uplink bandwidth at a switch of a tree; at least 1 */
    bool nics_forward;   /* NICs pass on others' traffic, as in a direct network */
    bool separate_rails; /* no way leads from one rail to another */
    bool reduces;        /* every switch can reduce in the network, as with SHARP */
    bool cables_alike;   /* every cable is of the fabric's own `link` */
    double cable_count;  /* counting each of those that lie side by side */
    int most_nic_cables; /* that end at one NIC, in one plane */
    int *port_links;     /* if switched: the first of each port's links, out and in by turns; and one past the last */
    int *tree_order;     /* if switched: each port's number, counted leaf by leaf; static routes go by it */

    int index, first_link; /* the cluster's numbers for this fabric and for its link 0 */
    unsigned planes;       /* a bit for each of the cluster's fabrics that carries the same traffic, itself included */

    struct cable_fault *faults; /* by cable; NULL until one breaks or is slowed */

    /* NULL until a cable breaks. */
    int *laid_cables, *live_cables; /* cables under each link: as laid, and still whole */
    struct shortest_paths *detours;
    unsigned damaged_planes; /* a bit for each plane of the breakout that has a broken cable */
};

/* A topology is one file, one constant and one row in fabric.c. Other files ask for its properties, never for its
 * name or identity. */
struct topology {
    const char *name, *summary;
    bool needs_switch;     /* it is built from one switch part, which the platform must name */
    bool has_coordinates;  /* its nodes stand on a grid of `dims`, with `side_cables` between neighbours */
    bool wraps;            /* each side of that grid is a ring */
    bool lists_cables;     /* the platform gives each switch and cable; cable i is then links 2i and 2i + 1 */
    bool routes_by_search; /* it has no routes in closed form, and takes those of shortest_paths.h */
    bool keeps_routes;     /* a route that crosses no broken cable stays, even in a tree */
    bool joins_halls;      /* it can be built in each of several halls, with long links between them */
    bool takes_detours;    /* its adaptive routing leaves the shortest ways where they are congested */
    bool (*build)(struct fabric *fabric, GError **error);
    /* Adds the way between two ports to `path`. False if there is none. */
    bool (*route)(const struct fabric *fabric, int from, int to, uint32_t hash, struct path *path);
    /* Gives each of the `count` hops of such a way, which is not spread, a class of virtual channels below the fabric's
     * `channel_classes`, so that no packets can wait for each other in a circle. False if it finds that the hops are
     * not of its own route. May be NULL. */
    bool (*classify)(const struct fabric *fabric, int from, int to, uint32_t hash, const struct load *hops, int count,
                     unsigned char *classes);
    /* For adaptive routing packet by packet: the ways on from one port to another, for a packet that came by a cable,
     * or by -1 at its source. May be NULL. */
    void (*onward)(const struct fabric *fabric, int from, int to, int cable, struct onward_links *onward);
    /* The error of a route that could not be worked out, and was replaced; or NULL. May be NULL. */
    const GError *(*route_failure)(const struct fabric *fabric);
    /* Whether the way between two nodes has two cables that the sender chooses between. NULL if none has. */
    bool (*joins_twice)(const struct fabric *fabric, int from, int to);
    void (*free_state)(void *state);
};
extern const struct topology *const topologies[];
const struct topology *topology_find(const char *name, GError **error);

struct fabric *fabric_new(const char *name);
void fabric_free(struct fabric *fabric);

/* Lays the cables and finds the traits. */
bool fabric_build(struct fabric *fabric, GError **error);

static inline struct cable *fabric_cable(const struct fabric *fabric, int index)
{
    return &g_array_index(fabric->cables, struct cable, index);
}

/* The legs that a switch has for cables: its ports, or more where each is split over planes. */
static inline double fabric_radix(const struct fabric *fabric)
{
    return fabric->crossbar->crossbar.ports * fabric->breakout;
}

/* The share of a port that a cable takes, and so of its link's rate and power. Long-reach optics put a whole port on
 * one pair of fibres, so a cable between halls is never split. */
static inline double cable_share(const struct fabric *fabric, const struct cable *cable)
{
    return cable->is_long ? 1 : 1.0 / fabric->breakout;
}

/* The plane of the breakout that a cable belongs to. */
static inline int cable_plane(const struct fabric *fabric, int cable)
{
    return cable / ((int)fabric->cables->len / fabric->breakout);
}

/* What the way from one hall to another adds to a cable's latency. */
static inline double fabric_hall_delay(const struct fabric *fabric) { return fabric->halls.distance * FIBRE_DELAY; }

static inline struct cable_fault fabric_fault(const struct fabric *fabric, int cable)
{
    return fabric->faults ? fabric->faults[cable] : (struct cable_fault){0};
}

/* The record of a cable's faults, for the caller to change. */
struct cable_fault *fabric_edit_fault(struct fabric *fabric, int cable);

static inline struct fabric_switch *fabric_switch_at(const struct fabric *fabric, int vertex)
{
    return &g_array_index(fabric->switches, struct fabric_switch, vertex - fabric->port_count);
}

/* 0 for a port. */
static inline int fabric_tier(const struct fabric *fabric, int vertex)
{
    return vertex < fabric->port_count ? 0 : fabric_switch_at(fabric, vertex)->tier;
}

/* Whether its cables were given one by one, whichever topology they have turned out to form. */
static inline bool fabric_is_listed(const struct fabric *fabric) { return fabric->listed_cables->len > 0; }

/* Whether a link of a switched fabric, by its number in the cluster, is on a NIC's own cable. */
static inline bool fabric_is_port_link(const struct fabric *fabric, int link)
{
    return (guint)(link - fabric->first_link) < (guint)fabric->port_links[fabric->port_count];
}

/* The first link on the cables of a node's NICs, by its number in the cluster. Those of the next node follow. */
static inline int fabric_node_link(const struct fabric *fabric, int node)
{
    return fabric->first_link + fabric->port_links[fabric->first_port[node]];
}

/* Whether a NIC has a cable that is not known to be broken. Always true in a direct network. */
static inline bool fabric_port_is_up(const struct fabric *fabric, int port)
{
    if (!fabric->switched)
        return true;
    bool up = false;
    for (int link = fabric->port_links[port]; link < fabric->port_links[port + 1]; link++)
        up |= !fabric->live_cables || fabric->live_cables[link] > 0;
    return up;
}

static inline int fabric_rails(const struct fabric *fabric, int node)
{
    return fabric->first_port[node + 1] - fabric->first_port[node];
}

/* Adds the way between two ports to `path`: the topology's own or, once cables have broken, one that is left.
 * False if there is none. */
bool fabric_route(const struct fabric *fabric, int from, int to, struct path *path);

/* Hashed routing splits a transfer evenly over so many queue pairs. fabric_route adds the ways of all, and
 * fabric_route_pair that of one, whose hash is fabric_hash. */
static inline int fabric_queue_pairs(const struct fabric *fabric)
{
    return fabric->routing == ROUTING_HASHED ? (int)fabric->link->link.flow.queue_pairs : 1;
}
uint32_t fabric_hash(const struct fabric *fabric, int from, int to, int pair);
bool fabric_route_pair(const struct fabric *fabric, int from, int to, int pair, struct path *path);

/* For topologies: fabric_begin_wiring gives the fabric empty lists of cables, links and switches, and
 * fabric_clear_wiring frees them and `state`. */
void fabric_begin_wiring(struct fabric *fabric);
void fabric_clear_wiring(struct fabric *fabric);

/* These return the vertex of the new switch, the new cable, or the number of the new link. `forth` and `back` are
 * the links that cross a cable from a to b and from b to a. */
int fabric_add_switch(struct fabric *fabric, int tier, int ordinal);
struct cable *fabric_add_cable(struct fabric *fabric, int a, int b, int tier, int forth, int back);
int fabric_add_link(struct fabric *fabric, int from, int to, double cables, int tier);
int fabric_add_link_pair(struct fabric *fabric, int a, int b, double cables, int tier); /* a to b, then b to a */

static inline void fabric_cross(const struct fabric *fabric, int link, struct path *path)
{
    path_add(path, fabric->first_link + link, 1);
}

/* Cut-through latency of a way through n switches: n * switch latency + (n + 1) * cable latency. */
static inline double fabric_latency(const struct fabric *fabric, int switches)
{
    return switches * fabric->crossbar->crossbar.latency + (switches + 1) * fabric->link->link.latency;
}

/* "leaf3", or the name that the platform gave. The caller owns it. */
char *fabric_switch_name(const struct fabric *fabric, int index);
