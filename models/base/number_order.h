/* Sorting and quantiles of numbers. */
#pragma once

#include <glib.h>
#include <math.h>

static inline int order_of(double a, double b) { return (a > b) - (a < b); }

static inline int by_value(const void *a, const void *b) { return order_of(*(const double *)a, *(const double *)b); }

static inline GArray *values_new(void) { return g_array_new(FALSE, FALSE, sizeof(double)); }
static inline void values_add(GArray *values, double value) { g_array_append_val(values, value); }

/* The least value that the share `level` of the others do not exceed; NAN if there are none. It sorts them. */
static inline double values_quantile(GArray *values, double level)
{
    g_array_sort(values, by_value);
    return values->len ? g_array_index(values, double, (guint)ceil(level * (values->len - 1))) : NAN;
}
