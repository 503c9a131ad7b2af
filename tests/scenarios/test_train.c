#include "tests/scenarios/training.h"

/* On `ideal` nothing but the kernels takes time, and those take the same on every stage. */
#define PLAIN                                                                                                     \
    "platform=ideal bandwidth=1000000TB/s latency=0s layers=16 hidden=2048 heads=16 vocab=1 stack=megatron-2022 " \
    "gpu_spread=0 " ONLY_PRODUCTS

/* Narayanan et al., arXiv:2104.04473: the bubble is (pp - 1) / (virtual_stages x microbatches) of the work. */
static void the_bubble_is_that_of_the_schedule(void **state)
{
    (void)state;
    for (int chunks = 1; chunks <= 4; chunks *= 2) {
        g_autofree char *words = g_strdup_printf(PLAIN "pp=4 global_batch=8 virtual_stages=%d", chunks);
        owned(result) result = run_of("train", words);
        assert_close(phase_of(result, "pipeline") / phase_of(result, "compute"), 3.0 / (8 * chunks), 0.01);
    }
}

static void presets_have_their_published_sizes(void **state)
{
    (void)state;
    assert_close(figure_of("model=llama3.1-8b global_batch=4", "parameters"), 8.03e9, 0.001);
    assert_close(figure_of("model=Llama3.1-70B global_batch=8", "parameters"), 70.55e9, 0.001);
    assert_close(figure_of("model=gpt3-175b global_batch=8 gpus=64 recompute=full", "parameters"), 174.6e9, 0.001);
    assert_close(figure_of("model=mixtral-8x7b global_batch=64", "parameters"), 46.7e9, 0.001);

    /* As their makers count them. */
    static const struct {
        const char *name;
        double billions;
    } open[] = {{"llama3.1-405b", 405.85},   {"qwen3-32b", 32.76},    {"qwen3-30b-a3b", 30.53},
                {"qwen3-235b-a22b", 235.09}, {"deepseek-v3", 671.03}, {"gpt-oss-120b", 116.83},
                {"kimi-k2", 1026.4}};
    for (size_t i = 0; i < G_N_ELEMENTS(open); i++) {
        g_autofree char *words = g_strdup_printf(
            "model=%s gpus=1 global_batch=1 platform=generic gpus_per_node=1 h100-sxm.memory=100TB", open[i].name);
        assert_close(figure_of(words, "parameters"), open[i].billions * 1e9, 0.0002);
    }
}

/* Rajbhandari et al., arXiv:1910.02054: 16 bytes a parameter, of which the stages shard 12, 14 and all. */
static void each_stage_of_zero_shards_more(void **state)
{
    (void)state;
    double parameters = figure_of(PLAIN "dp=8 sharding=none", "parameters"),
           whole = figure_of(PLAIN "dp=8 sharding=none", NULL);
    assert_close(whole - figure_of(PLAIN "dp=8 sharding=zero1", NULL), 12 * parameters * 7 / 8, 1e-6);

    /* DeepSpeed has the gradient of one matrix whole, and with stage 3 the weights of two. */
    double matrix = 2.0 * 2048 * 8192;
    assert_close(whole - figure_of(PLAIN "dp=8 sharding=zero2", NULL), 14 * parameters * 7 / 8 - matrix, 1e-6);
    assert_close(whole - figure_of(PLAIN "dp=8 sharding=zero3", NULL), 16 * parameters * 7 / 8 - 3 * matrix, 1e-6);
    assert_close(whole - figure_of(PLAIN "dp=8 sharding=zero1 shards=2", NULL), 12 * parameters / 2, 1e-6);
    assert_close(figure_of(PLAIN "dp=8 sharding=none gradients=fp32", NULL) - whole, 2 * parameters, 1e-6);
}

/* Korthikanti et al., arXiv:2205.05198: a layer keeps s b h (34 + 5 a s / h) bytes. */
static void activations_are_those_of_megatron(void **state)
{
    (void)state;
    double one = figure_of(PLAIN "dp=1 micro_batch=1", NULL), two = figure_of(PLAIN "dp=1 micro_batch=2", NULL);
    assert_close(two - one, 16 * 2048.0 * 2048 * (34 + 5 * 16) + 4 * 2048.0 * 2048, 0.001);
}

/* For each token and element of the hidden size, in a layer of `job`. */
static double kept_in_a_layer(const char *job)
{
    double memory[2][2];
    for (int deeper = 0; deeper < 2; deeper++)
        for (int larger = 0; larger < 2; larger++) {
            g_autofree char *words =
                g_strdup_printf("%s hidden=2048 heads=16 gpus=1 layers=%d micro_batch=%d", job, 4 + deeper, 1 + larger);
            memory[deeper][larger] = figure_of(words, NULL);
        }
    return (memory[1][1] - memory[1][0] - memory[0][1] + memory[0][0]) / (2048.0 * 2048);
}

/* Of a GPT layer's 16 tensors' worth, the inputs of the four products are 1 + 1 + 1 + 4. Attention's output is kept
 * wide as well, and the others follow a norm or the activation. */
static void narrow_formats_and_recomputation_keep_less(void **state G_GNUC_UNUSED)
{
    assert_close(kept_in_a_layer("recompute=none"), 32, 1e-9);
    assert_close(kept_in_a_layer("recompute=none precision=fp8"), 32 - 7 + 2, 1e-9);
    assert_close(kept_in_a_layer("recompute=none precision=fp4 platform=dgx-b200"), 32 - 7 * (2 - 9 / 16.0) + 2, 1e-9);
    assert_close(kept_in_a_layer("recompute=selective"), 32 - 2 * 6, 1e-9);
    assert_close(kept_in_a_layer("recompute=full"), 2, 1e-9);
    assert_close(kept_in_a_layer("recompute=none offload=0.25"), 24, 1e-9);
}

/* Megatron's own split of Llama 3.1 405B counts the embedding and the head as a layer each. */
static void uneven_stages_spare_the_ends(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"model=llama3.1-405b gpus=1024 virtual_stages=8 global_batch=128", "7 8 8 8 8 8 8 8 8 8 8 8 8 8 8 7"},
        {"stack=nanotron layers=6 hidden=1024 heads=8 pp=4 virtual_stages=2", "1 2 2 1"},
        {PLAIN "pp=4 first_layers=1 last_layers=3", "1 6 6 3"},
        {"layers=10 hidden=1024 heads=8 seq=1 vocab=24576 pp=2 stack=nanotron",
         "6 4"}}; /* its head is two layers' work */
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        owned(result) result = run_of("train", cases[i][0]);
        assert_string_equal(result_metric(result, "stage_layers")->text, cases[i][1]);
    }
}

static void a_layout_that_does_not_fit_is_refused(void **state)
{
    (void)state;
    assert_run_fails("train", "model=llama3.1-70b tp=2 gpus=8", ERROR_CANNOT_FINISH, "out of GPU memory");
    assert_run_fails("train", "model=llama3.1-405b gpus=8192 recompute=none", ERROR_CANNOT_FINISH, "recompute=auto");
    assert_run_fails("train", "tp=3 gpus=24", ERROR_BAD_INPUT, "tp=3 must divide");
    assert_run_fails("train", "tp=4 gpus=6", ERROR_BAD_INPUT, "does not make up the 6 GPUs");
    assert_run_fails("train", "gpus=8 global_batch=5", ERROR_BAD_INPUT, "a multiple of dp x micro_batch");
    assert_run_fails("train", "hidden=1024", ERROR_BAD_INPUT, "give all of layers=");
    assert_run_fails("train", "platform=dgx-a100 precision=fp8", ERROR_BAD_INPUT, "has no fp8");
    assert_run_fails("train", "model=llama3.1-405b gpus=256 offload=1 global_batch=256 micro_batch=8",
                     ERROR_CANNOT_FINISH, "out of host memory");
    assert_run_fails("train", "precision=mxfp8", ERROR_BAD_INPUT, "h100-sxm has no mxfp8");
    assert_run_fails("train", "gpus=8 shards=3", ERROR_BAD_INPUT, "shards=3 must divide");
    assert_run_fails("train", "first_layers=2", ERROR_BAD_INPUT, "need a pipeline");
    assert_run_fails("train", PLAIN "pp=4 first_layers=15", ERROR_BAD_INPUT, "leave 1 layers for the other 3 chunks");
}

/* With no overlap, the gradients' all-reduce is all that data parallelism adds. */
static void gradients_cross_the_network_once(void **state)
{
    (void)state;
    const char *job =
        "platform=ideal bandwidth=1GB/s latency=0s layers=16 hidden=2048 heads=16 dp=8 sharding=none dp_overlap=0";
    assert_close(figure_of(job, "exposed_data"), 2 * figure_of(job, "parameters") * 2 * 7 / 8 / 1e9, 0.001);
    g_autofree char *wide = g_strconcat(job, " gradients=fp32", NULL);
    assert_close(figure_of(wide, "exposed_data"), 2 * figure_of(job, "exposed_data"), 0.001);
}

static void steps_take_the_same_time_each(void **state)
{
    (void)state;
    const char *job = "layers=8 hidden=4096 heads=32 tp=2 pp=2 gpus=16 global_batch=32";
    assert_close(time_of("train", "%s steps=10", job), 10 * time_of("train", "%s", job), 0.005);
}

/* Young: with checkpoints and restarts far shorter than the MTBF M, save every sqrt(2 C M), and lose sqrt(2 C / M) + R
 * / M. */
static void goodput_agrees_with_young_and_daly(void **state)
{
    (void)state;
    owned(result) result =
        run_of("train", PLAIN "dp=4 tokens=1e9 node_mtbf=4000000s checkpoint_time=50s restart_time=100s");
    assert_close(metric_of(result, "checkpoint_interval"), sqrt(2 * 50 * 1e6), 0.005);
    assert_close(1 - metric_of(result, "goodput"), sqrt(2 * 50 / 1e6) + 100 / 1e6, 0.01);
    assert_close(metric_of(result, "job_time"),
                 1e9 / metric_of(result, "tokens_per_second") / metric_of(result, "goodput"), 1e-4);
}

/* Where failures are too frequent for that, against a count of drawn ones. */
static void goodput_agrees_with_drawn_failures(void **state)
{
    (void)state;
    owned(result) result = run_of("train", PLAIN "dp=4 node_mtbf=4000s checkpoint_time=100s restart_time=300s");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double interval = metric_of(result, "checkpoint_interval"), kept = 0, elapsed = 0;
    for (int i = 0; i < 200000; i++) {
        double life = -1000 * log(1 - g_rand_double(random));
        kept += interval * floor(fmax(0, life - 300) / (interval + 100));
        elapsed += life;
    }
    assert_close(metric_of(result, "goodput"), kept / elapsed, 0.01);
}

static void a_width_that_equals_the_hidden_size_is_no_special_case(void **state G_GNUC_UNUSED)
{
    double times[3];
    for (int i = 0; i < 3; i++)
        times[i] = time_of("train", "layers=8 hidden=4096 heads=32 ffn=%d tp=4 gpus=4 global_batch=8 precision=fp8",
                           16380 + 4 * i);
    assert_close(times[1], (times[0] + times[2]) / 2, 1e-3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bubble_is_that_of_the_schedule),
        cmocka_unit_test(presets_have_their_published_sizes),
        cmocka_unit_test(each_stage_of_zero_shards_more),
        cmocka_unit_test(activations_are_those_of_megatron),
        cmocka_unit_test(narrow_formats_and_recomputation_keep_less),
        cmocka_unit_test(uneven_stages_spare_the_ends),
        cmocka_unit_test(a_layout_that_does_not_fit_is_refused),
        cmocka_unit_test(gradients_cross_the_network_once),
        cmocka_unit_test(steps_take_the_same_time_each),
        cmocka_unit_test(goodput_agrees_with_young_and_daly),
        cmocka_unit_test(goodput_agrees_with_drawn_failures),
        cmocka_unit_test(a_width_that_equals_the_hidden_size_is_no_special_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
