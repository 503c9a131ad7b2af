#include "sim/studies/job_fit.h"

#include <string.h>

#include "sim/studies/words.h"

enum { PROBE_DIGITS = 12 };

struct probing {
    const struct job_software *software;
    const struct job_runs *runs;
    trial_progress *progress;
};

static const struct job_run *member_run(const struct probing *probing, guint member)
{
    return job_run_at(probing->runs, g_array_index(probing->software->members, guint, member));
}

static struct settings *constants_as_words(const struct job_software *software, guint member, const double *values)
{
    struct settings *words = settings_new();
    for (guint k = 0; k < software->fit->constants->len; k++) {
        const struct constant *constant = software_constant(software->fit, k);
        if (job_software_is_open(software, member, constant->name))
            settings_set(words, constant->name,
                         quantity_literal(values[k], constant->range.dimension, PROBE_DIGITS).text);
    }
    return words;
}

static void clear_trial(void *data)
{
    struct job_trial *trial = data;
    settings_free((struct settings *)trial->constants);
    g_free(trial->rows);
}

/* A trial for each run that the probe wants a row of, and for each where its times go. */
static void add_trials(const struct probing *probing, const struct probe *probe, GArray *trials, GPtrArray *targets)
{
    for (guint m = 0, row = 0; m < probing->software->members->len; row += member_run(probing, m++)->count) {
        const struct job_run *run = member_run(probing, m);
        if (!memchr(probe->wanted + row, true, run->count))
            continue;
        struct job_trial trial = {run, constants_as_words(probing->software, m, probe->values),
                                  .rows = g_new(struct compared_row, run->count)};
        g_array_append_val(trials, trial);
        g_ptr_array_add(targets, probe->seconds + row);
    }
}

static bool run_probes(void *data, const struct probe *probes, int count, GError **error)
{
    const struct probing *probing = data;
    g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(struct job_trial));
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    g_array_set_clear_func(trials, clear_trial);
    for (int i = 0; i < count; i++)
        add_trials(probing, &probes[i], trials, targets);
    if (!job_trials_run(probing->runs, (struct job_trial *)trials->data, (int)trials->len, probing->progress, error))
        return false;
    for (guint t = 0; t < trials->len; t++) {
        const struct job_trial *trial = &g_array_index(trials, struct job_trial, t);
        for (guint i = 0; i < trial->run->count; i++)
            ((double *)targets->pdata[t])[i] = trial->status ? NAN : trial->rows[i].predicted;
    }
    return true;
}

static bool *open_reach(const struct probing *probing)
{
    const struct software_fit *fit = probing->software->fit;
    bool *reach = g_new0(bool, (size_t)fit->constants->len * fit->places->len), *next = reach;
    for (guint k = 0; k < fit->constants->len; k++)
        for (guint m = 0; m < probing->software->members->len; m++)
            for (guint i = 0; i < member_run(probing, m)->count; i++)
                *next++ = job_software_is_open(probing->software, m, software_constant(fit, k)->name);
    return reach;
}

/* Each row's cell in that column. The caller owns the array. */
static const char **groups_of(const GArray *rows, const char *column, GError **error)
{
    g_autofree const char **groups = g_new(const char *, rows->len);
    g_autoptr(GHashTable) different = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < rows->len; i++) {
        const struct measurement *row = &g_array_index(rows, struct measurement, i);
        owned(settings) cells = words_from_lines(row->job.cells);
        groups[i] = settings_peek(cells, column);
        g_hash_table_add(different, (char *)groups[i]);
        if (groups[i] && g_hash_table_size(different) <= MOST_GROUPS)
            continue;
        bad_input(error, "%s:%d: leave_out=%s needs a value in that column in every row, and at most %d different ones",
                  row->file, row->line, column, MOST_GROUPS);
        return NULL;
    }
    return g_steal_pointer(&groups);
}

bool job_fit(const struct job_software *software, const struct job_runs *runs, const struct job_calibration *jobs,
             trial_progress *progress, GError **error)
{
    const struct software_fit *fit = software->fit;
    struct probing probing = {software, runs, progress};
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct measurement));
    for (guint i = 0; i < fit->places->len; i++)
        g_array_append_val(rows, comparison_row(jobs->left_out, g_array_index(fit->places, guint, i))->measured);
    g_autofree const char **groups = jobs->grouped_by ? groups_of(rows, jobs->grouped_by, error) : NULL;
    g_autofree bool *reach = open_reach(&probing);
    g_autofree double *seconds = g_new0(double, rows->len);
    if ((jobs->grouped_by && !groups) ||
        !constants_fit(fit->constants, rows, reach, (struct prober){run_probes, &probing},
                       (struct leaving_out){groups, seconds, fit->fits_without}, error))
        return false;
    for (guint i = 0; i < fit->places->len; i++) {
        struct compared_row *row = comparison_row(jobs->left_out, g_array_index(fit->places, guint, i));
        row->predicted = seconds[i];
        row->failure = isnan(seconds[i]) ? "there is no fit without it" : NULL;
    }
    return true;
}
