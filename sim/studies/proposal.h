/* What `rackcast plan` works out: a cluster on a site, sized if need be, under a scenario's load if there is one. */
#pragma once

#include "models/racks/site_plan.h"
#include "sim/studies/predict.h"

struct proposal {
    const char *platform;      /* its name; interned */
    struct settings *settings; /* as they were taken, with the nodes that were found */
    struct result *result;     /* NULL if no scenario was run */
    bool on_grid;              /* a torus or mesh joins its nodes */
    const char *refusal;       /* the note on why the job is smaller than what fits, or NULL; interned */
    struct site_plan *plan;
    struct site_terms *site; /* which the plan points into */
};

/* `scenario` and `onlooker` may be NULL. With site_power, budget or racks, and without nodes, gpus or dims, it is the
 * largest cluster that fits and that the scenario accepts; the scenario may then run several times. One that breaks a
 * limit is still returned, with plan->fits false. The caller owns it. */
struct proposal *propose(const char *scenario, struct settings *settings, const struct onlooker *onlooker,
                         GError **error);
void proposal_free(struct proposal *proposal);
DEFINE_OWNED(proposal, proposal_free)

/* What stands for running a prediction. The caller owns the result. */
struct simulator {
    struct result *(*run)(struct prediction *prediction, const void *data, GError **error);
    const void *data;
};

/* The largest cluster as above, for a site that is open already. The site must outlive the result, which has none. */
struct proposal *propose_largest(const char *scenario, const struct settings *settings, const struct site_terms *site,
                                 struct simulator simulator, GError **error);

/* Whether the scenario has suggested a size that it insists on. */
bool size_is_insisted(const struct settings *settings);

/* Whether nodes, gpus or dims is among the assignments. */
bool size_is_given(const struct settings *settings);

/* If the site took a name that is also a parameter in `scope`, a note that says so, which the caller owns; else NULL.
 */
char *shared_name_note(const struct settings *given, enum scope scope, const char *name);
