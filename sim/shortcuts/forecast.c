#include "sim/shortcuts/forecast.h"

#include "sim/shortcuts/rehearsal.h"

/* Bounds that differ by less than this share agree. */
#define AGREEMENT 0.01

/* Transfers: so few that a rehearsal costs next to nothing, and as many as one may make. */
#define ALWAYS_REHEARSED 4096.0
#define MOST_REHEARSED 60000.0
#define MOST_REHEARSED_ON_ALL_RAILS 400000.0

/* A rehearsal of a large schedule may go past that to send so many chunks on each edge, on up to so many edges. */
#define FEWEST_CHUNKS 4.0
#define MOST_REHEARSED_EDGES 150000.0

enum { REHEARSED_ROUNDS = 4 };

/* Over all phases, with at most `most_chunks` on an edge. `times` may be NULL. */
static double closed_form(const struct forecast *forecast, enum sharing_bound bound, double most_chunks, GArray *times)
{
    const struct invocation *invocation = &forecast->invocation;
    double seconds = invocation_startup(invocation);
    for (int p = 0; p < (int)invocation->schedule->phases->len; p++) {
        const struct crowded_phase *phase = &forecast->crowding->phases[p];
        double longest = 0;
        for (int c = 0, first = times ? (int)times->len : 0; c < (int)phase->channels->len; c++) {
            const struct crowded_channel *channel = crowded_channel_at(phase, c);
            if (channel->like < c && !times)
                continue;
            struct channel_time time;
            if (channel->like < c) {
                time = g_array_index(times, struct channel_time, first + channel->like);
            } else {
                struct chunking cut = invocation_chunking(invocation, channel->channel);
                cut.count = fmin(cut.count, most_chunks);
                time = channel_time(channel, &cut, bound);
            }
            longest = fmax(longest, time.seconds);
            if (times)
                g_array_append_val(times, time);
        }
        if (bound == IDLE_RATES && isinf(most_chunks))
            longest = fmax(longest,
                           phase->work * invocation->collective.size * protocol_inflation(invocation->method.protocol));
        const struct phase *planned = schedule_phase(invocation->schedule, p);
        seconds += fmax(invocation_posting(invocation, planned) + longest, invocation_receiving(invocation, planned));
    }
    return seconds;
}

static double count_transfers(const struct invocation *invocation)
{
    double transfers = 0;
    for (int p = 0; p < (int)invocation->schedule->phases->len; p++) {
        const struct phase *phase = schedule_phase(invocation->schedule, p);
        for (int c = 0; c < (int)phase->channels->len; c++)
            transfers += channel_edge_count(phase, phase_channel(phase, c)) *
                         invocation_chunking(invocation, phase_channel(phase, c)).count;
    }
    return transfers;
}

struct forecast *forecast_new(const struct invocation *invocation, struct crowding *crowding)
{
    struct forecast *forecast = g_rc_box_new(struct forecast);
    GArray *times = g_array_new(FALSE, FALSE, sizeof(struct channel_time));
    *forecast = (struct forecast){*invocation, g_rc_box_acquire(crowding), .transfers = count_transfers(invocation),
                                  .overlap = NAN};
    forecast->most = closed_form(forecast, EVEN_SHARES, INFINITY, times);
    forecast->times = (struct channel_time *)g_array_free(times, FALSE);
    return forecast;
}

static void clear_forecast(void *data)
{
    struct forecast *forecast = data;
    g_clear_pointer(&forecast->graph, transfer_graph_release);
    crowding_release(forecast->crowding);
    g_clear_pointer(&forecast->merged, forecast_release);
    g_free(forecast->times);
    g_free(forecast->leads);
}

void forecast_release(struct forecast *forecast) { g_rc_box_release_full(forecast, clear_forecast); }

struct transfer_graph *forecast_graph(struct forecast *forecast)
{
    if (!forecast->graph)
        forecast->graph = transfer_graph_new(&forecast->invocation, NULL);
    INVARIANT(forecast->graph); /* the crowding has routed every edge */
    return forecast->graph;
}

double forecast_least(const struct forecast *forecast)
{
    return fmin(forecast->most, closed_form(forecast, IDLE_RATES, INFINITY, NULL));
}

/* Of a schedule of one phase: for how long its slowest edge is held, at even shares. */
static double busy_time(const struct forecast *forecast)
{
    double busy = 0;
    for (guint c = 0; c < forecast->crowding->phases->channels->len; c++)
        busy = fmax(busy, forecast->times[c].busy);
    return busy;
}

/* Rails meet at the same places in their channels, and so move in step, unless they crowd each other along the chains
 * inside a host, which each takes in another order. */
static bool rails_move_in_step(const struct forecast *forecast)
{
    const struct crowded_phase *phase = forecast->crowding->phases;
    int rails = forecast->invocation.layout->rails;
    bool in_step = rails > 1 && (int)phase->channels->len >= rails;
    for (int c = 0; in_step && c < (int)phase->channels->len; c++) {
        const struct crowded_channel *channel = crowded_channel_at(phase, c);
        struct chunking cut = invocation_chunking(&forecast->invocation, channel->channel);
        in_step = channel->like == crowded_channel_at(phase, c - c % rails)->like;
        for (guint i = 0; in_step && i < channel->classes->len; i++) {
            const struct edge_class *class = &g_array_index(channel->classes, struct edge_class, i);
            in_step = class->way.kind != UNICAST || class->way.way.fabric ||
                      class->even_rate * (1 + AGREEMENT) >= fmin(class->way.rate, edge_cost(&class->way, &cut).limit);
        }
    }
    return in_step;
}

static double count_edges(const struct forecast *forecast)
{
    const struct phase *phase = schedule_phase(forecast->invocation.schedule, 0);
    double edges = 0;
    for (int c = 0; c < (int)phase->channels->len; c++)
        edges += phase_channel(phase, c)->edges->len;
    return edges;
}

static void take_middle(struct forecast *forecast)
{
    forecast->seconds = (forecast->least + forecast->most) / 2;
    forecast->guessed = forecast->most > (1 + AGREEMENT) * forecast->least;
}

/* Only the first rail is rehearsed, if it can stand for the others, and only with its first chunks. Later chunks follow
 * at the closed form's pace: in a pipeline they add to the time, and in a ring, whose steps are all alike, they scale
 * it. */
static void rehearse_part(struct forecast *forecast)
{
    bool one_rail = rails_move_in_step(forecast);
    double edges = count_edges(forecast) / (one_rail ? forecast->invocation.layout->rails : 1);
    if (edges > MOST_REHEARSED_EDGES) {
        take_middle(forecast);
        return;
    }
    double budget = one_rail || forecast->invocation.layout->rails == 1 ? MOST_REHEARSED : MOST_REHEARSED_ON_ALL_RAILS;
    struct rehearsal rehearsal = {1, fmax(FEWEST_CHUNKS, floor(budget / edges)), one_rail};
    double part = rehearse(forecast, &rehearsal, &forecast->leads), startup = invocation_startup(&forecast->invocation);
    double part_most = closed_form(forecast, EVEN_SHARES, rehearsal.most_chunks, NULL);
    double whole = crowded_channel_at(forecast->crowding->phases, 0)->channel->kind == RING
                       ? startup + (part - startup) * (forecast->most - startup) / (part_most - startup)
                       : part + forecast->most - part_most;
    forecast->seconds = CLAMP(whole, forecast->least, forecast->most);
}

/* Members stay in step through exchanges in which all take part and all pairs are about equally fast. */
static bool phases_stay_in_step(const struct forecast *forecast)
{
    const struct invocation *invocation = &forecast->invocation;
    for (int p = 0; p < (int)invocation->schedule->phases->len; p++) {
        const struct phase *phase = schedule_phase(invocation->schedule, p);
        bool all_take_part = phase->is_even || phase->pairing.count == invocation->layout->size;
        if (!all_take_part || forecast->crowding->phases[p].channels->len != 1)
            return false;
    }
    return true;
}

/* The closed form needs no rehearsal if it is tight and the members leave together, as they do from a long ring or a
 * pipeline that is full for nearly all of its time. In an exchange the busiest link is full to the end, so even shares
 * give its time. */
static bool closed_form_holds(const struct forecast *forecast)
{
    if (forecast->invocation.schedule->phases->len != 1)
        return phases_stay_in_step(forecast);
    if (schedule_is_listed(forecast->invocation.schedule))
        return schedule_phase(forecast->invocation.schedule, 0)->is_even;
    enum channel_kind kind = crowded_channel_at(forecast->crowding->phases, 0)->channel->kind;
    return kind == EXCHANGE || (forecast->most <= (1 + AGREEMENT) * forecast->least &&
                                (kind == RING || forecast->most <= (1 + AGREEMENT) * busy_time(forecast)));
}

void forecast_settle(struct forecast *forecast)
{
    if (forecast->settled)
        return;
    forecast->settled = true;
    forecast->least = forecast_least(forecast);

    forecast->seconds = forecast->most;
    if (forecast->transfers == 0 || (forecast->transfers > ALWAYS_REHEARSED && closed_form_holds(forecast)))
        return;
    bool has_phases = forecast->invocation.schedule->phases->len > 1;
    /* The members of listed steps can run so far ahead of each other that the sum of the phases bounds nothing from
     * below. Their number has its own limit. */
    if (schedule_is_listed(forecast->invocation.schedule) ||
        forecast->transfers <= (has_phases ? MOST_REHEARSED_ON_ALL_RAILS : ALWAYS_REHEARSED))
        forecast->seconds = rehearse(forecast, &(struct rehearsal){1, INFINITY}, &forecast->leads);
    else if (!has_phases)
        rehearse_part(forecast);
    else
        take_middle(forecast);
}

/* What a repeat gains on the one before by starting while that is still draining. This depends on where the members
 * stand in the channels and little on the number of chunks, so a few of those will do. */
static double find_overlap(const struct forecast *forecast)
{
    double edges = schedule_is_listed(forecast->invocation.schedule) ? forecast->transfers : count_edges(forecast);
    if (edges * REHEARSED_ROUNDS > MOST_REHEARSED_EDGES)
        return 0;
    struct rehearsal rehearsal = {1, fmax(FEWEST_CHUNKS, floor(MOST_REHEARSED / edges / REHEARSED_ROUNDS))};
    double one = rehearse(forecast, &rehearsal, NULL);
    rehearsal.rounds = REHEARSED_ROUNDS;
    return one - (rehearse(forecast, &rehearsal, NULL) - one) / (REHEARSED_ROUNDS - 1);
}

double forecast_total(struct forecast *forecast, int rounds)
{
    if (rounds == 1 || !collective_is_rooted(&forecast->invocation.collective))
        return rounds * forecast->seconds;
    if (isnan(forecast->overlap))
        forecast->overlap = find_overlap(forecast);
    return rounds * forecast->seconds - (rounds - 1) * forecast->overlap;
}

double forecast_rough_total(const struct forecast *forecast, int rounds)
{
    const struct invocation *invocation = &forecast->invocation;
    if (forecast->settled && invocation->method.algorithm->is_own)
        return rounds * forecast->seconds;
    bool overlaps = collective_is_rooted(&invocation->collective) && invocation->schedule->phases->len == 1 &&
                    !schedule_is_listed(forecast->invocation.schedule);
    double period = overlaps ? invocation_startup(invocation) + busy_time(forecast) : forecast->most;
    return forecast->most + (rounds - 1) * period;
}
