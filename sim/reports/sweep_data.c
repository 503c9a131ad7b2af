/* A sweep for other programs: a row for every point, in the grid's order. */
#include <math.h>

#include "sim/reports/csv.h"
#include "sim/reports/points.h"
#include "sim/reports/run.h"
#include "sim/reports/service.h"
#include "sim/reports/sweep.h"

static const char *const figure_names[] = {"nodes",      "gpus",     "ranks",         "time_s",          "speedup",
                                           "efficiency", "energy_j", "assumed_share", "gpu_memory_bytes"};
enum { FIGURES = G_N_ELEMENTS(figure_names) };

static double figure(const struct result *result, const struct scaled_point *scaled, int index)
{
    if (!result)
        return NAN;
    return (double[FIGURES]){result->nodes,   result->gpus,          result->ranks,
                             result->seconds, scaled->speedup,       scaled->efficiency,
                             result->joules,  result->assumed_share, result->gpu_memory}[index];
}

static void add_details(const struct result *result, json_t *row)
{
    put_run_intervals(row, result);
    if (is_service(result->service))
        put_service_level(row, result);
    json_object_update_new(row, json_pack("{so so so}", "gpus_used", json_figure(result->gpu_ranks), "metrics",
                                          metrics_json(result), "notes", json_texts(result->notes)));
}

static json_t *row_json(const struct sweep *sweep, const struct scaling *scaling, int index)
{
    const struct point *point = sweep_outcome(sweep, index);
    json_t *row = point_json(sweep, index);
    for (int i = 0; i < FIGURES; i++)
        json_object_set_new(row, figure_names[i], json_figure(figure(point->result, &scaling->points[index], i)));
    if (point->result)
        add_details(point->result, row);
    else
        json_object_set_new(row, "error", json_text(point->failure->message));
    return row;
}

json_t *sweep_json(const struct sweep *sweep, const struct scaling *scaling)
{
    json_t *report = json_report("sweep"), *rows = json_array(), *all_series = json_array();
    for (int i = 0; i < sweep->grid->points; i++)
        json_array_append_new(rows, row_json(sweep, scaling, i));
    for (int i = 0; i < (int)scaling->series->len; i++) {
        const struct series *series = scaling_series(scaling, i);
        json_array_append_new(all_series,
                              json_pack("{ss sb si si si}", "law",
                                        series->law == SCALING_BY_WORK ? "work" : scaling_names[series->law],
                                        "inferred", series->inferred, "base_row", series->smallest, "last_paying_row",
                                        series->knee, "fastest_row", series->fastest));
    }
    json_object_update_new(
        report, json_pack("{so so so}", "scenario", json_text(sweep->scenario), "rows", rows, "scaling", all_series));
    put_service(report, sweep);
    return report;
}

/* The names of the metrics that some point has, each in the order that they first appear. */
struct metric_names {
    GPtrArray *all, *distributions, *with_interval;
};

static void add_name(GPtrArray *names, const char *name)
{
    if (!g_ptr_array_find(names, name, NULL))
        g_ptr_array_add(names, (char *)name);
}

static void find_metric_names(const struct sweep *sweep, struct metric_names *names)
{
    for (int i = 0; i < sweep->grid->points; i++) {
        const struct result *result = sweep->points[i].result;
        for (guint m = 0; result && m < result->metrics->len; m++) {
            const struct metric *metric = &g_array_index(result->metrics, struct metric, m);
            add_name(names->all, metric->name);
            if (metric->count > 0)
                add_name(names->distributions, metric->name);
            if (interval_exists(metric_interval(result, metric)))
                add_name(names->with_interval, metric->name);
        }
    }
}

static void write_percentiles(const struct result *result, const GPtrArray *distributions, GString *csv)
{
    for (guint i = 0; i < distributions->len; i++) {
        const struct metric *metric = result ? result_metric(result, distributions->pdata[i]) : NULL;
        csv_number(csv, metric && metric->count > 0 ? metric->p50 : NAN);
        csv_number(csv, metric && metric->count > 0 ? metric->p99 : NAN);
    }
}

static void write_row(const struct sweep *sweep, const struct scaling *scaling, const struct metric_names *names,
                      int index, GString *csv)
{
    const struct point *point = sweep_outcome(sweep, index);
    const struct result *result = point->result;
    csv_axis_values(sweep, index, csv);
    for (int i = 0; i < FIGURES; i++)
        if (!has_axis(sweep, figure_names[i]))
            csv_number(csv, figure(result, &scaling->points[index], i));
    csv_interval(csv, result_interval(result, result ? result->seconds : NAN));
    for (guint i = 0; i < names->all->len; i++) {
        const struct metric *metric = result ? result_metric(result, names->all->pdata[i]) : NULL;
        if (metric && !metric->text)
            csv_number(csv, metric->value);
        else
            csv_text(csv, metric ? metric->text : NULL);
    }
    write_percentiles(result, names->distributions, csv);
    for (guint i = 0; i < names->with_interval->len; i++)
        csv_interval(csv,
                     metric_interval(result, result ? result_metric(result, names->with_interval->pdata[i]) : NULL));
    g_autofree char *reason = result ? NULL : failure_summary(point->failure);
    csv_text(csv, reason);
    csv_end_row(csv);
}

/* A title for each name with each of the suffixes, which end with NULL. */
static void write_metric_titles(const GPtrArray *names, const char *const *suffixes, GString *csv)
{
    for (guint i = 0; i < names->len; i++)
        for (const char *const *suffix = suffixes; *suffix; suffix++) {
            g_autofree char *title = g_strconcat("metric.", (char *)names->pdata[i], *suffix, NULL);
            csv_text(csv, title);
        }
}

char *sweep_csv(const struct sweep *sweep, const struct scaling *scaling)
{
    GString *csv = g_string_new(NULL);
    g_autoptr(GPtrArray) all = g_ptr_array_new(), distributions = g_ptr_array_new(), with_interval = g_ptr_array_new();
    struct metric_names names = {all, distributions, with_interval};
    find_metric_names(sweep, &names);
    csv_axis_names(sweep, csv);
    for (int i = 0; i < FIGURES; i++)
        if (!has_axis(sweep, figure_names[i]))
            csv_text(csv, figure_names[i]);
    g_string_append(csv, "time_low_s,time_high_s,");
    write_metric_titles(all, (const char *const[]){"", NULL}, csv);
    write_metric_titles(distributions, (const char *const[]){".p50", ".p99", NULL}, csv);
    write_metric_titles(with_interval, (const char *const[]){".low", ".high", NULL}, csv);
    g_string_append(csv, "error\n");
    for (int i = 0; i < sweep->grid->points; i++)
        write_row(sweep, scaling, &names, i, csv);
    return csv_finish(csv);
}
