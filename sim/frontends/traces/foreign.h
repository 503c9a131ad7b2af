/* Files that people take for traces, and that are not ones that can be replayed. */
#pragma once

#include "sim/frontends/traces/input.h"

/* Fails, saying what the file is and what would do, if its first piece shows it to be one. */
bool check_not_foreign(const struct input *input, GError **error);
