/* Each mechanism of packets, against its closed form. */
#include "tests/sim/packets/networks.h"

#define RING "platform=ideal topology=torus dims=8 bandwidth=1GB/s backend=packets"
#define TREE "gpus_per_node=1 nodes=32 switch_ports=8 backend=packets"

/* A packet's credit is back after its own time, a hop and the way back. */
static void credits_allow_a_buffer_in_each_round_trip(void **state G_GNUC_UNUSED)
{
    for (int held = 1; held <= 6; held++)
        assert_close(time_of("pingpong", RING " size=10MB latency=2us packet_size=1000 port_buffer=%d", 1000 * held),
                     10e-3 * fmax(1, 5.0 / held), 0.001);
}

/* Poisson arrivals at one link are an M/D/1 queue. */
static void an_open_loop_source_waits_as_queueing_theory_says(void **state G_GNUC_UNUSED)
{
    for (int tenths = 2; tenths <= 8; tenths += 3) {
        double load = tenths / 10.0;
        g_autofree char *words =
            g_strdup_printf(RING " pattern=neighbour size=1000 latency=1us duration=20ms load=%g", load);
        owned(result) result = run_of("load", words);
        assert_close(metric_of(result, "latency"), 1e-6 * (2 + load / (2 * (1 - load))), 0.03);
        assert_close(metric_of(result, "accepted"), load, 0.02);
    }
}

/* Credits allow a fifth of the load, so what arrives at time t was made at t / 5. The last three quarters are measured.
 */
static void past_saturation_latency_grows_with_the_backlog(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of(
        "load", RING " pattern=neighbour size=1000 packet_size=1000 port_buffer=1000 latency=2us load=1 duration=20ms");
    assert_close(metric_of(result, "accepted"), 0.2, 0.01);
    assert_close(metric_of(result, "latency"), 0.8 * 20e-3 * (0.25 + 1) / 2, 0.02);
    assert_run_fails("load", "duration=1ns", ERROR_BAD_INPUT, "no message arrived");
}

static void a_switch_carries_nearly_all_of_a_uniform_load_under_any_control(void **state G_GNUC_UNUSED)
{
    for (const char *const *network = (const char *const[]){"slingshot", "infiniband", "roce", NULL}; *network;
         network++) {
        g_autofree char *words = g_strdup_printf(
            "platform=generic nodes=16 gpus_per_node=1 load=0.9 size=64KiB duration=2ms network=%s", *network);
        owned(result) result = run_of("load", words);
        assert_close(metric_of(result, "accepted"), 0.9, 0.03);
    }
}

/* Node 0 takes a link's rate, and gets half and an even part of the rest from each of the others. Nothing holds up what
 * it sends itself. */
static void a_hot_spot_holds_every_source_to_its_own_pace(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of("load", "nodes=16 pattern=hot-spot hot_share=0.5 load=1 latency=10ns duration=2ms");
    assert_close(metric_of(result, "accepted"), (1 + 1 / (0.5 + 0.5 / 16)) / 16, 0.05);
    assert_non_null(strstr(result->congestion.roots.top->name, "node0.nic0"));
}

static void a_ring_on_one_virtual_channel_deadlocks_and_names_its_cycle(void **state G_GNUC_UNUSED)
{
    assert_run_fails("load", RING " pattern=tornado load=1 virtual_channels=1", ERROR_CANNOT_FINISH,
                     "node6.nic0 -> node7.nic0, virtual channel 0\n  node7.nic0 -> node0.nic0");
    assert_true(time_of("load", RING " pattern=tornado load=1 virtual_channels=2") > 0);
    assert_run_fails("collective", "op=alltoall platform=ideal topology=torus dims=8x2 virtual_channels=1",
                     ERROR_CANNOT_FINISH, "network deadlock");
    assert_run_fails("pingpong", "network=fpga dims=4x4 routing=adaptive virtual_channels=2", ERROR_BAD_INPUT,
                     "needs 3 virtual channels");
}

static double victim_of(const char *words)
{
    g_autofree char *all = g_strdup_printf(TREE " bytes=4MiB %s", words);
    owned(result) result = run_of(INCAST_AND_VICTIM, all);
    return metric_of(result, "victim");
}

/* Behind the same full buffers as 8 senders, it gets as little as each of them. */
static void a_lossless_incast_slows_a_bystander_unless_it_is_kept_apart(void **state G_GNUC_UNUSED)
{
    double alone = victim_of("senders=0");
    assert_true(victim_of("level=0") > 6 * alone);
    assert_true(victim_of("network=roce congestion_control=none port_buffer=60000") > 6 * alone);
    assert_close(victim_of("level=1"), alone, 0.15);
    assert_true(victim_of("congestion_control=nscc") < 1.5 * alone);
}

/* One switch holds a full buffer from each of the 7 senders. */
static void a_small_message_waits_behind_an_incast(void **state G_GNUC_UNUSED)
{
    owned(result) result =
        run_of(INCAST_AND_VICTIM, "platform=ideal nodes=9 senders=7 bytes=100MB victim_bytes=64 to=0 "
                                  "start=1ms latency=0us port_buffer=400KiB");
    assert_close(metric_of(result, "victim"), 7 * 400 * 1024 / 50e9, 0.02);
}

static void a_flag_arrives_after_the_data_before_it(void **state G_GNUC_UNUSED)
{
    const char *flagged = "return scenario { run = function(rank) local peer = (rank.id * 7 + 3) % rank.world.size "
                          "for _ = 1, 10 do local data = rank:iput(peer, '40KB', { buffer = 'host' }) "
                          "rank:put(peer, 1000, { buffer = 'host' }) assert(rank:is_done(data)) end end }";
    assert_true(time_of(flagged, TREE " oversubscription=3") > 0);
    assert_true(time_of(flagged, "network=fpga gpus_per_node=1 dims=4x4x2 routing=adaptive backend=packets") > 0);
}

/* Senders join one by one, and each counts what it gets through in the last 100 ms. */
#define LATECOMERS                                                                                                  \
    "return scenario { run = function(rank) if rank.id == 0 then return end rank:sleep(5e-3 * (rank.id - 1)) "      \
    "local bytes = 0 while rank:now() < 0.2 do rank:put(0, '64KiB', { buffer = 'host', local_completion = true }) " \
    "if rank:now() > 0.1 then bytes = bytes + 65536 end end rank:sample('rate', bytes / 0.1, 'rate') end }"

static void congestion_control_converges_to_fair_shares(void **state G_GNUC_UNUSED)
{
    for (int senders = 2; senders <= 8; senders *= 2)
        for (const char *const *control = (const char *const[]){"dcqcn", "nscc", NULL}; *control; control++) {
            g_autofree char *words = g_strdup_printf(
                "network=roce nic_rate=40Gbps gpus_per_node=0 nodes=%d congestion_control=%s", senders + 1, *control);
            owned(result) result = run_of(LATECOMERS, words);
            const struct metric *rate = result_metric(result, "rate");
            double fair = 5e9 * 4096 / (4096 + 82) / senders;
            assert_true(rate->least > 0.9 * fair && rate->most < 1.1 * fair && rate->value > 0.98 * fair);
            assert_true(result->congestion.marks > 0 && result->congestion.stalled_seconds == 0);
        }
}

static void a_lossy_network_sends_again_what_it_drops(void **state G_GNUC_UNUSED)
{
    static const char lossy[] = "pattern=incast steps=1 size=1MB " TREE " infiniband-link.flow_control=lossy "
                                "infiniband-link.retransmit_timeout=%s";
    g_autofree char *words = g_strdup_printf(lossy, "1s");
    owned(result) result = run_of("traffic", words);
    assert_true(result->congestion.drops > 0 && result->congestion.resent == result->congestion.drops);
    assert_true(result->seconds > 1); /* nothing follows the last packet of a flow to show that it is missing */
}

/* With enough queue pairs every uplink gets an even part of each flow. */
static void queue_pairs_even_out_hashed_routes(void **state G_GNUC_UNUSED)
{
    static const char words[] = "pattern=random steps=1 size=8MB gpus_per_node=1 nodes=32 switch_ports=8 %s backend=%s";
    for (const char *const *backend = (const char *const[]){"fluid", "packets", NULL}; *backend; backend++) {
        double spread = time_of("traffic", words, "routing=adaptive", *backend);
        assert_true(time_of("traffic", words, "routing=hashed", *backend) > 1.9 * spread);
        assert_true(time_of("traffic", words, "routing=hashed queue_pairs=64", *backend) < 1.35 * spread);
    }
}

/* Each group of 8 nodes sends to the next, to which it has one of its 8 cables. */
static void a_dragonfly_goes_round_by_other_groups(void **state G_GNUC_UNUSED)
{
    const char *shift = "return scenario { run = function(rank) "
                        "rank:put((rank.id + 8) % rank.world.size, '4MB', { buffer = 'host' }) end }";
    static const char words[] = "gpus_per_node=1 topology=dragonfly switch_ports=8 nodes=72 routing=%s backend=packets";
    assert_true(time_of(shift, words, "adaptive") < 0.5 * time_of(shift, words, "static"));
}

static void packets_and_copies_share_a_pcie_link(void **state G_GNUC_UNUSED)
{
    const char *both = "return scenario { run = function(rank) if rank.id > 0 then return end "
                       "local put = rank:iput(1, '200MB') rank:copy('d2h', '200MB') rank:wait(put) end }";
    double fluid = time_of(both, "gpus_per_node=1 backend=fluid");
    assert_true(fluid > 1.5 * 200e6 / 50e9);
    assert_close(time_of(both, "gpus_per_node=1 backend=packets"), fluid, 0.02);
}

static void too_many_packets_are_refused_at_once(void **state G_GNUC_UNUSED)
{
    assert_run_fails("pingpong", "size=10TB buffer=host backend=packets", ERROR_BAD_INPUT, "follows at most");
    assert_run_fails("collective", "size=16GiB nodes=512 backend=packets", ERROR_BAD_INPUT, "backend=fluid");
    assert_run_fails("pingpong", "port_buffer=1000", ERROR_BAD_INPUT, "cannot hold a packet of 4124");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(credits_allow_a_buffer_in_each_round_trip),
        cmocka_unit_test(an_open_loop_source_waits_as_queueing_theory_says),
        cmocka_unit_test(past_saturation_latency_grows_with_the_backlog),
        cmocka_unit_test(a_switch_carries_nearly_all_of_a_uniform_load_under_any_control),
        cmocka_unit_test(a_hot_spot_holds_every_source_to_its_own_pace),
        cmocka_unit_test(a_ring_on_one_virtual_channel_deadlocks_and_names_its_cycle),
        cmocka_unit_test(a_lossless_incast_slows_a_bystander_unless_it_is_kept_apart),
        cmocka_unit_test(a_small_message_waits_behind_an_incast),
        cmocka_unit_test(a_flag_arrives_after_the_data_before_it),
        cmocka_unit_test(congestion_control_converges_to_fair_shares),
        cmocka_unit_test(a_lossy_network_sends_again_what_it_drops),
        cmocka_unit_test(queue_pairs_even_out_hashed_routes),
        cmocka_unit_test(a_dragonfly_goes_round_by_other_groups),
        cmocka_unit_test(packets_and_copies_share_a_pcie_link),
        cmocka_unit_test(too_many_packets_are_refused_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
