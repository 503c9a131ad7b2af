/* <fabric>, with its listed switches and cables. For the platform reader's own use. */
#pragma once

#include "models/base/settings.h"
#include "models/cluster/cluster.h"
#include "platforms/source.h"

enum { MOST_LISTED_CABLES = 1 << 20 };

/* Adds a fabric to the cluster, not yet built. A topology in Lua declares its parameters in `settings`. */
bool read_fabric(struct cluster *cluster, const struct element *element, const struct source *source,
                 struct settings *settings, GError **error);

/* Reads the cables, once the cluster has its nodes. */
bool read_cables(const struct cluster *cluster, struct fabric *fabric, const struct element *element, GError **error);
