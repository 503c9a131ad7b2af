#include <math.h>
#include <string.h>

#include "sim/reports/interval.h"
#include "sim/reports/metric_table.h"
#include "sim/reports/points.h"
#include "sim/reports/service.h"
#include "sim/reports/sweep.h"
#include "sim/reports/table.h"

enum { SHOWN_NOTES = 5 };

/* Which of the optional columns follow those of the axes. */
struct columns {
    bool gpus, interval, scaling;
    struct service service; /* whose latency and throughput take the place of time and energy */
};

static struct columns choose_columns(const struct sweep *sweep, const struct scaling *scaling)
{
    struct columns columns = {
        .gpus = !has_axis(sweep, "gpus"), .scaling = scaling->series->len > 0, .service = sweep->service};
    for (int i = 0; i < sweep->grid->points; i++)
        columns.interval |= sweep->points[i].result && sweep->points[i].result->interval[1] > 0;
    return columns;
}

static void append_titles(const struct columns *columns, GString *row)
{
    if (is_service(columns->service)) {
        append_service_titles(columns->service, row);
        g_string_append(row, columns->gpus ? "GPUs\t" : "");
        return;
    }
    g_string_append_printf(row, "%stime\t%s%senergy\t", columns->gpus ? "GPUs\t" : "",
                           columns->interval ? "90 % within\t" : "", columns->scaling ? "speed-up\tefficiency\t" : "");
}

static void append_result(const struct result *result, const struct scaled_point *scaled, const struct columns *columns,
                          GString *row)
{
    if (is_service(columns->service))
        append_service_cells(columns->service, result, row);
    if (columns->gpus)
        g_string_append_printf(row, "%.0f\t", result->gpu_ranks);
    if (is_service(columns->service))
        return;
    append_cell(row, quantity_text(result->seconds, DURATION).text);
    if (columns->interval)
        append_cell(row, interval_text(result_interval(result, result->seconds), DURATION).text);
    if (scaled->series >= 0)
        g_string_append_printf(row, "%.2f\t%.0f %%\t", scaled->speedup, 100 * scaled->efficiency);
    else if (columns->scaling)
        g_string_append(row, "\t\t");
    append_cell(row, quantity_text(result->joules, ENERGY).text);
}

static int width_of(const struct columns *columns)
{
    enum { GPUS = 8, QUANTITY = 11, SCALING = 22 };
    if (is_service(columns->service))
        return GPUS * columns->gpus + 2 * QUANTITY + (int)strlen(columns->service.throughput);
    return GPUS * columns->gpus + 2 * QUANTITY * (1 + columns->interval) + SCALING * columns->scaling;
}

static void write_table(const struct sweep *sweep, const struct scaling *scaling, GString *text)
{
    struct columns columns = choose_columns(sweep, scaling);
    g_autoptr(GArray) ran = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < sweep->grid->points; i++)
        g_array_append_vals(ran, &i, sweep->points[i].same_as == i && sweep->points[i].result);
    owned(metric_columns) metrics = metric_columns_new(sweep, ran);
    guint beside = metric_columns_fitting(metrics, 0, width_of(&columns)), rows = 0;
    g_autoptr(GString) row = g_string_new(NULL);
    int axes = append_axis_names(sweep, row);
    append_titles(&columns, row);
    metric_columns_append(metrics, 0, beside, 0, row);
    owned(table) table = table_with_labels(row->str, axes);
    for (int i = 0; i < sweep->grid->points; i++) {
        const struct point *point = &sweep->points[i];
        if (point->same_as != i)
            continue;
        append_axis_values(sweep, i, g_string_truncate(row, 0));
        if (point->result) {
            append_result(point->result, &scaling->points[i], &columns, row);
            metric_columns_append(metrics, 0, beside, ++rows, row);
        }
        g_autofree char *reason = point->result ? NULL : failure_summary(point->failure);
        table_row(table, "%s", row->str);
        if (reason)
            table_remark(table, "failed: ", reason);
    }
    g_string_append_c(text, '\n');
    table_write(table, NULL, text);
    metric_columns_write(metrics, beside, text);
}

static struct quantity_text size_text(const struct sweep *sweep, int point)
{
    const struct result *result = sweep->points[point].result;
    struct quantity_text size;
    g_snprintf(size.text, sizeof size.text, "%d %s%s", result_workers(result), result->gpu_ranks > 0 ? "GPU" : "rank",
               result_workers(result) == 1 ? "" : "s");
    return size;
}

static char *series_remark(const struct sweep *sweep, const struct scaling *scaling, const struct series *series)
{
    g_autofree char *label = sweep_label(sweep, series->smallest, scaling->sizes);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s%s", label, *label ? ", " : "");
    if (series->law == SCALING_BY_WORK)
        g_string_append(line, "scaling of the work done a second");
    else
        g_string_append_printf(line, "%s scaling%s", scaling_names[series->law], series->inferred ? " (inferred)" : "");
    g_string_append_printf(line, " from %s: ", size_text(sweep, series->smallest).text);
    int largest = result_workers(sweep->points[series->largest].result);
    if (result_workers(sweep->points[series->knee].result) == largest)
        g_string_append_printf(line, "more still pay at %s.", size_text(sweep, series->knee).text);
    else
        g_string_append_printf(line, "more stop paying beyond %s.", size_text(sweep, series->knee).text);
    if (result_workers(sweep->points[series->fastest].result) < largest)
        g_string_append_printf(line, " The fastest is %s.", size_text(sweep, series->fastest).text);
    line->str[0] = *label ? line->str[0] : g_ascii_toupper(line->str[0]);
    return g_string_free(line, FALSE);
}

/* A note that some points lack names the first that has it. */
static char *note_remark(const struct sweep *sweep, int first, const char *note)
{
    int with = 0, without = 0;
    for (int i = 0; i < sweep->grid->points; i++) {
        const struct result *result = sweep->points[i].result;
        if (result && g_ptr_array_find_with_equal_func(result->notes, note, g_str_equal, NULL))
            with++;
        else if (result)
            without++;
    }
    g_autofree char *label = sweep_label(sweep, first, NULL);
    GString *line = g_string_new("Note");
    if (without > 0)
        g_string_append_printf(line, " on %s", label);
    if (without > 0 && with > 1)
        g_string_append_printf(line, " and %d more", with - 1);
    g_string_append_printf(line, ": %s", note);
    return g_string_free(line, FALSE);
}

static void add_notes(const struct sweep *sweep, GPtrArray *remarks)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    double assumed = 0;
    for (int i = 0; i < sweep->grid->points; i++) {
        const struct result *result = sweep->points[i].result;
        assumed = fmax(assumed, result ? result->assumed_share : 0);
        for (guint n = 0; result && n < result->notes->len; n++) {
            if (!g_hash_table_add(seen, result->notes->pdata[n]) || g_hash_table_size(seen) > SHOWN_NOTES)
                continue;
            g_ptr_array_add(remarks, note_remark(sweep, i, result->notes->pdata[n]));
        }
    }
    if (g_hash_table_size(seen) > SHOWN_NOTES)
        g_ptr_array_add(remarks, g_strdup("--json has more notes, each with its point."));
    if (assumed >= 0.005)
        g_ptr_array_add(remarks,
                        g_strdup_printf("Assumed figures bear on up to %.0f %% of a time; `rackcast run` names them.",
                                        100 * assumed));
}

GPtrArray *sweep_remarks(const struct sweep *sweep, const struct scaling *scaling)
{
    GPtrArray *remarks = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < (int)scaling->series->len; i++)
        g_ptr_array_add(remarks, series_remark(sweep, scaling, scaling_series(scaling, i)));
    add_notes(sweep, remarks);
    return remarks;
}

char *sweep_text(const struct sweep *sweep, const struct scaling *scaling)
{
    GString *text = g_string_new(NULL);
    g_autofree char *heading = sweep_heading(sweep);
    text_paragraph(text, 0, heading);
    write_table(sweep, scaling, text);
    g_autoptr(GPtrArray) remarks = sweep_remarks(sweep, scaling);
    g_string_append(text, remarks->len ? "\n" : "");
    for (guint i = 0; i < remarks->len; i++)
        text_paragraph(text, 0, remarks->pdata[i]);
    return g_string_free(text, FALSE);
}

char *sweep_part_text(const struct sweep *sweep, const GArray *points, const char *part)
{
    GString *text = g_string_new(NULL);
    guint failed = 0;
    for (guint i = 0; i < points->len; i++) {
        int point = g_array_index(points, int, i);
        if (!sweep->points[point].failure)
            continue;
        g_autofree char *label = sweep_label(sweep, point, NULL),
                        *reason = failure_summary(sweep->points[point].failure);
        g_autofree char *line = g_strconcat(label, " failed: ", reason, NULL);
        text_paragraph(text, 0, line);
        failed++;
    }
    g_string_append_printf(text, "Part %s: %u done, %u failed.\n", part, points->len - failed, failed);
    return g_string_free(text, FALSE);
}
