#include "sim/frontends/lua/scenario.h"

#include <string.h>

#include "models/base/host_memory.h"
#include "models/base/text_file.h"
#include "models/cluster/folding.h"
#include "models/cluster/route_failure.h"
#include "sim/frontends/lua/arguments.h"
#include "sim/runtime/replicas.h"

enum { MEMORY_PER_RANK = 32 << 10 };

/* Of the host's memory: a rank's thread and its part in one collective, as measured on 131,072 GPUs. */
enum { USUAL_BYTES_A_RANK = 3500 };

extern const struct stock_file stock_libraries[];

static bool protect(struct script *script, lua_CFunction step, void *argument, GError **error)
{
    bool done = sandbox_call(&script->sandbox, step, argument, error);
    script->workload.checksum = sandbox_checksum(&script->sandbox);
    return done;
}

static void *allocate_and_note(void *sandbox, void *block, size_t old_size, size_t size)
{
    const struct script *script = (void *)((char *)sandbox - offsetof(struct script, sandbox));
    if (G_LIKELY(!script->noting))
        return sandbox_allocate(sandbox, block, old_size, size);
    working_set_remove(script->noting, block);
    void *moved = sandbox_allocate(sandbox, block, old_size, size);
    working_set_add(script->noting, moved, size);
    return moved;
}

/* All ranks run in one Lua state, so a forgotten `local` would pass values between them. */
static int add_global(lua_State *state)
{
    lua_Debug writer;
    if (fiber_of(state)->task && lua_getstack(state, 1, &writer) && lua_getinfo(state, "S", &writer) &&
        !g_str_equal(writer.what, "main"))
        raise_message(state, "'%.200s' would be a global, which all ranks share; declare it local",
                      luaL_tolstring(state, 2, NULL));
    lua_rawset(state, 1);
    return 0;
}

static void check_part(lua_State *state, const char *name, int type, int other_type)
{
    int found = lua_getfield(state, 1, name);
    if (found != type && found != other_type)
        raise_message(state, "a scenario's %s must be a %s", name, lua_typename(state, type));
    lua_pop(state, 1);
}

static struct service read_service(lua_State *state)
{
    static const struct option options[] = {
        OPTION(struct service, latency, OPTION_TEXT),
        OPTION(struct service, throughput, OPTION_TEXT),
        {0},
    };
    struct service service = {0};
    check_part(state, "service", LUA_TTABLE, LUA_TNIL);
    if (lua_getfield(state, 1, "service") == LUA_TNIL)
        return service;
    read_options(state, lua_gettop(state), options, &service);
    if (!service.latency || !service.throughput)
        raise_message(state, "a service names two metrics, as in { latency = \"wait\", throughput = \"rate\" }");
    return (struct service){g_intern_string(service.latency), g_intern_string(service.throughput)};
}

static int define_scenario(lua_State *state)
{
    static const struct option options[] = {
        OPTION(struct workload, summary, OPTION_TEXT),
        OPTION(struct workload, platform, OPTION_TEXT),
        OPTION(struct workload, fitted, OPTION_FLAG),
        {"params", .type = OPTION_OTHER},
        {"measured", .type = OPTION_OTHER},
        {"doubts", .type = OPTION_OTHER},
        {"suggest", .type = OPTION_OTHER},
        {"ranks", .type = OPTION_OTHER},
        {"layouts", .type = OPTION_OTHER},
        {"service", .type = OPTION_OTHER},
        {"setup", .type = OPTION_OTHER},
        {"replica", .type = OPTION_OTHER},
        {"lockstep", .type = OPTION_OTHER},
        {"run", .type = OPTION_OTHER},
        {"report", .type = OPTION_OTHER},
        {0},
    };
    struct script *script = script_of(state);
    struct workload stated = {0};
    luaL_checktype(state, 1, LUA_TTABLE);
    read_options(state, 1, options, &stated);
    check_part(state, "run", LUA_TFUNCTION, LUA_TFUNCTION);
    check_part(state, "params", LUA_TTABLE, LUA_TNIL);
    check_part(state, "measured", LUA_TTABLE, LUA_TNIL);
    check_part(state, "doubts", LUA_TTABLE, LUA_TNIL);
    check_part(state, "ranks", LUA_TFUNCTION, LUA_TNIL);
    check_part(state, "layouts", LUA_TFUNCTION, LUA_TNIL);
    check_part(state, "setup", LUA_TFUNCTION, LUA_TNIL);
    check_part(state, "replica", LUA_TFUNCTION, LUA_TNIL);
    check_part(state, "lockstep", LUA_TFUNCTION, LUA_TNIL);
    check_part(state, "report", LUA_TFUNCTION, LUA_TNIL);
    script->workload.summary = g_intern_string(stated.summary);
    script->workload.platform = g_intern_string(stated.platform);
    script->workload.fitted = stated.fitted;
    read_doubts(state, 1, NULL);
    read_measured_columns(state, 1, script->workload.measured);
    script->workload.service = read_service(state);
    lua_settop(state, 1);
    lua_pushvalue(state, 1);
    lua_setfield(state, LUA_REGISTRYINDEX, DEFINITION);
    return 1;
}

static void seed_math(lua_State *state, unsigned seed)
{
    lua_getfield(state, LUA_REGISTRYINDEX, "rackcast.randomseed");
    lua_pushinteger(state, seed);
    lua_call(state, 1, 0);
}

static int load_script(lua_State *state)
{
    static void (*const openers[])(lua_State *) = {
        sandbox_open, open_tasks, open_device_calls, open_message_calls, open_sources, open_storage_calls,
        open_groups,  open_grids, open_random,       open_records,       open_cluster};
    const char *text = lua_touserdata(state, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(openers); i++)
        openers[i](state);
    sandbox_watch_globals(state, add_global);
    lua_register(state, "scenario", define_scenario);
    lua_getglobal(state, "math");
    lua_getfield(state, -1, "randomseed");
    lua_setfield(state, LUA_REGISTRYINDEX, "rackcast.randomseed");
    lua_pushnil(state);
    lua_setfield(state, -2, "randomseed");
    seed_math(state, 0);
    sandbox_load(state, script_of(state)->sandbox.path, text, script_of(state)->sandbox.is_stock);
    lua_call(state, 0, 0);
    if (lua_getfield(state, LUA_REGISTRYINDEX, DEFINITION) == LUA_TNIL)
        raise_message(state,
                      "the file defines no scenario; end it with: return scenario { run = function(rank, p) ... end }");
    return 0;
}

static bool push_part(lua_State *state, const char *name)
{
    lua_getfield(state, LUA_REGISTRYINDEX, DEFINITION);
    return lua_getfield(state, -1, name) != LUA_TNIL;
}

static int ask_ranks(lua_State *state)
{
    int *ranks = lua_touserdata(state, 1);
    if (push_part(state, "ranks")) {
        lua_getfield(state, LUA_REGISTRYINDEX, PARAMETERS);
        lua_pushinteger(state, *ranks);
        lua_call(state, 2, 1);
        *ranks = check_whole(state, -1, 1, *ranks, "what ranks returns");
    }
    return 0;
}

struct layout_question {
    int room;
    struct layout_offer *offer;
};

static int ask_layouts(lua_State *state)
{
    const struct layout_question *question = lua_touserdata(state, 1);
    seed_math(state, script_of(state)->job->seed);
    if (push_part(state, "layouts"))
        read_layouts(state, question->room, question->offer);
    return 0;
}

static int ask_lockstep(lua_State *state)
{
    if (!push_part(state, "lockstep"))
        return 1;
    lua_getfield(state, LUA_REGISTRYINDEX, PARAMETERS);
    lua_getfield(state, LUA_REGISTRYINDEX, SHARED);
    lua_call(state, 2, 1);
    return check_whole(state, -1, 1, script_of(state)->job->count, "what lockstep returns");
}

static void fold_replicas(lua_State *state)
{
    const struct job *job = script_of(state)->job;
    int lockstep = ask_lockstep(state);
    bool has_replicas = push_part(state, "replica");
    if (lockstep == 1 && !has_replicas)
        return;
    int function = lua_gettop(state), *replicas = push_scratch(state, int, job->count);
    memset(replicas, 0, job->count * sizeof *replicas);
    for (int id = 0; has_replicas && id < job->count; id++) {
        watchdog_forgive(&script_of(state)->sandbox.watchdog);
        lua_pushvalue(state, function);
        lua_pushinteger(state, id);
        lua_getfield(state, LUA_REGISTRYINDEX, PARAMETERS);
        lua_getfield(state, LUA_REGISTRYINDEX, SHARED);
        lua_call(state, 3, 1);
        replicas[id] = check_whole(state, -1, 0, job->count - 1, "what replica returns");
        lua_pop(state, 1);
    }
    GError *error = NULL;
    if (!replicas_fold(job->runtime, replicas, job->count, lockstep, &error))
        raise_error(state, error);
}

/* Starting a million ranks takes seconds, so this is asked first. */
static void check_memory(lua_State *state)
{
    const struct job *job = script_of(state)->job;
    double simulated = 0;
    for (int i = 0; i < job->count; i++)
        simulated += runtime_simulates(job->runtime, job->first + i);
    GError *error = NULL;
    if (!host_memory_check(simulated * USUAL_BYTES_A_RANK, "this run", &error))
        raise_error(state, error);
}

static int start_ranks(lua_State *state)
{
    const struct job *job = script_of(state)->job;
    seed_math(state, job->seed);
    if (push_part(state, "setup")) {
        lua_getfield(state, LUA_REGISTRYINDEX, PARAMETERS);
        push_cluster(state);
        lua_call(state, 2, 1);
    }
    lua_setfield(state, LUA_REGISTRYINDEX, SHARED);
    fold_replicas(state);
    check_memory(state);
    for (int i = 0; i < job->count; i++) {
        watchdog_forgive(&script_of(state)->sandbox.watchdog);
        if (runtime_simulates(job->runtime, job->first + i))
            start_rank(state, runtime_rank(job->runtime, job->first + i));
    }
    return 0;
}

static int call_report(lua_State *state)
{
    if (push_part(state, "report")) {
        push_result(state);
        lua_getfield(state, LUA_REGISTRYINDEX, PARAMETERS);
        lua_getfield(state, LUA_REGISTRYINDEX, SHARED);
        lua_call(state, 3, 0);
    }
    lua_getfield(state, LUA_REGISTRYINDEX, DEFINITION);
    read_doubts(state, lua_gettop(state), script_of(state)->result);
    return 0;
}

static bool declare(struct workload *workload, struct settings *settings, GError **error)
{
    struct script *script = (struct script *)workload;
    script->settings = settings;
    return protect(script, declare_parameters, NULL, error);
}

static int take_ranks(struct workload *workload, int room, GError **error)
{
    return protect((struct script *)workload, ask_ranks, &room, error) ? room : -1;
}

static struct script *take_job(struct workload *workload, const struct job *job)
{
    struct script *script = (struct script *)workload;
    script->job = job;
    script->sandbox.memory_limit += (size_t)job->count * MEMORY_PER_RANK;
    return script;
}

static bool offer_layouts(struct workload *workload, const struct job *job, int room, struct layout_offer *offer,
                          GError **error)
{
    return protect(take_job(workload, job), ask_layouts, &(struct layout_question){room, offer}, error);
}

static int look_for_layouts(lua_State *state)
{
    script_of(state)->workload.offer_layouts = push_part(state, "layouts") ? offer_layouts : NULL;
    return 0;
}

static bool start(struct workload *workload, const struct job *job, GError **error)
{
    return protect(take_job(workload, job), start_ranks, NULL, error);
}

static bool report(struct workload *workload, struct result *result, GError **error)
{
    struct script *script = (struct script *)workload;
    script->result = result;
    bool reported = protect(script, call_report, NULL, error);
    return cluster_check_routes(runtime_cluster(script->job->runtime), error) && reported;
}

static void explain(struct workload *workload, GError **error)
{
    const struct job *job = ((struct script *)workload)->job;
    if (job)
        cluster_check_routes(runtime_cluster(job->runtime), error);
}

static void free_script(struct workload *workload)
{
    struct script *script = (struct script *)workload;
    sandbox_clear(&script->sandbox);
    g_ptr_array_unref(script->foldings);
    g_free(script);
}

static void start_sandbox(struct script *script)
{
    struct sandbox *sandbox = &script->sandbox;
    sandbox_start(sandbox);
    sandbox->watchdog.without = "moving the simulated clock";
    lua_setallocf(sandbox->state, allocate_and_note, sandbox);
    script->workload.files = sandbox->tried;
    sandbox->held_output = &script->workload.held_output;
    script->outside = (struct fiber){script, .thread = sandbox->thread};
    *(struct fiber **)lua_getextraspace(sandbox->state) = &script->outside;
    *(struct fiber **)lua_getextraspace(sandbox->thread) = &script->outside;
}

static struct workload *open_text(const char *path, const char *text, bool is_stock, GError **error)
{
    struct script *script = g_new(struct script, 1);
    owned(workload) workload = &script->workload;
    g_autofree char *name = g_path_get_basename(path);
    if (g_str_has_suffix(name, ".lua"))
        name[strlen(name) - 4] = '\0';
    *script = (struct script){{g_intern_string(name), .declare = declare, .take_ranks = take_ranks, .start = start,
                               .report = report, .explain = explain, .free = free_script},
                              {g_intern_string(path), "scenario", is_stock, stock_libraries},
                              .foldings = g_ptr_array_new_with_free_func((GDestroyNotify)folding_free)};
    start_sandbox(script);
    bool loaded = protect(script, load_script, (void *)text, error) && protect(script, look_for_layouts, NULL, error);
    return loaded ? g_steal_pointer(&workload) : NULL;
}

struct workload *scenario_parse(const char *path, const char *text, GError **error)
{
    return open_text(path, text, true, error);
}

struct workload *scenario_open(const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, SCRIPT_BYTES, error);
    struct workload *workload = text ? open_text(path, text, false, error) : NULL;
    if (workload && workload->platform && strchr(workload->platform, '.') && !g_path_is_absolute(workload->platform)) {
        g_autofree char *folder = g_path_get_dirname(path),
                        *beside = g_build_filename(folder, workload->platform, NULL);
        workload->platform = g_intern_string(beside);
    }
    return workload;
}
