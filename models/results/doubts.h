/* The reasons to doubt a prediction, and how far each has been seen to move the measured time. */
#pragma once

enum doubt {
    /* Of a prediction that no measurement bears on: 1 for its own kind, or on PCIe the doublings of a
     * host's ranks. NCCL's come in the order of enum size_band. */
    STOCK_NVLINK_SMALL,
    STOCK_NVLINK_MIDDLING,
    STOCK_NVLINK_LARGE,
    STOCK_PCIE_SMALL,
    STOCK_PCIE_MIDDLING,
    STOCK_PCIE_LARGE,
    STOCK_NETWORK_SMALL,
    STOCK_NETWORK_MIDDLING,
    STOCK_NETWORK_LARGE,
    STOCK_MORE_HOSTS, /* beside one of those: the root of the doublings of the hosts beyond two */
    STOCK_SMALL_MESSAGES,
    STOCK_MESSAGES,
    STOCK_SMALL_COPIES,
    STOCK_COPIES,
    STOCK_KERNELS,

    /* Of a prediction from the nearest rows of a calibration. The first four are 1 for their own kind. */
    CALIBRATED_SMALL,
    CALIBRATED_MIDDLING,
    CALIBRATED_LARGE,
    CALIBRATED_BUT_NCCL,
    SCATTER,          /* the fit's own error there */
    MORE_HOSTS_SMALL, /* the root of the doublings of the hosts, again by size */
    MORE_HOSTS_MIDDLING,
    MORE_HOSTS_LARGE,
    FROM_TWO_HOSTS,        /* the same where only two were measured, which show no trend, */
    FROM_TWO_HOSTS_LARGE,  /* or this at a large size */
    OTHER_RANKS,           /* doublings of the ranks in a host */
    OTHER_SIZE,            /* doublings of the size beyond those measured */
    OTHER_OPERATION,       /* 1 if it was not measured, */
    OTHER_OPERATION_LARGE, /* or this at a large size */

    PROGRAM,        /* the share of a run that is kernels, for how a scenario describes them */
    FITTED_PROGRAM, /* 1 in place of that, if the scenario was fitted to runs of other models and machines */
    DOUBT_COUNT
};

enum size_band { SMALL_SIZES, MIDDLING_SIZES, LARGE_SIZES };

/* Amounts a of the doubts give a 90 % interval round the time t, with w each way the root of the sum of (a x width)^2:
 *
 *     from t / e^w(faster) to t e^w(slower) */
struct doubt_width {
    const char *name;
    double faster, slower;
};
extern const struct doubt_width doubt_widths[DOUBT_COUNT];
