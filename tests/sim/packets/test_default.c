/* The back end that rackcast chooses, held to packets. */
#include "models/results/agreement.h"
#include "tests/sim/packets/networks.h"

static struct result *run_on(const char *scenario, const char *words, const char *backend)
{
    g_autofree char *all = g_strdup_printf("%s backend=%s", words, backend);
    return run_of(scenario, all);
}

static bool has_note(const struct result *result, const char *part)
{
    for (guint i = 0; i < result->notes->len; i++)
        if (strstr(result->notes->pdata[i], part))
            return true;
    return false;
}

static void a_victim_is_within_thirty_percent_of_packets(void **state G_GNUC_UNUSED)
{
    int missed_by_fluid = 0;
    for (int seed = 0; seed < seeds(120); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) words = draw_network(random);
        g_string_append_printf(words, " senders=%d", g_rand_int_range(random, 2, 14));
        g_string_append_printf(words, " bytes=%s", ANY(random, "256KiB", "1MiB", "3MiB"));
        g_string_append_printf(words, " victim_bytes=%s", ANY(random, "64", "32KiB", "1MiB"));
        g_string_append_printf(words, " start=%s", ANY(random, "0us", "10us", "50us"));
        g_string_append_printf(words, " to=%d", g_rand_int_range(random, 0, 3));
        owned(result) chosen = run_of(INCAST_AND_VICTIM, words->str);
        owned(result) packets = run_on(INCAST_AND_VICTIM, words->str, "packets");
        owned(result) fluid = run_on(INCAST_AND_VICTIM, words->str, "fluid");
        if (fabs(metric_of(chosen, "victim") / metric_of(packets, "victim") - 1) > 0.3)
            fail_test("%s: the victim takes %g s by default, and %g s as packets", words->str,
                      metric_of(chosen, "victim"), metric_of(packets, "victim"));
        missed_by_fluid += metric_of(fluid, "victim") < 0.7 * metric_of(packets, "victim");
    }
    assert_true(missed_by_fluid > seeds(120) / 4);
}

#define UNIFORM_TRAFFIC                                                                                        \
    "return scenario { run = function(rank) local random = rank:random('peers') "                              \
    "for _ = 1, 2 do rank:spawn(function() for _ = 1, 100 do "                                                 \
    "rank:put(random:integer(0, rank.world.size - 1), '32KiB', { buffer = 'host', local_completion = true }) " \
    "end end) end end }"

static void a_saturated_torus_is_within_twenty_percent_of_packets(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *scenario, *words;
    } cases[] = {
        {"load", "topology=torus dims=8x8 load=1 latency=10ns duration=40us"},
        {UNIFORM_TRAFFIC, "platform=ideal topology=torus dims=8x8 latency=10ns"},
        {"collective", "op=alltoall size=8MiB network=fpga gpus_per_node=1 dims=6x6"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        owned(result) chosen = run_of(cases[i].scenario, cases[i].words);
        owned(result) packets = run_on(cases[i].scenario, cases[i].words, "packets");
        assert_true(results_agree(chosen, packets, 0.2));
    }
}

static void the_report_says_what_carried_the_run(void **state G_GNUC_UNUSED)
{
    const char *tree = "gpus_per_node=1 nodes=32 switch_ports=8";
    owned(result) harmed = run_of(INCAST_AND_VICTIM, tree);
    assert_string_equal(harmed->backend, "packets");
    assert_true(has_note(harmed, "leaf0 -> node0.nic0 is overloaded"));
    owned(result) alone = run_of("traffic", "pattern=incast steps=1 gpus_per_node=1 nodes=32 switch_ports=8");
    assert_string_equal(alone->backend, "fluid");
    assert_false(has_note(alone, "packets"));
    owned(result) asked = run_of("pingpong", "port_buffer=1MiB");
    assert_string_equal(asked->backend, "packets");
    owned(result) large = run_of("train", "model=llama3.1-70b gpus=4096 congestion_control=dcqcn");
    assert_string_equal(large->backend, "fluid");
    assert_true(has_note(large, "too large to try packets"));
    assert_run_fails("train", "model=llama3.1-70b gpus=4096 port_buffer=5000", ERROR_BAD_INPUT, "its full rate needs");
}

static void trains_give_a_victim_the_time_of_single_packets(void **state G_GNUC_UNUSED)
{
    static const char words[] = "gpus_per_node=1 nodes=32 switch_ports=8 senders=12 bytes=%s victim_bytes=%s";
    g_autofree char *small = g_strdup_printf(words, "10MB", "10MB"), *large = g_strdup_printf(words, "10GB", "10GB");
    owned(result) single = run_of(INCAST_AND_VICTIM, small);
    owned(result) in_trains = run_of(INCAST_AND_VICTIM, large);
    assert_true(single->congestion.train == 1 && in_trains->congestion.train > 32);
    assert_close(metric_of(in_trains, "victim"), 1000 * metric_of(single, "victim"), 0.1);
}

static void texts_agree_if_their_numbers_are_near(void **state G_GNUC_UNUSED)
{
    assert_true(texts_agree("took\t1.05e-06 s\n", "took\t9.9e-07 s\n", 0.1));
    assert_false(texts_agree("took 1.3e-06", "took 1.3e-05", 0.1));
    assert_false(texts_agree("late 0", "late 1", 0.1));
    assert_false(texts_agree("a 1", "b 1", 0.1));
    assert_false(texts_agree("1\n", "1\n2\n", 0.1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_victim_is_within_thirty_percent_of_packets),
        cmocka_unit_test(a_saturated_torus_is_within_twenty_percent_of_packets),
        cmocka_unit_test(the_report_says_what_carried_the_run),
        cmocka_unit_test(trains_give_a_victim_the_time_of_single_packets),
        cmocka_unit_test(texts_agree_if_their_numbers_are_near),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
