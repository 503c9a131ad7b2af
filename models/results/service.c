#include "models/results/service.h"

#include <math.h>

#include "models/results/result.h"

static double number_in(const struct metric *metric) { return metric && !metric->text ? metric->value : NAN; }

struct service_level service_level_of(const struct result *result)
{
    if (!result || !is_service(result->service))
        return (struct service_level){NAN, NAN, NAN};
    const struct metric *latency = result_metric(result, result->service.latency),
                        *binding = result_metric(result, "binding_target");
    return (struct service_level){latency && latency->dimension == DURATION ? number_in(latency) : NAN,
                                  number_in(result_metric(result, result->service.throughput)),
                                  number_in(result_metric(result, "target_use")), binding ? binding->text : NULL};
}

void service_note_missing(struct result *result)
{
    if (!is_service(result->service))
        return;
    struct service_level level = service_level_of(result);
    if (isnan(level.latency))
        result_note(result, "The service's latency is unknown, as it reports no time called '%s'.",
                    result->service.latency);
    if (isnan(level.throughput))
        result_note(result, "The service's throughput is unknown, as it reports no number called '%s'.",
                    result->service.throughput);
}
