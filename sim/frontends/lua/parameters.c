/* A scenario's `params`, `suggest` and `measured`. */
#include <string.h>

#include "models/sandbox/declarations.h"
#include "models/sandbox/values.h"
#include "sim/frontends/lua/script.h"

static void read_suggestions(lua_State *state, int definition, int values)
{
    if (lua_getfield(state, definition, "suggest") == LUA_TFUNCTION) {
        lua_pushvalue(state, values);
        lua_call(state, 1, 1);
    }
    if (lua_isnil(state, -1))
        return;
    if (!lua_istable(state, -1))
        raise_message(state,
                      "suggest is a table such as { nodes = 4 }, or a function of the parameters that returns one");
    int table = lua_gettop(state);
    lua_getfield(state, table, "insist");
    bool insisted = lua_toboolean(state, -1);
    lua_pop(state, 1);
    for (lua_pushnil(state); lua_next(state, table); lua_settop(state, table + 1)) {
        const char *name = luaL_tolstring(state, table + 1, NULL);
        /* The words of another job count as the user's, and could name a file. */
        if (g_str_equal(name, "beside"))
            raise_message(state, "a scenario cannot suggest beside=; only the user starts other jobs");
        if (!g_str_equal(name, "insist"))
            settings_suggest(script_of(state)->settings, name, setting_text(state, table + 2), insisted);
    }
}

int declare_parameters(lua_State *state)
{
    enum { DEFINED = 1, VALUES };
    lua_settop(state, 0);
    lua_getfield(state, LUA_REGISTRYINDEX, DEFINITION);
    if (!push_parameters(state, DEFINED, &(struct declaring){script_of(state)->settings, SCOPE_SCENARIO}))
        return 0;
    lua_pushvalue(state, VALUES);
    lua_setfield(state, LUA_REGISTRYINDEX, PARAMETERS);
    read_suggestions(state, DEFINED, VALUES);
    return 0;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct measured_column *)a)->name, ((const struct measured_column *)b)->name);
}

void read_measured_columns(lua_State *state, int definition, struct measured_column *columns)
{
    int count = 0, table = lua_gettop(state) + 1;
    if (lua_getfield(state, definition, "measured") == LUA_TNIL)
        return;
    for (lua_pushnil(state); lua_next(state, table); lua_settop(state, table + 1)) {
        const char *name = luaL_tolstring(state, table + 1, NULL);
        if (count == MOST_MEASURED_COLUMNS ||
            !g_regex_match_simple("^([a-z0-9]+_)+s$", name, G_REGEX_DOLLAR_ENDONLY, 0))
            raise_message(state,
                          "measured names up to %d columns of seconds, in lower case, as in { step_s = \"step_time\" }",
                          MOST_MEASURED_COLUMNS);
        columns[count++] = (struct measured_column){g_intern_string(name),
                                                    g_intern_string(check_text(state, table + 2, "a measured metric"))};
    }
    qsort(columns, count, sizeof *columns, by_name);
}
