/* Reads benchmark output. The tool that wrote a file is recognised by its content; docs/measurements.md lists them. */
#pragma once

#include "models/base/error.h"
#include "models/results/measurement.h"

enum {
    MEASUREMENT_FILE_BYTES = 64 << 20, /* limits of one file */
    MEASUREMENT_JSON_BYTES = 16 << 20,
    MEASUREMENT_FILE_LINES = 1000000,
    MEASUREMENT_FILE_ROWS = 100000,
};

/* How much of an argument is the path; the rest is facts. */
size_t measurements_path_length(const char *argument);

/* Whether the file holds the output of a known tool other than a table, sound or not. */
bool measurements_recognise(const char *argument);

/* Appends a file's rows, observations and notes. `argument` is a path, or a path and what the file does not say:
 * "osu.txt:ranks=8,nodes=2". A file all of whose rows were left out adds only notes. On failure `into` is unchanged. */
bool measurements_read(struct measurements *into, const char *argument, GError **error);
