#include "sim/frontends/lua/sequences.h"

#include "sim/frontends/lua/work.h"

#define SEQUENCE "sequence"

/* The timings that have been queued, which the runtime's operations point into. */
#define QUEUED_TIMINGS "rackcast.timings"

enum { MOST_KERNELS = 10000 };

/* A sequence on one kind of GPU. */
struct timing {
    struct timing *next;
    const struct gpu *gpu;
    struct launch launch;
    struct kernel_part parts[];
};

struct sequence {
    struct timing *queued;
    int count;
    struct work works[];
};

/* Leaves the timing on the stack. */
static struct timing *push_timing(lua_State *state, const struct sequence *sequence, const struct rank *rank)
{
    struct timing *timing =
        lua_newuserdatauv(state, sizeof *timing + (sequence->count + 1) * sizeof(struct kernel_part), 0);
    struct launch sum = {.cause = CAUSE_KERNEL, .parts = timing->parts};
    struct kernel_part *end = timing->parts;
    for (int i = 0; i < sequence->count; i++) {
        struct launch one = launch_of_work(state, rank, &sequence->works[i]);
        sum.seconds += one.seconds;
        sum.kernels += one.kernels;
        sum.host_extra += one.host_extra * one.kernels;
        sum.power += one.power * one.seconds;
        sum.modelled += one.modelled * one.seconds;
        if (one.modelled * one.seconds > 0)
            *end++ = (struct kernel_part){one.modelled * one.seconds, one.profile};
    }
    for (struct kernel_part *part = timing->parts; part < end; part++)
        part->share /= sum.seconds;
    end->share = 0;
    if (sum.kernels <= 0)
        raise_message(state, "a sequence needs a kernel with a count above 0");
    sum.host_extra /= sum.kernels;
    sum.power = sum.seconds > 0 ? sum.power / sum.seconds : 0;
    sum.modelled = sum.seconds > 0 ? sum.modelled / sum.seconds : 0;
    timing->next = NULL;
    timing->gpu = rank_gpu(rank);
    timing->launch = sum;
    return timing;
}

static int new_sequence(lua_State *state)
{
    luaL_checktype(state, 2, LUA_TTABLE);
    if (lua_rawlen(state, 2) > MOST_KERNELS)
        raise_message(state, "a sequence lists at most %d kernels; give those that repeat a count", MOST_KERNELS);
    int count = (int)lua_rawlen(state, 2);
    struct sequence *sequence = lua_newuserdatauv(state, sizeof *sequence + count * sizeof(struct work), 0);
    *sequence = (struct sequence){NULL, count};
    luaL_setmetatable(state, SEQUENCE);
    for (int i = 0, entry = lua_gettop(state) + 1; i < count; i++, lua_settop(state, entry - 1)) {
        bool is_product = lua_rawgeti(state, 2, i + 1) == LUA_TTABLE && lua_getfield(state, entry, "m") != LUA_TNIL;
        sequence->works[i] = read_work(state, entry, is_product ? gemm_options : kernel_options);
    }
    return 1;
}

static int sequence_time(lua_State *state)
{
    const struct timing *timing = push_timing(state, luaL_checkudata(state, 1, SEQUENCE), asking_rank(state));
    const struct launch *launch = &timing->launch;
    lua_pushnumber(state, launch->seconds + launch->kernels * timing->gpu->kernel_gap);
    lua_pushnumber(state, launch->kernels * (timing->gpu->launch + launch->host_extra));
    return 2;
}

static const struct timing *timing_to_queue(lua_State *state, struct sequence *sequence, const struct rank *rank)
{
    for (const struct timing *timing = sequence->queued; timing; timing = timing->next)
        if (timing->gpu == rank_gpu(rank))
            return timing;
    lua_getfield(state, LUA_REGISTRYINDEX, QUEUED_TIMINGS);
    struct timing *timing = push_timing(state, sequence, rank);
    lua_rawsetp(state, -2, timing);
    timing->next = sequence->queued;
    return sequence->queued = timing;
}

static int queue_sequence(lua_State *state)
{
    struct stream *stream = NULL;
    struct task *task = calling_task(state, &stream);
    const struct timing *timing = timing_to_queue(state, luaL_checkudata(state, 2, SEQUENCE), task->rank);
    stream = stream ? stream : task->stream;
    return give_request(state, issue_kernel(task, stream, &timing->launch), stream);
}

void open_sequences(lua_State *state)
{
    static const luaL_Reg making[] = {{"sequence", new_sequence}, {0}}, queued[] = {{"kernels", queue_sequence}, {0}};
    lua_newtable(state);
    lua_setfield(state, LUA_REGISTRYINDEX, QUEUED_TIMINGS);
    class_add(state, SEQUENCE, (const luaL_Reg[]){{"time", sequence_time}, {0}});
    class_add(state, CLUSTER, making);
    class_add(state, RANK, making);
    class_add(state, RANK, queued);
    class_add(state, STREAM, queued);
}
