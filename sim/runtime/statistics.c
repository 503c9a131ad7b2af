#include "sim/runtime/statistics_gathering.h"

/* Samples are counted in bins a thousandth apart, so that memory does not grow with their number. Each bin keeps its
 * sum, so a percentile is exact wherever a bin holds one value. */
#define BINS_PER_E 1000.0
enum { POSITIVE_BINS = 1 << 20, BINS_A_PAGE = 256 };

struct bin {
    double weight, sum;
};

struct series {
    const char *name;
    enum metric_kind kind;
    enum dimension dimension;
    double weight, sum, least, most;
    GTree *bins; /* in pages, by the number of their first */
};

struct phase_record {
    const char *name;
    double *seconds; /* by rank */
};

struct statistics {
    GArray *series, *phases;
};

struct statistics *statistics_new(void)
{
    struct statistics *statistics = g_new(struct statistics, 1);
    statistics->series = g_array_new(FALSE, FALSE, sizeof(struct series));
    statistics->phases = g_array_new(FALSE, FALSE, sizeof(struct phase_record));
    return statistics;
}

void statistics_free(struct statistics *statistics)
{
    for (guint i = 0; i < statistics->series->len; i++)
        g_tree_unref(g_array_index(statistics->series, struct series, i).bins);
    for (guint i = 0; i < statistics->phases->len; i++)
        g_free(g_array_index(statistics->phases, struct phase_record, i).seconds);
    g_array_unref(statistics->series);
    g_array_unref(statistics->phases);
    g_free(statistics);
}

void statistics_add_to_phase(const struct rank *rank, int phase, double seconds)
{
    g_array_index(rank->runtime->statistics->phases, struct phase_record, phase).seconds[rank->id] += seconds;
}

const char *statistics_phase_name(const struct statistics *statistics, int phase)
{
    return g_array_index(statistics->phases, struct phase_record, phase).name;
}

/* *found is -1 for none. */
static bool find_phase(const struct rank *rank, const char *name, int *found)
{
    const struct runtime *runtime = rank->runtime;
    GArray *phases = runtime->statistics->phases;
    *found = -1;
    if (!name || rank->id >= runtime->reported_ranks)
        return true;
    guint index = 0;
    while (index < phases->len && !g_str_equal(g_array_index(phases, struct phase_record, index).name, name))
        index++;
    if (index == MAX_NAMES)
        return false;
    if (index == phases->len)
        g_array_append_val(phases, ((struct phase_record){g_intern_string(name), g_new0(double, runtime->rank_count)}));
    *found = (int)index;
    return true;
}

bool task_enter_phase(struct task *task, const char *name)
{
    if (task->phase.index >= 0) {
        statistics_add_to_phase(task->rank, task->phase.index, task->clock - task->phase.since);
        span_of_phase(task);
    }
    task->phase.since = task->clock;
    return find_phase(task->rank, name, &task->phase.index);
}

bool stream_enter_phase(struct stream *stream, const char *name)
{
    bool found = find_phase(stream->rank, name, &stream->phase);
    stream->phase++;
    return found;
}

static int by_bin(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

static void add_sample(struct series *series, double value, double weight)
{
    int index = value == 0 ? 0 : (int)copysign(POSITIVE_BINS + floor(BINS_PER_E * log(fabs(value))), value);
    int place = index & (BINS_A_PAGE - 1);
    struct bin *page = g_tree_lookup(series->bins, GINT_TO_POINTER(index - place));
    if (!page)
        g_tree_insert(series->bins, GINT_TO_POINTER(index - place), page = g_new0(struct bin, BINS_A_PAGE));
    struct bin *bin = &page[place];
    bin->weight += weight;
    bin->sum += weight * value;
    series->least = fmin(series->least, value);
    series->most = fmax(series->most, value);
}

bool statistics_record(const struct rank *rank, const char *name, enum metric_kind kind, enum dimension dimension,
                       double value, double weight)
{
    struct statistics *statistics = rank->runtime->statistics;
    if (rank->id >= rank->runtime->reported_ranks)
        return true;
    weight *= rank->multiplicity;
    guint index = 0;
    while (index < statistics->series->len &&
           !g_str_equal(g_array_index(statistics->series, struct series, index).name, name))
        index++;
    if (index == MAX_NAMES)
        return false;
    if (index == statistics->series->len) {
        struct series added = {g_intern_string(name),
                               kind,
                               dimension,
                               .least = INFINITY,
                               .most = -INFINITY,
                               .bins = g_tree_new_full(by_bin, NULL, NULL, g_free)};
        g_array_append_val(statistics->series, added);
    }
    struct series *series = &g_array_index(statistics->series, struct series, index);
    series->weight += weight;
    series->sum += weight * value;
    if (kind == METRIC_SAMPLES && weight > 0)
        add_sample(series, value, weight);
    return series->kind == kind;
}

/* The least value that at least this share of the samples does not exceed. */
static double percentile(const struct series *series, double share)
{
    double below = 0;
    for (GTreeNode *node = g_tree_node_first(series->bins); node; node = g_tree_node_next(node)) {
        const struct bin *page = g_tree_node_value(node);
        for (const struct bin *bin = page; bin < page + BINS_A_PAGE; bin++) {
            below += bin->weight;
            if (below >= share * series->weight * (1 - 1e-12))
                return bin->sum / bin->weight;
        }
    }
    return series->most;
}

static struct metric summarize(const struct series *series)
{
    if (series->kind == METRIC_SUM)
        return (struct metric){series->name, series->dimension, .value = series->sum};
    return (struct metric){series->name,
                           series->dimension,
                           .value = series->sum / series->weight,
                           .count = series->weight,
                           .least = series->least,
                           .p50 = percentile(series, 0.5),
                           .p90 = percentile(series, 0.9),
                           .p99 = percentile(series, 0.99),
                           .p999 = percentile(series, 0.999),
                           .most = series->most};
}

/* A bin is spread over its width, or bars narrower than it would be left empty. */
static void spread_bin(int index, double weight, struct metric *metric)
{
    enum { SLICES = 16 };
    for (int slice = 0; slice < SLICES && weight > 0; slice++) {
        double size = exp((abs(index) - POSITIVE_BINS + (slice + 0.5) / SLICES) / BINS_PER_E);
        histogram_add(metric, index ? copysign(size, index) : 0, weight / SLICES);
    }
}

static void fill_histogram(const struct series *series, struct metric *metric)
{
    for (GTreeNode *node = g_tree_node_first(series->bins); node; node = g_tree_node_next(node)) {
        const struct bin *page = g_tree_node_value(node);
        for (int place = 0; place < BINS_A_PAGE; place++)
            spread_bin(GPOINTER_TO_INT(g_tree_node_key(node)) + place, page[place].weight, metric);
    }
}

void statistics_report(const struct runtime *runtime, struct result *result)
{
    const struct statistics *statistics = runtime->statistics;
    for (guint i = 0; i < statistics->series->len; i++) {
        const struct series *series = &g_array_index(statistics->series, struct series, i);
        if (series->kind == METRIC_SAMPLES && series->weight == 0)
            continue;
        struct metric metric = summarize(series);
        fill_histogram(series, &metric);
        g_array_append_val(result->metrics, metric);
    }
    for (guint i = 0; i < statistics->phases->len; i++) {
        const struct phase_record *record = &g_array_index(statistics->phases, struct phase_record, i);
        struct phase_time phase = {record->name};
        int entered = 0;
        for (int rank = 0; rank < result->ranks; rank++) {
            double seconds = record->seconds[representative_of(runtime, rank)];
            entered += seconds > 0;
            phase.mean += seconds;
            phase.longest = fmax(phase.longest, seconds);
        }
        phase.mean /= MAX(1, entered);
        g_array_append_val(result->phases, phase);
    }
}
