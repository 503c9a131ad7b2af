#include "sim/reports/service.h"

#include "models/racks/site_plan.h"
#include "sim/reports/interval.h"
#include "sim/reports/run.h"

char *metric_cell(const struct result *result, const char *name)
{
    const struct metric *metric = result ? result_metric(result, name) : NULL;
    return metric ? g_strdelimit(metric_text(metric, metric->value), "\t", ' ') : g_strdup("-");
}

void append_service_titles(struct service service, GString *row)
{
    g_autofree char *latency = metric_title(service.latency), *throughput = metric_title(service.throughput);
    g_string_append_printf(row, "%s\t%s\t", latency, throughput);
}

void append_service_cells(struct service service, const struct result *result, GString *row)
{
    g_autofree char *latency = metric_cell(result, service.latency),
                    *throughput = metric_cell(result, service.throughput);
    g_string_append_printf(row, "%s\t%s\t", latency, throughput);
}

/* The first that has the metric, or NULL. */
static const struct result *result_with(const struct sweep *sweep, const char *name)
{
    for (const struct point *point = sweep->points; point < sweep->points + sweep->grid->points; point++)
        if (point->result && result_metric(point->result, name))
            return point->result;
    return NULL;
}

static const char *work_unit_of(const struct sweep *sweep)
{
    const struct result *result = result_with(sweep, "work");
    return result ? result_work_unit(result) : NULL;
}

char *million_title(const struct sweep *sweep)
{
    const char *unit = work_unit_of(sweep);
    return g_strdelimit(g_strconcat("a million", unit ? " " : "", unit, NULL), "\t", ' ');
}

static struct interval latency_interval(const struct result *result)
{
    return metric_interval(result, result ? result_metric(result, result->service.latency) : NULL);
}

char *service_doubt_text(const struct result *result)
{
    struct interval interval = latency_interval(result);
    if (!interval_exists(interval))
        return NULL;
    struct service_level level = service_level_of(result);
    bool is_at_risk = level.target_use <= 1 && level.target_use * interval.high > level.latency;
    g_autofree char *title = metric_title(result->service.latency);
    return g_strdup_printf("%s %s%s", title, interval_text(interval, DURATION).text,
                           is_at_risk ? "; at the slow end the targets may be missed" : "");
}

struct quantity_text target_use_text(double target_use)
{
    struct quantity_text text = {"-"};
    if (!isnan(target_use))
        g_snprintf(text.text, sizeof text.text, "%s, at %s",
                   limit_exceeded((struct limit){target_use, 1}) ? "missed" : "met",
                   quantity_text(target_use, FRACTION).text);
    return text;
}

static json_t *service_json(struct service service, const struct result *result, const char *work_unit)
{
    const struct metric *throughput = result ? result_metric(result, service.throughput) : NULL;
    return json_pack("{so so ss so so}", "latency_metric", json_text(service.latency), "throughput_metric",
                     json_text(service.throughput), "throughput_type",
                     dimension_names[throughput ? throughput->dimension : NUMBER], "throughput_unit",
                     json_text(throughput ? throughput->unit : NULL), "work_unit", json_text(work_unit));
}

void put_service(json_t *report, const struct sweep *sweep)
{
    if (is_service(sweep->service))
        json_object_set_new(
            report, "service",
            service_json(sweep->service, result_with(sweep, sweep->service.throughput), work_unit_of(sweep)));
}

void put_planned_service(json_t *report, const struct result *result)
{
    if (!result || !is_service(result->service))
        return;
    json_t *service = service_json(result->service, result, result_work_unit(result));
    put_service_level(service, result);
    json_object_set_new(report, "service", service);
}

void put_service_level(json_t *object, const struct result *result)
{
    struct service_level level = service_level_of(result);
    json_object_update_new(object, json_pack("{so so so so}", "latency_s", json_figure(level.latency), "throughput",
                                             json_figure(level.throughput), "target_use", json_figure(level.target_use),
                                             "binding_target", json_text(level.binding_target)));
    put_interval(object, "latency_interval_s", latency_interval(result));
}
