#include "models/parts/gpu.h"

#include "models/parts/fit_columns.h"

#define PEAK(name, precision, what) \
    NAMED(name, struct gpu, peak[precision], FLOP_RATE, 0, ON_KERNELS, "dense peak in " what)
#define EFFICIENCY(name, precision, ...)                                                  \
    NAMED(name "_efficiency", struct gpu, efficiency[precision], FRACTION, 1, ON_KERNELS, \
          "share of the " name " peak that a long, well-tuned kernel holds", __VA_ARGS__)

const struct field gpu_fields[] = {
    PEAK("fp64", FP64, "double precision"),
    EFFICIENCY("fp64", FP64, FIT(OF_KERNELS, 0.2, 0.02, 1)),
    PEAK("fp32", FP32, "single precision"),
    EFFICIENCY("fp32", FP32, FIT(OF_KERNELS, 0.2, 0.02, 1)),
    PEAK("tf32", TF32, "TF32, on tensor cores"),
    EFFICIENCY("tf32", TF32, FIT(OF_KERNELS, 0.2, 0.02, 1, .follows = "bf16_efficiency")),
    PEAK("fp16", FP16, "half precision"),
    EFFICIENCY("fp16", FP16, FIT(OF_KERNELS, 0.1, 0.02, 1, .follows = "bf16_efficiency")),
    PEAK("bf16", BF16, "bfloat16"),
    EFFICIENCY("bf16", BF16, FIT(OF_KERNELS, 0.2, 0.02, 1, .remedy = RUN_GPU_PROBE)),
    PEAK("fp8", FP8, "8-bit floating point"),
    EFFICIENCY("fp8", FP8, FIT(OF_KERNELS, 0.2, 0.02, 1, .follows = "bf16_efficiency")),
    PEAK("fp4", FP4, "4-bit floating point (NVFP4 or MXFP4)"),
    EFFICIENCY("fp4", FP4, FIT(OF_KERNELS, 0.2, 0.02, 1, .follows = "bf16_efficiency")),
    OPTIONAL(struct gpu, exp_rate, FLOP_RATE, 0, ON_KERNELS,
             "peak rate of exponentials, which bounds attention's softmax; 0 for a sixteenth of fp32"),
    OPTIONAL(struct gpu, mma_sync, FRACTION, 1, ON_KERNELS,
             "share of a matrix product's rate that is left to kernels with Ampere's tensor instructions"),
    OPTIONAL(struct gpu, multiprocessors, COUNT, 1, ON_KERNELS,
             "streaming multiprocessors (SMs), among which a kernel's thread blocks are dealt"),
    REQUIRED(struct gpu, memory, BYTES, 0, "memory that a program can have"),
    REQUIRED(struct gpu, memory_bandwidth, RATE, ON_KERNELS, "peak rate of its memory, reads and writes together"),
    OPTIONAL(struct gpu, memory_efficiency, FRACTION, 1, ON_KERNELS,
             "share of memory_bandwidth that a streaming kernel reaches",
             FIT(OF_KERNELS, 0.15, 0.05, 1, .remedy = RUN_GPU_PROBE)),
    OPTIONAL(struct gpu, cache, BYTES, 0, ON_KERNELS, "most that a kernel can touch and stay in the L2 cache"),
    OPTIONAL(struct gpu, cache_bandwidth, RATE, 0, ON_KERNELS, "memory rate of a kernel that stays in the L2 cache"),
    OPTIONAL(struct gpu, launch, DURATION, 0, ON_LAUNCH, "host time to queue a kernel",
             .needs_any = USES_KERNELS | USES_GPU_POSTS,
             FIT(OF_KERNELS, 0.5, 0.5 * US, 100 * US, .remedy = RUN_GPU_PROBE)),
    OPTIONAL(struct gpu, kernel_gap, DURATION, 0, ON_LAUNCH, "GPU time to start and retire a kernel",
             .needs = USES_KERNELS, FIT(OF_KERNELS, 0.5, 0.1 * US, 100 * US)),
    OPTIONAL(struct gpu, synchronize, DURATION, 0, ON_LAUNCH,
             "time from the end of GPU work until a waiting host goes on",
             FIT(OF_COPIES | OF_KERNELS, 0.5, 0.1 * US, 100 * US)),
    OPTIONAL(struct gpu, gemm_launch, DURATION, 0, ON_LAUNCH, "host time that the BLAS library adds to a launch",
             .needs = USES_KERNELS, FIT(OF_KERNELS, 0.7, 0.1 * US, 100 * US)),
    OPTIONAL(struct gpu, gemm_gap, DURATION, 0, ON_KERNELS, "GPU time of the smallest matrix product",
             .needs = USES_KERNELS, FIT(OF_KERNELS, 0.7, 0.1 * US, 100 * US)),
    OPTIONAL(struct gpu, tile_ramp, NUMBER, 0, ON_KERNELS,
             "cost of starting and ending a tile of a matrix product, as extra depth k", FIT(OF_KERNELS, 0.7, 1, 4096)),
    OPTIONAL(struct gpu, clock_gain, FRACTION, 0, ON_KERNELS,
             "exponent by which the clock rises as a collective takes multiprocessors; 0 below the power limit",
             .needs = USES_KERNELS, .needs_any = USES_CHANNELS | USES_NVLS | USES_PEERS),
    OPTIONAL(struct gpu, traffic_drag, NUMBER, 0, ON_KERNELS,
             "share by which arithmetic takes longer beside a collective that uses all the memory bandwidth",
             .needs = USES_KERNELS, .needs_any = USES_CHANNELS | USES_NVLS | USES_PEERS),
    OPTIONAL(struct gpu, copy_engines, COUNT, 2, 0,
             "DMA engines: 1 for one copy at a time, 2 for one each way, 3 for one to peers as well"),
    OPTIONAL(struct gpu, copy_call, DURATION, 0, ON_LAUNCH, "host time to queue a copy", .needs_any = USES_COPIES,
             FIT(OF_COPIES, 0.6, 0.1 * US, 100 * US, .remedy = RUN_GPU_PROBE)),
    OPTIONAL(struct gpu, upload_gap, DURATION, 0, ON_LAUNCH, "engine time to set up a copy from the host or to a peer",
             .needs_any = USES_UPLOADS | USES_STAGING, FIT(OF_COPIES, 0.6, 0.1 * US, 100 * US)),
    OPTIONAL(struct gpu, download_gap, DURATION, 0, ON_LAUNCH, "engine time to set up a copy to the host",
             .needs_any = USES_DOWNLOADS | USES_STAGING, FIT(OF_COPIES, 0.6, 0.1 * US, 100 * US)),
    OPTIONAL(struct gpu, copy_latency, DURATION, 0, ON_LAUNCH, "time from a copy's last byte until its stream goes on",
             .needs_any = USES_COPIES, FIT(OF_COPIES, 1, 10 * NS, 100 * US)),
    OPTIONAL(struct gpu, inline_limit, BYTES, 0, ON_LAUNCH,
             "uploads smaller than this travel inline, inside the command queue", .needs = USES_INLINE_COPIES,
             FIT_AMONG(OF_COPIES, 1, 0, 4 * KIB, 8 * KIB, 16 * KIB, 32 * KIB, 64 * KIB)),
    OPTIONAL(struct gpu, inline_rate, RATE, INFINITY, ON_LAUNCH,
             "rate at which the host writes an inline upload, and the GPU reads it", .needs = USES_INLINE_COPIES,
             FIT(OF_COPIES, 0.6, 0.1 * GB, 100 * GB)),
    OPTIONAL(struct gpu, inline_saving, FRACTION, 0, ON_LAUNCH, "share of upload_gap that an inline upload is spared",
             .needs = USES_INLINE_COPIES, FIT(OF_COPIES, 0.6, 0.01, 1)),
    OPTIONAL(struct gpu, peer_read_rate, RATE, INFINITY, ON_PCIE, "most that NICs can read from the GPU's memory",
             .is_device_limit = true, FIT(OF_MESSAGES, 1.5, 0.05 * GB, 400 * GB, .start = 200 * GB)),
    YES_UNLESS_GIVEN(struct gpu, peer_access, "whether other GPUs and NICs can reach its memory over PCIe"),
    OPTIONAL(struct gpu, host_access_rate, RATE, INFINITY, ON_PCIE,
             "most that NCCL's kernels read and write in host memory, together", .is_device_limit = true,
             FIT(OF_NCCL, 0.6, 0.1 * GB, 400 * GB, .side = EITHER_SIDE)),
    OPTIONAL(struct gpu, post, DURATION, 0, ON_MESSAGING, "time for the GPU to start a send or receive by itself",
             .needs = USES_GPU_POSTS),
    OPTIONAL(struct gpu, idle_power, POWER, 0, ON_ENERGY, "draw with nothing to do"),
    OPTIONAL(struct gpu, busy_power, POWER, 0, ON_ENERGY, "draw while kernels run"),
    OPTIONAL(struct gpu, waiting_power, POWER, 0, ON_ENERGY, "draw while it only communicates"),
    OPTIONAL(struct gpu, rated_power, POWER, 0, ON_PLAN, "its power limit (TDP), if that is more than busy_power"),
    PART(struct gpu, host_link, "link", "the link to its CPU or PCIe switch"),
    PART(struct gpu, peer_link, "link", "all its NVLinks, as one link"),
    PART(struct gpu, peer_switch, "switch", "all the NVSwitch chips of a node, as one switch"),
    PART(struct gpu, library, "library", "the library that runs its collectives"),
    {0},
};

enum precision gpu_runs_as(const struct gpu *gpu, enum precision precision)
{
    static const enum precision wider[PRECISION_COUNT] = {FP64, FP64, FP32, FP32, FP16, FP16, FP8};
    while (gpu->peak[precision] == 0 && precision != FP64)
        precision = wider[precision];
    return precision;
}

double gpu_peak(const struct gpu *gpu, enum precision precision) { return gpu->peak[gpu_runs_as(gpu, precision)]; }

static double arithmetic_time(const struct gpu *gpu, double flops, enum precision precision)
{
    precision = gpu_runs_as(gpu, precision);
    return flops > 0 ? flops / (gpu->peak[precision] * gpu->efficiency[precision]) : 0;
}

static double memory_time(const struct gpu *gpu, double bytes)
{
    double rate = gpu->memory_bandwidth * gpu->memory_efficiency;
    return bytes / (bytes <= gpu->cache ? fmax(rate, gpu->cache_bandwidth) : rate);
}

double gpu_kernel_time(const struct gpu *gpu, const struct kernel *kernel)
{
    return fmax(arithmetic_time(gpu, kernel->flops, kernel->precision), memory_time(gpu, kernel->bytes)) /
           kernel->efficiency;
}

enum { LARGEST_TILE = 256 * 128 };

struct tiling {
    double tiles, flops;
};

/* Tile and wave quantization, as NVIDIA's "Matrix Multiplication Background User's Guide" calls them. The output is cut
 * into tiles that the S multiprocessors take in waves. A part-filled tile costs as much as a full one, as does a wave:
 *
 *     tiles = batch x ceil(m / rows) x ceil(n / columns)
 *     flops = ceil(tiles / S) x S x 2 x rows x columns x (k + tile_ramp) / speed
 *
 * The BLAS library has kernels for several tile sizes and takes the fastest. A smaller tile reuses its operands less;
 * its `speed`, relative to the largest tile's, is assumed. */
static struct tiling fastest_tiling(const struct gpu *gpu, double m, double n, double k, double batch)
{
    static const struct {
        double rows, columns, speed;
    } tiles[] = {{256, 128, 1},    {128, 256, 1},    {192, 192, 0.98}, {192, 128, 0.96},
                 {128, 192, 0.96}, {128, 128, 0.92}, {128, 64, 0.75},  {64, 128, 0.75},
                 {64, 64, 0.55},   {64, 16, 0.2},    {16, 64, 0.2}};
    struct tiling fastest = {0, INFINITY};
    for (size_t i = 0; i < G_N_ELEMENTS(tiles); i++) {
        double count = batch * ceil(m / tiles[i].rows) * ceil(n / tiles[i].columns);
        double slots = ceil(count / gpu->multiprocessors) * gpu->multiprocessors;
        double flops = slots * 2 * tiles[i].rows * tiles[i].columns * (k + gpu->tile_ramp) / tiles[i].speed;
        if (flops < fastest.flops)
            fastest = (struct tiling){count, flops};
    }
    return fastest;
}

static struct kernel gemm_kernel(const struct gpu *gpu, double m, double n, double k, double batch,
                                 enum precision precision)
{
    double operand = precision_bytes[precision];
    double bytes = batch * (operand * k * (m + n) + fmax(operand, 2) * m * n);
    double flops = gpu->multiprocessors > 1 ? fastest_tiling(gpu, m, n, k, batch).flops : 2 * m * n * k * batch;
    return (struct kernel){flops, bytes, precision, 1};
}

double gpu_gemm_time(const struct gpu *gpu, double m, double n, double k, double batch, enum precision precision)
{
    struct kernel kernel = gemm_kernel(gpu, m, n, k, batch, precision);
    return gpu->gemm_gap + gpu_kernel_time(gpu, &kernel);
}

/* Fitted to cuDNN's attention on an H100, tests/scenarios/h100_kernels.csv. The work on a score is counted in
 * exponentials. */
double gpu_attention_time(const struct gpu *gpu, const struct attention *attention)
{
    static const struct {
        double speed, exponentials;
    } forward = {1, 1.8}, backward = {0.89, 4};
    double speed = (attention->backward ? backward : forward).speed * attention->efficiency *
                   (attention->mma_sync ? gpu->mma_sync : 1);
    double exponentials = (attention->backward ? backward : forward).exponentials * attention->scores;
    return hypot(arithmetic_time(gpu, attention->flops, attention->precision) / speed,
                 exponentials / (gpu->exp_rate > 0 ? gpu->exp_rate : gpu->peak[FP32] / 16));
}

struct kernel_profile gpu_kernel_profile(const struct gpu *gpu, const struct kernel *kernel)
{
    double arithmetic = arithmetic_time(gpu, kernel->flops, kernel->precision);
    double memory = memory_time(gpu, kernel->bytes);
    return (struct kernel_profile){.arithmetic = arithmetic > 0 ? fmin(1, arithmetic / memory) : 0,
                                   .memory = memory > 0 ? fmin(1, memory / arithmetic) : 0};
}

/* The tail is a wave of the largest tiles even where fastest_tiling takes smaller ones to fill its waves. The library
 * has more sizes than that table, and its measured times step as those of large tiles do. */
struct kernel_profile gpu_gemm_profile(const struct gpu *gpu, double m, double n, double k, double batch,
                                       enum precision precision)
{
    struct kernel kernel = gemm_kernel(gpu, m, n, k, batch, precision);
    struct kernel_profile profile = gpu_kernel_profile(gpu, &kernel);
    profile.tiles = fastest_tiling(gpu, m, n, k, batch).tiles;
    double waves =
        fmin(ceil(profile.tiles / gpu->multiprocessors), batch * m * n / LARGEST_TILE / gpu->multiprocessors);
    profile.tail = 1 / fmax(1, waves);
    return profile;
}

/* Work dealt to fewer multiprocessors ends within its even share and one more tile (Graham's bound for list
 * scheduling). A product comes near that bound, because its tiles were chosen to fill waves of all S. `fill` is the
 * share of those waves that they do fill. At the power limit, the multiprocessors that are left run at a faster clock:
 *
 *     stretch = fill x (S / (S - held)) ^ (1 - clock_gain) + tail
 *
 * Tiles that still fit in one wave lose nothing. */
static double arithmetic_stretch(const struct gpu *gpu, const struct kernel_profile *profile, double held)
{
    double all = gpu->multiprocessors, left = all - held, tiles = profile->tiles;
    if (tiles > 0 && tiles <= left)
        return 1;
    double fill = tiles > 0 ? tiles / (ceil(tiles / all) * all) : 1;
    return fmax(1, fill * pow(all / left, 1 - gpu->clock_gain) + profile->tail);
}

/* The roofline again, with both roofs lowered. The channels ask for the share `load` of the memory's bandwidth and a
 * streaming kernel for all of it, and each is served in proportion:
 *
 *     time beside / time alone = max(arithmetic x stretch x (1 + traffic_drag x load), memory x (1 + load))
 *
 * One multiprocessor is always left, so that a kernel ends. */
double gpu_speed_beside(const struct gpu *gpu, const struct kernel_profile *profile, double held, double traffic)
{
    double taken = fmin(held, gpu->multiprocessors - 1);
    if (taken <= 0)
        return 1;
    double load = fmin(1, traffic / (gpu->memory_bandwidth * gpu->memory_efficiency));
    double arithmetic = profile->arithmetic * arithmetic_stretch(gpu, profile, taken) * (1 + gpu->traffic_drag * load);
    return 1 / fmax(1, fmax(arithmetic, profile->memory * (1 + load)));
}
