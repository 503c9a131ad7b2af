/* What a run gathers beside its time: phases and the scenario's own metrics. */
#pragma once

#include "sim/runtime/runtime.h"

enum { MAX_NAMES = 1000 };

/* The task's time counts towards this phase until it enters another; NULL is none. False past MAX_NAMES. */
bool task_enter_phase(struct task *task, const char *name);

/* The same for a stream: each operation queued from now on counts from the end of the one before to its own. */
bool stream_enter_phase(struct stream *stream, const char *name);
enum metric_kind { METRIC_SAMPLES, METRIC_SUM };

/* Times messages one way, in a window of the run. */
struct meter {
    const char *metric; /* a distribution, which gets the latency of each message that arrives from `start` on */
    double start, end;
    int64_t arrivals; /* between the two */
};

/* False past MAX_NAMES, or if the name is in use for the other kind. */
bool statistics_record(const struct rank *rank, const char *name, enum metric_kind kind, enum dimension dimension,
                       double value, double weight);
