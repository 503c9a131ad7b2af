#include "tests/fuzz/parsers.h"

#include "calibration/readers/readers.h"
#include "models/base/text_file.h"
#include "models/cluster/slots.h"
#include "platforms/import/import.h"
#include "platforms/prices/open_site.h"
#include "platforms/prices/price_file.h"
#include "sim/frontends/traces/trace.h"
#include "sim/studies/job_table.h"
#include "sim/studies/predict.h"
#include "sim/studies/sweep_grid.h"
#include "sim/studies/validate.h"

/* Larger clusters are valid, and only slow the search. */
enum { MOST_RUN_NODES = 64, MOST_RUN_ROWS = 8, TEXT_BYTES = 1 << 20 };

static void run_if_small(const char *scenario, struct settings *settings, GError **error)
{
    owned(prediction) prediction = prediction_open(scenario, settings, error);
    if (prediction && prediction->platform->cluster->node_count <= MOST_RUN_NODES) {
        owned(result) result = prediction_run(prediction, NULL, error);
    }
}

static void feed_measurements(const char *path, struct settings *settings, GError **error)
{
    owned(measurements) measurements = measurements_new();
    if (!measurements_read(measurements, path, error) || measurements->rows->len == 0)
        return;
    g_array_set_size(measurements->rows, MIN(measurements->rows->len, MOST_RUN_ROWS));
    for (guint i = 0; i < measurements->rows->len; i++) {
        const struct measurement *row = &g_array_index(measurements->rows, struct measurement, i);
        if (MAX(MAX(row->nodes, row->message.peer), MAX(row->message.senders, row->ranks_per_node)) > MOST_RUN_NODES)
            return;
    }
    owned(source) source = source_open("generic", error);
    owned(comparison) comparison = validate(measurements, source, settings, error);
}

static void read_measurements(const char *path, struct settings *settings G_GNUC_UNUSED, GError **error)
{
    owned(measurements) measurements = measurements_new();
    measurements_read(measurements, path, error);
}

static void read_jobs(const char *path, struct settings *settings G_GNUC_UNUSED, GError **error)
{
    owned(measurements) measurements = measurements_new();
    if (job_table_recognise(path))
        job_table_read(measurements, path, error);
}

static void read_trace(const char *path, struct settings *settings, GError **error)
{
    struct replay_options options;
    settings_set(settings, "trace", path);
    owned(trace) trace = replay_options_take(settings, &options, error) ? trace_read(&options, error) : NULL;
}

static void read_prices(const char *path, struct settings *settings G_GNUC_UNUSED, GError **error)
{
    owned(price_list) list = price_list_new();
    g_autofree char *text = text_file_read(path, TEXT_BYTES, error);
    if (text)
        price_file_parse(list, path, text, NULL, error);
}

static void feed_platform(const char *path, struct settings *settings, GError **error)
{
    settings_set(settings, "platform", path);
    run_if_small("collective", settings, error);
}

static void feed_dump(const char *path, struct settings *settings, GError **error)
{
    owned(import) import = import_dumps(&(struct dump){path}, 1, settings, "out.xml", error);
}

static void feed_trace(const char *path, struct settings *settings, GError **error)
{
    settings_set(settings, "trace", path);
    owned(settings) grown = settings_copy(settings);
    settings_set(settings, "platform", "ideal");
    run_if_small("replay", settings, error);
    settings_set(grown, "gpus", "8");
    settings_set(grown, "gpu", "b200");
    run_if_small("replay", grown, NULL);
}

static void feed_prices(const char *path, struct settings *settings, GError **error)
{
    settings_set(settings, "prices", path);
    owned(site_terms) terms = site_open(settings, error);
}

static void feed_equipment(const char *path, struct settings *settings, GError **error)
{
    settings_set(settings, "equipment", path);
    owned(site_terms) terms = site_open(settings, error);
}

static void feed_placement(const char *path, struct settings *settings, GError **error)
{
    settings_set(settings, "placement", path);
    settings_set(settings, "nodes", "8");
    run_if_small("collective", settings, error);
}

/* A name=value on each line. */
static bool read_words(const char *path, struct settings *settings, GError **error)
{
    g_autofree char *text = text_file_read(path, TEXT_BYTES, error);
    g_auto(GStrv) words = g_strsplit(text ? text : "", "\n", -1);
    for (char **word = words; *word; word++)
        if (**word && !settings_parse(settings, *word, error))
            return false;
    return text;
}

static void feed_settings(const char *path, struct settings *settings, GError **error)
{
    if (read_words(path, settings, error))
        run_if_small("collective", settings, error);
}

static void feed_sweep(const char *path, struct settings *settings, GError **error)
{
    owned(sweep_grid) grid = read_words(path, settings, error) ? sweep_grid_new(settings, error) : NULL;
}

bool feed_parser(const char *name, const char *path)
{
    static const struct {
        const char *name;
        void (*feed)(const char *path, struct settings *settings, GError **error);
    } parsers[] = {
        /* These four only read, and so try many more inputs than their namesakes that simulate. */
        {"reader", read_measurements},
        {"tracereader", read_trace},
        {"pricereader", read_prices},
        {"jobreader", read_jobs},
        {"measurements", feed_measurements},
        {"platform", feed_platform},
        {"dump", feed_dump},
        {"trace", feed_trace},
        {"prices", feed_prices},
        {"equipment", feed_equipment},
        {"placement", feed_placement},
        {"settings", feed_settings},
        {"sweep", feed_sweep},
    };
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++)
        if (g_str_equal(parsers[i].name, name)) {
            owned(settings) settings = settings_new();
            g_autoptr(GError) error = NULL;
            parsers[i].feed(path, settings, &error);
            INVARIANT(!error || (error->domain == RACKCAST_ERROR && *error->message));
            return true;
        }
    return false;
}
