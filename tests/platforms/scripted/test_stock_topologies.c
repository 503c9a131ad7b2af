/* The twisted torus and HyperX, against breadth-first search, closed forms and the theorem of Dally and Seitz. */
#include "tests/platforms/scripted/routes.h"

static struct platform *ideal(const char *words)
{
    g_autofree char *all = g_strconcat("platform=ideal ", words, NULL);
    return platform_of(NULL, all);
}

static int *distances_from(const struct fabric *fabric, int from)
{
    int vertices = fabric->port_count + (int)fabric->switches->len, *distance = g_new(int, vertices);
    memset(distance, -1, vertices * sizeof *distance);
    distance[from] = 0;
    for (int depth = 0, reached = 1; reached; depth++) {
        reached = 0;
        for (int link = 0; link < 2 * (int)fabric->cables->len; link++) {
            const int *ends = fabric_cable(fabric, link / 2)->ends;
            if (distance[ends[link % 2]] == depth && distance[ends[!(link % 2)]] < 0)
                reached = distance[ends[!(link % 2)]] = depth + 1;
        }
    }
    return distance;
}

static const char *const shapes[] = {
    "topology=twisted-torus dims=8x4",    "topology=twisted-torus dims=8x4x4",
    "topology=twisted-torus dims=7x3x2",  "topology=twisted-torus dims=4x2x2x2",
    "topology=twisted-torus dims=12x2",   "topology=twisted-torus dims=2x5x1",
    "topology=twisted-torus dims=1x4",    "topology=twisted-torus dims=6x4x2 twist=0",
    "topology=twisted-torus nodes=7",     "topology=hyperx dims=4x3",
    "topology=hyperx dims=3x2x4 trunk=2", "topology=hyperx dims=5 switch_nodes=7",
    "topology=hyperx nodes=13",
};

static struct platform *hashed_shape(size_t index)
{
    g_autofree char *words = g_strconcat(shapes[index], " routing=hashed", NULL);
    return ideal(words);
}

static void routes_are_as_short_as_a_search_finds(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        owned(platform) platform = hashed_shape(i);
        const struct fabric *fabric = fabric_of(platform);
        for (int from = 0; from < fabric->port_count; from++) {
            g_autofree int *distance = distances_from(fabric, from);
            for (int to = 0; to < fabric->port_count; to++)
                if (to != from && walk_route(fabric, from, to, to).count != distance[to])
                    fail_test("%s: the route from %d to %d is not %d hops", shapes[i], from, to, distance[to]);
        }
        assert_true(cluster_check_routes(platform->cluster, NULL));
    }
}

struct lengths {
    int longest;
    double mean; /* over all pairs, with 0 from a node to itself */
};

static struct lengths lengths_of(const char *words)
{
    owned(platform) platform = ideal(words);
    const struct fabric *fabric = fabric_of(platform);
    int ports = fabric->port_count;
    struct lengths lengths = {0};
    for (int pair = 0; pair < ports * ports; pair++) {
        int hops = pair / ports == pair % ports ? 0 : walk_route(fabric, pair / ports, pair % ports, 0).count;
        lengths.longest = MAX(lengths.longest, hops);
        lengths.mean += (double)hops / ports / ports;
    }
    return lengths;
}

/* In 2a x a nodes, 4d lie at each distance d below a, and the other 2a - 1 at a. The mean is (4a^2 - 1) / 6a. */
static void a_twisted_torus_has_its_closed_forms(void **state G_GNUC_UNUSED)
{
    for (int a = 3; a <= 6; a++) {
        g_autofree char *words = g_strdup_printf("topology=twisted-torus dims=%dx%d", 2 * a, a);
        struct lengths lengths = lengths_of(words);
        assert_int_equal(lengths.longest, a);
        assert_close(lengths.mean, (4.0 * a * a - 1) / (6 * a), 1e-9);
    }
    assert_int_equal(lengths_of("topology=twisted-torus dims=8x4x4").longest, 3 * 4 / 2);
    assert_close(lengths_of("topology=twisted-torus dims=8x4x4 twist=0").mean, (8 + 4 + 4) / 4.0, 1e-9);
}

/* Two cables at the NICs, and one along each side S with probability 1 - 1/S. */
static void hyperx_has_its_closed_forms(void **state G_GNUC_UNUSED)
{
    struct lengths lengths = lengths_of("topology=hyperx dims=4x3x2 switch_nodes=2");
    assert_int_equal(lengths.longest, 2 + 3);
    assert_close(lengths.mean, 2 * (1 - 1 / 48.0) + 3 / 4.0 + 2 / 3.0 + 1 / 2.0, 1e-9);
    owned(platform) platform = platform_of(NULL, "platform=dgx-h100 topology=hyperx dims=4x3 trunk=5");
    assert_int_equal(platform->cluster->node_count, 24);
    assert_int_equal(fabric_of(platform)->switches->len, 12);
    assert_int_equal(fabric_of(platform)->cable_count, 24 * 8 + 5 * 12 * (3 + 2) / 2);
}

/* The 32 x 32 pairs are 63 / 24 hops apart on average, and there are 4 x 32 links to share those hops. */
static void static_routes_load_a_twisted_torus_evenly(void **state G_GNUC_UNUSED)
{
    owned(platform) platform = ideal("topology=twisted-torus dims=8x4");
    int loads[4 * 32] = {0}, most = 0;
    for (int pair = 0; pair < 32 * 32; pair++) {
        struct walk walk =
            pair / 32 == pair % 32 ? (struct walk){0} : walk_route(fabric_of(platform), pair / 32, pair % 32, 0);
        for (int hop = 0; hop < walk.count; hop++) {
            loads[walk.links[hop]]++;
            most = MAX(most, loads[walk.links[hop]]);
        }
    }
    assert_close(most, 32 * 32 * (63 / 24.0) / (4 * 32), 0.1);
}

/* A channel is a link and a class. Entry a * channels + b says that a packet can hold a while it waits for b. */
static bool *find_dependencies(const struct fabric *fabric, int classes, int channels)
{
    bool *waits = g_new0(bool, (size_t)channels *channels);
    int ports = fabric->port_count;
    for (int n = 0; n < 8 * ports * ports; n++) {
        int from = n % ports, to = n / ports % ports;
        struct walk walk = from == to ? (struct walk){0} : walk_route(fabric, from, to, n / ports / ports);
        for (int hop = 0, held = -1; hop < walk.count; hop++) {
            assert_true(walk.classes[hop] < fabric->channel_classes);
            int wanted = walk.links[hop] * classes + walk.classes[hop] % classes;
            if (held >= 0)
                waits[(size_t)held * channels + wanted] = true;
            held = wanted;
        }
    }
    return waits;
}

enum mark { UNSEEN, ON_THE_WAY, CLEARED };

static bool leads_into_cycle(const bool *waits, int channels, int channel, enum mark *marks)
{
    if (marks[channel] != UNSEEN)
        return marks[channel] == ON_THE_WAY;
    marks[channel] = ON_THE_WAY;
    for (int next = 0; next < channels; next++)
        if (waits[(size_t)channel * channels + next] && leads_into_cycle(waits, channels, next, marks))
            return true;
    marks[channel] = CLEARED;
    return false;
}

static bool can_deadlock(const struct fabric *fabric, int classes)
{
    int channels = (int)fabric->links->len * classes;
    g_autofree bool *waits = find_dependencies(fabric, classes, channels);
    g_autofree enum mark *marks = g_new0(enum mark, channels);
    for (int channel = 0; channel < channels; channel++)
        if (leads_into_cycle(waits, channels, channel, marks))
            return true;
    return false;
}

static void no_channels_wait_in_a_circle(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        owned(platform) platform = hashed_shape(i);
        int classes = strstr(shapes[i], "hyperx") ? 1 : 2;
        assert_int_equal(fabric_of(platform)->channel_classes, classes);
        if (can_deadlock(fabric_of(platform), classes))
            fail_test("%s can deadlock", shapes[i]);
    }
    owned(platform) odd_twist = ideal("topology=twisted-torus dims=9x3x2 twist=2");
    assert_false(can_deadlock(fabric_of(odd_twist), 2));
    owned(platform) example = ideal("topology=platforms/examples/one-way-ring.lua nodes=6");
    assert_false(can_deadlock(fabric_of(example), 2));
}

static void a_twisted_torus_needs_both_classes(void **state G_GNUC_UNUSED)
{
    owned(platform) platform = ideal("topology=twisted-torus dims=8x4");
    assert_true(can_deadlock(fabric_of(platform), 1));
}

static void each_rail_is_a_torus_of_its_own(void **state G_GNUC_UNUSED)
{
    owned(platform) platform = platform_of(NULL, "platform=dgx-h100 topology=twisted-torus nodes=16");
    const struct fabric *fabric = fabric_of(platform);
    struct path path = {0};
    assert_string_equal(shape_text(&fabric->dims).text, "4x2x2");
    assert_int_equal(fabric->cable_count, 16 * 8 * 3);
    assert_int_equal(walk_route(fabric, 5, 8 + 5, 0).count, 1);
    assert_false(fabric_route(fabric, 5, 8 + 4, &path));
    assert_true(cluster_check_routes(platform->cluster, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(routes_are_as_short_as_a_search_finds),
        cmocka_unit_test(a_twisted_torus_has_its_closed_forms),
        cmocka_unit_test(hyperx_has_its_closed_forms),
        cmocka_unit_test(static_routes_load_a_twisted_torus_evenly),
        cmocka_unit_test(no_channels_wait_in_a_circle),
        cmocka_unit_test(a_twisted_torus_needs_both_classes),
        cmocka_unit_test(each_rail_is_a_torus_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
