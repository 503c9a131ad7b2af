/* The collectives of a time-independent trace. Each has its own order of fields. */
#pragma once

#include "sim/frontends/traces/mpi/ti_action.h"

/* The operation of a blocking action's name, or MPI_OPS. */
enum mpi_op ti_collective_named(const char *name);

/* Sets the call's root and sizes from the action. `flops` is the work of a reduction, which only a trace that was
 * written by hand states. Sizes that are for each rank go to the log's `counts`, or are scaled by ti_collective_scale.
 */
bool ti_collective_read(const struct ti_action *action, struct mpi_log *log, struct mpi_call *call, double *flops,
                        GError **error);

/* For when the number of ranks is known. False if the call lists counts for another number. */
bool ti_collective_scale(struct mpi_call *call, int ranks, GError **error);

/* The tag by which a wait names the non-blocking form; all operations without one of their own share 0. */
int ti_collective_tag(enum mpi_op op);
bool ti_is_collective_tag(int tag);
