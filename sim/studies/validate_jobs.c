#include "sim/studies/validate_jobs.h"

#include "models/base/notes.h"
#include "models/results/software.h"

enum { MOST_CAUSES = 5 };

static bool refuse_all(const struct comparison *comparison, int status, GError **error)
{
    g_autoptr(GHashTable) told = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) causes = g_string_new(NULL);
    for (guint i = 0; i < comparison->rows->len && g_hash_table_size(told) < MOST_CAUSES; i++) {
        const struct compared_row *row = comparison_row(comparison, i);
        if (g_hash_table_add(told, (char *)row->failure))
            g_string_append_printf(causes, "\n  %s:%d: %s", row->measured.file, row->measured.line, row->failure);
    }
    g_set_error(error, RACKCAST_ERROR, status, "none of the jobs can run:%s", causes->str);
    return false;
}

static void note_ignored(const struct job_trial *trials, guint count, GPtrArray *notes)
{
    for (guint first = 0, end = 0; first < count; first = end) {
        const char *file = trials[first].rows->measured.file, *ignored = "";
        for (; end < count && trials[end].rows->measured.file == file; end++)
            ignored = list_with_words(ignored, trials[end].ignored);
        g_autoptr(GString) names = g_string_new(ignored);
        g_string_replace(names, " ", ", ", 0);
        if (*ignored)
            note_once(notes, "%s: ignored the columns that are no parameter: %s", file, names->str);
    }
}

static const char *platforms_of(const struct job_runs *runs)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < runs->runs->len; i++) {
        const struct job_platform *platform = job_run_at(runs, i)->platform;
        if (platform && g_hash_table_add(named, (char *)platform->source->name))
            g_string_append_printf(names, "%s%s", names->len ? " and " : "", platform->source->name);
    }
    return g_intern_string(names->str);
}

struct comparison *compare_jobs(const struct job_runs *runs, const struct source *software, struct job_trial *trials,
                                trial_progress *progress, GError **error)
{
    owned(comparison) comparison = comparison_new(platforms_of(runs));
    guint count = runs->runs->len, failed = 0;
    g_array_set_size(comparison->rows, runs->rows->len);
    for (guint i = 0; i < count; i++)
        trials[i] = (struct job_trial){job_run_at(runs, i), .software = software,
                                       .rows = comparison_row(comparison, job_run_at(runs, i)->first)};
    if (!job_trials_run(runs, trials, (int)count, progress, error))
        return NULL;
    notes_merge(comparison->notes, runs->notes);
    note_ignored(trials, count, comparison->notes);
    for (guint i = 0; i < count; i++)
        failed += trials[i].status != 0;
    return failed < count || refuse_all(comparison, trials->status, error) ? g_steal_pointer(&comparison) : NULL;
}

struct comparison *validate_jobs(const GArray *rows, const struct settings *given, trial_progress *progress,
                                 GError **error)
{
    owned(job_runs) runs = job_runs_new(rows, given, NULL, error);
    if (!runs)
        return NULL;
    g_autofree struct job_trial *trials = g_new0(struct job_trial, runs->runs->len);
    struct comparison *comparison = compare_jobs(runs, NULL, trials, progress, error);
    for (guint i = 0; comparison && i < runs->runs->len; i++)
        if (trials[i].note && *trials[i].note)
            note_once(comparison->notes, "%s", trials[i].note);
    return comparison;
}
