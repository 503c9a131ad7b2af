#include "models/cluster/node_type.h"

#include "models/cluster/legs.h"

const char *const device_kind_names[] = {"cpu", "gpu", "nic", "disk", "pcie-switch", "nvswitch", NULL};

struct node_type *node_type_new(const char *name)
{
    struct node_type *type = g_new0(struct node_type, 1);
    type->name = g_intern_string(name);
    type->domain_nodes = 1;
    type->wires = g_array_new(FALSE, FALSE, sizeof(struct wire));
    type->links = g_array_new(FALSE, FALSE, sizeof(struct node_link));
    type->nic_leg_links = g_array_sized_new(FALSE, FALSE, sizeof(short), MAX_NIC_LEG_LINKS);
    return type;
}

void node_type_free(struct node_type *type)
{
    g_array_unref(type->wires);
    g_array_unref(type->links);
    g_array_unref(type->nic_leg_links);
    g_free(type->legs);
    g_free(type->pcie_legs);
    g_free(type->nic_legs);
    g_free(type);
}

int node_type_add(struct node_type *type, enum device_kind kind, const struct part *part, GError **error)
{
    if (type->device_count == MAX_DEVICES) {
        bad_input(error, "a node holds at most %d devices", MAX_DEVICES);
        return -1;
    }
    type->by_kind[kind][type->counts[kind]] = type->device_count;
    type->devices[type->device_count] = (struct device){
        .kind = kind, .ordinal = type->counts[kind]++, .part = part, .owner = -1, .out_link = -1, .in_link = -1};
    return type->device_count++;
}

double node_type_cores(const struct node_type *type)
{
    double cores = 0;
    for (int i = 0; i < type->counts[DEVICE_CPU]; i++)
        cores += type->devices[type->by_kind[DEVICE_CPU][i]].part->cpu.cores;
    return cores;
}

struct quantity_text device_name(const struct device *device)
{
    struct quantity_text name;
    g_snprintf(name.text, sizeof name.text, "%s%d", device_kind_names[device->kind], device->ordinal);
    return name;
}

/* Every cable of a listed fabric asks, so only a name of the right kind is spelt out. */
static bool is_called(const struct device *device, const char *name)
{
    return g_strcmp0(device->label, name) == 0 ||
           (g_str_has_prefix(name, device_kind_names[device->kind]) && g_str_equal(device_name(device).text, name));
}

int node_type_find(const struct node_type *type, const char *name, GError **error)
{
    for (int i = 0; i < type->device_count; i++)
        if (is_called(&type->devices[i], name))
            return i;
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < type->device_count; i++)
        g_ptr_array_add(known, g_strdup(device_name(&type->devices[i]).text));
    error_unknown(error, "device", name, known);
    return -1;
}

bool node_type_connect(struct node_type *type, int a, int b, const struct part *link, double width, GError **error)
{
    if (a == b)
        return bad_input(error, "%s cannot be wired to itself", device_name(&type->devices[a]).text);
    struct wire added = {.ends = {MIN(a, b), MAX(a, b)}, .link = link, .width = width};
    for (guint i = 0; i < type->wires->len; i++) {
        struct wire *wire = &g_array_index(type->wires, struct wire, i);
        if (wire->ends[0] != added.ends[0] || wire->ends[1] != added.ends[1])
            continue;
        wire->width += width;
        return wire->link == link ||
               bad_input(error, "%s and %s are already joined by a link of another kind, '%s'",
                         device_name(&type->devices[a]).text, device_name(&type->devices[b]).text, wire->link->name);
    }
    g_array_append_val(type->wires, added);
    return true;
}

static int add_link(struct node_type *type, int from, int to, const char *label, double capacity, enum cause cause)
{
    if (isinf(capacity))
        return -1;
    struct node_link link = {from, to, label, capacity, cause};
    g_array_append_val(type->links, link);
    return (int)type->links->len - 1;
}

static int couple_directions(struct node_type *type, const struct wire *wire, const double rates[2], double duplex,
                             enum cause cause)
{
    double together = duplex * fmax(rates[0], rates[1]);
    return add_link(type, wire->ends[0], wire->ends[1], "both ways",
                    together < rates[0] + rates[1] ? together : INFINITY, cause);
}

/* Each direction has the wire's payload rate, times the root complex's read or write efficiency on a root port. The
 * two together are limited to duplex * max(rates), where that is below their sum; a root port takes the lower of the
 * wire's and the root complex's duplex factors. */
static void add_wire_links(struct node_type *type, struct wire *wire)
{
    const struct device *ends[] = {&type->devices[wire->ends[0]], &type->devices[wire->ends[1]]};
    double capacity = link_capacity(&wire->link->link) * wire->width, duplex = wire->link->link.duplex;
    double rates[] = {capacity, capacity}, nic_duplex = duplex;
    for (int side = 0; side < 2; side++)
        if (ends[side]->kind == DEVICE_CPU && ends[!side]->kind != DEVICE_CPU) {
            const struct cpu *root = &ends[side]->part->cpu;
            rates[side] *= root->read_efficiency;
            rates[!side] *= root->write_efficiency;
            duplex = fmin(duplex, root->duplex);
            nic_duplex = fmin(nic_duplex, root->nic_duplex > 0 ? root->nic_duplex : root->duplex);
        }
    enum cause cause = wire_is_nvlink(type, wire) ? CAUSE_NVLINK : CAUSE_PCIE;
    for (int side = 0; side < 2; side++)
        wire->links[side] = add_link(type, wire->ends[side], wire->ends[!side], NULL, rates[side], cause);
    wire->links[2] = couple_directions(type, wire, rates, duplex, cause);
    wire->links[3] = nic_duplex == duplex ? wire->links[2] : couple_directions(type, wire, rates, nic_duplex, cause);
}

enum { CORES_FOR_NIC = 2 };

static void add_device_links(struct node_type *type, int index)
{
    struct device *device = &type->devices[index];
    const struct part *part = device->part;
    if (device->kind == DEVICE_NIC) {
        /* Where cores copy the data, those that serve one NIC are its limit, over however many connections. */
        double copied = part->nic.gpudirect ? INFINITY : CORES_FOR_NIC * part->nic.connection_rate;
        device->out_link = add_link(type, index, index, "send path", fmin(part->nic.send_rate, copied), CAUSE_NETWORK);
        device->in_link = add_link(type, index, index, "receive path", nic_receive_capacity(&part->nic), CAUSE_NETWORK);
        double filtered = part->nic.filter_rate > 0 ? part->nic.filter_rate : INFINITY;
        device->filter_link = add_link(type, index, index, "filter", filtered, CAUSE_NETWORK);
    } else if (device->kind == DEVICE_GPU) {
        device->out_link = add_link(type, index, index, "peer reads", part->gpu.peer_read_rate, CAUSE_PCIE);
        device->host_link = add_link(type, index, index, "host memory access", part->gpu.host_access_rate, CAUSE_PCIE);
    } else if (device->kind == DEVICE_CPU) {
        device->out_link = add_link(type, index, index, "root complex", part->cpu.peer_rate, CAUSE_PCIE);
        device->far_link =
            add_link(type, index, index, "GPUDirect across sockets", part->cpu.far_gpudirect_rate, CAUSE_PCIE);
        /* A copy reads and writes each byte, so it gets half the memory bandwidth. */
        device->in_link = add_link(type, index, index, "memory copies", part->cpu.memory_bandwidth / 2, CAUSE_CPU);
    } else if (device->kind == DEVICE_DISK) {
        device->out_link = add_link(type, index, index, "reads", part->disk.read_rate, CAUSE_STORAGE);
        device->in_link = add_link(type, index, index, "writes", part->disk.write_rate, CAUSE_STORAGE);
    }
}

/* The device of `kind` that is fewest hops away, or -1. Ties go to the one with the least count in `chosen`, which
 * may be NULL. */
static int nearest(const struct node_type *type, int from, enum device_kind kind, const int *chosen)
{
    int best = -1, best_score = G_MAXINT;
    for (int i = 0; i < type->counts[kind]; i++) {
        int candidate = type->by_kind[kind][i];
        const struct leg *leg = node_leg(type, from, candidate);
        int score = leg->hops * (MAX_DEVICES + 1) + (chosen ? chosen[candidate] : 0);
        if (leg->exists && score < best_score) {
            best = candidate;
            best_score = score;
        }
    }
    return best;
}

bool node_type_seal(struct node_type *type, GError **error)
{
    if (type->counts[DEVICE_CPU] == 0)
        return bad_input(error, "node '%s' needs a <cpu>", type->name);
    for (guint i = 0; i < type->wires->len; i++)
        add_wire_links(type, &g_array_index(type->wires, struct wire, i));
    for (int i = 0; i < type->device_count; i++)
        add_device_links(type, i);
    if (!legs_find(type, error))
        return false;

    int owned_nics[MAX_DEVICES] = {0};
    for (int i = 0; i < type->device_count; i++) {
        struct device *device = &type->devices[i];
        if (device->kind != DEVICE_NVSWITCH && !node_leg(type, i, type->by_kind[DEVICE_CPU][0])->exists)
            return bad_input(error, "in node '%s' nothing joins %s to cpu0; give the CPUs a socket_link", type->name,
                             device_name(device).text);
        device->socket = nearest(type, i, DEVICE_CPU, NULL);
        if (device->kind == DEVICE_NIC && (device->owner = nearest(type, i, DEVICE_GPU, owned_nics)) >= 0)
            owned_nics[device->owner]++;
    }
    nic_legs_find(type);
    return true;
}

double node_gpu_link_rate(const struct node_type *type)
{
    double rate = 0;
    for (guint i = 0; type->counts[DEVICE_GPU] > 0 && i < type->wires->len; i++) {
        const struct wire *wire = &g_array_index(type->wires, struct wire, i);
        for (int end = 0; end < 2; end++) {
            enum device_kind other = type->devices[wire->ends[1 - end]].kind;
            if (wire->ends[end] == type->by_kind[DEVICE_GPU][0] && (other == DEVICE_GPU || other == DEVICE_NVSWITCH))
                rate += wire->width * link_capacity(&wire->link->link);
        }
    }
    return rate;
}
