/* What the research systems' sources report without giving the problem's size. */
#include "tests/support/runs.h"

#define ONE_GPU_A_NODE "ranks_per_node=1 "

static void a_spin_glass_scales_while_its_faces_hide(void **state G_GNUC_UNUSED)
{
    double one = time_of("spin-glass", ONE_GPU_A_NODE "nodes=1");
    assert_close(one / time_of("spin-glass", ONE_GPU_A_NODE "nodes=4"), 4, 0.05);
    assert_true(one / time_of("spin-glass", ONE_GPU_A_NODE "nodes=32") < 16);
    assert_true(time_of("spin-glass", ONE_GPU_A_NODE "nodes=16 side=64 transfer=direct") <
                time_of("spin-glass", ONE_GPU_A_NODE "nodes=16 side=64 transfer=staged"));
}

static void a_search_gains_less_than_its_nodes(void **state G_GNUC_UNUSED)
{
    double gain = time_of("bfs", ONE_GPU_A_NODE "nodes=1") / time_of("bfs", ONE_GPU_A_NODE "nodes=8");
    assert_true(gain > 1.5 && gain < 6);
}

static double hybrid_gain(const char *problem)
{
    return time_of("himeno", "problem=%s nodes=16 placement=node0-15.gpu2 via=infiniband", problem) /
           time_of("himeno", "problem=%s nodes=16 ranks_per_node=1", problem);
}

static void the_hybrid_wins_on_small_problems_and_fades_on_large(void **state G_GNUC_UNUSED)
{
    assert_true(hybrid_gain("s") > 1.2);
    assert_close(hybrid_gain("l"), 1, 0.05);
}

static void the_hybrid_takes_infiniband_between_sub_clusters(void **state G_GNUC_UNUSED)
{
    assert_true(time_of("himeno", "nodes=64 ranks_per_node=1") < time_of("himeno", "nodes=16 ranks_per_node=1"));
    assert_run_fails("pingpong", "platform=ha-pacs-tca peer=16 via=tca", ERROR_CANNOT_FINISH, "no route");
}

/* Node 12 is half way round the other ring. The second sub-cluster is wired as the first. */
static void each_peach2_on_the_way_adds_a_hop(void **state G_GNUC_UNUSED)
{
    double near = time_of("pingpong", "platform=ha-pacs-tca");
    assert_close(time_of("pingpong", "platform=ha-pacs-tca peer=12") - near, 4 * 250e-9, 1e-6);
    const char *far = "return scenario { platform = 'ha-pacs-tca', run = function(rank) "
                      "if rank.id == 48 then rank:send(55, 8) elseif rank.id == 55 then rank:recv(48) end end }";
    assert_close(time_of(far, "ranks_per_node=1"), near, 1e-9);
}

static void shared_storage_slows_checkpoints_and_halos(void **state G_GNUC_UNUSED)
{
    owned(result) own = run_of("checkpoint", "storage=local");
    owned(result) shared = run_of("checkpoint", "storage=shared servers=2 backend=fluid");
    assert_close(metric_of(own, "checkpoint_time"), 64e6 / 1e9, 0.01);
    assert_close(metric_of(shared, "checkpoint_time"), 16 * 64e6 / 1e9, 0.02);
    assert_true(metric_of(shared, "halo_time") > 1.1 * metric_of(own, "halo_time"));

    /* The routers' buffers fill with what waits for the disks, and halos wait behind that. */
    owned(result) buffered = run_of("checkpoint", "storage=shared servers=2");
    assert_close(buffered->seconds, shared->seconds, 0.05);
    assert_true(metric_of(buffered, "halo_time") > 2 * metric_of(shared, "halo_time"));
}

static void a_frame_of_claret_is_the_sum_of_its_parts(void **state G_GNUC_UNUSED)
{
    owned(result) frame = run_of("claret", "");
    assert_close(metric_of(frame, "gpu") + metric_of(frame, "cpu") + metric_of(frame, "communication") +
                     metric_of(frame, "display"),
                 frame->seconds, 1e-9);
    assert_close(metric_of(frame, "client_energy"),
                 (2.5 + 0.7) * frame->seconds + 1.25 * (metric_of(frame, "cpu") + metric_of(frame, "display")), 1e-9);
}

static void a_remote_gpu_pays_only_for_many_particles(void **state G_GNUC_UNUSED)
{
    assert_true(time_of("claret", "particles=8") > time_of("claret", "particles=8 forces=cpu"));
    assert_true(time_of("claret", "particles=512") < time_of("claret", "particles=512 forces=cpu"));
}

static void many_remote_gpus_gain_nearly_in_proportion(void **state G_GNUC_UNUSED)
{
    double local = time_of("replica-exchange", "client=pc network=none");
    double verbs = local / time_of("replica-exchange", "client=pc gpus=64");
    assert_true(verbs > 0.85 * 64 && verbs < 64);
    assert_true(local / time_of("replica-exchange", "client=pc gpus=64 network=ethernet") < 0.5 * verbs);
}

static double gain_on_six(const char *method)
{
    return time_of("tomography", "gpus=1 method=%s", method) / time_of("tomography", "gpus=6 method=%s", method);
}

static void heavy_reconstructions_scale_and_a_light_one_waits_for_its_data(void **state G_GNUC_UNUSED)
{
    assert_close(gain_on_six("fbp"), 6, 0.05);
    assert_close(gain_on_six("art"), 6, 0.05);
    assert_true(gain_on_six("dfi") < 2);
}

/* Two kernels of 1 and 2 ms take one source; a host task joins them, and a kernel of 3 ms takes that and the first. */
static void a_task_graph_runs_every_kernel_once_for_each_frame(void **state G_GNUC_UNUSED)
{
    const char *diamond =
        "local taskgraph = require 'taskgraph' return scenario { platform = 'ideal', "
        "setup = function(_, cluster) local graph = taskgraph.new(cluster) "
        "local source = graph:task { name = 'source', output = 8 } "
        "local a = graph:task { name = 'a', after = { source }, kernel = { time = 1e-3 }, output = 8 } "
        "local b = graph:task { name = 'b', after = { source }, kernel = { time = 2e-3 }, output = 8 } "
        "local join = graph:task { name = 'join', after = { a, b }, output = 8 } "
        "graph:task { name = 'c', after = { join, a }, kernel = { time = 3e-3 } } return graph end, "
        "run = function(rank, _, graph) graph:stream(rank, 30) end }";
    assert_close(time_of(diamond, "nodes=3"), 30 * 6e-3 / 3, 0.01);
}

/* With one copy engine, both copies must fit behind the kernels. */
static void a_long_enough_kernel_hides_its_copies(void **state G_GNUC_UNUSED)
{
    double copy = time_of("copy", "platform=workstation-2010 size=256MiB");
    static const char words[] = "platform=workstation-2010 size=256MiB chunks=64 kernel_time=%gs";
    assert_close(time_of("overlap", words, 2.5 * copy), 2.5 * copy, 0.03);
    assert_close(time_of("overlap", words, 0.5 * copy), 2 * copy, 0.03);
}

static void the_best_share_beats_its_neighbours(void **state G_GNUC_UNUSED)
{
    owned(result) half = run_of("split", "share=0.5");
    double best = metric_of(half, "best_share"), least = time_of("split", "share=%g", best);
    assert_true(least < time_of("split", "share=%g", best - 0.02) && least < time_of("split", "share=%g", best + 0.02));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spin_glass_scales_while_its_faces_hide),
        cmocka_unit_test(a_search_gains_less_than_its_nodes),
        cmocka_unit_test(the_hybrid_wins_on_small_problems_and_fades_on_large),
        cmocka_unit_test(the_hybrid_takes_infiniband_between_sub_clusters),
        cmocka_unit_test(each_peach2_on_the_way_adds_a_hop),
        cmocka_unit_test(shared_storage_slows_checkpoints_and_halos),
        cmocka_unit_test(a_frame_of_claret_is_the_sum_of_its_parts),
        cmocka_unit_test(a_remote_gpu_pays_only_for_many_particles),
        cmocka_unit_test(many_remote_gpus_gain_nearly_in_proportion),
        cmocka_unit_test(heavy_reconstructions_scale_and_a_light_one_waits_for_its_data),
        cmocka_unit_test(a_task_graph_runs_every_kernel_once_for_each_frame),
        cmocka_unit_test(a_long_enough_kernel_hides_its_copies),
        cmocka_unit_test(the_best_share_beats_its_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
