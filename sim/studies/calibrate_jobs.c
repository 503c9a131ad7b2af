#include "sim/studies/calibrate_jobs.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>

#include "calibration/fit/job_findings.h"
#include "calibration/fit/observations.h"
#include "calibration/fit/record.h"
#include "models/base/notes.h"
#include "sim/studies/job_fit.h"
#include "sim/studies/validate_jobs.h"
#include "sim/studies/words.h"

#define MOST_SCATTER 3.0
#define MOST_MEDIANS \
    4.0 /* that the 90th percentile counts for, so that failed runs do not set it; normally it is 2.4 */

/* The platform that the file extends, with the words that become its defaults. */
struct base {
    const struct job_platform *own;
    struct settings *settings;
    struct platform *platform;
};

static void base_clear(struct base *base)
{
    g_clear_pointer(&base->platform, platform_free);
    g_clear_pointer(&base->settings, settings_free);
}

static bool all_state(const struct job_runs *runs, const struct job_platform *platform, const struct assignment *cell)
{
    for (guint i = 0; i < runs->runs->len; i++)
        if (job_run_at(runs, i)->platform == platform &&
            settings_peek(job_run_at(runs, i)->cells, cell->name) != cell->value)
            return false;
    return true;
}

/* What every row says of the platform is part of it. */
static void adopt_cells(struct calibration *calibration, const struct job_runs *runs, const struct job_run *first,
                        struct base *base)
{
    for (guint i = 0; i < first->cells->assignments->len; i++) {
        const struct assignment *cell = settings_assignment(first->cells, i);
        const struct parameter *declared = settings_parameter(base->own->declared, SCOPE_PLATFORM, cell->name);
        bool is_new =
            declared ? declared->value != cell->value : g_hash_table_contains(base->own->declared->advice, cell->name);
        if (!is_new || job_terms_parameter(first->terms, cell->name) || !all_state(runs, base->own, cell))
            continue;
        words_remove(base->settings, SCOPE_PLATFORM, cell->name);
        settings_set(base->settings, cell->name, cell->value);
        adopt(calibration, cell->name, cell->value, g_array_index(runs->rows, struct measurement, first->first).file);
    }
}

static void note_unkept(const struct settings *given, const struct job_runs *runs, const struct base *base,
                        GPtrArray *notes)
{
    for (guint i = 0; i < given->assignments->len; i++) {
        const struct assignment *word = settings_assignment(given, i);
        bool is_kept = job_terms_claim(runs->terms, word) ||
                       (g_str_equal(word->name, "gpu") && word->value == base->own->gpu) ||
                       settings_parameter(base->settings, SCOPE_PLATFORM, word->name) ||
                       g_strv_contains((const char *const[]){"platform", "nodes", "gpus", NULL}, word->name);
        if (!is_kept)
            note_once(notes, "%s=%s held for the fit, and is not kept in the platform", word->name, word->value);
    }
}

/* Without platform=, it is that of the first run. Calibrated hardware is not reshaped. */
static bool settle_base(struct calibration *calibration, const struct job_runs *runs, struct base *base, GError **error)
{
    const struct job_run *first = NULL;
    base->own = runs->platforms->home;
    for (guint i = 0; !first && i < runs->runs->len; i++) {
        const struct job_run *run = job_run_at(runs, i);
        if (comparison_row(calibration->jobs.before, run->first)->failure)
            continue;
        base->own = base->own ? base->own : run->platform;
        first = run->platform == base->own ? run : NULL;
    }
    INVARIANT(base->own);
    base->settings = settings_copy(runs->platforms->words);
    if (first && !base->own->is_calibrated)
        adopt_cells(calibration, runs, first, base);
    return (base->platform = platform_build(base->own->source, base->settings, NULL, error));
}

static struct run_coverage *coverage_of_metric(struct software *record, const char *metric)
{
    for (guint i = 0; i < record->coverage->len; i++)
        if (g_array_index(record->coverage, struct run_coverage, i).metric == metric)
            return &g_array_index(record->coverage, struct run_coverage, i);
    struct run_coverage seen = {metric, .sizes = g_array_new(FALSE, FALSE, sizeof(int))};
    return &g_array_index(g_array_append_val(record->coverage, seen), struct run_coverage, record->coverage->len - 1);
}

static void add_size(GArray *sizes, int size)
{
    guint at = 0;
    while (at < sizes->len && g_array_index(sizes, int, at) < size)
        at++;
    if (at == sizes->len || g_array_index(sizes, int, at) != size)
        g_array_insert_val(sizes, at, size);
}

/* A row that has no time without its run counts with the fit's own error. */
static double scatter_of(const struct job_calibration *jobs, const struct software_fit *fit, const char *metric)
{
    g_autofree double *misses = g_new(double, fit->places->len);
    size_t count = 0;
    for (guint i = 0; i < fit->places->len; i++) {
        guint place = g_array_index(fit->places, guint, i);
        const struct compared_row *row = comparison_row(jobs->left_out, place);
        row = row->failure ? comparison_row(jobs->after, place) : row;
        if (row->measured.job.metric == metric && !row->failure)
            misses[count++] = fabs(log1p(row_miss(row)));
    }
    gsl_sort(misses, 1, count);
    return fmin(gsl_stats_quantile_from_sorted_data(misses, 1, count, 0.9),
                fmin(MOST_SCATTER, MOST_MEDIANS * gsl_stats_median_from_sorted_data(misses, 1, count)));
}

static void record_coverage(const struct job_calibration *jobs, const struct job_software *software,
                            const struct job_trial *trials)
{
    struct software *record = software->fit->record;
    for (guint m = 0; m < software->members->len; m++) {
        const struct job_trial *trial = &trials[g_array_index(software->members, guint, m)];
        for (guint i = 0; trial->status == 0 && i < trial->run->count; i++) {
            struct run_coverage *seen = coverage_of_metric(record, trial->rows[i].measured.job.metric);
            seen->rows++;
            seen->transfers = fmax(seen->transfers, trial->transfers);
            add_size(seen->sizes, trial->rows[i].measured.job.workers);
        }
    }
    for (guint i = 0; i < record->coverage->len; i++) {
        struct run_coverage *seen = &g_array_index(record->coverage, struct run_coverage, i);
        seen->scatter = scatter_of(jobs, software->fit, seen->metric);
    }
}

static struct comparison *mark_fitted(struct comparison *comparison, bool fitted)
{
    for (guint i = 0; comparison && i < comparison->rows->len; i++)
        comparison_row(comparison, i)->fitted = fitted && !comparison_row(comparison, i)->failure;
    return comparison;
}

/* The rows are predicted from the text, as they will be by whoever opens it; the text then records how well. */
static bool write_down(struct calibration *calibration, const struct job_runs *runs, const GArray *groups,
                       const struct base *base, GError **error)
{
    struct job_calibration *jobs = &calibration->jobs;
    g_autofree char *text = software_record(calibration, base->own->source, base->settings, base->platform);
    owned(source) draft = source_parse("the calibrated platform", text, error);
    g_autofree struct job_trial *trials = g_new0(struct job_trial, runs->runs->len);
    if (!draft || !(jobs->after = mark_fitted(compare_jobs(runs, draft, trials, NULL, error), true)))
        return false;
    for (guint i = 0; i < jobs->after->rows->len; i++) {
        struct compared_row *row = comparison_row(jobs->after, i);
        row->interval[0] = row->interval[1] = 0; /* the draft had no coverage to give one from */
        row->fitted &= comparison_row(jobs->before, i)->fitted;
    }
    for (guint i = 0; i < groups->len; i++)
        record_coverage(jobs, &g_array_index(groups, struct job_software, i), trials);
    g_free(calibration->text);
    calibration->text = software_record(calibration, base->own->source, base->settings, base->platform);
    return true;
}

/* Those that the hardware's calibration has made its defaults are not given again, but for the size. */
static struct settings *words_left(const GArray *rows, const struct settings *given)
{
    owned(settings) of_hardware = words_for_hardware(rows, given);
    struct settings *words = settings_copy(given);
    for (guint i = 0; i < of_hardware->assignments->len; i++) {
        const struct assignment *word = settings_assignment(of_hardware, i);
        if (!settings_name_is_reserved(word->name))
            settings_set(words, assignment_name(word), NULL);
    }
    return words;
}

bool calibrate_jobs(struct calibration *calibration, const GArray *rows, const struct settings *given,
                    trial_progress *progress, GError **error)
{
    struct job_calibration *jobs = &calibration->jobs;
    owned(settings) words = calibration->text ? words_left(rows, given) : settings_copy(given);
    jobs->grouped_by = words_remove(words, SCOPE_RUN, "leave_out");
    owned(job_runs) runs = job_runs_new(rows, words, calibration->text, error);
    if (!runs)
        return false;
    g_autofree struct job_trial *trials = g_new0(struct job_trial, runs->runs->len);
    if (!(jobs->before = mark_fitted(compare_jobs(runs, NULL, trials, progress, error), true)))
        return false;
    jobs->left_out = comparison_new(jobs->before->platform);
    g_array_append_vals(jobs->left_out->rows, jobs->before->rows->data, jobs->before->rows->len);
    mark_fitted(jobs->left_out, false);

    __attribute__((cleanup(base_clear))) struct base base = {0};
    g_autoptr(GArray) groups = job_software_sort(runs, trials, words, calibration, error);
    bool fine = groups && settle_base(calibration, runs, &base, error);
    for (guint i = 0; fine && i < groups->len; i++)
        fine = job_fit(&g_array_index(groups, struct job_software, i), runs, jobs, progress, error);
    if (!fine || !write_down(calibration, runs, groups, &base, error))
        return false;
    note_unkept(words, runs, &base, jobs->before->notes);
    notes_merge(calibration->comparison->notes, jobs->before->notes);
    find_job_shortfalls(calibration);
    return true;
}
