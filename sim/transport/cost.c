#include "sim/transport/cost.h"

#include "sim/transport/dma.h"

/* An NCCL connection's buffer has NCCL_STEPS slots, of which a chunk of a Simple ring takes four. */
#define SLOTS 8.0
#define RING_CHUNK_SLOTS 4.0

/* That NCCL gives a peer on another node, where the NIC is slow. */
#define NETWORK_PEER_CHANNELS 2

double way_wire_bytes(const struct way *way, double bytes, int blocks)
{
    if (!way->fabric)
        return bytes;
    const struct link *link = &way->fabric->link->link;
    return blocks > 1 ? blocks * link_equivalent_bytes(link, bytes / blocks) : link_equivalent_bytes(link, bytes);
}

/* The bytes that leave the sender's card. */
static double bytes_sent(const struct way *way, const struct message *message)
{
    bool is_filtered_later = message->filter != UNFILTERED && message_filter_node(message, way) != way->from.node;
    return is_filtered_later ? message->unfiltered : message->bytes;
}

/* Small data from host memory rides in the request. For any other the NIC must first fetch it over PCIe. */
static bool is_inline(const struct way *way, const struct message *message)
{
    bool from_host = way->staged || !way->from_gpu;
    return message->engine == ENGINE_PIO ||
           (from_host && bytes_sent(way, message) <= way->nic->inline_limit && message->verb != VERB_GET &&
            !dma_names_engine(message) && message_filter_node(message, way) != way->from.node);
}

struct cost message_cost(const struct way *way, const struct message *message)
{
    const struct nic *nic = way->nic;
    struct cost cost = {.wire_bytes = way_wire_bytes(way, bytes_sent(way, message), message->blocks),
                        .limit = INFINITY};
    cost.needs_receiver = message->verb == VERB_SEND && message->handshake == RENDEZVOUS;
    if (!nic)
        return cost;
    if (way->fabric) {
        cost.gap = 1 / nic->message_rate;
        cost.lag = is_inline(way, message) ? 0 : nic->fetch_latency;
    }
    if (message->verb != VERB_SEND) {
        cost.post = nic->post_overhead + (message->verb == VERB_GET ? nic->get_overhead : 0);
        return cost;
    }
    cost.post = nic->send_overhead + (way->from_gpu ? nic->gpu_overhead : 0);
    cost.take = receive_cost(nic, message->verb);
    cost.needs_receiver |= message->handshake == BY_SIZE && message->bytes > nic->eager_limit;
    if (cost.needs_receiver) {
        cost.handshake = nic->rendezvous_trips * way->latency + nic->rendezvous_overhead;
        cost.request = MIN(1, nic->rendezvous_trips) * way->latency;
    } else {
        cost.copy = message->bytes / nic->eager_copy_rate;
    }
    return cost;
}

/* LL sends a flag with every 4 bytes of data, and LL128 one of 8 bytes with every 120. */
double protocol_inflation(enum protocol protocol)
{
    static const double inflation[PROTOCOL_COUNT] = {2, 16 / 15.0, 1};
    return inflation[protocol];
}

double peer_inflation(const struct library *library, bool remote)
{
    return 1 / (remote ? library->network_efficiency * library->network_peer_efficiency : library->peer_efficiency);
}

/* What a library cannot use of a link is lost to all who share it, so it counts as bytes and not as a limit. */
double library_inflation(const struct library *library, enum channel_role role, enum edge_kind kind,
                         const struct way *way)
{
    if (kind == GATHER || kind == MULTICAST)
        return 1 / library->nvls_efficiency;
    if (role == ON_PEERS)
        return peer_inflation(library, way->fabric != NULL);
    if (!way->fabric)
        return 1;
    if (role == ON_CHANNELS || kind != UNICAST)
        return 1 / library->network_efficiency;
    /* A tree stalls while it waits for its children, which a link that is below its rated speed hides. */
    double of_rated = library->tree_efficiency * (role == ON_DEEP_TREE ? library->deep_tree_efficiency : 1);
    return 1 / fmin(library->network_efficiency, of_rated / way->fabric->link->link.efficiency);
}

/* The most data a second that a channel's thread blocks can move. */
static double thread_block_rate(const struct way *way, const struct chunking *cut, enum edge_kind kind)
{
    const struct library *library = cut->library;
    bool remote = way->fabric != NULL;
    bool core_copies = remote && library->style == STYLE_NCCL && !way->nic->gpudirect;
    double connection = core_copies ? way->nic->connection_rate : INFINITY;
    if (cut->role == ON_PEERS && remote)
        return library->network_peer_rate;
    /* A block's threads are split between its send and its receive, which only LL feels. */
    if (cut->role == ON_PEERS)
        return cut->thread_blocks * (cut->protocol == LL ? library->channel_rate[LL] / 2 : library->peer_channel_rate);
    if (kind == GATHER || kind == MULTICAST)
        return cut->thread_blocks * (cut->spans_hosts ? library->nvls_tree_channel_rate : library->nvls_channel_rate) /
               cut->heads;
    if (cut->role == ON_NVLS)
        return cut->thread_blocks * connection;
    double rate = library->channel_rate[cut->protocol] * (role_is_tree(cut->role) ? library->tree_channel_share : 1);
    rate = fmin(rate, remote ? fmin(connection, library->network_channel_rate[cut->protocol]) : INFINITY);

    /* LL and LL128 pass each line on as it comes, so a host's whole chain takes its chunks' time only once. Chunks that
     * are stored and forwarded do the same if they go faster by (count + chain - 1) / count. */
    bool flows_through = cut->protocol != SIMPLE && cut->kind == PIPELINE && !remote;
    return cut->thread_blocks * cut->thread_share * rate *
           (flows_through ? (cut->count + cut->chain - 1) / cut->count : 1);
}

/* From the arrival of a chunk's last byte until the next thread block can work on it. */
static double library_lag(const struct chunking *cut, enum edge_kind kind, bool remote, double sending)
{
    const struct library *library = cut->library;
    /* NVLS copies each chunk into the switch's buffers before it is summed, and out of them after it is multicast. */
    if (kind != UNICAST)
        return library->switch_hop + (kind == GATHER || kind == MULTICAST ? sending : 0);
    if (remote)
        return library->network_hop[cut->protocol] * cut->correction;
    if (cut->role == ON_PEERS && cut->protocol == SIMPLE && library->style == STYLE_NCCL)
        return library->peer_hop + library->ring_drain * cut->tail / library->peer_channel_rate;
    return library->hop[cut->protocol] * (role_is_tree(cut->role) ? library->tree_hop_factor : 1);
}

/* A connection has at most its slots in flight in one round trip, however little they hold. */
static double slot_time(const struct chunking *cut, double round_trip)
{
    double slots = (cut->kind == RING && cut->protocol == SIMPLE ? RING_CHUNK_SLOTS : 1) / MAX(1, cut->slices);
    return cut->library->style == STYLE_NCCL && cut->count * slots > SLOTS ? round_trip * slots / SLOTS : 0;
}

/* A send to another node is one transfer here, but NCCL passes it through the slots of a channel for each 14 GB/s of
 * the port, rounded up to a power of two. All but the first fill of those slots wait for a round trip. */
static double peer_window_time(const struct way *way, const struct chunking *cut, double round_trip)
{
    if (!way->fabric || cut->role != ON_PEERS || cut->library->style != STYLE_NCCL)
        return 0;
    double window = NETWORK_PEER_CHANNELS * SLOTS * cut->library->peer_chunk;
    for (int channels = NETWORK_PEER_CHANNELS;
         cut->bytes > window && channels * 14e9 < link_line_rate(&way->fabric->link->link); channels *= 2)
        window *= 2;
    return fmax(0, cut->bytes / window - 1) * round_trip;
}

struct cost chunk_cost(const struct way *way, const struct chunking *chunking, enum edge_kind kind)
{
    const struct library *library = chunking->library;
    enum protocol protocol = chunking->protocol;
    double bytes = fmax(chunking->bytes, LEAST_BYTES);
    if (edge_is_in_nic(kind))
        return (struct cost){.wire_bytes = bytes, .limit = INFINITY};

    struct cost cost;
    if (library->style == STYLE_MESSAGES)
        cost = message_cost(way, &MESSAGE(.bytes = bytes));
    else
        cost = (struct cost){.wire_bytes = way_wire_bytes(way, bytes * protocol_inflation(protocol), 1),
                             .needs_receiver = chunking->role == ON_PEERS && protocol != LL};
    bool remote = way->fabric != NULL;
    cost.wire_bytes *= library_inflation(library, chunking->role, kind, way);
    double sending = bytes / thread_block_rate(way, chunking, kind);
    cost.lag += library_lag(chunking, kind, remote, sending);

    /* Between nodes the NIC goes on sending during a fence, so there the fence only bounds the rate, as does the proxy
     * thread that posts each send. A thread block of NVLS fences once for the chunks of all its heads, in other warps
     * than those that copy. */
    double fence = protocol == SIMPLE && chunking->role != ON_NVLS ? library->fence : 0;
    if (remote)
        sending = chunking->correction *
                  fmax(sending + fence, chunking->role == ON_PEERS ? 0 : library->network_gap[protocol]);
    else
        cost.pause = fence;

    /* A ring's last step copies the result out and sends nothing. Its time is spread over the steps that do send. The
     * more often the ring goes round, the further its channels drift apart, and one copies while the others send. */
    if (chunking->kind == RING && !remote)
        cost.pause += library->ring_drain / chunking->steps * sending / sqrt(sqrt(chunking->loops));
    double round_trip = 2 * way->latency + cost.lag;
    sending = fmax(sending, peer_window_time(way, chunking, round_trip));
    cost.limit = cost.wire_bytes / fmax(sending, slot_time(chunking, round_trip) - cost.pause);
    return cost;
}

double library_startup(const struct library *library, const struct method *method)
{
    bool has_channels = library->style == STYLE_NCCL && method->algorithm && !method->algorithm->by_peers;
    if (!has_channels)
        return library->startup[method_starts_in(method)];
    return (library->startup[method->protocol] + method->thread_blocks * library->channel_startup) *
           (method->spans_hosts ? library->network_startup_factor[method->protocol] : 1);
}

double library_posting(const struct library *library, const struct nic *nic, enum protocol protocol, int local_peers,
                       int remote_peers)
{
    /* The first message's own post and take are part of its cost. */
    double messaging = library->style == STYLE_MESSAGES && nic ? nic->send_overhead + nic->receive_overhead : 0;
    double inside = local_peers * library->peer_cost + MAX(0, local_peers + remote_peers - 1) * messaging;
    if (remote_peers == 0)
        return inside;

    /* The proxy thread posts to the network while the kernel starts. The root of the sum of squares is a smooth
     * maximum of the two. Sends between nodes are Simple, whichever start-up has been paid so far. */
    double ready =
        hypot(library->startup[SIMPLE] + library->network_peer_start, remote_peers * library->network_peer_cost);
    return inside + fmax(0, ready - library->startup[protocol]);
}
