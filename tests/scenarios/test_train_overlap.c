/* What a training step hides, against the closed forms of its schedule. */
#include "tests/scenarios/training.h"

/* Eight GPT layers and next to no embedding. On `ideal`, traffic takes its bytes over the bandwidth and no more. */
#define GPT "layers=8 hidden=4096 heads=32 vocab=1 gpu_spread=0 "
#define IDEAL "platform=ideal latency=0s " GPT ONLY_PRODUCTS

static const double hidden = 4096, tokens = 2048, layers = 8, layer_weights = 12 * 4096.0 * 4096;

/* A ring's all-gather or reduce-scatter. */
static double ring_time(double bytes, double ranks, double bandwidth)
{
    return bytes * (ranks - 1) / ranks / bandwidth;
}

static void fsdp_hides_all_but_the_ends_on_a_fast_network(void **state G_GNUC_UNUSED)
{
    const char *job = IDEAL "bandwidth=400GB/s dp=8 sharding=zero3 micro_batch=4";
    double gather = ring_time(2 * layer_weights, 8, 400e9);

    /* The first layer's weights each way, and the last one's gradients. */
    assert_close(figure_of(job, "exposed_data"), 3 * gather, 0.03);
    g_autofree char *unprefetched = g_strconcat(job, " prefetch=0", NULL);

    /* Backward, each gather also waits for the gradients of the layer before. */
    assert_close(figure_of(unprefetched, "exposed_data"), 3 * layers * gather, 0.03);
}

static void fsdp_takes_as_long_as_its_traffic_on_a_slow_one(void **state G_GNUC_UNUSED)
{
    double each_microbatch = 3 * layers * ring_time(2 * layer_weights, 8, 1e8);
    assert_close(time_of("train", IDEAL "bandwidth=100MB/s dp=8 sharding=zero3 global_batch=16"), 2 * each_microbatch,
                 0.002);
}

/* Three collectives among the shards for each microbatch, and once an all-reduce of each shard among its copies. */
static void hybrid_sharding_sums_the_copies_once(void **state G_GNUC_UNUSED)
{
    double all = 2 * layers * layer_weights;
    assert_close(time_of("train", IDEAL "bandwidth=100MB/s dp=8 sharding=zero3 shards=2 global_batch=16"),
                 2 * 3 * ring_time(all, 2, 1e8) + 2 * ring_time(all / 2, 4, 1e8), 0.002);
}

/* The first layer's weights, and its gradients. */
static void buckets_leave_one_layer_exposed(void **state G_GNUC_UNUSED)
{
    double layer = ring_time(2 * layer_weights, 8, 200e9);
    const char *job = IDEAL "bandwidth=200GB/s dp=8 micro_batch=4 detail=ranks";
    assert_close(figure_of(job, "exposed_data"), 2 * layer, 0.03);
    g_autofree char *unbucketed = g_strconcat(job, " dp_overlap=0", NULL);
    assert_close(figure_of(unbucketed, "exposed_data"), 2 * layers * layer, 0.01);
}

/* Six of a layer's ten collectives need chunks to be hidden. The embedding's sum is two more, and the head has three.
 */
static void chunks_hide_tensor_traffic(void **state G_GNUC_UNUSED)
{
    double each = ring_time(2 * tokens * hidden, 2, 400e9);
    double chunked = figure_of(IDEAL "bandwidth=400GB/s tp=2", "exposed_tensor");
    assert_close(figure_of(IDEAL "bandwidth=400GB/s tp=2 tp_overlap=0", "exposed_tensor") - chunked, 6 * layers * each,
                 0.01);
    assert_in_range(lround(chunked / each), 2, 5);
    assert_close(time_of("train", IDEAL "bandwidth=10MB/s tp=2"),
                 (10 * layers + 5) * ring_time(2 * tokens * hidden, 2, 1e7), 0.002);
}

/* Keys and values go round forward, and with their gradients backward: all in one layer, 128 in the other. */
static void a_window_shortens_the_ring_of_keys(void **state G_GNUC_UNUSED)
{
    const char *job = "platform=ideal latency=0s bandwidth=1MB/s model=gpt-oss-120b layers=2 experts=4 pp=1 ep=1 cp=8 "
                      "dp=1 global_batch=1 dp_overlap=0";
    double token = 2 * 2 * 8 * 64;
    assert_close(figure_of(job, "exposed_context"), 3 * token * (4096 * 7 / 8.0 + 128) / 1e6, 0.002);
}

/* With one multiprocessor in the figures, there are none for a collective to take. */
static void collectives_slow_the_kernels_beside_them(void **state G_GNUC_UNUSED)
{
    double computing[2][2];
    for (int whole = 0; whole < 2; whole++)
        for (int overlap = 0; overlap < 2; overlap++) {
            g_autofree char *words =
                g_strdup_printf(GPT "gpus=8 dp_overlap=%d h100-sxm.multiprocessors=%d", overlap, whole ? 1 : 132);
            owned(result) result = run_of("train", words);
            computing[whole][overlap] = result->compute;
        }
    assert_close(computing[1][1], computing[1][0], 1e-9);
    assert_true(computing[0][1] > 1.03 * computing[0][0]);
}

static void a_slow_host_sets_the_pace(void **state G_GNUC_UNUSED)
{
    owned(result) slow = run_of("train", GPT "gpus=1 launch_time=10ms");
    assert_close(time_of("train", GPT "gpus=1 launch_time=20ms"), 2 * slow->seconds, 0.01);
    assert_close(metric_of(slow, "exposed_launches"), slow->seconds - time_of("train", GPT "gpus=1"), 0.001);
    assert_contains(result_metric(slow, "held_back_by")->text, "kernel launches");
    assert_close(time_of("train", GPT "gpus=1 launch_time=1us"), time_of("train", GPT "gpus=1"), 0.002);
}

/* Each order of the groups, fold of the experts and way of sharding, with and without the shortcuts. */
static void every_rank_simulated_gives_the_same(void **state G_GNUC_UNUSED)
{
    static const char *const layouts[] = {
        "tp=2 cp=2 pp=2 order=tp-cp-ep-pp-dp",
        "tp=2 cp=2 pp=2 order=tp-pp-cp-ep-dp",
        "sharding=zero3 shards=8",
        "tp=2 sharding=zero2 shards=2",
        "experts=16 ep=16 tp=2",
        "experts=16 ep=2 tp=4 pp=2 order=tp-cp-pp-ep-dp",
        "experts=16 ep=16 dispatch=deepep ep_overlap=yes",
        "experts=16 ep=8 pp=2 virtual_stages=2 ep_overlap=yes order=tp-cp-ep-pp-dp",
        "experts=16 ep=4 sharding=zero3 shards=16",
        "offload=0.5 pp=2",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        const char *job = "layers=4 hidden=4096 heads=32 seq=4096 gpus=32 global_batch=128";
        assert_close(time_of("train", "%s %s", job, layouts[i]),
                     time_of("train", "%s %s detail=ranks", job, layouts[i]), 0.02);
    }
}

/* With the pipeline innermost, both halls have whole pipelines and the gradients cross; outermost, activations do. */
static void the_order_chooses_what_crosses_between_halls(void **state G_GNUC_UNUSED)
{
    const char *job = GPT "gpus=32 tp=8 pp=2 global_batch=4 halls=2 hall_distance=1000km";
    g_autofree char *inside = g_strconcat(job, " order=tp-cp-ep-pp-dp", NULL);
    double one_way = 1000e3 / 2.04e8;
    assert_true(figure_of(job, "exposed_data") < one_way);
    assert_true(figure_of(inside, "exposed_data") > 2 * one_way);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fsdp_hides_all_but_the_ends_on_a_fast_network),
        cmocka_unit_test(fsdp_takes_as_long_as_its_traffic_on_a_slow_one),
        cmocka_unit_test(hybrid_sharding_sums_the_copies_once),
        cmocka_unit_test(buckets_leave_one_layer_exposed),
        cmocka_unit_test(chunks_hide_tensor_traffic),
        cmocka_unit_test(a_window_shortens_the_ring_of_keys),
        cmocka_unit_test(collectives_slow_the_kernels_beside_them),
        cmocka_unit_test(a_slow_host_sets_the_pace),
        cmocka_unit_test(every_rank_simulated_gives_the_same),
        cmocka_unit_test(the_order_chooses_what_crosses_between_halls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
