#include "sim/shortcuts/merged.h"

/* Adds every flow's bytes to `loads`. The result sums each phase's largest flow, and has the causes of the longest. */
static struct channel_time sum_phases(const struct forecast *forecast, struct tally *loads)
{
    const struct channel_time *time = forecast->times, *longest = time;
    double bytes = 0, streaming = 0;
    for (guint p = 0; p < forecast->invocation.schedule->phases->len; p++) {
        const struct crowded_phase *phase = &forecast->crowding->phases[p];
        double most_bytes = 0, most_streaming = 0;
        for (int c = 0; c < (int)phase->channels->len; c++, time++) {
            tally_add(loads, &crowded_channel_at(phase, c)->bundle, time->bytes);
            most_bytes = fmax(most_bytes, time->bytes);
            most_streaming = fmax(most_streaming, time->streaming);
            longest = time->seconds > longest->seconds ? time : longest;
        }
        bytes += most_bytes;
        streaming += most_streaming;
    }
    struct channel_time sum = *longest;
    sum.bytes = bytes;
    sum.seconds = forecast->seconds - invocation_startup(&forecast->invocation);
    sum.busy = sum.streaming = fmin(streaming, sum.seconds);
    return sum;
}

static struct forecast *merge(const struct forecast *forecast)
{
    const struct schedule *whole = forecast->invocation.schedule;
    owned(schedule) schedule = schedule_new(whole->algorithm, whole->op, whole->root, whole->channels);
    struct crowded_channel all = {phase_add_channel(schedule_add_phase(schedule), EXCHANGE, ON_CHANNELS, 1, 1),
                                  .inflation = 1};
    struct tally *loads = workspace_tally(forecast->invocation.layout->workspace, OWN);
    struct channel_time time = sum_phases(forecast, loads);
    tally_take(loads, &all.bundle);
    for (int i = 0; i < all.bundle.count; i++)
        all.bundle.loads[i].weight /= (float)time.bytes;

    struct forecast *merged = g_rc_box_new(struct forecast);
    *merged = (struct forecast){forecast->invocation, crowding_new_empty(schedule), g_memdup2(&time, sizeof time),
                                .settled = true, .seconds = forecast->seconds};
    merged->invocation.schedule = schedule;
    g_array_append_val(merged->crowding->phases->channels, all);
    return merged;
}

struct forecast *forecast_merged(struct forecast *forecast)
{
    if (!forecast->merged)
        forecast->merged = merge(forecast);
    forecast->merged->overlap = forecast->overlap;
    return forecast->merged;
}
