/* What one file's events refer to, each kept once: kinds of kernel, shapes, process groups and transfers. */
#pragma once

#include "models/base/vector.h"
#include "sim/frontends/traces/pytorch/names.h"
#include "sim/frontends/traces/pytorch/shapes.h"

struct recorded_group {
    const char *name, *purpose; /* interned; "" where the trace does not say */
    int size;
    int first, stride; /* a stride of 0 if its ranks are not evenly spaced, or not known */
    int *ranks;        /* NULL unless the trace lists them all */
};

enum transfer_kind { TRANSFER_COLLECTIVE, TRANSFER_SEND, TRANSFER_RECEIVE, TRANSFER_WAIT, TRANSFER_UNKNOWN };

/* A call of torch.distributed. */
struct recorded_transfer {
    enum transfer_kind kind;
    enum collective_op op;
    double bytes; /* as struct collective counts them */
    int split_count;
    double *splits; /* of an all-to-all: the bytes for each member; NULL if they are even or not listed */
    int peer;
    struct recorded_group *group;
    unsigned scope;
};

struct kept {
    GHashTable *kernel_kinds, *shapes; /* by the text that they come from */
    GHashTable *groups;                /* by name */
    VECTOR(struct recorded_transfer) transfers;
    bool has_uneven_splits;
};

struct kept *kept_new(void);
void kept_free(struct kept *kept);
DEFINE_OWNED(kept, kept_free)

const struct kernel_kind *keep_kernel_kind(struct kept *kept, const char *name);

/* NULL if the operator's shapes were not recorded. */
const struct operator_shape *keep_shape(struct kept *kept, const struct record *record);

/* Adds what the record says of a group to what is known of it. */
struct recorded_group *keep_group(struct kept *kept, const struct record *record);

/* Returns its number among the transfers, or -1 if the record describes none. */
int keep_transfer(struct kept *kept, const struct record *record);

static inline int group_member(const struct recorded_group *group, int position)
{
    return group->ranks ? group->ranks[position] : group->first + position * group->stride;
}
