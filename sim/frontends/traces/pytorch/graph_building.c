#include "sim/frontends/traces/pytorch/graph_building.h"

#include <math.h>

#include "sim/frontends/traces/pytorch/buckets.h"
#include "sim/frontends/traces/pytorch/order.h"
#include "sim/frontends/traces/pytorch/waits.h"
#include "sim/runtime/runtime.h"

/* The profiler's cost is taken from where it arose, but never more than this share of a stretch of the host's time. */
#define MOST_OVERHEAD 0.97

/* Between queued kernels on an H100, for a trace in which none was queued. */
#define USUAL_GAP 1.2e-6

/* A call this many times as long as a launch, with the launch queue this full, waited for room in it. */
enum { STALLED_LAUNCHES = 8, CROWDED_QUEUE = STREAM_DEPTH / 4 };

struct builder {
    struct step_graph *graph;
    const struct profile *profile;
    const struct waits *waits;
    const struct overlap_record *overlaps;
    int first, launched; /* activities: the step's first, and the next to come */
    int *nodes_of;       /* by activity, from the first */
    int *tails;          /* by stream: its last activity, or NONE */
    guint next_of_host, next_of_gpu;
    double usual_launch;

    int host;                /* its last node */
    double cursor;           /* up to which its time has been read */
    double work;             /* that it has done since that node */
    struct overhead owed;    /* that is still to be taken out of its work */
    GArray *awaited;         /* activities that it has waited for since */
    bool has_blocked;        /* if only for the step before */
    int gradients;           /* the last bucket's node, until something waits for it */
    GArray *gaps_when_ready; /* before the activities that were queued behind another */
};

static int add_node(struct builder *builder, struct graph_node node)
{
    *PUSH(builder->graph->nodes) = node;
    return builder->graph->nodes.count - 1;
}

/* Of the node that was added last. */
static void need_node(struct builder *builder, int before)
{
    if (before != NONE)
        *PUSH(builder->graph->needs) = (struct dependency){before, builder->graph->nodes.count - 1};
}

static void need_activity(struct builder *builder, int activity)
{
    if (activity >= builder->first)
        need_node(builder, builder->nodes_of[activity - builder->first]);
}

static void end_host_work(struct builder *builder)
{
    double owed = builder->owed.recording + builder->owed.attached;
    double share = owed > 0 ? fmin(1, MOST_OVERHEAD * builder->work / owed) : 0;
    struct overhead overhead = {share * builder->owed.recording, share * builder->owed.attached};
    int node = add_node(
        builder, (struct graph_node){NODE_HOST, builder->work, .overhead = overhead, .blocks = builder->has_blocked});
    need_node(builder, builder->host);
    for (guint i = 0; i < builder->awaited->len; i++)
        need_activity(builder, g_array_index(builder->awaited, int, i));
    g_array_set_size(builder->awaited, 0);
    builder->host = node;
    builder->work = 0;
    builder->owed.recording -= overhead.recording;
    builder->owed.attached -= overhead.attached;
    builder->has_blocked = false;
}

static void work_until(struct builder *builder, double time)
{
    builder->work += fmax(0, time - builder->cursor);
    builder->cursor = fmax(builder->cursor, time);
}

/* The waits of one waiter, from `*next` on. Moves past them. */
static const struct wait *waits_of(const GArray *waits, guint *next, int waiter, int *count)
{
    while (*next < waits->len && g_array_index(waits, struct wait, *next).waiter < waiter)
        ++*next;
    for (*count = 0; *next < waits->len && g_array_index(waits, struct wait, *next).waiter == waiter; ++*next)
        ++*count;
    return *count ? &g_array_index(waits, struct wait, *next - *count) : NULL;
}

static void block_host(struct builder *builder, int number)
{
    const struct api_call *call = &builder->profile->calls.at[number];
    int count = 0;
    const struct wait *waits = waits_of(builder->waits->of_host, &builder->next_of_host, number, &count);
    for (int i = 0; i < count; i++) {
        g_array_append_val(builder->awaited, waits[i].awaited);
        builder->cursor = fmax(builder->cursor, fmin(call->end, builder->profile->activities.at[waits[i].awaited].end));
    }
    builder->has_blocked = count > 0;
}

/* The wait for room in a full queue is not work of the host's. It comes back as a need. */
static void heed_queue(struct builder *builder, const struct api_call *call)
{
    const struct activity *activities = builder->profile->activities.at;
    int oldest = builder->launched - STREAM_DEPTH;
    if (builder->launched >= CROWDED_QUEUE && activities[builder->launched - CROWDED_QUEUE].end > call->start &&
        call->kind != CALL_GRAPH_LAUNCH && call->end - call->start > STALLED_LAUNCHES * builder->usual_launch)
        builder->cursor = fmax(builder->cursor, call->end - builder->usual_launch);
    if (call->activity_count > 0 && oldest >= 0 && activities[oldest].stream == builder->profile->compute_stream &&
        activities[oldest].end < call->end)
        g_array_append_val(builder->awaited, oldest);
}

/* FSDP's kernels on its side streams work on a shard, but for those that prepare a reduce-scatter. */
static bool is_of_shard(const struct profile *profile, int number)
{
    const struct activity *activity = &profile->activities.at[number];
    unsigned scope = profile->calls.at[activity->call].role.scope;
    if (!(scope & IN_FSDP) || activity->stream == profile->compute_stream)
        return scope & ON_PARAMETERS && !(scope & IN_FSDP);
    const struct activity *next = number + 1 < profile->activities.count ? activity + 1 : activity;
    return next->transfer_count == 0 || profile->kept->transfers.at[next->first_transfer].op != REDUCE_SCATTER;
}

static struct graph_node node_of(const struct builder *builder, int number)
{
    const struct activity *activity = &builder->profile->activities.at[number];
    enum kernel_class class = activity->kind->class;
    return (struct graph_node){class == KERNEL_TRANSFER    ? NODE_TRANSFER
                               : class == KERNEL_HOST_COPY ? NODE_HOST_COPY
                                                           : NODE_KERNEL,
                               activity->end - activity->start,
                               .kernel = activity->kind,
                               .shape = builder->profile->calls.at[activity->call].shape,
                               .overlap = builder->overlaps[number - builder->first],
                               .is_of_shard = is_of_shard(builder->profile, number),
                               .first_transfer = activity->first_transfer,
                               .transfer_count = activity->transfer_count};
}

/* The time between an activity's being ready and its start is a gap of the GPU's, if the activity was queued and the
 * time is short. Otherwise it gets the usual gap, which is marked by a negative one. */
static void add_activity(struct builder *builder, int number)
{
    const struct activity *activities = builder->profile->activities.at, *activity = &activities[number];
    int count = 0, previous = builder->tails[activity->stream];
    const struct wait *waits = waits_of(builder->waits->of_gpu, &builder->next_of_gpu, number, &count);
    double ready = fmax(builder->graph->step.start, previous == NONE ? -INFINITY : activities[previous].end);
    for (int i = 0; i < count; i++)
        ready = fmax(ready, activities[waits[i].awaited].end);
    struct graph_node node = node_of(builder, number);
    double delay = activity->start - fmax(fmax(ready, builder->cursor), node.overlap.busy_until);
    bool was_queued = ready > builder->cursor && delay <= LONGEST_START;
    node.gap = was_queued ? fmax(0, delay) : -1;
    if (was_queued && node.kind == NODE_KERNEL)
        g_array_append_val(builder->gaps_when_ready, node.gap);

    int first = add_node(builder, delay > LONGEST_START ? (struct graph_node){NODE_IDLE, delay} : node);
    need_node(builder, builder->host);
    need_activity(builder, previous);
    for (int i = 0; i < count; i++)
        need_activity(builder, waits[i].awaited);
    if (activity->stream == builder->profile->compute_stream &&
        !(builder->profile->calls.at[activity->call].role.scope & IN_BACKWARD)) {
        need_node(builder, builder->gradients);
        builder->gradients = NONE;
    }
    if (delay > LONGEST_START) {
        add_node(builder, node);
        need_node(builder, first);
    }
    builder->nodes_of[number - builder->first] = builder->graph->nodes.count - 1;
    builder->tails[activity->stream] = number;
}

static void add_bucket(struct builder *builder, const struct bucket *bucket)
{
    end_host_work(builder);
    int node = add_node(builder, (struct graph_node){NODE_GRADIENTS, .bytes = bucket->bytes});
    need_node(builder, builder->host);
    need_node(builder, builder->gradients);
    need_activity(builder, builder->tails[builder->profile->compute_stream]);
    builder->gradients = node;
}

static void add_call(struct builder *builder, int number)
{
    const struct profile *profile = builder->profile;
    const struct api_call *call = &profile->calls.at[number];
    bool blocks = call_blocks(profile, call);
    if (number > builder->graph->step.first_call) {
        struct overhead overhead = overhead_up_to(profile, number, builder->usual_launch);
        builder->owed.recording += overhead.recording;
        builder->owed.attached += overhead.attached;
    }
    work_until(builder, call->start);
    if (!blocks)
        heed_queue(builder, call);
    if (!blocks && call->activity_count > 0)
        work_until(builder, fmin(call->end, profile->activities.at[call->first_activity].start));
    if (blocks || call->activity_count > 0)
        end_host_work(builder);
    for (int i = 0; i < call->activity_count; i++)
        add_activity(builder, builder->launched++);
    if (blocks)
        block_host(builder, number);
    work_until(builder, call->end);
    if (call->role.scope & IN_BACKWARD) {
        builder->graph->has_backward = true;
        builder->graph->backward_end = builder->graph->nodes.count - 1;
    }
    builder->graph->has_fsdp |= (call->role.scope & IN_FSDP) != 0;
}

/* An operator's kernels follow each other, and were launched with no other operator begun between. */
static void add_up_operators(const struct builder *builder)
{
    const struct profile *profile = builder->profile;
    const struct activity *activities = &profile->activities.at[builder->first];
    for (int count = builder->launched - builder->first, first = 0, end = 0; first < count; first = end) {
        int operators = profile->calls.at[activities[first].call].operators;
        double seconds = 0;
        for (; end < count && profile->calls.at[activities[end].call].operators == operators; end++)
            seconds += activities[end].end - activities[end].start;
        for (int i = first; i < end; i++)
            builder->graph->nodes.at[builder->nodes_of[i]].operator_seconds = seconds;
    }
}

static void start_at_step(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    for (int stream = 0; stream < profile->streams; stream++)
        builder->tails[stream] = NONE;
    for (; profile->activities.at[builder->first].call < builder->graph->step.first_call; builder->first++)
        builder->tails[profile->activities.at[builder->first].stream] = builder->first;
    builder->launched = builder->first;
}

void build_graph(struct step_graph *graph, const struct profile *profile)
{
    const struct recorded_step *step = &graph->step;
    owned(waits) waits = waits_find(profile);
    g_autofree int *nodes_of = g_new(int, step->launches), *tails = g_new(int, profile->streams);
    g_autoptr(GArray) awaited = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) buckets = buckets_find(profile, step);
    struct builder builder = {graph,
                              profile,
                              waits,
                              .nodes_of = nodes_of,
                              .tails = tails,
                              .usual_launch = usual_launch_time(profile),
                              .host = NONE,
                              .cursor = step->host_start,
                              .awaited = awaited,
                              .gradients = NONE,
                              .gaps_when_ready = gaps};
    start_at_step(&builder);
    g_autofree struct overlap_record *overlaps = overlaps_find(profile, builder.first, step->launches);
    builder.overlaps = overlaps;
    guint bucket = 0;
    for (int number = step->first_call; number < step->end; number++) {
        add_call(&builder, number);
        if (bucket < buckets->len && g_array_index(buckets, struct bucket, bucket).call == number)
            add_bucket(&builder, &g_array_index(buckets, struct bucket, bucket++));
    }
    end_host_work(&builder);
    add_up_operators(&builder);
    double usual_gap = quantile_of(gaps, 0.5, USUAL_GAP);
    for (struct graph_node *node = graph->nodes.at; node < graph->nodes.at + graph->nodes.count; node++) {
        node->gap = node->gap < 0 ? usual_gap : node->gap;
        node->overhead = node->kernel ? overhead_of_gap(node->gap) : node->overhead;
    }
    graph->has_other_observer = has_other_observer(profile, builder.usual_launch);
}
