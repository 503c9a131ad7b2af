/* Traces of MPI programs: OTF2 archives, and SimGrid's time-independent traces. docs/mpi.md is their guide, and the
 * folder mpi has the code. */
#pragma once

#include "sim/frontends/traces/trace.h"

/* Also true of what is only meant as such a trace, of which mpi_trace_read then says what it is. `path` may be NULL. */
bool mpi_trace_is_at(const char *path);

/* The caller owns the result. */
struct trace *mpi_trace_read(const struct replay_options *options, GError **error);

/* Suggests the placement of the recorded run. */
bool mpi_trace_declare(const struct trace *trace, struct settings *settings, GError **error);
