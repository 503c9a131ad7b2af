#include "sim/frontends/traces/pytorch/group_uses.h"

#include <math.h>

/* A tensor-parallel group reduces a few gradients too, such as those of norms, beside far more activations. */
#define LEAST_GRADIENTS 0.25

/* Beside the gradients, as a loss that is averaged over all ranks is. */
#define NEGLIGIBLE 0.001

static struct group_use *use_of(GArray *uses, GHashTable *numbers, const struct recorded_group *group)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, group->name));
    if (number == 0) {
        g_array_append_val(uses, (struct group_use){group});
        g_hash_table_insert(numbers, (char *)group->name, GUINT_TO_POINTER(number = uses->len));
    }
    return &g_array_index(uses, struct group_use, number - 1);
}

/* Gradients are reduced in autograd's hooks, by FSDP, or by the program once the backward pass is over. */
static void count(struct group_use *use, const struct recorded_transfer *transfer, bool after_backward)
{
    use->by_fsdp |= (transfer->scope & IN_FSDP) != 0;
    use->has_all_gather |= transfer->op == ALL_GATHER;
    use->has_reduce_scatter |= transfer->op == REDUCE_SCATTER;
    use->has_all_to_all |= transfer->op == ALL_TO_ALL;
    if (transfer->op != ALL_REDUCE && transfer->op != REDUCE_SCATTER)
        return;
    use->reduced += transfer->bytes;
    use->gradients += after_backward || transfer->scope & (IN_GRADIENT_HOOK | IN_FSDP) ? transfer->bytes : 0;
}

static bool is_called(const struct recorded_group *group, const char *pattern)
{
    return g_regex_match_simple(pattern, group->purpose, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Megatron and DeviceMesh describe their groups. */
static void judge(struct group_use *use)
{
    bool has_gradients = use->gradients > 0 && use->gradients >= LEAST_GRADIENTS * use->reduced;
    bool is_of_model = is_called(use->group, "(^|_)(tp|pp|ep|tensor|pipeline|embedding)(_|$)") &&
                       !is_called(use->group, "(^|_)(dp|data)(_|$)");
    use->is_data_parallel = use->by_fsdp || (has_gradients && !is_of_model);
    use->shards = use->is_data_parallel && (use->has_reduce_scatter || (use->by_fsdp && use->has_all_gather));
}

GArray *group_uses_find(const GPtrArray *graphs)
{
    GArray *uses = g_array_new(FALSE, FALSE, sizeof(struct group_use));
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (guint g = 0; g < graphs->len; g++) {
        const struct step_graph *graph = graphs->pdata[g];
        for (int n = 0; n < graph->nodes.count; n++)
            for (int i = 0; i < graph->nodes.at[n].transfer_count; i++) {
                const struct recorded_transfer *transfer = node_transfer(graph, &graph->nodes.at[n], i);
                if (transfer->kind == TRANSFER_COLLECTIVE && transfer->group->size > 1)
                    count(use_of(uses, numbers, transfer->group), transfer,
                          graph->has_backward && n > graph->backward_end);
            }
    }
    for (guint i = 0; i < uses->len; i++)
        judge(&g_array_index(uses, struct group_use, i));
    return uses;
}

static bool choose_named(GArray *uses, const char *named, const struct group_use **axis, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_ptr_array_add(known, "none");
    for (guint i = 0; i < uses->len; i++) {
        struct group_use *use = &g_array_index(uses, struct group_use, i);
        if (g_str_equal(use->group->name, named) || g_ascii_strcasecmp(use->group->purpose, named) == 0) {
            use->shards = use->has_reduce_scatter;
            *axis = use;
            return true;
        }
        const char *title = *use->group->purpose ? use->group->purpose : use->group->name;
        if (!g_ptr_array_find(known, title, NULL))
            g_ptr_array_add(known, (char *)title);
    }
    return g_ascii_strcasecmp(named, "none") == 0 || unknown_name(error, "data_parallel group", named, known);
}

/* Under hybrid sharding it is the replicas that multiply, and not the shards. Otherwise the axis is the widest
 * data-parallel group, which holds those of experts. */
static bool is_better(const struct group_use *use, const struct group_use *best)
{
    if (use->by_fsdp && best->by_fsdp && use->shards != best->shards)
        return best->shards;
    if (fmin(use->gradients, best->gradients) < NEGLIGIBLE * fmax(use->gradients, best->gradients) ||
        use->group->size == best->group->size)
        return use->gradients > best->gradients;
    return use->group->size > best->group->size;
}

bool group_uses_choose_axis(GArray *uses, const char *named, const struct group_use **axis, GError **error)
{
    *axis = NULL;
    if (named)
        return choose_named(uses, named, axis, error);
    for (guint i = 0; i < uses->len; i++) {
        const struct group_use *use = &g_array_index(uses, struct group_use, i);
        if (use->is_data_parallel && (!*axis || is_better(use, *axis)))
            *axis = use;
    }
    return true;
}
