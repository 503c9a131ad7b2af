/* The names of checkpoints. */
#include "sim/studies/model_ids.h"
#include "tests/support/runs.h"

static const char *or_none(const char *text) { return text ? text : "none"; }

static const struct {
    const char *id, *preset, *precision;
} names[] = {
    {"meta-llama/Llama-3.3-70B-Instruct", "llama3.1-70b"},
    {"/models/Meta-Llama-3.1-8B-Instruct/", "llama3.1-8b"},
    {"amd/Llama-3.1-405B-Instruct-FP8-KV", "llama3.1-405b", "fp8"},
    {"nvidia/DeepSeek-R1-FP4", "deepseek-v3", "fp4"},
    {"nvidia/DeepSeek-R1-0528-NVFP4-v2", "deepseek-v3", "fp4"},
    {"deepseek-ai/DeepSeek-V3.1", "deepseek-v3"},
    {"deepseek-ai/DeepSeek-R1-Distill-Llama-70B", "llama3.1-70b"},
    {"Qwen/Qwen3-32B", "qwen3-32b"},
    {"Qwen/Qwen3-32B-AWQ-fp16", "qwen3-32b"},
    {"Qwen/Qwen3-235B-A22B-Instruct-2507-FP8", "qwen3-235b-a22b", "fp8"},
    {"mistralai/Mixtral-8x7B-Instruct-v0.1", "mixtral-8x7b"},
    {"openai/gpt-oss-120b", "gpt-oss-120b"},
    {"/fp8/kimi-k2", "kimi-k2"},
    {"deepseek-ai/DeepSeek-R1-Distill-Qwen-32B"},
    {"deepseek-ai/DeepSeek-R1-0528-Qwen3-8B"},
    {"deepseek-ai/DeepSeek-V3.2"},
    {"meta-llama/Llama-2-70b-hf"},
    {"someone/Llama-3.1-8B-Instruct-eagle"},
    {"openai/gpt-oss-20b"},
    {"mine-bf16", NULL, "bf16"},
    {"mine-fp8-fp4"},
    {""},
};

static void a_name_gives_only_what_is_certain(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_string_equal(or_none(model_id_preset(names[i].id)), or_none(names[i].preset));
        assert_string_equal(or_none(model_id_precision(names[i].id)), or_none(names[i].precision));
    }
}

static void every_preset_exists(void **state G_GNUC_UNUSED)
{
    g_autofree char *presets = NULL;
    assert_true(g_file_get_contents("scenarios/lib/transformer_presets.lua", &presets, NULL, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].preset)
            assert_contains(presets, names[i].preset);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_name_gives_only_what_is_certain),
                                       cmocka_unit_test(every_preset_exists)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
