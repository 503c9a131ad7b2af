#include "models/results/comparison.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

struct comparison *comparison_new(const char *platform)
{
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){platform, g_array_new(FALSE, FALSE, sizeof(struct compared_row)),
                                      g_ptr_array_new_with_free_func(g_free)};
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    g_array_unref(comparison->rows);
    g_ptr_array_unref(comparison->notes);
    g_free(comparison);
}

struct comparison *comparison_select(const struct comparison *comparison, const GArray *places)
{
    struct comparison *part = comparison_new(comparison->platform);
    for (guint i = 0; i < places->len; i++)
        g_array_append_vals(part->rows, comparison_row(comparison, g_array_index(places, guint, i)), 1);
    return part;
}

struct errors comparison_errors(const struct comparison *comparison, bool fitted, const char *file)
{
    g_autofree double *misses = g_new(double, comparison->rows->len + 1);
    int count = 0, inside = 0;
    for (guint i = 0; i < comparison->rows->len; i++) {
        const struct compared_row *row = comparison_row(comparison, i);
        if (row->failure || row->fitted != fitted || (file && row->measured.file != file))
            continue;
        misses[count++] = fabs(row_miss(row));
        inside += row->measured.seconds >= row->interval[0] && row->measured.seconds <= row->interval[1];
    }
    if (count == 0)
        return (struct errors){0};
    gsl_sort(misses, 1, count);
    return (struct errors){count, gsl_stats_median_from_sorted_data(misses, 1, count),
                           gsl_stats_quantile_from_sorted_data(misses, 1, count, 0.9), misses[count - 1],
                           (double)inside / count};
}
