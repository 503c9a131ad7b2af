/* The `replay` scenario: a trace or a schedule as a workload. */
#pragma once

#include "sim/frontends/workload.h"

/* The trace is named by `trace=`, and read when the parameters are declared. The caller owns the result. */
struct workload *replay_open(void);
