/* Settles what a file of jobs leaves unsaid, once the user's words are known. */
#pragma once

#include "models/results/measurement.h"
#include "sim/studies/job_terms.h"

/* What is stated of a row beside its cells. */
struct job_statements {
    const struct job_terms *terms;
    const struct settings *words, *facts;
    bool has_platform; /* one stands for all rows */
};

/* Drops the inferred cells for which there is a word or a fact, and notes the others. Fails if something that the row
 * needs is stated nowhere. */
bool job_gaps_settle(const struct measurement *row, const struct job_statements *stated, struct settings *cells,
                     GPtrArray *notes, GError **error);
