/* Sorting and quantiles of what a trace holds. */
#pragma once

#include "models/base/number_order.h"
#include "models/base/vector.h"

/* Equal items keep their order. */
#define SORT(vector, compare) g_qsort_with_data((vector).at, (vector).count, sizeof *(vector).at, compare, NULL)

/* Sorts the array, which holds doubles. */
static inline double quantile_of(GArray *values, double share, double if_empty)
{
    g_array_sort(values, by_value);
    return values->len ? g_array_index(values, double, (guint)(share * values->len)) : if_empty;
}
