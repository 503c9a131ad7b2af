/* What the names in a PyTorch profiler trace tell: of the calls to CUDA or HIP, of operators, and of kernels. */
#pragma once

#include "models/base/operation.h"

enum call_kind {
    CALL_OTHER, /* a launch among them, which is known by what it launched */
    CALL_GRAPH_LAUNCH,
    CALL_BLOCKING_COPY,
    CALL_EVENT_RECORD,
    CALL_STREAM_WAIT, /* a stream is to wait for an event */
    CALL_EVENT_SYNC,
    CALL_STREAM_SYNC,
    CALL_DEVICE_SYNC,

    /* These are no calls, but stand among them to keep their place in time. */
    CALL_TRANSFER, /* an operator that asks for a collective, a send or a receive */
    CALL_GRADIENT, /* one that takes a parameter's gradient */
    CALL_STEP_START,
    CALL_STEP_END,
    CALL_OPTIMIZER_END,
};
enum call_kind call_kind_of(const char *name);

/* What a call is made inside of, as bits. */
enum {
    IN_BACKWARD = 1,
    IN_GRADIENT_HOOK = 2, /* where DDP and its like reduce gradients */
    IN_OPTIMIZER = 4,
    ON_PARAMETERS = 8, /* work on all of a rank's parameters or gradients */
    IN_FSDP = 16,
    IN_PREFETCH = 32,
};

/* What the compute stream waits for, if it is made to wait inside an operator. */
enum awaiting { AS_OUTSIDE, FOR_ANYTHING, FOR_ALL_GATHER, FOR_REDUCE_SCATTER, FOR_NOTHING };

struct role {
    unsigned char scope, awaiting;
};
struct role role_of_operator(const char *name);

enum kernel_class {
    KERNEL_STREAMING, /* elementwise work, reductions, copies, and all that is not known */
    KERNEL_PRODUCT,   /* of matrices, or a convolution */
    KERNEL_ATTENTION,
    KERNEL_TRANSFER, /* NCCL's and RCCL's, and others that wait for peers */
    KERNEL_HOST_COPY,
};

struct kernel_kind {
    enum kernel_class class;
    enum precision precision; /* PRECISION_COUNT if the name does not say */
    bool is_narrow;           /* made for a few rows, as in decoding, so that its memory bounds it */
    bool is_vectorized;       /* simple work on contiguous elements, which its memory bounds too */
    bool is_pageable;         /* a copy that passes through the host's CPU */
    bool to_host;
    bool trains;        /* it is of a backward pass or an optimizer */
    bool uses_mma_sync; /* written for Ampere's tensor instructions */
};
struct kernel_kind kernel_kind_of(const char *name);

/* Of an element, by either of PyTorch's names for its type; 0 if the type is not known. */
double element_bytes(const char *type);

/* PRECISION_COUNT for a type that is not one of floating point. */
enum precision element_precision(const char *type);
