#include "sim/studies/job_trials.h"

#include <string.h>

#include "models/base/pool.h"
#include "sim/studies/predict.h"
#include "sim/studies/words.h"

/* The share of transfers; parts, ignored cells and a note; and the rows. A child has its parent's interned strings at
 * the same addresses, and puts no other in a row. */
#define REPLY_TYPE "(d^ay^ay^ay@ay)"

struct batch {
    const struct job_runs *runs;
    struct job_trial *trials;
    trial_progress *progress;
};

/* Marks the cells that nothing has taken as taken, and lists them. */
static const char *excuse_cells(const struct job_run *run, struct settings *settings)
{
    const char *ignored = "";
    for (guint i = 0; i < settings->assignments->len; i++) {
        struct assignment *word = settings_assignment(settings, i);
        if (!word->taken && !word->suggested && word->prefix == SCOPE_RUN && settings_peek(run->cells, word->name)) {
            word->taken = true;
            ignored = list_with_words(ignored, word->name);
        }
    }
    return ignored;
}

/* "time", a metric, which stands for its mean, or a metric and one of its percentiles. *source is the metric. */
static bool find_seconds(const struct result *result, const char *name, double *seconds, const struct metric **source,
                         GError **error)
{
    static const char *const parts[] = {"mean", "p50", "p90", "p99", "p999", NULL};
    const char *dot = strrchr(name, '.');
    int part = dot ? choose("part", dot + 1, parts, NULL) : -1;
    g_autofree char *whole = part < 0 ? g_strdup(name) : g_strndup(name, dot - name);
    const struct metric *metric = *source = g_str_equal(name, "time") ? NULL : result_metric(result, whole);
    if (g_str_equal(name, "time"))
        *seconds = result->seconds;
    else if (metric && metric->dimension == DURATION && !metric->text && (part < 1 || metric->count > 0))
        *seconds = (double[]){metric->value, metric->p50, metric->p90, metric->p99, metric->p999}[MAX(part, 0)];
    else
        return bad_input(error, "the run reports no time '%s', which the scenario's `measured` names", name);
    return *seconds > 0 ||
           cannot_finish(error, "the scenario's '%s' is 0, and cannot be held against a measurement", name);
}

/* A percentile is as doubtful as its metric's mean, unless runs have measured that percentile. */
static void bound_row(const struct prediction *prediction, const struct result *result, const struct metric *metric,
                      struct compared_row *row)
{
    const char *name = row->measured.job.metric;
    if (metric_has_own_interval(metric) &&
        (g_str_equal(name, metric->name) || !fitted_software_covers(&prediction->fitted, name))) {
        for (int end = 0; end < 2; end++)
            row->interval[end] = metric->interval[end] * (row->predicted / metric->value);
        return;
    }
    const struct evidence *evidence = prediction->platform->evidence;
    bool has_own = fitted_software_interval(&prediction->fitted, prediction->platform, result, name, row->predicted,
                                            row->interval);
    /* Only the time's interval covers the hardware's rivals. */
    struct interval by_time = result_interval(result, row->predicted);
    if (interval_exists(by_time) && (!has_own || (evidence && evidence->rivals->len > 0))) {
        row->interval[0] = by_time.low;
        row->interval[1] = by_time.high;
    }
}

static bool fill_row(const struct prediction *prediction, const struct result *result, struct compared_row *row,
                     GError **error)
{
    struct measurement *measured = &row->measured;
    const struct software *software = prediction->fitted.software;
    const struct job *job = &tenant_at(prediction->tenants, 0)->job;
    measured->nodes = job->nodes;
    measured->ranks_per_node = (job->count + job->nodes - 1) / job->nodes;
    measured->job.workers = result_workers(result);
    row->fitted =
        software && g_hash_table_contains(software->fingerprints, GUINT_TO_POINTER(measurement_fingerprint(measured)));
    const struct metric *metric = NULL;
    if (!find_seconds(result, measured->job.metric, &row->predicted, &metric, error))
        return false;
    bound_row(prediction, result, metric, row);
    return true;
}

static GBytes *make_reply(const struct job_trial *trial, const struct prediction *prediction,
                          const struct result *result, const char *ignored)
{
    const struct cluster *cluster = prediction->platform->cluster;
    const char *note = fitted_software_note(&prediction->fitted, cluster);
    GVariant *rows =
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, trial->rows, trial->run->count * sizeof *trial->rows, 1);
    g_autoptr(GVariant) reply = g_variant_ref_sink(
        g_variant_new(REPLY_TYPE, transfer_share(result), software_parts(cluster), ignored, note ? note : "", rows));
    return g_variant_get_data_as_bytes(reply);
}

static GBytes *run_trial(int index, void *data, GError **error)
{
    const struct batch *batch = data;
    const struct job_trial *trial = &batch->trials[index];
    const struct job_run *run = trial->run;
    if (run->fault) {
        g_propagate_error(error, g_error_copy(run->fault));
        return NULL;
    }
    owned(settings) settings = words_joined(run->words, trial->constants);
    g_autoptr(GArray) none = trial->constants ? g_array_new(FALSE, FALSE, sizeof(struct adjustment)) : NULL;
    struct premises premises = {none, run->platform->source,
                                trial->software ? trial->software : job_run_software(batch->runs, run)};
    owned(prediction) prediction = prediction_open_under(run->terms->scenario, settings, premises, error);
    const char *ignored = prediction ? excuse_cells(run, settings) : NULL;
    owned(result) result =
        prediction && settings_check_taken(settings, error) ? prediction_run(prediction, NULL, error) : NULL;
    for (guint i = 0; result && i < run->count; i++)
        if (!fill_row(prediction, result, &trial->rows[i], error))
            return NULL;
    return result ? make_reply(trial, prediction, result, ignored) : NULL;
}

static void take_reply(struct job_trial *trial, GBytes *output)
{
    g_autoptr(GVariant) reply =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(dayayayay)"), output, TRUE));
    g_autoptr(GVariant) rows = NULL;
    g_autofree char *parts = NULL, *ignored = NULL, *note = NULL;
    g_variant_get(reply, REPLY_TYPE, &trial->transfers, &parts, &ignored, &note, &rows);
    trial->parts = g_intern_string(parts);
    trial->ignored = g_intern_string(ignored);
    trial->note = g_intern_string(note);
    memcpy(trial->rows, g_variant_get_data(rows), trial->run->count * sizeof *trial->rows);
}

static bool collect_trial(int index, GBytes *output, const GError *failure, void *data, GError **error G_GNUC_UNUSED)
{
    struct job_trial *trial = &((const struct batch *)data)->trials[index];
    if (!failure) {
        take_reply(trial, output);
        return true;
    }
    trial->status = failure->domain == RACKCAST_ERROR ? failure->code : ERROR_CANNOT_FINISH;
    for (guint i = 0; i < trial->run->count; i++)
        trial->rows[i].failure = g_intern_string(failure->message);
    return true;
}

static void show_progress(int done, int trials, void *data) { ((const struct batch *)data)->progress(done, trials); }

bool job_trials_run(const struct job_runs *runs, struct job_trial *trials, int count, trial_progress *progress,
                    GError **error)
{
    for (const struct job_trial *trial = trials; trial < trials + count; trial++)
        for (guint i = 0; i < trial->run->count; i++)
            trial->rows[i] =
                (struct compared_row){g_array_index(runs->rows, struct measurement, trial->run->first + i)};
    struct batch batch = {runs, trials, progress};
    return count == 0 || pool_run(&(struct fork_pool){count, .work = run_trial, .collect = collect_trial,
                                                      .progress = progress ? show_progress : NULL, .data = &batch},
                                  error);
}
