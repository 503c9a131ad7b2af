/* A script's `params`, and the `units` library. */
#pragma once

#include "models/base/settings.h"
#include "models/sandbox/sandbox.h"

/* Where a script's parameters go. */
struct declaring {
    struct settings *settings;
    enum scope scope;
    /* Declares one in place of settings_declare. May be NULL. */
    bool (*declare)(const struct declaring *declaring, struct parameter *parameter, GError **error);
    const void *data;
};

/* Declares the `params` of the table at `definition`, and pushes a table of their values, in which any other name is an
 * error. False, with the sandbox's complaint set, if a value will not do. */
bool push_parameters(lua_State *state, int definition, const struct declaring *declaring);

/* The number, string or boolean at `index` as a command line would have it, interned; NULL for nil. */
const char *setting_text(lua_State *state, int index);

void open_units(lua_State *state);
