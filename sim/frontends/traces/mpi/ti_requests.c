#include "sim/frontends/traces/mpi/ti_requests.h"

struct namesakes {
    gint64 name;
    GQueue calls;
};

static void free_namesakes(void *data)
{
    g_queue_clear(&((struct namesakes *)data)->calls);
    g_free(data);
}

void ti_requests_clear(struct ti_requests *requests)
{
    g_clear_pointer(&requests->by_name, g_hash_table_unref);
    g_free(requests->fresh.at);
    g_free(requests->polled.at);
}

static struct mpi_call *call_at(const struct ti_requests *requests, uint32_t index)
{
    return &requests->rank->calls.at[index];
}

static uint32_t oldest(const GQueue *calls) { return GPOINTER_TO_UINT(calls->head->data); }

/* GLib's own hash of 64 bits may ignore the upper half, which has the peer. */
static guint hash_name(const void *data)
{
    guint64 name = *(const guint64 *)data;
    return (guint)(name >> 32) * 2654435761U + (guint)name;
}

/* The requests of that name that may still be open. */
static GQueue *named(struct ti_requests *requests, gint64 name)
{
    if (!requests->by_name)
        requests->by_name = g_hash_table_new_full(hash_name, g_int64_equal, free_namesakes, NULL);
    struct namesakes *known = g_hash_table_lookup(requests->by_name, &name);
    if (!known)
        g_hash_table_add(requests->by_name, known = g_memdup2(&(struct namesakes){name}, sizeof *known));
    GQueue *calls = &known->calls;
    while (calls->head && oldest(calls) < requests->closed_before &&
           !(call_at(requests, oldest(calls))->flags & POLLED))
        g_queue_pop_head(calls);
    return calls;
}

static struct mpi_call *take_oldest(struct ti_requests *requests, GQueue *calls)
{
    return call_at(requests, GPOINTER_TO_UINT(g_queue_pop_head(calls)));
}

/* A program that posts a receive again after MPI_Waitany shows which one that completed. */
static void learn_from_repost(struct ti_requests *requests, GQueue *calls)
{
    if (!requests->waited_for_one || !calls->head || oldest(calls) > requests->last_unnamed ||
        call_at(requests, oldest(calls))->kind != CALL_RECEIVE)
        return;
    struct mpi_call *request = take_oldest(requests, calls);
    request->due = requests->last_unnamed;
    request->flags |= NAMED;
    requests->waited_for_one = false;
}

void ti_requests_post(struct ti_requests *requests, gint64 name)
{
    GQueue *calls = named(requests, name);
    for (; calls->head && call_at(requests, oldest(calls))->flags & POLLED; requests->polled.count = 0)
        g_queue_pop_head(calls);
    learn_from_repost(requests, calls);
    g_queue_push_tail(calls, GUINT_TO_POINTER(last_call(requests->rank)));
    if (requests->is_polling || requests->open == 0)
        requests->fresh.count = 0;
    requests->is_polling = false;
    *PUSH(requests->fresh) = requests->last_post = last_call(requests->rank);
    requests->open++;
}

void ti_requests_wait(struct ti_requests *requests, gint64 name)
{
    GQueue *calls = named(requests, name);
    if (!calls->head) {
        requests->remarks->guessed_waits++;
        return;
    }
    struct mpi_call *request = take_oldest(requests, calls);
    requests->open -= requests->open > 0 && !(request->flags & NAMED);
    request->due = last_call(requests->rank);
    request->flags = (request->flags | NAMED) & ~POLLED;
    if (requests->open == 0)
        requests->closed_before = request->due;
}

static void poll(struct ti_requests *requests, uint32_t index)
{
    struct mpi_call *request = call_at(requests, index);
    if ((request->flags & (NAMED | POLLED)) == NAMED)
        return;
    if (!(request->flags & POLLED) || request->due < requests->last_unnamed)
        *PUSH(requests->polled) = index;
    requests->open -= requests->open > 0 && !(request->flags & NAMED);
    request->due = last_call(requests->rank);
    request->flags |= NAMED | POLLED;
}

void ti_requests_test(struct ti_requests *requests, gint64 name)
{
    for (const GList *link = named(requests, name)->head; link; link = link->next)
        poll(requests, GPOINTER_TO_UINT(link->data));
}

void ti_requests_test_all(struct ti_requests *requests)
{
    requests->remarks->guessed_waits += !requests->is_polling;
    requests->is_polling = true;
    for (int i = 0; i < requests->fresh.count; i++)
        if (requests->fresh.at[i] >= requests->closed_before)
            poll(requests, requests->fresh.at[i]);
}

/* An array that is longer than the open requests are many also holds those that were tested in vain. */
void ti_requests_wait_unnamed(struct ti_requests *requests, double length)
{
    while (requests->open < length && requests->polled.count > 0) {
        struct mpi_call *request = call_at(requests, requests->polled.at[--requests->polled.count]);
        if (!(request->flags & POLLED))
            continue;
        request->flags &= ~(NAMED | POLLED);
        request->due = NO_CALL;
        requests->open++;
    }
    requests->polled.count = 0;
    requests->waited_for_one =
        call_at(requests, last_call(requests->rank))->mode == WAIT_ANY && requests->last_post >= requests->last_unnamed;
    requests->last_unnamed = last_call(requests->rank);
    requests->remarks->guessed_waits += requests->open > length;
    requests->open = (int)MAX(0, requests->open - call_at(requests, requests->last_unnamed)->amount);
    if (requests->open == 0)
        requests->closed_before = requests->last_unnamed;
}
