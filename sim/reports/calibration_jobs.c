/* What the text, the JSON and the page of a calibration all say of jobs. */
#include "sim/reports/calibration.h"

static struct errors errors_of(const struct comparison *all, const struct software_fit *fit, bool fitted)
{
    owned(comparison) own = all && fit ? comparison_select(all, fit->places) : NULL;
    return all ? comparison_errors(own ? own : all, fitted, NULL) : (struct errors){0};
}

struct job_errors calibration_job_errors(const struct calibration *calibration, const struct software_fit *fit)
{
    const struct job_calibration *jobs = &calibration->jobs;
    return (struct job_errors){errors_of(jobs->before, fit, true), errors_of(jobs->after, fit, true),
                               errors_of(jobs->left_out, fit, false)};
}

static void add_list(GPtrArray *paragraphs, const char *start, const char *names)
{
    g_autoptr(GString) list = g_string_new(names);
    g_string_replace(list, " ", ", ", 0);
    if (*names)
        g_ptr_array_add(paragraphs, g_strdup_printf("%s: %s.", start, list->str));
}

GPtrArray *software_gaps(const struct software_fit *fit)
{
    const char *loose = "", *unfelt = "";
    for (guint i = 0; i < fit->constants->len; i++) {
        const struct constant *constant = software_constant(fit, i);
        if (!constant->is_felt)
            unfelt = list_with_words(unfelt, constant->name);
        else if (constant->verdict != FITTED)
            loose = list_with_words(loose, constant->name);
    }
    GPtrArray *paragraphs = g_ptr_array_new_with_free_func(g_free);
    add_list(paragraphs, "Not determined, as these runs do not tell them apart or hardly feel them", loose);
    add_list(paragraphs, "Left alone, as no run bears on them", unfelt);
    add_list(paragraphs, "Held as given", fit->held);
    return paragraphs;
}

GPtrArray *comparison_failures(const struct comparison *comparison)
{
    GPtrArray *paragraphs = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; comparison && i < comparison->rows->len; i++) {
        const struct compared_row *row = comparison_row(comparison, i);
        if (row->failure && (i == 0 || !measurements_share_run(&row->measured, &row[-1].measured)))
            g_ptr_array_add(paragraphs,
                            g_strdup_printf("%s:%d: %s", row->measured.file, row->measured.line, row->failure));
    }
    return paragraphs;
}
