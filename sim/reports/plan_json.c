#include "sim/reports/plan.h"
#include "sim/reports/run.h"
#include "sim/reports/service.h"
#include "sim/reports/show.h"

static void put(json_t *object, const char *key, double value) { json_object_set_new(object, key, json_figure(value)); }

static void put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_text(text));
}

static json_t *put_object(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static json_t *put_list(json_t *object, const char *key)
{
    json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

static json_t *add_object(json_t *list)
{
    json_array_append_new(list, json_object());
    return json_array_get(list, json_array_size(list) - 1);
}

static void put_draw(json_t *object, const char *key, struct draw draw, double factor)
{
    json_t *power = put_object(object, key);
    put(power, "idle", draw.idle * factor);
    put(power, "expected", draw.expected * factor);
    put(power, "nameplate", draw.nameplate * factor);
}

static void put_limits(json_t *object, const struct limit *limits, int first)
{
    json_t *all = put_object(object, "limits");
    for (int kind = first; kind < LIMIT_KINDS; kind++) {
        json_t *limit = put_object(all, limit_names[kind]);
        put(limit, "used", limits[kind].used);
        put(limit, "allowed", limits[kind].allowed);
    }
}

static void put_counts(json_t *object, const struct fabric_totals *totals)
{
    json_t *switches = put_object(object, "switches"), *cables = put_object(object, "cables");
    put(switches, "leaf", totals->leaves);
    put(switches, "spine", totals->spines);
    put(switches, "core", totals->cores);
    put(switches, "total", totals->leaves + totals->spines + totals->cores);
    put(cables, "node", totals->node_cables);
    put(cables, "leaf", totals->leaf_cables);
    put(cables, "spine", totals->spine_cables);
    put(cables, "hall", totals->hall_cables);
    put(cables, "total", totals->node_cables + totals->leaf_cables + totals->spine_cables + totals->hall_cables);
}

static void put_network(json_t *report, const struct site_plan *plan)
{
    put_counts(report, &plan->total);
    json_t *cables = json_object_get(report, "cables"), *fabrics = put_list(report, "fabrics");
    put(cables, "copper", (int)plan->cables->len - plan->optical_cables);
    put(cables, "optical", plan->optical_cables);
    put(cables, "length_m", plan->cable_length);
    put(cables, "longest_m", plan->longest_cable);
    for (guint i = 0; i < plan->fabrics->len; i++) {
        const struct fabric_totals *totals = &g_array_index(plan->fabrics, struct fabric_totals, i);
        json_t *fabric = add_object(fabrics);
        put_text(fabric, "name", totals->name);
        put_text(fabric, "topology", totals->topology);
        put_text(fabric, "dims", totals->dims.count ? shape_text(&totals->dims).text : NULL);
        put(fabric, "planes", totals->planes);
        json_object_set_new(fabric, "between_halls", long_links_json(totals->long_links));
        put_counts(fabric, totals);
    }
}

static void put_floor(json_t *object, int rows, double length, double width)
{
    json_t *floor = put_object(object, "floor");
    put(floor, "rows", rows);
    put(floor, "length_m", length);
    put(floor, "width_m", width);
}

static void put_halls(json_t *report, const struct site_plan *plan)
{
    put(report, "hall_distance_m", plan->hall_count > 1 ? plan->hall_distance : NAN);
    json_t *halls = put_list(report, "halls");
    for (const struct hall_totals *hall = plan->halls; hall < plan->halls + plan->hall_count; hall++) {
        json_t *entry = add_object(halls);
        put(entry, "nodes", hall->nodes);
        put(entry, "gpus", hall->gpus);
        put(entry, "switches", hall->switches);
        put(entry, "racks", hall->racks);
        put_floor(entry, hall->rows, hall->floor_length, hall->floor_width);
        put_draw(entry, "power_w", hall->power, 1);
        put_draw(entry, "site_power_w", hall->power, plan->site.pue);
    }
}

static void put_facility(json_t *report, const struct site_plan *plan)
{
    put_draw(report, "power_w", plan->power, 1);
    put_draw(report, "site_power_w", plan->power, plan->site.pue);
    json_object_set_new(report, "unpowered", json_texts(plan->unpowered));
    put(report, "pue", plan->site.pue);
    put(report, "load", plan->load);
    json_t *heat = put_object(report, "heat_w");
    put(heat, "air", air_heat(plan));
    put(heat, "liquid", plan->liquid_heat);
    put_floor(report, plan->rows, plan->floor_length, plan->floor_width);
    put(report, "weight_kg", plan->weight);
    put(report, "pdus", plan->pdus);
}

static void put_costs(json_t *report, const struct site_plan *plan, const struct result *result)
{
    const struct costs *costs = &plan->costs;
    put(report, "capex", costs->capital);
    put(report, "capex_stock", costs->stock);
    put(report, "capex_assumed", costs->assumed);
    put_text(report, "currency", plan->currency);
    json_object_set_new(report, "unpriced", json_texts(plan->unpriced));
    json_object_set_new(report, "fully_priced", json_boolean(plan->unpriced->len == 0));
    put(report, "years", plan->site.years);
    put(report, "energy_price", costs->energy_price);
    put(report, "site_energy_j_per_year", costs->yearly_joules);
    json_t *cost = put_object(report, "cost");
    put(cost, "energy", costs->energy);
    put(cost, "hosting", costs->hosting);
    put(cost, "maintenance", costs->maintenance);
    put(cost, "ownership", costs->ownership);
    put(cost, "per_gpu_hour", costs->per_gpu_hour);
    put(cost, "per_useful_gpu_hour", costs->per_useful_gpu_hour);
    put(cost, "per_run", costs->per_run);
    put(cost, "energy_per_run", costs->energy_per_run);
    put(cost, "per_million", costs->per_million);
    put_text(cost, "work_unit", plan->work_unit);
    put_interval(cost, "per_run_interval", result_interval(result, costs->per_run));
    put_interval(cost, "energy_per_run_interval", result_interval(result, costs->energy_per_run));
}

static void put_peaks(json_t *report, const struct site_plan *plan)
{
    json_t *peaks = put_object(report, "peak");
    for (int precision = 0; precision < PRECISION_COUNT; precision++) {
        if (plan->peak[precision] == 0)
            continue;
        json_t *peak = put_object(peaks, precision_names[precision]);
        put(peak, "flops", plan->peak[precision]);
        put(peak, "capex_per_tflops", capital_per_teraflop(plan, precision));
        put(peak, "gflops_per_watt", gigaflops_per_watt(plan, precision));
    }
}

static void put_bill(json_t *report, const struct site_plan *plan)
{
    json_t *bill = put_list(report, "bill");
    for (guint i = 0; i < plan->bill->len; i++) {
        const struct bill_line *line = plan_line(plan, i);
        json_t *entry = add_object(bill);
        put_text(entry, "category", line->category);
        put_text(entry, "part", line->part);
        put_text(entry, "description", line->description);
        put(entry, "quantity", line->quantity);
        put(entry, "unit_price", line->unit_price);
        put(entry, "total", line->quantity * line->unit_price);
        put_text(entry, "origin", price_origin(line));
        json_object_set_new(entry, "stock", json_boolean(line->stock));
        put_text(entry, "quoted_in", line->quoted_in);
        put_text(entry, "date", line->date);
        put_text(entry, "source", line->source);
        put_text(entry, "included_in", line->included_in);
    }
}

static void describe_rack(json_t *entry, const struct rack *rack)
{
    put_text(entry, "name", rack->name);
    put(entry, "hall", rack->hall);
    put_text(entry, "cooling", cooling_names[rack->model->cooling]);
    put(entry, "nodes", rack->nodes);
    put(entry, "gpus", rack->gpus);
    put(entry, "switches", rack->switches);
    put_draw(entry, "power_w", rack->power, 1);
    put_text(entry, "pdu", rack->pdu ? rack->pdu->label.name : NULL);
    put(entry, "pdus", rack->pdus);
    put_text(entry, "binding_limit", limit_names[rack->tightest]);
}

static void put_racks(json_t *report, const struct site_plan *plan)
{
    const struct rack *fullest = plan_rack(plan, plan->fullest_rack);
    json_t *entry = put_object(report, "fullest_rack"), *peaks = put_object(entry, "peak_flops");
    describe_rack(entry, fullest);
    put_limits(entry, fullest->limits, LIMIT_RACK_POWER);
    for (int precision = 0; precision < PRECISION_COUNT; precision++)
        if (fullest->peak[precision] > 0)
            put(peaks, precision_names[precision], fullest->peak[precision]);

    json_t *racks = put_list(report, "layout");
    for (int i = 0; i < (int)plan->racks->len; i++) {
        describe_rack(entry = add_object(racks), plan_rack(plan, i));
        put_list(entry, "boxes");
    }
    for (int i = 0; i < (int)plan->boxes->len; i++) {
        const struct box *box = plan_box(plan, i);
        entry = add_object(json_object_get(json_array_get(racks, box->rack), "boxes"));
        put_text(entry, "name", box->name);
        put_text(entry, "part", box->part);
        put(entry, "unit", box->bottom);
        put(entry, "height", box->height);
    }
}

static void put_sources(json_t *report, const struct site_plan *plan)
{
    json_t *assumptions = put_list(report, "assumptions");
    for (guint i = 0; i < plan->assumptions->len; i++) {
        const struct assumption *assumption = &g_array_index(plan->assumptions, struct assumption, i);
        json_t *entry = add_object(assumptions);
        put_text(entry, "part", assumption->part);
        put_text(entry, "figure", assumption->figure);
        put_text(entry, "value", assumption->value);
        put_text(entry, "source", assumption->source);
    }
    json_object_set_new(report, "published",
                        plan->published ? json_pack("{ss ss}", "summary", plan->published->summary, "source",
                                                    plan->published->provenance.source)
                                        : json_null());
    json_object_set_new(report, "notes", json_texts(plan->notes));
}

static void put_parameters(json_t *report, const struct settings *settings)
{
    json_t *params = put_object(report, "params");
    for (guint i = 0; i < settings->parameters->len; i++) {
        const struct parameter *parameter = &g_array_index(settings->parameters, struct parameter, i);
        const char *prefix = parameter->scope == SCOPE_SCENARIO ? "scenario." : "platform.";
        g_autofree char *name =
            g_strconcat(json_object_get(params, parameter->name) ? prefix : "", parameter->name, NULL);
        if (parameter->value)
            put_text(params, name, parameter->value);
    }
}

json_t *plan_json(const struct proposal *proposal)
{
    const struct site_plan *plan = proposal->plan;
    json_t *report = json_report("plan");
    put_text(report, "platform", proposal->platform);
    put_parameters(report, proposal->settings);
    put(report, "nodes", plan->nodes);
    put(report, "gpus", plan->gpus);
    put(report, "racks", plan->racks->len);
    json_object_set_new(report, "fits", json_boolean(plan->fits));
    put_text(report, "binding_limit", plan->binding_limit == NO_LIMIT ? NULL : limit_names[plan->binding_limit]);
    put_text(report, "next_size_breaks", plan->next_size_breaks);
    put_limits(report, plan->limits, 0);
    put_network(report, plan);
    put_facility(report, plan);
    put_halls(report, plan);
    put_costs(report, plan, proposal->result);
    put_peaks(report, plan);
    put_planned_service(report, proposal->result);
    put(report, "job_time_s", plan->job_seconds);
    put_interval(report, "job_time_interval_s", result_interval(proposal->result, plan->job_seconds));
    json_object_set_new(report, "may_miss_deadline", json_boolean(may_miss_deadline(proposal->result, &plan->site)));
    json_object_set_new(report, "may_meet_deadline", json_boolean(may_meet_deadline(proposal->result, &plan->site)));
    json_object_set_new(report, "run", proposal->result ? run_json(proposal->result) : json_null());
    put_bill(report, plan);
    put_racks(report, plan);
    put_sources(report, plan);
    return report;
}
