#include "platforms/scripted/route_cache.h"

#include "models/base/seeds.h"

/* What the allocator and the table take for each route. */
enum { OVERHEAD_BYTES = 48 };

struct route_cache {
    GHashTable *routes; /* each begins with its key */
    size_t bytes, most_bytes;
};

static guint hash_key(const void *pointer)
{
    const struct route_key *key = pointer;
    return (guint)scramble((uint64_t)key->from << 32 | (uint32_t)key->to) ^ key->hash;
}

static gboolean same_key(const void *left, const void *right)
{
    const struct route_key *a = left, *b = right;
    return a->from == b->from && a->to == b->to && a->hash == b->hash;
}

struct route_cache *route_cache_new(size_t most_bytes)
{
    struct route_cache *cache = g_new(struct route_cache, 1);
    *cache = (struct route_cache){g_hash_table_new_full(hash_key, same_key, g_free, NULL), 0, most_bytes};
    return cache;
}

void route_cache_free(struct route_cache *cache)
{
    g_hash_table_unref(cache->routes);
    g_free(cache);
}

const struct route *route_cache_find(const struct route_cache *cache, struct route_key key)
{
    return g_hash_table_lookup(cache->routes, &key);
}

void route_cache_add(struct route_cache *cache, struct route *route)
{
    size_t bytes = route_bytes(route->count) + OVERHEAD_BYTES;
    if (cache->bytes + bytes > cache->most_bytes) {
        g_hash_table_remove_all(cache->routes);
        cache->bytes = 0;
    }
    cache->bytes += bytes;
    g_hash_table_add(cache->routes, route);
}
