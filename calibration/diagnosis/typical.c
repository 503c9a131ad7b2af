/* Like against like: of the runs of one kind, the model judges a typical one, and that one judges the others. */
#include "calibration/diagnosis/symptoms.h"
#include "models/base/number_order.h"

/* One bad node of four slows half of the pairs, so the median will not do. */
#define TYPICAL_QUANTILE 0.75

static void judge_by_best_rate(struct series *series)
{
    double best = 0;
    for (guint i = series_first_judged(series); i < series->samples->len; i++) {
        const struct measurement *row = &series_sample(series, i)->row;
        if (row_rate(row, row->seconds) >= best) {
            best = row_rate(row, row->seconds);
            series->judged = i;
        }
    }
}

static bool has_host_among(const struct series *series, GHashTable *hosts)
{
    for (guint h = 0; h < series->hosts->len; h++)
        if (g_hash_table_contains(hosts, series->hosts->pdata[h]))
            return true;
    return false;
}

/* A run near the fastest clears its hosts. A host that is slow even beside a cleared one is no standard for the others,
 * however many such hosts there are. The caller owns the set. */
static GHashTable *lagging_hosts(const GPtrArray *alike)
{
    double fastest = 0;
    for (guint i = 0; i < alike->len; i++)
        fastest = fmax(fastest, series_rate(series_at(alike, i)));
    g_autoptr(GHashTable) cleared = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < alike->len; i++) {
        const struct series *series = series_at(alike, i);
        for (guint h = 0; series_rate(series) >= ODD_RUN_SHARE * fastest && h < series->hosts->len; h++)
            g_hash_table_add(cleared, series->hosts->pdata[h]);
    }
    GHashTable *lagging = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < alike->len; i++) {
        const struct series *series = series_at(alike, i);
        if (!has_host_among(series, cleared))
            continue;
        for (guint h = 0; h < series->hosts->len; h++)
            if (!g_hash_table_contains(cleared, series->hosts->pdata[h]))
                g_hash_table_add(lagging, series->hosts->pdata[h]);
    }
    return lagging;
}

static struct series *typical_of(const GPtrArray *alike)
{
    for (guint i = 0; i < alike->len; i++)
        judge_by_best_rate(series_at(alike, i));
    g_autoptr(GHashTable) lagging = lagging_hosts(alike);
    g_autoptr(GArray) rates = values_new();
    for (guint i = 0; i < alike->len; i++)
        if (!has_host_among(series_at(alike, i), lagging))
            values_add(rates, series_rate(series_at(alike, i)));
    double rate = values_quantile(rates, TYPICAL_QUANTILE);
    guint at = 0;
    while (series_rate(series_at(alike, at)) != rate)
        at++;
    return series_at(alike, at);
}

GPtrArray *choose_typical_series(const GPtrArray *all)
{
    GPtrArray *chosen = g_ptr_array_new();
    g_autoptr(GPtrArray) comparable = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (series_weight(series_at(all, i)) > 0)
            g_ptr_array_add(series_states_detour(series_at(all, i)) ? chosen : comparable, series_at(all, i));
    g_autoptr(GPtrArray) kinds = series_by_kind(comparable);
    for (guint k = 0; k < kinds->len; k++) {
        const GPtrArray *alike = kinds->pdata[k];
        struct series *typical = typical_of(alike);
        /* Without peer access a copy's rate is that of the driver's staging, which the model does not know well. */
        if (!series_row(typical)->copy.staged)
            g_ptr_array_add(chosen, typical);
        for (guint i = 0; i < alike->len; i++) {
            struct series *series = series_at(alike, i);
            if (series == typical)
                continue;
            series->typical = typical;
            series->share = series_rate(series) / series_rate(typical);
            series->standing = SOUND;
        }
    }
    return chosen;
}
