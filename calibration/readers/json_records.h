/* JSON objects in a row, as Python's benchmarks write them: one, one on each line, or a list.
 *
 * Only an object's own values and the numbers in its lists are kept. Deeper values and the texts in lists are read as
 * empty, since they are most of a file: every token's time, and all that a model wrote. */
#pragma once

#include <jansson.h>

#include "models/base/error.h"

struct json_records {
    const char *rest;
    int line; /* of `rest`, from 1 */
};

/* Moves to where the next object should start. False at the end of the text. */
bool json_records_advance(struct json_records *records);

/* Reads the object there. Python's bare Infinity becomes the text "inf", and NaN null. The caller owns the result. On
 * failure: NULL, with a reason that names no place. */
json_t *json_records_take(struct json_records *records, GError **error);
