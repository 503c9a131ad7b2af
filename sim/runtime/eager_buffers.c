#include "sim/runtime/eager_buffers.h"

#include "sim/runtime/message_route.h"

/* One sender's unmatched eager sends to one receiver. */
struct backlog {
    int filled;
    bool is_polled;
    struct op *first_held, *last_held;
};

int eager_buffers_fewest(const struct cluster *cluster)
{
    double fewest = G_MAXINT;
    for (guint i = 0; i < cluster->pools->len; i++) {
        const struct node_type *type = ((const struct pool *)cluster->pools->pdata[i])->type;
        for (int nic = 0; nic < type->counts[DEVICE_NIC]; nic++)
            fewest = fmin(fewest, type->devices[type->by_kind[DEVICE_NIC][nic]].part->nic.eager_buffers);
    }
    return (int)fewest;
}

/* NCCL has buffers of its own, and a schedule that is replayed may count on its eager sends never waiting. */
static const struct part *eager_buffers_nic(const struct op *send)
{
    const struct message *what = &send->message.what;
    if (what->verb != VERB_SEND || what->handshake != BY_SIZE || send->message.cost.needs_receiver || is_by_nccl(send))
        return NULL;
    struct runtime *runtime = send->rank->runtime;
    const struct nic *nic = send->path.fabric ? port_nic(runtime->cluster, send->path.fabric, send->path.target_port)
                                              : rank_at(runtime, what->peer)->nic;
    return nic ? CONTAINER_OF(nic, struct part, nic) : NULL;
}

static struct backlog *backlog_of(const struct rank *receiver, const struct op *send)
{
    struct backlog *backlog = g_hash_table_lookup(receiver->backlogs, send->rank);
    if (!backlog)
        g_hash_table_insert(receiver->backlogs, send->rank, backlog = g_new0(struct backlog, 1));
    return backlog;
}

static void fill(struct backlog *backlog, struct op *send)
{
    send->message.fills_buffer = true;
    backlog->filled++;
}

static void count_waiting(struct op *send, void *receiver)
{
    if (eager_buffers_nic(send))
        fill(backlog_of(receiver, send), send);
}

static void hold(struct backlog *backlog, struct op *send)
{
    send->message.held = true;
    send->rank->held_sends++;
    send->message.previous_held = backlog->last_held;
    *(backlog->last_held ? &backlog->last_held->message.next_held : &backlog->first_held) = send;
    backlog->last_held = send;
    send->rank->runtime->result->uses |= USES_FULL_BUFFERS;
}

static struct op *let_go(struct backlog *backlog, struct op *send)
{
    struct op *previous = g_steal_pointer(&send->message.previous_held),
              *next = g_steal_pointer(&send->message.next_held);
    *(previous ? &previous->message.next_held : &backlog->first_held) = next;
    *(next ? &next->message.previous_held : &backlog->last_held) = previous;
    send->message.held = false;
    send->rank->held_sends--;
    return send;
}

void eager_buffers_claim(struct rank *receiver, struct op *send)
{
    const struct part *part = eager_buffers_nic(send);
    if (!part)
        return;
    if (!receiver->backlogs) {
        receiver->backlogs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        mailbox_visit(&receiver->sends, count_waiting, receiver);
    }
    struct backlog *backlog = backlog_of(receiver, send);
    /* A receiver that is held up itself polls its NIC meanwhile, and moves what comes to the heap. */
    if (!backlog->first_held &&
        (backlog->filled < part->nic.eager_buffers || receiver->held_sends > 0 || backlog->is_polled))
        fill(backlog, send);
    else
        hold(backlog, send);
}

/* Passes a buffer that has been freed to the oldest held send, if there is one. */
static struct op *pass_on(struct backlog *backlog)
{
    struct op *next = backlog->first_held;
    backlog->filled--;
    if (!next)
        return NULL;
    fill(backlog, next);
    return let_go(backlog, next);
}

struct op *eager_buffers_release(struct rank *receiver, struct op *send)
{
    struct op *freed = NULL;
    if (send->message.held)
        freed = let_go(backlog_of(receiver, send), send);
    else if (send->message.fills_buffer)
        freed = pass_on(backlog_of(receiver, send));
    if (receiver->sends.count == 0)
        g_clear_pointer(&receiver->backlogs, g_hash_table_unref);
    return freed;
}

bool eager_buffers_poll(struct runtime *runtime, void (*set_out)(struct op *send))
{
    bool any = false;
    for (int slot = 0; slot < op_pool_size(runtime->ops); slot++) {
        struct op *send = op_pool_at(runtime->ops, slot);
        if (!send->in_use || send->kind != OP_SEND || !send->message.held)
            continue;
        struct backlog *backlog = backlog_of(rank_at(runtime, send->message.what.peer), send);
        any = backlog->is_polled = true;
        while (backlog->first_held) {
            fill(backlog, backlog->first_held);
            set_out(let_go(backlog, backlog->first_held));
        }
    }
    return any;
}
