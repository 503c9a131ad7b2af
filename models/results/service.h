/* A service, such as an inference server: a workload that is judged by its latency and throughput under a load, and not
 * by how long its run takes. */
#pragma once

#include <stdbool.h>

/* The names of two of its metrics, interned. Both are NULL for a workload that is no service. */
struct service {
    const char *latency, *throughput;
};

static inline bool is_service(struct service service) { return service.latency; }

/* What a run of a service has achieved. A figure that it has not reported is NAN, and a distribution stands for its
 * mean. */
struct service_level {
    double latency, throughput;
    double target_use;          /* the worst of achieved over target, so above 1 is a miss; NAN without targets */
    const char *binding_target; /* a clause on that target, or NULL; interned */
};

struct result;

/* Nothing is known if the result is NULL, or that of no service. */
struct service_level service_level_of(const struct result *result);

/* Adds a note for each of the two metrics that the result of a service lacks. */
void service_note_missing(struct result *result);
