#include "sim/network/fluid/sharing.h"

#include "models/base/error.h"
#include "sim/network/fluid/crowd.h"
#include "sim/network/fluid/fluid.h"
#include "sim/network/fluid/region.h"
#include "sim/network/fluid/settling.h"
#include "sim/network/fluid/watch.h"

enum { MOST_KEPT_USAGES = 64 };

/* A walk along a bundle fetches links this far ahead. */
enum { LINKS_AHEAD = 24 };

static struct sharing *sharing_of(const struct network *network) { return (struct sharing *)network; }

static double now_of(const struct share *share) { return share->sharing->network.clock->now; }

static struct queue *queue_of(const struct share *share) { return &share->sharing->network.clock->queue; }

static void disturb(struct sharing *sharing, struct link_state *link)
{
    if (!link->disturbed)
        *PUSH(sharing->disturbed) = link;
    link->disturbed = true;
}

static uint64_t tag_of(uint64_t number)
{
    uint64_t bits = number * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    return bits ^ bits >> 29;
}

static uint64_t signature_of(const struct share *share, float weight)
{
    uint32_t bits = 0;
    memcpy(&bits, &weight, sizeof bits);
    return share->tag * (2 * bits + 1);
}

/* The least rate that a flow's limit and the links seen so far allow it, and the link that sets it, if one does. */
struct ceiling {
    double rate;
    const struct usage *usage;
};

static inline void lower_ceiling(struct ceiling *ceiling, const struct link_state *link, const struct usage *usage)
{
    if (link->capacity <= ceiling->rate * usage->weight)
        *ceiling = (struct ceiling){link->capacity / usage->weight, usage};
}

static struct ceiling ceiling_of(const struct sharing *sharing, const struct share *share)
{
    struct ceiling ceiling = {share->limit};
    for (int i = 0; i < share->usage_count; i++)
        lower_ceiling(&ceiling, &sharing->links[share->usages[i].link], &share->usages[i]);
    return ceiling;
}

/* Finds the ceiling on the way, as a bundle's links do not stay in the cache for another walk. A path may name a link
 * twice, when it goes through host memory and out again. */
static struct ceiling join(struct sharing *sharing, struct share *share, const struct path *path)
{
    struct link_state *links = sharing->links;
    struct usage *usage = share->usages;
    struct ceiling ceiling = {share->limit};
    for (const struct load *load = path->loads, *end = load + path->count; load < end; load++) {
        if (G_UNLIKELY(end - load > LINKS_AHEAD))
            __builtin_prefetch(&links[load[LINKS_AHEAD].link]);
        struct link_state *link = &links[load->link];
        struct usage *first = link->usages;
        if (!(load->weight > 0))
            continue;
        if (!first) {
            if (G_UNLIKELY(link->capacity == 0))
                link->capacity = sharing->network.links.capacity[load->link];
        } else if (G_UNLIKELY(first->share == share)) {
            link->signature += signature_of(share, first->weight + load->weight) - signature_of(share, first->weight);
            first->weight += load->weight;
            lower_ceiling(&ceiling, link, first);
            continue;
        } else {
            first->previous = &usage->next;
        }
        *usage = (struct usage){first, &link->usages, share, load->link, load->weight};
        lower_ceiling(&ceiling, link, usage);
        link->usages = usage++;
        link->signature += signature_of(share, load->weight);
    }
    share->usage_count = (int)(usage - share->usages);
    return ceiling;
}

static void set_holder(struct sharing *sharing, struct share *share, struct link_state *holder)
{
    if (share->holder) {
        *share->previous_held = share->next_held;
        if (share->next_held)
            share->next_held->previous_held = share->previous_held;
        sharing->held--;
    }
    share->holder = holder;
    if (holder) {
        share->next_held = holder->held;
        share->previous_held = &holder->held;
        if (holder->held)
            holder->held->previous_held = &share->next_held;
        holder->held = share;
        sharing->held++;
    }
}

/* Takes the flow's rates off one of its links. True if the solve that this calls for was put off. */
static inline bool unload(struct sharing *sharing, struct link_state *link, const struct share *share, double weight)
{
    link->load -= share->rate * weight;
    link->peak -= share->top_rate * weight;
    if (!link->held)
        return false;
    if (link->crowded)
        crowd_postpone(sharing->crowd, link, share->rate * weight, now_of(share));
    else
        disturb(sharing, link);
    return link->crowded;
}

static void leave(struct sharing *sharing, struct share *share, double bytes_sent)
{
    struct link_state *links = sharing->links;
    bool postponed = false;
    if (share->holder)
        set_holder(sharing, share, NULL);
    if (share->place_in_crowd)
        crowd_remove(sharing->crowd, share);
    for (struct usage *usage = share->usages, *end = usage + share->usage_count; usage < end; usage++) {
        if (G_UNLIKELY(end - usage > LINKS_AHEAD))
            __builtin_prefetch(&links[usage[LINKS_AHEAD].link]);
        struct link_state *link = &links[usage->link];
        double weight = usage->weight;
        link->bytes += bytes_sent * weight;
        *usage->previous = usage->next;
        if (usage->next)
            usage->next->previous = usage->previous;
        if (link->usages) {
            link->signature -= signature_of(share, usage->weight);
            postponed |= unload(sharing, link, share, weight);
        } else {
            link->load = link->peak = 0;
            link->signature = 0;
            link->crowded = false;
        }
    }
    if (postponed)
        crowd_count_change(sharing->crowd, now_of(share));
    share->next_held = sharing->unused;
    sharing->unused = share;
}

static void charge_blame(struct share *share)
{
    share->flow->timer.blame.seconds[share->cause] += now_of(share) - share->blamed;
    share->blamed = now_of(share);
}

static void end_flow(struct timer *timer)
{
    struct flow *flow = CONTAINER_OF(timer, struct flow, timer);
    struct share *share = flow->state;
    struct sharing *sharing = share->sharing;
    sharing->network.clock->blame.seconds[share->cause] += now_of(share) - share->blamed;
    if (sharing->watch && (sharing->held > 0 || sharing->watch->has_narrows) &&
        !watch_flow(sharing->watch, sharing, share))
        g_clear_pointer(&sharing->watch, watch_free);
    leave(sharing, share, flow->bytes);
    flow_mark_sent(&sharing->network, flow);
}

/* What end_flow touches. */
static void fetch_flow(const struct timer *timer, int depth)
{
    const struct flow *flow = CONTAINER_OF(timer, const struct flow, timer);
    const struct share *share = flow->state;
    if (flow->fetch_sent)
        flow->fetch_sent(timer, depth);
    if (depth == 1)
        prefetch(share, sizeof *share);
    else if (depth == 2)
        prefetch(share->usages, MIN(share->usage_count, LINKS_AHEAD) * sizeof *share->usages);
    else
        for (int i = 0; i < MIN(share->usage_count, LINKS_AHEAD); i++)
            prefetch(&share->sharing->links[share->usages[i].link], 1);
}

/* The flow's rate with its links to itself, and the cause of that limit. 0 for a flow that takes no time. */
static void set_top_rate(const struct sharing *sharing, struct share *share, struct ceiling ceiling)
{
    if (ceiling.usage)
        share->top_cause = sharing->network.links.causes[ceiling.usage->link];
    else
        share->top_cause = ceiling.rate < share->flow->limit ? CAUSE_PCIE : share->flow->limit_cause;
    share->top_rate = isinf(ceiling.rate) || share->left == 0 ? 0 : ceiling.rate;
}

/* Loads the flow's links at its top rate. True if all have room for that and none is crowded. */
static bool load_at_top_rate(struct link_state *links, const struct share *share)
{
    bool clear = true;
    double rate = share->top_rate;
    for (const struct usage *usage = share->usages, *end = usage + share->usage_count; usage < end; usage++) {
        if (G_UNLIKELY(end - usage > LINKS_AHEAD))
            __builtin_prefetch(&links[usage[LINKS_AHEAD].link]);
        struct link_state *link = &links[usage->link];
        link->load += rate * usage->weight;
        link->peak += rate * usage->weight;
        if (link->load > link->capacity * ROUNDING || link->crowded)
            clear = false;
    }
    return clear;
}

/* The rate of the flows that a link holds back; INFINITY if that is not known. */
static double level_of(const struct link_state *link)
{
    return !link->held ? INFINITY : link->held->rate > 0 ? link->held->rate : link->held->hoped_rate;
}

static bool is_likelier_holder(const struct link_state *link, const struct link_state *other)
{
    if (link->held || other->held)
        return !other->held || level_of(link) < level_of(other);
    return link->load * other->capacity > other->load * link->capacity;
}

/* Room on a link that holds flows back is theirs, though they have yet to take it. */
static bool is_full(const struct link_state *link)
{
    return link->load > link->capacity * ROUNDING || (link->held && link->crowded);
}

/* Takes the load of a flow off its links again, until it has a share. */
static void wait_for_share(struct sharing *sharing, struct share *share, struct link_state *holder)
{
    share->rate = 0;
    for (int i = 0; i < share->usage_count; i++) {
        struct link_state *link = &sharing->links[share->usages[i].link];
        bool matters = share->place_in_crowd && is_full(link);
        link->load -= share->top_rate * share->usages[i].weight;
        if (matters)
            crowd_add_link(sharing->crowd, link);
        if (matters && (link->held || link == holder))
            crowd_postpone(sharing->crowd, link, -MIN(share->hoped_rate, share->top_rate) * share->usages[i].weight,
                           now_of(share));
    }
    set_holder(sharing, share, holder);
    if (share->place_in_crowd)
        crowd_count_change(sharing->crowd, now_of(share));
    else
        disturb(sharing, holder);
}

/* For a flow that has met a full or crowded link. True if it must wait for a share. */
static bool contend(struct sharing *sharing, struct share *share)
{
    struct link_state *holder = NULL;
    bool crowded = false;
    for (int i = 0; i < share->usage_count; i++) {
        struct link_state *link = &sharing->links[share->usages[i].link];
        crowded |= link->crowded;
        if (is_full(link) && (!holder || is_likelier_holder(link, holder)))
            holder = link;
    }
    share->hoped_rate = holder ? level_of(holder) : INFINITY;
    if (crowded || share->place_in_crowd)
        crowd_add(sharing->crowd, share, MIN(share->hoped_rate, share->top_rate));
    if (holder)
        wait_for_share(sharing, share, holder);
    return holder != NULL;
}

/* Sets the flow going at its top rate or, without room for that, leaves it waiting for a share. */
static void launch(struct sharing *sharing, struct share *share, struct ceiling ceiling)
{
    set_top_rate(sharing, share, ceiling);
    share->rate = share->top_rate;
    share->cause = share->top_cause;
    share->flow->timer.fetch = fetch_flow;
    if (share->rate == 0) {
        share->left = 0;
        queue_add(queue_of(share), &share->flow->timer, now_of(share));
    } else if (load_at_top_rate(sharing->links, share) || !contend(sharing, share)) {
        queue_add(queue_of(share), &share->flow->timer, now_of(share) + share->left / share->rate);
    }
}

static struct share *take_share(struct sharing *sharing, int usages)
{
    /* Even a flow on no link has a list, since C allows no arithmetic on NULL. */
    usages = MAX(usages, 1);
    if (G_UNLIKELY(!sharing->unused))
        g_ptr_array_add(sharing->shares, sharing->unused = g_new0(struct share, 1));
    struct share *share = sharing->unused;
    sharing->unused = share->next_held;
    /* It shrinks too, or in time every share would hold the memory of a bundle's path. */
    if (G_UNLIKELY(share->usage_room < usages || share->usage_room > MAX(2 * usages, MOST_KEPT_USAGES))) {
        share->usage_room = usages;
        share->usages = g_renew(struct usage, share->usages, usages);
    }
    return share;
}

static void start(struct network *network, struct flow *flow, const struct path *path)
{
    struct sharing *sharing = sharing_of(network);
    struct share *share = flow->state = take_share(sharing, path->count);
    flow->timer.fire = end_flow;
    share->flow = flow;
    share->sharing = sharing;
    share->left = flow->bytes;
    share->limit = MIN(flow->limit, path->rate);
    share->began = share->since = share->blamed = network->clock->now;
    share->tag = tag_of(network->flows);
    share->shared = false;
    launch(sharing, share, join(sharing, share, path));
}

static void count_progress(struct share *share)
{
    share->left = MAX(0, share->left - (now_of(share) - share->since) * share->rate);
    share->since = now_of(share);
}

/* Counts the bytes of a running flow up to now, as if it had had its new rate since the changes that were put off. */
static void catch_up(struct share *share, double rate)
{
    if (share->place_in_crowd) {
        double lag = MIN(crowd_lag(share->sharing->crowd, now_of(share)), now_of(share) - share->since);
        share->left -= (rate - share->rate) * lag + share->credit;
    }
    share->credit = 0;
    count_progress(share);
}

/* A flow that has waited for its first share is taken to have had it all along. On average that makes up for the flows
 * whose capacity lay idle between their end and this solve. */
void share_set_rate(struct share *share, double rate, struct link_state *holder)
{
    struct sharing *sharing = share->sharing;
    struct network *network = &sharing->network;
    bool waited = share->rate == 0;
    enum cause cause = holder ? network->links.causes[holder - sharing->links] : share->top_cause;
    if (cause != share->cause && !waited)
        charge_blame(share);
    share->cause = cause;
    network->clock->work++;
    network->shared_flows += !share->shared;
    share->shared = true;
    if (holder != share->holder)
        set_holder(sharing, share, holder);
    if (rate == share->rate && share->credit == 0)
        return;
    if (!waited)
        catch_up(share, rate);
    if (share->place_in_crowd)
        crowd_add(sharing->crowd, share, rate);
    share->rate = rate;
    double end = MAX(now_of(share), share->since + share->left / rate);
    if (waited)
        queue_add(queue_of(share), &share->flow->timer, end);
    else
        queue_move(queue_of(share), &share->flow->timer, end);
}

static void halt(struct share *share)
{
    share->flow->timer.fetch = NULL;
    if (share->flow->timer.ticket > 0)
        queue_remove(queue_of(share), &share->flow->timer);
    count_progress(share);
    charge_blame(share);
}

static double cancel(struct network *network, struct flow *flow)
{
    struct share *share = flow->state;
    halt(share);
    leave(sharing_of(network), share, flow->bytes - share->left);
    return share->left;
}

static void withdraw(struct sharing *sharing, struct share *share)
{
    halt(share);
    set_holder(sharing, share, NULL);
    for (int i = 0; i < share->usage_count; i++)
        unload(sharing, &sharing->links[share->usages[i].link], share, share->usages[i].weight);
}

static void set_capacity(struct network *network, int link, double capacity)
{
    struct sharing *sharing = sharing_of(network);
    struct link_state *state = &sharing->links[link];
    INVARIANT(capacity > 0);
    for (const struct usage *usage = state->usages; usage; usage = usage->next)
        withdraw(sharing, usage->share);
    state->capacity = capacity;
    state->load = state->peak = 0; /* what rounding left of them could fill a much narrower link */
    for (const struct usage *usage = state->usages; usage; usage = usage->next)
        launch(sharing, usage->share, ceiling_of(sharing, usage->share));
    sharing->crowd->deadline = network->clock->now; /* durations can no longer be foreseen */
}

double fluid_next_moment(struct network *network)
{
    double next_solve = is_settled(sharing_of(network)) ? INFINITY : settle(sharing_of(network));
    double next_timer = clock_next_time(network->clock);
    return MIN(next_solve, next_timer);
}

int fluid_link_flows(const struct network *network, int link)
{
    int flows = 0;
    for (const struct usage *usage = sharing_of(network)->links[link].usages; usage; usage = usage->next)
        flows++;
    return flows;
}

double fluid_link_load(const struct network *network, int link) { return sharing_of(network)->links[link].load; }

static void run(struct network *network)
{
    struct clock *clock = network->clock;
    for (clock_run_instant(clock); !clock->stopped; clock_run_instant(clock)) {
        double next = fluid_next_moment(network);
        if (isinf(next))
            return;
        clock->now = next;
    }
}

static void free_share(void *share)
{
    g_free(((struct share *)share)->usages);
    g_free(share);
}

static struct network *open_fluid(const struct network *common, const struct network_options *options,
                                  GError **error G_GNUC_UNUSED)
{
    struct sharing *sharing = g_new(struct sharing, 1);
    char *memory = g_malloc0_n(common->links.count + 1, sizeof(struct link_state));
    *sharing =
        (struct sharing){*common, *options, .links = (struct link_state *)(memory + -(uintptr_t)memory % CACHE_LINE),
                         .link_memory = memory, .shares = g_ptr_array_new_with_free_func(free_share)};
    sharing->crowd = g_new0(struct crowd, 1);
    sharing->region = region_new(sharing->links, options->exact ? NULL : sharing->crowd);
    sharing->watch = watch_new(options);
    return &sharing->network;
}

static void close_fluid(struct network *network)
{
    struct sharing *sharing = sharing_of(network);
    g_clear_pointer(&sharing->watch, watch_free);
    region_free(sharing->region);
    crowd_clear(sharing->crowd);
    g_free(sharing->crowd);
    g_ptr_array_unref(sharing->shares);
    g_free(sharing->disturbed.at);
    g_free(sharing->link_memory);
    g_free(sharing);
}

static double link_bytes(const struct network *network, int link) { return sharing_of(network)->links[link].bytes; }

static void fetch_links(const struct network *network, const struct path *path)
{
    for (int i = 0; i < MIN(path->count, LINKS_AHEAD); i++)
        prefetch(&sharing_of(network)->links[path->loads[i].link], 1);
}

const struct backend fluid_backend = {
    .name = "fluid",
    .open = open_fluid,
    .close = close_fluid,
    .run = run,
    .start = start,
    .cancel = cancel,
    .set_capacity = set_capacity,
    .link_bytes = link_bytes,
    .fetch_links = fetch_links,
};
