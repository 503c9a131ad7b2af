/* Which platform a measured job ran on. Its `platform` cell decides, then platform=, then its `gpu` cell, and last the
 * scenario. A platform= that extends the cell's platform stands for it. */
#pragma once

#include "models/results/measurement.h"
#include "platforms/platform.h"

struct job_platform {
    struct source *source;
    const char *name;          /* as platform= would give it; interned */
    struct settings *declared; /* has its parameters */
    const char *gpu;           /* the part, or NULL */
    bool is_calibrated;        /* its hardware is */
};

struct job_platforms {
    struct settings *words;          /* the user's, that may be for a platform */
    GHashTable *opened;              /* struct job_platform, by name */
    const struct job_platform *home; /* that platform= names, or NULL */
};

/* `home` is the text of a platform that stands in for platform=, or NULL. The caller owns the result. */
struct job_platforms *job_platforms_new(const struct settings *words, const char *home, GError **error);
void job_platforms_free(struct job_platforms *platforms);
DEFINE_OWNED(job_platforms, job_platforms_free)

/* Takes `platform` out of the row's cells, and spells `gpu` as the platform would. `usual` is the scenario's platform.
 * The result is owned by `platforms`. */
const struct job_platform *job_platform_of(struct job_platforms *platforms, const struct measurement *row,
                                           const char *usual, struct settings *cells, GPtrArray *notes, GError **error);
