/* PyTorch has the compute stream wait for a collective when it needs the result, and for collectives of one kind in the
 * order of their launches. It has a side stream wait for whatever was launched last, which is that stream's input. */
#include "sim/frontends/traces/pytorch/stream_waits.h"

#include <math.h>

#include "sim/frontends/traces/pytorch/waits.h"

/* Older collectives that nothing has claimed are left to the end of the step. */
enum { MOST_UNCLAIMED = 4096 };

/* A wait whose stream has launched nothing since. */
struct open_wait {
    const struct api_call *call;
    int launched, last_kernel; /* as the history had them */
    bool is_fresh;             /* an event was recorded since the last launch, as by Stream.wait_stream */
};

struct stream_waits {
    const struct history *history;
    const struct profile *profile;
    GArray *found;
    GArray **open;      /* by stream */
    GArray *unassigned; /* to a stream, until the next launch shows which */
    GArray *unclaimed;  /* the transfers on side streams that the compute stream has not waited for, oldest first */
    const struct api_call *last_launch;
    int last_wait;      /* the number of activities that had been launched at the last wait */
    bool has_recorded;  /* an event since the last launch */
    bool nccl_has_done; /* the waits of its own that follow a launch */
};

struct stream_waits *stream_waits_new(const struct history *history, GArray *found)
{
    struct stream_waits *waits = g_new(struct stream_waits, 1);
    *waits = (struct stream_waits){history,
                                   history->profile,
                                   found,
                                   g_new(GArray *, history->profile->streams),
                                   g_array_new(FALSE, FALSE, sizeof(struct open_wait)),
                                   g_array_new(FALSE, FALSE, sizeof(int)),
                                   .last_wait = NONE,
                                   .nccl_has_done = true};
    for (int stream = 0; stream < waits->profile->streams; stream++)
        waits->open[stream] = g_array_new(FALSE, FALSE, sizeof(struct open_wait));
    return waits;
}

void stream_waits_free(struct stream_waits *waits)
{
    for (int stream = 0; stream < waits->profile->streams; stream++)
        g_array_unref(waits->open[stream]);
    g_free(waits->open);
    g_array_unref(waits->unassigned);
    g_array_unref(waits->unclaimed);
    g_free(waits);
}

static const struct recorded_transfer *transfer_at(const struct stream_waits *waits, int number)
{
    static const struct recorded_transfer unknown = {TRANSFER_UNKNOWN};
    return number == NONE ? &unknown : &waits->profile->kept->transfers.at[number];
}

static bool is_work_wait(const struct stream_waits *waits, const struct api_call *call)
{
    return transfer_at(waits, call->transfer)->kind == TRANSFER_WAIT;
}

/* After a launch, NCCL has a stream of its own wait for the kernel. */
static bool is_nccl_own(struct stream_waits *waits, const struct api_call *call)
{
    if (waits->profile->names_waiting_streams)
        return call->stream == NONE;
    if (!waits->last_launch || waits->nccl_has_done)
        return false;
    waits->nccl_has_done = waits->last_launch->transfer == NONE;
    return call->transfer == waits->last_launch->transfer;
}

void stream_waits_see_call(struct stream_waits *waits, const struct api_call *call)
{
    waits->has_recorded |= call->kind == CALL_EVENT_RECORD;
    waits->nccl_has_done |= call->kind == CALL_TRANSFER;
    if (call->kind != CALL_STREAM_WAIT || is_nccl_own(waits, call))
        return;
    struct open_wait wait = {call, waits->history->launched, waits->history->last_kernel, waits->has_recorded};
    g_array_append_val(call->stream == NONE ? waits->unassigned : waits->open[call->stream], wait);
    waits->last_wait = wait.launched;
}

/* False if the recorded times rule it out. */
static bool await(struct stream_waits *waits, int waiter, int awaited)
{
    const struct activity *activities = waits->profile->activities.at;
    if (awaited == NONE || activities[awaited].end > activities[waiter].start + CLOCK_SLACK)
        return false;
    if (activities[awaited].stream != activities[waiter].stream)
        g_array_append_val(waits->found, ((struct wait){waiter, awaited}));
    return true;
}

static bool may_be_for(const struct stream_waits *waits, const struct api_call *wait,
                       const struct recorded_transfer *transfer)
{
    const struct recorded_group *group = transfer_at(waits, wait->transfer)->group;
    if (is_work_wait(waits, wait))
        return !*group->name || !transfer->group || transfer->group == group;
    if (transfer->kind == TRANSFER_UNKNOWN)
        return true;
    if (wait->role.awaiting == FOR_ALL_GATHER || wait->role.awaiting == FOR_REDUCE_SCATTER)
        return transfer->op == (wait->role.awaiting == FOR_ALL_GATHER ? ALL_GATHER : REDUCE_SCATTER);
    return transfer->op != ALL_GATHER || !(transfer->scope & IN_FSDP);
}

/* FSDP waits for all its reductions at once, at the end of the backward pass. Sends and receives are awaited in any
 * order, so a wait is taken to be for all that had ended. */
static bool comes_with_others(const struct api_call *wait, const struct recorded_transfer *transfer)
{
    return transfer->kind == TRANSFER_SEND || transfer->kind == TRANSFER_RECEIVE ||
           (transfer->scope & IN_FSDP && wait->role.awaiting <= FOR_ANYTHING);
}

static bool claim_transfers(struct stream_waits *waits, const struct open_wait *wait, int waiter)
{
    bool claimed = false;
    for (guint i = 0; i < waits->unclaimed->len; i++) {
        int candidate = g_array_index(waits->unclaimed, int, i);
        const struct recorded_transfer *transfer =
            transfer_at(waits, waits->profile->activities.at[candidate].first_transfer);
        if (candidate >= wait->launched || !may_be_for(waits, wait->call, transfer) || !await(waits, waiter, candidate))
            continue;
        g_array_remove_index(waits->unclaimed, i--);
        claimed = true;
        if (!comes_with_others(wait->call, transfer))
            break;
    }
    return claimed;
}

static void resolve_on_compute_stream(struct stream_waits *waits, const struct open_wait *wait, int waiter)
{
    const struct api_call *call = wait->call;
    /* Inside FSDP, it is a side stream that waits for the collective's own. */
    bool is_of_side_stream =
        call->role.awaiting == FOR_NOTHING || (is_work_wait(waits, call) && call->role.scope & IN_FSDP);
    bool is_before_transfer = call->transfer != NONE && !is_work_wait(waits, call);
    if (is_of_side_stream || is_before_transfer || claim_transfers(waits, wait, waiter) || call->transfer != NONE)
        return;
    for (int stream = 0; stream < waits->profile->streams; stream++) {
        int tail = history_tail_before(waits->history, stream, wait->launched);
        if (tail != NONE && !activity_is_transfer(&waits->profile->activities.at[tail]) &&
            !(call->role.scope & IN_FSDP))
            await(waits, waiter, tail);
    }
}

static void resolve(struct stream_waits *waits, const struct open_wait *wait, int waiter)
{
    const struct api_call *call = wait->call;
    if (call->event_stream != NONE)
        await(waits, waiter, history_stated_event(waits->history, call));
    else if (waits->profile->activities.at[waiter].stream == waits->profile->compute_stream)
        resolve_on_compute_stream(waits, wait, waiter);
    else if (call->transfer != NONE && !is_work_wait(waits, call))
        await(waits, waiter, wait->last_kernel);
    else if (wait->is_fresh || call->transfer != NONE)
        await(waits, waiter, wait->launched - 1);
}

/* A wait is that of the next launch's stream. But FSDP 1 launches a prefetch between a wait and the work that needs it.
 */
static void assign(struct stream_waits *waits, const struct activity *launched)
{
    const struct api_call *launch = &waits->profile->calls.at[launched->call];
    for (guint i = 0; i < waits->unassigned->len; i++) {
        const struct open_wait *wait = &g_array_index(waits->unassigned, struct open_wait, i);
        bool is_passed = launch->role.scope & ~wait->call->role.scope & IN_PREFETCH;
        g_array_append_val(waits->open[is_passed ? waits->profile->compute_stream : launched->stream], *wait);
    }
    g_array_set_size(waits->unassigned, 0);
}

/* An activity that started late, and just as one on another stream ended, waited for that. A graph's branches meet
 * without any call. */
static void add_evident_wait(struct stream_waits *waits, int number)
{
    const struct activity *activities = waits->profile->activities.at, *activity = &activities[number];
    const struct api_call *launch = &waits->profile->calls.at[activity->call];
    int previous = waits->history->tails[activity->stream];
    double free = previous == NONE ? -INFINITY : activities[previous].end;
    if (launch->kind == CALL_GRAPH_LAUNCH)
        await(waits, number, history_last_to_end(waits->history, free, activity->start, activity->stream));
    else if (waits->last_wait > previous && activity->start > fmax(free, launch->end) + LONGEST_START)
        await(waits, number,
              history_last_to_end(waits->history, activity->start - LONGEST_START, activity->start, activity->stream));
}

/* The optimizer needs every gradient, however the program waits for them. */
static void claim_reductions(struct stream_waits *waits, int waiter)
{
    for (guint i = waits->unclaimed->len; i-- > 0;) {
        int candidate = g_array_index(waits->unclaimed, int, i);
        const struct recorded_transfer *transfer =
            transfer_at(waits, waits->profile->activities.at[candidate].first_transfer);
        bool reduces =
            transfer->kind == TRANSFER_COLLECTIVE && (transfer->op == ALL_REDUCE || transfer->op == REDUCE_SCATTER);
        if (reduces && await(waits, waiter, candidate))
            g_array_remove_index(waits->unclaimed, i);
    }
}

void stream_waits_see_launch(struct stream_waits *waits, int number)
{
    const struct activity *activity = &waits->profile->activities.at[number];
    const struct api_call *launch = &waits->profile->calls.at[activity->call];
    GArray *open = waits->open[activity->stream];
    assign(waits, activity);
    for (guint i = 0; i < open->len; i++)
        resolve(waits, &g_array_index(open, struct open_wait, i), number);
    g_array_set_size(open, 0);
    add_evident_wait(waits, number);

    bool on_compute_stream = activity->stream == waits->profile->compute_stream;
    if (on_compute_stream && launch->role.scope & IN_OPTIMIZER && waits->last_launch &&
        !(waits->last_launch->role.scope & IN_OPTIMIZER))
        claim_reductions(waits, number);
    if (!on_compute_stream && activity_is_transfer(activity) && launch->kind != CALL_GRAPH_LAUNCH)
        g_array_append_val(waits->unclaimed, number);
    if (waits->unclaimed->len > MOST_UNCLAIMED)
        g_array_remove_index(waits->unclaimed, 0);
    waits->last_launch = launch;
    waits->has_recorded = false;
    waits->nccl_has_done = !activity_is_transfer(activity);
}
