/* The stream processors of cards, against closed forms. */
#include "tests/support/runs.h"

/* On `ideal`, with cables of 1 GB/s and 1 us between the nodes. */
#define CARDS(rate) "bandwidth=1GB/s ideal-nic.filter_rate=" rate
#define PUT_TO(peer, size, options) EACH_RANK("if rank.id == 0 then rank:put(" peer ", " size ", { " options " }) end")
#define PUT(size, options) PUT_TO("1", size, options)

#define WEIGHTS 1e-6 /* are floats */

static void the_fabric_carries_what_leaves_the_senders_card(void **state G_GNUC_UNUSED)
{
    assert_close(time_of(PUT("1e6", "filter = 'sender', output = 1e5"), CARDS("100GB/s")), 101e-6, WEIGHTS);
    assert_close(time_of(PUT("1e6", "filter = 'sender', output = 3e6"), CARDS("100GB/s")), 3001e-6, WEIGHTS);
    assert_close(time_of(PUT("1e6", "filter = 'receiver', output = 1e5"), CARDS("100GB/s")), 1001e-6, WEIGHTS);
    assert_close(time_of(PUT("1e6", "filter = 'receiver', output = 3e6"), CARDS("100GB/s")), 1001e-6, WEIGHTS);
}

static void the_receivers_node_carries_what_comes_out(void **state G_GNUC_UNUSED)
{
    static const char words[] = CARDS("100GB/s") " ideal-nic.receive_rate=0.5GB/s";
    assert_close(time_of(PUT("1e6", "filter = 'receiver', output = 3e6"), "%s", words), 6001e-6, WEIGHTS);
    assert_close(time_of(PUT("1e6", "filter = 'receiver', output = 6e5"), "%s", words), 1201e-6, WEIGHTS);
}

static void a_filter_takes_its_latency_and_the_longer_side(void **state G_GNUC_UNUSED)
{
    static const char words[] = CARDS("100MB/s") " ideal-nic.filter_latency=7us";
    assert_close(time_of(PUT("1000", "filter = 'receiver'"), "%s", words), 10e-6 + 8e-6, WEIGHTS);
    assert_close(time_of(PUT("1000", "filter = 'receiver', output = 1"), "%s", words), 10e-6 + 8e-6, WEIGHTS);
    assert_close(time_of(PUT("1000", "filter = 'sender', output = 4000"), "%s", words), 40e-6 + 8e-6, WEIGHTS);
    assert_close(time_of(PUT("1000", ""), "%s", words), 2e-6, WEIGHTS);
}

static void streams_in_and_out_share_one_filter(void **state G_GNUC_UNUSED)
{
    static const char scenario[] = EACH_RANK("if rank.id == 0 then rank:put(1, 1e5, { scanned = 1e6 }) "
                                             "else rank:put(0, 1e6, { filter = 'receiver' }) end");
    assert_close(time_of(scenario, CARDS("100MB/s") " nodes=4"), 4 * 1e6 / 100e6 + 1e-6, WEIGHTS);
}

static void a_get_is_filtered_where_its_data_leaves(void **state G_GNUC_UNUSED)
{
    assert_close(time_of(EACH_RANK("if rank.id == 0 then rank:get(1, 1e6, { filter = 'sender', output = 1e5 }) end"),
                         CARDS("100GB/s")),
                 102e-6, WEIGHTS);
}

static void the_receive_gets_what_comes_out(void **state G_GNUC_UNUSED)
{
    static const char scenario[] =
        EACH_RANK("if rank.id == 0 then rank:send(1, 1000, { filter = 'receiver', output = 10 }) "
                  "else rank:count('got', (select(2, rank:recv(0, 10)))) end");
    owned(result) result = run_of(scenario, CARDS("1GB/s") " nodes=2");
    assert_close(metric_of(result, "got"), 10, 0);
}

static void a_filter_draws_its_power_while_it_works(void **state G_GNUC_UNUSED)
{
    owned(result) cold = run_of(PUT("1e9", "filter = 'receiver'"), CARDS("4GB/s"));
    owned(result) warm = run_of(PUT("1e9", "filter = 'receiver'"), CARDS("4GB/s") " ideal-nic.filter_power=20W");
    assert_close(warm->joules - cold->joules, 20 * 0.25, WEIGHTS);
}

/* A ring of 8 cards, with cables of 1 GB/s and 1 us and no other cost. */
static const char ring[] =
    "<platform format='1'><parts>"
    "<link name='cable' rate='1GB/s' latency='1us'/><link name='bus'/><cpu name='host'/>"
    "<nic name='card' host_link='bus' filter_rate='100GB/s'/></parts>"
    "<node name='node'><cpu part='host'><nic part='card'/></cpu></node><nodes type='node' count='8'/>"
    "<fabric name='ring' link='cable' topology='torus' dims='8'/></platform>";

static struct result *run_on_ring(const char *scenario, const char *words, GError **error)
{
    g_autofree char *path = scratch_file("XXXXXX.xml", ring), *all = g_strdup_printf("platform=%s%s", path, words);
    struct result *result = error ? try_run(scenario, all, error) : run_of(scenario, all);
    g_unlink(path);
    return result;
}

static double time_on_ring(const char *scenario, const char *words)
{
    owned(result) result = run_on_ring(scenario, words, NULL);
    return result->seconds;
}

static void a_card_on_the_way_changes_the_size_for_the_cables_after_it(void **state G_GNUC_UNUSED)
{
    static const char tenth[] = PUT_TO("3", "1e6", "filter_node = 1, output = 1e5");
    assert_close(time_on_ring(tenth, ""), 1e-3 + 3e-6, WEIGHTS);
    assert_close(time_on_ring(tenth, " slow_link=node0.nic0->node1.nic0:0.05"), 20e-3 + 3e-6, WEIGHTS);
    assert_close(time_on_ring(tenth, " slow_link=node1.nic0->node2.nic0:0.05"), 2e-3 + 3e-6, WEIGHTS);
    assert_close(time_on_ring(PUT_TO("3", "1e6", "filter_node = 2, output = 4e6"), ""), 4e-3 + 3e-6, WEIGHTS);
}

static void a_card_off_the_way_costs_the_hops_to_it(void **state G_GNUC_UNUSED)
{
    assert_close(time_on_ring(PUT("1000", "filter_node = 3"), ""), 1e-6 + (3 + 2) * 1e-6, WEIGHTS);
    assert_close(time_on_ring(PUT("1000", "filter_node = 0, output = 100"), ""), 0.1e-6 + 1e-6, WEIGHTS);
}

static void streams_that_pass_through_share_the_card(void **state G_GNUC_UNUSED)
{
    static const char crossing[] =
        EACH_RANK("if rank.id == 0 or rank.id == 2 then rank:put(2 - rank.id, 1e6, { filter_node = 1 }) end");
    assert_close(time_on_ring(crossing, " card.filter_rate=0.5GB/s"), 4e-3 + 2e-6, WEIGHTS);
}

static void a_dead_card_filters_nothing(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    owned(result) result = run_on_ring(PUT_TO("2", "1e9", "filter_node = 1"), " fail=node1@0.5s detection=1ms", &error);
    assert_error(error, "by way of node 1");
}

static void what_cannot_be_filtered_is_refused(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *scenario, *words, *message;
    } cases[] = {
        {PUT("8", "filter = 'receiver'"), "", "the card of node 1 does not filter; give ideal-nic a filter_rate"},
        {PUT("8", "filter_node = 2"), CARDS("1GB/s") " nodes=3", "pass nothing on"},
        {PUT("8", "filter_node = 3"), CARDS("1GB/s") " nodes=3", "there is no node 3"},
        {PUT("8", "filter = 'sender', output = 0"), CARDS("1GB/s"), "at least 1 byte"},
        {PUT("8", "filter = 'sender', transfer = 'staged'"), CARDS("1GB/s"), "a staged transfer"},
        {PUT("8", "output = 4"), CARDS("1GB/s"), "say which card"},
        {PUT("8", "filter = 'sender', filter_node = 0"), CARDS("1GB/s"), "give filter or filter_node"},
        {PUT("8", "filter = 'receiver', scanned = 80"), CARDS("1GB/s"), "scanned alone"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_run_fails(cases[i].scenario, cases[i].words, ERROR_BAD_INPUT, cases[i].message);
}

/* 70 B an event, three times as large after the card. */
static void a_triggers_first_stage_is_limited_by_the_card_or_the_gpu(void **state G_GNUC_UNUSED)
{
    owned(result) card =
        run_of("trigger", "duration=50ms first_stage=card stage_growth=3 nanet-nic.filter_rate=1GB/s link=apelink");
    assert_close(metric_of(card, "rate_decided"), 1e9 / (3 * 70), 0.03);
    owned(result) gpu = run_of("trigger", "duration=50ms first_stage=gpu stage_flops=5e5 flops=1e6 stage_kept=0.5");
    assert_close(metric_of(gpu, "rate_decided"), 3.95e12 * 0.75 / (5e5 + 0.5 * 1e6), 0.03);
}

/* Each of 4 ranks sends its 3.2 MB to the 3 others. */
static void a_hub_prunes_every_tree(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("tree-code", "prune=hub peach2-nic.filter_rate=1GB/s"), 12 * 3.2e6 / 1e9, 0.01);
    assert_close(time_of("tree-code", "prune=nic peach2-nic.filter_rate=1GB/s"), 3 * 3.2e6 / 1e9, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fabric_carries_what_leaves_the_senders_card),
        cmocka_unit_test(the_receivers_node_carries_what_comes_out),
        cmocka_unit_test(a_filter_takes_its_latency_and_the_longer_side),
        cmocka_unit_test(streams_in_and_out_share_one_filter),
        cmocka_unit_test(a_get_is_filtered_where_its_data_leaves),
        cmocka_unit_test(the_receive_gets_what_comes_out),
        cmocka_unit_test(a_filter_draws_its_power_while_it_works),
        cmocka_unit_test(a_card_on_the_way_changes_the_size_for_the_cables_after_it),
        cmocka_unit_test(a_card_off_the_way_costs_the_hops_to_it),
        cmocka_unit_test(streams_that_pass_through_share_the_card),
        cmocka_unit_test(a_dead_card_filters_nothing),
        cmocka_unit_test(what_cannot_be_filtered_is_refused),
        cmocka_unit_test(a_triggers_first_stage_is_limited_by_the_card_or_the_gpu),
        cmocka_unit_test(a_hub_prunes_every_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
