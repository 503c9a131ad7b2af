#include "models/sandbox/files.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "models/base/sheet.h"
#include "models/base/text_file.h"
#include "models/sandbox/values.h"

enum { FILE_BYTES = 16 << 20 };

/* Every double from here on is whole, whatever was written. */
#define INEXACT_FROM 0x1p53

/* Its address is the registry's key to a table from each granted path to its text. */
static const char granted;

bool files_grant(lua_State *state, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return bad_input(error, "%s is a folder; give the path of a file in it", path);
    char *text = text_file_read(path, FILE_BYTES, error);
    if (!text)
        return false;
    g_ptr_array_add(sandbox_of(state)->blocks, text);
    unify_line_ends(text);
    /* The NUL marks where one file ends and the next begins. */
    g_checksum_update(sandbox_of(state)->checksum, (const guchar *)text, (gssize)strlen(text) + 1);
    lua_rawgetp(state, LUA_REGISTRYINDEX, &granted);
    lua_pushstring(state, text);
    lua_setfield(state, -2, path);
    lua_pop(state, 1);
    return true;
}

bool files_at_fault(const struct sandbox *sandbox, const char *message)
{
    lua_State *state = sandbox->state;
    bool found = false;
    if (lua_rawgetp(state, LUA_REGISTRYINDEX, &granted) == LUA_TTABLE)
        for (lua_pushnil(state); lua_next(state, -2); lua_pop(state, 1))
            found |= g_str_has_prefix(message, lua_tostring(state, -2)) && message[lua_rawlen(state, -2)] == ':';
    lua_pop(state, 1);
    return found;
}

bool files_push_text(lua_State *state, const char *path)
{
    lua_rawgetp(state, LUA_REGISTRYINDEX, &granted);
    bool found = lua_getfield(state, -1, path) != LUA_TNIL;
    lua_remove(state, -2);
    return found;
}

static int read_text(lua_State *state)
{
    const char *path = luaL_checkstring(state, 1);
    lua_rawgetp(state, LUA_REGISTRYINDEX, &granted);
    lua_pushvalue(state, 1);
    if (lua_rawget(state, -2) == LUA_TNIL)
        raise_message(state,
                      "cannot read '%.200s': a %s reads only a path that the user gave to a parameter of type "
                      "\"file\"",
                      path, sandbox_of(state)->noun);
    return 1;
}

static void push_real(lua_State *state, double value)
{
    if (value == floor(value) && fabs(value) < INEXACT_FROM)
        lua_pushinteger(state, (lua_Integer)value);
    else
        lua_pushnumber(state, value);
}

/* `null` is the index of the value that stands for JSON's. */
static void push_json(lua_State *state, json_t *value, int null)
{
    const char *key = NULL;
    json_t *member = NULL;
    luaL_checkstack(state, 2, "the JSON is nested too deeply");
    if (json_is_object(value)) {
        lua_newtable(state);
        json_object_foreach(value, key, member)
        {
            push_json(state, member, null);
            lua_setfield(state, -2, key);
        }
    } else if (json_is_array(value)) {
        lua_createtable(state, (int)json_array_size(value), 0);
        for (size_t i = 0; i < json_array_size(value); i++) {
            push_json(state, json_array_get(value, i), null);
            lua_rawseti(state, -2, (lua_Integer)i + 1);
        }
    } else if (json_is_string(value)) {
        lua_pushstring(state, json_string_value(value));
    } else if (json_is_integer(value)) {
        lua_pushinteger(state, json_integer_value(value));
    } else if (json_is_real(value)) {
        push_real(state, json_real_value(value));
    } else if (json_is_boolean(value)) {
        lua_pushboolean(state, json_is_true(value));
    } else {
        lua_pushvalue(state, null);
    }
}

static int convert_json(lua_State *state)
{
    push_json(state, lua_touserdata(state, 1), 2);
    return 1;
}

static int read_json(lua_State *state)
{
    enum { PATH = 1, NULL_VALUE };
    lua_settop(state, NULL_VALUE);
    read_text(state);
    json_error_t fault;
    json_t *root = json_loads(lua_tostring(state, -1), JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    if (!root) {
        sandbox_of(state)->failure = ERROR_BAD_INPUT;
        lua_pushfstring(state, "%s:%d: not valid JSON: %s", lua_tostring(state, PATH), fault.line, fault.text);
        return lua_error(state);
    }
    /* Protected, so that the tree is freed even if the script's memory runs out. */
    lua_pushcfunction(state, convert_json);
    lua_pushlightuserdata(state, root);
    lua_pushvalue(state, NULL_VALUE);
    int status = lua_pcall(state, 2, 1, 0);
    json_decref(root);
    return status == LUA_OK ? 1 : lua_error(state);
}

enum cell_type { CELL_TEXT, CELL_NUMBER, CELL_COUNT };
enum { MOST_COLUMNS = 64 };

struct table_reading {
    const char *columns[MOST_COLUMNS + 1];
    enum cell_type types[MOST_COLUMNS];
    struct sheet *sheet;
    GError *fault;
};

static bool push_cell(lua_State *state, struct table_reading *reading, int row, int column)
{
    const char *name = reading->columns[column], *text = sheet_text(reading->sheet, row, name);
    enum cell_type type = reading->types[column];
    double value = 0;
    if (!text || type == CELL_TEXT)
        lua_pushstring(state, text);
    else if (!(type == CELL_COUNT ? sheet_whole_number : sheet_number)(reading->sheet, row, name, &value,
                                                                       &reading->fault))
        return false;
    else if (type == CELL_COUNT && value < INEXACT_FROM)
        lua_pushinteger(state, (lua_Integer)value);
    else
        lua_pushnumber(state, value);
    return true;
}

static int convert_sheet(lua_State *state)
{
    struct table_reading *reading = lua_touserdata(state, 1);
    lua_newtable(state);
    for (int row = 0; row < sheet_rows(reading->sheet); row++) {
        lua_newtable(state);
        lua_pushinteger(state, sheet_line(reading->sheet, row));
        lua_setfield(state, -2, "line");
        for (int column = 0; reading->columns[column]; column++) {
            if (!push_cell(state, reading, row, column))
                return 0;
            lua_setfield(state, -2, reading->columns[column]);
        }
        lua_rawseti(state, -2, row + 1);
    }
    return 1;
}

static int read_csv(lua_State *state)
{
    enum { PATH = 1, COLUMNS, TEXT };
    static const char *const cell_types[] = {"text", "number", "count", NULL};
    struct table_reading reading = {0};
    luaL_checktype(state, COLUMNS, LUA_TTABLE);
    lua_settop(state, COLUMNS);
    read_text(state);
    lua_replace(state, TEXT);
    lua_settop(state, TEXT);
    for (int count = 0; lua_rawgeti(state, COLUMNS, count + 1) != LUA_TNIL; count++, lua_settop(state, TEXT)) {
        if (count == MOST_COLUMNS || !lua_istable(state, -1) || lua_rawgeti(state, TEXT + 1, 1) != LUA_TSTRING)
            raise_message(state, "the columns are a list of up to %d pairs, such as { \"time_s\", \"number\" }",
                          MOST_COLUMNS);
        reading.columns[count] = lua_tostring(state, -1);
        lua_rawgeti(state, TEXT + 1, 2);
        reading.types[count] = check_choice(state, lua_gettop(state), cell_types, "type of a column");
    }
    reading.sheet = sheet_parse(lua_tostring(state, PATH), lua_tostring(state, TEXT), reading.columns, &reading.fault);
    /* Protected, so that the sheet is freed even if the script's memory runs out. */
    lua_pushcfunction(state, convert_sheet);
    lua_pushlightuserdata(state, &reading);
    int status = reading.sheet ? lua_pcall(state, 1, 1, 0) : LUA_OK;
    g_clear_pointer(&reading.sheet, sheet_free);
    if (reading.fault)
        raise_refusal(state, reading.fault);
    return status == LUA_OK ? 1 : lua_error(state);
}

void open_files(lua_State *state)
{
    static const luaL_Reg functions[] = {{"text", read_text}, {"json", read_json}, {"csv", read_csv}, {0}};
    lua_newtable(state);
    lua_rawsetp(state, LUA_REGISTRYINDEX, &granted);
    luaL_newlib(state, functions);
    lua_setglobal(state, "files");
}
