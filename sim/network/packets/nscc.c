#include "sim/network/packets/nscc.h"

#include <math.h>

/* The steps below suit 100 Gb/s with this round trip, and packets of this size. */
#define REFERENCE_ROUND_TRIP 12e-6
#define REFERENCE_PRODUCT (REFERENCE_ROUND_TRIP * 12.5e9)
#define REFERENCE_PACKET 4096.0

#define TARGET_DELAY 0.75 /* of the round trip */
#define DELAY_GAIN 0.0125
#define DECREASE_GAIN 0.8
#define PACKETS_AN_ADJUSTMENT 8

/* A short path still needs room for the packets that are being fetched, sent and received. */
#define SPARE_PACKETS 3

struct nscc nscc_start(double rate, double round_trip, double packet, double now)
{
    double product = rate * round_trip, widest = fmax(1.5 * product, product + SPARE_PACKETS * packet);
    return (struct nscc){
        packet, round_trip, widest, widest, .scale = product / REFERENCE_PRODUCT, .last_adjustment = now};
}

static double target_of(const struct nscc *nscc) { return TARGET_DELAY * nscc->round_trip; }

static void resize(struct nscc *nscc, double window) { nscc->window = fmax(nscc->packet, fmin(window, nscc->widest)); }

/* True if the window has just dropped, or the packet was sent before it did. */
static bool adapt_quickly(struct nscc *nscc, double now, double bytes, bool marked, double delay)
{
    nscc->to_ignore -= bytes;
    bool adapted = nscc->to_ignore > 0 && marked;
    if (!adapted && now > nscc->period_end) {
        bool congested = nscc->has_lost || delay > 4 * target_of(nscc);
        adapted = nscc->period_end > 0 && congested && nscc->achieved < nscc->widest / 8;
        if (adapted) {
            resize(nscc, nscc->achieved);
            nscc->to_ignore = nscc->in_flight;
            nscc->has_lost = false;
        }
        nscc->achieved = 0;
        nscc->period_end = now + nscc->round_trip + target_of(nscc);
    }
    if (adapted)
        nscc->earned = nscc->acknowledged = 0;
    return adapted;
}

static void increase(struct nscc *nscc, double bytes, double delay)
{
    double target = target_of(nscc), step = REFERENCE_PACKET * nscc->scale * bytes;
    nscc->unqueued = delay < nscc->round_trip / 12 ? nscc->unqueued + bytes : 0;
    if (delay >= target)
        nscc->earned += 5 * step;
    else if (nscc->unqueued > nscc->window)
        resize(nscc, nscc->window + bytes * nscc->scale / 4);
    else
        nscc->earned += 4 * step * (target - delay) / REFERENCE_ROUND_TRIP;
}

static void decrease(struct nscc *nscc, double now)
{
    nscc->unqueued = 0;
    if (nscc->mean_delay <= target_of(nscc) || now - nscc->last_decrease <= nscc->round_trip)
        return;
    resize(nscc, nscc->window * fmax(1 - DECREASE_GAIN * (1 - target_of(nscc) / nscc->mean_delay), 0.5));
    nscc->last_decrease = now;
}

static void adjust(struct nscc *nscc, double now)
{
    bool is_due = now - nscc->last_adjustment >= nscc->round_trip;
    if (!is_due && nscc->acknowledged <= PACKETS_AN_ADJUSTMENT * nscc->packet)
        return;
    resize(nscc, nscc->window + nscc->earned / nscc->window + (is_due ? 0.15 * REFERENCE_PACKET * nscc->scale : 0));
    nscc->last_adjustment = is_due ? now : nscc->last_adjustment;
    nscc->earned = nscc->acknowledged = 0;
}

void nscc_acknowledge(struct nscc *nscc, double now, double bytes, double delay, bool marked)
{
    bool is_late = delay >= target_of(nscc);
    nscc->in_flight -= bytes;
    nscc->achieved += bytes;
    nscc->acknowledged += bytes;
    nscc->mean_delay += DELAY_GAIN * ((is_late && !marked ? nscc->round_trip / 4 : delay) - nscc->mean_delay);
    if (adapt_quickly(nscc, now, bytes, marked, delay))
        return;
    if (!marked)
        increase(nscc, bytes, delay);
    else if (is_late)
        decrease(nscc, now);
    adjust(nscc, now);
}

void nscc_lose(struct nscc *nscc, double now, double bytes)
{
    nscc->in_flight -= bytes;
    nscc->mean_delay += DELAY_GAIN * (nscc->round_trip - nscc->mean_delay);
    nscc->has_lost = true;
    if (!adapt_quickly(nscc, now, bytes, true, 0))
        resize(nscc, nscc->window - bytes);
}
