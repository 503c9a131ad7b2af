/* The jobs that share a cluster, and where their ranks go. The first is the one that is asked about. */
#pragma once

#include "models/cluster/placement.h"
#include "platforms/platform.h"
#include "sim/frontends/workload.h"
#include "sim/studies/remoting.h"

struct tenant {
    struct workload *workload;
    const char *title; /* as it was written; interned */
    int slots;         /* nodes, or entries of a given placement; 0 for an even share */
    int room;          /* set by tenants_place: the ranks that its slots hold, if its size is open; otherwise 0 */
    struct job job;    /* set by tenants_place, but for its runtime */
};

struct tenants {
    struct remoting remoting;
    GArray *list;
    int copies; /* of the first job, which lead the list */
    struct placement placement;
    GArray *given;        /* slots, or NULL */
    const char *checksum; /* of all that was read for them; interned */
};

/* Takes placement, seed, jobs and beside. `first` has declared its parameters, and stays the caller's. The caller owns
 * the result, which must outlive the runtime. */
struct tenants *tenants_take(struct settings *settings, const char *scenario, struct workload *first,
                             const struct platform *platform, GError **error);
void tenants_free(struct tenants *tenants);

/* A struct endpoint for each rank of each job. The caller owns the array. */
GArray *tenants_place(struct tenants *tenants, const struct cluster *cluster, GError **error);

/* Where there are several jobs, adds each one's time and load to the result of their run. */
void tenants_report(const struct tenants *tenants, const struct runtime *runtime, struct result *result);

static inline struct tenant *tenant_at(const struct tenants *tenants, guint index)
{
    return &g_array_index(tenants->list, struct tenant, index);
}
