/* Figures of a run of `serve`. */
#pragma once

#include "tests/support/runs.h"

/* A GPU of 100 TFLOPS and 1 TB/s whose kernels reach both, and a host and a network that add no latency. */
#define IDEAL                                                                                                    \
    "platform=ideal latency=0s kernel_floor=0s weight_speed=1 expert_weight_speed=1 cache_speed=1 gemm_speed=1 " \
    "attention_speed=1 elementwise_speed=1 launch_time=0s schedule_time=0s token_time=0s admission_time=0s "     \
    "tokenize_time=0s request_time=0s exchange_latency=0s "

/* Leaves the kernels next to nothing to do. */
#define INSTANT_GPU "ideal-gpu.memory_bandwidth=1000000TB/s ideal-gpu.fp32=100000PFLOPS "

/* Of Llama 3.1 8B: the weights of its layers and of its head, and a token's keys and values in 16 bits. */
static const double layer_weights = 32 * 4096.0 * (6144 + 4096 + 3 * 14336), head_weights = 4096.0 * 128256,
                    token_bytes = 32 * 2 * 8 * 128 * 2;

G_GNUC_PRINTF(2, 3) static inline double served(const char *metric, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    owned(result) result = run_of("serve", words);
    return metric_of(result, metric);
}
