#include "sim/frontends/traces/mpi/rounds.h"

void round_clear(struct round *round)
{
    g_free(round->sends.at);
    g_free(round->receives.at);
}

double alltoallv_bytes(const struct mpi_log *log, const struct mpi_instance *instance, int from, int to)
{
    const struct mpi_call *sender = instance->calls[from];
    if (sender->flags & HAS_COUNTS)
        return log->counts.at[(int)sender->share + to];
    return instance->shares > 0 ? sender->amount * instance->calls[to]->share / instance->shares : 0;
}

static void add_send(struct round *round, int peer, double bytes)
{
    *PUSH(round->sends) = MESSAGE(.peer = peer, .bytes = bytes);
}

static void add_receive(struct round *round, int peer) { *PUSH(round->receives) = MESSAGE(.peer = peer); }

static bool is_blocking(const struct member_part *part)
{
    return !(part->instance->calls[part->position]->flags & NONBLOCKING);
}

/* A member's block of an all-gather or a reduce-scatter. */
static double block_of(const struct mpi_instance *instance, int position)
{
    return instance->shares > 0 ? instance->calls[position]->share : instance->bytes / instance->size;
}

/* Between the root and one other member. */
static double bytes_with_root(const struct mpi_instance *instance, int other, bool leaves_root)
{
    if (instance->op == OP_REDUCE_SCATTER)
        return leaves_root ? block_of(instance, other) : instance->bytes;
    return instance->calls[other]->amount;
}

/* Libraries other than SMPI leave out a message of no bytes. */
static void lay_out_star(const struct member_part *part, bool leaves_root, struct round *round)
{
    const struct mpi_instance *instance = part->instance;
    bool is_root = part->position == instance->root;
    for (int other = is_root ? 0 : part->position; other < (is_root ? instance->size : part->position + 1); other++) {
        double bytes = bytes_with_root(instance, other, leaves_root);
        if (other == instance->root || (bytes == 0 && !part->by_smpi))
            continue;
        if (is_root == leaves_root)
            add_send(round, is_root ? other : instance->root, bytes);
        else
            add_receive(round, is_root ? other : instance->root);
    }
}

static int tree_rounds(const struct mpi_instance *instance) { return (int)g_bit_storage(instance->size - 1); }

/* A binomial tree, whose first round spans the furthest. */
static void lay_out_tree(const struct member_part *part, int number, struct round *round)
{
    const struct mpi_instance *instance = part->instance;
    int size = instance->size, span = 1 << (tree_rounds(instance) - 1 - number);
    int place = (part->position - instance->root + size) % size;
    if (place % (2 * span) == span)
        add_receive(round, (part->position - span + size) % size);
    else if (place % (2 * span) == 0 && place + span < size)
        add_send(round, (part->position + span) % size, instance->bytes);
}

static double bytes_between(const struct member_part *part, int to)
{
    const struct mpi_instance *instance = part->instance;
    if (instance->op == OP_ALLTOALLV)
        return alltoallv_bytes(part->log, instance, part->position, to);
    if (instance->op == OP_ALLREDUCE || instance->op == OP_SCAN || instance->op == OP_BARRIER)
        return instance->bytes;
    return block_of(instance, instance->op == OP_REDUCE_SCATTER ? to : part->position);
}

/* Each member begins with the next, so that they do not all send to the same one first. In a scan, data goes only to
 * higher ranks. */
static void lay_out_pairs(const struct member_part *part, struct round *round)
{
    bool is_scan = part->instance->op == OP_SCAN;
    for (int step = 1; step < part->instance->size; step++) {
        int other = (part->position + step) % part->instance->size;
        if (!is_scan || other > part->position)
            add_send(round, other, bytes_between(part, other));
        if (!is_scan || other < part->position)
            add_receive(round, other);
    }
}

static bool has_even_blocks(const struct mpi_instance *instance)
{
    for (int i = 1; i < instance->size; i++)
        if (block_of(instance, i) != block_of(instance, 0))
            return false;
    return true;
}

/* Whether it first gathers at its first member. */
static bool goes_through_root(const struct member_part *part)
{
    enum mpi_op op = part->instance->op;
    return is_blocking(part) &&
           (op == OP_BARRIER || op == OP_ALLREDUCE || (op == OP_REDUCE_SCATTER && has_even_blocks(part->instance)));
}

static bool ends_in_tree(const struct member_part *part)
{
    return is_blocking(part) && (part->instance->op == OP_BCAST || part->instance->op == OP_ALLREDUCE);
}

int part_rounds(const struct member_part *part)
{
    return goes_through_root(part) + (ends_in_tree(part) ? tree_rounds(part->instance) : 1);
}

void part_lay_out(const struct member_part *part, int number, struct round *round)
{
    enum mpi_op op = part->instance->op;
    bool gathers_first = goes_through_root(part);
    round->sends.count = round->receives.count = 0;
    if (gathers_first && number == 0)
        lay_out_star(part, false, round);
    else if (ends_in_tree(part))
        lay_out_tree(part, number - gathers_first, round);
    else if (gathers_first || mpi_op_has_root(op))
        lay_out_star(part, gathers_first || mpi_op_leaves_root(op), round);
    else
        lay_out_pairs(part, round);
}
