#include "models/results/evidence.h"

#include <math.h>

const char *const family_names[] = {"nccl", "messages", "copies", "kernels", NULL};

#define BAND 64.0   /* the ratio of sizes that one coverage spans */
#define OUTLIER 1.0 /* a row counts for no more error than this */

struct evidence *evidence_new(void)
{
    struct evidence *evidence = g_new(struct evidence, 1);
    *evidence = (struct evidence){g_array_new(FALSE, FALSE, sizeof(struct coverage)), g_hash_table_new(NULL, NULL),
                                  g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref)};
    return evidence;
}

void evidence_free(struct evidence *evidence)
{
    g_array_unref(evidence->coverage);
    g_hash_table_unref(evidence->fingerprints);
    g_ptr_array_unref(evidence->rivals);
    g_free(evidence);
}

static struct coverage *coverage_at(const struct evidence *evidence, guint index)
{
    return &g_array_index(evidence->coverage, struct coverage, index);
}

struct coverage coverage_of(const struct measurement *row)
{
    unsigned families = measurement_families(row);
    double size = fmax(1, round(measurement_size(row)));
    return (struct coverage){row->op, families & -families, row->nodes, row->ranks_per_node, size, size};
}

static int band_of(const struct coverage *coverage) { return (int)(log2(coverage->smallest) / log2(BAND)); }

static struct coverage *find_band(struct evidence *evidence, const struct coverage *row)
{
    for (guint i = evidence->coverage->len; i-- > 0;) {
        struct coverage *band = coverage_at(evidence, i);
        if (band->op == row->op && band->family == row->family && band->nodes == row->nodes &&
            band->ranks_per_node == row->ranks_per_node && band_of(band) == band_of(row))
            return band;
    }
    g_array_append_val(evidence->coverage, *row);
    return coverage_at(evidence, evidence->coverage->len - 1);
}

void evidence_add(struct evidence *evidence, const struct measurement *row, double predicted)
{
    struct coverage own = coverage_of(row), *band = find_band(evidence, &own);
    double error = fmin(OUTLIER, fabs(log(predicted / row->seconds)));
    band->smallest = fmin(band->smallest, own.smallest);
    band->largest = fmax(band->largest, own.largest);
    band->scatter = sqrt((band->rows * band->scatter * band->scatter + error * error) / (band->rows + 1));
    band->rows++;
}

bool evidence_has_row(const struct evidence *evidence, const struct measurement *row)
{
    return g_hash_table_contains(evidence->fingerprints, GUINT_TO_POINTER(measurement_fingerprint(row)));
}

bool part_is_as_calibrated(const struct part *part)
{
    const struct field *fields = part_fields(part->kind);
    for (const struct field *field = fields; field->name; field++)
        if (part_provenance(part, field)->origin == ORIGIN_GIVEN && field->bears_on & ~(ON_ENERGY | ON_PLAN))
            return false;
    return true;
}
