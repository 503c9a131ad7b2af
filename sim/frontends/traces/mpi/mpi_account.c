/* What the replay of an MPI program simulates, and what it takes on trust or infers. */
#include "sim/frontends/traces/mpi/mpi_recording.h"

/* Less than this share of the recorded time is not worth a note. */
#define NOTABLE_SHARE 0.01

/* Over all ranks, by kind of call. */
struct totals {
    double count[CALL_KINDS], amount[CALL_KINDS];
    double sourceless, never_awaited; /* of the receives */
    double overlapped;                /* non-blocking calls that computation follows at once */
};

static struct totals add_up(const struct mpi_log *log)
{
    struct totals totals = {0};
    for (const struct mpi_rank *rank = log->ranks.at; rank < log->ranks.at + log->ranks.count; rank++)
        for (int i = 0; i < rank->calls.count; i++) {
            const struct mpi_call *call = &rank->calls.at[i];
            totals.count[call->kind]++;
            totals.amount[call->kind] += call->amount;
            totals.overlapped += i > 0 && call->kind <= CALL_FLOPS && call[-1].flags & NONBLOCKING;
            totals.sourceless += call->kind == CALL_RECEIVE && call->flags & SOURCE_LOST;
            totals.never_awaited +=
                call->kind == CALL_RECEIVE && (call->flags & (NONBLOCKING | AWAITED)) == NONBLOCKING;
        }
    return totals;
}

int most_on_a_host(const struct mpi_log *log)
{
    g_autofree int *counts = g_new0(int, log->remarks.hosts);
    int most = 0;
    for (int rank = 0; rank < log->ranks.count && log->remarks.hosts > 0; rank++) {
        int count = ++counts[log->ranks.at[rank].host];
        most = MAX(most, count);
    }
    return most;
}

static void note_recorded_times(const struct mpi_log *log, const struct totals *totals, double scale,
                                struct result *result)
{
    const struct mpi_remarks *remarks = &log->remarks;
    double whole = remarks->longest_span * log->ranks.count;
    if (scale == 1)
        result_note(result, "The time between MPI calls is as recorded on any platform; cpu_scale= scales it.");
    else
        result_note(result, "The time between MPI calls is %g times that recorded, on any platform.", scale);
    if (totals->amount[CALL_PAUSE] > 0)
        result_note(
            result,
            "Calls whose messages the trace does not hold keep their recorded times on any platform: %.2g %% of "
            "the recorded run, most in %s.",
            100 * MIN(1, totals->amount[CALL_PAUSE] / whole), remarks->kept);
    if (remarks->tracer == EZTRACE)
        result_note(result, "Calls that EZTrace does not see count as computation; in 2.0 those include MPI_Exscan, "
                            "MPI_Reduce_scatter_block, MPI_Alltoallw, neighbourhood collectives and MPI-IO.");
    if (remarks->polling > NOTABLE_SHARE * whole)
        result_note(
            result,
            "%.0f %% of the recorded run lies between one test or probe and the next. It counts as computation, "
            "though it may be waiting.",
            100 * remarks->polling / whole);
    if (remarks->other_threads > 0)
        result_note(result, "Other threads (%d) count only by the time that they cost the threads that call MPI.",
                    remarks->other_threads);
    if (remarks->hosts > 0)
        result_note(result, "The recorded run had %d node%s, with up to %d ranks on one.", remarks->hosts,
                    remarks->hosts == 1 ? "" : "s", most_on_a_host(log));
}

static void note_inferences(const struct mpi_remarks *remarks, const struct totals *totals, struct result *result)
{
    if (totals->overlapped > 0)
        result_note(result, "Non-blocking calls go on while their ranks compute; a library that moves large messages "
                            "only inside its calls is slower.");
    if (totals->sourceless > 0)
        result_note(result, "Receives whose source the trace leaves out (%.0f) take their rank's messages in order.",
                    totals->sourceless);
    if (remarks->guessed_waits > 0)
        result_note(result, "Waits that do not name their requests (%d) take the oldest that are open%s.",
                    remarks->guessed_waits,
                    remarks->tracer == EZTRACE ? ", and MPI_Waitall takes all, which may hide overlap" : "");
    if (remarks->void_receives > 0)
        result_note(result, "Receives for which no message is left (%d) are taken as cancelled, or from MPI_PROC_NULL.",
                    remarks->void_receives);
    if (totals->never_awaited > 0)
        result_note(result, "The trace has no wait for some receives (%.0f), so the time may be too short.",
                    totals->never_awaited);
    if (remarks->replies > 0)
        result_note(result,
                    "Receives from any source that a reply follows (%d) keep the sender that they had in the "
                    "recorded run.",
                    remarks->replies);
    if (remarks->doubtful_sizes > 0)
        result_note(result,
                    "The sizes of some collective calls (%d) assume no MPI_IN_PLACE; with it, those of n ranks "
                    "were n / (n - 1) times as large.",
                    remarks->doubtful_sizes);
}

static void note_collectives(const struct mpi_recording *recording, bool by_smpi, struct result *result)
{
    enum tracer tracer = recording->log->remarks.tracer;
    int counts[MPI_OPS] = {0};
    for (int i = 0; i < recording->instances.count; i++)
        counts[recording->instances.at[i].op]++;
    if (tracer == SIMGRID)
        result_note(result, "SimGrid records no communicators, so every collective is taken to be on MPI_COMM_WORLD.");
    if (tracer == OTHER_TRACER)
        result_note(result, "The archive is not Score-P's or EZTrace's; its collectives' sizes are read as Score-P's.");
    if (counts[OP_ALLTOALLV] > 0 && tracer != SIMGRID)
        result_note(result,
                    "OTF2 holds only the totals of MPI_Alltoallv (%d), so each rank's bytes go to all others, "
                    "in proportion to what those receive.",
                    counts[OP_ALLTOALLV]);
    if (by_smpi) {
        result_note(result, "Collectives follow SMPI's default algorithms, which are slower than a real library's.");
        return;
    }
    if (tracer == SIMGRID)
        result_note(result,
                    "Collectives take the fastest algorithm, which smpirun's do not; collectives=smpi follows those.");
    if (counts[OP_SCAN] > 0)
        result_note(result, "Scans (%d) are timed as all-reduces.", counts[OP_SCAN]);
    if (counts[OP_ALLGATHERV] + counts[OP_REDUCE_SCATTER] > 0)
        result_note(result, "MPI_Allgatherv and MPI_Reduce_scatter (%d) are timed as if their blocks were equal.",
                    counts[OP_ALLGATHERV] + counts[OP_REDUCE_SCATTER]);
}

void mpi_give_account(const struct recording *recording, const struct trace *trace, struct result *result)
{
    const struct mpi_recording *mpi = (const struct mpi_recording *)recording;
    const struct mpi_log *log = mpi->log;
    struct totals totals = add_up(log);
    int ranks = log->ranks.count;
    result_add_metric(result, "recorded_time", DURATION, log->remarks.longest_span);
    result_add_metric(result, "operations", COUNT,
                      totals.count[CALL_SEND] + totals.count[CALL_RECEIVE] + totals.count[CALL_COLLECTIVE]);
    result_add_metric(result, "recorded_cpu", DURATION, totals.amount[CALL_COMPUTE] / ranks);
    result_add_metric(result, log->remarks.tracer == SIMGRID ? "recorded_sleep" : "recorded_transfers", DURATION,
                      totals.amount[CALL_PAUSE] / ranks);
    result_add_metric(result, "replaced_transfers", DURATION, log->remarks.replaced / ranks);
    if (log->remarks.tracer != SIMGRID)
        note_recorded_times(log, &totals, trace->options.cpu_scale, result);
    else if (totals.count[CALL_FLOPS] > 0)
        result_note(result, "Computation is the trace's flops on one core of the platform's CPU%s.",
                    trace->options.cpu_scale == 1 ? "" : ", times cpu_scale");
    else
        result_note(result,
                    "The trace has no computation; smpirun records it with --cfg=smpi/simulate-computation:yes.");
    note_inferences(&log->remarks, &totals, result);
    if (mpi->instances.count > 0)
        note_collectives(mpi, trace->options.collectives_by_smpi, result);
}
