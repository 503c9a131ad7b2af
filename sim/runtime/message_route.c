#include "sim/runtime/message_route.h"

#include "models/cluster/lockstep.h"
#include "sim/runtime/replica_checks.h"
#include "sim/transport/dma.h"
#include "sim/transport/filter.h"

/* The one that the message names, or else the first that both nodes are on. NULL if there is none. */
static const struct fabric *fabric_between(const struct cluster *cluster, int named, int from, int to)
{
    if (named != ANY_FABRIC)
        return cluster_fabric(cluster, named);
    for (int i = 0; i < (int)cluster->fabrics->len; i++)
        if (fabric_rails(cluster_fabric(cluster, i), from) > 0 && fabric_rails(cluster_fabric(cluster, i), to) > 0)
            return cluster_fabric(cluster, i);
    return NULL;
}

const struct library *stream_library(const struct rank *rank, const struct message *message)
{
    const struct runtime *runtime = rank->runtime;
    const struct cluster *cluster = runtime->cluster;
    if (!rank->gpu || (message->verb != VERB_SEND && !message->by_library) || message->memory != GPU_MEMORY ||
        message->remote_memory != GPU_MEMORY || message->path == STAGED || !dma_is_plain(message))
        return NULL;
    bool inside =
        message->peer == ANY_SOURCE || runtime->places[message->peer].node == rank->place.node ||
        (message->fabric == ANY_FABRIC && joined_by_nvlink(cluster, rank->place, runtime->places[message->peer]));
    return library_for(
        runtime->workspace, rank->place,
        inside ? NULL
               : fabric_between(cluster, message->fabric, rank->place.node, runtime->places[message->peer].node));
}

/* Host buffers take the NICs of the rank's GPU, so that the ranks of a node spread over its NICs. A rank that has no
 * GPU and is alone in its node takes them all. */
static int nic_user(const struct rank *rank, struct endpoint buffer)
{
    const struct runtime *runtime = rank->runtime;
    if (rank->gpu)
        return rank->place.node == buffer.node ? rank->place.device : OWN_NICS;
    return runtime->node_ranks[buffer.node + 1] - runtime->node_ranks[buffer.node] <= 1 ? ALL_NICS : OWN_NICS;
}

/* NCCL's PXN: data for another rail goes over NVLink to the GPU that owns that rail, if the job has that GPU. */
static bool takes_receivers_rail(const struct runtime *runtime, struct endpoint from, struct endpoint to)
{
    const struct cluster *cluster = runtime->cluster;
    return cluster->nodes[from.node].type == cluster->nodes[to.node].type &&
           runtime->node_ranks[from.node + 1] - runtime->node_ranks[from.node] > 1 &&
           joined_by_nvlink(cluster, from, (struct endpoint){from.node, to.device});
}

struct ends {
    struct endpoint from, to;
    struct route_choice choice;
};

static struct ends ends_of(const struct rank *rank, const struct message *what, bool by_nccl)
{
    struct runtime *runtime = rank->runtime;
    const struct rank *peer = rank_at(runtime, what->peer);
    bool pulled = what->verb == VERB_GET;
    struct endpoint own = rank_buffer(rank, what->memory),
                    remote = what->on_disk ? what->disk : rank_buffer(peer, what->remote_memory);
    struct ends ends = {pulled ? remote : own, pulled ? own : remote};
    ends.choice =
        (struct route_choice){.fabric = what->fabric,
                              .source_rail = what->rail,
                              .target_rail = what->rail,
                              .source_user = nic_user(pulled ? peer : rank, ends.from),
                              .target_user = nic_user(pulled ? rank : peer, ends.to),
                              .relay = by_nccl,
                              .by_nccl = by_nccl,
                              .is_pair = runtime->node_ranks[own.node + 1] - runtime->node_ranks[own.node] <= 2,
                              .classes = runtime->symmetry ? runtime->symmetry->classes : NULL};
    if (by_nccl && what->rail == NEAREST_RAIL && takes_receivers_rail(runtime, ends.from, ends.to))
        ends.choice.source_rail = RECEIVERS_RAIL;
    return ends;
}

static bool find_path(struct op *send, struct endpoint from, struct endpoint to, const struct route_choice *choice,
                      struct path *path)
{
    path_empty(path);
    if (route_between(send->rank->runtime->cluster, from, to, choice, path))
        return true;
    runtime_failf(send->rank, send->site, ERROR_CANNOT_FINISH,
                  "rank %d is cut off: no route leads from node %d to node %d", send->message.what.peer, from.node,
                  to.node);
    return false;
}

static bool has_nic(const struct op *send, const struct fabric *fabric)
{
    if (!fabric || send->message.what.rail < fabric_rails(fabric, send->rank->place.node))
        return true;
    runtime_failf(send->rank, send->site, ERROR_BAD_INPUT,
                  "there is no NIC %d; the node has %d on fabric '%s', counted from 0", send->message.what.rail,
                  fabric_rails(fabric, send->rank->place.node), fabric->name);
    return false;
}

/* The ranks that are in lockstep with the sender send at the same time. */
static bool add_lockstep(struct op *send, struct ends ends, struct path *path)
{
    const struct runtime *runtime = send->rank->runtime;
    struct path *other = &runtime->workspace->lockstep_path;
    int fabric = path->fabric ? path->fabric->index : ANY_FABRIC, rail = send->message.what.rail;
    ends.choice.source_user = ends.choice.target_user = OWN_NICS;
    for (int offset = 1; offset < lockstep_of(runtime); offset++) {
        if (rail >= 0)
            ends.choice.source_rail = ends.choice.target_rail = lockstep_rail(runtime->cluster, fabric, rail, offset);
        if (!find_path(send, lockstep_gpu(runtime->cluster, ends.from, offset),
                       lockstep_gpu(runtime->cluster, ends.to, offset), &ends.choice, other))
            return false;
        lockstep_join(path, other);
    }
    return true;
}

static struct route_key key_of(const struct message *what, bool by_nccl)
{
    return (struct route_key){what->peer,          what->fabric,           what->rail, what->memory,
                              what->remote_memory, what->verb == VERB_GET, by_nccl};
}

/* Member by member, as a key that has just been put together is slow to read back whole. */
static inline bool remembers_route(const struct rank *rank, const struct message *what, bool by_nccl)
{
    const struct route_key *known = &rank->last_route.key, key = key_of(what, by_nccl);
    return rank->last_route.routes_version == rank->runtime->routes_version && !what->on_disk &&
           key.peer == known->peer && key.fabric == known->fabric && key.rail == known->rail &&
           key.memory == known->memory && key.remote_memory == known->remote_memory && key.pulled == known->pulled &&
           key.by_nccl == known->by_nccl;
}

/* The way straight from buffer to buffer, which the rank then remembers. NULL if there is none. */
static const struct known_route *direct_route(struct op *send)
{
    struct rank *rank = send->rank;
    const struct runtime *runtime = rank->runtime;
    const struct message *what = &send->message.what;
    struct known_route *known = &rank->last_route;
    if (remembers_route(rank, what, is_by_nccl(send)))
        return known;

    struct route_key key = key_of(what, is_by_nccl(send));
    struct ends ends = ends_of(rank, what, key.by_nccl);
    bool between_gpus = endpoint_is_gpu(runtime->cluster, ends.from) && endpoint_is_gpu(runtime->cluster, ends.to);
    known->routes_version = 0;
    if (!find_path(send, ends.from, ends.to, &ends.choice, &known->path) || !has_nic(send, known->path.fabric) ||
        !(between_gpus ? add_lockstep(send, ends, &known->path)
                       : lockstep_allows(rank, send->site, "a transfer that is not plainly from GPU to GPU")))
        return NULL;
    known->way = way_along(runtime->cluster, ends.from, ends.to, &known->path, rank->nic);
    known->must_stage = way_lacks_gpudirect(&known->way, &known->path);
    known->key = key;
    known->routes_version = what->on_disk ? 0 : runtime->routes_version;
    return known;
}

static bool is_far_gpu(const struct cluster *cluster, struct endpoint end, const struct port *port)
{
    return endpoint_is_gpu(cluster, end) &&
           endpoint_device(cluster, end)->socket !=
               endpoint_device(cluster, (struct endpoint){port->node, port->device})->socket;
}

/* An MPI library that weighs GPUDirect against staging keeps it for small sends, between devices of one socket. */
static bool prefers_staging(const struct known_route *route, const struct message *what)
{
    const struct way *way = &route->way;
    if (!way->fabric || isinf(way->nic->direct_limit) || what->path != DEFAULT_PATH || what->verb != VERB_SEND ||
        !dma_is_plain(what))
        return false;
    return what->bytes > way->nic->direct_limit ||
           is_far_gpu(way->cluster, way->from, &way->fabric->ports[route->path.source_port]) ||
           is_far_gpu(way->cluster, way->to, &way->fabric->ports[route->path.target_port]);
}

/* NCCL's kernels reach host memory by themselves, as the direct route has it. */
static bool is_staged(const struct op *send, const struct known_route *route)
{
    const struct message *what = &send->message.what;
    const struct way *way = &route->way;
    return !is_by_nccl(send) && (route->must_stage || what->path == STAGED || prefers_staging(route, what)) &&
           (way->from_gpu || endpoint_is_gpu(way->cluster, way->to));
}

static void copy_path(struct path *copy, const struct path *path)
{
    struct path old = *copy;
    *copy = *path;
    copy->room = MAX(old.room, path->count);
    copy->loads = old.room < path->count ? g_renew(struct load, old.loads, path->count) : old.loads;
    for (int i = 0; i < path->count; i++)
        copy->loads[i] = path->loads[i];
}

struct way send_way(const struct op *send)
{
    struct ends ends = ends_of(send->rank, &send->message.what, is_by_nccl(send));
    struct way way = way_along(send->rank->runtime->cluster, ends.from, ends.to, &send->path, send->rank->nic);
    way.staged = send->message.staged;
    return way;
}

/* A filter needs the whole of a message, so one that is filtered is not striped over several NICs. */
static bool route_through_filter(struct op *send, struct ends ends)
{
    struct runtime *runtime = send->rank->runtime;
    struct path *plain = &runtime->workspace->path;
    if (ends.choice.source_rail == NEAREST_RAIL)
        ends.choice.source_rail = ONE_RAIL;
    if (!find_path(send, ends.from, ends.to, &ends.choice, plain))
        return false;
    struct way way = way_along(runtime->cluster, ends.from, ends.to, plain, NULL);
    GError *error = NULL;
    if (filter_route(&way, &send->message.what, &ends.choice, plain, &send->path, &error))
        return true;
    g_prefix_error(&error, "cannot send to rank %d: ", send->message.what.peer);
    runtime_fail(runtime, send->rank, send->site, error);
    return false;
}

static bool nic_can_send(const struct op *send)
{
    const struct message *what = &send->message.what;
    struct way way = send_way(send);
    const char *obstacle = dma_is_plain(what) ? NULL : dma_obstacle(&way, what);
    if (obstacle)
        runtime_failf(send->rank, send->site, ERROR_BAD_INPUT, "cannot send to rank %d: %s", what->peer, obstacle);
    return !obstacle;
}

/* For a message that is staged or filtered, or that asks for a particular engine. */
static bool route_specially(struct op *send)
{
    const struct cluster *cluster = send->rank->runtime->cluster;
    const struct message *what = &send->message.what;
    struct ends ends = ends_of(send->rank, what, false);
    if (!lockstep_allows(send->rank, send->site, "a transfer that is not plainly from GPU to GPU") ||
        (send->message.staged && !find_path(send, endpoint_host(cluster, ends.from), endpoint_host(cluster, ends.to),
                                            &ends.choice, &send->path)) ||
        !nic_can_send(send) || (what->filter != UNFILTERED && !route_through_filter(send, ends)))
        return false;
    struct way way = send_way(send);
    send->message.cost = message_cost(&way, what);
    dma_shape_path(&way, what, send->message.cost.wire_bytes, &send->path);
    return true;
}

/* Sends on a stream belong to the communicator of all ranks. Only inside one host do its channels limit them. */
static const struct peer_channels *world_peer_channels(struct runtime *runtime)
{
    if (runtime->knows_peer_channels)
        return &runtime->peer_channels;
    runtime->knows_peer_channels = true;
    int ranks = runtime_rank_count(runtime);
    const struct node *nodes = runtime->cluster->nodes;
    for (int id = 1; id < ranks; id++)
        if (nodes[runtime->places[id].node].domain != nodes[runtime->places[0].node].domain)
            return &runtime->peer_channels;
    owned(layout) world = layout_new(runtime->workspace, runtime->places, ranks, ANY_FABRIC, NULL);
    if (world)
        runtime->peer_channels = world->peer_channels;
    return &runtime->peer_channels;
}

static bool find_way(struct op *send, struct endpoint *to)
{
    const struct message *what = &send->message.what;
    const struct known_route *route = direct_route(send);
    if (!route)
        return false;
    if (route->must_stage && what->path == DIRECT) {
        runtime_failf(send->rank, send->site, ERROR_BAD_INPUT,
                      "the NICs of fabric '%s' have no GPUDirect, so a transfer cannot be direct; stage it",
                      route->path.fabric->name);
        return false;
    }
    *to = route->way.to;
    copy_path(&send->path, &route->path);
    send->message.staged = is_staged(send, route);
    if (send->message.staged || !dma_is_plain(what))
        return route_specially(send);
    if (send->message.library) {
        struct chunking whole = peer_chunking(send->message.library, world_peer_channels(send->rank->runtime),
                                              what->bytes, route->way.fabric != NULL);
        send->message.cost = chunk_cost(&route->way, &whole, UNICAST);
        send->message.cost.needs_receiver &= what->verb == VERB_SEND;
    } else {
        send->message.cost = message_cost(&route->way, what);
    }
    return true;
}

/* Ranks that share a CPU each have connections of their own. */
static int target_of(const struct op *send, struct endpoint to)
{
    const struct message *what = &send->message.what;
    if (what->on_disk)
        return -1 - (to.node * (MAX_DEVICES + 1) + to.device);
    return 2 * (what->verb == VERB_GET ? send->rank->id : what->peer) +
           endpoint_is_gpu(send->rank->runtime->cluster, to);
}

bool send_route(struct op *send)
{
    const struct message *what = &send->message.what;
    struct endpoint to;
    if (!find_way(send, &to))
        return false;
    send->message.connection =
        (struct connection){what->verb == VERB_GET ? what->peer : send->rank->id, target_of(send, to),
                            send->path.fabric ? send->path.source_port * MAX_FABRICS + send->path.fabric->index : -1,
                            .level = what->service_level};
    return true;
}

/* The message keeps its place on its old connection. */
void send_reroute(struct op *send)
{
    const struct node *nodes = send->rank->runtime->cluster->nodes;
    struct ends ends = ends_of(send->rank, &send->message.what, false);
    struct cost cost = send->message.cost;
    bool staged = send->message.staged;
    if (send->message.arrived || !(send->path.fabric || nodes[ends.from.node].dead || nodes[ends.to.node].dead) ||
        !find_way(send, &ends.to))
        return;
    send->message.cost = cost;
    send->message.staged = staged;
    transfer_reroute(&send->transfer);
}

double message_idle_time(struct rank *rank, const struct message *message, enum cause *cause)
{
    const struct runtime *runtime = rank->runtime;
    if (remembers_route(rank, message, false) && lockstep_of(runtime) == 1)
        return message->bytes / path_bottleneck(runtime->cluster, &rank->last_route.path, cause);
    struct ends ends = ends_of(rank, message, false);
    struct path *path = &runtime->workspace->path;
    path_empty(path);
    route_between(runtime->cluster, ends.from, ends.to, &ends.choice, path);
    return message->bytes / path_bottleneck(runtime->cluster, path, cause);
}
