/* OTF2 archives of MPI programs, from Score-P or EZTrace.
 *
 * The library trusts its files: on a damaged one it prints, and may crash or never return. So it runs in a child
 * process, which hands back the log. */
#pragma once

#include "sim/frontends/traces/mpi/calls.h"

/* `path` is one for which archive_is_at holds. */
bool archive_read(const char *path, struct mpi_log *log, GError **error);
