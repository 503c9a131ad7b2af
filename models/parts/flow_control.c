#include "models/parts/flow_control.h"

const char *const link_control_names[] = {"auto", "credits", "pfc", "lossy", NULL};
const char *const congestion_control_names[] = {"none", "dcqcn", "nscc", NULL};
const char *const spraying_names[] = {"shortest-queue", "round-robin", NULL};
const char *const arbitration_names[] = {"round-robin", "oldest-first", NULL};

bool flow_control_check(const struct flow_control *flow, double packet, GError **error)
{
    if (flow->buffer > 0 && flow->buffer < packet)
        return bad_input(error,
                         "a buffer of %.0f bytes cannot hold a packet of %.0f, header included; give a larger buffer "
                         "or smaller packets",
                         flow->buffer, packet);
    if (flow->virtual_channels > MOST_VIRTUAL_CHANNELS || flow->service_levels > MOST_SERVICE_LEVELS)
        return bad_input(error, "it has at most %d virtual channels, and %d service levels", MOST_VIRTUAL_CHANNELS,
                         MOST_SERVICE_LEVELS);
    if (flow->queue_pairs > MOST_QUEUE_PAIRS)
        return bad_input(error, "a transfer is split over at most %d queue pairs", MOST_QUEUE_PAIRS);
    if (flow->ecn_min > flow->ecn_max)
        return bad_input(error, "ecn_min needs an ecn_max that is at least as large");
    if (flow->timeout == 0 || flow->alpha_period == 0 || flow->increase_period == 0)
        return bad_input(error, "retransmit_timeout and DCQCN's periods must be above zero");
    return true;
}
