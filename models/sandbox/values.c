#include "models/sandbox/values.h"

#include <math.h>

/* Far past any real job, and small enough that no sum of times overflows. */
#define LARGEST_QUANTITY 1e30

double check_quantity(lua_State *state, int index, enum dimension dimension, const char *what)
{
    double value = 0;
    GError *error = NULL;
    if (lua_type(state, index) == LUA_TNUMBER) {
        value = lua_tonumber(state, index);
    } else if (lua_type(state, index) != LUA_TSTRING) {
        raise_message(state, "%s must be a number, or a string with a unit, not %s", what, luaL_typename(state, index));
    } else if (!quantity_parse(lua_tostring(state, index), dimension, &value, &error)) {
        g_prefix_error(&error, "%s: ", what);
        raise_error(state, error);
    }
    if (!(value >= 0 && value <= LARGEST_QUANTITY))
        raise_message(state, "%s is %g; it must be finite and not negative", what, isnan(value) ? NAN : value);
    if (dimension == COUNT && value != floor(value))
        raise_message(state, "%s is %g; it must be a whole number", what, value);
    return value;
}

int check_whole(lua_State *state, int index, int least, int most, const char *what)
{
    int whole = false;
    lua_Integer value = lua_tointegerx(state, index, &whole);
    if (!whole || value < least || value > most)
        raise_message(state, "%s is %.80s; it must be a whole number from %d to %d", what,
                      lua_isstring(state, index) ? lua_tostring(state, index) : luaL_typename(state, index), least,
                      most);
    return (int)value;
}

const char *check_text(lua_State *state, int index, const char *what)
{
    if (lua_type(state, index) != LUA_TSTRING)
        raise_message(state, "%s must be a string, not %s", what, luaL_typename(state, index));
    return lua_tostring(state, index);
}

int check_choice(lua_State *state, int index, const char *const *choices, const char *what)
{
    GError *error = NULL;
    int chosen = choose(what, check_text(state, index, what), choices, &error);
    if (chosen < 0)
        raise_error(state, error);
    return chosen;
}

void check_keys(lua_State *state, int index, const char *const *keys, const char *what)
{
    for (lua_pushnil(state); lua_next(state, index); lua_pop(state, 1)) {
        if (lua_type(state, -2) == LUA_TSTRING && g_strv_contains(keys, lua_tostring(state, -2)))
            continue;
        const char *name = luaL_tolstring(state, -2, NULL);
        for (lua_newtable(state); *keys; keys++)
            set_integer(state, *keys, 1);
        raise_unknown_key(state, what, name, -1);
    }
}

void push_list(lua_State *state, const int *values, int count)
{
    lua_createtable(state, count, 0);
    for (int i = 0; i < count; i++) {
        lua_pushinteger(state, values[i]);
        lua_rawseti(state, -2, i + 1);
    }
}
