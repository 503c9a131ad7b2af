/* Builds a fabric by calling the script's `wire`, and checks that the result could be cabled. */
#include "models/cluster/nic_ports.h"
#include "models/topologies/listed.h"
#include "platforms/scripted/state.h"

/* A route takes microseconds, so one that takes this long has no end. */
enum { ROUTE_SECONDS = 2 };

static bool settle_nodes(struct topology_script *script, GError **error)
{
    const struct fabric *fabric = script->fabric;
    for (int node = 0; node < fabric->node_count; node++)
        if (fabric_rails(fabric, node) > 0 && fabric_rails(fabric, node) != fabric->most_rails)
            return bad_input(error, "%s needs the same number of NICs in every node", script->sandbox.path);
    int present = fabric->port_count / fabric->most_rails;
    if (script->nodes > 0 && present > script->nodes)
        return bad_input(error,
                         "with these parameters %s has places for %d nodes, not %d; change them, or leave out nodes= "
                         "and gpus=",
                         script->sandbox.path, script->nodes, present);
    script->nodes = MAX(script->nodes, present);
    return true;
}

static void check_ports(lua_State *state)
{
    const struct topology_script *script = script_of(state);
    const struct fabric *fabric = script->fabric;
    int *ends = count_cable_ends(fabric);
    int vertex = fabric->port_count, vertices = vertex + (int)fabric->switches->len, bare = 0;
    while (bare < fabric->port_count && ends[bare] > 0)
        bare++;
    while (vertex < vertices && ends[vertex] <= fabric_switch_at(fabric, vertex)->part->crossbar.ports)
        vertex++;
    int cables = vertex < vertices ? ends[vertex] : 0;
    g_free(ends);
    if (bare < fabric->port_count && script->nodes > 1)
        raise_at_function(state, "wire",
                          "wire leaves net:nic(%d, %d) without a cable; there are %d nodes with %d NIC%s each",
                          bare / fabric->most_rails, bare % fabric->most_rails, script->nodes, fabric->most_rails,
                          fabric->most_rails > 1 ? "s" : "");
    if (vertex < vertices) {
        const struct part *part = fabric_switch_at(fabric, vertex)->part;
        raise_at_function(state, "wire", "wire lays %d cables to %s, and '%s' has %g ports", cables,
                          vertex_name(script, vertex), part->name, part->crossbar.ports);
    }
}

static int call_wire(lua_State *state)
{
    push_defined(state, "wire");
    push_net(state);
    push_kept(state, KEPT_PARAMETERS);
    lua_call(state, 2, 1);
    keep(state, KEPT_SHARED);
    check_ports(state);
    return 0;
}

bool build_scripted(struct fabric *fabric, GError **error)
{
    struct topology_script *script = fabric->state;
    if (!settle_nodes(script, error) || !sandbox_call(&script->sandbox, call_wire, NULL, error))
        return false;
    script->is_wired = script->sandbox.is_sealed = true;
    script->sandbox.watchdog.seconds = ROUTE_SECONDS;
    listed_find_tiers(fabric);
    listed_add_links(fabric);

    bool own_routes = script->has_route && fabric->routing != ROUTING_ADAPTIVE;
    script->topology.routes_by_search = !own_routes;
    script->topology.keeps_routes = own_routes;
    fabric->channel_classes = own_routes ? script->classes : 0;
    script->topology.classify = fabric->channel_classes ? classify_scripted : NULL;
    return true;
}
