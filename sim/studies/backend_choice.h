/* Which back end carries a run. Unless backend= names one, the run goes as a fluid first, and again packet by packet if
 * buffers might change its result. The packets count if they do. */
#pragma once

#include "models/results/result.h"
#include "platforms/platform.h"
#include "sim/network/network.h"

/* Takes backend=. Leaves the options' back end NULL if neither the user nor the scenario has named one. */
bool backend_take(struct settings *settings, struct network_options *options, GError **error);

/* It owns none of these. */
struct fluid_run {
    struct result *result;
    struct overload overload;
    const GString *output; /* that it has printed */
};

struct packet_trial {
    const char *reason; /* interned; NULL if there is to be no trial */
    struct trains trains;
    bool is_binding; /* its result counts even if the fluid's is close */
};

/* Notes in the result why a trial that is called for cannot be had. False, with the reason in *error, if the fluid is
 * then sure to be wrong. */
bool backend_plan_trial(const struct platform *platform, const struct fluid_run *run, struct packet_trial *trial,
                        GError **error);

/* Whether the trial's result counts. Notes the choice in the one that does. */
bool backend_prefers_packets(const struct packet_trial *trial, const struct fluid_run *run, struct result *packets,
                             const GString *output);

/* Adds what a reader should know of the back end that carried a run. */
void backend_report(const struct cluster *cluster, const struct network_options *options, struct result *result);
