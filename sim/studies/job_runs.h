/* Measured jobs, each with the words and the platform that run it again. */
#pragma once

#include "sim/studies/job_platforms.h"
#include "sim/studies/job_terms.h"

/* One line of a table. */
struct job_run {
    guint first, count; /* among the rows: one for each of its times */
    const struct job_terms *terms;
    const struct job_platform *platform; /* NULL if it has a fault */
    struct settings *words;              /* its cells, and the facts and the user's words that they leave open */
    struct settings *cells;              /* those of the words that nothing need take */
    GError *fault;
};

struct job_runs {
    const GArray *rows; /* struct measurement; the caller's */
    GArray *runs;
    GHashTable *terms;
    struct job_platforms *platforms;
    GPtrArray *notes; /* char *, owned */
};

/* `home` is as for job_platforms_new. The caller owns the result. */
struct job_runs *job_runs_new(const GArray *rows, const struct settings *given, const char *home, GError **error);
void job_runs_free(struct job_runs *runs);
DEFINE_OWNED(job_runs, job_runs_free)

static inline struct job_run *job_run_at(const struct job_runs *runs, guint index)
{
    return &g_array_index(runs->runs, struct job_run, index);
}

/* The platform that gives a run its software's constants: platform= if that has any, and otherwise its own. */
const struct source *job_run_software(const struct job_runs *runs, const struct job_run *run);

/* The user's words without those that are only for these rows' scenarios and runs. The caller owns the result. */
struct settings *words_for_hardware(const GArray *rows, const struct settings *given);
