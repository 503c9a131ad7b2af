/* The files of a time-independent trace. `smpirun -trace-ti` writes an index NAME, which lists the paths of the files
 * NAME_files/TIME_rank-N.txt as they were from its working directory. */
#pragma once

#include "models/base/error.h"

/* Whether the path is an index, a file of actions, or a folder that holds either. */
bool ti_is_at(const char *path);

/* The files of actions that the path stands for. The caller owns the array. */
GPtrArray *ti_find_files(const char *path, GError **error);
