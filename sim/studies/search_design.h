/* One design of a search: a point of a sweep, racked and priced. */
#pragma once

#include "models/racks/site_plan.h"
#include "sim/studies/sweep.h"

/* Figures that differ by less than this share differ by rounding. */
#define SAME_FIGURE 1e-9
static inline bool is_less(double a, double b) { return a * (1 + SAME_FIGURE) < b; }

/* What the best design has least of. Cost is capital; power is that which site_power limits. A service's time is its
 * latency, and its run is a million units of work. */
enum goal { GOAL_COST, GOAL_TIME, GOAL_POWER, GOAL_COST_PER_RUN, GOAL_FROM_LIMITS };

/* A design's figures, from its site plan. Until it has been simulated its times, expected power, ownership and cost
 * per run are NAN, and a limit on expected power is held against idle power. With unpriced parts money is a lower
 * bound, and with unpowered ones power. */
struct design_figures {
    int nodes, gpus, racks, switches;
    struct draw power;
    double seconds, job_seconds;
    double capital, ownership, per_run, per_million;
    bool serves; /* it has been simulated, as a service */
    double latency;
    double stock, assumed; /* the capital that rests on stock prices, and on assumed ones */
    struct {
        char name[64];
        double flops, memory_bandwidth;
    } gpu; /* of its first node that has one; zeros if none has */
    struct limit limits[LIMIT_KINDS];
};

struct design {
    int point;
    const GError *failure; /* the sweep's; if it is not NULL, nothing below is known */
    bool simulated;
    struct design_figures figures;
    char **unpriced;   /* names of parts */
    char **unpowered;  /* names of parts without a power figure */
    char **complaints; /* what would have to give, for each limit that it breaks */
    char **notes;      /* of its plan */

    int broken;            /* how many limits it breaks */
    enum limit_kind worst; /* the one most exceeded, or NO_LIMIT */
    double excess;         /* used over allowed for that limit: above 1 */
    bool unbeaten;         /* it fits, and no other that fits is as good in time, cost and power, and better in one */
};

static inline bool design_fits(const struct design *design) { return design->simulated && !design->broken; }
static inline bool design_priced(const struct design *design) { return !design->unpriced || !*design->unpriced; }
static inline bool design_powered(const struct design *design) { return !design->unpowered || !*design->unpowered; }

static inline bool design_has_targets(const struct design *design)
{
    return design->simulated && isfinite(design->figures.limits[LIMIT_TARGETS].allowed);
}

/* Whether no simulation would give its figure for a goal, for want of a price, a power figure or a metric. */
bool design_lacks(const struct design *design, enum goal goal);

/* That figure; NAN where it is not known. */
double design_figure(const struct design *design, const struct site_terms *site, enum goal goal);

/* As a floating "aay". */
static inline GVariant *pack_texts(const GPtrArray *texts)
{
    return g_variant_new_bytestring_array((const char *const *)texts->pdata, texts->len);
}

/* For a sweep_pass: plans the cluster, and says in *fits whether it breaks no limit so far. The result is floating. */
GVariant *design_appraise(const struct cluster *cluster, const struct result *result, const struct site_terms *site,
                          bool *fits, GError **error);

/* Fills in a design, cleared or all zeros, from what such a pass has left of a point. */
void design_read(struct design *design, const struct point *outcome, int point);
void design_clear(struct design *design);
