#include "sim/studies/search_gpus.h"

/* Of a rank's compute time: more than this in recorded kernels, and the ranking would rest on them. */
#define MOST_RECORDED 0.1

static const struct result *result_of(const struct search *search, const struct design *design)
{
    return search->sweep->points[design->point].result;
}

static double recorded(const struct result *result, const char *name)
{
    return result_metric(result, name) ? result_metric(result, name)->value : 0;
}

static bool refuse(const struct design *a, const struct design *b, GError **error)
{
    return bad_input(error,
                     "%s and %s cannot be ranked, as this work takes recorded or stated times that are the same on any "
                     "GPU; give one GPU, or time the kernels by their flops and bytes (in a Chakra trace, "
                     "compute=roofline; in PyTorch's, recorded_gpu=)",
                     a->figures.gpu.name, b->figures.gpu.name);
}

/* Two GPUs that share their arithmetic or their memory may well take the same time for work that is bound by it. */
static bool should_differ(const struct search *search, const struct design *a, const struct design *b)
{
    return recorded(result_of(search, a), "recorded_cpu") > 0 ||
           (a->figures.gpu.flops != b->figures.gpu.flops &&
            a->figures.gpu.memory_bandwidth != b->figures.gpu.memory_bandwidth);
}

bool check_gpus_compared(const struct search *search, GError **error)
{
    g_autoptr(GHashTable) by_compute = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct design *first = NULL;
    for (const struct design *design = search->designs; design < search->designs + search->design_count; design++) {
        const struct result *result = result_of(search, design);
        if (!result || result->compute == 0 || !*design->figures.gpu.name)
            continue;
        first = first ? first : design;
        if (!g_str_equal(first->figures.gpu.name, design->figures.gpu.name) &&
            recorded(result, "recorded_kernels") > MOST_RECORDED * result->compute)
            return refuse(first, design, error);
        char *key = g_strdup_printf("%d %.6e", result->ranks, result->compute);
        const struct design *alike = g_hash_table_lookup(by_compute, key);
        g_hash_table_replace(by_compute, key, (void *)design);
        if (alike && !g_str_equal(alike->figures.gpu.name, design->figures.gpu.name) &&
            should_differ(search, alike, design))
            return refuse(alike, design, error);
    }
    return true;
}
