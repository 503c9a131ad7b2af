#include "sim/transport/staging.h"

enum { MOST_STAGES = 3, MOST_CHUNKS = 1 << 16 };

/* A chunk holds a stage for `pause` and its bytes, and reaches the next after the path's latency and `lag`. */
struct stage {
    struct path copy_path;
    const struct path *path;
    double bytes, pause, lag;
    bool is_network;

    struct staging *staging;
    struct passage *sending; /* or NULL */
    int ready, sent, delivered;
};

/* One chunk in one stage. */
struct passage {
    struct flow flow;
    struct stage *stage;
    GList link;
};

struct staging {
    struct transfer *transfer;
    int chunks, stage_count;
    struct stage stages[MOST_STAGES];
    GQueue passages;
};

static int chunk_count(const struct way *way, double bytes, double chunk)
{
    if (chunk == 0)
        chunk = way->nic ? way->nic->staging_chunk : INFINITY;
    return (int)CLAMP(ceil(bytes / chunk), 1, MOST_CHUNKS);
}

/* The host queues the copy, and learns of its end by synchronizing. */
static void add_copy(struct staging *staging, const struct cluster *cluster, struct endpoint end, bool upload,
                     double bytes)
{
    const struct device *device = endpoint_device(cluster, end);
    if (device->kind != DEVICE_GPU)
        return;
    const struct gpu *gpu = &device->part->gpu;
    struct stage *stage = &staging->stages[staging->stage_count++];
    *stage = (struct stage){.path = &stage->copy_path,
                            .bytes = bytes,
                            .pause = upload ? gpu->upload_gap : gpu->download_gap,
                            .lag = gpu->copy_call + gpu->copy_latency + gpu->synchronize,
                            .staging = staging};
    path_empty(&stage->copy_path);
    route_within(cluster, end.node, upload ? device->socket : end.device, upload ? end.device : device->socket,
                 &stage->copy_path);
    if (upload)
        stage->copy_path.rate = node_leg(cluster->nodes[end.node].type, device->socket, end.device)->read_rate;
}

struct staging *staging_new(struct transfer *transfer, const struct way *way, const struct message *message,
                            const struct path *path)
{
    struct staging *staging = g_new(struct staging, 1);
    *staging = (struct staging){transfer, chunk_count(way, message->bytes, message->chunk)};
    struct message chunk = *message;
    chunk.bytes /= staging->chunks;
    add_copy(staging, way->cluster, way->from, false, chunk.bytes);
    if (way->fabric ||
        endpoint_device(way->cluster, way->from)->socket != endpoint_device(way->cluster, way->to)->socket) {
        struct cost cost = message_cost(way, &chunk);
        staging->stages[staging->stage_count++] = (struct stage){.path = path,
                                                                 .bytes = cost.wire_bytes,
                                                                 .pause = way->nic ? way->nic->send_overhead : 0,
                                                                 .lag = cost.lag,
                                                                 .is_network = true,
                                                                 .staging = staging};
    }
    add_copy(staging, way->cluster, way->to, true, chunk.bytes);
    INVARIANT(staging->stage_count > 0);
    return staging;
}

void staging_free(struct staging *staging)
{
    for (int i = 0; i < staging->stage_count; i++)
        path_clear(&staging->stages[i].copy_path);
    for (GList *link; (link = g_queue_pop_head_link(&staging->passages));)
        g_free(link->data);
    g_free(staging);
}

/* The call that sent the message has paid for posting the first chunk. */
static double pause_before(const struct stage *stage, int chunk)
{
    return stage->is_network && chunk == 0 ? 0 : stage->pause;
}

static void feed(struct stage *stage);

static void deliver_chunk(struct timer *timer)
{
    struct passage *passage = CONTAINER_OF(timer, struct passage, flow.timer);
    struct stage *stage = passage->stage;
    struct staging *staging = stage->staging;
    staging->transfer->flow.is_lost |= passage->flow.is_lost;
    g_queue_unlink(&staging->passages, &passage->link);
    g_free(passage);
    stage->delivered++;
    if (stage < &staging->stages[staging->stage_count - 1]) {
        stage[1].ready++;
        feed(stage + 1);
    } else if (stage->delivered == staging->chunks) {
        struct transfer *transfer = staging->transfer;
        g_clear_pointer(&transfer->staging, staging_free);
        transfer->flow.delivered(&transfer->flow.timer);
    }
}

static void end_chunk(struct flow *flow)
{
    struct stage *stage = CONTAINER_OF(flow, struct passage, flow)->stage;
    struct staging *staging = stage->staging;
    stage->sending = NULL;
    stage->sent++;
    feed(stage);
    if (stage == staging->stages && stage->sent == staging->chunks)
        staging->transfer->flow.sent(&staging->transfer->flow);
}

static void move_chunk(struct timer *timer)
{
    struct passage *passage = CONTAINER_OF(timer, struct passage, flow.timer);
    flow_start(passage->stage->staging->transfer->transport->network, &passage->flow, passage->stage->path);
}

static void feed(struct stage *stage)
{
    if (stage->sending || stage->sent == stage->ready)
        return;
    const struct flow *whole = &stage->staging->transfer->flow;
    struct passage *passage = stage->sending = g_new(struct passage, 1);
    *passage = (struct passage){{.bytes = stage->bytes,
                                 .limit = INFINITY,
                                 .lag = stage->lag,
                                 .lag_cause = stage->is_network ? CAUSE_LATENCY : CAUSE_LAUNCH,
                                 .service_level = whole->service_level,
                                 .is_message = whole->is_message,
                                 .is_datagram = whole->is_datagram,
                                 .sent = end_chunk,
                                 .delivered = deliver_chunk},
                                stage,
                                {passage}};
    g_queue_push_tail_link(&stage->staging->passages, &passage->link);
    timer_start(transport_clock(stage->staging->transfer->transport), &passage->flow.timer,
                pause_before(stage, stage->sent), stage->is_network ? CAUSE_MESSAGING : CAUSE_LAUNCH, move_chunk);
}

void staging_start(struct staging *staging)
{
    staging->transfer->flow.is_lost = false;
    staging->stages[0].ready = staging->chunks;
    feed(&staging->stages[0]);
}

struct flow *staging_network_flow(struct staging *staging)
{
    for (struct stage *stage = staging->stages; stage < staging->stages + staging->stage_count; stage++)
        if (stage->is_network && stage->sending)
            return &stage->sending->flow;
    return NULL;
}

void staging_fold(const struct way *way, double bytes, double rate, struct cost *cost)
{
    struct staging *staging = staging_new(NULL, way, &MESSAGE(.bytes = bytes), NULL);
    double first_chunk = 0, slowest = 0;
    for (const struct stage *stage = staging->stages; stage < staging->stages + staging->stage_count; stage++) {
        enum cause cause;
        double moving = stage->bytes / (stage->is_network ? rate : path_bottleneck(way->cluster, stage->path, &cause));
        first_chunk += pause_before(stage, 0) + moving + (stage->is_network ? 0 : stage->lag);
        slowest = fmax(slowest, pause_before(stage, staging->chunks - 1) + moving);
    }
    cost->limit = fmin(cost->limit, cost->wire_bytes / (staging->chunks * slowest));
    cost->lag += fmax(0, first_chunk - slowest);
    staging_free(staging);
}
