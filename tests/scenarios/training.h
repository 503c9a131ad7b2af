/* Figures of a run of `train`. */
#pragma once

#include "tests/support/runs.h"

/* On `ideal`, leaves the embedding and a head of one word nothing to do. */
#define ONLY_PRODUCTS "ideal-gpu.memory_bandwidth=10000TB/s launch_time=0s "

/* A metric, or without one the GPU's memory. */
static inline double figure_of(const char *words, const char *metric)
{
    owned(result) result = run_of("train", words);
    return metric ? metric_of(result, metric) : result->gpu_memory;
}

static inline double phase_of(const struct result *result, const char *name)
{
    for (guint i = 0; i < result->phases->len; i++)
        if (g_str_equal(g_array_index(result->phases, struct phase_time, i).name, name))
            return g_array_index(result->phases, struct phase_time, i).mean;
    fail_test("there is no phase '%s'", name);
}
