#include "models/results/assumptions.h"

#define NEGLIGIBLE 0.001

/* A link with less than this share of the load of the busiest of its kind is taken not to set the pace. */
#define TIGHT 0.5

/* How the traffic met a part. */
enum { CROSSED = 1, TIGHT_WIRE = 2, TIGHT_LIMIT = 4 };

struct survey {
    const struct result *result;
    double busiest[CAUSE_COUNT]; /* the highest use of a link, by its cause */
    GHashTable *met;             /* part to flags */
};

static unsigned met_as(const struct survey *survey, const struct part *part)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(survey->met, part));
}

static void meet(struct survey *survey, const struct part *part, unsigned flags)
{
    g_hash_table_insert(survey->met, (void *)part, GUINT_TO_POINTER(met_as(survey, part) | flags));
}

static unsigned meeting_of(const struct survey *survey, double use, enum cause cause, unsigned tight)
{
    return use == 0 ? 0 : CROSSED | (use >= TIGHT * survey->busiest[cause] ? tight : 0);
}

static void survey_pool(struct survey *survey, const struct cluster *cluster, const struct pool *pool)
{
    const struct node_type *type = pool->type;
    const struct node_link *links = (const struct node_link *)type->links->data;
    g_autofree double *most = g_new0(double, type->links->len + 1);
    for (int node = pool->first_node; node < pool->first_node + pool->count; node++)
        for (guint i = 0; i < type->links->len; i++)
            most[i] =
                MAX(most[i], g_array_index(survey->result->link_uses, double, cluster->nodes[node].first_link + i));
    for (guint i = 0; i < type->links->len; i++)
        if (links[i].from == links[i].to)
            meet(survey, type->devices[links[i].from].part, meeting_of(survey, most[i], links[i].cause, TIGHT_LIMIT));
    for (guint w = 0; w < type->wires->len; w++) {
        const struct wire *wire = &g_array_index(type->wires, struct wire, w);
        unsigned flags = wire->links[0] < 0 ? CROSSED : 0; /* nothing counts what crosses a wire without a limit */
        for (const int *link = wire->links; link < wire->links + G_N_ELEMENTS(wire->links); link++)
            flags |= *link < 0 ? 0 : meeting_of(survey, most[*link], links[*link].cause, TIGHT_WIRE);
        meet(survey, wire->link, flags);
        for (int side = 0; side < 2; side++)
            meet(survey, type->devices[wire->ends[side]].part, flags);
    }
}

static void survey_fabric(struct survey *survey, const struct fabric *fabric)
{
    bool crossed = false;
    for (guint i = 0; i < fabric->links->len && !crossed; i++)
        crossed = g_array_index(survey->result->link_uses, double, fabric->first_link + i) > 0;
    const struct part *last = NULL;
    for (guint i = 0; crossed && i < fabric->cables->len; i++)
        if (g_array_index(fabric->cables, struct cable, i).link != last)
            meet(survey, last = g_array_index(fabric->cables, struct cable, i).link, CROSSED | TIGHT_WIRE);
    for (guint i = 0; crossed && i < fabric->switches->len; i++)
        meet(survey, g_array_index(fabric->switches, struct fabric_switch, i).part, CROSSED);
}

static void survey_cluster(struct survey *survey, const struct cluster *cluster)
{
    for (int link = 0; link < cluster->link_count; link++) {
        double *busiest = &survey->busiest[cluster->causes[link]];
        *busiest = MAX(*busiest, g_array_index(survey->result->link_uses, double, link));
    }
    for (guint p = 0; p < cluster->pools->len; p++)
        survey_pool(survey, cluster, cluster->pools->pdata[p]);
    for (guint f = 0; f < cluster->fabrics->len; f++)
        survey_fabric(survey, cluster_fabric(cluster, (int)f));
}

static bool was_needed(const struct survey *survey, const struct part *part, const struct field *field)
{
    unsigned uses = survey->result->uses | survey->result->nccl_uses | survey->result->message_library_uses;
    if (part->kind == PART_LIBRARY)
        uses = part->library.style == STYLE_NCCL ? survey->result->nccl_uses : survey->result->message_library_uses;
    if (part->kind == PART_LIBRARY && !uses)
        return false;
    return (uses & field->needs) == field->needs && (!field->needs_any || uses & field->needs_any);
}

/* Messages without bytes leave no trace on links, so where no link was loaded every part may have been crossed. */
static bool was_in_the_way(const struct survey *survey, const struct part *part, const struct field *field)
{
    unsigned met = survey->result->links->len ? met_as(survey, part) : CROSSED;
    if (field->is_device_limit)
        return met & TIGHT_LIMIT;
    if (part->kind == PART_LINK && field->bears_on == ON_BANDWIDTH)
        return met & TIGHT_WIRE;
    return met & CROSSED || !(field->bears_on & (ON_LATENCY | ON_NETWORK | ON_PCIE | ON_STORAGE));
}

static double share_of(const struct result *result, unsigned causes)
{
    double seconds = 0;
    /* Recorded work rests on the recording. */
    if (result->stated_doubt.slower > 0)
        causes &= ~(CAUSE_BIT(CAUSE_CPU) | (result->is_retimed ? 0 : CAUSE_BIT(CAUSE_KERNEL)));
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        seconds += causes & CAUSE_BIT(cause) ? result->critical_path[cause] : 0;
    return result->seconds > 0 ? fmin(1, seconds / result->seconds) : 0;
}

static int by_falling_share(const void *left, const void *right)
{
    const struct assumption *a = left, *b = right;
    return (a->share < b->share) - (a->share > b->share);
}

/* A collective's time beyond that of its bytes on the wire is put down to its library, whatever it is made of. */
static unsigned causes_of(const struct survey *survey, const struct part_use *use, const struct field *field)
{
    bool of_library = use->part->kind == PART_LIBRARY && field->bears_on;
    bool in_library = survey->result->message_library_uses & USES_MANY_HOSTS && use->part->kind == PART_NIC &&
                      field->bears_on & (ON_MESSAGING | ON_LATENCY);
    return field->bears_on | (field->bears_on & ON_BANDWIDTH ? use->carries : 0) |
           (of_library || in_library ? ON_LIBRARY : 0);
}

/* Returns the causes that the part's assumed figures bear on. */
static unsigned add_part(const struct survey *survey, const struct part_use *use, struct result *result)
{
    const struct part *part = use->part;
    unsigned all_causes = 0;
    for (const struct field *field = part_fields(part->kind); field->name; field++) {
        const struct provenance *provenance = part_provenance(part, field);
        if (field->is_retired && part_value(part, field) != 0)
            result_note(result, "%s.%s has no effect: it is %s.", part->name, field->name, field->help);
        if (provenance->origin != ORIGIN_ASSUMED || field->type != FIELD_QUANTITY)
            continue;
        unsigned causes = causes_of(survey, use, field);
        double share = share_of(result, causes);
        if (!(causes & ON_ENERGY) &&
            (share < NEGLIGIBLE || !was_needed(survey, part, field) || !was_in_the_way(survey, part, field)))
            continue;
        struct assumption assumption = {
            .part = part->name,
            .figure = field->name,
            .value = g_intern_string(quantity_text(*(double *)part_figure(part, field), field->dimension).text),
            .source = provenance->source,
            .share = share,
        };
        g_array_append_val(result->assumptions, assumption);
        all_causes |= causes;
    }
    return all_causes;
}

void assumptions_find(const struct cluster *cluster, struct result *result)
{
    g_autoptr(GArray) uses = cluster_used_parts(cluster);
    g_autoptr(GHashTable) met = g_hash_table_new(NULL, NULL);
    struct survey survey = {.result = result, .met = met};
    survey_cluster(&survey, cluster);
    unsigned causes = 0;
    for (guint i = 0; i < uses->len; i++)
        causes |= add_part(&survey, &g_array_index(uses, struct part_use, i), result);
    g_array_sort(result->assumptions, by_falling_share);
    result->assumed_share = share_of(result, causes);
}
