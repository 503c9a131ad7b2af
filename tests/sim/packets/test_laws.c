/* What holds of packets on any network. */
#include "sim/network/packets/packets.h"
#include "sim/reports/run.h"
#include "tests/sim/packets/networks.h"

#define RANDOM_PUTS                                                                                         \
    "return scenario { run = function(rank) local random, puts = rank:random('puts'), {} "                  \
    "for i = 1, 12 do local peer = random:uniform() < 0.3 and 0 or random:integer(0, rank.world.size - 1) " \
    "rank:sleep(random:exponential(2e-6)) "                                                                 \
    "puts[i] = rank:iput(peer, math.floor(2 ^ random:uniform(0, 21)), "                                     \
    "{ buffer = 'host', service_level = random:integer(0, 1) }) end rank:wait(puts) rank:count('done') end }"

static void audit_buffers(const struct runtime *runtime, void *audit)
{
    *(struct packet_audit *)audit = packets_audit(runtime_network(runtime));
}

static struct result *run_audited(const char *words)
{
    struct packet_audit audit = {0};
    struct result *result = run_watched(RANDOM_PUTS, words, &(struct onlooker){.end = audit_buffers, .data = &audit});
    if (audit.worst_fill > 1 || audit.held != 0 || audit.credits != 0)
        fail_test("%s: a buffer was %g full, %g bytes are left, and %g credits are astray", words, audit.worst_fill,
                  audit.held, audit.credits);
    assert_close(metric_of(result, "done"), result->ranks, 0);
    double blamed = 0;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        blamed += result->critical_path[cause];
    assert_close(blamed, result->seconds, 1e-6);
    return result;
}

static char *report_of(struct result *result)
{
    result->scenario = ""; /* the name of a scratch file */
    json_t *report = run_json(result);
    char *text = json_dumps(report, 0);
    json_decref(report);
    return text;
}

static void nothing_is_lost_no_buffer_overflows_and_credits_come_back(void **state G_GNUC_UNUSED)
{
    int stalled = 0, lossy = 0;
    for (int seed = 0; seed < seeds(60); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) words = g_string_append(draw_network(random), " backend=packets");
        owned(result) result = run_audited(words->str);
        const struct congestion *met = &result->congestion;
        if (strstr(words->str, "efa") ? met->resent != met->drops : met->drops + met->resent > 0)
            fail_test("%s: %g packets were dropped, and %g sent again", words->str, met->drops, met->resent);
        stalled += met->stalled_seconds > 0;
        lossy += met->drops > 0;
    }
    assert_true(stalled > seeds(60) / 3 && lossy > 0);
}

static void the_same_seed_gives_the_same_bytes(void **state G_GNUC_UNUSED)
{
    for (int seed = 0; seed < seeds(10); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1000 + seed);
        g_autoptr(GString) words = g_string_append(draw_network(random), " backend=packets");
        owned(result) first = run_of(RANDOM_PUTS, words->str);
        owned(result) second = run_of(RANDOM_PUTS, words->str);
        g_autofree char *one = report_of(first), *other = report_of(second);
        assert_string_equal(one, other);
    }
}

static void a_lone_adaptive_transfer_takes_ways_that_share_no_link(void **state G_GNUC_UNUSED)
{
    const char *way = "network=fpga gpus_per_node=1 dims=8x8 routing=adaptive peer=27 size=160KiB";
    assert_close(time_of("pingpong", "%s backend=packets", way), time_of("pingpong", "%s backend=fluid", way), 0.02);
}

static void all_arrives_past_a_cable_that_dies_on_the_way(void **state G_GNUC_UNUSED)
{
    static const char *const cases[] = {
        "nodes=16 switch_ports=8 routing=static fail=spine0@20us",
        "nodes=16 switch_ports=8 routing=adaptive fail=leaf0<->spine1@20us",
        "nodes=32 switch_ports=8 routing=hashed planes=2 network=efa fail=spine1@10us",
        "nodes=32 switch_ports=12 topology=dragonfly network=roce fail=leaf0<->leaf1@10us",
        "network=apenet-v5 dims=4x4 fail=node0.nic0<->node1.nic0@100us",
        "network=apenet-v5 dims=4x4 routing=adaptive fail=node0.nic0<->node4.nic0@100us",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *words = g_strdup_printf("gpus_per_node=1 %s backend=packets", cases[i]);
        owned(result) result = run_audited(words);
        assert_close(result->seconds, time_of(RANDOM_PUTS, "gpus_per_node=1 %s backend=fluid", cases[i]), 0.01);
    }
}

static void on_an_idle_network_all_back_ends_agree(void **state G_GNUC_UNUSED)
{
    for (int seed = 0; seed < seeds(100); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(2000 + seed);
        g_autoptr(GString) words = draw_network(random);
        /* On a direct network a fluid splits even one packet over its ways, and packets that choose greedily may
         * meet again on one link. */
        bool is_spread = strstr(words->str, "adaptive") && (strstr(words->str, "fpga") || strstr(words->str, "apenet"));
        g_string_append_printf(words, " size=%.0f", floor(exp2(g_rand_double_range(random, 0, 23))));
        g_string_append_printf(words, " peer=%d", g_rand_int_range(random, 1, 16));
        g_string_append_printf(
            words, " buffer=%s",
            strstr(words->str, "exanest") || strstr(words->str, "node=0") ? "host" : ANY(random, "host", "gpu"));
        double fluid = time_of("pingpong", "%s backend=fluid", words->str);
        for (const char *const *backend = (const char *const[]){"packets", "simgrid", NULL}; *backend; backend++) {
            double other = time_of("pingpong", "%s backend=%s", words->str, *backend);
            if (fabs(other / fluid - 1) > (is_spread ? 0.3 : 0.02))
                fail_test("%s: %g s as a fluid, and %g s on %s", words->str, fluid, other, *backend);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_lost_no_buffer_overflows_and_credits_come_back),
        cmocka_unit_test(the_same_seed_gives_the_same_bytes),
        cmocka_unit_test(a_lone_adaptive_transfer_takes_ways_that_share_no_link),
        cmocka_unit_test(all_arrives_past_a_cable_that_dies_on_the_way),
        cmocka_unit_test(on_an_idle_network_all_back_ends_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
