/* A scenario's `layouts`. */
#include <string.h>

#include "sim/frontends/lua/arguments.h"

/* For so long, asking for an estimate counts as progress. A loop that asks without end is still stopped. */
enum { ESTIMATING_SECONDS = 60 };

static double processor_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static int estimate_and_forgive(lua_State *state)
{
    struct watchdog *watchdog = &script_of(state)->sandbox.watchdog;
    if (watchdog->ticks > 0 && processor_seconds() < lua_tonumber(state, lua_upvalueindex(2)))
        watchdog_forgive(watchdog);
    return lua_tocfunction(state, lua_upvalueindex(1))(state);
}

static void push_patient_cluster(lua_State *state)
{
    static const char *const estimates[] = {"kernel_time", "gemm_time"};
    push_cluster(state);
    for (size_t i = 0; i < G_N_ELEMENTS(estimates); i++) {
        lua_pushstring(state, estimates[i]);
        lua_getfield(state, -2, estimates[i]);
        lua_pushnumber(state, processor_seconds() + ESTIMATING_SECONDS);
        lua_pushcclosure(state, estimate_and_forgive, 2);
        lua_rawset(state, -3);
    }
}

/* A bare number is in base units, which the command line wants spelt out. */
static const char *number_word(lua_State *state, int index, const struct parameter *parameter, int declared)
{
    double number = lua_tonumber(state, index);
    enum dimension dimension = NUMBER;
    lua_getfield(state, declared, parameter->name);
    if (lua_getfield(state, -1, "type") == LUA_TSTRING) {
        for (int known = 0; known < DIMENSION_COUNT; known++)
            dimension =
                g_str_equal(dimension_names[known], lua_tostring(state, -1)) ? (enum dimension)known : dimension;
    } else if (parameter->fallback) {
        quantity_dimension(parameter->fallback, &dimension);
    }
    return g_intern_string(quantity_literal(number, dimension, 15).text);
}

static const char *shape_word(lua_State *state, int index, const char *name)
{
    lua_pushliteral(state, "");
    for (int side = 1; side == 1 || side <= (int)lua_rawlen(state, index); side++) {
        lua_rawgeti(state, index, side);
        int length = check_whole(state, -1, 1, G_MAXINT, name);
        lua_pop(state, 1);
        lua_pushfstring(state, side > 1 ? "x%d" : "%d", length);
        lua_concat(state, 2);
    }
    return lua_tostring(state, -1);
}

/* The value as a user would type it. It may leave things on the stack. */
static const char *value_word(lua_State *state, int index, const struct parameter *parameter, int declared)
{
    if (lua_isboolean(state, index))
        return lua_toboolean(state, index) ? "yes" : "no";
    if (lua_type(state, index) == LUA_TNUMBER)
        return number_word(state, index, parameter, declared);
    if (lua_istable(state, index))
        return shape_word(state, index, parameter->name);
    if (!lua_isstring(state, index) || !*lua_tostring(state, index))
        raise_message(state, "a layout's %s must be a number, a boolean, a shape or a string that is not empty",
                      parameter->name);
    return lua_tostring(state, index);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct assignment *)a)->name, ((const struct assignment *)b)->name);
}

static void read_layout(lua_State *state, int layout, int declared, struct settings *words)
{
    if (!lua_istable(state, layout))
        raise_message(state, "a layout is a table of parameters, such as { tp = 4 }, not a %s",
                      luaL_typename(state, layout));
    for (lua_pushnil(state); lua_next(state, layout); lua_settop(state, layout + 1)) {
        const char *name = luaL_tolstring(state, layout + 1, NULL);
        const struct parameter *parameter = settings_parameter(script_of(state)->settings, SCOPE_SCENARIO, name);
        if (!parameter)
            raise_unknown_key(state, "parameter of a layout", name, declared);
        if (!parameter->given)
            settings_set(words, name, value_word(state, layout + 2, parameter, declared));
    }
    g_array_sort(words->assignments, by_name);
}

static void read_metric_names(lua_State *state, int list, GPtrArray *names)
{
    int type = lua_getfield(state, list, "metrics"), metrics = lua_gettop(state);
    if (type == LUA_TNIL)
        return;
    for (; type == LUA_TTABLE && lua_rawgeti(state, metrics, names->len + 1) == LUA_TSTRING; lua_pop(state, 1))
        g_ptr_array_add(names, (char *)g_intern_string(lua_tostring(state, -1)));
    if (!lua_isnil(state, -1))
        raise_message(state, "the metrics of layouts are a list of names, such as { \"mfu\" }");
}

/* One layout that is returned bare would otherwise pass for an empty list. */
static void check_list(lua_State *state, int list)
{
    bool is_list = lua_istable(state, list);
    for (lua_pushnil(state); is_list && lua_next(state, list); lua_pop(state, 1))
        is_list = lua_isinteger(state, -2) ||
                  (lua_type(state, -2) == LUA_TSTRING && g_str_equal(lua_tostring(state, -2), "metrics"));
    if (!is_list)
        raise_message(state, "layouts must return a list of tables, such as { { tp = 4 }, { tp = 8 } }");
    if (lua_rawlen(state, list) > MOST_LAYOUTS)
        raise_message(state, "layouts returns %d, and a search tries at most %d; return the most promising",
                      (int)lua_rawlen(state, list), MOST_LAYOUTS);
}

void read_layouts(lua_State *state, int room, struct layout_offer *offer)
{
    lua_getfield(state, LUA_REGISTRYINDEX, PARAMETERS);
    push_patient_cluster(state);
    if (room > 0)
        lua_pushinteger(state, room);
    lua_call(state, 2 + (room > 0), 1);
    int list = lua_gettop(state);
    if (lua_isnil(state, list))
        return;
    check_list(state, list);
    read_metric_names(state, list, offer->metrics);
    lua_getfield(state, LUA_REGISTRYINDEX, DEFINITION);
    if (lua_getfield(state, -1, "params") == LUA_TNIL)
        lua_newtable(state);
    int declared = lua_gettop(state);
    for (int i = 1; i <= (int)lua_rawlen(state, list); i++, lua_settop(state, declared)) {
        struct settings *words = settings_new();
        g_ptr_array_add(offer->layouts, words);
        lua_rawgeti(state, list, i);
        read_layout(state, declared + 1, declared, words);
    }
}
