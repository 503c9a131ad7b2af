/* The mechanisms that a run can use and the families of benchmark rows, as bits. A figure's row names those that it
 * serves, which tells whether a result rests on it and whether a measurement can fit it. */
#pragma once

enum {
    /* The GPU and its copy engines. */
    USES_UPLOADS = 1 << 0, /* and copies to peers */
    USES_DOWNLOADS = 1 << 1,
    USES_INLINE_COPIES = 1 << 2,
    USES_PAGEABLE_MEMORY = 1 << 3,
    USES_KERNELS = 1 << 4,

    /* Messages. */
    USES_EAGER_SENDS = 1 << 5,
    USES_RENDEZVOUS = 1 << 6,
    USES_RDMA = 1 << 7,
    USES_STAGING = 1 << 8,
    USES_GPU_POSTS = 1 << 9,
    USES_GPUDIRECT = 1 << 10,
    USES_SHORT_MESSAGES = 1 << 11, /* for which a NIC's rate of messages may matter */
    USES_GETS = 1 << 12,
    USES_DMA_ENGINES = 1 << 13,

    /* Collectives. The first three are in the order of enum protocol. */
    USES_LL = 1 << 14,
    USES_LL128 = 1 << 15,
    USES_SIMPLE = 1 << 16,
    USES_NVLS = 1 << 17,
    USES_SHARP = 1 << 18,
    USES_TREES = 1 << 19,
    USES_PEERS = 1 << 20, /* ranks send straight to each other, as in an all-to-all */
    USES_CHANNELS = 1 << 21,
    USES_SHARED_HOSTS = 1 << 22, /* some host has several of the ranks */
    USES_MANY_HOSTS = 1 << 23,
    USES_PLAIN_STEPS = 1 << 24, /* from one rank to another inside a host, with no switch that reduces */
    USES_RINGS = 1 << 25,
    USES_NIC_SUMS = 1 << 26,

    /* Messages again. */
    USES_FULL_BUFFERS = 1 << 27, /* an eager send was held back */
    USES_FILTERS = 1 << 28,

    USES_SENDS = USES_EAGER_SENDS | USES_RENDEZVOUS,
    USES_COPIES = USES_UPLOADS | USES_DOWNLOADS | USES_STAGING,
};

/* Benchmark rows, by the figures that bear on them. */
enum family {
    OF_NCCL = 1 << 0,
    OF_MESSAGES = 1 << 1, /* and of MPI's collectives */
    OF_COPIES = 1 << 2,
    OF_KERNELS = 1 << 3,
    OF_ALL = (1 << 4) - 1,
};
