#include <unistd.h>

#include "tests/sim/frontends/traces/replaying.h"

#define EXACT 1e-9
#define CLOSE 0.005

/* Files are written byte by byte from the format's own numbers, apart from the schema that reads them. */
static void put_varint(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static void put_number(GString *out, int field, uint64_t value)
{
    put_varint(out, field << 3);
    put_varint(out, value);
}

/* Field 0 is a record of the file, which has no tag. */
static void put_bytes(GString *out, int field, const char *bytes, size_t length)
{
    if (field)
        put_varint(out, field << 3 | 2);
    put_varint(out, length);
    g_string_append_len(out, bytes, (gssize)length);
}

static void put_attribute(GString *node, const char *name, const char *value)
{
    g_autoptr(GString) attribute = g_string_new(NULL);
    g_autoptr(GString) flags = g_string_new(NULL);
    put_bytes(attribute, 1, name, strlen(name));
    if (g_str_equal(name, "involved_dim")) {
        for (const char *flag = value; *flag; flag++)
            put_number(flags, 1, *flag == '1');
        put_bytes(attribute, 28, flags->str, flags->len);
    } else if (g_str_equal(name, "pg_name")) {
        put_bytes(attribute, 29, value, strlen(value));
    } else if (g_str_equal(name, "is_cpu_op")) {
        put_number(attribute, 27, *value == '1');
    } else {
        put_number(attribute, g_str_equal(name, "tensor_size") ? 13 : 9, (int64_t)g_ascii_strtod(value, NULL));
    }
    put_bytes(node, 10, attribute->str, attribute->len);
}

static void put_word(GString *node, const char *word)
{
    static const char *const types[] = {"invalid", "metadata", "load",       "store", "compute",
                                        "send",    "recv",     "collective", NULL};
    static const char *const fields[] = {"id", "name", "type", "ctrl", "needs", "start", "us", "inputs", NULL};
    g_auto(GStrv) pair = g_strsplit(word, "=", 2);
    int field = choose("field", pair[0], fields, NULL) + 1;
    g_autoptr(GString) inner = g_string_new(NULL);
    if (!pair[1]) {
        put_number(node, 3, choose("type", word, types, NULL));
    } else if (field == 0) {
        put_attribute(node, pair[0], pair[1]);
    } else if (field == 2) {
        put_bytes(node, field, g_strdelimit(pair[1], "_", ' '), strlen(pair[1]));
    } else if (field == 8) {
        put_bytes(inner, 1, pair[1], strlen(pair[1]));
        put_bytes(node, field, inner->str, inner->len);
    } else {
        put_number(node, field, g_ascii_strtoull(pair[1], NULL, 10));
    }
}

/* "id=1 compute us=5; id=2 collective needs=1 comm_type=0 comm_size=8". */
static GString *encode(const char *nodes)
{
    GString *file = g_string_new("\x07\x0a\x05"
                                 "0.0.4");
    g_auto(GStrv) lines = g_strsplit(nodes, "; ", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = g_strsplit(*line, " ", -1);
        g_autoptr(GString) node = g_string_new(NULL);
        for (char **word = words; *word; word++)
            put_word(node, *word);
        put_bytes(file, 0, node->str, node->len);
    }
    return file;
}

static void write_trace(const char *name, const char *nodes)
{
    g_autoptr(GString) file = encode(nodes);
    write_bytes(name, file->str, file->len);
}

static void write_ranks(int first, int last, const char *nodes)
{
    for (int rank = first; rank <= last; rank++) {
        g_autofree char *name = g_strdup_printf("job.%d.et", rank);
        write_trace(name, nodes);
    }
}

/* Of one file, which stands for all ranks. */
static double time_of(const char *nodes, const char *words)
{
    g_autofree char *all = g_strconcat("trace=one.et ", words, NULL);
    write_trace("one.et", nodes);
    return replay_time(all);
}

#define ALL_REDUCE_1GB "collective comm_type=0 comm_size=1e9"
#define GB_TIME (1e9 / BANDWIDTH)
static double ring_time(int ranks) { return 2 * (ranks - 1) * (GB_TIME / ranks + LATENCY); }

static void a_path_is_a_prefix_a_folder_or_one_file(void **state G_GNUC_UNUSED)
{
    write_ranks(0, 10, "id=0 compute us=3000; id=1 needs=0 " ALL_REDUCE_1GB);
    write_trace("job.11.et.gz", "id=7 needs=9 " ALL_REDUCE_1GB "; id=9 compute us=5000");
    write_text("._job.3.et", "what macOS leaves in an archive");
    assert_close(replay_time("trace=job"), 5e-3 + ring_time(12), CLOSE);
    assert_close(replay_time("trace=./job."), 5e-3 + ring_time(12), CLOSE);
    assert_close(replay_time("trace=."), 5e-3 + ring_time(12), CLOSE);
    assert_close(replay_time("trace=job.0.et nodes=3"), 3e-3 + ring_time(3), CLOSE);
    assert_close(replay_time("trace=job.11.et.gz nodes=1"), 5e-3, CLOSE);
    assert_replay_notes("trace=job.0.et nodes=3", "stands for all 3");
}

static void a_path_that_is_unclear_is_refused(void **state G_GNUC_UNUSED)
{
    assert_replay_fails("trace=.", ERROR_BAD_INPUT, "holds no trace");
    assert_replay_fails("trace=no/job", ERROR_BAD_INPUT, "cannot find the trace");
    write_ranks(0, 3, "compute us=1");
    assert_replay_fails("trace=jbo", ERROR_BAD_INPUT, "did you mean 'job'?");
    write_trace("job.1.et.gz", "compute us=1");
    assert_replay_fails("trace=job", ERROR_BAD_INPUT, "rank 1 has two files");
    assert_int_equal(g_remove("job.1.et.gz") || g_remove("job.2.et"), 0);
    assert_replay_fails("trace=job", ERROR_BAD_INPUT, "the file of rank 2 is missing, though there is ./job.3.et");
    write_trace("other.0.et", "compute us=1");
    assert_replay_fails("trace=.", ERROR_BAD_INPUT, "holds 2 traces, such as 'job' and 'other'");
}

static void each_collective_moves_its_bytes(void **state G_GNUC_UNUSED)
{
    /* What the busiest link of four ranks carries, for each byte that a rank puts in. */
    static const double loads[] = {1.5, 1, 3, 3, 0.75, 1, 0.75, 0.75, 0.75};
    for (size_t type = 0; type < G_N_ELEMENTS(loads); type++) {
        g_autofree char *node = g_strdup_printf("collective comm_type=%zu comm_size=8e9", type);
        assert_close(time_of(node, "nodes=4"), loads[type] * 8 * GB_TIME, CLOSE);
    }
    assert_in_range(time_of("collective comm_type=9", "nodes=4") / LATENCY, 1, 6);
    assert_in_range(time_of("collective comm_type=0 comm_size=0", "nodes=4") / LATENCY, 1, 6);
}

static void recorded_times_hold_on_any_gpu_and_can_be_scaled(void **state G_GNUC_UNUSED)
{
    const char *nodes = "id=1 compute is_cpu_op=1 us=10; id=2 compute needs=1 us=100; id=3 compute needs=2 us=200";
    assert_close(time_of(nodes, "platform=dgx-h100 nodes=1"), 310e-6, EXACT);
    assert_close(time_of(nodes, "gpu_scale=0.5 cpu_scale=3"), 180e-6, EXACT);
    assert_replay_notes("trace=one.et gpu_scale=0.5", "GPU kernels (2) take 0.5 times their recorded times");
    assert_replay_fails("trace=one.et gpu_scale=-1", ERROR_BAD_INPUT, "gpu_scale: ");
    assert_replay_fails("trace=one.et compute=rooflin", ERROR_BAD_INPUT, "roofline");
}

/* The GPU of `ideal` has 100 TFLOPS and 1 TB/s. */
static void the_roofline_times_what_has_no_time_or_all_that_it_can(void **state G_GNUC_UNUSED)
{
    const char *nodes =
        "id=1 compute num_ops=1e12 tensor_size=1e6; id=2 compute us=7 tensor_size=3e9; id=3 compute us=5";
    assert_close(time_of(nodes, "nodes=1"), 10e-3 + 12e-6, EXACT);
    assert_close(time_of(nodes, "compute=roofline"), 10e-3 + 3e-3 + 5e-6, EXACT);
    assert_close(time_of("load tensor_size=1e9", "nodes=1"), GB_TIME, EXACT);
}

static void threads_and_streams_run_side_by_side(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("id=1 compute us=30; id=2 compute us=40", "nodes=1"), 70e-6, EXACT);
    assert_close(time_of("id=1 compute is_cpu_op=1 tid=1 us=30; id=2 compute is_cpu_op=1 tid=1 us=40; "
                         "id=3 compute is_cpu_op=1 tid=2 us=60; id=4 compute tid=1 us=65",
                         "nodes=1"),
                 70e-6, EXACT);
    assert_close(time_of("id=1 compute stream=7 us=30; id=2 compute name=Memcpy_HtoD stream=9 us=40", "nodes=1"), 40e-6,
                 EXACT);
    assert_close(time_of("id=1 compute tid=1 us=9000; id=2 tid=1 " ALL_REDUCE_1GB, "nodes=2"), ring_time(2), CLOSE);
    assert_close(time_of("id=1 compute stream=7 us=9000; id=2 stream=7 " ALL_REDUCE_1GB, "nodes=2"),
                 9e-3 + ring_time(2), CLOSE);
}

static void a_pytorch_trace_is_scheduled_on_its_data(void **state G_GNUC_UNUSED)
{
    const char *nodes = "id=1 compute is_cpu_op=1 rf_id=1 us=10 ctrl=3 ctrl=1 ctrl=99; id=2 compute needs=1 us=9000; "
                        "id=3 collective is_cpu_op=1 rf_id=2 needs=1 us=990; id=4 needs=3 us=500 " ALL_REDUCE_1GB;
    assert_close(time_of(nodes, "nodes=2"), 1e-3 + ring_time(2), CLOSE);
    assert_close(time_of(nodes, "overlap=after_kernels"), 9.01e-3 + ring_time(2), CLOSE);
    assert_close(time_of(nodes, "overlap=after_kernels communication=recorded"), 9.51e-3, EXACT);
    assert_replay_notes("trace=one.et", "may be hidden too well");
    assert_replay_notes("trace=one.et", "Transfers marked as CPU operators (1)");
}

static void without_overlap_kernels_and_collectives_take_turns(void **state G_GNUC_UNUSED)
{
    const char *nodes = "id=1 compute us=9000; id=2 " ALL_REDUCE_1GB "; id=3 compute us=7000";
    assert_close(time_of(nodes, "overlap=traced"), ring_time(2), CLOSE);
    assert_close(time_of(nodes, "overlap=after_kernels"), 9e-3 + ring_time(2), CLOSE);
    assert_close(time_of(nodes, "overlap=none"), 16e-3 + ring_time(2), CLOSE);
}

static void control_dependencies_bind_in_a_generated_trace(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("id=1 compute us=30 ctrl=1 ctrl=99; id=2 compute is_cpu_op=1 ctrl=1 us=40", "nodes=1"), 70e-6,
                 EXACT);
}

static void ranks_may_reach_independent_collectives_in_any_order(void **state G_GNUC_UNUSED)
{
    write_ranks(0, 0, "id=1 compute us=50000; id=2 needs=1 collective comm_type=0 comm_size=8; id=3 " ALL_REDUCE_1GB);
    write_ranks(1, 1, "id=1 compute us=1000; id=2 collective comm_type=0 comm_size=8; id=3 needs=1 " ALL_REDUCE_1GB);
    assert_close(replay_time("trace=job"), 50e-3, CLOSE);
}

/* The root of a small broadcast goes on while a leaf is late, so the two kernels of 50 ms run side by side. */
static void a_rank_enters_an_ordered_collective_by_itself(void **state G_GNUC_UNUSED)
{
    static const char *const orders[] = {"needs=2", "stream=5"};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        g_autofree char *root =
            g_strdup_printf("id=1 collective comm_type=5 comm_size=8 stream=5; id=2 compute needs=1 us=50000; "
                            "id=3 collective comm_type=5 comm_size=8 %s",
                            orders[i]);
        write_ranks(0, 0, root);
        write_ranks(1, 1,
                    "id=1 compute us=50000; id=2 needs=1 collective comm_type=5 comm_size=8; "
                    "id=3 needs=2 collective comm_type=5 comm_size=8");
        assert_close(replay_time("trace=job platform=dgx-h100 ranks_per_node=1"), 50e-3, CLOSE);
    }
}

static void streams_that_take_collectives_in_different_orders_deadlock(void **state G_GNUC_UNUSED)
{
    write_ranks(0, 0, "id=1 stream=5 " ALL_REDUCE_1GB "; id=2 stream=5 " ALL_REDUCE_1GB);
    write_ranks(1, 1, "id=1 stream=5 needs=3 " ALL_REDUCE_1GB "; id=2 stream=5 " ALL_REDUCE_1GB "; id=3 compute us=5");
    assert_replay_fails("trace=job", ERROR_CANNOT_FINISH, "job.1.et:2: rank 1 waits in all_reduce for rank 0");
}

static void a_send_pays_what_the_library_loses_of_the_network(void **state G_GNUC_UNUSED)
{
    write_ranks(0, 0, "send comm_dst=1 comm_size=4e9");
    write_ranks(1, 1, "recv comm_src=0 comm_size=4e9");
    const char *machine = "trace=job platform=dgx-h100 ranks_per_node=1 nccl-hopper.network_efficiency=";
    g_autofree char *half = g_strconcat(machine, "0.2", NULL), *whole = g_strconcat(machine, "0.4", NULL);
    assert_close(replay_time(half), 2 * replay_time(whole), CLOSE);
}

static void a_send_does_not_wait_for_its_receive(void **state G_GNUC_UNUSED)
{
    write_ranks(0, 0, "id=1 send comm_dst=1 comm_size=1e9; id=2 recv needs=1 comm_src=1 comm_size=2e9 comm_tag=4");
    write_ranks(1, 1, "id=1 send comm_dst=0 comm_size=2e9 comm_tag=4; id=2 recv needs=1 comm_src=0 comm_size=1e9");
    assert_close(replay_time("trace=job"), LATENCY + 2 * GB_TIME, EXACT);
    assert_replay_fails("trace=job.0.et", ERROR_BAD_INPUT, "cannot stand for all ranks");
    write_ranks(1, 1, "id=1 send comm_dst=2 comm_size=8");
    assert_replay_fails("trace=job", ERROR_BAD_INPUT, "job.1.et: node 1: the file of its peer, rank 2, is missing");
}

static void a_send_without_a_peer_is_taken_as_recorded(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("send comm_size=1e9 us=40", "nodes=2"), 40e-6, EXACT);
    assert_replay_notes("trace=one.et", "name no peer or size (1)");
}

static void an_all_to_all_may_be_uneven(void **state G_GNUC_UNUSED)
{
    write_ranks(0, 2, "collective comm_type=6 comm_size=8");
    write_ranks(3, 3, "collective comm_type=6 comm_size=4e9");
    assert_close(replay_time("trace=job"), 3 * GB_TIME, CLOSE);
}

static void gathers_and_scatters_may_differ_in_size(void **state G_GNUC_UNUSED)
{
    write_ranks(0, 2, "collective comm_type=3 comm_size=1e9");
    write_ranks(3, 3, "collective comm_type=3 comm_size=4e9");
    assert_close(replay_time("trace=job"), 6 * GB_TIME, CLOSE);
    write_ranks(0, 0, "id=1 compute us=1; id=2 needs=1 collective comm_type=4 comm_size=4e9");
    write_ranks(1, 3, "collective comm_type=4 comm_size=1e9");
    assert_close(replay_time("trace=job"), 3 * GB_TIME, CLOSE);
}

#define METADATA(ranks) "id=9 metadata inputs=['[{\"pg_name\":\"tp\",\"ranks\":" ranks "}]']"

static void groups_come_from_metadata_a_file_or_a_grid(void **state G_GNUC_UNUSED)
{
    write_ranks(0, 1, "pg_name=tp " ALL_REDUCE_1GB "; " METADATA("[0,1]"));
    write_ranks(2, 5, "pg_name=tp " ALL_REDUCE_1GB "; " METADATA("[5,2,3,4]"));
    assert_close(replay_time("trace=job"), ring_time(4), CLOSE);
    assert_close(replay_time("trace=job.0.et nodes=5"), ring_time(5), CLOSE);
    write_text("groups.json", "{\"tp\": [[0, 2, 4], [1.0, 3, 5]]}");
    assert_close(replay_time("trace=job groups=groups.json"), ring_time(3), CLOSE);
    assert_close(replay_time("trace=job.0.et nodes=6 groups=groups.json"), ring_time(3), CLOSE);
    assert_close(time_of("involved_dim=10 " ALL_REDUCE_1GB, "nodes=6 rank_grid=2x3"), ring_time(2), CLOSE);
    assert_close(time_of("involved_dim=011 " ALL_REDUCE_1GB, "nodes=12 rank_grid=2x3x2"), ring_time(6), CLOSE);
    assert_close(time_of("involved_dim=11 pg_name=0 " ALL_REDUCE_1GB, "nodes=6"), ring_time(6), CLOSE);
}

static void groups_that_are_unclear_are_refused(void **state G_GNUC_UNUSED)
{
    static const char *const files[][2] = {
        {"{\"a\": [0, 1]}", "does not list the ranks of group 'b'"},
        {"{\"a\": [0, 1], \"b\": [0, 1, 2]}", "rank 2 of group 'b' is missing"},
        {"{\"a\": [0, 1], \"b\": [0]}", "job.1.et:2: rank 1: it calls a collective of group 'b'"},
        {"{\"a\": [0, 0]}", "rank 0 is listed twice"},
        {"{\"a\": [0, -1]}", "g.json: group 'a' must be a list of ranks"},
        {"{\"a\": [0, 1.5]}", "must be a list of ranks"},
        {"{\"a\": 3}", "must be a list of ranks"},
        {"{\n\"a\": [0, 1],}", "g.json:2: "},
    };
    write_ranks(0, 1, "id=1 pg_name=a " ALL_REDUCE_1GB "; id=2 pg_name=b " ALL_REDUCE_1GB);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        write_text("g.json", files[i][0]);
        assert_replay_fails("trace=job groups=g.json", ERROR_BAD_INPUT, files[i][1]);
    }
    write_trace("one.et", "id=1 pg_name=tp " ALL_REDUCE_1GB "; id=2 " ALL_REDUCE_1GB "; " METADATA("[0,1]"));
    assert_replay_fails("trace=one.et nodes=4", ERROR_BAD_INPUT, "only in a data-parallel job");
    write_trace("one.et", "involved_dim=10 " ALL_REDUCE_1GB);
    assert_replay_fails("trace=one.et", ERROR_BAD_INPUT, "rank_grid=8x4");
    assert_replay_fails("trace=one.et rank_grid=2x2", ERROR_BAD_INPUT, "has 4 ranks, but the job has 2");
}

static void ranks_that_disagree_are_named(void **state G_GNUC_UNUSED)
{
    write_ranks(0, 2, "id=4 " ALL_REDUCE_1GB);
    write_ranks(3, 3, "id=5 compute us=1");
    assert_replay_fails("trace=job", ERROR_CANNOT_FINISH, "job.0.et:4: rank 0 waits in all_reduce for rank 3");
    write_ranks(3, 3, "id=5 collective comm_type=0 comm_size=8");
    assert_replay_fails("trace=job", ERROR_BAD_INPUT,
                        "all_reduce of 8 bytes, but on rank 0 it is all_reduce of 1000000000");
    write_ranks(3, 3, "id=5 collective comm_type=7 comm_size=1e9");
    assert_replay_fails("trace=job", ERROR_BAD_INPUT,
                        "job.3.et:5: rank 3: collective number 1 of its group is reduce_scatter");
    write_ranks(3, 3, "id=5 compute needs=6; id=6 compute needs=5");
    assert_replay_fails("trace=job", ERROR_CANNOT_FINISH, "a cycle: node 5 waits for node 6, which waits for node 5");
}

static void faults_of_a_node_name_it(void **state G_GNUC_UNUSED)
{
    static const char *const faults[][2] = {
        {"id=3 compute; id=3 compute", "one.et: node 3: an earlier node has the same id"},
        {"id=3 compute needs=4", "node 3 depends on node 4, which is not in the file"},
        {"id=3 type=8", "node 3: its type is 8"},
        {"id=3 compute us=18446744073709551615", "node 3: its duration is negative"},
        {"id=3 collective comm_type=10 comm_size=8", "node 3: comm_type is 10, but must be a number from 0 to 9"},
        {"id=3 collective comm_type=0 comm_size=-8", "node 3: comm_size is -8"},
        {"id=3 collective comm_type=0", "node 3: it has neither comm_type with comm_size nor a duration"},
        {"id=3 recv comm_size=8", "node 3: it has neither comm_src"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        write_trace("one.et", faults[i][0]);
        assert_replay_fails("trace=one.et", ERROR_BAD_INPUT, faults[i][1]);
    }
    write_bytes("one.et", "\x00\xff\xff\xff\xff\x7f", 6);
    assert_replay_fails("trace=one.et", ERROR_BAD_INPUT, "passes the limit of 64 MiB");
    write_bytes("one.et", "\x00\x02\x12\x7f", 4);
    assert_replay_fails("trace=one.et", ERROR_BAD_INPUT, "is damaged");
}

/* The first node needs the second, so that even a cut between the two shows. */
static void no_truncated_file_gives_a_time(void **state G_GNUC_UNUSED)
{
    static const char *const names[] = {"one.et", "one.et.gz"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        GStatBuf status;
        g_autofree char *words = g_strconcat("trace=", names[i], NULL);
        write_trace(names[i], "id=1 compute us=5 needs=2; id=2 " ALL_REDUCE_1GB);
        assert_int_equal(g_stat(names[i], &status), 0);
        for (off_t length = status.st_size - 1; length > 0; length--) {
            assert_int_equal(truncate(names[i], length), 0);
            assert_replay_fails(words, ERROR_BAD_INPUT, "truncated");
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(a_path_is_a_prefix_a_folder_or_one_file),
        in_scratch(a_path_that_is_unclear_is_refused),
        in_scratch(each_collective_moves_its_bytes),
        in_scratch(recorded_times_hold_on_any_gpu_and_can_be_scaled),
        in_scratch(the_roofline_times_what_has_no_time_or_all_that_it_can),
        in_scratch(threads_and_streams_run_side_by_side),
        in_scratch(a_pytorch_trace_is_scheduled_on_its_data),
        in_scratch(without_overlap_kernels_and_collectives_take_turns),
        in_scratch(control_dependencies_bind_in_a_generated_trace),
        in_scratch(ranks_may_reach_independent_collectives_in_any_order),
        in_scratch(a_rank_enters_an_ordered_collective_by_itself),
        in_scratch(streams_that_take_collectives_in_different_orders_deadlock),
        in_scratch(a_send_pays_what_the_library_loses_of_the_network),
        in_scratch(a_send_does_not_wait_for_its_receive),
        in_scratch(a_send_without_a_peer_is_taken_as_recorded),
        in_scratch(an_all_to_all_may_be_uneven),
        in_scratch(gathers_and_scatters_may_differ_in_size),
        in_scratch(groups_come_from_metadata_a_file_or_a_grid),
        in_scratch(groups_that_are_unclear_are_refused),
        in_scratch(ranks_that_disagree_are_named),
        in_scratch(faults_of_a_node_name_it),
        in_scratch(no_truncated_file_gives_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
