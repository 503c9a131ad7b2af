/* Calls a script's `route`, and turns the NICs and switches that it lists into cables. */
#include "models/base/seeds.h"
#include "platforms/scripted/state.h"

enum { MOST_HOPS = 1 << 16 };

/* The stack while a route is read. */
enum { WAY = 2, CLASSES };

#define refuse(state, ...) raise_at_function(state, "route", __VA_ARGS__)

struct question {
    struct route_key key;
    struct route *answer;
};

static int degree(const struct cable_graph *graph, int vertex)
{
    return graph->first_exit[vertex + 1] - graph->first_exit[vertex];
}

/* The crossing from `here` to `there`, or -1. `pick` chooses among cables side by side. */
static int find_crossing(const struct cable_graph *graph, int here, int there, uint32_t pick)
{
    bool backwards = degree(graph, there) < degree(graph, here);
    int near = backwards ? there : here, far = backwards ? here : there, count = 0;
    const int *first = &graph->exits[graph->first_exit[near]], *end = first + degree(graph, near);
    for (const int *exit = first; exit < end; exit++)
        count += graph_end(graph, *exit) == far;
    int skipped = count ? (int)(pick % count) : 0;
    for (const int *exit = first; exit < end; exit++)
        if (graph_end(graph, *exit) == far && skipped-- == 0)
            return *exit ^ backwards;
    return -1;
}

/* Static routes deal the destinations over cables side by side, as a subnet manager does. */
static uint32_t pick_at(const struct fabric *fabric, struct route_key key, int here)
{
    return fabric->routing == ROUTING_HASHED ? (uint32_t)scramble((uint64_t)key.hash << 32 | (uint32_t)here)
                                             : (uint32_t)key.to;
}

static int check_stop(lua_State *state, int position)
{
    int type = lua_rawgeti(state, WAY, position), vertex = vertex_at(state, -1);
    if (vertex == NO_VERTEX)
        refuse(state, "entry %d of the route is %s%s; it must be a NIC or a switch", position,
               type == LUA_TNIL ? "" : "a ", lua_typename(state, type));
    if (vertex == ABSENT_NIC)
        refuse(state, "entry %d of the route is a NIC of a node that the cluster lacks; it needs nodes=%d", position,
               script_of(state)->nodes);
    lua_pop(state, 1);
    return vertex;
}

/* Returns the number of hops. */
static int check_ends(lua_State *state, struct route_key key)
{
    const struct topology_script *script = script_of(state);
    if (!lua_istable(state, WAY))
        refuse(state, "route returns %s%s; it must return a list of NICs and switches, such as { from, switch, to }",
               lua_isnil(state, WAY) ? "" : "a ", luaL_typename(state, WAY));
    if (lua_rawlen(state, WAY) > MOST_HOPS + 1)
        refuse(state, "the route has more than %d hops", MOST_HOPS);
    int stops = MAX(1, (int)lua_rawlen(state, WAY)), first = check_stop(state, 1), last = check_stop(state, stops);
    if (first != key.from)
        refuse(state, "the route starts at %s; its first entry must be `from`", vertex_name(script, first));
    if (last != key.to)
        refuse(state, "the route ends at %s; its last entry must be `to`", vertex_name(script, last));
    return stops - 1;
}

static void read_crossings(lua_State *state, struct route *route)
{
    const struct topology_script *script = script_of(state);
    for (int hop = 0, here = route->key.from; hop < route->count; hop++) {
        int there = check_stop(state, hop + 2);
        int crossing = find_crossing(script->graph, here, there, pick_at(script->fabric, route->key, here));
        if (crossing < 0)
            refuse(state, "hop %d of the route leads from %s to %s, and no cable joins them", hop + 1,
                   vertex_name(script, here), vertex_name(script, there));
        if (hop > 0 && script->graph->router[here] < 0)
            refuse(state, "the route leads through %s, which passes no traffic on", vertex_name(script, here));
        route->hops[hop].crossing = crossing;
        here = there;
    }
}

static void read_classes(lua_State *state, struct route *route)
{
    int classes = script_of(state)->classes;
    if (lua_isnil(state, CLASSES) && classes <= 1)
        return;
    if (classes == 0)
        refuse(state, "route returns classes of virtual channels too; state how many there are, as in classes = 2");
    if (!lua_istable(state, CLASSES) || lua_rawlen(state, CLASSES) != (size_t)route->count)
        refuse(state, "with classes = %d, route must also return a list with a class for each hop, of which it has %d",
               classes, route->count);
    for (int hop = 0; hop < route->count; hop++, lua_pop(state, 1)) {
        int whole = false;
        lua_rawgeti(state, CLASSES, hop + 1);
        lua_Integer class = lua_tointegerx(state, -1, &whole);
        if (!whole || class < 0 || class >= classes)
            refuse(state, "the class of hop %d is %.80s; it must be a whole number from 0 to %d", hop + 1,
                   luaL_tolstring(state, -1, NULL), classes - 1);
        route->hops[hop].class = class;
    }
}

static int ask_route(lua_State *state)
{
    struct question *question = lua_touserdata(state, 1);
    push_defined(state, "route");
    push_nic(state, question->key.from);
    push_nic(state, question->key.to);
    lua_pushinteger(state, question->key.hash);
    push_kept(state, KEPT_PARAMETERS);
    push_kept(state, KEPT_SHARED);
    lua_call(state, 5, 2);
    int hops = check_ends(state, question->key);
    struct route *route = question->answer = g_malloc0(route_bytes(hops));
    route->key = question->key;
    route->count = hops;
    read_crossings(state, route);
    read_classes(state, route);
    return 0;
}

struct route *call_route_function(struct topology_script *script, struct route_key key, GError **error)
{
    struct question question = {key};
    g_autoptr(GError) fault = NULL;
    if (sandbox_call(&script->sandbox, ask_route, &question, &fault))
        return question.answer;
    g_free(question.answer);
    bad_input(error, "%s (the route from %s to %s)", fault->message, vertex_name(script, key.from),
              vertex_name(script, key.to));
    return NULL;
}
