/* The fluid back end, for another that hands it some of its flows and moves the clock by itself. */
#pragma once

#include "sim/network/network.h"

/* For when an instant has ended: settles the rates, and returns when the clock must next stop, or INFINITY. */
double fluid_next_moment(struct network *network);

int fluid_link_flows(const struct network *network, int link);

/* In bytes a second. */
double fluid_link_load(const struct network *network, int link);
