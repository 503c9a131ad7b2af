/* What waited for what in a recording, beyond the order of each stream and the launch of each activity.
 *
 * A trace shows each call that makes the host or a stream wait. It names the stream only with cuda_sync events, and the
 * awaited event only under some releases of CUDA. The rest follows from the operators round the call, and from how
 * PyTorch uses streams. No wait is ever inferred that the recorded times contradict. */
#pragma once

#include "sim/frontends/traces/pytorch/profile.h"

struct wait {
    int waiter;  /* a call or an activity */
    int awaited; /* an activity that was launched no later */
};

/* Each is in the order of its waiters. */
struct waits {
    GArray *of_host, *of_gpu;
};

/* The caller owns the result. */
struct waits *waits_find(const struct profile *profile);
void waits_free(struct waits *waits);
DEFINE_OWNED(waits, waits_free)

/* An activity that starts later than this after it could have has waited for something. */
#define LONGEST_START 30e-6

/* Whether the host stands still in the call until the GPU has done something. */
bool call_blocks(const struct profile *profile, const struct api_call *call);
