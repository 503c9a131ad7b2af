#include "sim/frontends/traces/player.h"

#include "sim/frontends/traces/account.h"
#include "sim/frontends/traces/messages.h"
#include "sim/frontends/traces/open_collectives.h"

/* The most steps that are played, over all ranks. Each takes four bytes. */
#define MOST_PLAYED 1e9

struct player {
    int count;
    const struct clock *clock;
    struct actor *actors; /* all zero for a rank that another stands for */
    struct open_collectives *collectives;
};

static bool is_message(const struct step *step) { return step->kind == STEP_SEND || step->kind == STEP_RECEIVE; }

static void make_ready(struct actor *actor, uint32_t step)
{
    line_join(actor, is_message(&actor->program.steps[step]) ? &actor->ready_messages : &actor->ready_others, step);
}

/* `mark` is ON_START or 0. */
static void release_successors(struct actor *actor, uint32_t step, uint32_t mark)
{
    const struct program *program = &actor->program;
    const uint32_t *end = &program->successors[program->first_successor[step + 1]];
    for (const uint32_t *successor = &program->successors[program->first_successor[step]]; successor < end; successor++)
        if ((*successor & ON_START) == mark && --actor->state[*successor & ~ON_START] == 0)
            make_ready(actor, *successor & ~ON_START);
}

/* Adds no launch cost on the host, since a trace has that in its CPU steps or else hidden. A recorded time also
 * includes the GPU's own launch overhead, which is therefore charged only to a roofline step. */
static request start_kernel(struct task *task, const struct step *step, enum precision precision)
{
    const struct gpu *gpu = rank_gpu(task->rank);
    struct launch launch = {step->amount, .host_extra = gpu ? -gpu->launch : 0, .power = 1, .cause = CAUSE_SCRIPTED};
    if (gpu && step->kind == STEP_ROOFLINE) {
        struct kernel kernel = {step->amount, step->bytes, precision, 1};
        launch.seconds = gpu_kernel_time(gpu, &kernel);
        launch.modelled = 1;
        launch.profile = gpu_kernel_profile(gpu, &kernel);
        launch.kernels = 1;
        launch.cause = CAUSE_KERNEL;
    }
    return issue_kernel(task, NULL, &launch);
}

static request start_work(struct actor *actor, uint32_t index)
{
    const struct step *step = &actor->program.steps[index];
    if (step->amount == 0 && step->kind != STEP_ROOFLINE)
        return NO_REQUEST;
    struct task *task = actor_task(actor, index);
    if (step->kind == STEP_KERNEL || step->kind == STEP_ROOFLINE)
        return start_kernel(task, step, actor->trace->options.precision);
    if (step->kind == STEP_LOAD || step->kind == STEP_STORE)
        return issue_copy(task, NULL,
                          &(struct copy){step->kind == STEP_LOAD ? HOST_TO_DEVICE : DEVICE_TO_HOST, step->amount});
    return issue_cpu_work(task, step->amount, step->kind == STEP_CPU, CAUSE_SCRIPTED);
}

static void end_call(struct timer *timer);

/* A message holds its stream only for the call, and any other step until it has finished. */
static void start(struct actor *actor, uint32_t index, struct queue_server *stream)
{
    const struct step *step = &actor->program.steps[index];
    if (actor->program.has_early_successors)
        release_successors(actor, index, ON_START);
    actor->latest = index;
    double call = 0;
    if (is_message(step))
        call = start_message(actor, index);
    else if (step->kind == STEP_COLLECTIVE)
        start_collective(actor, index);
    else if (step->kind == STEP_CALL)
        actor_follow(actor, index, actor->trace->recording->start_call(actor->trace->recording, actor, index));
    else
        actor_follow(actor, index, start_work(actor, index));
    if (stream)
        stream->busy = call > 0 || !is_message(step);
    if (stream && call > 0)
        timer_start(actor_clock(actor), &stream->timer, call, CAUSE_MESSAGING, end_call);
}

static void free_stream(struct queue_server *stream)
{
    for (stream->busy = false; !stream->busy && stream->waiting.length > 0;)
        start(stream->actor, line_take(stream->actor, &stream->waiting), stream);
}

static struct queue_server *stream_of(const struct actor *actor, uint32_t step)
{
    uint16_t stream = actor->program.steps[step].stream;
    return stream == NO_STREAM ? NULL : &actor->streams[stream];
}

static void enter(struct actor *actor, uint32_t step)
{
    struct queue_server *stream = stream_of(actor, step);
    if (stream && stream->busy)
        line_join(actor, &stream->waiting, step);
    else
        start(actor, step, stream);
}

static void retire(struct actor *actor, uint32_t step)
{
    struct queue_server *stream = stream_of(actor, step);
    release_successors(actor, step, 0);
    if (stream && !is_message(&actor->program.steps[step]))
        free_stream(stream);
    if (--actor->unfinished == 0)
        task_finish(actor_task(actor, step));
}

/* Of steps that become ready together, messages go first, as in LogGOPSim; so they overlap the work beside them. */
static void advance(struct actor *actor)
{
    const struct clock *clock = actor_clock(actor);
    while (!clock->stopped) {
        if (actor->finished.length > 0)
            retire(actor, line_take(actor, &actor->finished));
        else if (actor->ready_messages.length > 0)
            enter(actor, line_take(actor, &actor->ready_messages));
        else if (actor->ready_others.length > 0)
            enter(actor, line_take(actor, &actor->ready_others));
        else
            break;
    }
    actor->awake = false;
}

static void wake(struct timer *timer) { advance(CONTAINER_OF(timer, struct actor, wake)); }

static void rouse(struct actor *actor)
{
    if (!actor->awake)
        timer_start(actor_clock(actor), &actor->wake, 0, CAUSE_SCRIPTED, wake);
    actor->awake = true;
}

static void end_call(struct timer *timer)
{
    struct queue_server *stream = CONTAINER_OF(timer, struct queue_server, timer);
    free_stream(stream);
    if (stream->actor->ready_messages.length + stream->actor->ready_others.length > 0)
        rouse(stream->actor);
}

static void note_finished(struct watcher *watcher, uint32_t step)
{
    struct actor *actor = CONTAINER_OF(watcher, struct actor, watcher);
    line_join(actor, &actor->finished, step);
    rouse(actor);
}

static void begin(struct task *task)
{
    struct actor *actor = task->data;
    for (uint32_t step = 0; step < actor->program.count; step++)
        if (actor->state[step] == 0)
            make_ready(actor, step);
    if (actor->unfinished == 0)
        task_finish(task);
    advance(actor);
}

/* The steps that finish and start next are likely to lie beside the one that started last. */
static void fetch_actor(const struct task *task, int depth)
{
    const struct actor *actor = task->data;
    if (depth == 1) {
        prefetch(actor, sizeof *actor);
    } else if (depth == 2) {
        prefetch(actor->streams, sizeof *actor->streams);
        prefetch(actor->nics, sizeof *actor->nics);
        prefetch(&actor->state[actor->latest], CACHE_LINE / 2);
        prefetch(&actor->program.steps[actor->latest], CACHE_LINE * 2);
        prefetch(&actor->program.first_successor[actor->latest], 1);
    } else if (depth == 3) {
        prefetch(&actor->program.successors[actor->program.first_successor[actor->latest]], 1);
    }
}

static struct queue_server *servers_new(struct actor *actor, int count)
{
    struct queue_server *servers = g_new0(struct queue_server, count);
    for (int i = 0; i < count; i++)
        servers[i].actor = actor;
    return servers;
}

static void cast(struct player *player, const struct trace *trace, const struct job *job, int number)
{
    struct actor *actor = &player->actors[number];
    const struct program *program = trace_program(trace, number);
    bool is_copy = trace->replicated && number > 0;
    *actor = (struct actor){.task = task_new(runtime_rank(job->runtime, job->first + number), NULL, begin, actor),
                            .job = job,
                            .trace = trace,
                            .program = *program,
                            .collectives = player->collectives,
                            .state = is_copy ? g_memdup2(player->actors->state, program->count * sizeof(uint32_t))
                                             : program_count_needs(program),
                            .unfinished = program->count,
                            .streams = servers_new(actor, program->streams),
                            .nics = servers_new(actor, program->nics),
                            .watcher = {note_finished},
                            .awake = true};
    actor->task->fetch = fetch_actor;
}

static bool check_size(const struct trace *trace, const struct job *job, GError **error)
{
    double steps = 0;
    for (int rank = 0; rank < job->count; rank++)
        steps += runtime_simulates(job->runtime, job->first + rank) ? trace_program(trace, rank)->count : 0;
    return steps <= MOST_PLAYED ||
           bad_input(error, "%s has %u operations, which on %d ranks is more than the limit of %.0f; use fewer ranks",
                     trace->programs->file, trace->programs->count, job->count, MOST_PLAYED);
}

struct player *player_new(struct trace *trace, const struct job *job, GError **error)
{
    struct runtime *runtime = job->runtime;
    int ranks = job->count;
    INVARIANT(!trace_fixes_ranks(trace) || ranks == trace->count);
    if ((trace->recording && trace->recording->cast && !trace->recording->cast(trace->recording, trace, job, error)) ||
        !check_size(trace, job, error))
        return NULL;
    if (!process_groups_settle(trace->groups, ranks, trace->replicated, &trace->options.rank_grid,
                               runtime_result(runtime)->notes, error)) {
        g_prefix_error(error, "%s: ", trace->programs->file);
        return NULL;
    }
    if (trace->recording)
        trace->recording->give_account(trace->recording, trace, runtime_result(runtime));
    else
        give_account(trace, ranks, runtime_result(runtime));
    struct player *player = g_new0(struct player, 1);
    player->count = ranks;
    player->clock = runtime_clock(runtime);
    player->actors = g_new0(struct actor, ranks);
    player->collectives = open_collectives_new(job, player->actors);
    for (int rank = 0; rank < ranks; rank++)
        if (runtime_simulates(runtime, job->first + rank))
            cast(player, trace, job, rank);
    return player;
}

void player_free(struct player *player)
{
    for (int rank = 0; rank < player->count; rank++) {
        g_free(player->actors[rank].state);
        g_free(player->actors[rank].streams);
        g_free(player->actors[rank].nics);
    }
    open_collectives_free(player->collectives);
    g_free(player->actors);
    g_free(player);
}

void player_explain(const struct player *player, GError **error)
{
    if (!error || !*error || player->clock->stopped)
        return;
    GString *text = g_string_new((*error)->message);
    open_collectives_describe(player->collectives, text);
    g_free((*error)->message);
    (*error)->message = g_string_free(text, FALSE);
}
