#include "sim/frontends/traces/rooted_sizes.h"

static void add_program(const struct program *program, uint32_t number, GHashTable *sizes)
{
    for (const struct step *step = program->steps; step < program->steps + program->count; step++) {
        if (step->kind != STEP_COLLECTIVE || step->group != number ||
            (step->collective != TRACED_GATHER && step->collective != TRACED_SCATTER))
            continue;
        struct rooted_size *known = g_hash_table_lookup(sizes, GUINT_TO_POINTER(step->turn)), first = {step->amount};
        if (known)
            known->differs |= step->amount != known->of_root;
        else
            g_hash_table_insert(sizes, GUINT_TO_POINTER(step->turn), g_memdup2(&first, sizeof first));
    }
}

GHashTable *rooted_sizes(const struct actor *actors, const struct group *group, uint32_t number)
{
    GHashTable *sizes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (int position = 0; position < group->size; position++)
        add_program(&actors[group_rank(group, position) - actors->job->first].program, number, sizes);
    return sizes;
}
