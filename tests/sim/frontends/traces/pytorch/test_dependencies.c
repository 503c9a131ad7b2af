/* What waits for what in a step. Each test changes the GPU's or the host's speed, and works out the time by hand. */
#include "tests/sim/frontends/traces/pytorch/writing.h"

#define TRACE "trace=t.json" UNCHANGED

/* Launches end every 100 us from 100 on, and the kernels of 300 us follow each other. */
static void add_ten_kernels(struct event_list *trace, double from)
{
    for (int i = 0; i < 10; i++)
        add_kernel(trace, "k", COMPUTE, from + 100 * (i + 1), from + 100 + 300 * i, from + 400 + 300 * i);
}

static void the_slower_of_host_and_gpu_sets_the_time(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 3150);
    add_ten_kernels(&trace, 0);
    add_api_call(&trace, "cudaDeviceSynchronize", 1000, 3100);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_close(replay_time(TRACE), 3150 * US, 1e-6);
    assert_close(replay_time(TRACE "gpu_scale=2"), (100 + 6000 + 50) * US, 1e-6);
    assert_close(replay_time(TRACE "gpu_scale=0.1"), (1000 + 30 + 50) * US, 1e-6);
    assert_close(replay_time(TRACE "cpu_scale=10"), (10000 + 300 + 500) * US, 1e-6);
}

static void a_host_that_never_waits_begins_the_next_step_early(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 1000.5);
    add_ten_kernels(&trace, 0);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_close(replay_time(TRACE), 3000 * US, 1e-6);
    assert_close(replay_time(TRACE "gpu_scale=0.1"), 1000.5 * US, 1e-6);
}

static void a_copy_to_pageable_memory_holds_the_host(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 4110);
    add_ten_kernels(&trace, 0);
    add_api_call(&trace, "cudaMemcpyAsync", 1000, 3110);
    add_activity(&trace, "Memcpy DtoH (Device -> Pageable)", COMPUTE, 3100, 3110);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_close(replay_time(TRACE "gpu_scale=2"), (100 + 6000 + 10 + 1000) * US, 1e-6);
    assert_close(replay_time(TRACE "gpu_scale=0.1"), (1000 + 30 + 10 + 1000) * US, 1e-6);
}

static void a_stream_sync_spares_the_stream_that_was_still_busy(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 9000);
    add_kernel(&trace, "Memcpy HtoD (Pinned -> Device)", SIDE, 50, 50, 5050);
    add_ten_kernels(&trace, 0);
    add_api_call(&trace, "cudaStreamSynchronize", 1000, 3100);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_close(replay_time(TRACE "gpu_scale=0.5"), (100 + 1500 + 5900) * US, 1e-6);
}

static void a_wait_for_room_in_the_queue_is_not_work(void **state G_GNUC_UNUSED)
{
    enum { LAUNCHES = 1500, DEPTH = 1024 };
    struct event_list trace = {0};
    double now = 0;
    for (int i = 0; i < LAUNCHES; i++) {
        double end = fmax(now + 10, i < DEPTH ? 0 : 10 + 1000 * (i - DEPTH + 1) + LAUNCH_TIME);
        add_api_call(&trace, "cudaLaunchKernel", now + 10 - LAUNCH_TIME, end);
        add_activity(&trace, "k", COMPUTE, 10 + 1000 * i, 1010 + 1000 * i);
        now = end;
    }
    add_api_call(&trace, "cudaDeviceSynchronize", now, 10 + 1000 * LAUNCHES);
    add_range(&trace, "ProfilerStep#1", 0, 11 + 1000 * LAUNCHES);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_close(replay_time(TRACE "gpu_scale=0.001"), (10 * LAUNCHES + 1 + 1) * US, 1e-6);
}

static void kernels_that_ran_together_share_the_time(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 3101);
    add_ten_kernels(&trace, 0);
    add_kernel(&trace, "beside", SIDE, 1100, 1100, 2100);
    add_api_call(&trace, "cudaDeviceSynchronize", 1100, 3100);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_close(replay_time(TRACE), 3101 * US, 1e-6);
}

/* The second branch is a copy, so that it runs beside the first. */
static void the_branches_of_a_graph_meet(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 2301);
    add_api_call(&trace, "cudaGraphLaunch", 0.001, 100);
    add_activity(&trace, "fork", COMPUTE, 100, 200);
    add_activity(&trace, "branch", COMPUTE, 200, 1000);
    add_activity(&trace, "Memcpy HtoD (Pinned -> Device)", SIDE, 200, 2200);
    add_activity(&trace, "join", COMPUTE, 2200, 2300);
    add_api_call(&trace, "cudaDeviceSynchronize", 100, 2300);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_close(replay_time(TRACE "gpu_scale=2"), (100 + 200 + 2000 + 200 + 1) * US, 1e-6);
    assert_close(replay_time(TRACE "gpu_scale=4"), (100 + 400 + 3200 + 400 + 1) * US, 1e-6);
}

/* The event follows the first kernel. Had the trace not said so, the copy would be taken to wait for the second. */
static void a_stated_event_is_the_one_that_is_awaited(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 1401);
    add_kernel(&trace, "first", COMPUTE, 10, 10, 110);
    add_api_call(&trace, "cudaEventRecord", 11, 12);
    add_kernel(&trace, "second", COMPUTE, 20, 110, 210);
    add_api_call(&trace, "cudaEventRecord", 21, 22);
    add_api_call(&trace, "cudaStreamWaitEvent", 300, 301);
    add_event(&trace, "cuda_sync", "Stream Wait Event", 300, 1,
              "\"stream\":20,\"wait_on_stream\":7,\"wait_on_cuda_event_record_corr_id\":2,\"correlation\":5");
    add_kernel(&trace, "Memcpy DtoH (Device -> Pinned)", SIDE, 400, 400, 1400);
    add_api_call(&trace, "cudaDeviceSynchronize", 400, 1400);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_close(replay_time(TRACE "gpu_scale=5"), (10 + 500 + 1000 + 1) * US, 1e-6);
}

static void add_step(struct event_list *trace, int number, double length, bool optimizes)
{
    double from = 10000.0 * number;
    g_autofree char *name = g_strdup_printf("ProfilerStep#%d", number);
    add_range(trace, name, from, from + length);
    add_ten_kernels(trace, from);
    add_api_call(trace, "cudaDeviceSynchronize", from + 1000, from + 3100);
    if (optimizes)
        add_range(trace, "Optimizer.step#SGD.step", from + 3110, from + 3120);
}

static void the_step_of_median_length_is_replayed(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_step(&trace, 1, 9000, true);
    add_step(&trace, 2, 4000, true);
    add_step(&trace, 3, 5000, true);
    add_range(&trace, "ProfilerStep#4", 40000, 40050);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_close(replay_time(TRACE), 5000 * US, 1e-6);
    assert_close(replay_time(TRACE "step=1"), 9000 * US, 1e-6);
    assert_replay_fails(TRACE "step=4", ERROR_BAD_INPUT, "its first is 1 and its last 3");
}

static void micro_batches_count_towards_the_step_that_optimizes(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    for (int number = 1; number <= 3; number++)
        add_step(&trace, number, 9999, number == 3);
    write_trace("t.json", &trace, H100, 0, 1);
    assert_close(replay_time(TRACE), 29999 * US, 1e-6);
}

static void idle_time_that_nothing_explains_is_kept_and_reported(void **state G_GNUC_UNUSED)
{
    struct event_list trace = {0};
    add_range(&trace, "ProfilerStep#1", 0, 4001);
    add_ten_kernels(&trace, 0);
    add_kernel(&trace, "late", COMPUTE, 1100, 3900, 4000);
    add_api_call(&trace, "cudaDeviceSynchronize", 1100, 4000);
    write_trace("t.json", &trace, H100, 0, 1);
    owned(result) result = replay(TRACE);
    assert_close(result->seconds, 4001 * US, 1e-6);
    assert_close(result_metric(result, "replayed_as_recorded")->value, 3201 * US, 1e-6);
    assert_contains(result->preface, "waited 800 us for work that the trace does not show");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(the_slower_of_host_and_gpu_sets_the_time),
        in_scratch(a_host_that_never_waits_begins_the_next_step_early),
        in_scratch(a_copy_to_pageable_memory_holds_the_host),
        in_scratch(a_stream_sync_spares_the_stream_that_was_still_busy),
        in_scratch(a_wait_for_room_in_the_queue_is_not_work),
        in_scratch(kernels_that_ran_together_share_the_time),
        in_scratch(the_branches_of_a_graph_meet),
        in_scratch(a_stated_event_is_the_one_that_is_awaited),
        in_scratch(the_step_of_median_length_is_replayed),
        in_scratch(micro_batches_count_towards_the_step_that_optimizes),
        in_scratch(idle_time_that_nothing_explains_is_kept_and_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
