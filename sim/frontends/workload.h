/* What a run does: a Lua scenario, or a replayed trace. */
#pragma once

#include "models/base/settings.h"
#include "models/results/service.h"
#include "sim/runtime/runtime.h"

/* The ranks that one workload has. It numbers them from 0. */
struct job {
    struct runtime *runtime;
    int first, count;
    int nodes;
    unsigned seed;
};

enum { MOST_LAYOUTS = 64 };

/* Ways to lay a job out on a cluster, for a search to try. */
struct layout_offer {
    GPtrArray *layouts; /* struct settings: parameters of the workload's own that the user has not given, by name */
    GPtrArray *metrics; /* the names of those to show beside each; interned */
};

enum { MOST_MEASURED_COLUMNS = 8 };

/* A column of a table of measured runs, and what predicts it: "time", a metric, or a part of one, as in "ttft.p99". */
struct measured_column {
    const char *name, *metric; /* interned */
};

/* A front end puts this first in a struct of its own. The calls come once each, in this order. */
struct workload {
    const char *name, *summary; /* interned; the summary may be NULL */
    const char *platform;       /* to run on unless platform= is given; NULL for generic */
    const char *checksum;       /* of the user's files that it has read so far; interned */
    struct service service;     /* all NULL unless it is one */

    /* Files that it may read as it runs, after `checksum` has been taken: each path that it has tried, to the SHA-256
     * of the text, or to "" where there was no file. May be NULL. */
    GHashTable *files;

    /* Declares its parameters, in SCOPE_SCENARIO, and may suggest values for the platform's. */
    bool (*declare)(struct workload *workload, struct settings *settings, GError **error);

    /* Where the user has not given the job's size: how many of the ranks that there is room for it takes, or -1 and an
     * error. May be NULL, for all. */
    int (*take_ranks)(struct workload *workload, int room, GError **error);

    /* Called instead of `start` and what follows it: adds to the offer, which may stay empty. The job may take up to
     * `room` ranks, or with 0 just those that it has. May be NULL. */
    bool (*offer_layouts)(struct workload *workload, const struct job *job, int room, struct layout_offer *offer,
                          GError **error);

    /* Gives each rank a task. The job outlives the run. */
    bool (*start)(struct workload *workload, const struct job *job, GError **error);

    /* Adds its own metrics and notes to the result of a run that has finished. May be NULL. */
    bool (*report)(struct workload *workload, struct result *result, GError **error);

    /* Called instead of that report after a run that has not finished: adds what the workload knows to the error.
     * May be NULL. */
    void (*explain)(struct workload *workload, GError **error);

    /* Called after the runtime has been freed. */
    void (*free)(struct workload *workload);

    GString *held_output; /* the caller's, for a run that may be thrown away: gets what it prints; or NULL */
    bool fitted;          /* its kernels' speeds were fitted to measured runs of the software that it stands for */
    int ranks;            /* fixed once it has declared its parameters; 0 if it takes all that the cluster has */

    struct measured_column measured[MOST_MEASURED_COLUMNS + 1]; /* sorted; a NULL name ends them */
};

static inline void workload_free(struct workload *workload) { workload->free(workload); }
DEFINE_OWNED(workload, workload_free)
