#include "sim/frontends/traces/pytorch/history.h"

#include "sim/frontends/traces/pytorch/order.h"

/* A search gives up after so many, so that no trace takes a time that grows with its square. */
enum { MOST_LOOKED_AT = 4096 };

static int ends_first(const void *left, const void *right, void *data)
{
    const struct activity *activities = data;
    return order_of(activities[*(const int *)left].end, activities[*(const int *)right].end);
}

struct history *history_new(const struct profile *profile)
{
    int count = profile->activities.count;
    struct history *history = g_new(struct history, 1);
    *history = (struct history){profile,           .last_kernel = NONE, g_new(int, profile->streams),
                                g_new(int, count), g_new(int, count),   g_hash_table_new(NULL, NULL)};
    for (int stream = 0; stream < profile->streams; stream++)
        history->tails[stream] = NONE;
    for (int i = 0; i < count; i++)
        history->by_end[i] = i;
    g_qsort_with_data(history->by_end, count, sizeof(int), ends_first, profile->activities.at);
    return history;
}

void history_free(struct history *history)
{
    g_free(history->tails);
    g_free(history->previous);
    g_free(history->by_end);
    g_hash_table_unref(history->events);
    g_free(history);
}

void history_see_call(struct history *history, const struct api_call *call)
{
    if (call->kind == CALL_EVENT_RECORD)
        g_hash_table_insert(history->events, GINT_TO_POINTER(call->correlation), GINT_TO_POINTER(history->launched));
}

void history_see_launch(struct history *history, int activity)
{
    const struct activity *launched = &history->profile->activities.at[activity];
    history->previous[activity] = history->tails[launched->stream];
    history->tails[launched->stream] = activity;
    history->last_kernel = activity_is_transfer(launched) ? history->last_kernel : activity;
    history->launched = activity + 1;
}

int history_tail_before(const struct history *history, int stream, int launched)
{
    int tail = history->tails[stream];
    for (int looked_at = 0; tail >= launched; looked_at++)
        tail = looked_at < MOST_LOOKED_AT ? history->previous[tail] : NONE;
    return tail;
}

int history_stated_event(const struct history *history, const struct api_call *wait)
{
    if (wait->event_stream == NONE)
        return NONE;
    void *launched = g_hash_table_lookup(history->events, GINT_TO_POINTER(wait->event_record));
    return history_tail_before(history, wait->event_stream, GPOINTER_TO_INT(launched));
}

int history_last_to_end(const struct history *history, double from, double to, int other_than)
{
    const struct activity *activities = history->profile->activities.at;
    int low = 0, high = history->profile->activities.count;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (activities[history->by_end[middle]].end <= to + CLOCK_SLACK)
            low = middle + 1;
        else
            high = middle;
    }
    for (int i = low - 1; i >= MAX(0, low - MOST_LOOKED_AT) && activities[history->by_end[i]].end >= from; i--)
        if (history->by_end[i] < history->launched && activities[history->by_end[i]].stream != other_than)
            return history->by_end[i];
    return NONE;
}
