/* Which call of the host's launched each activity of the GPU's. The functions are called in this order. */
#pragma once

#include "sim/frontends/traces/pytorch/profile.h"

/* Drops the stray activities of other GPUs. Fails if the process gave real work to several. */
bool keep_one_gpu(struct profile *profile, GError **error);

/* Drops the threads that launch nothing, such as NCCL's watchdog and the workers of a data loader. */
void keep_launching_threads(struct profile *profile);

/* Orders the calls and the activities, ties each activity to its call and its transfers, and finds the compute stream.
 */
void link_launches(struct profile *profile);
