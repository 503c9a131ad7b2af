/* The sender's side of DCQCN, after Zhu et al., "Congestion control for large-scale RDMA deployments", SIGCOMM 2015.
 *
 * A notification cuts the rate by alpha / 2, where alpha is a moving mean of how often notifications come. Each period
 * of time or bytes without one halves the gap to the rate before the cut. After five, that target rises too.
 *
 * Cuts with no rise between them keep the first one's target, as ConnectX cards do unless CLAMP_TGT_RATE is set. In the
 * paper each cut lowers it, and a link that has drained one deep queue then idles for milliseconds. */
#pragma once

#include "models/parts/flow_control.h"

struct dcqcn {
    double line_rate, rate, target, alpha;
    double alpha_due, increase_due; /* when each timer next ends */
    double bytes;                   /* since the byte counter last ended */
    int periods, byte_periods;      /* since the last cut */
};

static inline struct dcqcn dcqcn_start(double line_rate)
{
    return (struct dcqcn){line_rate, line_rate, line_rate, 1, INFINITY, INFINITY};
}

/* Catches up with its timers, counts so many more bytes as sent, and returns the rate. */
double dcqcn_rate(struct dcqcn *dcqcn, const struct flow_control *settings, double now, double bytes);

void dcqcn_notify(struct dcqcn *dcqcn, const struct flow_control *settings, double now);
