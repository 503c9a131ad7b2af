#include "sim/frontends/traces/pytorch/overlaps.h"

#include <math.h>

#include "sim/frontends/traces/pytorch/order.h"
#include "sim/runtime/group.h"

struct boundary {
    double time;
    int activity, sign; /* 1 where it starts, -1 where it ends */
};

static int by_time(const void *left, const void *right, void *data G_GNUC_UNUSED)
{
    return order_of(((const struct boundary *)left)->time, ((const struct boundary *)right)->time);
}

static double traffic_of(const struct profile *profile, const struct activity *activity)
{
    const struct recorded_transfer *transfer =
        activity->transfer_count ? &profile->kept->transfers.at[activity->first_transfer] : NULL;
    if (!transfer || transfer->kind != TRANSFER_COLLECTIVE || activity->end <= activity->start)
        return 0;
    return collective_memory_bytes(&(struct collective){transfer->op, transfer->bytes}, transfer->group->size, false) /
           (activity->end - activity->start);
}

static void accumulate(struct overlap_record *record, const struct overlap_record *amounts, double factor)
{
    record->own += factor * amounts->own;
    record->beside += factor * amounts->beside;
    record->held += factor * amounts->held;
    record->traffic += factor * amounts->traffic;
}

/* Each figure is the growth, between an activity's start and its end, of an integral over time. */
struct overlap_record *overlaps_find(const struct profile *profile, int first, int count)
{
    const struct activity *activities = &profile->activities.at[first];
    VECTOR(struct boundary) boundaries = {0};
    for (int i = 0; i < count; i++) {
        *PUSH(boundaries) = (struct boundary){activities[i].start, i, 1};
        *PUSH(boundaries) = (struct boundary){activities[i].end, i, -1};
    }
    SORT(boundaries, by_time);
    struct overlap_record *records = g_new0(struct overlap_record, count);
    struct overlap_record rates = {0}, integrals = {.busy_until = -INFINITY};
    for (int kernels = 0, transfers = 0, i = 0; i < boundaries.count; i++) {
        const struct boundary *boundary = &boundaries.at[i];
        const struct activity *activity = &activities[boundary->activity];
        accumulate(&integrals, &rates, i ? boundary->time - boundary[-1].time : 0);
        integrals.busy_until = kernels > 0 ? boundary->time : integrals.busy_until;
        accumulate(&records[boundary->activity], &integrals, -boundary->sign);
        if (boundary->sign > 0)
            records[boundary->activity].busy_until = integrals.busy_until;
        if (activity_is_transfer(activity)) {
            transfers += boundary->sign;
            rates.held += boundary->sign * (double)activity->thread_blocks;
            rates.traffic += boundary->sign * traffic_of(profile, activity);
        }
        kernels += activity->kind->class < KERNEL_TRANSFER ? boundary->sign : 0;
        rates.own = kernels > 0 ? 1.0 / kernels : 0;
        rates.beside = transfers > 0;
    }
    g_free(boundaries.at);
    for (int i = 0; i < count; i++)
        if (records[i].beside > 0) {
            records[i].held /= records[i].beside;
            records[i].traffic = fmax(0, records[i].traffic / records[i].beside);
            records[i].beside /= activities[i].end - activities[i].start;
        }
    return records;
}
