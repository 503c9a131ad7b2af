#include "sim/shortcuts/crowding.h"

#include <string.h>

#include "models/base/seeds.h"
#include "models/collectives/edge_route.h"

struct edge_class edge_classify(const struct layout *layout, const struct edge *edge, const struct tally *crowd)
{
    struct path *path = &layout->workspace->path;
    edge_route(layout, edge, path, NULL);
    struct edge_class class = {edge_way_along(layout, edge, path), path->rate};
    class.even_cause = class.way.cause;
    for (int i = 0; i < path->count; i++) {
        int link = path->loads[i].link;
        if (layout->cluster->capacity[link] < class.even_rate * fabs(crowd->weights[link])) {
            class.even_rate = layout->cluster->capacity[link] / fabs(crowd->weights[link]);
            class.even_cause = layout->cluster->causes[link];
        }
    }
    return class;
}

double edge_class_inflation(const struct layout *layout, enum channel_role role, const struct edge_class *class)
{
    return library_inflation(layout->library, role, class->way.kind, &class->way.way);
}

/* Sums of weights differ in their last digits with the order of the terms, so rates are compared as floats. */
static uint64_t class_hash(const struct edge_class *class)
{
    const struct way *way = &class->way.way;
    float figures[] = {(float)class->even_rate, (float)class->way.rate, (float)way->latency,
                       (float)(class->way.kind + 16 * way->staged + 32 * way->from_gpu)};
    uint64_t bits[2];
    memcpy(bits, figures, sizeof bits);
    return scramble(scramble(bits[0] + (uintptr_t)way->nic) + bits[1] + (uintptr_t)way->fabric);
}

/* Turns the sign of the weights on a node's own links, and returns the time that those stood for. */
static double turn_own_links(const struct cluster *cluster, int node, struct tally *crowd)
{
    double held = 0;
    for (int range = 0; range < node_link_ranges(cluster); range++) {
        struct link_range own = node_own_links(cluster, node, range);
        for (int link = own.first; link < own.first + own.count; link++)
            if (crowd->weights[link] != 0) {
                held += crowd->weights[link] / cluster->capacity[link];
                crowd->weights[link] *= -1;
            }
    }
    return held;
}

void crowd_mark_unsimulated(const struct layout *layout, const bool *simulated, struct tally *crowd)
{
    int busiest = -1;
    double most = 0;
    for (int i = 0; i < layout->size; i++) {
        int node = layout->members[i].node;
        if (simulated[node] || (i > 0 && node == layout->members[i - 1].node))
            continue;
        double held = turn_own_links(layout->cluster, node, crowd);
        if (held > most) {
            most = held;
            busiest = node;
        }
    }
    if (busiest >= 0)
        turn_own_links(layout->cluster, busiest, crowd);
}

void crowd_drop_marked(const struct tally *crowd, struct path *path)
{
    int kept = 0;
    for (int i = 0; i < path->count; i++)
        if (crowd->weights[path->loads[i].link] > 0)
            path->loads[kept++] = path->loads[i];
    path->count = kept;
}

/* Links are shared by the bytes on the wire, so a bundle that counted only its data would take more than its share. */
void crowded_channel_take_bundle(const struct layout *layout, struct crowded_channel *channel, struct tally *loads)
{
    double tightest = INFINITY;
    channel->inflation = 1;
    for (guint i = 0; i < channel->classes->len; i++) {
        const struct edge_class *class = &g_array_index(channel->classes, struct edge_class, i);
        double inflation = edge_class_inflation(layout, channel->channel->role, class);
        if (class->even_rate / inflation < tightest) {
            tightest = class->even_rate / inflation;
            channel->inflation = inflation;
        }
    }
    tally_take(loads, &channel->bundle);
    for (int i = 0; i < channel->bundle.count; i++)
        channel->bundle.loads[i].weight /= (float)channel->inflation;
}

/* Returns a hash of the channel's shape and classes: for a pipeline, of all that leads to each junction. */
static uint64_t crowd_channel(const struct layout *layout, struct crowded_channel *into)
{
    struct workspace *workspace = layout->workspace;
    const struct tally *crowd = workspace_tally(workspace, CROWD);
    struct tally *own = workspace_tally(workspace, OWN);
    const struct channel *channel = into->channel;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autofree uint64_t *leads_to = g_new0(uint64_t, channel->kind == PIPELINE ? channel->junctions : 0);
    uint64_t shape = 0;
    into->class_of = g_new(int, channel->edges->len);
    for (int e = 0; e < (int)channel->edges->len; e++) {
        const struct edge *edge = channel_edge(channel, e);
        struct edge_class class = edge_classify(layout, edge, crowd);
        uint64_t hash = class_hash(&class);
        int number = GPOINTER_TO_INT(g_hash_table_lookup(known, GSIZE_TO_POINTER(hash)));
        if (!number) {
            number = (int)g_array_append_val(into->classes, class)->len;
            g_hash_table_insert(known, GSIZE_TO_POINTER(hash), GINT_TO_POINTER(number));
        }
        into->class_of[e] = number - 1;
        if (leads_to)
            shape += leads_to[edge->target] += scramble(leads_to[edge->source] + hash);
        else
            shape = scramble(shape + hash);
        crowd_drop_marked(crowd, &workspace->path);
        tally_add(own, &workspace->path, edge_class_inflation(layout, channel->role, &class));
    }
    crowded_channel_take_bundle(layout, into, own);
    return scramble(shape + channel->sharers) + g_double_hash(&channel->share);
}

bool crowd_listed_edges(const struct layout *layout, const struct phase *phase, const bool *simulated, GError **error)
{
    struct workspace *workspace = layout->workspace;
    struct tally *crowd = workspace_tally(workspace, CROWD);
    for (int c = 0; c < (int)phase->channels->len; c++)
        for (int e = 0; e < (int)phase_channel(phase, c)->edges->len; e++) {
            if (!edge_route(layout, channel_edge(phase_channel(phase, c), e), &workspace->path, error))
                return false;
            tally_add(crowd, &workspace->path, 1);
        }
    if (simulated)
        crowd_mark_unsimulated(layout, simulated, crowd);
    return true;
}

static bool crowd_channels(const struct layout *layout, const struct phase *phase, const bool *simulated,
                           struct crowded_phase *into, GError **error)
{
    if (!crowd_listed_edges(layout, phase, simulated, error))
        return false;
    g_autoptr(GHashTable) shapes = g_hash_table_new(NULL, NULL);
    for (int c = 0; c < (int)phase->channels->len; c++) {
        struct crowded_channel channel = {phase_channel(phase, c), c,
                                          g_array_new(FALSE, FALSE, sizeof(struct edge_class))};
        void *shape = GSIZE_TO_POINTER(crowd_channel(layout, &channel)), *like = NULL;
        if (g_hash_table_lookup_extended(shapes, shape, NULL, &like)) {
            channel.like = GPOINTER_TO_INT(like);
            g_clear_pointer(&channel.class_of, g_free);
        } else {
            g_hash_table_insert(shapes, shape, GINT_TO_POINTER(c));
        }
        g_array_append_val(into->channels, channel);
    }
    return true;
}

static double busiest_link_work(const struct layout *layout, const struct crowded_phase *phase)
{
    struct tally *sum = workspace_tally(layout->workspace, OWN);
    for (int c = 0; c < (int)phase->channels->len; c++) {
        const struct crowded_channel *crowded = crowded_channel_at(phase, c);
        tally_add(sum, &crowded->bundle, crowded->inflation * crowded->channel->share);
    }
    double work = tally_longest(sum, layout->cluster->capacity, &(int){0});
    tally_empty(sum);
    return work;
}

static void clear_channel(void *data)
{
    struct crowded_channel *channel = data;
    g_clear_pointer(&channel->classes, g_array_unref);
    g_free(channel->class_of);
    path_clear(&channel->bundle);
}

static void clear_crowding(void *data)
{
    struct crowding *crowding = data;
    for (guint p = 0; p < crowding->schedule->phases->len; p++)
        g_array_unref(crowding->phases[p].channels);
    g_free(crowding->phases);
    schedule_release(crowding->schedule);
}

void crowding_release(struct crowding *crowding) { g_rc_box_release_full(crowding, clear_crowding); }

struct crowding *crowding_new_empty(struct schedule *schedule)
{
    struct crowding *crowding = g_rc_box_new(struct crowding);
    *crowding = (struct crowding){g_rc_box_acquire(schedule), g_new0(struct crowded_phase, schedule->phases->len)};
    for (guint p = 0; p < schedule->phases->len; p++) {
        crowding->phases[p].channels = g_array_new(FALSE, FALSE, sizeof(struct crowded_channel));
        g_array_set_clear_func(crowding->phases[p].channels, clear_channel);
    }
    return crowding;
}

struct crowding *crowding_new(const struct layout *layout, struct schedule *schedule, const bool *simulated,
                              GError **error)
{
    owned(crowding) crowding = crowding_new_empty(schedule);
    for (int p = 0; p < (int)schedule->phases->len; p++) {
        const struct phase *phase = schedule_phase(schedule, p);
        struct crowded_phase *into = &crowding->phases[p];
        bool routed = phase->pairing.count ? crowd_exchange(layout, phase, simulated, into, &crowding->sampled, error)
                      : phase_is_exchange(phase) ? crowd_listed_exchange(layout, phase, simulated, into, error)
                                                 : crowd_channels(layout, phase, simulated, into, error);
        tally_empty(workspace_tally(layout->workspace, CROWD));
        if (!routed)
            return NULL;
        into->work = busiest_link_work(layout, into);
    }
    return g_steal_pointer(&crowding);
}
