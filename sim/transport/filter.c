#include "sim/transport/filter.h"

#include "sim/transport/cost.h"

/* A path that is put together from pieces, each of which carries another number of bytes. */
struct assembly {
    const struct way *way;
    const struct route_choice *choice;
    struct path *path, piece;
    double flow_bytes;
};

static void append_piece(struct assembly *assembly, double bytes)
{
    struct path *path = assembly->path, *piece = &assembly->piece;
    double weight = bytes / assembly->flow_bytes;
    for (int i = 0; i < piece->count; i++)
        path_add(path, piece->loads[i].link, piece->loads[i].weight * weight);
    path->latency += piece->latency;
    path->rate = fmin(path->rate, piece->rate / weight);
    path_empty(piece);
}

static void append_leg(struct assembly *assembly, int port, bool outward, double bytes)
{
    const struct way *way = assembly->way;
    route_to_nic(way->cluster, outward ? way->from : way->to, way->fabric->ports[port].device, outward,
                 nic_way_of(assembly->choice, way->fabric->separate_rails), &assembly->piece);
    append_piece(assembly, bytes);
}

static bool append_crossing(struct assembly *assembly, int from, int to, double bytes)
{
    const struct fabric *fabric = assembly->way->fabric;
    struct node_classes *classes = assembly->choice->classes;
    if (from != to && (!fabric_route(fabric, from, to, &assembly->piece) ||
                       (classes && !node_classes_load(classes, fabric, from, to, &assembly->piece))))
        return false;
    append_piece(assembly, bytes);
    return true;
}

static const struct device *card_at(const struct way *way, int port)
{
    const struct port *place = &way->fabric->ports[port];
    return endpoint_device(way->cluster, (struct endpoint){place->node, place->device});
}

static void append_filter(struct assembly *assembly, int port, double bytes)
{
    const struct way *way = assembly->way;
    const struct device *card = card_at(way, port);
    path_add(&assembly->piece, way->cluster->nodes[way->fabric->ports[port].node].first_link + card->filter_link, 1);
    assembly->piece.latency = card->part->nic.filter_latency;
    append_piece(assembly, bytes);
}

/* A card that filters at an end exchanges bare data with its node. Elsewhere the packets' headers count too. */
static bool assemble(struct assembly *assembly, const struct message *message, int port)
{
    int source = assembly->path->source_port, target = assembly->path->target_port;
    double in = message->unfiltered, out = message->bytes;
    double framed_in = way_wire_bytes(assembly->way, in, message->blocks),
           framed_out = way_wire_bytes(assembly->way, out, message->blocks);
    assembly->flow_bytes = port == source ? framed_out : framed_in;
    append_leg(assembly, source, true, port == source ? in : framed_in);
    if (!append_crossing(assembly, source, port, framed_in))
        return false;
    append_filter(assembly, port, fmax(in, out));
    if (!append_crossing(assembly, port, target, framed_out))
        return false;
    append_leg(assembly, target, false, port == target ? out : framed_out);
    return true;
}

static bool check_third_node(const struct way *way, const struct route_choice *choice, int node, GError **error)
{
    const struct fabric *fabric = way->fabric;
    if (node >= way->cluster->node_count)
        return bad_input(error, "there is no node %d to filter it; the last is %d", node, way->cluster->node_count - 1);
    if (!fabric->nics_forward)
        return bad_input(error, "the cards of fabric '%s' pass nothing on; filter at the sender or the receiver",
                         fabric->name);
    if (fabric_rails(fabric, node) == 0)
        return bad_input(error, "node %d has no card on fabric '%s' to filter it", node, fabric->name);
    if (choice->classes)
        return bad_input(error, "a replica can filter only at the sender or the receiver; give detail=ranks");
    return true;
}

/* The port of the card that filters, or -1. A third node's is on the sender's rail. */
static int filter_port(const struct way *way, const struct message *message, const struct route_choice *choice,
                       const struct path *plain, GError **error)
{
    const struct fabric *fabric = way->fabric;
    int node = message_filter_node(message, way);
    if (node == way->from.node || node == way->to.node)
        return node == way->from.node ? plain->source_port : plain->target_port;
    if (!check_third_node(way, choice, node, error))
        return -1;
    return fabric->first_port[node] + fabric->ports[plain->source_port].rail % fabric_rails(fabric, node);
}

bool filter_route(const struct way *way, const struct message *message, const struct route_choice *choice,
                  const struct path *plain, struct path *path, GError **error)
{
    int port = filter_port(way, message, choice, plain, error);
    if (port < 0)
        return false;
    int node = way->fabric->ports[port].node;
    if (card_at(way, port)->filter_link < 0)
        return bad_input(error,
                         "the card of node %d does not filter; give %s a filter_rate, or use the host or the GPU", node,
                         card_at(way, port)->part->name);
    path_empty(path);
    path->fabric = plain->fabric;
    path->source_port = plain->source_port;
    path->target_port = plain->target_port;
    struct assembly assembly = {way, choice, path};
    path_empty(&assembly.piece);
    bool found = !way->cluster->nodes[node].dead && assemble(&assembly, message, port);
    path_clear(&assembly.piece);
    return found || cannot_finish(error, "no route on fabric '%s' leads by way of node %d, which is to filter it",
                                  way->fabric->name, node);
}
