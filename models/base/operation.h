/* The words in which scenarios, benchmarks and models describe work. Each table of names ends with NULL. */
#pragma once

#include <stdbool.h>

enum collective_op {
    ALL_REDUCE,
    ALL_GATHER,
    REDUCE_SCATTER,
    BROADCAST,
    REDUCE,
    ALL_TO_ALL,
    SEND_RECEIVE, /* each rank sends to the next */
    BARRIER,
    GATHER_TO_ROOT,
    SCATTER_FROM_ROOT,
    COLLECTIVE_OP_COUNT,
};
extern const char *const collective_op_names[];

/* What measurements call it. */
const char *collective_label(enum collective_op op);

static inline bool op_has_root(enum collective_op op)
{
    return op == BROADCAST || op == REDUCE || op == GATHER_TO_ROOT || op == SCATTER_FROM_ROOT;
}

/* Whether NCCL makes it of sends and receives, for which it has no algorithms and no tuning. */
static inline bool op_is_of_sends(enum collective_op op)
{
    return op == ALL_TO_ALL || op == SEND_RECEIVE || op == GATHER_TO_ROOT || op == SCATTER_FROM_ROOT;
}

/* Whether its size is that of a block for each rank, all together. */
static inline bool op_has_blocks(enum collective_op op)
{
    return op == ALL_GATHER || op == REDUCE_SCATTER || op == ALL_TO_ALL || op == GATHER_TO_ROOT ||
           op == SCATTER_FROM_ROOT;
}

enum precision { FP64, FP32, TF32, FP16, BF16, FP8, FP4, PRECISION_COUNT };
extern const char *const precision_names[];
extern const double precision_bytes[PRECISION_COUNT]; /* of one element, without the scales that blocks of them share */

/* Where a message's bytes lie. */
enum memory { GPU_MEMORY, HOST_MEMORY };
extern const char *const memory_names[];

/* How bytes in GPU memory reach a NIC or another GPU. By default: directly, where the hardware can. */
enum data_path { DEFAULT_PATH, DIRECT, STAGED };
extern const char *const data_path_names[];

/* How a NIC comes by a message's bytes. By default: in the fastest way that it has. */
enum nic_engine { ANY_ENGINE, ENGINE_PIO, ENGINE_DMA, ENGINE_CHAINED, ENGINE_BLOCK_STRIDE };
extern const char *const nic_engine_names[];

enum verb { VERB_SEND, VERB_PUT, VERB_GET };
extern const char *const verb_names[];

enum copy_direction { HOST_TO_DEVICE, DEVICE_TO_HOST, WITHIN_DEVICE, DEVICE_TO_PEER };
extern const char *const copy_direction_names[];
