/* The pages of sweep, search and plan. */
#include <math.h>

#include "sim/reports/assumed.h"
#include "sim/reports/html.h"
#include "sim/reports/html_page.h"
#include "sim/reports/plan.h"
#include "sim/reports/points.h"
#include "sim/reports/run.h"
#include "sim/reports/search.h"
#include "sim/reports/search_layouts.h"
#include "sim/reports/sweep.h"

/* NULL unless every value is a quantity of one dimension. */
static json_t *axis_numbers(const struct axis *axis, enum dimension *dimension)
{
    *dimension = RATIO;
    for (guint i = 0; i < axis->values->len; i++)
        quantity_dimension(axis->values->pdata[i], dimension);
    g_autoptr(json_t) numbers = json_array();
    for (guint i = 0; i < axis->values->len; i++) {
        double value = 0;
        if (!quantity_parse(axis->values->pdata[i], *dimension, &value, NULL))
            return NULL;
        json_array_append_new(numbers, json_figure(value));
    }
    return g_steal_pointer(&numbers);
}

static json_t *axes_json(const struct sweep *sweep, const struct scaling *scaling)
{
    json_t *list = json_array();
    for (int i = 0; i < sweep->grid->axis_count; i++) {
        const struct axis *axis = &sweep->grid->axes[i];
        enum dimension dimension = NUMBER;
        json_t *numbers = axis_varies(axis) ? axis_numbers(axis, &dimension) : NULL;
        if (axis_varies(axis))
            json_array_append_new(list, json_pack("{so si so? ss sb}", "name", json_text(axis->name), "stride",
                                                  axis->stride, "numbers", numbers, "dimension",
                                                  dimension_names[dimension], "size", scaling && scaling->sizes[i]));
    }
    return list;
}

/* Null for a point that failed, or that repeats another. */
static json_t *swept_point_json(const struct result *result, int series, const struct yardstick *yardstick)
{
    if (!result)
        return json_null();
    json_t *metrics = json_object();
    for (guint i = 0; i < result->metrics->len; i++) {
        const struct metric *metric = &g_array_index(result->metrics, struct metric, i);
        json_object_set_new(metrics, metric->name,
                            json_pack("{so so so ss}", "text", take_text(metric_text(metric, metric->value)),
                                      "interval", json_text(metric_interval_text(result, metric).text), "value",
                                      json_figure(metric->text ? NAN : metric->value), "dimension",
                                      dimension_names[metric->dimension]));
    }
    double job_seconds = result_job_seconds(result) * yardstick_factor(yardstick, result);
    json_t *point =
        json_pack("{si so si so so}", "series", series, "job_time_s", json_figure(job_seconds), "workers",
                  result_workers(result), "critical_path_s", critical_path_json(result), "metrics", metrics);
    put_interval(point, "job_time_interval_s", result_interval(result, job_seconds));
    return point;
}

char *sweep_html(const struct sweep *sweep, const struct scaling *scaling)
{
    json_t *points = json_array(), *shown = json_array();
    /* Weak scaling is drawn as it usually is, with a flat line for the ideal. */
    struct yardstick yardstick = yardstick_of(sweep);
    yardstick.least = yardstick.per_worker ? 0 : yardstick.least;
    for (int i = 0; i < sweep->grid->points; i++) {
        json_array_append_new(points, swept_point_json(sweep->points[i].result, scaling->points[i].series, &yardstick));
        if (sweep->points[i].same_as == i)
            json_array_append_new(shown, json_integer(i));
    }
    json_t *extra =
        json_pack("{so so so so so}", "heading", take_text(sweep_heading(sweep)), "axes", axes_json(sweep, scaling),
                  "points", points, "distinct", shown, "remarks", take_texts(sweep_remarks(sweep, scaling)));
    json_object_set_new(extra, "work", take_text(yardstick_text(&yardstick)));
    return page_html("sweep", sweep_text(sweep, scaling), sweep_json(sweep, scaling), extra);
}

char *search_html(const struct search *search, const struct settings *given, bool everything)
{
    const struct site_terms *site = search->site;
    json_t *extra = json_pack("{so so so ss so}", "heading", take_text(sweep_heading(search->sweep)), "axes",
                              axes_json(search->sweep, NULL), "pue", json_figure(site->pue), "power_basis",
                              power_basis_names[site->power_basis], "terms", take_text(search_terms(given)));
    json_object_set_new(extra, "layouts", layouts_table_json(search));
    json_object_set_new(extra, "chosen",
                        take_text(search->recommended ? design_label(search, search->recommended) : NULL));
    return page_html("search", search_text(search, given, everything), search_json(search, given), extra);
}

char *plan_html(const struct proposal *proposal)
{
    const struct site_plan *plan = proposal->plan;
    json_t *report = plan_json(proposal), *limits = json_object();
    json_object_del(report, "layout"); /* the drawing has it */
    for (int kind = 0; kind < LIMIT_KINDS; kind++)
        json_object_set_new(limits, limit_names[kind],
                            json_sprintf("%s of %s", limit_text(plan->currency, kind, plan->limits[kind].used).text,
                                         limit_text(plan->currency, kind, plan->limits[kind].allowed).text));
    json_t *extra = json_pack("{so so so}", "limits", limits, "drawing", take_text(plan_svg(plan, proposal->platform)),
                              "complaint", take_text(plan->fits ? NULL : limit_complaint(plan, plan->binding_limit)));
    json_object_set_new(extra, "assumed",
                        json_pack("[oo]", take_text(assumed_capital_text(&plan->costs)),
                                  take_text(proposal->result ? assumed_time_text(proposal->result) : NULL)));
    json_object_set_new(extra, "deadline", take_text(plan_deadline_doubt(proposal)));
    json_object_set_new(extra, "prices", json_text(PRICES_HAVE_NO_INTERVAL));
    return page_html("plan", plan_text(proposal), report, extra);
}
