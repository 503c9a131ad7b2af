/* The requests of a serving benchmark's result, as the parameters of `serve`. */
#pragma once

#include <jansson.h>

#include "models/base/settings.h"

/* It may be written as a text, as "inf" is. 0 if it is missing, or no number. */
double serving_number(const json_t *result, const char *key);

/* Why `serve` cannot stand for the run, or NULL. */
const char *serving_load_obstacle(const json_t *result);

/* Sets the requests' number, arrivals and lengths in `cells`, where a length_spread that is there already holds. The
 * result must have no obstacle. Adds what it takes for granted to `remarks`, a list of notes. */
void serving_load_describe(const json_t *result, struct settings *cells, GPtrArray *remarks);
