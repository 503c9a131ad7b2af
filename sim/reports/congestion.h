/* What packets have met, as text and as JSON. */
#pragma once

#include "models/results/result.h"
#include "sim/reports/json.h"

/* Writes nothing if no packet was sent. */
void congestion_write(const struct result *result, GString *text);

json_t *congestion_json(const struct congestion *congestion);
