#include "sim/reports/interval.h"
#include "sim/reports/metric_table.h"
#include "sim/reports/points.h"
#include "sim/reports/run.h"
#include "sim/reports/search.h"
#include "sim/reports/search_layouts.h"
#include "sim/reports/service.h"
#include "sim/studies/proposal.h"
#include "sim/studies/slurm.h"
#include "sim/studies/words.h"

enum { SHOWN_REASONS = 4 };

struct praise {
    const char *superlative, *comparative;
};

static struct praise praise_of(const struct search *search)
{
    static const struct praise of_job[] = {{"the cheapest", "cheaper"},
                                           {"the fastest", "faster"},
                                           {"the one that draws least", "more frugal"},
                                           {"the one with the cheapest run", "more economical"}};
    if (search_is_for_service(search) && search->goal == GOAL_TIME)
        return (struct praise){"the one with the least latency", "faster"};
    if (search_is_for_service(search) && search->goal == GOAL_COST_PER_RUN)
        return (struct praise){"the one that serves most cheaply", "more economical"};
    return of_job[search->goal];
}

/* Adds the assignments that the site took, as name=value. */
static void add_site_words(const struct settings *given, GPtrArray *words)
{
    for (guint i = 0; i < given->assignments->len; i++) {
        const struct assignment *assignment = settings_assignment(given, i);
        if (assignment->taken)
            g_ptr_array_add(words, g_strconcat(assignment->name, "=", assignment->value, NULL));
    }
}

char *search_terms(const struct settings *given)
{
    g_autoptr(GPtrArray) terms = g_ptr_array_new_with_free_func(g_free);
    add_site_words(given, terms);
    return shell_line(terms);
}

/* Then there is nothing to compare but layouts. */
static bool has_one_answer(const struct search *search) { return search->design_count == 1 && search->recommended; }

static void write_heading(const struct search *search, const struct settings *given, GString *text)
{
    int fitting = 0, failed = 0;
    for (int i = 0; i < search->design_count; i++) {
        fitting += design_fits(&search->designs[i]);
        failed += search->designs[i].failure != NULL;
    }
    g_autofree char *workload = sweep_heading(search->sweep), *site = search_terms(given);
    g_autofree char *heading = g_strconcat(workload, *site ? "; " : "", site, NULL);
    text_paragraph(text, 0, heading);
    if (!has_one_answer(search))
        g_string_append_printf(text,
                               "Designs: %d, of which %d within the limits, %d beyond them and %d unable to run.\n",
                               search->design_count, fitting, search->design_count - fitting - failed, failed);
}

static struct quantity_text known_text(double value, enum dimension dimension)
{
    return isnan(value) ? (struct quantity_text){"-"} : quantity_text(value, dimension);
}

static struct quantity_text power_text(const struct search *search, const struct design *design)
{
    if (!design_powered(design))
        return (struct quantity_text){"power unknown"};
    return known_text(design_score(search, design, GOAL_POWER) * search->site->pue, POWER);
}

static struct interval score_interval(const struct search *search, const struct design *design, enum goal goal)
{
    return result_interval(design_result(search, design), design_score(search, design, goal));
}

static void write_intervals(const struct search *search, const struct design *design, GString *text)
{
    if (search_is_for_service(search)) {
        g_autofree char *doubt = service_doubt_text(design_result(search, design));
        if (doubt)
            g_string_append_printf(text, "  90 %% interval: %s\n", doubt);
        return;
    }
    struct interval time = score_interval(search, design, GOAL_TIME),
                    cost = score_interval(search, design, GOAL_COST_PER_RUN);
    if (!interval_exists(time))
        return;
    g_string_append_printf(text, "  90 %% interval: %s", interval_text(time, DURATION).text);
    if (interval_exists(cost))
        g_string_append_printf(text, ", and for one run %s",
                               money_interval_text(cost, site_currency(search->site)).text);
    g_string_append_c(text, '\n');
}

/* "tpot 18 ms, tokens per second 2,400, 0.41 USD a million tokens" */
static char *service_summary(const struct search *search, const struct design *design)
{
    struct service service = search->sweep->service;
    const struct result *result = design_result(search, design);
    g_autofree char *latency_title = metric_title(service.latency), *latency = metric_cell(result, service.latency),
                    *rate_title = metric_title(service.throughput), *rate = metric_cell(result, service.throughput),
                    *million = million_title(search->sweep);
    GString *summary = g_string_new(NULL);
    g_string_printf(summary, "%s %s, %s %s", latency_title, latency, rate_title, rate);
    if (!design_lacks(design, GOAL_COST_PER_RUN))
        g_string_append_printf(summary, ", %s %s", design_cost_text(search, design, GOAL_COST_PER_RUN).text, million);
    return g_string_free(summary, FALSE);
}

/* "nodes=8 tp=4: 3.1 d, 2,700,000 USD, 112 kW" */
static void write_design(const struct search *search, const struct design *design, int indent, GString *text)
{
    g_autofree char *label = design_label(search, design);
    g_autofree char *speed = search_is_for_service(search)
                                 ? service_summary(search, design)
                                 : g_strdup(known_text(design_score(search, design, GOAL_TIME), DURATION).text);
    g_autofree char *line =
        g_strdup_printf("%s%s%s, %s, %s", label, *label ? ": " : "", speed,
                        design_cost_text(search, design, GOAL_COST).text, power_text(search, design).text);
    text_paragraph(text, indent, line);
}

/* Given whole nodes, a job that leaves some of their GPUs idle would grow to fill them. A service keeps the GPUs that
 * it has suggested for its layout. */
static char *size_word(const struct design *design, const struct result *result)
{
    for (guint i = 0; design->figures.serves && i < result->settings->len; i++) {
        const struct setting *setting = &g_array_index(result->settings, struct setting, i);
        if (setting->scope == SCOPE_RUN && g_str_equal(setting->name, "gpus"))
            return g_strconcat("gpus=", setting->value, NULL);
    }
    if (result && result->jobs->len == 0 && result->gpu_ranks == result->ranks && result->ranks < result->gpus)
        return g_strdup_printf("gpus=%d", result->ranks);
    return g_strdup_printf("nodes=%d", design->figures.nodes);
}

static char *plan_command(const struct search *search, const struct settings *given, const struct design *design)
{
    const struct sweep *sweep = search->sweep;
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, g_strdup(sweep->scenario));
    for (int i = 0; i < sweep->grid->axis_count; i++) {
        const struct axis *axis = &sweep->grid->axes[i];
        if (!point_ignores(&sweep->points[design->point], i))
            g_ptr_array_add(words, g_strconcat(axis->name, "=", axis_value(axis, design->point), NULL));
    }
    owned(settings) chosen = ranking_words(design_ranking(search, design));
    if (!size_is_given(given) && !size_is_given(chosen))
        g_ptr_array_add(words, size_word(design, sweep->points[design->point].result));
    words_list(chosen, words);
    add_site_words(given, words);
    return shell_line(words);
}

static void write_recommended(const struct search *search, const struct settings *given, GString *text)
{
    if (!search->recommended)
        return;
    const struct ranking *ranking = design_ranking(search, search->recommended);
    if (!has_one_answer(search))
        g_string_append_printf(text, "\nRecommended: %s\n", praise_of(search).superlative);
    else if (ranking->count > 1)
        g_string_append_printf(text, "\nRecommended: the best of %d layouts\n", ranking->count);
    else
        g_string_append(text, "\nRecommended: the one design\n");
    write_design(search, search->recommended, 2, text);
    write_intervals(search, search->recommended, text);
    g_autofree char *command = plan_command(search, given, search->recommended);
    owned(table) table = table_new("l");
    table_row(table, "rackcast plan %s", command);
    table_write(table, NULL, text);
}

static void write_doubts(const struct search *search, GString *text)
{
    g_autoptr(GPtrArray) doubts = search_doubts(search);
    g_string_append(text, doubts->len ? "\nWhat the intervals leave open\n" : "");
    for (guint i = 0; i < doubts->len; i++)
        text_paragraph(text, 2, doubts->pdata[i]);
}

static void write_miss(const struct search *search, const struct design *miss, GString *text)
{
    g_autoptr(GString) condition = g_string_new(NULL);
    for (int kind = 0; kind < LIMIT_KINDS; kind++) {
        struct limit limit = miss->figures.limits[kind];
        if (!limit_exceeded(limit))
            continue;
        g_string_append(condition, condition->len ? " and " : "With ");
        if (kind == LIMIT_COOLING)
            g_string_append(condition, "liquid cooling");
        else if (kind == LIMIT_TARGETS)
            g_string_append_printf(condition, "targets looser by %s",
                                   quantity_text(limit_share(limit) - 1, FRACTION).text);
        else
            g_string_append_printf(condition, "%s at %s (+%s)", limit_names[kind],
                                   limit_text(site_currency(search->site), kind, limit.used).text,
                                   quantity_text(limit_share(limit) - 1, FRACTION).text);
    }
    g_string_append_printf(text, "  %s:\n", condition->str);
    write_design(search, miss, 4, text);
    const char *binding = service_level_of(design_result(search, miss)).binding_target;
    if (binding && limit_exceeded(miss->figures.limits[LIMIT_TARGETS]))
        text_paragraph(text, 4, binding);
}

/* Then a limit may have shaped the recommended design, though no other design is better. */
static bool is_shaped_by_limits(const struct search *search)
{
    const struct ranking *ranking = design_ranking(search, search->recommended);
    bool shaped = ranking_is_largest(ranking);
    for (int i = 0; search_is_for_service(search) && i < ranking->count; i++)
        shaped |= ranking->layouts[i].design.broken > 0;
    return shaped;
}

static void write_misses(const struct search *search, GString *text)
{
    if (!search->nearest_miss) {
        if (search->recommended && !has_one_answer(search) && !is_shaped_by_limits(search))
            g_string_append_printf(text, "\nNo limit binds: none of the choices is %s.\n",
                                   praise_of(search).comparative);
        return;
    }
    if (search->recommended)
        g_string_append_printf(text, "\nWhat stops a %s one: %s\n", praise_of(search).comparative,
                               limit_names[search->binding_limit]);
    else
        g_string_append(text, "\nWhat would have to give\n");
    write_miss(search, search->nearest_miss, text);
    for (int kind = 0; kind < LIMIT_KINDS; kind++)
        if (search->misses[kind] && search->misses[kind] != search->nearest_miss)
            write_miss(search, search->misses[kind], text);
}

static bool has_intervals(const struct search *search)
{
    bool any = false;
    for (int i = 0; i < search->design_count; i++)
        any |= interval_exists(result_interval(design_result(search, &search->designs[i]), 1));
    return any && !search_is_for_service(search);
}

static void add_row(const struct search *search, const struct design *design, bool everything, bool intervals,
                    struct table *table)
{
    g_autoptr(GString) row = g_string_new(NULL);
    append_axis_values(search->sweep, design->point, row);
    if (design->failure) {
        g_autofree char *reason = failure_summary(design->failure);
        table_row(table, "%s", row->str);
        table_remark(table, "failed: ", reason);
        return;
    }
    if (!has_axis(search->sweep, "gpus"))
        g_string_append_printf(row, "%d\t", design->figures.gpus);
    g_string_append_printf(row, "%d\t", design->figures.racks);
    if (search_is_for_service(search))
        append_service_cells(search->sweep->service, design_result(search, design), row);
    else
        append_cell(row, known_text(design_score(search, design, GOAL_TIME), DURATION).text);
    if (intervals)
        append_cell(row, interval_text(score_interval(search, design, GOAL_TIME), DURATION).text);
    table_row(table, "%s%s\t%s\t%s\t", row->str, design_cost_text(search, design, GOAL_COST).text,
              power_text(search, design).text, design_cost_text(search, design, GOAL_COST_PER_RUN).text);
    g_autofree char *verdict = design_verdict(search, design);
    if (everything || design == search->recommended)
        table_remark(table, "", verdict);
}

static void append_titles(const struct search *search, bool intervals, GString *titles)
{
    g_string_append_printf(titles, "%sracks\t", has_axis(search->sweep, "gpus") ? "" : "GPUs\t");
    if (search_is_for_service(search))
        append_service_titles(search->sweep->service, titles);
    else
        g_string_append_printf(titles, "time\t%s", intervals ? "90 % within\t" : "");
    g_autofree char *cost = search_is_for_service(search) ? million_title(search->sweep) : g_strdup("one run");
    g_string_append_printf(titles, "capital\tsite power\t%s\t", cost);
}

static void write_table(const struct search *search, bool everything, GString *text)
{
    int count = everything ? search->design_count : (int)search->frontier->len;
    if (count == 0 || has_one_answer(search))
        return;
    g_autoptr(GString) titles = g_string_new(NULL);
    int axes = append_axis_names(search->sweep, titles);
    bool intervals = has_intervals(search);
    append_titles(search, intervals, titles);
    owned(table) table = table_with_labels(titles->str, axes);
    g_autoptr(GArray) ran = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < count; i++) {
        const struct design *design = everything ? &search->designs[i] : search->frontier->pdata[i];
        add_row(search, design, everything, intervals, table);
        g_array_append_vals(ran, &design->point, design->simulated);
    }
    g_autofree char *unbeaten =
        g_strdup_printf("No other design beats these on %s, cost and power", goal_names(search->sweep)[GOAL_TIME]);
    table_write(table, everything ? "Every design" : unbeaten, text);
    g_string_append_printf(text, "  Site power is %s power at PUE %g.\n", power_basis_names[search->site->power_basis],
                           search->site->pue);
    owned(metric_columns) metrics = metric_columns_new(search->sweep, ran);
    metric_columns_write(metrics, 0, text);
    write_chosen_words(search, ran, text);
}

/* Failures that read alike but for their figures. */
struct reason {
    const struct design *first;
    int count;
};

static int by_count(const void *left, const void *right)
{
    return (*(struct reason *const *)right)->count - (*(struct reason *const *)left)->count;
}

static void write_failures(const struct search *search, GString *text)
{
    g_autoptr(GRegex) figure = g_regex_new("[\\d.]+( [kKMGT]i?B)?", G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) reasons = g_ptr_array_new_with_free_func(g_free);
    for (const struct design *design = search->designs; design < search->designs + search->design_count; design++) {
        if (!design->failure)
            continue;
        g_autofree char *summary = failure_summary(design->failure);
        g_autofree char *key = g_regex_replace_literal(figure, summary, -1, 0, "#", 0, NULL);
        struct reason *reason = g_hash_table_lookup(known, key);
        if (!reason) {
            g_ptr_array_add(reasons, reason = g_memdup2(&(struct reason){design}, sizeof *reason));
            g_hash_table_insert(known, g_steal_pointer(&key), reason);
        }
        reason->count++;
    }
    g_ptr_array_sort(reasons, by_count);
    g_string_append(text, reasons->len ? "\nUnable to run\n" : "");
    for (guint i = 0; i < MIN(reasons->len, SHOWN_REASONS); i++) {
        const struct reason *reason = reasons->pdata[i];
        g_autofree char *label = sweep_label(search->sweep, reason->first->point, NULL);
        g_autofree char *summary = failure_summary(reason->first->failure);
        g_autofree char *line =
            *label ? g_strdup_printf("%d like %s: %s", reason->count, label, summary) : g_strdup(summary);
        text_paragraph(text, 2, line);
    }
    if (reasons->len > SHOWN_REASONS)
        g_string_append(text, "  --all shows the other reasons.\n");
}

char *search_text(const struct search *search, const struct settings *given, bool everything)
{
    GString *text = g_string_new(NULL);
    write_heading(search, given, text);
    write_recommended(search, given, text);
    write_misses(search, text);
    write_doubts(search, text);
    write_table(search, everything, text);
    write_layouts(search, everything, text);
    if (!everything)
        write_failures(search, text);
    g_autoptr(GPtrArray) notes = search_notes(search, given);
    for (guint i = 0; i < notes->len; i++) {
        g_autofree char *note = g_strconcat("Note: ", (char *)notes->pdata[i], NULL);
        g_string_append(text, i ? "" : "\n");
        text_paragraph(text, 0, note);
    }
    return g_string_free(text, FALSE);
}
