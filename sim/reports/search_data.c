/* A search for other programs. */
#include "sim/reports/csv.h"
#include "sim/reports/points.h"
#include "sim/reports/run.h"
#include "sim/reports/search.h"
#include "sim/reports/search_layouts.h"
#include "sim/studies/words.h"

char *design_verdict(const struct search *search, const struct design *design)
{
    if (design->failure)
        return g_strdup("failed");
    if (design == search->recommended)
        return g_strdup("recommended");
    if (!design->broken)
        return g_strdup(design->unbeaten ? "unbeaten" : "beaten");
    GString *verdict = g_string_new("breaks");
    for (int kind = 0; kind < LIMIT_KINDS; kind++)
        if (limit_exceeded(design->figures.limits[kind]))
            g_string_append_printf(verdict, " %s", limit_names[kind]);
    return g_string_free(verdict, FALSE);
}

static json_t *names_json(char *const *names)
{
    json_t *list = json_array();
    for (char *const *part = names; *part; part++)
        json_array_append_new(list, json_text(*part));
    return list;
}

static json_t *broken_json(const struct design *design)
{
    json_t *broken = json_object();
    for (int kind = 0; kind < LIMIT_KINDS; kind++) {
        struct limit limit = design->figures.limits[kind];
        if (limit_exceeded(limit))
            json_object_set_new(
                broken, limit_names[kind],
                json_pack("{so so}", "used", json_figure(limit.used), "allowed", json_figure(limit.allowed)));
    }
    return broken;
}

/* A sum that leaves out unpriced parts is not given as a cost. */
static double if_priced(const struct design *design, double amount) { return design_priced(design) ? amount : NAN; }

static struct draw known_power(const struct design *design)
{
    return design_powered(design) ? design->figures.power : (struct draw){NAN, NAN, NAN};
}

static double if_all_known(const struct design *design, double amount)
{
    return design_powered(design) ? if_priced(design, amount) : NAN;
}

static void put_intervals(const struct search *search, const struct design *design, json_t *object)
{
    const struct result *result = design_result(search, design);
    if (result)
        put_run_intervals(object, result);
    put_interval(object, "cost_per_run_interval",
                 result_interval(result, if_all_known(design, design->figures.per_run)));
    put_interval(object, "same_work_time_interval_s", result_interval(result, design_score(search, design, GOAL_TIME)));
    put_interval(object, "same_work_cost_interval",
                 result_interval(result, design_score(search, design, GOAL_COST_PER_RUN)));
    json_object_set_new(object, "may_miss_deadline", json_boolean(may_miss_deadline(result, search->site)));
    json_object_set_new(object, "may_meet_deadline", json_boolean(may_meet_deadline(result, search->site)));
}

static json_t *design_json(const struct search *search, const struct design *design)
{
    if (!design)
        return json_null();
    const struct design_figures *figures = &design->figures;
    json_t *object = point_json(search->sweep, design->point);
    put_layouts(search, design, object);
    if (design->failure) {
        json_object_update_new(object, json_pack("{sn so}", "time_s", "error", json_text(design->failure->message)));
        return object;
    }
    json_object_update_new(
        object,
        json_pack("{si si si si so so so so so so s{so so so} sb so}", "nodes", figures->nodes, "gpus", figures->gpus,
                  "racks", figures->racks, "switches", figures->switches, "time_s", json_figure(figures->seconds),
                  "job_time_s", json_figure(figures->job_seconds), "capex",
                  json_figure(if_priced(design, figures->capital)), "ownership",
                  json_figure(if_all_known(design, figures->ownership)), "cost_per_run",
                  json_figure(if_all_known(design, figures->per_run)), "unpriced", names_json(design->unpriced),
                  "power_w", "idle", json_figure(known_power(design).idle), "expected",
                  json_figure(known_power(design).expected), "nameplate", json_figure(known_power(design).nameplate),
                  "fits", design_fits(design), "breaks", broken_json(design)));
    json_object_update_new(object,
                           json_pack("{so so so so}", "unpowered", names_json(design->unpowered), "same_work_time_s",
                                     json_figure(design_score(search, design, GOAL_TIME)), "same_work_cost",
                                     json_figure(design_score(search, design, GOAL_COST_PER_RUN)), "metrics",
                                     metrics_json(design_result(search, design))));
    put_intervals(search, design, object);
    return object;
}

static void put_doubts(const struct search *search, json_t *report)
{
    g_autoptr(GPtrArray) doubts = search_doubts(search);
    json_t *too_close = json_array();
    for (guint i = 0; i < search->too_close->len; i++)
        json_array_append_new(too_close, design_json(search, search->too_close->pdata[i]));
    json_object_update_new(report, json_pack("{so so so}", "doubts", json_texts(doubts), "too_close", too_close, "safe",
                                             design_json(search, search->safe)));
}

json_t *search_json(const struct search *search, const struct settings *given)
{
    json_t *report = json_report("search"), *frontier = json_array(), *others = json_array(), *misses = json_object();
    for (guint i = 0; i < search->frontier->len; i++)
        json_array_append_new(frontier, design_json(search, search->frontier->pdata[i]));
    for (int i = 0; i < search->design_count; i++)
        if (!search->designs[i].unbeaten)
            json_array_append_new(others, design_json(search, &search->designs[i]));
    for (int kind = 0; kind < LIMIT_KINDS; kind++)
        if (search->misses[kind])
            json_object_set_new(misses, limit_names[kind], design_json(search, search->misses[kind]));
    g_autoptr(GPtrArray) notes = search_notes(search, given);
    json_object_update_new(
        report, json_pack("{so ss ss so so so so so so so}", "scenario", json_text(search->sweep->scenario), "goal",
                          goal_names[search->goal], "currency", site_currency(search->site), "recommended",
                          design_json(search, search->recommended), "binding_limit",
                          json_text(search->binding_limit == NO_LIMIT ? NULL : limit_names[search->binding_limit]),
                          "nearest_miss", design_json(search, search->nearest_miss), "misses", misses, "designs",
                          frontier, "others", others, "notes", json_texts(notes)));
    put_doubts(search, report);
    return report;
}

static const char *const column_names[] = {"nodes",        "gpus",       "racks",      "switches",
                                           "time_s",       "job_time_s", "capex",      "ownership",
                                           "cost_per_run", "idle_w",     "expected_w", "nameplate_w"};
enum { COLUMNS = G_N_ELEMENTS(column_names) };

static void write_row(const struct search *search, const struct design *design, GString *csv)
{
    const struct design_figures *figures = &design->figures;
    const double values[COLUMNS] = {figures->nodes,
                                    figures->gpus,
                                    figures->racks,
                                    figures->switches,
                                    figures->seconds,
                                    figures->job_seconds,
                                    if_priced(design, figures->capital),
                                    if_all_known(design, figures->ownership),
                                    if_all_known(design, figures->per_run),
                                    known_power(design).idle,
                                    known_power(design).expected,
                                    known_power(design).nameplate};
    csv_axis_values(search->sweep, design->point, csv);
    for (int i = 0; i < COLUMNS; i++)
        if (!has_axis(search->sweep, column_names[i]))
            csv_number(csv, design->failure ? NAN : values[i]);
    g_autofree char *verdict = design_verdict(search, design);
    g_autofree char *unpriced = design->failure ? NULL : g_strjoinv(" ", design->unpriced);
    g_autofree char *reason = design->failure ? failure_summary(design->failure) : NULL;
    csv_text(csv, site_currency(search->site));
    csv_text(csv, unpriced);
    csv_text(csv, verdict);
    csv_text(csv, reason);
    csv_number(csv, design->failure ? NAN : design_score(search, design, GOAL_TIME));
    csv_number(csv, design->failure ? NAN : design_score(search, design, GOAL_COST_PER_RUN));
    const struct result *result = design->failure ? NULL : design_result(search, design);
    csv_interval(csv, result_interval(result, figures->seconds));
    csv_interval(csv, result_interval(result, figures->job_seconds));
    csv_interval(csv, result_interval(result, if_all_known(design, figures->per_run)));
    g_autofree char *layout = words_text(ranking_best(design_ranking(search, design)));
    csv_text(csv, layout);
    csv_end_row(csv);
}

char *search_csv(const struct search *search)
{
    GString *csv = g_string_new(NULL);
    csv_axis_names(search->sweep, csv);
    for (int i = 0; i < COLUMNS; i++)
        if (!has_axis(search->sweep, column_names[i]))
            csv_text(csv, column_names[i]);
    g_string_append(csv, "currency,unpriced,verdict,error,same_work_time_s,same_work_cost,"
                         "time_low_s,time_high_s,job_time_low_s,job_time_high_s,cost_per_run_low,cost_per_run_high,"
                         "layout\n");
    for (int i = 0; i < search->design_count; i++)
        write_row(search, &search->designs[i], csv);
    return csv_finish(csv);
}
