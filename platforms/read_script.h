/* A <fabric> whose topology is a Lua script. For the platform reader's own use. */
#pragma once

#include "models/base/settings.h"
#include "models/cluster/cluster.h"
#include "platforms/source.h"

/* Opens the script that the element names, declares its parameters as the platform's, and gives it to the fabric. */
bool read_script(const struct cluster *cluster, struct fabric *fabric, const struct element *element,
                 const struct source *source, struct settings *settings, GError **error);

/* Once the cluster is sealed: readies the scripts' routes, and adds their files to the source's checksum. */
bool finish_scripts(const struct cluster *cluster, const struct source *source, GError **error);
