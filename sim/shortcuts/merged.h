/* The forecast of listed steps whose members run ahead of each other, as one bundle.
 *
 * Flows that follow each other phase by phase would wait in each for its slowest link, and could take several times as
 * long as the steps do. One flow puts the bytes of all phases on their links, evenly over the settled time. */
#pragma once

#include "sim/shortcuts/forecast.h"

/* Of a settled forecast, to which the result belongs. It has one phase, and serves only to run a bundle. */
struct forecast *forecast_merged(struct forecast *forecast);
