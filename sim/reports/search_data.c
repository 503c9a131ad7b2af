/* A search for other programs. */
#include "sim/reports/csv.h"
#include "sim/reports/points.h"
#include "sim/reports/run.h"
#include "sim/reports/search.h"
#include "sim/reports/search_layouts.h"
#include "sim/reports/service.h"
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

static void put_times(const struct search *search, const struct design *design, json_t *object)
{
    const struct design_figures *figures = &design->figures;
    json_object_update_new(object, json_pack("{so so so so so}", "time_s", json_figure(figures->seconds), "job_time_s",
                                             json_figure(figures->job_seconds), "cost_per_run",
                                             json_figure(if_all_known(design, figures->per_run)), "same_work_time_s",
                                             json_figure(design_score(search, design, GOAL_TIME)), "same_work_cost",
                                             json_figure(design_score(search, design, GOAL_COST_PER_RUN))));
    put_intervals(search, design, object);
}

void put_standing(const struct design *design, const struct result *result, json_t *object)
{
    json_object_update_new(
        object, json_pack("{so so sb so so}", "capex", json_figure(if_priced(design, design->figures.capital)),
                          "cost_per_million", json_figure(if_all_known(design, design->figures.per_million)), "fits",
                          design_fits(design), "breaks", broken_json(design), "metrics", metrics_json(result)));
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
    const struct result *result = design_result(search, design);
    json_object_update_new(object, json_pack("{si si si si}", "nodes", figures->nodes, "gpus", figures->gpus, "racks",
                                             figures->racks, "switches", figures->switches));
    if (search_is_for_service(search))
        put_service_level(object, result);
    else
        put_times(search, design, object);
    json_object_update_new(object, json_pack("{so so so s{so so so}}", "ownership",
                                             json_figure(if_all_known(design, figures->ownership)), "unpriced",
                                             names_json(design->unpriced), "unpowered", names_json(design->unpowered),
                                             "power_w", "idle", json_figure(known_power(design).idle), "expected",
                                             json_figure(known_power(design).expected), "nameplate",
                                             json_figure(known_power(design).nameplate)));
    put_standing(design, result, object);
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
                          goal_names(search->sweep)[search->goal], "currency", site_currency(search->site),
                          "recommended", design_json(search, search->recommended), "binding_limit",
                          json_text(search->binding_limit == NO_LIMIT ? NULL : limit_names[search->binding_limit]),
                          "nearest_miss", design_json(search, search->nearest_miss), "misses", misses, "designs",
                          frontier, "others", others, "notes", json_texts(notes)));
    put_doubts(search, report);
    put_service(report, search->sweep);
    return report;
}

/* The figures of a row, and which kind of scenario has each. */
static const struct {
    const char *name;
    enum { OF_ANY, OF_JOB, OF_SERVICE } kind;
} columns[] = {{"nodes"},
               {"gpus"},
               {"racks"},
               {"switches"},
               {"time_s", OF_JOB},
               {"job_time_s", OF_JOB},
               {"latency_s", OF_SERVICE},
               {"throughput", OF_SERVICE},
               {"target_use", OF_SERVICE},
               {"capex"},
               {"ownership"},
               {"cost_per_run", OF_JOB},
               {"cost_per_million", OF_SERVICE},
               {"idle_w"},
               {"expected_w"},
               {"nameplate_w"}};
enum { COLUMNS = G_N_ELEMENTS(columns) };

static bool has_column(const struct search *search, int index)
{
    return columns[index].kind != (search_is_for_service(search) ? OF_JOB : OF_SERVICE) &&
           !has_axis(search->sweep, columns[index].name);
}

static void write_times(const struct search *search, const struct design *design, GString *csv)
{
    const struct design_figures *figures = &design->figures;
    csv_number(csv, design->failure ? NAN : design_score(search, design, GOAL_TIME));
    csv_number(csv, design->failure ? NAN : design_score(search, design, GOAL_COST_PER_RUN));
    const struct result *result = design->failure ? NULL : design_result(search, design);
    csv_interval(csv, result_interval(result, figures->seconds));
    csv_interval(csv, result_interval(result, figures->job_seconds));
    csv_interval(csv, result_interval(result, if_all_known(design, figures->per_run)));
}

static void write_row(const struct search *search, const struct design *design, GString *csv)
{
    const struct design_figures *figures = &design->figures;
    struct service_level level = service_level_of(design_result(search, design));
    const double values[COLUMNS] = {figures->nodes,
                                    figures->gpus,
                                    figures->racks,
                                    figures->switches,
                                    figures->seconds,
                                    figures->job_seconds,
                                    level.latency,
                                    level.throughput,
                                    level.target_use,
                                    if_priced(design, figures->capital),
                                    if_all_known(design, figures->ownership),
                                    if_all_known(design, figures->per_run),
                                    if_all_known(design, figures->per_million),
                                    known_power(design).idle,
                                    known_power(design).expected,
                                    known_power(design).nameplate};
    csv_axis_values(search->sweep, design->point, csv);
    for (int i = 0; i < COLUMNS; i++)
        if (has_column(search, i))
            csv_number(csv, design->failure ? NAN : values[i]);
    g_autofree char *verdict = design_verdict(search, design);
    g_autofree char *unpriced = design->failure ? NULL : g_strjoinv(" ", design->unpriced);
    g_autofree char *reason = design->failure ? failure_summary(design->failure) : NULL;
    csv_text(csv, site_currency(search->site));
    csv_text(csv, unpriced);
    csv_text(csv, verdict);
    csv_text(csv, reason);
    if (!search_is_for_service(search))
        write_times(search, design, csv);
    g_autofree char *layout = words_text(ranking_best(design_ranking(search, design)));
    csv_text(csv, layout);
    csv_end_row(csv);
}

char *search_csv(const struct search *search)
{
    GString *csv = g_string_new(NULL);
    csv_axis_names(search->sweep, csv);
    for (int i = 0; i < COLUMNS; i++)
        if (has_column(search, i))
            csv_text(csv, columns[i].name);
    g_string_append(csv, "currency,unpriced,verdict,error,");
    if (!search_is_for_service(search))
        g_string_append(csv, "same_work_time_s,same_work_cost,time_low_s,time_high_s,job_time_low_s,job_time_high_s,"
                             "cost_per_run_low,cost_per_run_high,");
    g_string_append(csv, "layout\n");
    for (int i = 0; i < search->design_count; i++)
        write_row(search, &search->designs[i], csv);
    return csv_finish(csv);
}
