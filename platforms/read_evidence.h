/* The <calibration> records of a platform. */
#pragma once

#include "models/cluster/cluster.h"
#include "models/results/evidence.h"
#include "platforms/element.h"

/* Leaves *evidence NULL if there are no records. Otherwise the caller owns it, on failure too. */
bool read_evidence(const struct cluster *cluster, const GPtrArray *records, struct evidence **evidence, GError **error);

/* Adds those of a <source> to the set. `text` may be NULL. */
void read_fingerprints(GHashTable *fingerprints, const char *text);
