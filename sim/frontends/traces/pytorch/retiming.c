#include "sim/frontends/traces/pytorch/retiming.h"

#include <math.h>

/* The share of the memory's rate that a kernel reaches, where its bytes are not known. */
#define VECTORIZED_USE 0.95
#define OTHER_USE 0.6

/* A kernel near both of its limits takes the root of this degree of the sum of their powers. */
#define BLEND 3.0

enum { USUAL_HEAD_SIZE = 128 };

/* The same work on one GPU, in any unit that is the same for both. */
struct modelled {
    double seconds;
    struct kernel_profile profile;
};

static const struct operator_shape *shape_of(const struct graph_node *node)
{
    const struct operator_shape *shape = node->shape;
    if (!shape || shape->bytes == 0)
        return NULL;
    if (node->kernel->class == KERNEL_ATTENTION)
        return shape->kind == OF_ATTENTION && shape->scores > 0 ? shape : NULL;
    if (node->kernel->class == KERNEL_PRODUCT)
        return shape->kind == OF_PRODUCT || shape->kind == OF_CONVOLUTION ? shape : NULL;
    return shape->kind == OF_ELEMENTS ? shape : NULL;
}

/* Only its name shows whether a product of 32-bit inputs ran as TF32. */
static enum precision precision_of(const struct graph_node *node, const struct operator_shape *shape)
{
    enum precision named = node->kernel->precision, given = shape ? shape->precision : PRECISION_COUNT;
    if (given == FP32)
        return named == TF32 ? TF32 : FP32;
    return given < PRECISION_COUNT ? given : named < PRECISION_COUNT ? named : BF16;
}

static struct modelled on_roofline(const struct gpu *gpu, struct kernel kernel)
{
    return (struct modelled){gpu_kernel_time(gpu, &kernel), gpu_kernel_profile(gpu, &kernel)};
}

static struct modelled model_attention(const struct graph_node *node, const struct operator_shape *shape,
                                       const struct gpu *gpu)
{
    struct attention attention = {shape ? shape->flops : 4 * USUAL_HEAD_SIZE,
                                  shape ? shape->scores : 1,
                                  precision_of(node, shape),
                                  1,
                                  shape && shape->is_backward,
                                  node->kernel->uses_mma_sync};
    struct kernel kernel = {attention.flops, shape ? shape->bytes : 0, attention.precision, 1};
    kernel.flops *= gpu_attention_time(gpu, &attention) /
                    gpu_kernel_time(gpu, &(struct kernel){kernel.flops, 0, kernel.precision, 1});
    return on_roofline(gpu, kernel);
}

static struct modelled model_arithmetic(const struct graph_node *node, const struct gpu *gpu)
{
    const struct operator_shape *shape = shape_of(node);
    enum precision precision = precision_of(node, shape);
    if (node->kernel->class == KERNEL_ATTENTION)
        return model_attention(node, shape, gpu);
    if (!shape || shape->kind == OF_CONVOLUTION)
        return on_roofline(gpu, (struct kernel){shape ? shape->flops : 1, shape ? shape->bytes : 0, precision, 1});
    return (struct modelled){gpu_gemm_time(gpu, shape->m, shape->n, shape->k, shape->batch, precision) - gpu->gemm_gap,
                             gpu_gemm_profile(gpu, shape->m, shape->n, shape->k, shape->batch, precision)};
}

static double memory_rate(const struct gpu *gpu) { return gpu->memory_bandwidth * gpu->memory_efficiency; }

static double memory_use(const struct graph_node *node, const struct gpu *gpu)
{
    const struct operator_shape *shape = shape_of(node);
    if (!shape || node->operator_seconds <= 0)
        return node->kernel->is_vectorized || node->kernel->is_narrow ? VECTORIZED_USE : OTHER_USE;
    return fmin(1, shape->bytes / memory_rate(gpu) / node->operator_seconds);
}

/* What the memory does not explain of a kernel's time is put down to issuing its instructions. That rate is assumed to
 * grow as the root of the fp32 rate, which GPUs have raised faster than their schedulers'. */
static double streaming_ratio(double use, const struct gpu *from, const struct gpu *to)
{
    double memory = use * memory_rate(from) / memory_rate(to), issue = sqrt(gpu_peak(from, FP32) / gpu_peak(to, FP32));
    return pow(pow(memory, BLEND) + (1 - pow(use, BLEND)) * pow(issue, BLEND), 1 / BLEND);
}

static bool is_streaming(const struct graph_node *node)
{
    return node->kernel->class == KERNEL_STREAMING || (node->kernel->is_narrow && !shape_of(node));
}

static struct kernel_profile profile_on(const struct graph_node *node, const struct gpu *gpu)
{
    if (!is_streaming(node))
        return model_arithmetic(node, gpu).profile;
    double use = memory_use(node, gpu);
    return (struct kernel_profile){.arithmetic = pow(1 - pow(use, BLEND), 1 / BLEND), .memory = use};
}

/* The recorded time includes what collectives took from the kernel. The replay slows it again by its own. */
static double time_alone(const struct graph_node *node, const struct gpu *gpu)
{
    const struct overlap_record *overlap = &node->overlap;
    if (overlap->beside <= 0)
        return overlap->own;
    struct kernel_profile profile = profile_on(node, gpu);
    return overlap->own *
           (1 - overlap->beside * (1 - gpu_speed_beside(gpu, &profile, overlap->held, overlap->traffic)));
}

/* Filling and draining the GPU take as long on a faster one. */
struct timed_kernel retime_kernel(const struct graph_node *node, const struct gpu *from, const struct gpu *to)
{
    struct timed_kernel timed = {
        time_alone(node, from ? from : to), profile_on(node, to),
        node->kernel->class == KERNEL_STREAMING ? PRECISION_COUNT : precision_of(node, shape_of(node)), shape_of(node)};
    if (!from)
        return timed;
    double ratio = is_streaming(node) ? streaming_ratio(memory_use(node, from), from, to)
                                      : model_arithmetic(node, to).seconds / model_arithmetic(node, from).seconds;
    double fixed = fmin(timed.seconds, node->kernel->class == KERNEL_STREAMING ? from->kernel_gap : from->gemm_gap);
    timed.seconds = fixed + (timed.seconds - fixed) * (isfinite(ratio) ? ratio : 1);
    return timed;
}

double retime_copy(const struct graph_node *node, const struct gpu *from, const struct gpu *to)
{
    if (!from || !from->host_link || !to->host_link || node->kernel->is_pageable)
        return node->seconds;
    double fixed = fmin(node->seconds, from->upload_gap);
    return fixed +
           (node->seconds - fixed) * link_capacity(&from->host_link->link) / link_capacity(&to->host_link->link);
}
