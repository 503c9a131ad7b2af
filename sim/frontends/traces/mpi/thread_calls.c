/* The messages, collectives and requests of a thread. */
#include "sim/frontends/traces/mpi/thread.h"

struct open_request {
    uint64_t id;
    uint32_t call;
};

static bool is_eztrace(const struct thread *thread) { return thread->log->remarks.tracer == EZTRACE; }

/* Events of starting and ending MPI are left out. So are those of calls that must keep their recorded times. */
static bool is_passed_over(const struct thread *thread)
{
    return thread->has_ended ||
           (thread->call && (thread->call->role == ROLE_INIT || thread->call->role == ROLE_NEIGHBOURS));
}

static bool check_in_call(struct thread *thread)
{
    if (thread->rank < 0)
        return bad_input(thread->error,
                         "a second thread of a rank communicates, and a replay follows only one; record a "
                         "run in which the main thread makes all MPI calls");
    if (!thread->requests)
        thread->requests = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return thread->call ||
           bad_input(thread->error, "a message lies outside any MPI call, so waiting cannot be told from "
                                    "computing; record again, with no filter on MPI's functions");
}

static struct mpi_call *call_of(const struct thread *thread, const struct open_request *request)
{
    return &thread_rank(thread)->calls.at[request->call];
}

/* For a request of which no completion was recorded. EZTrace numbers a request by its variable's address, so it has
 * completed by the last wait before that is used again. */
static void abandon(const struct thread *thread, const struct open_request *request)
{
    struct mpi_call *call = call_of(thread, request);
    if (is_eztrace(thread) && thread->last_wait > request->call)
        call->due = thread->last_wait;
    if (call->kind == CALL_COLLECTIVE)
        call->kind = CALL_VOID;
}

void thread_close_requests(struct thread *thread)
{
    if (!thread->requests)
        return;
    GHashTableIter each;
    g_hash_table_iter_init(&each, thread->requests);
    for (void *request; g_hash_table_iter_next(&each, &request, NULL);)
        abandon(thread, request);
}

static bool add_call(struct thread *thread, struct mpi_call call, const uint64_t *id)
{
    thread->is_simulated = true;
    call.flags |= id ? NONBLOCKING : thread->call->role == ROLE_SENDRECV ? NONBLOCKING | NAMED : 0;
    if (!thread_add(thread, call))
        return false;
    const struct open_request *earlier = id ? g_hash_table_lookup(thread->requests, id) : NULL;
    if (earlier)
        abandon(thread, earlier);
    if (id)
        g_hash_table_add(thread->requests, g_memdup2(&(struct open_request){*id, last_call(thread_rank(thread))},
                                                     sizeof(struct open_request)));
    return true;
}

/* EZTrace writes MPI_PROC_NULL as the negative number that it is. */
static bool address(struct thread *thread, const struct message_event *event, struct mpi_call *call)
{
    if (is_eztrace(thread) && (int32_t)event->peer < 0) {
        call->peer = call->kind == CALL_SEND ? NO_PEER : ANY_SOURCE;
        call->kind = CALL_VOID;
        return true;
    }
    const struct comm *comm = definitions_comm(thread->definitions, event->comm, thread->log, thread->error);
    if (!comm)
        return false;
    int size = comm->has_global_ranks ? thread->log->ranks.count : thread->log->communicators.at[comm->number].size;
    if (event->peer >= (uint32_t)size)
        return bad_input(thread->error,
                         "a message names rank %u of a communicator of %d; the archive is damaged, so "
                         "record it again",
                         event->peer, size);
    call->communicator = comm->number;
    call->tag = MAX((int32_t)event->tag, ANY_TAG);
    call->peer = comm->is_self            ? thread->rank
                 : comm->has_global_ranks ? (int)event->peer
                                          : communicator_members(thread->log, comm->number)[event->peer];
    call->flags &= ~SOURCE_LOST;
    return true;
}

bool thread_message(struct thread *thread, enum call_kind kind, const struct message_event *event,
                    const uint64_t *request)
{
    if (is_passed_over(thread))
        return true;
    struct mpi_call call = {(double)event->bytes, .kind = kind};
    if (!check_in_call(thread) || !address(thread, event, &call))
        return false;
    call.mode = thread->call->role == ROLE_SYNCHRONOUS_SEND ? SEND_SYNCHRONOUS
                : thread->call->role == ROLE_BUFFERED_SEND  ? SEND_BUFFERED
                                                            : SEND_STANDARD;
    return add_call(thread, call, request);
}

static int position_of_root(const struct thread *thread, const struct comm *comm, uint32_t root)
{
    const int *members = communicator_members(thread->log, comm->number);
    for (int i = 0; comm->has_global_ranks && i < thread->log->communicators.at[comm->number].size; i++)
        if ((uint32_t)members[i] == root)
            return i;
    return (int)MIN(root, MAX_MPI_RANKS);
}

/* Leaves the call void if it makes no rank wait for another. */
static bool fill_collective(struct thread *thread, const struct collective_event *event, struct mpi_call *call)
{
    call->kind = CALL_VOID;
    bool manages = event->op >= OTF2_COLLECTIVE_OP_CREATE_HANDLE;
    const struct comm *comm =
        definitions_comm(thread->definitions, event->comm, thread->log, manages ? NULL : thread->error);
    if (!comm)
        return manages;
    int size = thread->log->communicators.at[comm->number].size;
    if (size < 2 || !size_collective(event, size, &thread->log->remarks, call))
        return true;
    call->kind = CALL_COLLECTIVE;
    call->communicator = comm->number;
    call->peer = mpi_op_has_root(call->mode) ? position_of_root(thread, comm, event->root) : 0;
    return call->amount <= MAX_MPI_AMOUNT ||
           bad_input(thread->error, "a collective has %g bytes; the archive is damaged, so record it again",
                     call->amount);
}

bool thread_collective(struct thread *thread, const struct collective_event *event)
{
    thread->opens_collective = false;
    if (is_passed_over(thread))
        return true;
    struct mpi_call call = {0};
    thread->is_simulated |= event->op < OTF2_COLLECTIVE_OP_CREATE_HANDLE;
    return check_in_call(thread) && fill_collective(thread, event, &call) &&
           (call.kind == CALL_VOID || add_call(thread, call, NULL));
}

bool thread_post(struct thread *thread, enum call_kind kind, uint64_t request)
{
    struct mpi_call call = {.peer = ANY_SOURCE, .tag = ANY_TAG, .kind = kind, .flags = SOURCE_LOST};
    return is_passed_over(thread) || (check_in_call(thread) && add_call(thread, call, &request));
}

/* The wait that stands for the call in hand. */
static bool find_wait(struct thread *thread)
{
    struct mpi_rank *rank = thread_rank(thread);
    thread->is_simulated = true;
    if (rank->calls.count == thread->first_added || thread->last_wait != last_call(rank))
        return thread_add(thread, (struct mpi_call){.kind = CALL_WAIT});
    if (thread->call->role != ROLE_WAIT_ALL)
        rank->calls.at[thread->last_wait].mode = WAIT_DUE;
    return true;
}

bool thread_complete(struct thread *thread, uint64_t request, const struct message_event *received,
                     const struct collective_event *collective)
{
    if (is_passed_over(thread))
        return true;
    if (!check_in_call(thread))
        return false;
    const struct open_request *open = g_hash_table_lookup(thread->requests, &request);
    enum call_kind kind = received ? CALL_RECEIVE : collective ? CALL_COLLECTIVE : CALL_SEND;
    if (!open || call_of(thread, open)->kind != kind)
        return !received || is_eztrace(thread) ||
               bad_input(thread->error, "a receive completes that was never posted. %s", mismatch_advice(thread->log));
    bool waits = thread->call->role != ROLE_FREE;
    if (waits && !find_wait(thread))
        return false;
    struct mpi_call *call = call_of(thread, open);
    call->due = waits ? thread->last_wait : NO_CALL;
    call->flags |= NAMED;
    g_hash_table_remove(thread->requests, &request);
    if (received && is_eztrace(thread) && (int32_t)received->peer < 0)
        return true; /* it may be MPI_ANY_SOURCE */
    return received ? address(thread, received, call) : !collective || fill_collective(thread, collective, call);
}

void thread_cancel(struct thread *thread, uint64_t request)
{
    const struct open_request *open = thread->requests ? g_hash_table_lookup(thread->requests, &request) : NULL;
    if (open)
        call_of(thread, open)->kind = CALL_VOID;
}
