/* How members enter and leave a collective, and whether it runs transfer by transfer or as a bundle. */
#include "sim/runtime/collective.h"

#include "models/base/host_memory.h"
#include "sim/network/packets/packets.h"
#include "sim/runtime/kernels.h"
#include "sim/runtime/statistics_gathering.h"
#include "sim/shortcuts/bundle.h"
#include "sim/shortcuts/uneven.h"
#include "sim/transport/traversal.h"

/* In transfers. An exchange has all its pairs in flight at once, so each counts for more in time and in memory. */
#define MOST_TRANSFERS 2e8
#define MOST_ROOTED_TRANSFERS 5e6
#define MOST_PAIRS 4e6
#define EFFORT_OF_A_PAIR 16.0
#define BYTES_A_PAIR 2000.0

/* So many transfers for each participant cost no more than running its program does, and are always afforded. */
#define FEW_TRANSFERS 4.0

static struct runtime *runtime_of(const struct collective_instance *instance) { return instance->group->runtime; }

static int participants(const struct collective_instance *instance)
{
    return instance->group->state->participant_count;
}

static bool is_all_to_all(const struct collective_instance *instance)
{
    return instance->call.collective.op == ALL_TO_ALL;
}

void collective_instance_free(struct collective_instance *instance)
{
    for (int i = 0; instance->sizes && i < instance->group->size; i++)
        g_free(instance->sizes[i]);
    g_free(instance->sizes);
    g_clear_pointer(&instance->traversal, traversal_free);
    g_clear_pointer(&instance->bundle, bundle_free);
    forecast_release(instance->forecast);
    g_free(instance);
}

static void retire(struct collective_instance *instance)
{
    struct group_state *state = instance->group->state;
    statistics_count_collective(instance, runtime_of(instance)->clock.now - instance->last_entry);
    state->instances->pdata[state->finished++] = NULL;
    if (2 * state->finished >= state->instances->len) {
        g_ptr_array_remove_range(state->instances, 0, state->finished);
        state->first_number += state->finished;
        state->finished = 0;
    }
    collective_instance_free(instance);
}

static void enter(struct op *op);

static void leave(struct timer *timer)
{
    struct op *op = OP_OF(timer);
    struct collective_instance *instance = op->collective.instance;
    struct group_state *state = instance->group->state;
    int participant = op->collective.participant;
    channels_end(op);
    op_leave_activity(op);
    instance->ops[participant] = NULL;
    if (++instance->left == state->participant_count)
        retire(instance);
    op_finish(op);

    const struct collective_instance *next = group_instance(state, ++state->left[participant]);
    if (next && next->ops[participant] && next->ops[participant]->collective.reached)
        enter(next->ops[participant]);
}

static void member_left(void *data, int member)
{
    struct collective_instance *instance = data;
    struct op *op = instance->ops[group_participant(instance->group, instance->communicator->position_of[member])];
    if (--op->collective.members == 0)
        leave(&op->transfer.flow.timer);
}

/* The members that a participant stands for enter with it, and it leaves with the last of them. */
static void enter_traversal(struct op *op)
{
    const struct collective_instance *instance = op->collective.instance;
    const struct group *group = instance->group;
    int own = group->state->positions[op->collective.participant];
    bool alone = participants(instance) == group->size;
    for (int position = alone ? own : 0; position < (alone ? own + 1 : group->size); position++)
        if (group_participant(group, position) == op->collective.participant) {
            op->collective.members++;
            traversal_enter(instance->traversal, instance->communicator->layout->member_of[position]);
        }
}

/* False, having stopped the run, if there is no memory for it. */
static bool take_long_way(struct collective_instance *instance)
{
    GError *error = NULL;
    if (is_all_to_all(instance) && !instance->forecast->graph &&
        !host_memory_check(instance->forecast->transfers * BYTES_A_PAIR, "following each pair of this all-to-all",
                           &error)) {
        runtime_fail(runtime_of(instance), NULL, instance->first_site, error);
        return false;
    }
    struct traversal_options options = {1 + instance->call.repeats, INFINITY, instance->sizes, member_left, instance};
    instance->traversal = traversal_new(&runtime_of(instance)->transport, forecast_graph(instance->forecast), &options);
    return true;
}

static void end_bundle(void *data)
{
    const struct collective_instance *instance = data;
    const float *leads = participants(instance) == instance->group->size ? instance->forecast->leads : NULL;
    for (int i = 0; i < participants(instance); i++)
        bundle_time_leaving(instance->bundle, &instance->ops[i]->transfer.flow.timer,
                            leads ? leads[instance->communicator->layout->member_of[i]] : 0, leave);
}

bool collective_fits_long_way(const struct collective_instance *instance)
{
    double transfers = instance->forecast->transfers;
    return transfers * (1 + instance->call.repeats) <= MOST_TRANSFERS &&
           (!is_all_to_all(instance) || transfers <= MOST_PAIRS);
}

static bool entered_together(const struct collective_instance *instance)
{
    return instance->entered == participants(instance) && instance->last_entry == instance->first_entry;
}

/* Whether the only events to come are the start-ups of the other members, so that nothing can meet its transfers. A
 * back end other than the one that rehearses might carry them differently. */
static bool is_alone(const struct collective_instance *instance)
{
    const struct runtime *runtime = runtime_of(instance);
    const struct network *network = runtime->transport.network;
    bool is_idle = network->backend == &packets_backend ? packets_are_idle(network)
                                                        : network->backend == &fluid_backend && network->running == 0;
    return is_idle && clock_pending(&runtime->clock) == (size_t)(instance->entered - instance->started);
}

static bool limits_peers(const struct collective_instance *instance)
{
    return is_all_to_all(instance) &&
           instance->communicator->layout->library->peers_in_flight < instance->group->size - 1;
}

/* Packets need each transfer by itself. Inside a host they have no part. */
static bool needs_packets(const struct collective_instance *instance)
{
    return runtime_of(instance)->transport.network->backend == &packets_backend &&
           instance->communicator->layout->host_count > 1;
}

/* Refuses at once what is sure to be too many packets: most collectives bring their size to each host. */
static bool check_packets(const struct collective_instance *instance, GError **error)
{
    const struct layout *layout = instance->communicator->layout;
    const struct network *network = runtime_of(instance)->transport.network;
    double bytes = instance->call.collective.size * (layout->host_count - 1) * (1 + instance->call.repeats);
    double packets = packets_for(network, is_all_to_all(instance) ? bytes * layout->smallest_host : bytes);
    if (!collective_fits_long_way(instance))
        return bad_input(error, "a %s of %d ranks is too large for backend=packets; give fewer, or backend=fluid",
                         collective_op_names[instance->call.collective.op], instance->group->size);
    return packets <= MOST_PACKETS || packets_refuse(packets, error);
}

/* A bundle is exact for members that enter together and are alone. Otherwise it steps aside as far as that can be
 * afforded: each run has an allowance of transfers for it. Where a bundle would be wrong in kind, by making a root wait
 * for a late leaf or by ignoring a limit on peers, it steps aside at a much higher price. */
static bool bundle_steps_aside(const struct collective_instance *instance)
{
    struct runtime *runtime = runtime_of(instance);
    if (runtime->detail == DETAIL_MESSAGES || needs_packets(instance) ||
        (limits_peers(instance) && collective_fits_long_way(instance)))
        return true;
    if (!instance->sizes && entered_together(instance) && is_alone(instance)) {
        forecast_settle(instance->forecast);
        if (bundle_meets_forecast(instance->forecast, 1 + instance->call.repeats))
            return false;
    }
    double effort =
        instance->forecast->transfers * (1 + instance->call.repeats) * (is_all_to_all(instance) ? EFFORT_OF_A_PAIR : 1);
    if (effort <= FEW_TRANSFERS * participants(instance))
        return true;
    if (effort <= runtime->transfer_allowance) {
        runtime->transfer_allowance -= effort;
        return true;
    }
    return collective_is_rooted(&instance->call.collective) && !entered_together(instance) &&
           effort <= MOST_ROOTED_TRANSFERS;
}

static void note_doubts(const struct collective_instance *instance)
{
    struct result *result = runtime_of(instance)->result;
    const struct forecast *forecast = instance->forecast;
    const char *op = collective_op_names[instance->call.collective.op];
    int ranks = instance->group->size;
    if (forecast->crowding->sampled)
        result_note(result, "The links' loads in an all-to-all of %d ranks come from an even sample of its pairs.",
                    ranks);
    if (forecast->guessed)
        result_note(result,
                    "One %s of %d ranks is too large to follow transfer by transfer. It takes between %s and %s, and "
                    "the middle was used.",
                    op, ranks, quantity_text(forecast->least, DURATION).text,
                    quantity_text(forecast->most, DURATION).text);
    if (limits_peers(instance))
        result_note(result, "An all-to-all of %d ranks is too large to follow peers_in_flight; all pairs sent at once.",
                    ranks);
    if (collective_is_rooted(&instance->call.collective) && !entered_together(instance))
        result_note(result, "A %s of %d ranks is too large to follow rank by rank, so it waited for the last of them.",
                    op, ranks);
}

/* The caller releases it. NULL, having stopped the run, if a pair has no route. */
static struct forecast *forecast_sizes(const struct collective_instance *instance)
{
    GError *error = NULL;
    struct forecast *forecast = forecast_uneven(&instance->forecast->invocation, instance->sizes, &error);
    if (!forecast)
        runtime_fail(runtime_of(instance), NULL, instance->first_site, error);
    return forecast;
}

void collective_instance_adopt(struct collective_instance *instance, struct forecast *forecast)
{
    forecast_release(instance->forecast);
    instance->forecast = g_rc_box_acquire(forecast);
}

/* Only now are all the sizes of an uneven all-to-all known, and with them whether its bundle holds. */
static void start_bundle(struct collective_instance *instance)
{
    owned(forecast) uneven = instance->sizes ? forecast_sizes(instance) : NULL;
    if (instance->sizes && !uneven)
        return;
    if (uneven && uneven->guessed && collective_fits_long_way(instance)) {
        if (!take_long_way(instance))
            return;
        for (int i = 0; i < participants(instance); i++)
            enter_traversal(instance->ops[i]);
        return;
    }
    if (uneven)
        collective_instance_adopt(instance, uneven);
    forecast_settle(instance->forecast);
    note_doubts(instance);
    if (instance->communicator->layout->host_count > 1)
        runtime_of(instance)->result->bundled_transfers +=
            instance->forecast->transfers * (1 + instance->call.repeats) * instance->group->state->multiplicity;
    instance->bundle = bundle_start(runtime_of(instance)->transport.network, instance->forecast,
                                    1 + instance->call.repeats, end_bundle, instance);
}

static void start(struct timer *timer)
{
    struct op *op = OP_OF(timer);
    struct collective_instance *instance = op->collective.instance;
    if (instance->group->size == 1) {
        leave(timer);
        return;
    }
    GError *error = NULL;
    if (instance->started == 0 && needs_packets(instance) && !check_packets(instance, &error)) {
        runtime_fail(runtime_of(instance), NULL, instance->first_site, error);
        return;
    }
    if (instance->started++ == 0 && bundle_steps_aside(instance) && !take_long_way(instance))
        return;
    if (instance->traversal)
        enter_traversal(op);
    else if (instance->started == participants(instance))
        start_bundle(instance);
}

/* A member counts as waiting until the last has entered. */
static void enter(struct op *op)
{
    struct collective_instance *instance = op->collective.instance;
    instance->last_entry = op_clock(op)->now;
    if (instance->entered++ == 0)
        instance->first_entry = instance->last_entry;
    channels_start(op);
    for (int i = 0; instance->entered == participants(instance) && i < participants(instance); i++)
        if (instance->ops[i]) {
            op_enter_activity(instance->ops[i], COMMUNICATING);
            channels_move(instance->ops[i], instance->forecast);
        }
    op_delay(op, op->collective.startup, CAUSE_LIBRARY, start);
}

void collective_reach(struct op *op)
{
    const struct collective_instance *instance = op->collective.instance;
    op_enter_activity(op, WAITING);
    op->collective.reached = true;
    if (instance->group->state->left[op->collective.participant] == instance->number)
        enter(op);
}

/* The collective keeps its algorithm and protocol on the new routes, so that a bundle can go on in the same phase. */
void collective_instance_reroute(struct collective_instance *instance)
{
    GError *error = NULL;
    struct collective same = instance->forecast->invocation.collective;
    same.algorithm = instance->forecast->invocation.method.algorithm;
    if (!instance->sizes)
        same.protocol = instance->forecast->invocation.method.protocol;
    owned(forecast) forecast =
        instance->traversal ? NULL : communicator_forecast(instance->communicator, &same, &error);
    if (instance->traversal)
        traversal_reroute(instance->traversal, &error);
    if (error)
        runtime_fail(runtime_of(instance), NULL, instance->first_site, error);
    if (!forecast)
        return;
    collective_instance_adopt(instance, forecast);
    owned(forecast) uneven = instance->bundle && instance->sizes ? forecast_sizes(instance) : NULL;
    if (uneven)
        collective_instance_adopt(instance, uneven);
    if (instance->bundle) {
        forecast_settle(instance->forecast);
        bundle_reroute(instance->bundle, instance->forecast);
    }
}
