#include "sim/studies/calibrate.h"

#include "calibration/fit/findings.h"
#include "calibration/fit/job_findings.h"
#include "calibration/fit/record.h"
#include "models/base/notes.h"
#include "sim/studies/calibrate_jobs.h"
#include "sim/studies/experiments.h"
#include "sim/studies/job_runs.h"
#include "sim/studies/screening.h"
#include "sim/studies/subject.h"
#include "sim/studies/validate.h"

/* The log odds against a harness that the rows do not state. */
#define HARNESS_DOUBT 4.0

/* nccl-tests' default, and so many that a pipeline's filling no longer shows. */
enum { USUAL_ITERATIONS = 20, MANY_ITERATIONS = 1000 };

/* The rows as the fit reads them, and what predicts them. */
struct reading {
    const GArray *given;
    GArray *read;
    struct harness_traits harness;
    struct experiments *experiments;
};

static void read_rows(const struct reading *reading)
{
    for (guint i = 0; i < reading->given->len; i++) {
        struct measurement *row = &g_array_index(reading->read, struct measurement, i);
        *row = g_array_index(reading->given, struct measurement, i);
        measurement_assume(row, reading->harness);
    }
}

static void adjust(struct reading *reading, const GArray *adjustments)
{
    g_autoptr(GArray) figures = g_array_copy((GArray *)adjustments);
    const struct adjustment *first = &g_array_index(adjustments, struct adjustment, 0);
    if (!first->part && reading->harness.one_process != (first->value > 0)) {
        reading->harness.one_process = first->value > 0;
        read_rows(reading);
        experiments_forget_estimates(reading->experiments);
    }
    experiments_adjust(reading->experiments, first->part ? figures : g_array_remove_index(figures, 0));
}

static bool estimate_rows(void *data, const GArray *adjustments, const bool *wanted, double *seconds, GError **error)
{
    struct reading *reading = data;
    adjust(reading, adjustments);
    return experiments_estimate(reading->experiments, wanted, seconds, error);
}

static void anchor_rows(void *data, const GArray *adjustments, const bool *wanted)
{
    struct reading *reading = data;
    adjust(reading, adjustments);
    experiments_anchor(reading->experiments, wanted, NULL);
}

static struct fit *fit_reading(const struct subject *subject, const GArray *rows, int iterations, enum effort effort,
                               struct progress_span progress, GError **error)
{
    g_autoptr(GArray) read = g_array_copy((GArray *)rows);
    owned(experiments) experiments = experiments_new(subject->source, subject->settings, read);
    struct reading reading = {rows, read, {.iterations = iterations}, experiments};
    read_rows(&reading);
    return fit_figures(subject->platform->cluster, rows, (struct predictor){estimate_rows, anchor_rows, &reading},
                       effort, progress, error);
}

/* A row whose method was logged is simulated so. A copy that leaves the choice open teaches the platform to make it. */
static GArray *rows_to_fit(const GArray *given)
{
    GArray *rows = g_array_copy((GArray *)given);
    for (guint i = 0; i < given->len; i++) {
        struct measurement open = g_array_index(given, struct measurement, i);
        if (!open.collective.method_is_logged || open.nodes == 1)
            continue;
        open.collective.algorithm = open.collective.protocol = NULL;
        open.collective.channels = 0;
        g_array_append_val(rows, open);
    }
    return rows;
}

static bool leaves_repeats_open(const GArray *rows)
{
    for (guint i = 0; i < rows->len; i++)
        if (measurement_leaves_repeats_open(&g_array_index(rows, struct measurement, i)))
            return true;
    return false;
}

/* Broadcasts in a row overlap, so their mean is far shorter than one. A sketch of each reading tells which it is. */
static bool find_iterations(const struct subject *subject, const GArray *rows, int *iterations, GError **error)
{
    static const int readings[] = {0, USUAL_ITERATIONS, MANY_ITERATIONS};
    double least = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(readings) && leaves_repeats_open(rows); i++) {
        owned(fit) sketch = fit_reading(subject, rows, readings[i], SKETCH, (struct progress_span){0}, error);
        if (!sketch)
            return false;
        double cost = sketch->cost + (readings[i] > 0 ? HARNESS_DOUBT : 0);
        *iterations = cost < least ? readings[i] : *iterations;
        least = fmin(least, cost);
    }
    return true;
}

static bool fit_rows(struct calibration *calibration, const struct subject *subject, const GArray *given,
                     fit_progress *progress, GError **error)
{
    g_autoptr(GArray) rows = rows_to_fit(given);
    struct harness_traits *harness = &calibration->harness;
    if (!find_iterations(subject, rows, &harness->iterations, error) ||
        !(calibration->fit =
              fit_reading(subject, rows, harness->iterations, THOROUGH, (struct progress_span){progress, 0, 1}, error)))
        return false;
    harness->one_process = calibration->fit->one_process;
    return true;
}

static void tell_harness(struct calibration *calibration)
{
    if (calibration->harness.one_process)
        calibration_say(calibration,
                        "The small sizes on one node fit best if one process drove all its GPUs, as with nccl-tests' "
                        "-g. `validate` reads other rows likewise on this platform, and `run` does not. If it is "
                        "wrong, state it in a column gpus_per_process.");
    if (calibration->harness.iterations > 0)
        calibration_say(calibration,
                        "Broadcasts and reductions fit best as the mean of %d in a row, which overlap. `validate` "
                        "reads other rows likewise on this platform, and `run` gives the time of one. If it is wrong, "
                        "state it in a column iterations.",
                        calibration->harness.iterations);
}

static bool compare(struct calibration *calibration, const struct measurements *measurements,
                    const struct source *source, const struct settings *given, GError **error)
{
    owned(settings) settings = settings_copy(given);
    g_clear_pointer(&calibration->comparison, comparison_free);
    calibration->comparison = validate_without_rivals(measurements, source, settings, error);
    for (guint i = 0; calibration->comparison && i < calibration->comparison->rows->len; i++)
        comparison_row(calibration->comparison, i)->fitted = true;
    return calibration->comparison != NULL;
}

static struct source *write_text(struct calibration *calibration, const struct subject *subject, GError **error)
{
    g_autofree char *name = g_strconcat(subject->source->name, "-calibrated", NULL);
    g_free(calibration->text);
    calibration->text = calibration_record(calibration, name, subject->source, subject->settings, subject->platform);
    return source_parse(name, calibration->text, error);
}

/* The rows are predicted from the text, as they will be by whoever opens it; the text then records how well. */
static bool write_down(struct calibration *calibration, const struct measurements *measurements,
                       const struct subject *subject, GError **error)
{
    owned(settings) defaults = settings_new();
    owned(source) draft = write_text(calibration, subject, error);
    if (!draft || !compare(calibration, measurements, draft, defaults, error))
        return false;
    owned(source) written = write_text(calibration, subject, error);
    owned(platform) platform = written ? platform_build(written, defaults, NULL, error) : NULL;
    if (platform)
        comparison_bound(calibration->comparison, platform);
    return platform != NULL;
}

struct calibration *calibrate(struct measurements *measurements, struct settings *settings, fit_progress *progress,
                              GError **error)
{
    if (measurements->rows->len > MOST_FITTED_ROWS) {
        bad_input(error, "a calibration takes at most %d rows; leave out repeats", MOST_FITTED_ROWS);
        return NULL;
    }
    owned(calibration) calibration = calibration_new();
    if (!screen_for_calibration(measurements, settings, calibration, error))
        return NULL;
    owned(subject) subject = subject_settle(measurements, settings, TO_CALIBRATE, calibration, error);
    if (!subject || !compare(calibration, measurements, subject->source, subject->settings, error))
        return NULL;
    calibration->before = comparison_errors(calibration->comparison, true, NULL);
    if (!fit_rows(calibration, subject, measurements->rows, progress, error) ||
        !write_down(calibration, measurements, subject, error))
        return NULL;
    tell_harness(calibration);
    find_shortfalls(subject->platform->cluster, calibration);
    return g_steal_pointer(&calibration);
}

static struct calibration *without_benchmarks(const struct measurements *none)
{
    struct calibration *calibration = calibration_new();
    calibration->health = health_new(none);
    calibration->fit = fit_new(THOROUGH);
    calibration->comparison = comparison_new("");
    notes_merge(calibration->comparison->notes, none->notes);
    return calibration;
}

struct calibration *calibrate_all(const struct measurements *measurements, const struct settings *settings,
                                  struct calibration_progress progress, GError **error)
{
    g_autoptr(GArray) jobs = measurements_jobs(measurements);
    if (jobs->len > MOST_FITTED_JOBS) {
        bad_input(error, "a calibration takes at most %d times of jobs; a few dozen that differ will do",
                  MOST_FITTED_JOBS);
        return NULL;
    }
    owned(measurements) benchmarks = measurements_benchmarks(measurements);
    owned(settings) of_hardware = jobs->len ? words_for_hardware(jobs, settings) : settings_copy(settings);
    owned(calibration) calibration = benchmarks->rows->len
                                         ? calibrate(benchmarks, of_hardware, progress.of_hardware, error)
                                         : without_benchmarks(benchmarks);
    if (!calibration || (jobs->len && !calibrate_jobs(calibration, jobs, settings, progress.of_jobs, error)))
        return NULL;
    find_outdated_software(calibration);
    return g_steal_pointer(&calibration);
}
