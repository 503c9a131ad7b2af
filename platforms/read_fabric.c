#include "platforms/read_fabric.h"

#include <string.h>

#include "models/topologies/breakout.h"
#include "platforms/read_parts.h"
#include "platforms/read_script.h"
#include "platforms/scripted/topology_script.h"

static bool read_topology(const struct element *element, struct fabric *fabric, GError **error)
{
    const char *name = element_text(element, "topology");
    if ((fabric->topology = topology_find(name, NULL)))
        return true;
    g_autoptr(GPtrArray) known = stock_names(stock_topologies);
    for (int i = 0; topologies[i]; i++)
        g_ptr_array_insert(known, i, (char *)topologies[i]->name);
    g_ptr_array_add(known, "FILE.lua");
    error_unknown(error, "topology", name, known);
    return blame_attribute(element, "topology", error);
}

static bool read_shape(const struct element *element, struct fabric *fabric, GError **error)
{
    const char *dims = element_text(element, "dims");
    int routing = ROUTING_STATIC;
    if (dims && !shape_parse(dims, &fabric->dims, error))
        return blame_attribute(element, "dims", error);
    const char *cables = element_text(element, "cables");
    if (cables && !shape_parse(cables, &fabric->side_cables, error))
        return blame_attribute(element, "cables", error);
    if (!element_choice(element, "routing", routing_names, &routing, error) ||
        !element_count(element, "group_switches", 1, G_MAXINT16, &fabric->group_switches, error) ||
        !element_quantity(element, "oversubscription", RATIO, &fabric->oversubscription, error))
        return false;
    fabric->routing = routing;
    if (fabric->oversubscription >= 1 && fabric->oversubscription <= 1e6)
        return true;
    bad_input(error, "it is down:up, so 1 or more, such as 2 or 2:1");
    return blame_attribute(element, "oversubscription", error);
}

/* A port is split by its lanes, of which it has four or eight. */
static bool read_planes(const struct element *element, struct fabric *fabric, GError **error)
{
    if (!element_count(element, "planes", 1, MAX_BREAKOUT, &fabric->breakout, error))
        return false;
    if (fabric->breakout & (fabric->breakout - 1))
        bad_input(error, "a port is split by its lanes, into 1, 2, 4 or 8 planes");
    else if (fabric->breakout > 1 && !fabric->topology->needs_switch)
        bad_input(error, "topology=%s cannot be split into planes; a tree or a dragonfly can", fabric->topology->name);
    else
        return true;
    return blame_attribute(element, "planes", error);
}

/* A cable's two directions are separate links, with no third to couple them as a wire inside a node has. */
static bool read_link(const struct cluster *cluster, const struct element *element, const struct part **link,
                      GError **error)
{
    if (!element_part(element, "link", cluster, PART_LINK, link, error))
        return false;
    return !*link || (*link)->link.duplex == 2 ||
           element_fail(element, error,
                        "link '%s' has duplex=%g, but a fabric's cables carry both directions in full; "
                        "to limit the two together, give that duplex to the NIC's host_link",
                        (*link)->name, (*link)->link.duplex);
}

static bool check_attributes_apply(const struct element *element, const struct fabric *fabric, GError **error)
{
    if (fabric->topology->needs_switch && !fabric->crossbar)
        return element_fail(element, error, "a %s needs switch=\"...\"", fabric->topology->name);
    if (!fabric->topology->lists_cables && element->children->len > 0)
        return element_fail(element, error, "only topology=\"links\" lists switches and cables");
    if (fabric->topology->lists_cables && fabric->oversubscription != 1)
        return element_fail(element, error,
                            "this fabric has its cables listed, so it takes no oversubscription; edit their counts, or "
                            "rewire it with a topology, such as topology=fat-tree");
    if (!fabric->topology->has_coordinates && (fabric->dims.count > 0 || fabric->side_cables.count > 0))
        return element_fail(element, error, "only a torus or mesh has dims and cables");
    if (!fabric->topology->lists_cables && element_text(element, "repeat"))
        return element_fail(element, error, "only topology=\"links\" has cables to repeat");
    return true;
}

bool read_fabric(struct cluster *cluster, const struct element *element, const struct source *source,
                 struct settings *settings, GError **error)
{
    if (cluster->fabrics->len == MAX_FABRICS)
        return element_fail(element, error, "a cluster has at most %d fabrics", MAX_FABRICS);
    struct fabric *fabric = fabric_new(element_text(element, "name"));
    g_ptr_array_add(cluster->fabrics, fabric);
    bool is_script = names_topology_script(element_text(element, "topology"));
    if (is_script ? !read_script(cluster, fabric, element, source, settings, error)
                  : !read_topology(element, fabric, error))
        return false;
    if (!read_link(cluster, element, &fabric->link, error) ||
        !element_part(element, "switch", cluster, PART_SWITCH, &fabric->crossbar, error) ||
        !element_part(element, "library", cluster, PART_LIBRARY, &fabric->library, error) ||
        !read_shape(element, fabric, error) || !read_planes(element, fabric, error))
        return false;
    if (is_script && (fabric->oversubscription != 1 || fabric->dims.count > 0 || fabric->group_switches > 0))
        return element_fail(element, error,
                            "a topology in Lua takes its shape from its own parameters; give one a default with "
                            "<param name=\"...\" default=\"...\"/>");
    return check_attributes_apply(element, fabric, error);
}

/* "leaf[0-3]" stands for four names, and one without a range for itself. */
static GPtrArray *expand(const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) pieces =
        strchr(pattern, '[') ? g_regex_split_simple("\\[(\\d{1,7})-(\\d{1,7})\\]", pattern, G_REGEX_RAW, 0) : NULL;
    if (!pieces) {
        g_ptr_array_add(names, g_strdup(pattern));
        return g_steal_pointer(&names);
    }
    guint count = g_strv_length(pieces);
    bool ranged = count == 3 || count == 4;
    gint64 first = ranged ? g_ascii_strtoll(pieces[1], NULL, 10) : 1,
           last = ranged ? g_ascii_strtoll(pieces[2], NULL, 10) : 0;
    if (last < first || last - first >= MOST_LISTED_CABLES) {
        bad_input(error, "'%.200s' needs one rising range, as in node[0-15].nic0", pattern);
        return NULL;
    }
    for (gint64 i = first; i <= last; i++)
        g_ptr_array_add(names, g_strdup_printf("%s%d%s", pieces[0], (int)i, pieces[3] ? pieces[3] : ""));
    return g_steal_pointer(&names);
}

static const struct node_type *type_of(const struct cluster *cluster, int node)
{
    for (guint i = 0; i < cluster->pools->len; i++) {
        const struct pool *pool = cluster->pools->pdata[i];
        if (node < pool->first_node + pool->count)
            return pool->type;
    }
    return NULL;
}

/* "node3.nic1"; "node3" for its first NIC on the fabric; anything else is a switch. */
static bool read_end(const struct cluster *cluster, const struct fabric *fabric, const char *name,
                     struct listed_end *end, GError **error)
{
    char *rest = NULL;
    bool numbered = g_str_has_prefix(name, "node") && g_ascii_isdigit(name[4]);
    gint64 node = numbered ? g_ascii_strtoll(name + 4, &rest, 10) : 0;
    if (!numbered || (*rest && *rest != '.')) {
        *end = (struct listed_end){g_intern_string(name)};
        return true;
    }
    *end = (struct listed_end){.node = (int)MIN(node, MAX_NODES)};
    const struct node_type *type = type_of(cluster, end->node);
    if (!type || !*rest)
        return true;
    int device = node_type_find(type, rest + 1, error);
    if (device < 0)
        return false;
    for (int i = 0; i < device; i++)
        end->rail += type->devices[i].fabric == fabric->name;
    return type->devices[device].fabric == fabric->name ||
           bad_input(error, "%s is not a NIC of fabric '%s'", name, fabric->name);
}

static bool read_cable(const struct cluster *cluster, struct fabric *fabric, const struct element *element,
                       GError **error)
{
    struct listed_cable cable = {.count = 1, .place = element_place(element)};
    if (!element_count(element, "count", 1, G_MAXINT16, &cable.count, error) ||
        !read_link(cluster, element, &cable.link, error))
        return false;
    g_autoptr(GPtrArray) from = expand(element_text(element, "from"), error);
    g_autoptr(GPtrArray) to = from ? expand(element_text(element, "to"), error) : NULL;
    if (!to)
        return blame_element(element, error);
    if (fabric->listed_cables->len + (double)from->len * to->len > MOST_LISTED_CABLES)
        return element_fail(element, error, "a fabric lists at most %d cables", MOST_LISTED_CABLES);
    for (guint i = 0; i < from->len * to->len; i++) {
        if (!read_end(cluster, fabric, from->pdata[i / to->len], &cable.ends[0], error) ||
            !read_end(cluster, fabric, to->pdata[i % to->len], &cable.ends[1], error))
            return blame_element(element, error);
        g_array_append_val(fabric->listed_cables, cable);
    }
    return true;
}

static bool read_switch(const struct cluster *cluster, struct fabric *fabric, const struct element *element,
                        GError **error)
{
    struct fabric_switch listed = {0};
    g_autoptr(GPtrArray) names = expand(element_text(element, "name"), error);
    if (!names)
        return blame_element(element, error);
    if (fabric->listed_switches->len + names->len > MOST_LISTED_CABLES)
        return element_fail(element, error, "a fabric lists at most %d switches", MOST_LISTED_CABLES);
    if (!element_part(element, "part", cluster, PART_SWITCH, &listed.part, error))
        return false;
    for (guint i = 0; i < names->len; i++) {
        listed.name = g_intern_string(names->pdata[i]);
        g_array_append_val(fabric->listed_switches, listed);
    }
    return true;
}

/* The cables listed for the first `period` nodes are laid again for each further so many. */
static bool repeat_cables(const struct cluster *cluster, struct fabric *fabric, const struct element *element,
                          GError **error)
{
    int period = MAX_NODES;
    if (!element_count(element, "repeat", 1, MAX_NODES, &period, error))
        return false;
    guint listed = fabric->listed_cables->len;
    if (listed * ceil((double)cluster->node_count / period) > MOST_LISTED_CABLES)
        return element_fail(element, error, "a fabric lists at most %d cables", MOST_LISTED_CABLES);
    for (int first = period; first < cluster->node_count; first += period)
        for (guint i = 0; i < listed; i++) {
            struct listed_cable cable = g_array_index(fabric->listed_cables, struct listed_cable, i);
            if (MAX(cable.ends[0].node, cable.ends[1].node) >= period)
                return element_fail(element, error, "with repeat=\"%d\", cables end at node%d", period, period - 1);
            for (int side = 0; side < 2; side++)
                cable.ends[side].node += cable.ends[side].switch_name ? 0 : first;
            if (!cable.ends[0].switch_name || !cable.ends[1].switch_name)
                g_array_append_val(fabric->listed_cables, cable);
        }
    return true;
}

static bool check_reach(const struct cluster *cluster, const struct fabric *fabric, const struct element *element,
                        GError **error)
{
    int cabled = 0;
    for (guint i = 0; i < fabric->listed_cables->len; i++)
        for (int side = 0; side < 2; side++) {
            const struct listed_end *end = &g_array_index(fabric->listed_cables, struct listed_cable, i).ends[side];
            cabled = MAX(cabled, end->switch_name ? 0 : end->node + 1);
        }
    const struct node_type *last = type_of(cluster, cluster->node_count - 1);
    for (int i = 0; last && cabled < cluster->node_count && i < last->device_count; i++)
        if (last->devices[i].fabric == fabric->name)
            return element_fail(element, error,
                                "fabric '%s' lists cables for %d nodes, not %d; a larger cluster needs a topology, "
                                "such as topology=fat-tree",
                                fabric->name, cabled, cluster->node_count);
    return true;
}

bool read_cables(const struct cluster *cluster, struct fabric *fabric, const struct element *element, GError **error)
{
    for (guint i = 0; i < element->children->len; i++) {
        const struct element *child = element_child(element, i);
        if (!(element_is(child, "cable") ? read_cable : read_switch)(cluster, fabric, child, error))
            return false;
    }
    return !fabric->topology->lists_cables ||
           (repeat_cables(cluster, fabric, element, error) && check_reach(cluster, fabric, element, error));
}
