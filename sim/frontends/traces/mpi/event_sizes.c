#include "sim/frontends/traces/mpi/event_sizes.h"

/* Making a communicator counts as a barrier. */
static const enum mpi_op ops[] = {
    [OTF2_COLLECTIVE_OP_BARRIER] = OP_BARRIER,
    [OTF2_COLLECTIVE_OP_BCAST] = OP_BCAST,
    [OTF2_COLLECTIVE_OP_GATHER] = OP_GATHER,
    [OTF2_COLLECTIVE_OP_GATHERV] = OP_GATHERV,
    [OTF2_COLLECTIVE_OP_SCATTER] = OP_SCATTER,
    [OTF2_COLLECTIVE_OP_SCATTERV] = OP_SCATTERV,
    [OTF2_COLLECTIVE_OP_ALLGATHER] = OP_ALLGATHER,
    [OTF2_COLLECTIVE_OP_ALLGATHERV] = OP_ALLGATHERV,
    [OTF2_COLLECTIVE_OP_ALLTOALL] = OP_ALLTOALL,
    [OTF2_COLLECTIVE_OP_ALLTOALLV] = OP_ALLTOALLV,
    [OTF2_COLLECTIVE_OP_ALLTOALLW] = OP_ALLTOALLV,
    [OTF2_COLLECTIVE_OP_ALLREDUCE] = OP_ALLREDUCE,
    [OTF2_COLLECTIVE_OP_REDUCE] = OP_REDUCE,
    [OTF2_COLLECTIVE_OP_REDUCE_SCATTER] = OP_REDUCE_SCATTER,
    [OTF2_COLLECTIVE_OP_SCAN] = OP_SCAN,
    [OTF2_COLLECTIVE_OP_EXSCAN] = OP_SCAN,
    [OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK] = OP_REDUCE_SCATTER,
    [OTF2_COLLECTIVE_OP_CREATE_HANDLE] = OP_BARRIER,
};

/* Score-P counts so many `blocks`, or only `in_place` under MPI_IN_PLACE, and does not say which. Often only one of
 * them divides the bytes into whole words, or failing that into whole bytes. */
static double block_of(uint64_t bytes, uint64_t blocks, uint64_t in_place, struct mpi_remarks *remarks)
{
    for (uint64_t unit = sizeof(int32_t); unit > 0 && bytes > 0; unit /= sizeof(int32_t)) {
        bool fits = bytes % (blocks * unit) == 0, fits_in_place = bytes % (in_place * unit) == 0;
        remarks->doubtful_sizes += fits && fits_in_place;
        if (fits || fits_in_place)
            return (double)bytes / (double)(fits ? blocks : in_place);
    }
    return (double)bytes / (double)blocks;
}

static double size_by_eztrace(const struct collective_event *event, enum mpi_op op, int ranks)
{
    if (op == OP_ALLGATHER || op == OP_ALLTOALL)
        return (double)event->received * ranks;
    return (double)(op == OP_ALLGATHERV ? event->received : event->sent);
}

static double size_by_score_p(const struct collective_event *event, enum mpi_op op, int ranks,
                              struct mpi_remarks *remarks)
{
    if (op == OP_ALLREDUCE)
        return block_of(event->received, ranks, ranks - 1, remarks);
    if (op == OP_ALLGATHER || op == OP_ALLTOALL || event->op == OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK)
        return block_of(event->received, ranks, ranks - 1, remarks) * ranks;
    if (event->op == OTF2_COLLECTIVE_OP_EXSCAN)
        return (double)(event->sent + event->received) / (ranks - 1);
    if (op == OP_SCAN)
        return block_of(event->sent + event->received, ranks + 1, ranks - 1, remarks);
    return (double)(op == OP_ALLGATHERV ? event->received : event->sent);
}

bool size_collective(const struct collective_event *event, int ranks, struct mpi_remarks *remarks,
                     struct mpi_call *call)
{
    if (event->op >= G_N_ELEMENTS(ops))
        return false;
    enum mpi_op op = call->mode = ops[event->op];
    if (op == OP_BARRIER)
        call->amount = 0;
    else if (mpi_op_has_root(op))
        call->amount = (double)(mpi_op_leaves_root(op) ? event->received : event->sent);
    else if (remarks->tracer == EZTRACE)
        call->amount = size_by_eztrace(event, op, ranks);
    else
        call->amount = size_by_score_p(event, op, ranks, remarks);
    if (op == OP_ALLTOALLV)
        call->share = (double)event->received;
    else if (op == OP_ALLGATHERV)
        call->share = (double)event->sent / (remarks->tracer == EZTRACE ? 1 : ranks);
    return true;
}
