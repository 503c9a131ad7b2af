#include "platforms/read_evidence.h"

#include <string.h>

enum { MOST_RIVALS = 8, MOST_ITERATIONS = 1000000 };

static bool read_coverage(struct evidence *evidence, const struct element *measured, GError **error)
{
    struct coverage seen = {element_text(measured, "op")};
    int family = 0;
    if (!element_choice(measured, "family", family_names, &family, error) ||
        !element_count(measured, "nodes", 1, MAX_NODES, &seen.nodes, error) ||
        !element_count(measured, "ranks_per_node", 1, G_MAXINT, &seen.ranks_per_node, error) ||
        !element_count(measured, "rows", 1, G_MAXINT, &seen.rows, error) ||
        !element_quantity(measured, "smallest", BYTES, &seen.smallest, error) ||
        !element_quantity(measured, "largest", BYTES, &seen.largest, error) ||
        !element_quantity(measured, "scatter", FRACTION, &seen.scatter, error))
        return false;
    if (seen.smallest < 1 || seen.largest < seen.smallest || seen.scatter > 1)
        return element_fail(measured, error, "sizes must rise from 1 or more, and scatter is at most 1");
    seen.family = 1U << family;
    g_array_append_val(evidence->coverage, seen);
    return true;
}

void read_fingerprints(GHashTable *fingerprints, const char *text)
{
    for (char *end = NULL; text && *text; text = end) {
        guint32 fingerprint = (guint32)g_ascii_strtoull(text, &end, 16);
        if (end == text)
            return;
        g_hash_table_add(fingerprints, GUINT_TO_POINTER(fingerprint));
    }
}

static const char *find_departure(const struct cluster *cluster, const char *parts)
{
    g_autoptr(GArray) uses = cluster_used_parts(cluster);
    g_auto(GStrv) names = g_strsplit(parts ? parts : "", " ", -1);
    for (char **name = names; *name; name++) {
        const struct part *part = cluster_find_part(cluster, *name);
        /* A lone node has no use for the network's parts. */
        bool kept = part && cluster->node_count == 1 && part->kind == PART_LINK;
        for (guint i = 0; i < uses->len; i++)
            kept =
                kept || (part && g_array_index(uses, struct part_use, i).part == part && part_is_as_calibrated(part));
        if (!kept)
            return g_intern_string(*name);
    }
    return NULL;
}

/* What the user gives outranks a rival, as it does the fit. */
static bool read_rival_figures(const struct cluster *cluster, const struct element *set, GArray *rival, GError **error)
{
    const struct part *part = cluster_choose_part(cluster, element_text(set, "part"), ANY_KIND, error);
    for (guint i = 0; part && i < set->attributes->len; i++) {
        const struct attribute *attribute = &g_array_index(set->attributes, struct attribute, i);
        if (g_str_equal(attribute->name, "part"))
            continue;
        const struct field *field = field_find(part_fields(part->kind), attribute->name, error);
        struct part changed = *part;
        if (field && field->type != FIELD_QUANTITY)
            return bad_input(error, "a rival sets only quantities, and %s is none", field->name);
        if (!field || !field_parse(field, &changed.figures, attribute->value, error))
            return false;
        if (part_provenance(part, field)->origin != ORIGIN_GIVEN)
            g_array_append_val(rival, ((struct adjustment){part->name, field, part_value(&changed, field)}));
    }
    return part != NULL;
}

static bool read_rival(const struct cluster *cluster, struct evidence *evidence, const struct element *element,
                       GError **error)
{
    if (evidence->rivals->len == MOST_RIVALS)
        return element_fail(element, error, "a calibration has at most %d <rival>", MOST_RIVALS);
    GArray *rival = g_array_new(FALSE, FALSE, sizeof(struct adjustment));
    g_ptr_array_add(evidence->rivals, rival);
    for (guint i = 0; i < element->children->len; i++)
        if (!read_rival_figures(cluster, element_child(element, i), rival, error))
            return blame_element(element_child(element, i), error);
    return true;
}

/* A later calibration refits the figures of an earlier one, so only its rivals and its harness hold. */
static bool read_record(const struct cluster *cluster, struct evidence *evidence, const struct element *record,
                        GError **error)
{
    int one_process = 0;
    evidence->harness = (struct harness_traits){0};
    evidence->revision = 1;
    g_ptr_array_set_size(evidence->rivals, 0);
    if (!element_count(record, "revision", 1, CALIBRATION_REVISION, &evidence->revision, error) ||
        !element_choice(record, "one_process", no_yes, &one_process, error) ||
        !element_count(record, "iterations", 1, MOST_ITERATIONS, &evidence->harness.iterations, error))
        return false;
    evidence->harness.one_process = one_process;
    if (!evidence->departure)
        evidence->departure = find_departure(cluster, element_text(record, "parts"));
    for (guint i = 0; i < record->children->len; i++) {
        const struct element *child = element_child(record, i);
        if (element_is(child, "source"))
            read_fingerprints(evidence->fingerprints, element_text(child, "fingerprints"));
        else if (element_is(child, "rival") ? !read_rival(cluster, evidence, child, error)
                                            : !read_coverage(evidence, child, error))
            return false;
    }
    return true;
}

bool read_evidence(const struct cluster *cluster, const GPtrArray *records, struct evidence **evidence, GError **error)
{
    if (records->len > 0)
        *evidence = evidence_new();
    for (guint r = 0; r < records->len; r++)
        if (!read_record(cluster, *evidence, records->pdata[r], error))
            return false;
    return true;
}
