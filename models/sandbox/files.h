/* The `files` library, through which a script reads the files that its user has named, and no others. */
#pragma once

#include "models/sandbox/sandbox.h"

void open_files(lua_State *state);

/* Lets the script read the file. It is read now and once, so every rank sees the text that the sandbox's checksum
 * covers. */
bool files_grant(lua_State *state, const char *path, GError **error);

/* Pushes the text of a file that the script may read. Otherwise false, and nil. */
bool files_push_text(lua_State *state, const char *path);

/* Whether a message begins with a granted path and a colon, and so has said where the fault is. Raises no error. */
bool files_at_fault(const struct sandbox *sandbox, const char *message);
