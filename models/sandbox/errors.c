/* Errors on their way into Lua and out again. */
#include <string.h>

#include "models/base/quantity.h"
#include "models/base/text_order.h"
#include "models/sandbox/files.h"

static _Noreturn void raise_at_level(lua_State *state, GError *error, int level)
{
    char message[1024];
    g_strlcpy(message, error->message, sizeof message);
    sandbox_of(state)->failure = error->code;
    g_error_free(error);
    luaL_where(state, level);
    lua_pushstring(state, message);
    lua_concat(state, 2);
    lua_error(state);
    g_assert_not_reached();
}

void raise_error(lua_State *state, GError *error) { raise_at_level(state, error, 1); }

/* Level 0 is the C function itself, which has no line. */
void raise_refusal(lua_State *state, GError *error) { raise_at_level(state, error, 0); }

void raise_message(lua_State *state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    GError *error = g_error_new_valist(RACKCAST_ERROR, ERROR_BAD_INPUT, format, arguments);
    va_end(arguments);
    raise_error(state, error);
}

void raise_unknown_key(lua_State *state, const char *what, const char *name, int index)
{
    index = lua_absindex(state, index);
    GPtrArray *known = g_ptr_array_new();
    for (lua_pushnil(state); lua_next(state, index); lua_pop(state, 1))
        if (lua_type(state, -2) == LUA_TSTRING)
            g_ptr_array_add(known, (char *)lua_tostring(state, -2));
    g_ptr_array_sort(known, by_text);
    GError *error = NULL;
    error_unknown(&error, what, name, known);
    g_ptr_array_unref(known);
    raise_error(state, error);
}

/* The innermost line of the script's own file that is on the stack, or 0. */
static int own_line(lua_State *thread)
{
    lua_Debug frame;
    for (int level = 0; level < LUAI_MAXSTACK / 1000 && lua_getstack(thread, level, &frame); level++)
        if (lua_getinfo(thread, "Sl", &frame) && frame.currentline > 0 &&
            g_str_equal(frame.source + 1, sandbox_of(thread)->path))
            return frame.currentline;
    return 0;
}

GError *error_of(lua_State *thread, int status, int rank)
{
    const struct sandbox *sandbox = sandbox_of(thread);
    g_autoptr(GString) text =
        g_string_new(lua_type(thread, -1) == LUA_TSTRING ? lua_tostring(thread, -1) : "error() was given no message");
    if (status == LUA_ERRMEM)
        g_string_printf(text, "the script needs more than %s of memory; does a table grow without end?",
                        quantity_text((double)sandbox->memory_limit, BYTES).text);
    /* Lua shortens a long path from the front. */
    char *colon = strchr(text->str, ':');
    if (colon && g_str_has_prefix(text->str, "...") && (size_t)(colon - text->str) < strlen(sandbox->path) &&
        strncmp(text->str + 3, sandbox->path + strlen(sandbox->path) - (colon - text->str - 3),
                colon - text->str - 3) == 0)
        g_string_prepend(g_string_erase(text, 0, colon - text->str), sandbox->path);

    int line = own_line(thread);
    /* A stock script's own refusal is about the user's words, and its lines would mean nothing to them. */
    bool is_refusal = sandbox->is_stock && status == LUA_ERRRUN &&
                      !g_regex_match_simple("^\\S+\\.lua:\\d+:", text->str, G_REGEX_RAW, 0);
    if (!is_refusal && !g_str_has_prefix(text->str, sandbox->path) && !files_at_fault(sandbox, text->str)) {
        g_autofree char *place =
            line ? g_strdup_printf("%s:%d: ", sandbox->path, line) : g_strconcat(sandbox->path, ": ", NULL);
        g_string_prepend(text, place);
    }
    if (rank >= 0)
        g_string_append_printf(text, " (rank %d)", rank);
    return g_error_new_literal(RACKCAST_ERROR, sandbox->failure, text->str);
}
