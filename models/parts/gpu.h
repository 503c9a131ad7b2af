/* A GPU: a roofline per precision, its driver's costs, its copy engines and its power. */
#pragma once

#include "models/base/operation.h"
#include "models/parts/field.h"

struct part;

struct gpu {
    double peak[PRECISION_COUNT];
    double efficiency[PRECISION_COUNT];
    double exp_rate, mma_sync;
    double multiprocessors, memory, memory_bandwidth, memory_efficiency, cache, cache_bandwidth;
    double launch, kernel_gap, synchronize, gemm_launch, gemm_gap, tile_ramp, clock_gain, traffic_drag;
    double copy_engines, copy_call, upload_gap, download_gap, copy_latency;
    double inline_limit, inline_rate, inline_saving;
    int peer_access;
    double peer_read_rate, host_access_rate, post;
    double idle_power, busy_power, waiting_power, rated_power;
    const struct part *host_link, *peer_link, *peer_switch, *library;
};
extern const struct field gpu_fields[];

struct kernel {
    double flops, bytes;
    enum precision precision;
    double efficiency; /* share of the GPU's own efficiency that this kernel reaches; 1 for a well-tuned one */
};

/* Older GPUs run the narrow formats in the next wider one that they have. */
enum precision gpu_runs_as(const struct gpu *gpu, enum precision precision);

/* The rate that the GPU is sold with, in that format. */
double gpu_peak(const struct gpu *gpu, enum precision precision);

/* How long a kernel runs alone, without the cost of launching. This is the roofline (Williams, Waterman and Patterson,
 * CACM 2009), with each roof lowered to what a well-tuned kernel reaches:
 *
 *     max(flops / (peak x efficiency), bytes / (memory_bandwidth x memory_efficiency)) / the kernel's efficiency
 *
 * A kernel whose bytes fit in `cache` moves them at cache_bandwidth, if that is faster. */
double gpu_kernel_time(const struct gpu *gpu, const struct kernel *kernel);

/* The time of `batch` products of an m x k and a k x n matrix, in one kernel: gemm_gap, and the roofline for the flops
 * of whole waves of tiles and for the bytes of each matrix once. */
double gpu_gemm_time(const struct gpu *gpu, double m, double n, double k, double batch, enum precision precision);

/* Attention that keeps its scores on the chip. */
struct attention {
    double flops, scores; /* of its products, and those that its softmax takes */
    enum precision precision;
    double efficiency; /* share of a well-tuned kernel's rate that its products reach */
    bool backward;
    bool mma_sync; /* it was written for Ampere's tensor instructions */
};

/* Of its main loop. The products and the softmax use different units, and overlap, but not perfectly:
 *
 *     sqrt(time of the products ^ 2 + time of the softmax ^ 2) */
double gpu_attention_time(const struct gpu *gpu, const struct attention *attention);

/* What decides how much a kernel loses beside a collective. */
struct kernel_profile {
    double arithmetic, memory; /* each roof's time over the longer of the two */
    double tiles;              /* of a matrix product; 0 for a kernel whose thread blocks are many and short */
    double tail;               /* the time of one more wave of tiles, over that of the arithmetic */
};
struct kernel_profile gpu_kernel_profile(const struct gpu *gpu, const struct kernel *kernel);
struct kernel_profile gpu_gemm_profile(const struct gpu *gpu, double m, double n, double k, double batch,
                                       enum precision precision);

/* One of several kernels that are queued as one operation. */
struct kernel_part {
    double share; /* of their time alone */
    struct kernel_profile profile;
};

/* The share of its own speed that a kernel keeps while a collective's channels hold `held` multiprocessors, and read
 * and write `traffic` bytes a second in the GPU's memory. */
double gpu_speed_beside(const struct gpu *gpu, const struct kernel_profile *profile, double held, double traffic);
