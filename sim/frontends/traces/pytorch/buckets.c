#include "sim/frontends/traces/pytorch/buckets.h"

/* DDP's defaults, in torch/csrc/distributed/c10d/reducer.hpp. */
#define FIRST_BUCKET_BYTES (1 << 20)
#define BUCKET_BYTES (25 << 20)

/* DDP asks for its all-reduces even in a group of one, where they launch nothing. */
static void add_recorded(GArray *buckets, const struct profile *profile, const struct recorded_step *step)
{
    for (int i = step->first_call; i < step->end; i++) {
        const struct api_call *call = &profile->calls.at[i];
        const struct recorded_transfer *transfer =
            call->kind == CALL_TRANSFER && call->transfer != NONE ? &profile->kept->transfers.at[call->transfer] : NULL;
        if (transfer && transfer->kind == TRANSFER_COLLECTIVE && transfer->op == ALL_REDUCE &&
            transfer->group->size == 1 && transfer->scope & IN_GRADIENT_HOOK)
            g_array_append_val(buckets, ((struct bucket){i, transfer->bytes}));
    }
}

/* Where gradients are accumulated over several backward passes, only the last reduces them. A pass that an optimizer
 * follows is the last of its own. */
static void add_from_shapes(GArray *buckets, const struct profile *profile, const struct recorded_step *step)
{
    guint settled = 0;
    bool pass_has_ended = true;
    for (int i = step->first_call; i < step->end; i++) {
        const struct api_call *call = &profile->calls.at[i];
        settled = call->kind == CALL_OPTIMIZER_END ? buckets->len : settled;
        pass_has_ended |= call->activity_count > 0 && !(call->role.scope & IN_BACKWARD);
        if (call->kind != CALL_GRADIENT || !call->shape || call->shape->first_bytes == 0)
            continue;
        if (pass_has_ended)
            g_array_set_size(buckets, settled);
        pass_has_ended = false;
        double limit = buckets->len == settled + 1 ? FIRST_BUCKET_BYTES : BUCKET_BYTES;
        if (buckets->len == settled || g_array_index(buckets, struct bucket, buckets->len - 1).bytes >= limit)
            g_array_append_val(buckets, (struct bucket){0});
        struct bucket *last = &g_array_index(buckets, struct bucket, buckets->len - 1);
        *last = (struct bucket){i, last->bytes + call->shape->first_bytes};
    }
}

GArray *buckets_find(const struct profile *profile, const struct recorded_step *step)
{
    GArray *buckets = g_array_new(FALSE, FALSE, sizeof(struct bucket));
    add_recorded(buckets, profile, step);
    if (buckets->len == 0)
        add_from_shapes(buckets, profile, step);
    return buckets;
}
