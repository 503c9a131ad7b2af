#include "models/collectives/steps.h"

#include "models/base/sets.h"

struct steps *steps_new(int size)
{
    struct steps steps = {size, g_array_new(FALSE, FALSE, sizeof(struct send)), g_array_new(FALSE, TRUE, sizeof(int))};
    g_array_set_size(steps.starts, 1);
    return g_memdup2(&steps, sizeof steps);
}

void steps_free(struct steps *steps)
{
    g_array_unref(steps->sends);
    g_array_unref(steps->starts);
    g_free(steps);
}

void steps_next(struct steps *steps)
{
    int sends = (int)steps->sends->len;
    if (sends > steps_start(steps, steps_count(steps) - 1))
        g_array_append_val(steps->starts, sends);
}

void steps_add(struct steps *steps, int from, int to, double share)
{
    struct send send = {from, to, share};
    g_array_append_val(steps->sends, send);
}

struct steps *steps_reversed(const struct steps *steps)
{
    struct steps *reversed = steps_new(steps->size);
    for (int step = steps_count(steps) - 1; step >= 0; step--) {
        steps_next(reversed);
        for (int i = steps_start(steps, step); i < steps_start(steps, step + 1); i++)
            steps_add(reversed, steps_send(steps, i)->to, steps_send(steps, i)->from, steps_send(steps, i)->share);
    }
    return reversed;
}

/* Sends that are alike in all but their ends make one channel. */
struct placed_send {
    struct send send;
    int phase;
    int sharers; /* the sends that split the thread blocks at its busier end */
};

struct position {
    int free_from;       /* the first phase after those that it has a part in so far */
    int sends, receives; /* in the step in hand */
};

/* The members that a step's sends join go to the first phase in which all of them are free. No member's order changes,
 * so the long way does not. The shortcuts, which run phases in turn, then see steps of other members as side by side.
 */
static void place_step(struct placed_send *first, struct placed_send *end, struct position *positions, int *sets)
{
    for (struct placed_send *each = first; each < end; each++) {
        int from = each->send.from, to = each->send.to;
        int phase = MAX(positions[sets_find(sets, from)].free_from, positions[sets_find(sets, to)].free_from);
        sets_join(sets, from, to);
        positions[sets_find(sets, from)].free_from = phase;
        positions[from].sends++;
        positions[to].receives++;
    }
    for (struct placed_send *each = first; each < end; each++) {
        each->phase = positions[sets_find(sets, each->send.from)].free_from;
        each->sharers = MAX(positions[each->send.from].sends, positions[each->send.to].receives);
    }
    for (struct placed_send *each = first; each < end; each++) {
        positions[each->send.from] = positions[each->send.to] = (struct position){each->phase + 1};
        sets[each->send.from] = each->send.from;
        sets[each->send.to] = each->send.to;
    }
}

static int by_channel(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    const struct placed_send *x = a, *y = b;
    if (x->phase != y->phase)
        return x->phase - y->phase;
    if (x->send.share != y->send.share)
        return x->send.share < y->send.share ? -1 : 1;
    return x->sharers - y->sharers;
}

/* In the order of their channels. The caller owns them. */
static struct placed_send *place_sends(const struct steps *steps)
{
    struct placed_send *placed = g_new0(struct placed_send, steps->sends->len);
    g_autofree struct position *positions = g_new0(struct position, steps->size);
    g_autofree int *sets = sets_new(steps->size);
    for (int i = 0; i < (int)steps->sends->len; i++)
        placed[i].send = *steps_send(steps, i);
    for (int step = 0; step < steps_count(steps); step++)
        place_step(placed + steps_start(steps, step), placed + steps_start(steps, step + 1), positions, sets);
    g_qsort_with_data(placed, (int)steps->sends->len, sizeof *placed, by_channel, NULL);
    return placed;
}

void steps_lay_out(const struct steps *steps, const struct layout *layout, enum channel_role role,
                   struct schedule *schedule)
{
    g_autofree struct placed_send *placed = place_sends(steps);
    const struct placed_send *end = placed + steps->sends->len;
    for (const struct placed_send *each = placed; each < end;) {
        struct phase *phase = schedule_add_phase(schedule);
        struct channel *channel = NULL;
        for (int number = each->phase; each < end && each->phase == number; each++) {
            if (!channel || by_channel(each - 1, each, NULL) != 0)
                channel = phase_add_channel(phase, EXCHANGE, role, each->send.share, each->sharers);
            channel_add_send(channel, layout, layout->member_of[each->send.from], layout->member_of[each->send.to]);
        }
        phase_sum_up_peers(phase, layout);
    }
}
