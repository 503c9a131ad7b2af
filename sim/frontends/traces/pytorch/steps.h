/* The steps of the job that a profile holds, and the choice of one to replay. */
#pragma once

#include "sim/frontends/traces/pytorch/profile.h"

enum step_bounds {
    BY_PROFILER,        /* one ProfilerStep */
    BY_ACCUMULATION,    /* those up to and including one in which the optimizer runs */
    BETWEEN_OPTIMIZERS, /* from the end of one Optimizer.step to that of the next */
    WHOLE_TRACE,
};

struct recorded_step {
    enum step_bounds bounds;
    int number;          /* the profiler's, of its last ProfilerStep; otherwise counted from 1 */
    int first_call, end; /* the calls from the one up to the other */
    int launches;
    double host_start, host_end;

    /* The GPU may still be busy with the step before when the host begins one, so a step lasts from when both have
     * done with that to when both have done with this. */
    double start, seconds;

    int alike; /* the steps that launch about as much, this among them */
    double shortest, longest;
    int first_number, last_number; /* of all the steps that launch work */
};

/* The step of that number or, if there is none, the one of median length among those with the usual work. */
struct recorded_step step_choose(const struct profile *profile, int number);
