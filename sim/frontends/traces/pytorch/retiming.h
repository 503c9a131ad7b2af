/* The time of a recorded kernel on a GPU, alone. On another GPU than it ran on, its recorded time is multiplied by the
 * ratio of what the kernel model gives for the two, so that it stays as well or as badly tuned as it was. */
#pragma once

#include "models/parts/part.h"
#include "sim/frontends/traces/pytorch/graph.h"

struct timed_kernel {
    double seconds;
    struct kernel_profile profile;
    enum precision precision; /* of a product or attention; otherwise PRECISION_COUNT */
    bool by_shape;            /* and not by its class alone */
};

/* `from` is the GPU that it ran on; with NULL the kernel takes its recorded time on any. */
struct timed_kernel retime_kernel(const struct graph_node *node, const struct gpu *from, const struct gpu *to);

/* A copy between host and GPU follows the link between them, unless the CPU's part in it sets its pace. */
double retime_copy(const struct graph_node *node, const struct gpu *from, const struct gpu *to);
