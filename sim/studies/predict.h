/* One prediction: a workload on a platform. */
#pragma once

#include "sim/studies/conditions.h"
#include "sim/studies/tenants.h"

struct prediction {
    struct workload *workload;
    struct platform *platform;
    struct settings *settings; /* the caller's */
    struct tenants *tenants;
    struct conditions *conditions;
    enum detail detail;
    struct network_options network;
    const char *checksum; /* of the user's files that it has read, and of --cfg; interned */

    const char *scenario;      /* as it was asked for; interned */
    const GArray *adjustments; /* the caller's, or NULL */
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
