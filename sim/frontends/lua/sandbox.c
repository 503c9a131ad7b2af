/* A Lua state with a cap on memory, and no way to the shell or to files but `require` and `files`. */
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

#include "models/base/stock.h"
#include "models/base/text_file.h"
#include "sim/frontends/lua/files.h"

enum { LIBRARY_BYTES = 16 << 20 };

extern const struct stock_file stock_libraries[], sandbox_files[];

static void *allocate(void *data, void *block, size_t old_size, size_t size)
{
    struct script *script = data;
    size_t after = script->memory + size - (block ? old_size : 0);
    void *moved = NULL;
    if (G_UNLIKELY(script->noting))
        working_set_remove(script->noting, block);
    if (size == 0)
        free(block);
    else if ((after > script->memory && after > script->memory_limit) || !(moved = realloc(block, size)))
        return NULL;
    script->memory = after;
    if (G_UNLIKELY(script->noting))
        working_set_add(script->noting, moved, size);
    return moved;
}

void sandbox_create(struct script *script)
{
    script->state = lua_newstate(allocate, script);
    INVARIANT(script->state);
    *(struct fiber **)lua_getextraspace(script->state) = &script->outside;
    script->outside = (struct fiber){script, .thread = lua_newthread(script->state)};
}

void sandbox_load(lua_State *state, const char *path, const char *text, bool is_stock)
{
    struct script *script = script_of(state);
    files_add_to_checksum(script, text, is_stock ? 0 : strlen(text));
    script->files++;
    const char *name = lua_pushfstring(state, "@%s", path);
    text += g_str_has_prefix(text, "#!") ? strcspn(text, "\n") : 0;
    if (luaL_loadbufferx(state, text, strlen(text), name, "t") != LUA_OK)
        lua_error(state);
    lua_remove(state, -2);
}

static void record_file(struct script *script, const char *path, const char *text)
{
    g_hash_table_insert(script->workload.files, g_strdup(path),
                        text ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1) : g_strdup(""));
}

/* A file beside the scenario, and else a stock library. Pushes its chunk. */
static void find_library(lua_State *state, const char *name)
{
    if (!g_regex_match_simple("^[\\w-]+(\\.[\\w-]+)*$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        raise_message(state, "require takes a name such as \"halo\" or \"lib.halo\", not '%.200s'", name);
    const char *own = script_of(state)->path, *slash = strrchr(own, '/');
    lua_pushlstring(state, own, slash ? slash + 1 - own : 0);
    luaL_gsub(state, name, ".", "/");
    lua_pushliteral(state, ".lua");
    lua_concat(state, 3);
    const char *path = lua_tostring(state, -1);
    const struct stock_file *stock = stock_find(stock_libraries, name);
    if (stock && (script_of(state)->is_stock || g_str_equal(path, own) || !g_file_test(path, G_FILE_TEST_EXISTS))) {
        if (!script_of(state)->is_stock && !g_str_equal(path, own))
            record_file(script_of(state), path, NULL);
        sandbox_load(state, stock->path, stock->text, true);
        return;
    }
    GError *error = NULL;
    char *text = text_file_read(path, LIBRARY_BYTES, &error);
    record_file(script_of(state), path, text);
    if (!text)
        raise_error(state, error);
    g_ptr_array_add(script_of(state)->blocks, text);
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

/* Standard output is the report's. */
static int print(lua_State *state)
{
    int count = lua_gettop(state);
    for (int i = 1; i <= count; i++) {
        g_printerr("%s%s", i > 1 ? "\t" : "", luaL_tolstring(state, i, NULL));
        lua_pop(state, 1);
    }
    g_printerr("\n");
    return 0;
}

static int refuse_global(lua_State *state)
{
    static const char *const barred[] = {"io",       "os",     "debug",  "package",        "coroutine", "load",
                                         "loadfile", "dofile", "xpcall", "collectgarbage", NULL};
    const char *name = luaL_tolstring(state, 2, NULL);
    if (g_strv_contains(barred, name))
        raise_message(state, "'%s' is not available: scenarios run in a sandbox, and take their input as parameters",
                      name);
    return 0;
}

/* All ranks run in one Lua state, so a forgotten `local` would pass values between them. */
static int add_global(lua_State *state)
{
    lua_Debug writer;
    if (fiber_of(state)->task && lua_getstack(state, 1, &writer) && lua_getinfo(state, "S", &writer) &&
        !g_str_equal(writer.what, "main"))
        raise_message(state, "'%.200s' would be a global, which all ranks share; declare it local",
                      luaL_tolstring(state, 2, NULL));
    lua_rawset(state, 1);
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
    sandbox_load(state, "sandbox", sandbox_files[0].text, true);
    lua_call(state, 0, 0);
    script_of(state)->files = 0;

    lua_pushglobaltable(state);
    lua_newtable(state);
    lua_pushcfunction(state, refuse_global);
    lua_setfield(state, -2, "__index");
    lua_pushcfunction(state, add_global);
    lua_setfield(state, -2, "__newindex");
    lua_setmetatable(state, -2);
    lua_pop(state, 1);
}
