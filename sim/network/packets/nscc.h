/* Ultra Ethernet's sender-based congestion control: a window of bytes in flight, steered by ECN marks and by the
 * delay in queues. The rules and constants are those of the consortium's reference simulator, uet-htsim.
 *
 *                   delay below the target     delay above it
 *     not marked    grow with the difference   grow by a fixed step
 *     marked        stay                       shrink with the excess
 *
 * A sender that loses packets and has got little through drops at once to what it did get through. */
#pragma once

#include <stdbool.h>

struct nscc {
    double packet, round_trip; /* bytes of a full one; on an idle network */
    double window, widest, in_flight;
    double scale; /* of its steps: the path's bandwidth-delay product over that of the reference network */

    double mean_delay, last_decrease;
    double earned, acknowledged, last_adjustment; /* growth that is yet to be applied, and for how many bytes */
    double unqueued;                              /* bytes in a row that have met no queue */

    double achieved, period_end; /* bytes that have got through in this period */
    double to_ignore;            /* of those that were in flight at a sudden drop of the window */
    bool has_lost;
};

struct nscc nscc_start(double rate, double round_trip, double packet, double now);

static inline bool nscc_allows(const struct nscc *nscc, double bytes)
{
    return nscc->in_flight + bytes <= nscc->window || nscc->in_flight < 1;
}

/* `delay` is the time that the packet spent in queues. */
void nscc_acknowledge(struct nscc *nscc, double now, double bytes, double delay, bool marked);
void nscc_lose(struct nscc *nscc, double now, double bytes);
