#include "sim/shortcuts/bundle.h"

#include "sim/shortcuts/merged.h"

#define ROUNDING 1e-5

/* Members that leave within this share of a collective's time count as leaving together. */
#define SMALL_LEAD 0.01

/* The flow of one channel. */
struct strand {
    struct flow flow;
    struct bundle *bundle;
    struct channel_time time;
    double whole; /* bytes */
    double tail;  /* from its last byte until its channel is done */
};

struct bundle {
    struct network *network;
    struct forecast *forecast;
    int rounds;
    bool is_merged; /* its forecast is a merged one */
    void (*ending)(void *data);
    void *data;

    struct timer timer;
    double stretch;        /* see stretch_of */
    int phase, first_time; /* the phase in hand, and where its channels' times begin in the forecast */
    int running;           /* of its strands */
    int strand_count;
    struct strand *strands;
    GPtrArray *replaced;       /* strands of older forecasts, which may not have been delivered yet; or NULL */
    double end;                /* of the phase, as far as is known */
    struct channel_time ended; /* of the channel that ends then */
};

static const struct crowded_phase *phase_of(const struct bundle *bundle)
{
    return &bundle->forecast->crowding->phases[bundle->phase];
}

static double posting_of(const struct forecast *forecast, int rounds, int phase)
{
    return rounds * invocation_posting(&forecast->invocation, schedule_phase(forecast->invocation.schedule, phase));
}

/* The closed form of a phase whose channels' times begin at `times`. */
static double longest_of(const struct crowded_phase *phase, const struct channel_time *times)
{
    double longest = 0;
    for (guint c = 0; c < phase->channels->len; c++)
        longest = fmax(longest, times[c].seconds);
    return longest;
}

/* The forecast's time over the closed form's, for what lies between the pauses at the start of each phase. */
static double stretch_of(struct forecast *forecast, int rounds)
{
    double pauses = rounds * invocation_startup(&forecast->invocation), closed = 0;
    const struct channel_time *times = forecast->times;
    for (int p = 0; p < (int)forecast->invocation.schedule->phases->len; p++) {
        closed += longest_of(&forecast->crowding->phases[p], times);
        pauses += posting_of(forecast, rounds, p);
        times += forecast->crowding->phases[p].channels->len;
    }
    return closed > 0 ? fmax(0, forecast_total(forecast, rounds) - pauses) / closed : 0;
}

/* For which a phase's slowest channel moves bytes, at even shares. */
static double streaming_of(const struct crowded_phase *phase, const struct channel_time *times)
{
    double streaming = 0;
    for (guint c = 0; c < phase->channels->len; c++)
        streaming = fmax(streaming, times[c].streaming);
    return streaming;
}

/* A bundle lets no member go before its last byte, and has nothing on the links after that. So a member that is done
 * early would either be kept, or find the links empty while others are still sending. In a broadcast or a reduce, a
 * member on a fast branch can gain with every chunk, which a rehearsal of the first few does not show. */
static bool members_leave_apart(const struct forecast *forecast)
{
    if (collective_is_rooted(&forecast->invocation.collective))
        return true;
    for (int member = 0; forecast->leads && member < forecast->invocation.layout->size; member++)
        if (forecast->leads[member] > SMALL_LEAD * forecast->seconds)
            return true;
    return false;
}

/* Pairs inside a host can start earlier than those between hosts, or end later. Where both kinds share a link, as on
 * the way through host memory, one then has it to itself for a while. Flows that start together at steady rates cannot
 * match that gain over even shares. */
static bool pairs_take_turns(const struct forecast *forecast)
{
    return forecast->invocation.method.algorithm->by_peers && forecast->crowding->phases->channels->len > 1 &&
           forecast->seconds < (1 - SMALL_LEAD) * forecast->most;
}

/* Whether the links let each phase run in its part of the forecast's time. */
static bool phases_fit(struct forecast *forecast, int rounds)
{
    const struct invocation *invocation = &forecast->invocation;
    double stretch = stretch_of(forecast, rounds),
           bytes = invocation->collective.size * protocol_inflation(invocation->method.protocol);
    const struct channel_time *times = forecast->times;
    for (int p = 0; p < (int)invocation->schedule->phases->len; p++) {
        const struct crowded_phase *phase = &forecast->crowding->phases[p];
        double allowed = stretch * longest_of(phase, times), streaming = rounds * streaming_of(phase, times);

        /* To beat even shares, one of several phases would need links that the others leave idle. */
        double needed = fmax(rounds * phase->work * bytes, invocation->schedule->phases->len > 1 ? streaming : 0);
        if (needed > (1 + ROUNDING) * allowed)
            return false;
        times += phase->channels->len;
    }
    return true;
}

bool bundle_meets_forecast(struct forecast *forecast, int rounds)
{
    return !(rounds > 1 && forecast->leads) && !members_leave_apart(forecast) && !pairs_take_turns(forecast) &&
           phases_fit(forecast, rounds);
}

void bundle_time_leaving(const struct bundle *bundle, struct timer *timer, double lead, void (*fire)(struct timer *))
{
    struct clock *clock = bundle->network->clock;
    double delay = fmax(0, bundle->end - lead - clock->now);
    timer_start(clock, timer, delay, CAUSE_LIBRARY, fire);
    timer_reassign(timer, delay * bundle->ended.latency_share, CAUSE_LIBRARY, CAUSE_LATENCY);
    timer_reassign(timer, delay * bundle->ended.filling_share, CAUSE_LIBRARY, bundle->ended.cause);
}

static void post_phase(struct timer *timer);

static void end_strand(struct timer *timer)
{
    const struct strand *strand = CONTAINER_OF(timer, struct strand, flow.timer);
    struct bundle *bundle = strand->bundle;
    double end = bundle->network->clock->now + strand->tail;
    if (end >= bundle->end) {
        bundle->end = end;
        bundle->ended = strand->time;
    }
    if (--bundle->running > 0)
        return;
    if (bundle->phase + 1 == (int)bundle->forecast->invocation.schedule->phases->len) {
        bundle->ending(bundle->data);
        return;
    }
    bundle->first_time += (int)phase_of(bundle)->channels->len;
    bundle->phase++;
    bundle_time_leaving(bundle, &bundle->timer, 0, post_phase);
}

/* `left` is the share of each channel that is still to send or, with one value, of all. */
static void start_strands(struct bundle *bundle, const double *left, int left_count)
{
    const struct channel_time *times = &bundle->forecast->times[bundle->first_time];
    double stretch = bundle->stretch, longest = stretch * longest_of(phase_of(bundle), times);
    bundle->strand_count = (int)phase_of(bundle)->channels->len;
    bundle->strands = g_new0(struct strand, bundle->strand_count);
    for (int c = 0; c < bundle->strand_count; c++) {
        if (left[c % left_count] == 0)
            continue;
        double whole = bundle->rounds * times[c].bytes, streaming = fmin(bundle->rounds * times[c].streaming, longest);
        bundle->strands[c] = (struct strand){{.bytes = left[c % left_count] * whole,
                                              .limit = whole / streaming,
                                              .limit_cause = times[c].cause,
                                              .delivered = end_strand},
                                             bundle,
                                             times[c],
                                             whole,
                                             fmax(0, stretch * times[c].seconds - streaming)};
        bundle->running++;
        flow_start(bundle->network, &bundle->strands[c].flow, &crowded_channel_at(phase_of(bundle), c)->bundle);
    }
}

static void start_phase(struct timer *timer)
{
    struct bundle *bundle = CONTAINER_OF(timer, struct bundle, timer);
    g_free(bundle->strands);
    start_strands(bundle, &(double){1}, 1);
}

/* Repeats run as one that is so many times as long, and their start-ups come first. */
static void post_phase(struct timer *timer)
{
    struct bundle *bundle = CONTAINER_OF(timer, struct bundle, timer);
    double startups = bundle->phase == 0 ? (bundle->rounds - 1) * invocation_startup(&bundle->forecast->invocation) : 0;
    double delay = startups + posting_of(bundle->forecast, bundle->rounds, bundle->phase);
    if (delay > 0)
        timer_start(bundle->network->clock, timer, delay, CAUSE_LIBRARY, start_phase);
    else
        start_phase(timer);
}

/* The overlap of repeats can be found only before the phases are merged. */
static struct forecast *merged_for(struct forecast *forecast, int rounds)
{
    forecast_total(forecast, rounds);
    return forecast_merged(forecast);
}

struct bundle *bundle_start(struct network *network, struct forecast *forecast, int rounds, void (*ending)(void *data),
                            void *data)
{
    bool merges = schedule_is_listed(forecast->invocation.schedule) && !phases_fit(forecast, rounds);
    forecast = merges ? merged_for(forecast, rounds) : forecast;
    struct bundle *bundle = g_new(struct bundle, 1);
    *bundle = (struct bundle){
        network, g_rc_box_acquire(forecast), rounds, merges, ending, data, .stretch = stretch_of(forecast, rounds)};
    post_phase(&bundle->timer);
    return bundle;
}

void bundle_free(struct bundle *bundle)
{
    forecast_release(bundle->forecast);
    g_clear_pointer(&bundle->replaced, g_ptr_array_unref);
    g_free(bundle->strands);
    g_free(bundle);
}

/* New routes sort an exchange's pairs into other bundles, so all of those go on from where the slowest was. */
void bundle_reroute(struct bundle *bundle, struct forecast *forecast)
{
    forecast = bundle->is_merged ? merged_for(forecast, bundle->rounds) : forecast;
    bool is_exchange = phase_is_exchange(schedule_phase(forecast->invocation.schedule, bundle->phase));
    int count = is_exchange ? 1 : MAX(1, bundle->strand_count), stopped = 0;
    g_autofree double *left = g_new0(double, count);
    for (int c = 0; c < bundle->strand_count; c++) {
        struct strand *strand = &bundle->strands[c];
        if (flow_is_running(&strand->flow)) {
            double share = flow_cancel(bundle->network, &strand->flow) / strand->whole;
            left[c % count] = fmax(left[c % count], fmax(share, G_MINDOUBLE));
            stopped++;
        }
    }
    forecast_release(bundle->forecast);
    bundle->forecast = g_rc_box_acquire(forecast);
    bundle->stretch = stretch_of(forecast, bundle->rounds);
    bundle->first_time = 0;
    for (int p = 0; p < bundle->phase; p++)
        bundle->first_time += (int)forecast->crowding->phases[p].channels->len;
    if (stopped == 0)
        return;
    if (!bundle->replaced)
        bundle->replaced = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(bundle->replaced, bundle->strands);
    bundle->running -= stopped;
    start_strands(bundle, left, count);
}
