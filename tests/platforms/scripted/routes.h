/* Walks a fabric's routes, with no help from the code that made them. */
#pragma once

#include "models/cluster/route_failure.h"
#include "tests/support/platforms.h"

enum { LONGEST_ROUTE = 256 };

struct walk {
    int count;
    int links[LONGEST_ROUTE]; /* by the fabric's own numbers */
    unsigned char classes[LONGEST_ROUTE];
    double latency;
};

static inline const struct fabric *fabric_of(const struct platform *platform)
{
    return cluster_fabric(platform->cluster, 0);
}

/* Fails the test unless the route is whole cables that lead from one port to the other. */
static inline struct walk walk_route(const struct fabric *fabric, int from, int to, uint32_t hash)
{
    struct path path = {0};
    path_empty(&path);
    assert_true(fabric->detours ? fabric_route(fabric, from, to, &path)
                                : fabric->topology->route(fabric, from, to, hash, &path));
    assert_in_range(path.count, 1, LONGEST_ROUTE);
    struct walk walk = {path.count, .latency = path.latency};
    int here = from;
    for (int hop = 0; hop < path.count; hop++) {
        int link = walk.links[hop] = path.loads[hop].link - fabric->first_link;
        assert_true(path.loads[hop].weight == 1);
        assert_int_equal(fabric_cable(fabric, link / 2)->ends[link % 2], here);
        here = fabric_cable(fabric, link / 2)->ends[!(link % 2)];
    }
    assert_int_equal(here, to);
    if (fabric->topology->classify)
        fabric->topology->classify(fabric, from, to, hash, path.loads, path.count, walk.classes);
    path_clear(&path);
    return walk;
}
