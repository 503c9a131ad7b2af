/* What a search settles about a design before it simulates it: its size, and the layouts to try. */
#pragma once

#include "sim/studies/predict.h"
#include "sim/studies/search_design.h"

struct shortlist {
    struct settings *size;     /* words that fix the size for every layout; none if that needs no fixing */
    bool is_largest;           /* that fits the site */
    GPtrArray *notes;          /* on that size; interned */
    struct layout_offer offer; /* without repeats; empty to run the design as given */

    GVariant *run;  /* of a layout that had to be run to find the size, or NULL */
    int run_layout; /* its place in the offer */

    GVariant *appraisal; /* of a design that is beyond the limits and not to be simulated; otherwise NULL */
};

struct shortlist_terms {
    const struct sweep *sweep;
    const struct site_terms *site;
    enum goal goal;     /* as the user gave it; it ranks a service's layouts */
    bool size_is_open;  /* the user has given none */
    bool tries_layouts; /* the scenario offers them, and the user wants them */
    bool regardless;    /* of the limits, each design is to be simulated */
};

/* Whether designs have anything to settle. */
static inline bool shortlist_is_needed(const struct shortlist_terms *terms)
{
    return terms->tries_layouts || (terms->size_is_open && site_limits_size(terms->site));
}

/* For a sweep_pass's `inspect`, with shortlist_terms as its data. */
GVariant *shortlist_draw_up(struct prediction *prediction, const void *data, GError **error);

/* From what that has returned. The caller owns the result. */
struct shortlist *shortlist_unpack(GVariant *packed);
void shortlist_free(struct shortlist *shortlist);
DEFINE_OWNED(shortlist, shortlist_free)

/* How many runs it takes, and the layout of each: NULL for the design as given. */
static inline int shortlist_runs(const struct shortlist *shortlist)
{
    return (int)MAX(1, shortlist->offer.layouts->len);
}
static inline const struct settings *shortlist_layout(const struct shortlist *shortlist, int index)
{
    return shortlist->offer.layouts->len > 0 ? shortlist->offer.layouts->pdata[index] : NULL;
}
