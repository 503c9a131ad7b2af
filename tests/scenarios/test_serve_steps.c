/* What the steps of an inference server take, against closed forms. */
#include "tests/scenarios/serving.h"

#define ALONE "concurrency=1 requests=2 "

static void a_decode_step_reads_the_weights_and_the_cache_once(void **state G_GNUC_UNUSED)
{
    double weights = 2 * (layer_weights + head_weights), cache = token_bytes * (30000 + 100);
    const char *load = IDEAL ALONE "ideal-gpu.fp32=100PFLOPS input_tokens=30000 output_tokens=200";
    assert_close(served("tpot", "%s", load), (weights + cache) / 1e12, 0.002);
    assert_close(served("tpot", "%s kv_precision=fp8 fp8_cache_speed=1", load), (weights + cache / 2) / 1e12, 0.002);
    assert_close(served("tpot", "%s precision=fp8", load), (weights - layer_weights + cache) / 1e12, 0.002);
}

/* Half of gpt-oss's 36 layers keep only 128 tokens. */
static void a_window_spares_its_layers_the_context(void **state G_GNUC_UNUSED)
{
    const char *load = IDEAL ALONE "ideal-gpu.fp32=100PFLOPS model=gpt-oss-120b tp=1 output_tokens=2";
    assert_close(served("tpot", "%s input_tokens=101000", load) - served("tpot", "%s input_tokens=1000", load),
                 1e5 * 18 * 2 * 8 * 64 * 2 / 1e12, 0.002);
}

/* Qwen3-30B has 48 layers of 128 experts, of which a token takes 8. */
static void only_the_experts_that_get_a_token_are_read(void **state G_GNUC_UNUSED)
{
    const char *load = IDEAL "ideal-gpu.fp32=100PFLOPS model=qwen3-30b-a3b tp=1 expert_skew=0.01 input_tokens=1 "
                             "output_tokens=20 start=together";
    double expert = 48 * 3 * 2048 * 768 * 2 / 1e12, touched = 128 * (1 - pow(1 - 8.0 / 128, 16));
    assert_close(served("tpot", "%s concurrency=16", load) - served("tpot", "%s concurrency=1", load),
                 (touched - 8) * expert, 0.01);
}

/* Attention is causal, in blocks of 128, and each score has two products of depth 128. */
static void a_prompt_takes_its_flops_less_those_of_a_cached_prefix(void **state G_GNUC_UNUSED)
{
    const char *load =
        IDEAL ALONE "ideal-gpu.memory_bandwidth=10000TB/s ideal-gpu.exp_rate=100PFLOPS input_tokens=4096";
    double token = 2 * layer_weights / 1e14, score = 32 * 32 * 4 * 128 / 1e14;
    assert_close(served("ttft", "%s", load), 4096 * token + score * 4096 * (4096 + 128) / 2, 0.002);
    assert_close(served("ttft", "%s prefix_hit=75%%", load), 1024 * token + score * 1024 * (3072 + (1024 + 128) / 2.0),
                 0.002);
    assert_close(served("ttft", "%s step_tokens=512", load), served("ttft", "%s", load), 0.002);
}

static void the_host_adds_to_a_step_unless_it_overlaps(void **state G_GNUC_UNUSED)
{
    const char *load = ALONE "output_tokens=20 token_time=0s";
    double gpu = served("tpot", "%s schedule_time=0s", load);
    assert_close(served("tpot", "%s schedule_time=2ms overlapped=no", load), gpu + 2e-3, 1e-3);
    assert_close(served("tpot", "%s schedule_time=2ms overlapped=yes", load), gpu, 1e-3);
    assert_close(served("tpot", "%s schedule_time=20ms overlapped=yes", load), 20e-3, 1e-3);
}

static void without_graphs_the_host_launches_each_kernel(void **state G_GNUC_UNUSED)
{
    const char *load = ALONE "output_tokens=20 token_time=0s schedule_time=0s";
    assert_close(served("tpot", "%s launch_time=1ms", load), served("tpot", "%s launch_time=0s", load), 1e-9);
    assert_close(served("tpot", "%s launch_time=2ms cuda_graphs=no", load),
                 2 * served("tpot", "%s launch_time=1ms cuda_graphs=no", load), 1e-6);
}

/* The embedding and each half of a layer end in an all-reduce, of which a GPU sends 2 (n - 1) / n. */
static void tensor_parallelism_sums_twice_a_layer(void **state G_GNUC_UNUSED)
{
    assert_close(served("tpot", IDEAL INSTANT_GPU ALONE "bandwidth=10MB/s tp=4 input_tokens=1 output_tokens=9"),
                 65 * 2 * 4096 * 1.5 / 1e7, 0.01);
}

/* Each rank's token goes to 8 experts and back, three quarters of them on other GPUs. */
static void tokens_cross_the_network_to_their_experts(void **state G_GNUC_UNUSED)
{
    assert_close(served("tpot", IDEAL INSTANT_GPU "bandwidth=10MB/s model=qwen3-30b-a3b attention_dp=4 concurrency=4 "
                                                  "start=together input_tokens=1 output_tokens=9"),
                 48 * 2 * 8 * 2 * 2048 * 0.75 / 1e7, 0.01);
}

/* Each stage reads half the weights, and two batches keep both busy. The last also has the head. */
static void a_pipeline_has_a_batch_in_each_stage(void **state G_GNUC_UNUSED)
{
    const char *load = IDEAL "ideal-gpu.fp32=100PFLOPS bandwidth=10TB/s pp=2 input_tokens=1 output_tokens=50";
    assert_close(served("tpot", "%s concurrency=1", load), 2 * (layer_weights + head_weights) / 1e12, 0.003);
    assert_close(served("tpot", "%s concurrency=2", load), 2 * (layer_weights + 2 * head_weights) / 1e12, 0.01);
}

/* Four chunks take seven turns to pass four stages. */
static void a_prompts_chunks_follow_each_other_through_a_pipeline(void **state G_GNUC_UNUSED)
{
    const char *load = IDEAL ALONE "ideal-gpu.memory_bandwidth=10000TB/s bandwidth=10TB/s input_tokens=512 "
                                   "step_tokens=128 output_tokens=1";
    assert_close(served("ttft", "%s pp=4", load) / served("ttft", "%s", load), 7.0 / 16, 0.01);
}

/* Each of the 65 all-reduces has at least one trip through the network. */
static void ranks_on_different_nodes_get_no_direct_all_reduce(void **state G_GNUC_UNUSED)
{
    const char *load = "tp=2 replicas=8 concurrency=8 requests=8 output_tokens=20 overlapped=yes";
    assert_true(served("tpot", "%s placement=spread", load) > served("tpot", "%s", load) + 65 * 5e-6);
}

#define POOLS IDEAL INSTANT_GPU "bandwidth=1GB/s input_tokens=1000 output_tokens=2 "

static void a_cache_crosses_the_network_before_the_first_token(void **state G_GNUC_UNUSED)
{
    double one = 1000 * token_bytes / 1e9;
    assert_close(served("ttft", POOLS ALONE "prefill_workers=1"), one, 1e-3);
    assert_close(served("requests_per_second", POOLS "concurrency=40 prefill_workers=4"), 1 / one, 0.03);
    assert_close(served("requests_per_second", POOLS "concurrency=40 prefill_workers=4 decode_workers=4"), 4 / one,
                 0.15);
}

/* DeepSeek-V3 keeps 576 values a layer, on every tensor-parallel rank. */
static void a_latent_cache_is_sent_to_each_gpu(void **state G_GNUC_UNUSED)
{
    assert_close(served("kv_transferred", POOLS ALONE "model=deepseek-v3 prefill_tp=1 decode_tp=4"),
                 2 * 4 * 1000 * 61 * 576 * 2, 1e-9);
}

/* A request's cache and its 39 steps of all-to-alls each bring 61 MB to the two decode GPUs. Their links carry both, so
 * the rate is half of what either would allow alone. The all-to-alls are as large as the fuller rank's, which costs a
 * little more. */
static void caches_and_all_to_alls_share_their_links(void **state G_GNUC_UNUSED)
{
    double cache = 624 * 48 * 2 * 4 * 128 * 2, exchanged = 39 * 48 * 2 * 8 * 2 * 2048 / 2.0;
    double rate = served("requests_per_second",
                         IDEAL INSTANT_GPU "bandwidth=1GB/s model=qwen3-30b-a3b prefill_tp=1 prefill_workers=2 "
                                           "decode_attention_dp=2 concurrency=200 input_tokens=624 output_tokens=40");
    double most = 2e9 / (cache + exchanged);
    assert_true(rate <= most && rate > 0.9 * most);
}

static void kernels_are_near_those_measured(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *kind;
        double limit;
    } kinds[] = {{"gemm_bf16", 0.1},        {"gemm_fp8", 0.12}, {"experts_bf16", 0.25},
                 {"attention_cudnn", 0.15}, {"layer", 0.05},    {"power", 0.12}};
    static const char *const gpus[] = {"h100", "h200"};
    for (size_t g = 0; g < G_N_ELEMENTS(gpus); g++) {
        g_autofree char *words =
            g_strdup_printf("gpu=%s-sxm times=tests/scenarios/%s_decode_kernels.csv", gpus[g], gpus[g]);
        owned(result) result = run_of("tests/scenarios/inference_kernel_errors.lua", words);
        for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
            const struct metric *errors = result_metric(result, kinds[i].kind);
            assert_non_null(errors);
            print_message("%s, %s: %.0f rows, median %.1f %%, worst %.0f %%\n", gpus[g], kinds[i].kind, errors->count,
                          100 * errors->p50, 100 * errors->most);
            assert_true(errors->p50 < kinds[i].limit);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_decode_step_reads_the_weights_and_the_cache_once),
        cmocka_unit_test(a_window_spares_its_layers_the_context),
        cmocka_unit_test(only_the_experts_that_get_a_token_are_read),
        cmocka_unit_test(a_prompt_takes_its_flops_less_those_of_a_cached_prefix),
        cmocka_unit_test(the_host_adds_to_a_step_unless_it_overlaps),
        cmocka_unit_test(without_graphs_the_host_launches_each_kernel),
        cmocka_unit_test(tensor_parallelism_sums_twice_a_layer),
        cmocka_unit_test(tokens_cross_the_network_to_their_experts),
        cmocka_unit_test(a_pipeline_has_a_batch_in_each_stage),
        cmocka_unit_test(a_prompts_chunks_follow_each_other_through_a_pipeline),
        cmocka_unit_test(ranks_on_different_nodes_get_no_direct_all_reduce),
        cmocka_unit_test(a_cache_crosses_the_network_before_the_first_token),
        cmocka_unit_test(a_latent_cache_is_sent_to_each_gpu),
        cmocka_unit_test(caches_and_all_to_alls_share_their_links),
        cmocka_unit_test(kernels_are_near_those_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
