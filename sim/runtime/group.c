#include "sim/runtime/group.h"

#include <string.h>

#include "sim/runtime/collective.h"
#include "sim/runtime/replica_checks.h"

struct groups {
    GHashTable *known;
    GPtrArray *in_order; /* those that have a state, by their first collective */
};

static guint hash_group(const void *key)
{
    const struct group *group = key;
    guint hash =
        (guint)group->first * 31U + (guint)group->stride * 131071U + (guint)group->size * 8191U + (guint)group->label;
    for (int i = 0; group->listed && i < group->size; i++)
        hash = hash * 33 + (guint)group->listed[i];
    return hash;
}

static gboolean same_group(const void *left, const void *right)
{
    const struct group *a = left, *b = right;
    return a->size == b->size && a->first == b->first && a->stride == b->stride && a->label == b->label &&
           (!a->listed || memcmp(a->listed, b->listed, a->size * sizeof *a->listed) == 0);
}

static void free_state(struct group_state *state)
{
    for (guint i = state->finished; i < state->instances->len; i++)
        collective_instance_free(state->instances->pdata[i]);
    g_ptr_array_unref(state->instances);
    for (int kind = 0; kind < BUFFER_KINDS; kind++)
        for (int fabric = 0; fabric <= MAX_FABRICS; fabric++)
            g_clear_pointer(&state->communicators[kind][fabric], communicator_free);
    g_free(state->positions);
    g_free(state->called);
    g_free(state->left);
    g_free(state);
}

static void free_group(void *data)
{
    struct group *group = data;
    g_clear_pointer(&group->state, free_state);
    g_clear_pointer(&group->positions, g_hash_table_unref);
    g_free(group->listed);
    g_free(group);
}

struct groups *groups_new(void)
{
    struct groups *groups = g_new(struct groups, 1);
    *groups = (struct groups){g_hash_table_new_full(hash_group, same_group, free_group, NULL), g_ptr_array_new()};
    return groups;
}

void groups_free(struct groups *groups)
{
    g_hash_table_unref(groups->known);
    g_ptr_array_unref(groups->in_order);
    g_free(groups);
}

static struct group *intern(const struct group *wanted)
{
    struct group *group = g_hash_table_lookup(wanted->runtime->groups->known, wanted);
    if (group)
        return group;
    group = g_memdup2(wanted, sizeof *wanted);
    if (wanted->listed) {
        group->listed = g_memdup2(wanted->listed, wanted->size * sizeof *wanted->listed);
        group->positions = g_hash_table_new(NULL, NULL);
        for (int i = 0; i < group->size; i++)
            g_hash_table_insert(group->positions, GINT_TO_POINTER(group->listed[i]), GINT_TO_POINTER(i + 1));
        if ((int)g_hash_table_size(group->positions) < group->size) {
            free_group(group);
            return NULL;
        }
    }
    g_hash_table_add(wanted->runtime->groups->known, group);
    return group;
}

struct group *group_of_range(struct runtime *runtime, int first, int size, int stride, int label)
{
    return intern(&(struct group){runtime, size, first, size > 1 ? stride : 1, NULL, label});
}

struct group *group_of_list(struct runtime *runtime, const int *ranks, int size, int label)
{
    int stride = size > 1 ? ranks[1] - ranks[0] : 1;
    bool even = stride > 0;
    for (int i = 2; even && i < size; i++)
        even = ranks[i] - ranks[i - 1] == stride;
    if (even)
        return group_of_range(runtime, ranks[0], size, stride, label);
    return intern(&(struct group){runtime, size, 0, 0, (int *)ranks, label});
}

int group_position(const struct group *group, int rank)
{
    if (group->listed)
        return GPOINTER_TO_INT(g_hash_table_lookup(group->positions, GINT_TO_POINTER(rank))) - 1;
    int offset = rank - group->first;
    return offset >= 0 && offset % group->stride == 0 && offset / group->stride < group->size ? offset / group->stride
                                                                                              : -1;
}

struct group_state *group_state_of(struct group *group, const struct rank *caller, struct site site)
{
    struct group_state state = {0};
    if (group->state || !replicas_sort_group(caller, site, group, &state))
        return group->state;
    state.called = g_new0(uint32_t, state.participant_count);
    state.left = g_new0(uint32_t, state.participant_count);
    state.instances = g_ptr_array_new();
    g_ptr_array_add(group->runtime->groups->in_order, group);
    return group->state = g_memdup2(&state, sizeof state);
}

static int by_value(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int group_participant(const struct group *group, int position)
{
    const struct group_state *state = group->state;
    if (state->participant_count == group->size)
        return position;
    position = group_position(group, representative_of(group->runtime, group_rank(group, position)));
    return (int)((int *)bsearch(&position, state->positions, state->participant_count, sizeof position, by_value) -
                 state->positions);
}

static struct endpoint buffer_of(struct runtime *runtime, int id, enum memory memory)
{
    if (memory == GPU_MEMORY)
        return runtime->places[id];
    return runtime->remote_gpus ? rank_at(runtime, id)->host : endpoint_host(runtime->cluster, runtime->places[id]);
}

struct communicator *group_communicator(struct group *group, const struct call *call, GError **error)
{
    struct runtime *runtime = group->runtime;
    int kind = call->by_mpi && call->memory == GPU_MEMORY ? BUFFER_KINDS - 1 : (int)call->memory;
    struct communicator **communicator = &group->state->communicators[kind][call->fabric + 1];
    if (*communicator)
        return *communicator;

    g_autofree struct endpoint *places = g_new(struct endpoint, group->size);
    for (int i = 0; i < group->size; i++)
        places[i] = buffer_of(runtime, group_rank(group, i), call->memory);
    struct layout *layout = layout_new(runtime->workspace, places, group->size, call->fabric, error);
    if (!layout)
        return NULL;
    if (call->by_mpi && layout->library->style != STYLE_MESSAGES)
        layout->library = &runtime->workspace->messages.library;
    if (group->state->inside_replica)
        layout->classes = runtime->symmetry->classes;
    if (group->state->lockstep_bits != lockstep_of(runtime) - 1)
        layout_set_lockstep(layout, lockstep_of(runtime), group->state->lockstep_bits);
    return *communicator = communicator_new(layout, runtime->symmetry ? runtime->symmetry->simulated_nodes : NULL);
}

const struct layout *group_layout(struct group *group, const struct call *call, GError **error)
{
    group_state_of(group, rank_at(group->runtime, group_rank(group, 0)), (struct site){0});
    const struct communicator *communicator = group_communicator(group, call, error);
    return communicator ? communicator->layout : NULL;
}

static struct group_state *state_at(const struct runtime *runtime, guint index)
{
    return ((struct group *)runtime->groups->in_order->pdata[index])->state;
}

void groups_forget(struct runtime *runtime)
{
    for (guint i = 0; i < runtime->groups->in_order->len; i++)
        for (int kind = 0; kind < BUFFER_KINDS; kind++)
            for (int fabric = 0; fabric <= MAX_FABRICS; fabric++)
                if (state_at(runtime, i)->communicators[kind][fabric])
                    communicator_forget(state_at(runtime, i)->communicators[kind][fabric]);
}

void groups_reroute(struct runtime *runtime)
{
    groups_forget(runtime);
    for (guint i = 0; i < runtime->groups->in_order->len; i++)
        for (guint at = state_at(runtime, i)->finished; at < state_at(runtime, i)->instances->len; at++)
            collective_instance_reroute(state_at(runtime, i)->instances->pdata[at]);
}

const struct collective_instance *groups_unfinished(const struct runtime *runtime)
{
    for (guint i = 0; i < runtime->groups->in_order->len; i++)
        if (state_at(runtime, i)->finished < state_at(runtime, i)->instances->len)
            return state_at(runtime, i)->instances->pdata[state_at(runtime, i)->finished];
    return NULL;
}
