/* Non-blocking receives that no message meets. SimGrid writes MPI_PROC_NULL as it does MPI_ANY_SOURCE, EZTrace 2.0
 * writes no source, and neither says which request was cancelled. So they are found by counting messages. */
#pragma once

#include "sim/frontends/traces/mpi/calls.h"

/* Turns them into CALL_VOID. False if the trace does not show which they are. */
bool find_void_receives(struct mpi_log *log, GError **error);
