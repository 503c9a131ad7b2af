/* The steps of building a fabric cable by cable, in the order in which they are due. Switches come first. */
#pragma once

#include "models/topologies/fabric.h"

/* Joins two vertices by the count and link of `listed`, whose ends are not read. */
bool listed_lay(struct fabric *fabric, int a, int b, const struct listed_cable *listed, GError **error);

/* Puts the cables in order, and gives them and the switches their tiers. */
void listed_find_tiers(struct fabric *fabric);

/* Makes cable i links 2i and 2i + 1. */
void listed_add_links(struct fabric *fabric);
