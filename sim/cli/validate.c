#include "sim/studies/validate.h"
#include "sim/cli/outputs.h"
#include "sim/cli/progress.h"
#include "sim/reports/calibration.h"
#include "sim/reports/html.h"

static void show_progress(int done, int jobs) { progress_show("%d of %d jobs", done, jobs); }

static const struct flag flags[] = {JSON_FLAG, HTML_FLAG, {0}};

static bool run(const struct invocation *invocation, GError **error)
{
    owned(measurements) measurements = measurements_open(invocation->words, error);
    owned(comparison) comparison =
        measurements ? validate_all(measurements, invocation->settings, show_progress, error) : NULL;
    const char *html = invocation_flag(invocation, "html");
    if (!comparison || (html && !save_text(html, comparison_html(comparison), error)))
        return false;
    return invocation_flag(invocation, "json") ? print_json(comparison_json(comparison), error)
                                               : print_text(comparison_text(comparison), error);
}

const struct command validate_command = {
    .name = "validate",
    .usage = "FILE... [name=value ...]",
    .summary = "predicted beside measured",
    .least_words = 1,
    .most_words = G_MAXINT,
    .flags = flags,
    .run = run,
};
