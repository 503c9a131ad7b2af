/* Sources of open-loop traffic, which run without Lua. */
#include "models/base/seeds.h"
#include "sim/frontends/lua/arguments.h"
#include "sim/runtime/open_loop.h"

#define SOURCE "source"

enum { NO_FAVOURITE = -1, MOST_IN_HAND = 64 };

/* Of one source, in the mean. */
#define MOST_MESSAGES 1e9

static struct open_loop check_loop(lua_State *state)
{
    static const struct option options[] = {
        OPTION(struct open_loop, size, OPTION_QUANTITY, BYTES),
        OPTION(struct open_loop, interval, OPTION_QUANTITY, DURATION),
        OPTION(struct open_loop, spacing, OPTION_QUANTITY, DURATION),
        OPTION(struct open_loop, in_hand, OPTION_WHOLE),
        {"to", offsetof(struct open_loop, favourite), OPTION_PEER},
        OPTION(struct open_loop, share, OPTION_QUANTITY, FRACTION),
        {"metric", offsetof(struct open_loop, meter.metric), OPTION_TEXT},
        {"start", offsetof(struct open_loop, meter.start), OPTION_QUANTITY, DURATION},
        {"stop", offsetof(struct open_loop, meter.end), OPTION_QUANTITY, DURATION},
        {0},
    };
    struct open_loop loop = {.in_hand = 1, .favourite = NO_FAVOURITE, .share = 1, .meter = {"latency"}};
    read_options(state, 2, options, &loop);
    if (!(loop.interval > 0 && loop.meter.end > 0))
        raise_message(state, "a source needs an interval and a stop, both above zero");
    if (loop.meter.end / loop.interval > MOST_MESSAGES)
        raise_message(state, "a source makes at most %.0f messages; give an earlier stop", MOST_MESSAGES);
    if (loop.in_hand < 1 || loop.in_hand > MOST_IN_HAND)
        raise_message(state, "in_hand is from 1 to %d", MOST_IN_HAND);
    loop.share = loop.favourite == NO_FAVOURITE ? 0 : loop.share;
    loop.meter.metric = g_intern_string(loop.meter.metric);
    return loop;
}

/* It is kept in the registry, as its tasks and messages point to it. */
static int start_source(lua_State *state)
{
    const struct task *task = calling_task(state, NULL);
    const struct job *job = script_of(state)->job;
    struct open_loop stated = check_loop(state);
    if (!g_utf8_validate(stated.meter.metric, -1, NULL) ||
        !statistics_record(task->rank, stated.meter.metric, METRIC_SAMPLES, DURATION, 0, 0))
        raise_message(state, "a source's metric is the name of a distribution; a run has at most %d", MAX_NAMES);
    struct open_loop *loop = lua_newuserdatauv(state, sizeof *loop, 0);
    luaL_setmetatable(state, SOURCE);
    lua_pushvalue(state, -1);
    luaL_ref(state, LUA_REGISTRYINDEX);
    *loop = stated;
    loop->first = job->first;
    loop->count = job->count;
    loop->seed = (uint64_t)seed_for(job->seed, SOURCE, script_of(state)->sources++) << 32;
    open_loop_start(loop, task);
    return 1;
}

static int arrivals(lua_State *state)
{
    lua_pushinteger(state, ((const struct open_loop *)luaL_checkudata(state, 1, SOURCE))->meter.arrivals);
    return 1;
}

void open_sources(lua_State *state)
{
    class_add(state, RANK, (const luaL_Reg[]){{"source", start_source}, {0}});
    class_add(state, SOURCE, (const luaL_Reg[]){{"arrivals", arrivals}, {0}});
}
