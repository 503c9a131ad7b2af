#include "sim/reports/calibration.h"
#include "sim/reports/table.h"

#define TIME(seconds) quantity_text(seconds, DURATION).text

char *measurement_setting(const struct measurement *row)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (measurement_is_job(row)) {
        g_string_append_printf(text, "%s%s", *row->job.label ? ", " : "", row->job.label);
        if (row->job.workers > 0)
            g_string_append_printf(text, ", %d ranks", row->job.workers);
    } else if (row->experiment == EXPERIMENT_COLLECTIVE) {
        g_string_append_printf(text, ", %d x %d ranks", row->nodes, row->ranks_per_node);
        if (row->collective.algorithm)
            g_string_append_printf(text, ", %s", row->collective.algorithm);
        if (row->collective.protocol)
            g_string_append_printf(text, ", %s", row->collective.protocol);
    } else if (measurement_families(row) & OF_MESSAGES) {
        g_string_append_printf(text, ", %s, %s", verb_names[row->message.verb], memory_names[row->message.source]);
        if (row->ranks_per_node > 1)
            g_string_append_printf(text, ", %d pairs", row->ranks_per_node);
        if (row->message.senders)
            g_string_append_printf(text, ", %d senders", row->message.senders);
        if (row->message.peer > 1)
            g_string_append_printf(text, ", to node%d", row->message.peer);
        g_string_append(text, row->both_ways ? ", both ways" : "");
    } else if (row->kernel.flops > 0 || row->experiment == EXPERIMENT_GEMM) {
        g_string_append_printf(text, ", %s", precision_names[row->kernel.precision]);
    } else if (row->count > 1) {
        g_string_append_printf(text, ", %d %s", row->count,
                               row->experiment == EXPERIMENT_OVERLAP ? "chunks" : "queued");
    }
    return g_strdup(text->len ? text->str + 2 : "");
}

static char *size_of(const struct measurement *row)
{
    if (row->experiment == EXPERIMENT_GEMM)
        return g_strdup_printf("%.0fx%.0fx%.0f", row->kernel.m, row->kernel.n, row->kernel.k);
    return g_strdup(row->bytes > 0 ? quantity_text(row->bytes, BYTES).text : "");
}

static bool has_intervals(const struct comparison *comparison)
{
    for (guint i = 0; i < comparison->rows->len; i++)
        if (comparison_row(comparison, i)->interval[1] > 0)
            return true;
    return false;
}

static void write_file(const struct comparison *comparison, guint *next, GString *text)
{
    const char *file = comparison_row(comparison, *next)->measured.file;
    owned(table) table = table_new("llrrrrl");
    table_row(table, "op\t\tsize\tmeasured\tpredicted\terror");
    for (; *next < comparison->rows->len && comparison_row(comparison, *next)->measured.file == file; ++*next) {
        const struct compared_row *row = comparison_row(comparison, *next);
        g_autofree char *setting = measurement_setting(&row->measured), *size = size_of(&row->measured);
        table_row(table, "%s\t%s\t%s\t%s\t%s\t%+.1f %%%s", row->measured.op, setting, size, TIME(row->measured.seconds),
                  TIME(row->predicted), 100 * row_miss(row), row->fitted ? "\tfitted" : "");
    }
    table_write(table, file, text);
}

static void add_job(struct table *table, const struct compared_row *row)
{
    const struct measurement *measured = &row->measured;
    g_autoptr(GString) cells = g_string_new(NULL);
    g_autofree char *setting = measurement_setting(measured);
    if (row->failure)
        g_string_append(cells, "cannot run");
    else
        g_string_printf(cells, "%s\t%+.1f %%", TIME(row->predicted), 100 * row_miss(row));
    if (row->interval[1] > 0)
        g_string_append_printf(cells, "\t%s to %s", TIME(row->interval[0]), TIME(row->interval[1]));
    table_row(table, "%d\t%s\t%s\t%s\t%s%s", measured->line, setting, measured->job.column, TIME(measured->seconds),
              cells->str, row->fitted ? "\tfitted" : "");
}

static void write_jobs(const struct comparison *comparison, guint *next, GString *text)
{
    const struct measurement *first = &comparison_row(comparison, *next)->measured;
    g_autofree char *title = g_strdup_printf("%s, runs of %s", first->file, first->op);
    owned(table) table = table_new("rllrrrll");
    table_row(table, "line\t\t\tmeasured\tpredicted\terror%s", has_intervals(comparison) ? "\t90 % interval" : "");
    for (; *next < comparison->rows->len; ++*next) {
        const struct compared_row *row = comparison_row(comparison, *next);
        if (row->measured.file != first->file || row->measured.op != first->op)
            break;
        add_job(table, row);
    }
    table_write(table, title, text);
}

static void add_errors(struct table *table, const char *title, struct errors errors)
{
    if (errors.rows > 0)
        table_row(table, "%s\t%d\t%.1f %%\t%.1f %%\t%.1f %%", title, errors.rows, 100 * errors.median, 100 * errors.p90,
                  100 * errors.worst);
}

static struct table *errors_table(void)
{
    struct table *table = table_new("lrrrr");
    table_row(table, "\trows\tmedian\t90th percentile\tworst");
    return table;
}

static void write_paragraphs(const GPtrArray *paragraphs, const char *title, GString *text)
{
    if (paragraphs->len > 0)
        g_string_append_printf(text, "\n%s\n", title);
    for (guint i = 0; i < paragraphs->len; i++)
        text_paragraph(text, 2, paragraphs->pdata[i]);
}

char *comparison_text(const struct comparison *comparison)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Predicted on %s, beside measured\n", comparison->platform);
    for (guint next = 0; next < comparison->rows->len;)
        (measurement_is_job(&comparison_row(comparison, next)->measured) ? write_jobs : write_file)(comparison, &next,
                                                                                                    text);
    g_autoptr(GPtrArray) failures = comparison_failures(comparison);
    write_paragraphs(failures, "Cannot run, and so left out of the errors", text);
    write_paragraphs(comparison->notes, "Notes", text);
    struct errors fresh = comparison_errors(comparison, false, NULL);
    owned(table) table = errors_table();
    add_errors(table, "not used in a fit", fresh);
    add_errors(table, "fitted, so no test of accuracy", comparison_errors(comparison, true, NULL));
    table_write(table, "Error in time", text);
    if (fresh.rows > 0 && has_intervals(comparison))
        g_string_append_printf(text, "\nThe 90 %% intervals hold %.0f %% of the rows that were not fitted.\n",
                               100 * fresh.inside);
    return g_string_free(text, FALSE);
}

static void write_figures(const struct calibration *calibration, GString *text)
{
    owned(table) stated = table_new("lll");
    owned(table) fitted = table_new("lrl");
    for (guint i = 0; i < calibration->adoptions->len; i++) {
        const struct adoption *adoption = &g_array_index(calibration->adoptions, struct adoption, i);
        table_row(stated, "%s\t%s\t%s", adoption->name, adoption->value, adoption->file);
    }
    table_write(stated, "Stated in the files", text);
    for (guint i = 0; i < calibration->fit->figures->len; i++) {
        const struct fitted_figure *figure = calibration_figure(calibration, i);
        const struct knob *knob = &figure->knob;
        if (figure->verdict == FITTED)
            table_row(fitted, "%s.%s\t%s\twas %s", knob->part, knob->field->name,
                      figure_text(knob->field, figure->value, false).text,
                      figure_text(knob->field, knob->stock, false).text);
    }
    table_write(fitted, "Fitted", text);
}

static void write_software(const struct calibration *calibration, const struct software_fit *fit, GString *text)
{
    struct job_errors errors = calibration_job_errors(calibration, fit);
    g_autofree char *of_errors = g_strdup_printf("Error on the runs of %s", software_title(fit->record)),
                    *of_constants = g_strdup_printf("Constants of %s", software_title(fit->record));
    owned(table) table = errors_table();
    add_errors(table, "before", errors.before);
    add_errors(table, "after, so no test of accuracy", errors.after);
    g_autofree char *left_out =
        g_strdup_printf("each %s left out", calibration->jobs.grouped_by ? calibration->jobs.grouped_by : "run");
    add_errors(table, left_out, errors.left_out);
    table_write(table, of_errors, text);
    text_paragraph(text, 2,
                   errors.left_out.rows > 0
                       ? "That holds for runs like these. For larger ones, validate on some."
                       : "The runs are too few to leave one out. For accuracy, validate on others.");
    owned(table) constants = table_new("lrll");
    bool has_moved = false;
    for (guint i = 0; i < fit->constants->len; i++) {
        const struct constant *constant = software_constant(fit, i);
        enum dimension dimension = constant->range.dimension;
        has_moved |= constant->verdict != UNDETERMINED;
        if (constant->verdict != UNDETERMINED)
            table_row(constants, "%s\t%s\twas %s\t%s", constant->name, quantity_text(constant->value, dimension).text,
                      quantity_text(constant->was, dimension).text, constant->verdict == FITTED ? "fitted" : "moved");
    }
    table_write(constants, of_constants, text);
    g_autoptr(GPtrArray) gaps = software_gaps(fit);
    if (!has_moved && gaps->len > 0)
        g_string_append_printf(text, "\n%s\n", of_constants);
    for (guint i = 0; i < gaps->len; i++)
        text_paragraph(text, 2, gaps->pdata[i]);
}

char *calibration_text(const struct calibration *calibration, const char *path)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Wrote %s; use it with platform=%s\n", path, path);
    owned(table) table = errors_table();
    add_errors(table, "before", calibration->before);
    add_errors(table, "after", comparison_errors(calibration->comparison, true, NULL));
    if (calibration->before.rows > 0)
        table_write(table, "Error on the fitted rows; for accuracy, validate on others", text);
    g_autoptr(GPtrArray) findings = calibration_findings(calibration), methods = calibration_methods(calibration),
                         corrections = calibration_corrections(calibration), gaps = calibration_gaps(calibration);
    write_paragraphs(findings, "Look into this", text);
    write_figures(calibration, text);
    write_paragraphs(methods, "Methods", text);
    write_paragraphs(corrections, "Corrections by size", text);
    write_paragraphs(gaps, "Not determined by these rows", text);
    for (guint i = 0; i < calibration->jobs.fits->len; i++)
        write_software(calibration, calibration->jobs.fits->pdata[i], text);
    g_autoptr(GPtrArray) failures = comparison_failures(calibration->jobs.before);
    write_paragraphs(failures, "Cannot run, and so left out of the fit", text);
    write_paragraphs(calibration->comparison->notes, "Notes", text);
    return g_string_free(text, FALSE);
}
