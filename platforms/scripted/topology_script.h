/* A topology that is written in Lua. docs/topologies.md is the manual. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/sandbox/declarations.h"

extern const struct stock_file stock_topologies[];

static inline bool is_script_path(const char *name) { return g_str_has_suffix(name, ".lua"); }

/* Whether a topology's name is that of a stock script, or the path of a user's. */
static inline bool names_topology_script(const char *name)
{
    return is_script_path(name) || stock_find(stock_topologies, name);
}

/* Runs the file. The caller owns the result until it is attached. */
struct topology_script *topology_script_open(const char *name, GError **error);
void topology_script_free(struct topology_script *script);
DEFINE_OWNED(topology_script, topology_script_free)

/* Interned; may be NULL. */
const char *topology_script_summary(const struct topology_script *script);

/* Declares its parameters, and asks it for the size that they make. */
bool topology_script_declare(struct topology_script *script, const struct declaring *declaring, GError **error);

/* Makes it the topology of one of the cluster's fabrics, which takes it over. */
void topology_script_attach(struct topology_script *script, const struct cluster *cluster, struct fabric *fabric);

/* NULL if the fabric's topology is no script. */
struct topology_script *topology_script_of(const struct fabric *fabric);

/* The nodes that its parameters make; 0 if it takes any number. */
int topology_script_nodes(const struct topology_script *script);

/* Due once the cluster is sealed, before any route is asked for or cable breaks. It checks a sample of the routes, so
 * that most mistakes show without a run. */
bool topology_script_start_routing(struct topology_script *script, GError **error);

/* Of the user's files that it rests on, once the cluster is sealed; interned. */
const char *topology_script_checksum(const struct topology_script *script);
