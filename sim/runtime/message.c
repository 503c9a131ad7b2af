/* Sends, receives, puts and gets: who pays for starting them, how they meet, and the eager and rendezvous protocols. */
#include "sim/runtime/eager_buffers.h"
#include "sim/runtime/mechanisms.h"
#include "sim/runtime/message_route.h"
#include "sim/runtime/replica_checks.h"
#include "sim/runtime/statistics_gathering.h"

static bool needs_receive(const struct op *send) { return send->message.what.tag != NO_SIGNAL; }

static void finish_receive(struct timer *timer)
{
    op_leave_activity(OP_OF(timer));
    op_finish(OP_OF(timer));
}

static void deliver(struct op *send)
{
    struct op *receive = send->message.partner;
    double copying = send->message.cost.copy;
    if (receive && send->transfer.flow.is_lost)
        receive->message.what.bytes = 0;
    op_release(send);
    if (receive)
        op_continue(receive, copying, CAUSE_MESSAGING, finish_receive);
}

/* What `arrive` touches. The receive is a pointer further away than the send. */
static void fetch_arrival(const struct timer *timer, int depth)
{
    const struct op *send = OP_OF(timer), *receive = send->message.partner;
    if (depth == 1)
        prefetch(send->path.loads, 1); /* the next message takes this operation's place */
    op_fetch_waiter(send, depth);
    if (receive && depth == 1)
        prefetch(receive, sizeof *receive);
    else if (receive)
        op_fetch_waiter(receive, depth - 1);
}

static void time_arrival(const struct op *send)
{
    struct meter *meter = send->message.what.meter;
    double now = op_clock(send)->now, made = send->message.what.value;
    meter->arrivals += now >= meter->start && now < meter->end;
    if (now >= meter->start)
        statistics_record(send->rank, meter->metric, METRIC_SAMPLES, DURATION, now - made, 1);
}

static void arrive(struct timer *timer)
{
    struct op *send = OP_OF(timer), *receive = send->message.partner;
    struct rank *peer = &send->rank->runtime->ranks[send->message.what.peer];
    send->message.arrived = true;
    if (send->message.what.meter)
        time_arrival(send);
    op_leave_activity(send);
    if (!send->completed)
        op_complete(send);
    if (receive || !needs_receive(send))
        deliver(send);
    else
        peer->sends.arrived++;
}

static void transmit(struct op *send);

static bool completes_on_leaving(const struct op *send)
{
    const struct message *what = &send->message.what;
    return !send->message.cost.needs_receiver && (what->verb == VERB_SEND || what->local_completion);
}

/* What leave_sender touches. */
static void fetch_leaving(const struct timer *timer, int depth)
{
    const struct op *send = OP_OF(timer);
    if (completes_on_leaving(send))
        op_fetch_waiter(send, depth);
    else if (depth == 1)
        prefetch(send->rank, offsetof(struct rank, place));
}

static void leave_sender(struct flow *flow)
{
    struct op *send = OP_OF(&flow->timer), *next = connection_leave(&send->rank->runtime->connections, send);
    flow->timer.fetch = fetch_arrival;
    if (next)
        transmit(next);
    if (completes_on_leaving(send))
        op_complete(send);
}

static void transmit(struct op *send)
{
    struct transport *transport = &send->rank->runtime->transport;
    send->transfer.flow.sent = leave_sender;
    send->transfer.flow.delivered = arrive;
    send->transfer.flow.fetch_sent = fetch_leaving;
    send->transfer.flow.is_message = true;
    send->transfer.flow.is_datagram = send->message.what.is_datagram;
    send->transfer.flow.service_level = send->message.what.service_level;
    if (send->message.staged) {
        struct way way = send_way(send);
        transfer_start_staged(transport, &send->transfer, &send->path, &way, &send->message.what);
    } else {
        transfer_start(transport, &send->transfer, &send->path, &send->message.cost, send->message.cost.lag,
                       send->message.library ? CAUSE_LIBRARY : CAUSE_LATENCY);
    }
}

static void join_connection(struct timer *timer)
{
    struct op *send = OP_OF(timer);
    if (connection_join(&send->rank->runtime->connections, send))
        transmit(send);
}

/* The request to send set out when the send was posted; the other trips follow the match. */
static void shake_hands(struct op *send)
{
    const struct cost *cost = &send->message.cost;
    double done = fmin(cost->request, op_clock(send)->now - send->message.posted);
    op_enter_activity(send, COMMUNICATING);
    op_continue(send, cost->handshake - done, CAUSE_MESSAGING, join_connection);
}

static bool fits(const struct op *send, const struct op *receive)
{
    const struct message *taken = &receive->message.what, *sent = &send->message.what;
    if (sent->bytes > taken->bytes)
        runtime_failf(receive->rank, receive->site, ERROR_BAD_INPUT,
                      "the receive takes %.0f bytes, but rank %d sends %.0f (line %d); make it at least as large",
                      taken->bytes, send->rank->id, sent->bytes, send->site.line);
    else if (taken->memory_stated && taken->memory != sent->remote_memory && receive->rank->gpu)
        runtime_failf(
            receive->rank, receive->site, ERROR_BAD_INPUT,
            "the receive is into %s memory, but rank %d sends to %s memory (line %d); give the send that remote_buffer",
            memory_names[taken->memory], send->rank->id, memory_names[sent->remote_memory], send->site.line);
    else
        return true;
    return false;
}

static void pair(struct op *send, struct op *receive)
{
    if (!fits(send, receive))
        return;
    struct message *taken = &receive->message.what;
    taken->peer = send->rank->id;
    taken->bytes = send->message.what.bytes;
    taken->value = send->message.what.value;
    send->message.partner = receive;
    op_enter_activity(receive, COMMUNICATING);
    if (send->message.cost.needs_receiver) {
        shake_hands(send);
    } else if (send->message.arrived) {
        receive->rank->sends.arrived--;
        deliver(send);
    }
}

static void set_out(struct op *send)
{
    op_enter_activity(send, COMMUNICATING);
    op_continue(send, send->message.what.verb == VERB_GET ? send->path.latency : 0, CAUSE_LATENCY, join_connection);
}

/* The receive that has been posted for a send. Without one it is NULL, and the send is left in the peer's mailbox. */
static struct op *seek_receive(struct op *send)
{
    struct rank *peer = rank_at(send->rank->runtime, send->message.what.peer);
    struct op *receive = peer->receives.count ? mailbox_take(&peer->receives, send) : NULL;
    if (receive)
        return receive;
    if (G_UNLIKELY(eager_buffers_may_be_full(peer)))
        eager_buffers_claim(peer, send);
    mailbox_add(&peer->sends, send);
    return NULL;
}

static void post_send(struct timer *timer)
{
    struct op *send = OP_OF(timer);
    struct runtime *runtime = send->rank->runtime;
    send->message.posted = runtime->clock.now;
    runtime->result->messages += send->rank->multiplicity;
    runtime->result->uses |= send_mechanisms(send);
    struct op *receive = needs_receive(send) ? seek_receive(send) : NULL;
    if (send->message.cost.needs_receiver || send->message.held)
        op_enter_activity(send, WAITING);
    else
        set_out(send);
    if (receive)
        pair(send, receive);
}

static void post_receive(struct timer *timer)
{
    struct op *receive = OP_OF(timer);
    struct rank *rank = receive->rank;
    struct op *send = rank->sends.count ? mailbox_take(&rank->sends, receive) : NULL;
    struct op *freed = G_UNLIKELY(rank->backlogs) && send ? eager_buffers_release(rank, send) : NULL;
    op_enter_activity(receive, WAITING);
    if (freed)
        set_out(freed);
    if (send)
        pair(send, receive);
    else
        mailbox_add(&rank->receives, receive);
}

bool messages_poll(struct runtime *runtime) { return eager_buffers_poll(runtime, set_out); }

static void start_send(struct op *send)
{
    op_continue(send, send->message.lead, is_by_nccl(send) ? CAUSE_LIBRARY : CAUSE_MESSAGING, post_send);
}

/* A receive must not complete inside the call, or its task would not yet be waiting to be told what came. */
static void start_receive(struct op *receive)
{
    if (receive->rank->sends.arrived > 0)
        op_delay(receive, receive->message.lead, CAUSE_MESSAGING, post_receive);
    else
        op_continue(receive, receive->message.lead, CAUSE_MESSAGING, post_receive);
}

static const struct nic *receiving_nic(const struct rank *rank, int fabric_index)
{
    if (fabric_index == ANY_FABRIC)
        return rank->nic;
    const struct fabric *fabric = cluster_fabric(rank->runtime->cluster, fabric_index);
    return fabric_rails(fabric, rank->place.node) > 0
               ? port_nic(rank->runtime->cluster, fabric, fabric->first_port[rank->place.node])
               : rank->nic;
}

static double host_cost(const struct op *op)
{
    const struct message *what = &op->message.what;
    return op->kind == OP_SEND ? op->message.cost.post
                               : receive_cost(receiving_nic(op->rank, what->fabric), what->verb);
}

static struct op *new_message(struct task *task, const struct stream *stream, enum op_kind kind,
                              const struct message *message)
{
    if (!replicas_allow_peer(task, message->peer))
        return NULL;
    struct op *op = op_new(task, kind, kind == OP_SEND ? start_send : start_receive);
    op->message.what = *message;
    op->message.library = stream || message->by_library ? stream_library(task->rank, message) : NULL;
    return kind == OP_SEND && !send_route(op) ? NULL : op;
}

/* The messages of one call, as its library sees them. */
struct posting {
    const struct library *library; /* of the first that has one; NCCL's if any is */
    double largest;
    int local_peers, remote_peers;
};

static void count_posting(struct posting *posting, const struct op *op)
{
    if (!posting->library || is_by_nccl(op))
        posting->library = op->message.library;
    if (op->kind == OP_SEND && op->message.library) {
        posting->largest = fmax(posting->largest, op->message.what.bytes);
        ++*(op->path.fabric ? &posting->remote_peers : &posting->local_peers);
    }
}

/* Who pays for starting the messages of one call. */
struct starter {
    struct stream *stream;
    bool by_gpu;       /* and not by the host, which then only queues them */
    bool synchronizes; /* as in struct op */
    double lead;       /* from their turn until they are posted */
    double send_lead;  /* the same, for the sends alone */
    double call;       /* the host's time after they have been queued */
};

/* NCCL starts a kernel for them, as for a collective. Without it, a running kernel posts them. */
static struct starter start_on_gpu(struct task *task, struct stream *stream, const struct posting *posting)
{
    const struct library *library = posting->library;
    struct starter starter = {stream, .by_gpu = true};
    if (library) {
        struct method method = {.protocol = peer_protocol(library, posting->largest, false)};
        starter.send_lead =
            library_startup(library, &method) +
            library_posting(library, NULL, method.protocol, posting->local_peers, posting->remote_peers);
        starter.call = library->call;
        statistics_count_stream_sends(task->rank->runtime, library,
                                      peer_protocol(library, posting->largest, posting->remote_peers > 0),
                                      posting->local_peers, posting->remote_peers);
    }
    if (!library || library->style != STYLE_NCCL) {
        task_spend(task, task->rank->gpu->launch, CAUSE_LAUNCH);
        task->rank->runtime->result->uses |= USES_GPU_POSTS;
        starter.synchronizes = true;
        starter.lead = task->rank->gpu->post;
    }
    return starter;
}

/* A blocking call behind unfinished GPU work pays once that has ended, so it takes its place in the default stream. */
static struct starter choose_starter(struct task *task, struct stream *stream, bool blocking,
                                     const struct posting *posting)
{
    const struct gpu *gpu = task->rank->gpu;
    if ((stream && gpu) || posting->library)
        return start_on_gpu(task, stream, posting);
    if (!stream && blocking && task->stream->first)
        return (struct starter){task->stream, .lead = gpu ? gpu->synchronize : 0};
    return (struct starter){stream};
}

static double lead_of(const struct starter *starter, const struct op *op)
{
    return starter->lead + (op->kind == OP_SEND ? starter->send_lead + op->message.cost.pause : 0);
}

static request issue_message(struct task *task, struct stream *stream, enum op_kind kind, const struct message *message)
{
    struct op *op = new_message(task, stream, kind, message);
    if (!op)
        return NO_REQUEST;
    if (G_UNLIKELY(rank_is_remote(task->rank)) && (stream || message->memory == GPU_MEMORY))
        task_call_gpu(task, 1);
    if (!stream && !op->message.library && !(message->blocking && task->stream->first)) {
        task_spend(task, host_cost(op), CAUSE_MESSAGING);
        return op_issue(task, op, NULL);
    }
    struct posting posting = {0};
    count_posting(&posting, op);
    struct starter starter = choose_starter(task, stream, message->blocking, &posting);
    op->synchronizes = starter.synchronizes;
    op->message.lead = lead_of(&starter, op) + (starter.by_gpu ? 0 : host_cost(op));
    request handle = op_issue(task, op, starter.stream);
    task_spend(task, starter.call, CAUSE_LIBRARY);
    return handle;
}

request issue_send(struct task *task, struct stream *stream, const struct message *message)
{
    return issue_message(task, stream, OP_SEND, message);
}

request issue_receive(struct task *task, struct stream *stream, const struct message *message)
{
    return issue_message(task, stream, OP_RECEIVE, message);
}

static void start_batch(struct op *batch)
{
    batch->batch.pending++;
    for (struct op *op = batch->batch.first, *next; op; op = next) {
        next = op->next;
        op->start(op);
    }
    if (--batch->batch.pending == 0)
        op_finish(batch);
}

/* Along a side of 2 a torus has a cable each way round to the same neighbour. The messages of one exchange to that
 * neighbour are a grid's opposite faces, and take the two in turn. */
static void choose_cable(struct op *send, const struct message *sends, int index)
{
    const struct runtime *runtime = send->rank->runtime;
    const struct fabric *fabric = send->path.fabric;
    if (!fabric || !fabric->topology->joins_twice ||
        !fabric->topology->joins_twice(fabric, send->rank->place.node, runtime->places[sends[index].peer].node))
        return;
    for (int before = MAX(0, index - 2 * MAX_DIMENSIONS); before < index; before++)
        send->message.connection.cable ^= sends[before].peer == sends[index].peer;
}

/* Receives are posted first. The host posts one message after another; the GPU has a thread for each. */
request issue_exchange(struct task *task, struct stream *stream, const struct message *sends, int send_count,
                       const struct message *receives, int receive_count)
{
    struct op *batch = op_new(task, OP_BATCH, start_batch), **end = &batch->batch.first;
    struct posting posting = {0};
    for (int i = 0; i < receive_count + send_count; i++) {
        struct op *op = *end = i < receive_count ? new_message(task, stream, OP_RECEIVE, &receives[i])
                                                 : new_message(task, stream, OP_SEND, &sends[i - receive_count]);
        if (!op)
            return NO_REQUEST;
        if (op->kind == OP_SEND)
            choose_cable(op, sends, i - receive_count);
        count_posting(&posting, op);
        op->parent = batch;
        end = &op->next;
        batch->batch.pending++;
    }
    if (stream || (send_count + receive_count > 0 && (send_count ? sends : receives)->memory == GPU_MEMORY))
        task_call_gpu(task, 1);
    struct starter starter = choose_starter(task, stream, send_count > 0 && sends[0].blocking, &posting);
    double spent = 0;
    for (struct op *op = batch->batch.first; op; op = op->next) {
        spent += starter.by_gpu ? 0 : host_cost(op);
        op->message.lead = lead_of(&starter, op) + spent;
    }
    batch->synchronizes = starter.synchronizes;
    request handle = op_issue(task, batch, starter.stream);
    task_spend(task, starter.stream ? 0 : spent, CAUSE_MESSAGING);
    task_spend(task, starter.call, CAUSE_LIBRARY);
    return handle;
}
