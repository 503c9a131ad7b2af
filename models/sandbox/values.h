/* Values on their way between Lua and C. Each check raises a Lua error on a bad one. */
#pragma once

#include "models/base/quantity.h"
#include "models/sandbox/sandbox.h"

/* A finite number that is not negative, in base units, or a string with its unit. */
double check_quantity(lua_State *state, int index, enum dimension dimension, const char *what);

/* A whole number from `least` to `most`. */
int check_whole(lua_State *state, int index, int least, int most, const char *what);

const char *check_text(lua_State *state, int index, const char *what);
int check_choice(lua_State *state, int index, const char *const *choices, const char *what);

/* The table at `index` may have no key but these, in this spelling. */
void check_keys(lua_State *state, int index, const char *const *keys, const char *what);

/* Sets a field of the table on top of the stack. */
static inline void set_integer(lua_State *state, const char *name, int value)
{
    lua_pushinteger(state, value);
    lua_setfield(state, -2, name);
}

static inline void set_number(lua_State *state, const char *name, double value)
{
    lua_pushnumber(state, value);
    lua_setfield(state, -2, name);
}

void push_list(lua_State *state, const int *values, int count);

/* Room for `count` items, on the stack, until the call returns. */
#define push_scratch(state, type, count) ((type *)lua_newuserdatauv(state, sizeof(type) * (size_t)(count), 0))
