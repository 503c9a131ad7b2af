#include "sim/studies/sweep_kept_run.h"

#include "models/base/text_order.h"
#include "sim/studies/sweep_record.h"
#include "sim/studies/words.h"

/* Neither the order of the names nor one that is ignored makes it another point. */
static char *key_of(const struct prediction *prediction)
{
    owned(settings) in_effect = words_in_effect(prediction->settings, 0);
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    words_list(in_effect, words);
    g_ptr_array_sort(words, by_text);
    g_ptr_array_add(words, g_strdup(prediction->scenario));
    g_ptr_array_add(words, g_strdup(prediction->checksum));
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < words->len; i++)
        g_checksum_update(checksum, words->pdata[i], (gssize)strlen(words->pdata[i]) + 1);
    return g_strdup(g_checksum_get_string(checksum));
}

/* A failure that is put down to bad input may be the machine's, as when a script runs out of time. */
static bool is_final(GVariant *record)
{
    g_autoptr(GError) failure = NULL;
    owned(result) result = record_result(record, &failure);
    return result || failure->code == ERROR_CANNOT_FINISH;
}

static void copy_entry(void *key, void *value, void *table) { g_hash_table_insert(table, key, value); }

static GHashTable *files_of_all_jobs(const struct tenants *tenants)
{
    GHashTable *files = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < tenants->list->len; i++)
        if (tenant_at(tenants, i)->workload->files)
            g_hash_table_foreach(tenant_at(tenants, i)->workload->files, copy_entry, files);
    return files;
}

static GVariant *pack(GVariant *record, bool reused, bool foreign, const GError *unkept)
{
    return g_variant_ref_sink(g_variant_new("(@" RECORD_TYPE "bbm@ay)", record, reused, foreign,
                                            unkept ? g_variant_new_bytestring(unkept->message) : NULL));
}

GVariant *kept_run_obtain(const struct sweep *sweep, struct prediction *prediction)
{
    g_autofree char *key = key_of(prediction);
    bool foreign = false;
    g_autoptr(GVariant) kept =
        sweep->store && sweep->reuse != REUSE_NOTHING ? store_find(sweep->store, key, &foreign) : NULL;
    foreign &= kept != NULL;
    if (kept && (sweep->reuse == REUSE_ONLY || (is_final(kept) && (!foreign || sweep->reuse == REUSE_ANY))))
        return pack(kept, true, foreign, NULL);
    g_autoptr(GError) failure = NULL, unkept = NULL;
    if (sweep->reuse == REUSE_ONLY)
        cannot_finish(&failure,
                      "no result is kept: it has yet to finish, its process died, or its inputs have changed");
    owned(result) result = failure ? NULL : prediction_run(prediction, NULL, &failure);
    g_autoptr(GVariant) record = record_new(result, failure);
    g_autoptr(GHashTable) files = files_of_all_jobs(prediction->tenants);
    if (sweep->store && sweep->reuse != REUSE_ONLY)
        store_keep(sweep->store, key, record, files, &unkept);
    return pack(record, false, foreign, unkept);
}

/* A record does not say that it is a service's, but its key covers the scenario that does. */
struct result *kept_run_result(GVariant *run, const struct sweep *sweep, GError **failure)
{
    g_autoptr(GVariant) record = g_variant_get_child_value(run, 0);
    struct result *result = record_result(record, failure);
    if (result)
        result->service = sweep->service;
    return result;
}

void kept_run_read(GVariant *run, struct sweep *sweep, struct point *point)
{
    g_autoptr(GVariant) unkept = NULL;
    gboolean reused = false, foreign = false;
    g_variant_get(run, "(*bbm*)", NULL, &reused, &foreign, &unkept);
    point->result = kept_run_result(run, sweep, &point->failure);
    point->reused = reused;
    point->foreign = foreign;
    if (unkept && !sweep->unkept)
        cannot_finish(&sweep->unkept, "%s", g_variant_get_bytestring(unkept));
}
