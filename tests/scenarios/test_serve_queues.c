/* The scheduler and the clients of an inference server: the laws of queues, the KV cache, and the shortcuts. */
#include "tests/scenarios/serving.h"

#define SMALL_CACHE "platform=dgx-h100 memory_share=0.25"
#define MIXTURE "model=qwen3-30b-a3b "

static const char *const fleets[] = {
    "stack=vllm",
    "stack=sglang step_tokens=300",
    "stack=trtllm batch_wait=7",
    SMALL_CACHE,
    "pp=2 tp=2",
    "gpus=3",
    "gpus=16 tp=2",
    "gpus=4 router=least-loaded",
    MIXTURE "stack=trtllm attention_dp=4",
    MIXTURE "stack=sglang attention_dp=2 tp=2 ep=2",
    MIXTURE "prefill_tp=2 prefill_workers=3 decode_attention_dp=16",
    "prefill_pp=2 decode_tp=4 decode_workers=2 replicas=2 platform=gb200-nvl72",
};

static void tokens_are_conserved(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fleets); i++) {
        g_autofree char *words =
            g_strdup_printf("%s concurrency=48 requests=240 start=together output_tokens=333", fleets[i]);
        owned(result) result = run_of("serve", words);
        assert_close(metric_of(result, "generated_tokens"), 240 * 333, 1e-12);
        assert_close(result_metric(result, "ttft")->count, 240, 1e-12);
        assert_close(metric_of(result, "requests"), 240, 1e-12);
    }
}

/* The rate is counted in tokens as they come, and the latencies are those of whole requests. */
static void littles_law_holds_for_the_clients_of_a_closed_loop(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(fleets); i++) {
        g_autofree char *words = g_strdup_printf(
            "%s concurrency=48 requests=2400 start=spread length_spread=0.5 output_tokens=100", fleets[i]);
        owned(result) result = run_of("serve", words);
        assert_close(metric_of(result, "requests_per_second") * metric_of(result, "latency"), 48, 0.02);
    }
}

/* The batch is counted by the server, step by step, and the times by the clients. */
static void littles_law_holds_for_the_batch_under_random_arrivals(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of("serve", "request_rate=15 length_spread=0.5 output_tokens=200");
    assert_close(metric_of(result, "batch"), 15 * (metric_of(result, "latency") - metric_of(result, "ttft")), 0.02);
}

/* Pollaczek and Khinchine: an M/D/1 queue adds u / (2 (1 - u)) services. */
static void prompts_that_go_one_at_a_time_wait_as_in_an_md1_queue(void **state G_GNUC_UNUSED)
{
    const char *server = IDEAL "max_batch=1 output_tokens=1";
    double service = served("ttft", "%s concurrency=1", server);
    assert_close(served("ttft", "%s requests=20000 request_rate=%g", server, 0.6 / service), 1.75 * service, 0.03);
    assert_close(served("ttft", "%s requests=40000 request_rate=%g replicas=2 router=random", server, 1.2 / service),
                 1.75 * service, 0.03);
    assert_true(served("ttft", "%s requests=20000 request_rate=%g replicas=2", server, 1.2 / service) < 1.4 * service);
}

/* In the long run each request pays for one prompt of every other client. */
static void prompts_stall_the_decodes_of_others(void **state G_GNUC_UNUSED)
{
    const char *load = IDEAL "ideal-gpu.memory_bandwidth=100000TB/s stack=sglang overlapped=no input_tokens=8000 "
                             "output_tokens=11";
    double prompt = served("ttft", "%s concurrency=1", load);
    assert_close(served("latency", "%s concurrency=8 requests=400", load), 8 * prompt, 0.01);
}

/* The cache is 0.9 of what the weights and 4.5 GB leave, and TensorRT-LLM keeps room for a request's whole output. */
static void the_cache_limits_the_batch(void **state G_GNUC_UNUSED)
{
    double tokens = 0.9 * (30e9 - 4.5e9 - 2 * (layer_weights + 2 * head_weights)) / token_bytes;
    owned(result) result =
        run_of("serve", IDEAL "ideal-gpu.memory=30GB stack=trtllm concurrency=64 input_tokens=100 output_tokens=3900");
    assert_close(metric_of(result, "kv_capacity"), tokens, 1e-3);
    assert_close(metric_of(result, "batch"), floor(tokens / 4000), 0.03);
    assert_string_equal(result_metric(result, "limited_by")->text, "the KV cache's capacity");
    assert_null(result_metric(result, "preemptions"));
}

static void vllm_fills_the_cache_and_preempts(void **state G_GNUC_UNUSED)
{
    owned(result) result = run_of("serve", SMALL_CACHE " concurrency=64 input_tokens=100 output_tokens=900");
    assert_true(metric_of(result, "preemptions") > 0);
    assert_true(metric_of(result, "batch") > metric_of(result, "kv_capacity") / 1000);
    assert_close(metric_of(result, "kv_peak"), 1, 0.01);
}

static void shortcuts_agree_with_the_long_way(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"concurrency=16 requests=64", "messages"},
        {"request_rate=10 requests=100", "messages"},
        {"concurrency=16 tp=4", "ranks"},
        {"concurrency=256 tp=2 replicas=8", "ranks"},
        {MIXTURE "concurrency=64 prefill_tp=2 decode_attention_dp=8", "ranks"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        static const char *const metrics[] = {"tpot", "ttft", "tokens_per_second"};
        g_autofree char *words = g_strdup_printf("%s length_spread=0.2 output_tokens=200", cases[i][0]),
                        *long_words = g_strdup_printf("%s detail=%s", words, cases[i][1]);
        owned(result) quick = run_of("serve", words);
        owned(result) whole = run_of("serve", long_words);
        for (size_t m = 0; m < G_N_ELEMENTS(metrics); m++)
            assert_close(metric_of(quick, metrics[m]), metric_of(whole, metrics[m]), m == 1 ? 0.05 : 0.02);
    }
}

/* One GPU prefills 1 / service prompts a second, and no more. */
static void a_load_that_cannot_be_held_is_refused_with_one_that_can(void **state G_GNUC_UNUSED)
{
    const char *server = IDEAL "max_batch=1 output_tokens=1";
    double service = served("ttft", "%s concurrency=1", server);
    g_autofree char *words = g_strdup_printf("%s request_rate=%g", server, 3 / service);
    assert_run_fails("serve", words, ERROR_CANNOT_FINISH, "It would take replicas=4");
    assert_close(served("requests_per_second", "%s replicas=4", words), 3 / service, 1e-3);
    assert_close(served("requests_per_second", "%s requests=500", words), 1 / service, 0.01);
}

/* Just above capacity the queue grows too slowly to see in a short run, and a limit on the clients hides it from ttft.
 */
static void an_overload_is_found_however_well_it_hides(void **state G_GNUC_UNUSED)
{
    const char *server = IDEAL "max_batch=1 output_tokens=1";
    double service = served("ttft", "%s concurrency=1", server);
    g_autofree char *barely = g_strdup_printf("%s request_rate=%g", server, 1.01 / service),
                    *capped = g_strdup_printf("%s request_rate=%g concurrency=2", server, 2 / service);
    assert_run_fails("serve", barely, ERROR_CANNOT_FINISH, "the load cannot be held");
    assert_run_fails("serve", capped, ERROR_CANNOT_FINISH, "limited by concurrency=2");
    assert_close(served("requests_per_second", "%s request_rate=%g", server, 0.93 / service), 0.93 / service, 1e-3);
}

/* A thousand requests are on their way at any time, and none of them waits. */
static void many_requests_under_way_are_no_overload(void **state G_GNUC_UNUSED)
{
    assert_close(served("ttft", "request_rate=1000 output_tokens=1 input_tokens=8 admission_time=0s request_time=1s"),
                 1, 0.1);
}

static void a_trace_has_the_throughput_of_its_whole_run(void **state G_GNUC_UNUSED)
{
    g_autofree char *path =
        scratch_file("XXXXXX.csv", "arrival_s,input_tokens,output_tokens\n0,9,100\n1,9,200\n10000,9,1\n");
    assert_close(served("tokens_per_second", "trace=%s replicas=3", path), 301 / 1e4, 1e-3);
    g_unlink(path);
}

static void the_limit_that_is_named_is_the_one_that_was_set(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"admission_time=50ms output_tokens=16", "the front end"},
        {"max_batch=4 output_tokens=64", "max_batch"},
        {"schedule_time=50ms output_tokens=64", "the host"},
        {"slow_gpu=0:20% concurrency=1", "reading weights"},
        {"prefill_workers=1 input_tokens=8192 output_tokens=16", "the prefill workers"},
        {"prefill_workers=1 tp=8 input_tokens=8192 output_tokens=16 slow_link=node0.nic0:1%", "the KV transfer"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        owned(result) result = run_of("serve", cases[i][0]);
        assert_string_equal(result_metric(result, "limited_by")->text, cases[i][1]);
    }
}

static void a_model_that_does_not_fit_is_refused_with_a_layout_that_does(void **state G_GNUC_UNUSED)
{
    assert_run_fails("serve", "platform=dgx-h100 model=llama3.1-70b tp=1", ERROR_CANNOT_FINISH,
                     "It fits with tp=2, or with precision=fp8");
    assert_run_fails("serve", "platform=dgx-h100 input_tokens=1000000", ERROR_CANNOT_FINISH,
                     "where a request of 1001024 tokens needs");
    assert_true(served("tpot", "platform=dgx-h100 model=llama3.1-70b tp=2 concurrency=1") > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tokens_are_conserved),
        cmocka_unit_test(littles_law_holds_for_the_clients_of_a_closed_loop),
        cmocka_unit_test(littles_law_holds_for_the_batch_under_random_arrivals),
        cmocka_unit_test(prompts_that_go_one_at_a_time_wait_as_in_an_md1_queue),
        cmocka_unit_test(prompts_stall_the_decodes_of_others),
        cmocka_unit_test(the_cache_limits_the_batch),
        cmocka_unit_test(vllm_fills_the_cache_and_preempts),
        cmocka_unit_test(shortcuts_agree_with_the_long_way),
        cmocka_unit_test(a_load_that_cannot_be_held_is_refused_with_one_that_can),
        cmocka_unit_test(an_overload_is_found_however_well_it_hides),
        cmocka_unit_test(many_requests_under_way_are_no_overload),
        cmocka_unit_test(a_trace_has_the_throughput_of_its_whole_run),
        cmocka_unit_test(the_limit_that_is_named_is_the_one_that_was_set),
        cmocka_unit_test(a_model_that_does_not_fit_is_refused_with_a_layout_that_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
