/* An operation in flight. For this folder's own use. */
#pragma once

#include "sim/runtime/operations.h"
#include "sim/runtime/spans.h"
#include "sim/runtime/state.h"

enum op_kind { OP_DELAY, OP_EVENT, OP_KERNEL, OP_COPY, OP_SEND, OP_RECEIVE, OP_BATCH, OP_COLLECTIVE };

struct waiter {
    struct waiter *next;
    struct task *task; /* one of these three is set */
    struct op *op;     /* completes with the awaited one */
    struct watcher *watcher;
    uint32_t wait_number, token;
};

/* The messages that go out in order: from one rank's memory to another's or to a disk, by one NIC and cable. */
struct connection {
    int origin, target, port;
    unsigned char cable, level;
};

struct op {
    struct transfer transfer; /* the timer of its flow serves every wait of the operation */
    struct path path;
    int32_t slot;
    uint32_t generation;

    /* Zeroed for each new operation. */
    enum op_kind kind;
    bool in_use, completed, synchronizes, active;
    struct rank *rank;
    const struct task *issuer;
    struct site site;
    void (*start)(struct op *op);
    double issued, since; /* `since`: when it entered its activity */
    struct stream *stream;
    enum activity activity;
    int phase;                        /* of its stream, when it was issued */
    struct op *next_in_stream, *next; /* `next`: at a station, among the unmatched, or in a batch */
    struct op *parent;
    struct waiter *waiters;

    union {
        struct {
            double seconds;
            enum cause cause;
            double cores, kernels;
            double power;                  /* share of the GPU's busy excess */
            double modelled;               /* as in struct launch */
            struct kernel_profile profile; /* likewise */
            const struct kernel_part *parts;
            double duration, ends; /* of a running kernel, at its present speed */
        } work;
        struct {
            struct copy what;
            struct station *station;
        } copy;
        struct {
            struct message what;
            const struct library *library; /* that carries a message on a stream, or NULL */
            double lead;                   /* the costs of starting it, where they could not be paid at the call */

            /* Of a send. */
            struct op *partner;
            union {
                struct {
                    struct op *next_on_connection, *next_in_bucket;
                };
                struct {
                    struct op *next_held, *previous_held; /* a held send is on no connection yet */
                };
            };
            struct connection connection;
            struct cost cost;
            double posted;
            bool staged, arrived;
            bool held, fills_buffer; /* see eager_buffers.h */
        } message;
        struct {
            struct op *first;
            int pending;
        } batch;
        struct {
            struct collective_instance *instance;
            int participant;
            int thread_blocks; /* NCCL's kernel has them from when it starts until it ends, whether they wait or work */
            double startup;
            double traffic; /* its part of the rank's channel_traffic */
            int members;    /* that it stands for and that have yet to leave */
            bool reached;
        } collective;
        request awaited;
    };
};

#define OP_OF(pointer) CONTAINER_OF(pointer, struct op, transfer.flow.timer)

/* From its slot on, what matching it with another touches. */
#define OP_HOT_BYTES (offsetof(struct op, message.next_on_connection) - offsetof(struct op, slot))

struct op_pool *op_pool_new(void);
void op_pool_free(struct op_pool *pool);
int op_pool_size(const struct op_pool *pool);
struct op *op_pool_at(const struct op_pool *pool, int slot);

struct op *op_new(struct task *task, enum op_kind kind, void (*start)(struct op *));

/* Starts the operation when the task's clock is reached and, on a stream, when those before it have completed. */
request op_issue(struct task *task, struct op *op, struct stream *stream);

/* Wakes what waits for it. It stays in use until it is released. */
void op_complete(struct op *op);
void op_release(struct op *op);
void op_finish(struct op *op);
void op_finish_on_timer(struct timer *timer);

/* NULL once it has completed. */
struct op *op_find(const struct runtime *runtime, request handle);
request op_request(const struct op *op);
void op_add_waiter(struct op *awaited, struct waiter waiter);

static inline struct clock *op_clock(const struct op *op) { return &op->rank->runtime->clock; }

static inline void op_delay(struct op *op, double seconds, enum cause cause, void (*then)(struct timer *))
{
    timer_start(op_clock(op), &op->transfer.flow.timer, seconds, cause, then);
}

/* The same, but without an event where there is no delay. */
static inline void op_continue(struct op *op, double seconds, enum cause cause, void (*then)(struct timer *))
{
    if (seconds > 0)
        op_delay(op, seconds, cause, then);
    else
        then(&op->transfer.flow.timer);
}

/* Tells the observer of spans that an operation leaves its activity, or a task its phase. */
void span_of_op(const struct op *op);
void span_of_phase(const struct task *task);

/* Lets go the sends that full buffers hold back, as eager_buffers_poll does. False if there were none. */
bool messages_poll(struct runtime *runtime);

/* Stops the run if a copy goes to a dead node. */
void copy_check_peer(const struct op *op);

static inline void op_leave_activity(struct op *op)
{
    if (G_UNLIKELY(op->rank->runtime->observer))
        span_of_op(op);
    rank_account(op->rank, op->activity, -1);
    op->active = false;
}

static inline void op_enter_activity(struct op *op, enum activity activity)
{
    if (op->active)
        op_leave_activity(op);
    rank_account(op->rank, activity, 1);
    op->active = true;
    op->activity = activity;
    op->since = op_clock(op)->now;
}

/* Prefetches what completing an operation touches, `depth` pointers away from it; see queue.h. */
void op_fetch_waiter(const struct op *op, int depth);

/* Tells a task that an operation it waits for has completed. */
void task_notify(struct task *task, const struct op *op);

/* Whether the operation has the station at once. */
static inline bool station_enter(struct station *station, struct op *op)
{
    *(station->first ? &station->last->next : &station->first) = op;
    station->last = op;
    return station->first == op;
}

/* The operation that has the station next, or NULL. */
static inline struct op *station_leave(struct station *station) { return station->first = station->first->next; }
