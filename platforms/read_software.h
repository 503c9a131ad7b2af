/* The <software> elements of a platform. They take no parameters, as a scenario needs them before any is settled. */
#pragma once

#include "models/results/software.h"
#include "platforms/element.h"

/* Appends each, as a struct software that the array owns. A later one for the same software takes the place of the
 * earlier, and keeps those of its defaults that it does not state. */
bool read_software(const struct element *platform, GPtrArray *found, GError **error);
