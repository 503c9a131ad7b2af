/* An MPI log as bytes, for a child process to hand to its parent. */
#pragma once

#include "sim/frontends/traces/mpi/calls.h"

/* Empties the ranks' calls as it goes. The caller owns the result. */
GBytes *mpi_log_pack(struct mpi_log *log);

/* Into a log that is new. */
void mpi_log_unpack(struct mpi_log *log, GBytes *packed);
