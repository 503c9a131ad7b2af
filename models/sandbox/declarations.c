#include "models/sandbox/declarations.h"

#include <math.h>
#include <string.h>

#include "models/sandbox/files.h"
#include "models/sandbox/values.h"

/* Types of parameter that are no quantity. Their values follow those of enum dimension. */
enum { TYPE_TEXT = DIMENSION_COUNT, TYPE_FLAG, TYPE_SHAPE, TYPE_FILE, TYPE_END };

#define USUAL_PRIOR_WIDTH 0.5

static int check_type(lua_State *state, int index)
{
    const char *names[TYPE_END + 1] = {
        [TYPE_TEXT] = "text", [TYPE_FLAG] = "flag", [TYPE_SHAPE] = "shape", [TYPE_FILE] = "file"};
    for (int i = 0; i < DIMENSION_COUNT; i++)
        names[i] = dimension_names[i];
    return check_choice(state, index, names, "type");
}

static int type_of_default(lua_State *state, int index)
{
    enum dimension dimension = NUMBER;
    if (lua_isboolean(state, index))
        return TYPE_FLAG;
    if (lua_type(state, index) == LUA_TNUMBER)
        return lua_isinteger(state, index) ? COUNT : NUMBER;
    return lua_isstring(state, index) && quantity_dimension(lua_tostring(state, index), &dimension) ? (int)dimension
                                                                                                    : TYPE_TEXT;
}

static const char *text_of(lua_State *state, int index, int type)
{
    if (lua_isnil(state, index))
        return NULL;
    if (lua_isboolean(state, index))
        return lua_toboolean(state, index) ? "yes" : "no";
    if (lua_type(state, index) == LUA_TNUMBER && type < DIMENSION_COUNT)
        return g_intern_string(quantity_literal(lua_tonumber(state, index), type, 15).text);
    if (!lua_isstring(state, index))
        raise_message(state, "a default is a number, a string or a boolean, not a %s", luaL_typename(state, index));
    return g_intern_string(luaL_tolstring(state, index, NULL));
}

const char *setting_text(lua_State *state, int index) { return text_of(state, index, NUMBER); }

static const char *choices_of(lua_State *state, int declaration)
{
    if (lua_getfield(state, declaration, "choices") == LUA_TNIL)
        return NULL;
    int list = lua_gettop(state);
    if (!lua_istable(state, list) || lua_rawlen(state, list) == 0)
        raise_message(state, "choices must be a list, such as { \"ring\", \"tree\" }");
    lua_pushliteral(state, "");
    for (lua_Integer i = 1; lua_rawgeti(state, list, i) != LUA_TNIL; i++) {
        lua_pushliteral(state, " ");
        lua_insert(state, -2);
        lua_concat(state, 3);
    }
    return g_intern_string(lua_tostring(state, -2) + 1);
}

static bool push_shape(lua_State *state, const char *text, GError **error)
{
    struct shape shape = {0};
    if (!shape_parse(text, &shape, error))
        return false;
    push_list(state, shape.sides, shape.count);
    return true;
}

static double quantity_at(lua_State *state, int table, const char *key, enum dimension dimension, double otherwise)
{
    return lua_getfield(state, table, key) == LUA_TNIL ? otherwise
                                                       : check_quantity(state, lua_gettop(state), dimension, key);
}

static bool push_quantity(lua_State *state, int declaration, enum dimension dimension, const char *text, GError **error)
{
    double value = 0, least = quantity_at(state, declaration, "min", dimension, 0),
           most = quantity_at(state, declaration, "max", dimension, INFINITY);
    if (!quantity_parse(text, dimension, &value, error))
        return false;
    if (value < least || value > most)
        return bad_input(error, "%.80s is out of range; it must be at %s %s", text, value < least ? "least" : "most",
                         quantity_text(value < least ? least : most, dimension).text);
    if (dimension == COUNT)
        lua_pushinteger(state, (lua_Integer)value);
    else
        lua_pushnumber(state, value);
    return true;
}

static bool push_value(lua_State *state, int declaration, int type, const char *text, GError **error)
{
    static const char *const flags[] = {"no", "yes", "false", "true", "0", "1", "off", "on", NULL};
    if (type == TYPE_SHAPE)
        return push_shape(state, text, error);
    if (type < DIMENSION_COUNT)
        return push_quantity(state, declaration, type, text, error);
    int flag = type == TYPE_FLAG ? choose("value", text, flags, error) : 0;
    if (type == TYPE_FLAG)
        lua_pushboolean(state, flag % 2);
    else
        lua_pushstring(state, text);
    return flag >= 0;
}

static void check_declaration(lua_State *state, const char *name, int declaration)
{
    static const char *const keys[] = {"type", "choices", "min", "max", "fit", "names_software", "label_beside", NULL};
    if (settings_name_is_reserved(name) || !g_regex_match_simple("^\\w+$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        raise_message(state, "a parameter cannot be called '%.80s': the name is reserved, or not a plain word", name);
    if (!lua_istable(state, declaration))
        raise_message(state, "parameter '%s' is declared as { default, \"help\" }", name);
    for (lua_pushnil(state); lua_next(state, declaration); lua_pop(state, 1))
        if (lua_type(state, -2) == LUA_TSTRING)
            check_choice(state, -2, keys, "key of a parameter");
}

static struct fit_range fit_range_of(lua_State *state, const char *name, int declaration, int type)
{
    if (lua_getfield(state, declaration, "fit") == LUA_TNIL)
        return (struct fit_range){0};
    int fit = lua_gettop(state);
    if (!lua_istable(state, fit))
        raise_message(state, "the fit of '%s' is a table such as { min = 0.5, max = 2, width = 0.2 }", name);
    if (type == COUNT || type >= DIMENSION_COUNT)
        raise_message(
            state, "'%s' cannot be fitted, as it is a whole number or no quantity; give it a type such as \"number\"",
            name);
    check_keys(state, fit, (const char *const[]){"min", "max", "width", NULL}, "key of a fit");
    double least = quantity_at(state, declaration, "min", type, 0),
           most = quantity_at(state, declaration, "max", type, INFINITY);
    struct fit_range range = {quantity_at(state, fit, "width", NUMBER, USUAL_PRIOR_WIDTH), .dimension = type};
    range.least = quantity_at(state, fit, "min", type, least);
    range.most = quantity_at(state, fit, "max", type, most);
    if (isinf(range.most) || range.least >= range.most || range.least < least || range.most > most)
        raise_message(state, "the fit of '%s' needs a max above its min, and both within the parameter's own", name);
    if (range.width < 0.001 || range.width > 10)
        raise_message(state, "the width of the fit of '%s' is in the logarithm, from 0.001 to 10; 0.1 is about 10 %%",
                      name);
    return range;
}

/* What only calibration asks of a parameter. */
static void read_calibration_keys(lua_State *state, int declaration, int type, struct parameter *parameter)
{
    parameter->fit = fit_range_of(state, parameter->name, declaration, type);
    lua_getfield(state, declaration, "names_software");
    parameter->names_software = lua_toboolean(state, -1);
    if (lua_getfield(state, declaration, "label_beside") != LUA_TNIL)
        parameter->label_beside = g_intern_string(check_text(state, -1, "label_beside"));
    bool has_any = parameter->fit.width > 0 || parameter->names_software || parameter->label_beside;
    if (has_any && parameter->scope != SCOPE_SCENARIO)
        raise_message(state, "'%s': fit, names_software and label_beside are for a scenario's parameters",
                      parameter->name);
    if (parameter->names_software && parameter->fit.width > 0)
        raise_message(state, "'%s' cannot both name the software and be fitted", parameter->name);
}

static bool has_derived_default(lua_State *state, int declaration)
{
    return lua_istable(state, declaration) && lua_rawgeti(state, declaration, 1) == LUA_TFUNCTION;
}

/* Pushes the default. One that is a function gets the table at `values`. */
static void push_default(lua_State *state, const char *name, int declaration, int values)
{
    if (!has_derived_default(state, declaration))
        return;
    if (lua_getfield(state, declaration, "type") == LUA_TNIL)
        raise_message(state, "parameter '%s' needs a type, as its default is a function", name);
    lua_pop(state, 1);
    lua_pushvalue(state, values);
    lua_call(state, 1, 1);
}

/* Leaves the value, or nil, on top of the stack. The user's own mistake goes to *error, since no line is at fault. */
static bool declare_one(lua_State *state, const struct declaring *declaring, const char *name, int declaration,
                        int values, GError **error)
{
    check_declaration(state, name, declaration);
    push_default(state, name, declaration, values);
    int fallback = lua_gettop(state);
    int type =
        lua_getfield(state, declaration, "type") == LUA_TNIL ? type_of_default(state, fallback) : check_type(state, -1);
    lua_rawgeti(state, declaration, 2);
    struct parameter parameter = {name, g_intern_string(lua_tostring(state, -1)), .scope = declaring->scope};
    parameter.choices = choices_of(state, declaration);
    parameter.fallback = text_of(state, fallback, type);
    parameter.fallback_is_derived = has_derived_default(state, declaration);
    parameter.takes_file = type == TYPE_FILE;
    read_calibration_keys(state, declaration, type, &parameter);
    if (declaring->declare ? !declaring->declare(declaring, &parameter, error)
                           : !settings_declare(declaring->settings, &parameter, error))
        return false;
    lua_pushnil(state);
    if ((!parameter.names_file || files_grant(state, parameter.value, error)) &&
        (!parameter.value || push_value(state, declaration, type, parameter.value, error)))
        return true;
    g_prefix_error(error, parameter.given ? "%s: " : "the default of %s: ", name);
    return false;
}

static int refuse_parameter(lua_State *state)
{
    lua_pushvalue(state, 2);
    if (lua_rawget(state, lua_upvalueindex(1)) == LUA_TNIL)
        raise_unknown_key(state, "parameter", luaL_tolstring(state, 2, NULL), lua_upvalueindex(1));
    return 0;
}

/* Declares those whose default is a function, or the others. The table of values lies just above `declared`. */
static bool declare_all(lua_State *state, int declared, const struct declaring *declaring, bool derived)
{
    enum { STACK_ROOM = 40 };
    int values = declared + 1, next = declared + 2;
    luaL_checkstack(state, STACK_ROOM, NULL);
    lua_getglobal(state, "pairs");
    lua_pushvalue(state, declared);
    lua_call(state, 1, 1);
    for (;; lua_settop(state, next)) {
        lua_pushvalue(state, next);
        lua_call(state, 0, 2);
        if (lua_isnil(state, next + 1))
            break;
        const char *name = luaL_checkstring(state, next + 1);
        if (has_derived_default(state, next + 2) != derived)
            continue;
        if (!declare_one(state, declaring, name, next + 2, values, &sandbox_of(state)->complaint))
            return false;
        lua_setfield(state, values, name);
    }
    lua_settop(state, values);
    return true;
}

bool push_parameters(lua_State *state, int definition, const struct declaring *declaring)
{
    int declared = lua_gettop(state) + 1, values = declared + 1;
    if (lua_getfield(state, definition, "params") == LUA_TNIL) {
        lua_pop(state, 1);
        lua_newtable(state);
    }
    lua_newtable(state);
    lua_newtable(state);
    lua_pushvalue(state, declared);
    lua_pushcclosure(state, refuse_parameter, 1);
    lua_setfield(state, -2, "__index");
    lua_setmetatable(state, values);
    if (!declare_all(state, declared, declaring, false) || !declare_all(state, declared, declaring, true))
        return false;
    lua_remove(state, declared);
    return true;
}

static int parse_units(lua_State *state)
{
    enum dimension dimension = NUMBER;
    if (!lua_isnoneornil(state, 2))
        dimension = check_choice(state, 2, dimension_names, "type");
    else if (lua_type(state, 1) == LUA_TSTRING)
        quantity_dimension(lua_tostring(state, 1), &dimension);
    lua_pushnumber(state, check_quantity(state, 1, dimension, "the quantity"));
    return 1;
}

static int format_units(lua_State *state)
{
    lua_pushstring(state,
                   quantity_text(luaL_checknumber(state, 1), check_choice(state, 2, dimension_names, "type")).text);
    return 1;
}

void open_units(lua_State *state)
{
    static const luaL_Reg functions[] = {{"parse", parse_units}, {"format", format_units}, {0}};
    luaL_newlib(state, functions);
    lua_setglobal(state, "units");
}
