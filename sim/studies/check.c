#include "sim/studies/check.h"

#include <string.h>

#include "calibration/diagnosis/gaps.h"
#include "calibration/diagnosis/phrases.h"
#include "calibration/diagnosis/symptoms.h"
#include "calibration/readers/readers.h"
#include "models/base/notes.h"
#include "models/base/text_file.h"
#include "sim/studies/check_baseline.h"
#include "sim/studies/check_causes.h"
#include "sim/studies/job_table.h"
#include "sim/studies/validate.h"

static symptom_finder *const finders[] = {find_stated_faults,         find_odd_gpus, find_odd_runs, find_falls,
                                          find_shortfalls_of_machine, explain_design};

static bool check_machine(const GPtrArray *all, const GPtrArray *dumps, const struct measurements *measurements,
                          const struct settings *given, struct health *health, GError **error)
{
    g_autoptr(GPtrArray) typical = choose_typical_series(all);
    owned(baseline) baseline = baseline_settle(all, typical, dumps, measurements, given, health, error);
    if (!baseline)
        return false;
    guint first = health->findings->len;
    for (size_t i = 0; i < G_N_ELEMENTS(finders); i++)
        finders[i](all, &baseline->machine, health);
    find_causes(health, first, all, dumps, baseline);
    return true;
}

/* Files that name different GPUs are of different machines. */
static bool check_machines(const GPtrArray *dumps, const struct measurements *measurements,
                           const struct settings *given, struct health *health, GError **error)
{
    g_autoptr(GPtrArray) products = g_ptr_array_new();
    for (guint i = 0; i < health->series->len; i++)
        names_add(products, series_at(health->series, i)->product);
    if (products->len == 0)
        names_add(products, NULL); /* so that the settings are checked all the same */
    for (guint p = 0; p < products->len; p++) {
        g_autoptr(GPtrArray) all = g_ptr_array_new();
        for (guint i = 0; i < health->series->len; i++)
            if (series_at(health->series, i)->product == products->pdata[p])
                g_ptr_array_add(all, series_at(health->series, i));
        if (!check_machine(all, dumps, measurements, given, health, error))
            return false;
    }
    return true;
}

static struct health *check(const struct measurements *measurements, const GPtrArray *dumps,
                            const struct settings *settings, GError **error)
{
    owned(health) health = health_new(measurements);
    owned(settings) given = settings_copy(settings);
    dumps_take_settings(dumps, given);
    if (!check_machines(dumps, measurements, given, health, error))
        return NULL;
    find_faults_in_dumps(dumps, given, health);
    find_failed_tests(measurements, health);
    note_gaps(health);
    health_sort(health);
    return g_steal_pointer(&health);
}

struct health *check_measurements(const struct measurements *measurements, const struct settings *settings,
                                  GError **error)
{
    g_autoptr(GPtrArray) no_dumps = g_ptr_array_new();
    return check(measurements, no_dumps, settings, error);
}

/* Reports send people to these tools, so their output may well lie among the logs. */
static const struct status_tool {
    const char *sign, *name, *advice;
} status_tools[] = {
    {"Physical state: ", "ibstat", "look at each port's State and Rate, and give the intended rate with nic_rate="},
    {"hca_id:", "ibv_devinfo", "look at each port's state"},
    {"Link detected: ", "ethtool", "look at Speed, and give the intended rate with nic_rate="},
    {"LnkSta:", "lspci", "look for \"downgraded\" under LnkSta, and for SrcValid+ under ACSCtl"},
    {"\t Link 0: ", "nvidia-smi nvlink", "look for inactive links"},
    {"==NVSMI LOG==", "nvidia-smi -q", "look at the clocks and at what holds them down"},
};

static bool skip_status_output(const char *path, const char *text, struct measurements *measurements)
{
    for (size_t i = 0; i < G_N_ELEMENTS(status_tools); i++) {
        const struct status_tool *tool = &status_tools[i];
        if (strstr(text, tool->sign) && !measurements_recognise(path)) {
            g_ptr_array_add(measurements->notes, g_strdup_printf("%s: skipped, as the output of %s is not read; %s",
                                                                 path, tool->name, tool->advice));
            return true;
        }
    }
    return false;
}

/* A job's log may hold `nvidia-smi topo -m` beside its benchmark, or only seem to hold a dump. */
static bool read_file(const char *argument, const struct settings *settings, struct measurements *measurements,
                      GPtrArray *dumps, GError **error)
{
    g_autofree char *text = text_file_read(argument, MEASUREMENT_FILE_BYTES, NULL);
    if (text)
        unify_line_ends(text);
    enum dump_kind kind = text ? dump_kind_of(text) : NO_DUMP;
    if (text && kind == NO_DUMP && skip_status_output(argument, text, measurements))
        return true;
    if (kind == NO_DUMP && job_table_recognise(argument)) {
        note_once(measurements->notes,
                  "%s: skipped, as a job's time does not tell slow hardware from slow software; `rackcast validate` "
                  "holds such a table against the model, and `check` needs benchmarks or topology dumps",
                  argument);
        return true;
    }
    bool is_benchmark = kind == NO_DUMP || measurements_recognise(argument);
    if (is_benchmark && !measurements_read(measurements, argument, error))
        return false;
    struct inspected_dump *dump =
        kind == NO_DUMP ? NULL
                        : dump_inspect(&(struct dump){argument, text}, kind, settings, is_benchmark ? NULL : error);
    if (dump)
        g_ptr_array_add(dumps, dump);
    return dump || is_benchmark;
}

struct health *check_files(const GPtrArray *arguments, const struct settings *settings, GError **error)
{
    owned(measurements) measurements = measurements_new();
    measurements->ignores_settings = true; /* a setting that slows a run is among the things to be found */
    g_autoptr(GPtrArray) dumps = g_ptr_array_new_with_free_func(inspected_dump_free);
    for (guint i = 0; i < arguments->len; i++) {
        if (!read_file(arguments->pdata[i], settings, measurements, dumps, error))
            return NULL;
        if (measurements->rows->len > MOST_COMPARED_ROWS) {
            bad_input(error, "the files hold more than %d rows; give fewer", MOST_COMPARED_ROWS);
            return NULL;
        }
    }
    owned(health) health = check(measurements, dumps, settings, error);
    if (health && health->series->len == 0 && health->findings->len == 0 && dumps->len == 0) {
        refuse_no_rows(measurements, error);
        return NULL;
    }
    return g_steal_pointer(&health);
}
