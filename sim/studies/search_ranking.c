#include "sim/studies/search_ranking.h"

#include "sim/studies/sweep_record.h"
#include "sim/studies/words.h"

void ranking_clear(struct ranking *ranking)
{
    for (int i = 0; i < ranking->count; i++) {
        design_clear(&ranking->layouts[i].design);
        point_clear(&ranking->layouts[i].outcome);
    }
    g_free(ranking->layouts);
    g_clear_pointer(&ranking->shortlist, shortlist_free);
    *ranking = (struct ranking){0};
}

const struct settings *ranking_best(const struct ranking *ranking)
{
    return ranking->count > 0 && ranking->layouts[0].outcome.result ? ranking->layouts[0].words : NULL;
}

struct settings *ranking_words(const struct ranking *ranking)
{
    return words_joined(ranking->shortlist ? ranking->shortlist->size : NULL, ranking_best(ranking));
}

/* The point's appraisal is its shortlist so far. `words` keeps those of the trials alive. */
static void add_trials(struct point *point, int index, struct ranking *ranking, GArray *trials, GPtrArray *words)
{
    g_autoptr(GVariant) packed = g_steal_pointer(&point->appraisal);
    const struct shortlist *shortlist = ranking->shortlist = shortlist_unpack(packed);
    point->largest = shortlist->is_largest;
    if (shortlist->appraisal) {
        point->appraisal = g_variant_ref(shortlist->appraisal);
        return;
    }
    ranking->count = shortlist_runs(shortlist);
    ranking->layouts = g_new0(struct tried_layout, ranking->count);
    for (int i = 0; i < ranking->count; i++) {
        struct tried_layout *layout = &ranking->layouts[i];
        layout->words = shortlist_layout(shortlist, i);
        struct settings *added = words_joined(shortlist->size, layout->words);
        g_ptr_array_add(words, added);
        struct trial trial = {index, &layout->outcome, added, i == shortlist->run_layout ? shortlist->run : NULL};
        g_array_append_val(trials, trial);
    }
}

static int standing(const struct tried_layout *layout)
{
    return layout->design.failure ? 2 : layout->design.broken > 0;
}

static bool is_ahead(const struct tried_layout *a, const struct tried_layout *b)
{
    if (standing(a) != standing(b))
        return standing(a) < standing(b);
    if (!a->design.figures.serves)
        return is_less(a->seconds, b->seconds);
    const double ours[] = {a->design.excess, a->score, a->design.figures.latency},
                 theirs[] = {b->design.excess, b->score, b->design.figures.latency};
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
        if (is_less(ours[i], theirs[i]) || is_less(theirs[i], ours[i]))
            return ours[i] < theirs[i];
    return false;
}

static bool all_report_work(const struct ranking *ranking)
{
    for (int i = 0; i < ranking->count; i++)
        if (ranking->layouts[i].outcome.result && !(result_work(ranking->layouts[i].outcome.result) > 0))
            return false;
    return true;
}

/* By the search's goal or, where a layout lacks that figure, by the GPUs that each takes. */
static void score_service(struct ranking *ranking, const struct shortlist_terms *terms)
{
    struct tried_layout *layouts = ranking->layouts, *end = layouts + ranking->count;
    bool has_targets = false, by_size = false;
    for (const struct tried_layout *layout = layouts; layout < end; layout++)
        has_targets |= design_has_targets(&layout->design);
    enum goal usual = has_targets ? GOAL_COST : GOAL_COST_PER_RUN;
    enum goal goal = terms->goal == GOAL_FROM_LIMITS ? usual : terms->goal;
    for (const struct tried_layout *layout = layouts; layout < end; layout++)
        by_size |= layout->outcome.result && design_lacks(&layout->design, goal);
    for (struct tried_layout *layout = layouts; layout < end; layout++)
        if (layout->outcome.result)
            layout->score =
                by_size ? result_workers(layout->outcome.result) : design_figure(&layout->design, terms->site, goal);
}

/* An insertion sort, which keeps layouts that differ only by rounding in the scenario's order. */
static void put_in_order(struct ranking *ranking, int point, const struct shortlist_terms *terms)
{
    bool by_work = all_report_work(ranking);
    struct tried_layout *layouts = ranking->layouts;
    for (int i = 0; i < ranking->count; i++) {
        const struct result *result = layouts[i].outcome.result;
        design_read(&layouts[i].design, &layouts[i].outcome, point);
        layouts[i].seconds = result ? result_job_seconds(result) / (by_work ? result_work(result) : 1) : NAN;
    }
    if (is_service(terms->sweep->service))
        score_service(ranking, terms);
    for (int i = 1; i < ranking->count; i++) {
        struct tried_layout layout = layouts[i];
        int place = i;
        for (; place > 0 && is_ahead(&layout, &layouts[place - 1]); place--)
            layouts[place] = layouts[place - 1];
        layouts[place] = layout;
    }
    for (int i = 0; by_work && layouts[0].outcome.result && i < ranking->count; i++)
        layouts[i].seconds *= result_work(layouts[0].outcome.result);
}

static void stand_at_best(const struct ranking *ranking, struct point *point)
{
    const struct point *best = &ranking->layouts[0].outcome;
    if (best->failure) {
        point->failure = g_error_copy(best->failure);
    } else {
        g_autoptr(GVariant) record = record_new(best->result, NULL);
        point->result = record_result(record, NULL);
        point->result->service = best->result->service;
        point->appraisal = g_variant_ref(best->appraisal);
    }
    point->reused = best->reused;
    for (int i = 0; i < ranking->count; i++) {
        const struct point *outcome = &ranking->layouts[i].outcome;
        point->reused &= outcome->reused || outcome->failure;
        point->foreign |= outcome->foreign;
    }
}

/* The layouts of all points share one pool, so that even one design keeps every core busy. */
bool rank_layouts(struct sweep *sweep, const struct sweep_pass *pass, const struct shortlist_terms *terms,
                  struct ranking *rankings, GError **error)
{
    if (!sweep_run(sweep, &(struct sweep_pass){pass->points, .inspect = shortlist_draw_up, .data = terms}, error))
        return false;
    g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(struct trial));
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func((GDestroyNotify)settings_free);
    for (int i = 0; i < sweep_pass_size(sweep, pass); i++) {
        int point = sweep_pass_point(pass, i);
        ranking_clear(&rankings[point]);
        if (sweep->points[point].appraisal)
            add_trials(&sweep->points[point], point, &rankings[point], trials, words);
    }
    if (!sweep_try(sweep, trials, pass, error))
        return false;
    for (int i = 0; i < sweep_pass_size(sweep, pass); i++) {
        int point = sweep_pass_point(pass, i);
        if (rankings[point].count == 0)
            continue;
        put_in_order(&rankings[point], point, terms);
        stand_at_best(&rankings[point], &sweep->points[point]);
    }
    return true;
}
