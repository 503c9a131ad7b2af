#include "sim/frontends/traces/mpi/ti_collectives.h"

/* Until a call is scaled, its `tag` is the number of ranks that it lists counts for, or one of these. */
enum { WHOLE = 0, FOR_EACH_RANK = -1 };

/* SimGrid leaves out a receive count of 0, so the fields after one are counted from the end. */
struct line {
    const struct ti_action *action;
    const double *fields;
    int count;
    struct mpi_log *log;
    struct mpi_call *call;
    double *flops;
};

static double sum(const double *counts, int length)
{
    double total = 0;
    for (int i = 0; i < length; i++)
        total += counts[i];
    return total;
}

static bool take_amount(const struct line *line, double count, int type, GError **error)
{
    return ti_action_bytes(line->action, count, type, &line->call->amount, error);
}

static bool take_root(const struct line *line, int field, GError **error)
{
    line->call->peer = ti_action_integer(line->action, field, 0);
    return line->call->peer >= 0 ||
           bad_input(error, "%g is no root; the file is damaged, so record it again", line->fields[field]);
}

static bool is_root(const struct line *line) { return line->call->peer == line->action->rank; }

static bool read_barrier(const struct line *line G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) { return true; }

static bool read_bcast(const struct line *line, GError **error)
{
    return take_root(line, 1, error) && take_amount(line, line->fields[0], 2, error);
}

static bool read_reduce(const struct line *line, GError **error)
{
    *line->flops = line->fields[1];
    return take_root(line, 2, error) && take_amount(line, line->fields[0], 3, error);
}

static bool read_allreduce(const struct line *line, GError **error)
{
    *line->flops = line->fields[1];
    return take_amount(line, line->fields[0], 2, error);
}

static bool read_gather(const struct line *line, GError **error)
{
    line->call->tag = line->call->mode == OP_GATHERV ? line->count - 4 : WHOLE;
    return take_root(line, line->count - 3, error) &&
           (is_root(line) || take_amount(line, line->fields[0], line->count - 2, error));
}

static bool read_scatter(const struct line *line, GError **error)
{
    line->call->tag = line->call->mode == OP_SCATTERV ? line->count - 4 : WHOLE;
    return take_root(line, line->count - 3, error) &&
           (is_root(line) ||
            take_amount(line, line->count > 4 ? line->fields[line->count - 4] : 0, line->count - 1, error));
}

static bool read_blocks(const struct line *line, GError **error)
{
    line->call->tag = FOR_EACH_RANK;
    return take_amount(line, line->fields[0], line->count - 2, error);
}

/* The counts are of each rank's block. */
static bool take_blocks(const struct line *line, const double *counts, int ranks, GError **error)
{
    line->call->tag = ranks;
    double own = line->action->rank < ranks ? counts[line->action->rank] : 0;
    return take_amount(line, sum(counts, ranks), line->count - 1, error) &&
           ti_action_bytes(line->action, own, line->count - 1, &line->call->share, error);
}

static bool read_allgatherv(const struct line *line, GError **error)
{
    return take_blocks(line, &line->fields[1], line->count - 3, error);
}

/* For MPI_Reduce_scatter_block SimGrid writes as many zeros as a block has elements, and then the datatype. */
static bool read_reduce_scatter(const struct line *line, GError **error)
{
    if (sum(line->fields, line->count - 1) == 0) {
        line->call->tag = FOR_EACH_RANK;
        return take_amount(line, line->count - 1, line->count - 1, error);
    }
    *line->flops = line->fields[line->count - 2];
    return take_blocks(line, line->fields, line->count - 2, error);
}

static bool read_alltoallv(const struct line *line, GError **error)
{
    int ranks = line->call->tag = (line->count - 4) / 2;
    if (line->log->counts.count > MAX_MPI_COUNTS - ranks)
        return bad_input(error, "the trace lists more than the limit of %d counts; record fewer iterations",
                         MAX_MPI_COUNTS);
    line->call->flags |= HAS_COUNTS;
    line->call->share = line->log->counts.count;
    for (int i = 1; i <= ranks; i++)
        if (!ti_action_bytes(line->action, line->fields[i], line->count - 2, PUSH(line->log->counts), error))
            return false;
    return take_amount(line, sum(&line->fields[1], ranks), line->count - 2, error);
}

static const struct form {
    const char *name;
    int least, most;
    const char *fields;
    bool (*read)(const struct line *line, GError **error);
    int tag;
} forms[MPI_OPS] = {
    [OP_BARRIER] = {"barrier", 0, 0, "nothing", read_barrier, -779},
    [OP_BCAST] = {"bcast", 1, 3, "COUNT ROOT TYPE", read_bcast, -3335},
    [OP_REDUCE] = {"reduce", 2, 4, "COUNT FLOPS ROOT TYPE", read_reduce, -113},
    [OP_GATHER] = {"gather", 4, 5, "SENT RECEIVED ROOT TYPE TYPE", read_gather},
    [OP_GATHERV] = {"gatherv", 5, INT_MAX, "SENT COUNTS... ROOT TYPE TYPE", read_gather},
    [OP_SCATTER] = {"scatter", 4, 5, "SENT RECEIVED ROOT TYPE TYPE", read_scatter},
    [OP_SCATTERV] = {"scatterv", 5, INT_MAX, "COUNTS... RECEIVED ROOT TYPE TYPE", read_scatter},
    [OP_ALLREDUCE] = {"allreduce", 2, 3, "COUNT FLOPS TYPE", read_allreduce, -4446},
    [OP_SCAN] = {"scan", 2, 3, "COUNT FLOPS TYPE", read_allreduce},
    [OP_ALLGATHER] = {"allgather", 3, 4, "SENT RECEIVED TYPE TYPE", read_blocks},
    [OP_ALLGATHERV] = {"allgatherv", 4, INT_MAX, "SENT COUNTS... TYPE TYPE", read_allgatherv},
    [OP_ALLTOALL] = {"alltoall", 3, 4, "SENT RECEIVED TYPE TYPE", read_blocks, -1113},
    [OP_ALLTOALLV] = {"alltoallv", 6, INT_MAX, "SENT COUNTS... RECEIVED COUNTS... TYPE TYPE", read_alltoallv},
    [OP_REDUCE_SCATTER] = {"reducescatter", 1, INT_MAX, "COUNTS... FLOPS TYPE", read_reduce_scatter},
};

enum mpi_op ti_collective_named(const char *name)
{
    enum mpi_op op = 0;
    while (op < MPI_OPS && !g_str_equal(name, forms[op].name))
        op++;
    return g_str_equal(name, "exscan") ? OP_SCAN : op;
}

bool ti_collective_read(const struct ti_action *action, struct mpi_log *log, struct mpi_call *call, double *flops,
                        GError **error)
{
    const struct form *form = &forms[call->mode];
    return ti_action_expect(action, form->least, form->most, form->fields, error) &&
           form->read(&(struct line){action, action->fields.at, action->fields.count, log, call, flops}, error);
}

bool ti_collective_scale(struct mpi_call *call, int ranks, GError **error)
{
    if (call->tag == FOR_EACH_RANK) {
        call->share = call->amount;
        call->amount *= ranks;
    } else if (call->tag != WHOLE && call->tag != ranks) {
        return bad_input(error, "%s has counts for %d ranks, not for all %d", mpi_op_names[call->mode], call->tag,
                         ranks);
    }
    return true;
}

int ti_collective_tag(enum mpi_op op) { return forms[op].tag; }

bool ti_is_collective_tag(int tag)
{
    for (enum mpi_op op = 0; op < MPI_OPS; op++)
        if (forms[op].tag == tag)
            return true;
    return false;
}
