#include "calibration/fit/record.h"

#include <string.h>

#include "platforms/write_element.h"

static struct element *add(struct element *parent, const char *id)
{
    struct element *child = element_new(rule_find(id), NULL, 0);
    g_ptr_array_add(parent->children, child);
    return child;
}

G_GNUC_PRINTF(3, 4) static void put(struct element *element, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_array_append_val(element->attributes, ((struct attribute){g_intern_string(name), g_intern_string(value)}));
}

/* One <set> for each part and source. */
static void set_figure(struct element *root, const char *part, enum origin origin, const char *source, const char *name,
                       const char *value)
{
    struct element *set = NULL;
    for (guint i = 0; i < root->children->len && !set; i++) {
        set = element_child(root, i);
        if (g_strcmp0(element_text(set, "part"), part) || g_strcmp0(element_text(set, "source"), source))
            set = NULL;
    }
    if (!set) {
        set = add(root, "set");
        put(set, "part", "%s", part);
        put(set, "origin", "%s", origin_names[origin]);
        put(set, "source", "%s", source);
    }
    put(set, name, "%s", value);
}

static const char *adopted_from(const struct calibration *calibration, const char *name)
{
    for (guint i = 0; i < calibration->adoptions->len; i++)
        if (g_array_index(calibration->adoptions, struct adoption, i).name == name)
            return g_array_index(calibration->adoptions, struct adoption, i).file;
    return NULL;
}

static void keep_settings(struct element *root, const struct calibration *calibration, const struct settings *settings)
{
    for (guint i = 0; i < settings->parameters->len; i++) {
        const struct parameter *given = &g_array_index(settings->parameters, struct parameter, i);
        const char *dot = strrchr(given->name, '.'), *file = adopted_from(calibration, given->name);
        if (!given->given || given->scope != SCOPE_PLATFORM)
            continue;
        if (dot) {
            g_autofree char *part = g_strndup(given->name, dot - given->name);
            set_figure(root, part, file ? ORIGIN_MEASURED : ORIGIN_ASSUMED, file ? file : "given to calibrate", dot + 1,
                       given->value);
        } else {
            struct element *param = add(root, "param");
            put(param, "name", "%s", given->name);
            put(param, "default", "%s", given->value);
        }
    }
}

static void keep_size(struct element *root, const struct settings *settings, const struct cluster *cluster)
{
    if ((settings_peek(settings, "nodes") || settings_peek(settings, "gpus")) && cluster->pools->len == 1) {
        struct element *nodes = add(root, "nodes");
        put(nodes, "type", "%s", cluster->nodes[0].type->name);
        put(nodes, "count", "%d", cluster->node_count);
    }
}

/* NCCL's figures stand in for each other, so a later catalogue must not change those that the others were fitted
 * beside. */
static bool is_held_in_file(const struct knob *knob)
{
    return knob->rule->families == OF_NCCL && !knob->rule->values && isfinite(knob->stock) && knob->stock > 0;
}

static void add_figures(struct element *root, const struct calibration *calibration, GString *parts)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < calibration->fit->figures->len; i++) {
        const struct fitted_figure *figure = calibration_figure(calibration, i);
        bool fitted = figure->verdict == FITTED;
        if (figure->verdict != UNDETERMINED)
            set_figure(root, figure->knob.part, fitted ? ORIGIN_MEASURED : ORIGIN_ASSUMED,
                       fitted ? "fitted" : "moved by the fit, which did not tell it from other figures",
                       figure->knob.field->name, figure_text(figure->knob.field, figure->value, true).text);
        else if (is_held_in_file(&figure->knob))
            set_figure(root, figure->knob.part, ORIGIN_ASSUMED, "not moved by the fit", figure->knob.field->name,
                       figure_text(figure->knob.field, figure->value, true).text);
        if (figure->verdict != UNDETERMINED && g_hash_table_add(listed, (char *)figure->knob.part))
            g_string_append_printf(parts, "%s%s", parts->len ? " " : "", figure->knob.part);
    }
}

static void add_corrections(struct element *root, const GArray *corrections)
{
    const struct adjustment *all = (const struct adjustment *)corrections->data;
    for (guint first = 0, end = 0; first < corrections->len; first = end) {
        g_autoptr(GString) factors = g_string_new(NULL);
        for (int index = 0;
             end < corrections->len && all[end].field == all[first].field && all[end].part == all[first].part; index++)
            g_string_append_printf(factors, " %.3g", all[end].index == index ? all[end++].value : 1);
        set_figure(root, all[first].part, ORIGIN_MEASURED, "a correction by size", all[first].field->name,
                   factors->str + 1);
    }
}

static void add_sources(struct element *record, const struct comparison *comparison)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (guint first = 0; first < comparison->rows->len; first++) {
        const struct measurement *row = &comparison_row(comparison, first)->measured;
        if (!g_hash_table_add(listed, (char *)row->file))
            continue;
        g_autoptr(GString) fingerprints = g_string_new(NULL);
        for (guint i = first; i < comparison->rows->len; i++)
            if (comparison_row(comparison, i)->measured.file == row->file)
                g_string_append_printf(fingerprints, " %08x",
                                       measurement_fingerprint(&comparison_row(comparison, i)->measured));
        struct errors errors = comparison_errors(comparison, true, row->file);
        struct element *source = add(record, "source");
        put(source, "file", "%s", row->file);
        put(source, "tool", "%s", row->tool);
        put(source, "rows", "%d", errors.rows);
        put(source, "median_error", "%.1f%%", 100 * errors.median);
        put(source, "worst_error", "%.1f%%", 100 * errors.worst);
        put(source, "fingerprints", "%s", fingerprints->str + 1);
    }
}

static void add_coverage(struct element *record, const struct comparison *comparison)
{
    owned(evidence) evidence = evidence_new();
    for (guint i = 0; i < comparison->rows->len; i++)
        evidence_add(evidence, &comparison_row(comparison, i)->measured, comparison_row(comparison, i)->predicted);
    for (guint i = 0; i < evidence->coverage->len; i++) {
        const struct coverage *seen = &g_array_index(evidence->coverage, struct coverage, i);
        struct element *measured = add(record, "measured");
        put(measured, "op", "%s", seen->op);
        put(measured, "family", "%s", family_names[g_bit_nth_lsf(seen->family, -1)]);
        put(measured, "nodes", "%d", seen->nodes);
        put(measured, "ranks_per_node", "%d", seen->ranks_per_node);
        put(measured, "smallest", "%.0f", seen->smallest);
        put(measured, "largest", "%.0f", seen->largest);
        put(measured, "rows", "%d", seen->rows);
        put(measured, "scatter", "%.1f%%", 100 * seen->scatter);
    }
}

static void add_rival(struct element *record, const struct rival *rival)
{
    struct element *element = add(record, "rival"), *set = NULL;
    for (guint i = 0; i < rival->adjustments->len; i++) {
        const struct adjustment *adjustment = &g_array_index(rival->adjustments, struct adjustment, i);
        if (!set || element_text(set, "part") != adjustment->part)
            put(set = add(element, "set"), "part", "%s", adjustment->part);
        put(set, adjustment->field->name, "%s", figure_text(adjustment->field, adjustment->value, true).text);
    }
}

static struct element *start_file(const struct calibration *calibration, const char *name, const char *summary,
                                  const struct settings *settings, const struct platform *platform)
{
    struct element *root = element_new(rule_find("platform"), NULL, 0);
    put(root, "name", "%s", name);
    put(root, "format", "%d", PLATFORM_FORMAT);
    put(root, "summary", "%s", summary);
    keep_settings(root, calibration, settings);
    keep_size(root, settings, platform->cluster);
    return root;
}

char *calibration_record(const struct calibration *calibration, const char *name, const struct source *source,
                         const struct settings *settings, const struct platform *platform)
{
    g_autofree char *summary =
        g_strdup_printf("%s, calibrated on %u rows", source->name, calibration->comparison->rows->len);
    owned(element) root = start_file(calibration, name, summary, settings, platform);
    g_autoptr(GString) parts = g_string_new(NULL);
    add_figures(root, calibration, parts);
    add_corrections(root, calibration->fit->corrections);
    struct element *record = add(root, "calibration");
    put(record, "parts", "%s", parts->str);
    put(record, "revision", "%d", CALIBRATION_REVISION);
    if (calibration->harness.one_process)
        put(record, "one_process", "yes");
    if (calibration->harness.iterations > 0)
        put(record, "iterations", "%d", calibration->harness.iterations);
    for (guint i = 0; i < calibration->fit->rivals->len; i++)
        add_rival(record, &g_array_index(calibration->fit->rivals, struct rival, i));
    add_sources(record, calibration->comparison);
    add_coverage(record, calibration->comparison);
    return element_write(root, source->root);
}

/* Jobs */

static struct element *add_word(struct element *record, const char *id, const char *name, const char *value)
{
    struct element *word = add(record, id);
    put(word, "name", "%s", name);
    put(word, g_str_equal(id, "seen") ? "values" : "value", "%s", value);
    return word;
}

static void add_words(struct element *record, const char *id, const struct settings *words, const char *source)
{
    for (guint i = 0; i < words->assignments->len; i++) {
        struct element *word =
            add_word(record, id, settings_assignment(words, i)->name, settings_assignment(words, i)->value);
        if (source)
            put(word, "source", "%s", source);
    }
}

/* One that the rows bear on is written even if it has not moved, as the others were fitted beside that value. */
static void add_constants(struct element *record, const struct software_fit *fit)
{
    static const char *const sources[] = {[FITTED] = "fitted",
                                          [FOLLOWED] = "moved by the fit, which did not tell it from others",
                                          [UNDETERMINED] = "not moved by the fit"};
    for (guint i = 0; i < fit->constants->len; i++) {
        const struct constant *constant = software_constant(fit, i);
        if (constant->is_felt)
            put(add_word(record, "default", constant->name,
                         quantity_literal(constant->value, constant->range.dimension, 15).text),
                "source", "%s", sources[constant->verdict]);
    }
}

static void add_runs(struct element *record, const struct run_coverage *seen)
{
    g_autoptr(GString) sizes = g_string_new(NULL);
    for (guint i = 0; i < seen->sizes->len; i++)
        g_string_append_printf(sizes, "%s%d", i ? " " : "", g_array_index(seen->sizes, int, i));
    struct element *runs = add(record, "runs");
    put(runs, "metric", "%s", seen->metric);
    put(runs, "rows", "%d", seen->rows);
    put(runs, "sizes", "%s", sizes->str);
    put(runs, "scatter", "%.3f", seen->scatter);
    put(runs, "transfers", "%.1f%%", 100 * seen->transfers);
}

static void add_software(struct element *root, const struct software_fit *fit, const struct comparison *all)
{
    const struct software *software = fit->record;
    struct element *record = add(root, "software");
    put(record, "scenario", "%s", software->scenario);
    put(record, "parts", "%s", software->parts);
    put(record, "checksum", "%s", software->checksum);
    add_words(record, "for", software->identity, NULL);
    add_words(record, "default", software->defaults, "given to calibrate");
    add_constants(record, fit);
    for (guint i = 0; i < software->coverage->len; i++)
        add_runs(record, &g_array_index(software->coverage, struct run_coverage, i));
    add_words(record, "seen", software->choices, NULL);
    owned(comparison) own = comparison_select(all, fit->places);
    add_sources(record, own);
}

char *software_record(const struct calibration *calibration, const struct source *source,
                      const struct settings *settings, const struct platform *platform)
{
    const struct job_calibration *jobs = &calibration->jobs;
    const struct comparison *rows = jobs->after ? jobs->after : jobs->before;
    g_autofree char *name =
        g_strconcat(source->name, g_str_has_suffix(source->name, "-calibrated") ? "" : "-calibrated", NULL);
    g_autofree char *summary = g_strconcat(source->name, ", with its software fitted to measured jobs", NULL);
    owned(element) root = start_file(calibration, name, summary, settings, platform);
    for (guint i = 0; i < jobs->fits->len; i++)
        add_software(root, jobs->fits->pdata[i], rows);
    return element_write(root, source->root);
}
