/* Gather and scatter along a binomial tree over the positions counted from the root, as in MPICH (Thakur, Rabenseifner
 * and Gropp, 2005). The root has ceil(log2 n) messages in place of n - 1, and the same bytes. */
#include "models/collectives/algorithms.h"
#include "models/collectives/steps.h"

static const char *binomial_lacks(const struct layout *layout G_GNUC_UNUSED, enum collective_op op)
{
    return op == GATHER_TO_ROOT || op == SCATTER_FROM_ROOT ? NULL : "gather or scatter";
}

static void lay_out_binomial(const struct layout *layout, struct schedule *schedule)
{
    int n = layout->size, root = 0;
    while (layout->member_of[root] != schedule->root)
        root++;
    owned(steps) gather = steps_new(n);
    for (int span = 1; span < n; span *= 2) {
        steps_next(gather);
        for (int child = span; child < n; child += 2 * span)
            steps_add(gather, (root + child) % n, (root + child - span) % n, (double)MIN(span, n - child) / n);
    }
    owned(steps) scatter = schedule->op == SCATTER_FROM_ROOT ? steps_reversed(gather) : NULL;
    steps_lay_out(scatter ? scatter : gather, layout, ON_PEERS, schedule);
}

const struct algorithm binomial_algorithm = {
    .name = "binomial",
    .summary = "gather or scatter along a binomial tree, whose messages double towards the root",
    .uses = USES_PEERS | USES_PLAIN_STEPS,
    .by_peers = true,
    .largest_share = 0.5,
    .lacks = binomial_lacks,
    .channels = one_channel,
    .lay_out = lay_out_binomial,
};
