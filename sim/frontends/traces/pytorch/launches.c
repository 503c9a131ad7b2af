#include "sim/frontends/traces/pytorch/launches.h"

#include <math.h>

#include "sim/frontends/traces/pytorch/order.h"

enum { MOST_DEVICES = 64 };
#define MOST_STRAY 0.02 /* of the GPUs' time */

static int slot_of(const struct activity *activity) { return CLAMP(activity->device, 0, MOST_DEVICES - 1); }

bool keep_one_gpu(struct profile *profile, GError **error)
{
    double busy[MOST_DEVICES] = {0}, all = 0;
    struct activity *activities = profile->activities.at;
    int busiest = slot_of(activities), count = 0;
    for (int i = 0; i < profile->activities.count; i++) {
        int slot = slot_of(&activities[i]);
        busy[slot] += activities[i].end - activities[i].start;
        all += activities[i].end - activities[i].start;
        busiest = busy[slot] > busy[busiest] ? slot : busiest;
    }
    if (all - busy[busiest] > MOST_STRAY * all)
        return bad_input(error,
                         "%s is of one process that drives several GPUs, as under DataParallel or device_map; "
                         "record a job that has a process for each GPU",
                         profile->path);
    for (int i = 0; i < profile->activities.count; i++)
        if (slot_of(&activities[i]) == busiest)
            activities[count++] = activities[i];
    profile->activities.count = count;
    return true;
}

static bool is_mark(const struct api_call *call) { return call->kind >= CALL_TRANSFER; }

void keep_launching_threads(struct profile *profile)
{
    bool launches[MAX_THREADS] = {0};
    g_autoptr(GHashTable) launched = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < profile->activities.count; i++)
        g_hash_table_add(launched, GINT_TO_POINTER(profile->activities.at[i].correlation));
    for (int i = 0; i < profile->calls.count; i++) {
        const struct api_call *call = &profile->calls.at[i];
        launches[call->thread] |= is_mark(call) || g_hash_table_contains(launched, GINT_TO_POINTER(call->correlation));
    }
    int calls = 0, spans = 0;
    for (int i = 0; i < profile->calls.count; i++)
        if (launches[profile->calls.at[i].thread])
            profile->calls.at[calls++] = profile->calls.at[i];
    for (int i = 0; i < profile->spans.count; i++)
        if (launches[profile->spans.at[i].thread])
            profile->spans.at[spans++] = profile->spans.at[i];
    profile->calls.count = calls;
    profile->spans.count = spans;
}

static int by_end(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    return order_of(((const struct api_call *)left)->end, ((const struct api_call *)right)->end);
}

static int by_call_and_start(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    const struct activity *a = left, *b = right;
    return a->call != b->call ? order_of(a->call, b->call) : order_of(a->start, b->start);
}

static void find_calls(struct profile *profile)
{
    g_autoptr(GHashTable) calls = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < profile->calls.count; i++)
        if (!is_mark(&profile->calls.at[i]) && profile->calls.at[i].correlation != NONE)
            g_hash_table_insert(calls, GINT_TO_POINTER(profile->calls.at[i].correlation), GINT_TO_POINTER(i + 1));
    for (int i = 0; i < profile->activities.count; i++) {
        struct activity *activity = &profile->activities.at[i];
        activity->call = GPOINTER_TO_INT(g_hash_table_lookup(calls, GINT_TO_POINTER(activity->correlation))) - 1;
    }
}

/* The GPU's clock may lag the host's, so that work seems to start before its launch. */
static void align_clocks(struct profile *profile)
{
    double lag = 0;
    for (int i = 0; i < profile->activities.count; i++) {
        const struct activity *activity = &profile->activities.at[i];
        if (activity->call != NONE)
            lag = fmax(lag, profile->calls.at[activity->call].start - activity->start);
    }
    for (int i = 0; i < profile->activities.count; i++) {
        profile->activities.at[i].start += lag;
        profile->activities.at[i].end += lag;
    }
}

static int by_start(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    return order_of(((const struct activity *)left)->start, ((const struct activity *)right)->start);
}

/* Work that was launched before the recording began, or in a way that the profiler does not see, gets a call as late as
 * it can have been made: before it started, and before the next launch on its stream. */
static void supply_calls(struct profile *profile)
{
    g_autofree double *next_launch = g_new(double, profile->streams);
    for (int stream = 0; stream < profile->streams; stream++)
        next_launch[stream] = INFINITY;
    SORT(profile->activities, by_start);
    int first_seen = 0;
    while (first_seen < profile->activities.count && profile->activities.at[first_seen].call == NONE)
        first_seen++;
    double before_all = profile->calls.count > 0 && first_seen < profile->activities.count
                            ? nextafter(profile->calls.at->start, -INFINITY)
                            : INFINITY;
    for (int i = profile->activities.count; i-- > 0;) {
        struct activity *activity = &profile->activities.at[i];
        double *next = &next_launch[activity->stream];
        if (activity->call != NONE) {
            *next = profile->calls.at[activity->call].start;
            continue;
        }
        double time = fmin(fmin(activity->start, *next), i < first_seen ? before_all : INFINITY);
        activity->correlation = NONE - 1 - i;
        *next = nextafter(time, -INFINITY);
        *PUSH(profile->calls) = (struct api_call){time, time, activity->correlation, .transfer = NONE};
    }
}

/* A kernel carries out the transfer that it was launched inside of. One that was launched outside carries out those
 * that were asked for since the last, as a batch of sends and receives. */
static void attach_transfers(struct profile *profile)
{
    struct kept *kept = profile->kept;
    int batch = kept->transfers.count;
    for (const struct api_call *call = profile->calls.at; call < profile->calls.at + profile->calls.count; call++) {
        if (call->kind == CALL_TRANSFER && call->transfer != NONE) {
            struct recorded_transfer asked = kept->transfers.at[call->transfer];
            asked.splits = NULL;
            if (asked.kind != TRANSFER_WAIT && asked.group->size > 1)
                *PUSH(kept->transfers) = asked;
        }
        struct activity *activity = &profile->activities.at[call->first_activity];
        if (call->activity_count != 1 || !activity_is_transfer(activity))
            continue;
        bool is_inside = call->transfer != NONE && kept->transfers.at[call->transfer].kind < TRANSFER_WAIT;
        if (is_inside || batch < kept->transfers.count) {
            activity->first_transfer = is_inside ? call->transfer : batch;
            activity->transfer_count = is_inside ? 1 : kept->transfers.count - batch;
        }
        batch = kept->transfers.count;
    }
}

void link_launches(struct profile *profile)
{
    find_calls(profile);
    align_clocks(profile);
    supply_calls(profile);
    SORT(profile->calls, by_end);
    find_calls(profile);
    SORT(profile->activities, by_call_and_start);

    g_autofree double *busy = g_new0(double, profile->streams);
    profile->compute_stream = profile->activities.at->stream;
    for (int i = profile->activities.count; i-- > 0;) {
        const struct activity *activity = &profile->activities.at[i];
        profile->calls.at[activity->call].first_activity = i;
        profile->calls.at[activity->call].activity_count++;
        busy[activity->stream] += activity->kind->class < KERNEL_TRANSFER ? activity->end - activity->start : 0;
        if (busy[activity->stream] > busy[profile->compute_stream])
            profile->compute_stream = activity->stream;
    }
    attach_transfers(profile);
}
