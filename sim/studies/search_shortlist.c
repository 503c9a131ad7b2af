#include "sim/studies/search_shortlist.h"

#include "platforms/prices/open_site.h"
#include "sim/studies/proposal.h"
#include "sim/studies/sweep_kept_run.h"
#include "sim/studies/words.h"

#define SHORTLIST_FORMAT "(@" WORDS_TYPE "b@aay@a" WORDS_TYPE "@aaymvimv)"

static struct shortlist *shortlist_new(struct settings *size)
{
    struct shortlist *shortlist = g_new(struct shortlist, 1);
    *shortlist =
        (struct shortlist){.size = size,
                           .notes = g_ptr_array_new(),
                           .offer = {g_ptr_array_new_with_free_func((GDestroyNotify)settings_free), g_ptr_array_new()}};
    return shortlist;
}

void shortlist_free(struct shortlist *shortlist)
{
    settings_free(shortlist->size);
    g_ptr_array_unref(shortlist->notes);
    g_ptr_array_unref(shortlist->offer.layouts);
    g_ptr_array_unref(shortlist->offer.metrics);
    g_clear_pointer(&shortlist->run, g_variant_unref);
    g_clear_pointer(&shortlist->appraisal, g_variant_unref);
    g_free(shortlist);
}

static GVariant *pack(const struct shortlist *shortlist)
{
    g_autoptr(GVariantBuilder) layouts = g_variant_builder_new(G_VARIANT_TYPE("a" WORDS_TYPE));
    for (guint i = 0; i < shortlist->offer.layouts->len; i++)
        g_variant_builder_add_value(layouts, words_pack(shortlist->offer.layouts->pdata[i]));
    return g_variant_new(SHORTLIST_FORMAT, words_pack(shortlist->size), shortlist->is_largest,
                         pack_texts(shortlist->notes), g_variant_builder_end(layouts),
                         pack_texts(shortlist->offer.metrics), shortlist->run, shortlist->run_layout,
                         shortlist->appraisal);
}

static void intern_texts(GVariant *packed, GPtrArray *texts)
{
    g_autofree const char **list = g_variant_get_bytestring_array(packed, NULL);
    for (const char **text = list; *text; text++)
        g_ptr_array_add(texts, (char *)g_intern_string(*text));
}

struct shortlist *shortlist_unpack(GVariant *packed)
{
    struct shortlist *shortlist = shortlist_new(NULL);
    g_autoptr(GVariant) size = NULL, notes = NULL, layouts = NULL, metrics = NULL;
    gboolean is_largest = false;
    g_variant_get(packed, SHORTLIST_FORMAT, &size, &is_largest, &notes, &layouts, &metrics, &shortlist->run,
                  &shortlist->run_layout, &shortlist->appraisal);
    shortlist->size = words_unpack(size);
    shortlist->is_largest = is_largest;
    intern_texts(notes, shortlist->notes);
    intern_texts(metrics, shortlist->offer.metrics);
    for (gsize i = 0; i < g_variant_n_children(layouts); i++) {
        g_autoptr(GVariant) layout = g_variant_get_child_value(layouts, i);
        g_ptr_array_add(shortlist->offer.layouts, words_unpack(layout));
    }
    return shortlist;
}

/* Layouts */

/* In a `plan` command, the site would take such a name if it stood bare. */
static void prefix_site_names(const struct settings *layout)
{
    for (guint i = 0; i < layout->assignments->len; i++)
        if (site_takes(settings_assignment(layout, i)->name))
            settings_assignment(layout, i)->prefix = SCOPE_SCENARIO;
}

/* Layouts repeat where they differed only in what the user has given. */
static bool ask_for_layouts(struct prediction *prediction, struct layout_offer *offer, GError **error)
{
    if (!prediction_offer_layouts(prediction, offer, error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < offer->layouts->len;) {
        prefix_site_names(offer->layouts->pdata[i]);
        if (g_hash_table_add(seen, words_text(offer->layouts->pdata[i])))
            i++;
        else
            g_ptr_array_remove_index(offer->layouts, i);
    }
    return true;
}

static bool some_layout_resizes(const struct prediction *untuned, const GPtrArray *layouts)
{
    owned(settings) given = words_in_effect(untuned->settings, 0);
    for (guint i = 0; i < layouts->len; i++) {
        owned(settings) settings = words_joined(given, layouts->pdata[i]);
        owned(prediction) tuned = prediction_open(untuned->scenario, settings, NULL);
        if (!tuned || tuned->platform->ranks != untuned->platform->ranks ||
            tuned->platform->cluster->node_count != untuned->platform->cluster->node_count)
            return true;
    }
    return false;
}

/* A scenario may suggest another size for each layout. nodes= is added only then, since it would reshape a grid. */
static void hold_size(const struct prediction *untuned, struct shortlist *shortlist)
{
    const struct platform *platform = untuned->platform;
    const struct tenant *first = tenant_at(untuned->tenants, 0);
    bool leaves_room = prediction_has_suggested_nodes(untuned) && first->job.count < first->room;
    int gpus = leaves_room && untuned->tenants->list->len == 1 ? first->job.count : platform->ranks;
    bool by_gpus = gpus > 0 && platform->cluster->gpu_count > 0;
    g_autofree char *count = g_strdup_printf("%d", by_gpus ? gpus : platform->cluster->node_count);
    if (by_gpus || some_layout_resizes(untuned, shortlist->offer.layouts))
        settings_set(shortlist->size, by_gpus ? "gpus" : "nodes", count);
}

/* The largest size */

struct sizing {
    const struct shortlist_terms *terms;
    guint given_words;      /* those after them state the size */
    GHashTable *shortlists; /* of each size that has run, by its result */
};

static struct result *run_layout(const struct sweep *sweep, const struct settings *given, struct shortlist *shortlist,
                                 GError **error)
{
    owned(settings) settings = words_joined(given, shortlist_layout(shortlist, shortlist->run_layout));
    owned(prediction) prediction = prediction_open(sweep->scenario, settings, error);
    g_clear_pointer(&shortlist->run, g_variant_unref);
    shortlist->run = prediction ? kept_run_obtain(sweep, prediction) : NULL;
    return shortlist->run ? kept_run_result(shortlist->run, sweep, error) : NULL;
}

/* One layout that runs shows that the scenario accepts a size, and gives the load for a limit on expected power. */
static struct result *run_first_layout(struct prediction *sized, const void *data, GError **error)
{
    const struct sizing *sizing = data;
    owned(shortlist) shortlist = shortlist_new(words_in_effect(sized->settings, sizing->given_words));
    if (sizing->terms->tries_layouts && !ask_for_layouts(sized, &shortlist->offer, error))
        return NULL;
    owned(settings) given = words_in_effect(sized->settings, 0);
    g_autoptr(GError) first = NULL;
    for (; shortlist->run_layout < shortlist_runs(shortlist); shortlist->run_layout++) {
        struct result *result = run_layout(sizing->terms->sweep, given, shortlist, first ? NULL : &first);
        if (result) {
            g_hash_table_insert(sizing->shortlists, result, g_steal_pointer(&shortlist));
            return result;
        }
    }
    g_propagate_error(error, g_steal_pointer(&first));
    return NULL;
}

/* If not even the smallest cluster fits, that size and nothing more. */
static struct shortlist *find_largest(const struct prediction *unsized, const struct shortlist_terms *terms,
                                      GError **error)
{
    owned(settings) given = words_in_effect(unsized->settings, 0);
    g_autoptr(GHashTable) shortlists = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)shortlist_free);
    struct sizing sizing = {terms, given->assignments->len, shortlists};
    owned(proposal) proposal =
        propose_largest(unsized->scenario, given, terms->site, (struct simulator){run_first_layout, &sizing}, error);
    if (!proposal)
        return NULL;
    if (!proposal->result)
        return shortlist_new(words_in_effect(proposal->settings, sizing.given_words));
    struct shortlist *shortlist = g_hash_table_lookup(shortlists, proposal->result);
    g_hash_table_steal(shortlists, proposal->result);
    shortlist->is_largest = true;
    if (proposal->plan->next_size_breaks) {
        g_autofree char *note = g_strconcat("what stops a larger one: ", proposal->plan->next_size_breaks, NULL);
        g_ptr_array_add(shortlist->notes, (char *)g_intern_string(note));
    }
    if (proposal->refusal)
        g_ptr_array_add(shortlist->notes, (char *)proposal->refusal);
    return shortlist;
}

/* Both */

static bool fill_in(struct prediction *prediction, const struct shortlist_terms *terms, struct shortlist *shortlist,
                    GError **error)
{
    bool fits = true;
    GVariant *appraisal = design_appraise(prediction->platform->cluster, NULL, terms->site, &fits, error);
    if (!appraisal)
        return false;
    shortlist->appraisal = g_variant_ref_sink(appraisal);
    if (!fits && !terms->regardless)
        return true;
    g_clear_pointer(&shortlist->appraisal, g_variant_unref);
    if (terms->tries_layouts && !ask_for_layouts(prediction, &shortlist->offer, error))
        return false;
    if (terms->size_is_open && shortlist->size->assignments->len == 0 && shortlist->offer.layouts->len > 0)
        hold_size(prediction, shortlist);
    return true;
}

GVariant *shortlist_draw_up(struct prediction *prediction, const void *data, GError **error)
{
    const struct shortlist_terms *terms = data;
    if (terms->size_is_open && terms->tries_layouts && is_service(terms->sweep->service)) {
        /* Each layout has a size of its own, so that of the design as given says nothing. */
        owned(shortlist) shortlist = shortlist_new(settings_new());
        return ask_for_layouts(prediction, &shortlist->offer, error) ? pack(shortlist) : NULL;
    }
    if (!terms->size_is_open || !site_limits_size(terms->site) || size_is_insisted(prediction->settings)) {
        owned(shortlist) shortlist = shortlist_new(settings_new());
        return fill_in(prediction, terms, shortlist, error) ? pack(shortlist) : NULL;
    }
    owned(shortlist) shortlist = find_largest(prediction, terms, error);
    if (!shortlist || shortlist->is_largest)
        return shortlist ? pack(shortlist) : NULL;
    owned(settings) given = words_in_effect(prediction->settings, 0);
    owned(settings) settings = words_joined(given, shortlist->size);
    owned(prediction) smallest = prediction_open(prediction->scenario, settings, error);
    return smallest && fill_in(smallest, terms, shortlist, error) ? pack(shortlist) : NULL;
}
