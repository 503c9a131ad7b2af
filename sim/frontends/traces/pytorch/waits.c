#include "sim/frontends/traces/pytorch/waits.h"

#include "sim/frontends/traces/pytorch/stream_waits.h"

/* The driver takes a small pageable upload into a buffer of its own, and returns. */
bool call_blocks(const struct profile *profile, const struct api_call *call)
{
    if (call->kind == CALL_EVENT_SYNC || call->kind == CALL_STREAM_SYNC || call->kind == CALL_DEVICE_SYNC)
        return true;
    const struct activity *copy = call->activity_count == 1 ? &profile->activities.at[call->first_activity] : NULL;
    if (!copy || copy->kind->class != KERNEL_HOST_COPY || call->kind == CALL_GRAPH_LAUNCH)
        return false;
    return (call->kind == CALL_BLOCKING_COPY || copy->kind->is_pageable) &&
           (copy->kind->to_host || copy->start + LONGEST_START < call->end);
}

static void add(GArray *waits, int waiter, int awaited)
{
    if (awaited != NONE)
        g_array_append_val(waits, ((struct wait){waiter, awaited}));
}

/* The last that the stream had been given when the call began; another thread may have added more since. */
static int tail_at(const struct history *history, int stream, const struct api_call *call)
{
    const struct profile *profile = history->profile;
    int tail = history->tails[stream];
    while (tail != NONE && profile->calls.at[profile->activities.at[tail].call].start > call->start)
        tail = history->previous[tail];
    return tail;
}

/* A stream that still had work when the call returned is not the one. Of the others, it is the one that ended during
 * the call, or else the compute stream. */
static int awaited_by_stream_sync(const struct history *history, const struct api_call *call)
{
    if (call->stream != NONE)
        return tail_at(history, call->stream, call);
    const struct activity *activities = history->profile->activities.at;
    int latest = NONE, of_compute = NONE;
    for (int stream = 0; stream < history->profile->streams; stream++) {
        int tail = tail_at(history, stream, call);
        if (tail == NONE || activities[tail].end > call->end + CLOCK_SLACK)
            continue;
        of_compute = stream == history->profile->compute_stream ? tail : of_compute;
        latest = latest == NONE || activities[tail].end > activities[latest].end ? tail : latest;
    }
    return of_compute == NONE || activities[latest].end > call->start ? latest : of_compute;
}

static void find_host_wait(const struct history *history, int number, GArray *waits)
{
    const struct api_call *call = &history->profile->calls.at[number];
    if (call->kind == CALL_DEVICE_SYNC) {
        for (int stream = 0; stream < history->profile->streams; stream++) {
            int tail = tail_at(history, stream, call);
            if (tail != NONE && history->profile->activities.at[tail].end <= call->end + LONGEST_START)
                add(waits, number, tail);
        }
    } else if (call->kind == CALL_STREAM_SYNC) {
        add(waits, number, awaited_by_stream_sync(history, call));
    } else if (call->kind == CALL_EVENT_SYNC) {
        int stated = history_stated_event(history, call);
        add(waits, number, stated != NONE ? stated : history_last_to_end(history, call->start, call->end, NONE));
    } else {
        add(waits, number, call->first_activity);
    }
}

struct waits *waits_find(const struct profile *profile)
{
    struct waits *waits = g_new(struct waits, 1);
    *waits =
        (struct waits){g_array_new(FALSE, FALSE, sizeof(struct wait)), g_array_new(FALSE, FALSE, sizeof(struct wait))};
    owned(history) history = history_new(profile);
    owned(stream_waits) streams = stream_waits_new(history, waits->of_gpu);
    for (int number = 0; number < profile->calls.count; number++) {
        const struct api_call *call = &profile->calls.at[number];
        stream_waits_see_call(streams, call);
        history_see_call(history, call);
        for (int i = call->first_activity; i < call->first_activity + call->activity_count; i++) {
            stream_waits_see_launch(streams, i);
            history_see_launch(history, i);
        }
        if (call_blocks(profile, call))
            find_host_wait(history, number, waits->of_host);
    }
    return waits;
}

void waits_free(struct waits *waits)
{
    g_array_unref(waits->of_host);
    g_array_unref(waits->of_gpu);
    g_free(waits);
}
