/* What a run predicts, as plain data in base units. Strings are interned unless said otherwise. */
#pragma once

#include "models/base/cause.h"
#include "models/base/mechanisms.h"
#include "models/base/operation.h"
#include "models/base/owned.h"
#include "models/base/quantity.h"
#include "models/base/settings.h"
#include "models/results/congestion.h"
#include "models/results/service.h"

struct link_load {
    const char *name;
    double bytes, capacity;
    double use; /* share of the run for which it would be full */
    enum cause cause;
    int alike;    /* the other links of its kind that are as busy */
    double usual; /* the capacity of its like, if it is slower than they; otherwise 0 */
};

/* What one rank did, in seconds. All zero for one that took no part. Where some compute, one that does not
 * and has no GPU is a source or a store, and does not count. */
struct rank_time {
    double compute, communication, waiting, overhead;
    int node;
    bool counts; /* towards the means */
};

/* Collectives of one kind that were run the same way. */
struct collective_use {
    enum collective_op op;
    const char *algorithm;
    const char *protocol; /* NULL for a library that has none */
    int ranks, nodes, channels;
    double calls, smallest, largest, seconds;
};

struct phase_time {
    const char *name;
    double mean, longest; /* over the ranks that entered it */
};

/* Widths as in doubts.h, from a workload that knows how far its own work or a metric can be trusted; else zeros. */
struct stated_doubt {
    double faster, slower;
};

enum { HISTOGRAM_BARS = 48 };

/* A scenario's own figure: one value if `count` is 0, otherwise a distribution whose mean is the value. */
struct metric {
    const char *name;
    enum dimension dimension;
    const char *unit; /* of a plain number, or NULL */
    const char *text; /* in place of a number, or NULL */
    double value, count;
    double time_exponent; /* 1 if it is proportional to the run's time, -1 if to the inverse, and otherwise 0 */
    struct stated_doubt doubt;
    double interval[2]; /* of the value, where it has one apart from the time's; otherwise zeros */
    double least, p50, p90, p99, p999, most;
    double histogram[HISTOGRAM_BARS]; /* the weight of the samples in equal steps from `least` to `most` */
};

static inline bool metric_is_doubted(const struct metric *metric) { return metric && metric->doubt.slower > 0; }
static inline bool metric_has_own_interval(const struct metric *metric) { return metric && metric->interval[1] > 0; }

/* One of several jobs on a cluster. */
struct job_time {
    const char *title;
    int ranks, nodes;
    double seconds, alone; /* beside the others, and on the same nodes without them */
};

static inline double job_slowdown(const struct job_time *job) { return job->alone > 0 ? job->seconds / job->alone : 1; }

/* A node, NIC, switch or cable that has failed, named as fail= names it. */
struct dead_part {
    const char *name;
    double since; /* 0 if it was dead from the start */
};

/* Whether the steps are equal in ratio, as suits a long tail, and not in width. */
static inline bool histogram_is_logarithmic(const struct metric *metric)
{
    return metric->least > 0 && metric->most > 20 * metric->least;
}

/* Counts samples into the histogram, once `least` and `most` are known. */
void histogram_add(struct metric *metric, double value, double weight);

struct assumption {
    const char *part, *figure, *value, *source;
    double share; /* of the time that it bears on; 0 if it bears on energy alone */
};

struct setting {
    const char *name, *value;
    bool given; /* and not a default */
    enum scope scope;
};

struct result {
    const char *scenario, *platform;
    const char *preface;    /* paragraphs, a line each, that must be read before the answer; or NULL */
    struct service service; /* as in struct workload */
    GArray *settings;
    int nodes, gpus, ranks;
    double gpu_ranks; /* those of the ranks that have a GPU */

    double seconds, joules, idle_watts;
    GPtrArray *unpowered; /* names of the parts that those leave out, as they have no power figure */
    double interval[2];   /* holds the time with 90 % confidence; zeros on a platform that is exact */
    struct stated_doubt stated_doubt;
    bool is_retimed;     /* recorded kernels were timed for another GPU */
    bool is_fitted;      /* as in struct workload */
    bool models_kernels; /* some kernel's time was worked out from the GPU's figures, and not stated */

    /* Means over the ranks that count, which sum to `seconds`. A rank is waiting while it needs another that is not
     * ready, and from its own end to the run's. Overhead is the rest: launches, software and pauses. */
    double compute, communication, waiting, overhead;
    int counted_ranks;
    int slowest_rank, as_slow; /* the one that waited least, and how many others waited as little */
    GArray *rank_times;        /* by rank */
    double critical_path[CAUSE_COUNT];
    double gpu_memory; /* the most that a rank held */

    double span;                              /* until the last job ends */
    GArray *link_uses;                        /* double, by link: the share of that for which it would be full */
    GArray *links, *slow_links;               /* struct link_load, busiest first */
    int slow_link_count;                      /* with those that are not listed */
    const char *backend;                      /* that carried the flows */
    struct congestion congestion;             /* all zero unless packets did */
    GArray *dead_parts;                       /* struct dead_part */
    unsigned uses;                            /* the mechanisms of mechanisms.h */
    unsigned nccl_uses, message_library_uses; /* those that libraries of each style called on */

    GArray *collectives, *phases, *metrics, *assumptions;
    GArray *jobs;         /* empty unless there are several */
    double assumed_share; /* of the time, that some assumed figure bears on */
    GPtrArray *notes;     /* char *, owned */

    /* Each job counts with its mean over its own run, as if it were run again and again beside the others. */
    double computing_gpus; /* of all jobs */
    struct {
        double others_share;            /* of the nodes that jobs have, the part that is not the first's */
        double own_watts, others_watts; /* beyond idle power */
    } sharing;                          /* zeros unless there are several jobs */

    double messages, events, flows, shared_flows;
    double bundled_transfers; /* that collectives between hosts would have made the long way */
};

struct result *result_new(void);
void result_free(struct result *result);
DEFINE_OWNED(result, result_free)

/* Adds a note, unless it is there already. */
void result_note(struct result *result, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds a metric of one value, unless that is 0. The name must be a constant. */
void result_add_metric(struct result *result, const char *name, enum dimension dimension, double value);

/* NULL if there is none of that name. */
const struct metric *result_metric(const struct result *result, const char *name);

/* A scenario may simulate one step, and report in the metric job_time how long all of them take. Otherwise `seconds`.
 */
double result_job_seconds(const struct result *result);

/* Holds a figure with 90 % confidence. Both ends are NAN where there is none. */
struct interval {
    double low, high;
};

static inline bool interval_exists(struct interval interval) { return interval.low <= interval.high; }

/* Of a figure that is proportional to the run's time, such as the job's time, energy or cost: the figure at each end
 * of the time's interval. None if the result is NULL or has none, or if the figure is NAN. */
struct interval result_interval(const struct result *result, double figure);

/* A metric's own, or else the same if it follows from the time, as job_time always does. The metric may be NULL. */
struct interval metric_interval(const struct result *result, const struct metric *metric);

/* What all jobs draw beyond idle power, and what the first does. */
double result_active_watts(const struct result *result);
double result_own_active_watts(const struct result *result);

/* What gets done in that time, in any unit, if the scenario reports it in the metric `work`; otherwise 0. */
double result_work(const struct result *result);

/* "tokens". NULL if there is no work, or it has no unit. */
const char *result_work_unit(const struct result *result);

/* What a run's size is counted in. Beside GPUs, ranks without one are sources or clients, and do not count. */
static inline int result_workers(const struct result *result)
{
    return result->gpu_ranks > 0 ? (int)result->gpu_ranks : result->ranks;
}
