#include "calibration/fit/job_findings.h"

#include "platforms/source.h"

#define AT_BOUND 0.005 /* in the logarithm */
#define OUTLIER 1.5    /* a factor on the time */

enum { MOST_LISTED = 5 };

static void find_bounds(struct calibration *calibration, const struct software_fit *fit)
{
    bool is_felt = false;
    for (guint i = 0; i < fit->constants->len; i++) {
        const struct constant *constant = software_constant(fit, i);
        struct fit_range range = constant->range;
        is_felt |= constant->is_felt;
        double bound = constant->value * constant->value < range.least * range.most ? range.least : range.most;
        if (constant->verdict != UNDETERMINED && fabs(log(constant->value / bound)) < AT_BOUND)
            calibration_say(calibration,
                            "%s is at its bound of %s, so the runs want more than it can give. Check that the platform "
                            "and the columns describe them.",
                            constant->name, quantity_text(bound, range.dimension).text);
    }
    if (!is_felt)
        calibration_say(calibration,
                        "No constant of %s was fitted, as the runs bear on none that is open; they only set its "
                        "intervals. A scenario marks one with `fit` in its parameter.",
                        software_title(fit->record));
}

static void find_outliers(struct calibration *calibration, const struct comparison *after)
{
    g_autoptr(GString) places = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < after->rows->len; i++) {
        const struct compared_row *row = comparison_row(after, i);
        if (row->failure || fabs(log1p(row_miss(row))) < log(OUTLIER) || ++count > MOST_LISTED)
            continue;
        g_string_append_printf(places, "%s%s:%d (%.3g)", count > 1 ? ", " : "", row->measured.file, row->measured.line,
                               row->measured.seconds / row->predicted);
    }
    if (2 * count > comparison_errors(after, true, NULL).rows)
        calibration_say(
            calibration,
            "The fit misses most of the measured times by a factor of %g or more, so do not trust it. Check "
            "that the platform, the software and the columns describe these runs. With measured over "
            "predicted time: %s%s.",
            OUTLIER, places->str, count > MOST_LISTED ? ", and others" : "");
    else if (count > 0)
        calibration_say(calibration,
                        "The fit misses %d measured time%s by a factor of %g or more, and gives such outliers little "
                        "weight. With measured over predicted time: %s%s.",
                        count, count > 1 ? "s" : "", OUTLIER, places->str, count > MOST_LISTED ? ", and others" : "");
}

void find_job_shortfalls(struct calibration *calibration)
{
    for (guint i = 0; i < calibration->jobs.fits->len; i++)
        find_bounds(calibration, calibration->jobs.fits->pdata[i]);
    find_outliers(calibration, calibration->jobs.after);
}

void find_outdated_software(struct calibration *calibration)
{
    owned(source) written = source_parse("the calibrated platform", calibration->text, NULL);
    for (guint i = 0; written && i < written->software->len; i++) {
        const struct software *software = written->software->pdata[i];
        if (software->predates_hardware && software->coverage->len > 0)
            calibration_say(calibration,
                            "The constants of %s are kept, but were fitted before this hardware was, and may have made "
                            "up for its errors. Their intervals are wide until you calibrate on those runs again.",
                            software_title(software));
    }
}
