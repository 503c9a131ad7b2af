/* A platform file, its parameters settled, as a cluster. docs/platforms.md has the format. */
#pragma once

#include "models/base/settings.h"
#include "models/cluster/cluster.h"
#include "models/results/evidence.h"
#include "platforms/source.h"

enum { NO_CLIENT = -1 };

struct platform {
    const char *name, *summary; /* interned; the summary may be NULL */
    struct cluster *cluster;
    int ranks, ranks_per_node; /* from gpus= and ranks_per_node=; 0 where not given */
    struct shape segment;      /* from segment=: the sizes of groups of ranks in a row; no sides if there are none */
    int client;                /* the node whose programs call all GPUs remotely, or NO_CLIENT */
    bool is_exact;             /* it is so by definition, and its predictions have no interval */
    struct evidence *evidence; /* NULL unless its hardware was calibrated */
    bool has_software;         /* its source has constants of some scenario */
};

/* Declares the platform's parameters in `settings` and takes their values, with nodes, gpus, ranks_per_node and each
 * PART.FIGURE. It leaves other names for the caller to take or refuse. `adjustments` may be NULL. The caller owns the
 * result, which does not need the source. */
struct platform *platform_build(const struct source *source, struct settings *settings, const GArray *adjustments,
                                GError **error);

/* What platform= names, or else `fallback`; and that platform, opened. */
const char *platform_take_name(struct settings *settings, const char *fallback);
struct source *platform_open(struct settings *settings, const char *fallback, GError **error);

/* platform_open, with `generic` as the fallback, and then platform_build. */
struct platform *platform_load(struct settings *settings, GError **error);

void platform_free(struct platform *platform);
DEFINE_OWNED(platform, platform_free)
