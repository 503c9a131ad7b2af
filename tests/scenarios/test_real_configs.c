/* The config.json files that the models' makers publish. */
#include "tests/scenarios/configs.h"

#define MODELS DATA "models/"
#define GATED "mlp='swiglu', tied=false, "
#define LLAMA GATED "kv_heads=8, head_size=128, vocab=128256, context=131072, "
#define QWEN GATED "head_size=128, vocab=151936, context=40960, qk_norm=true, "
#define DEEPSEEK                                                                                         \
    GATED "layers=61, hidden=7168, head_size=192, ffn=2048, top_k=8, shared_ffn=2048, dense_ffn=18432, " \
          "latent={query_rank=1536, kv_rank=512, rotary=64, value_size=128}, "

static void dense_models_have_their_published_shapes(void **state G_GNUC_UNUSED)
{
    assert_file_has_shape(MODELS "llama3.1-8b.json", LLAMA "layers=32, hidden=4096, heads=32, ffn=14336");
    assert_file_has_shape(MODELS "llama3.1-70b.json", LLAMA "layers=80, hidden=8192, heads=64, ffn=28672");
    assert_file_has_shape(MODELS "llama3.1-405b.json", LLAMA "layers=126, hidden=16384, heads=128, ffn=53248");
    assert_file_has_shape(MODELS "qwen3-32b.json", QWEN "layers=64, hidden=5120, heads=64, kv_heads=8, ffn=25600");
}

static void models_with_experts_have_their_published_shapes(void **state G_GNUC_UNUSED)
{
    assert_file_has_shape(MODELS "qwen3-30b-a3b.json",
                          QWEN "layers=48, hidden=2048, heads=32, kv_heads=4, experts=128, top_k=8, ffn=768");
    assert_file_has_shape(MODELS "qwen3-235b-a22b.json",
                          QWEN "layers=94, hidden=4096, heads=64, kv_heads=4, experts=128, top_k=8, ffn=1536");
    assert_file_has_shape(MODELS "deepseek-v3.json",
                          DEEPSEEK "heads=128, kv_heads=128, experts=256, dense_layers=3, vocab=129280, "
                                   "context=163840, expert_groups=8, top_groups=4, mtp_layers=1");
    assert_file_has_shape(MODELS "kimi-k2.json",
                          DEEPSEEK "heads=64, kv_heads=64, experts=384, dense_layers=1, vocab=163840, context=131072");
    assert_file_has_shape(
        MODELS "gpt-oss-120b.json",
        GATED "layers=36, hidden=2880, heads=64, kv_heads=8, head_size=64, experts=128, top_k=4, "
              "ffn=2880, vocab=201088, context=131072, window=128, full_every=2, biases=true, clamped=true");
}

static void each_trains_as_its_preset_does(void **state G_GNUC_UNUSED)
{
    static const char *const names[] = {"llama3.1-8b", "llama3.1-70b",  "llama3.1-405b",
                                        "qwen3-32b",   "qwen3-30b-a3b", "qwen3-235b-a22b",
                                        "deepseek-v3", "kimi-k2",       "gpt-oss-120b"};
    const char *job = "gpus=16 pp=2 virtual_stages=1 global_batch=16 dispatch=deepep h100-sxm.memory=10TB";
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_close(time_of("train", "model=" MODELS "%s.json %s", names[i], job),
                     time_of("train", "model=%s %s", names[i], job), 1e-12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_models_have_their_published_shapes),
        cmocka_unit_test(models_with_experts_have_their_published_shapes),
        cmocka_unit_test(each_trains_as_its_preset_does),
    };
    return g_file_test(MODELS, G_FILE_TEST_IS_DIR) ? cmocka_run_group_tests(tests, NULL, NULL) : EXIT_SKIPPED;
}
