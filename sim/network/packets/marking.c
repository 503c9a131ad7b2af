#include "sim/network/packets/marking.h"

/* DCQCN's paper marks from 5 to 200 kB at 40 Gb/s, up to 1 %. These are the same delays at any rate. */
#define DCQCN_LEAST_DELAY 1e-6
#define DCQCN_MOST_DELAY 40e-6
#define DCQCN_PROBABILITY 0.01

/* NSCC marks between these shares of the bandwidth-delay product. */
#define NSCC_LEAST 0.2
#define NSCC_MOST 0.8

struct ramp {
    double least, most, probability;
};

static struct ramp ramp_of(const struct egress *egress)
{
    const struct wiring *wiring = egress->wiring;
    const struct flow_control *stated = wiring->settings;
    double rate = 1 / (egress->seconds_a_byte * wiring->data_share);
    struct ramp ramp;
    if (stated->congestion == CONGESTION_DCQCN) {
        double most = MIN(DCQCN_MOST_DELAY * rate, egress->buffer);
        ramp = (struct ramp){most * DCQCN_LEAST_DELAY / DCQCN_MOST_DELAY, most, DCQCN_PROBABILITY};
    } else {
        double product = MIN(wiring->round_trip * rate, egress->buffer);
        ramp = (struct ramp){NSCC_LEAST * product, NSCC_MOST * product, 1};
    }
    if (stated->ecn_max > 0)
        ramp = (struct ramp){stated->ecn_min, stated->ecn_max, ramp.probability};
    ramp.probability = stated->ecn_probability > 0 ? stated->ecn_probability : ramp.probability;
    return ramp;
}

/* Where only the heads of FIFOs queue at an output, the packets behind this one count too. */
void marking_weigh(struct packets *packets, struct egress_queue *queue, struct packet *packet)
{
    struct egress *egress = queue->egress;
    int length =
        queue->queued + (egress->leaves_fifos && packet->held->behind.first ? packet->held->held - packet->size : 0);
    if (length <= egress->wiring->packet_size || packet->marked)
        return;
    struct ramp ramp = ramp_of(egress);
    packet->marked = length > ramp.most || (length > ramp.least &&
                                            (double)(packets_draw(packets) >> 11) * 0x1p-53 * (ramp.most - ramp.least) <
                                                ramp.probability * (length - ramp.least));
    egress->marks += packet->marked;
}
