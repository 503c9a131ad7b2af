/* Traces as they are saved, damaged and mistaken. */
#include "tests/sim/frontends/traces/pytorch/writing.h"

static void write_rank(const char *file, int rank, int world_size)
{
    struct event_list trace = {0};
    add_kernel(&trace, "k", COMPUTE, 10, 10, 1010);
    add_kernel(&trace, "k", COMPUTE, 20, 1010, 2010);
    write_trace(file, &trace, H100, rank, world_size);
}

static char *clean_text(void)
{
    char *text = NULL;
    write_rank("clean.json", 0, 1);
    assert_true(g_file_get_contents("clean.json", &text, NULL, NULL));
    return text;
}

static void a_saved_copy_replays_as_the_original(void **state G_GNUC_UNUSED)
{
    static const char *const changes[][2] = {{"{\"device", "\xEF\xBB\xBF\r\n  {\"device"},
                                             {"\n", "\r\n"},
                                             {"\"kernel\"", "\"Kernel\""},
                                             {"\"tid\":1", "\"tid\":\"thread 1\""},
                                             {"\"name\":\"k\"", "\"name\":\"k\xE9\""},
                                             {"\"args\":{", "\"args\":{\"dur\":5,\"more\":[{\"ts\":[]}],"}};
    g_autofree char *clean = clean_text();
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GString) text = g_string_new(clean);
        g_string_replace(text, changes[i][0], changes[i][1], i == 0);
        write_text("saved.gz", text->str);
        assert_close(replay_time("trace=saved.gz"), replay_time("trace=clean.json"), 0);
    }
}

static void a_file_cut_anywhere_is_refused(void **state G_GNUC_UNUSED)
{
    g_autofree char *clean = clean_text();
    for (size_t length = 1; length < strlen(clean); length += 7) {
        write_bytes("cut.json", clean, length);
        assert_replay_fails("trace=cut.json", ERROR_BAD_INPUT, "is truncated");
    }
}

static void a_foreign_file_is_named(void **state G_GNUC_UNUSED)
{
    static const char *const files[][2] = {
        {"SQLite format 3\x01", "as Nsight Systems"},
        {"NVIDIA Tegra Profiler Report 2024", "a report of Nsight Systems"},
        {"{\"type\":\"String\",\"id\":0}\n{\"Type\":79}\n", "an object on each line"},
        {"Start (ns),Duration (ns),CorrId\n1,2,3\n", "a profiler's table"},
        {"PK\x03\x04", "a zip archive"},
        {"[{\"ph\":\"X\"}]", "a bare list of events"},
        {"{\"schema\":\"1.1.1-chakra.0.0.4\",\"nodes\":[]}", "a PyTorch execution trace"},
        {"{\"traceEvents\":[{\"ph\":\"X\",\"name\":\"XLA\",\"ts\":1,\"dur\":1}]}", "the timeline of another tool"},
        {"{\"traceEvents\":[{\"ph\":\"X\",\"cat\":\"cpu_op\",\"ts\":1,\"dur\":1}]}", "ProfilerActivity.CUDA"},
        {"{\"traceEvents\":[{\"ph\":\"X\",\"cat\":\"kernel\",\"ts\":\"soon\"}]}", "has no number for 'ts'"},
        {"{\"traceEvents\":[{\"ph\":\"X\" \"cat\":1}]}", "damaged at byte"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        write_text("file", files[i][0]);
        assert_replay_fails("trace=file", ERROR_BAD_INPUT, files[i][1]);
    }
}

static void a_folder_holds_one_recording(void **state G_GNUC_UNUSED)
{
    write_rank("b.pt.trace.json", 0, 4);
    write_rank("a.pt.trace.JSON.gz", 1, 4);
    write_text("config.json", "{\"layers\": 2}");
    owned(result) result = replay("trace=.");
    assert_int_equal(result->ranks, 4);
    assert_replay_notes("trace=.", "rank 0 stands for all 4");
    write_rank("c.json", 1, 4);
    assert_replay_fails("trace=.", ERROR_BAD_INPUT, "are not of one recording");
    assert_replay_notes("trace=a.pt", "rank 1 stands for all 4");
}

static void a_process_with_several_gpus_is_refused(void **state G_GNUC_UNUSED)
{
    g_autofree char *clean = clean_text();
    strstr(clean, "\"device\":0")[strlen("\"device\":")] = '1';
    write_text("two.json", clean);
    assert_replay_fails("trace=two.json", ERROR_BAD_INPUT, "drives several GPUs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(a_saved_copy_replays_as_the_original),
        in_scratch(a_file_cut_anywhere_is_refused),
        in_scratch(a_foreign_file_is_named),
        in_scratch(a_folder_holds_one_recording),
        in_scratch(a_process_with_several_gpus_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
