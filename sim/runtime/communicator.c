#include "sim/runtime/communicator.h"

#include "models/base/host_memory.h"

enum { MOST_KEPT_FORECASTS = 256, MOST_KEPT_CROWDINGS = 32 };

static guint hash_collective(const void *key)
{
    const struct collective *collective = key;
    return (guint)fmod(collective->size, 1000003) * 31 + collective->op + 8 * collective->root;
}

static gboolean same_collective(const void *a, const void *b) { return collectives_equal(a, b); }

struct communicator *communicator_new(struct layout *layout, const bool *simulated_nodes)
{
    struct communicator *communicator = g_new(struct communicator, 1);
    *communicator = (struct communicator){
        layout, simulated_nodes, g_new(int, layout->size),
        g_ptr_array_new_with_free_func((GDestroyNotify)crowding_release),
        g_hash_table_new_full(hash_collective, same_collective, NULL, (GDestroyNotify)forecast_release)};
    for (int position = 0; position < layout->size; position++)
        communicator->position_of[layout->member_of[position]] = position;
    return communicator;
}

void communicator_free(struct communicator *communicator)
{
    g_hash_table_unref(communicator->forecasts);
    g_ptr_array_unref(communicator->crowdings);
    g_free(communicator->position_of);
    layout_free(communicator->layout);
    g_free(communicator);
}

void communicator_forget(struct communicator *communicator)
{
    g_hash_table_remove_all(communicator->forecasts);
    g_ptr_array_set_size(communicator->crowdings, 0);
}

/* It belongs to the communicator. */
static struct crowding *find_crowding(struct communicator *communicator, const struct collective *collective,
                                      const struct method *method, GError **error)
{
    const struct layout *layout = communicator->layout;
    enum collective_op op = collective_runs_as(collective);
    int channels = method_channels(layout, method), root = layout->member_of[collective->root];
    for (guint i = 0; i < communicator->crowdings->len; i++) {
        struct crowding *kept = communicator->crowdings->pdata[i];
        const struct schedule *its = kept->schedule;
        if (its->algorithm == method->algorithm && its->op == op && its->root == root && its->channels == channels)
            return kept;
    }
    size_t loads = communicator->simulated_nodes ? 0 : 3 * sizeof(struct load);
    size_t least_per_member_and_channel = sizeof(struct edge) / 2 + loads;
    if (!host_memory_check((double)layout->size * channels * (double)least_per_member_and_channel, "this collective",
                           error))
        return NULL;
    owned(schedule) schedule = schedule_new(method->algorithm, op, root, channels);
    if (layout->size > 1)
        method->algorithm->lay_out(layout, schedule);
    struct crowding *crowding = crowding_new(layout, schedule, communicator->simulated_nodes, error);
    if (!crowding)
        return NULL;
    if (communicator->crowdings->len == MOST_KEPT_CROWDINGS)
        g_ptr_array_remove_index(communicator->crowdings, 0);
    g_ptr_array_add(communicator->crowdings, crowding);
    return crowding;
}

/* Only a method whose lower bound beats the best so far need be settled; listed steps have no such bound. Of equals the
 * earlier is taken. */
static struct forecast *fastest_of(const GPtrArray *forecasts, bool roughly)
{
    double bar = INFINITY, best = INFINITY;
    struct forecast *fastest = forecasts->pdata[0];
    for (guint i = 0; i < forecasts->len; i++)
        bar = fmin(bar, ((struct forecast *)forecasts->pdata[i])->most);
    for (guint i = 0; i < forecasts->len && forecasts->len > 1; i++) {
        struct forecast *forecast = forecasts->pdata[i];
        if (!roughly && !schedule_is_listed(forecast->invocation.schedule) &&
            forecast_least(forecast) > fmin(bar, best))
            continue;
        if (!roughly)
            forecast_settle(forecast);
        double seconds = roughly ? forecast->most : forecast->seconds;
        if (seconds < best * (1 - 1e-6)) {
            best = seconds;
            fastest = forecast;
        }
    }
    return fastest;
}

static struct forecast *choose_method(struct communicator *communicator, const struct collective *collective,
                                      bool roughly, GError **error)
{
    struct method methods[MOST_METHODS];
    int count = methods_find(communicator->layout, collective, methods, error);
    g_autoptr(GPtrArray) forecasts = g_ptr_array_new_with_free_func((GDestroyNotify)forecast_release);
    for (int i = 0; i < count; i++) {
        struct crowding *crowding = find_crowding(communicator, collective, &methods[i], error);
        if (!crowding)
            return NULL;
        struct invocation invocation = {communicator->layout, *collective, methods[i], crowding->schedule};
        g_ptr_array_add(forecasts, forecast_new(&invocation, crowding));
    }
    return count > 0 ? g_rc_box_acquire(fastest_of(forecasts, roughly)) : NULL;
}

struct forecast *communicator_rough_forecast(struct communicator *communicator, const struct collective *collective,
                                             GError **error)
{
    return choose_method(communicator, collective, true, error);
}

struct forecast *communicator_forecast(struct communicator *communicator, const struct collective *collective,
                                       GError **error)
{
    struct forecast *forecast = g_hash_table_lookup(communicator->forecasts, collective);
    if (!forecast && (forecast = choose_method(communicator, collective, false, error))) {
        if (g_hash_table_size(communicator->forecasts) == MOST_KEPT_FORECASTS)
            g_hash_table_remove_all(communicator->forecasts);
        g_hash_table_insert(communicator->forecasts, &forecast->invocation.collective, forecast);
    }
    return forecast ? g_rc_box_acquire(forecast) : NULL;
}
