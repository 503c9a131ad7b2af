/* Kernels and memory on a rank's GPU. Kernels take turns, on the multiprocessors that collectives leave them. */
#include "sim/runtime/kernels.h"

#include "sim/runtime/collective.h"
#include "sim/runtime/noise.h"
#include "sim/shortcuts/forecast.h"

/* For each byte that a ring passes on, the GPU's memory takes it in from the peer, gives it to the channel, and then
 * gives the rank's own addend or takes the result. */
#define ACCESSES_PER_BYTE_SENT 3

bool task_has_gpu(const struct task *task, const char *what)
{
    if (!task->rank->gpu)
        runtime_failf(task->rank, task->site, ERROR_BAD_INPUT, "%s needs a GPU, and node %d has none", what,
                      task->rank->place.node);
    return task->rank->gpu;
}

static double gaps_of(const struct op *kernel) { return kernel->work.kernels * kernel->rank->gpu->kernel_gap; }

static double stretch_of(const struct rank *rank, const struct kernel_profile *profile)
{
    return 1 / gpu_speed_beside(rank->gpu, profile, rank->held_multiprocessors, rank->channel_traffic) - 1;
}

/* How long the whole of it would take beside the channels that run now. */
static double duration_of(const struct op *kernel)
{
    const struct rank *rank = kernel->rank;
    double longer = 0;
    if (rank->held_multiprocessors && !kernel->work.parts)
        longer = kernel->work.modelled * stretch_of(rank, &kernel->work.profile);
    for (const struct kernel_part *part = kernel->work.parts; rank->held_multiprocessors && part && part->share; part++)
        longer += part->share * stretch_of(rank, &part->profile);
    return gaps_of(kernel) + kernel->work.seconds * (1 + longer);
}

static void end_kernel(struct timer *timer);

static void run_kernel(struct op *op)
{
    struct clock *clock = op_clock(op);
    struct timer *timer = &op->transfer.flow.timer;
    op_enter_activity(op, COMPUTING);
    op->work.duration = duration_of(op);
    op->work.ends = clock->now + op->work.duration;
    if (op->work.modelled > 0)
        timer_start_movable(clock, timer, op->work.duration, op->work.cause, end_kernel);
    else
        timer_start(clock, timer, op->work.duration, op->work.cause, end_kernel);
    timer_reassign(timer, gaps_of(op), op->work.cause, CAUSE_LAUNCH);
}

static void change_channels(struct rank *rank, int thread_blocks, double traffic)
{
    struct op *kernel = rank->stations[MULTIPROCESSORS].first;
    rank->held_multiprocessors += thread_blocks;
    rank->channel_traffic += traffic;
    if ((thread_blocks == 0 && traffic == 0) || !kernel || kernel->work.modelled == 0 ||
        kernel->transfer.flow.timer.ticket == 0)
        return;
    struct clock *clock = op_clock(kernel);
    double duration = duration_of(kernel);
    double ends = clock->now + fmax(0, kernel->work.ends - clock->now) / kernel->work.duration * duration;
    timer_move(clock, &kernel->transfer.flow.timer, kernel->work.ends, ends, kernel->work.cause);
    kernel->work.duration = duration;
    kernel->work.ends = ends;
}

/* By each member of a ring, as nccl-tests counts for its bus bandwidth. In a gather or scatter only the root moves that
 * much. */
static double bytes_sent(const struct collective *collective, double members, bool is_root)
{
    if (op_has_root(collective->op) && op_has_blocks(collective->op))
        return collective->size * (is_root ? members - 1 : 1) / members;
    if (collective_is_rooted(collective) || collective->op == SEND_RECEIVE)
        return collective->size;
    return (collective->op == ALL_REDUCE ? 2 : 1) * collective->size * (members - 1) / members;
}

double collective_memory_bytes(const struct collective *collective, double members, bool is_root)
{
    return ACCESSES_PER_BYTE_SENT * bytes_sent(collective, members, is_root);
}

void channels_start(const struct op *member) { change_channels(member->rank, member->collective.thread_blocks, 0); }

/* The bytes are spread evenly over the forecast time. The rate is a whole number, so that a rank's sum of rates is
 * exact and returns to zero. */
void channels_move(struct op *member, const struct forecast *forecast)
{
    const struct collective *collective = &forecast->invocation.collective;
    const struct group *group = member->collective.instance->group;
    double bytes =
        collective_memory_bytes(collective, group->size, group_rank(group, collective->root) == member->rank->id);
    if (member->collective.thread_blocks == 0 || forecast->most <= 0)
        return;
    member->collective.traffic = round(bytes / forecast->most);
    change_channels(member->rank, 0, member->collective.traffic);
}

void channels_end(const struct op *member)
{
    change_channels(member->rank, -member->collective.thread_blocks, -member->collective.traffic);
}

static void end_kernel(struct timer *timer)
{
    struct op *op = OP_OF(timer), *next = station_leave(&op->rank->stations[MULTIPROCESSORS]);
    op->rank->gpu_busy += op->work.power * op->work.seconds;
    op->rank->kernel_seconds += op_clock(op)->now - op->since;
    op_leave_activity(op);
    if (next)
        run_kernel(next);
    op_finish(op);
}

static void start_kernel(struct op *op)
{
    if (station_enter(&op->rank->stations[MULTIPROCESSORS], op))
        run_kernel(op);
}

/* Of several kernels in one operation, the first starts while the host is still launching the others. Where the host is
 * the slower, the operation starts so much later that its last kernel does not run before it has been launched. */
request issue_kernel(struct task *task, struct stream *stream, const struct launch *launch)
{
    if (!task_has_gpu(task, "a kernel"))
        return NO_REQUEST;
    double each = task->rank->gpu->launch + launch->host_extra;
    struct op *op = op_new(task, OP_KERNEL, start_kernel);
    op->work.seconds = launch->seconds;
    op->work.kernels = launch->kernels;
    op->work.power = launch->power;
    op->work.modelled = launch->modelled;
    op->work.profile = launch->profile;
    op->work.parts = launch->parts;
    noise_disturb_kernel(task->rank, launch->kernels, &op->work.seconds, &op->work.power);
    op->work.cause = launch->cause;
    task->rank->runtime->result->uses |= USES_KERNELS;
    op->synchronizes = true;
    double others = fmax(0, launch->kernels - 1);
    double lag =
        others > 0 ? others * fmax(0, each - task->rank->gpu->kernel_gap - op->work.seconds / launch->kernels) : 0;
    task_spend(task, each + lag, CAUSE_LAUNCH);
    task_call_gpu(task, 1);
    request handle = op_issue(task, op, stream);
    task_spend(task, others * each - lag, CAUSE_LAUNCH);
    task_call_gpu(task, others);
    return handle;
}

void rank_allocate(struct task *task, double bytes, const char *purpose)
{
    struct rank *rank = task->rank;
    if (!task_has_gpu(task, "GPU memory"))
        return;
    if (rank->memory + bytes > rank->gpu->memory)
        runtime_failf(rank, task->site, ERROR_CANNOT_FINISH,
                      "out of GPU memory: no room for %s of %s, with %s of %s in use", quantity_text(bytes, BYTES).text,
                      purpose, quantity_text(rank->memory, BYTES).text, quantity_text(rank->gpu->memory, BYTES).text);
    if (rank->memory + bytes < -1)
        runtime_failf(rank, task->site, ERROR_BAD_INPUT, "%s is freed, but only %s is allocated",
                      quantity_text(-bytes, BYTES).text, quantity_text(rank->memory, BYTES).text);
    rank->memory += bytes;
    rank->peak_memory = fmax(rank->peak_memory, rank->memory);
}
