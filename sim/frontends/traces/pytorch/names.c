#include "sim/frontends/traces/pytorch/names.h"

#include <glib.h>
#include <string.h>

enum call_kind call_kind_of(const char *name)
{
    static const struct {
        const char *part;
        enum call_kind kind;
    } kinds[] = {
        {"Launch", CALL_OTHER},
        {"EventRecord", CALL_EVENT_RECORD},
        {"StreamWaitEvent", CALL_STREAM_WAIT},
        {"EventSynchronize", CALL_EVENT_SYNC},
        {"StreamSynchronize", CALL_STREAM_SYNC},
        {"Synchronize", CALL_DEVICE_SYNC},
        {"Async", CALL_OTHER},
        {"Memcpy", CALL_BLOCKING_COPY},
        {"Free", CALL_DEVICE_SYNC},
    };
    if (strstr(name, "GraphLaunch"))
        return CALL_GRAPH_LAUNCH;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (strstr(name, kinds[i].part))
            return kinds[i].kind;
    return CALL_OTHER;
}

/* FSDP's ranges are named in torch/distributed/fsdp: _runtime_utils.py, and _fully_shard for FSDP2. The first row that
 * matches holds. */
struct role role_of_operator(const char *name)
{
    static const struct {
        const char *prefix;
        struct role role;
    } roles[] = {
        {"autograd::engine::evaluate_function: torch::autograd::AccumulateGrad", {IN_BACKWARD | IN_GRADIENT_HOOK}},
        {"autograd::engine::evaluate_function", {IN_BACKWARD}},
        {"Optimizer.step#", {IN_OPTIMIZER | ON_PARAMETERS}},
        {"aten::_foreach_", {ON_PARAMETERS}},
        {"FSDP::all_gather_copy_out", {IN_FSDP, FOR_ALL_GATHER}},
        {"FSDP::post_backward_reduce", {IN_FSDP, FOR_REDUCE_SCATTER}},
        {"FSDP::root_post_backward_callback", {IN_FSDP, FOR_ANYTHING}},
        {"FSDP::", {IN_FSDP, FOR_NOTHING}},
        {"FullyShardedDataParallel._pre_forward_prefetch", {IN_FSDP | IN_PREFETCH, FOR_NOTHING}},
        {"FullyShardedDataParallel._pre_backward_prefetch", {IN_FSDP | IN_PREFETCH, FOR_NOTHING}},
        {"FullyShardedDataParallel._post_backward_prefetch", {IN_FSDP | IN_PREFETCH, FOR_NOTHING}},
        {"FullyShardedDataParallel._pre_", {IN_FSDP, FOR_ALL_GATHER}},
        {"FullyShardedDataParallel._", {IN_FSDP, FOR_NOTHING}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        if (g_str_has_prefix(name, roles[i].prefix))
            return roles[i].role;
    return (struct role){0};
}

static bool matches(const char *pattern, const char *name)
{
    return g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static enum kernel_class class_of(const char *name)
{
    static const struct {
        const char *pattern;
        enum kernel_class class;
    } classes[] = {
        {"^(void )?([nr]ccl|msccl)|cross_device_reduce|deep_ep::|nvshmem|(shot|multimem)_all_(reduce|gather)|"
         "userbuffers_|^Memcpy PtoP",
         KERNEL_TRANSFER},
        {"^Memcpy (HtoD|DtoH)", KERNEL_HOST_COPY},
        /* The helpers of products and attention, which only move data. */
        {"splitKreduce|dot_do_o|convert_dq|_combine|preprocess|postprocess|reduce_head|nchwToNhwc|nhwcToNchw|"
         "^(void )?at::|^triton_(poi|per|red|for)_",
         KERNEL_STREAMING},
        {"flash|fmha|sdpa|attention|attn", KERNEL_ATTENTION},
        {"gemm|gemv|nvjet|xmma|cutlass|^Cijk_|matmul|^triton_tem_|convolve|_conv|conv2d|[dw]grad|fprop|winograd|scudnn",
         KERNEL_PRODUCT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (matches(classes[i].pattern, name))
            return classes[i].class;
    return KERNEL_STREAMING;
}

/* cuBLAS's "nvjet" kernels and rocBLAS's "Cijk" give the type of their inputs as a letter. */
static enum precision precision_of(const char *name)
{
    static const struct {
        const char *pattern;
        enum precision precision;
    } precisions[] = {
        {"e2m1|fp4|nvjet_(sm\\d+_)?o", FP4},
        {"e4m3|e5m2|fp8|i8i8|nvjet_(sm\\d+_)?[qr]|^Cijk_\\w{4}_\\w{4}_[FB]8", FP8},
        {"bf16|bfloat16|nvjet_(sm\\d+_)?t|^Cijk_\\w{4}_\\w{4}_B", BF16},
        {"f16|fp16|half|h(884|1688|16816)|nvjet_(sm\\d+_)?h|^Cijk_\\w{4}_\\w{4}_H", FP16},
        {"tf32|s1688|nvjet_(sm\\d+_)?s", TF32},
        {"dgemm|d884|f64|^Cijk_\\w{4}_\\w{4}_D", FP64},
        {"sgemm|scudnn|f32f32|^Cijk_\\w{4}_\\w{4}_S", FP32},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(precisions); i++)
        if (matches(precisions[i].pattern, name))
            return precisions[i].precision;
    return PRECISION_COUNT;
}

struct kernel_kind kernel_kind_of(const char *name)
{
    struct kernel_kind kind = {class_of(name), PRECISION_COUNT,
                               .trains = matches("backward|_bwd|bprop|[dw]grad|adam|sgd", name)};
    if (kind.class == KERNEL_HOST_COPY) {
        kind.is_pageable = !strstr(name, "Pinned");
        kind.to_host = strstr(name, "DtoH");
    } else if (kind.class == KERNEL_STREAMING) {
        kind.is_vectorized = matches("vectorized_(elementwise|gather)|multi_tensor_apply|^triton_|^Mem(cpy|set)", name);
    } else if (kind.class == KERNEL_PRODUCT || kind.class == KERNEL_ATTENTION) {
        kind.precision = precision_of(name);
        /* A tile with a side of at most 64 reuses each operand less often than any roofline's ridge asks. */
        kind.is_narrow = matches(
            "gemv|splitkv|paged_|decode|(nvjet_[a-z0-9_]*?_|_MT)(\\d+x(8|16|24|32|40|48|56|64)|(16|32)x\\d+)[_x]|"
            "gemm[a-z0-9_]*?_(\\d+x(16|32)|(16|32)x\\d+)_",
            name);
        kind.uses_mma_sync = kind.class == KERNEL_ATTENTION && matches("flash_(fwd|bwd)_\\w*kernel|fmha_cutlass", name);
    }
    return kind;
}

static const struct element {
    const char *prefix; /* of the name in C++, without its namespace, or of the name of its ScalarType */
    double bytes;
    enum precision precision;
} elements[] = {
    {"float8", 1, FP8},
    {"float4", 1, FP4},
    {"float", 4, FP32},
    {"bfloat16", 2, BF16},
    {"half", 2, FP16},
    {"double", 8, FP64},
    {"complexfloat", 8, FP32},
    {"complexdouble", 16, FP64},
    {"long", 8, PRECISION_COUNT},
    {"uint64", 8, PRECISION_COUNT},
    {"int", 4, PRECISION_COUNT},
    {"uint32", 4, PRECISION_COUNT},
    {"short", 2, PRECISION_COUNT},
    {"uint16", 2, PRECISION_COUNT},
    {"bool", 1, PRECISION_COUNT},
    {"byte", 1, PRECISION_COUNT},
    {"char", 1, PRECISION_COUNT},
    {"signed char", 1, PRECISION_COUNT},
    {"unsigned char", 1, PRECISION_COUNT},
    {"", 0, PRECISION_COUNT},
};

static const struct element *element_of(const char *type)
{
    const struct element *element = elements;
    type += g_str_has_prefix(type, "c10::") ? strlen("c10::") : 0;
    while (g_ascii_strncasecmp(type, element->prefix, strlen(element->prefix)) != 0)
        element++;
    return element;
}

double element_bytes(const char *type) { return element_of(type)->bytes; }

enum precision element_precision(const char *type) { return element_of(type)->precision; }
