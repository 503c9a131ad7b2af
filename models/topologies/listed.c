/* A fabric given cable by cable. Unless it forms a topology that has routes of its own, it is routed by shortest paths.
 */
#include "models/topologies/listed.h"

#include "models/topologies/recognise.h"
#include "models/topologies/shortest_paths.h"
#include "models/topologies/topologies.h"

static int vertex_of(const struct fabric *fabric, GHashTable *switches, const struct listed_end *end, GError **error)
{
    if (end->switch_name) {
        gpointer vertex = NULL;
        if (g_hash_table_lookup_extended(switches, end->switch_name, NULL, &vertex))
            return GPOINTER_TO_INT(vertex);
        g_autoptr(GPtrArray) known = g_ptr_array_new();
        for (guint i = 0; i < fabric->switches->len; i++)
            g_ptr_array_add(known, (char *)g_array_index(fabric->switches, struct fabric_switch, i).name);
        error_unknown(error, "switch", end->switch_name, known);
        return -1;
    }
    if (end->rail < fabric_rails(fabric, end->node))
        return fabric->first_port[end->node] + end->rail;
    bad_input(error, "node %d has %d NICs on this fabric, numbered from 0", end->node, fabric_rails(fabric, end->node));
    return -1;
}

static bool add_switches(struct fabric *fabric, GHashTable *by_name, GError **error)
{
    for (guint i = 0; i < fabric->listed_switches->len; i++) {
        struct fabric_switch added = g_array_index(fabric->listed_switches, struct fabric_switch, i);
        added.part = added.part ? added.part : fabric->crossbar;
        if (!added.part)
            return bad_input(error, "switch '%s' needs a part, as the fabric names none", added.name);
        if (!g_hash_table_insert(by_name, (char *)added.name, GINT_TO_POINTER(fabric->port_count + i)))
            return bad_input(error, "two switches are called '%s'", added.name);
        g_array_append_val(fabric->switches, added);
    }
    return true;
}

static bool is_left_out(const struct fabric *fabric, const struct listed_end *end)
{
    return !end->switch_name && end->node >= fabric->node_count;
}

/* A NIC drives its cables to one neighbour as one wide link. Between switches, a route that is not spread keeps to one
 * cable and can collide there, so each is a link of its own. */
bool listed_lay(struct fabric *fabric, int a, int b, const struct listed_cable *listed, GError **error)
{
    int apart = fabric->routing != ROUTING_ADAPTIVE && MIN(a, b) >= fabric->port_count ? listed->count : 1;
    if (a == b)
        return bad_input(error, "a cable cannot end where it starts");
    if (fabric->cables->len + apart > MOST_CABLES)
        return bad_input(error, "a fabric has at most %d cables", MOST_CABLES);
    for (int i = 0; i < apart; i++) {
        struct cable *cable = fabric_add_cable(fabric, MIN(a, b), MAX(a, b), 0, NO_LINK, NO_LINK);
        cable->count = listed->count / apart;
        cable->link = listed->link ? listed->link : fabric->link;
    }
    return true;
}

/* Cables to nodes beyond the last are left out, so that `nodes=` can take the first hosts of a larger fabric. */
static bool add_cables(struct fabric *fabric, GHashTable *switches, GError **error)
{
    for (guint i = 0; i < fabric->listed_cables->len; i++) {
        const struct listed_cable *listed = &g_array_index(fabric->listed_cables, struct listed_cable, i);
        if (is_left_out(fabric, &listed->ends[0]) || is_left_out(fabric, &listed->ends[1]))
            continue;
        int a = vertex_of(fabric, switches, &listed->ends[0], error);
        int b = a < 0 ? -1 : vertex_of(fabric, switches, &listed->ends[1], error);
        if (b < 0 || !listed_lay(fabric, a, b, listed, error)) {
            g_prefix_error(error, "%s: ", listed->place);
            return false;
        }
    }
    return true;
}

/* A switch's tier is its distance from the nearest NIC. */
static void number_tiers(struct fabric *fabric)
{
    g_autofree int *tier = g_new0(int, fabric->port_count + fabric->switches->len);
    for (guint s = 0; s < fabric->switches->len; s++)
        tier[fabric->port_count + s] = G_MAXINT - 1;
    for (bool changed = true; changed;) {
        changed = false;
        for (guint i = 0; i < fabric->cables->len; i++) {
            struct cable *cable = &g_array_index(fabric->cables, struct cable, i);
            int *a = &tier[cable->ends[0]], *b = &tier[cable->ends[1]];
            cable->tier = (short)MIN(MIN(*a, *b), G_MAXINT8);
            changed = changed || abs(*a - *b) > 1;
            *a = MIN(*a, *b + 1);
            *b = MIN(*b, *a + 1);
        }
    }
    for (guint s = 0; s < fabric->switches->len; s++) {
        int found = tier[fabric->port_count + s];
        g_array_index(fabric->switches, struct fabric_switch, s).tier = found < G_MAXINT8 ? found : 1;
    }
}

static int by_first_end(const void *a, const void *b)
{
    return ((const struct cable *)a)->ends[0] - ((const struct cable *)b)->ends[0];
}

void listed_find_tiers(struct fabric *fabric)
{
    g_array_sort(fabric->cables, by_first_end);
    number_tiers(fabric);
}

void listed_add_links(struct fabric *fabric)
{
    for (int c = 0; c < (int)fabric->cables->len; c++) {
        struct cable *cable = fabric_cable(fabric, c);
        int first = fabric_add_link_pair(fabric, cable->ends[0], cable->ends[1], 1, cable->tier);
        for (int way = 0; way < 2; way++) {
            cable->links[way] = first + way;
            g_array_index(fabric->links, struct fabric_link, first + way).capacity =
                cable->count * link_capacity(&cable->link->link);
        }
    }
}

static bool build_listed(struct fabric *fabric, GError **error)
{
    g_autoptr(GHashTable) switches = g_hash_table_new(NULL, NULL);
    if (!add_switches(fabric, switches, error) || !add_cables(fabric, switches, error))
        return false;
    listed_find_tiers(fabric);
    if (fabric_recognise(fabric))
        return true;
    listed_add_links(fabric);
    fabric->state = g_new0(struct shortest_paths *, 1);
    return true;
}

/* The router is set up at the first route, when the fabric's traits are known. */
static bool route_listed(const struct fabric *fabric, int from, int to, uint32_t hash, struct path *path)
{
    struct shortest_paths **paths = fabric->state;
    if (!*paths)
        *paths = shortest_paths_new(fabric);
    return shortest_paths_route(*paths, from, to, hash, path);
}

static void free_listed(void *state)
{
    g_clear_pointer((struct shortest_paths **)state, shortest_paths_free);
    g_free(state);
}

const struct topology listed_links = {
    .name = "links",
    .summary = "switches and cables, listed one by one",
    .lists_cables = true,
    .routes_by_search = true,
    .build = build_listed,
    .route = route_listed,
    .free_state = free_listed,
};
