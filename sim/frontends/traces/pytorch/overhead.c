#include "sim/frontends/traces/pytorch/overhead.h"

#include <math.h>

#include "sim/frontends/traces/pytorch/order.h"

/* The profiler's costs follow the host's speed and what is recorded, and so are multiples of times that the trace
 * shows. They exceed what lies between the recorded spans, since recording also evicts the program from the caches. */
#define SPANS_AN_OPERATOR 2.05 /* of operator_entry and operator_exit together */
#define EXITS_A_FUNCTION 2.3

/* An attached CUPTI sees every call to CUDA, of which the trace has only some. In launches: */
#define ATTACHED_A_LAUNCH 0.6
#define ATTACHED_AN_OPERATOR 0.1

/* And it has the GPU stamp each kernel. */
#define ATTACHED_A_KERNEL 0.3e-6

/* CUPTI prepares each node of a graph at every launch, and that is nearly all of the call's time. */
static const struct overhead of_graph_launch = {0.9, 0.08};

/* With the profiler alone, an operator's exit takes under a tenth of a launch. The least are for a trace that has few
 * operators, or times in whole microseconds. */
#define LEAST_LAUNCHES_AN_ENTRY 0.11
#define LEAST_LAUNCHES_AN_EXIT 0.055
#define MOST_LAUNCHES_AN_EXIT 0.3

double usual_launch_time(const struct profile *profile)
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    for (const struct api_call *call = profile->calls.at; call < profile->calls.at + profile->calls.count; call++)
        if (call->activity_count == 1 && call->kind == CALL_OTHER && call->end > call->start)
            g_array_append_val(times, (double){call->end - call->start});
    return quantile_of(times, 0.25, 0);
}

struct overhead overhead_up_to(const struct profile *profile, int number, double usual_launch)
{
    const struct api_call *call = &profile->calls.at[number], *before = number > 0 ? call - 1 : call;
    int operators = call->operators - before->operators;
    double entry = fmax(profile->operator_entry, LEAST_LAUNCHES_AN_ENTRY * usual_launch),
           exit = fmax(profile->operator_exit, LEAST_LAUNCHES_AN_EXIT * usual_launch);
    struct overhead overhead = {SPANS_AN_OPERATOR * (entry + exit) * operators +
                                    EXITS_A_FUNCTION * exit * (call->functions - before->functions),
                                ATTACHED_AN_OPERATOR * usual_launch * operators};
    if (call->kind != CALL_GRAPH_LAUNCH)
        return (struct overhead){overhead.recording,
                                 overhead.attached + ATTACHED_A_LAUNCH * usual_launch * call->activity_count};
    return (struct overhead){overhead.recording + of_graph_launch.recording * (call->end - call->start),
                             overhead.attached + of_graph_launch.attached * (call->end - call->start)};
}

struct overhead overhead_of_gap(double gap) { return (struct overhead){.attached = fmin(gap, ATTACHED_A_KERNEL)}; }

bool has_other_observer(const struct profile *profile, double usual_launch)
{
    return usual_launch > 0 && profile->operator_exit > MOST_LAUNCHES_AN_EXIT * usual_launch;
}
