#include "calibration/diagnosis/health.h"

#include <string.h>

#include "calibration/diagnosis/host_names.h"
#include "calibration/diagnosis/phrases.h"
#include "models/base/number_order.h"

/* Where a dump or a log shows a fault and no benchmark shows its cost, it ranks as a link at half its rate. */
#define UNMEASURED_SHARE 0.5

const char *const area_names[] = {"gpu", "pcie", "gpu-link", "network", "software", NULL};

static void finding_free(void *pointer)
{
    struct finding *finding = pointer;
    g_array_unref(finding->explanations);
    g_ptr_array_unref(finding->slow);
    g_ptr_array_unref(finding->hosts);
    g_free(finding);
}

/* Each note reads "FILE: TEXT". A hundred logs of one kind all have the same texts. */
static void take_notes(struct health *health, const GPtrArray *notes)
{
    g_autoptr(GHashTable) files_by_text = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (guint i = 0; i < notes->len; i++) {
        const char *note = notes->pdata[i], *colon = strstr(note, ": "), *text = g_intern_string(colon ? colon : "");
        if (!g_hash_table_contains(files_by_text, text)) {
            g_hash_table_insert(files_by_text, (char *)text, g_ptr_array_new());
            g_ptr_array_add(texts, (char *)text);
        }
        g_ptr_array_add(g_hash_table_lookup(files_by_text, text),
                        (char *)phrase("%.*s", (int)(strlen(note) - strlen(text)), note));
    }
    for (guint i = 0; i < texts->len; i++)
        health_remark(health, NOTED, "%s%s", phrase_list(g_hash_table_lookup(files_by_text, texts->pdata[i]), 1),
                      (char *)texts->pdata[i]);
}

struct health *health_new(const struct measurements *measurements)
{
    struct health *health = g_new(struct health, 1);
    *health = (struct health){series_of(measurements), g_ptr_array_new_with_free_func(finding_free),
                              .machines = g_ptr_array_new()};
    name_hosts_after_files(health->series);
    for (int kind = 0; kind < REMARK_KINDS; kind++)
        health->remarks[kind] = g_ptr_array_new();
    take_notes(health, measurements->notes);
    return health;
}

void health_free(struct health *health)
{
    g_ptr_array_unref(health->findings);
    g_ptr_array_unref(health->series);
    g_ptr_array_unref(health->machines);
    for (int kind = 0; kind < REMARK_KINDS; kind++)
        g_ptr_array_unref(health->remarks[kind]);
    g_free(health);
}

struct finding *health_find(struct health *health, enum area area, const char *where, const char *symptom)
{
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){area,
                                .share = NAN,
                                .where = g_intern_string(where),
                                .symptom = g_intern_string(symptom),
                                .explanations = g_array_new(FALSE, FALSE, sizeof(struct explanation)),
                                .slow = g_ptr_array_new(),
                                .hosts = g_ptr_array_new()};
    g_ptr_array_add(health->findings, finding);
    return finding;
}

static bool ranks_after(const struct series *a, const struct series *b)
{
    return a->has_slow_host != b->has_slow_host ? a->has_slow_host : a->share > b->share;
}

void finding_add_series(struct finding *finding, struct series *series)
{
    guint place = finding->slow->len;
    while (place > 0 && ranks_after(series_at(finding->slow, place - 1), series))
        place--;
    g_ptr_array_insert(finding->slow, (int)place, series);
    finding->share = series_at(finding->slow, 0)->share;
    series->standing = finding->is_doubt ? DOUBTFUL : SICK;
}

/* A collective across nodes passes through all their NICs and through the links between their GPUs. */
bool finding_holds_back(const struct finding *finding, const struct series *series)
{
    if (finding->hosts->len == 0)
        return false;
    for (guint h = 0; h < finding->hosts->len; h++)
        if (!series_has_host(series, finding->hosts->pdata[h]))
            return false;
    const struct series *shown = series_at(finding->slow, 0);
    if (shown->product != series->product)
        return false;
    if (series_is_nccl(series) && series->reach == REACH_NETWORK)
        return shown->reach == REACH_NETWORK || shown->reach == REACH_PEERS;
    return shown->reach == series->reach && !finding->is_in_one_device;
}

void health_remark(struct health *health, enum remark_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *remark = g_intern_string(text);
    if (!g_ptr_array_find(health->remarks[kind], remark, NULL))
        g_ptr_array_add(health->remarks[kind], (char *)remark);
}

static double rank_of(const struct finding *finding)
{
    return isnan(finding->share) ? UNMEASURED_SHARE : finding->share;
}

static int worst_first(const void *a, const void *b)
{
    const struct finding *first = *(struct finding *const *)a, *second = *(struct finding *const *)b;
    return first->is_doubt != second->is_doubt ? first->is_doubt - second->is_doubt
                                               : order_of(rank_of(first), rank_of(second));
}

void health_sort(struct health *health) { g_ptr_array_sort(health->findings, worst_first); }

int health_faults(const struct health *health)
{
    int count = 0;
    for (guint i = 0; i < health->findings->len; i++)
        count += !health_finding(health, i)->is_doubt;
    return count;
}

int health_judged_series(const struct health *health)
{
    int count = 0;
    for (guint i = 0; i < health->series->len; i++)
        count += series_at(health->series, i)->standing != UNJUDGED;
    return count;
}
