/* The layouts in the report of a search. The caller owns what each returns. */
#pragma once

#include "sim/reports/json.h"
#include "sim/studies/search.h"

/* "gpu=b200 nodes=8 tp=4": what tells a design from the others, and then the words that the search has chosen. */
char *design_label(const struct search *search, const struct design *design);

/* The score in a goal that is money, of a design or of a service's layout; or "unpriced", or "-". */
struct quantity_text design_cost_text(const struct search *search, const struct design *design, enum goal goal);

/* Appends the layouts of the recommended design, or else of the nearest miss: the first few, or `everything`. */
void write_layouts(const struct search *search, bool everything, GString *text);

/* That table for a page: `title`, `titles`, `alignment` as for table_new, `rows` of texts and `remark`; or null. */
json_t *layouts_table_json(const struct search *search);

/* Appends the chosen words of these points, if they have any. */
void write_chosen_words(const struct search *search, const GArray *points, GString *text);

/* Adds the chosen words to the `params` of a design's object, and gives it `layouts`. */
void put_layouts(const struct search *search, const struct design *design, json_t *object);
