#include "sim/network/network.h"

#include "models/base/error.h"

const struct backend *const backends[] = {&fluid_backend, &simgrid_backend, &packets_backend, NULL};

struct network *network_open(struct clock *clock, struct link_table links, const struct network_options *options,
                             GError **error)
{
    const struct backend *backend = options->backend ? options->backend : &fluid_backend;
    return backend->open(&(struct network){backend, clock, links}, options, error);
}

void flow_start(struct network *network, struct flow *flow, const struct path *path)
{
    INVARIANT(!flow_is_running(flow) && flow->bytes >= 0 && flow->limit > 0 && path->rate > 0);
    flow->timer.blame = network->clock->blame;
    flow->latency = path->latency;
    flow->is_lost = false;
    network->running++;
    network->flows++;
    network->backend->start(network, flow, path);
}

double flow_cancel(struct network *network, struct flow *flow)
{
    INVARIANT(flow_is_running(flow));
    double left = network->backend->cancel(network, flow);
    flow->state = NULL;
    network->running--;
    network->clock->blame = flow->timer.blame;
    return left;
}

void flow_reroute(struct network *network, struct flow *flow, const struct path *path)
{
    flow->bytes = flow_cancel(network, flow);
    flow_start(network, flow, path);
}
