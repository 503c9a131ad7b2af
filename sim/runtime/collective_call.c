/* A rank's call of a collective: which instance it belongs to, and whether the members agree. */
#include "sim/runtime/collective.h"
#include "sim/runtime/replica_checks.h"

/* Each rank lists a size for every other, so past this the lists alone would fill the memory. */
enum { MOST_UNEVEN_RANKS = 16384 };

double collective_host_time(const struct layout *layout, const struct call *call)
{
    return call->from_graph ? 0 : layout->library->call * MAX(1, call->gpus_per_process) * (1 + call->repeats);
}

struct forecast *collective_rough_forecast(struct group *group, const struct call *call, GError **error)
{
    struct communicator *communicator =
        group_layout(group, call, error) ? group_communicator(group, call, error) : NULL;
    const struct algorithm *algorithm = call->collective.algorithm;
    if (!communicator || !algorithm || !algorithm->is_own)
        return communicator ? communicator_rough_forecast(communicator, &call->collective, error) : NULL;
    /* The closed form of a user's steps can be several times too long. */
    struct forecast *forecast = communicator_forecast(communicator, &call->collective, error);
    if (forecast)
        forecast_settle(forecast);
    return forecast;
}

/* Each caller of an uneven all-to-all starts up as if all its sends were as large as its largest. A power of two does
 * for that, and can be remembered. */
static struct collective as_if_even(const struct task *task, const struct group *group, const struct call *call)
{
    struct collective collective = call->collective;
    if (call->sizes) {
        double largest = largest_to_others(call->sizes, group->size, group_position(group, task->rank->id));
        collective.size = group->size * exp2(ceil(log2(fmax(1, largest))));
    }
    return collective;
}

static struct collective_instance *instance_new(const struct task *task, struct group *group, const struct call *call,
                                                GError **error)
{
    if (call->sizes && group->size > MOST_UNEVEN_RANKS) {
        bad_input(error, "with uneven sizes an all_to_all has at most %d ranks, not %d", MOST_UNEVEN_RANKS,
                  group->size);
        return NULL;
    }
    struct group_state *state = group->state;
    struct collective collective = as_if_even(task, group, call);
    struct communicator *communicator = group_communicator(group, call, error);
    struct forecast *forecast = communicator ? communicator_forecast(communicator, &collective, error) : NULL;
    if (!forecast)
        return NULL;
    struct collective_instance *instance = g_malloc0(sizeof *instance + state->participant_count * sizeof(struct op *));
    *instance = (struct collective_instance){
        group,    state->first_number + state->instances->len,       *call, task->rank->id, task->site, communicator,
        forecast, call->sizes ? g_new0(double *, group->size) : NULL};
    g_ptr_array_add(state->instances, instance);
    if (group->runtime->detail != DETAIL_MESSAGES || collective_fits_long_way(instance))
        return instance;
    bad_input(error, "this %s has too many messages for detail=messages; leave that out, or use fewer ranks",
              collective_op_names[collective.op]);
    return NULL;
}

static char *describe(const struct call *call)
{
    const struct collective *collective = &call->collective;
    GString *text = g_string_new(collective_op_names[collective->op]);
    if (call->sizes)
        g_string_append(text, " of uneven sizes");
    else if (collective->op != BARRIER)
        g_string_append_printf(text, " of %.15g bytes", collective->size);
    if (call->repeats)
        g_string_append_printf(text, " %d times", 1 + call->repeats);
    if (collective_is_rooted(collective))
        g_string_append_printf(text, " with root %d", collective->root);
    if (collective->algorithm)
        g_string_append_printf(text, " by %s", collective->algorithm->name);
    if (collective->protocol != ANY_PROTOCOL)
        g_string_append_printf(text, " in %s", protocol_names[collective->protocol]);
    if (call->memory == HOST_MEMORY)
        g_string_append(text, " from host memory");
    if (call->fabric != ANY_FABRIC)
        g_string_append_printf(text, " on fabric number %d", call->fabric);
    return g_string_free(text, FALSE);
}

static bool agrees(struct task *task, const struct collective_instance *instance, const struct call *call)
{
    const struct call *first = &instance->call;
    if (collectives_equal(&first->collective, &call->collective) && first->memory == call->memory &&
        first->fabric == call->fabric && first->repeats == call->repeats && !first->sizes == !call->sizes)
        return true;
    g_autofree char *own = describe(call), *other = describe(first);
    if (g_str_equal(own, other) && call->collective.algorithm != first->collective.algorithm) {
        runtime_failf(task->rank, task->site, ERROR_BAD_INPUT,
                      "calls %s, but with other sends than rank %d (line %d); an algorithm lays out the sends of all "
                      "ranks, and must not depend on which rank calls it",
                      own, instance->first_rank, instance->first_site.line);
        return false;
    }
    runtime_failf(
        task->rank, task->site, ERROR_BAD_INPUT,
        "calls %s where rank %d calls %s (line %d); every rank of a group must make the same calls in the same order",
        own, instance->first_rank, other, instance->first_site.line);
    return false;
}

static bool allows_symmetry(const struct task *task, const struct group *group, const struct call *call)
{
    if ((call->sizes || call->memory == HOST_MEMORY) &&
        !lockstep_allows(task->rank, task->site, "an uneven collective, or one from host memory"))
        return false;
    if (!call->sizes || group->state->participant_count == group->size)
        return true;
    runtime_failf(task->rank, task->site, ERROR_BAD_INPUT,
                  "an uneven all-to-all must lie inside one replica; make the replicas larger, or give detail=ranks");
    return false;
}

static void keep_sizes(struct collective_instance *instance, int position, const double *sizes)
{
    const int *member_of = instance->communicator->layout->member_of;
    double *row = instance->sizes[member_of[position]] = g_new(double, instance->group->size);
    for (int peer = 0; peer < instance->group->size; peer++)
        row[member_of[peer]] = sizes[peer];
}

/* How the caller's library starts its part. An uneven all-to-all keeps the forecast of its largest caller, so that the
 * order of the calls decides nothing. */
static bool choose_own_method(const struct task *task, struct collective_instance *instance, const struct call *call,
                              struct method *method, GError **error)
{
    *method = instance->forecast->invocation.method;
    if (!call->sizes)
        return true;
    struct collective collective = as_if_even(task, instance->group, call);
    owned(forecast) own = communicator_forecast(instance->communicator, &collective, error);
    if (!own)
        return false;
    *method = own->invocation.method;
    if (collective.size > instance->forecast->invocation.collective.size)
        collective_instance_adopt(instance, own);
    return true;
}

request issue_collective(struct task *task, struct stream *stream, struct group *group, const struct call *call)
{
    int position = group_position(group, task->rank->id);
    INVARIANT(position >= 0);
    struct group_state *state = group_state_of(group, task->rank, task->site);
    if (!state || !allows_symmetry(task, group, call))
        return NO_REQUEST;

    GError *error = NULL;
    int participant = group_participant(group, position);
    struct collective_instance *instance = group_instance(state, state->called[participant]++);
    if (instance && !agrees(task, instance, call))
        return NO_REQUEST;
    struct method method;
    if ((!instance && !(instance = instance_new(task, group, call, &error))) ||
        !choose_own_method(task, instance, call, &method, &error)) {
        runtime_fail(group->runtime, task->rank, task->site, error);
        return NO_REQUEST;
    }

    const struct layout *layout = instance->communicator->layout;
    struct op *op = instance->ops[participant] = op_new(task, OP_COLLECTIVE, collective_reach);
    op->collective.instance = instance;
    op->collective.participant = participant;
    op->collective.startup = group->size > 1 ? library_startup(layout->library, &method) : 0;
    op->collective.thread_blocks = group->size > 1 && layout->library->style == STYLE_NCCL ? method.thread_blocks : 0;
    if (call->sizes)
        keep_sizes(instance, position, call->sizes);
    if (call->memory == GPU_MEMORY)
        task_call_gpu(task, 1 + call->repeats);
    request handle = op_issue(task, op, stream);
    task_spend(task, collective_host_time(layout, call), CAUSE_LIBRARY);
    return handle;
}
