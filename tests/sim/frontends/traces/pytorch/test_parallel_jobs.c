/* Traces of real jobs under PyTorch 2.11, from scripts/record/parallel.py, without their aten operators. Their ranks
 * shared one GPU, so only their order and their sizes mean anything. */
#include "sim/frontends/traces/pytorch/waits.h"
#include "tests/sim/frontends/traces/replaying.h"

#define FOLDER "tests/sim/frontends/traces/pytorch/"

/* Each collective by its initial, and each wait of the compute stream for one by that one's number. */
static char *order_in(const char *path, bool with_sync_events)
{
    owned(input) input = input_open(path, NULL);
    owned(kept) kept = kept_new();
    owned(profile) profile = profile_read(input, kept, NULL);
    profile->names_waiting_streams &= with_sync_events;
    for (int i = 0; !with_sync_events && i < profile->calls.count; i++)
        profile->calls.at[i].stream = NONE;
    owned(waits) waits = waits_find(profile);
    g_autofree int *numbers = g_new0(int, profile->activities.count);
    GString *text = g_string_new(NULL);
    guint next = 0;
    for (int count = 0, i = 0; i < profile->activities.count; i++) {
        const struct activity *activity = &profile->activities.at[i];
        for (; next < waits->of_gpu->len && g_array_index(waits->of_gpu, struct wait, next).waiter == i; next++) {
            int *awaited = &numbers[g_array_index(waits->of_gpu, struct wait, next).awaited];
            if (*awaited && activity->stream == profile->compute_stream) {
                g_string_append_printf(text, "%d ", *awaited);
                *awaited = 0;
            }
        }
        if (activity_is_transfer(activity))
            g_string_append_printf(text, "%c%d ", "AGS"[kept->transfers.at[activity->first_transfer].op],
                                   numbers[i] = ++count);
    }
    return g_strchomp(g_string_free(text, FALSE));
}

/* A is an all-reduce, G an all-gather and S a reduce-scatter. By torch.distributed's source: DDP waits for its buckets
 * once all are launched. FSDP waits for a layer's all-gather at once on the way forward, and prefetches the next on the
 * way back. FSDP2 waits for a reduce-scatter before it launches the next, and FSDP1 for all at the end. */
static void the_compute_stream_waits_where_pytorch_has_it_wait(void **state G_GNUC_UNUSED)
{
    static const char *const jobs[][2] = {
        {FOLDER "ddp_2.json.gz", "A1 A2 A3 A4 A5 A6 1 2 3 4 5 6"},
        {FOLDER "fsdp2_2.json.gz", "G1 1 G2 2 G3 3 G4 4 G5 5 G6 S7 6 G8 7 S9 8 9 S10 10 S11 11"},
        {FOLDER "fsdp1_2.json.gz", "G1 1 G2 2 G3 3 G4 4 G5 G6 5 S7 G8 6 S9 8 S10 S11 7 9 10 11"},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(jobs); i++) {
        g_autofree char *order = order_in(jobs[i / 2][0], i % 2);
        assert_string_equal(order, jobs[i / 2][1]);
    }
}

static struct collective_use use_of(const char *words, enum collective_op op)
{
    g_autofree char *all = g_strconcat("platform=dgx-h100 trace=" FOLDER, words, NULL);
    owned(result) result = replay(all);
    for (guint i = 0; i < result->collectives->len; i++)
        if (g_array_index(result->collectives, struct collective_use, i).op == op)
            return g_array_index(result->collectives, struct collective_use, i);
    fail_test("%s has no %s", words, collective_op_names[op]);
}

static void two_ranks_of_fsdp_grow_into_the_four_that_were_recorded(void **state G_GNUC_UNUSED)
{
    for (enum collective_op op = ALL_GATHER; op <= REDUCE_SCATTER; op++) {
        struct collective_use grown = use_of("fsdp2_2.json.gz gpus=4", op), recorded = use_of("fsdp2_4.json.gz", op);
        assert_int_equal(grown.ranks, recorded.ranks);
        assert_close(grown.smallest, recorded.smallest, 0);
        assert_close(grown.largest, recorded.largest, 0);
    }
}

static void only_the_data_parallel_group_grows(void **state G_GNUC_UNUSED)
{
    assert_int_equal(use_of("tp_fsdp_4.json.gz gpus=64", ALL_GATHER).ranks, 32);
    assert_int_equal(use_of("tp_fsdp_4.json.gz gpus=64", ALL_REDUCE).ranks, 2);
    assert_int_equal(use_of("hsdp_4.json.gz gpus=64", ALL_GATHER).ranks, 2);
    assert_int_equal(use_of("hsdp_4.json.gz gpus=64", ALL_REDUCE).ranks, 32);
    assert_int_equal(use_of("pipeline_2 gpus=64", ALL_REDUCE).ranks, 32);
}

static void one_node_stands_for_all(void **state G_GNUC_UNUSED)
{
    for (const char *const *job = (const char *const[]){"ddp_2", "hsdp_4", "tp_fsdp_4", "pipeline_2", NULL}; *job;
         job++) {
        g_autofree char *words = g_strdup_printf("platform=dgx-h100 gpus=32 cpu_scale=0 trace=" FOLDER "%s", *job);
        g_autofree char *each = g_strconcat(words, " detail=ranks", NULL);
        assert_close(replay_time(words), replay_time(each), 0.01);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_compute_stream_waits_where_pytorch_has_it_wait),
        cmocka_unit_test(two_ranks_of_fsdp_grow_into_the_four_that_were_recorded),
        cmocka_unit_test(only_the_data_parallel_group_grows),
        cmocka_unit_test(one_node_stands_for_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
