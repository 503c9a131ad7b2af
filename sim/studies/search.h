/* The best designs among the points of a sweep, within the limits of a site, as plain data. */
#pragma once

#include "sim/studies/search_ranking.h"
#include "sim/studies/sweep_scaling.h"

/* As --goal takes them for this sweep's scenario. */
const char *const *goal_names(const struct sweep *sweep);

struct search_options {
    enum goal goal;
    bool everything; /* simulate even the designs that cannot change the answer */
    bool as_given;   /* try no layouts */
};

/* Designs are pointers into `designs`. */
struct search {
    const struct sweep *sweep;
    const struct site_terms *site;
    enum goal goal;
    struct yardstick yardstick;
    struct design *designs; /* in the grid's order, without points that repeat another */
    int design_count;
    struct ranking *rankings; /* by point */

    GPtrArray *frontier;              /* the Pareto front: unbeaten designs, the cheapest first and the unpriced last */
    const struct design *recommended; /* NULL if none fits, or if those that do lack a price or power that matters */

    GPtrArray *too_close; /* the designs that fit and may be as good in the goal as that one, the best first */
    /* If it may miss the deadline: the best that meets it at the slow end of its interval, or NULL. */
    const struct design *safe;

    /* Of the designs that break a limit and are better than the recommended one, if there is one: that which exceeds
     * least, and for each limit, that which exceeds it least and breaks no other. Each may be NULL. */
    const struct design *nearest_miss, *misses[LIMIT_KINDS];
    enum limit_kind binding_limit; /* the limit that the nearest miss exceeds most, or NO_LIMIT */
};

/* Plans every point of the sweep, and simulates those that fit. One that breaks a limit on its size alone is simulated
 * only if it could be a miss as above, or with `everything`; the answer is the same either way, unless a layout
 * shrinks it. A point that is simulated stands at its best layout. If the site limits the size and the sweep gives
 * none, each is the largest that fits, unless it is a service whose layouts size it. The sweep and the site stay the
 * caller's, and must outlive the result, which the caller owns. */
struct search *search_run(struct sweep *sweep, const struct site_terms *site, struct search_options options,
                          GError **error);
void search_free(struct search *search);
DEFINE_OWNED(search, search_free)

/* As design_figure, but time and the cost of a run are those of the yardstick's work. */
double design_score(const struct search *search, const struct design *design, enum goal goal);

static inline const struct ranking *design_ranking(const struct search *search, const struct design *design)
{
    return &search->rankings[design->point];
}

static inline bool search_is_for_service(const struct search *search) { return is_service(search->sweep->service); }

/* NULL unless the design was simulated. */
static inline const struct result *design_result(const struct search *search, const struct design *design)
{
    return search->sweep->points[design->point].result;
}
