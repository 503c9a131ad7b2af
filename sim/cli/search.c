#include "sim/reports/search.h"

#include "platforms/prices/open_site.h"
#include "sim/cli/outputs.h"
#include "sim/cli/simgrid_flag.h"
#include "sim/cli/study.h"
#include "sim/reports/html.h"

static const struct flag flags[] = {
    JSON_FLAG,
    HTML_FLAG,
    {"csv", "FILE", "write every design as CSV", .writes = true},
    {"goal", "WHAT", "the least of cost, power, time or latency, cost-per-run or cost-per-million"},
    {"all", NULL, "simulate every design, even beyond the limits, and list all"},
    {"as-given", NULL, "do not try the layouts that the scenario offers"},
    STUDY_FLAGS,
    CFG_FLAG,
    {0},
};

static bool check_site_is_fixed(const struct settings *settings, GError **error)
{
    for (guint i = 0; i < settings->assignments->len; i++) {
        const struct assignment *given = settings_assignment(settings, i);
        if (given->prefix == SCOPE_RUN && site_takes(given->name) && strchr(given->value, ',') &&
            !g_file_test(given->value, G_FILE_TEST_EXISTS))
            return bad_input(
                error, "%s belongs to the site, which is the same for all designs; give one value, without commas",
                given->name);
    }
    return true;
}

static bool check_answered(const struct search *search, GError **error)
{
    if (search->recommended)
        return true;
    if (search->frontier->len > 0) {
        const struct design *design = search->frontier->pdata[0];
        if (design_priced(design) && design_powered(design))
            return bad_input(error, "no design is recommended, as the scenario does not report %s",
                             search->goal == GOAL_TIME ? "its latency" : "the metric work with a unit");
        if (!design_powered(design) && (design_priced(design) || isinf(search->site->budget.amount)))
            return bad_input(error,
                             "no design is recommended, as those that fit lack a power figure; state busy_power or "
                             "power for '%s'",
                             design->unpowered[0]);
        return bad_input(error,
                         "no design is recommended, as those that fit have unpriced parts; add '%s' to prices=FILE",
                         design->unpriced[0]);
    }
    if (!sweep_check_any_ran(search->sweep, error))
        return false;
    g_autofree char *complaints = g_strjoinv("; ", search->nearest_miss->complaints);
    return cannot_finish(error, "no design fits. Of the nearest: %s", complaints);
}

static bool run(const struct invocation *invocation, GError **error)
{
    if (!check_site_is_fixed(invocation->settings, error))
        return false;
    owned(site_terms) site = site_open(invocation->settings, error);
    owned(sweep) sweep = site ? study_open(invocation, false, error) : NULL;
    int goal = GOAL_FROM_LIMITS;
    if (!sweep || !read_choice_flag(invocation, "goal", goal_names(sweep), &goal, error))
        return false;
    bool everything = invocation_flag(invocation, "all");
    struct search_options options = {goal, everything, .as_given = invocation_flag(invocation, "as-given")};
    owned(search) search = search_run(sweep, site, options, error);
    study_finish(sweep);
    const char *csv = invocation_flag(invocation, "csv"), *html = invocation_flag(invocation, "html");
    return search &&
           print_text(invocation_flag(invocation, "json") ? json_finish(search_json(search, invocation->settings))
                                                          : search_text(search, invocation->settings, everything),
                      error) &&
           (!csv || save_text(csv, search_csv(search), error)) &&
           (!html || save_text(html, search_html(search, invocation->settings, everything), error)) &&
           check_answered(search, error);
}

const struct command search_command = {
    .name = "search",
    .usage = "SCENARIO name=a,b,c ...",
    .summary = "the best designs within limits",
    .least_words = 1,
    .most_words = 1,
    .flags = flags,
    .run = run,
    .explain = explain_site,
};
