#include "sim/studies/serving_results.h"

#include <string.h>

#include "calibration/readers/json_records.h"
#include "models/base/notes.h"
#include "models/results/software.h"
#include "sim/studies/model_ids.h"
#include "sim/studies/serving_load.h"
#include "sim/studies/words.h"

enum { LONGEST_NAME = 48, MOST_CELLS = 200, MOST_RESULTS = 10000 };

static const char *const signature[] = {"completed", "total_input_tokens", "request_rate"};

/* The benchmarks' own keys that are texts or could pass for parameters. SGLang's `concurrency` is a measured mean. */
static const char *const own_keys[] = {
    "date",         "backend",      "endpoint_type", "label",       "tag",      "model_id", "tokenizer_id",
    "dataset_name", "request_rate", "burstiness",    "concurrency", "scenario", NULL};

static const struct {
    const char *column, *key;
} times[] = {{"ttft_s", "mean_ttft_ms"}, {"tpot_s", "mean_tpot_ms"}};

static const char *text_at(const json_t *result, const char *key)
{
    return json_string_value(json_object_get(result, key));
}

static bool has_signature(const json_t *result)
{
    for (size_t i = 0; i < G_N_ELEMENTS(signature); i++)
        if (!json_object_get(result, signature[i]))
            return false;
    return true;
}

bool serving_results_recognise(const char *text)
{
    struct json_records records = {text, 1};
    if (!json_records_advance(&records) || *records.rest != '{' || !strstr(text, "\"total_input_tokens\""))
        return false;
    json_auto_t *first = json_records_take(&records, NULL);
    return first ? has_signature(first) : strstr(text, "\"request_rate\"") != NULL;
}

/* The cells */

/* --metadata writes texts. Those that are no parameter are ignored when the row runs, as a table's columns are. */
static void add_metadata(json_t *result, const struct job_terms *terms, struct settings *cells)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(result, key, value)
    {
        g_autofree char *name = g_ascii_strdown(key, -1);
        const struct parameter *parameter = job_terms_parameter(terms, name);
        const char *text = json_string_value(value);
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        if (parameter && json_is_number(value))
            text = g_ascii_formatd(digits, sizeof digits, "%.15g", json_number_value(value));
        if (text && *text && cells->assignments->len < MOST_CELLS && !g_strv_contains(own_keys, name) &&
            g_regex_match_simple("^\\w+$", name, G_REGEX_DOLLAR_ENDONLY, 0))
            settings_set(cells, parameter ? parameter->name : name, text);
    }
}

/* The lengths depend on the spread, and only a cell's GPU may be a product's name and pick the server. */
static void move_facts(struct settings *facts, struct settings *cells)
{
    static const char *const names[] = {"length_spread", "gpu"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!settings_peek(cells, names[i]))
            settings_set(cells, names[i], words_remove(facts, SCOPE_RUN, names[i]));
}

static const char *backend_of(const json_t *result)
{
    return text_at(result, "backend") ? text_at(result, "backend") : text_at(result, "endpoint_type");
}

static const char *stack_of(const char *backend)
{
    static const struct {
        const char *start, *stack;
    } engines[] = {{"vllm", "vllm"}, {"sglang", "sglang"}, {"trt", "trtllm"}, {"tensorrt-llm", "trtllm"}};
    for (size_t i = 0; backend && i < G_N_ELEMENTS(engines); i++)
        if (g_str_has_prefix(backend, engines[i].start))
            return engines[i].stack;
    return NULL;
}

/* Infers a parameter that no cell states, or where `value` is NULL adds its name to `lacking`. */
static void infer(const struct job_terms *terms, const char *name, const char *value, struct settings *cells,
                  struct job_gaps *gaps, const char **lacking)
{
    if (settings_peek(cells, name) || !job_terms_parameter(terms, name))
        return;
    settings_set(cells, name, value);
    const char **list = value ? &gaps->inferred : lacking;
    *list = list_with_words(*list, name);
}

static struct job_gaps infer_server(const json_t *result, const struct job_terms *terms, struct settings *cells)
{
    const char *id = text_at(result, "model_id"), *backend = backend_of(result), *model = settings_peek(cells, "model");
    const struct parameter *of_model = job_terms_parameter(terms, "model");
    if (model && of_model && !parameter_admits(of_model, model)) {
        id = id ? id : model;
        settings_set(cells, "model", NULL);
    }
    struct job_gaps gaps = {0};
    /* Every server speaks OpenAI's protocol, whereas another name is that of an engine that is not modelled. */
    bool names_engine = backend && !g_str_has_prefix(backend, "openai");
    infer(terms, "model", id ? model_id_preset(id) : NULL, cells, &gaps, &gaps.needed);
    infer(terms, "stack", stack_of(backend), cells, &gaps, names_engine ? &gaps.needed : &gaps.defaulted);
    infer(terms, "precision", id ? model_id_precision(id) : NULL, cells, &gaps, &gaps.needed);
    infer(terms, "tp", NULL, cells, &gaps, &gaps.needed);
    gaps.needed = list_with_words(gaps.needed, "gpu");
    return gaps;
}

/* "Qwen3-32B, 64 at once" */
static const char *label_of(const json_t *result, const struct settings *cells)
{
    const char *id = text_at(result, "model_id"), *rate = settings_peek(cells, "request_rate");
    g_autofree char *name = id ? g_path_get_basename(id) : g_strdup("");
    g_autofree char *start = g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), LONGEST_NAME));
    g_autofree char *label =
        g_strconcat(g_strdelimit(start, "\t\r\n", ' '), *start ? ", " : "",
                    rate ? rate : settings_peek(cells, "concurrency"), rate ? " a second" : " at once", NULL);
    return g_intern_string(label);
}

/* The rows */

/* Requests of one token have a TPOT of 0, and --percentile-metrics may leave out either time. */
static bool add_times(const json_t *result, const struct job_terms *terms, struct measurement row, GArray *rows)
{
    guint before = rows->len;
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        row.job.column = g_intern_static_string(times[i].column);
        row.job.metric = measured_metric(terms->measured, times[i].column);
        row.seconds = serving_number(result, times[i].key) / 1e3;
        if (row.job.metric && job_seconds_are_plausible(row.seconds))
            g_array_append_val(rows, row);
    }
    return rows->len > before;
}

/* Returns why it is left out, or NULL. */
static const char *add_result(const struct serving_file *file, json_t *result, int line, struct measurements *into)
{
    const char *obstacle =
        has_signature(result) ? serving_load_obstacle(result) : "this is no serving benchmark's result";
    if (obstacle)
        return obstacle;
    owned(settings) cells = settings_new();
    owned(settings) facts = settings_copy(file->facts);
    g_autoptr(GPtrArray) remarks = g_ptr_array_new_with_free_func(g_free);
    add_metadata(result, file->terms, cells);
    move_facts(facts, cells);
    serving_load_describe(result, cells, remarks);
    struct job_gaps gaps = infer_server(result, file->terms, cells);
    struct measurement row = {file->path,
                              line,
                              g_intern_static_string("serving benchmark"),
                              file->terms->name,
                              .experiment = EXPERIMENT_JOB,
                              .count = 1,
                              .job = {file->terms->scenario, .cells = words_as_lines(cells),
                                      .facts = words_as_lines(facts), .label = label_of(result, cells), .gaps = gaps}};
    if (!add_times(result, file->terms, row, into->rows))
        return "it has neither a mean_ttft_ms nor a mean_tpot_ms";
    for (guint i = 0; i < remarks->len; i++)
        note_once(into->notes, "%s: %s", file->path, (char *)remarks->pdata[i]);
    return NULL;
}

bool serving_results_read(const struct serving_file *file, struct measurements *into, GError **error)
{
    if (!measured_metric(file->terms->measured, times[0].column) &&
        !measured_metric(file->terms->measured, times[1].column))
        return bad_input(error,
                         "%s holds a serving benchmark's results, but the `measured` of %s has neither %s nor %s",
                         file->path, file->terms->name, times[0].column, times[1].column);
    struct json_records records = {file->text, 1};
    for (int count = 1; json_records_advance(&records); count++) {
        int line = records.line;
        if (count > MOST_RESULTS)
            return bad_input(error, "%s has more results than the limit of %d", file->path, MOST_RESULTS);
        json_auto_t *result = json_records_take(&records, error);
        if (!result) {
            g_prefix_error(error, "%s:%d: ", file->path, line);
            return false;
        }
        const char *obstacle = add_result(file, result, line, into);
        if (obstacle && into->notes->len < MOST_JOB_NOTES)
            note_once(into->notes, "%s:%d: %s; it is left out", file->path, line, obstacle);
    }
    return true;
}
