/* Tables of measured jobs. A table is of the scenario that its `scenario` fact or column names, or else of the stock
 * scenario whose column of times it has. A serving benchmark's JSON counts as one. docs/measurements.md has the
 * formats. */
#pragma once

#include "models/base/error.h"
#include "models/results/measurement.h"

/* `argument` is a path, or a path and values for columns that the table lacks: "runs.csv:scenario=my.lua,gpus=8". */
bool job_table_recognise(const char *argument);

/* Appends a row for each time in the table, and a note for each line that has none. */
bool job_table_read(struct measurements *into, const char *argument, GError **error);

/* Whether a file that is no such table may be one but for its scenario's name. */
bool job_table_lacks_scenario(const char *argument);
