/* Mixtures of experts in training. */
#include "tests/scenarios/training.h"

#define MIXTURE "layers=4 hidden=4096 ffn=4096 heads=32 vocab=1 experts=16 top_k=4 gpu_spread=0 "
#define IDEAL "platform=ideal latency=0s dp_overlap=0 " MIXTURE

/* A rank's tokens, each once, in 16 bits. */
static const double stream = 2.0 * 2048 * 4096, layers = 4;

static void tokens_go_and_come_in_each_direction(void **state G_GNUC_UNUSED)
{
    double one = 4 * stream * 7 / 8 / 1e9;
    assert_close(figure_of(IDEAL "bandwidth=1GB/s ep=8", "exposed_expert"), layers * 4 * one, 1e-3);
    assert_close(figure_of(IDEAL "bandwidth=1GB/s ep=8 precision=fp8 ideal-gpu.fp8=1PFLOPS", "exposed_expert"),
                 layers * 3 * one, 1e-3);
    assert_close(figure_of(IDEAL "bandwidth=1GB/s ep=8 recompute=full", "exposed_expert"), layers * 6 * one, 1e-3);
}

/* Eight GPUs hold two experts each, whatever tensor parallelism does to attention, and send half the tokens. */
static void experts_fold_over_tensor_parallelism(void **state G_GNUC_UNUSED)
{
    const char *folded = IDEAL "bandwidth=1GB/s ep=8 tp=2 gpus=8";
    assert_close(figure_of(folded, "exposed_expert"), layers * 4 * 2 * stream * 7 / 8 / 1e9, 1e-3);
    double expert = 2 * 4096.0 * 4096;
    assert_close(figure_of(IDEAL "tp=2 gpus=8 ep=2 sharding=none gradients=bf16 recompute=full", NULL) -
                     figure_of(IDEAL "tp=2 gpus=8 ep=8 sharding=none gradients=bf16 recompute=full", NULL),
                 16 * layers * (8 - 2) * expert, 1e-6);
    assert_run_fails("train", IDEAL "tp=2 gpus=8 ep=16", ERROR_BAD_INPUT, "ep=16 must divide the 8 GPUs of a stage");
}

/* A token misses a GPU if its 4 experts are among the 14 of the others: C(14, 4) / C(16, 4). */
static void deepep_sends_a_token_once_to_each_gpu(void **state G_GNUC_UNUSED)
{
    const char *job = MIXTURE "gpus=8 ep=8 micro_batch=16";
    g_autofree char *deepep = g_strconcat(job, " dispatch=deepep", NULL);
    assert_close(figure_of(deepep, "exposed_expert") / figure_of(job, "exposed_expert"), 8 * (1 - 1001.0 / 1820) / 4,
                 0.01);
}

/* Only the first forward pass and the last backward one have no other beside them. */
static void all_to_alls_hide_behind_the_other_microbatch(void **state G_GNUC_UNUSED)
{
    const char *job = IDEAL "bandwidth=400GB/s ep=8 global_batch=80";
    g_autofree char *overlapped = g_strconcat(job, " ep_overlap=yes", NULL);
    assert_close(figure_of(overlapped, "exposed_expert"), figure_of(job, "exposed_expert") / 10, 0.01);
    assert_true(figure_of(overlapped, NULL) > figure_of(job, NULL));
    assert_close(time_of("train", IDEAL "bandwidth=10MB/s ep=8 global_batch=80 ep_overlap=yes sharding=none"),
                 time_of("train", IDEAL "bandwidth=10MB/s ep=8 global_batch=80 sharding=none"), 0.005);
}

/* Against the busiest of 8 ranks with 2 experts each, in drawn loads. */
static void all_wait_for_the_busiest_rank(void **state G_GNUC_UNUSED)
{
    enum { DRAWS = 20000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double sum = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        double most = 0;
        for (int rank = 0; rank < 8; rank++) {
            double load = 0;
            for (int expert = 0; expert < 2; expert++)
                load += 1 + 0.3 * sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
            most = fmax(most, load / 2);
        }
        sum += most;
    }
    assert_close(figure_of(IDEAL "bandwidth=1GB/s ep=8 expert_skew=0.3", "exposed_expert") /
                     figure_of(IDEAL "bandwidth=1GB/s ep=8", "exposed_expert"),
                 sum / DRAWS, 0.01);
}

/* Tensor parallelism's ranks then hold copies of the experts, though data parallelism has one. */
static void copies_of_experts_sum_their_gradients(void **state G_GNUC_UNUSED)
{
    double bytes = 2 * layers * 16 * 2 * 4096.0 * 4096;
    assert_close(figure_of(IDEAL "bandwidth=1GB/s tp=4 etp=1 sharding=none", "exposed_data"), 2 * bytes * 3 / 4 / 1e9,
                 1e-3);
}

static void a_group_that_outgrows_a_rack_is_halved(void **state G_GNUC_UNUSED)
{
    const char *job =
        "model=qwen3-30b-a3b layers=4 platform=gb200-nvl72 gpus=128 global_batch=128 ep=128 dispatch=deepep";
    assert_close(time_of("train", "%s", job), time_of("train", "%s segment=64", job), 0);
}

static void a_rack_of_nvlink_is_ahead_of_servers_for_wide_experts(void **state G_GNUC_UNUSED)
{
    const char *job = "model=deepseek-v3 precision=mxfp8 gpus=256 pp=4 virtual_stages=4 global_batch=1024";
    assert_true(time_of("train", "%s platform=dgx-b200", job) > 1.5 * time_of("train", "%s platform=gb200-nvl72", job));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_go_and_come_in_each_direction),
        cmocka_unit_test(experts_fold_over_tensor_parallelism),
        cmocka_unit_test(deepep_sends_a_token_once_to_each_gpu),
        cmocka_unit_test(all_to_alls_hide_behind_the_other_microbatch),
        cmocka_unit_test(all_wait_for_the_busiest_rank),
        cmocka_unit_test(copies_of_experts_sum_their_gradients),
        cmocka_unit_test(a_group_that_outgrows_a_rack_is_halved),
        cmocka_unit_test(a_rack_of_nvlink_is_ahead_of_servers_for_wide_experts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
