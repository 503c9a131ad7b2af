#include "models/collectives/steps_check.h"

#include <string.h>

#include "models/base/sets.h"

/* Sums of shares may fall short by this share of themselves. */
#define ROUNDING 1e-6

/* The sends that a check may follow, where it goes through them all for one source after another. */
#define MOST_FOLLOWED 2e8

static bool falls_short(double share, double needed) { return share < needed * (1 - ROUNDING); }

/* Reach */

/* Sources are followed so many at a time, a bit for each. */
enum { WORDS = 8, SOURCES_AT_ONCE = 64 * WORDS };

struct heard {
    uint64_t bits[WORDS];
};

/* What arrives in a step can be passed on only in the next, so `carried` holds it until then. */
static void spread_news(const struct steps *steps, struct heard *heard, struct heard *carried)
{
    for (int step = 0; step < steps_count(steps); step++) {
        int first = steps_start(steps, step), count = steps_start(steps, step + 1) - first;
        for (int i = 0; i < count; i++)
            carried[i] = heard[steps_send(steps, first + i)->from];
        for (int i = 0; i < count; i++) {
            struct heard *receiver = &heard[steps_send(steps, first + i)->to];
            for (int word = 0; word < WORDS; word++)
                receiver->bits[word] |= carried[i].bits[word];
        }
    }
}

static int first_unheard(const struct heard *heard)
{
    for (int word = 0; word < WORDS; word++)
        if (~heard->bits[word])
            return 64 * word + __builtin_ctzll(~heard->bits[word]);
    return SOURCES_AT_ONCE;
}

static int largest_step(const struct steps *steps)
{
    int largest = 1;
    for (int step = 0; step < steps_count(steps); step++)
        largest = MAX(largest, steps_start(steps, step + 1) - steps_start(steps, step));
    return largest;
}

/* Looks for one of the sources [first, end) and a position that no chain of sends leads to from it. */
static bool find_unreached(const struct steps *steps, int first, int end, int *source, int *target)
{
    g_autofree struct heard *heard = g_new(struct heard, steps->size);
    g_autofree struct heard *carried = g_new(struct heard, largest_step(steps));
    for (; first < end; first += SOURCES_AT_ONCE) {
        int count = MIN(SOURCES_AT_ONCE, end - first);
        memset(heard, 0, steps->size * sizeof *heard);
        for (int i = 0; i < count; i++)
            heard[first + i].bits[i / 64] = UINT64_C(1) << i % 64;
        spread_news(steps, heard, carried);
        for (*target = 0; *target < steps->size; ++*target)
            if ((*source = first + first_unheard(&heard[*target])) < first + count)
                return true;
    }
    return false;
}

static bool check_reach(const struct steps *steps, const struct steps *reversed, enum collective_op op, int root,
                        GError **error)
{
    int from = 0, to = 0;
    bool unreached = op == REDUCE || op == GATHER_TO_ROOT ? find_unreached(reversed, root, root + 1, &to, &from)
                     : op_has_root(op)                    ? find_unreached(steps, root, root + 1, &from, &to)
                                                          : find_unreached(steps, 0, steps->size, &from, &to);
    return !unreached || bad_input(error,
                                   "nothing from position %d reaches position %d; what arrives in one step can be "
                                   "passed on only in a later one",
                                   from, to);
}

/* Cuts */

/* A set of positions, and the shares that cross its border. */
struct border {
    int members;
    double in, out;
};

/* What must cross the border of `k` members out of `n`. */
static struct border least_across(enum collective_op op, double k, double n, bool has_root)
{
    double own = k / n, others = 1 - own;
    switch (op) {
    case ALL_GATHER:
        return (struct border){.in = others, .out = own};
    case REDUCE_SCATTER:
        return (struct border){.in = own, .out = others};
    case BROADCAST:
        return (struct border){.in = !has_root, .out = has_root};
    case REDUCE:
        return (struct border){.in = has_root, .out = !has_root};
    case GATHER_TO_ROOT:
        return (struct border){.in = has_root ? others : 0, .out = has_root ? 0 : own};
    case SCATTER_FROM_ROOT:
        return (struct border){.in = has_root ? 0 : own, .out = has_root ? others : 0};
    case ALL_TO_ALL:
        return (struct border){.in = k * others, .out = k * others};
    default:
        return (struct border){.in = 1, .out = 1};
    }
}

/* The caller owns them. */
static struct border *find_borders(const struct steps *steps, const struct partition *partition)
{
    struct border *borders = g_new0(struct border, partition->count);
    for (int position = 0; position < steps->size; position++)
        borders[partition->set_of[position]].members++;
    for (int i = 0; i < (int)steps->sends->len; i++) {
        const struct send *send = steps_send(steps, i);
        if (partition->set_of[send->from] == partition->set_of[send->to])
            continue;
        borders[partition->set_of[send->from]].out += send->share;
        borders[partition->set_of[send->to]].in += send->share;
    }
    return borders;
}

/* Each element of an all-reduce among p sets also crosses p - 1 borders to be summed, and p - 1 to be handed out. */
static bool check_borders(const struct steps *steps, enum collective_op op, int root, const struct partition *partition,
                          GError **error)
{
    g_autofree struct border *borders = find_borders(steps, partition);
    double crossing = 0, least_crossing = op == ALL_REDUCE ? 2.0 * (partition->count - 1) : 0;
    for (int set = 0; partition->count > 1 && set < partition->count; set++) {
        struct border found = borders[set],
                      least = least_across(op, found.members, steps->size, partition->set_of[root] == set);
        bool sends_less = falls_short(found.out, least.out);
        if (sends_less || falls_short(found.in, least.in))
            return bad_input(error, "%s %d %s %.7g of the size in all, and must %s at least %.7g", partition->noun, set,
                             sends_less ? "sends" : "receives", sends_less ? found.out : found.in,
                             sends_less ? "send" : "receive", sends_less ? least.out : least.in);
        crossing += found.out;
    }
    return !falls_short(crossing, least_crossing) ||
           bad_input(error, "its %d %ss send each other %.7g times the size, and must send at least %.7g",
                     partition->count, partition->noun, crossing, least_crossing);
}

/* Order */

enum { EVERY_POSITION = -1 };

/* `source` begins with all the data, or every position with a block. A send brings no more than its sender holds by
 * then. Returns a position that ends with less than all, of which `target` is the only one to count; or -1. */
static int find_unfilled(const struct steps *steps, int source, int target, double *most)
{
    g_autofree double *held = g_new0(double, steps->size), *carried = g_new(double, largest_step(steps));
    for (int position = 0; position < steps->size; position++)
        held[position] = source == EVERY_POSITION ? 1.0 / steps->size : position == source;
    for (int step = 0; step < steps_count(steps); step++) {
        int first = steps_start(steps, step), count = steps_start(steps, step + 1) - first;
        for (int i = 0; i < count; i++)
            carried[i] = MIN(steps_send(steps, first + i)->share, held[steps_send(steps, first + i)->from]);
        for (int i = 0; i < count; i++)
            held[steps_send(steps, first + i)->to] += carried[i];
    }
    for (int position = 0; position < steps->size; position++)
        if ((target == EVERY_POSITION || position == target) && falls_short(*most = held[position], 1))
            return position;
    return -1;
}

static int source_stride(const struct steps *steps)
{
    return (int)fmax(1, ceil((double)steps->size * (steps->sends->len + steps->size) / MOST_FOLLOWED));
}

/* An all-reduce holds a broadcast from every position. */
static bool check_broadcasts(const struct steps *steps, GError **error)
{
    double most = 0;
    for (int source = 0; source < steps->size; source += source_stride(steps)) {
        int position = find_unfilled(steps, source, EVERY_POSITION, &most);
        if (position >= 0)
            return bad_input(error, "at most %.7g of position %d's data reaches position %d, which needs all of it",
                             most, source, position);
    }
    return true;
}

/* Backwards, a reduce is a broadcast, a reduce-scatter an all-gather, and a scatter a gather. */
static bool check_order(const struct steps *steps, const struct steps *reversed, enum collective_op op, int root,
                        GError **error)
{
    if (op == ALL_REDUCE || op == ALL_TO_ALL)
        return op == ALL_TO_ALL || check_broadcasts(steps, error);
    bool backwards = op == REDUCE || op == REDUCE_SCATTER || op == SCATTER_FROM_ROOT;
    double most = 0;
    int position = find_unfilled(backwards ? reversed : steps, op == BROADCAST || op == REDUCE ? root : EVERY_POSITION,
                                 op == GATHER_TO_ROOT || op == SCATTER_FROM_ROOT ? root : EVERY_POSITION, &most);
    if (position >= 0 && backwards)
        return bad_input(error,
                         "at most %.7g of position %d's data gets to where it is needed, as later sends are too small "
                         "to pass it on",
                         most, position);
    return position < 0 || bad_input(error,
                                     "position %d ends with at most %.7g of the data, as a send can carry only what "
                                     "its sender has by then",
                                     position, most);
}

/* Detours */

/* The sum, over all positions, of the fewest sends that lead there from `source`. */
static double hops_from(const struct steps *steps, int source)
{
    g_autofree int *hops = g_new0(int, steps->size), *carried = g_new(int, largest_step(steps));
    for (int position = 0; position < steps->size; position++)
        hops[position] = position == source ? 0 : steps->size;
    for (int step = 0; step < steps_count(steps); step++) {
        int first = steps_start(steps, step), count = steps_start(steps, step + 1) - first;
        for (int i = 0; i < count; i++)
            carried[i] = hops[steps_send(steps, first + i)->from] + 1;
        for (int i = 0; i < count; i++) {
            int *receiver = &hops[steps_send(steps, first + i)->to];
            *receiver = MIN(*receiver, carried[i]);
        }
    }
    double sum = 0;
    for (int position = 0; position < steps->size; position++)
        sum += hops[position];
    return sum;
}

/* A block that is meant for one member is sent again at each hop. Sources that are not followed count one hop. */
static bool check_detours(const struct steps *steps, const struct steps *reversed, enum collective_op op, int root,
                          GError **error)
{
    double hops = 0, sent = 0;
    if (op == GATHER_TO_ROOT || op == SCATTER_FROM_ROOT)
        hops = hops_from(op == GATHER_TO_ROOT ? reversed : steps, root);
    for (int source = 0; op == ALL_TO_ALL && source < steps->size; source++)
        hops += source % source_stride(steps) ? steps->size - 1 : hops_from(steps, source);
    for (int i = 0; i < (int)steps->sends->len; i++)
        sent += steps_send(steps, i)->share;
    return !falls_short(sent, hops / steps->size) ||
           bad_input(error,
                     "its sends carry %.7g times the size, and must carry at least %.7g, as a block counts again each "
                     "time that it is passed on",
                     sent, hops / steps->size);
}

bool steps_check(const struct steps *steps, enum collective_op op, int root, const struct partition *partitions,
                 int partition_count, GError **error)
{
    INVARIANT(op != SEND_RECEIVE);
    owned(steps) reversed = steps_reversed(steps);
    if (!check_reach(steps, reversed, op, root, error))
        return false;
    if (op == BARRIER)
        return true;
    g_autofree int *itself = sets_new(steps->size);
    bool enough = check_borders(steps, op, root, &(struct partition){"position", steps->size, itself}, error);
    for (int i = 0; enough && i < partition_count; i++)
        enough = check_borders(steps, op, root, &partitions[i], error);
    return enough && check_order(steps, reversed, op, root, error) && check_detours(steps, reversed, op, root, error);
}
