#include <unistd.h>

#include "tests/sim/frontends/traces/archives.h"

#define EXACT 1e-9
#define MB_TIME (1e6 / BANDWIDTH)
#define HOP (LATENCY + MB_TIME)

static double time_of(const char *programs)
{
    write_archive((struct archive_text){programs});
    return replay_time("trace=a.otf2");
}

static double time_by_eztrace(const char *programs)
{
    write_archive((struct archive_text){programs, .by_eztrace = true});
    return replay_time("trace=a.otf2");
}

static void assert_refused(struct archive_text text, const char *reason)
{
    write_archive(text);
    assert_replay_fails("trace=a.otf2", ERROR_BAD_INPUT, reason);
}

static void time_between_calls_is_kept_and_time_in_them_is_simulated(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("300; MPI_Send, send 1 0 7 1000000 | MPI_Recv, recv 0 0 7 1000000; 200"), 500e-6 + HOP, EXACT);
    owned(result) result = replay("trace=. cpu_scale=2");
    assert_close(result->seconds, 1e-3 + HOP, EXACT);
    assert_close(result_metric(result, "recorded_time")->value, 1.0003, EXACT);
}

static void a_call_without_events_keeps_its_time_but_the_tracers_own_is_left_out(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("MPI_File_write; MPI_Probe; MPI_Test; MPI_Wait"), 1, EXACT);
    assert_replay_notes("trace=a.otf2", "25 % of the recorded run, most in MPI_File_write");
    assert_close(time_of("solve, flush 400000"), 0.6, EXACT);
}

static void a_receive_is_posted_where_it_was_begun_and_waited_for_where_it_ended(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("MPI_Irecv, irecv 1; MPI_Irecv, irecv 2; MPI_Test; 1000; MPI_Test, received 1 0 7 1000000 2; "
                         "MPI_Wait, cancelled 1 | MPI_Issend, isend 0 0 7 1000000 1; MPI_Wait, sent 1; 2000"),
                 2e-3 + HOP, EXACT);
    assert_close(time_of("MPI_Issend, isend 1 0 7 0 1; MPI_Request_free, sent 1; 1000 | 500; MPI_Recv, recv 0 0 7 0"),
                 1e-3, EXACT);
    assert_close(time_of("MPI_Sendrecv, send 1 0 7 1000000, recv 1 0 7 1000000 | "
                         "MPI_Sendrecv, send 0 0 7 1000000, recv 0 0 7 1000000"),
                 HOP, EXACT);
}

static void communicators_number_their_ranks_and_keep_their_messages_apart(void **state G_GNUC_UNUSED)
{
    assert_close(time_of("MPI_Send, send 1 0 7 0; 1000; MPI_Send, send 0 1 7 0 | "
                         "MPI_Recv, recv 1 1 7 0; 1000; MPI_Recv, recv 0 0 7 0"),
                 2e-3 + LATENCY, EXACT);
    assert_close(
        time_of("MPI_Bcast, collective 1 1 0 0 1000000; 1000 | 1000; MPI_Bcast, collective 1 1 0 2000000 1000000"),
        2e-3 + HOP, EXACT);
    assert_close(time_of("MPI_Barrier, collective 0 2 0 0 0; 5 | 7"), 7e-6, EXACT);
}

/* Of four ranks that each make the same call. */
static double time_of_collective(OTF2_CollectiveOp op, int sent, int received, bool by_eztrace, const char *words)
{
    g_autofree char *call = g_strdup_printf("MPI_Collective, collective %d 0 0 %d %d", op, sent, received);
    g_autofree char *all = g_strconcat("trace=a.otf2 latency=0s", words, NULL);
    write_archive((struct archive_text){call, 4, .by_eztrace = by_eztrace});
    return replay_time(all);
}

/* Recursive doubling sends all the data twice. In the others a rank sends a block to each of three. */
static void each_tracers_sizes_mean_the_same_collective(void **state G_GNUC_UNUSED)
{
    static const char doubling[] = " algorithm=recursive-doubling";
    const int size = 1000004;
    double once = size / BANDWIDTH;
    assert_close(time_of_collective(OTF2_COLLECTIVE_OP_ALLREDUCE, size, size, true, doubling), 2 * once, EXACT);
    assert_close(time_of_collective(OTF2_COLLECTIVE_OP_ALLREDUCE, 4 * size, 4 * size, false, doubling), 2 * once,
                 EXACT);
    assert_close(time_of_collective(OTF2_COLLECTIVE_OP_ALLREDUCE, 3 * size, 3 * size, false, doubling), 2 * once,
                 EXACT);
    assert_close(time_of_collective(OTF2_COLLECTIVE_OP_ALLGATHER, 0, size, true, ""), 3 * once, EXACT);
    assert_close(time_of_collective(OTF2_COLLECTIVE_OP_ALLTOALL, 4 * size, 4 * size, false, ""), 3 * once, EXACT);
    assert_close(time_of_collective(OTF2_COLLECTIVE_OP_ALLTOALLV, 4 * size, 4 * size, false, ""), 3 * once, EXACT);
    assert_close(time_of_collective(OTF2_COLLECTIVE_OP_REDUCE_SCATTER, 4 * size, 4 * size, false, ""), 3 * once, EXACT);
    time_of_collective(OTF2_COLLECTIVE_OP_ALLREDUCE, 48, 48, false, "");
    assert_replay_notes("trace=a.otf2", "assume no MPI_IN_PLACE");
}

static void a_non_blocking_collective_runs_beside_the_work(void **state G_GNUC_UNUSED)
{
    write_archive((struct archive_text){
        "MPI_Iallgather, icollective 4; 10; MPI_Wait, collected 6 0 0 2000000 2000000 4; 100", 2});
    assert_close(replay_time("trace=a.otf2"), HOP + 100e-6, EXACT);
}

/* Rank 1 is an iteration ahead of rank 2, but rank 0 must have rank 2's first message before its first work. */
static void eztraces_receives_get_the_messages_of_their_iteration(void **state G_GNUC_UNUSED)
{
    assert_close(time_by_eztrace("MPI_Irecv, irecv 8; MPI_Irecv, irecv 16; MPI_Waitall; 1000; "
                                 "MPI_Irecv, irecv 8; MPI_Irecv, irecv 16; MPI_Waitall | "
                                 "MPI_Isend, isend 0 0 1 0 8; MPI_Wait; MPI_Isend, isend 0 0 1 0 8; MPI_Wait | "
                                 "3000; MPI_Isend, isend 0 0 1 0 8; MPI_Wait; MPI_Isend, isend 0 0 1 0 8; MPI_Wait"),
                 4e-3 + LATENCY, EXACT);
    assert_replay_notes("trace=a.otf2", "Receives whose source the trace leaves out (4)");
    assert_refused((struct archive_text){"MPI_Irecv, irecv 8; MPI_Wait | MPI_Sendrecv", .by_eztrace = true},
                   "rank 0 posts 1 more receives than it is sent messages. EZTrace 2.0 records no message of");
}

/* The first wait must be for the second receive, since its variable is then used again. */
static void eztraces_request_is_complete_before_its_address_comes_again(void **state G_GNUC_UNUSED)
{
    assert_close(time_by_eztrace("MPI_Irecv, irecv 8; MPI_Irecv, irecv 16; MPI_Wait; 1000; MPI_Irecv, irecv 16; "
                                 "MPI_Waitall | MPI_Send, send 0 0 1 0; 3000; MPI_Send, send 0 0 1 0; "
                                 "MPI_Send, send 0 0 1 0"),
                 4e-3 + LATENCY, EXACT);
}

static void assert_nodes(const char *words, int nodes)
{
    g_autofree char *all = g_strconcat("trace=a.otf2 ", words, NULL);
    owned(result) result = replay(all);
    assert_int_equal(result->ranks, 128);
    assert_int_equal(result->nodes, nodes);
}

static void ranks_share_nodes_as_they_did_where_there_is_room(void **state G_GNUC_UNUSED)
{
    write_archive((struct archive_text){"100; MPI_Barrier, collective 0 0 0 0 0", 128, 64});
    assert_nodes("platform=generic", 2);
    assert_nodes("platform=generic ranks_per_node=16", 8);
    assert_nodes("platform=dgx-h100", 16);
    owned(result) given = replay("trace=a.otf2 platform=generic nodes=4");
    assert_close(given->seconds, replay_time("trace=a.otf2 platform=generic ranks_per_node=32"), EXACT);
}

static void what_is_not_modelled_is_refused(void **state G_GNUC_UNUSED)
{
    assert_refused((struct archive_text){"5; MPI_Put"}, "0.evt:3: MPI_Put is one-sided communication");
    assert_refused((struct archive_text){"5 | MPI_Send, send 0 0 0 8", .threads = 1}, "a second thread of a rank");
    assert_refused((struct archive_text){"MPI_Send, send 0 8 0 8"}, "it is an intercommunicator");
    assert_refused((struct archive_text){"solve, send 0 0 0 8"}, "a message lies outside any MPI call");
    assert_refused((struct archive_text){"MPI_Send, send 2 0 0 8 | 5"}, "names rank 2 of a communicator of 2");
}

static void a_cut_or_missing_file_is_named(void **state G_GNUC_UNUSED)
{
    static const char *const paths[] = {"a.otf2", "a.def", "a/1.def", "a/1.evt"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        write_archive((struct archive_text){"5 | 5"});
        assert_int_equal(truncate(paths[i], 12), 0);
        g_autofree char *reason = g_strconcat(paths[i], " is an OTF2 ", NULL);
        assert_replay_fails("trace=a.otf2", ERROR_BAD_INPUT, reason);
    }
    g_remove("a/1.evt");
    assert_replay_fails("trace=a.otf2", ERROR_BAD_INPUT, "cannot read a/1.evt");
    write_text("a.otf2", "num_ranks 1\n");
    assert_replay_fails("trace=a.otf2", ERROR_BAD_INPUT, "does not begin as an OTF2 anchor file does");
    write_text("profile.cubex", "anchor.xml");
    assert_replay_fails("trace=profile.cubex", ERROR_BAD_INPUT, "SCOREP_ENABLE_TRACING=true");
}

static void a_file_whose_middle_is_zeroed_is_damaged(void **state G_GNUC_UNUSED)
{
    write_archive((struct archive_text){"5"});
    g_autofree char *bytes = NULL;
    gsize length = 0;
    assert_true(g_file_get_contents("a/0.evt", &bytes, &length, NULL));
    memset(bytes + 2, 0, length - 4);
    write_bytes("a/0.evt", bytes, length);
    assert_replay_fails("trace=a.otf2", ERROR_BAD_INPUT, "damaged");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        with_archive(time_between_calls_is_kept_and_time_in_them_is_simulated),
        with_archive(a_call_without_events_keeps_its_time_but_the_tracers_own_is_left_out),
        with_archive(a_receive_is_posted_where_it_was_begun_and_waited_for_where_it_ended),
        with_archive(communicators_number_their_ranks_and_keep_their_messages_apart),
        with_archive(each_tracers_sizes_mean_the_same_collective),
        with_archive(a_non_blocking_collective_runs_beside_the_work),
        with_archive(eztraces_receives_get_the_messages_of_their_iteration),
        with_archive(eztraces_request_is_complete_before_its_address_comes_again),
        with_archive(ranks_share_nodes_as_they_did_where_there_is_room),
        with_archive(what_is_not_modelled_is_refused),
        with_archive(a_cut_or_missing_file_is_named),
        with_archive(a_file_whose_middle_is_zeroed_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
