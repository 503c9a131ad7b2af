#include "calibration/fit/calibration.h"

struct software_fit *software_fit_new(struct software *record)
{
    struct software_fit *fit = g_new(struct software_fit, 1);
    *fit = (struct software_fit){record, g_array_new(FALSE, FALSE, sizeof(struct constant)), "",
                                 g_array_new(FALSE, FALSE, sizeof(guint)),
                                 g_array_new(FALSE, FALSE, sizeof(struct fit_without))};
    return fit;
}

static void software_fit_free(void *data)
{
    struct software_fit *fit = data;
    software_free(fit->record);
    g_array_unref(fit->constants);
    g_array_unref(fit->places);
    g_array_unref(fit->fits_without);
    g_free(fit);
}

struct calibration *calibration_new(void)
{
    struct calibration *calibration = g_new0(struct calibration, 1);
    calibration->adoptions = g_array_new(FALSE, FALSE, sizeof(struct adoption));
    calibration->findings = g_ptr_array_new_with_free_func(g_free);
    calibration->jobs.fits = g_ptr_array_new_with_free_func(software_fit_free);
    return calibration;
}

void calibration_free(struct calibration *calibration)
{
    g_array_unref(calibration->adoptions);
    g_clear_pointer(&calibration->health, health_free);
    g_clear_pointer(&calibration->fit, fit_free);
    g_clear_pointer(&calibration->comparison, comparison_free);
    g_ptr_array_unref(calibration->jobs.fits);
    g_clear_pointer(&calibration->jobs.before, comparison_free);
    g_clear_pointer(&calibration->jobs.after, comparison_free);
    g_clear_pointer(&calibration->jobs.left_out, comparison_free);
    g_ptr_array_unref(calibration->findings);
    g_free(calibration->text);
    g_free(calibration);
}

struct quantity_text figure_text(const struct field *field, double value, bool literal)
{
    struct quantity_text text;
    if (field->type == FIELD_CHOICE || isinf(value))
        g_strlcpy(text.text, isinf(value) ? "unlimited" : field->choices[(int)value], sizeof text.text);
    else
        text = literal ? quantity_literal(value, field->dimension, 6) : quantity_text(value, field->dimension);
    return text;
}

void calibration_say(struct calibration *calibration, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(calibration->findings, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}
