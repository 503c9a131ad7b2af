#include "sim/studies/search.h"

#include "sim/studies/proposal.h"
#include "sim/studies/search_doubt.h"
#include "sim/studies/search_gpus.h"

enum { FIRST_BATCH = 8 };

const char *const *goal_names(const struct sweep *sweep)
{
    static const char *const of_job[] = {"cost", "time", "power", "cost-per-run", NULL}, *const of_service[] = {
                                                                                             "cost", "latency", "power",
                                                                                             "cost-per-million", NULL};
    return is_service(sweep->service) ? of_service : of_job;
}

/* Whether a design has every price and power figure that the goal and the limits need. A limit on racks needs power
 * too, since racks are filled by it. */
static bool can_be_judged(const struct search *search, const struct design *design)
{
    const struct site_terms *site = search->site;
    return !design_lacks(design, search->goal) && (design_priced(design) || isinf(site->budget.amount)) &&
           (design_powered(design) || (isinf(site->site_power) && isinf(site->racks)));
}

double design_score(const struct search *search, const struct design *design, enum goal goal)
{
    bool follows_work = goal == GOAL_TIME || goal == GOAL_COST_PER_RUN;
    return design_figure(design, search->site, goal) *
           (follows_work ? yardstick_factor(&search->yardstick, design_result(search, design)) : 1);
}

/* Negative if `a` is better, and 0 if they are the same or either is unknown. */
static int compare_on(const struct search *search, const struct design *a, const struct design *b, enum goal goal)
{
    double one = design_score(search, a, goal), other = design_score(search, b, goal);
    return is_less(other, one) - is_less(one, other);
}

/* By the goal, then by cost, time and power, then by the grid's order. */
static bool ranks_before(const struct search *search, const struct design *a, const struct design *b)
{
    int order = compare_on(search, a, b, search->goal);
    for (int goal = GOAL_COST; !order && goal <= GOAL_POWER; goal++)
        order = compare_on(search, a, b, goal);
    return order ? order < 0 : a < b;
}

/* A design of unknown cost may be dearer than any other, so it beats none that is priced; and likewise with power. */
static bool beats(const struct search *search, const struct design *a, const struct design *b)
{
    bool better = false;
    for (int goal = GOAL_COST; goal <= GOAL_POWER; goal++) {
        int order = compare_on(search, a, b, goal);
        if (order > 0)
            return false;
        better |= order < 0;
    }
    return better && (design_priced(a) || !design_priced(b)) && (design_powered(a) || !design_powered(b));
}

static void offer_to_frontier(struct search *search, struct design *design)
{
    GPtrArray *frontier = search->frontier;
    for (guint i = 0; i < frontier->len; i++)
        if (beats(search, frontier->pdata[i], design))
            return;
    for (guint i = frontier->len; i-- > 0;)
        if (beats(search, design, frontier->pdata[i]))
            ((struct design *)g_ptr_array_remove_index(frontier, i))->unbeaten = false;
    design->unbeaten = true;
    g_ptr_array_add(frontier, design);
}

static int by_cost(const void *left, const void *right, void *search)
{
    const struct design *a = *(struct design *const *)left, *b = *(struct design *const *)right;
    int order = design_priced(b) - design_priced(a);
    order = order ? order : compare_on(search, a, b, GOAL_COST);
    return order ? order : compare_on(search, a, b, GOAL_TIME);
}

static enum goal goal_from_limits(const struct search *search)
{
    const struct site_terms *site = search->site;
    bool any_priced = false, any_run_priced = false, any_targets = false;
    for (const struct design *design = search->designs; design < search->designs + search->design_count; design++) {
        any_priced |= !design->failure && !design_lacks(design, GOAL_COST);
        any_run_priced |= !design->failure && !design_lacks(design, GOAL_COST_PER_RUN);
        any_targets |= design_has_targets(design);
    }
    if (any_priced && (isfinite(site->deadline) || any_targets))
        return GOAL_COST;
    return (site_limits_size(site) && !search_is_for_service(search)) || !any_run_priced ? GOAL_TIME
                                                                                         : GOAL_COST_PER_RUN;
}

static void recommend(struct search *search)
{
    search->recommended = NULL;
    g_ptr_array_set_size(search->frontier, 0);
    for (int i = 0; i < search->design_count; i++) {
        search->designs[i].unbeaten = false;
        if (design_fits(&search->designs[i]))
            offer_to_frontier(search, &search->designs[i]);
    }
    g_ptr_array_sort_with_data(search->frontier, by_cost, search);
    for (guint i = 0; i < search->frontier->len; i++) {
        const struct design *design = search->frontier->pdata[i];
        if (can_be_judged(search, design) &&
            (!search->recommended || ranks_before(search, design, search->recommended)))
            search->recommended = design;
    }
}

/* Doubts */

static int by_rank(const void *left, const void *right, void *search)
{
    return ranks_before(search, *(struct design *const *)left, *(struct design *const *)right) ? -1 : 1;
}

/* Capital and power do not follow from the time, so a lead in them is taken as it stands. */
static bool is_too_close(const struct search *search, const struct design *design)
{
    const struct design *best = search->recommended;
    double ratio = design_score(search, design, search->goal) / design_score(search, best, search->goal);
    return (search->goal == GOAL_TIME || search->goal == GOAL_COST_PER_RUN) &&
           fabs(log(ratio)) < ratio_doubt(search, best, design);
}

static bool is_at_risk(const struct search *search, const struct design *design)
{
    return may_miss_deadline(design_result(search, design), search->site);
}

/* The doubts are those of a run's time, which says nothing of a service. */
static void doubt_recommendation(struct search *search)
{
    const struct design *best = search_is_for_service(search) ? NULL : search->recommended;
    for (struct design *design = search->designs; best && design < search->designs + search->design_count; design++) {
        if (design == best || !design_fits(design) || !can_be_judged(search, design))
            continue;
        if (is_too_close(search, design))
            g_ptr_array_add(search->too_close, design);
        if (is_at_risk(search, best) && !is_at_risk(search, design) &&
            (!search->safe || ranks_before(search, design, search->safe)))
            search->safe = design;
    }
    g_ptr_array_sort_with_data(search->too_close, by_rank, search);
}

/* Misses */

/* Whether a design is better than the recommended one or, if it has yet to be simulated, still could be. */
static bool is_better(const struct search *search, const struct design *design)
{
    if (!search->recommended)
        return true;
    if (isnan(design_score(search, design, search->goal)))
        return !design_lacks(design, search->goal);
    return compare_on(search, design, search->recommended, search->goal) < 0;
}

static void offer_as_miss(const struct search *search, const struct design *design, const struct design **miss)
{
    if (!*miss || design->excess < (*miss)->excess ||
        (design->excess == (*miss)->excess && ranks_before(search, design, *miss)))
        *miss = design;
}

static void find_misses(struct search *search)
{
    search->nearest_miss = NULL;
    memset(search->misses, 0, sizeof search->misses);
    for (const struct design *design = search->designs; design < search->designs + search->design_count; design++) {
        if (!design->simulated || !design->broken || !is_better(search, design))
            continue;
        offer_as_miss(search, design, &search->nearest_miss);
        if (design->broken == 1)
            offer_as_miss(search, design, &search->misses[design->worst]);
    }
    search->binding_limit = search->nearest_miss ? search->nearest_miss->worst : NO_LIMIT;
}

static bool could_displace(const struct design *design, const struct design *miss)
{
    return !miss || design->excess <= miss->excess;
}

/* A simulation can only add to the limits that a design breaks, and to its excess. That a layout may need fewer
 * nodes is not foreseen. */
static bool could_be_a_miss(const struct search *search, const struct design *design)
{
    return !design->failure && !design->simulated && is_better(search, design) &&
           (could_displace(design, search->nearest_miss) ||
            (design->broken == 1 && could_displace(design, search->misses[design->worst])));
}

/* Running */

static GVariant *appraise_within_limits(const struct cluster *cluster, const struct result *result, bool *worth_running,
                                        const void *site, GError **error)
{
    return design_appraise(cluster, result, site, worth_running, error);
}

static GVariant *appraise_regardless(const struct cluster *cluster, const struct result *result,
                                     bool *worth_running G_GNUC_UNUSED, const void *site, GError **error)
{
    return design_appraise(cluster, result, site, &(bool){false}, error);
}

/* `points` may be NULL, for all. */
static bool run_designs(struct search *search, struct sweep *sweep, const GArray *points,
                        const struct shortlist_terms *terms, GError **error)
{
    bool shortlisted = shortlist_is_needed(terms);
    struct sweep_pass pass = {points, terms->regardless || shortlisted ? appraise_regardless : appraise_within_limits,
                              search->site};
    if (!(shortlisted ? rank_layouts(sweep, &pass, terms, search->rankings, error) : sweep_run(sweep, &pass, error)))
        return false;
    search->yardstick = yardstick_of(sweep);
    return true;
}

static int by_excess(const void *left, const void *right)
{
    const struct design *a = *(struct design *const *)left, *b = *(struct design *const *)right;
    return (a->excess > b->excess) - (a->excess < b->excess);
}

static GPtrArray *next_batch(const struct search *search, guint size)
{
    GPtrArray *batch = g_ptr_array_new();
    for (int i = 0; i < search->design_count; i++)
        if (could_be_a_miss(search, &search->designs[i]))
            g_ptr_array_add(batch, &search->designs[i]);
    g_ptr_array_sort(batch, by_excess);
    g_ptr_array_set_size(batch, (int)MIN(batch->len, size));
    return batch;
}

/* Simulates the designs that could be near misses, the nearest first. Batches do not depend on the cores, so that
 * the same designs are simulated on any machine. One may turn out to fit, under a layout that needs fewer nodes. */
static bool recommend_and_find_misses(struct search *search, struct sweep *sweep, struct shortlist_terms terms,
                                      GError **error)
{
    terms.regardless = true;
    for (guint size = FIRST_BATCH;; size *= 2) {
        recommend(search);
        find_misses(search);
        g_autoptr(GPtrArray) batch = next_batch(search, size);
        if (batch->len == 0)
            return true;
        g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(int));
        for (guint i = 0; i < batch->len; i++)
            g_array_append_val(points, ((struct design *)batch->pdata[i])->point);
        if (!run_designs(search, sweep, points, &terms, error))
            return false;
        for (guint i = 0; i < batch->len; i++) {
            int point = g_array_index(points, int, i);
            design_clear(batch->pdata[i]);
            design_read(batch->pdata[i], &sweep->points[point], point);
        }
    }
}

static bool check_prices_taken(const struct sweep *sweep, GError **error)
{
    for (int point = 0; point < sweep->grid->points; point++)
        if (g_error_matches(sweep->points[point].failure, RACKCAST_ERROR, ERROR_BAD_PRICE))
            return bad_price(error, "%s", sweep->points[point].failure->message);
    return true;
}

struct search *search_run(struct sweep *sweep, const struct site_terms *site, struct search_options options,
                          GError **error)
{
    if (!site_check_service(site, sweep->service, error))
        return NULL;
    owned(search) search = g_new(struct search, 1);
    *search = (struct search){sweep,
                              site,
                              options.goal,
                              .designs = g_new(struct design, sweep->grid->points),
                              .rankings = g_new0(struct ranking, sweep->grid->points),
                              .frontier = g_ptr_array_new(),
                              .too_close = g_ptr_array_new()};
    owned(settings) given = sweep_grid_settings(sweep->grid, 0);
    struct shortlist_terms terms = {sweep,
                                    site,
                                    options.goal,
                                    .size_is_open = !size_is_given(given),
                                    .tries_layouts = sweep->offers_layouts && !options.as_given,
                                    .regardless = options.everything};
    if (!run_designs(search, sweep, NULL, &terms, error) || !check_prices_taken(sweep, error))
        return NULL;
    for (int point = 0; point < sweep->grid->points; point++)
        if (sweep->points[point].same_as == point)
            design_read(&search->designs[search->design_count++], &sweep->points[point], point);
    if (options.goal == GOAL_FROM_LIMITS)
        search->goal = goal_from_limits(search);
    if (!recommend_and_find_misses(search, sweep, terms, error) || !check_gpus_compared(search, error))
        return NULL;
    doubt_recommendation(search);
    return g_steal_pointer(&search);
}

void search_free(struct search *search)
{
    for (int i = 0; i < search->design_count; i++)
        design_clear(&search->designs[i]);
    for (int point = 0; point < search->sweep->grid->points; point++)
        ranking_clear(&search->rankings[point]);
    g_free(search->rankings);
    g_free(search->designs);
    g_ptr_array_unref(search->frontier);
    g_ptr_array_unref(search->too_close);
    g_free(search);
}
