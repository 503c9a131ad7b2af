/* A job as PyTorch's profiler recorded it, and as it is to be replayed. For this folder's own use. */
#pragma once

#include "platforms/platform.h"
#include "sim/frontends/traces/pytorch/parallelism.h"
#include "sim/frontends/traces/pytorch/retiming.h"
#include "sim/frontends/traces/trace.h"

struct profiled_job {
    struct recording recording;
    const struct replay_options *options;
    GPtrArray *graphs; /* of every rank, or of one that stands for all, as the trace's programs are */
    struct parallelism *parallelism;
    struct platform *stock;       /* the generic platform, for its parts */
    const struct part *stock_gpu; /* that it was recorded on; NULL if that is not known */

    /* Set when the ranks are cast. */
    struct part recorded_gpu;     /* with the figures that the cluster has for it, but for those that the user gave */
    const struct gpu *from;       /* that, or NULL if kernels keep their recorded times */
    const struct part *first_gpu; /* of the job's first rank */
    double pace;                  /* the factor on kernels' times, for the slowest GPU */
    double **seconds;             /* by graph and node, on that GPU and with nothing contending */
    GHashTable *groups;           /* struct group, by rank and recorded group */
};

static inline const struct step_graph *job_graph(const struct profiled_job *job, int index)
{
    return job->graphs->pdata[index];
}

/* What the profiler is taken to do in the replay: `auto` settled. */
enum profiler_state job_profiler(const struct profiled_job *job);

/* A node's time as recorded, with the profiler in a state. */
double recorded_seconds(const struct graph_node *node, enum profiler_state profiler);

/* The step's time in a long run of them, where the host begins each while the GPU ends the last. It takes that head
 * start off `seconds`. */
double steady_step(const struct step_graph *graph, double *seconds);
