/* The arguments of calls from Lua. Each of these raises a Lua error on a bad one. */
#pragma once

#include "models/sandbox/values.h"
#include "sim/frontends/lua/script.h"

/* As luaL_checkudata on the first argument, but quicker for knowing the class's metatable. */
void *check_object(lua_State *state, const char *class, const void *metatable);

enum option_type {
    OPTION_QUANTITY, /* a double */
    OPTION_WHOLE,    /* an int, from 0 */
    OPTION_CHOICE,   /* an int or enum */
    OPTION_FLAG,     /* a bool */
    OPTION_TEXT,     /* a const char *, good while the table is */
    OPTION_NUMBER,   /* a double, of any sign */
    OPTION_PEER,     /* an int, the runtime's number of a rank */
    OPTION_FABRIC,   /* an int */
    OPTION_OTHER,    /* allowed, and read by the caller */
};

struct option {
    const char *name; /* NULL ends a table */
    size_t offset;
    enum option_type type;
    enum dimension dimension;
    const char *const *choices;
};

#define OPTION(type, member, ...)                    \
    {                                                \
#member, offsetof(type, member), __VA_ARGS__ \
    }

/* Stores the entries of the table at `index`, which may be absent, in `record`. Any other key is an error. */
void read_options(lua_State *state, int index, const struct option *options, void *record);
