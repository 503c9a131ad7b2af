/* Each task is a coroutine. A call that must wait yields, and the runtime resumes it. */
#include "sim/frontends/lua/arguments.h"

enum { MOST_TASKS = 1 << 23, FEW_REQUESTS = 16 };

static void resume(struct task *task)
{
    struct fiber *fiber = task->data;
    struct script *script = fiber->script;
    int arguments = fiber->arguments, results = 0;
    if (G_UNLIKELY(arguments > 0 && task->ended == NO_REQUEST))
        watchdog_forgive(&script->sandbox.watchdog);
    fiber->arguments = 0;
    script->noting = lua_status(fiber->thread) == LUA_YIELD ? NULL : &fiber->working_set;
    watchdog_watch(&script->sandbox.watchdog, fiber->thread, runtime_clock(rank_runtime(task->rank))->now);
    int status = lua_resume(fiber->thread, script->sandbox.state, arguments, &results);
    script->sandbox.watchdog.running = NULL;
    script->noting = NULL;
    if (status == LUA_OK) {
        task_finish(task);
        luaL_unref(script->sandbox.state, LUA_REGISTRYINDEX, fiber->anchor);
    } else if (status != LUA_YIELD) {
        runtime_fail(rank_runtime(task->rank), NULL, (struct site){0},
                     error_of(fiber->thread, status, rank_id(task->rank) - script->job->first));
    }
}

static void fetch_fiber(const struct task *task, int depth)
{
    const struct fiber *fiber = task->data;
    if (depth == 1)
        prefetch(fiber, sizeof *fiber);
    else if (depth == 2)
        working_set_fetch(&fiber->working_set);
}

/* Takes a function and its arguments off the stack, and runs them as a new task. */
static struct task *launch(lua_State *state, int arguments, struct rank *rank, const struct task *parent)
{
    struct script *script = script_of(state);
    if (runtime_task_count(rank_runtime(rank)) >= MOST_TASKS)
        raise_message(state, "a run starts at most %d tasks; let one task do many pieces of work", MOST_TASKS);
    struct fiber *fiber = g_new0(struct fiber, 1);
    g_ptr_array_add(script->sandbox.blocks, fiber);
    script->noting = &fiber->working_set;
    lua_State *thread = fiber->thread = lua_newthread(state);
    script->noting = NULL;
    fiber->anchor = luaL_ref(state, LUA_REGISTRYINDEX);
    if (!lua_checkstack(thread, arguments + 1))
        raise_message(state, "a task cannot take so many arguments");
    lua_xmove(state, thread, arguments + 1);
    fiber->rank_table = parent ? fiber_of(state)->rank_table : lua_topointer(thread, 2);
    *(struct fiber **)lua_getextraspace(thread) = fiber;
    fiber->script = script;
    fiber->arguments = arguments;
    fiber->task = task_new(rank, parent, resume, fiber);
    fiber->task->fetch = fetch_fiber;
    return fiber->task;
}

void start_rank(lua_State *state, struct rank *rank)
{
    const struct job *job = script_of(state)->job;
    lua_getfield(state, LUA_REGISTRYINDEX, DEFINITION);
    lua_getfield(state, -1, "run");
    lua_remove(state, -2);
    lua_createtable(state, 0, 4);
    set_integer(state, "id", rank_id(rank) - job->first);
    set_integer(state, "node", rank_place(rank).node);
    push_group(state, group_of_range(job->runtime, job->first, job->count, 1, 0));
    lua_setfield(state, -2, "world");
    push_gpu(state, rank);
    lua_setfield(state, -2, "gpu");
    luaL_setmetatable(state, RANK);
    lua_pushvalue(state, -1);
    luaL_ref(state, LUA_REGISTRYINDEX); /* so that no other object ever gets its address */
    lua_getfield(state, LUA_REGISTRYINDEX, PARAMETERS);
    lua_getfield(state, LUA_REGISTRYINDEX, SHARED);
    launch(state, 3, rank, NULL);
}

/* Finding the file costs more than finding the line, so it is skipped while there is only one. */
static void note_site(lua_State *state, struct script *script, struct task *task)
{
    lua_Debug frame;
    if (!lua_getstack(state, 1, &frame) || !lua_getinfo(state, script->sandbox.files > 1 ? "Sl" : "l", &frame) ||
        frame.currentline <= 0)
        return;
    if (script->sandbox.files > 1 && frame.source != script->last_file.source) {
        script->last_file.source = frame.source;
        script->last_file.interned = g_intern_string(frame.source + 1);
    }
    task->site =
        (struct site){script->sandbox.files > 1 ? script->last_file.interned : script->sandbox.path, frame.currentline};
}

static struct task *check_running(lua_State *state)
{
    struct task *task = fiber_of(state)->task;
    if (!task)
        raise_message(state, "only a running rank can do this; call it from run");
    return task;
}

struct task *current_task(lua_State *state)
{
    struct task *task = check_running(state);
    note_site(state, script_of(state), task);
    return task;
}

/* The stream that is the first argument, or NULL if that is a rank. */
static struct stream *check_rank_or_stream(lua_State *state, const struct task *task, bool takes_stream)
{
    int type = lua_type(state, 1);
    struct stream **own =
        takes_stream && type == LUA_TUSERDATA ? check_object(state, STREAM, script_of(state)->stream_metatable) : NULL;
    if (!own && !(type == LUA_TTABLE && lua_getmetatable(state, 1) && (lua_pop(state, 1), true)))
        raise_message(state, "call this with a colon, as in rank:send(...)");
    if (own && stream_rank(*own) != task->rank)
        raise_message(state, "this stream is rank %d's; each rank makes its own",
                      rank_id(stream_rank(*own)) - script_of(state)->job->first);
    return own ? *own : NULL;
}

struct task *check_caller(lua_State *state, struct stream **stream)
{
    struct task *task = check_running(state);
    bool is_own_rank = lua_topointer(state, 1) == fiber_of(state)->rank_table;
    struct stream *own = is_own_rank ? NULL : check_rank_or_stream(state, task, stream != NULL);
    if (stream)
        *stream = own;
    return task;
}

struct task *calling_task(lua_State *state, struct stream **stream)
{
    struct task *task = check_caller(state, stream);
    note_site(state, script_of(state), task);
    return task;
}

int check_peer(lua_State *state, int index)
{
    const struct job *job = script_of(state)->job;
    return job->first + check_whole(state, index, 0, job->count - 1, "the rank");
}

static int give_nothing(lua_State *state G_GNUC_UNUSED, int status G_GNUC_UNUSED, lua_KContext context G_GNUC_UNUSED)
{
    return 0;
}
static int give_top(lua_State *state G_GNUC_UNUSED, int status G_GNUC_UNUSED, lua_KContext context G_GNUC_UNUSED)
{
    return 1;
}

int give_no_request(lua_State *state, int status G_GNUC_UNUSED, lua_KContext context G_GNUC_UNUSED)
{
    lua_pushinteger(state, NO_REQUEST);
    return 1;
}

/* Once the run has stopped, the task yields for good. */
static int wait_for(lua_State *state, const request *requests, int count, int needed, lua_KFunction then)
{
    struct task *task = fiber_of(state)->task;
    if (runtime_has_failed(rank_runtime(task->rank)) || task_wait(task, requests, count, needed))
        return lua_yieldk(state, 0, 0, then);
    return then(state, LUA_OK, 0);
}

int wait_then(lua_State *state, request handle, lua_KFunction then)
{
    return wait_for(state, &handle, 1, 1, then ? then : give_nothing);
}

int give_request(lua_State *state, request handle, const struct stream *queued_on)
{
    request backlog = queued_on ? stream_backlog(queued_on) : NO_REQUEST;
    lua_pushinteger(state, handle);
    return backlog || runtime_has_failed(rank_runtime(fiber_of(state)->task->rank))
               ? wait_then(state, backlog, give_top)
               : 1;
}

static request check_request(lua_State *state, int index)
{
    request handle = lua_tointeger(state, index);
    if (!lua_isinteger(state, index) || !request_is_valid(handle))
        raise_message(state,
                      "expected a request, as calls such as isend return, and got a %s; to let time pass, use sleep",
                      luaL_typename(state, index));
    return handle;
}

/* The requests from argument 2 on, or in a list there. */
static const request *check_requests(lua_State *state, request few[FEW_REQUESTS], int *count)
{
    bool listed = lua_istable(state, 2);
    *count = listed ? (int)lua_rawlen(state, 2) : lua_gettop(state) - 1;
    request *requests = *count <= FEW_REQUESTS ? few : push_scratch(state, request, *count);
    for (int i = 0; i < *count; i++) {
        if (listed)
            lua_rawgeti(state, 2, i + 1);
        requests[i] = check_request(state, listed ? -1 : i + 2);
        if (listed)
            lua_pop(state, 1);
    }
    return requests;
}

static int wait_all(lua_State *state)
{
    request few[FEW_REQUESTS];
    int count = 0;
    check_caller(state, NULL);
    if (lua_gettop(state) == 1)
        raise_message(state, "wait needs requests; to wait for the GPU, use synchronize");
    const request *requests = check_requests(state, few, &count);
    return wait_for(state, requests, count, count, give_nothing);
}

static int give_first_done(lua_State *state, int status G_GNUC_UNUSED, lua_KContext context G_GNUC_UNUSED)
{
    request few[FEW_REQUESTS];
    int count = 0, first = 0;
    const request *requests = check_requests(state, few, &count);
    while (first < count - 1 && !request_is_done(script_of(state)->job->runtime, requests[first]))
        first++;
    lua_pushinteger(state, first + 1);
    return 1;
}

static int wait_any(lua_State *state)
{
    request few[FEW_REQUESTS];
    int count = 0, top = lua_gettop(state);
    struct task *task = check_caller(state, NULL);
    const request *requests = check_requests(state, few, &count);
    if (count == 0)
        raise_message(state, "wait_any needs one request or more");
    bool waits = task_wait(task, requests, count, 1);
    lua_settop(state, top);
    return waits ? lua_yieldk(state, 0, 0, give_first_done) : give_first_done(state, LUA_OK, 0);
}

static int give_verdict(lua_State *state, int status G_GNUC_UNUSED, lua_KContext context G_GNUC_UNUSED)
{
    lua_pushboolean(state, request_is_done(script_of(state)->job->runtime, lua_tointeger(state, 2)));
    return 1;
}

/* The task's clock may be ahead, so the rest of the world catches up first. */
static int is_done(lua_State *state)
{
    struct task *task = calling_task(state, NULL);
    check_request(state, 2);
    return wait_then(state, issue_alarm(task, 0), give_verdict);
}

static int synchronize(lua_State *state)
{
    struct task *task = check_caller(state, NULL);
    task_call_gpu(task, 1);
    return runtime_has_failed(script_of(state)->job->runtime) || task_synchronize(task)
               ? lua_yieldk(state, 0, 0, give_nothing)
               : 0;
}

static int spawn(lua_State *state)
{
    struct task *task = calling_task(state, NULL);
    luaL_checktype(state, 2, LUA_TFUNCTION);
    lua_pushinteger(state, launch(state, lua_gettop(state) - 2, task->rank, task)->ended);
    return 1;
}

static int now(lua_State *state)
{
    lua_pushnumber(state, check_caller(state, NULL)->clock);
    return 1;
}

static int sleep_for(lua_State *state)
{
    struct task *task = calling_task(state, NULL);
    return wait_then(state, issue_cpu_work(task, check_quantity(state, 2, DURATION, "the time"), 0, CAUSE_SCRIPTED),
                     NULL);
}

static int sleep_until(lua_State *state)
{
    struct task *task = calling_task(state, NULL);
    double delay = fmax(0, check_quantity(state, 2, DURATION, "the time") - task->clock);
    return wait_then(state, issue_cpu_work(task, delay, 0, CAUSE_SCRIPTED), NULL);
}

static int set_alarm(lua_State *state)
{
    struct task *task = calling_task(state, NULL);
    return give_request(state, issue_alarm(task, check_quantity(state, 2, DURATION, "the time")), NULL);
}

static int new_signal(lua_State *state) { return give_request(state, issue_signal(calling_task(state, NULL)), NULL); }

static int raise_it(lua_State *state)
{
    struct task *task = calling_task(state, NULL);
    raise_signal(task, check_request(state, 2));
    return wait_then(state, NO_REQUEST, NULL);
}

static int push_stream(lua_State *state, struct stream *stream)
{
    *push_scratch(state, struct stream *, 1) = stream;
    luaL_setmetatable(state, STREAM);
    return 1;
}

static int new_stream(lua_State *state)
{
    struct rank *rank = calling_task(state, NULL)->rank;
    if (runtime_stream_count(rank_runtime(rank)) >= 2 * MOST_TASKS)
        raise_message(state, "a run has at most %d streams; make them once, outside the loop", 2 * MOST_TASKS);
    return push_stream(state, stream_new(rank));
}

static int default_stream(lua_State *state) { return push_stream(state, calling_task(state, NULL)->stream); }

static int stream_wait(lua_State *state)
{
    struct stream *stream = NULL;
    task_call_gpu(check_caller(state, &stream), 1);
    if (!stream || lua_gettop(state) > 1)
        raise_message(state, "stream:wait() takes nothing; to hold a stream back, use stream:after(request)");
    return wait_then(state, stream_tail(stream), NULL);
}

static int event(lua_State *state)
{
    struct stream *stream = NULL;
    const struct task *task = check_caller(state, &stream);
    return give_request(state, stream_tail(stream ? stream : task->stream), NULL);
}

static int after(lua_State *state)
{
    request few[FEW_REQUESTS];
    int count = 0;
    struct stream *stream = NULL;
    struct task *task = calling_task(state, &stream);
    const request *requests = check_requests(state, few, &count);
    stream = stream ? stream : task->stream;
    for (int i = 0; i < count; i++)
        issue_stream_wait(task, stream, requests[i]);
    return give_request(state, stream_tail(stream), stream);
}

void open_tasks(lua_State *state)
{
    static const luaL_Reg rank_methods[] = {
        {"wait", wait_all},
        {"wait_any", wait_any},
        {"is_done", is_done},
        {"synchronize", synchronize},
        {"spawn", spawn},
        {"now", now},
        {"sleep", sleep_for},
        {"sleep_until", sleep_until},
        {"alarm", set_alarm},
        {"signal", new_signal},
        {"raise", raise_it},
        {"stream", new_stream},
        {"default_stream", default_stream},
        {"event", event},
        {"after", after},
        {0},
    };
    static const luaL_Reg stream_methods[] = {{"wait", stream_wait}, {"event", event}, {"after", after}, {0}};
    class_add(state, RANK, rank_methods);
    script_of(state)->stream_metatable = class_add(state, STREAM, stream_methods);
}
