#include "sim/network/packets/dcqcn.h"

/* The paper's settings. */
enum { FAST_RECOVERY_STEPS = 5 };
#define BYTE_PERIOD 10e6
#define HYPER_STEPS 10

/* Shares of the line rate: the least that a sender keeps, and the gap below which it has recovered. */
#define LEAST_RATE 1e-3
#define RECOVERED 1e-3

static void increase(struct dcqcn *dcqcn, const struct flow_control *settings)
{
    double step = settings->additive_step * dcqcn->line_rate;
    if (MIN(dcqcn->periods, dcqcn->byte_periods) > FAST_RECOVERY_STEPS)
        dcqcn->target += HYPER_STEPS * step;
    else if (MAX(dcqcn->periods, dcqcn->byte_periods) > FAST_RECOVERY_STEPS)
        dcqcn->target += step;
    dcqcn->target = MIN(dcqcn->target, dcqcn->line_rate);
    dcqcn->rate = (dcqcn->rate + dcqcn->target) / 2;
    if (dcqcn->rate < (1 - RECOVERED) * dcqcn->line_rate)
        return;
    dcqcn->rate = dcqcn->line_rate;
    dcqcn->increase_due = INFINITY;
}

double dcqcn_rate(struct dcqcn *dcqcn, const struct flow_control *settings, double now, double bytes)
{
    while (dcqcn->increase_due <= now) {
        dcqcn->increase_due += settings->increase_period;
        dcqcn->periods++;
        increase(dcqcn, settings);
    }
    if (isfinite(dcqcn->increase_due) && (dcqcn->bytes += bytes) >= BYTE_PERIOD) {
        dcqcn->bytes = 0;
        dcqcn->byte_periods++;
        increase(dcqcn, settings);
    }
    return dcqcn->rate;
}

void dcqcn_notify(struct dcqcn *dcqcn, const struct flow_control *settings, double now)
{
    double rate = dcqcn_rate(dcqcn, settings, now, 0), alpha = dcqcn->alpha;
    if (now >= dcqcn->alpha_due)
        alpha *= pow(1 - settings->alpha_gain, 1 + floor((now - dcqcn->alpha_due) / settings->alpha_period));
    *dcqcn = (struct dcqcn){.line_rate = dcqcn->line_rate,
                            .rate = fmax(rate * (1 - alpha / 2), LEAST_RATE * dcqcn->line_rate),
                            .target = dcqcn->periods + dcqcn->byte_periods > 0 ? rate : dcqcn->target,
                            .alpha = (1 - settings->alpha_gain) * alpha + settings->alpha_gain,
                            .alpha_due = now + settings->alpha_period,
                            .increase_due = now + settings->increase_period};
}
