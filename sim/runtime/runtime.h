/* Ranks on a cluster, and the tasks that run their programs.
 *
 * A task is one thread of a rank's program. Its calls never block: each costs the task some host time, on a clock of
 * its own that may run ahead of the simulation's, and gives a request. The task then waits for requests, and is
 * resumed. Runtimes, ranks and streams are opaque; ranks, tasks and streams belong to their runtime. */
#pragma once

#include "models/cluster/route.h"
#include "models/results/result.h"
#include "sim/network/network.h"

struct runtime;
struct rank;
struct stream;

/* Names an operation until it completes. One that is no longer known has completed, so none need be freed. */
typedef int64_t request;
#define NO_REQUEST ((request)0)

/* Where in its source a program made a call. */
struct site {
    const char *file; /* must outlive the runtime; NULL if there is none */
    int line;
};

enum detail { DETAIL_BUNDLES, DETAIL_RANKS, DETAIL_MESSAGES };
extern const char *const detail_names[];

struct noise {
    double jitter;    /* standard deviation of a kernel's time over its mean */
    double power_cap; /* of each GPU; 0 for none */
    unsigned seed;
};

/* The cluster must outlive the runtime. `places` holds a struct endpoint for each rank. NULL if the network cannot be
 * opened. */
struct runtime *runtime_new(const struct cluster *cluster, const GArray *places, enum detail detail,
                            const struct network_options *options, GError **error);
void runtime_free(struct runtime *runtime);
DEFINE_OWNED(runtime, runtime_free)

/* About what a runtime holds for each of its ranks, simulated or not. */
enum { RUNTIME_BYTES_A_RANK = 64 };

/* These come before any task is made. */
void runtime_set_noise(struct runtime *runtime, struct noise noise);
void runtime_slow_gpu(struct runtime *runtime, int id, double speed);
void runtime_report_on(struct runtime *runtime, int ranks); /* the first so many; the rest are their neighbours' */

/* Runs every task to its end. The caller owns the result. NULL on a deadlock, or on the error that stopped the run. */
struct result *runtime_run(struct runtime *runtime, GError **error);

/* The same, for a caller that needs no more than runtime_end. It frees the tasks and streams, and the runtime can then
 * be given new ones. */
bool runtime_play(struct runtime *runtime, GError **error);

/* Stops the run, unless it has stopped already. Takes the error, and names the site and rank before it. */
void runtime_fail(struct runtime *runtime, const struct rank *rank, struct site site, GError *error);
void runtime_failf(const struct rank *rank, struct site site, enum error_code code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
bool runtime_has_failed(const struct runtime *runtime);

const struct cluster *runtime_cluster(const struct runtime *runtime);
struct clock *runtime_clock(const struct runtime *runtime);
const struct network *runtime_network(const struct runtime *runtime);
struct result *runtime_result(const struct runtime *runtime); /* grows as the run goes */
enum detail runtime_detail(const struct runtime *runtime);
struct noise runtime_noise(const struct runtime *runtime);
double runtime_end(const struct runtime *runtime); /* of the last operation or task so far */
int runtime_task_count(const struct runtime *runtime);
int runtime_stream_count(const struct runtime *runtime);

/* A rank takes memory from when it is first asked for, so a loop over all should ask these of their numbers. */
int runtime_rank_count(const struct runtime *runtime);
struct endpoint runtime_place(const struct runtime *runtime, int id);
double runtime_slowdown(const struct runtime *runtime, int id); /* the factor on its kernels' times */
bool runtime_simulates(const struct runtime *runtime, int id);  /* and does not leave it to a representative */
struct rank *runtime_rank(struct runtime *runtime, int id);

/* The numbers of the ranks on a node, rising. */
const int *runtime_ranks_on(const struct runtime *runtime, int node, int *count);

struct runtime *rank_runtime(const struct rank *rank);
int rank_id(const struct rank *rank);
struct endpoint rank_place(const struct rank *rank);
struct endpoint rank_host(const struct rank *rank);  /* the CPU that runs its program */
const struct gpu *rank_gpu(const struct rank *rank); /* NULL on a node without */
const struct cpu *rank_cpu(const struct rank *rank);
int rank_multiplicity(const struct rank *rank); /* ranks that it is simulated for, itself included */
double rank_end(const struct rank *rank);       /* of its last operation or task so far */

/* For a front end that holds a rank back by itself: the time between the two calls counts as waiting. */
void rank_begin_waiting(struct rank *rank);
void rank_end_waiting(struct rank *rank);

struct task {
    struct rank *rank;
    struct stream *stream; /* its default one */
    struct site site;      /* of the call in hand; the front end keeps it up to date */
    double clock;

    /* Runs the program until it waits or ends. */
    void (*resume)(struct task *task);
    void *data;
    void (*fetch)(const struct task *task, int depth); /* as a timer's, for what lies behind `data`; may be NULL */

    /* Of the last operation that it waited for, if that was a receive. */
    struct {
        int source;
        double bytes, value;
    } received;
    request ended; /* completes when the task does */

    /* The runtime's own. */
    struct timer timer; /* its blame is that of `clock` */
    int awaited;
    uint32_t wait_number;
    bool finished;
    struct {
        int index; /* or -1 */
        double since;
    } phase;
};

/* A task starts at its parent's clock or, without a parent, at runtime_end. */
struct task *task_new(struct rank *rank, const struct task *parent, void (*resume)(struct task *), void *data);
void task_finish(struct task *task);

/* Host time that passes without an event. */
static inline void task_spend(struct task *task, double seconds, enum cause cause)
{
    task->clock += seconds;
    task->timer.blame.seconds[cause] += seconds;
}

/* Pays for calls to the rank's GPU, should that be remote. */
void task_call_gpu(struct task *task, double calls);

/* Whether the task must now return from `resume`, to be resumed once `needed` of the requests have completed. */
bool task_wait(struct task *task, const request *requests, int count, int needed);

/* The same, until all that is queued on its rank's streams has completed. */
bool task_synchronize(struct task *task);

bool request_is_valid(request handle); /* whether it could ever have been given out */
bool request_is_done(const struct runtime *runtime, request handle);

/* For a front end that follows many requests at once. It lives inside its owner, and `completed` must issue nothing. */
struct watcher {
    void (*completed)(struct watcher *watcher, uint32_t token);
};

/* False, and no call follows, if the request has completed already. */
bool request_watch(const struct runtime *runtime, request handle, struct watcher *watcher, uint32_t token);

struct stream *stream_new(struct rank *rank);
struct rank *stream_rank(const struct stream *stream);

/* The last operation queued on a stream. */
request stream_tail(const struct stream *stream);

/* As in CUDA, a host that has queued this much must wait for the first. */
enum { STREAM_DEPTH = 1024 };

/* That first operation; NO_REQUEST while there is room. */
request stream_backlog(const struct stream *stream);
