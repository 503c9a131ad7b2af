/* The routes of a scripted topology: its route function's, or else the shortest.
 *
 * Those who ask for a route can take no error, and would read its absence as a partition. So once the function has
 * failed they get shortest paths, and its error waits in `failure` to void whatever they work out. */
#include <string.h>

#include "models/base/seeds.h"
#include "models/topologies/shortest_paths.h"
#include "platforms/scripted/state.h"

/* A fit builds a platform thousands of times, so the sample is small. It is every pair of up to 16 NICs. */
enum { SAMPLED_ROUTES = 256 };

static bool asks_function(const struct topology_script *script, int from, int to)
{
    if (!script->has_route || script->fabric->routing == ROUTING_ADAPTIVE || script->failure || from == to)
        return false;
    return script->graph->island[from] == script->graph->island[to];
}

/* NULL where the shortest path is to be taken. */
static const struct route *own_route(struct topology_script *script, struct route_key key)
{
    if (!asks_function(script, key.from, key.to))
        return NULL;
    const struct route *known = route_cache_find(script->cache, key);
    if (known)
        return known;
    struct route *route = call_route_function(script, key, &script->failure);
    if (route)
        route_cache_add(script->cache, route);
    return route;
}

bool route_scripted(const struct fabric *fabric, int from, int to, uint32_t hash, struct path *path)
{
    struct topology_script *script = fabric->state;
    const struct route *route = own_route(script, (struct route_key){from, to, hash});
    for (int hop = 0; route && hop < route->count; hop++)
        graph_cross(script->graph, route->hops[hop].crossing, 1, path);
    if (route)
        return true;
    if (!script->shortest)
        script->shortest = shortest_paths_new(fabric);
    return shortest_paths_route(script->shortest, from, to, hash, path);
}

/* Crossing c loads link c, as cable i is links 2i and 2i + 1. */
static bool takes_route(const struct fabric *fabric, const struct load *hops, int count, const struct route *route)
{
    bool same = route && route->count == count;
    for (int hop = 0; same && hop < count; hop++)
        same = hops[hop].link == fabric->first_link + (int)route->hops[hop].crossing;
    return same;
}

/* A detour round a broken cable is not the script's. */
bool classify_scripted(const struct fabric *fabric, int from, int to, uint32_t hash, const struct load *hops, int count,
                       unsigned char *classes)
{
    const struct route *route = own_route(fabric->state, (struct route_key){from, to, hash});
    bool is_own = takes_route(fabric, hops, count, route);
    for (int hop = 0; is_own && hop < count; hop++)
        classes[hop] = route->hops[hop].class;
    return is_own;
}

/* A function that counts its calls would give routes that depend on what is in the cache. */
static bool try_route(struct topology_script *script, struct route_key key, GError **error)
{
    g_autofree struct route *first = call_route_function(script, key, error);
    g_autofree struct route *second = first ? call_route_function(script, key, error) : NULL;
    if (!second)
        return false;
    return (first->count == second->count && memcmp(first, second, route_bytes(first->count)) == 0) ||
           bad_input(error,
                     "%s: route gives two answers from %s to %s; it must depend on its arguments alone, and can choose "
                     "by its hash",
                     script->sandbox.path, vertex_name(script, key.from), vertex_name(script, key.to));
}

/* Rails are often apart, so every other pair of a large fabric is on one rail. */
static struct route_key sampled_key(const struct fabric *fabric, int sample)
{
    int ports = fabric->port_count, rails = fabric->most_rails;
    uint64_t bits = scramble(sample + 1);
    struct route_key key = {sample / ports, sample % ports, fabric->routing == ROUTING_HASHED ? (uint32_t)bits : 0};
    if ((gint64)ports * ports <= SAMPLED_ROUTES)
        return key;
    key.from = (int)((bits >> 32) % ports);
    key.to = (int)(scramble(bits) % ports);
    key.to += sample % 2 ? key.from % rails - key.to % rails : 0;
    return key;
}

bool topology_script_start_routing(struct topology_script *script, GError **error)
{
    gint64 ports = script->fabric->port_count;
    if (script->has_route && ports > 0)
        script->graph = cable_graph_new(script->fabric);
    for (int sample = 0; sample < MIN(SAMPLED_ROUTES, ports * ports); sample++) {
        struct route_key key = sampled_key(script->fabric, sample);
        if (asks_function(script, key.from, key.to) && !try_route(script, key, error))
            return false;
    }
    return true;
}
