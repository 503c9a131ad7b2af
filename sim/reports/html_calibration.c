#include "sim/reports/calibration.h"
#include "sim/reports/html.h"
#include "sim/reports/html_page.h"

char *comparison_html(const struct comparison *comparison)
{
    json_t *extra = json_pack("{so}", "inside", json_figure(comparison_errors(comparison, false, NULL).inside));
    return page_html("validate", comparison_text(comparison), comparison_json(comparison), extra);
}

static json_t *software_texts(const struct software_fit *fit)
{
    json_t *values = json_array();
    for (guint i = 0; i < fit->constants->len; i++) {
        const struct constant *constant = software_constant(fit, i);
        json_array_append_new(values, json_pack("{ss ss}", "value",
                                                quantity_text(constant->value, constant->range.dimension).text, "stock",
                                                quantity_text(constant->was, constant->range.dimension).text));
    }
    return json_pack("{so so so}", "title", json_text(software_title(fit->record)), "values", values, "gaps",
                     take_texts(software_gaps(fit)));
}

static json_t *all_rows_json(const struct calibration *calibration)
{
    owned(comparison) all = comparison_new(calibration->comparison->platform);
    g_array_append_vals(all->rows, calibration->comparison->rows->data, calibration->comparison->rows->len);
    if (calibration->jobs.after)
        g_array_append_vals(all->rows, calibration->jobs.after->rows->data, calibration->jobs.after->rows->len);
    return comparison_json(all);
}

char *calibration_html(const struct calibration *calibration, const char *path)
{
    json_t *gaps = take_texts(calibration_gaps(calibration)), *values = json_array();
    for (guint i = 0; i < calibration->fit->figures->len; i++) {
        const struct fitted_figure *figure = calibration_figure(calibration, i);
        const struct field *field = figure->knob.field;
        json_array_append_new(values,
                              json_pack("{ss ss ss}", "value", figure_text(field, figure->value, false).text, "stock",
                                        figure_text(field, figure->knob.stock, false).text, "help", field->help));
    }
    json_t *software = json_array();
    for (guint i = 0; i < calibration->jobs.fits->len; i++)
        json_array_append_new(software, software_texts(calibration->jobs.fits->pdata[i]));
    json_t *extra = json_pack("{so so so so}", "comparison", all_rows_json(calibration), "gaps", gaps, "texts", values,
                              "software", software);
    return page_html("calibrate", calibration_text(calibration, path), calibration_json(calibration, path), extra);
}
