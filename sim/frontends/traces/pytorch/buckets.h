/* Where DistributedDataParallel would reduce the gradients of a step, and how many bytes each time. */
#pragma once

#include "sim/frontends/traces/pytorch/steps.h"

struct bucket {
    int call; /* by which its gradients have all been launched */
    double bytes;
};

/* In the order of the calls; none if the trace lacks the gradients' shapes. The caller owns the array. */
GArray *buckets_find(const struct profile *profile, const struct recorded_step *step);
