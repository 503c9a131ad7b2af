/* Which back end carries a run. Unless backend= names one, the run goes as a fluid first, and again packet by packet if
 * buffers would change its result. */
#pragma once

#include "models/results/result.h"
#include "platforms/platform.h"
#include "sim/network/network.h"

/* Takes backend=. Leaves the options' back end NULL if neither the user nor the scenario has named one. */
bool backend_take(struct settings *settings, struct network_options *options, GError **error);

struct backend_choice {
    const struct backend *backend;
    int train;
    const char *note; /* why, for the report; interned, and NULL where nothing speaks against a fluid */
};

/* After a run as a fluid. False, with the reason in *error, if a fluid is wrong and packets are too many. */
bool backend_choose(const struct platform *platform, const struct result *fluid, const struct overload *overload,
                    struct backend_choice *choice, GError **error);

/* Adds what a reader should know of the back end that carried a run. */
void backend_report(const struct cluster *cluster, const struct network_options *options, struct result *result);
