/* A link as a protocol: what is left of its marketed rate after coding and framing. Each way it carries
 *
 *     lanes x rate x coding x payload / (payload + header) x efficiency
 *
 * and PCIe that is `acknowledged` loses a further share to its link layer. */
#pragma once

#include "models/parts/flow_control.h"

enum link_protocol { LINK_PLAIN, LINK_PCIE, LINK_INFINIBAND, LINK_ETHERNET, LINK_NVLINK };
enum link_medium { MEDIUM_ANY, MEDIUM_OPTICAL, MEDIUM_NONE };

struct link {
    int protocol;
    double generation, lanes, peers, rate;
    double coding, payload, header, read_completion;
    int acknowledged;
    double efficiency, duplex, latency;
    double power, terabit_power;
    int medium;
    struct flow_control flow;
};
extern const struct field link_fields[];

bool link_check(const struct link *link, GError **error);

/* A bridge joins two PCIe cards, and is bought apart from them. */
static inline bool link_is_bridge(const struct link *link) { return link->peers == 1; }

/* The share of a GPU's lanes that lead to each other GPU in a full mesh of `gpus`. */
static inline double link_mesh_share(const struct link *link, int gpus) { return 1.0 / MAX(link->peers, gpus - 1); }

/* One way, over all lanes, as marketed. */
double link_line_rate(const struct link *link);

/* The data in a full packet on a fabric, and its share of the packet. A link that states no payload has 4 KiB. */
double link_packet_data(const struct link *link);
double link_data_share(const struct link *link);

/* Never CONTROL_BY_PROTOCOL. */
static inline enum link_control link_control_of(const struct link *link)
{
    if (link->flow.kind != CONTROL_BY_PROTOCOL)
        return link->flow.kind;
    return link->protocol == LINK_ETHERNET ? CONTROL_PFC : CONTROL_CREDITS;
}

/* Payload bytes per second, one way, in a stream of full packets. */
double link_capacity(const struct link *link);

/* Payload bytes per second for data that the far end asked for. On PCIe that comes as completions, whose header is
 * 4 bytes shorter than a write's and whose payload may be smaller. */
double link_read_capacity(const struct link *link);

/* How many bytes of a full stream take as long as one message of `bytes`, whose last packet is only part filled:
 *
 *     (bytes + packets x header) x payload / (payload + header), with packets = max(1, ceil(bytes / payload)) */
double link_equivalent_bytes(const struct link *link, double bytes);
