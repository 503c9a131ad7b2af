/* One ring for each rail. It enters a host by that rail's NIC, visits every member and leaves by the same NIC. */
#include "models/collectives/algorithms.h"
#include "models/collectives/tuning.h"

static const char *ring_lacks(const struct layout *layout G_GNUC_UNUSED, enum collective_op op)
{
    return op_is_of_sends(op) ? "all_reduce, all_gather, reduce_scatter, broadcast, reduce or barrier" : NULL;
}

static int ring_channels(const struct layout *layout) { return layout->rings; }

static void close_ring(const struct layout *layout, int rail, struct channel *channel)
{
    g_autofree int *order = g_new(int, layout->largest_host);
    for (int h = 0; h < layout->host_count; h++) {
        const struct host *host = &layout->hosts[h], *next = &layout->hosts[(h + 1) % layout->host_count];
        host_order(host, rail, host == next ? 0 : host_head(host, rail).member, order);
        channel_add_chain(channel, order, host->count, false, 0);
        int last = order[host->count - 1];
        if (host == next)
            channel_add_edge(channel, UNICAST, last, order[0], last, order[0]);
        else
            channel_add_crossing(channel, last, host_head(host, rail), host_head(next, rail), last,
                                 host_head(next, rail).member);
    }
}

/* A broadcast runs along the ring from the root, and a reduce along it to the root. */
static void cut_ring(struct channel *channel, int root, bool starts_at_root)
{
    int cut = 0, count = (int)channel->edges->len;
    while ((starts_at_root ? channel_edge(channel, cut)->to : channel_edge(channel, cut)->from) != root)
        cut++;
    GArray *chain = g_array_sized_new(FALSE, FALSE, sizeof(struct edge), count - 1);
    for (int i = 1; i < count; i++)
        g_array_append_val(chain, *channel_edge(channel, (cut + i) % count));
    g_array_unref(channel->edges);
    channel->edges = chain;
}

static void lay_out_ring(const struct layout *layout, struct schedule *schedule)
{
    struct phase *phase = schedule_add_phase(schedule);
    int steps = (layout->size - 1) * (scatters(schedule->op) + gathers(schedule->op));
    double share = (steps ? (double)steps / layout->size : 1) / schedule->channels;
    for (int rail = 0; rail < schedule->channels; rail++) {
        struct channel *channel =
            phase_add_channel(phase, steps ? RING : PIPELINE, ON_CHANNELS, share, schedule->channels);
        channel->steps = steps;
        close_ring(layout, rail, channel);
        if (!steps)
            cut_ring(channel, schedule->root, schedule->op == BROADCAST);
    }
}

const struct algorithm ring_algorithm = {
    .name = "ring",
    .summary = "reduce-scatter, then all-gather, round a ring on each rail",
    .uses = USES_RINGS | USES_CHANNELS | USES_PLAIN_STEPS,
    .splits_by_rank = true,
    .lacks = ring_lacks,
    .channels = ring_channels,
    .lay_out = lay_out_ring,
    .nccl_time = nccl_ring_time,
};
