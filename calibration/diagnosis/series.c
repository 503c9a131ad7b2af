#include "calibration/diagnosis/series.h"

#include <math.h>

#include "models/base/number_order.h"

#define MiB 0x1p20

/* The sizes from which bandwidth rules. On the published tables of docs/accuracy.md, the stock model is within a
 * quarter from here up, and errs by up to a half below. */
#define LARGE_COLLECTIVE (256 * MiB)
#define LARGE_PER_RANK (8 * MiB)
#define LARGE_LOCAL_SENDS (1024 * MiB) /* NCCL gives a peer more channels as the size grows */
#define LARGE_WINDOW (8 * MiB)
#define LARGE_MESSAGE (MiB / 16)
#define LARGE_COPY (16 * MiB)
#define LARGE_KERNEL (256 * MiB)
#define LARGE_FLOPS 1e11
#define SMALLEST_JUDGED (1 / 32.0) /* of those sizes */

static enum reach reach_of(const struct measurement *row)
{
    if (row->nodes > 1)
        return REACH_NETWORK;
    bool is_copy = row->experiment == EXPERIMENT_COPY;
    if (row->experiment == EXPERIMENT_COLLECTIVE || (is_copy && row->copy.direction == DEVICE_TO_PEER))
        return REACH_PEERS;
    return measurement_families(row) & OF_COPIES ? REACH_HOST : REACH_GPU;
}

/* What was run, whatever the size, the method and the hardware that ran it. */
static char *benchmark_of(const struct measurement *row)
{
    return g_strdup_printf("%s %s %d %d %d %d %d %d %d %d %d %d %d", row->tool, row->op, row->nodes,
                           row->ranks_per_node, row->count, row->both_ways, row->message.verb, row->message.source,
                           row->message.destination, row->message.path, row->message.senders, row->copy.streams,
                           row->kernel.precision);
}

static const char *or_empty(const char *text) { return text ? text : ""; }

static char *place_of(const struct measurement *row)
{
    g_autofree char *benchmark = benchmark_of(row);
    return g_strdup_printf("%s %p %p %p %p %d %d %d %d", benchmark, (void *)row->file, (void *)row->hosts,
                           (void *)row->message.label, (void *)row->message.via, row->message.nic, row->gpu,
                           row->copy.peer, row->copy.direction);
}

static char *method_of(const struct measurement *row)
{
    return g_strdup_printf("%s/%s", or_empty(row->collective.algorithm), or_empty(row->collective.protocol));
}

static void series_free(void *pointer)
{
    struct series *series = pointer;
    g_array_unref(series->samples);
    g_array_unref(series->rows);
    g_ptr_array_unref(series->hosts);
    g_free(series);
}

static struct series *series_new(const struct measurement *row)
{
    struct series *series = g_new(struct series, 1);
    *series =
        (struct series){g_array_new(FALSE, FALSE, sizeof(struct sample)), g_array_new(FALSE, FALSE, sizeof(guint)),
                        .hosts = g_ptr_array_new(), .reach = reach_of(row)};
    g_auto(GStrv) names = g_strsplit(or_empty(row->hosts), " ", -1);
    for (char **name = names; *name; name++)
        g_ptr_array_add(series->hosts, (char *)g_intern_string(*name));
    return series;
}

static int by_size_and_time(const void *a, const void *b)
{
    const struct measurement *first = a, *second = b;
    int order = order_of(measurement_size(first), measurement_size(second));
    return order ? order : order_of(first->seconds, second->seconds);
}

static void merge_repeats(struct series *series)
{
    g_array_sort(series->samples, by_size_and_time);
    guint kept = 0;
    for (guint first = 0, end = 0; first < series->samples->len; first = end) {
        double size = measurement_size(&series_sample(series, first)->row);
        while (end < series->samples->len && measurement_size(&series_sample(series, end)->row) == size)
            end++;
        *series_sample(series, kept++) = *series_sample(series, (first + end - 1) / 2);
    }
    g_array_set_size(series->samples, kept);
    series->judged = kept - 1;
}

/* A file that names no GPU goes with the first that does. */
static void name_products(GPtrArray *all, const GArray *observations)
{
    g_autoptr(GHashTable) products = g_hash_table_new(NULL, NULL);
    const char *first = NULL;
    for (guint i = observations->len; i-- > 0;) {
        const struct observation *gpu = &g_array_index(observations, struct observation, i);
        if (g_str_equal(gpu->name, "gpu") && gpu->text)
            g_hash_table_insert(products, (char *)gpu->file, (char *)(first = gpu->text));
    }
    for (guint i = 0; i < all->len; i++) {
        const char *own = g_hash_table_lookup(products, series_row(series_at(all, i))->file);
        series_at(all, i)->product = own ? own : first;
    }
}

static void name_kind(struct series *series)
{
    const struct measurement *row = series_row(series);
    g_autofree char *benchmark = benchmark_of(row), *method = method_of(row);
    g_autofree char *kind =
        g_strdup_printf("%s %s %d %.0f %s %s", benchmark, method, row->copy.direction, measurement_size(row),
                        or_empty(row->message.via), or_empty(series->product));
    series->kind = g_intern_string(kind);
}

/* A log may give each size's own method, so there a larger size continues the run. In a table it starts another. */
GPtrArray *series_of(const struct measurements *measurements)
{
    GPtrArray *all = g_ptr_array_new_with_free_func(series_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *last_place = NULL;
    struct series *series = NULL;
    for (guint i = 0; i < measurements->rows->len; i++) {
        const struct measurement *row = &g_array_index(measurements->rows, struct measurement, i);
        g_autofree char *place = place_of(row), *method = method_of(row), *key = g_strconcat(place, method, NULL);
        bool continues = series && g_str_equal(place, last_place) && row->bytes > series_row(series)->bytes &&
                         !g_str_equal(row->tool, "csv");
        if (!continues && !(series = g_hash_table_lookup(by_key, key))) {
            g_ptr_array_add(all, series = series_new(row));
            g_hash_table_insert(by_key, g_steal_pointer(&key), series);
        }
        g_array_append_val(series->samples, ((struct sample){*row}));
        g_array_append_val(series->rows, i);
        g_free(last_place);
        last_place = g_steal_pointer(&place);
    }
    for (guint i = 0; i < all->len; i++)
        merge_repeats(series_at(all, i));
    name_products(all, measurements->observations);
    for (guint i = 0; i < all->len; i++)
        name_kind(series_at(all, i));
    return all;
}

GPtrArray *series_by_kind(const GPtrArray *all)
{
    GPtrArray *kinds = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) lists = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < all->len; i++) {
        GPtrArray *alike = g_hash_table_lookup(lists, series_at(all, i)->kind);
        if (!alike) {
            g_ptr_array_add(kinds, alike = g_ptr_array_new());
            g_hash_table_insert(lists, (char *)series_at(all, i)->kind, alike);
        }
        g_ptr_array_add(alike, series_at(all, i));
    }
    return kinds;
}

bool series_is_nccl(const struct series *series) { return measurement_families(series_row(series)) == OF_NCCL; }

bool series_is_peer_copy(const struct series *series)
{
    return series->reach == REACH_PEERS && series_row(series)->experiment == EXPERIMENT_COPY;
}

bool series_uses_gpu_memory(const struct series *series)
{
    const struct measurement *row = series_row(series);
    return row->message.source == GPU_MEMORY || row->message.destination == GPU_MEMORY;
}

bool series_is_of_sends(const struct series *series)
{
    enum collective_op op = series_row(series)->collective.op;
    return series_is_nccl(series) && op_is_of_sends(op);
}

static double flops_of(const struct measurement *row)
{
    return row->experiment == EXPERIMENT_GEMM ? 2 * row->kernel.m * row->kernel.n * row->kernel.k : row->kernel.flops;
}

bool row_counts_flops(const struct measurement *row)
{
    return row->experiment == EXPERIMENT_GEMM || (flops_of(row) > 0 && row->bytes == 0);
}

/* Pageable copies time the host's memcpy. p2pBandwidthLatencyTest's diagonal is timed on a GPU that is not yet warm. */
static bool times_the_link(const struct measurement *row)
{
    return !row->copy.pageable &&
           !(row->copy.direction == WITHIN_DEVICE && g_str_equal(row->tool, "p2pBandwidthLatencyTest"));
}

/* The largest size over that from which bandwidth rules. An MPI collective's time is mostly its library's doing. */
static double largeness(const struct series *series)
{
    const struct measurement *row = series_row(series);
    switch (row->experiment) {
    case EXPERIMENT_COLLECTIVE:
        if (row->collective.by_mpi)
            return 0;
        return row->bytes / (series_is_of_sends(series) && row->nodes == 1
                                 ? LARGE_LOCAL_SENDS
                                 : fmax(LARGE_COLLECTIVE, LARGE_PER_RANK * row->nodes * row->ranks_per_node));
    case EXPERIMENT_STREAM:
        return fmin(row->bytes / LARGE_MESSAGE, row->bytes * row->count / LARGE_WINDOW);
    case EXPERIMENT_PINGPONG:
        return row->bytes / LARGE_COPY;
    case EXPERIMENT_COPY:
        return times_the_link(row) ? row->bytes / LARGE_COPY : 0;
    case EXPERIMENT_KERNEL:
        return row->bytes / LARGE_KERNEL; /* a GPU's arithmetic is rated by its matrix units, so only products count */
    case EXPERIMENT_GEMM:
        return flops_of(row) / LARGE_FLOPS;
    default:
        return 0;
    }
}

double series_weight(const struct series *series)
{
    double size = largeness(series);
    return size < SMALLEST_JUDGED ? 0 : sqrt(fmin(size, 1));
}

/* As nccl-tests defines bus bandwidth, in doc/PERFORMANCE.md. */
static double bus_factor(const struct measurement *row)
{
    double others = 1 - 1.0 / row->nodes / row->ranks_per_node;
    enum collective_op op = row->collective.op;
    return op == ALL_REDUCE ? 2 * others : op_has_blocks(op) ? others : 1;
}

double row_rate(const struct measurement *row, double seconds)
{
    if (row_counts_flops(row))
        return flops_of(row) / seconds;
    if (row->experiment == EXPERIMENT_COLLECTIVE)
        return row->bytes * bus_factor(row) / seconds;
    return row->bytes * row->ranks_per_node * row->copy.streams * (row->both_ways ? 2 : 1) / seconds;
}

double series_rate(const struct series *series)
{
    const struct measurement *row = &series_sample(series, series->judged)->row;
    return row_rate(row, row->seconds);
}
