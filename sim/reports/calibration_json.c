#include "sim/reports/calibration.h"

static json_t *errors_json(struct errors errors)
{
    if (errors.rows == 0)
        return json_null();
    return json_pack("{si so so so}", "rows", errors.rows, "median", json_figure(errors.median), "p90",
                     json_figure(errors.p90), "worst", json_figure(errors.worst));
}

static json_t *words_json(const struct settings *words)
{
    json_t *object = json_object();
    for (guint i = 0; i < words->assignments->len; i++)
        json_object_set_new(object, settings_assignment(words, i)->name,
                            json_text(settings_assignment(words, i)->value));
    return object;
}

/* One that could not run has neither a time nor a size. */
static void add_job(json_t *entry, const struct compared_row *row)
{
    json_object_update_new(
        entry, json_pack("{ss si}", "column", row->measured.job.column, "workers", row->measured.job.workers));
    if (row->failure)
        json_object_update_new(entry, json_pack("{sn sn sn sn sn so}", "predicted_s", "interval_s", "nodes",
                                                "ranks_per_node", "workers", "error", json_text(row->failure)));
}

static json_t *row_json(const struct compared_row *row)
{
    const struct measurement *measured = &row->measured;
    g_autofree char *setting = measurement_setting(measured);
    json_t *entry =
        json_pack("{so si so so si si so si sf sf sb}", "file", json_text(measured->file), "line", measured->line, "op",
                  json_text(measured->op), "setting", json_text(setting), "nodes", measured->nodes, "ranks_per_node",
                  measured->ranks_per_node, "bytes", json_figure(measured->bytes), "count", measured->count,
                  "measured_s", measured->seconds, "predicted_s", row->predicted, "fitted", row->fitted);
    if (row->algorithm)
        json_object_update_new(entry, json_pack("{ss ss?}", "algorithm", row->algorithm, "protocol", row->protocol));
    if (measurement_is_job(measured))
        add_job(entry, row);
    if (row->interval[1] == 0)
        return entry;
    json_t *doubts = json_object();
    for (int d = 0; d < DOUBT_COUNT; d++)
        if (row->doubts[d] > 0)
            json_object_set_new(doubts, doubt_widths[d].name, json_real(row->doubts[d]));
    json_object_update_new(entry,
                           json_pack("{s[ff] so}", "interval_s", row->interval[0], row->interval[1], "doubts", doubts));
    return entry;
}

json_t *comparison_json(const struct comparison *comparison)
{
    json_t *report = json_report("validate"), *rows = json_array();
    for (guint i = 0; i < comparison->rows->len; i++)
        json_array_append_new(rows, row_json(comparison_row(comparison, i)));
    json_object_update_new(report, json_pack("{so so so so so}", "platform", json_text(comparison->platform), "error",
                                             errors_json(comparison_errors(comparison, false, NULL)), "fitted_error",
                                             errors_json(comparison_errors(comparison, true, NULL)), "notes",
                                             json_texts(comparison->notes), "rows", rows));
    return report;
}

static json_t *value_json(const struct field *field, double value)
{
    return field->type == FIELD_CHOICE ? json_string(field->choices[(int)value]) : json_figure(value);
}

static const char *const verdicts[] = {[FITTED] = "fitted", [FOLLOWED] = "moved", [UNDETERMINED] = "stock"};

static json_t *job_errors_json(struct job_errors errors)
{
    return json_pack("{so so so}", "stock_error", errors_json(errors.before), "fitted_error", errors_json(errors.after),
                     "left_out_error", errors_json(errors.left_out));
}

static json_t *fits_without_json(const struct software_fit *fit)
{
    json_t *fits = json_object();
    for (guint i = 0; i < fit->fits_without->len; i++) {
        const struct fit_without *without = &g_array_index(fit->fits_without, struct fit_without, i);
        json_object_set_new(fits, without->group, json_text(without->words));
    }
    return fits;
}

static json_t *software_json(const struct calibration *calibration, const struct software_fit *fit)
{
    json_t *constants = json_array(),
           *entry = json_pack("{so so so}", "scenario", json_text(fit->record->scenario), "for",
                              words_json(fit->record->identity), "given", words_json(fit->record->defaults));
    for (guint i = 0; i < fit->constants->len; i++) {
        const struct constant *constant = software_constant(fit, i);
        json_array_append_new(constants, json_pack("{ss so so ss sb}", "name", constant->name, "value",
                                                   json_figure(constant->value), "stock", json_figure(constant->was),
                                                   "status", verdicts[constant->verdict], "felt", constant->is_felt));
    }
    json_object_update_new(entry, json_pack("{so so}", "constants", constants, "without", fits_without_json(fit)));
    json_object_update_new(entry, job_errors_json(calibration_job_errors(calibration, fit)));
    return entry;
}

/* Without benchmarks, the report's own errors are the jobs'. */
static void add_jobs(json_t *report, const struct calibration *calibration)
{
    json_t *software = json_array();
    for (guint i = 0; i < calibration->jobs.fits->len; i++)
        json_array_append_new(software, software_json(calibration, calibration->jobs.fits->pdata[i]));
    json_object_update_new(report, json_pack("{so so}", "software", software, "cannot_run",
                                             take_texts(comparison_failures(calibration->jobs.before))));
    if (calibration->before.rows == 0) {
        json_object_update_new(report, job_errors_json(calibration_job_errors(calibration, NULL)));
        json_object_set_new(report, "healthy", json_null());
    }
}

json_t *calibration_json(const struct calibration *calibration, const char *path)
{
    json_t *report = json_report("calibrate"), *figures = json_array(), *stated = json_object();
    for (guint i = 0; i < calibration->fit->figures->len; i++) {
        const struct fitted_figure *figure = calibration_figure(calibration, i);
        const struct knob *knob = &figure->knob;
        json_array_append_new(figures, json_pack("{so ss so so ss so}", "part", json_text(knob->part), "figure",
                                                 knob->field->name, "value", value_json(knob->field, figure->value),
                                                 "stock", value_json(knob->field, knob->stock), "status",
                                                 verdicts[figure->verdict], "advice", json_text(figure->advice)));
    }
    for (guint i = 0; i < calibration->adoptions->len; i++) {
        const struct adoption *adoption = &g_array_index(calibration->adoptions, struct adoption, i);
        json_object_set_new(stated, adoption->name, json_text(adoption->value));
    }
    json_object_update_new(report,
                           json_pack("{so so so so so so so}", "output", json_text(path), "stock_error",
                                     errors_json(calibration->before), "fitted_error",
                                     errors_json(comparison_errors(calibration->comparison, true, NULL)), "findings",
                                     take_texts(calibration_findings(calibration)), "stated", stated, "figures",
                                     figures, "notes", json_texts(calibration->comparison->notes)));
    json_object_update_new(report, json_pack("{sb so so}", "healthy", health_faults(calibration->health) == 0,
                                             "methods", take_texts(calibration_methods(calibration)), "corrections",
                                             take_texts(calibration_corrections(calibration))));
    add_jobs(report, calibration);
    return report;
}
