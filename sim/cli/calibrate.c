#include "sim/studies/calibrate.h"
#include "models/base/text_file.h"
#include "sim/cli/outputs.h"
#include "sim/cli/progress.h"
#include "sim/reports/calibration.h"
#include "sim/reports/html.h"
#include "sim/studies/validate.h"

static void show_progress(double done) { progress_show("fitting: %.0f %%", 100 * done); }
static void show_trials(int done, int trials) { progress_show("fitting: %d of this round's %d runs", done, trials); }

static const struct flag flags[] = {OUTPUT_FLAG("the calibrated platform"), JSON_FLAG, HTML_FLAG, {0}};

static bool run(const struct invocation *invocation, GError **error)
{
    const char *path = invocation_flag(invocation, "output");
    if (!path)
        return bad_input(error, "say where the calibrated platform goes, as with -o cluster.xml");
    owned(measurements) measurements = measurements_open(invocation->words, error);
    if (!measurements)
        return false;
    owned(calibration) calibration = calibrate_all(measurements, invocation->settings,
                                                   (struct calibration_progress){show_progress, show_trials}, error);
    if (!calibration || !text_file_write(path, calibration->text, error))
        return false;
    const char *html = invocation_flag(invocation, "html");
    if (html && !save_text(html, calibration_html(calibration, path), error))
        return false;
    return invocation_flag(invocation, "json") ? print_json(calibration_json(calibration, path), error)
                                               : print_text(calibration_text(calibration, path), error);
}

static bool explain(const struct invocation *invocation G_GNUC_UNUSED, GString *text, GError **error G_GNUC_UNUSED)
{
    g_string_append(text, "\nGive any mix of\n"
                          "  benchmarks  nccl-tests, perftest, OSU, nvbandwidth, the probe or CSV, for the hardware\n"
                          "  jobs        CSV with step_s, or FILE:scenario=my.lua with time_s, for the software\n"
                          "\nThe platform's and the scenarios' parameters become the file's defaults. With jobs, also\n"
                          "  leave_out=  a column, by whose values runs are left out together to test the fit\n");
    return true;
}

const struct command calibrate_command = {
    .name = "calibrate",
    .usage = "FILE... [name=value ...] -o OUT.xml",
    .summary = "fit a platform to measurements",
    .least_words = 1,
    .most_words = G_MAXINT,
    .flags = flags,
    .run = run,
    .explain = explain,
};
