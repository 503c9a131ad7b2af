/* What a profiler's trace holds beyond its steps. A reader puts this first in a struct of its own. */
#pragma once

#include "sim/frontends/workload.h"

struct actor;
struct trace;

struct recording {
    /* Issues a STEP_CALL from actor_task. The step holds its stream until the request completes. */
    request (*start_call)(struct recording *recording, struct actor *actor, uint32_t step);

    /* Adds to the result's metrics and notes what is simulated and what is taken as recorded. */
    void (*give_account)(const struct recording *recording, const struct trace *trace, struct result *result);

    void (*free)(struct recording *recording);

    /* For a recording that can be played on any number of ranks: sets the trace's `sources`, before any rank has a
     * task. May be NULL. */
    bool (*cast)(struct recording *recording, struct trace *trace, const struct job *job, GError **error);

    /* Adds to the result of a run that has finished. May be NULL. */
    void (*report)(const struct recording *recording, struct result *result);
};
