/* A sequence is its kernels, queued one after another. */
#include "tests/support/runs.h"

#define KERNELS \
    "local list = { { m = 8192, n = 8192, k = 8192, count = 3 }, { bytes = 1e9, count = 2 }, { time = 1e-3 } } "
#define ONE_BY_ONE "rank:gemm(list[1]) rank:kernel(list[2]) rank:kernel(list[3]) "
#define TOGETHER "rank:kernels(rank:sequence(list)) "
#define BESIDE "rank:stream():all_reduce(rank.world, 2e10) "
#define TIMED "rank:default_stream():wait() rank:sample('done', rank:now())"

static double done_at(const char *scenario)
{
    owned(result) result = run_of(scenario, "platform=dgx-h100 gpus=8");
    return metric_of(result, "done");
}

static void it_takes_as_long_alone_and_beside_a_collective(void **state G_GNUC_UNUSED)
{
    double alone = done_at(EACH_RANK(KERNELS TOGETHER TIMED)),
           beside = done_at(EACH_RANK(KERNELS BESIDE TOGETHER TIMED));
    assert_close(alone, done_at(EACH_RANK(KERNELS ONE_BY_ONE TIMED)), 1e-3);
    assert_close(beside, done_at(EACH_RANK(KERNELS BESIDE ONE_BY_ONE TIMED)), 1e-3);
    assert_true(beside > 1.05 * alone);
    assert_close(done_at(EACH_RANK(KERNELS "rank:sample('done', (rank:sequence(list):time()))")), alone, 0.005);
}

static void its_last_kernel_waits_to_be_launched(void **state G_GNUC_UNUSED)
{
    assert_close(done_at(EACH_RANK("rank:kernels(rank:sequence { { time = 1e-3, count = 10, host = 0.1 } }) " TIMED)),
                 10 * 0.1 + 1e-3, 1e-4);
}

static void a_product_never_passes_the_peak(void **state G_GNUC_UNUSED)
{
    assert_close(
        done_at(EACH_RANK("rank:sample('done', rank:gemm_time { m = 1e4, n = 1e4, k = 1e4, efficiency = 2 })")),
        2e12 / 989e12, 1e-9);
}

static void estimates_work_before_and_after_the_run(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of("return scenario { platform = 'ideal', "
                                  "setup = function(_, cluster) return cluster end, "
                                  "run = function(rank) rank.world:all_gather(4e9) end, "
                                  "report = function(result, _, cluster) "
                                  "result:metric('ring', cluster.world:estimate('all_gather', 4e9)) "
                                  "result:metric('kernel', cluster:kernel_time { time = 2 }) end }",
                                  "nodes=4 bandwidth=1GB/s latency=0s");
    assert_close(metric_of(result, "ring"), 3, 1e-6);
    assert_close(metric_of(result, "kernel"), 2, 0);
}

static void mistakes_are_named(void **state G_GNUC_UNUSED)
{
    assert_run_fails(EACH_RANK("rank:kernels(rank:sequence {})"), "", ERROR_BAD_INPUT, "needs a kernel");
    assert_run_fails(EACH_RANK("rank:sequence { { m = 1, flops = 1 } }"), "", ERROR_BAD_INPUT, "flops");
    assert_run_fails(EACH_RANK("rank:kernels {}"), "", ERROR_BAD_INPUT, "sequence expected");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_takes_as_long_alone_and_beside_a_collective),
        cmocka_unit_test(its_last_kernel_waits_to_be_launched),
        cmocka_unit_test(a_product_never_passes_the_peak),
        cmocka_unit_test(estimates_work_before_and_after_the_run),
        cmocka_unit_test(mistakes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
