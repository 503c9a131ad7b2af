#include "models/sandbox/sandbox.h"

#include <lualib.h>
#include <stdlib.h>
#include <string.h>

#include "models/base/text_file.h"
#include "models/sandbox/declarations.h"
#include "models/sandbox/files.h"

enum { MEMORY = 1 << 30 };

extern const struct stock_file sandbox_files[];

void *sandbox_allocate(void *data, void *block, size_t old_size, size_t size)
{
    struct sandbox *sandbox = data;
    size_t after = sandbox->memory + size - (block ? old_size : 0);
    void *moved = NULL;
    if (size == 0)
        free(block);
    else if ((after > sandbox->memory && after > sandbox->memory_limit) || !(moved = realloc(block, size)))
        return NULL;
    sandbox->memory = after;
    return moved;
}

void sandbox_start(struct sandbox *sandbox)
{
    sandbox->memory_limit = MEMORY;
    sandbox->failure = ERROR_BAD_INPUT;
    sandbox->blocks = g_ptr_array_new_with_free_func(g_free);
    sandbox->checksum = g_checksum_new(G_CHECKSUM_SHA256);
    sandbox->tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    watchdog_start(&sandbox->watchdog, sandbox->path);
    sandbox->state = lua_newstate(sandbox_allocate, sandbox);
    INVARIANT(sandbox->state);
    sandbox->thread = lua_newthread(sandbox->state);
}

void sandbox_clear(struct sandbox *sandbox)
{
    watchdog_stop(&sandbox->watchdog);
    lua_close(sandbox->state);
    g_checksum_free(sandbox->checksum);
    g_hash_table_unref(sandbox->tried);
    g_ptr_array_unref(sandbox->blocks);
}

/* The step has a thread of its own, whose stack outlives an error for error_of. */
bool sandbox_call(struct sandbox *sandbox, lua_CFunction step, void *argument, GError **error)
{
    int results = 0;
    lua_State *thread = sandbox->thread;
    lua_settop(thread, 0);
    lua_pushcfunction(thread, step);
    lua_pushlightuserdata(thread, argument);
    struct watchdog *outer = watchdog_enter(&sandbox->watchdog, thread);
    int status = lua_resume(thread, sandbox->state, 1, &results);
    watchdog_leave(&sandbox->watchdog, outer);
    if (status != LUA_OK)
        sandbox->complaint = error_of(thread, status, -1);
    if (!sandbox->complaint)
        return true;
    g_propagate_error(error, g_steal_pointer(&sandbox->complaint));
    return false;
}

const char *sandbox_checksum(const struct sandbox *sandbox)
{
    g_autoptr(GChecksum) so_far = g_checksum_copy(sandbox->checksum);
    return g_intern_string(g_checksum_get_string(so_far));
}

void sandbox_load(lua_State *state, const char *path, const char *text, bool is_stock)
{
    struct sandbox *sandbox = sandbox_of(state);
    g_checksum_update(sandbox->checksum, (const guchar *)text, is_stock ? 0 : -1);
    sandbox->files++;
    const char *name = lua_pushfstring(state, "@%s", path);
    text += g_str_has_prefix(text, "#!") ? strcspn(text, "\n") : 0;
    if (luaL_loadbufferx(state, text, strlen(text), name, "t") != LUA_OK)
        lua_error(state);
    lua_remove(state, -2);
}

static void record_file(struct sandbox *sandbox, const char *path, const char *text)
{
    g_hash_table_insert(sandbox->tried, g_strdup(path),
                        text ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1) : g_strdup(""));
}

/* A file beside the script, and else a stock library. Pushes its chunk. */
static void find_library(lua_State *state, const char *name)
{
    if (!g_regex_match_simple("^[\\w-]+(\\.[\\w-]+)*$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        raise_message(state, "require takes a name such as \"halo\" or \"lib.halo\", not '%.200s'", name);
    if (sandbox_of(state)->is_sealed)
        raise_message(state, "it is too late to require '%.200s'; do so at the top of the file", name);
    const char *own = sandbox_of(state)->path, *slash = strrchr(own, '/');
    lua_pushlstring(state, own, slash ? slash + 1 - own : 0);
    luaL_gsub(state, name, ".", "/");
    lua_pushliteral(state, ".lua");
    lua_concat(state, 3);
    const char *path = lua_tostring(state, -1);
    const struct stock_file *stock = stock_find(sandbox_of(state)->libraries, name);
    if (stock && (sandbox_of(state)->is_stock || g_str_equal(path, own) || !g_file_test(path, G_FILE_TEST_EXISTS))) {
        if (!sandbox_of(state)->is_stock && !g_str_equal(path, own))
            record_file(sandbox_of(state), path, NULL);
        sandbox_load(state, stock->path, stock->text, true);
        return;
    }
    GError *error = NULL;
    char *text = text_file_read(path, SCRIPT_BYTES, &error);
    record_file(sandbox_of(state), path, text);
    if (!text)
        raise_error(state, error);
    g_ptr_array_add(sandbox_of(state)->blocks, text);
    sandbox_load(state, path, text, false);
}

static int require(lua_State *state)
{
    const char *name = luaL_checkstring(state, 1);
    if (lua_getfield(state, lua_upvalueindex(1), name) == LUA_TLIGHTUSERDATA)
        raise_message(state, "'%.200s' requires itself", name);
    if (!lua_isnil(state, -1))
        return 1;
    find_library(state, name);
    lua_pushlightuserdata(state, NULL);
    lua_setfield(state, lua_upvalueindex(1), name);
    lua_call(state, 0, 1);
    if (lua_isnil(state, -1))
        lua_pushboolean(state, true);
    lua_pushvalue(state, -1);
    lua_setfield(state, lua_upvalueindex(1), name);
    return 1;
}

enum { MOST_HELD_BYTES = 16 << 20 };

/* Standard output is the report's. */
static void write_output(lua_State *state, const char *text)
{
    GString **place = sandbox_of(state)->held_output, *held = place ? *place : NULL;
    if (!held) {
        g_printerr("%s", text);
    } else if (g_string_append(held, text)->len > MOST_HELD_BYTES) {
        g_printerr("%s", held->str);
        g_string_truncate(held, 0);
    }
}

static int print(lua_State *state)
{
    int count = lua_gettop(state);
    for (int i = 1; i <= count; i++) {
        write_output(state, i > 1 ? "\t" : "");
        write_output(state, luaL_tolstring(state, i, NULL));
        lua_pop(state, 1);
    }
    write_output(state, "\n");
    return 0;
}

static int refuse_global(lua_State *state)
{
    static const char *const barred[] = {"io",       "os",     "debug",  "package",        "coroutine", "load",
                                         "loadfile", "dofile", "xpcall", "collectgarbage", NULL};
    const char *name = luaL_tolstring(state, 2, NULL);
    if (g_strv_contains(barred, name))
        raise_message(state, "'%s' is not available: a %s runs in a sandbox, and takes its input as parameters", name,
                      sandbox_of(state)->noun);
    return 0;
}

static int refuse_method(lua_State *state)
{
    raise_unknown_key(state, lua_tostring(state, lua_upvalueindex(1)), luaL_tolstring(state, 2, NULL), 1);
}

const void *class_add(lua_State *state, const char *class, const luaL_Reg *methods)
{
    if (luaL_newmetatable(state, class)) {
        lua_pushstring(state, class);
        lua_setfield(state, -2, "__metatable");
        lua_newtable(state);
        lua_newtable(state);
        lua_pushfstring(state, "member of %s:", class);
        lua_pushcclosure(state, refuse_method, 1);
        lua_setfield(state, -2, "__index");
        lua_setmetatable(state, -2);
        lua_setfield(state, -2, "__index");
    }
    lua_getfield(state, -1, "__index");
    luaL_setfuncs(state, methods, 0);
    const void *metatable = lua_topointer(state, -2);
    lua_pop(state, 2);
    return metatable;
}

void sandbox_open(lua_State *state)
{
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++) {
        luaL_requiref(state, libraries[i].name, libraries[i].func, true);
        lua_pop(state, 1);
    }
    lua_register(state, "print", print);
    lua_newtable(state);
    lua_pushcclosure(state, require, 1);
    lua_setglobal(state, "require");
    open_files(state);
    open_units(state);
    sandbox_load(state, "sandbox", sandbox_files[0].text, true);
    lua_call(state, 0, 0);
    sandbox_of(state)->files = 0;

    lua_pushglobaltable(state);
    lua_newtable(state);
    lua_pushcfunction(state, refuse_global);
    lua_setfield(state, -2, "__index");
    lua_setmetatable(state, -2);
    lua_pop(state, 1);
}

void sandbox_watch_globals(lua_State *state, lua_CFunction setter)
{
    lua_pushglobaltable(state);
    lua_getmetatable(state, -1);
    lua_pushcfunction(state, setter);
    lua_setfield(state, -2, "__newindex");
    lua_pop(state, 2);
}
