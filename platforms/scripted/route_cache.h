/* Routes that have been worked out, in bounded memory. When it is full it starts afresh, which costs only time. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { ROUTE_CACHE_BYTES = 128 << 20 };

struct route_key {
    int from, to;
    uint32_t hash;
};

struct hop {
    unsigned crossing : 28; /* as in graph.h */
    unsigned class : 4;     /* of virtual channels */
};

struct route {
    struct route_key key;
    int count;
    struct hop hops[];
};

static inline size_t route_bytes(int hops) { return sizeof(struct route) + hops * sizeof(struct hop); }

struct route_cache *route_cache_new(size_t most_bytes);
void route_cache_free(struct route_cache *cache);

/* NULL if it is not there. A route lasts until the next is added. */
const struct route *route_cache_find(const struct route_cache *cache, struct route_key key);

/* Takes over a route that is not there yet. */
void route_cache_add(struct route_cache *cache, struct route *route);
