#include "sim/reports/assumed.h"
#include "sim/reports/interval.h"
#include "sim/reports/points.h"
#include "sim/reports/search.h"
#include "sim/studies/proposal.h"

enum { SHOWN_RIVALS = 3 };

static const char *const goal_nouns[] = {"capital", "time", "power", "cost per run"};

/* "'a', 'b'": the parts that some design lists in the member at that offset. The caller owns it. */
static char *list_parts(const struct search *search, size_t member)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    for (const struct design *design = search->designs; design < search->designs + search->design_count; design++)
        for (char **part = G_STRUCT_MEMBER(char **, design, member); part && *part; part++)
            if (g_hash_table_add(seen, *part))
                g_ptr_array_add(parts, *part);
    return quoted_names(parts);
}

static void note_unknown(const struct search *search, GPtrArray *notes)
{
    g_autofree char *unpriced = list_parts(search, offsetof(struct design, unpriced)),
                    *unpowered = list_parts(search, offsetof(struct design, unpowered));
    if (*unpriced)
        g_ptr_array_add(notes, g_strdup_printf("a design with an unpriced part is not ranked on cost, nor known to be "
                                               "within a budget; add %s to prices=FILE",
                                               unpriced));
    if (*unpowered)
        g_ptr_array_add(notes,
                        g_strdup_printf("a design with a part of unknown power is not ranked on power, nor known "
                                        "to be within site_power or racks; give %s a power figure",
                                        unpowered));
}

static void note_unlike_work(const struct search *search, GPtrArray *notes)
{
    g_autofree char *work = yardstick_text(&search->yardstick);
    if (work)
        g_ptr_array_add(notes, g_strdup_printf("the designs do different amounts of work, so each time and cost of a "
                                               "run is scaled to %s%s",
                                               work,
                                               isfinite(search->site->deadline)
                                                   ? "; the deadline is held against a design's own run"
                                                   : ""));
}

static void note_size(const struct search *search, const struct design *best, const struct settings *given,
                      GPtrArray *notes)
{
    const struct ranking *ranking = design_ranking(search, best);
    if (!ranking_is_largest(ranking)) {
        if (!size_is_given(given) && !site_limits_size(search->site) && !search_is_for_service(search))
            g_ptr_array_add(notes, g_strdup("each design has its platform's usual size; give sizes to choose from, "
                                            "such as nodes=8..512*2"));
        return;
    }
    const struct result *result = design_result(search, best);
    bool work_is_known = search->yardstick.per_worker || result_work(result) > 0 || result_metric(result, "job_time");
    g_ptr_array_add(notes, g_strconcat("each design is the largest cluster that fits",
                                       work_is_known || search->design_count == 1
                                           ? ""
                                           : ", and all are taken to do the same work, as the scenario reports none",
                                       NULL));
    for (guint i = 0; i < ranking->shortlist->notes->len; i++)
        g_ptr_array_add(notes, g_strdup(ranking->shortlist->notes->pdata[i]));
}

static void note_assumed(const struct design *design, const struct result *result, GPtrArray *notes)
{
    const struct design_figures *figures = &design->figures;
    char *lines[] = {assumed_time_text(result),
                     assumed_capital_text(&(struct costs){
                         .capital = figures->capital, .stock = figures->stock, .assumed = figures->assumed})};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        if (lines[i])
            g_ptr_array_add(notes, lines[i]);
}

static void note_shared_names(const struct result *result, const struct settings *given, GPtrArray *notes)
{
    for (guint i = 0; i < result->settings->len; i++) {
        const struct setting *other = &g_array_index(result->settings, struct setting, i);
        char *note = shared_name_note(given, other->scope, other->name);
        if (note)
            g_ptr_array_add(notes, note);
    }
}

static void note_fixed_prices(const struct search *search, GPtrArray *notes)
{
    static const char *const contents[] = {
        "gpu", "gpus_per_node", "nics_per_node", "nic_rate", "link_rate", "switch_ports", NULL};
    const struct sweep_grid *grid = search->sweep->grid;
    for (const struct axis *axis = grid->axes;
         search->site->prices->given->len > 0 && axis < grid->axes + grid->axis_count; axis++)
        if (axis->values->len > 1 && g_strv_contains(contents, axis->assignment.name)) {
            g_ptr_array_add(
                notes, g_strdup_printf("your price for a piece or a whole server is the same at every %s; where it "
                                       "should differ, price per port or Gb/s, and the chassis apart from its devices",
                                       axis->name));
            return;
        }
}

static struct interval_text job_interval_text(const struct search *search, const struct design *design)
{
    return interval_text(result_interval(design_result(search, design), design->figures.job_seconds), DURATION);
}

/* "nodes=8 tp=4 (+2.1 %)": how much worse it is in the goal than the recommended design. */
static void append_rival(const struct search *search, const struct design *design, GString *line)
{
    g_autofree char *label = sweep_label(search->sweep, design->point, NULL);
    double ratio = design_score(search, design, search->goal) / design_score(search, search->recommended, search->goal);
    g_string_append_printf(line, "%s (%+.1f %%)", label, 100 * (ratio - 1));
}

static char *lead_doubt(const struct search *search)
{
    const GPtrArray *rivals = search->too_close;
    GString *line = g_string_new(NULL);
    g_string_printf(line,
                    "Though similar designs share most of their error, the recommended one's lead in %s is too "
                    "small to tell it from ",
                    goal_nouns[search->goal]);
    for (guint i = 0; i < MIN(rivals->len, SHOWN_RIVALS); i++) {
        if (i > 0)
            g_string_append(line, i + 1 < rivals->len ? ", " : " or ");
        append_rival(search, rivals->pdata[i], line);
    }
    if (rivals->len > SHOWN_RIVALS)
        g_string_append_printf(line, " or %u more", rivals->len - SHOWN_RIVALS);
    return g_string_free(g_string_append_c(line, '.'), FALSE);
}

static char *deadline_doubt(const struct search *search)
{
    GString *line = g_string_new("The recommended design may miss the deadline, ");
    g_string_append_printf(line, "which lies within the 90 %% interval of its time, %s. ",
                           job_interval_text(search, search->recommended).text);
    if (search->safe) {
        g_string_append_printf(line, "Of those that meet it over the whole interval, the best in %s is ",
                               goal_nouns[search->goal]);
        append_rival(search, search->safe, line);
    } else {
        g_string_append(line, "No design within the limits meets it over the whole interval");
    }
    return g_string_free(g_string_append_c(line, '.'), FALSE);
}

static char *miss_doubt(const struct search *search, const struct design *miss)
{
    g_autofree char *label = sweep_label(search->sweep, miss->point, NULL);
    return g_strdup_printf("%s may yet meet the deadline, which lies within the 90 %% interval of its time, %s.",
                           *label ? label : "The one design", job_interval_text(search, miss).text);
}

GPtrArray *search_doubts(const struct search *search)
{
    GPtrArray *doubts = g_ptr_array_new_with_free_func(g_free);
    const struct design *best = search->recommended, *late = search->misses[LIMIT_DEADLINE];
    if (search->too_close->len > 0)
        g_ptr_array_add(doubts, lead_doubt(search));
    if (best && may_miss_deadline(design_result(search, best), search->site))
        g_ptr_array_add(doubts, deadline_doubt(search));
    if (late && may_meet_deadline(design_result(search, late), search->site))
        g_ptr_array_add(doubts, miss_doubt(search, late));
    return doubts;
}

GPtrArray *search_notes(const struct search *search, const struct settings *given)
{
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    note_unknown(search, notes);
    note_unlike_work(search, notes);
    note_fixed_prices(search, notes);
    const struct design *best = search->recommended ? search->recommended : search->nearest_miss;
    if (!best)
        return notes;
    note_size(search, best, given, notes);
    const struct result *result = design_result(search, best);
    note_assumed(best, result, notes);
    if (!search_is_for_service(search) &&
        interval_exists(result_interval(result, design_score(search, best, GOAL_COST_PER_RUN))))
        g_ptr_array_add(notes, g_strdup(PRICES_HAVE_NO_INTERVAL));
    note_shared_names(result, given, notes);
    for (char **note = best->notes; *note; note++)
        g_ptr_array_add(notes, g_strdup(*note));
    for (guint i = 0; i < result->notes->len; i++)
        g_ptr_array_add(notes, g_strdup(result->notes->pdata[i]));
    return notes;
}
