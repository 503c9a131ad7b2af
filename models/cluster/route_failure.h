/* Routes that a user's script works out can be wrong, and those who ask for a route can take no error. */
#pragma once

#include "models/cluster/cluster.h"

/* Due before anything that rests on the cluster's routes is reported. If one has failed, this is false, and its error
 * takes the place of any that *error holds, as that may only have followed from it. */
static inline bool cluster_check_routes(const struct cluster *cluster, GError **error)
{
    for (int f = 0; f < (int)cluster->fabrics->len; f++) {
        const struct fabric *fabric = cluster_fabric(cluster, f);
        const GError *failure = fabric->topology->route_failure ? fabric->topology->route_failure(fabric) : NULL;
        if (failure) {
            g_clear_error(error);
            g_propagate_error(error, g_error_copy(failure));
            return false;
        }
    }
    return true;
}
