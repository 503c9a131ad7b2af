/* Makes the calls of an MPI log on the runtime. */
#include "sim/frontends/traces/actor.h"
#include "sim/frontends/traces/mpi/matching.h"
#include "sim/frontends/traces/mpi/mpi_recording.h"
#include "sim/frontends/traces/mpi/rounds.h"
#include "sim/runtime/group.h"

/* A scan takes as many steps as an all-reduce by recursive doubling. */
static const enum collective_op runs_as[MPI_OPS] = {
    [OP_BARRIER] = BARRIER,       [OP_BCAST] = BROADCAST,           [OP_REDUCE] = REDUCE,
    [OP_GATHER] = GATHER_TO_ROOT, [OP_SCATTER] = SCATTER_FROM_ROOT, [OP_ALLREDUCE] = ALL_REDUCE,
    [OP_SCAN] = ALL_REDUCE,       [OP_ALLGATHER] = ALL_GATHER,      [OP_ALLGATHERV] = ALL_GATHER,
    [OP_ALLTOALL] = ALL_TO_ALL,   [OP_ALLTOALLV] = ALL_TO_ALL,      [OP_REDUCE_SCATTER] = REDUCE_SCATTER,
};

/* What a watcher is told of. */
enum { POOLED_REQUEST, ROUND };

struct caller {
    struct mpi_recording *recording;
    struct actor *actor;
    int rank;
    request *requests; /* by call */

    /* A step that no one request stands for holds the rank until `signal` is raised. */
    request signal;
    uint32_t step;
    struct watcher watcher;
    struct timer timer;
    int pooled_complete, pooled_wanted;
    struct member_part part;
    int next_round;
};

struct issuer {
    int count;
    struct caller *callers;
    struct group **groups; /* by communicator, each from its first collective */
    struct round round;
};

static struct issuer *issuer_new(const struct mpi_log *log)
{
    struct issuer *issuer = g_new(struct issuer, 1);
    *issuer = (struct issuer){log->ranks.count, g_new0(struct caller, log->ranks.count),
                              g_new0(struct group *, log->communicators.count)};
    return issuer;
}

void issuer_free(struct issuer *issuer)
{
    for (int rank = 0; rank < issuer->count; rank++)
        g_free(issuer->callers[rank].requests);
    round_clear(&issuer->round);
    g_free(issuer->callers);
    g_free(issuer->groups);
    g_free(issuer);
}

static enum handshake handshake_of(const struct caller *caller, enum send_mode mode, double bytes)
{
    if (mode != SEND_STANDARD)
        return mode == SEND_SYNCHRONOUS ? RENDEZVOUS : EAGER;
    if (isnan(caller->actor->trace->options.eager_limit))
        return BY_SIZE;
    return bytes <= caller->actor->trace->options.eager_limit ? EAGER : RENDEZVOUS;
}

static struct message message_of(const struct caller *caller, const struct mpi_call *call)
{
    enum memory memory = caller->actor->trace->options.buffer;
    return MESSAGE(.peer = call->peer == ANY_SOURCE ? ANY_SOURCE : caller->actor->job->first + call->peer,
                   .tag = call->tag, .memory = memory, .remote_memory = memory,
                   .handshake = handshake_of(caller, call->mode, call->amount),
                   .bytes = call->kind == CALL_SEND ? call->amount : G_MAXDOUBLE);
}

static struct group *group_of(const struct caller *caller, const struct mpi_instance *instance)
{
    struct group **group = &caller->recording->issuer->groups[instance->communicator];
    if (*group)
        return *group;
    g_autofree int *ranks = g_new(int, instance->size);
    for (int i = 0; i < instance->size; i++)
        ranks[i] = caller->actor->job->first + communicator_members(caller->recording->log, instance->communicator)[i];
    return *group = group_of_list(caller->actor->job->runtime, ranks, instance->size, (int)instance->communicator);
}

static void address(const struct caller *caller, enum call_kind kind, struct message *messages, int count)
{
    uint32_t communicator = caller->part.instance->communicator;
    const int *members = communicator_members(caller->recording->log, communicator);
    for (int i = 0; i < count; i++)
        messages[i] = message_of(caller, &(struct mpi_call){messages[i].bytes, .peer = members[messages[i].peer],
                                                            .tag = tag_of_collectives(communicator), .kind = kind});
}

static request issue_round(struct caller *caller, struct task *task)
{
    struct round *round = &caller->recording->issuer->round;
    part_lay_out(&caller->part, caller->next_round++, round);
    address(caller, CALL_SEND, round->sends.at, round->sends.count);
    address(caller, CALL_RECEIVE, round->receives.at, round->receives.count);
    if (round->sends.count + round->receives.count == 0)
        return NO_REQUEST;
    return issue_exchange(task, NULL, round->sends.at, round->sends.count, round->receives.at, round->receives.count);
}

static void release(struct timer *timer)
{
    struct caller *caller = CONTAINER_OF(timer, struct caller, timer);
    raise_signal(actor_task(caller->actor, caller->step), caller->signal);
}

static void follow(struct caller *caller, request handle, uint32_t token)
{
    if (!request_watch(caller->actor->job->runtime, handle, &caller->watcher, token))
        caller->watcher.completed(&caller->watcher, token);
}

static void go_round(struct timer *timer)
{
    struct caller *caller = CONTAINER_OF(timer, struct caller, timer);
    follow(caller, issue_round(caller, actor_task(caller->actor, caller->step)), ROUND);
}

static void note_complete(struct watcher *watcher, uint32_t token)
{
    struct caller *caller = CONTAINER_OF(watcher, struct caller, watcher);
    bool goes_on = token == ROUND && caller->next_round < part_rounds(&caller->part);
    if (token == ROUND || ++caller->pooled_complete == caller->pooled_wanted)
        timer_start(actor_clock(caller->actor), &caller->timer, 0, CAUSE_MESSAGING, goes_on ? go_round : release);
}

static request issue_rounds(struct caller *caller, struct task *task, const struct mpi_instance *instance, int position)
{
    caller->part = (struct member_part){caller->recording->log, instance, position,
                                        caller->actor->trace->options.collectives_by_smpi};
    caller->next_round = 0;
    request first = issue_round(caller, task);
    if (part_rounds(&caller->part) == 1)
        return first;
    follow(caller, first, ROUND);
    return caller->signal = issue_signal(task);
}

static request issue_mpi_collective(struct caller *caller, struct task *task, const struct mpi_instance *instance)
{
    const struct replay_options *options = &caller->actor->trace->options;
    struct group *group = group_of(caller, instance);
    int position = group_position(group, rank_id(task->rank));
    if (caller->actor->trace->options.collectives_by_smpi || instance->op == OP_GATHERV || instance->op == OP_SCATTERV)
        return issue_rounds(caller, task, instance, position);

    g_autofree double *sizes = instance->op == OP_ALLTOALLV ? g_new(double, instance->size) : NULL;
    for (int to = 0; sizes && to < instance->size; to++)
        sizes[to] = alltoallv_bytes(caller->recording->log, instance, position, to);
    double blocks = instance->op == OP_GATHER || instance->op == OP_SCATTER ? instance->size : 1;
    struct collective collective = {runs_as[instance->op], sizes ? 0 : instance->bytes * blocks, instance->root,
                                    instance->op == OP_ALLREDUCE ? options->algorithm : NULL, ANY_PROTOCOL};
    return issue_collective(task, NULL, group,
                            &(struct call){collective, options->buffer, ANY_FABRIC, sizes, .by_mpi = true});
}

static request compute(const struct caller *caller, struct task *task, const struct mpi_call *call)
{
    const struct cpu *cpu = rank_cpu(task->rank);
    double seconds = call->amount * caller->actor->trace->options.cpu_scale;
    if (call->kind == CALL_COMPUTE)
        return issue_cpu_work(task, seconds, 1, CAUSE_SCRIPTED);
    if (isinf(cpu->flops))
        result_note(runtime_result(caller->actor->job->runtime),
                    "The platform's CPU states no flops, so computation takes no time.");
    return issue_cpu_work(task, seconds * fmax(1, cpu->cores) / cpu->flops, 1, CAUSE_SCRIPTED);
}

/* A buffered send is complete for its caller once it has been posted. */
static request issue(struct caller *caller, struct task *task, const struct mpi_call *call)
{
    if (call->kind == CALL_COMPUTE || call->kind == CALL_FLOPS)
        return compute(caller, task, call);
    if (call->kind == CALL_PAUSE)
        return issue_cpu_work(task, call->amount, 0, CAUSE_SCRIPTED);
    if (call->kind == CALL_COLLECTIVE)
        return issue_mpi_collective(caller, task, &caller->recording->instances.at[call->instance]);
    if (call->kind == CALL_VOID)
        return NO_REQUEST;
    struct message message = message_of(caller, call);
    if (call->kind == CALL_RECEIVE)
        return issue_receive(task, NULL, &message);
    request handle = issue_send(task, NULL, &message);
    return call->mode == SEND_BUFFERED ? NO_REQUEST : handle;
}

static request wait_for_pool(struct caller *caller, struct task *task, int count)
{
    caller->pooled_wanted += count;
    return caller->signal = caller->pooled_complete < caller->pooled_wanted ? issue_signal(task) : NO_REQUEST;
}

static struct caller *caller_of(struct mpi_recording *recording, struct actor *actor)
{
    if (!recording->issuer)
        recording->issuer = issuer_new(recording->log);
    int rank = rank_id(actor->task->rank) - actor->job->first;
    struct caller *caller = &recording->issuer->callers[rank];
    if (!caller->actor)
        *caller = (struct caller){recording, actor, rank, g_new(request, recording->log->ranks.at[rank].calls.count),
                                  .watcher = {note_complete}};
    return caller;
}

request mpi_start_call(struct recording *recording, struct actor *actor, uint32_t step)
{
    struct caller *caller = caller_of((struct mpi_recording *)recording, actor);
    uint32_t index = actor->program.steps[step].call;
    if (actor->program.steps[step].amount == AWAIT_CALL)
        return caller->requests[index];

    const struct mpi_call *call = &caller->recording->log->ranks.at[caller->rank].calls.at[index];
    struct task *task = actor_task(actor, caller->step = step);
    if (call->kind == CALL_WAIT)
        return wait_for_pool(caller, task, (int)call->amount);
    request handle = caller->requests[index] = issue(caller, task, call);
    if (call->flags & POOLED)
        follow(caller, handle, POOLED_REQUEST);
    if (handle != NO_REQUEST && !(call->flags & NONBLOCKING))
        return handle;
    /* The rank goes on when the host has paid for the call, which is when an operation issued now would start. */
    return task->clock > actor_clock(actor)->now ? issue_cpu_work(task, 0, 0, CAUSE_MESSAGING) : NO_REQUEST;
}
