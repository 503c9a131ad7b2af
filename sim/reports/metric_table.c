#include "sim/reports/metric_table.h"

#include <string.h>

#include "sim/reports/points.h"
#include "sim/reports/run.h"

enum { TABLE_WIDTH = 120, GAP = 2 };

static const struct result *result_at(const struct metric_columns *metrics, guint row)
{
    return metrics->sweep->points[g_array_index(metrics->points, int, row)].result;
}

static char *cell_text(const struct result *result, const char *name, bool tail)
{
    const struct metric *metric = result_metric(result, name);
    return metric && (!tail || metric->count > 0) ? metric_text(metric, tail ? metric->p99 : metric->value)
                                                  : g_strdup("-");
}

/* Of those that follow the time, only the job's is shown with its interval: the table would be too wide with all. */
static char *shown_text(const struct result *result, const char *name, bool tail)
{
    g_autofree char *value = cell_text(result, name, tail);
    const struct metric *metric = result_metric(result, name);
    bool is_bounded = g_str_equal(name, "job_time") || (!tail && metric_has_own_interval(metric));
    return g_strconcat(value, in_brackets(metric_interval_text(result, is_bounded ? metric : NULL)).text, NULL);
}

/* Judged over all points of the sweep, including those that are not shown. */
static bool is_worth_a_column(const struct sweep *sweep, const char *name, bool tail)
{
    g_autofree char *first = NULL;
    bool varies = false, is_time = !tail;
    for (const struct point *point = sweep->points; point < sweep->points + sweep->grid->points; point++) {
        if (!point->result)
            continue;
        g_autofree char *text = cell_text(point->result, name, tail);
        first = first ? first : g_strdup(text);
        varies |= !g_str_equal(first, text);
        is_time &=
            result_metric(point->result, name) && result_metric(point->result, name)->value == point->result->seconds;
    }
    return varies && !is_time;
}

/* A service's latency and throughput lead its tables. Its work depends on the run's length, and the clause on its
 * binding target is too long for a column. */
static bool is_left_to_service(struct service service, const char *name)
{
    return is_service(service) &&
           g_strv_contains((const char *const[]){service.latency, service.throughput, "work", "binding_target", NULL},
                           name);
}

static void add_if_varying(struct metric_columns *metrics, const char *name, bool tail)
{
    if (metrics->points->len == 0 || (!tail && is_left_to_service(metrics->sweep->service, name)) ||
        !is_worth_a_column(metrics->sweep, name, tail))
        return;
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *title = metric_title(name);
    g_ptr_array_add(cells, g_strconcat(title, tail ? " p99" : "", NULL));
    for (guint row = 0; row < metrics->points->len; row++)
        g_ptr_array_add(cells, shown_text(result_at(metrics, row), name, tail));
    g_ptr_array_add(metrics->columns, cells);
}

static void add_metrics(struct metric_columns *metrics, bool texts, GHashTable *seen)
{
    for (guint row = 0; row < metrics->points->len; row++)
        for (guint m = 0; m < result_at(metrics, row)->metrics->len; m++) {
            const struct metric *metric = &g_array_index(result_at(metrics, row)->metrics, struct metric, m);
            if ((metric->text != NULL) == texts && g_hash_table_add(seen, (char *)metric->name)) {
                add_if_varying(metrics, metric->name, false);
                add_if_varying(metrics, metric->name, true);
            }
        }
}

struct metric_columns *metric_columns_new(const struct sweep *sweep, const GArray *points)
{
    struct metric_columns *metrics = g_new(struct metric_columns, 1);
    *metrics =
        (struct metric_columns){sweep, points, g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_add(seen, "job_time");
    add_if_varying(metrics, "job_time", false);
    add_metrics(metrics, false, seen);
    add_metrics(metrics, true, seen);
    return metrics;
}

void metric_columns_free(struct metric_columns *metrics)
{
    g_ptr_array_unref(metrics->columns);
    g_free(metrics);
}

static int width_of(const GPtrArray *cells)
{
    size_t width = 0;
    for (guint i = 0; i < cells->len; i++)
        width = MAX(width, strlen(cells->pdata[i]));
    return (int)width + GAP;
}

static int width_of_axes(const struct sweep_grid *grid)
{
    int width = GAP;
    for (const struct axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++)
        width += axis_varies(axis) ? MAX(width_of(axis->values), (int)strlen(axis->name) + GAP) : 0;
    return width;
}

guint metric_columns_fitting(const struct metric_columns *metrics, guint first, int taken)
{
    int width = width_of_axes(metrics->sweep->grid) + taken;
    while (first < metrics->columns->len && (width += width_of(metrics->columns->pdata[first])) <= TABLE_WIDTH)
        first++;
    return first;
}

void metric_columns_append(const struct metric_columns *metrics, guint first, guint end, guint row, GString *line)
{
    for (guint c = first; c < end; c++)
        append_cell(line, ((GPtrArray *)metrics->columns->pdata[c])->pdata[row]);
}

void metric_columns_write(const struct metric_columns *metrics, guint first, GString *text)
{
    for (guint end; first < metrics->columns->len; first = end) {
        end = MAX(first + 1, metric_columns_fitting(metrics, first, 0));
        g_autoptr(GString) line = g_string_new(NULL);
        int axes = append_axis_names(metrics->sweep, line);
        metric_columns_append(metrics, first, end, 0, line);
        owned(table) table = table_with_labels(line->str, axes);
        for (guint row = 0; row < metrics->points->len; row++) {
            append_axis_values(metrics->sweep, g_array_index(metrics->points, int, row), g_string_truncate(line, 0));
            metric_columns_append(metrics, first, end, 1 + row, line);
            table_row(table, "%s", line->str);
        }
        g_string_append_c(text, '\n');
        table_write(table, NULL, text);
    }
}
