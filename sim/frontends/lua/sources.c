/* Sources of open-loop traffic: puts from host memory that are timed one way, with no program at the receiver. */
#include "sim/frontends/lua/arguments.h"
#include "sim/runtime/statistics.h"

#define SOURCE "source"

struct put_source {
    struct meter meter;
    struct message message;
};

/* It is kept in the registry, as messages on their way point to it. */
static int new_source(lua_State *state)
{
    struct task *task = calling_task(state, NULL);
    struct put_source made = {
        {g_intern_string(luaL_checkstring(state, 3)), check_quantity(state, 4, DURATION, "the start"),
         check_quantity(state, 5, DURATION, "the end")},
        MESSAGE(.verb = VERB_PUT, .tag = NO_SIGNAL, .bytes = check_quantity(state, 2, BYTES, "the size"),
                .memory = HOST_MEMORY, .remote_memory = HOST_MEMORY, .local_completion = true)};
    if (!g_utf8_validate(made.meter.metric, -1, NULL) ||
        !statistics_record(task->rank, made.meter.metric, METRIC_SAMPLES, DURATION, 0, 0))
        raise_message(state, "a source needs the name of a distribution, in UTF-8; a run has at most %d", MAX_NAMES);
    struct put_source *source = lua_newuserdatauv(state, sizeof *source, 0);
    *source = made;
    source->message.meter = &source->meter;
    luaL_setmetatable(state, SOURCE);
    lua_pushvalue(state, -1);
    luaL_ref(state, LUA_REGISTRYINDEX);
    return 1;
}

static int put(lua_State *state)
{
    struct put_source *source = check_object(state, SOURCE, script_of(state)->source_metatable);
    struct task *task = current_task(state);
    source->message.peer = check_peer(state, 2);
    source->message.value = check_quantity(state, 3, DURATION, "the time of its making");
    double leaves = fmax(source->message.value, check_quantity(state, 4, DURATION, "the time of its leaving"));
    task_spend(task, fmax(0, leaves - task->clock), CAUSE_SCRIPTED);
    return wait_then(state, issue_send(task, NULL, &source->message), NULL);
}

static int arrivals(lua_State *state)
{
    const struct put_source *source = check_object(state, SOURCE, script_of(state)->source_metatable);
    lua_pushinteger(state, source->meter.arrivals);
    return 1;
}

void open_sources(lua_State *state)
{
    class_add(state, RANK, (const luaL_Reg[]){{"source", new_source}, {0}});
    script_of(state)->source_metatable = class_add(state, SOURCE, (const luaL_Reg[]){{"put", put}, {"arrivals", arrivals}, {0}});
}
