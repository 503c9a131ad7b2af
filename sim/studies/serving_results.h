/* The JSON of vLLM's and SGLang's serving benchmarks, as a table of jobs. docs/measurements.md has the rules. */
#pragma once

#include "models/results/measurement.h"
#include "sim/studies/job_terms.h"

#define SERVING_SCENARIO "serve"

/* Whether the text is such results, sound or not. */
bool serving_results_recognise(const char *text);

struct serving_file {
    const char *path; /* interned */
    const char *text;
    const struct settings *facts;
    const struct job_terms *terms;
};

/* Appends a row for each time of each result, and a note for each result that it leaves out. */
bool serving_results_read(const struct serving_file *file, struct measurements *into, GError **error);
