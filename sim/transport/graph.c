#include "sim/transport/graph.h"

#include "models/collectives/edge_route.h"
#include "sim/transport/staging.h"

/* Chunks that a receiver can hold, beside those that are on their way to it. */
enum { BUFFERED_CHUNKS = 8 };

double invocation_startup(const struct invocation *invocation)
{
    return invocation->layout->size > 1 ? library_startup(invocation->layout->library, &invocation->method) : 0;
}

static const struct nic *nic_of(const struct layout *layout)
{
    return layout->nic ? layout->nic : endpoint_nic(layout->cluster, layout->members[0]);
}

double layout_posting(const struct layout *layout, enum protocol protocol, int peers, int remote_peers)
{
    return library_posting(layout->library, nic_of(layout), protocol, peers - remote_peers, remote_peers);
}

/* As layout_posting, for a member that need not receive as many messages as it sends. NCCL's channels serve the
 * peers inside a host at once, but one proxy thread posts to all the others. */
static double listed_posting(const struct invocation *invocation, const struct phase *phase, struct peers peers)
{
    const struct layout *layout = invocation->layout;
    const struct nic *nic = layout->library->style == STYLE_MESSAGES ? nic_of(layout) : NULL;
    double messaging =
        nic ? MAX(0, peers.sends - 1) * nic->send_overhead + MAX(0, peers.receives - 1) * nic->receive_overhead : 0;
    if (phase_channel(phase, 0)->role != ON_PEERS)
        return messaging + MAX(0, peers.remote - 1) * layout->library->network_peer_cost;
    return messaging + library_posting(layout->library, NULL, method_starts_in(&invocation->method),
                                       MAX(peers.sends, peers.receives) - peers.remote, peers.remote);
}

double invocation_receiving(const struct invocation *invocation, const struct phase *phase)
{
    return phase_is_listed_exchange(phase) ? listed_posting(invocation, phase, phase->most) : 0;
}

double invocation_posting(const struct invocation *invocation, const struct phase *phase)
{
    const struct layout *layout = invocation->layout;
    int peers = phase->pairing.rounds;
    if (phase_is_listed_exchange(phase))
        return listed_posting(invocation, phase, phase->most_of_senders);
    if (phase->pairing.role != ON_PEERS)
        return 0;
    return layout_posting(layout, method_starts_in(&invocation->method), peers,
                          MIN(peers, layout->size - layout->smallest_host));
}

struct chunking invocation_pair(const struct invocation *invocation, double bytes)
{
    const struct collective *collective = &invocation->collective;
    const struct layout *layout = invocation->layout;
    struct chunking pair = peer_chunking(layout->library, &layout->peer_channels, bytes, layout->host_count > 1);
    if (collective->protocol != ANY_PROTOCOL || collective->barred_protocols >> pair.protocol & 1)
        pair.protocol = invocation->method.protocol;
    pair.local_ll = sends_local_ll(layout, collective, bytes);
    return pair;
}

double largest_to_others(const double *sizes, int count, int own)
{
    double largest = 0;
    for (int peer = 0; peer < count; peer++)
        largest = peer == own ? largest : fmax(largest, sizes[peer]);
    return largest;
}

struct edge_way edge_way_along(const struct layout *layout, const struct edge *edge, const struct path *path)
{
    struct endpoint from = layout->members[edge->from];
    bool by_messages = layout->library->style == STYLE_MESSAGES;
    struct edge_way way = {way_along(layout->cluster, from, layout->members[edge->to], path,
                                     by_messages ? endpoint_nic(layout->cluster, from) : NULL),
                           edge->kind};

    /* NCCL's kernels write to host memory themselves, so only a library of messages copies. */
    way.way.staged = by_messages && way_lacks_gpudirect(&way.way, path);
    way.rate = path_bottleneck(layout->cluster, path, &way.cause);
    return way;
}

struct cost edge_cost(const struct edge_way *way, const struct chunking *chunking)
{
    struct chunking local;
    if (chunking->local_ll && !way->way.fabric) {
        local = *chunking;
        local.protocol = LL;
        chunking = &local;
    }
    struct cost cost = chunk_cost(&way->way, chunking, way->kind);
    if (way->way.staged)
        staging_fold(&way->way, chunking->bytes, way->rate, &cost);
    return cost;
}

static bool route_arc(const struct layout *layout, struct arc *arc, GError **error)
{
    if (!edge_route(layout, &arc->edge, &arc->path, error))
        return false;
    arc->way = edge_way_along(layout, &arc->edge, &arc->path);
    arc->cost = edge_cost(&arc->way, arc->chunking);
    double hold = cost_before_bytes(&arc->cost) + arc->cost.wire_bytes / fmin(arc->cost.limit, arc->way.rate);
    arc->window = BUFFERED_CHUNKS + ceil((arc->path.latency + cost_after_arrival(&arc->cost)) / fmax(hold, 1e-12));
    return true;
}

static struct arc *add_arc(struct graph_phase *into, struct edge edge, const struct chunking *chunking)
{
    struct arc *arc = &into->arcs[into->arc_count++];
    *arc = (struct arc){edge, .chunking = chunking, .next_in = NO_ARC, .next_out = NO_ARC, .next_peer = NO_ARC};
    return arc;
}

static void add_channel(struct graph_phase *into, const struct channel *channel, const struct chunking *chunking)
{
    int base = into->junction_count, first = into->arc_count;
    for (int j = 0; j < channel->junctions; j++)
        into->junctions[into->junction_count++] = (struct junction){NO_ARC, NO_ARC};
    for (int e = 0; e < (int)channel->edges->len; e++)
        add_arc(into, *channel_edge(channel, e), chunking);
    for (int index = into->arc_count - 1; index >= first; index--) {
        struct arc *arc = &into->arcs[index];
        struct junction *source = &into->junctions[arc->edge.source += base],
                        *target = &into->junctions[arc->edge.target += base];
        arc->next_out = source->first_out;
        arc->next_in = target->first_in;
        source->first_out = target->first_in = index;
        source->outs++;
        target->ins++;
    }
}

/* A member sends to so many peers at once inside its host, and to as many beyond. Each that ends lets the next go. */
static void limit_peers(const struct layout *layout, struct graph_phase *phase, int most_sends)
{
    int in_flight = (int)fmin(layout->library->peers_in_flight, most_sends);
    g_autofree int *order = g_new0(int, most_sends);
    for (int i = 0; i < 2 * layout->size && in_flight < most_sends; i++) {
        int member = i / 2, count = 0;
        for (int at = phase->first_stake[member]; at < phase->first_stake[member + 1]; at++) {
            struct stake stake = phase->stakes[at];
            bool local = layout->host_of[member] == layout->host_of[phase->arcs[stake.arc].edge.to];
            if (!stake.receives && local == i % 2)
                order[count++] = stake.arc;
        }
        for (int k = in_flight; k < count; k++) {
            phase->arcs[order[k - in_flight]].next_peer = order[k];
            phase->arcs[order[k]].waits_for_place = true;
        }
    }
}

static void add_send(struct graph_phase *into, struct edge edge, const struct chunking *chunking)
{
    edge.source = edge.target = NO_JUNCTION;
    add_arc(into, edge, chunking);
}

static void add_exchange(const struct layout *layout, const struct phase *phase, struct graph_phase *into)
{
    for (int round = 0; round < phase->pairing.rounds; round++)
        for (int i = 0; i < phase->pairing.count; i++)
            add_send(into, pairing_edge(layout, &phase->pairing, i, round), into->chunkings);
    for (int c = 0; c < (int)phase->channels->len; c++)
        for (int e = 0; e < (int)phase_channel(phase, c)->edges->len; e++)
            add_send(into, *channel_edge(phase_channel(phase, c), e), &into->chunkings[c]);
}

/* A counting sort: the first pass counts each member's stakes, and the second files them. */
static void find_stakes(const struct layout *layout, struct graph_phase *phase)
{
    int *starts = phase->first_stake = g_new0(int, layout->size + 2);
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < 2 * phase->arc_count; i++) {
            struct stake stake = {i / 2, i % 2};
            struct member_range members =
                (stake.receives ? edge_receivers : edge_senders)(layout, &phase->arcs[stake.arc].edge);
            for (int member = members.first; member < members.end; member++)
                if (pass == 0)
                    starts[member + 2]++;
                else
                    phase->stakes[starts[member + 1]++] = stake;
        }
        if (pass > 0)
            break;
        for (int member = 0; member < layout->size; member++)
            starts[member + 2] += starts[member + 1];
        phase->stakes = g_new(struct stake, starts[layout->size + 1]);
    }
}

/* Each member pays for its own peers: in a send-receive, most have only one inside their host. */
static void count_peers(const struct layout *layout, const struct pairing *pairing, struct graph_phase *phase)
{
    phase->peers = pairing->rounds;
    phase->remote_peers = g_new0(int, layout->size);
    for (const struct arc *arc = phase->arcs; arc < phase->arcs + phase->arc_count; arc++)
        phase->remote_peers[arc->edge.from] += layout->host_of[arc->edge.from] != layout->host_of[arc->edge.to];
}

static double *find_postings(const struct invocation *invocation, const struct phase *phase)
{
    g_autofree struct peers *peers = phase_peers(phase, invocation->layout);
    double *postings = g_new(double, invocation->layout->size);
    for (int member = 0; member < invocation->layout->size; member++)
        postings[member] = listed_posting(invocation, phase, peers[member]);
    return postings;
}

static void build_phase(const struct invocation *invocation, const struct phase *phase, struct graph_phase *into)
{
    int channels = (int)phase->channels->len;
    size_t arcs = 0, junctions = 0;
    for (int c = 0; c < channels; c++) {
        arcs += (size_t)channel_edge_count(phase, phase_channel(phase, c));
        junctions += phase_channel(phase, c)->junctions;
    }
    *into = (struct graph_phase){.arcs = g_new(struct arc, arcs),
                                 .junctions = g_new0(struct junction, junctions),
                                 .chunkings = g_new(struct chunking, phase->channels->len)};
    for (int c = 0; c < channels; c++) {
        into->chunkings[c] = invocation_chunking(invocation, phase_channel(phase, c));
        if (!phase_is_exchange(phase))
            add_channel(into, phase_channel(phase, c), &into->chunkings[c]);
    }
    if (phase_is_exchange(phase))
        add_exchange(invocation->layout, phase, into);
    if (phase->pairing.role == ON_PEERS)
        count_peers(invocation->layout, &phase->pairing, into);
    if (invocation_receiving(invocation, phase) > 0)
        into->postings = find_postings(invocation, phase);
    find_stakes(invocation->layout, into);
    if (phase_is_exchange(phase))
        limit_peers(invocation->layout, into, MAX(phase->pairing.rounds, phase->most.sends));
}

static void clear_graph(void *data)
{
    struct transfer_graph *graph = data;
    for (struct graph_phase *phase = graph->phases; phase < graph->phases + graph->phase_count; phase++) {
        for (int i = 0; i < phase->arc_count; i++)
            path_clear(&phase->arcs[i].path);
        g_free(phase->arcs);
        g_free(phase->junctions);
        g_free(phase->chunkings);
        g_free(phase->stakes);
        g_free(phase->first_stake);
        g_free(phase->remote_peers);
        g_free(phase->postings);
    }
    g_free(graph->phases);
    schedule_release(graph->invocation.schedule);
}

void transfer_graph_release(struct transfer_graph *graph) { g_rc_box_release_full(graph, clear_graph); }

bool transfer_graph_reroute(struct transfer_graph *graph, GError **error)
{
    for (struct graph_phase *phase = graph->phases; phase < graph->phases + graph->phase_count; phase++)
        for (int i = 0; i < phase->arc_count; i++)
            if (!route_arc(graph->invocation.layout, &phase->arcs[i], error))
                return false;
    return true;
}

struct transfer_graph *transfer_graph_new(const struct invocation *invocation, GError **error)
{
    const struct schedule *schedule = g_rc_box_acquire(invocation->schedule);
    owned(transfer_graph) graph = g_rc_box_new(struct transfer_graph);
    *graph = (struct transfer_graph){*invocation, (int)schedule->phases->len,
                                     g_new(struct graph_phase, schedule->phases->len + 1)};
    for (int p = 0; p < graph->phase_count; p++)
        build_phase(invocation, schedule_phase(schedule, p), &graph->phases[p]);
    return transfer_graph_reroute(graph, error) ? g_steal_pointer(&graph) : NULL;
}
