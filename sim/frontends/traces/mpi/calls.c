#include "sim/frontends/traces/mpi/calls.h"

G_STATIC_ASSERT(sizeof(struct mpi_call) == 40);

const char *const mpi_op_names[MPI_OPS] = {
    [OP_BARRIER] = "MPI_Barrier",
    [OP_BCAST] = "MPI_Bcast",
    [OP_REDUCE] = "MPI_Reduce",
    [OP_GATHER] = "MPI_Gather",
    [OP_GATHERV] = "MPI_Gatherv",
    [OP_SCATTER] = "MPI_Scatter",
    [OP_SCATTERV] = "MPI_Scatterv",
    [OP_ALLREDUCE] = "MPI_Allreduce",
    [OP_SCAN] = "MPI_Scan",
    [OP_ALLGATHER] = "MPI_Allgather",
    [OP_ALLGATHERV] = "MPI_Allgatherv",
    [OP_ALLTOALL] = "MPI_Alltoall",
    [OP_ALLTOALLV] = "MPI_Alltoallv",
    [OP_REDUCE_SCATTER] = "MPI_Reduce_scatter",
};

struct mpi_log *mpi_log_new(void) { return g_new0(struct mpi_log, 1); }

void mpi_log_free(struct mpi_log *log)
{
    for (int rank = 0; rank < log->ranks.count; rank++)
        g_free(log->ranks.at[rank].calls.at);
    g_free(log->ranks.at);
    g_free(log->communicators.at);
    g_free(log->members.at);
    g_free(log->counts.at);
    g_free(log);
}

bool mpi_log_add(struct mpi_log *log, struct mpi_rank *rank, struct mpi_call call, GError **error)
{
    bool is_work = call.kind <= CALL_PAUSE;
    if (call.kind != CALL_WAIT && !(call.amount >= 0 && call.amount <= MAX_MPI_AMOUNT))
        return bad_input(error, "a size or time of %g is not between 0 and %g; the file is damaged, so record it again",
                         call.amount, MAX_MPI_AMOUNT);
    if (is_work && call.amount == 0)
        return true;
    if (is_work && rank->calls.count > 0 && rank->calls.at[last_call(rank)].kind == call.kind) {
        rank->calls.at[last_call(rank)].amount += call.amount;
        return true;
    }
    if (log->call_count++ == MAX_MPI_CALLS)
        return bad_input(error, "the trace has more than the limit of %d operations; record fewer iterations",
                         MAX_MPI_CALLS);
    call.due = NO_CALL;
    *PUSH(rank->calls) = call;
    return true;
}

uint32_t *chain_by_due(const struct mpi_rank *rank)
{
    uint32_t *chain = g_new(uint32_t, rank->calls.count);
    for (int i = rank->calls.count; i-- > 0;) {
        uint32_t due = rank->calls.at[i].due;
        chain[i] = NO_CALL;
        if (due == NO_CALL)
            continue;
        INVARIANT(due > (uint32_t)i && rank->calls.at[due].kind == CALL_WAIT);
        chain[i] = chain[due];
        chain[due] = i;
    }
    return chain;
}

const char *mismatch_advice(const struct mpi_log *log)
{
    if (log->remarks.tracer == SIMGRID)
        return "SimGrid records no communicator, and no MPI_Sendrecv with MPI_PROC_NULL; if the program has those, "
               "trace it with Score-P, and otherwise check that the files are of one run";
    if (log->remarks.tracer == EZTRACE)
        return "EZTrace 2.0 records no message of MPI_Sendrecv, no source of MPI_Irecv and no request of a wait; "
               "trace this program with Score-P or smpirun -trace-ti";
    return "check that the files are of one run, and that all groups of MPI calls were recorded";
}
