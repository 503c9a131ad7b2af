#include "sim/frontends/traces/mpi/dry_run.h"

#include "sim/frontends/traces/mpi/matching.h"

enum { MOST_LINES = 4 };

struct runner {
    struct mpi_call *calls;
    uint32_t count, next;
    uint32_t *chain;                 /* see chain_by_due */
    uint32_t oldest, oldest_receive; /* no request before these is free for a wait to take */
    VECTOR(uint32_t) awaited;        /* by the call before `next` */
    int certain, complete;           /* how many of the first of them are no guess, and are known to be complete */
    GList turn;                      /* has data while it is in the queue */
};

struct run {
    struct mpi_log *log;
    const struct mpi_instances *instances;
    struct matcher *matcher;
    struct runner *runners;
    int *arrived; /* by instance */
    GQueue turns;
};

static void wake(struct run *run, int rank)
{
    GList *turn = &run->runners[rank].turn;
    if (turn->data)
        return;
    turn->data = &run->runners[rank];
    g_queue_push_tail_link(&run->turns, turn);
}

static bool is_complete(const struct run *run, const struct mpi_call *call)
{
    if (call->kind == CALL_COLLECTIVE)
        return run->arrived[call->instance] == run->instances->at[call->instance].size;
    return call->kind != CALL_RECEIVE || call->flags & MATCHED;
}

static bool is_blocked(const struct run *run, struct runner *runner)
{
    while (runner->complete < runner->awaited.count &&
           is_complete(run, &runner->calls[runner->awaited.at[runner->complete]]))
        runner->complete++;
    return runner->complete < runner->awaited.count;
}

static bool is_free(const struct mpi_call *call)
{
    return (call->flags & (NONBLOCKING | NAMED | AWAITED)) == NONBLOCKING;
}

static uint32_t take(struct runner *runner, uint32_t request)
{
    runner->calls[request].flags |= AWAITED;
    runner->calls[request].due = runner->next - 1;
    return request;
}

/* Moves the cursor on to a free request. False if there is none. */
static bool seek_free(const struct runner *runner, uint32_t *cursor, bool only_receives)
{
    for (; *cursor < runner->next; ++*cursor)
        if (is_free(&runner->calls[*cursor]) && (!only_receives || runner->calls[*cursor].kind == CALL_RECEIVE))
            return true;
    return false;
}

/* Programs call MPI_Waitany on their receives, so that prefers one. */
static void begin_wait(struct runner *runner, uint32_t index)
{
    const struct mpi_call *wait = &runner->calls[index];
    for (uint32_t request = runner->chain[index]; request != NO_CALL; request = runner->chain[request])
        if (!(runner->calls[request].flags & AWAITED))
            *PUSH(runner->awaited) = take(runner, request);
    runner->certain = runner->awaited.count;
    if (wait->mode == WAIT_ANY && runner->certain == 0 && seek_free(runner, &runner->oldest_receive, true))
        *PUSH(runner->awaited) = take(runner, runner->oldest_receive);
    while (wait->mode != WAIT_DUE && runner->awaited.count < wait->amount && seek_free(runner, &runner->oldest, false))
        *PUSH(runner->awaited) = take(runner, runner->oldest);
}

static void arrive(struct run *run, struct mpi_call *call)
{
    const struct mpi_instance *instance = &run->instances->at[call->instance];
    call->flags |= MATCHED;
    if (++run->arrived[call->instance] == instance->size)
        for (int i = 0; i < instance->size; i++)
            wake(run, communicator_members(run->log, instance->communicator)[i]);
}

static void make_call(struct run *run, int rank)
{
    struct runner *runner = &run->runners[rank];
    uint32_t index = runner->next++;
    struct mpi_call *call = &runner->calls[index];
    runner->awaited.count = runner->complete = 0;
    runner->certain = 1;
    if (call->kind == CALL_WAIT)
        begin_wait(runner, index);
    else if (!(call->flags & NONBLOCKING))
        *PUSH(runner->awaited) = index;

    if (call->kind == CALL_SEND)
        matcher_post_send(run->matcher, rank, index);
    else if (call->kind == CALL_RECEIVE)
        matcher_post_receive(run->matcher, rank, index);
    else if (call->kind == CALL_COLLECTIVE)
        arrive(run, call);
    if (call->kind == CALL_SEND && call->flags & MATCHED)
        wake(run, call->peer);
}

static void take_turn(struct run *run, int rank)
{
    struct runner *runner = &run->runners[rank];
    for (bool has_posted = false; !is_blocked(run, runner) && runner->next < runner->count;) {
        enum call_kind kind = runner->calls[runner->next].kind;
        if (kind == CALL_WAIT && has_posted) {
            wake(run, rank);
            return;
        }
        has_posted |= kind > CALL_PAUSE && kind != CALL_WAIT;
        make_call(run, rank);
    }
}

/* Has a wait take a request that is complete in place of one that it was only guessed to take. */
static bool guess_again(const struct run *run, struct runner *runner)
{
    if (runner->complete < runner->certain)
        return false;
    for (uint32_t other = runner->oldest; other < runner->next; other++)
        if (is_free(&runner->calls[other]) && is_complete(run, &runner->calls[other])) {
            uint32_t *guess = &runner->awaited.at[runner->complete];
            runner->calls[*guess].flags &= ~AWAITED;
            runner->oldest = MIN(runner->oldest, *guess);
            runner->oldest_receive = MIN(runner->oldest_receive, *guess);
            *guess = take(runner, other);
            return true;
        }
    return false;
}

/* Lets a rank leave a collective in which it needs nothing from those that are still to come. */
static bool leave_early(const struct run *run, struct runner *runner)
{
    const struct mpi_call *call = &runner->calls[runner->awaited.at[runner->complete]];
    if (call->kind != CALL_COLLECTIVE || !mpi_op_has_root(call->mode))
        return false;
    const struct mpi_call *root = run->instances->at[call->instance].calls[call->peer];
    bool leaves = mpi_op_leaves_root(call->mode) ? root->flags & MATCHED : root != call;
    runner->complete += leaves;
    return leaves;
}

/* For when no rank can go on: gives up the weakest kind of assumption that holds any back. */
static bool relent(struct run *run)
{
    for (int kind = 0; kind < 3 && run->turns.length == 0; kind++)
        for (int rank = 0; rank < run->log->ranks.count; rank++) {
            struct runner *runner = &run->runners[rank];
            if (is_blocked(run, runner) && (kind == 0   ? leave_early(run, runner)
                                            : kind == 1 ? matcher_untie(run->matcher, rank)
                                                        : guess_again(run, runner)))
                wake(run, rank);
        }
    return run->turns.length > 0;
}

static void describe_blocked(const struct run *run, int rank, GString *text)
{
    const struct runner *runner = &run->runners[rank];
    const struct mpi_call *call = &runner->calls[runner->awaited.at[runner->complete]];
    g_string_append_printf(text, "\n  %s:%d: rank %d waits ", run->log->ranks.at[rank].file,
                           runner->calls[runner->next - 1].line, rank);
    if (call->kind == CALL_COLLECTIVE)
        g_string_append_printf(text, "in %s", mpi_op_names[call->mode]);
    else if (call->peer == ANY_SOURCE)
        g_string_append(text, "for a message from any rank");
    else
        g_string_append_printf(text, "for a message from rank %d", call->peer);
}

static bool check_finished(struct run *run, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int blocked = 0;
    for (int rank = 0; rank < run->log->ranks.count; rank++)
        if (is_blocked(run, &run->runners[rank]) && blocked++ < MOST_LINES)
            describe_blocked(run, rank, text);
    if (blocked > MOST_LINES)
        g_string_append_printf(text, "\n  and %d more", blocked - MOST_LINES);
    return blocked == 0 || bad_input(error, "the recorded calls cannot finish on any platform. %s%s",
                                     mismatch_advice(run->log), text->str);
}

/* A receive that is neither matched nor waited for was cancelled. */
static bool close_requests(struct mpi_log *log, int number, GError **error)
{
    const struct mpi_rank *rank = &log->ranks.at[number];
    for (int i = 0; i < rank->calls.count; i++) {
        struct mpi_call *call = &rank->calls.at[i];
        if (call->kind == CALL_SEND && !(call->flags & MATCHED))
            return bad_input(error, "%s:%d: rank %d sends %.0f bytes to rank %d, which never receives them. %s",
                             rank->file, call->line, number, call->amount, call->peer, mismatch_advice(log));
        if (call->kind == CALL_RECEIVE && !(call->flags & MATCHED))
            call->kind = CALL_VOID;
        if (!(call->flags & AWAITED))
            call->due = NO_CALL;
    }
    return true;
}

static void pool_requests(const struct mpi_rank *rank)
{
    struct mpi_call *calls = rank->calls.at;
    for (int i = rank->calls.count; i-- > 0;) {
        if (calls[i].kind == CALL_WAIT)
            calls[i].amount = 0;
        if (calls[i].due != NO_CALL && calls[calls[i].due].mode == WAIT_ANY && !(calls[i].flags & NAMED)) {
            calls[i].flags |= POOLED;
            calls[calls[i].due].amount++;
        }
    }
}

static void run_clear(struct run *run)
{
    for (int rank = 0; rank < run->log->ranks.count; rank++) {
        g_free(run->runners[rank].chain);
        g_free(run->runners[rank].awaited.at);
    }
    matcher_free(run->matcher);
    g_free(run->runners);
    g_free(run->arrived);
}

bool dry_run(struct mpi_log *log, const struct mpi_instances *instances, GError **error)
{
    __attribute__((cleanup(run_clear))) struct run run = {
        log, instances, matcher_new(log), g_new(struct runner, log->ranks.count), g_new0(int, instances->count)};
    for (int number = 0; number < log->ranks.count; number++) {
        const struct mpi_rank *rank = &log->ranks.at[number];
        run.runners[number] = (struct runner){rank->calls.at, rank->calls.count, .chain = chain_by_due(rank)};
        wake(&run, number);
    }
    while (run.turns.length > 0 || relent(&run)) {
        struct runner *runner = g_steal_pointer(&g_queue_pop_head_link(&run.turns)->data);
        take_turn(&run, (int)(runner - run.runners));
    }
    if (!check_finished(&run, error))
        return false;
    for (int rank = 0; rank < log->ranks.count; rank++) {
        if (!close_requests(log, rank, error))
            return false;
        pool_requests(&log->ranks.at[rank]);
    }
    return true;
}
