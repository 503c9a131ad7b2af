#include "models/topologies/buffers.h"

/* What a buffer of no stated size holds beyond a round trip. */
enum { SPARE_PACKETS = 4 };

/* A NIC's router has at least so many virtual channels unless the platform says otherwise, as torus cards do. */
enum { ROUTER_CHANNELS = 2 };

int fabric_classes_needed(const struct fabric *fabric)
{
    return fabric->is_tree ? 1 : fabric->channel_classes + fabric_has_escape_routes(fabric);
}

int fabric_channels(const struct fabric *fabric)
{
    int stated = (int)fabric->link->link.flow.virtual_channels;
    return stated > 0 ? stated : fabric->nics_forward ? ROUTER_CHANNELS : 1;
}

int fabric_class_width(const struct fabric *fabric, int class)
{
    int classes = fabric_classes_needed(fabric), channels = fabric_channels(fabric);
    if (class >= classes || channels <= classes)
        return 1;
    if (fabric_has_escape_routes(fabric))
        return class == classes - 1 ? channels - class : 1;
    return channels / classes + (class < channels % classes);
}

/* Bytes on one cable in so long, headers included. */
static double bytes_in(const struct fabric *fabric, const struct cable *cable, double seconds)
{
    const struct link *link = &cable->link->link;
    return seconds > 0 ? seconds * cable_share(fabric, cable) * link_capacity(link) / link_data_share(link) : 0;
}

double crossing_round_trip_bytes(const struct fabric *fabric, int crossing)
{
    const struct cable *cable = fabric_cable(fabric, crossing / 2);
    return bytes_in(fabric, cable, crossing_latency(fabric, crossing) + cable_latency(fabric, cable));
}

double crossing_buffer(const struct fabric *fabric, int crossing, double size)
{
    const struct cable *cable = fabric_cable(fabric, crossing / 2);
    double stated = fabric->link->link.flow.buffer;
    if (stated == 0)
        return cable->count * (SPARE_PACKETS * size + crossing_round_trip_bytes(fabric, crossing));
    return cable->count * (stated + bytes_in(fabric, cable, cable->is_long ? 2 * fabric_hall_delay(fabric) : 0));
}

double fabric_full_rate_buffer(const struct fabric *fabric)
{
    const struct link *link = &fabric->link->link;
    double size = link_packet_data(link) / link_data_share(link), most = 0;
    int crossings = fabric->cables_alike && !fabric_is_listed(fabric) ? 2 : G_MAXINT;
    for (int crossing = 0; crossing < MIN(crossings, 2 * (int)fabric->cables->len); crossing++)
        most = fmax(most, crossing_round_trip_bytes(fabric, crossing));
    return size * (1 + ceil(most / size - 1e-9));
}

bool fabric_lacks_credits(const struct fabric *fabric)
{
    const struct link *link = &fabric->link->link;
    double size = link_packet_data(link) / link_data_share(link);
    int narrowest =
        fabric_class_width(fabric, fabric_has_escape_routes(fabric) ? 0 : MAX(0, fabric_classes_needed(fabric) - 1));
    return link_control_of(link) == CONTROL_CREDITS && link->flow.buffer > 0 &&
           narrowest * size * floor(link->flow.buffer / size + 1e-9) < fabric_full_rate_buffer(fabric) * (1 - 1e-9);
}
