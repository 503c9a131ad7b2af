#include "sim/reports/show.h"

#include "models/cluster/power.h"
#include "sim/reports/table.h"

#define SPEED(rate) (isinf(rate) ? "no limit" : quantity_text(rate, RATE).text)

void write_parameters(const struct settings *settings, enum scope scope, const char *title, GString *text)
{
    owned(table) table = table_new("ll");
    for (guint i = 0; i < settings->parameters->len; i++) {
        const struct parameter *parameter = &g_array_index(settings->parameters, struct parameter, i);
        if (parameter->scope != scope)
            continue;
        table_row(table, "%s=%s\t%s", parameter->name, parameter->value ? parameter->value : "",
                  parameter->help ? parameter->help : "");
        g_autofree char *choices = parameter->choices ? g_strdelimit(g_strdup(parameter->choices), " ", '|') : NULL;
        if (choices)
            table_row(table, "\t%s", choices);
    }
    table_write(table, title, text);
}

static bool wires_alike(const struct node_type *type, const struct wire *a, const struct wire *b)
{
    return a->link == b->link && a->width == b->width &&
           type->devices[a->ends[0]].kind == type->devices[b->ends[0]].kind &&
           type->devices[a->ends[1]].kind == type->devices[b->ends[1]].kind;
}

static double wire_rate(const struct node_type *type, const struct wire *wire)
{
    double rate = INFINITY;
    for (int side = 0; side < 2; side++)
        if (wire->links[side] >= 0)
            rate = fmin(rate, g_array_index(type->links, struct node_link, wire->links[side]).capacity);
    return rate;
}

static void write_pool(const struct pool *pool, GString *text)
{
    const struct node_type *type = pool->type;
    owned(table) table = table_new("rlll");
    for (int i = 0; i < type->device_count; i++) {
        int alike = 0, first = i;
        for (int other = type->device_count - 1; other >= 0; other--)
            if (type->devices[other].part == type->devices[i].part && ++alike)
                first = other;
        if (first == i)
            table_row(table, "%d\t%s\t%s", alike, device_kind_names[type->devices[i].kind],
                      type->devices[i].part->name);
    }
    const struct wire *wires = (struct wire *)type->wires->data;
    for (int i = 0; i < (int)type->wires->len; i++) {
        int alike = 0, first = i;
        for (int other = (int)type->wires->len - 1; other >= 0; other--)
            if (wires_alike(type, &wires[other], &wires[i]) && ++alike)
                first = other;
        if (first == i)
            table_row(table, "%d\t%s to %s\t%s\t%s each way", alike,
                      device_kind_names[type->devices[wires[i].ends[0]].kind],
                      device_kind_names[type->devices[wires[i].ends[1]].kind], wires[i].link->name,
                      SPEED(wire_rate(type, &wires[i])));
    }
    g_autofree char *domain =
        type->domain_nodes > 1 ? g_strdup_printf("; NVLink joins %d", type->domain_nodes) : g_strdup("");
    g_autofree char *title = g_strdup_printf("%d x %s, idling at %s%s", pool->count, type->name,
                                             quantity_text(node_idle_power(type), POWER).text, domain);
    table_write(table, title, text);
}

struct counts {
    int switches[3]; /* leaf, spine, core */
    double cables;
};

static void count_fabric(const struct fabric *fabric, struct counts *counts)
{
    for (guint i = 0; i < fabric->switches->len; i++)
        counts->switches[CLAMP(g_array_index(fabric->switches, struct fabric_switch, i).tier, 1, 3) - 1]++;
    counts->cables += fabric->cable_count;
}

static void write_fabric(const struct fabric *fabric, GString *text)
{
    static const char *const tiers[] = {"leaf", "spine", "core"};
    struct counts counts = {0};
    count_fabric(fabric, &counts);
    owned(table) table = table_new("rl");
    table_row(table, "%d\tNICs", fabric->port_count);
    for (int tier = 0; tier < 3; tier++)
        if (counts.switches[tier])
            table_row(table, "%d\t%s switches", counts.switches[tier], tiers[tier]);
    int halls = fabric->halls.count, long_cables = fabric->long_cables * halls * (halls - 1) / 2;
    table_row(table, "%.0f\t%s of %s: %s of data each way", counts.cables - long_cables,
              fabric->breakout > 1 ? "legs" : "cables", fabric->link->name,
              SPEED(link_capacity(&fabric->link->link) / fabric->breakout));
    g_autofree char *links = long_cables ? long_links_text(fabric_long_links(fabric), halls) : NULL;
    if (links)
        table_row(table, "%d\tcables of %s, as %s", long_cables, quantity_text(fabric->halls.distance, LENGTH).text,
                  links);
    g_autoptr(GString) title = g_string_new(NULL);
    g_string_printf(title, "Fabric %s: %s", fabric->name, fabric->topology->name);
    if (fabric->dims.count)
        g_string_append_printf(title, " of %s", shape_text(&fabric->dims).text);
    if (fabric->oversubscription != 1)
        g_string_append_printf(title, " at %g:1", fabric->oversubscription);
    if (fabric->breakout > 1)
        g_string_append_printf(title, ", in %d planes", fabric->breakout);
    if (halls > 1)
        g_string_append_printf(title, ", in each of %d halls", halls);
    g_string_append_printf(title, ", %s routing", routing_names[fabric->routing]);
    table_write(table, title->str, text);
}

/* NULL for a figure that the part does not state, or that is a list. */
static char *figure_text(const struct part *part, const struct field *field)
{
    const void *figure = part_figure(part, field);
    if (part_provenance(part, field)->origin == ORIGIN_NONE || field->type == FIELD_LIST)
        return NULL;
    if (field->type == FIELD_CHOICE)
        return g_strdup(field->choices[*(const int *)figure]);
    if (field->type == FIELD_PART)
        return *(const struct part *const *)figure ? g_strdup((*(const struct part *const *)figure)->name) : NULL;
    return g_strdup(quantity_text(*(const double *)figure, field->dimension).text);
}

static void write_part(const struct part *part, struct table *summary, GString *details)
{
    int counts[ORIGIN_GIVEN + 1] = {0};
    owned(table) table = table_new("llll");
    for (const struct field *field = part_fields(part->kind); field->name; field++) {
        const struct provenance *provenance = part_provenance(part, field);
        g_autofree char *value = figure_text(part, field);
        counts[provenance->origin] += value != NULL;
        if (value)
            table_row(table, "%s\t%s\t%s\t%s", field->name, value, origin_names[provenance->origin],
                      provenance->source ? provenance->source : "");
    }
    table_row(summary, "%s\t%d\t%d\t%d", part->name, counts[ORIGIN_MEASURED],
              counts[ORIGIN_DATASHEET] + counts[ORIGIN_GIVEN], counts[ORIGIN_ASSUMED]);
    table_write(table, part->name, details);
}

char *show_text(const struct platform *platform, const struct settings *settings, bool all_figures)
{
    const struct cluster *cluster = platform->cluster;
    GString *text = g_string_new(NULL);
    g_autofree char *heading = g_strjoin(": ", platform->name, platform->summary, NULL);
    text_paragraph(text, 0, heading);
    g_string_append_printf(text, "%d nodes, %d GPUs, %d NICs; %s when idle%s\n", cluster->node_count,
                           cluster->gpu_count, cluster->nic_count,
                           quantity_text(cluster_idle_power(cluster), POWER).text,
                           platform->evidence || platform->has_software ? "; calibrated" : "");
    for (guint i = 0; i < cluster->pools->len; i++)
        write_pool(cluster->pools->pdata[i], text);
    for (guint i = 0; i < cluster->fabrics->len; i++)
        write_fabric(cluster_fabric(cluster, (int)i), text);
    write_parameters(settings, SCOPE_PLATFORM, "Parameters", text);

    owned(table) summary = table_new("lrrr");
    g_autoptr(GString) details = g_string_new(NULL);
    g_autoptr(GArray) uses = cluster_used_parts(cluster);
    table_row(summary, "\tmeasured\tstated\tassumed");
    for (guint i = 0; i < uses->len; i++)
        write_part(g_array_index(uses, struct part_use, i).part, summary, details);
    if (all_figures)
        g_string_append(text, details->str);
    else
        table_write(summary, "Figures of each part (--figures lists them)", text);
    return g_string_free(text, FALSE);
}

static json_t *part_json(const struct part *part)
{
    json_t *figures = json_object();
    for (const struct field *field = part_fields(part->kind); field->name; field++) {
        const struct provenance *provenance = part_provenance(part, field);
        g_autofree char *text = figure_text(part, field);
        if (text)
            json_object_set_new(
                figures, field->name,
                json_pack("{so ss so}", "value",
                          field->type == FIELD_QUANTITY ? json_figure(*(double *)part_figure(part, field))
                                                        : json_text(text),
                          "origin", origin_names[provenance->origin], "source", json_text(provenance->source)));
    }
    return json_pack("{ss so}", "kind", part_kind_names[part->kind], "figures", figures);
}

static json_t *switches_json(const struct counts *counts)
{
    const int *tiers = counts->switches;
    return json_pack("{si si si si}", "leaf", tiers[0], "spine", tiers[1], "core", tiers[2], "total",
                     tiers[0] + tiers[1] + tiers[2]);
}

json_t *long_links_json(struct long_links links)
{
    if (links.count == 0)
        return json_null();
    return json_pack("{si so so}", "links", links.count, "bandwidth", json_figure(links.bandwidth), "oversubscription",
                     json_figure(links.oversubscription));
}

json_t *show_json(const struct platform *platform, const struct settings *settings)
{
    const struct cluster *cluster = platform->cluster;
    json_t *report = json_report("show"), *fabrics = json_array(), *parts = json_object(), *params = json_object();
    struct counts total = {0};
    for (guint i = 0; i < cluster->fabrics->len; i++) {
        const struct fabric *fabric = cluster_fabric(cluster, (int)i);
        struct counts own = {0};
        count_fabric(fabric, &own);
        count_fabric(fabric, &total);
        json_array_append_new(
            fabrics, json_pack("{so ss ss so si so so}", "name", json_text(fabric->name), "topology",
                               fabric->topology->name, "routing", routing_names[fabric->routing], "dims",
                               json_text(fabric->dims.count ? shape_text(&fabric->dims).text : NULL), "nics",
                               fabric->port_count, "switches", switches_json(&own), "cables", json_figure(own.cables)));
        json_object_update_new(json_array_get(fabrics, i),
                               json_pack("{si so}", "planes", fabric->breakout, "between_halls",
                                         long_links_json(fabric_long_links(fabric))));
    }
    g_autoptr(GArray) uses = cluster_used_parts(cluster);
    for (guint i = 0; i < uses->len; i++)
        json_object_set_new(parts, g_array_index(uses, struct part_use, i).part->name,
                            part_json(g_array_index(uses, struct part_use, i).part));
    for (guint i = 0; i < settings->parameters->len; i++) {
        const struct parameter *parameter = &g_array_index(settings->parameters, struct parameter, i);
        if (parameter->scope == SCOPE_PLATFORM)
            json_object_set_new(params, parameter->name, json_text(parameter->value));
    }
    json_object_update_new(
        report, json_pack("{so so si si si so so so sb so so}", "platform", json_text(platform->name), "params", params,
                          "nodes", cluster->node_count, "gpus", cluster->gpu_count, "nics", cluster->nic_count,
                          "switches", switches_json(&total), "cables", json_figure(total.cables), "idle_power_w",
                          json_figure(cluster_idle_power(cluster)), "calibrated",
                          platform->evidence || platform->has_software, "fabrics", fabrics, "parts", parts));
    json_object_set_new(report, "halls", json_integer(cluster->halls.count));
    return report;
}
