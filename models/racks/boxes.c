/* Nodes and switches as boxes: their height, weight and power, and the order in which nodes are racked. */
#include "models/cluster/power.h"
#include "models/racks/planning.h"
#include "models/topologies/topologies.h"

enum { TALLEST_BOX = 10000 };

static const struct server bare_server = {.housing = {.unit_power = INFINITY, .headroom = 1}, .enclosure_nodes = 1};

static const struct server *server_of(const struct node_type *type)
{
    return type->server ? &type->server->server : &bare_server;
}

/* Sets a box's height, weight and nameplate power from its housing, and estimates what that does not state:
 *   nameplate = most * headroom,  height = ceil(nameplate / unit_power),  weight = height * unit_weight
 * `most` is what the parts of a full enclosure can draw. Weight and nameplate are scaled by `filled`, the share of
 * its nodes that are there. */
static void house(struct box *box, const struct housing *housing, double most, double least_height, double filled)
{
    double nameplate = housing->nameplate > 0 ? fmax(housing->nameplate, most) : most * fmax(1, housing->headroom);
    double for_power = housing->unit_power > 0 ? nameplate / housing->unit_power : 0;
    double height = housing->rack_units > 0 ? housing->rack_units : ceil(fmax(for_power, least_height) - 1e-9);
    box->height = (int)CLAMP(height, 1, TALLEST_BOX);
    box->weight = (housing->weight > 0 ? housing->weight : box->height * housing->unit_weight) * filled;
    box->power.nameplate = nameplate * filled;
}

/* Nodes */

/* What one node of a type draws and computes. */
struct node_figures {
    const struct node_type *type;
    double idle, busy, most;
    double peak[PRECISION_COUNT];
};

static void add_gpu(struct node_figures *figures, const struct gpu *gpu)
{
    double excess = gpu_busy_excess(figures->type, gpu);
    figures->busy += excess;
    figures->most += excess + fmax(0, gpu->rated_power - fmax(gpu_working_power(gpu), gpu->idle_power));
    for (int precision = 0; precision < PRECISION_COUNT; precision++)
        figures->peak[precision] += gpu->peak[precision];
}

/* Beside busy GPUs one core drives each; without GPUs the cores do the work. */
static void add_cpu(struct node_figures *figures, const struct cpu *cpu)
{
    const int *counts = figures->type->counts;
    double busy_cores = counts[DEVICE_GPU] ? (double)counts[DEVICE_GPU] / counts[DEVICE_CPU] : cpu->cores;
    figures->busy += core_busy_excess(cpu) * fmin(busy_cores, cpu->cores);
    figures->most += core_busy_excess(cpu) * cpu->cores;
    if (counts[DEVICE_GPU] == 0 && isfinite(cpu->flops))
        figures->peak[FP64] += cpu->flops;
}

static struct node_figures figures_of(const struct node_type *type)
{
    double idle = node_idle_power(type);
    struct node_figures figures = {type, idle, idle, idle};
    for (int i = 0; i < type->device_count; i++)
        if (type->devices[i].kind == DEVICE_GPU)
            add_gpu(&figures, &type->devices[i].part->gpu);
        else if (type->devices[i].kind == DEVICE_CPU)
            add_cpu(&figures, &type->devices[i].part->cpu);
    return figures;
}

/* The nodes of an NVLink domain must stand together, so no fabric can order them. */
static bool domains_span_nodes(const struct cluster *cluster)
{
    for (guint i = 0; i < cluster->pools->len; i++)
        if (((const struct pool *)cluster->pools->pdata[i])->type->domain_nodes > 1)
            return true;
    return false;
}

/* The torus or mesh that orders the nodes in the racks, or NULL. */
static const struct fabric *ordering_grid(const struct cluster *cluster)
{
    if (domains_span_nodes(cluster))
        return NULL;
    for (int i = 0; i < (int)cluster->fabrics->len; i++)
        if (cluster_fabric(cluster, i)->topology->has_coordinates && cluster_fabric(cluster, i)->port_count > 0)
            return cluster_fabric(cluster, i);
    return NULL;
}

static int folded_rank(const struct fabric *grid, int node)
{
    int coordinates[MAX_DIMENSIONS], rank = 0;
    grid_coordinates(grid, node, coordinates);
    for (int d = grid->dims.count - 1; d >= 0; d--)
        rank = rank * grid->dims.sides[d] + folded_place(coordinates[d], grid->dims.sides[d]);
    return rank;
}

static int *stated_order(const struct fabric *fabric)
{
    int *order = g_new(int, fabric->node_count), next = fabric->port_count / fabric->most_rails;
    memcpy(order, fabric->racking_order, next * sizeof *order);
    for (int node = 0; node < fabric->node_count; node++)
        if (fabric_rails(fabric, node) == 0)
            order[next++] = node;
    return order;
}

/* A torus is folded along each side, so that no cable has to span a whole ring. Other nodes follow it. */
static int *racking_order(const struct cluster *cluster, const struct fabric *grid)
{
    for (int f = 0; !grid && !domains_span_nodes(cluster) && f < (int)cluster->fabrics->len; f++)
        if (cluster_fabric(cluster, f)->racking_order)
            return stated_order(cluster_fabric(cluster, f));
    int *order = g_new0(int, cluster->node_count);
    bool folds = grid && grid->topology->wraps;
    int next = folds ? (int)shape_volume(&grid->dims) : 0;
    for (int node = 0; node < cluster->node_count; node++)
        order[folds && fabric_rails(grid, node) > 0 ? folded_rank(grid, node) : next++] = node;
    return order;
}

/* What the optics at each node's ports would draw. */
static double *node_optics(const struct planning *planning)
{
    double *optics = g_new0(double, planning->cluster->node_count);
    for (int f = 0; f < (int)planning->cluster->fabrics->len; f++) {
        const struct fabric *fabric = cluster_fabric(planning->cluster, f);
        const struct part *link = NULL;
        double power = 0;
        for (guint i = 0; i < fabric->cables->len; i++) {
            const struct cable *cable = &g_array_index(fabric->cables, struct cable, i);
            if (cable->link != link) {
                link = cable->link;
                power = cabling_of(planning->site->equipment, link).optics_power;
            }
            for (int side = 0; side < 2; side++)
                if (cable->ends[side] < fabric->port_count)
                    optics[fabric->ports[cable->ends[side]].node] +=
                        cable->count * cable_share(fabric, cable) * power / 2;
        }
    }
    return optics;
}

static const char *enclosure_name(struct site_plan *plan, const int *nodes, int count)
{
    bool consecutive = true;
    for (int i = 1; i < count; i++)
        consecutive = consecutive && nodes[i] == nodes[0] + i;
    char name[48];
    if (count == 1)
        g_snprintf(name, sizeof name, "node%d", nodes[0]);
    else if (consecutive || count == 2)
        g_snprintf(name, sizeof name, "node%d%c%d", nodes[0], consecutive ? '-' : '+', nodes[count - 1]);
    else
        g_snprintf(name, sizeof name, "node%d and %d more", nodes[0], count - 1);
    return g_string_chunk_insert(plan->names, name);
}

static void add_enclosure(struct planning *planning, const struct node_figures *node, const int *nodes, int count,
                          const double *optics)
{
    const struct node_type *type = node->type;
    const struct server *server = server_of(type);
    struct box box = {.kind = BOX_NODES,
                      .name = enclosure_name(planning->plan, nodes, count),
                      .part = type->server ? type->server->name : type->name,
                      .nodes = count,
                      .hall = hall_of_node(&planning->cluster->halls, nodes[0]),
                      .gpus = count * type->counts[DEVICE_GPU],
                      .own_rack = server->own_rack,
                      .liquid_share = server->liquid_share,
                      .power = {count * node->idle, count * node->busy}};
    double most = count * node->most, filled = count / server->enclosure_nodes;
    for (int i = 0; i < count; i++) {
        planning->box_of_node[nodes[i]] = (int)planning->plan->boxes->len;
        most += optics[nodes[i]];
    }
    for (int precision = 0; precision < PRECISION_COUNT; precision++)
        box.peak[precision] = count * node->peak[precision];
    house(&box, &server->housing, most / filled, 1, filled);
    struct box_source source = {.type = type, .first_node = nodes[0]};
    g_array_append_val(planning->plan->boxes, box);
    g_array_append_val(planning->sources, source);
}

static void add_enclosures(struct planning *planning)
{
    const struct cluster *cluster = planning->cluster;
    g_autofree int *order = racking_order(cluster, planning->grid);
    g_autofree double *optics = node_optics(planning);
    struct node_figures figures = figures_of(cluster->nodes[order[0]].type);
    for (int first = 0, count = 0; first < cluster->node_count; first += count) {
        const struct node_type *type = cluster->nodes[order[first]].type;
        if (type != figures.type)
            figures = figures_of(type);
        double room = type->filled_nodes ? fmin(type->filled_nodes, server_of(type)->enclosure_nodes)
                                         : server_of(type)->enclosure_nodes;
        for (count = 1; count < room && first + count < cluster->node_count; count++)
            if (cluster->nodes[order[first + count]].type != type)
                break;
        add_enclosure(planning, &figures, order + first, count, optics);
    }
}

/* Sets expected = idle + load * (full - idle) for each enclosure, whose expected power is its full one on entry. The
 * load is the run's active power over the sum of (full - idle), or else gpu_load=. */
static void apply_load(struct planning *planning)
{
    struct site_plan *plan = planning->plan;
    const struct result *result = planning->result;
    double full = 0;
    for (int i = 0; i < (int)plan->boxes->len; i++)
        full += plan_box(plan, i)->power.expected - plan_box(plan, i)->power.idle;
    plan->load = planning->site->gpu_load;
    if (result)
        plan->load = full > 0 ? result_active_watts(result) / full : 0;
    for (int i = 0; i < (int)plan->boxes->len; i++) {
        struct draw *power = &plan_box(plan, i)->power;
        power->expected = power->idle + plan->load * (power->expected - power->idle);
    }
}

/* Switches */

struct switch_use {
    double ports;
    int long_ports;
    const struct part *fastest;
};

static struct switch_use *switch_uses(const struct fabric *fabric)
{
    struct switch_use *uses = g_new0(struct switch_use, fabric->switches->len);
    for (guint i = 0; i < fabric->cables->len; i++) {
        const struct cable *cable = &g_array_index(fabric->cables, struct cable, i);
        for (int side = 0; side < 2; side++) {
            if (cable->ends[side] < fabric->port_count)
                continue;
            struct switch_use *use = &uses[cable->ends[side] - fabric->port_count];
            use->ports += cable->count * cable_share(fabric, cable);
            use->long_ports += cable->is_long;
            if (!use->fastest || link_line_rate(&cable->link->link) > link_line_rate(&use->fastest->link))
                use->fastest = cable->link;
        }
    }
    return uses;
}

static void add_switch(struct planning *planning, const struct fabric *fabric, int index, const struct switch_use *use)
{
    const struct fabric_switch *placed = &g_array_index(fabric->switches, struct fabric_switch, index);
    const struct crossbar *crossbar = &placed->part->crossbar;
    const struct part *link = use->fastest ? use->fastest : fabric->link;
    g_autofree char *name = fabric_switch_name(fabric, index);
    double power = switch_power(placed->part, link_line_rate(&fabric->link->link));
    double ports = isinf(crossbar->ports) ? ceil(use->ports) : crossbar->ports;
    struct box box = {.kind = BOX_SWITCH,
                      .name = g_string_chunk_insert(planning->plan->names, name),
                      .part = placed->part->name,
                      .fabric = fabric->name,
                      .tier = placed->tier,
                      .hall = placed->hall,
                      .power = {power, power}};
    double optics = fmax(ports, use->ports) * cabling_of(planning->site->equipment, link).optics_power / 2;
    if (use->long_ports > 0)
        optics += use->long_ports * long_optics_excess(planning->site->equipment, fabric) / 2;
    house(&box, &crossbar->housing, power + optics, ports / crossbar->unit_ports, 1);
    struct box_source source = {.crossbar = placed->part, .ports = ports, .port_rate = link_line_rate(&link->link)};
    g_array_append_val(planning->plan->boxes, box);
    g_array_append_val(planning->sources, source);
}

void make_boxes(struct planning *planning)
{
    const struct cluster *cluster = planning->cluster;
    planning->grid = ordering_grid(cluster);
    planning->plan->enclosure_nodes = (int)server_of(cluster->nodes[0].type)->enclosure_nodes;
    add_enclosures(planning);
    apply_load(planning);
    planning->first_switch_box[0] = (int)planning->plan->boxes->len;
    for (int f = 0; f < (int)cluster->fabrics->len; f++) {
        const struct fabric *fabric = cluster_fabric(cluster, f);
        g_autofree struct switch_use *uses = switch_uses(fabric);
        for (int i = 0; i < (int)fabric->switches->len; i++)
            add_switch(planning, fabric, i, &uses[i]);
        planning->first_switch_box[f + 1] = (int)planning->plan->boxes->len;
    }
}
