#include "sim/network/packets/ways.h"

#include "sim/network/packets/forwarding.h"
#include "sim/network/packets/wiring.h"

/* One stripe while its ways are found. */
struct search {
    struct packets *packets;
    struct wiring *wiring;
    int source, target, level;
    int count; /* of its ways so far */
};

void ways_free(struct ways *ways)
{
    g_free(ways->list.at);
    g_free(ways->hops.at);
    g_free(ways->classes.at);
    path_clear(&ways->routed);
    path_clear(&ways->unharmed);
    path_clear(&ways->chosen);
    g_free(ways);
}

static void add_way(struct search *search, int route, struct egress *first, double weight)
{
    *PUSH(search->packets->ways->list) =
        (struct packet_way){search->wiring, search->source, search->target, search->count++, weight, route, first};
}

/* Gives the ways from `first` on so much in all, in the ratio of their weights. */
static void deal_out(struct ways *ways, int first, double share)
{
    double sum = 0;
    for (int i = first; i < ways->list.count; i++)
        sum += ways->list.at[i].share;
    for (int i = first; i < ways->list.count; i++)
        ways->list.at[i].share *= share / sum;
}

static int crossing_of(const struct wiring *wiring, const struct load *load)
{
    return wiring->crossings[load->link - wiring->fabric->first_link];
}

static int crossing_in_plane(const struct fabric *fabric, int crossing, int plane)
{
    return plane > 0 ? crossing + 2 * plane * ((int)fabric->cables->len / fabric->breakout) : crossing;
}

static struct egress *egress_in_plane(const struct search *search, int crossing, int plane)
{
    return egress_at(search->packets, search->wiring, crossing_in_plane(search->wiring->fabric, crossing, plane));
}

static bool is_on_fabric(const struct fabric *fabric, const struct load *load)
{
    return (guint)(load->link - fabric->first_link) < fabric->links->len;
}

/* Keeps a route's hops on the fabric. Along a torus's side of 2 it lists both cables to the neighbour, of which `twin`
 * picks one; returns whether it had such a choice. */
static bool choose_hops(const struct search *search, const struct path *route, bool twin)
{
    const struct fabric *fabric = search->wiring->fabric;
    struct path *chosen = &search->packets->ways->chosen;
    bool has_twins = false;
    int last_start = ANY_VERTEX;
    path_empty(chosen);
    for (const struct load *load = route->loads; load < route->loads + route->count; load++) {
        if (!is_on_fabric(fabric, load))
            continue;
        int start = g_array_index(fabric->links, struct fabric_link, load->link - fabric->first_link).from;
        bool is_twin = fabric->topology->joins_twice && start == last_start;
        if (!is_twin)
            path_add(chosen, load->link, 1);
        else if (twin)
            chosen->loads[chosen->count - 1].link = load->link;
        has_twins |= is_twin;
        last_start = start;
    }
    return has_twins;
}

/* Whether the chosen hops are of the topology's own route, and no detour round a broken cable. */
static bool is_unharmed(const struct search *search, uint32_t hash)
{
    const struct fabric *fabric = search->wiring->fabric;
    struct ways *ways = search->packets->ways;
    if (!fabric->detours)
        return true;
    path_empty(&ways->unharmed);
    fabric->topology->route(fabric, search->source, search->target, hash, &ways->unharmed);
    int found = 0;
    for (int i = 0; i < ways->unharmed.count && found < ways->chosen.count; i++)
        found += ways->unharmed.loads[i].link == ways->chosen.loads[found].link;
    return found == ways->chosen.count;
}

static void classify_hops(const struct search *search, int pair)
{
    const struct fabric *fabric = search->wiring->fabric;
    struct ways *ways = search->packets->ways;
    const struct path *hops = &ways->chosen;
    while (ways->classes.count < hops->count)
        *PUSH(ways->classes) = 0;
    uint32_t hash = fabric_hash(fabric, search->source, search->target, pair);
    if (fabric->channel_classes > 0 && is_unharmed(search, hash) &&
        fabric->topology->classify(fabric, search->source, search->target, hash, hops->loads, hops->count,
                                   ways->classes.at))
        return;
    bool descends = false;
    for (int i = 0, class = wiring_first_free_class(search->wiring); i < hops->count; i++) {
        const struct egress *egress = egress_in_plane(search, crossing_of(search->wiring, &hops->loads[i]), 0);
        ways->classes.at[i] = class = egress_class_after(egress, class, descends);
        descends = egress->leads_down;
    }
}

/* A NIC sprays over the planes by what the route can carry in each. */
static void add_chosen_route(struct search *search, int plane)
{
    struct ways *ways = search->packets->ways;
    struct wiring *wiring = search->wiring;
    int start = ways->hops.count;
    double slowest = G_MINFLOAT;
    INVARIANT(ways->chosen.count > 0);
    for (int i = 0; i < ways->chosen.count; i++) {
        int crossing = crossing_in_plane(wiring->fabric, crossing_of(wiring, &ways->chosen.loads[i]), plane);
        struct egress_queue *queue =
            wiring_queue(search->packets, wiring, crossing, search->level, ways->classes.at[i]);
        *PUSH(ways->hops) = queue;
        if (wiring->fabric->faults)
            slowest = MAX(slowest, queue->egress->seconds_a_byte);
    }
    *PUSH(ways->hops) = NULL;
    if (isfinite(slowest))
        add_way(search, start, ways->hops.at[start]->egress, 1 / slowest);
}

static void add_free_ways(struct search *search)
{
    const struct fabric *fabric = search->wiring->fabric;
    if (fabric->breakout == 1) {
        bool has_one_cable =
            fabric->switched && fabric->port_links[search->source + 1] == fabric->port_links[search->source] + 2;
        int crossing = has_one_cable ? search->wiring->crossings[fabric->port_links[search->source]] : 0;
        add_way(search, NO_ROUTE, has_one_cable ? egress_in_plane(search, crossing, 0) : NULL, 1);
        return;
    }
    for (int plane = 0; plane < fabric->breakout; plane++) {
        struct egress *leg = egress_in_plane(search, 2 * search->source, plane);
        if (!egress_is_broken(leg) && forwarding_reaches(search->wiring, leg->far_end, search->target))
            add_way(search, NO_ROUTE, leg, 1 / fmax(leg->seconds_a_byte, G_MINFLOAT));
    }
}

static void add_fixed_ways(struct search *search, const struct path *route, int pair)
{
    bool has_twins = false;
    for (int twin = 0; twin <= has_twins; twin++) {
        has_twins = choose_hops(search, route, twin);
        classify_hops(search, pair);
        for (int plane = 0; plane < search->wiring->fabric->breakout; plane++)
            add_chosen_route(search, plane);
    }
}

/* `path` is the flow's if it has only this stripe, and so holds its route already. Where every plane has lost a cable
 * of the fixed route, packets find their own way. */
static void add_stripe(struct search *search, const struct path *path, double share)
{
    const struct fabric *fabric = search->wiring->fabric;
    struct ways *ways = search->packets->ways;
    int pairs = fabric_queue_pairs(fabric);
    for (int pair = 0; pair < pairs; pair++) {
        int first = ways->list.count;
        path_empty(&ways->routed);
        if (fabric->routing != ROUTING_ADAPTIVE && path && pairs == 1)
            add_fixed_ways(search, path, pair);
        else if (fabric->routing != ROUTING_ADAPTIVE &&
                 fabric_route_pair(fabric, search->source, search->target, pair, &ways->routed))
            add_fixed_ways(search, &ways->routed, pair);
        if (ways->list.count == first)
            add_free_ways(search);
        if (ways->list.count == first)
            add_way(search, NO_ROUTE, NULL, 1);
        deal_out(ways, first, share / pairs);
    }
}

bool ways_find(struct packets *packets, const struct path *path, int level, GError **error)
{
    packets->ways->list.count = packets->ways->hops.count = 0;
    const unsigned char *stripe = (const unsigned char *)path->stripes;
    int stripes = stripe ? (int)strlen(path->stripes) / 3 : 1;
    for (int i = 0; i < stripes; i++) {
        const struct fabric *fabric = stripe ? cluster_fabric(packets->cluster, stripe[3 * i] - 1) : path->fabric;
        struct search search = {packets, wiring_of(packets, fabric, error), path->source_port, path->target_port,
                                MIN(level, (int)fabric->link->link.flow.service_levels - 1)};
        if (!search.wiring)
            return false;
        if (stripe) {
            search.source = fabric->first_port[path->fabric->ports[path->source_port].node] + stripe[3 * i + 1] - 1;
            search.target = fabric->first_port[path->fabric->ports[path->target_port].node] + stripe[3 * i + 2] - 1;
        }
        add_stripe(&search, stripe ? NULL : path, 1.0 / stripes);
    }
    return true;
}
