/* A thread's regions, and what becomes of the time in them. thread_calls.c has its messages and requests. */
#include "sim/frontends/traces/mpi/thread.h"

#include <math.h>

void thread_clear(struct thread *thread) { g_clear_pointer(&thread->requests, g_hash_table_unref); }

bool thread_add(struct thread *thread, struct mpi_call call)
{
    call.line = (int32_t)MIN(thread->position, INT32_MAX);
    if (!mpi_log_add(thread->log, thread_rank(thread), call, thread->error))
        return false;
    thread->last_wait = call.kind == CALL_WAIT ? last_call(thread_rank(thread)) : thread->last_wait;
    return true;
}

/* The seconds since it was last called. Correcting a clock can set an event a few ticks before the last. */
static double lap(struct thread *thread)
{
    double seconds =
        thread->now > thread->since ? (double)(thread->now - thread->since) / thread->definitions->ticks : 0;
    thread->since = MAX(thread->since, thread->now);
    return seconds;
}

/* EZTrace names no request that a wait completes, so each of its waits is recorded, and the dry run fills it in. */
static bool begin_unnamed_wait(struct thread *thread, enum role role)
{
    struct mpi_call wait = {role == ROLE_WAIT_ALL ? INFINITY : 1, .kind = CALL_WAIT, .mode = WAIT_OLDEST};
    if (role != ROLE_TEST && thread->blind_requests > 0) {
        thread->blind_requests = role == ROLE_WAIT_ALL ? 0 : thread->blind_requests - 1;
        thread->is_simulated = false;
    }
    if (role == ROLE_TEST || (role != ROLE_WAIT_ALL && !thread->is_simulated))
        wait.mode = WAIT_DUE;
    else if (role == ROLE_WAIT_ANY)
        wait.mode = WAIT_ANY;
    thread->log->remarks.guessed_waits += role != ROLE_TEST;
    return thread_add(thread, wait);
}

static bool is_poll(enum role role) { return role == ROLE_TEST || role == ROLE_PROBE; }

static bool begin_call(struct thread *thread, const struct region *region)
{
    enum role role = region->role;
    double seconds = lap(thread);
    thread->log->remarks.polling += thread->was_polling && is_poll(role) ? seconds : 0;
    if (!thread_add(thread, (struct mpi_call){seconds, .kind = CALL_COMPUTE}))
        return false;
    thread->call = region;
    thread->first_added = thread_rank(thread)->calls.count;
    thread->is_simulated = role >= ROLE_WAIT && role <= ROLE_FREE;
    thread->opens_collective = false;
    thread_rank(thread)->cancels += role == ROLE_CANCEL;
    if (role == ROLE_FINALIZE)
        return thread_end(thread);
    bool waits = role >= ROLE_WAIT && role <= ROLE_TEST;
    return !waits || thread->log->remarks.tracer != EZTRACE || begin_unnamed_wait(thread, role);
}

static const struct region *find_region(struct thread *thread, OTF2_RegionRef id)
{
    const struct region *region = definitions_region(thread->definitions, id, thread->log->remarks.tracer);
    if (!region)
        bad_input(thread->error, "region %u is not defined; the archive is damaged, so copy or record it again", id);
    return region;
}

bool thread_enter(struct thread *thread, OTF2_RegionRef id)
{
    const struct region *region = find_region(thread, id);
    if (!region)
        return false;
    if (!thread->has_begun)
        thread->begun = thread->since = thread->now;
    thread->has_begun = true;
    thread->open_regions++;
    if (region->role == ROLE_ONE_SIDED)
        return bad_input(thread->error,
                         "%.40s is one-sided communication, which a replay does not model; write it as a "
                         "scenario, with puts and gets",
                         region->name);
    if (thread->rank < 0 && region->role > ROLE_FINALIZE && region->role < ROLE_CANCEL)
        return bad_input(thread->error,
                         "a second thread of a rank calls %.40s, and a replay follows only one; record "
                         "a run in which the main thread makes all MPI calls",
                         region->name);
    if (thread->rank < 0 || thread->has_ended)
        return true;
    thread->depth += thread->call != NULL;
    return thread->call || region->role == ROLE_PROGRAM || begin_call(thread, region);
}

static bool keep_time(struct thread *thread, double seconds)
{
    double *total = g_hash_table_lookup(thread->kept, thread->call->name);
    if (!total)
        g_hash_table_insert(thread->kept, (void *)thread->call->name, total = g_new0(double, 1));
    *total += seconds;
    return thread_add(thread, (struct mpi_call){seconds, .kind = CALL_PAUSE});
}

static bool end_sendrecv(struct thread *thread)
{
    struct mpi_rank *rank = thread_rank(thread);
    if (!thread_add(thread, (struct mpi_call){.kind = CALL_WAIT}))
        return false;
    for (uint32_t i = thread->first_added; i < last_call(rank); i++)
        if (rank->calls.at[i].flags & NAMED)
            rank->calls.at[i].due = last_call(rank);
    return true;
}

static bool end_call(struct thread *thread)
{
    enum role role = thread->call->role;
    double seconds = lap(thread);
    thread->was_polling = is_poll(role);
    thread->blind_requests += thread->opens_collective;
    if (role == ROLE_INIT && !thread->requests) {
        thread_rank(thread)->calls.count = 0;
        thread->begun = thread->now;
        return true;
    }
    if (!thread->is_simulated)
        return keep_time(thread, seconds);
    thread->log->remarks.replaced += seconds;
    return role != ROLE_SENDRECV || end_sendrecv(thread);
}

bool thread_leave(struct thread *thread, OTF2_RegionRef id)
{
    thread->open_regions--;
    if (!thread->call || thread->has_ended)
        return true;
    if (thread->depth > 0) {
        thread->depth--;
        return true;
    }
    const struct region *region = find_region(thread, id);
    if (!region)
        return false;
    if (region->name != thread->call->name)
        return bad_input(thread->error,
                         "the thread leaves %.40s while it is in %.40s; the archive is damaged, so "
                         "record it again",
                         region->name, thread->call->name);
    bool went_well = end_call(thread);
    thread->call = NULL;
    return went_well;
}

void thread_stall(struct thread *thread, OTF2_TimeStamp until)
{
    if (until > thread->now)
        thread->since += until - thread->now;
}

bool thread_end(struct thread *thread)
{
    if (thread->rank < 0 || thread->has_ended)
        return true;
    if (!thread->has_begun || (thread->call ? thread->call->role != ROLE_FINALIZE : thread->open_regions > 0))
        return bad_input(thread->error,
                         "the events of rank %d stop in mid-run; copy the archive again, or let the "
                         "program run to MPI_Finalize",
                         thread->rank);
    struct mpi_remarks *remarks = &thread->log->remarks;
    thread->has_ended = true;
    if (thread->now > thread->begun)
        remarks->longest_span =
            MAX(remarks->longest_span, (double)(thread->now - thread->begun) / thread->definitions->ticks);
    thread_close_requests(thread);
    return thread_add(thread, (struct mpi_call){lap(thread), .kind = CALL_COMPUTE});
}
