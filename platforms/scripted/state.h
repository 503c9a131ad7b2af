/* What the files of this folder share. */
#pragma once

#include "models/topologies/graph.h"
#include "platforms/scripted/route_cache.h"
#include "platforms/scripted/topology_script.h"

/* It is also the fabric's `state`. */
struct topology_script {
    struct sandbox sandbox;
    struct topology topology;
    const struct cluster *cluster;
    struct fabric *fabric;

    int classes; /* of virtual channels, as the file states them; or 0 */
    int nodes;   /* that the parameters make, or 0; from the wiring on, those that it has places for */
    bool has_route;
    bool is_wired;
    int *racking_order; /* the fabric's */

    struct cable_graph *graph;       /* as laid, with no cable broken; NULL without a route function */
    struct shortest_paths *shortest; /* NULL until needed */
    struct route_cache *cache;
    GError *failure; /* of the first route that was wrong */
};

/* Where the script's values stand on the stack of its main thread, which runs nothing. */
enum kept {
    KEPT_DEFINITION = 2, /* after the sandbox's own thread */
    KEPT_PARAMETERS,
    KEPT_SHARED,   /* what `wire` returned */
    KEPT_NICS,     /* each NIC's table, by its port plus 1 */
    KEPT_VERTICES, /* each NIC's or switch's table, to its vertex */
    KEPT_END,
};

static inline struct topology_script *script_of(lua_State *state) { return (void *)sandbox_of(state); }

static inline void push_kept(lua_State *state, enum kept kept)
{
    lua_pushvalue(sandbox_of(state)->state, kept);
    lua_xmove(sandbox_of(state)->state, state, 1);
}

/* Pops the value. */
static inline void keep(lua_State *state, enum kept kept)
{
    lua_xmove(state, sandbox_of(state)->state, 1);
    lua_replace(sandbox_of(state)->state, kept);
}

/* Pushes a field of the definition, and returns its type. */
static inline int push_defined(lua_State *state, const char *name)
{
    push_kept(state, KEPT_DEFINITION);
    int type = lua_getfield(state, -1, name);
    lua_remove(state, -2);
    return type;
}

/* definition.c: raises an error at the line where a function of the definition begins, for what it has returned. */
_Noreturn void raise_at_function(lua_State *state, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* net.c */
enum {
    NO_VERTEX = -1,  /* the value is no NIC or switch */
    ABSENT_NIC = -2, /* of a node that the topology has a place for, and the cluster lacks */
};
void push_net(lua_State *state);
void push_nic(lua_State *state, int port);
int vertex_at(lua_State *state, int index);
const char *vertex_name(const struct topology_script *script, int vertex); /* interned */

/* The hooks of struct topology, from wiring.c and routing.c. */
bool build_scripted(struct fabric *fabric, GError **error);
bool route_scripted(const struct fabric *fabric, int from, int to, uint32_t hash, struct path *path);
bool classify_scripted(const struct fabric *fabric, int from, int to, uint32_t hash, const struct load *hops, int count,
                       unsigned char *classes);

/* route_function.c: calls it, and checks what it returns. The caller owns the result. */
struct route *call_route_function(struct topology_script *script, struct route_key key, GError **error);
