/* From the calls and activities of a recorded step to its graph. */
#pragma once

#include "sim/frontends/traces/pytorch/graph.h"

/* The graph has its step, and gets its nodes and needs. */
void build_graph(struct step_graph *graph, const struct profile *profile);
