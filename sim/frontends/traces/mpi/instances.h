/* The collectives of an MPI log. The k-th call on a communicator meets the k-th of each other member. */
#pragma once

#include "sim/frontends/traces/mpi/calls.h"

struct mpi_instance {
    enum mpi_op op;
    int root, size;
    uint32_t communicator;
    bool is_even;                  /* its members state the same bytes */
    double bytes;                  /* the most that one states, the root aside */
    double shares;                 /* the sum of theirs */
    const struct mpi_call **calls; /* by position */
};

struct mpi_instances {
    int count;
    struct mpi_instance *at;
    const struct mpi_call **calls;
};

/* Sets the `instance` of each collective call. False if members disagree. The instances start as {0}, point into the
 * log, and are cleared at last. */
bool mpi_instances_find(struct mpi_instances *instances, struct mpi_log *log, GError **error);
void mpi_instances_clear(struct mpi_instances *instances);
