/* Refuses steps that cannot carry out an operation, whichever bytes their sends hold. Each condition is necessary, so
 * no right algorithm fails. As a send names a share and no bytes, steps that pass may still be wrong. */
#pragma once

#include "models/collectives/steps.h"

/* The group cut into sets, such as its nodes. */
struct partition {
    const char *noun; /* for one set */
    int count;
    const int *set_of; /* each position */
};

/* Not for a send-receive. `root` is a position. The error is a clause that says what falls short. */
bool steps_check(const struct steps *steps, enum collective_op op, int root, const struct partition *partitions,
                 int partition_count, GError **error);
