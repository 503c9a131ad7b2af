#include "sim/network/packets/queue_pairs.h"

static uint64_t key_of(const struct packet_way *way, int level)
{
    uint64_t kind = ((uint64_t)way->number * MOST_SERVICE_LEVELS + level) * MAX_FABRICS + way->wiring->fabric->index;
    return (kind * MAX_GPUS + way->source) * MAX_GPUS + way->target;
}

static struct queue_pair **place_of(const struct packets *packets, uint64_t key)
{
    struct queue_pair **place = &packets->buckets[scramble(key) & (packets->bucket_count - 1)];
    while (*place && (*place)->key != key)
        place = &(*place)->next_in_bucket;
    return place;
}

static void grow(struct packets *packets)
{
    g_autofree struct queue_pair **old = packets->buckets;
    size_t old_count = packets->bucket_count;
    packets->bucket_count = MAX(256, 4 * old_count);
    packets->buckets = g_new0(struct queue_pair *, packets->bucket_count);
    for (size_t i = 0; i < old_count; i++)
        for (struct queue_pair *pair = old[i], *next; pair; pair = next) {
            next = g_steal_pointer(&pair->next_in_bucket);
            *place_of(packets, pair->key) = pair;
        }
}

/* A NIC that chooses among its ports for each packet can fill them all. */
static void start_control(const struct packets *packets, const struct packet_way *way, struct queue_pair *pair)
{
    struct wiring *wiring = way->wiring;
    double rate = way->first ? 1 / way->first->seconds_a_byte
                             : link_capacity(&wiring->fabric->link->link) * wiring->fabric->most_nic_cables;
    rate = CLAMP(rate, 1, G_MAXFLOAT);
    double round_trip = 2 * pair->latency + wiring->packet_bytes / rate;
    wiring->round_trip = fmax(wiring->round_trip, round_trip);
    if (wiring->settings->congestion == CONGESTION_DCQCN)
        pair->dcqcn = dcqcn_start(rate);
    else
        pair->nscc = nscc_start(rate, round_trip, wiring->packet_bytes, packets_now(packets));
}

struct queue_pair *queue_pair_acquire(struct packets *packets, const struct packet_way *way, int level, double latency)
{
    if (G_UNLIKELY(2 * packets->pair_count >= packets->bucket_count))
        grow(packets);
    struct queue_pair **place = place_of(packets, key_of(way, level)), *pair = *place;
    if (!pair) {
        pair = *place = packets->spare_pairs ? packets->spare_pairs : arena_take(&packets->arena, sizeof *pair);
        packets->spare_pairs = packets->spare_pairs ? pair->next_in_bucket : NULL;
        packets->pair_count++;
        memset(pair, 0, offsetof(struct queue_pair, dcqcn));
        pair->key = key_of(way, level);
        pair->wiring = way->wiring;
        pair->latency = latency;
        pair->notified = -INFINITY;
        if (way->wiring->settings->congestion != CONGESTION_NONE)
            start_control(packets, way, pair);
    }
    pair->users++;
    return pair;
}

static bool is_slowed(const struct packets *packets, struct queue_pair *pair)
{
    const struct flow_control *settings = pair->wiring->settings;
    if (settings->congestion == CONGESTION_DCQCN)
        return dcqcn_rate(&pair->dcqcn, settings, packets_now(packets), 0) < pair->dcqcn.line_rate;
    return settings->congestion == CONGESTION_NSCC && pair->nscc.window < pair->nscc.widest;
}

void queue_pair_release(struct packets *packets, struct queue_pair *pair)
{
    if (--pair->users > 0 || is_slowed(packets, pair))
        return;
    *place_of(packets, pair->key) = pair->next_in_bucket;
    pair->next_in_bucket = packets->spare_pairs;
    packets->spare_pairs = pair;
    packets->pair_count--;
}
