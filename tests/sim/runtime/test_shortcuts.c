/* Each shortcut, held to the long way. */
#include "models/collectives/methods.h"
#include "tests/support/runs.h"

static void assert_agrees_with(double quick, const char *scenario, const char *words, const char *detail,
                               double tolerance)
{
    double slow = time_of(scenario, "%s detail=%s", words, detail);
    if (fabs(quick - slow) > tolerance * slow)
        fail_test("%s: %g s by default, and %g s with detail=%s", words, quick, slow, detail);
}

static void assert_details_agree(const char *scenario, const char *words, const char *detail, double tolerance)
{
    assert_agrees_with(time_of(scenario, "%s", words), scenario, words, detail, tolerance);
}

static bool compare_if_it_runs(const char *words)
{
    g_autoptr(GError) error = NULL;
    owned(result) result = try_run("collective", words, &error);
    if (result)
        assert_agrees_with(result->seconds, "collective", words, "messages", 0.02);
    else
        assert_error(error, "cannot run this");
    return result;
}

static void every_algorithm_agrees_with_its_messages(void **state)
{
    (void)state;
    static const char *const clusters[] = {
        "platform=ideal nodes=1",
        "platform=ideal nodes=3",
        "platform=ideal nodes=6",
        "platform=ideal nodes=7",
        "platform=ideal nodes=9",
        "platform=ideal topology=torus dims=4x3x2",
        "platform=dgx-h100 nodes=1",
        "platform=dgx-h100 nodes=3",
        "gpus_per_node=4 gpu_link=nvlink nics_per_node=2 nodes=5",
        "platform=quong dims=2x2x2",
        "platform=exanest nodes=16",
    };
    static const char *const sizes[] = {"5", "300kB", "16MiB"};
    for (const struct algorithm *const *algorithm = algorithms; *algorithm; algorithm++) {
        int ran = 0;
        for (size_t c = 0; c < G_N_ELEMENTS(clusters); c++)
            for (int op = 0; op < COLLECTIVE_OP_COUNT; op++)
                for (size_t s = 0; s < G_N_ELEMENTS(sizes); s++) {
                    g_autofree char *words = g_strdup_printf("%s algorithm=%s op=%s size=%s", clusters[c],
                                                             (*algorithm)->name, collective_op_names[op], sizes[s]);
                    if (!compare_if_it_runs(words))
                        break;
                    ran++;
                }
        if (ran == 0)
            fail_test("%s never ran", (*algorithm)->name);
    }
}

#define SHARING(first, second)                                                                                     \
    "return scenario { run = function(rank) local a, b = rank.world, rank.world:duplicate('b') rank:wait(a:" first \
    ", b:" second ") end }"

static void two_collectives_that_share_links_agree(void **state)
{
    (void)state;
    static const char *const pairs[] = {
        SHARING("iall_reduce('256MiB', { algorithm = 'ring' })", "iall_gather('128MiB')"),
        SHARING("iall_reduce('256MiB', { algorithm = 'tree' })", "iall_reduce('64MiB', { algorithm = 'ring' })"),
        SHARING("iall_to_all('64MiB')", "ireduce_scatter('256MiB')"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        assert_details_agree(pairs[i], "platform=ideal nodes=12", "messages", 0.1);
        assert_details_agree(pairs[i], "platform=dgx-h100 nodes=3", "messages", 0.1);
    }
}

/* The slow link holds the ring back, which leaves the bystander the rest of a link that they share, less the steps
 * by which its rank can run ahead of the slow one: at most one for each rank between them. */
static void a_bystander_beside_a_slow_ring_agrees(void **state)
{
    (void)state;
    const char *scenario = EACH_RANK("local ring = rank.world:iall_reduce('256MiB', { algorithm = 'ring' }) "
                                     "if rank.id == 4 then rank:put(5, '1GiB') rank:count('bystander', rank:now()) end "
                                     "rank:wait(ring)");
    owned(result) quick = run_of(scenario, "nodes=8 slow_link=node1.nic0:25%");
    owned(result) slow = run_of(scenario, "nodes=8 slow_link=node1.nic0:25% detail=messages");
    assert_close(quick->seconds, slow->seconds, 0.1);
    assert_close(metric_of(quick, "bystander"), metric_of(slow, "bystander"), 0.1);
    assert_true(metric_of(quick, "bystander") >= GiB / (0.75 * 50e9));
    assert_true(metric_of(quick, "bystander") <= (GiB + 3 * 32 * MiB) / (0.75 * 50e9));
}

static void collectives_in_a_row_take_as_long_as_one_by_one(void **state)
{
    (void)state;
    const char *counted = EACH_RANK("rank:stream():all_gather(rank.world, '8MiB', { count = 5 }) rank:synchronize()");
    const char *looped = EACH_RANK(
        "local gpu = rank:stream() for _ = 1, 5 do gpu:all_gather(rank.world, '8MiB') end rank:synchronize()");
    assert_close(time_of(counted, "platform=dgx-h100"), time_of(looped, "platform=dgx-h100"), 1e-6);
    assert_details_agree(counted, "platform=dgx-h100", "messages", 0.02);
}

#define SMALL "layers=8 hidden=4096 heads=32 global_batch=64 "

static void replicas_agree_with_all_ranks_and_keep_each_fault(void **state)
{
    (void)state;
    static const char *const jobs[] = {
        SMALL "tp=4 pp=2 virtual_stages=2 gpus=128",
        SMALL "tp=8 pp=4 gpus=256 topology=fat-tree switch_ports=16 oversubscription=3 routing=static",
        SMALL "tp=2 cp=2 gpus=64 sharding=zero3 recompute=full",
        SMALL "tp=2 experts=16 ep=8 gpus=64 sharding=zero2",
        SMALL "tp=8 pp=2 gpus=64 platform=dgx-a100 network=roce routing=hashed",
        SMALL "tp=4 pp=2 gpus=64 platform=generic nics_per_node=2",
        SMALL "tp=1 pp=2 platform=generic gpus_per_node=1 network=fpga dims=4x4x2",
    };
    static const char *const faults[] = {"seed=1", "slow_gpu=21:30%", "slow_link=node5.nic0:1%"};
    for (size_t j = 0; j < G_N_ELEMENTS(jobs); j++) {
        double healthy = time_of("train", "%s", jobs[j]);
        for (size_t f = 0; f < G_N_ELEMENTS(faults); f++) {
            g_autofree char *words = g_strjoin(" ", jobs[j], faults[f], NULL);
            double quick = time_of("train", "%s", words);
            assert_agrees_with(quick, "train", words, "ranks", 0.01);
            if (f > 0 && quick < 1.02 * healthy)
                fail_test("%s: the fault costs nothing", words);
        }
    }
    assert_details_agree("train", SMALL "tp=8 pp=2 gpus=128 fail=node11.nic2@20ms detection=50ms", "ranks", 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_algorithm_agrees_with_its_messages),
        cmocka_unit_test(two_collectives_that_share_links_agree),
        cmocka_unit_test(a_bystander_beside_a_slow_ring_agrees),
        cmocka_unit_test(collectives_in_a_row_take_as_long_as_one_by_one),
        cmocka_unit_test(replicas_agree_with_all_ranks_and_keep_each_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
