#include "models/base/operation.h"

#include <stddef.h>

const char *const collective_op_names[] = {"all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce",
                                           "all_to_all", "sendrecv",   "barrier",        "gather",    "scatter",
                                           NULL};
const char *const precision_names[] = {"fp64", "fp32", "tf32", "fp16", "bf16", "fp8", "fp4", NULL};
const double precision_bytes[PRECISION_COUNT] = {8, 4, 4, 2, 2, 1, 0.5};
const char *const memory_names[] = {"gpu", "host", NULL};
const char *const data_path_names[] = {"auto", "direct", "staged", NULL};
const char *const nic_engine_names[] = {"auto", "pio", "dma", "chained", "block-stride", NULL};
const char *const verb_names[] = {"send", "put", "get", NULL};
const char *const copy_direction_names[] = {"h2d", "d2h", "d2d", "peer", NULL};

const char *collective_label(enum collective_op op) { return op == ALL_TO_ALL ? "alltoall" : collective_op_names[op]; }
