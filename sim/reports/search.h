/* The report of a search. The caller owns what each returns. */
#pragma once

#include "sim/reports/json.h"
#include "sim/studies/search.h"

/* `given` has the command's assignments, of which the site has taken its own. With `everything`, the table has every
 * design and not only the unbeaten. */
char *search_text(const struct search *search, const struct settings *given, bool everything);
json_t *search_json(const struct search *search, const struct settings *given);
char *search_csv(const struct search *search);

/* The assignments that the site took, as they would be typed. */
char *search_terms(const struct settings *given);

/* "recommended", "unbeaten", "beaten", "failed", or "breaks" and the limits. */
char *design_verdict(const struct search *search, const struct design *design);

/* Adds `capex`, `cost_per_million`, `fits`, `breaks` and `metrics`, of a design or a layout. The result may be NULL. */
void put_standing(const struct design *design, const struct result *result, json_t *object);

/* Sentences on what the intervals leave open: the recommended design's lead, and who meets the deadline. */
GPtrArray *search_doubts(const struct search *search);

/* What the reader should know of the best design and of the comparison. */
GPtrArray *search_notes(const struct search *search, const struct settings *given);
