#include "sim/studies/job_table.h"

#include <string.h>

#include "calibration/readers/readers.h"
#include "models/base/notes.h"
#include "models/base/sheet.h"
#include "models/base/text_file.h"
#include "sim/frontends/lua/scenario.h"
#include "sim/studies/job_terms.h"
#include "sim/studies/serving_results.h"
#include "sim/studies/words.h"
#include "sim/studies/workloads.h"

enum { LABEL_CELLS = 2, LONGEST_LABEL = 32 };

static const struct measured_column whole_run[] = {{"time_s", "time"}, {0}};

/* They mark a header, whatever the scenario. */
static const char *const usual_columns[] = {"time_s", "gpus", "nodes", "scenario", "platform", "label", "name", "run"};

struct table_file {
    const char *path; /* interned */
    char *text;       /* NULL if it cannot be read */
    struct settings *facts;
    GError *fault;        /* in the facts, or in reading */
    const char *scenario; /* of the rows that name none, or NULL */
    GHashTable *terms;
    GPtrArray *columns; /* that the sheet knows; interned, and ending with NULL */
    struct sheet *sheet;
};

static void table_file_free(struct table_file *table)
{
    g_clear_pointer(&table->sheet, sheet_free);
    g_clear_error(&table->fault);
    g_ptr_array_unref(table->columns);
    g_hash_table_unref(table->terms);
    settings_free(table->facts);
    g_free(table->text);
    g_free(table);
}
DEFINE_OWNED(table_file, table_file_free)

static struct table_file *open_table(const char *argument)
{
    g_autofree char *path = g_strndup(argument, measurements_path_length(argument));
    struct table_file *table = g_new(struct table_file, 1);
    *table = (struct table_file){g_intern_string(path), .facts = settings_new(), .terms = job_terms_table(),
                                 .columns = g_ptr_array_new()};
    table->text = text_file_read(path, MEASUREMENT_FILE_BYTES, &table->fault);
    g_auto(GStrv) facts = g_regex_split_simple("[,:](?=[^,:=]*=|$)", argument + strlen(path), G_REGEX_RAW, 0);
    for (char **fact = facts; *fact && !table->fault; fact++)
        if (**fact && !settings_parse(table->facts, *fact, &table->fault))
            g_prefix_error(&table->fault, "%s: ", argument);
    table->scenario = words_remove(table->facts, SCOPE_RUN, "scenario");
    return table;
}

/* The header */

static const char *const *column_list(const struct table_file *table)
{
    return (const char *const *)table->columns->pdata;
}

static void add_column(GPtrArray *columns, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (!g_ptr_array_find(columns, g_intern_string(lower), NULL))
        g_ptr_array_add(columns, (char *)g_intern_string(lower));
}

/* Looks for the header by the usual columns and those of a scenario, which may be NULL. */
static void expect_columns(struct table_file *table, const struct job_terms *terms)
{
    g_clear_pointer(&table->sheet, sheet_free);
    g_ptr_array_set_size(table->columns, 0);
    for (int i = 0; terms && terms->measured[i].name; i++)
        add_column(table->columns, terms->measured[i].name);
    for (size_t i = 0; i < G_N_ELEMENTS(usual_columns); i++)
        add_column(table->columns, usual_columns[i]);
    for (guint i = 0; terms && i < terms->declared->parameters->len; i++)
        add_column(table->columns, g_array_index(terms->declared->parameters, struct parameter, i).name);
    g_ptr_array_add(table->columns, NULL);
}

static bool has_header(const struct table_file *table, const char *column)
{
    return sheet_header_has(table->text, column_list(table), column);
}

static bool has_times_of(struct table_file *table, const struct job_terms *terms)
{
    expect_columns(table, terms);
    for (int i = 0; terms && terms->measured[i].name; i++)
        if (has_header(table, terms->measured[i].name))
            return true;
    return false;
}

/* A path in a cell may start from the table's folder. */
static const char *path_in_cell(const struct table_file *table, const char *cell)
{
    g_autofree char *folder = g_path_get_dirname(table->path), *beside = g_build_filename(folder, cell, NULL);
    bool is_beside = strpbrk(cell, "./") && !g_str_equal(folder, ".") && g_file_test(beside, G_FILE_TEST_IS_REGULAR);
    return g_intern_string(is_beside ? beside : cell);
}

static bool names_scenario(const char *cell)
{
    g_autoptr(GPtrArray) stock = workload_names();
    return cell && (g_str_has_suffix(cell, ".lua") || g_ptr_array_find_with_equal_func(stock, cell, g_str_equal, NULL));
}

/* A benchmark's table may have a column of that name for its own ends. */
static bool has_scenario_column(struct table_file *table)
{
    static const char *const of_benchmarks[] = {"scenario", "time_ms", "time_us", "time_ns", NULL};
    if (sheet_has_header(table->text, of_benchmarks))
        return false;
    expect_columns(table, NULL);
    owned(sheet) sheet =
        has_header(table, "scenario") ? sheet_parse(table->path, table->text, column_list(table), NULL) : NULL;
    for (int row = 0; sheet && row < sheet_rows(sheet); row++)
        if (names_scenario(sheet_text(sheet, row, "scenario")))
            return true;
    return false;
}

/* Every column of times ends in a lone s. Most logs have none, which saves opening scenarios for them. */
static bool may_have_times(const char *text)
{
    return g_regex_match_simple("[^a-z0-9/]s(?![a-z0-9])", text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* Sets the scenario where its columns tell it. */
static bool is_of_jobs(struct table_file *table)
{
    if (table->scenario || !table->text || !may_have_times(table->text))
        return table->scenario;
    /* Only a scenario whose text has the key can declare columns. */
    for (const struct stock_file *stock = stock_scenarios; stock->name && !table->scenario; stock++)
        if (strstr(stock->text, "measured") && has_times_of(table, job_terms_of(table->terms, stock->name, NULL)))
            table->scenario = stock->name;
    return table->scenario || has_scenario_column(table);
}

bool job_table_recognise(const char *argument)
{
    owned(table_file) table = open_table(argument);
    return (table->text && serving_results_recognise(table->text)) || is_of_jobs(table);
}

bool job_table_lacks_scenario(const char *argument)
{
    owned(table_file) table = open_table(argument);
    static const char *const columns[] = {"time_s", "op", "nodes", "gpus", NULL};
    return table->text && !settings_peek(table->facts, "op") && !sheet_header_has(table->text, columns, "op") &&
           g_regex_match_simple("\\btime\\W{0,2}_?s\\b", table->text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool is_repeated(const GPtrArray *headings, guint index)
{
    for (guint i = 0; i < headings->len; i++)
        if (i != index && g_str_equal(headings->pdata[i], headings->pdata[index]))
            return true;
    return false;
}

/* Which columns the platform takes is not known yet, so the sheet is to know all that it has. */
static void expect_all_columns(struct table_file *table, GPtrArray *notes)
{
    const GPtrArray *headings = sheet_headings(table->sheet);
    GPtrArray *columns = g_ptr_array_new();
    for (guint i = 0; i < headings->len; i++) {
        const char *name = headings->pdata[i];
        if (*name && is_repeated(headings, i))
            note_once(notes, "%s: ignored the columns named %s, as there are several", table->path, name);
        else if (*name)
            add_column(columns, name);
    }
    g_ptr_array_add(columns, NULL);
    g_clear_pointer(&table->sheet, sheet_free);
    g_ptr_array_unref(table->columns);
    table->columns = columns;
}

static bool parse_sheet(struct table_file *table, GPtrArray *notes, GError **error)
{
    const struct job_terms *terms = table->scenario ? job_terms_of(table->terms, table->scenario, error) : NULL;
    if (table->scenario && !terms) {
        g_prefix_error(error, "%s: ", table->path);
        return false;
    }
    expect_columns(table, terms);
    if (terms && !sheet_has_header(table->text, column_list(table)))
        return bad_input(error,
                         "%s has no header with two known columns; name the seconds %s, and each other column as a "
                         "parameter, such as gpus or those in `rackcast run %s --help`",
                         table->path, column_list(table)[0], table->scenario);
    if (!(table->sheet = sheet_parse(table->path, table->text, column_list(table), error)))
        return false;
    if (sheet_rows(table->sheet) == 0)
        return bad_input(error, "%s:%d: there are no rows below the header", table->path,
                         sheet_header_line(table->sheet));
    expect_all_columns(table, notes);
    return (table->sheet = sheet_parse(table->path, table->text, column_list(table), error));
}

/* The rows */

static const struct measured_column *times_in(const struct sheet *sheet, const struct job_terms *terms)
{
    for (int i = 0; terms->measured[i].name; i++)
        if (sheet_has_column(sheet, terms->measured[i].name))
            return terms->measured;
    return sheet_has_column(sheet, whole_run->name) ? whole_run : NULL;
}

/* As a command line would have it. A plain number keeps its spelling, since 2.20 may be a release. */
static const char *cell_value(const struct sheet *sheet, int row, const char *column)
{
    const char *text = sheet_text(sheet, row, column);
    char *end = NULL, digits[G_ASCII_DTOSTR_BUF_SIZE];
    double number = 0;
    if (strchr(text, '%') || !sheet_number(sheet, row, column, &number, NULL) ||
        (g_ascii_strtod(text, &end) == number && !*end))
        return text;
    return g_intern_string(g_ascii_formatd(digits, sizeof digits, "%.15g", number));
}

static const char *cells_of(const struct table_file *table, int row, const struct job_terms *terms,
                            const struct measured_column *times)
{
    owned(settings) cells = settings_new();
    for (const char *const *column = column_list(table); *column; column++) {
        if (!sheet_text(table->sheet, row, *column) || measured_metric(times, *column) ||
            g_str_equal(*column, "scenario"))
            continue;
        const struct parameter *parameter = job_terms_parameter(terms, *column);
        const char *value = cell_value(table->sheet, row, *column);
        bool takes_file = parameter ? parameter->takes_file : g_str_equal(*column, "platform");
        settings_set(cells, parameter ? parameter->name : *column, takes_file ? path_in_cell(table, value) : value);
    }
    return words_as_lines(cells);
}

static const char *label_of(const struct table_file *table, int row)
{
    g_autoptr(GString) label = g_string_new(NULL);
    for (int i = 0; i < LABEL_CELLS && column_list(table)[i]; i++) {
        const char *text = sheet_text(table->sheet, row, column_list(table)[i]);
        double number = 0;
        if (!text || sheet_number(table->sheet, row, column_list(table)[i], &number, NULL))
            break;
        g_autofree char *start = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), LONGEST_LABEL));
        if (!g_str_equal(column_list(table)[i], "scenario"))
            g_string_append_printf(label, "%s%s", label->len ? " " : "", g_strdelimit(start, "\t\r\n", ' '));
    }
    return g_intern_string(label->str);
}

static bool read_seconds(const struct sheet *sheet, int index, struct measurement *row, GError **error)
{
    bool has_unit = quantity_parse(sheet_text(sheet, index, row->job.column), DURATION, &row->seconds, NULL);
    return (has_unit || sheet_number(sheet, index, row->job.column, &row->seconds, error)) &&
           (job_seconds_are_plausible(row->seconds) ||
            bad_input(error, "%s:%d: %s is 0, or out of all range", row->file, row->line, row->job.column));
}

/* A log's table has "OOM" or nothing for a job that failed, so a bad time leaves the other rows standing. */
static void add_times(const struct sheet *sheet, int index, const struct measured_column *times, struct measurement row,
                      struct measurements *into)
{
    bool has_any = false;
    for (const struct measured_column *time = times; time->name; time++) {
        if (!sheet_text(sheet, index, time->name))
            continue;
        g_autoptr(GError) fault = NULL;
        has_any = true;
        row.job.column = g_intern_string(time->name);
        row.job.metric = g_intern_string(time->metric);
        if (read_seconds(sheet, index, &row, &fault))
            g_array_append_val(into->rows, row);
        else if (into->notes->len < MOST_JOB_NOTES)
            note_once(into->notes, "%s; it is left out", fault->message);
    }
    if (!has_any && into->notes->len < MOST_JOB_NOTES)
        note_once(into->notes, "%s:%d: no time is given; it is left out", row.file, row.line);
}

static bool read_row(const struct table_file *table, int index, struct measurements *into, GError **error)
{
    const char *cell = sheet_text(table->sheet, index, "scenario");
    const char *scenario =
        cell && (!table->scenario || names_scenario(cell)) ? path_in_cell(table, cell) : table->scenario;
    int line = sheet_line(table->sheet, index);
    if (!scenario)
        return bad_input(error, "%s:%d: this row needs a value in the column scenario", table->path, line);
    const struct job_terms *terms = job_terms_of(table->terms, scenario, error);
    if (!terms) {
        g_prefix_error(error, "%s:%d: ", table->path, line);
        return false;
    }
    const struct measured_column *times = times_in(table->sheet, terms);
    if (!times)
        return bad_input(error, "%s:%d: the header has no column of %s's measured seconds; name it %s", table->path,
                         sheet_header_line(table->sheet), terms->name,
                         terms->measured->name ? terms->measured->name : whole_run->name);
    struct measurement row = {table->path,
                              line,
                              g_intern_static_string("csv"),
                              terms->name,
                              .experiment = EXPERIMENT_JOB,
                              .count = 1,
                              .job = {terms->scenario, .cells = cells_of(table, index, terms, times),
                                      .facts = words_as_lines(table->facts), .label = label_of(table, index)}};
    add_times(table->sheet, index, times, row, into);
    return true;
}

static bool read_serving_results(const struct table_file *table, struct measurements *into, GError **error)
{
    const struct job_terms *terms =
        job_terms_of(table->terms, table->scenario ? table->scenario : SERVING_SCENARIO, error);
    if (!terms)
        g_prefix_error(error, "%s: ", table->path);
    return terms &&
           serving_results_read(&(struct serving_file){table->path, table->text, table->facts, terms}, into, error);
}

bool job_table_read(struct measurements *into, const char *argument, GError **error)
{
    owned(table_file) table = open_table(argument);
    if (table->fault) {
        g_propagate_error(error, g_steal_pointer(&table->fault));
        return false;
    }
    if (serving_results_recognise(table->text))
        return read_serving_results(table, into, error);
    is_of_jobs(table);
    bool fine = parse_sheet(table, into->notes, error);
    for (int row = 0; fine && row < sheet_rows(table->sheet); row++)
        fine = read_row(table, row, into, error);
    return fine;
}
