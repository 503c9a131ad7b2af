/* Kernels that are described once and queued as one operation. */
#pragma once

#include <lua.h>

void open_sequences(lua_State *state);
