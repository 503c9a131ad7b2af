#include "sim/studies/fitted_software.h"

static void suggest_words(const struct settings *words, bool withdrawn, struct settings *settings)
{
    for (guint i = 0; i < words->assignments->len; i++) {
        const struct assignment *word = settings_assignment(words, i);
        g_autofree char *name = g_strconcat(scope_prefixes[SCOPE_SCENARIO], word->name, NULL);
        settings_suggest(settings, name, withdrawn || !*word->value ? NULL : word->value, false);
    }
}

static void suggest_all(const struct software *software, bool withdrawn, struct settings *settings)
{
    if (!software)
        return;
    suggest_words(software->defaults, withdrawn, settings);
    suggest_words(software->identity, withdrawn, settings);
}

static const char *titles_of(const GPtrArray *all, const char *scenario)
{
    g_autoptr(GString) titles = g_string_new(NULL);
    for (guint i = 0; i < all->len; i++)
        if (((const struct software *)all->pdata[i])->scenario == scenario)
            g_string_append_printf(titles, "%s%s", titles->len ? " and " : "", software_title(all->pdata[i]));
    return titles->len ? g_intern_string(titles->str) : NULL;
}

struct fitted_software fitted_software_suggest(const struct source *source, const struct workload *workload,
                                               struct settings *settings)
{
    struct fitted_software fitted = {.checksum = workload->checksum};
    if (!source)
        return fitted;
    const char *titles = titles_of(source->software, workload->name);
    for (guint i = 0; i < source->software->len; i++)
        if (software_suits(source->software->pdata[i], workload->name, settings))
            fitted.software = source->software->pdata[i];
    fitted.others = fitted.software ? NULL : titles;
    suggest_all(fitted.software, false, settings);
    return fitted;
}

void fitted_software_withdraw(const struct fitted_software *fitted, struct settings *settings)
{
    suggest_all(fitted->software, true, settings);
}

/* Why the runs no longer vouch for the constants, or NULL. The caller owns it. */
static char *staleness(const struct fitted_software *fitted, const struct cluster *cluster)
{
    const struct software *software = fitted->software;
    const char *departure = software_departure(software, cluster);
    if (software->predates_hardware)
        return g_strdup("the hardware has been calibrated since; calibrate on those runs again");
    if (software->checksum && software->checksum != fitted->checksum)
        return g_strdup("the scenario has changed since; calibrate on those runs again");
    return departure ? g_strdup_printf("those did not run on %s as this run has it", departure) : NULL;
}

const char *fitted_software_note(const struct fitted_software *fitted, const struct cluster *cluster)
{
    const struct software *software = fitted->software;
    g_autofree char *stale = software ? staleness(fitted, cluster) : NULL, *note = NULL;
    if (fitted->others)
        note = g_strdup_printf("The platform has constants for %s, and this run of other software uses none of them.",
                               fitted->others);
    else if (software && software->coverage->len == 0)
        note = g_strdup_printf("The platform gives the defaults of %s.", software_title(software));
    else if (software)
        note = g_strdup_printf("The platform was calibrated on %d run%s of %s%s%s.", software_rows(software),
                               software_rows(software) > 1 ? "s" : "", software_title(software),
                               stale ? ". The interval is wide, as " : "", stale ? stale : "");
    return g_intern_string(note);
}

bool fitted_software_interval(const struct fitted_software *fitted, const struct platform *platform,
                              const struct result *result, const char *metric, double value, double interval[2])
{
    if (!fitted->software || fitted->software->coverage->len == 0)
        return false;
    g_autofree char *stale = staleness(fitted, platform->cluster);
    interval_of_fitted_run(platform->cluster, platform->evidence,
                           (struct fitted_run){fitted->software, stale != NULL, platform->is_exact}, result, metric,
                           value, interval);
    return true;
}

bool fitted_software_covers(const struct fitted_software *fitted, const char *metric)
{
    for (guint i = 0; fitted->software && i < fitted->software->coverage->len; i++)
        if (g_strcmp0(g_array_index(fitted->software->coverage, struct run_coverage, i).metric, metric) == 0)
            return true;
    return false;
}
