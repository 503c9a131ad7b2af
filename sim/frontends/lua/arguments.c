#include "sim/frontends/lua/arguments.h"

#include <string.h>

void *check_object(lua_State *state, const char *class, const void *metatable)
{
    void *object = lua_touserdata(state, 1);
    if (object && lua_getmetatable(state, 1)) {
        bool matches = lua_topointer(state, -1) == metatable;
        lua_pop(state, 1);
        if (matches)
            return object;
    }
    return luaL_checkudata(state, 1, class);
}

static int check_fabric(lua_State *state, int index)
{
    GError *error = NULL;
    int fabric =
        cluster_find_fabric(runtime_cluster(script_of(state)->job->runtime), check_text(state, index, "via"), &error);
    if (fabric < 0)
        raise_error(state, error);
    return fabric;
}

static void read_value(lua_State *state, const struct option *option, void *place)
{
    int top = lua_gettop(state);
    switch (option->type) {
    case OPTION_QUANTITY:
        *(double *)place = check_quantity(state, top, option->dimension, option->name);
        break;
    case OPTION_WHOLE:
        *(int *)place = check_whole(state, top, 0, G_MAXINT, option->name);
        break;
    case OPTION_CHOICE:
        *(int *)place = check_choice(state, top, option->choices, option->name);
        break;
    case OPTION_FLAG:
        if (!lua_isboolean(state, top))
            raise_message(state, "%s must be true or false", option->name);
        *(bool *)place = lua_toboolean(state, top);
        break;
    case OPTION_TEXT:
        *(const char **)place = check_text(state, top, option->name);
        break;
    case OPTION_NUMBER:
        if (lua_type(state, top) != LUA_TNUMBER)
            raise_message(state, "%s must be a number", option->name);
        *(double *)place = lua_tonumber(state, top);
        break;
    case OPTION_PEER:
        *(int *)place = check_peer(state, top);
        break;
    case OPTION_FABRIC:
        *(int *)place = check_fabric(state, top);
        break;
    case OPTION_OTHER:
        break;
    }
}

_Noreturn static void refuse_key(lua_State *state, const struct option *options)
{
    const char *name = luaL_tolstring(state, -2, NULL);
    lua_newtable(state);
    for (; options->name; options++) {
        lua_pushboolean(state, true);
        lua_setfield(state, -2, options->name);
    }
    raise_unknown_key(state, "option", name, -1);
}

void read_options(lua_State *state, int index, const struct option *options, void *record)
{
    if (lua_isnoneornil(state, index))
        return;
    if (!lua_istable(state, index))
        raise_message(state, "options go in a table, as in { %s = ... }; this is a %s", options->name,
                      luaL_typename(state, index));
    index = lua_absindex(state, index);
    for (lua_pushnil(state); lua_next(state, index); lua_pop(state, 1)) {
        const char *name = lua_type(state, -2) == LUA_TSTRING ? lua_tostring(state, -2) : "";
        const struct option *option = options;
        while (option->name && (*option->name != *name || strcmp(option->name, name) != 0))
            option++;
        if (!option->name)
            refuse_key(state, options);
        read_value(state, option, (char *)record + option->offset);
    }
}
