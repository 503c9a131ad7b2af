/* The links that a transfer loads, in the order in which its bytes meet them from source to target.
 *
 * Where a route is striped or spread over several ways, each load comes after those that feed it, and a link that
 * several ways cross may be listed once for each. A device's own limit stands where the bytes are at that device, and
 * the limit on both directions of a wire follows the direction taken.
 *
 * Loads that stand for other transfers (node_classes_load, lockstep_join, tally_take) are sums, and are no hops. */
#pragma once

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

struct load {
    int link;
    float weight; /* bytes on this link for each byte of the transfer */
};

struct path {
    struct load *loads;
    int count, room;
    double latency;
    double rate; /* a cap on the transfer's rate, besides the capacities of its links */

    /* The fabric and ports of a path between nodes, or of its first stripe; otherwise NULL and -1. */
    const struct fabric *fabric;
    int source_port, target_port;
    const char *stripes; /* if there are several: the fabric and the two rails of each, all from 1; interned */
};

/* A path starts as {0}, is emptied before each use, and keeps its memory until it is cleared. */
static inline void path_empty(struct path *path)
{
    *path =
        (struct path){.loads = path->loads, .room = path->room, .rate = INFINITY, .source_port = -1, .target_port = -1};
}

static inline void path_clear(struct path *path) { g_clear_pointer(&path->loads, g_free); }

/* Makes `count` more loads at position `at`, before those that stood there, and returns them for the caller to fill. */
static inline struct load *path_insert(struct path *path, int at, int count)
{
    if (G_UNLIKELY(path->count + count >= path->room)) {
        path->room = 2 * path->room + count + 16;
        path->loads = g_renew(struct load, path->loads, path->room);
    }
    if (at < path->count)
        memmove(path->loads + at + count, path->loads + at, (path->count - at) * sizeof *path->loads);
    path->count += count;
    return path->loads + at;
}

static inline void path_add(struct path *path, int link, double weight)
{
    *path_insert(path, path->count, 1) = (struct load){link, (float)weight};
}

/* Inserts a whole load on each of `count` links, which are numbered from `first_link`. */
static inline void path_insert_links(struct path *path, int at, int first_link, const short *links, int count)
{
    struct load *loads = path_insert(path, at, count);
    for (int i = 0; i < count; i++)
        loads[i] = (struct load){first_link + links[i], 1};
}

/* Sums the loads from `first` on that are on one link, at the place of the first. Quadratic in their number. */
static inline void path_merge(struct path *path, int first)
{
    int kept = first;
    for (int i = first; i < path->count; i++) {
        int same = first;
        while (same < kept && path->loads[same].link != path->loads[i].link)
            same++;
        if (same < kept)
            path->loads[same].weight += path->loads[i].weight;
        else
            path->loads[kept++] = path->loads[i];
    }
    path->count = kept;
}
