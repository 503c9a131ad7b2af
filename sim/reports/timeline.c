#include "sim/reports/timeline.h"

#include "models/cluster/placement.h"
#include "sim/reports/json.h"

enum { MOST_ROWS = 1000 };

static const char *const row_names[SPAN_KINDS] = {"phases",      "CPU",   "kernels", "copies",
                                                  "collectives", "sends", "receives"};

/* Spans on one thread may not overlap, so each kind has as many rows as it needs. */
struct rows {
    int first_thread;             /* a rank has MOST_ROWS numbers for each kind */
    GArray *row_ends[SPAN_KINDS]; /* gint64, in nanoseconds */
};

struct timeline {
    struct span_observer observer;
    GString *text;
    GHashTable *shown; /* by rank, struct rows */
    int simulated, spans;
    double full_at; /* the start of the earliest span that found no room */
};

static void rows_free(void *data)
{
    struct rows *rows = data;
    for (int kind = 0; kind < SPAN_KINDS; kind++)
        g_array_unref(rows->row_ends[kind]);
    g_free(rows);
}

static int append_piece(const char *piece, size_t size, void *text)
{
    g_string_append_len(text, piece, (gssize)size);
    return 0;
}

static void add_event(struct timeline *timeline, json_t *event)
{
    g_string_append(timeline->text, timeline->text->str[timeline->text->len - 1] == '[' ? "\n" : ",\n");
    json_dump_callback(event, append_piece, timeline->text, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
}

/* Perfetto keeps process 0 for the idle task, and counts processes and threads in one range of numbers. */
static int process_of(const struct rank *rank) { return rank_id(rank) + 1; }

static void name_track(struct timeline *timeline, const char *what, const struct rank *rank, int thread, json_t *name)
{
    add_event(timeline, json_pack("{ss ss si si s{so}}", "ph", "M", "name", what, "pid", process_of(rank), "tid",
                                  thread, "args", "name", name));
}

static void show_rank(struct timeline *timeline, const struct rank *rank)
{
    struct rows *rows = g_new(struct rows, 1);
    rows->first_thread = MAX_RANKS + 1 + (int)g_hash_table_size(timeline->shown) * SPAN_KINDS * MOST_ROWS;
    for (int kind = 0; kind < SPAN_KINDS; kind++)
        rows->row_ends[kind] = g_array_new(FALSE, TRUE, sizeof(gint64));
    g_hash_table_insert(timeline->shown, GINT_TO_POINTER(rank_id(rank)), rows);
    g_autoptr(GString) name = g_string_new(NULL);
    g_string_printf(name, "rank %d on node%d.%s", rank_id(rank), rank_place(rank).node,
                    device_name(endpoint_device(runtime_cluster(rank_runtime(rank)), rank_place(rank))).text);
    if (rank_multiplicity(rank) > 1)
        g_string_append_printf(name, ", for %d replicas", rank_multiplicity(rank));
    name_track(timeline, "process_name", rank, 0, json_text(name->str));
}

/* Picks the ranks to show: the slowed ones, and others evenly spaced. It is called at the first span, by when the
 * replicas are known. */
static void choose_ranks(struct timeline *timeline, struct runtime *runtime)
{
    int slowed = 0;
    for (int id = 0; id < runtime_rank_count(runtime); id++) {
        timeline->simulated += runtime_simulates(runtime, id);
        slowed += runtime_simulates(runtime, id) && runtime_slowdown(runtime, id) != 1;
    }
    gint64 seen[2] = {0}, counts[2] = {timeline->simulated - slowed, slowed};
    int room[2] = {TIMELINE_RANKS - MIN(slowed, TIMELINE_RANKS / 2),
                   MAX(TIMELINE_RANKS / 2, TIMELINE_RANKS - counts[0])};
    for (int id = 0; id < runtime_rank_count(runtime); id++) {
        bool is_slow = runtime_slowdown(runtime, id) != 1;
        if (runtime_simulates(runtime, id) && seen[is_slow]++ * room[is_slow] % counts[is_slow] < room[is_slow])
            show_rank(timeline, runtime_rank(runtime, id));
    }
}

/* The thread of the first row that is free, or -1. */
static int take_row(struct timeline *timeline, struct rows *rows, const struct span *span, gint64 start, gint64 end)
{
    GArray *ends = rows->row_ends[span->kind];
    guint row = 0;
    while (row < ends->len && g_array_index(ends, gint64, row) > start)
        row++;
    if (row == MOST_ROWS)
        return -1;
    int thread = rows->first_thread + (int)span->kind * MOST_ROWS + (int)row;
    if (row == ends->len) {
        g_array_set_size(ends, row + 1);
        name_track(timeline, "thread_name", span->rank, thread, json_string(row_names[span->kind]));
    }
    g_array_index(ends, gint64, row) = end;
    return thread;
}

static json_t *details_json(const struct span *span)
{
    json_t *details = json_object();
    if (span->bytes >= 0 && isfinite(span->bytes))
        json_object_set_new(details, "bytes", json_figure(span->bytes));
    if (span->peer >= 0)
        json_object_set_new(details, "peer", json_integer(span->peer));
    if (span->site.file) {
        g_autofree char *source = g_strdup_printf("%s:%d", span->site.file, span->site.line);
        json_object_set_new(details, "source", json_text(source));
    }
    return details;
}

/* Perfetto counts whole nanoseconds, up to 292 years. */
static gint64 nanoseconds(double seconds) { return llround(fmin(seconds * 1e9, 0x1p62)); }

static void observe(struct span_observer *observer, const struct span *span)
{
    struct timeline *timeline = CONTAINER_OF(observer, struct timeline, observer);
    if (timeline->simulated == 0)
        choose_ranks(timeline, rank_runtime(span->rank));
    struct rows *rows = g_hash_table_lookup(timeline->shown, GINT_TO_POINTER(rank_id(span->rank)));
    gint64 start = nanoseconds(span->start), end = nanoseconds(span->end);
    if (!rows || start == end)
        return;
    int thread = timeline->spans < TIMELINE_SPANS ? take_row(timeline, rows, span, start, end) : -1;
    if (thread < 0) {
        timeline->full_at = fmin(timeline->full_at, span->start);
        return;
    }
    timeline->spans++;
    g_autofree char *name = g_strconcat(span->name, span->waiting ? " (waiting)" : "", NULL);
    add_event(timeline, json_pack("{ss so ss si si so so so}", "ph", "X", "name", json_text(name), "cat",
                                  span->waiting ? "waiting" : row_names[span->kind], "pid", process_of(span->rank),
                                  "tid", thread, "ts", json_figure((double)start / 1e3), "dur",
                                  json_figure((double)(end - start) / 1e3), "args", details_json(span)));
}

struct timeline *timeline_new(void)
{
    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline =
        (struct timeline){.text = g_string_new(NULL), .shown = g_hash_table_new_full(NULL, NULL, NULL, rows_free)};
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    if (timeline->text)
        g_string_free(timeline->text, TRUE);
    g_hash_table_unref(timeline->shown);
    g_free(timeline);
}

void timeline_follow(struct timeline *timeline, struct runtime *runtime)
{
    *timeline = (struct timeline){{observe}, timeline->text, timeline->shown, .full_at = INFINITY};
    g_string_assign(timeline->text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    g_hash_table_remove_all(timeline->shown);
    runtime_observe(runtime, &timeline->observer);
}

char *timeline_finish(struct timeline *timeline, struct result *result)
{
    int count = (int)g_hash_table_size(timeline->shown);
    if (count < timeline->simulated)
        result_note(result, "The timeline shows %d of the %d ranks that were simulated, evenly spaced.", count,
                    timeline->simulated);
    if (isfinite(timeline->full_at))
        result_note(result,
                    "The timeline is complete up to %s; it holds at most %d operations, and %d at once on a rank.",
                    quantity_text(timeline->full_at, DURATION).text, TIMELINE_SPANS, MOST_ROWS);
    return g_string_free(g_string_append(g_steal_pointer(&timeline->text), "\n]}\n"), FALSE);
}
