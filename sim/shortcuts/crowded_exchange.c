/* The crowding of an exchange, whose pairs may be too many to keep, and at scale too many to route. */
#include "models/collectives/edge_route.h"
#include "sim/shortcuts/crowding.h"

/* Exchanges are bundled by rate, in classes a factor of 2^(1/8) wide. A bundle of pairs that are not equally fast would
 * hold the fast ones' links for too long. */
enum { CLASSES_PER_DOUBLING = 8, MOST_CLASSES = 48 };

/* Past this many pairs, only every so many rounds of an all-to-all are routed. Static routes
 * collide in some rounds and not in others, so they need a larger sample. */
#define MOST_SPREAD_PAIRS 1e6
#define MOST_ROUTED_PAIRS 2e7

/* Hashed routes collide at random, which no sample can show. */
enum { MOST_HASHED_RANKS = 16384 };

/* Rounds that stay inside a host are all routed. Of the others every `stride`th stands for its neighbours. */
struct sample {
    int near, stride;
    double weight;
};

static int greatest_common_divisor(int a, int b) { return b ? greatest_common_divisor(b, a % b) : a; }

static bool choose_sample(const struct layout *layout, const struct pairing *pairing, struct sample *sample,
                          GError **error)
{
    *sample = (struct sample){.near = pairing->rounds, .stride = 1, .weight = 1};
    double pairs = (double)pairing->count * pairing->rounds;
    int far = pairing->rounds - 2 * layout->largest_host;
    if (far <= 0)
        return true;
    const struct fabric *fabric = cluster_fabric(layout->cluster, layout->fabric);
    bool spreads = fabric->switched && (fabric->switches->len == 1 || fabric->routing == ROUTING_ADAPTIVE);
    double most = spreads ? MOST_SPREAD_PAIRS : MOST_ROUTED_PAIRS;
    if (pairs <= most)
        return true;
    if (fabric->routing == ROUTING_HASHED && !spreads)
        return layout->size <= MOST_HASHED_RANKS ||
               bad_input(error, "with hashed routing an all-to-all has at most %d ranks; use routing=adaptive",
                         MOST_HASHED_RANKS);
    sample->near = layout->largest_host;
    sample->stride = (int)ceil(pairs / most);
    while (greatest_common_divisor(layout->size, sample->stride) > 1)
        sample->stride++;
    sample->weight = far / ceil((double)far / sample->stride);
    return true;
}

/* How many rounds this one stands for. */
static double round_weight(const struct pairing *pairing, const struct sample *sample, int round)
{
    if (round < sample->near || round >= pairing->rounds - sample->near)
        return 1;
    return (round - sample->near) % sample->stride ? 0 : sample->weight;
}

static bool tally_pairs(const struct layout *layout, const struct pairing *pairing, const struct sample *sample,
                        GError **error)
{
    struct workspace *workspace = layout->workspace;
    struct tally *crowd = workspace_tally(workspace, CROWD);
    for (int round = 0; round < pairing->rounds; round++) {
        double weight = round_weight(pairing, sample, round);
        for (int i = 0; weight > 0 && i < pairing->count; i++) {
            struct edge edge = pairing_edge(layout, pairing, i, round);
            if (!edge_route(layout, &edge, &workspace->path, error))
                return false;
            tally_add(crowd, &workspace->path, weight);
        }
    }
    return true;
}

/* Of one channel's pairs into bundles, which it counts from the phase's `first`. */
struct sorter {
    const struct layout *layout;
    const struct channel *channel;
    struct crowded_phase *into;
    int first;
    int keys[MOST_CLASSES];
    struct edge_class last; /* most pairs are like the one before */
    int last_bundle;
};

static bool is_slower(const struct edge_class *a, const struct edge_class *b)
{
    return a->even_rate < b->even_rate || (a->even_rate == b->even_rate && a->way.way.latency > b->way.way.latency);
}

static bool is_longer(const struct edge_class *a, const struct edge_class *b)
{
    return a->way.way.latency > b->way.way.latency ||
           (a->way.way.latency == b->way.way.latency && a->even_rate < b->even_rate);
}

/* Each bundle keeps two of its pairs, the slowest and the longest: one of them finishes last, or nearly so. */
static int choose_bundle(struct sorter *sorter, const struct edge_class *pair)
{
    int count = (int)sorter->into->channels->len - sorter->first;
    if (count && pair->even_rate == sorter->last.even_rate && pair->way.way.latency == sorter->last.way.way.latency &&
        pair->way.way.fabric == sorter->last.way.way.fabric)
        return sorter->last_bundle;

    int key = 2 * (int)(CLASSES_PER_DOUBLING * log2(fmin(pair->even_rate, 1e30))) + (pair->way.way.fabric != NULL),
        found = 0;
    while (found < MIN(count, MOST_CLASSES - 1) && sorter->keys[found] != key)
        found++;
    if (found == count) {
        struct crowded_channel added = {sorter->channel, sorter->first + found,
                                        g_array_new(FALSE, FALSE, sizeof *pair)};
        g_array_append_vals(g_array_append_vals(added.classes, pair, 1), pair, 1);
        g_array_append_val(sorter->into->channels, added);
        sorter->keys[found] = key;
    }
    struct edge_class *slowest =
                          (struct edge_class *)crowded_channel_at(sorter->into, sorter->first + found)->classes->data,
                      *longest = slowest + 1;
    if (is_slower(pair, slowest))
        *slowest = *pair;
    if (is_longer(pair, longest))
        *longest = *pair;
    sorter->last = *pair;
    return sorter->last_bundle = found;
}

static void sort_pair(struct sorter *sorter, const struct edge *edge, double weight)
{
    struct workspace *workspace = sorter->layout->workspace;
    const struct tally *crowd = workspace_tally(workspace, CROWD);
    struct edge_class pair = edge_classify(sorter->layout, edge, crowd);
    crowd_drop_marked(crowd, &workspace->path);
    tally_add(workspace_tally(workspace, OWN + choose_bundle(sorter, &pair)), &workspace->path,
              weight * edge_class_inflation(sorter->layout, sorter->channel->role, &pair));
}

static void take_bundles(const struct sorter *sorter)
{
    for (int i = sorter->first; i < (int)sorter->into->channels->len; i++)
        crowded_channel_take_bundle(sorter->layout, crowded_channel_at(sorter->into, i),
                                    workspace_tally(sorter->layout->workspace, OWN + i - sorter->first));
}

bool crowd_listed_exchange(const struct layout *layout, const struct phase *phase, const bool *simulated,
                           struct crowded_phase *into, GError **error)
{
    if (!crowd_listed_edges(layout, phase, simulated, error))
        return false;
    for (int c = 0; c < (int)phase->channels->len; c++) {
        struct sorter sorter = {layout, phase_channel(phase, c), into, (int)into->channels->len};
        for (int e = 0; e < (int)sorter.channel->edges->len; e++)
            sort_pair(&sorter, channel_edge(sorter.channel, e), 1);
        take_bundles(&sorter);
    }
    return true;
}

bool crowd_exchange(const struct layout *layout, const struct phase *phase, const bool *simulated,
                    struct crowded_phase *into, bool *sampled, GError **error)
{
    struct workspace *workspace = layout->workspace;
    const struct pairing *pairing = &phase->pairing;
    struct sample sample;
    if (!choose_sample(layout, pairing, &sample, error) || !tally_pairs(layout, pairing, &sample, error))
        return false;

    struct tally *crowd = workspace_tally(workspace, CROWD);
    if (simulated)
        crowd_mark_unsimulated(layout, simulated, crowd);
    struct sorter sorter = {layout, phase_channel(phase, 0), into};
    for (int round = 0; round < pairing->rounds; round++) {
        double weight = round_weight(pairing, &sample, round);
        for (int i = 0; weight > 0 && i < pairing->count; i++) {
            struct edge edge = pairing_edge(layout, pairing, i, round);
            sort_pair(&sorter, &edge, weight);
        }
    }
    take_bundles(&sorter);
    *sampled |= sample.stride > 1;
    return true;
}
