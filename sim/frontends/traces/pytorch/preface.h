/* What a report says first of a profiled job: how well the replay matches the recording, and what was changed. These
 * are the recording's calls. */
#pragma once

#include "sim/frontends/traces/pytorch/profiled_job.h"

void give_preface(const struct recording *recording, const struct trace *trace, struct result *result);
void state_doubt(const struct recording *recording, struct result *result);
