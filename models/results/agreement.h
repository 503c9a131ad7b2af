/* Whether two runs of one scenario have given the same answers. */
#pragma once

#include "models/results/result.h"

/* Their times, those of their jobs and phases, and their metrics all lie within a share of each other. The largest
 * sample of a distribution is much a matter of chance, and may be off by a factor of two. */
bool results_agree(const struct result *one, const struct result *other, double share);

/* The texts are the same but for their numbers, which lie within a share of each other. */
bool texts_agree(const char *one, const char *other, double share);
