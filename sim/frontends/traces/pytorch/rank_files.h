/* The files of a PyTorch profiler trace, and whether they are of one job. */
#pragma once

#include "sim/frontends/traces/pytorch/graph.h"

/* The path itself if it is a JSON file, or else the profiler's traces in that folder or of that prefix, by name. The
 * caller owns the array, which may be empty. */
GPtrArray *find_rank_files(const char *path);

/* The struct step_graph of each, by rank, all of the same step; or if some rank has no file, of the first alone. Adds
 * the files to the checksum. The caller owns the array. */
GPtrArray *read_rank_files(const char *path, int step, GChecksum *checksum, GError **error);

/* Whether the files can play every rank's transfers. */
bool check_transfers(const GPtrArray *graphs, GError **error);
