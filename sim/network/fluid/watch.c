#include "sim/network/fluid/watch.h"

#include "models/cluster/route.h"
#include "models/topologies/buffers.h"

/* A flow is a victim if it would lose this share of its own time. It cannot unless it is this much faster than what it
 * would be slowed to. */
#define TOLERATED_LOSS 0.25
#define FASTER (1 + TOLERATED_LOSS)

/* Of the other flows on a link, only so many are looked at. */
enum { MOST_NEIGHBOURS = 16 };

/* A smaller pile is no backlog. */
enum { FEW_PACKETS = 4 };

/* So many victims, if they are this share of all flows, leave no doubt. */
#define MANY_VICTIMS 1024
#define LARGE_SHARE 0.01

static bool has_narrows(const struct cluster *cluster, const struct fabric *fabric)
{
    if (fabric->port_count == 0)
        return false;
    const struct nic *nic = port_nic(cluster, fabric, 0);
    return fabric->faults || !fabric->cables_alike || cluster->pools->len > 1 ||
           FASTER * nic_receive_capacity(nic) < fmin(link_capacity(&fabric->link->link), nic->send_rate);
}

struct watch *watch_new(const struct network_options *options)
{
    if (!options->overload || options->cluster->fabrics->len == 0)
        return NULL;
    struct watch *watch = g_new(struct watch, 1);
    *watch = (struct watch){options->cluster, options->overload};
    for (int f = 0; f < (int)options->cluster->fabrics->len; f++)
        watch->has_narrows |= has_narrows(options->cluster, cluster_fabric(options->cluster, f));
    return watch;
}

void watch_free(struct watch *watch)
{
    g_free(watch->periods);
    g_free(watch);
}

/* NULL for a link inside a node. */
static const struct fabric *fabric_of(const struct watch *watch, int link)
{
    for (int f = (int)watch->cluster->fabrics->len; f-- > 0;)
        if (link >= cluster_fabric(watch->cluster, f)->first_link)
            return cluster_fabric(watch->cluster, f);
    return NULL;
}

/* A message whose bytes pile up in a fabric's buffers. */
struct backlog {
    const struct share *share;
    const struct usage *choke; /* its place on the link that holds it back; NULL if it does not pile up */
    const struct link_state *link;
    const struct fabric *fabric;
    double since; /* when the pile began */
    double feed;  /* the rate at which it could come, as a load on that link */
};

/* A flow that is held back before it has crossed a cable waits in its own memory. */
static struct backlog backlog_of(const struct watch *watch, const struct sharing *sharing, const struct share *share)
{
    struct backlog backlog = {share, .feed = share->limit};
    if (!share->flow->is_message || !(share->rate > 0) || (!share->holder && !watch->has_narrows))
        return backlog;
    for (const struct usage *usage = share->usages; usage < share->usages + share->usage_count; usage++) {
        const struct link_state *link = &sharing->links[usage->link];
        double most = link->capacity / usage->weight;
        if (share->holder ? link == share->holder : most <= share->top_rate * ROUNDING) {
            const struct busy_period *period = watch->periods ? &watch->periods[usage->link] : NULL;
            backlog.choke = backlog.fabric ? usage : NULL;
            backlog.link = link;
            backlog.feed *= usage->weight;
            backlog.since = period && share->began <= period->until ? MIN(period->since, share->began) : share->began;
            break;
        }
        backlog.feed = MIN(backlog.feed, most);
        backlog.fabric = backlog.fabric ? backlog.fabric : fabric_of(watch, usage->link);
    }
    return backlog;
}

static double end_of(const struct share *share) { return share->since + share->left / share->rate; }

/* The bytes that have come too early by `time`, without `spared` of the load. No more can come than the link carries
 * before the message ends. */
static double pile_at(const struct backlog *backlog, double time, double spared)
{
    const struct link_state *link = backlog->link;
    double coming = link->peak - spared + backlog->feed - backlog->share->top_rate * backlog->choke->weight;
    return MIN((time - backlog->since) * (coming - link->capacity),
               (end_of(backlog->share) - backlog->since) * link->capacity);
}

static double buffer_of(const struct fabric *fabric)
{
    const struct link *link = &fabric->link->link;
    return crossing_buffer(fabric, 0, link_packet_data(link));
}

static bool is_lossy(const struct fabric *fabric) { return link_control_of(&fabric->link->link) == CONTROL_LOSSY; }

static bool count_loss(struct watch *watch, const struct backlog *backlog, const struct share *victim, double lost,
                       enum overload_sign sign)
{
    const struct flow *flow = victim->flow;
    if (!(lost > TOLERATED_LOSS * (end_of(victim) - victim->began + flow->latency + flow->lag)))
        return false;
    struct overload *overload = watch->overload;
    overload->victims++;
    overload->all_lost += lost;
    if (lost > overload->lost) {
        overload->lost = lost;
        overload->sign = sign;
        overload->link = backlog->choke->link;
    }
    return true;
}

/* Behind full buffers, the other flow would go at the backlog's rate until one of the two has ended. */
static bool spreads(struct watch *watch, const struct backlog *backlog, const struct share *other, double now)
{
    double ratio = other->rate / backlog->share->rate, met = MAX(other->began, backlog->share->began);
    if (ratio < FASTER || is_lossy(backlog->fabric) || pile_at(backlog, now, 0) < buffer_of(backlog->fabric))
        return false;
    double lost = MIN((now - met) * (ratio - 1), (end_of(backlog->share) - met) * (1 - 1 / ratio));
    return count_loss(watch, backlog, other, lost, SIGN_SPREADING);
}

/* The other flow would find the pile before it, as far as the buffers of the links that feed it hold that. */
static bool queues(struct watch *watch, const struct backlog *backlog, const struct usage *other)
{
    const struct link_state *link = backlog->link;
    double spared = other->link == backlog->choke->link ? other->share->top_rate * other->weight : 0;
    double pile = pile_at(backlog, other->share->began, spared);
    if (other->share->began <= backlog->since || !(pile > 0))
        return false;
    double room = buffer_of(backlog->fabric) * (is_lossy(backlog->fabric) ? 1 : link->peak / link->capacity);
    return count_loss(watch, backlog, other->share, MIN(pile, room) / link->capacity, SIGN_QUEUEING);
}

static bool drops(struct watch *watch, const struct backlog *own, double now)
{
    bool is_blind = own->share->flow->is_datagram || own->fabric->link->link.flow.congestion == CONGESTION_NONE;
    return is_lossy(own->fabric) && is_blind && pile_at(own, now, 0) > buffer_of(own->fabric) &&
           count_loss(watch, own, own->share, now - own->since, SIGN_DROPS);
}

/* `own` is the backlog's place on a link, and `other` another flow's on the same. */
static bool harms(struct watch *watch, const struct backlog *backlog, const struct usage *own,
                  const struct usage *other, double now)
{
    if (!backlog->choke || own > backlog->choke || !(other->share->rate > 0))
        return false;
    if (other->share->flow->service_level != backlog->share->flow->service_level &&
        backlog->fabric->link->link.flow.service_levels > 1)
        return false;
    return (own < backlog->choke && spreads(watch, backlog, other->share, now)) || queues(watch, backlog, other);
}

static bool meets_harm(struct watch *watch, const struct sharing *sharing, const struct backlog *own)
{
    const struct share *ending = own->share;
    double now = sharing->network.clock->now;
    for (const struct usage *usage = ending->usages; usage < ending->usages + ending->usage_count; usage++) {
        int looked_at = fabric_of(watch, usage->link) ? 0 : MOST_NEIGHBOURS;
        for (const struct usage *other = sharing->links[usage->link].usages; other && looked_at++ < MOST_NEIGHBOURS;
             other = other->next) {
            if (other == usage)
                continue;
            struct backlog others = backlog_of(watch, sharing, other->share);
            if (harms(watch, &others, other, usage, now) || harms(watch, own, usage, other, now))
                return true;
        }
    }
    return own->choke && drops(watch, own, now);
}

bool watch_flow(struct watch *watch, const struct sharing *sharing, const struct share *ending)
{
    if (!(ending->rate > 0))
        return true;
    struct backlog own = backlog_of(watch, sharing, ending);
    bool is_harmed = meets_harm(watch, sharing, &own);
    if (own.choke) {
        if (watch->overload->sign == SIGN_NONE &&
            pile_at(&own, sharing->network.clock->now, 0) > FEW_PACKETS * link_packet_data(&own.fabric->link->link))
            *watch->overload = (struct overload){.sign = SIGN_BACKLOG, .link = own.choke->link};
        if (!watch->periods)
            watch->periods = g_new0(struct busy_period, sharing->network.links.count);
        watch->periods[own.choke->link] = (struct busy_period){own.since, sharing->network.clock->now};
    }
    double flows = (double)(sharing->network.flows - sharing->network.running + 1);
    if (is_harmed && watch->overload->victims >= fmax(MANY_VICTIMS, LARGE_SHARE * flows))
        watch->overload->flows = flows;
    return watch->overload->flows == 0;
}
