#include "models/topologies/fabric.h"

#include "models/base/seeds.h"
#include "models/topologies/breakout.h"
#include "models/topologies/shortest_paths.h"
#include "models/topologies/topologies.h"
#include "models/topologies/traits.h"

const char *const routing_names[] = {"static", "hashed", "adaptive", NULL};

const struct topology *const topologies[] = {
    &single_switch, &fat_tree, &rail_optimized, &rail_only, &dragonfly, &torus, &mesh, &listed_links, NULL,
};

const struct topology *topology_find(const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const struct topology *const *topology = topologies; *topology; topology++) {
        if (g_ascii_strcasecmp((*topology)->name, name) == 0)
            return *topology;
        g_ptr_array_add(known, (char *)(*topology)->name);
    }
    error_unknown(error, "topology", name, known);
    return NULL;
}

struct fabric *fabric_new(const char *name)
{
    struct fabric *fabric = g_new0(struct fabric, 1);
    fabric->name = g_intern_string(name);
    fabric->oversubscription = 1;
    fabric->breakout = fabric->halls.count = 1;
    fabric->listed_cables = g_array_new(FALSE, FALSE, sizeof(struct listed_cable));
    fabric->listed_switches = g_array_new(FALSE, FALSE, sizeof(struct fabric_switch));
    fabric_begin_wiring(fabric);
    return fabric;
}

void fabric_begin_wiring(struct fabric *fabric)
{
    fabric->cables = g_array_new(FALSE, FALSE, sizeof(struct cable));
    fabric->links = g_array_new(FALSE, FALSE, sizeof(struct fabric_link));
    fabric->switches = g_array_new(FALSE, FALSE, sizeof(struct fabric_switch));
    fabric->link_tiers = g_byte_array_new();
    fabric->state = NULL;
}

void fabric_clear_wiring(struct fabric *fabric)
{
    if (fabric->state)
        fabric->topology->free_state(fabric->state);
    g_array_unref(fabric->cables);
    g_array_unref(fabric->links);
    g_byte_array_unref(fabric->link_tiers);
    g_array_unref(fabric->switches);
}

void fabric_free(struct fabric *fabric)
{
    g_clear_pointer(&fabric->detours, shortest_paths_free);
    fabric_clear_wiring(fabric);
    g_array_unref(fabric->listed_cables);
    g_array_unref(fabric->listed_switches);
    g_free(fabric->port_links);
    g_free(fabric->tree_order);
    g_free(fabric->faults);
    g_free(fabric->laid_cables);
    g_free(fabric->live_cables);
    g_free(fabric->ports);
    g_free(fabric->first_port);
    g_free(fabric);
}

bool fabric_build(struct fabric *fabric, GError **error)
{
    if (fabric->routing == ROUTING_HASHED && fabric->link->link.flow.congestion == CONGESTION_NSCC &&
        fabric->topology->needs_switch) {
        fabric->routing = ROUTING_ADAPTIVE;
        fabric->senders_spray = true;
    }
    if (!fabric->topology->build(fabric, error))
        return false;
    fabric_find_traits(fabric);
    return fabric->breakout == 1 || breakout_add_planes(fabric, error);
}

/* A link may pool the cables to many switches. If the shares of their cables that a way's links have lost sum to less
 * than 1, some switch still joins its two ends: leaves that each keep over half their spines have one in common. */
static bool may_be_broken(const struct fabric *fabric, const struct path *path, int first)
{
    double lost = 0;
    for (int i = first; i < path->count; i++) {
        int link = path->loads[i].link - fabric->first_link;
        lost += 1 - (double)fabric->live_cables[link] / fabric->laid_cables[link];
    }
    return lost > 1 - 1e-9;
}

uint32_t fabric_hash(const struct fabric *fabric, int from, int to, int pair)
{
    if (fabric->routing != ROUTING_HASHED)
        return 0;
    return scramble(scramble((uint64_t)pair << 32 | fabric->seed) + ((uint64_t)from << 32 | (uint32_t)to)) >> 32;
}

static bool route_round_faults(const struct fabric *fabric, int from, int to, uint32_t hash, struct path *path)
{
    /* A subnet manager deals a tree's static routes out anew over the cables that are left. With planes, the NICs
     * spray round a fault instead. */
    if (fabric->topology->routes_by_search || (fabric->is_tree && fabric->routing != ROUTING_ADAPTIVE &&
                                               fabric->breakout == 1 && !fabric->topology->keeps_routes))
        return shortest_paths_route(fabric->detours, from, to, hash, path);
    struct path before = *path;
    if (!shortest_paths_join(fabric->detours, from, to) || !fabric->topology->route(fabric, from, to, hash, path))
        return false;
    if (breakout_has_whole_plane(fabric) || !may_be_broken(fabric, path, before.count))
        return true;
    path->count = before.count;
    path->latency = before.latency;
    path->rate = before.rate;
    return shortest_paths_route(fabric->detours, from, to, hash, path);
}

bool fabric_route_pair(const struct fabric *fabric, int from, int to, int pair, struct path *path)
{
    uint32_t hash = fabric_hash(fabric, from, to, pair);
    if (G_LIKELY(!fabric->detours))
        return fabric->topology->route(fabric, from, to, hash, path);
    int first = path->count;
    if (!route_round_faults(fabric, from, to, hash, path))
        return false;
    if (fabric->breakout > 1)
        breakout_keep_to_common_planes(fabric, from, to, path, first);
    return true;
}

bool fabric_route(const struct fabric *fabric, int from, int to, struct path *path)
{
    int pairs = fabric_queue_pairs(fabric), first = path->count;
    if (G_LIKELY(pairs == 1))
        return fabric_route_pair(fabric, from, to, 0, path);
    double before = path->latency, longest = before;
    for (int pair = 0; pair < pairs; pair++) {
        path->latency = before;
        if (!fabric_route_pair(fabric, from, to, pair, path))
            return false;
        longest = fmax(longest, path->latency);
    }
    path->latency = longest;
    for (int i = first; i < path->count; i++)
        path->loads[i].weight /= (float)pairs;
    return true;
}

struct cable_fault *fabric_edit_fault(struct fabric *fabric, int cable)
{
    if (!fabric->faults)
        fabric->faults = g_new0(struct cable_fault, fabric->cables->len);
    return &fabric->faults[cable];
}

int fabric_add_switch(struct fabric *fabric, int tier, int ordinal)
{
    struct fabric_switch added = {.tier = tier, .ordinal = ordinal, .part = fabric->crossbar};
    g_array_append_val(fabric->switches, added);
    return fabric->port_count + (int)fabric->switches->len - 1;
}

struct cable *fabric_add_cable(struct fabric *fabric, int a, int b, int tier, int forth, int back)
{
    struct cable cable = {
        .ends = {a, b}, .link = fabric->link, .links = {forth, back}, .count = 1, .tier = (short)tier};
    g_array_append_val(fabric->cables, cable);
    return &g_array_index(fabric->cables, struct cable, fabric->cables->len - 1);
}

int fabric_add_link(struct fabric *fabric, int from, int to, double cables, int tier)
{
    struct fabric_link link = {from, to, cables * link_capacity(&fabric->link->link)};
    g_array_append_val(fabric->links, link);
    g_byte_array_append(fabric->link_tiers, &(guint8){(guint8)tier}, 1);
    return (int)fabric->links->len - 1;
}

int fabric_add_link_pair(struct fabric *fabric, int a, int b, double cables, int tier)
{
    int first = fabric_add_link(fabric, a, b, cables, tier);
    fabric_add_link(fabric, b, a, cables, tier);
    return first;
}

char *fabric_switch_name(const struct fabric *fabric, int index)
{
    static const char *const tiers[] = {"", "leaf", "spine", "core"};
    const struct fabric_switch *named = &g_array_index(fabric->switches, struct fabric_switch, index);
    if (named->name)
        return g_strdup(named->name);
    if (named->tier < (int)G_N_ELEMENTS(tiers))
        return g_strdup_printf("%s%d", tiers[named->tier], named->ordinal);
    return g_strdup_printf("tier%d-core%d", named->tier, named->ordinal);
}
