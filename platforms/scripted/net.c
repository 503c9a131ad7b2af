/* The `net` that a topology's `wire` is given. NICs and switches are tables, so that a script can keep its own fields
 * in them, and cannot take a count or an index for one. */
#include <string.h>

#include "models/cluster/link_names.h"
#include "models/sandbox/values.h"
#include "models/topologies/listed.h"
#include "platforms/scripted/state.h"

enum { MOST_SWITCHES = 1 << 18, MOST_SCRIPTED_CABLES = 1 << 22, LONGEST_NAME = 64 };

#define NET "net"
#define SWITCH_NAMES "rackcast.switch_names"

const char *vertex_name(const struct topology_script *script, int vertex)
{
    g_autofree char *name = cluster_vertex_name(script->cluster, script->fabric, vertex);
    return g_intern_string(name);
}

/* Makes the table on top of the stack stand for a vertex. */
static void enrol(lua_State *state, int vertex)
{
    push_kept(state, KEPT_VERTICES);
    lua_pushvalue(state, -2);
    lua_pushinteger(state, vertex);
    lua_rawset(state, -3);
    lua_pop(state, 1);
}

int vertex_at(lua_State *state, int index)
{
    index = lua_absindex(state, index);
    push_kept(state, KEPT_VERTICES);
    lua_pushvalue(state, index);
    int vertex = lua_rawget(state, -2) == LUA_TNIL ? NO_VERTEX : (int)lua_tointeger(state, -1);
    lua_pop(state, 2);
    return vertex;
}

/* Every node of the fabric has as many NICs, so ports go node by node and rail by rail. */
void push_nic(lua_State *state, int port)
{
    const struct fabric *fabric = script_of(state)->fabric;
    push_kept(state, KEPT_NICS);
    if (lua_rawgeti(state, -1, port + 1) == LUA_TNIL) {
        lua_pop(state, 1);
        lua_createtable(state, 0, 2);
        set_integer(state, "node", port / fabric->most_rails);
        set_integer(state, "rail", port % fabric->most_rails);
        enrol(state, port < fabric->port_count ? port : ABSENT_NIC);
        lua_pushvalue(state, -1);
        lua_rawseti(state, -3, port + 1);
    }
    lua_remove(state, -2);
}

static struct topology_script *check_net(lua_State *state)
{
    if (luaL_getmetafield(state, 1, "__name") != LUA_TSTRING || !g_str_equal(lua_tostring(state, -1), NET))
        raise_message(state, "call it with a colon, as in net:cable(a, b)");
    lua_pop(state, 1);
    return script_of(state);
}

static struct topology_script *check_wiring(lua_State *state)
{
    if (check_net(state)->is_wired)
        raise_message(state, "the network is finished; only wire can change it");
    return script_of(state);
}

static int get_nic(lua_State *state)
{
    const struct topology_script *script = check_net(state);
    int rails = script->fabric->most_rails, node = check_whole(state, 2, 0, script->nodes - 1, "the node");
    if (rails > 1 && lua_isnoneornil(state, 3))
        raise_message(
            state, "each node has %d NICs, so give the rail too: net:nic(node, rail), from 0 to net.rails - 1", rails);
    push_nic(state, node * rails + (lua_isnoneornil(state, 3) ? 0 : check_whole(state, 3, 0, rails - 1, "the rail")));
    return 1;
}

/* The part that a field of the options at `index` names, or `usual`. */
static const struct part *check_part(lua_State *state, int index, const char *key, int kind, const struct part *usual)
{
    if (lua_isnil(state, index) || lua_getfield(state, index, key) == LUA_TNIL)
        return usual;
    GError *error = NULL;
    const struct part *part = cluster_choose_part(script_of(state)->cluster, check_text(state, -1, key), kind, &error);
    if (!part)
        raise_error(state, error);
    return part;
}

static void check_options(lua_State *state, int index, const char *const *keys)
{
    lua_settop(state, index);
    if (lua_istable(state, index))
        check_keys(state, index, keys, "option");
    else if (!lua_isnil(state, index))
        raise_message(state, "options go in a table, as in { %s = ... }; this is a %s", keys[0],
                      luaL_typename(state, index));
}

/* Reports, fail= and slow_link= must be able to tell it from a node, a hall and each other switch. */
static void claim_name(lua_State *state, const char *name)
{
    size_t length = strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-");
    bool is_kept = (g_str_has_prefix(name, "node") || g_str_has_prefix(name, "hall")) && g_ascii_isdigit(name[4]);
    if (!g_ascii_isalpha(*name) || name[length] || length > LONGEST_NAME || is_kept)
        raise_message(state,
                      "a switch cannot be called '%.80s'; a name is a letter and up to %d letters, digits, - and _, "
                      "and is not that of a node or hall",
                      name, LONGEST_NAME - 1);
    luaL_getsubtable(state, LUA_REGISTRYINDEX, SWITCH_NAMES);
    if (lua_getfield(state, -1, name) != LUA_TNIL)
        raise_message(state, "two switches are called '%s'", name);
    lua_pushboolean(state, true);
    lua_setfield(state, -3, name);
}

static int add_switch(lua_State *state)
{
    enum { NAME = 2, OPTIONS };
    struct fabric *fabric = check_wiring(state)->fabric;
    check_options(state, OPTIONS, (const char *const[]){"part", NULL});
    const struct part *part = check_part(state, OPTIONS, "part", PART_SWITCH, fabric->crossbar);
    if (!part)
        raise_message(state, "this network has no switches; choose one that has, or name a part, as in "
                             "net:switch(name, { part = \"infiniband-switch\" })");
    if (fabric->switches->len == MOST_SWITCHES)
        raise_message(state, "a topology has at most %d switches", MOST_SWITCHES);
    const char *name = lua_isnil(state, NAME) ? lua_pushfstring(state, "switch%d", (int)fabric->switches->len)
                                              : check_text(state, NAME, "a switch's name");
    claim_name(state, name);
    int vertex = fabric_add_switch(fabric, 0, 0);
    fabric_switch_at(fabric, vertex)->name = g_intern_string(name);
    fabric_switch_at(fabric, vertex)->part = part;
    lua_createtable(state, 0, 1);
    lua_pushstring(state, name);
    lua_setfield(state, -2, "name");
    enrol(state, vertex);
    return 1;
}

static int check_end(lua_State *state, int index, const char *which)
{
    int vertex = vertex_at(state, index);
    if (vertex == NO_VERTEX)
        raise_message(state, "the %s end of a cable is %s%s; it must come from net:nic or net:switch", which,
                      lua_isnil(state, index) ? "" : "a ", luaL_typename(state, index));
    return vertex;
}

static struct listed_cable check_cable(lua_State *state, int options)
{
    struct listed_cable cable = {.count = 1, .link = check_part(state, options, "link", PART_LINK, NULL)};
    if (!lua_isnil(state, options) && lua_getfield(state, options, "count") != LUA_TNIL)
        cable.count = check_whole(state, -1, 1, G_MAXINT16, "count");
    if (cable.link && cable.link->link.duplex != 2)
        raise_message(state, "link '%s' has duplex=%g, but a fabric's cables carry both directions in full",
                      cable.link->name, cable.link->link.duplex);
    return cable;
}

/* A switch's ports can stay empty, but NICs that are cabled to each other pass traffic on. */
static int add_cable(lua_State *state)
{
    enum { FIRST = 2, SECOND, OPTIONS };
    const struct topology_script *script = check_wiring(state);
    struct fabric *fabric = script->fabric;
    check_options(state, OPTIONS, (const char *const[]){"count", "link", NULL});
    int a = check_end(state, FIRST, "first"), b = check_end(state, SECOND, "second");
    struct listed_cable cable = check_cable(state, OPTIONS);
    if (MIN(a, b) == ABSENT_NIC && MAX(a, b) < fabric->port_count)
        raise_message(state, "this topology cables NICs to each other, so it needs all of its %d nodes, not %d",
                      script->nodes, fabric->port_count / fabric->most_rails);
    if (MIN(a, b) == ABSENT_NIC)
        return 0;
    GError *error = NULL;
    if (!listed_lay(fabric, a, b, &cable, &error))
        raise_error(state, error);
    if (fabric->cables->len > MOST_SCRIPTED_CABLES)
        raise_message(state, "a topology has at most %d cables", MOST_SCRIPTED_CABLES);
    return 0;
}

static int set_dims(lua_State *state)
{
    struct fabric *fabric = check_wiring(state)->fabric;
    if (!lua_istable(state, 2) || lua_rawlen(state, 2) > MAX_DIMENSIONS)
        raise_message(state, "set_dims takes a list of up to %d sides", MAX_DIMENSIONS);
    struct shape dims = {(int)lua_rawlen(state, 2)};
    for (int d = 0; d < dims.count; d++) {
        lua_rawgeti(state, 2, d + 1);
        dims.sides[d] = check_whole(state, -1, 1, MAX_NODES, "a side");
    }
    fabric->dims = dims;
    return 0;
}

static int set_rack_order(lua_State *state)
{
    struct topology_script *script = check_wiring(state);
    struct fabric *fabric = script->fabric;
    int rails = fabric->most_rails, present = fabric->port_count / rails, count = 0;
    if (!lua_istable(state, 2) || lua_rawlen(state, 2) != (size_t)script->nodes)
        raise_message(state, "set_rack_order takes a list of all %d nodes", script->nodes);
    bool *seen = memset(push_scratch(state, bool, script->nodes), 0, script->nodes * sizeof(bool));
    int *order = push_scratch(state, int, present);
    for (int i = 1; i <= script->nodes; i++, lua_pop(state, 1)) {
        lua_rawgeti(state, 2, i);
        int node = check_whole(state, -1, 0, script->nodes - 1, "a node"), port = node * rails;
        if (seen[node])
            raise_message(state, "node %d is in the rack order twice", node);
        seen[node] = true;
        if (node < present)
            order[count++] = fabric->ports[port].node;
    }
    g_free(script->racking_order);
    fabric->racking_order = script->racking_order = g_memdup2(order, present * sizeof *order);
    return 0;
}

void push_net(lua_State *state)
{
    static const luaL_Reg methods[] = {{"nic", get_nic},
                                       {"switch", add_switch},
                                       {"cable", add_cable},
                                       {"set_dims", set_dims},
                                       {"set_rack_order", set_rack_order},
                                       {0}};
    const struct topology_script *script = script_of(state);
    const struct part *crossbar = script->fabric->crossbar;
    lua_newtable(state);
    keep(state, KEPT_NICS);
    lua_newtable(state);
    keep(state, KEPT_VERTICES);
    class_add(state, NET, methods);
    luaL_getmetatable(state, NET);
    lua_getfield(state, -1, "__index"); /* so that a misspelt field is corrected as a method is */
    set_integer(state, "nodes", script->nodes);
    set_integer(state, "rails", script->fabric->most_rails);
    set_integer(state, "switch_ports", crossbar ? (int)fmin(crossbar->crossbar.ports, G_MAXINT) : 0);
    lua_pop(state, 2);
    lua_newtable(state);
    luaL_setmetatable(state, NET);
}
