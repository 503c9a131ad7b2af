#include "models/collectives/edge_route.h"

#include "models/cluster/lockstep.h"
#include "models/collectives/algorithms.h"

static void route_through_nvswitch(const struct layout *layout, int head, bool gather, struct path *path)
{
    const struct cluster *cluster = layout->cluster;
    const struct host *host = &layout->hosts[layout->host_of[head]];
    struct endpoint own = layout->members[head];
    int nvswitch = nvswitch_of(cluster, own);
    for (int i = host->first; i < host->first + host->count; i++) {
        struct endpoint each = layout->members[i];
        path->latency = 0;
        route_within(cluster, each.node, gather ? each.device : nvswitch, gather ? nvswitch : each.device, path);
    }
    route_within(cluster, own.node, gather ? nvswitch : own.device, gather ? own.device : nvswitch, path);
    path->latency += endpoint_device(cluster, (struct endpoint){own.node, nvswitch})->part->crossbar.latency;
}

/* A member that is alone in a node without GPUs takes all its NICs. */
static int user_of(const struct layout *layout, int member)
{
    bool alone = layout->hosts[layout->host_of[member]].count == 1;
    return alone && !node_type_gpu(layout->cluster->nodes[layout->members[member].node].type) ? ALL_NICS : OWN_NICS;
}

static struct route_choice choice_for(const struct layout *layout, const struct edge *edge)
{
    return (struct route_choice){.fabric = edge->to_rail >= 0 ? edge->fabric : layout->fabric,
                                 .source_rail = edge->from_rail,
                                 .target_rail = edge->to_rail,
                                 .source_user = layout->on_gpus ? OWN_NICS : user_of(layout, edge->from),
                                 .target_user = layout->on_gpus ? OWN_NICS : user_of(layout, edge->to),
                                 .relay = true,
                                 .by_nccl = layout->library->style == STYLE_NCCL,
                                 .with_planes = layout->planes & (layout->planes - 1),
                                 .classes = layout->classes};
}

/* Enough of a load to stall on a dead link, and too little to slow a live one. */
#define TOKEN_LOAD 1e-3F

/* A ring of routes from each host to the next stands in for the reduction tree. Like the tree, it has one stream up
 * from each switch and one down into it, and fails where the tree is cut. Its longest route goes over the top, so half
 * of that is the way up or down. A manager lays the real trees clear of each other, so routes that are not spread, and
 * could collide, load the links between switches only by a token. */
static bool route_into_network(const struct layout *layout, const struct edge *edge, struct path *path)
{
    struct endpoint own = layout->members[edge->from];
    struct route_choice choice = choice_for(layout, edge);
    choice.classes = NULL;
    if (!route_between(layout->cluster, own, layout->members[edge->relay], &choice, path))
        return false;
    const struct fabric *fabric = path->fabric;
    bool outward = edge->kind == TO_SWITCH;
    int port = path->source_port, other = path->target_port, kept = 0;
    path_empty(path);
    fabric_route(fabric, outward ? port : other, outward ? other : port, path);
    if (outward && layout->classes)
        node_classes_load(layout->classes, fabric, port, other, path);
    for (int i = 0; i < path->count; i++) {
        int link = path->loads[i].link - fabric->first_link;
        bool is_own = link >= fabric->port_links[port] && link < fabric->port_links[port + 1];
        path->loads[i].weight *= is_own || fabric->routing == ROUTING_ADAPTIVE ? 1 : TOKEN_LOAD;
        if (is_own || (outward && !fabric_is_port_link(fabric, path->loads[i].link)))
            path->loads[kept++] = path->loads[i];
    }
    path->count = kept;
    path->latency /= 2;
    path->fabric = fabric;
    path->source_port = path->target_port = port;
    route_to_nic(layout->cluster, own, fabric->ports[port].device, outward, nic_way_of(&choice, false), path);
    return true;
}

static bool route_unicast(const struct layout *layout, const struct edge *edge, struct path *path)
{
    const struct cluster *cluster = layout->cluster;
    struct endpoint from = layout->members[edge->from], to = layout->members[edge->to];
    struct route_choice local = DEFAULT_ROUTE;
    local.relay = true;
    local.by_nccl = layout->library->style == STYLE_NCCL;
    local.is_pair = layout->largest_host <= 2;
    if (layout->host_of[edge->from] == layout->host_of[edge->to])
        return route_between(cluster, from, to, &local, path);
    /* The relay takes the data even where the sender is as near to the NIC, as the sender's own PCIe link feeds another
     * rail. */
    if (edge->relay >= 0 && edge->relay != edge->from &&
        joined_by_nvlink(cluster, from, layout->members[edge->relay])) {
        route_between(cluster, from, layout->members[edge->relay], &local, path);
        from = layout->members[edge->relay];
    }
    struct route_choice choice = choice_for(layout, edge);
    return route_between(cluster, from, to, &choice, path);
}

static bool route_one(const struct layout *layout, const struct edge *edge, struct path *path)
{
    path_empty(path);
    if (edge->kind == UNICAST)
        return route_unicast(layout, edge, path);
    if (edge_is_in_nic(edge->kind))
        return in_nic_route(layout, edge, path);
    if (edge->kind == TO_SWITCH || edge->kind == FROM_SWITCH)
        return route_into_network(layout, edge, path);
    route_through_nvswitch(layout, edge->from, edge->kind == GATHER, path);
    return true;
}

/* The groups that are in lockstep with this one send at the same time. */
static bool add_lockstep(const struct layout *layout, const struct edge *edge, struct path *path)
{
    struct layout other = *layout;
    struct edge same = *edge;
    for (int group = 1; group < layout->lockstep; group++) {
        int offset = layout->lockstep_offsets[group];
        other.members = &layout->lockstep_members[(size_t)(group - 1) * layout->size];
        same.from_rail = (short)lockstep_rail(layout->cluster, edge->fabric, edge->from_rail, offset);
        same.to_rail = (short)lockstep_rail(layout->cluster, edge->fabric, edge->to_rail, offset);
        if (!route_one(&other, &same, &layout->workspace->lockstep_path))
            return false;
        lockstep_join(path, &layout->workspace->lockstep_path);
    }
    return true;
}

bool edge_route(const struct layout *layout, const struct edge *edge, struct path *path, GError **error)
{
    if (route_one(layout, edge, path) && (layout->lockstep == 1 || add_lockstep(layout, edge, path)))
        return true;
    int to = edge->kind == TO_SWITCH || edge->kind == FROM_SWITCH ? edge->relay : edge->to;
    return cannot_finish(error, "no route leads from node %d to node %d", layout->members[edge->from].node,
                         layout->members[to].node);
}
