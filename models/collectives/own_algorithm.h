/* A user's algorithm, as written out for one operation on one group. It is in no list, and runs only where a call names
 * it. */
#pragma once

#include "models/collectives/algorithms.h"
#include "models/collectives/steps.h"

struct own_algorithm {
    struct algorithm algorithm;
    const struct steps *steps;
};

/* The name is interned. The steps have passed steps_check, and outlive the algorithm. */
struct own_algorithm own_algorithm_of(const char *name, enum collective_op op, const struct steps *steps);
