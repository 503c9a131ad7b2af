/* The nodes of a profiled step, issued on the ranks of a job. These are the recording's calls. */
#pragma once

#include "sim/frontends/traces/pytorch/profiled_job.h"

bool profiled_cast(struct recording *recording, struct trace *trace, const struct job *job, GError **error);
request profiled_start_call(struct recording *recording, struct actor *actor, uint32_t step);
