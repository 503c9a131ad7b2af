/* The operations that are made of sends: every message goes straight to its peer, and all are in flight at once. */
#include "models/collectives/algorithms.h"

static const char *direct_lacks(const struct layout *layout G_GNUC_UNUSED, enum collective_op op)
{
    return op_is_of_sends(op) ? NULL : "all_to_all, sendrecv, gather or scatter";
}

static void lay_out_star(const struct layout *layout, struct schedule *schedule)
{
    bool inward = schedule->op == GATHER_TO_ROOT;
    struct phase *phase = schedule_add_phase(schedule);
    struct channel *channel = phase_add_channel(phase, EXCHANGE, ON_PEERS, 1.0 / layout->size, 1);
    for (int distance = 1; distance < layout->size; distance++) {
        int leaf = (schedule->root + distance) % layout->size;
        channel_add_send(channel, layout, inward ? leaf : schedule->root, inward ? schedule->root : leaf);
    }
    phase_sum_up_peers(phase, layout);
}

static void lay_out_direct(const struct layout *layout, struct schedule *schedule)
{
    if (op_has_root(schedule->op)) {
        lay_out_star(layout, schedule);
        return;
    }
    bool to_all = schedule->op == ALL_TO_ALL;
    schedule_add_exchange(schedule, (struct pairing){.count = layout->size,
                                                     .distance = 1,
                                                     .rounds = to_all ? layout->size - 1 : 1,
                                                     .by_rank = !to_all,
                                                     .share = to_all ? 1.0 / layout->size : 1,
                                                     .role = ON_PEERS});
}

const struct algorithm direct_algorithm = {
    .name = "direct",
    .summary = "a message to each peer, all at once",
    .uses = USES_PEERS | USES_PLAIN_STEPS,
    .by_peers = true,
    .lacks = direct_lacks,
    .channels = one_channel,
    .lay_out = lay_out_direct,
};
