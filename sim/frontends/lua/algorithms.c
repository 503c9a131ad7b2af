#include "sim/frontends/lua/algorithms.h"

#include <string.h>

#include "models/collectives/own_algorithm.h"
#include "models/sandbox/files.h"
#include "sim/frontends/lua/arguments.h"
#include "sim/frontends/lua/schedule_calls.h"

/* Tables in the registry. A use is a group, an operation and a root. */
#define BY_PATH "rackcast.algorithms.by_path"             /* what each file has returned */
#define BY_DEFINITION "rackcast.algorithms.by_definition" /* for each table or function, its algorithm for each use */
#define BY_SENDS "rackcast.algorithms.by_sends"           /* the algorithm for each use, name and digest of sends */

/* An origin is where a definition stands, for errors that no line of it has raised. Line 0 is the whole file. */
static const char *push_origin(lua_State *state, struct site origin)
{
    return origin.line ? lua_pushfstring(state, "%s:%d", origin.file, origin.line) : lua_pushstring(state, origin.file);
}

G_GNUC_PRINTF(3, 4) _Noreturn static void raise_at(lua_State *state, struct site origin, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    script_of(state)->sandbox.failure = ERROR_BAD_INPUT;
    lua_pushfstring(state, "%s: %s", push_origin(state, origin), message);
    lua_error(state);
    g_assert_not_reached();
}

/* As lua_call. An error that names no place, or a path that Lua has shortened, gets the origin's. */
static void call_at(lua_State *state, struct site origin, int arguments, int results)
{
    int status = lua_pcall(state, arguments, results, 0);
    if (status == LUA_OK)
        return;
    if (status == LUA_ERRMEM || lua_type(state, -1) != LUA_TSTRING)
        lua_error(state);
    const char *message = lua_tostring(state, -1), *colon = strchr(message, ':');
    if (colon && g_str_has_prefix(message, "...") &&
        g_str_has_suffix(origin.file, lua_pushlstring(state, message + 3, colon - message - 3)))
        message = lua_pushfstring(state, "%s%s", origin.file, colon);
    if (!g_str_has_prefix(message, origin.file))
        raise_at(state, origin, "%s", message);
    lua_pushstring(state, message);
    lua_error(state);
}

static struct site origin_of_function(lua_State *state, int index)
{
    lua_Debug function;
    lua_pushvalue(state, index);
    lua_getinfo(state, ">S", &function);
    return (struct site){function.source + 1, MAX(0, function.linedefined)};
}

static struct site origin_of_call(lua_State *state)
{
    lua_Debug caller;
    bool known = lua_getstack(state, 1, &caller) && lua_getinfo(state, "Sl", &caller) && caller.currentline > 0;
    return known ? (struct site){caller.source + 1, caller.currentline} : (struct site){script_of(state)->sandbox.path};
}

/* Definitions */

static int run_file(lua_State *state)
{
    sandbox_load(state, lua_tostring(state, 1), lua_tostring(state, 2), false);
    lua_call(state, 0, 1);
    return 1;
}

/* Pushes what the file returns. False if the user has not named it. */
static bool push_file(lua_State *state, const char *path)
{
    lua_getfield(state, LUA_REGISTRYINDEX, BY_PATH);
    int loaded = lua_gettop(state);
    if (lua_getfield(state, loaded, path) != LUA_TNIL)
        return true;
    lua_pushcfunction(state, run_file);
    lua_pushstring(state, path);
    if (!files_push_text(state, path))
        return false;
    call_at(state, (struct site){path}, 2, 1);
    if (!lua_istable(state, -1) && !lua_isfunction(state, -1))
        raise_at(state, (struct site){path},
                 "the file defines no algorithm; end it with: return { all_reduce = function(schedule) ... end }");
    lua_pushvalue(state, -1);
    lua_setfield(state, loaded, path);
    return true;
}

/* Returns the names of the table's operations. They stay on the stack. */
static const char *check_operations(lua_State *state, int table, struct site origin)
{
    lua_pushliteral(state, "");
    const char *keys[COLLECTIVE_OP_COUNT + 2] = {"name"};
    for (int op = 0, count = 1; op < COLLECTIVE_OP_COUNT; op++) {
        if (op == SEND_RECEIVE)
            continue;
        int type = lua_getfield(state, table, keys[count++] = collective_op_names[op]);
        lua_pop(state, 1);
        if (type == LUA_TNIL)
            continue;
        if (type != LUA_TFUNCTION)
            raise_at(state, origin, "an algorithm's %s must be a function", collective_op_names[op]);
        lua_pushfstring(state, "%s%s", lua_rawlen(state, -1) ? ", " : "", collective_op_names[op]);
        lua_concat(state, 2);
    }
    for (lua_pushnil(state); lua_next(state, table); lua_pop(state, 2)) {
        const char *key = luaL_tolstring(state, -2, NULL);
        if (g_strv_contains(keys, key))
            continue;
        GError *error = NULL;
        choose("key of an algorithm", key, keys, &error);
        char reason[512];
        g_strlcpy(reason, error ? error->message : "an algorithm's keys are in lower case", sizeof reason);
        g_clear_error(&error);
        raise_at(state, origin, "%s", reason);
    }
    return lua_tostring(state, -1);
}

/* A barrier is an all-reduce of nothing, unless it has a function of its own. Returns the operation that the function
 * is for. */
static enum collective_op push_function(lua_State *state, int definition, enum collective_op op, struct site origin)
{
    if (lua_isfunction(state, definition)) {
        lua_pushvalue(state, definition);
        return op;
    }
    const char *offered = check_operations(state, definition, origin);
    if (lua_getfield(state, definition, collective_op_names[op]) != LUA_TNIL)
        return op;
    if (op == BARRIER && lua_getfield(state, definition, collective_op_names[ALL_REDUCE]) != LUA_TNIL)
        return ALL_REDUCE;
    raise_at(state, origin, "the algorithm cannot run this %s: it has %s%s", collective_op_names[op],
             *offered ? "only " : "no function for any operation", offered);
}

/* Interned. Without a name of its own it takes its file's, with the line if that is a scenario. */
static const char *name_of(lua_State *state, int definition, struct site origin, struct site function)
{
    if (!lua_istable(state, definition) || lua_getfield(state, definition, "name") == LUA_TNIL) {
        const char *place = push_origin(state, origin.line ? function : origin), *slash = strrchr(place, '/');
        return g_intern_string(slash ? slash + 1 : place);
    }
    const char *name = lua_type(state, -1) == LUA_TSTRING ? lua_tostring(state, -1) : "";
    const struct algorithm *built_in;
    if (!g_regex_match_simple("^[\\w .+-]{1,40}$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        raise_at(state, origin, "an algorithm's name is up to 40 letters, digits, blanks and any of _ . + -");
    if (algorithm_find(name, &built_in, NULL))
        raise_at(state, origin, "'%s' is the name of a built-in algorithm; a report could not tell them apart", name);
    return g_intern_string(name);
}

/* Writing one out */

static const char *push_digest(lua_State *state, const struct steps *steps)
{
    char digest[65];
    GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)steps->starts->data, (gssize)(steps->starts->len * sizeof(int)));
    g_checksum_update(checksum, (const guchar *)steps->sends->data, (gssize)(steps->sends->len * sizeof(struct send)));
    g_strlcpy(digest, g_checksum_get_string(checksum), sizeof digest);
    g_checksum_free(checksum);
    return lua_pushstring(state, digest);
}

/* The checks take a while on a large group, and are not the script's doing. */
static void check_sends(lua_State *state, const struct written_schedule *schedule, struct site function)
{
    GError *error = NULL;
    struct watchdog *watchdog = &script_of(state)->sandbox.watchdog;
    watchdog->running = NULL;
    steps_check(schedule->steps, schedule->op, schedule->root, schedule->partitions, PARTITION_COUNT, &error);
    watchdog->running = state;
    if (!error)
        return;
    char reason[512];
    g_strlcpy(reason, error->message, sizeof reason);
    g_error_free(error);
    raise_at(state, function, "this %s of %d ranks cannot be right: %s", collective_op_names[schedule->op],
             schedule->steps->size, reason);
}

/* Pushes the algorithm of the schedule at `index`. A closure that each rank makes for itself thus gives them all one.
 */
static void push_by_sends(lua_State *state, int index, const char *use, const char *name, struct site function)
{
    struct written_schedule *schedule = lua_touserdata(state, index);
    const char *key = lua_pushfstring(state, "%s %s %s", use, push_digest(state, schedule->steps), name);
    lua_getfield(state, LUA_REGISTRYINDEX, BY_SENDS);
    int known = lua_gettop(state);
    if (lua_getfield(state, known, key) != LUA_TNIL) {
        g_clear_pointer(&schedule->steps, steps_free);
        return;
    }
    check_sends(state, schedule, function);
    /* The sends stay to the end of the run, so they count towards the script's limit. */
    script_of(state)->sandbox.memory += schedule->steps->sends->len * sizeof(struct send);
    struct own_algorithm *own = lua_newuserdatauv(state, sizeof *own, 1);
    *own = own_algorithm_of(name, schedule->op, schedule->steps);
    lua_pushvalue(state, index);
    lua_setiuservalue(state, -2, 1);
    lua_pushvalue(state, -1);
    lua_setfield(state, known, key);
}

/* A group of one has nothing to send, so the function is spared that case. */
static void push_written_out(lua_State *state, int definition, struct site origin, const char *use,
                             const struct group *group, const struct collective *collective)
{
    enum collective_op op = push_function(state, definition, collective->op, origin);
    int index = lua_gettop(state);
    struct site function = origin_of_function(state, index);
    struct written_schedule *schedule = push_schedule(state, group, op, collective->root);
    const char *name = name_of(state, definition, origin, function);
    if (group->size > 1) {
        lua_pushvalue(state, index);
        lua_pushvalue(state, index + 1);
        call_at(state, function, 1, 0);
    }
    schedule->is_open = false;
    push_by_sends(state, index + 1, use, name, function);
}

static const struct algorithm *own_algorithm(lua_State *state, int definition, struct site origin,
                                             const struct group *group, const struct collective *collective)
{
    if (collective->op == SEND_RECEIVE)
        raise_at(state, origin, "a sendrecv is one message from each rank, and takes no algorithm of your own");
    const char *use = lua_pushfstring(state, "%p %d %d", group, collective->op, collective->root);
    lua_getfield(state, LUA_REGISTRYINDEX, BY_DEFINITION);
    lua_pushvalue(state, definition);
    if (lua_rawget(state, -2) == LUA_TNIL) {
        lua_newtable(state);
        lua_pushvalue(state, definition);
        lua_pushvalue(state, -2);
        lua_rawset(state, -5);
    }
    int uses = lua_gettop(state);
    if (lua_getfield(state, uses, use) == LUA_TNIL) {
        push_written_out(state, definition, origin, use, group, collective);
        lua_pushvalue(state, -1);
        lua_setfield(state, uses, use);
    }
    return &((struct own_algorithm *)lua_touserdata(state, -1))->algorithm;
}

_Noreturn static void refuse_name(lua_State *state, const char *name)
{
    if (g_str_has_suffix(name, ".lua"))
        raise_message(state,
                      "cannot read '%.200s': the user gives an algorithm's path to a parameter of type \"file\"; for a "
                      "file beside the scenario, use require",
                      name);
    GError *error = NULL;
    algorithm_find(name, &(const struct algorithm *){NULL}, &error);
    raise_error(state, error);
}

void check_algorithm(lua_State *state, int index, const struct group *group, struct collective *collective)
{
    int top = lua_gettop(state);
    const char *name = lua_type(state, index) == LUA_TSTRING ? lua_tostring(state, index) : NULL;
    if (lua_isnil(state, index) || (name && algorithm_find(name, &collective->algorithm, NULL)))
        return;
    if (!name && !lua_istable(state, index) && !lua_isfunction(state, index))
        raise_message(state, "algorithm must be a name, a path, a table or a function, not %s",
                      luaL_typename(state, index));
    luaL_checkstack(state, 2 * LUA_MINSTACK, NULL);
    if (!name)
        lua_pushvalue(state, index);
    else if (!push_file(state, name))
        refuse_name(state, name);
    struct site origin = name ? (struct site){name} : origin_of_call(state);
    collective->algorithm = own_algorithm(state, lua_gettop(state), origin, group, collective);
    lua_settop(state, top);
}

static int list_names(lua_State *state)
{
    lua_newtable(state);
    lua_pushliteral(state, "auto");
    lua_rawseti(state, -2, 1);
    for (int i = 0; algorithms[i]; i++) {
        lua_pushstring(state, algorithms[i]->name);
        lua_rawseti(state, -2, i + 2);
    }
    return 1;
}

void open_algorithms(lua_State *state)
{
    static const luaL_Reg functions[] = {{"names", list_names}, {0}};
    luaL_newlib(state, functions);
    lua_setglobal(state, "algorithms");
    open_schedule_calls(state);
    luaL_getsubtable(state, LUA_REGISTRYINDEX, BY_PATH);
    luaL_getsubtable(state, LUA_REGISTRYINDEX, BY_SENDS);
    luaL_getsubtable(state, LUA_REGISTRYINDEX, BY_DEFINITION);
    lua_newtable(state);
    lua_pushliteral(state, "k");
    lua_setfield(state, -2, "__mode");
    lua_setmetatable(state, -2);
    lua_pop(state, 3);
}
