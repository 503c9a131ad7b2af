/* The kernels of a transformer, against times measured on an H100. */
#include "tests/support/runs.h"

static void each_kind_is_within_a_tenth_at_the_median(void **state G_GNUC_UNUSED)
{
    static const char *const kinds[] = {"cudnn", "flash2",  "grouped", "linear",     "fp8",
                                        "gate",  "permute", "clamp",   "expert_bias"};
    owned(result) result = run_of("tests/scenarios/kernel_errors.lua", "times=tests/scenarios/h100_kernels.csv");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const struct metric *errors = result_metric(result, kinds[i]);
        assert_non_null(errors);
        print_message("%s: %.0f rows, median %.1f %%, worst %.0f %%\n", kinds[i], errors->count, 100 * errors->p50,
                      100 * errors->most);
        assert_true(errors->p50 < 0.1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_kind_is_within_a_tenth_at_the_median)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
