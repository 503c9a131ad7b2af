/* Users' topologies: how they are routed, and how their mistakes are refused. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "models/cluster/outage.h"
#include "platforms/scripted/route_cache.h"
#include "tests/platforms/scripted/routes.h"

#define ONE_WAY_RING "platform=ideal topology=platforms/examples/one-way-ring.lua nodes=8"

/* Line 1 of a script: two leaves with half of the nodes each, under two spines. */
#define TREE                                                                                                       \
    "return topology { wire = function(net) local s = { net:switch(), net:switch(), net:switch(), net:switch() } " \
    "for n = 0, net.nodes - 1 do local nic = net:nic(n) nic.leaf = s[1 + 2 * n // net.nodes] "                     \
    "net:cable(nic, nic.leaf) end for i = 0, 3 do net:cable(s[1 + i % 2], s[3 + i // 2]) end return s end,\n"
#define ROUTE(body) TREE "route = function(from, to, hash, p, s) " body " end }"
#define CLASSES(count, list) \
    TREE "classes = " count ", route = function(a, b, _, _, s) " OVER_SPINE(a, b) ", " list " end }"
#define OVER_SPINE(a, b) "return { " #a ", " #a ".leaf, s[4], " #b ".leaf, " #b " }"
#define WIRE(body) "return topology {\nwire = function(net) " body " end }"

static struct platform *try_script(const char *script, const char *words, GError **error)
{
    g_autofree char *path = NULL;
    close(g_file_open_tmp("XXXXXX-mine.lua", &path, NULL));
    assert_true(g_file_set_contents(path, script, -1, NULL));
    g_autofree char *all = g_strdup_printf("topology=%s %s", path, words);
    struct platform *platform = try_platform(NULL, all, error);
    g_unlink(path);
    return platform;
}

static struct platform *scripted(const char *script, const char *words)
{
    g_autoptr(GError) error = NULL;
    struct platform *platform = try_script(script, words, &error);
    assert_no_error(error);
    return platform;
}

static void break_cables(struct platform *platform, const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) earlier = g_array_new(FALSE, FALSE, sizeof(struct breakage));
    struct breakage breakage = {0};
    breakage_find(platform->cluster, name, earlier, &breakage, &error);
    assert_no_error(error);
    cluster_break(platform->cluster, &breakage);
    breakage_clear(&breakage);
}

static void static_and_hashed_routes_are_the_scripts(void **state G_GNUC_UNUSED)
{
    owned(platform) fixed = platform_of(NULL, ONE_WAY_RING " latency=3us");
    owned(platform) hashed = platform_of(NULL, ONE_WAY_RING " routing=hashed");
    struct walk walk = walk_route(fabric_of(fixed), 6, 5, 0);
    assert_int_equal(walk.count, 7);
    assert_close(walk.latency, 7 * 3e-6, 1e-9);
    assert_memory_equal(walk.classes, ((unsigned char[]){0, 1, 1, 1, 1, 1, 1}), 7);
    assert_int_equal(walk_route(fabric_of(hashed), 6, 5, 12345).count, 7);
}

static void adaptive_routes_are_the_shortest(void **state G_GNUC_UNUSED)
{
    owned(platform) platform = platform_of(NULL, ONE_WAY_RING " routing=adaptive");
    assert_int_equal(walk_route(fabric_of(platform), 6, 5, 0).count, 1);
    assert_int_equal(fabric_of(platform)->channel_classes, 0);
}

static void the_hash_reaches_the_script(void **state G_GNUC_UNUSED)
{
    owned(platform) platform = scripted(ROUTE("return { from, from.leaf, s[3 + hash // 2^31], to.leaf, to }"),
                                        "platform=ideal nodes=4 routing=hashed");
    const struct fabric *fabric = fabric_of(platform);
    assert_int_equal(fabric_cable(fabric, walk_route(fabric, 0, 3, 1).links[1] / 2)->ends[1], 4 + 2);
    assert_int_equal(fabric_cable(fabric, walk_route(fabric, 0, 3, G_MAXUINT32).links[1] / 2)->ends[1], 4 + 3);
    assert_int_equal(fabric->channel_classes, 0);
}

static void destinations_are_dealt_over_cables_side_by_side(void **state G_GNUC_UNUSED)
{
    owned(platform) platform = platform_of(NULL, "platform=ideal topology=hyperx dims=2 switch_nodes=4 trunk=4");
    unsigned used = 0;
    for (int to = 4; to < 8; to++)
        used |= 1U << walk_route(fabric_of(platform), 0, to, 0).links[1] / 2;
    assert_int_equal(__builtin_popcount(used), 4);
}

static void only_routes_over_a_broken_cable_change(void **state G_GNUC_UNUSED)
{
    owned(platform) ring = platform_of(NULL, ONE_WAY_RING);
    break_cables(ring, "node0.nic0 <-> node1.nic0");
    assert_int_equal(walk_route(fabric_of(ring), 2, 7, 0).count, 5);
    struct walk detour = walk_route(fabric_of(ring), 6, 4, 0);
    assert_int_equal(detour.count, 2);
    assert_memory_equal(detour.classes, ((unsigned char[]){0, 0}), 2);

    owned(platform) tree = scripted(ROUTE(OVER_SPINE(from, to)), "platform=ideal nodes=4");
    break_cables(tree, "switch0 <-> switch3");
    assert_int_equal(walk_route(fabric_of(tree), 2, 3, 0).count, 4);
    assert_int_equal(walk_route(fabric_of(tree), 0, 1, 0).count, 2);
}

static void a_late_failure_is_kept_and_leaves_a_route(void **state G_GNUC_UNUSED)
{
    owned(platform) platform =
        scripted(ROUTE("assert(from.node ~= 7 or to.node ~= 900, 'not these') " OVER_SPINE(from, to)),
                 "platform=ideal nodes=1000");
    g_autoptr(GError) error = NULL;
    assert_true(cluster_check_routes(platform->cluster, &error));
    assert_int_equal(walk_route(fabric_of(platform), 7, 900, 0).count, 4);
    assert_false(cluster_check_routes(platform->cluster, &error));
    assert_error(error, "mine.lua:2: not these (the route from node7.nic0 to node900.nic0)");
    assert_int_equal(error->code, ERROR_BAD_INPUT);
}

static void mistakes_are_refused_with_their_line(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"return 1", "mine.lua: the file defines no topology"},
        {"return topology { wires = 1 }", "mine.lua:1: unknown key of a topology 'wires'; did you mean 'wire'?"},
        {"return topology {}", "mine.lua:1: a topology needs wire"},
        {TREE "classes = 2 }", "classes are those of a route function"},
        {TREE "nodes = function() return 2.5 end }", "mine.lua:2: nodes returns 2.5"},
        {TREE "nodes = function() return 3 end }", "has places for 3 nodes, not 4"},
        {TREE "params = { latency = { 1 } } }", "the platform has a parameter 'latency' already"},
        {WIRE("io.open('x')"), "mine.lua:2: 'io' is not available: a topology runs in a sandbox"},
        {WIRE("math.randomseed()"), "mine.lua:2: bad argument #1 to 'randomseed'"},
        {WIRE("local s = 'x' while true do s = s .. s end"), "needs more than 1 GiB"},
        {WIRE("return net.node"), "mine.lua:2: unknown member of net: 'node'; did you mean 'nodes'?"},
        {WIRE("net.switch()"), "mine.lua:2: call it with a colon"},
        {WIRE("net:nic(4)"), "mine.lua:2: the node is 4; it must be a whole number from 0 to 3"},
        {WIRE("net:cable(0, 1)"), "mine.lua:2: the first end of a cable is a number"},
        {WIRE("net:cable(net:nic(0), { node = 1 })"), "mine.lua:2: the second end of a cable is a table"},
        {WIRE("net:cable(net:nic(0), net:nic(0))"), "mine.lua:2: a cable cannot end where it starts"},
        {WIRE("net:cable(net:nic(0), net:nic(1), { cuont = 2 })"), "mine.lua:2: unknown option 'cuont'"},
        {WIRE("net:cable(net:nic(0), net:nic(1), { link = 'ideal-lnk' })"), "did you mean 'ideal-link'?"},
        {WIRE("net:cable(net:nic(0), net:nic(1))"), "mine.lua:2: wire leaves net:nic(2, 0) without a cable"},
        {WIRE("net:switch('a') net:switch('a')"), "mine.lua:2: two switches are called 'a'"},
        {WIRE("net:switch('node1')"), "mine.lua:2: a switch cannot be called 'node1'"},
        {WIRE("while true do net:switch() end"), "mine.lua:2: a topology has at most 262144 switches"},
        {WIRE("local a, b = net:switch(), net:switch() while true do net:cable(a, b, { count = 9999 }) end"),
         "mine.lua:2: a topology has at most 4194304 cables"},
        {WIRE("local s = net:switch('s', { part = 'infiniband-switch' }) "
              "for n = 0, 3 do net:cable(net:nic(n), s, { count = 17 }) end"),
         "mine.lua:2: wire lays 68 cables to s, and 'infiniband-switch' has 64 ports"},
        {WIRE("net:set_rack_order { 0, 1, 1, 2 }"), "mine.lua:2: node 1 is in the rack order twice"},
        {ROUTE(""), "mine.lua:2: route returns nil"},
        {ROUTE("return {}"), "mine.lua:2: entry 1 of the route is nil"},
        {ROUTE("return { from, 1, to }"), "mine.lua:2: entry 2 of the route is a number"},
        {ROUTE("return { from.leaf, to }"), "mine.lua:2: the route starts at switch0"},
        {ROUTE("return { from, from.leaf }"), "mine.lua:2: the route ends at switch0"},
        {ROUTE("return { from, from.leaf, to }"),
         "mine.lua:2: hop 2 of the route leads from switch0 to node2.nic0, and no cable joins them"},
        {ROUTE("return { from, from.leaf, from, from.leaf, to }"), "leads through node0.nic0, which passes no traffic"},
        {ROUTE("local r = {} for i = 1, 1e5 do r[i] = from end return r"), "the route has more than 65536 hops"},
        {ROUTE("return from.x.y"), "mine.lua:2: attempt to index a nil value (field 'x') (the route from node0.nic0"},
        {ROUTE("while true do pcall(function() while true do end end) end"), "mine.lua:2: the script ran for 2 s"},
        {ROUTE("return math.random(2)"), "mine.lua:2: a route must be the same each time"},
        {ROUTE("s[3], s[4] = s[4], s[3] " OVER_SPINE(from, to)), "route gives two answers"},
        {ROUTE("require 'coordinates'"), "mine.lua:2: it is too late to require"},
        {ROUTE(OVER_SPINE(from, to) ", { 0, 0, 0, 0 }"), "mine.lua:2: route returns classes of virtual channels too"},
        {CLASSES("2", "{ 0, 0, 0, 0, 0 }"), "a class for each hop, of which it has 4"},
        {CLASSES("2", "nil"), "a class for each hop, of which it has 4"},
        {CLASSES("2", "{ 0, 0, 2, 0 }"), "mine.lua:2: the class of hop 3 is 2; it must be a whole number from 0 to 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(try_script(cases[i][0], "platform=ideal nodes=4", &error));
        assert_error(error, cases[i][1]);
        assert_int_equal(error->code, ERROR_BAD_INPUT);
    }
}

static void the_cache_keeps_to_its_bound(void **state G_GNUC_UNUSED)
{
    enum { ROUTES = 100, HOPS = 250, BOUND = 10000 };
    struct route_cache *cache = route_cache_new(BOUND);
    for (int i = 0; i < ROUTES; i++) {
        struct route *route = g_malloc0(route_bytes(HOPS));
        route->key = (struct route_key){1, 2, i};
        route->count = HOPS;
        route_cache_add(cache, route);
        assert_ptr_equal(route_cache_find(cache, (struct route_key){1, 2, i}), route);
    }
    size_t kept = 0;
    for (int i = 0; i < ROUTES; i++)
        kept += route_cache_find(cache, (struct route_key){1, 2, i}) != NULL;
    assert_in_range(kept, 1, BOUND / route_bytes(HOPS));
    route_cache_free(cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(static_and_hashed_routes_are_the_scripts),
        cmocka_unit_test(adaptive_routes_are_the_shortest),
        cmocka_unit_test(the_hash_reaches_the_script),
        cmocka_unit_test(destinations_are_dealt_over_cables_side_by_side),
        cmocka_unit_test(only_routes_over_a_broken_cable_change),
        cmocka_unit_test(a_late_failure_is_kept_and_leaves_a_route),
        cmocka_unit_test(mistakes_are_refused_with_their_line),
        cmocka_unit_test(the_cache_keeps_to_its_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
