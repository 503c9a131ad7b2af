/* The trigger and the farm, against queueing theory and their own limits. */
#include "tests/support/runs.h"

/* One board sends each event alone and at once, and a kernel of 10 us takes it. */
#define ONE_BY_ONE \
    "platform=ideal latency=0us packet_size=1 event_size=1 result_size=0 batch=1 flops=0 kernel_time=10us "

static void a_trigger_of_single_events_is_an_m_d_1_queue(void **state G_GNUC_UNUSED)
{
    for (int tenths = 3; tenths <= 7; tenths += 4) {
        g_autofree char *words = g_strdup_printf(ONE_BY_ONE "buffers=1000 duration=1s rate=%d0kHz", tenths);
        owned(result) result = run_of("trigger", words);
        double load = tenths / 10.0;
        assert_close(metric_of(result, "latency") - 10e-6, 10e-6 * load / (2 * (1 - load)), 0.05);
        assert_close(metric_of(result, "events"), load * 1e5, 0.02);
    }
}

static void with_one_buffer_it_loses_what_erlang_b_says(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of("trigger", ONE_BY_ONE "buffers=1 duration=0.5s rate=50kHz");
    assert_close(metric_of(result, "lost"), 0.5 / (1 + 0.5), 0.03);
}

/* In M/D/1 an event waits, and so takes longer than its kernel, as often as the server is busy. */
static void deadline_misses_are_counted(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of("trigger", ONE_BY_ONE "buffers=1000 duration=0.5s rate=40kHz deadline=10.001us");
    assert_close(metric_of(result, "late") / metric_of(result, "events"), 0.4, 0.03);
}

static void packets_keep_the_rate_whether_they_fill_or_time_out(void **state G_GNUC_UNUSED)
{
    static const char *const frames[] = {"frame=1us", "frame=8us", "frame=1ms"};
    for (size_t i = 0; i < G_N_ELEMENTS(frames); i++) {
        g_autofree char *words = g_strconcat("duration=20ms link=40gbe ", frames[i], NULL);
        owned(result) result = run_of("trigger", words);
        assert_close(metric_of(result, "events"), 2e5, 0.01);
    }
}

static void a_buffer_closes_by_count_or_by_time(void **state G_GNUC_UNUSED)
{
    owned(result) by_time = run_of("trigger", "duration=20ms gather=200us");
    owned(result) by_count = run_of("trigger", "duration=20ms batch=840");
    assert_close(metric_of(by_time, "events_per_batch"), 10e6 * 200e-6, 0.05);
    assert_close(metric_of(by_count, "events_per_batch"), 840, 0.02);
}

static void the_link_and_the_kernel_stack_each_limit_the_rate(void **state G_GNUC_UNUSED)
{
    owned(result) slow_link =
        run_of("trigger", "link=1gbe 1gbe-link.flow_control=pfc 1gbe-link.buffer=8KiB duration=50ms");
    assert_close(metric_of(slow_link, "rate_decided"), 125e6 * 1472 / 1538 / 70, 0.02);
    owned(result) by_socket = run_of("trigger", "card=socket duration=50ms");
    assert_close(metric_of(by_socket, "rate_decided"), 84 / (4 * (2.5e-6 + 1470 / 4e9)), 0.02);
}

/* 18 MHz of 70 B is 5 % more than the link carries. An event is lost with any of its four fragments. */
static void an_overloaded_switch_drops_what_its_link_cannot_carry(void **state G_GNUC_UNUSED)
{
    double excess = 1 - 1.25e9 * 1470 / (1470 + 66) / 70 / 18e6;
    owned(result) over = run_of("trigger", "rate=18MHz duration=200ms");
    assert_close(over->congestion.drops / over->congestion.packets, excess, 0.05);
    double lost = metric_of(over, "dropped_by_network") / metric_of(over, "events");
    assert_true(lost >= excess && lost <= 4 * excess * 1.05);
    owned(result) under = run_of("trigger", "rate=16MHz duration=20ms");
    assert_true(metric_of(under, "dropped_by_network") == 0);
    assert_true(metric_of(over, "latency") > metric_of(under, "latency") + 0.8 * 256 * 1024 / 1.25e9);
}

static void long_gathering_and_slow_gpus_miss_the_deadline(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *words;
        bool meets;
    } cases[] = {{"gather=400us", true},
                 {"gather=1ms batch=20000", false},
                 {"flops=2.6e6", false},
                 {"flops=2.6e6 gpu=h100-pcie", true},
                 {"flops=2.6e6 platform=dgx-h100 nodes=5", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *words = g_strconcat("duration=20ms ", cases[i].words, NULL);
        owned(result) result = run_of("trigger", words);
        assert_int_equal(metric_of(result, "lost") == 0, cases[i].meets);
    }
}

static double erlang_c(int servers, double offered)
{
    double blocked = 1;
    for (int n = 1; n <= servers; n++)
        blocked = offered * blocked / (n + offered * blocked);
    return blocked / (1 - offered / servers * (1 - blocked));
}

static void a_farm_without_gpus_is_an_m_m_c_queue(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of("farm", "platform=ideal nodes=2 cores=2 racks=1 rate=10Hz duration=10000s");
    assert_close(metric_of(result, "wait_for_a_core"), erlang_c(4, 2.5) / (4 / 0.25 - 10), 0.05);
}

/* With cores to spare, requests reach the one GPU at random, and each takes it for 10 ms. */
static void a_shared_gpu_is_an_m_d_1_queue(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of("farm", "platform=ideal nodes=1 cores=64 racks=1 rate=50Hz duration=800s offload=1 "
                                          "variation=0 flops=1e12 request_size=0 answer_size=0");
    assert_close(metric_of(result, "wait_for_the_gpu") - 0.01, 0.01 * 0.5 / (2 * (1 - 0.5)), 0.05);
    assert_close(metric_of(result, "gpu_load"), 0.5, 1e-9);
}

static void gpus_shrink_the_farm_until_they_are_the_limit(void **state G_GNUC_UNUSED)
{
    owned(result) alone = run_of("farm", "");
    owned(result) helped = run_of("farm", "offload=0.4 racks=24 duration=2s");
    owned(result) swamped = run_of("farm", "offload=0.4 racks=24 duration=1s gpus_per_node=1");
    assert_close(metric_of(alone, "cores_needed"), 100e3 * 0.25, 0.03);
    assert_close(metric_of(helped, "cores_needed"), 100e3 * 0.25 * 0.6, 0.05);
    assert_true(metric_of(swamped, "gpu_load") > 1);
    assert_null(result_metric(swamped, "cores_needed"));
}

static void what_cannot_be_run_is_refused(void **state G_GNUC_UNUSED)
{
    assert_run_fails("trigger", "platform=exanest", ERROR_BAD_INPUT, "needs a GPU in node 0");
    assert_run_fails("trigger", "card=socket transfer=direct", ERROR_BAD_INPUT, "cannot be direct");
    assert_run_fails("trigger", "duration=1h", ERROR_BAD_INPUT, "shorter duration");
    assert_run_fails("farm", "servers=0 offload=0.1", ERROR_BAD_INPUT, "needs a node with a GPU");
    assert_run_fails("farm", "duration=1d", ERROR_BAD_INPUT, "give more racks");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trigger_of_single_events_is_an_m_d_1_queue),
        cmocka_unit_test(with_one_buffer_it_loses_what_erlang_b_says),
        cmocka_unit_test(deadline_misses_are_counted),
        cmocka_unit_test(packets_keep_the_rate_whether_they_fill_or_time_out),
        cmocka_unit_test(a_buffer_closes_by_count_or_by_time),
        cmocka_unit_test(the_link_and_the_kernel_stack_each_limit_the_rate),
        cmocka_unit_test(an_overloaded_switch_drops_what_its_link_cannot_carry),
        cmocka_unit_test(long_gathering_and_slow_gpus_miss_the_deadline),
        cmocka_unit_test(a_farm_without_gpus_is_an_m_m_c_queue),
        cmocka_unit_test(a_shared_gpu_is_an_m_d_1_queue),
        cmocka_unit_test(gpus_shrink_the_farm_until_they_are_the_limit),
        cmocka_unit_test(what_cannot_be_run_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
