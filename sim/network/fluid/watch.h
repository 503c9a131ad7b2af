/* Looks for the signs of overload.h. For the fluid back end's own use.
 *
 * Max-min sharing slows a flow down at its source. A real sender goes on until the buffers between it and the
 * overloaded link are full, and whatever else needs those buffers waits. Of two flows that meet, one ends first, so it
 * is enough to look round a flow as it ends. Only messages count as backing up: a library paces the transfers of a
 * collective by its own windows. */
#pragma once

#include "sim/network/fluid/sharing.h"

struct watch {
    const struct cluster *cluster;
    struct overload *overload;
    bool has_narrows; /* some link or receiver is much slower than what feeds it, and backs up even a lone flow */
    struct busy_period {
        double since, until;
    } * periods; /* by link: the last in which it held messages back; NULL until one has */
};

/* NULL if there is nothing to watch. */
struct watch *watch_new(const struct network_options *options);
void watch_free(struct watch *watch);

/* For a flow that is ending and is still on its links. False once the signs are beyond doubt. */
bool watch_flow(struct watch *watch, const struct sharing *sharing, const struct share *ending);
