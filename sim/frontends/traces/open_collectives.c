#include "sim/frontends/traces/open_collectives.h"

#include "sim/frontends/traces/collective_order.h"
#include "sim/frontends/traces/numbered_key.h"
#include "sim/frontends/traces/rooted_sizes.h"

enum { MOST_LINES = 6, MOST_RANKS_NAMED = 4 };

static const struct {
    const char *name;
    enum collective_op op;
} kinds[TRACED_COLLECTIVES] = {
    [TRACED_ALL_REDUCE] = {"all_reduce", ALL_REDUCE},
    [TRACED_REDUCE] = {"reduce", REDUCE},
    [TRACED_ALL_GATHER] = {"all_gather", ALL_GATHER},
    [TRACED_GATHER] = {"gather", GATHER_TO_ROOT},
    [TRACED_SCATTER] = {"scatter", SCATTER_FROM_ROOT},
    [TRACED_BROADCAST] = {"broadcast", BROADCAST},
    [TRACED_ALL_TO_ALL] = {"all_to_all", ALL_TO_ALL},
    [TRACED_REDUCE_SCATTER] = {"reduce_scatter", REDUCE_SCATTER},
    [TRACED_REDUCE_SCATTER_BLOCK] = {"reduce_scatter", REDUCE_SCATTER},
    [TRACED_BARRIER] = {"barrier", BARRIER},
};

struct traced_group {
    struct group *group;
    bool is_ordered;          /* no rank can reach two of its collectives at once */
    uint32_t opened;          /* collectives that some rank has reached */
    GHashTable *rooted_sizes; /* NULL until a gather or a scatter is reached */
    uint32_t reached[];       /* by position, if it is ordered */
};

struct traced_instance {
    struct group *group;
    uint32_t turn, number; /* in the files, and in the order in which the group's were first reached */

    GList link;
    int first, arrived; /* the position that came first, and how many have */
    bool is_uneven;
    bool is_entered;  /* by some rank, so that the runtime knows of it */
    uint32_t steps[]; /* by position */
};

struct open_collectives {
    const struct job *job;
    struct actor *actors;
    GHashTable *groups;    /* struct traced_group, by the members and number of a process group */
    GHashTable *unordered; /* see collective_order.h; NULL until a collective is reached */
    GHashTable *open;
    GQueue oldest_first;
};

static void free_group(void *data)
{
    struct traced_group *traced = data;
    g_clear_pointer(&traced->rooted_sizes, g_hash_table_unref);
    g_free(traced);
}

struct open_collectives *open_collectives_new(const struct job *job, struct actor *actors)
{
    struct open_collectives *collectives = g_new(struct open_collectives, 1);
    *collectives = (struct open_collectives){
        .job = job, .actors = actors, .groups = numbered_table_new(free_group), .open = numbered_table_new(g_free)};
    return collectives;
}

void open_collectives_free(struct open_collectives *collectives)
{
    g_hash_table_unref(collectives->groups);
    g_hash_table_unref(collectives->open);
    g_clear_pointer(&collectives->unordered, g_hash_table_unref);
    g_free(collectives);
}

static struct actor *actor_at(const struct open_collectives *collectives, const struct traced_instance *instance,
                              int position)
{
    return &collectives->actors[group_rank(instance->group, position) - collectives->job->first];
}

static const struct step *step_at(const struct open_collectives *collectives, const struct traced_instance *instance,
                                  int position)
{
    return &actor_at(collectives, instance, position)->program.steps[instance->steps[position]];
}

/* NULL if the rank is not a member. */
static struct traced_group *group_of(const struct actor *actor, const struct step *step)
{
    const struct job *job = actor->job;
    const struct members *members =
        process_groups_members(actor->trace->groups, step->group, rank_id(actor->task->rank) - job->first);
    struct numbered_key key = {members, step->group};
    struct open_collectives *collectives = actor->collectives;
    struct traced_group *traced = g_hash_table_lookup(collectives->groups, &key);
    if (traced || !members)
        return traced;
    if (!collectives->unordered)
        collectives->unordered = unordered_groups(actor->trace);
    g_autofree int *ranks = g_new(int, members->count);
    for (int i = 0; i < members->count; i++)
        ranks[i] = job->first + members->ranks[i];
    traced = g_malloc0(sizeof *traced + members->count * sizeof *traced->reached);
    traced->group = group_of_list(job->runtime, ranks, members->count, (int)step->group);
    traced->is_ordered = !g_hash_table_contains(collectives->unordered, GUINT_TO_POINTER(step->group));
    g_hash_table_insert(collectives->groups, g_memdup2(&key, sizeof key), traced);
    return traced;
}

static struct traced_instance *instance_of(struct open_collectives *collectives, struct traced_group *traced,
                                           uint32_t turn, int position)
{
    struct group *group = traced->group;
    struct numbered_key key = {group, turn};
    struct traced_instance *instance = g_hash_table_lookup(collectives->open, &key);
    if (instance)
        return instance;
    instance = g_malloc(sizeof *instance + group->size * sizeof *instance->steps);
    *instance = (struct traced_instance){group, turn, traced->opened++, {instance}, position};
    for (int i = 0; i < group->size; i++)
        instance->steps[i] = NO_STEP;
    g_hash_table_insert(collectives->open, g_memdup2(&key, sizeof key), instance);
    g_queue_push_tail_link(&collectives->oldest_first, &instance->link);
    return instance;
}

/* What a member sends to each in an uneven gather or all-to-all. The root is the group's first rank. */
static void spread(const struct step *step, int size, double *sizes)
{
    for (int peer = 0; peer < size; peer++)
        if (step->collective == TRACED_GATHER)
            sizes[peer] = peer == 0 ? step->amount : 0;
        else
            sizes[peer] = step->amount / size;
}

static const struct rooted_size *rooted_size_of(const struct open_collectives *collectives, struct traced_group *traced,
                                                const struct step *step)
{
    if (!traced->rooted_sizes)
        traced->rooted_sizes = rooted_sizes(collectives->actors, traced->group, step->group);
    return g_hash_table_lookup(traced->rooted_sizes, GUINT_TO_POINTER(step->turn));
}

/* A gather whose sizes differ runs as an uneven all-to-all. A scatter's size is what its root puts in. */
static void enter(struct open_collectives *collectives, struct traced_group *traced,
                  const struct traced_instance *instance, int position)
{
    int size = instance->group->size;
    struct actor *actor = actor_at(collectives, instance, position);
    const struct replay_options *options = &actor->trace->options;
    const struct step *own = step_at(collectives, instance, position);
    enum collective_op op = kinds[own->collective].op;
    bool is_uneven = op == GATHER_TO_ROOT ? rooted_size_of(collectives, traced, own)->differs
                                          : op == ALL_TO_ALL && instance->is_uneven;
    g_autofree double *sizes = is_uneven ? g_new(double, size) : NULL;
    double bytes = op == SCATTER_FROM_ROOT                    ? rooted_size_of(collectives, traced, own)->of_root
                   : op == ALL_GATHER || op == GATHER_TO_ROOT ? own->amount * size
                                                              : own->amount;
    struct call call = {
        {sizes ? ALL_TO_ALL : op, sizes ? 0 : bytes, 0, op == ALL_REDUCE ? options->algorithm : NULL, ANY_PROTOCOL},
        options->buffer,
        ANY_FABRIC,
        sizes};
    if (sizes)
        spread(own, size, sizes);
    uint32_t step = instance->steps[position];
    rank_end_waiting(actor->task->rank);
    actor_follow(actor, step, issue_collective(actor_task(actor, step), NULL, instance->group, &call));
}

static bool agrees(struct actor *actor, uint32_t index, struct traced_instance *instance)
{
    const struct step *own = &actor->program.steps[index];
    const struct step *first = step_at(actor->collectives, instance, instance->first);
    bool may_differ = op_is_of_sends(kinds[own->collective].op);
    instance->is_uneven |= own->amount != first->amount;
    if (g_str_equal(kinds[own->collective].name, kinds[first->collective].name) && (may_differ || !instance->is_uneven))
        return true;
    runtime_failf(actor->task->rank, actor_site(actor, index), ERROR_BAD_INPUT,
                  "collective number %u of its group is %s of %.0f bytes, but on rank %d it is %s of %.0f (node %d); "
                  "the files must be of one run, with a group's collectives in the same order",
                  own->turn + 1, kinds[own->collective].name, own->amount, group_rank(instance->group, instance->first),
                  kinds[first->collective].name, first->amount, first->line);
    return false;
}

void start_collective(struct actor *actor, uint32_t step)
{
    const struct step *what = &actor->program.steps[step];
    const struct rank *rank = actor->task->rank;
    struct traced_group *traced = group_of(actor, what);
    if (!traced) {
        runtime_failf(rank, actor_site(actor, step), ERROR_BAD_INPUT,
                      "it calls a collective of group '%s', which does not list it; add it there in groups=FILE",
                      process_groups_name(actor->trace->groups, what->group));
        return;
    }
    struct group *group = traced->group;
    int position = group_position(group, rank_id(rank));
    struct traced_instance *instance = instance_of(actor->collectives, traced, what->turn, position);
    instance->steps[position] = step;
    rank_begin_waiting(actor->task->rank);
    /* A rank whose stream takes them in another order than the others' waits for good, as it would under NCCL. */
    if (!agrees(actor, step, instance) || (traced->is_ordered && traced->reached[position]++ != instance->number))
        return;
    bool by_itself = traced->is_ordered && what->collective != TRACED_ALL_TO_ALL;
    instance->is_entered |= by_itself;
    if (by_itself)
        enter(actor->collectives, traced, instance, position);
    if (++instance->arrived < group->size)
        return;
    for (int each = 0; !by_itself && each < group->size && !runtime_has_failed(group->runtime); each++)
        enter(actor->collectives, traced, instance, each);
    g_queue_unlink(&actor->collectives->oldest_first, &instance->link);
    g_hash_table_remove(actor->collectives->open, &(struct numbered_key){group, what->turn});
}

static void describe(const struct open_collectives *collectives, const struct traced_instance *instance, GString *text)
{
    const struct actor *actor = actor_at(collectives, instance, instance->first);
    const struct step *step = step_at(collectives, instance, instance->first);
    g_string_append_printf(text, "\n  %s:%d: rank %d waits in %s", actor->program.file, step->line,
                           rank_id(actor->task->rank), kinds[step->collective].name);
    int absent = 0;
    for (int i = 0; i < instance->group->size; i++)
        if (instance->steps[i] == NO_STEP && absent++ < MOST_RANKS_NAMED)
            g_string_append_printf(text, "%s%d", absent > 1 ? ", " : " for rank ", group_rank(instance->group, i));
    if (absent > MOST_RANKS_NAMED)
        g_string_append_printf(text, " and %d more", absent - MOST_RANKS_NAMED);
    g_string_append_printf(text, ", which never came to collective number %u of the group", instance->turn + 1);
}

void open_collectives_describe(const struct open_collectives *collectives, GString *text)
{
    const GList *link = collectives->oldest_first.head;
    for (int lines = 0; link && lines < MOST_LINES; link = link->next) {
        const struct traced_instance *instance = link->data;
        if (instance->is_entered)
            continue;
        describe(collectives, instance, text);
        lines++;
    }
}
