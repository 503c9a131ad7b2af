#include "models/cluster/power.h"

#define TERABIT 125e9

/* Whether the part gives this figure, even as 0 W. */
static bool states(const struct part *part, const char *figure)
{
    return part_provenance(part, field_find(part_fields(part->kind), figure, NULL))->origin != ORIGIN_NONE;
}

static double by_rate(double terabit_power, double rate) { return isinf(rate) ? 0 : terabit_power * rate / TERABIT; }

double cable_power(const struct part *link)
{
    return states(link, "power") ? link->link.power : by_rate(link->link.terabit_power, link_line_rate(&link->link));
}

double switch_power(const struct part *crossbar, double port_rate)
{
    const struct crossbar *figures = &crossbar->crossbar;
    if (isinf(figures->ports))
        return figures->power;
    double port = states(crossbar, "port_power") ? figures->port_power : by_rate(figures->terabit_power, port_rate);
    return figures->power + figures->ports * port;
}

static double device_idle_power(const struct device *device)
{
    const struct part *part = device->part;
    switch (part->kind) {
    case PART_GPU:
        return part->gpu.idle_power;
    case PART_CPU:
        return part->cpu.idle_power;
    case PART_NIC:
        return states(part, "power") ? part->nic.power : by_rate(part->nic.terabit_power, device->port_rate);
    case PART_DISK:
        return part->disk.power;
    default:
        return switch_power(part, 0);
    }
}

double node_idle_power(const struct node_type *type)
{
    double power = type->server ? type->server->server.power : 0;
    for (int i = 0; i < type->device_count; i++)
        power += device_idle_power(&type->devices[i]);
    return power;
}

static double fabric_power(const struct fabric *fabric)
{
    double power = 0;
    for (guint i = 0; i < fabric->switches->len; i++)
        power += switch_power(g_array_index(fabric->switches, struct fabric_switch, i).part,
                              link_line_rate(&fabric->link->link));
    double usual = cable_power(fabric->link);
    if (fabric->cables_alike && fabric->breakout == 1)
        return power + fabric->cable_count * usual;
    for (guint i = 0; i < fabric->cables->len; i++) {
        const struct cable *cable = &g_array_index(fabric->cables, struct cable, i);
        power += cable->count * cable_share(fabric, cable) *
                 (cable->link == fabric->link ? usual : cable_power(cable->link));
    }
    return power;
}

double cluster_idle_power(const struct cluster *cluster)
{
    double power = 0;
    for (guint i = 0; i < cluster->pools->len; i++) {
        const struct pool *pool = cluster->pools->pdata[i];
        power += pool->count * node_idle_power(pool->type);
    }
    for (guint i = 0; i < cluster->fabrics->len; i++)
        power += fabric_power(cluster_fabric(cluster, (int)i));
    return power;
}

double gpu_busy_excess(const struct node_type *type, const struct gpu *gpu)
{
    double chassis = type->server ? fmax(0, type->server->server.busy_power - type->server->server.power) : 0;
    return fmax(0, gpu_working_power(gpu) - gpu->idle_power) + chassis / type->counts[DEVICE_GPU];
}

double gpu_waiting_excess(const struct gpu *gpu) { return fmax(0, gpu->waiting_power - gpu->idle_power); }

double core_busy_excess(const struct cpu *cpu) { return fmax(0, cpu->busy_power - cpu->idle_power) / cpu->cores; }

static double card_filter_power(const struct cluster *cluster, const struct pool *pool, const struct device *card,
                                const double *link_uses)
{
    double uses = 0;
    for (int node = pool->first_node; card->filter_link >= 0 && node < pool->first_node + pool->count; node++)
        uses += link_uses[cluster->nodes[node].first_link + card->filter_link];
    return uses * card->part->nic.filter_power;
}

double filters_power(const struct cluster *cluster, const double *link_uses)
{
    double power = 0;
    for (guint i = 0; i < cluster->pools->len; i++) {
        const struct pool *pool = cluster->pools->pdata[i];
        const struct node_type *type = pool->type;
        for (int nic = 0; nic < type->counts[DEVICE_NIC]; nic++)
            power += card_filter_power(cluster, pool, &type->devices[type->by_kind[DEVICE_NIC][nic]], link_uses);
    }
    return power;
}

/* What is not stated */

static bool lacks_power(const struct part *part)
{
    switch (part->kind) {
    case PART_GPU:
        return !states(part, "busy_power") && !states(part, "rated_power");
    case PART_CPU:
        return !states(part, "busy_power");
    case PART_NIC:
        return !states(part, "power") && !states(part, "terabit_power");
    case PART_SWITCH:
        return !states(part, "power") &&
               (isinf(part->crossbar.ports) || (!states(part, "port_power") && !states(part, "terabit_power")));
    case PART_DISK:
    case PART_SERVER:
        return !states(part, "power");
    default:
        return false;
    }
}

static bool lacks_only_idle_power(const struct part *part)
{
    bool draws =
        part->kind == PART_GPU ? gpu_working_power(&part->gpu) > 0 : part->kind == PART_CPU && part->cpu.busy_power > 0;
    return draws && !states(part, "idle_power");
}

static GPtrArray *names_of_parts(const struct cluster *cluster, bool (*is_wanted)(const struct part *part))
{
    g_autoptr(GArray) uses = cluster_used_parts(cluster);
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < uses->len; i++)
        if (is_wanted(g_array_index(uses, struct part_use, i).part))
            g_ptr_array_add(names, (char *)g_array_index(uses, struct part_use, i).part->name);
    return names;
}

GPtrArray *unpowered_parts(const struct cluster *cluster) { return names_of_parts(cluster, lacks_power); }

void note_missing_power(const struct cluster *cluster, const GPtrArray *unpowered, GPtrArray *notes)
{
    g_autoptr(GPtrArray) idle = names_of_parts(cluster, lacks_only_idle_power);
    g_autofree char *unpowered_names = quoted_names(unpowered), *idle_names = quoted_names(idle);
    if (unpowered->len > 0)
        g_ptr_array_add(notes, g_strdup_printf("Power and energy leave out what has no power figure: %s. State "
                                               "busy_power for a GPU or CPU, and power for any other part.",
                                               unpowered_names));
    if (idle->len > 0)
        g_ptr_array_add(
            notes, g_strdup_printf("Below full load, power and energy are too low, as no idle_power is stated for %s.",
                                   idle_names));
}
