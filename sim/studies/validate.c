#include "sim/studies/validate.h"

#include <string.h>

#include "calibration/readers/readers.h"
#include "models/base/notes.h"
#include "models/results/intervals.h"
#include "sim/studies/experiments.h"
#include "sim/studies/job_table.h"
#include "sim/studies/subject.h"
#include "sim/studies/validate_jobs.h"

void refuse_no_rows(const struct measurements *measurements, GError **error)
{
    g_autoptr(GString) reasons = g_string_new(NULL);
    for (guint i = 0; i < measurements->notes->len; i++)
        g_string_append_printf(reasons, "\n  %s", (char *)measurements->notes->pdata[i]);
    bad_input(error, "no row can be used%s%s", reasons->len ? ":" : "", reasons->str);
}

static bool read_file(struct measurements *into, const char *argument, GError **error)
{
    if (job_table_recognise(argument))
        return job_table_read(into, argument, error);
    g_autoptr(GError) fault = NULL;
    if (measurements_read(into, argument, &fault))
        return true;
    if (job_table_lacks_scenario(argument))
        return bad_input(error, "%s. If its rows are runs of a scenario, name that: FILE:scenario=my.lua",
                         fault->message);
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

struct measurements *measurements_open(const GPtrArray *arguments, GError **error)
{
    owned(measurements) measurements = measurements_new();
    for (guint i = 0; i < arguments->len; i++) {
        if (!read_file(measurements, arguments->pdata[i], error))
            return NULL;
        if (measurements->rows->len > MOST_COMPARED_ROWS) {
            bad_input(error, "the files hold more than %d rows; give fewer", MOST_COMPARED_ROWS);
            return NULL;
        }
    }
    if (measurements->rows->len > 0)
        return g_steal_pointer(&measurements);
    refuse_no_rows(measurements, error);
    return NULL;
}

static void *copy_note(const void *note, void *unused G_GNUC_UNUSED) { return g_strdup(note); }

void comparison_bound(struct comparison *comparison, const struct platform *platform)
{
    for (guint i = 0; i < comparison->rows->len; i++) {
        struct compared_row *row = comparison_row(comparison, i);
        row->fitted = platform->evidence && evidence_has_row(platform->evidence, &row->measured);
        if (!platform->is_exact)
            interval_of_row(platform->cluster, platform->evidence, row);
    }
}

/* Predicts the rows again under each other explanation of the calibration's own. */
static bool cover_rivals(struct comparison *comparison, const GPtrArray *rivals, const struct source *source,
                         const struct settings *settings, const GArray *rows, GError **error)
{
    g_autoptr(GArray) unwidened = g_array_copy(comparison->rows);
    g_autofree struct timing *timings = g_new(struct timing, rows->len);
    for (guint r = 0; r < rivals->len; r++) {
        owned(experiments) experiments = experiments_new(source, settings, rows);
        experiments_adjust(experiments, rivals->pdata[r]);
        if (!experiments_run(experiments, NULL, timings, error))
            return false;
        for (guint i = 0; i < rows->len; i++) {
            const struct compared_row *own = &g_array_index(unwidened, struct compared_row, i);
            interval_cover(comparison_row(comparison, i)->interval, own->interval, own->predicted, timings[i].seconds);
        }
    }
    return true;
}

static struct comparison *compare(const struct measurements *measurements, const struct source *source,
                                  struct settings *settings, bool with_rivals, GError **error)
{
    owned(platform) platform = platform_build(source, settings, NULL, error);
    if (!platform || !settings_check_taken(settings, error))
        return NULL;
    const struct evidence *evidence = platform->evidence;
    g_autoptr(GArray) rows = g_array_copy(measurements->rows);
    for (guint i = 0; evidence && i < rows->len; i++)
        measurement_assume(&g_array_index(rows, struct measurement, i), evidence->harness);
    owned(experiments) experiments = experiments_new(source, settings, rows);
    g_autofree struct timing *timings = g_new(struct timing, rows->len);
    if (!experiments_run(experiments, NULL, timings, error))
        return NULL;

    owned(comparison) comparison = comparison_new(platform->name);
    for (guint i = 0; i < rows->len; i++)
        g_array_append_val(comparison->rows,
                           ((struct compared_row){g_array_index(rows, struct measurement, i), timings[i].seconds,
                                                  .algorithm = timings[i].algorithm, .protocol = timings[i].protocol}));
    comparison_bound(comparison, platform);
    g_ptr_array_extend(comparison->notes, measurements->notes, copy_note, NULL);
    if (with_rivals && evidence && !cover_rivals(comparison, evidence->rivals, source, settings, rows, error))
        return NULL;
    return g_steal_pointer(&comparison);
}

struct comparison *validate(const struct measurements *measurements, const struct source *source,
                            struct settings *settings, GError **error)
{
    return compare(measurements, source, settings, true, error);
}

struct comparison *validate_without_rivals(const struct measurements *measurements, const struct source *source,
                                           struct settings *settings, GError **error)
{
    return compare(measurements, source, settings, false, error);
}

static struct comparison *validate_machine(const struct measurements *measurements, struct settings *given,
                                           GError **error)
{
    owned(calibration) stated = calibration_new();
    owned(subject) subject = subject_settle(measurements, given, TO_VALIDATE, stated, error);
    owned(settings) settings = subject ? settings_copy(subject->settings) : NULL;
    struct comparison *comparison = subject ? validate(measurements, subject->source, settings, error) : NULL;
    if (!comparison)
        return NULL;
    g_ptr_array_extend(comparison->notes, stated->findings, copy_note, NULL);
    for (guint i = 0; i < stated->adoptions->len; i++) {
        const struct adoption *adoption = &g_array_index(stated->adoptions, struct adoption, i);
        g_ptr_array_add(comparison->notes, g_strdup_printf("%s: took %s=%s from the file", adoption->file,
                                                           adoption->name, adoption->value));
    }
    return comparison;
}

/* A file that names no GPU goes with the first that does. */
static const char *gpu_of_file(const struct measurements *measurements, GHashTable *gpus, const char *file)
{
    if (!g_hash_table_contains(gpus, file)) {
        const char *gpu = observed_gpu(measurements, file);
        g_hash_table_insert(gpus, (char *)file, (char *)(gpu ? gpu : observed_gpu(measurements, NULL)));
    }
    return g_hash_table_lookup(gpus, file);
}

/* Rows are of one machine if they state the same GPU and transport. Returns an array of row indices for each machine,
 * in the order of their first rows. */
static GPtrArray *rows_by_machine(const struct measurements *measurements, GHashTable *gpus)
{
    GPtrArray *machines = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < measurements->rows->len; i++) {
        const struct measurement *row = &g_array_index(measurements->rows, struct measurement, i);
        const struct stated_transport *stated = &row->transport;
        const char *gpu = gpu_of_file(measurements, gpus, row->file);
        g_autofree char *key =
            g_strdup_printf("%s\n%s\n%d %d %g %d", gpu ? gpu : "", stated->network ? stated->network : "",
                            stated->gpudirect, stated->nics, stated->nic_rate, stated->peers_by_host);
        GArray *places = g_hash_table_lookup(by_key, key);
        if (!places) {
            places = g_array_new(FALSE, FALSE, sizeof(guint));
            g_ptr_array_add(machines, places);
            g_hash_table_insert(by_key, g_steal_pointer(&key), places);
        }
        g_array_append_val(places, i);
    }
    return machines;
}

static struct measurements *select_machine(const struct measurements *all, GHashTable *gpus, const GArray *places)
{
    struct measurements *own = measurements_new();
    for (guint i = 0; i < places->len; i++)
        g_array_append_val(own->rows, g_array_index(all->rows, struct measurement, g_array_index(places, guint, i)));
    const char *gpu = gpu_of_file(all, gpus, g_array_index(own->rows, struct measurement, 0).file);
    for (guint i = 0; i < all->observations->len; i++) {
        const struct observation *observation = &g_array_index(all->observations, struct observation, i);
        if (gpu_of_file(all, gpus, observation->file) == gpu)
            g_array_append_vals(own->observations, observation, 1);
    }
    return own;
}

struct comparison *validate_as_stated(const struct measurements *measurements, struct settings *settings,
                                      GError **error)
{
    g_autoptr(GHashTable) gpus = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) machines = rows_by_machine(measurements, gpus);
    owned(comparison) whole = comparison_new("");
    g_array_set_size(whole->rows, measurements->rows->len);
    for (guint machine = 0; machine < machines->len; machine++) {
        const GArray *places = machines->pdata[machine];
        owned(measurements) own = select_machine(measurements, gpus, places);
        owned(settings) given = settings_copy(settings);
        owned(comparison) part = validate_machine(own, given, error);
        if (!part)
            return NULL;
        for (guint i = 0; i < places->len; i++)
            *comparison_row(whole, g_array_index(places, guint, i)) = *comparison_row(part, i);
        notes_merge(whole->notes, part->notes); /* machines that share a GPU have the same to say of it */
        g_autofree char *names = g_strjoin(machine ? " and " : "", whole->platform, part->platform, NULL);
        if (!strstr(whole->platform, part->platform))
            whole->platform = g_intern_string(names);
    }
    g_ptr_array_extend(whole->notes, measurements->notes, copy_note, NULL);
    return g_steal_pointer(&whole);
}

/* Puts the rows of the two in the order of the input. */
static struct comparison *interleave(const GArray *input, const struct comparison *benchmarks,
                                     const struct comparison *jobs)
{
    bool differs = *benchmarks->platform && !strstr(jobs->platform, benchmarks->platform);
    g_autofree char *names = g_strjoin(" and ", benchmarks->platform, jobs->platform, NULL);
    struct comparison *whole = comparison_new(differs ? g_intern_string(names) : jobs->platform);
    for (guint i = 0, of_jobs = 0; i < input->len; i++) {
        bool is_job = measurement_is_job(&g_array_index(input, struct measurement, i));
        g_array_append_vals(whole->rows,
                            is_job ? comparison_row(jobs, of_jobs) : comparison_row(benchmarks, i - of_jobs), 1);
        of_jobs += is_job;
    }
    notes_merge(whole->notes, benchmarks->notes);
    notes_merge(whole->notes, jobs->notes);
    return whole;
}

struct comparison *validate_all(const struct measurements *measurements, struct settings *settings,
                                void (*progress)(int done, int jobs), GError **error)
{
    g_autoptr(GArray) rows = measurements_jobs(measurements);
    if (rows->len == 0)
        return validate_as_stated(measurements, settings, error);
    owned(measurements) benchmarks = measurements_benchmarks(measurements);
    owned(settings) of_hardware = words_for_hardware(rows, settings);
    owned(comparison) hardware = validate_as_stated(benchmarks, of_hardware, error);
    owned(comparison) jobs = hardware ? validate_jobs(rows, settings, progress, error) : NULL;
    return jobs ? interleave(measurements->rows, hardware, jobs) : NULL;
}
