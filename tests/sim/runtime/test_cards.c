/* What NICs do beyond moving bytes, and disks: each against a closed form. */
#include "tests/support/runs.h"

/* On `ideal`, at 1 GB/s with 1 us between the nodes. */
#define PUT(size, options) EACH_RANK("if rank.id == 0 then rank:put(1, " size ", { " options " }) end")
#define SLOW "bandwidth=1GB/s "

static void translation_delays_a_message_and_limits_a_stream(void **state G_GNUC_UNUSED)
{
    assert_close(time_of(PUT("0", ""), "ideal-nic.translation=2us"), 3e-6, 1e-9);
    assert_close(time_of(PUT("4096000", ""), "ideal-nic.translation=2us ideal-nic.receive_rate=4.096GB/s"),
                 1000 * (2e-6 + 1e-6) + 3e-6, 1e-9);
}

static void pio_spares_the_fetch_and_has_a_rate_of_its_own(void **state G_GNUC_UNUSED)
{
    const char *words = SLOW "ideal-nic.fetch_latency=5us ideal-nic.pio_rate=100MB/s";
    assert_close(time_of(PUT("1000", "buffer = 'host', engine = 'pio'"), "%s", words), 1e-6 + 10e-6, 1e-9);
    assert_close(time_of(PUT("1000", "buffer = 'host', engine = 'dma'"), "%s", words), 1e-6 + 5e-6 + 1e-6, 1e-9);
}

static void blocks_go_at_the_pace_of_their_engine_or_of_the_wire(void **state G_GNUC_UNUSED)
{
    const char *words = SLOW "ideal-nic.post_overhead=1us ideal-nic.descriptor_gap=200ns ideal-nic.stride_gap=20ns";
    assert_close(time_of(PUT("1010", "blocks = 101, engine = 'dma'"), "%s", words), 2e-6 + 100e-6, 1e-9);
    assert_close(time_of(PUT("1010", "blocks = 101, engine = 'chained'"), "%s", words), 2e-6 + 20e-6, 1e-9);
    assert_close(time_of(PUT("1010", "blocks = 101"), "%s", words), 2e-6 + 2e-6, 1e-9);
    assert_close(time_of(PUT("101000", "blocks = 101"), "%s", words), 2e-6 + 101e-6, 1e-9);
}

static void a_filter_reads_all_and_sends_what_it_keeps(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of(PUT("1e5", "scanned = 1e6"), SLOW "ideal-nic.filter_rate=2GB/s");
    assert_close(result->seconds, 1e6 / 2e9 + 1e-6, 1e-6);
    assert_close(g_array_index(result->links, struct link_load, 0).bytes, 1e6, 1e-6); /* the filter */
    assert_close(g_array_index(result->links, struct link_load, 1).bytes, 1e5, 1e-6);
    assert_close(time_of(PUT("1e5", "scanned = 1e6"), "ideal-nic.filter_rate=2GB/s ideal-nic.send_rate=0.5GB/s"),
                 1e6 / 0.5e9 + 1e-6, 1e-6);
}

static void a_card_refuses_what_it_cannot_do(void **state G_GNUC_UNUSED)
{
    assert_run_fails(PUT("8", "engine = 'chained'"), "", ERROR_BAD_INPUT, "lacks that engine");
    assert_run_fails(PUT("8", "engine = 'pio'"), "ideal-nic.pio_rate=1GB/s", ERROR_BAD_INPUT, "host memory");
    assert_run_fails(PUT("8", "blocks = 9"), "", ERROR_BAD_INPUT, "more blocks than bytes");
    assert_run_fails(PUT("8", "blocks = 2, transfer = 'staged'"), "", ERROR_BAD_INPUT, "pack it");
    assert_run_fails(PUT("8", "scanned = 80"), "", ERROR_BAD_INPUT, "does not filter");
    assert_run_fails(PUT("8", "scanned = 4"), "ideal-nic.filter_rate=1GB/s", ERROR_BAD_INPUT, "what is kept");
    assert_run_fails(PUT("8", "blocks = 2"), "platform=generic", ERROR_BAD_INPUT, "need a NIC on the way");
}

static void a_library_stages_large_sends_and_those_from_another_socket(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *words, *same_as;
    } cases[] = {{"gpu_index=2 size=32KiB", "direct"}, {"gpu_index=2 size=33KiB", "staged"}, {"gpu_index=0", "staged"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        static const char format[] = "platform=ha-pacs-tca nodes=2 via=infiniband %s transfer=%s";
        assert_close(time_of("pingpong", format, cases[i].words, "auto"),
                     time_of("pingpong", format, cases[i].words, cases[i].same_as), 1e-12);
    }
}

/* Each round crosses the switch and is summed. Nodes beyond a power of two add a round after. The round before counts
 * only if two of their partners are as far apart as can be, since a node that is late by a round otherwise catches up.
 */
static void nics_reduce_without_their_hosts(void **state G_GNUC_UNUSED)
{
    static const char format[] = "platform=ideal op=barrier algorithm=in-nic ideal-nic.reduce_latency=100ns "
                                 "ideal-nic.send_overhead=50us ideal-nic.latency=3us nodes=%d detail=%s";
    assert_close(time_of("collective", format, 16, "bundles"), 2 * 3e-6 + 4 * 1.1e-6, 1e-6);
    assert_close(time_of("collective", format, 16, "messages"), 2 * 3e-6 + 4 * 1.1e-6, 1e-6);
    assert_close(time_of("collective", format, 19, "bundles"), 2 * 3e-6 + 5 * 1.1e-6, 1e-6);
    assert_close(time_of("collective", format, 31, "bundles"), 2 * 3e-6 + 6 * 1.1e-6, 1e-6);
    assert_run_fails("collective", "algorithm=in-nic", ERROR_BAD_INPUT, "reduce_latency");
}

static void a_side_of_a_torus_can_have_more_cables(void **state G_GNUC_UNUSED)
{
    static const char format[] = "platform=exanest size=64MiB peer=%d side_cables=2x1x1 zynq-bus.rate=100Gbps";
    assert_close(time_of("pingpong", format, 4) / time_of("pingpong", format, 1), 2, 0.001);
    assert_run_fails("pingpong", "platform=exanest side_cables=1x1x1x2", ERROR_BAD_INPUT, "more sides than");
}

#define EXANEST "platform=exanest dims=4x1x1"

static void a_disk_is_shared_by_all_that_use_it(void **state G_GNUC_UNUSED)
{
    assert_close(time_of(EACH_RANK("rank:write(1e9)"), EXANEST), 1, 0.001);
    assert_close(time_of(EACH_RANK("rank:read(1e9)"), EXANEST), 1 / 1.5, 0.001);
    assert_close(time_of(EACH_RANK("rank:write(0)"), EXANEST), 80e-6, 0.01);
    assert_close(time_of(EACH_RANK("rank:wait(rank:iwrite(1e9, { node = 0 }))"), EXANEST), 4, 0.001);
    assert_close(time_of(EACH_RANK("if rank.id == 1 then rank:read(1e9, { node = 0 }) end"), EXANEST),
                 1e9 / (1.25e9 * 256 / 288), 0.001);
}

static void a_write_goes_round_a_broken_cable(void **state G_GNUC_UNUSED)
{
    assert_close(time_of(EACH_RANK("if rank.id == 1 then rank:write(1e9, { node = 0 }) end"),
                         EXANEST " fail=node0.nic0<->node1.nic0@0.5s detection=1s"),
                 2, 0.001);
}

static void a_missing_disk_is_named(void **state G_GNUC_UNUSED)
{
    assert_run_fails(EACH_RANK("rank:write(8)"), "", ERROR_BAD_INPUT, "node 0 has no disk; add a <disk>");
    assert_run_fails(EACH_RANK("rank:read(8, { node = 4 })"), EXANEST, ERROR_BAD_INPUT, "the last is 3");
    assert_run_fails(EACH_RANK("rank:read(8, { disk = 1 })"), EXANEST, ERROR_BAD_INPUT, "has 1, numbered from 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(translation_delays_a_message_and_limits_a_stream),
        cmocka_unit_test(pio_spares_the_fetch_and_has_a_rate_of_its_own),
        cmocka_unit_test(blocks_go_at_the_pace_of_their_engine_or_of_the_wire),
        cmocka_unit_test(a_filter_reads_all_and_sends_what_it_keeps),
        cmocka_unit_test(a_card_refuses_what_it_cannot_do),
        cmocka_unit_test(a_library_stages_large_sends_and_those_from_another_socket),
        cmocka_unit_test(nics_reduce_without_their_hosts),
        cmocka_unit_test(a_side_of_a_torus_can_have_more_cables),
        cmocka_unit_test(a_disk_is_shared_by_all_that_use_it),
        cmocka_unit_test(a_write_goes_round_a_broken_cable),
        cmocka_unit_test(a_missing_disk_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
