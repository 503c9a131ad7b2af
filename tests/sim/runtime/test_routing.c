/* Routes and the choice of NICs, on links of 1 GB/s with no framing or software cost. */
#include "tests/support/runs.h"

#define PARTS                                                                                               \
    "<parts><link name='w'/><link name='l' rate='1GB/s'/><switch name='s' ports='8'/>"                      \
    "<nic name='n' gpudirect='yes' host_link='w'/><cpu name='c' cores='8' flops='1TFLOPS' socket_link='w' " \
    "memory_bandwidth='unlimited'/><gpu name='g' fp32='1TFLOPS' memory='1TB' memory_bandwidth='1TB/s' "     \
    "host_link='w'/></parts>"
#define ONE_NIC "<cpu part='c'><nic part='n'/></cpu>"

#define PUT_TO(peer) EACH_RANK("if rank.id == 0 then rank:put(" #peer ", 1e9) end")
#define PUT_TO_ALL                                                       \
    EACH_RANK("local puts, n = {}, rank.world.size for k = 1, n - 1 do " \
              "puts[k] = rank:iput((rank.id + k) % n, 1e9) end rank:wait(puts)")

static double time_on(const char *node, int nodes, const char *fabrics, const char *scenario, const char *words)
{
    g_autofree char *text = g_strdup_printf("<platform format='1'>" PARTS
                                            "<node name='x'>%s</node><nodes type='x' count='%d'/>%s</platform>",
                                            node, nodes, fabrics);
    g_autofree char *path = scratch_file("XXXXXX.xml", text);
    double seconds = time_of(scenario, "platform=%s %s", path, words);
    g_unlink(path);
    return seconds;
}

/* A lone transfer gets one link's rate for each exit that leads nearer. */
static void adaptive_routes_on_a_torus_take_every_exit_that_leads_nearer(void **state G_GNUC_UNUSED)
{
    const char *adaptive = "<fabric name='f' link='l' topology='torus' dims='6x6x6' routing='adaptive'/>";
    assert_close(time_on(ONE_NIC, 216, adaptive, PUT_TO(2), "seed=1"), 1, 1e-6);
    assert_close(time_on(ONE_NIC, 216, adaptive, PUT_TO(3), "seed=1"), 1 / 2.0, 1e-6);
    assert_close(time_on(ONE_NIC, 216, adaptive, PUT_TO(8), "seed=1"), 1 / 2.0, 1e-6);
    assert_close(time_on(ONE_NIC, 216, adaptive, PUT_TO(79), "seed=1"), 1 / 3.0, 1e-6);
    assert_close(time_on(ONE_NIC, 216, "<fabric name='f' link='l' topology='torus'/>", PUT_TO(79), "seed=1"), 1, 1e-6);
}

/* An 8x8 torus whose nodes are renumbered, so that it is routed as any graph. Each has 4 links, and a mean distance of
 * 4 to all 64, which bounds what any routing can do. */
static void static_routes_on_listed_links_are_balanced(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) fabric = g_string_new("<fabric name='f' link='l' topology='links'>");
    for (int i = 0; i < 64; i++) {
        int next[] = {i / 8 * 8 + (i + 1) % 8, (i + 8) % 64};
        for (int d = 0; d < 2; d++)
            g_string_append_printf(fabric, "<cable from='node%d' to='node%d'/>", i * 27 % 64, next[d] * 27 % 64);
    }
    g_string_append(fabric, "</fabric>");
    assert_close(time_on(ONE_NIC, 64, fabric->str, PUT_TO_ALL, "backend=fluid"), 64 * 4 / 4.0, 0.1);
}

/* Four flows hash onto four uplinks. They all miss each other in 4! of 4^4 cases, and two or more meet in the rest. */
static void hashed_routes_collide_as_the_seed_has_it(void **state G_GNUC_UNUSED)
{
    enum { SEEDS = 200 };
    int unhindered = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        g_autofree char *words = g_strdup_printf("seed=%d", seed);
        unhindered +=
            time_on(ONE_NIC, 32, "<fabric name='f' link='l' switch='s' topology='fat-tree' routing='hashed'/>",
                    EACH_RANK("if rank.id < 4 then rank:put(rank.id + 4, 1e9) end"), words) < 1.5;
    }
    assert_in_range(unhindered, 8, 32); /* 18.75 are expected, with a deviation of 4.1 */
}

/* Node 1 hangs on both leaves, and must not carry the traffic between them. */
static void a_nic_on_two_leaves_is_no_way_between_them(void **state G_GNUC_UNUSED)
{
    const char *fabric =
        "<fabric name='f' link='l' switch='s' topology='links' routing='adaptive'>"
        "<switch name='leaf[0-1]'/><switch name='spine'/><cable from='leaf[0-1]' to='spine'/>"
        "<cable from='node[0-1]' to='leaf0' count='4'/><cable from='node[1-2]' to='leaf1' count='4'/></fabric>";
    assert_close(time_on(ONE_NIC, 3, fabric, PUT_TO(2), "seed=1"), 1, 1e-6);
}

#define SWITCH(name) "<fabric name='" name "' link='l' switch='s' topology='fat-tree' routing='adaptive'/>"
#define GPU_WITH(nics) "<cpu part='c'><gpu part='g'/>" nics "</cpu>"
#define TWO_PLANES "<nic part='n' fabric='a'/><nic part='n' fabric='b'/>"

/* Two NICs halve each time, whether they are in one fabric or in two planes. */
static void every_nic_and_plane_carries_its_share(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *scenario, *words;
        double with_one_nic;
    } jobs[] = {
        {PUT_TO(1), "seed=1", 1},
        {"pingpong", "size=1GB buffer=host", 1},
        {"collective", "size=1GB op=all_to_all", 3 / 4.0},
        {"collective", "size=1GB op=sendrecv", 1},
        {"collective", "size=1GB algorithm=ring", 2 * 3 / 4.0},
        {"collective", "size=1GB algorithm=halving-doubling", 2 * 3 / 4.0},
    };
    static const char *const layouts[][2] = {
        {GPU_WITH("<nic part='n' count='2'/>"), SWITCH("a")},
        {GPU_WITH(TWO_PLANES), SWITCH("a") SWITCH("b")},
        {"<cpu part='c' count='2'><nic part='n'/></cpu>", SWITCH("a")},
        {"<cpu part='c'>" TWO_PLANES "</cpu>", SWITCH("a") SWITCH("b")},
    };
    for (size_t j = 0; j < G_N_ELEMENTS(jobs); j++)
        for (size_t l = 0; l < G_N_ELEMENTS(layouts); l++)
            assert_close(time_on(layouts[l][0], 4, layouts[l][1], jobs[j].scenario, jobs[j].words),
                         jobs[j].with_one_nic / 2, 1e-3);
}

static void a_plane_is_taken_alone_by_name_or_when_the_other_is_dead(void **state G_GNUC_UNUSED)
{
    const char *node = GPU_WITH(TWO_PLANES), *planes = SWITCH("a") SWITCH("b");
    assert_close(time_on(node, 4, planes, "pingpong", "size=1GB via=b"), 1, 1e-6);
    assert_close(time_on(node, 4, planes, PUT_TO(1), "fail=a.leaf0"), 1, 1e-6);
    assert_close(time_on(node, 4, planes, PUT_TO(1), "fail=b.leaf0@0.25s detection=1s"), 0.25 + 1 + 0.5, 1e-6);
    assert_close(time_on(node, 4, planes, "collective", "size=1GB algorithm=ring fail=a.leaf0"), 1.5, 1e-3);
}

static void a_plane_of_half_the_rate_takes_half_as_much(void **state G_GNUC_UNUSED)
{
    const char *fabrics = "<parts><link name='half' rate='0.5GB/s'/></parts>" SWITCH(
        "a") "<fabric name='b' link='half' switch='s' topology='fat-tree'/>";
    assert_close(time_on(GPU_WITH(TWO_PLANES), 4, fabrics, PUT_TO(1), "seed=1"), 1 / 1.5, 1e-6);
    assert_close(time_on(GPU_WITH(TWO_PLANES), 4, fabrics, "collective", "size=1GB algorithm=ring"), 1.5 / 1.5, 1e-3);
}

static void a_nic_without_a_cable_gets_no_ring(void **state G_GNUC_UNUSED)
{
    const char *fabric = "<fabric name='f' link='l' switch='s' topology='links'><switch name='x'/>"
                         "<cable from='node[0-1].nic0' to='x'/><cable from='node[0-1].nic1' to='x'/></fabric>";
    assert_close(time_on(GPU_WITH("<nic part='n' count='3'/>"), 2, fabric, "collective", "size=1GB algorithm=ring"),
                 0.5, 1e-3);
}

static void nor_does_one_that_is_dead_from_the_start(void **state G_GNUC_UNUSED)
{
    const char *words = "size=1GB algorithm=ring fail=node1.nic0";
    assert_close(time_on(GPU_WITH("<nic part='n' count='4'/>"), 2, SWITCH("a"), "collective", words), 1 / 3.0, 1e-3);
}

static void cables_back_to_back_add_up(void **state G_GNUC_UNUSED)
{
    for (int count = 1; count <= 4; count++) {
        g_autofree char *fabric = g_strdup_printf(
            "<fabric name='f' link='l' topology='links'><cable from='node0' to='node1' count='%d'/></fabric>", count);
        assert_close(time_on(ONE_NIC, 2, fabric, PUT_TO(1), "seed=1"), 1.0 / count, 1e-6);
    }
}

static void a_slower_fabric_is_no_plane(void **state G_GNUC_UNUSED)
{
    const char *fabrics = "<parts><link name='slow' rate='0.1GB/s'/></parts>" SWITCH(
        "a") "<fabric name='b' link='slow' switch='s' topology='fat-tree'/>";
    assert_close(time_on(GPU_WITH(TWO_PLANES), 4, fabrics, PUT_TO(1), "seed=1"), 1, 1e-6);
    const char *thin = SWITCH("a") "<fabric name='b' link='l' switch='s' topology='fat-tree' oversubscription='7'/>";
    assert_close(time_on(GPU_WITH(TWO_PLANES), 28, thin, PUT_TO_ALL, "seed=1"), 27, 1e-6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adaptive_routes_on_a_torus_take_every_exit_that_leads_nearer),
        cmocka_unit_test(static_routes_on_listed_links_are_balanced),
        cmocka_unit_test(hashed_routes_collide_as_the_seed_has_it),
        cmocka_unit_test(a_nic_on_two_leaves_is_no_way_between_them),
        cmocka_unit_test(every_nic_and_plane_carries_its_share),
        cmocka_unit_test(a_plane_is_taken_alone_by_name_or_when_the_other_is_dead),
        cmocka_unit_test(a_plane_of_half_the_rate_takes_half_as_much),
        cmocka_unit_test(a_nic_without_a_cable_gets_no_ring),
        cmocka_unit_test(nor_does_one_that_is_dead_from_the_start),
        cmocka_unit_test(cables_back_to_back_add_up),
        cmocka_unit_test(a_slower_fabric_is_no_plane),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
