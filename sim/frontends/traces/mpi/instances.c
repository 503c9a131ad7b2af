#include "sim/frontends/traces/mpi/instances.h"

/* A rank as a member of one communicator. */
struct member {
    gint64 key;
    int position, calls;
};

struct roster {
    struct mpi_log *log;
    struct member *members; /* beside the log's */
    GHashTable *by_key;
};

static gint64 key_of(uint32_t communicator, int rank) { return (gint64)communicator * MAX_MPI_RANKS + rank; }

static struct roster roster_of(struct mpi_log *log)
{
    struct roster roster = {log, g_new0(struct member, log->members.count),
                            g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (int c = 0; c < log->communicators.count; c++)
        for (int position = 0; position < log->communicators.at[c].size; position++) {
            struct member *member = &roster.members[log->communicators.at[c].first + position];
            *member = (struct member){key_of(c, communicator_members(log, c)[position]), position};
            g_hash_table_add(roster.by_key, member);
        }
    return roster;
}

static void roster_clear(struct roster *roster)
{
    g_hash_table_unref(roster->by_key);
    g_free(roster->members);
}

static struct member *member_of(const struct roster *roster, const struct mpi_call *call, int rank)
{
    return g_hash_table_lookup(roster->by_key, &(gint64){key_of(call->communicator, rank)});
}

/* Leaves in each call's `instance` its turn on its communicator. */
static bool count_calls(struct roster *roster, int number, GError **error)
{
    const struct mpi_rank *rank = &roster->log->ranks.at[number];
    for (int i = 0; i < rank->calls.count; i++) {
        struct mpi_call *call = &rank->calls.at[i];
        if (call->kind != CALL_COLLECTIVE)
            continue;
        struct member *member = member_of(roster, call, number);
        if (!member)
            return bad_input(error, "%s:%d: rank %d calls %s on a communicator that does not list it; record it again",
                             rank->file, call->line, number, mpi_op_names[call->mode]);
        call->instance = member->calls++;
    }
    return true;
}

static bool check_counts(const struct roster *roster, int communicator, GError **error)
{
    const struct mpi_log *log = roster->log;
    const struct member *members = &roster->members[log->communicators.at[communicator].first];
    const int *ranks = communicator_members(log, communicator);
    for (int i = 1; i < log->communicators.at[communicator].size; i++)
        if (members[i].calls != members[0].calls)
            return bad_input(error, "%s: rank %d calls %d collectives on a communicator, but rank %d calls %d. %s",
                             log->ranks.at[ranks[i]].file, ranks[i], members[i].calls, ranks[0], members[0].calls,
                             mismatch_advice(log));
    return true;
}

/* Returns the number of each communicator's first instance. */
static int *lay_out(struct mpi_instances *instances, const struct roster *roster)
{
    const struct mpi_log *log = roster->log;
    int *firsts = g_new(int, log->communicators.count), calls = 0;
    for (int c = 0; c < log->communicators.count; c++) {
        int turns = roster->members[log->communicators.at[c].first].calls;
        firsts[c] = instances->count;
        instances->count += turns;
        calls += turns * log->communicators.at[c].size;
    }
    instances->at = g_new0(struct mpi_instance, instances->count);
    const struct mpi_call **next = instances->calls = g_new(const struct mpi_call *, calls);
    for (int c = 0; c < log->communicators.count; c++)
        for (int turn = 0; turn < roster->members[log->communicators.at[c].first].calls; turn++) {
            int size = log->communicators.at[c].size;
            instances->at[firsts[c] + turn] = (struct mpi_instance){.size = size, .communicator = c, .calls = next};
            next += size;
        }
    return firsts;
}

static void enlist_calls(struct mpi_instances *instances, const struct roster *roster, const int *firsts, int number)
{
    const struct mpi_rank *rank = &roster->log->ranks.at[number];
    for (int i = 0; i < rank->calls.count; i++) {
        struct mpi_call *call = &rank->calls.at[i];
        if (call->kind != CALL_COLLECTIVE)
            continue;
        call->instance += firsts[call->communicator];
        INVARIANT(instances->at[call->instance].calls);
        instances->at[call->instance].calls[member_of(roster, call, number)->position] = call;
    }
}

static char *describe(const struct mpi_call *call)
{
    if (mpi_op_has_root(call->mode))
        return g_strdup_printf("%s of %.0f bytes with root %d", mpi_op_names[call->mode], call->amount, call->peer);
    return g_strdup_printf("%s of %.0f bytes", mpi_op_names[call->mode], call->amount);
}

static bool report_disagreement(const struct mpi_log *log, const struct mpi_instance *instance, int position, int other,
                                GError **error)
{
    const int *ranks = communicator_members(log, instance->communicator);
    g_autofree char *own = describe(instance->calls[position]), *others = describe(instance->calls[other]);
    return bad_input(error, "%s:%d: rank %d calls %s where rank %d calls %s. %s", log->ranks.at[ranks[position]].file,
                     instance->calls[position]->line, ranks[position], own, ranks[other], others, mismatch_advice(log));
}

static bool sizes_may_differ(enum mpi_op op)
{
    return op == OP_GATHERV || op == OP_SCATTERV || op == OP_ALLGATHERV || op == OP_ALLTOALLV ||
           op == OP_REDUCE_SCATTER || op == OP_SCAN;
}

static bool settle(const struct mpi_log *log, struct mpi_instance *instance, GError **error)
{
    INVARIANT(instance->calls);
    instance->op = instance->calls[0]->mode;
    instance->root = instance->calls[0]->peer;
    instance->is_even = true;
    int root = mpi_op_has_root(instance->op) ? instance->root : -1, model = root == 0 && instance->size > 1;
    if (root >= instance->size)
        return bad_input(error, "%s:%d: the root is %d, but there are only %d ranks. %s",
                         log->ranks.at[*communicator_members(log, instance->communicator)].file,
                         instance->calls[0]->line, root, instance->size, mismatch_advice(log));
    for (int i = 0; i < instance->size; i++) {
        const struct mpi_call *call = instance->calls[i];
        if (call->mode != instance->op || call->peer != instance->root)
            return report_disagreement(log, instance, i, 0, error);
        if (i == root)
            continue;
        instance->is_even &= call->amount == instance->calls[model]->amount;
        if (!instance->is_even && !sizes_may_differ(instance->op))
            return report_disagreement(log, instance, i, model, error);
        instance->bytes = MAX(instance->bytes, call->amount);
        instance->shares += call->share;
    }
    return true;
}

bool mpi_instances_find(struct mpi_instances *instances, struct mpi_log *log, GError **error)
{
    __attribute__((cleanup(roster_clear))) struct roster roster = roster_of(log);
    for (int rank = 0; rank < log->ranks.count; rank++)
        if (!count_calls(&roster, rank, error))
            return false;
    for (int communicator = 0; communicator < log->communicators.count; communicator++)
        if (!check_counts(&roster, communicator, error))
            return false;
    g_autofree int *firsts = lay_out(instances, &roster);
    for (int rank = 0; rank < log->ranks.count; rank++)
        enlist_calls(instances, &roster, firsts, rank);
    for (int i = 0; i < instances->count; i++)
        if (!settle(log, &instances->at[i], error))
            return false;
    return true;
}

void mpi_instances_clear(struct mpi_instances *instances)
{
    g_free(instances->at);
    g_free(instances->calls);
}
