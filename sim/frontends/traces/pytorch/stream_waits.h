/* What a stream waits for when it is told to wait for an event. Each call and launch is seen before the history sees
 * it. */
#pragma once

#include "sim/frontends/traces/pytorch/history.h"

/* Adds a struct wait to `found` for each. */
struct stream_waits *stream_waits_new(const struct history *history, GArray *found);
void stream_waits_free(struct stream_waits *waits);
DEFINE_OWNED(stream_waits, stream_waits_free)

void stream_waits_see_call(struct stream_waits *waits, const struct api_call *call);
void stream_waits_see_launch(struct stream_waits *waits, int number);
