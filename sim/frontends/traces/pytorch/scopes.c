#include "sim/frontends/traces/pytorch/scopes.h"

#include "sim/frontends/traces/pytorch/order.h"

/* Fewer operators are mostly at their first call, which is slow for other reasons. */
enum { FEWEST_NESTED = 100 };

struct sweep {
    GArray *open[MAX_THREADS]; /* by thread: the spans that have begun, the innermost last; NULL if none has */
    int operators, functions;
    GArray *entries, *exits;
};

static int outer_first(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const struct span *a = left, *b = right;
    return a->start != b->start ? order_of(a->start, b->start) : order_of(b->end, a->end);
}

static int by_start(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    return order_of(((const struct api_call *)left)->start, ((const struct api_call *)right)->start);
}

/* NULL if the thread is in no span at that time. */
static const struct span *innermost(const struct sweep *sweep, int thread, double time)
{
    GArray *open = sweep->open[thread];
    while (open && open->len > 0 && g_array_index(open, struct span, open->len - 1).end <= time)
        g_array_set_size(open, open->len - 1);
    return open && open->len > 0 ? &g_array_index(open, struct span, open->len - 1) : NULL;
}

/* A product's kernels are launched from helpers inside it, whose own shapes say less. */
static void inherit(struct span *span, const struct span *outer)
{
    span->role.scope |= outer->role.scope;
    if (span->role.awaiting == AS_OUTSIDE)
        span->role.awaiting = outer->role.awaiting;
    if (span->transfer == NONE)
        span->transfer = outer->transfer;
    if (outer->shape && outer->shape->kind != OF_ELEMENTS && (!span->shape || span->shape->kind == OF_ELEMENTS))
        span->shape = outer->shape;
}

static void time_profiler(struct sweep *sweep, const struct span *outer, const struct span *inner)
{
    double entry = inner->start - outer->start, exit = outer->end - inner->end;
    if (outer->thread != inner->thread || exit < 0)
        return;
    g_array_append_val(sweep->entries, entry);
    g_array_append_val(sweep->exits, exit);
}

static void begin_span(struct sweep *sweep, struct span span)
{
    const struct span *outer = innermost(sweep, span.thread, span.start);
    if (outer)
        inherit(&span, outer);
    if (!sweep->open[span.thread])
        sweep->open[span.thread] = g_array_new(FALSE, FALSE, sizeof span);
    g_array_append_val(sweep->open[span.thread], span);
    sweep->operators++;
}

static void place_call(const struct sweep *sweep, struct api_call *call, struct kept *kept)
{
    const struct span *span = innermost(sweep, call->thread, call->start);
    call->operators = sweep->operators;
    call->functions = sweep->functions;
    if (!span)
        return;
    call->role = span->role;
    call->transfer = span->transfer;
    call->shape = span->shape;
    if (call->kind == CALL_TRANSFER && call->transfer != NONE)
        kept->transfers.at[call->transfer].scope = span->role.scope;
}

void read_scopes(struct profile *profile)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) exits = g_array_new(FALSE, FALSE, sizeof(double));
    struct sweep sweep = {.entries = entries, .exits = exits};
    SORT(profile->spans, outer_first);
    SORT(profile->calls, by_start);
    const struct span *previous = NULL;
    for (int next = 0, i = 0; i < profile->calls.count; i++) {
        struct api_call *call = &profile->calls.at[i];
        for (; next < profile->spans.count && profile->spans.at[next].start <= call->start; next++) {
            const struct span *span = &profile->spans.at[next];
            sweep.functions += span->is_python;
            if (span->is_python)
                continue;
            if (previous)
                time_profiler(&sweep, previous, span);
            begin_span(&sweep, *(previous = span));
        }
        place_call(&sweep, call, profile->kept);
    }
    profile->operator_entry = entries->len < FEWEST_NESTED ? 0 : quantile_of(entries, 0.25, 0);
    profile->operator_exit = exits->len < FEWEST_NESTED ? 0 : quantile_of(exits, 0.25, 0);
    for (int thread = 0; thread < MAX_THREADS; thread++)
        g_clear_pointer(&sweep.open[thread], g_array_unref);
    g_clear_pointer(&profile->spans.at, g_free);
    profile->spans.count = profile->spans.room = 0;
}
