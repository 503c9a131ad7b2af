/* The parts that are figures alone, with no model of their own: CPU socket, NIC, switch, disk and server chassis. */
#pragma once

#include "models/parts/field.h"

struct part;

enum cpu_vendor { CPU_INTEL, CPU_AMD, CPU_ARM };

struct cpu {
    int vendor, nccl_peers, nccl_gpudirect;
    double cores, flops, memory, memory_bandwidth;
    double latency, read_efficiency, write_efficiency, duplex, nic_duplex, peer_rate, far_gpudirect_rate;
    double cache, upload_staging_rate, uncached_staging_rate, download_staging_rate, staging_buffer, pageable_call;
    double idle_power, busy_power;
    const struct part *socket_link;
};
extern const struct field cpu_fields[];

struct nic {
    double ports, latency, message_rate, send_rate, receive_rate;
    double send_overhead, receive_overhead, post_overhead, get_overhead;
    double inline_limit, fetch_latency;
    double eager_limit, eager_buffers, eager_copy_rate, rendezvous_trips, rendezvous_overhead;
    int gpudirect;
    double gpu_latency, gpu_read_rate, gpu_overhead, direct_limit, staging_chunk;
    double translation, page;
    double pio_rate, descriptor_gap, stride_gap, reduce_latency;
    double filter_rate, filter_latency, filter_power;
    double reported_latency, connection_rate;
    double detection;
    double power, terabit_power;
    const struct part *host_link;
};
extern const struct field nic_fields[];

/* The receive path translates each page's address and then writes the page, so a page takes
 * translation + page / receive_rate. */
static inline double nic_receive_capacity(const struct nic *nic)
{
    return nic->translation > 0 ? 1 / (1 / nic->receive_rate + nic->translation / nic->page) : nic->receive_rate;
}

/* What a server or a network switch asks of a rack. A product states its height, weight and nameplate; a family whose
 * members are built to measure states how they grow with what is inside. */
struct housing {
    double rack_units, unit_power, weight, unit_weight, nameplate, headroom;
};

/* Network switches, PCIe switches and NVSwitches alike. */
struct crossbar {
    double ports, latency;
    int reduces;
    double power, port_power, terabit_power;
    struct housing housing;
    double unit_ports;
};
extern const struct field crossbar_fields[];

struct disk {
    double read_rate, write_rate, latency;
    double power;
    const struct part *host_link;
};
extern const struct field disk_fields[];

struct server {
    double power, busy_power;
    struct housing housing; /* of one enclosure */
    double enclosure_nodes, liquid_share;
    int backplane, own_rack;
};
extern const struct field server_fields[];
