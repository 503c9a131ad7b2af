/* What a scenario may know of the cluster that it runs on. */
#include "sim/frontends/lua/arguments.h"

#define KNOWN_PARTS "rackcast.parts"
#define FIGURES "part"

static void push_figures(lua_State *state, const struct part *part);

static void fill_figures(lua_State *state, const struct part *part)
{
    lua_pushstring(state, part->name);
    lua_setfield(state, -2, "name");
    for (const struct field *field = part_fields(part->kind); field->name; field++) {
        const void *figure = part_figure(part, field);
        if (field->type == FIELD_QUANTITY)
            lua_pushnumber(state, *(const double *)figure);
        else if (field->type == FIELD_CHOICE)
            lua_pushstring(state, field->choices[*(const int *)figure]);
        else if (field->type == FIELD_PART)
            push_figures(state, *(const struct part *const *)figure);
        else
            continue;
        lua_setfield(state, -2, field->name);
    }
}

/* Pushes a part's figures as a table. For no part it pushes false, since reading a nil field is an error. */
static void push_figures(lua_State *state, const struct part *part)
{
    if (!part) {
        lua_pushboolean(state, false);
        return;
    }
    luaL_checkstack(state, 6, NULL);
    lua_getfield(state, LUA_REGISTRYINDEX, KNOWN_PARTS);
    if (lua_rawgetp(state, -1, part) == LUA_TNIL) {
        lua_pop(state, 1);
        lua_newtable(state);
        fill_figures(state, part);
        luaL_setmetatable(state, FIGURES);
        lua_pushvalue(state, -1);
        lua_rawsetp(state, -3, part);
    }
    lua_remove(state, -2);
}

static int refuse_figure(lua_State *state) { raise_unknown_key(state, "figure", luaL_tolstring(state, 2, NULL), 1); }

static const struct rank *check_rank(lua_State *state)
{
    return runtime_rank(script_of(state)->job->runtime, check_peer(state, 2));
}

static int node_of(lua_State *state)
{
    lua_pushinteger(state, runtime_place(script_of(state)->job->runtime, check_peer(state, 2)).node);
    return 1;
}

static int type_of(lua_State *state)
{
    const struct rank *rank = check_rank(state);
    lua_pushstring(state, runtime_cluster(rank_runtime(rank))->nodes[rank_place(rank).node].type->name);
    return 1;
}

void push_gpu(lua_State *state, const struct rank *rank)
{
    push_figures(state,
                 rank_gpu(rank) ? endpoint_device(runtime_cluster(rank_runtime(rank)), rank_place(rank))->part : NULL);
}

static void push_cpu(lua_State *state, const struct rank *rank)
{
    push_figures(state, endpoint_device(runtime_cluster(rank_runtime(rank)), rank_host(rank))->part);
}

static int gpu_of(lua_State *state)
{
    push_gpu(state, check_rank(state));
    return 1;
}

static int cpu_of(lua_State *state)
{
    push_cpu(state, check_rank(state));
    return 1;
}

static int ranks_on(lua_State *state)
{
    const struct job *job = script_of(state)->job;
    const struct runtime *runtime = job->runtime;
    int node = check_whole(state, 2, 0, runtime_cluster(runtime)->node_count - 1, "the node"), count = 0;
    lua_newtable(state);
    int all = 0;
    const int *ranks = runtime_ranks_on(runtime, node, &all);
    for (int i = 0; i < all; i++)
        if (ranks[i] >= job->first && ranks[i] < job->first + job->count) {
            lua_pushinteger(state, ranks[i] - job->first);
            lua_rawseti(state, -2, ++count);
        }
    return 1;
}

static const struct node_type *check_node_type(lua_State *state)
{
    const struct cluster *cluster = runtime_cluster(script_of(state)->job->runtime);
    return cluster->nodes[check_whole(state, 2, 0, cluster->node_count - 1, "the node")].type;
}

static int cores_on(lua_State *state)
{
    lua_pushinteger(state, (lua_Integer)node_type_cores(check_node_type(state)));
    return 1;
}

static int disks_on(lua_State *state)
{
    lua_pushinteger(state, check_node_type(state)->counts[DEVICE_DISK]);
    return 1;
}

/* The fabric that a transfer between two ranks would take, or could take if one is named; nil if there is none. */
static int fabric_between(lua_State *state)
{
    static const struct option options[] = {{"via", offsetof(struct route_choice, fabric), OPTION_FABRIC}, {0}};
    const struct runtime *runtime = script_of(state)->job->runtime;
    struct endpoint from = runtime_place(runtime, check_peer(state, 2)),
                    to = runtime_place(runtime, check_peer(state, 3));
    struct route_choice choice = DEFAULT_ROUTE;
    read_options(state, 4, options, &choice);
    struct path path = {0};
    path_empty(&path);
    bool joined = route_between(runtime_cluster(runtime), from, to, &choice, &path);
    path_clear(&path);
    lua_pushstring(state, joined && path.fabric ? path.fabric->name : NULL);
    return 1;
}

static int cannot_run(lua_State *state)
{
    const char *reason = luaL_checkstring(state, 2);
    raise_refusal(state, g_error_new_literal(RACKCAST_ERROR, ERROR_CANNOT_FINISH, reason));
}

static int nodes_on_first_leaf(const struct fabric *fabric)
{
    int nodes = 0;
    for (int c = 0, last = -1; fabric->switched && c < fabric->port_links[fabric->port_count] / 2; c++) {
        const int *ends = fabric_cable(fabric, c)->ends;
        if (ends[1] == fabric_cable(fabric, 0)->ends[1] && fabric->ports[ends[0]].node != last) {
            last = fabric->ports[ends[0]].node;
            nodes++;
        }
    }
    return MAX(1, nodes);
}

static void push_fabrics(lua_State *state, const struct cluster *cluster)
{
    lua_newtable(state);
    for (guint i = 0; i < cluster->fabrics->len; i++) {
        const struct fabric *fabric = cluster_fabric(cluster, (int)i);
        lua_newtable(state);
        lua_pushstring(state, fabric->name);
        lua_setfield(state, -2, "name");
        lua_pushstring(state, fabric->topology->name);
        lua_setfield(state, -2, "topology");
        push_list(state, fabric->dims.sides, fabric->dims.count);
        lua_setfield(state, -2, "dims");
        lua_pushinteger(state, fabric->most_rails);
        lua_setfield(state, -2, "nics");
        lua_pushnumber(state, link_capacity(&fabric->link->link));
        lua_setfield(state, -2, "rate");
        lua_pushnumber(state, fabric->crossbar ? fabric->crossbar->crossbar.latency : 0);
        lua_setfield(state, -2, "switch_latency");
        lua_pushinteger(state, nodes_on_first_leaf(fabric));
        lua_setfield(state, -2, "nodes_per_leaf");
        push_figures(state, fabric->link);
        lua_setfield(state, -2, "link");
        push_figures(
            state,
            fabric->port_count
                ? endpoint_device(cluster, (struct endpoint){fabric->ports[0].node, fabric->ports[0].device})->part
                : NULL);
        lua_setfield(state, -2, "nic");
        lua_rawseti(state, -2, i + 1);
    }
}

void push_cluster(lua_State *state)
{
    const struct job *job = script_of(state)->job;
    const struct runtime *runtime = job->runtime;
    const struct rank *first = runtime_rank(job->runtime, job->first);
    int beside_first = 0;
    runtime_ranks_on(runtime, rank_place(first).node, &beside_first);
    lua_newtable(state);
    set_integer(state, "ranks", job->count);
    set_integer(state, "nodes", job->nodes);
    set_integer(state, "halls", runtime_cluster(runtime)->halls.count);
    set_integer(state, "ranks_per_node", MIN(job->count, beside_first));
    const struct node_type *type = runtime_cluster(runtime)->nodes[rank_place(first).node].type;
    set_integer(state, "ranks_per_domain", beside_first * type->domain_nodes);
    set_integer(state, "gpus_per_node", type->counts[DEVICE_GPU]);
    set_integer(state, "gpus_per_domain", type->counts[DEVICE_GPU] * type->domain_nodes);
    set_number(state, "gpu_link_rate", node_gpu_link_rate(type));
    push_group(state, group_of_range(job->runtime, job->first, job->count, 1, 0));
    lua_setfield(state, -2, "world");
    lua_pushstring(state, detail_names[runtime_detail(runtime)]);
    lua_setfield(state, -2, "detail");
    set_number(state, "jitter", runtime_noise(runtime).jitter);
    push_gpu(state, first);
    lua_setfield(state, -2, "gpu");
    push_cpu(state, first);
    lua_setfield(state, -2, "cpu");
    push_fabrics(state, runtime_cluster(runtime));
    lua_setfield(state, -2, "fabrics");
    luaL_setmetatable(state, CLUSTER);
}

void open_cluster(lua_State *state)
{
    static const luaL_Reg methods[] = {{"node_of", node_of},       {"type_of", type_of},
                                       {"gpu_of", gpu_of},         {"cpu_of", cpu_of},
                                       {"ranks_on", ranks_on},     {"fabric_between", fabric_between},
                                       {"cores_on", cores_on},     {"disks_on", disks_on},
                                       {"cannot_run", cannot_run}, {0}};
    class_add(state, CLUSTER, methods);
    lua_newtable(state);
    lua_setfield(state, LUA_REGISTRYINDEX, KNOWN_PARTS);
    luaL_newmetatable(state, FIGURES);
    lua_pushcfunction(state, refuse_figure);
    lua_setfield(state, -2, "__index");
    lua_pop(state, 1);
}
