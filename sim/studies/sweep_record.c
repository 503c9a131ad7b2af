#include "sim/studies/sweep_record.h"

#define IN_RESULT(member) offsetof(struct result, member)
#define IN_METRIC(member) offsetof(struct metric, member)

/* Stored records hold these, and the values of enum cause, dimension and scope, by position: add only at the end. */
static const size_t result_figures[] = {
    IN_RESULT(seconds),
    IN_RESULT(joules),
    IN_RESULT(idle_watts),
    IN_RESULT(interval[0]),
    IN_RESULT(interval[1]),
    IN_RESULT(compute),
    IN_RESULT(communication),
    IN_RESULT(waiting),
    IN_RESULT(gpu_memory),
    IN_RESULT(assumed_share),
    IN_RESULT(gpu_ranks),
    IN_RESULT(computing_gpus),
    IN_RESULT(sharing.others_share),
    IN_RESULT(sharing.own_watts),
    IN_RESULT(sharing.others_watts),
};

static const size_t metric_figures[] = {
    IN_METRIC(value),         IN_METRIC(count),       IN_METRIC(least),       IN_METRIC(p50),
    IN_METRIC(p90),           IN_METRIC(p99),         IN_METRIC(p999),        IN_METRIC(most),
    IN_METRIC(time_exponent), IN_METRIC(interval[0]), IN_METRIC(interval[1]),
};

static GVariant *pack_text(const char *text) { return g_variant_new_take_string(g_utf8_make_valid(text, -1)); }
static GVariant *pack_text_or_null(const char *text)
{
    return g_variant_new_maybe(G_VARIANT_TYPE_STRING, text ? pack_text(text) : NULL);
}

static GVariant *pack_figures(const void *object, const size_t *offsets, size_t count)
{
    g_autoptr(GVariantBuilder) figures = g_variant_builder_new(G_VARIANT_TYPE("ad"));
    for (size_t i = 0; i < count; i++)
        g_variant_builder_add(figures, "d", G_STRUCT_MEMBER(double, object, offsets[i]));
    return g_variant_builder_end(figures);
}

/* An earlier release's record has fewer. */
static void unpack_figures(GVariantIter *figures, void *object, const size_t *offsets, size_t count)
{
    for (size_t i = 0; i < MIN(count, g_variant_iter_n_children(figures)); i++)
        g_variant_iter_next(figures, "d", G_STRUCT_MEMBER_P(object, offsets[i]));
}

static GVariant *pack_critical_path(const struct result *result)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE_DOUBLE, result->critical_path, CAUSE_COUNT, sizeof(double));
}

static GVariant *pack_result(const struct result *result)
{
    g_autoptr(GVariantBuilder) settings = g_variant_builder_new(G_VARIANT_TYPE("a(ssbu)"));
    g_autoptr(GVariantBuilder) metrics = g_variant_builder_new(G_VARIANT_TYPE("a(sumsmsad)"));
    g_autoptr(GVariantBuilder) notes = g_variant_builder_new(G_VARIANT_TYPE("as"));
    for (guint i = 0; i < result->settings->len; i++) {
        const struct setting *setting = &g_array_index(result->settings, struct setting, i);
        g_variant_builder_add(settings, "(@s@sbu)", pack_text(setting->name), pack_text(setting->value), setting->given,
                              setting->scope);
    }
    for (guint i = 0; i < result->metrics->len; i++) {
        const struct metric *metric = &g_array_index(result->metrics, struct metric, i);
        g_variant_builder_add(metrics, "(@su@ms@ms@ad)", pack_text(metric->name), metric->dimension,
                              pack_text_or_null(metric->unit), pack_text_or_null(metric->text),
                              pack_figures(metric, metric_figures, G_N_ELEMENTS(metric_figures)));
    }
    for (guint i = 0; i < result->notes->len; i++)
        g_variant_builder_add_value(notes, pack_text(result->notes->pdata[i]));
    return g_variant_new("(@s@s(iii)@ad@ada(ssbu)a(sumsmsad)as)", pack_text(result->scenario),
                         pack_text(result->platform), result->nodes, result->gpus, result->ranks,
                         pack_figures(result, result_figures, G_N_ELEMENTS(result_figures)), pack_critical_path(result),
                         settings, metrics, notes);
}

static struct result *unpack_result(GVariant *packed)
{
    struct result *result = result_new();
    g_autoptr(GVariantIter) figures = NULL, path = NULL, settings = NULL, metrics = NULL, notes = NULL;
    const char *name = NULL, *text = NULL, *unit = NULL;
    g_variant_get(packed, "(&s&s(iii)adada(ssbu)a(sumsmsad)as)", &name, &text, &result->nodes, &result->gpus,
                  &result->ranks, &figures, &path, &settings, &metrics, &notes);
    result->scenario = g_intern_string(name);
    result->platform = g_intern_string(text);
    unpack_figures(figures, result, result_figures, G_N_ELEMENTS(result_figures));
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        g_variant_iter_next(path, "d", &result->critical_path[cause]);

    gboolean given = false;
    guint32 kind = 0;
    while (g_variant_iter_loop(settings, "(&s&sbu)", &name, &text, &given, &kind)) {
        struct setting setting = {
            .name = g_intern_string(name), .value = g_intern_string(text), .given = given, .scope = kind};
        g_array_append_val(result->settings, setting);
    }
    for (GVariantIter *own = NULL; g_variant_iter_loop(metrics, "(&sum&sm&sad)", &name, &kind, &unit, &text, &own);) {
        struct metric metric = {.name = g_intern_string(name),
                                .dimension = kind,
                                .unit = g_intern_string(unit),
                                .text = g_intern_string(text)};
        unpack_figures(own, &metric, metric_figures, G_N_ELEMENTS(metric_figures));
        g_array_append_val(result->metrics, metric);
    }
    while (g_variant_iter_loop(notes, "&s", &text))
        result_note(result, "%s", text);
    return result;
}

GVariant *record_new(const struct result *result, const GError *failure)
{
    int status = 0;
    if (!result)
        status = failure->domain == RACKCAST_ERROR ? failure->code : ERROR_BAD_INPUT;
    return g_variant_ref_sink(g_variant_new("(i@sm@" RESULT_TYPE ")", status, pack_text(result ? "" : failure->message),
                                            result ? pack_result(result) : NULL));
}

struct result *record_result(GVariant *record, GError **failure)
{
    int status = 0;
    const char *message = NULL;
    g_autoptr(GVariant) packed = NULL;
    g_variant_get(record, "(i&sm*)", &status, &message, &packed);
    if (!packed)
        g_set_error_literal(failure, RACKCAST_ERROR, status, message);
    return packed ? unpack_result(packed) : NULL;
}
