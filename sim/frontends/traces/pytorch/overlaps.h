/* How the activities of a recorded step shared the GPU. */
#pragma once

#include "sim/frontends/traces/pytorch/profile.h"

struct overlap_record {
    double own;        /* a kernel's time, where kernels that ran together count for equal parts */
    double beside;     /* the share of its time in which a transfer ran */
    double held;       /* the multiprocessors that transfers held then, on average */
    double traffic;    /* and the bytes a second that they read and wrote */
    double busy_until; /* when a kernel last ran before it started */
};

/* One for each of so many activities. The caller owns the array. */
struct overlap_record *overlaps_find(const struct profile *profile, int first, int count);
