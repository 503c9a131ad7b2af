#include "tests/sim/frontends/traces/replaying.h"

#define EXACT 1e-9
#define MB_TIME (1e6 / BANDWIDTH)
#define HOP (LATENCY + MB_TIME)

/* A core of `ideal` does 1e12 flops a second, and SimGrid's datatype 6 is MPI_BYTE. */
#define WORK_1MS "compute 1e9"

/* In the one-file form. Bars part the ranks, and semicolons a rank's actions. */
static void write_trace(const char *programs)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) ranks = g_strsplit(programs, " | ", -1);
    for (int rank = 0; ranks[rank]; rank++) {
        g_autofree char *whole = g_strconcat("init; ", ranks[rank], "; finalize", NULL);
        g_auto(GStrv) actions = g_strsplit(whole, "; ", -1);
        for (char **action = actions; *action; action++)
            g_string_append_printf(text, "%d %s\n", rank, *action);
    }
    write_text("a.txt", text->str);
}

static double time_with(const char *programs, const char *words)
{
    g_autofree char *all = g_strconcat("trace=a.txt ", words, NULL);
    write_trace(programs);
    return replay_time(all);
}

static double time_of(const char *programs) { return time_with(programs, "platform=ideal"); }

static void assert_refused(const char *programs, const char *reason)
{
    write_trace(programs);
    assert_replay_fails("trace=a.txt", ERROR_BAD_INPUT, reason);
}

static void flops_run_on_one_core_and_counts_are_of_their_datatype(void **state G_GNUC_UNUSED)
{
    assert_close(time_of(WORK_1MS "; send 1 7 125000 0 | recv 0 7 125000 0"), 1e-3 + HOP, EXACT);
    assert_close(time_of("send 1 7 250000 1 | recv -333 -444 999999 -1"), HOP, EXACT);
    assert_close(time_with(WORK_1MS "; sleep 0.002", "cpu_scale=3"), 5e-3, EXACT);
}

static void a_send_waits_for_its_receive_as_its_mode_and_the_nic_say(void **state G_GNUC_UNUSED)
{
    static const char *const cpus = "platform=generic gpus_per_node=0";
    assert_close(time_of("Ssend 1 0 1000000 6; " WORK_1MS " | " WORK_1MS "; recv 0 0 1000000 6"), 2e-3 + HOP, EXACT);
    assert_close(time_of("bsend 1 0 1000000 6; " WORK_1MS " | " WORK_1MS "; recv 0 0 1000000 6"), 1e-3, EXACT);
    /* That NIC's eager limit is 8 KiB, well below a GOAL schedule's. */
    assert_close(time_with("send 1 0 8192 6; sleep 1 | sleep 1; recv 0 0 8192 6", cpus), 1, 1e-4);
    assert_close(time_with("send 1 0 8193 6; sleep 1 | sleep 1; recv 0 0 8193 6", cpus), 2, 1e-4);
    assert_close(replay_time("trace=a.txt platform=generic eager_limit=9000"), 1, 1e-4);
}

/* Rank 0 has a message at once from rank 1, and one after 3 ms from rank 2. */
static double time_of_waits(const char *waits)
{
    g_autofree char *programs =
        g_strconcat("irecv 2 5 0 6; irecv 1 5 0 6; ", waits, " | send 0 5 0 6 | compute 3e9; send 0 5 0 6", NULL);
    return time_of(programs) - LATENCY;
}

static void work_overlaps_the_requests_that_are_not_yet_waited_for(void **state G_GNUC_UNUSED)
{
    assert_close(time_of_waits("wait 1 0 5; " WORK_1MS "; wait 2 0 5"), 3e-3, EXACT);
    assert_close(time_of_waits("wait 2 0 5; " WORK_1MS "; wait 1 0 5"), 4e-3, EXACT);
    assert_close(time_of_waits("waitall 2; " WORK_1MS), 4e-3, EXACT);
    assert_close(time_of_waits("waitAny 2; " WORK_1MS "; waitAny 2; " WORK_1MS), 4e-3, EXACT);
    assert_close(time_of_waits("waitall 1; " WORK_1MS "; waitall 1"), 4e-3, EXACT);
    assert_replay_notes("trace=a.txt", "Waits that do not name their requests (1)");
}

/* Rank 1's messages come at once, and rank 2's after 3 ms. */
static void waitany_takes_what_comes_first_unless_the_trace_shows_which(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("irecv 1 5 0 6; irecv 2 5 0 6; isend 1 6 0 6; waitAny 2; " WORK_1MS "; waitAny 2; "
                         "irecv 1 5 0 6; waitall 2 | send 0 5 0 6; send 0 5 0 6; recv 0 6 0 6 | "
                         "compute 3e9; send 0 5 0 6"),
                 3e-3 + LATENCY, EXACT);
    assert_close(time_of("irecv 1 5 0 6; irecv 2 5 0 6; waitAny 2; " WORK_1MS "; irecv 2 5 0 6; waitall 2 | "
                         "send 0 5 0 6 | compute 3e9; send 0 5 0 6; send 0 5 0 6"),
                 4e-3 + LATENCY, EXACT);
}

static void only_the_last_test_of_a_request_waits(void **state G_GNUC_UNUSED)
{
    assert_close(time_of_waits("wait 1 0 5; test 2 0 5; " WORK_1MS "; test 2 0 5; " WORK_1MS), 4e-3, EXACT);
    assert_close(time_of_waits("testall; " WORK_1MS "; testall; " WORK_1MS), 4e-3, EXACT);
    assert_close(time_of_waits("test 2 0 5; " WORK_1MS "; waitall 2"), 3e-3, EXACT);
}

static void a_wait_takes_no_request_that_could_complete_only_after_it(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("irecv 1 9 0 6; irecv 1 1 0 6; waitall 1; send 1 2 0 6; waitall 1 | "
                         "send 0 1 0 6; recv 0 2 0 6; send 0 9 0 6"),
                 3 * LATENCY, EXACT);
}

static void any_source_takes_messages_as_they_come_but_none_that_is_named(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("recv -333 -444 0 6; " WORK_1MS "; recv -333 -444 0 6 | compute 3e9; send 0 1 0 6 | "
                         "send 0 2 0 6"),
                 3e-3 + LATENCY, EXACT);
    assert_close(time_of("recv -333 1 0 6; " WORK_1MS "; recv 1 1 0 6 | send 0 1 0 6 | compute 3e9; send 0 1 0 6"),
                 4e-3 + LATENCY, EXACT);
}

/* Rank 2 asks first on this platform. Taking its question would leave rank 1 unable to receive its answer. */
static void a_master_hears_from_the_rank_that_it_answers(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("recv -333 0 0 6; Ssend 1 0 0 6; recv -333 0 0 6; Ssend 2 0 0 6 | " WORK_1MS
                         "; Ssend 0 0 0 6; recv 0 0 0 6 | Ssend 0 0 0 6; recv 0 0 0 6"),
                 1e-3 + 4 * LATENCY, EXACT);
}

static void sendrecv_meets_messages_of_any_tag(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("sendRecv 1000000 1 1000000 1 6 6 | recv 0 3 1000000 6; send 0 4 1000000 6"), 2 * HOP, EXACT);
}

static void null_peers_and_cancelled_receives_take_no_time(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("irecv -333 1 8 6; isend -333 2 8 6; irecv 1 2 0 6; waitall 3 | send 0 2 0 6"), LATENCY,
                 EXACT);
    assert_close(time_of("irecv 1 9 8 6; test 1 0 9; " WORK_1MS " | sleep 0"), 1e-3, EXACT);
}

static void collectives_have_their_roots_and_sizes(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("bcast 0 1 6; " WORK_1MS " | " WORK_1MS "; bcast 0 1 6"), 2e-3 + LATENCY, 1e-6);
    assert_close(time_with("bcast 8 0 6; sleep 1 | sleep 1; bcast 8 0 6", "platform=generic"), 1, 1e-4);
    assert_close(time_of("allgather 1000000 1000000 6 6 | allgather 1000000 1000000 6 6"), HOP, EXACT);
    assert_close(time_of("gather 1000000 1 6 -1 | gather 1000000 1000000 1 6 6"), HOP, EXACT);
    assert_close(time_of("scatterv 5 1000000 2000000 5 0 6 6 | scatterv 0 0 0 1000000 0 -1 6 | "
                         "scatterv 0 0 0 2000000 0 -1 6"),
                 LATENCY + 3 * MB_TIME, EXACT);
    assert_close(time_of("alltoallv 2000000 0 2000000 8 0 8 6 6 | alltoallv 8 8 0 2000000 2000000 0 6 6"),
                 LATENCY + 2 * MB_TIME, EXACT);
    assert_close(time_of("ialltoall 1000000 1000000 6 6; " WORK_1MS "; wait -333 -333 -1113 | "
                         "ialltoall 1000000 1000000 6 6; wait 0 0 -1113"),
                 1e-3, EXACT);
}

static void what_the_format_loses_is_refused(void **state G_GNUC_UNUSED)
{
    assert_refused("send 1 0 3 -1 | recv 0 0 3 -1", "a.txt:2: send has a derived datatype");
    assert_refused("Put 1 0 8 6 | sleep 0", "Put is one-sided communication");
    assert_refused("Startall", "does not record the messages of Startall");
    assert_refused("barrier | sleep 1", "rank 1 calls 0 collectives on a communicator, but rank 0 calls 1");
    assert_refused("allgatherv 1 1 6 6 | allgatherv 1 1 6 6", "has counts for 1 ranks, not for all 2");
    assert_refused("send 1 0 8 6 | sleep 1", "a.txt:2: rank 0 sends 8 bytes to rank 1, which never receives them");
    assert_refused("recv 1 0 8 6; barrier | barrier; send 0 0 8 6", "a.txt:2: rank 0 waits for a message from rank 1");
    write_trace("sleep 1");
    assert_replay_fails("trace=a.txt communication=recorded", ERROR_BAD_INPUT, "unknown parameter 'communication'");
}

static void damage_is_named(void **state G_GNUC_UNUSED)
{
    assert_refused("send 1 0 | sleep 1", "a.txt:2: send takes PEER TAG COUNT TYPE, but has 2 numbers");
    assert_refused("compute 1e9x", "'1e9x' is not a number");
    assert_refused("compute -1", "is not between 0 and");
    assert_refused("send 2 0 8 6 | sleep 1", "it names rank 2, but the trace has only 2");
    write_text("a.txt", "0 init\n0 sleep 1\n");
    assert_replay_fails("trace=a.txt", ERROR_BAD_INPUT, "a.txt:2: rank 0 stops before its finalize");
    write_text("a.txt", "2000000 init\n");
    assert_replay_fails("trace=a.txt", ERROR_BAD_INPUT, "past the limit of 1048576 ranks");
}

static void an_index_finds_its_files_and_misses_none(void **state G_GNUC_UNUSED)
{
    write_text("1.5_rank-1.txt", "0 init\r\n0 barrier\r\n0 finalize\r\n");
    write_text("1.5_rank-2.txt.gz", "1 init\n1 " WORK_1MS "\n1 barrier\n1 finalize");
    write_text("index", "/gone/run_files/1.5_rank-1.txt\n/gone/run_files/1.5_rank-2.txt\n");
    assert_close(replay_time("trace=index"), 1e-3 + LATENCY, 1e-6);
    assert_close(replay_time("trace=."), 1e-3 + LATENCY, 1e-6);
    assert_close(replay_time("trace=1.5_rank-1.txt"), 1e-3 + LATENCY, 1e-6);
    write_text("index", "1.5_rank-1.txt\n");
    assert_replay_fails("trace=index", ERROR_BAD_INPUT, "it lists 1 of its run's 2 files");
    write_text("index", "1.5_rank-1.txt\n1.5_rank-3.txt\n");
    assert_replay_fails("trace=index", ERROR_BAD_INPUT, "index:2: this index of a SimGrid trace lists 1.5_rank-3.txt");
    write_text("2.5_rank-1.txt", "0 init\n0 finalize\n");
    assert_replay_fails("trace=.", ERROR_BAD_INPUT, "traces of several runs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        in_scratch(flops_run_on_one_core_and_counts_are_of_their_datatype),
        in_scratch(a_send_waits_for_its_receive_as_its_mode_and_the_nic_say),
        in_scratch(work_overlaps_the_requests_that_are_not_yet_waited_for),
        in_scratch(waitany_takes_what_comes_first_unless_the_trace_shows_which),
        in_scratch(only_the_last_test_of_a_request_waits),
        in_scratch(a_wait_takes_no_request_that_could_complete_only_after_it),
        in_scratch(any_source_takes_messages_as_they_come_but_none_that_is_named),
        in_scratch(a_master_hears_from_the_rank_that_it_answers),
        in_scratch(sendrecv_meets_messages_of_any_tag),
        in_scratch(null_peers_and_cancelled_receives_take_no_time),
        in_scratch(collectives_have_their_roots_and_sizes),
        in_scratch(what_the_format_loses_is_refused),
        in_scratch(damage_is_named),
        in_scratch(an_index_finds_its_files_and_misses_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
