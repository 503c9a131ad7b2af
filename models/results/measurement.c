#include "models/results/measurement.h"

struct measurements *measurements_new(void)
{
    struct measurements *measurements = g_new0(struct measurements, 1);
    measurements->rows = g_array_new(FALSE, FALSE, sizeof(struct measurement));
    measurements->observations = g_array_new(FALSE, FALSE, sizeof(struct observation));
    measurements->notes = g_ptr_array_new_with_free_func(g_free);
    return measurements;
}

void measurements_free(struct measurements *measurements)
{
    g_array_unref(measurements->rows);
    g_array_unref(measurements->observations);
    g_ptr_array_unref(measurements->notes);
    g_free(measurements);
}

static GArray *append_rows(GArray *into, const GArray *rows, bool of_jobs)
{
    for (guint i = 0; i < rows->len; i++)
        if (measurement_is_job(&g_array_index(rows, struct measurement, i)) == of_jobs)
            g_array_append_val(into, g_array_index(rows, struct measurement, i));
    return into;
}

GArray *measurements_jobs(const struct measurements *measurements)
{
    return append_rows(g_array_new(FALSE, FALSE, sizeof(struct measurement)), measurements->rows, true);
}

struct measurements *measurements_benchmarks(const struct measurements *measurements)
{
    struct measurements *own = measurements_new();
    append_rows(own->rows, measurements->rows, false);
    g_array_append_vals(own->observations, measurements->observations->data, measurements->observations->len);
    for (guint i = 0; i < measurements->notes->len; i++)
        g_ptr_array_add(own->notes, g_strdup(measurements->notes->pdata[i]));
    return own;
}

unsigned measurement_families(const struct measurement *row)
{
    static const unsigned families[] = {
        [EXPERIMENT_COLLECTIVE] = OF_NCCL,
        [EXPERIMENT_PINGPONG] = OF_MESSAGES,
        [EXPERIMENT_STREAM] = OF_MESSAGES,
        [EXPERIMENT_COPY] = OF_COPIES,
        [EXPERIMENT_KERNEL] = OF_KERNELS,
        [EXPERIMENT_GEMM] = OF_KERNELS,
        [EXPERIMENT_OVERLAP] = OF_COPIES | OF_KERNELS,
        [EXPERIMENT_JOB] = 0,
    };
    if (row->experiment == EXPERIMENT_COPY && row->copy.direction == WITHIN_DEVICE)
        return OF_KERNELS;
    return row->experiment == EXPERIMENT_COLLECTIVE && row->collective.by_mpi ? OF_MESSAGES : families[row->experiment];
}

bool measurement_leaves_processes_open(const struct measurement *row)
{
    return measurement_families(row) == OF_NCCL && row->nodes == 1 && row->collective.gpus_per_process == 0 &&
           !row->collective.from_graph;
}

bool measurement_leaves_repeats_open(const struct measurement *row)
{
    return measurement_families(row) == OF_NCCL && row->collective.iterations == 0 && op_has_root(row->collective.op);
}

void measurement_assume(struct measurement *row, struct harness_traits traits)
{
    if (traits.one_process && measurement_leaves_processes_open(row))
        row->collective.gpus_per_process = row->ranks_per_node;
    if (measurement_leaves_repeats_open(row))
        row->collective.iterations = traits.iterations;
}

/* Calibrated platforms store these, so the text must never change. */
guint32 measurement_fingerprint(const struct measurement *row)
{
    g_autofree char *text =
        g_strdup_printf("%s %d %d %.0f %d %.0f %.0f %.0f %.5e", row->op, row->nodes, row->ranks_per_node, row->bytes,
                        row->count, row->kernel.m, row->kernel.n, row->kernel.k, row->seconds);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[8] = '\0';
    return (guint32)g_ascii_strtoull(digest, NULL, 16);
}

double measurement_size(const struct measurement *row)
{
    double m = row->kernel.m, n = row->kernel.n, k = row->kernel.k;
    return row->experiment == EXPERIMENT_GEMM ? 2 * (m * n + m * k + n * k) : row->bytes;
}
