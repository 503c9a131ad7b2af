#include "models/cluster/placement.h"

const char *const placement_names[] = {"packed", "spread", "random", NULL};

static int room_in(const struct node_type *type)
{
    return type->counts[DEVICE_GPU] ? type->counts[DEVICE_GPU] : (int)fmin(node_type_cores(type), MAX_RANKS);
}

static int ranks_in(const struct node_type *type, const struct placement *placement)
{
    return placement->ranks_per_node ? MIN(placement->ranks_per_node, room_in(type)) : MAX(1, type->counts[DEVICE_GPU]);
}

static int ranks_at(const struct cluster *cluster, struct endpoint slot, const struct placement *placement)
{
    return slot.device == WHOLE_NODE ? ranks_in(cluster->nodes[slot.node].type, placement) : 1;
}

static struct endpoint place_at(const struct cluster *cluster, const struct placement *placement, struct endpoint slot,
                                int index)
{
    const struct node_type *type = cluster->nodes[slot.node].type;
    if (slot.device == WHOLE_NODE)
        slot.device = type->counts[DEVICE_GPU]
                          ? type->by_kind[DEVICE_GPU][index]
                          : type->by_kind[DEVICE_CPU][index * type->counts[DEVICE_CPU] / ranks_in(type, placement)];
    return slot;
}

static bool is_uncounted(const struct cluster *cluster, struct endpoint slot, const struct placement *placement)
{
    return placement->counts_gpus && cluster->nodes[slot.node].type->counts[DEVICE_GPU] == 0;
}

static bool count_ranks(const struct cluster *cluster, const GArray *slots, const struct placement *placement,
                        int *ranks, int *most, GError **error)
{
    double total = 0, besides = 0;
    for (guint i = 0; i < slots->len; i++) {
        struct endpoint slot = g_array_index(slots, struct endpoint, i);
        int count = ranks_at(cluster, slot, placement);
        total += count;
        besides += is_uncounted(cluster, slot, placement) ? count : 0;
        *most = MAX(*most, count);
    }
    if (placement->ranks_per_node > *most)
        return bad_input(error, "ranks_per_node=%d, but a node has only %d %s", placement->ranks_per_node, *most,
                         cluster->gpu_count ? "GPUs" : "cores");
    if (placement->ranks > total - besides)
        return bad_input(error, "%d ranks do not fit; the cluster has room for %.0f", placement->ranks,
                         total - besides);
    if (total > MAX_RANKS)
        return bad_input(error, "a run has at most %d ranks", MAX_RANKS);
    *ranks = placement->ranks ? placement->ranks + (int)besides : (int)total;
    return true;
}

GArray *node_slots(const struct cluster *cluster, const struct placement *placement)
{
    GArray *slots = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(struct endpoint)), cluster->node_count);
    struct endpoint *order = (struct endpoint *)slots->data;
    GRand *random = placement->policy == RANDOM ? g_rand_new_with_seed(placement->seed) : NULL;
    for (int i = 0; i < cluster->node_count; i++) {
        int other = random ? g_rand_int_range(random, 0, i + 1) : i;
        order[i] = order[other];
        order[other] = (struct endpoint){i, WHOLE_NODE};
    }
    g_clear_pointer(&random, g_rand_free);
    return slots;
}

bool segments_parse(const char *text, struct shape *sizes, GError **error)
{
    g_autofree char *sides = g_strdelimit(g_strdup(text), "/", 'x');
    bool is_nested = !strchr(text, '/');
    if (!is_nested && strpbrk(text, "xX"))
        return bad_input(error, "'%.100s' mixes nested groups, as in 8x4, with sizes, as in 8/32", text);
    if (!shape_parse(sides, sizes, error))
        return false;
    for (int i = 1; is_nested && i < sizes->count; i++)
        sizes->sides[i] = (int)MIN((double)sizes->sides[i - 1] * sizes->sides[i], G_MAXINT);
    return true;
}

int segment_within(const struct shape *sizes, int room)
{
    int ranks = 1;
    for (int i = 0; i < sizes->count; i++)
        ranks = sizes->sides[i] <= room ? MAX(ranks, sizes->sides[i]) : ranks;
    return ranks;
}

/* Takes up to `wanted` ranks from the slots, domain by domain, and notes in `quotas` how many each slot gives, unless
 * that is NULL. Returns their number. */
static int take_segments(const struct cluster *cluster, const GArray *slots, const struct placement *placement,
                         int wanted, int *quotas)
{
    const struct endpoint *slot = (const struct endpoint *)slots->data;
    int taken = 0;
    for (guint first = 0, end = 0; first < slots->len; first = end) {
        const struct node *node = &cluster->nodes[slot[first].node];
        int room = 0;
        for (; end < slots->len && cluster->nodes[slot[end].node].domain == node->domain; end++)
            room += is_uncounted(cluster, slot[end], placement) ? 0 : ranks_at(cluster, slot[end], placement);
        int segment =
            node_type_gpu(node->type)
                ? segment_within(&placement->segment, ranks_in(node->type, placement) * node->type->domain_nodes)
                : 1;
        int left = wanted - taken <= room && wanted < MAX_RANKS ? wanted - taken : room - room % segment;
        taken += left;
        for (guint i = first; quotas && i < end; i++) {
            quotas[i] = MIN(left, ranks_at(cluster, slot[i], placement));
            left -= quotas[i];
        }
    }
    return taken;
}

int placement_room(const struct cluster *cluster, const GArray *slots, const struct placement *placement)
{
    return take_segments(cluster, slots, placement, MAX_RANKS, NULL);
}

GArray *place_ranks(const struct cluster *cluster, const GArray *slots, const struct placement *placement,
                    GError **error)
{
    int ranks = 0, most = 1, left = placement->ranks ? placement->ranks : MAX_RANKS;
    if (!count_ranks(cluster, slots, placement, &ranks, &most, error))
        return NULL;
    /* Ranks that do not fit in whole segments fill every GPU. */
    g_autofree int *quotas = g_new0(int, slots->len);
    bool by_segment = placement->segment.count > 0 && take_segments(cluster, slots, placement, left, quotas) == left;
    GArray *places = g_array_sized_new(FALSE, FALSE, sizeof(struct endpoint), ranks);
    for (gint64 i = 0; (int)places->len < ranks; i++) {
        bool dealt = placement->policy == SPREAD;
        int number = (int)(dealt ? i % slots->len : i / most), index = (int)(dealt ? i / slots->len : i % most);
        struct endpoint slot = g_array_index(slots, struct endpoint, number);
        if (index < ranks_at(cluster, slot, placement) &&
            (is_uncounted(cluster, slot, placement) || (by_segment ? index < quotas[number] : left-- > 0))) {
            struct endpoint place = place_at(cluster, placement, slot, index);
            g_array_append_val(places, place);
        }
    }
    return places;
}
