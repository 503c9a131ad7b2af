#include "platforms/platform.h"

#include "models/cluster/link_names.h"
#include "models/cluster/nic_ports.h"
#include "models/collectives/releases.h"
#include "platforms/parameters.h"
#include "platforms/read_evidence.h"
#include "platforms/read_fabric.h"
#include "platforms/read_halls.h"
#include "platforms/read_node.h"
#include "platforms/read_parts.h"
#include "platforms/read_script.h"
#include "platforms/read_size.h"
#include "platforms/upgrade.h"

enum { MOST_NODE_TYPES = 256, MOST_DEGRADED = 1024 };

/* Lists the elements of one kind in a platform and those inside it. A later one of the same name takes the place of an
 * earlier; and with `as_a_set`, a platform's own take the place of all that it inherits. */
static void gather(const struct element *platform, const char *id, bool as_a_set, GPtrArray *found)
{
    bool has_own = false;
    for (guint i = 0; i < platform->children->len; i++) {
        struct element *child = element_child(platform, i);
        if (element_is(child, "platform"))
            gather(child, id, as_a_set, found);
        if (!element_is(child, id))
            continue;
        if (as_a_set && !has_own)
            g_ptr_array_set_size(found, 0);
        has_own = true;
        const char *name = element_text(child, "name");
        guint at = name ? 0 : found->len;
        while (at < MIN(found->len, MOST_NODE_TYPES + 1) && element_text(found->pdata[at], "name") != name)
            at++;
        if (at < found->len)
            found->pdata[at] = child;
        else
            g_ptr_array_add(found, child);
    }
}

static GPtrArray *elements_of(const struct element *root, const char *id, bool as_a_set)
{
    GPtrArray *found = g_ptr_array_new();
    gather(root, id, as_a_set, found);
    return found;
}

/* The catalogue's, then the files', then the command line's. `changed` gains the parts that the last has named. */
static bool read_all_parts(struct cluster *cluster, const struct source *source, const struct element *root,
                           struct settings *settings, GPtrArray *changed, GError **error)
{
    copy_parts(cluster, source->catalogue);
    upgrade_catalogue(cluster, source);
    if (!read_parts(cluster, root, error) || !read_part_settings(cluster, settings, changed, error))
        return false;
    upgrade_figures(cluster, source);
    return true;
}

static bool settle_parts(struct cluster *cluster, const GArray *adjustments, GError **error)
{
    for (guint i = 0; adjustments && i < adjustments->len; i++) {
        const struct adjustment *adjustment = &g_array_index(adjustments, struct adjustment, i);
        adjustment_apply(adjustment, cluster_find_part(cluster, adjustment->part));
    }
    for (guint i = 0; i < cluster->parts->len; i++) {
        const struct part *part = cluster->parts->pdata[i];
        if (!part_check(part, error)) {
            g_prefix_error(error, "%s: %s '%s': ", part->place, part_kind_names[part->kind], part->name);
            return false;
        }
    }
    return true;
}

static bool check_used(const struct cluster *cluster, const GPtrArray *changed, GError **error)
{
    g_autoptr(GArray) uses = cluster_used_parts(cluster);
    for (guint i = 0; i < changed->len; i++) {
        const struct part *part = changed->pdata[i];
        guint at = 0;
        while (at < uses->len && g_array_index(uses, struct part_use, at).part != part)
            at++;
        if (at == uses->len)
            return bad_input(error, "%s: this cluster has no '%s'; `rackcast show` lists its parts", part->place,
                             part->name);
    }
    return true;
}

/* planes= reaches only a <fabric> that names it. One that takes the place of such a fabric would drop it unseen. */
static bool check_planes_kept(const struct element *platform, const GPtrArray *fabrics, GError **error)
{
    for (guint i = 0; i < platform->children->len; i++) {
        const struct element *child = element_child(platform, i);
        if (element_is(child, "platform") && !check_planes_kept(child, fabrics, error))
            return false;
        const struct attribute *planes = element_is(child, "fabric") ? element_attribute(child, "planes") : NULL;
        for (guint f = 0; planes && planes->parameter && !g_str_equal(planes->value, "1") && f < fabrics->len; f++) {
            const struct element *kept = fabrics->pdata[f];
            if (element_text(kept, "name") == element_text(child, "name") && !element_text(kept, "planes"))
                return element_fail(kept, error,
                                    "this fabric takes no notice of %s=; it needs a tree or a dragonfly, with "
                                    "planes=\"$%s\"",
                                    planes->parameter, planes->parameter);
        }
    }
    return true;
}

static bool read_hardware(struct platform *platform, const struct source *source, const struct element *root,
                          struct settings *settings, GError **error)
{
    struct cluster *cluster = platform->cluster;
    g_autoptr(GPtrArray) fabrics = elements_of(root, "fabric", false), nodes = elements_of(root, "node", false);
    g_autoptr(GPtrArray) pools = elements_of(root, "nodes", true), halls = elements_of(root, "halls", true);
    if (pools->len == 0)
        return element_fail(root, error, "the platform has no nodes; add <nodes type=\"...\" count=\"2\"/>");
    if (nodes->len > MOST_NODE_TYPES)
        return element_fail(root, error, "a platform has at most %d kinds of <node>", MOST_NODE_TYPES);
    if (!check_planes_kept(root, fabrics, error))
        return false;
    for (guint i = 0; i < fabrics->len; i++)
        if (!read_fabric(cluster, fabrics->pdata[i], source, settings, error))
            return false;
    for (guint i = 0; i < nodes->len; i++)
        if (!read_node(cluster, nodes->pdata[i], nodes, error))
            return false;
    if (!read_halls(halls, &cluster->halls, error) || !read_size(platform, pools, fabrics, settings, error))
        return false;
    for (guint i = 0; i < fabrics->len; i++)
        if (!read_cables(cluster, cluster->fabrics->pdata[i], fabrics->pdata[i], error))
            return false;
    return cluster_seal(cluster, error) && check_nic_ports(cluster, error) && finish_scripts(cluster, source, error);
}

static bool read_degraded(struct cluster *cluster, const struct element *root, GError **error)
{
    g_autoptr(GPtrArray) elements = elements_of(root, "degrade", false);
    if (elements->len > MOST_DEGRADED)
        return element_fail(root, error, "a platform has at most %d <degrade>", MOST_DEGRADED);
    for (guint i = 0; i < elements->len; i++) {
        const struct element *degrade = elements->pdata[i];
        double share = 1;
        if (!element_quantity(degrade, "to", FRACTION, &share, error))
            return false;
        if (!cluster_degrade(cluster, element_text(degrade, "link"), share, error))
            return blame_element(degrade, error);
    }
    return true;
}

/* Every platform takes the parameter, and one may declare it to give it a default. */
static bool read_library_release(struct cluster *cluster, struct settings *settings, GError **error)
{
    const struct parameter *declared = settings_parameter(settings, SCOPE_PLATFORM, "library_version");
    const char *text = declared ? declared->value
                                : settings_take(settings, SCOPE_PLATFORM, "library_version", NULL,
                                                "the release of NCCL or RCCL, such as 2.23; the newest unless given");
    if (!text || release_parse(text, &cluster->library_release, error))
        return true;
    g_prefix_error(error, "library_version: ");
    return false;
}

struct platform *platform_build(const struct source *source, struct settings *settings, const GArray *adjustments,
                                GError **error)
{
    owned(platform) platform = g_new(struct platform, 1);
    *platform = (struct platform){source->name, source->summary, cluster_new()};
    struct cluster *cluster = platform->cluster;
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    owned(element) root = parameters_resolve(source->root, settings, error);
    g_autoptr(GPtrArray) records = root ? elements_of(root, "calibration", false) : NULL;
    g_autoptr(GPtrArray) exact = root ? elements_of(root, "exact", false) : NULL;
    platform->has_software = source->software->len > 0;
    platform->is_exact = exact && exact->len > 0;
    bool built = root && read_library_release(cluster, settings, error) &&
                 read_all_parts(cluster, source, root, settings, changed, error) &&
                 settle_parts(cluster, adjustments, error) && read_hardware(platform, source, root, settings, error) &&
                 check_used(cluster, changed, error) && read_degraded(cluster, root, error) &&
                 read_evidence(cluster, records, &platform->evidence, error);
    return built ? g_steal_pointer(&platform) : NULL;
}

const char *platform_take_name(struct settings *settings, const char *fallback)
{
    return settings_take(settings, SCOPE_RUN, "platform", fallback, "a stock platform, or a path");
}

struct source *platform_open(struct settings *settings, const char *fallback, GError **error)
{
    return source_open(platform_take_name(settings, fallback), error);
}

struct platform *platform_load(struct settings *settings, GError **error)
{
    owned(source) source = platform_open(settings, "generic", error);
    return source ? platform_build(source, settings, NULL, error) : NULL;
}

void platform_free(struct platform *platform)
{
    cluster_free(platform->cluster);
    g_clear_pointer(&platform->evidence, evidence_free);
    g_free(platform);
}
