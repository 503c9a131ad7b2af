/* Kernels, copies, GPU memory and CPU work. */
#include "sim/frontends/lua/sequences.h"
#include "sim/frontends/lua/work.h"

static const struct option cpu_options[] = {
    OPTION(struct work, flops, OPTION_QUANTITY, NUMBER),        OPTION(struct work, bytes, OPTION_QUANTITY, BYTES),
    OPTION(struct work, time, OPTION_QUANTITY, DURATION),       OPTION(struct work, cores, OPTION_QUANTITY, COUNT),
    OPTION(struct work, efficiency, OPTION_QUANTITY, FRACTION), {0},
};

static struct work check_work(lua_State *state, const struct option *options)
{
    if (lua_gettop(state) > 2)
        raise_message(state, "this takes a time or one table; write options as { time = ..., ... }");
    struct work work = read_work(state, 2, options);
    if (work.count < 1 || work.count != floor(work.count) || work.cores < 1)
        raise_message(state, "count and cores must be whole numbers, and 1 or more");
    return work;
}

static struct launch check_launch(lua_State *state, const struct rank *rank, const struct option *options)
{
    struct work work = check_work(state, options);
    return launch_of_work(state, rank, &work);
}

static int queue_kernel(lua_State *state, const struct option *options)
{
    struct stream *stream = NULL;
    struct task *task = calling_task(state, &stream);
    struct launch launch = check_launch(state, task->rank, options);
    stream = stream ? stream : task->stream;
    return give_request(state, issue_kernel(task, stream, &launch), stream);
}

static int kernel(lua_State *state) { return queue_kernel(state, kernel_options); }
static int gemm(lua_State *state) { return queue_kernel(state, gemm_options); }

static int give_time(lua_State *state, const struct option *options)
{
    lua_pushnumber(state, check_launch(state, asking_rank(state), options).seconds);
    return 1;
}

static int kernel_time(lua_State *state) { return give_time(state, kernel_options); }
static int gemm_time(lua_State *state) { return give_time(state, gemm_options); }

static int attention_time(lua_State *state)
{
    static const struct option options[] = {
        OPTION(struct attention, flops, OPTION_QUANTITY, NUMBER),
        OPTION(struct attention, scores, OPTION_QUANTITY, NUMBER),
        OPTION(struct attention, precision, OPTION_CHOICE, .choices = precision_names),
        OPTION(struct attention, efficiency, OPTION_QUANTITY, FRACTION),
        OPTION(struct attention, backward, OPTION_FLAG),
        OPTION(struct attention, mma_sync, OPTION_FLAG),
        {0},
    };
    struct attention attention = {.precision = BF16, .efficiency = 1};
    read_options(state, 2, options, &attention);
    if (attention.efficiency < 1e-6)
        raise_message(state, "efficiency must be above 0");
    struct work work = {attention.flops, .precision = attention.precision};
    lua_pushnumber(state, gpu_attention_time(check_gpu(state, asking_rank(state), &work), &attention));
    return 1;
}

static int copy(lua_State *state)
{
    static const struct option options[] = {
        OPTION(struct copy, pageable, OPTION_FLAG),
        OPTION(struct copy, staged, OPTION_FLAG),
        OPTION(struct copy, peer, OPTION_PEER),
        {0},
    };
    struct stream *stream = NULL;
    struct task *task = calling_task(state, &stream);
    struct copy what = {check_choice(state, 2, copy_direction_names, "direction"),
                        check_quantity(state, 3, BYTES, "the size"), .peer = -1};
    read_options(state, 4, options, &what);
    if ((what.direction == DEVICE_TO_PEER) != (what.peer >= 0))
        raise_message(state, "a copy to another GPU is copy(\"peer\", size, { peer = rank })");
    stream = stream ? stream : task->stream;
    request handle = issue_copy(task, stream, &what);
    /* As in CUDA, the host takes part in a copy of pageable memory. */
    return what.pageable ? wait_then(state, handle, give_no_request) : give_request(state, handle, stream);
}

static int compute(lua_State *state)
{
    struct task *task = calling_task(state, NULL);
    const struct cpu *cpu = rank_cpu(task->rank);
    struct work work = check_work(state, cpu_options);
    if ((work.flops > 0 && isinf(cpu->flops)))
        raise_message(state, "the CPU has no flops figure; give its part one, or state the time");
    double share = work.efficiency * work.cores / cpu->cores;
    double seconds = work.time + fmax(work.flops / cpu->flops, work.bytes / cpu->memory_bandwidth) / share;
    if (work.cores > rank_node_cores(task->rank))
        raise_message(state, "cores = %.0f, but the node has %.0f", work.cores, rank_node_cores(task->rank));
    return wait_then(state, issue_cpu_work(task, seconds, work.cores, CAUSE_CPU), NULL);
}

static int allocate(lua_State *state)
{
    struct task *task = calling_task(state, NULL);
    rank_allocate(task, check_quantity(state, 2, BYTES, "the size"), luaL_optstring(state, 3, "data"));
    return wait_then(state, NO_REQUEST, NULL);
}

static int release(lua_State *state)
{
    struct task *task = calling_task(state, NULL);
    rank_allocate(task, -check_quantity(state, 2, BYTES, "the size"), "data");
    return wait_then(state, NO_REQUEST, NULL);
}

void open_device_calls(lua_State *state)
{
    static const luaL_Reg queued[] = {{"kernel", kernel}, {"gemm", gemm}, {"copy", copy}, {0}};
    static const luaL_Reg on_host[] = {{"compute", compute}, {"allocate", allocate}, {"free", release}, {0}};
    static const luaL_Reg estimates[] = {
        {"kernel_time", kernel_time}, {"gemm_time", gemm_time}, {"attention_time", attention_time}, {0}};
    class_add(state, RANK, queued);
    class_add(state, STREAM, queued);
    class_add(state, RANK, on_host);
    class_add(state, RANK, estimates);
    class_add(state, CLUSTER, estimates);
    open_sequences(state);
}
