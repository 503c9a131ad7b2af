/* A dragonfly: groups of switches joined all to all, inside each group and between groups.
 *
 * A quarter of a switch's ports take NICs, half join its group, and the rest leave it; oversubscription thins the
 * last. Static and hashed routes are minimal. Adaptive ones spread over all the cables that leave a switch or a group.
 * What two groups' own cables cannot carry goes round by a third and crosses two, so a pair gets its own cables and
 * half of the others: exact when all groups talk pairwise, and too little for a pair that has the network to itself. */
#include "models/topologies/topologies.h"

struct dragonfly {
    int down;     /* NICs on a switch */
    int switches; /* in a group */
    int groups;
    int local_cables, global_cables;           /* between two switches of a group, and between two groups */
    int first_local, first_global, first_pair; /* links */
};

static int divide_up(int a, int b) { return (a + b - 1) / b; }

/* The index of `other` in a list of all switches or groups that leaves out `own`. */
static int position_among_others(int own, int other) { return other - (other > own); }

static int gateway(const struct dragonfly *fly, int group, int other, int cable)
{
    return (position_among_others(group, other) * fly->global_cables + cable) % fly->switches;
}

static int vertex(const struct fabric *fabric, int group, int member)
{
    return fabric->port_count + group * ((struct dragonfly *)fabric->state)->switches + member;
}

static bool size_groups(const struct fabric *fabric, struct dragonfly *fly, GError **error)
{
    double ports = fabric_radix(fabric);
    if (ports < 4 || isinf(ports))
        return bad_input(error, "a dragonfly needs switches with a stated number of ports, 4 or more");
    int radix = (int)ports, largest = radix / 2;
    if (fabric->group_switches > largest)
        return bad_input(error, "a group of %d-port switches has at most %d", radix, largest);
    fly->down = radix / 4;
    int switches = divide_up(fabric->port_count, fly->down);
    fly->switches = MIN(switches, fabric->group_switches ? fabric->group_switches : largest);
    fly->groups = divide_up(switches, fly->switches);
    fly->local_cables = (largest - 1) / MAX(1, fly->switches - 1);
    int leaving = (int)(fly->switches * fly->down / fabric->oversubscription + 1e-9);
    leaving = MIN(leaving, fly->switches * (radix - fly->down - largest + 1));
    fly->global_cables = leaving / MAX(1, fly->groups - 1);
    return fly->groups == 1 || fly->global_cables > 0 ||
           bad_input(error, "%d groups cannot all be joined with %d cables leaving each; use switches with more ports",
                     fly->groups, leaving);
}

static int local_link(const struct dragonfly *fly, int group, int from, int to)
{
    return fly->first_local + (group * fly->switches + from) * (fly->switches - 1) + position_among_others(from, to);
}

static int global_link(const struct dragonfly *fly, int group, int other, int cable)
{
    return fly->first_global + (group * (fly->groups - 1) + position_among_others(group, other)) * fly->global_cables +
           cable;
}

/* Under adaptive routing, links `a` and `b` pool all that leaves each end, and a + 1 and b + 1 all that enters it. */
static void pool_cable(struct cable *cable, int a, int b)
{
    cable->links[0] = a;
    cable->links[1] = b;
    cable->pooled_twice = true;
}

static void join_locally(struct fabric *fabric, const struct dragonfly *fly, int group, int a, int b)
{
    struct cable *cable = fabric_add_cable(fabric, vertex(fabric, group, a), vertex(fabric, group, b), 1,
                                           local_link(fly, group, a, b), local_link(fly, group, b, a));
    int first = fly->first_local + 2 * group * fly->switches;
    cable->count = fly->local_cables;
    if (fabric->routing == ROUTING_ADAPTIVE)
        pool_cable(cable, first + 2 * a, first + 2 * b);
}

static void wire_group(struct fabric *fabric, const struct dragonfly *fly, int group)
{
    bool pooled = fabric->routing == ROUTING_ADAPTIVE;
    for (int a = 0; a < fly->switches && fly->switches > 1; a++) {
        if (pooled)
            fabric_add_link_pair(fabric, vertex(fabric, group, a), ANY_VERTEX, fly->local_cables * (fly->switches - 1),
                                 1);
        for (int b = 0; b < fly->switches; b++) {
            if (a < b)
                join_locally(fabric, fly, group, a, b);
            if (a != b && !pooled)
                fabric_add_link(fabric, vertex(fabric, group, a), vertex(fabric, group, b), fly->local_cables, 1);
        }
    }
}

static void wire_outward(struct fabric *fabric, const struct dragonfly *fly, int group)
{
    bool pooled = fabric->routing == ROUTING_ADAPTIVE;
    if (pooled)
        fabric_add_link_pair(fabric, vertex(fabric, group, 0), ANY_VERTEX, fly->global_cables * (fly->groups - 1), 2);
    for (int other = 0; other < fly->groups; other++)
        for (int cable = 0; other != group && cable < fly->global_cables; cable++) {
            int here = vertex(fabric, group, gateway(fly, group, other, cable));
            int there = vertex(fabric, other, gateway(fly, other, group, cable));
            if (!pooled)
                fabric_add_link(fabric, here, there, 1, 2);
            if (group > other)
                continue;
            struct cable *added = fabric_add_cable(fabric, here, there, 2, global_link(fly, group, other, cable),
                                                   global_link(fly, other, group, cable));
            if (pooled)
                pool_cable(added, fly->first_global + 2 * group, fly->first_global + 2 * other);
        }
}

static bool has_detours(const struct fabric *fabric, const struct dragonfly *fly)
{
    return fabric->routing == ROUTING_ADAPTIVE && fly->groups > 2;
}

static void limit_pairs(struct fabric *fabric, struct dragonfly *fly)
{
    fly->first_pair = (int)fabric->links->len;
    for (int group = 0; group < fly->groups; group++)
        for (int other = 0; other < fly->groups; other++)
            if (other != group)
                fabric_add_link(fabric, vertex(fabric, group, 0), vertex(fabric, other, 0),
                                fly->global_cables * fly->groups / 2.0, 2);
}

static bool build_dragonfly(struct fabric *fabric, GError **error)
{
    struct dragonfly *fly = fabric->state = g_new0(struct dragonfly, 1);
    if (!size_groups(fabric, fly, error))
        return false;
    for (int i = 0; i < fly->groups * fly->switches; i++)
        fabric_add_switch(fabric, 1, i);
    for (int p = 0; p < fabric->port_count; p++) {
        fabric_add_cable(fabric, p, fabric->port_count + p / fly->down, 0, 2 * p, 2 * p + 1);
        fabric_add_link_pair(fabric, p, fabric->port_count + p / fly->down, 1, 0);
    }
    fly->first_local = (int)fabric->links->len;
    for (int group = 0; group < fly->groups; group++)
        wire_group(fabric, fly, group);
    fly->first_global = (int)fabric->links->len;
    for (int group = 0; group < fly->groups && fly->groups > 1; group++)
        wire_outward(fabric, fly, group);
    if (has_detours(fabric, fly))
        limit_pairs(fabric, fly);
    return true;
}

/* Adds the way between two switches of a group, and returns the cables crossed: 0 or 1. */
static int cross_group(const struct fabric *fabric, int group, int from, int to, struct path *path)
{
    const struct dragonfly *fly = fabric->state;
    if (from == to)
        return 0;
    int first = group * fly->switches;
    if (fabric->routing == ROUTING_ADAPTIVE) {
        fabric_cross(fabric, fly->first_local + 2 * (first + from), path);
        fabric_cross(fabric, fly->first_local + 2 * (first + to) + 1, path);
    } else {
        fabric_cross(fabric, local_link(fly, group, from, to), path);
    }
    return 1;
}

static int spread_between_groups(const struct fabric *fabric, int source, int target, struct path *path)
{
    const struct dragonfly *fly = fabric->state;
    if (fly->switches > 1)
        fabric_cross(fabric, fly->first_local + 2 * source, path);
    int group = source / fly->switches, other = target / fly->switches;
    fabric_cross(fabric, fly->first_global + 2 * group, path);
    if (has_detours(fabric, fly))
        fabric_cross(fabric, fly->first_pair + group * (fly->groups - 1) + position_among_others(group, other), path);
    fabric_cross(fabric, fly->first_global + 2 * other + 1, path);
    if (fly->switches > 1)
        fabric_cross(fabric, fly->first_local + 2 * target + 1, path);
    return fly->switches > 1 ? 3 : 1;
}

static bool route_dragonfly(const struct fabric *fabric, int from, int to, uint32_t hash, struct path *path)
{
    const struct dragonfly *fly = fabric->state;
    int source = from / fly->down, target = to / fly->down, hops = 0;
    int group = source / fly->switches, other = target / fly->switches;
    fabric_cross(fabric, 2 * from, path);
    if (group == other) {
        hops = cross_group(fabric, group, source % fly->switches, target % fly->switches, path);
    } else if (fabric->routing == ROUTING_ADAPTIVE) {
        hops = spread_between_groups(fabric, source, target, path);
    } else {
        int cable = (int)((fabric->routing == ROUTING_HASHED ? hash : (uint32_t)to) % fly->global_cables);
        hops = 1 + cross_group(fabric, group, source % fly->switches, gateway(fly, group, other, cable), path);
        fabric_cross(fabric, global_link(fly, group, other, cable), path);
        hops += cross_group(fabric, other, gateway(fly, other, group, cable), target % fly->switches, path);
    }
    fabric_cross(fabric, 2 * to + 1, path);
    path->latency += fabric_latency(fabric, hops + 1);
    return true;
}

const struct topology dragonfly = {
    .name = "dragonfly",
    .summary = "groups of switches, joined all to all",
    .needs_switch = true,
    .takes_detours = true,
    .build = build_dragonfly,
    .route = route_dragonfly,
    .free_state = g_free,
};
