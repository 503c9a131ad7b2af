#include "models/collectives/schedule.h"

static void free_channel(void *data)
{
    struct channel *channel = data;
    g_array_unref(channel->edges);
    g_free(channel);
}

static void free_phase(void *phase)
{
    g_ptr_array_unref(((struct phase *)phase)->channels);
    g_free(phase);
}

static void clear_schedule(void *schedule) { g_ptr_array_unref(((struct schedule *)schedule)->phases); }

struct schedule *schedule_new(const struct algorithm *algorithm, enum collective_op op, int root, int channels)
{
    struct schedule *schedule = g_rc_box_new(struct schedule);
    *schedule = (struct schedule){algorithm, op, root, channels, g_ptr_array_new_with_free_func(free_phase)};
    return schedule;
}

void schedule_release(struct schedule *schedule) { g_rc_box_release_full(schedule, clear_schedule); }

struct phase *schedule_add_phase(struct schedule *schedule)
{
    struct phase *phase = g_new0(struct phase, 1);
    phase->channels = g_ptr_array_new_with_free_func(free_channel);
    g_ptr_array_add(schedule->phases, phase);
    return phase;
}

void schedule_add_exchange(struct schedule *schedule, struct pairing pairing)
{
    pairing.rounds = MAX(1, pairing.rounds);
    if (pairing.count == 0)
        return;
    struct phase *phase = schedule_add_phase(schedule);
    phase->pairing = pairing;
    phase_add_channel(phase, EXCHANGE, pairing.role, pairing.share, 1);
}

struct channel *phase_add_channel(struct phase *phase, enum channel_kind kind, enum channel_role role, double share,
                                  int sharers)
{
    struct channel *channel = g_new(struct channel, 1);
    *channel = (struct channel){kind, role, share, .sharers = sharers,
                                .edges = g_array_new(FALSE, FALSE, sizeof(struct edge))};
    g_ptr_array_add(phase->channels, channel);
    return channel;
}

struct edge *channel_add_edge(struct channel *channel, enum edge_kind kind, int from, int to, int source, int target)
{
    struct edge edge = {from, to, source, target, -1, NEAREST_RAIL, NEAREST_RAIL, kind};
    channel->junctions = MAX(channel->junctions, MAX(source, target) + 1);
    g_array_append_val(channel->edges, edge);
    return channel_edge(channel, (int)channel->edges->len - 1);
}

void edge_name_rails(struct edge *edge, struct head out, struct head in)
{
    edge->fabric = (unsigned char)out.fabric;
    edge->from_rail = out.rail;
    edge->to_rail = in.rail;
}

void channel_add_crossing(struct channel *channel, int from, struct head out, struct head in, int source, int target)
{
    struct edge *edge = channel_add_edge(channel, UNICAST, from, in.member, source, target);
    edge->relay = out.member;
    edge_name_rails(edge, out, in);
}

void channel_add_chain(struct channel *channel, const int *order, int count, bool backward, int base)
{
    for (int i = 1; i < count; i++) {
        int from = order[backward ? count - i : i - 1], to = order[backward ? count - i - 1 : i];
        channel_add_edge(channel, UNICAST, from, to, base + from, base + to);
    }
}

static struct edge send_edge(const struct layout *layout, int from, int to)
{
    bool by_pxn = layout->library->style == STYLE_NCCL && layout->nvlink && layout->largest_host > 1;
    return (struct edge){from, to, 0, 1, -1, by_pxn ? RECEIVERS_RAIL : NEAREST_RAIL, NEAREST_RAIL, UNICAST};
}

void channel_add_send(struct channel *channel, const struct layout *layout, int from, int to)
{
    struct edge edge = send_edge(layout, from, to);
    g_array_append_val(channel->edges, edge);
}

struct peers *phase_peers(const struct phase *phase, const struct layout *layout)
{
    struct peers *peers = g_new0(struct peers, layout->size);
    g_autofree int *remote_receives = g_new0(int, layout->size);
    for (int c = 0; c < (int)phase->channels->len; c++)
        for (int e = 0; e < (int)phase_channel(phase, c)->edges->len; e++) {
            const struct edge *edge = channel_edge(phase_channel(phase, c), e);
            bool remote = layout->host_of[edge->from] != layout->host_of[edge->to];
            peers[edge->from].sends++;
            peers[edge->from].remote += remote;
            peers[edge->to].receives++;
            remote_receives[edge->to] += remote;
        }
    for (int member = 0; member < layout->size; member++)
        peers[member].remote = MAX(peers[member].remote, remote_receives[member]);
    return peers;
}

static struct peers most_of(struct peers a, struct peers b)
{
    return (struct peers){MAX(a.sends, b.sends), MAX(a.receives, b.receives), MAX(a.remote, b.remote)};
}

void phase_sum_up_peers(struct phase *phase, const struct layout *layout)
{
    g_autofree struct peers *peers = phase_peers(phase, layout);
    phase->is_even = phase->channels->len == 1;
    for (const struct peers *own = peers; own < peers + layout->size; own++) {
        phase->is_even &= own->sends == peers->sends && own->receives == peers->sends;
        phase->most = most_of(phase->most, *own);
        if (own->sends > 0)
            phase->most_of_senders = most_of(phase->most_of_senders, *own);
    }
}

struct edge pairing_edge(const struct layout *layout, const struct pairing *pairing, int index, int round)
{
    int from = pairing->first + index, distance = pairing->distance + round;
    int to = pairing->by_xor ? from ^ distance : from + distance;
    to -= to >= layout->size ? layout->size : 0;
    if (pairing->by_rank) {
        from = layout->member_of[from];
        to = layout->member_of[to];
    }
    return send_edge(layout, from, to);
}

static struct member_range member_or_host(const struct layout *layout, int member, bool whole_host)
{
    if (!whole_host)
        return (struct member_range){member, member + 1};
    const struct host *host = &layout->hosts[layout->host_of[member]];
    return (struct member_range){host->first, host->first + host->count};
}

struct member_range edge_senders(const struct layout *layout, const struct edge *edge)
{
    return member_or_host(layout, edge->from, edge->kind == GATHER || edge->kind == NIC_TO_NIC);
}

struct member_range edge_receivers(const struct layout *layout, const struct edge *edge)
{
    return member_or_host(layout, edge->to, edge->kind == MULTICAST || edge->kind == NIC_TO_NIC);
}
