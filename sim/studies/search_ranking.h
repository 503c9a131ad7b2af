/* The layouts of a design, simulated and put in order. */
#pragma once

#include "sim/studies/search_design.h"
#include "sim/studies/search_shortlist.h"

struct tried_layout {
    const struct settings *words; /* the shortlist's; NULL for the design as given */
    struct point outcome;
    struct design design; /* under this layout */
    double seconds;       /* of the job, for the work that the best layout does; NAN if it failed */
    double score;         /* of a service's: the less, the better it meets the goal */
};

/* All zeros for a point that has had no shortlist. */
struct ranking {
    struct shortlist *shortlist;
    /* Those that break no limit, the others, and those that failed; each the fastest first, and then as offered.
     * A service's go by their score, or by their excess if they break a limit, and then by their latency. */
    struct tried_layout *layouts;
    int count; /* 0 until the design is simulated */
};

/* Runs the pass on each layout of each of its points, and leaves the point as its best layout came out. `rankings` has
 * one for each point of the sweep. */
bool rank_layouts(struct sweep *sweep, const struct sweep_pass *pass, const struct shortlist_terms *terms,
                  struct ranking *rankings, GError **error);
void ranking_clear(struct ranking *ranking);

/* Whether the scenario offered layouts, and they were tried. */
static inline bool ranking_has_layouts(const struct ranking *ranking)
{
    return ranking->count > 0 && ranking->layouts[0].words;
}

static inline bool ranking_is_largest(const struct ranking *ranking)
{
    return ranking->shortlist && ranking->shortlist->is_largest;
}

/* The best layout's words; NULL if none has run. */
const struct settings *ranking_best(const struct ranking *ranking);

/* All that the search has added to the user's words: the size, and then the best layout. The caller owns them. */
struct settings *ranking_words(const struct ranking *ranking);
