/* SimGrid's time-independent traces, which state computation in flops. Their ranks are those of MPI_COMM_WORLD. */
#pragma once

#include "sim/frontends/traces/mpi/calls.h"

/* `path` is one for which ti_is_at holds. */
bool ti_read(const char *path, struct mpi_log *log, GError **error);
