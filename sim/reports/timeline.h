/* A run as a trace for Perfetto, in the JSON Trace Event Format: a process for each rank, a thread for each row. */
#pragma once

#include "sim/runtime/spans.h"

/* Limits that keep the file small enough to open. */
enum { TIMELINE_RANKS = 128, TIMELINE_SPANS = 500000 };

struct timeline *timeline_new(void);
void timeline_free(struct timeline *timeline);
DEFINE_OWNED(timeline, timeline_free)

/* Records the run that this runtime is about to make, in place of any earlier one. */
void timeline_follow(struct timeline *timeline, struct runtime *runtime);

/* Notes in the result what was left out, and returns the trace, which the caller owns. Call it once. */
char *timeline_finish(struct timeline *timeline, struct result *result);
