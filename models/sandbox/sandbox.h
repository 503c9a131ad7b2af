/* A Lua state for a user's script, be it a scenario or a topology. It has a cap on memory and a watchdog, repeats
 * itself from run to run, and has no way to the shell or to files but `require` and `files`.
 *
 * A Lua error leaves a C function by longjmp, so code that Lua calls holds nothing that needs freeing across a call
 * that may raise one. Scratch memory is Lua's own. */
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "models/base/error.h"
#include "models/base/stock.h"
#include "models/sandbox/watchdog.h"

enum { SCRIPT_BYTES = 16 << 20 };

struct sandbox {
    /* Given before sandbox_start. */
    const char *path; /* interned */
    const char *noun; /* what the script is, such as "scenario" */
    bool is_stock;
    const struct stock_file *libraries; /* that `require` finds besides the files beside the script */

    GString **held_output; /* where this points to a string, `print` adds to that; may be NULL */

    lua_State *state, *thread; /* sandbox_call runs on the second */
    size_t memory, memory_limit;
    struct watchdog watchdog;
    enum error_code failure; /* of the error being raised */
    GError *complaint;       /* about a parameter's value, for which no line is at fault */
    GPtrArray *blocks;       /* memory to free at the end */

    int files;           /* how many the script has loaded */
    GChecksum *checksum; /* of the user's files among them */
    GHashTable *tried;   /* each path that `require` has tried, to the SHA-256 of its text, or to "" if it had none */
    bool is_sealed;      /* the checksum has been taken, so `require` loads no more */
};

/* The sandbox must not move until it is cleared. */
void sandbox_start(struct sandbox *sandbox);
void sandbox_clear(struct sandbox *sandbox);

/* The state's lua_Alloc, for one that stands in front of it. Both take the sandbox as their data. */
void *sandbox_allocate(void *data, void *block, size_t old_size, size_t size);

static inline struct sandbox *sandbox_of(lua_State *state)
{
    void *sandbox = NULL;
    lua_getallocf(state, &sandbox);
    return sandbox;
}

/* Runs `step` under the watchdog, with `argument` as a light userdata at index 1, and catches its error. After one, the
 * sandbox takes no more calls. */
bool sandbox_call(struct sandbox *sandbox, lua_CFunction step, void *argument, GError **error);

/* The checksum of the user's files that the script has read so far; interned. */
const char *sandbox_checksum(const struct sandbox *sandbox);

/* For steps. sandbox_open gives the state its libraries, and sandbox_load pushes a file's chunk. */
void sandbox_open(lua_State *state);
void sandbox_load(lua_State *state, const char *path, const char *text, bool is_stock);

/* Has `setter` called, as __newindex, for each new global. */
void sandbox_watch_globals(lua_State *state, lua_CFunction setter);

/* Adds methods to the class's table, in which an unknown name is an error. Returns the address of its metatable. */
const void *class_add(lua_State *state, const char *class, const luaL_Reg *methods);

/* Raises the error as Lua's, at the calling line, and frees it. */
_Noreturn void raise_error(lua_State *state, GError *error);

/* The same where the caller's line is not at fault, but the user's input. */
_Noreturn void raise_refusal(lua_State *state, GError *error);

_Noreturn void raise_message(lua_State *state, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Raises an error that suggests one of the string keys of the table at `index`. */
_Noreturn void raise_unknown_key(lua_State *state, const char *what, const char *name, int index);

/* The error on top of a failed thread's stack, with where the user's own file called it and, unless it is negative,
 * the rank. The caller owns it. */
GError *error_of(lua_State *thread, int status, int rank);
