/* One prediction: a workload on a platform. */
#pragma once

#include "sim/studies/conditions.h"
#include "sim/studies/fitted_software.h"
#include "sim/studies/tenants.h"

/* What a caller puts in the place of what the settings name. Any member may be NULL, and all stay the caller's. */
struct premises {
    const GArray *adjustments;     /* some of the platform's figures */
    const struct source *hardware; /* the platform */
    const struct source *software; /* the platform whose fitted constants hold, where that is another */
};

struct prediction {
    struct workload *workload;
    struct platform *platform;
    struct settings *settings; /* the caller's */
    struct tenants *tenants;
    struct conditions *conditions;
    enum detail detail;
    struct network_options network;
    const char *checksum; /* of the user's files that it has read, and of --cfg; interned */

    const char *scenario; /* as it was asked for; interned */
    struct premises premises;
    struct source *source, *suggested_source; /* the platforms that it has read; either may be NULL */
    struct fitted_software fitted;
};

/* Looks on while a run goes. Any member may be NULL. Where packets take the place of a fluid, it sees both runs in
 * turn. */
struct onlooker {
    void (*begin)(struct runtime *runtime, void *data);          /* before any task starts */
    void (*progress)(const struct runtime *runtime, void *data); /* every few thousand events */
    void (*end)(const struct runtime *runtime, void *data);      /* of a run that has finished */
    void *data;
};

/* Opens the scenario (a stock name or a path) and the platform, which take their parameters from `settings`. It leaves
 * other names for the caller to take, and then to refuse with settings_check_taken. The caller owns the result. */
struct prediction *prediction_open(const char *scenario, struct settings *settings, GError **error);

/* The same, with some of the platform's figures replaced. */
struct prediction *prediction_open_adjusted(const char *scenario, struct settings *settings, const GArray *adjustments,
                                            GError **error);
struct prediction *prediction_open_under(const char *scenario, struct settings *settings, struct premises premises,
                                         GError **error);
void prediction_free(struct prediction *prediction);
DEFINE_OWNED(prediction, prediction_free)

/* Runs it, once. `onlooker` may be NULL. The caller owns the result. */
struct result *prediction_run(struct prediction *prediction, const struct onlooker *onlooker, GError **error);

/* Instead of running it: adds the layouts that its workload offers, which must have `offer_layouts`. */
bool prediction_offer_layouts(struct prediction *prediction, struct layout_offer *offer, GError **error);

/* Whether the cluster's size is the number of nodes that the scenario has suggested. */
bool prediction_has_suggested_nodes(const struct prediction *prediction);

/* Opens and runs it. */
struct result *predict(const char *scenario, struct settings *settings, const struct onlooker *onlooker,
                       GError **error);
