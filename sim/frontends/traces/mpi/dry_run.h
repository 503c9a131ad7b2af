/* Runs an MPI log without time, to settle what its tracer left open: which message a receive gets, and which requests
 * a wait completes. Whatever it settles on is an order in which the program could have run.
 *
 * Ranks take turns, and a turn ends at the first wait after a posting. That keeps the ranks of an SPMD program in the
 * same iteration, so that a receive without a source gets that iteration's message. Sends never block. */
#pragma once

#include "sim/frontends/traces/mpi/instances.h"

/* Afterwards each message has the runtime's tag, and a request is `due` at the wait that completes it. False if some
 * rank cannot finish, or a message is never received. */
bool dry_run(struct mpi_log *log, const struct mpi_instances *instances, GError **error);
