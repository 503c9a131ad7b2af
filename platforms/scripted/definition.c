/* Opens a topology's file, and reads what it defines. */
#include <string.h>

#include "models/base/text_file.h"
#include "models/sandbox/values.h"
#include "models/topologies/shortest_paths.h"
#include "platforms/scripted/state.h"

extern const struct stock_file topology_libraries[];

void raise_at_function(lua_State *state, const char *name, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    lua_Debug function;
    if (push_defined(state, name) == LUA_TFUNCTION && lua_getinfo(state, ">S", &function) && function.linedefined > 0)
        lua_pushfstring(state, "%s:%d: %s", function.source + 1, function.linedefined, message);
    else
        lua_pushstring(state, message);
    lua_error(state);
    g_assert_not_reached();
}

/* Leaves the field on the stack, and returns whether there is one. */
static bool check_field(lua_State *state, const char *name, int type)
{
    int found = lua_getfield(state, 1, name);
    if (found != type && found != LUA_TNIL)
        raise_message(state, "a topology's %s must be a %s", name, lua_typename(state, type));
    return found == type;
}

static int define_topology(lua_State *state)
{
    static const char *const keys[] = {"summary", "params", "nodes", "wire", "route", "classes", NULL};
    struct topology_script *script = script_of(state);
    luaL_checktype(state, 1, LUA_TTABLE);
    check_keys(state, 1, keys, "key of a topology");
    push_kept(state, KEPT_DEFINITION);
    if (!lua_isnil(state, -1))
        raise_message(state, "a file defines one topology");
    check_field(state, "params", LUA_TTABLE);
    check_field(state, "nodes", LUA_TFUNCTION);
    if (!check_field(state, "wire", LUA_TFUNCTION))
        raise_message(state, "a topology needs wire = function(net, p) ... end, which lays its cables");
    if (check_field(state, "summary", LUA_TSTRING))
        script->topology.summary = g_intern_string(lua_tostring(state, -1));
    script->has_route = check_field(state, "route", LUA_TFUNCTION);
    if (check_field(state, "classes", LUA_TNUMBER))
        script->classes = check_whole(state, -1, 1, MOST_VIRTUAL_CHANNELS, "classes");
    if (script->classes && !script->has_route)
        raise_message(state, "classes are those of a route function, and this topology has none");
    lua_pushvalue(state, 1);
    keep(state, KEPT_DEFINITION);
    lua_settop(state, 1);
    return 1;
}

static int refuse_scenario(lua_State *state)
{
    raise_message(state, "this file is a scenario; a topology ends with: return topology { wire = ... }");
}

/* Stands in front of math.random or math.randomseed, which is its upvalue. */
static int call_random(lua_State *state)
{
    if (script_of(state)->is_wired)
        raise_message(state, "a route must be the same each time that it is asked for; choose by its hash, and not "
                             "by math.random");
    lua_pushvalue(state, lua_upvalueindex(1));
    lua_insert(state, 1);
    lua_call(state, lua_gettop(state) - 1, LUA_MULTRET);
    return lua_gettop(state);
}

/* Without a number, Lua would take its seed from the clock. */
static int call_randomseed(lua_State *state)
{
    luaL_checkinteger(state, 1);
    return call_random(state);
}

static void make_random_repeat(lua_State *state)
{
    lua_getglobal(state, "math");
    lua_getfield(state, -1, "random");
    lua_pushcclosure(state, call_random, 1);
    lua_setfield(state, -2, "random");
    lua_getfield(state, -1, "randomseed");
    lua_pushcclosure(state, call_randomseed, 1);
    lua_pushvalue(state, -1);
    lua_setfield(state, -3, "randomseed");
    lua_pushinteger(state, 0);
    lua_call(state, 1, 0);
}

static int load_file(lua_State *state)
{
    const struct sandbox *sandbox = sandbox_of(state);
    sandbox_open(state);
    make_random_repeat(state);
    lua_register(state, "topology", define_topology);
    lua_register(state, "scenario", refuse_scenario);
    sandbox_load(state, sandbox->path, lua_touserdata(state, 1), sandbox->is_stock);
    lua_call(state, 0, 0);
    push_kept(state, KEPT_DEFINITION);
    if (lua_isnil(state, -1))
        raise_message(state,
                      "the file defines no topology; end it with: return topology { wire = function(net, p) ... end }");
    return 0;
}

static const GError *route_failure(const struct fabric *fabric) { return topology_script_of(fabric)->failure; }
static void free_state(void *script) { topology_script_free(script); }

static struct topology_script *open_text(const char *path, const char *text, bool is_stock, GError **error)
{
    owned(topology_script) script = g_new(struct topology_script, 1);
    g_autofree char *file = g_path_get_basename(path), *name = g_strndup(file, strlen(file) - strlen(".lua"));
    *script = (struct topology_script){
        .sandbox = {g_intern_string(path), "topology", is_stock, topology_libraries},
        .topology = {.name = g_intern_string(name),
                     .build = build_scripted,
                     .route = route_scripted,
                     .route_failure = route_failure,
                     .free_state = free_state},
        .cache = route_cache_new(ROUTE_CACHE_BYTES),
    };
    sandbox_start(&script->sandbox);
    lua_settop(script->sandbox.state, KEPT_END - 1);
    return sandbox_call(&script->sandbox, load_file, (void *)text, error) ? g_steal_pointer(&script) : NULL;
}

struct topology_script *topology_script_open(const char *name, GError **error)
{
    const struct stock_file *stock = stock_find(stock_topologies, name);
    if (stock)
        return open_text(stock->path, stock->text, true, error);
    g_autofree char *text = text_file_read(name, SCRIPT_BYTES, error);
    return text ? open_text(name, text, false, error) : NULL;
}

void topology_script_free(struct topology_script *script)
{
    sandbox_clear(&script->sandbox);
    g_clear_pointer(&script->graph, cable_graph_free);
    g_clear_pointer(&script->shortest, shortest_paths_free);
    route_cache_free(script->cache);
    g_clear_error(&script->failure);
    g_free(script->racking_order);
    g_free(script);
}

static void ask_nodes(lua_State *state)
{
    if (push_defined(state, "nodes") == LUA_TNIL)
        return;
    push_kept(state, KEPT_PARAMETERS);
    lua_call(state, 1, 1);
    lua_Integer nodes = lua_tointeger(state, -1);
    if (!lua_isnil(state, -1) && (nodes < 1 || nodes > MAX_NODES))
        raise_at_function(state, "nodes", "nodes returns %.80s; it must be a whole number from 1 to %d, or nil",
                          luaL_tolstring(state, -1, NULL), MAX_NODES);
    script_of(state)->nodes = (int)nodes;
}

static int declare_parameters(lua_State *state)
{
    push_kept(state, KEPT_DEFINITION);
    if (push_parameters(state, lua_gettop(state), lua_touserdata(state, 1))) {
        keep(state, KEPT_PARAMETERS);
        ask_nodes(state);
    }
    return 0;
}

bool topology_script_declare(struct topology_script *script, const struct declaring *declaring, GError **error)
{
    return sandbox_call(&script->sandbox, declare_parameters, (void *)declaring, error);
}

void topology_script_attach(struct topology_script *script, const struct cluster *cluster, struct fabric *fabric)
{
    script->cluster = cluster;
    script->fabric = fabric;
    fabric->topology = &script->topology;
    fabric->state = script;
}

struct topology_script *topology_script_of(const struct fabric *fabric)
{
    return fabric->topology->build == build_scripted ? fabric->state : NULL;
}

const char *topology_script_summary(const struct topology_script *script) { return script->topology.summary; }
int topology_script_nodes(const struct topology_script *script) { return script->nodes; }
const char *topology_script_checksum(const struct topology_script *script)
{
    return sandbox_checksum(&script->sandbox);
}
