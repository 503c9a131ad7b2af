#include "sim/runtime/op.h"

#include <string.h>

#include "models/base/arena.h"
#include "sim/runtime/collective.h"
#include "sim/runtime/statistics_gathering.h"

enum { BLOCK = 32, SLOT_BITS = 28, MOST_OPS = 1 << 23, MOST_KEPT_LOADS = 64 };

/* Operations never move, since links and queues point into them. */
struct op_pool {
    struct arena arena;
    GPtrArray *blocks;
    struct op *free_ops;
    struct waiter *free_waiters;
};

struct op_pool *op_pool_new(void)
{
    struct op_pool *pool = g_new0(struct op_pool, 1);
    pool->blocks = g_ptr_array_new();
    return pool;
}

int op_pool_size(const struct op_pool *pool) { return (int)pool->blocks->len * BLOCK; }
struct op *op_pool_at(const struct op_pool *pool, int slot)
{
    return (struct op *)pool->blocks->pdata[slot / BLOCK] + slot % BLOCK;
}

static void free_waiters(struct waiter *waiter)
{
    for (struct waiter *next; waiter; waiter = next) {
        next = waiter->next;
        g_free(waiter);
    }
}

void op_pool_free(struct op_pool *pool)
{
    for (int slot = 0; slot < op_pool_size(pool); slot++) {
        struct op *op = op_pool_at(pool, slot);
        transfer_abandon(&op->transfer);
        path_clear(&op->path);
        free_waiters(op->waiters);
    }
    free_waiters(pool->free_waiters);
    g_ptr_array_unref(pool->blocks);
    arena_clear(&pool->arena);
    g_free(pool);
}

static void grow(struct op_pool *pool)
{
    struct op *block = memset(arena_take(&pool->arena, BLOCK * sizeof *block), 0, BLOCK * sizeof *block);
    for (int i = BLOCK - 1; i >= 0; i--) {
        block[i].slot = op_pool_size(pool) + i;
        block[i].generation = 1;
        block[i].next = pool->free_ops;
        pool->free_ops = &block[i];
    }
    g_ptr_array_add(pool->blocks, block);
}

/* In pieces, as GCC makes of one long memset a string instruction that is slow to start. */
static void reset(struct op *op)
{
#pragma GCC unroll 8
    for (size_t at = offsetof(struct op, kind); at < sizeof *op; at += 64)
        memset((char *)op + at, 0, MIN(64, sizeof *op - at));
}

struct op *op_new(struct task *task, enum op_kind kind, void (*start)(struct op *))
{
    struct op_pool *pool = task->rank->runtime->ops;
    if (G_UNLIKELY(!pool->free_ops)) {
        if (op_pool_size(pool) >= MOST_OPS)
            runtime_failf(task->rank, task->site, ERROR_BAD_INPUT,
                          "more than %d operations are in flight at once; wait for some before starting more",
                          MOST_OPS);
        grow(pool);
    }
    struct op *op = pool->free_ops;
    pool->free_ops = op->next;
    reset(op);
    op->kind = kind;
    op->in_use = true;
    op->rank = task->rank;
    op->issuer = task;
    op->site = task->site;
    op->start = start;
    return op;
}

request op_request(const struct op *op) { return (request)op->generation << SLOT_BITS | op->slot; }

inline struct op *op_find(const struct runtime *runtime, request handle)
{
    int slot = (int)(handle & ((1 << SLOT_BITS) - 1));
    struct op *op = slot < op_pool_size(runtime->ops) ? op_pool_at(runtime->ops, slot) : NULL;
    return op && op->in_use && !op->completed && op_request(op) == handle ? op : NULL;
}

bool request_is_valid(request handle) { return handle == NO_REQUEST || handle >> SLOT_BITS > 0; }
bool request_is_done(const struct runtime *runtime, request handle) { return !op_find(runtime, handle); }
request stream_tail(const struct stream *stream) { return stream->last ? op_request(stream->last) : NO_REQUEST; }
request stream_backlog(const struct stream *stream)
{
    return stream->depth >= STREAM_DEPTH ? op_request(stream->first) : NO_REQUEST;
}

static void start_on_timer(struct timer *timer) { OP_OF(timer)->start(OP_OF(timer)); }

static void list_as_busy(struct stream *stream)
{
    stream->previous_busy = &stream->rank->busy_streams;
    stream->next_busy = stream->rank->busy_streams;
    if (stream->next_busy)
        stream->next_busy->previous_busy = &stream->next_busy;
    stream->rank->busy_streams = stream;
}

request op_issue(struct task *task, struct op *op, struct stream *stream)
{
    struct clock *clock = op_clock(op);
    request handle = op_request(op);
    op->issued = task->clock;
    op->stream = stream;
    if (stream) {
        if (!stream->last)
            list_as_busy(stream);
        *(stream->last ? &stream->last->next_in_stream : &stream->first) = op;
        stream->last = op;
        stream->depth++;
        op->phase = stream->phase;
    }
    bool is_next = !stream || stream->first == op;
    if (is_next && op->issued <= clock->now) {
        op->start(op);
        return handle;
    }
    op->transfer.flow.timer.blame = task->timer.blame;
    if (is_next)
        timer_start_at(clock, &op->transfer.flow.timer, op->issued, start_on_timer);
    return handle;
}

/* In a deep stream, an operation has long left the cache when its turn comes. */
static void prefetch_after(const struct op *op)
{
    const struct op *soon = op->next_in_stream;
    if (soon && soon->kind == OP_COLLECTIVE)
        prefetch(soon->collective.instance, sizeof *soon->collective.instance);
    if (soon && soon->next_in_stream) {
        prefetch(soon->next_in_stream, sizeof(struct timer));
        prefetch(&soon->next_in_stream->slot, sizeof *op - offsetof(struct op, slot));
    }
}

static void advance_stream(struct stream *stream)
{
    struct op *next = stream->first = stream->first->next_in_stream;
    stream->depth--;
    stream->settled = stream->rank->runtime->clock.now;
    if (!next) {
        stream->last = NULL;
        *stream->previous_busy = stream->next_busy;
        if (stream->next_busy)
            stream->next_busy->previous_busy = stream->previous_busy;
        return;
    }
    prefetch_after(next);
    if (next->issued > op_clock(next)->now)
        timer_start_at(op_clock(next), &next->transfer.flow.timer, next->issued, start_on_timer);
    else
        op_delay(next, 0, CAUSE_LAUNCH, start_on_timer);
}

inline void op_add_waiter(struct op *awaited, struct waiter waiter)
{
    struct op_pool *pool = awaited->rank->runtime->ops;
    struct waiter *added = pool->free_waiters ? pool->free_waiters : g_new0(struct waiter, 1);
    pool->free_waiters = added->next;
    *added = waiter;
    added->next = awaited->waiters;
    awaited->waiters = added;
}

bool request_watch(const struct runtime *runtime, request handle, struct watcher *watcher, uint32_t token)
{
    struct op *op = op_find(runtime, handle);
    if (op)
        op_add_waiter(op, (struct waiter){.watcher = watcher, .token = token});
    return op;
}

/* A rank that goes on is likely to post a receive, which sets going the send that waits for it. */
static void fetch_next_receive(const struct rank *rank, int depth)
{
    const struct op *send = rank->sends.first;
    if (!send)
        return;
    if (depth == 1) {
        prefetch(send, sizeof *send);
    } else if (depth == 2) {
        prefetch(send->rank, offsetof(struct rank, receives));
        prefetch(send->path.loads, CACHE_LINE);
    } else if (depth == 3) {
        network_fetch_links(rank->runtime->transport.network, &send->path);
    }
}

/* It is also likely to post a send like its last. */
static void fetch_next_send(const struct rank *rank, int depth)
{
    const struct known_route *route = &rank->last_route;
    const struct rank *peer = &rank->runtime->ranks[route->key.peer];
    if (depth == 1) {
        prefetch(route->path.loads, CACHE_LINE);
        prefetch(peer, offsetof(struct rank, last_route));
    } else if (depth == 2 && peer->receives.first) {
        prefetch(&peer->receives.first->slot, OP_HOT_BYTES);
        network_fetch_links(rank->runtime->transport.network, &route->path);
    }
}

/* The issuer is taken to be the one who waits, which spares a step. */
void op_fetch_waiter(const struct op *op, int depth)
{
    const struct task *task = op->issuer;
    if (depth == 1) {
        prefetch(op->rank, offsetof(struct rank, round_trip));
        prefetch(op->waiters, sizeof *op->waiters);
        prefetch(task, sizeof *task);
    } else if (op->waiters && task->awaited <= 1 && task->fetch) {
        task->fetch(task, depth - 1);
        fetch_next_receive(op->rank, depth - 1);
        fetch_next_send(op->rank, depth - 1);
    }
}

void op_complete(struct op *op)
{
    struct runtime *runtime = op->rank->runtime;
    op->completed = true;
    if (runtime->clock.now > op->rank->end && op->kind != OP_EVENT)
        op->rank->end = runtime->clock.now;
    if (runtime->clock.now > runtime->end && op->kind != OP_EVENT && op->rank->id < runtime->reported_ranks) {
        runtime->end = runtime->clock.now;
        runtime->end_blame = runtime->clock.blame;
    }
    for (struct waiter *waiter; (waiter = op->waiters);) {
        op->waiters = waiter->next;
        if (waiter->watcher)
            waiter->watcher->completed(waiter->watcher, waiter->token);
        else if (waiter->op)
            op_delay(waiter->op, 0, CAUSE_LAUNCH, op_finish_on_timer);
        else if (waiter->wait_number == waiter->task->wait_number)
            task_notify(waiter->task, op);
        waiter->next = runtime->ops->free_waiters;
        runtime->ops->free_waiters = waiter;
    }
    if (op->phase)
        statistics_add_to_phase(op->rank, op->phase - 1, runtime->clock.now - op->stream->settled);
    if (op->stream)
        advance_stream(op->stream);
    if (op->parent && --op->parent->batch.pending == 0)
        op_finish(op->parent);
}

void op_release(struct op *op)
{
    struct op_pool *pool = op->rank->runtime->ops;
    if (G_UNLIKELY(op->path.room > MOST_KEPT_LOADS)) { /* or in time every slot would hold a long path's memory */
        path_clear(&op->path);
        op->path.room = 0;
    }
    op->in_use = false;
    op->generation = op->generation == G_MAXUINT32 ? 1 : op->generation + 1;
    op->next = pool->free_ops;
    pool->free_ops = op;
}

void op_finish(struct op *op)
{
    op_complete(op);
    op_release(op);
}

void op_finish_on_timer(struct timer *timer) { op_finish(OP_OF(timer)); }
