/* What `train` does with all that the user leaves out. */
#include "tests/support/runs.h"

#define EXPERTS "model=mixtral-8x7b experts=32 layers=8 pp=2 ep=32 global_batch=64 platform=gb200-nvl72 "

static const char *text_of(const struct result *result, const char *name) { return result_metric(result, name)->text; }

static void the_software_is_the_same_on_any_gpu_and_number(void **state G_GNUC_UNUSED)
{
    const char *job = "model=gpt2-1.5b global_batch=64 platform=dgx-a100";
    assert_close(time_of("train", "%s gpus=1", job) / time_of("train", "%s gpus=2", job), 2, 0.03);
    owned(result) old = run_of("train", "model=gpt2-1.5b global_batch=8 platform=generic gpu=v100-sxm gpus=1");
    owned(result) recent = run_of("train", "model=gpt2-1.5b global_batch=8 platform=dgx-b200 gpus=8");
    assert_string_equal(text_of(old, "stack"), text_of(recent, "stack"));
}

static void restating_a_preset_changes_nothing(void **state G_GNUC_UNUSED)
{
    static const char *const values[] = {
        "tp=4", "pp=4", "cp=2", "ep=1", "tp=4 pp=4", "virtual_stages=5", "dp=2", "layers=80", "seq=8192 kv_heads=8"};
    const char *job = "model=llama3.1-70b global_batch=16";
    double preset = time_of("train", "%s", job), larger = time_of("train", "%s gpus=128", job);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        assert_close(time_of("train", "%s %s", job, values[i]), preset, 0);
    assert_close(time_of("train", "%s gpus=128 tp=4", job), larger, 0);
    assert_close(time_of("train", "%s nodes=7 pp=4 cp=2", job), time_of("train", "%s nodes=7", job), 0);
}

static void a_preset_gives_way_to_fewer_gpus(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of("train", "model=llama3.1-70b tp=8 pp=2 gpus=16 global_batch=4");
    assert_contains(text_of(result, "layout"), "tp=8 pp=2 cp=1 dp=1");
}

/* A twentieth of the memory is kept free. */
static char *with_room_for(const char *job, double bytes)
{
    return g_strdup_printf("%s h100-sxm.memory=%.0f", job, bytes / 0.95);
}

/* One layer fewer, and it would not fit. */
static void the_least_is_recomputed_that_fits(void **state G_GNUC_UNUSED)
{
    const char *job = "layers=8 hidden=4096 heads=32 seq=16384 gpus=1 global_batch=1 gradients=bf16";
    g_autofree char *selective = g_strconcat(job, " recompute=selective", NULL),
                    *full = g_strconcat(job, " recompute=full", NULL);
    owned(result) none = run_of("train", job);
    owned(result) some = run_of("train", selective);
    owned(result) all = run_of("train", full);
    g_autofree char *less = with_room_for(job, some->gpu_memory + 1000),
                    *tight = with_room_for(job, all->gpu_memory + 0.55 * (some->gpu_memory - all->gpu_memory));
    owned(result) cheaply = run_of("train", less);
    owned(result) half = run_of("train", tight);
    assert_string_equal(text_of(none, "recompute"), "none");
    assert_string_equal(text_of(cheaply, "recompute"), "selective");
    assert_string_equal(text_of(half, "recompute"), "selective, and 50 % of the layers");
    assert_close(half->seconds, (some->seconds + all->seconds) / 2, 1e-3);
}

/* NVLink-C2C carries part of the activations unnoticed, and PCIe is left to the network. */
static void a_superchip_offloads_before_it_recomputes(void **state G_GNUC_UNUSED)
{
    const char *job =
        "model=llama3.1-70b tp=1 pp=1 cp=1 gpus=64 global_batch=128 micro_batch=2 sharding=zero3 precision=fp8";
    g_autofree char *on_grace = g_strconcat(job, " platform=gb200-nvl72", NULL),
                    *on_pcie = g_strconcat(job, " platform=dgx-b200", NULL);
    owned(result) grace = run_of("train", on_grace);
    owned(result) pcie = run_of("train", on_pcie);
    assert_string_equal(text_of(grace, "recompute"), "none");
    assert_true(metric_of(grace, "offloaded") > 0);
    assert_close(grace->seconds, time_of("train", "%s gb200.memory=1TB", on_grace), 0.005);
    assert_null(result_metric(pcie, "offloaded"));
    assert_contains(text_of(pcie, "recompute"), "selective");
}

static void every_preset_runs_on_the_stock_servers(void **state G_GNUC_UNUSED)
{
    static const char *const presets[] = {"gpt2-1.5b global_batch=8",         "megatron-22b global_batch=1",
                                          "gpt3-175b global_batch=128",       "turing-530b global_batch=280",
                                          "megatron-1t global_batch=384",     "llama3.1-8b global_batch=4",
                                          "llama3.1-70b global_batch=16",     "llama3.1-405b",
                                          "mixtral-8x7b global_batch=128",    "mixtral-8x22b global_batch=128",
                                          "qwen3-32b global_batch=64",        "qwen3-30b-a3b global_batch=32",
                                          "qwen3-235b-a22b global_batch=128", "deepseek-v3 global_batch=2048",
                                          "kimi-k2 global_batch=2048",        "gpt-oss-120b global_batch=64"};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(presets); i++)
        assert_true(time_of("train", "model=%s platform=%s", presets[i / 2], i % 2 ? "dgx-a100" : "dgx-h100") > 0);
}

/* With every expert group in one rack, the all-to-alls take what they do in a job of one rack. */
static void groups_stay_inside_nvlink_domains(void **state G_GNUC_UNUSED)
{
    owned(result) one_rack = run_of("train", EXPERTS "gpus=64");
    static const struct {
        const char *words;
        int nodes;
    } sizes[] = {{"gpus=128", 34}, {"nodes=32", 32}, {"nodes=36", 36}, {"gpus=128 nodes=36", 36}};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *words = g_strconcat(EXPERTS, sizes[i].words, NULL);
        owned(result) result = run_of("train", words);
        assert_int_equal(result->ranks, 128);
        assert_int_equal(result->nodes, sizes[i].nodes);
        assert_close(metric_of(result, "exposed_expert"), metric_of(one_rack, "exposed_expert") / 2, 0.01);
    }
    owned(result) straddling = run_of("train", EXPERTS "gpus=128 segment=1");
    assert_int_equal(straddling->nodes, 32);
    assert_true(metric_of(straddling, "exposed_expert") > metric_of(one_rack, "exposed_expert"));
}

static void a_users_file_keeps_its_size(void **state G_GNUC_UNUSED)
{
    g_autofree char *path = scratch_file(
        "XXXXXX.xml", "<platform format='1' extends='dgx-h100'><nodes type='node' count='13'/></platform>");
    static const struct {
        const char *scenario, *words;
        int nodes, ranks;
    } cases[] = {
        {"train", "model=llama3.1-70b", 13, 96}, {"train", "model=llama3.1-70b dp=2", 8, 64}, {"copy", "seed=1", 1, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *words = g_strdup_printf("platform=%s %s", path, cases[i].words);
        owned(result) result = run_of(cases[i].scenario, words);
        assert_int_equal(result->nodes, cases[i].nodes);
        assert_int_equal(result->ranks, cases[i].ranks);
    }
    g_unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_software_is_the_same_on_any_gpu_and_number),
        cmocka_unit_test(restating_a_preset_changes_nothing),
        cmocka_unit_test(a_preset_gives_way_to_fewer_gpus),
        cmocka_unit_test(the_least_is_recomputed_that_fits),
        cmocka_unit_test(a_superchip_offloads_before_it_recomputes),
        cmocka_unit_test(every_preset_runs_on_the_stock_servers),
        cmocka_unit_test(groups_stay_inside_nvlink_domains),
        cmocka_unit_test(a_users_file_keeps_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
