#include "models/cluster/power.h"
#include "models/racks/planning.h"

const char *const limit_names[] = {"site_power",  "budget",         "racks",      "deadline",
                                   "targets",     "rack_power",     "rack_units", "rack_cooling",
                                   "rack_weight", "nodes_per_rack", "cooling",    NULL};

double limit_share(struct limit limit) { return limit.used > 0 ? limit.used / limit.allowed : 0; }

/* Four times 10.2 kW must fit 40.8 kW, whatever the rounding. */
bool limit_exceeded(struct limit limit) { return limit_share(limit) > 1 + 1e-9; }

static bool is_late(double seconds, const struct site_terms *site)
{
    return limit_exceeded((struct limit){seconds, site->deadline});
}

bool may_miss_deadline(const struct result *result, const struct site_terms *site)
{
    double seconds = result ? result_job_seconds(result) : NAN;
    return !is_late(seconds, site) && is_late(result_interval(result, seconds).high, site);
}

bool may_meet_deadline(const struct result *result, const struct site_terms *site)
{
    double seconds = result ? result_job_seconds(result) : NAN;
    struct interval interval = result_interval(result, seconds);
    return interval_exists(interval) && is_late(seconds, site) && !is_late(interval.low, site);
}

struct quantity_text limit_text(const char *currency, enum limit_kind kind, double value)
{
    static const enum dimension dimensions[LIMIT_KINDS] = {
        [LIMIT_SITE_POWER] = POWER,   [LIMIT_DEADLINE] = DURATION, [LIMIT_RACK_POWER] = POWER,
        [LIMIT_RACK_COOLING] = POWER, [LIMIT_RACK_WEIGHT] = MASS,  [LIMIT_TARGETS] = FRACTION,
    };
    if (kind == LIMIT_BUDGET && isfinite(value))
        return money_text(value, currency);
    struct quantity_text text = quantity_text(value, dimensions[kind]);
    if (kind == LIMIT_RACK_UNITS)
        g_strlcat(text.text, " U", sizeof text.text);
    return text;
}

/* A rack breaks a limit only with a single box in it, or with nodes that need liquid. */
static const struct box *box_that_breaks(const struct site_plan *plan, enum limit_kind kind)
{
    int i = 0;
    while (limit_share(plan_rack(plan, plan_box(plan, i)->rack)->limits[kind]) != limit_share(plan->limits[kind]))
        i++;
    return plan_box(plan, i);
}

char *limit_complaint(const struct site_plan *plan, enum limit_kind kind)
{
    struct quantity_text allowed = limit_text(plan->currency, kind, plan->limits[kind].allowed);
    struct quantity_text used = limit_text(plan->currency, kind, plan->limits[kind].used);
    if (g_str_equal(allowed.text, used.text)) {
        used = limit_text(plan->currency, kind, plan->limits[kind].used - plan->limits[kind].allowed);
        g_strlcat(used.text, " more", sizeof used.text);
    }
    if (kind == LIMIT_TARGETS)
        return plan->service.binding_target
                   ? g_strdup(plan->service.binding_target)
                   : g_strdup_printf("the targets are missed by %s",
                                     quantity_text(plan->service.target_use - 1, FRACTION).text);
    if (kind == LIMIT_COOLING)
        return g_strdup_printf("cooling is air, and '%s' needs cooling=liquid", box_that_breaks(plan, kind)->part);
    if (kind >= LIMIT_RACK_POWER)
        return g_strdup_printf("%s is %s, and a rack with only one '%s' in it needs %s", limit_names[kind],
                               allowed.text, box_that_breaks(plan, kind)->part, used.text);
    return g_strdup_printf("%s is %s, and %d %s %s", limit_names[kind], allowed.text, plan->nodes,
                           plan->nodes == 1 ? "node needs" : "nodes need", used.text);
}

void plan_note(struct site_plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(plan->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void gather_limits(struct site_plan *plan)
{
    const struct site_terms *site = &plan->site;
    double power = site->power_basis == BASIS_EXPECTED ? plan->power.expected : plan->power.nameplate;
    plan->limits[LIMIT_SITE_POWER] = (struct limit){power * site->pue, site->site_power};
    plan->limits[LIMIT_BUDGET].used = plan->costs.capital;
    plan->limits[LIMIT_RACKS] = (struct limit){plan->racks->len, site->racks};
    plan->limits[LIMIT_DEADLINE] = (struct limit){plan->job_seconds, site->deadline};
    plan->limits[LIMIT_TARGETS] =
        (struct limit){plan->service.target_use, isnan(plan->service.target_use) ? INFINITY : 1};
    for (int kind = LIMIT_RACK_POWER; kind < LIMIT_KINDS; kind++) {
        plan->limits[kind] = plan_rack(plan, plan->fullest_rack)->limits[kind];
        for (int i = 0; i < (int)plan->racks->len; i++)
            if (limit_exceeded(plan_rack(plan, i)->limits[kind]) &&
                limit_share(plan_rack(plan, i)->limits[kind]) > limit_share(plan->limits[kind]))
                plan->limits[kind] = plan_rack(plan, i)->limits[kind];
    }
}

static void judge_limits(struct site_plan *plan)
{
    double nearest = 0;
    plan->fits = true;
    plan->binding_limit = NO_LIMIT;
    for (int kind = 0; kind < LIMIT_KINDS; kind++) {
        struct limit limit = plan->limits[kind];
        plan->fits = plan->fits && !limit_exceeded(limit);
        if ((kind < LIMIT_RACK_POWER || limit_exceeded(limit)) && limit_share(limit) > nearest) {
            nearest = limit_share(limit);
            plan->binding_limit = kind;
        }
    }
}

static void list_assumptions(struct site_plan *plan, const struct cluster *cluster)
{
    g_autoptr(GArray) uses = cluster_used_parts(cluster);
    for (guint i = 0; i < uses->len; i++) {
        const struct part *part = g_array_index(uses, struct part_use, i).part;
        for (const struct field *field = part_fields(part->kind); field->name; field++) {
            const struct provenance *provenance = part_provenance(part, field);
            if (provenance->origin != ORIGIN_ASSUMED || !(field->bears_on & (ON_PLAN | ON_ENERGY)))
                continue;
            struct quantity_text value = quantity_text(*(double *)part_figure(part, field), field->dimension);
            struct assumption assumption = {part->name, field->name, g_intern_string(value.text), provenance->source};
            g_array_append_val(plan->assumptions, assumption);
        }
    }
}

static void note_missing_figures(struct site_plan *plan)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < (int)plan->boxes->len; i++) {
        const struct box *box = plan_box(plan, i);
        if (box->weight == 0 && g_hash_table_add(seen, (char *)box->part))
            plan_note(plan, "the platform gives '%s' no weight; it is racked as %d U and %s", box->part, box->height,
                      quantity_text(box->power.nameplate, POWER).text);
    }
}

/* The name of a site limit that needs power figures, or NULL. `racks` does, as power decides how full a rack is. */
static const char *limit_on_power(const struct site_terms *site)
{
    if (isfinite(site->site_power))
        return limit_names[LIMIT_SITE_POWER];
    return isfinite(site->racks) ? limit_names[LIMIT_RACKS] : NULL;
}

bool plan_check_sizable(const struct site_plan *plan, GError **error)
{
    if (plan->unpriced->len > 0 && isfinite(plan->site.budget.amount))
        return bad_input(error,
                         "a budget cannot size a cluster while '%s' is unpriced; add it to prices=FILE, or give nodes",
                         (char *)plan->unpriced->pdata[0]);
    g_autofree char *names = quoted_names(plan->unpowered);
    return plan->unpowered->len == 0 || !limit_on_power(&plan->site) ||
           bad_input(error,
                     "%s cannot size a cluster with no power figure for %s; state busy_power for a GPU or CPU and "
                     "power for any other part, or give nodes",
                     limit_on_power(&plan->site), names);
}

bool site_check_service(const struct site_terms *site, struct service service, GError **error)
{
    return !is_service(service) || isinf(site->deadline) ||
           bad_input(error, "a service never ends, so it has no deadline; give it targets, which --help lists among "
                            "its parameters");
}

static struct site_plan *empty_plan(const struct cluster *cluster, const struct site_terms *site)
{
    struct site_plan *plan = g_new(struct site_plan, 1);
    *plan = (struct site_plan){.site = *site,
                               .nodes = cluster->node_count,
                               .gpus = cluster->gpu_count,
                               .hall_count = cluster->halls.count,
                               .hall_distance = cluster->halls.count > 1 ? cluster->halls.distance : 0,
                               .boxes = g_array_new(FALSE, FALSE, sizeof(struct box)),
                               .racks = g_array_new(FALSE, FALSE, sizeof(struct rack)),
                               .cables = g_array_new(FALSE, FALSE, sizeof(struct laid_cable)),
                               .bill = g_array_new(FALSE, FALSE, sizeof(struct bill_line)),
                               .fabrics = g_array_new(FALSE, FALSE, sizeof(struct fabric_totals)),
                               .currency = site_currency(site),
                               .unpriced = g_ptr_array_new(),
                               .unpowered = unpowered_parts(cluster),
                               .assumptions = g_array_new(FALSE, FALSE, sizeof(struct assumption)),
                               .notes = g_ptr_array_new_with_free_func(g_free),
                               .names = g_string_chunk_new(4096)};
    return plan;
}

static bool take_steps(struct planning *planning, GError **error)
{
    make_boxes(planning);
    fill_racks(planning);
    lay_out_floor(planning);
    if (!lay_cables(planning, error))
        return false;
    feed_racks(planning);
    return write_bill(planning, error) && work_out_costs(planning, error);
}

struct site_plan *site_plan_new(const struct cluster *cluster, const struct site_terms *site,
                                const struct result *result, GError **error)
{
    owned(site_plan) plan = empty_plan(cluster, site);
    plan->job_seconds = result && !is_service(result->service) ? result_job_seconds(result) : NAN;
    plan->work_unit = result ? result_work_unit(result) : NULL;
    plan->service = service_level_of(result);
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(struct box_source));
    g_autofree int *box_of_node = g_new0(int, cluster->node_count);
    struct planning planning = {.cluster = cluster,
                                .site = site,
                                .result = result,
                                .plan = plan,
                                .sources = sources,
                                .box_of_node = box_of_node};
    bool planned = take_steps(&planning, error);
    g_hash_table_unref(planning.cable_counts);
    if (!planned)
        return NULL;
    gather_limits(plan);
    judge_limits(plan);
    list_assumptions(plan, cluster);
    note_missing_figures(plan);
    note_missing_power(cluster, plan->unpowered, plan->notes);
    if (plan->unpowered->len > 0 && limit_on_power(site))
        plan_note(plan, "with power figures missing, %s may be exceeded", limit_on_power(site));
    if (!result && isfinite(site->deadline))
        plan_note(plan, "the deadline is not checked, as no scenario was run");
    plan->published = equipment_published(site->equipment, plan_box(plan, 0)->part);
    return g_steal_pointer(&plan);
}

void site_plan_free(struct site_plan *plan)
{
    g_array_unref(plan->boxes);
    g_array_unref(plan->racks);
    g_array_unref(plan->cables);
    g_array_unref(plan->bill);
    for (guint i = 0; i < plan->fabrics->len; i++)
        g_free(g_array_index(plan->fabrics, struct fabric_totals, i).coordinates);
    g_array_unref(plan->fabrics);
    g_ptr_array_unref(plan->unpriced);
    g_ptr_array_unref(plan->unpowered);
    g_array_unref(plan->assumptions);
    g_ptr_array_unref(plan->notes);
    g_string_chunk_free(plan->names);
    g_free(plan);
}
