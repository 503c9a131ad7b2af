/* One step of one rank, as work and what each piece of it waits for. The host's threads are one line of work, since
 * Python runs one at a time and the thread that calls backward() waits for autograd's. */
#pragma once

#include "sim/frontends/traces/program.h"
#include "sim/frontends/traces/pytorch/overhead.h"
#include "sim/frontends/traces/pytorch/overlaps.h"
#include "sim/frontends/traces/pytorch/steps.h"

enum node_kind {
    NODE_HOST, /* from one launch or wait to the next */
    NODE_KERNEL,
    NODE_HOST_COPY,
    NODE_TRANSFER,
    NODE_IDLE,      /* the GPU stood still, and the trace does not show why */
    NODE_GRADIENTS, /* where DDP would reduce a bucket, in a job that has no data parallelism */
};

struct graph_node {
    enum node_kind kind;
    double seconds; /* as recorded */
    double gap;     /* before an activity that was ready to start */

    struct overhead overhead; /* among the host's seconds, or in the gap */
    bool blocks;              /* the host waits for the GPU before this */

    const struct kernel_kind *kernel;
    const struct operator_shape *shape; /* of the operator that launched it, or NULL */
    double operator_seconds;            /* of all that operator's kernels */
    struct overlap_record overlap;
    bool is_of_shard; /* it works on the rank's share of the parameters, if they are sharded */

    int first_transfer, transfer_count;
    double bytes; /* of the gradients */
};

struct step_graph {
    const char *path, *gpu_name; /* interned */
    int rank, world_size;
    struct recorded_step step;
    struct kept *kept;

    VECTOR(struct graph_node) nodes;
    VECTOR(struct dependency) needs; /* by `after`, which is always the later node */

    bool has_backward, has_fsdp;
    int backward_end; /* the last node of the backward pass */
    bool has_operators, was_profiled_before;
    bool has_other_observer; /* each operator cost far more to record than the profiler's own work explains */
};

/* Reads a file, and keeps the step that step_choose gives for `number`. The caller owns the result. */
struct step_graph *step_graph_read(struct input *input, int number, GError **error);
void step_graph_free(struct step_graph *graph);
DEFINE_OWNED(step_graph, step_graph_free)

/* Takes time off the host's first nodes, as far as its first wait: it did that work while the GPU ended the step
 * before. `seconds` has one for each node. */
void step_graph_give_head_start(const struct step_graph *graph, double *seconds, double head_start);

struct step_ends {
    double host, all;
};

/* By the longest path, with nothing contending. */
struct step_ends step_graph_ends(const struct step_graph *graph, const double *seconds);

static inline const struct recorded_transfer *node_transfer(const struct step_graph *graph,
                                                            const struct graph_node *node, int index)
{
    return &graph->kept->transfers.at[node->first_transfer + index];
}

#define HOW_TO_RECORD_TRANSFERS                                                                                 \
    "record it under a current PyTorch with ProfilerActivity.CPU and record_shapes=True, with the collectives " \
    "outside any CUDA graph"

/* Whether the trace gives the size and the ranks of all that a NODE_TRANSFER does. */
bool node_is_stated(const struct step_graph *graph, const struct graph_node *node);
