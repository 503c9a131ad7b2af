#include "sim/frontends/traces/pytorch/profile.h"

#include <math.h>
#include <string.h>

#include "models/cluster/placement.h"
#include "sim/frontends/traces/pytorch/launches.h"
#include "sim/frontends/traces/pytorch/scopes.h"

#define LONGEST_TRACE 1e6 /* seconds, beyond which a time stamp is a fault of the profiler's */
#define STEP_PREFIX "ProfilerStep#"

/* The profiler numbers operators from 1 in each process, and takes the numbers in blocks. */
enum { OPERATORS_A_BLOCK = 512 };

/* What a cuda_sync event adds to the call of its correlation. */
struct sync_event {
    int stream, event_stream, event_record;
};

struct reading {
    struct profile *profile;
    double origin; /* in microseconds, as time stamps are */
    int events;
    int first_operator;            /* the lowest number that the profiler gave one */
    GHashTable *threads, *streams; /* their numbers from 0, by the profiler's names for them */
    GHashTable *syncs;             /* struct sync_event, by correlation */
    GHashTable *devices;           /* their names, by number */
};

static int number_of(GHashTable *numbers, const char *name)
{
    void *number = NULL;
    if (!g_hash_table_lookup_extended(numbers, name, NULL, &number))
        g_hash_table_insert(numbers, g_strdup(name), number = GUINT_TO_POINTER(g_hash_table_size(numbers)));
    return GPOINTER_TO_INT(number);
}

static int stream_of(struct reading *reading, const struct record *record, enum key key)
{
    return record_index(record, key) < 0 ? NONE : number_of(reading->streams, record_text(record, key));
}

static void add_call(struct reading *reading, const struct span *span, enum call_kind kind, int correlation)
{
    struct api_call *call = PUSH(reading->profile->calls);
    *call = (struct api_call){span->start,      span->end,      correlation,          span->thread,        kind,
                              .transfer = NONE, .stream = NONE, .event_stream = NONE, .event_record = NONE};
}

static void add_mark(struct reading *reading, const struct span *span, double time, enum call_kind kind, int number)
{
    add_call(reading, &(struct span){time, time, .thread = span->thread}, kind, number);
}

static void add_operator(struct reading *reading, const struct record *record, struct span span)
{
    const char *name = record_text(record, KEY_NAME);
    reading->profile->has_operators = true;
    reading->first_operator = MIN(reading->first_operator, record_index(record, KEY_OPERATOR));
    if (g_str_has_prefix(name, STEP_PREFIX)) {
        int number = (int)g_ascii_strtoll(name + strlen(STEP_PREFIX), NULL, 10);
        add_mark(reading, &span, span.start, CALL_STEP_START, number);
        add_mark(reading, &span, span.end, CALL_STEP_END, number);
        return;
    }
    span.role = role_of_operator(name);
    span.transfer = keep_transfer(reading->profile->kept, record);
    span.shape = keep_shape(reading->profile->kept, record);
    *PUSH(reading->profile->spans) = span;
    if (span.transfer != NONE)
        add_mark(reading, &span, span.start, CALL_TRANSFER, NONE);
    else if (g_str_equal(name, "torch::autograd::AccumulateGrad"))
        add_mark(reading, &span, span.start, CALL_GRADIENT, NONE);
    else if (span.role.scope & IN_OPTIMIZER)
        add_mark(reading, &span, span.end, CALL_OPTIMIZER_END, NONE);
}

static void add_activity(struct reading *reading, const struct record *record, const struct span *span)
{
    struct kept *kept = reading->profile->kept;
    const char *grid = record_text(record, KEY_GRID);
    struct activity activity = {span->start,
                                span->end,
                                keep_kernel_kind(kept, record_text(record, KEY_NAME)),
                                record_index(record, KEY_CORRELATION),
                                .stream = number_of(reading->streams, record_text(record, KEY_STREAM)),
                                .device = record_index(record, KEY_DEVICE),
                                .thread_blocks = *grid ? (int)g_ascii_strtoll(grid + 1, NULL, 10) : 0,
                                .first_transfer = NONE};
    if (activity_is_transfer(&activity))
        activity.first_transfer = keep_transfer(kept, record);
    activity.transfer_count = activity.first_transfer != NONE;
    *PUSH(reading->profile->activities) = activity;
}

static void add_sync(struct reading *reading, const struct record *record)
{
    struct sync_event sync = {stream_of(reading, record, KEY_STREAM), stream_of(reading, record, KEY_EVENT_STREAM),
                              record_index(record, KEY_EVENT_RECORD)};
    g_hash_table_insert(reading->syncs, GINT_TO_POINTER(record_index(record, KEY_CORRELATION)),
                        g_memdup2(&sync, sizeof sync));
}

enum category { OPERATOR, API_CALL, ACTIVITY, PYTHON_FUNCTION, SYNC, UNREAD };

/* PyTorch 1 gave them other names. */
static enum category category_of(const char *name)
{
    static const struct {
        const char *name;
        enum category category;
    } categories[] = {
        {"cpu_op", OPERATOR},       {"python_function", PYTHON_FUNCTION},
        {"cuda_runtime", API_CALL}, {"kernel", ACTIVITY},
        {"cuda_driver", API_CALL},  {"user_annotation", OPERATOR},
        {"gpu_memcpy", ACTIVITY},   {"gpu_memset", ACTIVITY},
        {"cuda_sync", SYNC},        {"Operator", OPERATOR},
        {"Runtime", API_CALL},      {"Memcpy", ACTIVITY},
        {"Memset", ACTIVITY},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(categories); i++)
        if (g_ascii_strcasecmp(name, categories[i].name) == 0)
            return categories[i].category;
    return UNREAD;
}

static bool check_limits(const struct reading *reading, GError **error)
{
    if (reading->events > MAX_EVENTS)
        return bad_input(error, "it has more than the limit of %d events; record fewer steps", MAX_EVENTS);
    if (g_hash_table_size(reading->threads) + g_hash_table_size(reading->streams) > MAX_THREADS)
        return bad_input(error, "it has more than the limit of %d threads and streams", MAX_THREADS);
    return true;
}

/* CUPTI stamps an activity with 0 where it has lost its time. */
static bool take_event(struct reading *reading, const struct record *record, GError **error)
{
    enum category category =
        g_str_equal(record_text(record, KEY_PHASE), "X") ? category_of(record_text(record, KEY_CATEGORY)) : UNREAD;
    if (category == UNREAD)
        return true;
    double stamp = record_number(record, KEY_START, NAN), duration = record_number(record, KEY_DURATION, NAN);
    if (isnan(stamp) || isnan(duration))
        return bad_input(error,
                         "its event '%.60s' has no number for 'ts' or 'dur'; give the file as the profiler wrote it",
                         record_text(record, KEY_NAME));
    if (category == ACTIVITY && stamp == 0)
        return true;
    reading->origin = reading->events++ ? reading->origin : stamp;
    struct span span = {(stamp - reading->origin) * 1e-6, (stamp - reading->origin + fmax(0, duration)) * 1e-6,
                        .transfer = NONE, .is_python = category == PYTHON_FUNCTION};
    if (span.start < -LONGEST_TRACE || span.end > LONGEST_TRACE)
        return bad_input(error, "its event '%.60s' lies over 11 days from the first, so its times are damaged",
                         record_text(record, KEY_NAME));
    if (category != ACTIVITY && category != SYNC)
        span.thread = (uint16_t)number_of(reading->threads, record_text(record, KEY_THREAD));
    if (category == OPERATOR)
        add_operator(reading, record, span);
    else if (category == API_CALL)
        add_call(reading, &span, call_kind_of(record_text(record, KEY_NAME)), record_index(record, KEY_CORRELATION));
    else if (category == ACTIVITY)
        add_activity(reading, record, &span);
    else if (category == SYNC)
        add_sync(reading, record);
    else
        *PUSH(reading->profile->spans) = span;
    return check_limits(reading, error);
}

/* Some releases of ROCm have one name for all GPUs, and then gfx90a and gfx942 are known by their versions. */
static const char *product_of(const struct record *record, double gibibytes)
{
    const char *name = record_text(record, KEY_NAME);
    int minor = record_index(record, KEY_MINOR);
    if (!g_str_equal(name, "AMD Radeon Graphics") || record_index(record, KEY_MAJOR) != 9)
        return name;
    return minor == 0 && gibibytes > 32 ? "AMD Instinct MI250X"
           : minor == 4                 ? gibibytes > 192 ? "AMD Instinct MI325X" : "AMD Instinct MI300X"
                                        : name;
}

/* Some names leave out the size of the memory, which is what tells two A100s apart. */
static void take_device(struct reading *reading, const struct record *record)
{
    double gibibytes = record_number(record, KEY_MEMORY, 0) / (1 << 30);
    const char *name = product_of(record, gibibytes);
    g_hash_table_insert(reading->devices, GINT_TO_POINTER(record_index(record, KEY_ID)),
                        strstr(name, "GB") || gibibytes < 1 ? g_strdup_printf("%.80s", name)
                                                            : g_strdup_printf("%.80s %.0fGB", name, ceil(gibibytes)));
}

static bool take_job(struct profile *profile, const struct record *record, GError **error)
{
    int rank = record_index(record, KEY_RANK), world_size = record_index(record, KEY_WORLD_SIZE);
    if (world_size > MAX_RANKS || (world_size >= 0 && rank >= world_size))
        return bad_input(error, "it calls itself rank %d of %d, which no job of at most %d ranks has", rank, world_size,
                         MAX_RANKS);
    profile->rank = world_size > 0 ? MAX(0, rank) : 0;
    profile->world_size = MAX(1, world_size);
    return true;
}

static bool take_record(const struct record *record, void *data, GError **error)
{
    struct reading *reading = data;
    if (record->kind == RECORD_EVENT)
        return take_event(reading, record, error);
    if (record->kind == RECORD_JOB)
        return take_job(reading->profile, record, error);
    if (record->kind == RECORD_DEVICE)
        take_device(reading, record);
    else
        keep_group(reading->profile->kept, record);
    return true;
}

static void apply_syncs(const struct reading *reading)
{
    struct profile *profile = reading->profile;
    for (struct api_call *call = profile->calls.at; call < profile->calls.at + profile->calls.count; call++) {
        const struct sync_event *sync = g_hash_table_lookup(reading->syncs, GINT_TO_POINTER(call->correlation));
        if (!sync)
            continue;
        call->stream = sync->stream;
        call->event_stream = sync->event_stream;
        call->event_record = sync->event_record;
        profile->names_waiting_streams |= call->kind == CALL_STREAM_WAIT;
    }
}

static bool finish(const struct reading *reading, GError **error)
{
    struct profile *profile = reading->profile;
    if (reading->events == 0)
        return bad_input(
            error,
            "%s has none of PyTorch's events, so it is the timeline of another tool, or the schedule never "
            "came to an active step; record the step with torch.profiler",
            profile->path);
    if (profile->activities.count == 0)
        return bad_input(error,
                         "%s holds no work on a GPU, so it is of a job on CPUs, or the profiler saw only the CPU; "
                         "record with activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]",
                         profile->path);
    if (!keep_one_gpu(profile, error))
        return false;
    const char *name = g_hash_table_lookup(reading->devices, GINT_TO_POINTER(profile->activities.at->device));
    profile->gpu_name = g_intern_string(name ? name : "");
    profile->streams = (int)g_hash_table_size(reading->streams);
    profile->was_profiled_before = reading->first_operator > OPERATORS_A_BLOCK && reading->first_operator < G_MAXINT;
    apply_syncs(reading);
    keep_launching_threads(profile);
    read_scopes(profile);
    link_launches(profile);
    return true;
}

struct profile *profile_read(struct input *input, struct kept *kept, GError **error)
{
    owned(profile) profile = g_new(struct profile, 1);
    *profile = (struct profile){input->path, .world_size = 1, .kept = kept};
    g_autoptr(GHashTable) threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) streams = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) syncs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) devices = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct reading reading = {profile,        .first_operator = G_MAXINT, .threads = threads, .streams = streams,
                              .syncs = syncs, .devices = devices};
    return records_read(input, take_record, &reading, error) && finish(&reading, error) ? g_steal_pointer(&profile)
                                                                                        : NULL;
}

void profile_free(struct profile *profile)
{
    g_free(profile->spans.at);
    g_free(profile->calls.at);
    g_free(profile->activities.at);
    g_free(profile);
}
