/* Which operators each call of the host's was made inside of. */
#pragma once

#include "sim/frontends/traces/pytorch/profile.h"

/* Gives each call its role, transfer, shape and counts, and the profile its operator_entry and operator_exit. It uses
 * up the spans. */
void read_scopes(struct profile *profile);
