/* A profiled step on more GPUs, on another network and on another GPU. */
#include "tests/sim/frontends/traces/pytorch/writing.h"

#define TRACE "trace=t.json latency=0s algorithm=ring cpu_scale=0" UNCHANGED
#define HOOK "autograd::engine::evaluate_function: torch::autograd::AccumulateGrad"
#define ELEMENTS 25e6

static double ring_time(double bytes, int ranks, double bandwidth)
{
    return 2 * bytes * (ranks - 1) / ranks / bandwidth;
}

/* Two layers of 3 ms, each followed by its bucket, and an optimizer of 1 ms. The recording is bound by its host, so no
 * wait shows in its times. */
static void write_ddp(void)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 40001);
    for (int i = 0; i < 2; i++) {
        double from = 10000.0 * i;
        add_range(&trace, HOOK, from + 1, from + 9000);
        add_kernel(&trace, "layer", COMPUTE, from + 10, from + 10, from + 1510);
        add_kernel(&trace, "layer", COMPUTE, from + 20, from + 1510, from + 3010);
        add_transfer(&trace, "allreduce", ELEMENTS, ELEMENTS, BOTH_RANKS, from + 5000, from + 5000, from + 5500);
    }
    add_api_call(&trace, "cudaStreamWaitEvent", 20000, 20001);
    add_api_call(&trace, "cudaStreamWaitEvent", 20002, 20003);
    add_kernel(&trace, "optimizer", COMPUTE, 30000, 30000, 31000);
    add_api_call(&trace, "cudaDeviceSynchronize", 39000, 40000);
    write_trace("t.json", &trace, H100, 0, 2);
}

static void ddp_hides_a_bucket_behind_the_next_layer(void **state G_GNUC_UNUSED)
{
    write_ddp();
    assert_close(replay_time(TRACE), 7e-3 + ring_time(4 * ELEMENTS, 2, BANDWIDTH), 1e-3);
    assert_close(replay_time(TRACE "gpus=3"), 7e-3 + ring_time(4 * ELEMENTS, 3, BANDWIDTH), 1e-3);
    assert_close(replay_time(TRACE "gpus=64 bandwidth=10GB/s"), 4e-3 + 2 * ring_time(4 * ELEMENTS, 64, 10e9), 1e-3);
    assert_close(replay_time(TRACE "gpus=1"), 7e-3, 1e-6);
    assert_close(replay_time(TRACE "communication=recorded"), 7.5e-3, 1e-6);
    assert_close(replay_time(TRACE "gpus=64 data_parallel=0"), replay_time(TRACE "gpus=64"), 0);
    assert_replay_fails(TRACE "gpus=4 communication=recorded", ERROR_BAD_INPUT,
                        "holds only at the recorded size, gpus=2");
}

/* The greatest of 2 and of 1,000 normal variates are expected at 0.564 and 3.241 (Harter, Biometrika 1961). */
static void the_slowest_gpu_sets_the_pace(void **state G_GNUC_UNUSED)
{
    write_ddp();
    assert_close(replay_time("trace=t.json latency=0s bandwidth=1000TB/s cpu_scale=0 profiler=recording gpus=1000"),
                 7e-3 * (1 + 0.02 * 3.241) / (1 + 0.02 * 0.564), 2e-3);
}

static void write_one_gpu(const char *shapes)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 9001);
    add_range(&trace, HOOK, 1, 5000);
    add_kernel(&trace, "layer", COMPUTE, 10, 10, 1510);
    add_kernel(&trace, "layer", COMPUTE, 20, 1510, 3010);
    add_event(&trace, "cpu_op", "torch::autograd::AccumulateGrad", 100, 5, shapes);
    add_kernel(&trace, "optimizer", COMPUTE, 6000, 6000, 7000);
    add_api_call(&trace, "cudaDeviceSynchronize", 8000, 9000);
    write_trace("t.json", &trace, H100, 0, 1);
}

static void a_job_of_one_gpu_gains_ddp(void **state G_GNUC_UNUSED)
{
    write_one_gpu("\"Input Dims\":[[10000,5000]],\"Input type\":[\"c10::BFloat16\"]");
    assert_close(replay_time(TRACE), 4e-3, 1e-6);
    assert_close(replay_time(TRACE "gpus=16"), 4e-3 + ring_time(1e8, 16, BANDWIDTH), 1e-3);
    write_one_gpu("");
    assert_replay_fails(TRACE "gpus=16", ERROR_BAD_INPUT, "record it with record_shapes=True");
}

static void fsdp_gathers_as_much_and_optimizes_less(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 40001);
    add_range(&trace, "FSDP::all_gather", 1, 200);
    add_transfer(&trace, "_allgather_base", ELEMENTS / 2, ELEMENTS, BOTH_RANKS, 100, 100, 600);
    add_range(&trace, "FSDP::all_gather_copy_out", 1000, 1100);
    add_api_call(&trace, "cudaStreamWaitEvent", 1001, 1002);
    add_kernel(&trace, "layer", COMPUTE, 1010, 1010, 2510);
    add_kernel(&trace, "layer", COMPUTE, 1020, 2510, 4010);
    add_range(&trace, "FSDP::post_backward_reduce", 9000, 11000);
    add_transfer(&trace, "_reduce_scatter_base", ELEMENTS, ELEMENTS / 2, BOTH_RANKS, 10000, 10000, 10500);
    add_range(&trace, "Optimizer.step#AdamW.step", 20000, 21000);
    add_kernel(&trace, "optimizer", COMPUTE, 20100, 20100, 28100);
    add_api_call(&trace, "cudaDeviceSynchronize", 39000, 40000);
    write_trace("t.json", &trace, H100, 0, 2);
    for (int ranks = 2; ranks <= 32; ranks *= 4) {
        g_autofree char *words = g_strdup_printf(TRACE "gpus=%d", ranks);
        assert_close(replay_time(words), 3e-3 + 8e-3 * 2 / ranks + ring_time(4 * ELEMENTS, ranks, BANDWIDTH), 1e-3);
    }
}

static void write_stage(const char *file, int rank)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 9001);
    if (rank == 1) {
        add_transfer(&trace, "recv", ELEMENTS, ELEMENTS, BOTH_RANKS ",\"Src Rank\":0", 100, 100, 4000);
        add_api_call(&trace, "cudaStreamWaitEvent", 200, 201);
    }
    add_kernel(&trace, "stage", COMPUTE, 300, 300 + 3700 * rank, 1300 + 3700 * rank);
    add_kernel(&trace, "stage", COMPUTE, 310, 1300 + 3700 * rank, 3300 + 3700 * rank);
    if (rank == 0)
        add_transfer(&trace, "send", ELEMENTS, ELEMENTS, BOTH_RANKS ",\"Dst Rank\":1", 400, 3300, 4000);
    add_api_call(&trace, "cudaDeviceSynchronize", 8000, 9000);
    write_trace(file, &trace, H100, rank, 2);
}

static void the_stages_of_a_pipeline_follow_each_other(void **state G_GNUC_UNUSED)
{
    write_stage("t.json", 0);
    assert_replay_fails(TRACE, ERROR_BAD_INPUT, "give a folder with the trace of each of the 2");
    write_stage("other.json.gz", 1);
    for (const char *const *size = (const char *const[]){"", "gpus=16", NULL}; *size; size++) {
        g_autofree char *words = g_strconcat("trace=. latency=0s cpu_scale=0" UNCHANGED, *size, NULL);
        assert_close(replay_time(words), 6e-3 + 4 * ELEMENTS / BANDWIDTH, 1e-3);
    }
    assert_replay_fails("trace=. gpus=3", ERROR_BAD_INPUT, "give a multiple of 2 GPUs");
}

static void a_collective_without_a_size_keeps_its_time_and_its_job(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_range(&trace, "forward", 0, 40);
    add_kernel(&trace, "layer", COMPUTE, 10, 10, 1010);
    add_kernel(&trace, "layer", COMPUTE, 20, 1010, 2010);
    add_kernel(&trace, "ncclKernel_AllReduce_RING_LL_Sum_float", COMPUTE, 30, 2010, 2510);
    write_trace("t.json", &trace, H100, 0, 2);
    assert_close(replay_time(TRACE "bandwidth=1GB/s"), 2.5e-3, 1e-6);
    assert_replay_notes(TRACE, "record_shapes=True");
    assert_replay_fails(TRACE "gpus=4", ERROR_BAD_INPUT, "its own size, gpus=2; record it under a current PyTorch");
}

static void training_whose_gradients_are_hidden_does_not_grow_for_free(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_kernel(&trace, "layer", COMPUTE, 10, 10, 1010);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_replay_fails(TRACE "gpus=4", ERROR_BAD_INPUT, "holds no operators");
    add_range(&trace, "ProfilerStep#1", 0, 2000);
    add_api_call(&trace, "cudaGraphLaunch", 1, 10);
    add_activity(&trace, "layer_norm_backward_kernel", COMPUTE, 10, 1010);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_replay_fails(TRACE "gpus=4", ERROR_BAD_INPUT, "outside any CUDA graph");
}

/* Every rank sends all to rank 0, whose link takes it from the three others. */
static void an_expert_that_one_rank_favours_is_favoured_by_all(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_transfer(&trace, "all_to_allv", ELEMENTS, ELEMENTS,
                 ",\"Process Group Name\":\"0\",\"Group size\":4,\"In split size\":\"[50, 0, 0, 0]\"", 100, 100, 600);
    write_trace("t.json", &trace, H100, 0, 4);
    assert_close(replay_time(TRACE), 3 * 4 * ELEMENTS / BANDWIDTH, 1e-3);
    assert_close(replay_time(TRACE "gpus=16"), 3 * 4 * ELEMENTS / BANDWIDTH, 1e-3);
}

/* Tensor-parallel pairs inside data-parallel pairs, from a release that names no group. */
static void write_unnamed_groups(const char *file, int rank)
{
    struct event_list trace = {0};
    g_autofree char *tensor =
        g_strdup_printf(",\"Group size\":2,\"Process Group Ranks\":\"[%d, %d]\"", rank & 2, rank | 1);
    g_autofree char *data =
        g_strdup_printf(",\"Group size\":2,\"Process Group Ranks\":\"[%d, %d]\"", rank & 1, rank | 2);
    add_transfer(&trace, "allreduce", ELEMENTS, ELEMENTS, tensor, 100, 100, 600);
    add_range(&trace, HOOK, 900, 1100);
    add_transfer(&trace, "allreduce", ELEMENTS, ELEMENTS, data, 1000, 1000, 1500);
    write_trace(file, &trace, H100, rank, 4);
}

static void any_choice_of_files_gives_the_same_job(void **state G_GNUC_UNUSED)
{
    for (int rank = 4; rank-- > 0;) {
        g_autofree char *file = g_strdup_printf("%d.json", rank);
        write_unnamed_groups(file, rank);
        assert_close(replay_time("trace=. latency=0s algorithm=ring cpu_scale=0 gpus=16"),
                     ring_time(4 * ELEMENTS, 2, BANDWIDTH) + ring_time(4 * ELEMENTS, 8, BANDWIDTH), 1e-3);
    }
}

/* Of a kernel of 10 ms. */
static double speedup_of(const char *kernel, const char *operator, const char * shapes, const char *gpu,
                         const char *words)
{
    struct event_list trace = {0};
    add_event(&trace, "cpu_op", operator, 0, 20, shapes);
    add_kernel(&trace, kernel, COMPUTE, 10, 10, 10010);
    write_trace("t.json", &trace, gpu, 0, 1);
    g_autofree char *all = g_strconcat("trace=t.json platform=generic cpu_scale=0 ", words, NULL);
    return 0.01 / replay_time(all);
}

#define OF_BF16(dims) "\"Input Dims\":" dims ",\"Input type\":[\"c10::BFloat16\",\"c10::BFloat16\"]"

/* The H200 has the H100's multiprocessors and faster memory. The stock figures are of 2.95 and 4.14 TB/s. */
static void a_kernel_follows_what_bounds_it(void **state G_GNUC_UNUSED)
{
    const char *square = OF_BF16("[[16384,16384],[16384,16384]]"), *narrow = OF_BF16("[[8,131072],[131072,131072]]");
    double memory = 4.8 * 0.863 / (3.35 * 0.88);
    assert_close(speedup_of("gemm", "aten::mm", square, H100, "gpu=h200-sxm"), 1, 1e-3);
    assert_close(speedup_of("gemm", "aten::mm", narrow, H100, "gpu=h200-sxm"), memory, 1e-3);
    assert_close(speedup_of("add", "aten::add", OF_BF16("[[5000000000],[5000000000]]"), H100, "gpu=h200-sxm"), memory,
                 1e-3);
    assert_close(speedup_of("add", "aten::add", OF_BF16("[[5000],[5000]]"), H100, "gpu=h200-sxm"), 1, 1e-3);
    assert_close(speedup_of("gemm", "aten::mm", square, H100, "h100-sxm.bf16=1978TFLOPS"), 2, 1e-3);
    assert_close(speedup_of("gemm", "aten::mm", square, H100, "gpu=a100-sxm compute=recorded"), 1, 1e-3);
}

static void without_shapes_its_name_tells(void **state G_GNUC_UNUSED)
{
    assert_close(
        speedup_of("nvjet_sm90_tst_256x128_64x4_1x2_h_bz_TNT", "aten::mm", "", H100, "h100-sxm.bf16=1978TFLOPS"), 2,
        1e-3);
    assert_close(speedup_of("nvjet_sm90_tst_64x8_64x16_4x1_v_bz_TNT", "aten::mm", "", H100, "h100-sxm.bf16=1978TFLOPS"),
                 1, 1e-3);
    assert_close(speedup_of("ampere_sgemm_128x64_nn", "aten::mm", "", H100, "h100-sxm.fp32=134TFLOPS"), 2, 1e-3);
    assert_close(speedup_of("sm90_xmma_gemm_f32f32_tf32f32_f32", "aten::mm", "", H100, "h100-sxm.fp32=134TFLOPS"), 1,
                 1e-3);
}

static void the_platform_has_the_recorded_gpu_unless_told(void **state G_GNUC_UNUSED)
{
    assert_close(speedup_of("gemm", "aten::mm", "", "NVIDIA A100-SXM4-40GB", ""), 1, 1e-3);
    assert_close(speedup_of("gemm", "aten::mm", "", "NVIDIA Q9", "gpu=h100-sxm recorded_gpu=h200-sxm"), 1, 1e-3);
    assert_replay_fails("trace=t.json platform=generic gpu=b200", ERROR_BAD_INPUT,
                        "'NVIDIA Q9', which is no known GPU");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(ddp_hides_a_bucket_behind_the_next_layer),
        in_scratch(the_slowest_gpu_sets_the_pace),
        in_scratch(a_job_of_one_gpu_gains_ddp),
        in_scratch(fsdp_gathers_as_much_and_optimizes_less),
        in_scratch(the_stages_of_a_pipeline_follow_each_other),
        in_scratch(a_collective_without_a_size_keeps_its_time_and_its_job),
        in_scratch(training_whose_gradients_are_hidden_does_not_grow_for_free),
        in_scratch(an_expert_that_one_rank_favours_is_favoured_by_all),
        in_scratch(any_choice_of_files_gives_the_same_job),
        in_scratch(a_kernel_follows_what_bounds_it),
        in_scratch(without_shapes_its_name_tells),
        in_scratch(the_platform_has_the_recorded_gpu_unless_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
