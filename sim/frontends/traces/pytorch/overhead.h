/* What PyTorch's profiler added to a step's time. docs/pytorch.md has the measurements. */
#pragma once

#include "sim/frontends/traces/pytorch/profile.h"

struct overhead {
    double recording; /* ends with the recording */
    double attached;  /* stays, since PyTorch leaves CUPTI attached to the process */
};

/* The time of a typical launch, which shows how fast the host is. */
double usual_launch_time(const struct profile *profile);

/* For the call of that number, and all that the host did since the call before. */
struct overhead overhead_up_to(const struct profile *profile, int number, double usual_launch);

/* Within the GPU's gap before an activity. */
struct overhead overhead_of_gap(double gap);

/* Whether something else was recording each operator as well, such as an ExecutionTraceObserver. */
bool has_other_observer(const struct profile *profile, double usual_launch);
