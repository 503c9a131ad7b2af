#include "sim/network/packets/node_links.h"

#include "sim/network/fluid/fluid.h"

int node_links_count(const struct packets *packets, const struct path *path)
{
    int count = 0;
    for (int i = 0; i < path->count; i++)
        count += path->loads[i].link < packets->first_fabric_link;
    return count;
}

static struct node_link_state *state_of(struct packets *packets, int link)
{
    if (G_UNLIKELY(!packets->node_links[link])) {
        double capacity = packets->network.links.capacity[link];
        packets->node_links[link] = arena_take(&packets->arena, sizeof(struct node_link_state));
        *packets->node_links[link] = (struct node_link_state){.capacity = capacity, .lent = capacity, .link = link};
    }
    return packets->node_links[link];
}

/* `coming` fluid flows are about to start on it. */
static void share_out(struct packets *packets, struct node_link_state *link, int coming)
{
    if ((packets->fluid->running + coming == 0 && link->lent == link->capacity) || isinf(link->capacity) ||
        (packets->dead_links && packets->dead_links[link->link]))
        return;
    int flows = fluid_link_flows(packets->fluid, link->link) + coming;
    double lent = link->capacity;
    if (flows > 0 && link->shipments > 0)
        lent = fmax(link->capacity - link->demand, link->capacity * flows / (flows + link->shipments));
    if (lent != link->lent)
        network_set_capacity(packets->fluid, link->link, link->lent = lent);
}

void node_links_join(struct packets *packets, struct shipment *shipment, const struct path *path)
{
    bool has_left_source = false;
    for (const struct load *load = path->loads; load < path->loads + path->count; load++) {
        has_left_source |= load->link >= packets->first_fabric_link;
        if (load->link >= packets->first_fabric_link)
            continue;
        struct node_link_state *link = state_of(packets, load->link);
        shipment->loads[shipment->load_count++] = (struct node_load){link, load->weight};
        shipment->source_loads += !has_left_source;
        link->shipments++;
        link->demand += fmin(shipment->top_rate, G_MAXFLOAT) * load->weight;
        share_out(packets, link, 0);
    }
}

void node_links_leave(struct packets *packets, const struct shipment *shipment, double bytes_sent)
{
    for (const struct node_load *load = shipment->loads; load < shipment->loads + shipment->load_count; load++) {
        struct node_link_state *link = load->link;
        link->bytes += bytes_sent * load->weight;
        link->demand = --link->shipments > 0 ? link->demand - fmin(shipment->top_rate, G_MAXFLOAT) * load->weight : 0;
        share_out(packets, link, 0);
    }
}

void node_links_admit(struct packets *packets, const struct path *path)
{
    for (const struct load *load = path->loads; packets->live && load < path->loads + path->count; load++)
        if (load->link < packets->first_fabric_link && packets->node_links[load->link])
            share_out(packets, packets->node_links[load->link], 1);
}

/* When all the links from `load` to `end` will have carried so many bytes that come from `start` on. */
static double pass(const struct packets *packets, const struct node_load *load, const struct node_load *end,
                   double start, double bytes)
{
    double done = start;
    for (; load < end; load++) {
        struct node_link_state *link = load->link;
        double rate = link->capacity;
        if (G_UNLIKELY(link->lent < link->capacity))
            rate -= fmin(link->lent, fluid_link_load(packets->fluid, link->link));
        link->free_at = MAX(link->free_at, start) + bytes * load->weight / rate;
        done = MAX(done, link->free_at);
    }
    return done;
}

double node_links_send(const struct packets *packets, const struct shipment *shipment, double bytes)
{
    return pass(packets, shipment->loads, shipment->loads + shipment->source_loads, packets_now(packets), bytes);
}

/* Its bytes cut through the receiver's links too, so they begin on it when its slowest stage so far did. */
double node_links_receive(const struct packets *packets, struct packet *packet)
{
    const struct shipment *shipment = packet->subflow->shipment;
    double now = packets_now(packets);
    double tail =
        MAX(packet->tail, now + (now > packet->queued ? packet->bytes * packet->held->egress->seconds_a_byte : 0));
    double done = pass(packets, shipment->loads + shipment->source_loads, shipment->loads + shipment->load_count,
                       tail - packet->slowest, packet->bytes);
    if (done - tail > packet->longest_wait)
        packet->wait_cause = CAUSE_PCIE;
    return MAX(tail, done);
}
