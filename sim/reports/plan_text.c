#include "sim/reports/assumed.h"
#include "sim/reports/interval.h"
#include "sim/reports/plan.h"
#include "sim/reports/run.h"
#include "sim/reports/service.h"
#include "sim/reports/table.h"

enum { SHOWN_ASSUMPTIONS = 6 };

#define WATTS(value) quantity_text(value, POWER).text
#define MONEY(plan, amount) money_text(amount, (plan)->currency).text
#define BTU_PER_WATT_HOUR 3.412142

/* "1 rack", "1,024 racks". */
static struct quantity_text counted(double count, const char *one, const char *many)
{
    struct quantity_text result;
    g_snprintf(result.text, sizeof result.text, "%s %s", grouped_text(count).text, count == 1 ? one : many);
    return result;
}
#define COUNTED(count, noun) counted(count, noun, noun "s").text

/* Before any sum that leaves out some parts, for want of their prices or of their power. */
static const char *at_least(guint left_out) { return left_out > 0 ? "at least " : ""; }

static struct interval_text job_interval_text(const struct proposal *proposal)
{
    return interval_text(result_interval(proposal->result, proposal->plan->job_seconds), DURATION);
}

char *plan_deadline_doubt(const struct proposal *proposal)
{
    const struct site_terms *site = &proposal->plan->site;
    bool may_miss = may_miss_deadline(proposal->result, site);
    if (!may_miss && !may_meet_deadline(proposal->result, site))
        return NULL;
    return g_strdup_printf("It may %s the deadline of %s, which lies within the 90 %% interval of its time, %s.",
                           may_miss ? "miss" : "yet meet", quantity_text(site->deadline, DURATION).text,
                           job_interval_text(proposal).text);
}

static void write_heading(const struct proposal *proposal, GString *text)
{
    const struct site_plan *plan = proposal->plan;
    g_autoptr(GString) line = g_string_new("Plan for ");
    if (proposal->result)
        g_string_append_printf(line, "%s on ", proposal->result->scenario);
    g_string_append_printf(line, "%s: %s, %s", proposal->platform, COUNTED(plan->nodes, "node"),
                           COUNTED(plan->gpus, "GPU"));
    text_paragraph(text, 0, line->str);
    if (plan->next_size_breaks) {
        g_string_printf(line, "No more fit: %s.", plan->next_size_breaks);
        text_paragraph(text, 0, line->str);
    }
    for (int kind = 0; kind < LIMIT_KINDS; kind++)
        if (limit_exceeded(plan->limits[kind])) {
            g_autofree char *complaint = limit_complaint(plan, kind);
            g_string_printf(line, "IT DOES NOT FIT: %s.", complaint);
            text_paragraph(text, 0, line->str);
        }
    g_autofree char *doubt = plan_deadline_doubt(proposal);
    if (doubt)
        text_paragraph(text, 0, doubt);
}

static void add_fabric(const struct fabric_totals *fabric, int halls, struct table *table)
{
    g_autoptr(GString) line = g_string_new(fabric->topology);
    if (fabric->dims.count)
        g_string_append_printf(line, " %s", shape_text(&fabric->dims).text);
    if (fabric->planes > 1)
        g_string_append_printf(line, " in %d planes", fabric->planes);
    const int switches[] = {fabric->leaves, fabric->spines, fabric->cores},
              cables[] = {fabric->node_cables, fabric->leaf_cables, fabric->spine_cables};
    static const char *const tiers[] = {"leaf", "spine", "core"};
    for (int tier = 0; tier < 3 && switches[tier] > 0; tier++)
        g_string_append_printf(line, "%s %s %s", tier ? "," : ":", grouped_text(switches[tier]).text, tiers[tier]);
    for (int tier = 0; tier < 3 && (tier == 0 || cables[tier] > 0); tier++)
        g_string_append_printf(line, "%s %s", tier ? " +" : "; cables", grouped_text(cables[tier]).text);
    table_row(table, "%s\t%s", fabric->name, line->str);
    g_autofree char *links = fabric->long_links.count ? long_links_text(fabric->long_links, halls) : NULL;
    if (links)
        table_row(table, "\t%s", links);
}

static void write_summary(const struct proposal *proposal, GString *text)
{
    const struct site_plan *plan = proposal->plan;
    owned(table) table = table_new("ll");
    g_autofree char *floor = plan->hall_count > 1 ? g_strdup_printf("%d halls, %s apart", plan->hall_count,
                                                                    quantity_text(plan->hall_distance, LENGTH).text)
                                                  : g_strdup_printf("%s, on %.1f x %.1f m", COUNTED(plan->rows, "row"),
                                                                    plan->floor_length, plan->floor_width);
    table_row(table, "racks\t%s%s in %s; %s; %s", at_least(plan->unpowered->len), grouped_text(plan->racks->len).text,
              floor, quantity_text(plan->weight, MASS).text, COUNTED(plan->pdus, "PDU"));
    for (guint i = 0; i < plan->fabrics->len; i++)
        add_fabric(&g_array_index(plan->fabrics, struct fabric_totals, i), plan->hall_count, table);
    if (plan->cables->len > 0)
        table_row(table, "cables\t%s copper and %s optical; %s in %s, the longest %g m",
                  grouped_text((int)plan->cables->len - plan->optical_cables).text,
                  grouped_text(plan->optical_cables).text, quantity_text(plan->cable_length, LENGTH).text,
                  plan->hall_count > 1 ? "the halls" : "all", plan->longest_cable);
    table_row(table, "capital\t%s%s", at_least(plan->unpriced->len), MONEY(plan, plan->costs.capital));
    if (!isnan(plan->job_seconds))
        table_row(table, "one run\t%s%s", quantity_text(plan->job_seconds, DURATION).text,
                  in_named_brackets(job_interval_text(proposal)).text);
    g_string_append_c(text, '\n');
    table_write(table, NULL, text);
}

static void write_service(const struct result *result, GString *text)
{
    if (!result || !is_service(result->service))
        return;
    owned(table) table = table_new("ll");
    const char *const names[] = {result->service.latency, result->service.throughput};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *title = metric_title(names[i]), *value = metric_cell(result, names[i]);
        table_row(table, "%s\t%s", title, value);
    }
    struct service_level level = service_level_of(result);
    if (!isnan(level.target_use))
        table_row(table, "targets\t%s%s%s", target_use_text(level.target_use).text, level.binding_target ? ": " : "",
                  level.binding_target ? level.binding_target : "");
    g_autofree char *doubt = service_doubt_text(result);
    if (doubt)
        table_row(table, "90 %% interval\t%s", doubt);
    table_write(table, "Service", text);
}

static void write_halls(const struct site_plan *plan, GString *text)
{
    if (plan->hall_count == 1)
        return;
    owned(table) table = table_new("lrrrrrrr");
    const char *bound = at_least(plan->unpowered->len);
    table_row(table, "\tnodes\tGPUs\tswitches\tracks\tfloor\texpected\tnameplate");
    for (int i = 0; i < plan->hall_count; i++) {
        const struct hall_totals *hall = &plan->halls[i];
        table_row(table, "hall%d\t%s\t%s\t%s\t%s\t%.1f x %.1f m\t%s%s\t%s%s", i, grouped_text(hall->nodes).text,
                  grouped_text(hall->gpus).text, grouped_text(hall->switches).text, grouped_text(hall->racks).text,
                  hall->floor_length, hall->floor_width, bound, WATTS(hall->power.expected * plan->site.pue), bound,
                  WATTS(hall->power.nameplate * plan->site.pue));
    }
    g_autofree char *title = g_strdup_printf("Halls, with their power at PUE %g", plan->site.pue);
    table_write(table, title, text);
}

static void add_limit(const struct site_plan *plan, enum limit_kind kind, struct limit limit, bool binds,
                      struct table *table)
{
    const char *verdict = binds ? "binds" : "";
    bool is_power = kind == LIMIT_SITE_POWER || kind == LIMIT_RACK_POWER || kind == LIMIT_RACK_COOLING;
    guint left_out = is_power || kind == LIMIT_RACKS ? plan->unpowered->len : 0;
    if (isfinite(limit.allowed) && !isnan(limit.used) && kind != LIMIT_TARGETS) /* those stand with the service */
        table_row(table, "%s\t%s%s\tof\t%s\t%s", limit_names[kind],
                  at_least(kind == LIMIT_BUDGET ? plan->unpriced->len : left_out),
                  limit_text(plan->currency, kind, limit.used).text,
                  limit_text(plan->currency, kind, limit.allowed).text, limit_exceeded(limit) ? "exceeded" : verdict);
}

static void write_limits(const struct site_plan *plan, GString *text)
{
    owned(table) site = table_new("lrlrl");
    for (int kind = 0; kind < LIMIT_RACK_POWER; kind++)
        add_limit(plan, kind, plan->limits[kind], kind == plan->binding_limit, site);
    table_write(site, plan->hall_count > 1 ? "Limits of the site, for all halls together" : "Limits of the site", text);

    const struct rack *rack = plan_rack(plan, plan->fullest_rack);
    owned(table) limits = table_new("lrlrl");
    for (int kind = LIMIT_RACK_POWER; kind < LIMIT_COOLING; kind++)
        add_limit(plan, kind, rack->limits[kind], kind == rack->tightest, limits);
    g_autoptr(GString) title = g_string_new(NULL);
    g_string_printf(title, "Fullest rack: %s", COUNTED(rack->nodes, "node"));
    if (rack->switches > 0)
        g_string_append_printf(title, " and %s", counted(rack->switches, "switch", "switches").text);
    g_string_append_printf(title, ", %s-cooled", cooling_names[rack->model->cooling]);
    if (rack->pdu)
        g_string_append_printf(title, ", on %s of %s (pdu_redundancy=%s)", COUNTED(rack->pdus, "PDU"),
                               WATTS(rack->pdu->power), redundancy_names[plan->site.pdu_redundancy]);
    table_write(limits, title->str, text);
}

static void add_draw(const struct site_plan *plan, const char *name, struct draw draw, double factor,
                     struct table *table)
{
    const char *bound = at_least(plan->unpowered->len);
    table_row(table, "%s\t%s%s\t%s%s\t%s%s", name, bound, WATTS(draw.idle * factor), bound,
              WATTS(draw.expected * factor), bound, WATTS(draw.nameplate * factor));
}

static void write_power(const struct proposal *proposal, GString *text)
{
    const struct site_plan *plan = proposal->plan;
    owned(table) table = table_new("lrrr");
    g_autofree char *site = g_strdup_printf("site, at PUE %g", plan->site.pue);
    table_row(table, "\tidle\texpected\tnameplate");
    add_draw(plan, "fullest rack", plan_rack(plan, plan->fullest_rack)->power, 1, table);
    add_draw(plan, "cluster", plan->power, 1, table);
    add_draw(plan, site, plan->power, plan->site.pue, table);
    g_autofree char *title = g_strdup_printf("Power, at %s load of %.0f %%",
                                             proposal->result ? "the simulated" : "an assumed", 100 * plan->load);
    table_write(table, title, text);
    g_string_append_printf(text, "  Heat: %s%s to air (%s BTU/h)", at_least(plan->unpowered->len),
                           WATTS(air_heat(plan)), grouped_text(air_heat(plan) * BTU_PER_WATT_HOUR).text);
    if (plan->liquid_heat > 0)
        g_string_append_printf(text, " and %s to liquid", WATTS(plan->liquid_heat));
    g_string_append(text, ".\n");
}

/* Cables are summed in one row: a large floor has dozens of kinds and lengths. What joins the halls is not. */
static void write_bill(const struct site_plan *plan, GString *text)
{
    owned(table) table = table_new("rllrrl");
    double cabling = 0;
    bool cabling_assumed = false;
    for (guint i = 0; i < plan->bill->len; i++) {
        const struct bill_line *line = plan_line(plan, i);
        struct quantity_text quantity = grouped_text(line->quantity);
        if (isnan(line->unit_price) || line->included_in) {
            table_row(table, "%s\t%s\t%s\t\t%s", quantity.text, line->part, line->description, price_origin(line));
        } else if (g_str_equal(line->category, "cabling")) {
            cabling += line->quantity * line->unit_price;
            cabling_assumed |= line->assumed;
        } else {
            table_row(table, "%s\t%s\t%s\t%s\t%s\t%s", quantity.text, line->part, line->description,
                      grouped_text(line->unit_price).text, grouped_text(line->quantity * line->unit_price).text,
                      line->assumed ? "*" : "");
        }
    }
    if (cabling > 0)
        table_row(table, "\tcabling\twith its transceivers\t\t%s\t%s", grouped_text(cabling).text,
                  cabling_assumed ? "*" : "");
    g_autofree char *title = g_strdup_printf("Bill of materials, in %s", plan->currency);
    table_write(table, title, text);
    if (plan->costs.assumed > 0)
        g_string_append(text, "  * An assumed price.\n");
}

static void add_cost(const struct site_plan *plan, const char *name, double amount, guint left_out, const char *remark,
                     struct table *table)
{
    if (amount > 0)
        table_row(table, "%s\t%s%s\t%s", name, at_least(left_out), MONEY(plan, amount), remark);
}

static void add_run_costs(const struct proposal *proposal, struct table *table)
{
    const struct site_plan *plan = proposal->plan;
    struct interval whole = result_interval(proposal->result, plan->costs.per_run),
                    energy = result_interval(proposal->result, plan->costs.energy_per_run);
    g_autofree char *remark = g_strdup_printf("of which energy %s", MONEY(plan, plan->costs.energy_per_run));
    add_cost(plan, "one run", plan->costs.per_run, plan->unpriced->len + plan->unpowered->len, remark, table);
    if (!(whole.high > 0))
        return;
    g_autofree char *ends = g_strdup_printf("%s; energy %s", money_interval_text(whole, plan->currency).text,
                                            money_interval_text(energy, plan->currency).text);
    table_row(table, "  90 %% interval\t");
    table_remark(table, at_least(plan->unpriced->len + plan->unpowered->len), ends);
}

static void add_cost_per_million(const struct site_plan *plan, struct table *table)
{
    g_autofree char *name = g_strconcat("a million ", plan->work_unit, NULL);
    add_cost(plan, name, plan->costs.per_million, plan->unpriced->len + plan->unpowered->len, "", table);
}

static void write_costs(const struct proposal *proposal, GString *text)
{
    const struct site_plan *plan = proposal->plan;
    const struct costs *costs = &plan->costs;
    owned(table) table = table_new("lrl");
    guint unpriced = plan->unpriced->len, unpowered = plan->unpowered->len;
    add_cost(plan, "capital", costs->capital, unpriced, "", table);
    table_row(table, "energy\t%s%s\t%s kWh a year at %s", at_least(unpowered), MONEY(plan, costs->energy),
              grouped_text(costs->yearly_joules / KILOWATT_HOUR).text, MONEY(plan, costs->energy_price));
    add_cost(plan, "hosting", costs->hosting, unpowered, "", table);
    add_cost(plan, "maintenance", costs->maintenance, unpriced, "", table);
    add_cost(plan, "ownership", costs->ownership, unpriced + unpowered, "", table);
    add_cost(plan, "a GPU-hour", costs->per_gpu_hour, unpriced + unpowered, "", table);
    add_cost(plan, "a useful GPU-hour", costs->per_useful_gpu_hour, unpriced + unpowered, "in which the GPU computes",
             table);
    add_run_costs(proposal, table);
    add_cost_per_million(plan, table);
    g_autofree char *title = g_strdup_printf("Cost over %g year%s, in use %g %% of the time", plan->site.years,
                                             plan->site.years == 1 ? "" : "s", 100 * plan->site.utilization);
    table_write(table, title, text);
    if (interval_exists(result_interval(proposal->result, costs->per_run)))
        text_paragraph(text, 2, PRICES_HAVE_NO_INTERVAL);
}

static void write_peaks(const struct site_plan *plan, GString *text)
{
    owned(table) table = table_new("lrrrr");
    for (int precision = 0, rows = 0; precision < PRECISION_COUNT; precision++) {
        if (!(plan->peak[precision] > 0) || isinf(plan->peak[precision]))
            continue;
        if (rows++ == 0)
            table_row(table, "\tcluster\tfullest rack\tcapital a TFLOPS\tGFLOPS/W, expected");
        table_row(table, "%s\t%s\t%s\t%s%s\t%s%s", precision_names[precision],
                  quantity_text(plan->peak[precision], FLOP_RATE).text,
                  quantity_text(plan_rack(plan, plan->fullest_rack)->peak[precision], FLOP_RATE).text,
                  at_least(plan->unpriced->len), MONEY(plan, capital_per_teraflop(plan, precision)),
                  plan->unpowered->len > 0 ? "at most " : "",
                  quantity_text(gigaflops_per_watt(plan, precision), NUMBER).text);
    }
    table_write(table, "Peak", text);
    if (!plan->published)
        return;
    g_autofree char *published =
        g_strdup_printf("Published (%s): %s.", plan->published->provenance.source, plan->published->summary);
    text_paragraph(text, 2, published);
}

static char *assumed_housing_text(const struct site_plan *plan)
{
    if (plan->assumptions->len == 0)
        return NULL;
    GString *line = g_string_new("Height, weight and power rest on assumed figures of ");
    const char *last = NULL;
    int parts = 0;
    for (guint i = 0; i < plan->assumptions->len; i++) {
        const char *part = g_array_index(plan->assumptions, struct assumption, i).part;
        if (part != last && parts++ < SHOWN_ASSUMPTIONS)
            g_string_append_printf(line, "%s%s", last ? ", " : "", part);
        last = part;
    }
    if (parts > SHOWN_ASSUMPTIONS)
        g_string_append_printf(line, " and %d more", parts - SHOWN_ASSUMPTIONS);
    return g_string_free(g_string_append(line, ". --json lists them with their sources."), FALSE);
}

static void write_assumptions(const struct proposal *proposal, GString *text)
{
    char *sentences[] = {assumed_capital_text(&proposal->plan->costs),
                         proposal->result ? assumed_time_text(proposal->result) : NULL,
                         assumed_housing_text(proposal->plan)};
    if (sentences[0] || sentences[1] || sentences[2])
        g_string_append_c(text, '\n');
    for (size_t i = 0; i < G_N_ELEMENTS(sentences); i++) {
        if (sentences[i])
            text_paragraph(text, 0, sentences[i]);
        g_free(sentences[i]);
    }
}

static void write_note(const char *note, GString *text)
{
    g_autofree char *line = g_strconcat("Note: ", note, NULL);
    text_paragraph(text, 0, line);
}

static void write_notes(const struct proposal *proposal, GString *text)
{
    GPtrArray *own = proposal->plan->notes, *of_run = proposal->result ? proposal->result->notes : NULL;
    for (guint i = 0; i < own->len; i++)
        write_note(own->pdata[i], text);
    for (guint i = 0; of_run && i < of_run->len; i++)
        if (!g_ptr_array_find_with_equal_func(own, of_run->pdata[i], g_str_equal, NULL))
            write_note(of_run->pdata[i], text);
}

char *plan_text(const struct proposal *proposal)
{
    GString *text = g_string_new(NULL);
    write_heading(proposal, text);
    write_summary(proposal, text);
    write_service(proposal->result, text);
    write_halls(proposal->plan, text);
    write_limits(proposal->plan, text);
    write_power(proposal, text);
    write_bill(proposal->plan, text);
    write_costs(proposal, text);
    write_peaks(proposal->plan, text);
    write_assumptions(proposal, text);
    write_notes(proposal, text);
    return g_string_free(text, FALSE);
}
