/* The collectives, sends and receives of a profiled step, on the ranks of a job. */
#pragma once

#include "sim/frontends/traces/pytorch/profiled_job.h"

/* Whether the node's time is the network's to give. */
bool is_simulated(const struct profiled_job *profiled, const struct step_graph *graph, const struct graph_node *node);

/* For a node that is simulated. */
request issue_transfers(struct profiled_job *profiled, const struct job *job, struct task *task,
                        const struct step_graph *graph, const struct graph_node *node);

/* The time of its collectives on an idle cluster, or else its recorded time. `rank` is counted in the job. */
double estimate_transfers(struct profiled_job *profiled, const struct job *job, int rank,
                          const struct step_graph *graph, const struct graph_node *node);

/* An all-to-all that changes its size cannot keep its ranks' own, and so all of them get the mean. */
void even_out_all_to_alls(const struct profiled_job *profiled);
