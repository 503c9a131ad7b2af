/* What is inside one kind of node: devices, the wires between them, and the way from each device to each other. */
#pragma once

#include "models/parts/part.h"

enum device_kind { DEVICE_CPU, DEVICE_GPU, DEVICE_NIC, DEVICE_DISK, DEVICE_PCIE_SWITCH, DEVICE_NVSWITCH, DEVICE_KINDS };
extern const char *const device_kind_names[];

enum { MAX_DEVICES = 255, MAX_LEG_LINKS = 24 };

struct device {
    enum device_kind kind;
    int ordinal; /* among the node's devices of its kind: gpu3 */
    const struct part *part;
    const char *fabric;    /* that a NIC is plugged into; interned */
    double port_rate;      /* of that fabric's links, as marketed; set by cluster_seal */
    const char *label;     /* what the system calls a NIC, such as "mlx5_2"; interned, or NULL */
    int socket;            /* the nearest CPU, as a device */
    int owner;             /* of a NIC: the GPU that relays for the others over NVLink, or -1 */
    int out_link, in_link; /* links that limit what the device itself gives and takes, or -1 */
    int host_link;         /* of a GPU: the link that limits its kernels' reads and writes of host memory, or -1 */
    int far_link;    /* of a CPU: the link that limits GPUDirect between its NICs and other sockets' GPUs, or -1 */
    int filter_link; /* of a NIC: the link that stands for its stream processor, or -1 */
};

struct wire {
    int ends[2];
    const struct part *link;
    double width; /* how many of that link, or what share of its lanes */
    /* The node's links for each direction (from ends[0], from ends[1]), for both directions together, and for both
     * together under NICs' traffic; -1 where there is no limit. */
    int links[4];
};

/* A capacity that transfers share: one direction of a wire, both together, or a device's own limit. */
struct node_link {
    int from, to;      /* devices; the same for a device's own limit */
    const char *label; /* its name in reports; NULL for one direction of a wire */
    double capacity;
    enum cause cause;
};

/* The way from one device of a node to another. Its links are the node's own, in the order met. */
struct leg {
    bool exists, nvlink, through_root;
    bool through_gpu; /* over NVLink, by way of a third GPU, which only a collective library does */
    int hops, count;
    short links[MAX_LEG_LINKS];
    double latency;
    double read_rate; /* when the far end pulls the data */
    double line_rate; /* of its slowest wire, as marketed */
};

/* The way between a CPU, GPU or disk and a NIC, the NIC included: up to three legs, and the NIC's own limit. */
struct nic_leg {
    int first, count; /* in nic_leg_links */
    double latency;
    double rate; /* at which the NIC can read; unlimited inward */
};
enum { MAX_NIC_LEG_LINKS = 3 * MAX_LEG_LINKS + 2 };

/* How a GPU's data gets to a NIC. Without GPUDirect it always rests in host memory on the way. */
enum nic_way {
    STRAIGHT,
    RELAYED, /* over NVLink through the NIC's owner, if that GPU is nearer to the NIC */
    BY_NCCL, /* relayed, and through host memory where a root complex lies between */
    NIC_WAYS
};

struct node_type {
    const char *name; /* interned */
    const struct part *server;
    int domain_nodes; /* consecutive nodes whose NVSwitches act as one */
    int filled_nodes; /* in each enclosure, where that is fewer than it holds; otherwise 0 */
    int device_count;
    struct device devices[MAX_DEVICES];
    GArray *wires;

    /* Set by node_type_seal. */
    int counts[DEVICE_KINDS];
    unsigned char by_kind[DEVICE_KINDS][MAX_DEVICES];
    GArray *links;
    struct leg *legs;
    struct leg *pcie_legs;                   /* in place of those that go through a GPU; NULL if none does */
    struct nic_leg (*nic_legs)[2][NIC_WAYS]; /* by device and NIC, then outward */
    GArray *nic_leg_links;                   /* short */
};

struct node_type *node_type_new(const char *name);
void node_type_free(struct node_type *type);

/* The new device, or -1 past MAX_DEVICES. */
int node_type_add(struct node_type *type, enum device_kind kind, const struct part *part, GError **error);

/* A second wire of the same link between the same devices widens the first. */
bool node_type_connect(struct node_type *type, int a, int b, const struct part *link, double width, GError **error);

/* Works out the links and legs. Fails if some device cannot be reached. */
bool node_type_seal(struct node_type *type, GError **error);

/* Bytes a second that its first GPU can send over all its NVLinks or xGMI links together; 0 if it has none. */
double node_gpu_link_rate(const struct node_type *type);

static inline const struct leg *node_leg(const struct node_type *type, int from, int to)
{
    return &type->legs[from * type->device_count + to];
}

/* Whether the NIC can read and write that GPU's memory. */
static inline bool node_has_gpudirect(const struct node_type *type, int gpu, int nic)
{
    return type->devices[nic].part->nic.gpudirect && type->devices[gpu].part->gpu.peer_access;
}

static inline const struct nic_leg *node_nic_leg(const struct node_type *type, int device, int nic, bool outward,
                                                 enum nic_way way)
{
    return &type->nic_legs[device * type->counts[DEVICE_NIC] + type->devices[nic].ordinal][outward][way];
}

static inline const short *nic_leg_links(const struct node_type *type, const struct nic_leg *leg)
{
    return &g_array_index(type->nic_leg_links, short, leg->first);
}

/* The part of its first GPU, or NULL. */
static inline const struct part *node_type_gpu(const struct node_type *type)
{
    return type->counts[DEVICE_GPU] ? type->devices[type->by_kind[DEVICE_GPU][0]].part : NULL;
}

double node_type_cores(const struct node_type *type);

/* The device called "gpu3", or with that label; or -1 and an error. */
int node_type_find(const struct node_type *type, const char *name, GError **error);
struct quantity_text device_name(const struct device *device);

static inline bool wire_is_nvlink(const struct node_type *type, const struct wire *wire)
{
    enum device_kind a = type->devices[wire->ends[0]].kind, b = type->devices[wire->ends[1]].kind;
    return a == DEVICE_NVSWITCH || b == DEVICE_NVSWITCH || (a == DEVICE_GPU && b == DEVICE_GPU);
}
