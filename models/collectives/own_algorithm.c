#include "models/collectives/own_algorithm.h"

static const char *lacks_nothing(const struct layout *layout G_GNUC_UNUSED, enum collective_op op G_GNUC_UNUSED)
{
    return NULL;
}

static void lay_out_own(const struct layout *layout, struct schedule *schedule)
{
    const struct own_algorithm *own = (const struct own_algorithm *)schedule->algorithm;
    INVARIANT(own->steps->size == layout->size);
    steps_lay_out(own->steps, layout, own->algorithm.by_peers ? ON_PEERS : ON_CHANNELS, schedule);
}

/* It runs on the same part of the library as the built-in algorithms of its operation, so that the two compare. */
struct own_algorithm own_algorithm_of(const char *name, enum collective_op op, const struct steps *steps)
{
    double largest = 0;
    for (int i = 0; i < (int)steps->sends->len; i++)
        largest = fmax(largest, steps_send(steps, i)->share);
    return (struct own_algorithm){{.name = name,
                                   .uses = (op_is_of_sends(op) ? USES_PEERS : USES_CHANNELS) | USES_PLAIN_STEPS,
                                   .by_peers = op_is_of_sends(op),
                                   .is_own = true,
                                   .largest_share = largest,
                                   .lacks = lacks_nothing,
                                   .channels = one_channel,
                                   .lay_out = lay_out_own},
                                  steps};
}
