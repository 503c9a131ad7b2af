/* One rank's PyTorch profiler trace, as the host's calls and what the GPU did for each. Times are in seconds. */
#pragma once

#include "models/base/vector.h"
#include "sim/frontends/traces/pytorch/kept.h"

enum { NONE = -1, MAX_EVENTS = 50 * 1000 * 1000, MAX_THREADS = 4096 };

/* An operator or a named range of the host's. A Python function is kept only as a mark of the profiler's cost. */
struct span {
    double start, end;
    const struct operator_shape *shape; /* or NULL */
    int transfer;                       /* that it asks for, or NONE */
    uint16_t thread;
    struct role role;
    bool is_python;
};

struct api_call {
    double start, end;
    int correlation; /* the profiler's number for it and for what it launched; of a step's mark, the step's number */
    uint16_t thread;
    unsigned char kind; /* enum call_kind */

    /* From the spans round it. */
    struct role role;
    int transfer;
    const struct operator_shape *shape;
    int operators, functions; /* that the threads which launch work had begun by then */

    /* Of a wait, where the trace has cuda_sync events: who waits, and for which event. Each may be NONE. */
    int stream, event_stream, event_record;

    int first_activity, activity_count;
};

/* A kernel, a copy or a memset. */
struct activity {
    double start, end;
    const struct kernel_kind *kind;
    int correlation, call;
    int stream; /* counted from 0 */
    int device;
    int thread_blocks;
    int first_transfer, transfer_count; /* that it carries out; none where the trace does not say */
};

struct profile {
    const char *path;     /* interned */
    const char *gpu_name; /* interned; "" if the trace does not say */
    int rank, world_size; /* 0 and 1 for a job that is not distributed */
    struct kept *kept;

    VECTOR(struct span) spans;          /* empty once they have been read into the calls */
    VECTOR(struct api_call) calls;      /* of the threads that launch work, by their ends */
    VECTOR(struct activity) activities; /* of one GPU, in the order of their launches */
    int streams, compute_stream;        /* which is the one with the most work */
    bool names_waiting_streams;
    bool has_operators;       /* or ranges: the profiler saw the CPU */
    bool was_profiled_before; /* in the same process */

    /* How long the host took to begin an operator inside another, and to end the outer after it: the lower quartiles.
     * Little but the profiler runs there. Both are 0 where there are too few to tell. */
    double operator_entry, operator_exit;
};

/* What outlives the profile goes to `kept`. The caller owns the result. */
struct profile *profile_read(struct input *input, struct kept *kept, GError **error);
void profile_free(struct profile *profile);
DEFINE_OWNED(profile, profile_free)

static inline bool activity_is_transfer(const struct activity *activity)
{
    return activity->kind->class == KERNEL_TRANSFER;
}
