/* The `files` library, through which a scenario reads the files that its user has named, and no others. */
#pragma once

#include "sim/frontends/lua/script.h"

void open_files(lua_State *state);

/* Lets the script read the file. It is read now and once, so every rank sees the text that the workload's checksum
 * covers. */
bool files_grant(lua_State *state, const char *path, GError **error);

/* Whether a message begins with a granted path and a colon, and so has said where the fault is. Raises no error. */
bool files_at_fault(const struct script *script, const char *message);

/* Adds the bytes to the workload's checksum, by which a sweep finds its kept points. */
void files_add_to_checksum(struct script *script, const char *bytes, size_t count);
