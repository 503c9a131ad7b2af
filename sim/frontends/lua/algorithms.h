/* The `algorithm` of a collective's call: a built-in one by name, or a user's own in Lua. docs/algorithms.md has the
 * language. */
#pragma once

#include "sim/frontends/lua/script.h"

void open_algorithms(lua_State *state);

/* Sets the algorithm of a collective whose operation and root are known, from the value at `index`. A user's is written
 * out and checked when it is first met with that group, operation and root. Those of one name that write out the same
 * sends are the same algorithm, and last as long as the script. */
void check_algorithm(lua_State *state, int index, const struct group *group, struct collective *collective);
