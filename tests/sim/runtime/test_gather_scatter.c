/* Gather and scatter, against closed forms. test_shortcuts.c holds them to the long way. */
#include "tests/support/runs.h"

#define IDEAL "platform=ideal bandwidth=50GB/s latency=1us "
#define B 50e9
#define L 1e-6
#define EXACT 1e-6

static const char *const ops[] = {"gather", "scatter"};

static const char *algorithm_of(const char *words)
{
    owned(result) result = run_of("collective", words);
    return g_array_index(result->collectives, struct collective_use, 0).algorithm;
}

static void the_roots_link_carries_all_blocks_but_its_own(void **state G_GNUC_UNUSED)
{
    static const int counts[] = {2, 7, 64, 5000};
    for (size_t op = 0; op < G_N_ELEMENTS(ops); op++)
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
            double n = counts[i], seconds = L + 1e9 * (n - 1) / n / B;
            g_autofree char *words = g_strdup_printf(IDEAL "op=%s nodes=%.0f size=1GB root=1", ops[op], n);
            owned(result) result = run_of("collective", words);
            assert_close(result->seconds, seconds, EXACT);
            assert_close(metric_of(result, "algorithm_bandwidth"), 1e9 / seconds, EXACT);
            assert_close(metric_of(result, "bus_bandwidth"), 1e9 / seconds * (n - 1) / n, EXACT);
        }
}

static void a_binomial_tree_has_the_same_bytes_and_a_latency_for_each_level(void **state G_GNUC_UNUSED)
{
    for (size_t op = 0; op < G_N_ELEMENTS(ops); op++)
        assert_close(time_of("collective", IDEAL "op=%s algorithm=binomial nodes=64 size=1MB root=37", ops[op]),
                     6 * L + 1e6 * 63 / 64 / B, EXACT);
    /* Of five, the root takes one block, then two, and then the last rank's. */
    assert_close(time_of("collective", IDEAL "op=gather algorithm=binomial nodes=5 size=5GB"), 4e9 / B, 1e-3);
}

/* Only the root's link carries more than one block. */
static void the_root_is_the_one_that_was_named(void **state G_GNUC_UNUSED)
{
    for (size_t op = 0; op < G_N_ELEMENTS(ops); op++) {
        const char *words = IDEAL "nodes=8 size=8GB slow_link=node5.nic0:50%";
        assert_close(time_of("collective", "%s op=%s root=5", words, ops[op]), 7e9 / (B / 2), 1e-3);
        assert_close(time_of("collective", "%s op=%s root=4", words, ops[op]), 7e9 / B, 1e-3);
    }
    assert_run_fails("collective", IDEAL "nodes=4 op=gather root=4", ERROR_BAD_INPUT, "the last rank is 3");
    assert_run_fails("collective", IDEAL "root=1", ERROR_BAD_INPUT, "root applies only to");
}

static void nccl_sends_straight_and_mpi_takes_a_tree_for_small_blocks(void **state G_GNUC_UNUSED)
{
    assert_string_equal(algorithm_of("op=gather nodes=16 size=1kB"), "direct");
    assert_string_equal(algorithm_of("op=scatter nodes=16 size=1kB buffer=host"), "binomial");
    assert_string_equal(algorithm_of("op=gather nodes=16 size=1kB buffer=host"), "binomial");
    assert_string_equal(algorithm_of("op=gather nodes=16 size=1GB buffer=host"), "direct");
    assert_run_fails("collective", "op=gather algorithm=ring", ERROR_BAD_INPUT, "cannot run this gather");
}

static void a_leaf_of_a_gather_waits_for_no_other(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of(EACH_RANK("if rank.id == 3 then rank:sleep(1) end rank.world:gather('4kB') "
                                            "if rank.id == 1 then rank:count('left', rank:now()) end"),
                                  IDEAL "nodes=4");
    assert_true(metric_of(result, "left") < 2 * L);
    assert_close(result->seconds - 1, L + 1e3 / B, 1e-3);
}

static void every_form_of_the_call_takes_the_same_time(void **state G_GNUC_UNUSED)
{
    const char *scenario = EACH_RANK("local world, gpu, options = rank.world, rank:stream(), { root = 2 } "
                                     "rank:wait(world:igather(4e9, options)) rank:wait(world:iscatter(4e9, options)) "
                                     "world:barrier() gpu:gather(world, 4e9, options) gpu:scatter(world, 4e9, options) "
                                     "gpu:wait()");
    assert_close(time_of(scenario, IDEAL "nodes=4"), 4 * 3e9 / B, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_roots_link_carries_all_blocks_but_its_own),
        cmocka_unit_test(a_binomial_tree_has_the_same_bytes_and_a_latency_for_each_level),
        cmocka_unit_test(the_root_is_the_one_that_was_named),
        cmocka_unit_test(nccl_sends_straight_and_mpi_takes_a_tree_for_small_blocks),
        cmocka_unit_test(a_leaf_of_a_gather_waits_for_no_other),
        cmocka_unit_test(every_form_of_the_call_takes_the_same_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
