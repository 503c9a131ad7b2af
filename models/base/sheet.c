#include "models/base/sheet.h"

#include <csv.h>
#include <math.h>
#include <string.h>

enum { HEADER_WITHIN_LINES = 100, LONGEST_HEADER = 1 << 16, MOST_CELLS = 4096, LONGEST_NUMBER = 40 };

/* What a cell shows of how its writer marks decimals. */
enum clue { DECIMAL_POINT = 1, DECIMAL_COMMA = 2, UNGROUPED_THOUSANDS = 4 };

struct header {
    const char *start;
    int line, known_columns;
    char separator;
};

struct row {
    int line;
    GPtrArray *cells;
};

struct sheet {
    const char *path;
    const char *const *columns;
    struct header header;
    int *position; /* of each known column among a row's cells, or -1 */
    int *clues;    /* in each known column */
    int all_clues;
    GPtrArray *headings;
    GArray *rows;
};

/* Splitting text into rows */

struct splitter {
    GArray *rows;
    struct row row;
    int line;
};

static bool is_blank(gunichar c) { return g_unichar_isspace(c) || c == 0xfeff; }

static char *trimmed(const char *bytes, size_t length)
{
    g_autofree char *text = g_utf8_make_valid(length ? bytes : "", (gssize)length);
    const char *start = text, *end = text + strlen(text);
    while (start < end && is_blank(g_utf8_get_char(start)))
        start = g_utf8_next_char(start);
    while (end > start && is_blank(g_utf8_get_char(g_utf8_prev_char(end))))
        end = g_utf8_prev_char(end);
    return g_strndup(start, end - start);
}

static void end_cell(void *bytes, size_t length, void *data)
{
    struct splitter *splitter = data;
    if (!splitter->row.cells)
        splitter->row = (struct row){splitter->line, g_ptr_array_new_with_free_func(g_free)};
    if (splitter->row.cells->len < MOST_CELLS)
        g_ptr_array_add(splitter->row.cells, trimmed(bytes, length));
}

static void clear_row(void *row) { g_clear_pointer(&((struct row *)row)->cells, g_ptr_array_unref); }

static void end_row(int terminator G_GNUC_UNUSED, void *data)
{
    struct splitter *splitter = data;
    GPtrArray *cells = splitter->row.cells;
    while (cells && cells->len > 0 && !*(char *)cells->pdata[cells->len - 1])
        g_ptr_array_remove_index(cells, cells->len - 1);
    if (cells && cells->len > 0)
        g_array_append_val(splitter->rows, splitter->row);
    else
        clear_row(&splitter->row);
    splitter->row.cells = NULL;
}

static size_t line_length(const char *text)
{
    size_t length = strcspn(text, "\r\n");
    return length + (g_str_has_prefix(text + length, "\r\n") ? 2 : text[length] != '\0');
}

/* The rows that are not empty, up to a little past the limit. *open_quote is the line of a quote that never closes. */
static GArray *split(const char *text, size_t length, char separator, int first_line, int *open_quote)
{
    struct splitter splitter = {.rows = g_array_new(FALSE, FALSE, sizeof(struct row)), .line = first_line};
    g_array_set_clear_func(splitter.rows, clear_row);
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, MIN(length + 1, LONGEST_HEADER));
    for (const char *end = text + length; text < end && splitter.rows->len <= SHEET_MOST_ROWS + 1; splitter.line++) {
        size_t taken = line_length(text);
        csv_parse(&parser, text, taken, end_cell, end_row, &splitter);
        text += taken;
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    splitter.line--;
    if (csv_fini(&parser, end_cell, end_row, &splitter) != 0) {
        int last = splitter.rows->len ? g_array_index(splitter.rows, struct row, splitter.rows->len - 1).line : 0;
        *open_quote = splitter.row.cells ? splitter.row.line : last + 1;
    }
    clear_row(&splitter.row);
    csv_free(&parser);
    return splitter.rows;
}

/* Finding the header */

static char *column_name(const char *heading)
{
    g_autoptr(GString) spelled = g_string_new(heading);
    g_string_replace(spelled, "\u00b5", "u", 0);
    g_string_replace(spelled, "\u03bc", "u", 0);
    g_string_replace(spelled, "\u039c", "u", 0);
    g_string_replace(spelled, "%", " pct", 0);
    GString *name = g_string_new(NULL);
    for (const char *c = spelled->str; *c; c++)
        if (g_ascii_isalnum(*c)) {
            if (name->len > 0 && !g_ascii_isalnum(c[-1]))
                g_string_append_c(name, '_');
            g_string_append_c(name, g_ascii_tolower(*c));
        }
    return g_string_free(name, FALSE);
}

static int index_of(const char *const *columns, const char *name)
{
    for (int i = 0; columns[i]; i++)
        if (g_str_equal(columns[i], name))
            return i;
    return -1;
}

static int column_headed(const char *const *columns, const char *heading)
{
    if (strlen(heading) > LONGEST_NUMBER)
        return -1;
    g_autofree char *name = column_name(heading);
    return index_of(columns, name);
}

static int count_known(const struct row *row, const char *const *columns)
{
    int known = 0;
    for (guint i = 0; i < row->cells->len; i++)
        known += column_headed(columns, row->cells->pdata[i]) >= 0;
    return known;
}

static struct header find_header(const char *text, const char *const *columns)
{
    struct header best = {.known_columns = 1};
    for (int line = 1; *text && line <= HEADER_WITHIN_LINES; line++) {
        size_t length = line_length(text);
        for (const char *separator = ",;\t|"; *separator && length < LONGEST_HEADER; separator++) {
            int open_quote = 0;
            g_autoptr(GArray) rows = split(text, length, *separator, line, &open_quote);
            int known = rows->len ? count_known(&g_array_index(rows, struct row, 0), columns) : 0;
            if (known > best.known_columns)
                best = (struct header){text, line, known, *separator};
        }
        text += length;
    }
    return best;
}

bool sheet_has_header(const char *text, const char *const *columns) { return find_header(text, columns).start; }

bool sheet_header_has(const char *text, const char *const *columns, const char *column)
{
    struct header header = find_header(text, columns);
    if (!header.start)
        return false;
    int open_quote = 0;
    g_autoptr(GArray) rows = split(header.start, line_length(header.start), header.separator, header.line, &open_quote);
    return count_known(&g_array_index(rows, struct row, 0), (const char *const[]){column, NULL}) > 0;
}

/* Numbers */

/* The cell without currency or per cent signs, and with ' for every kind of blank or apostrophe between digits. */
static char *bare_number(const char *cell)
{
    g_autoptr(GString) bare = g_string_new(NULL);
    for (; *cell && bare->len <= LONGEST_NUMBER; cell = g_utf8_next_char(cell)) {
        gunichar c = g_utf8_get_char(cell);
        if (c != '%' && g_unichar_type(c) != G_UNICODE_CURRENCY_SYMBOL)
            g_string_append_unichar(bare, is_blank(c) || c == '\'' || c == 0x2019 ? ' ' : c);
    }
    return g_strdelimit(g_strstrip(g_strdup(*cell ? "" : bare->str)), " ", '\'');
}

/* The value if `decimal` marks decimals and the other mark thousands, or NAN if the text cannot be read so. */
static double read_with(const char *text, char decimal)
{
    static const char digits[] = "0123456789";
    g_autoptr(GString) plain = g_string_new(NULL);
    text += *text == '+';
    size_t leading = strspn(text, digits);
    bool may_group = leading >= 1 && leading <= 3 && *text != '0';
    g_string_append_len(plain, text, (gssize)leading);
    text += leading;
    for (; may_group && *text && *text != decimal && strchr(".,'", *text) && strspn(text + 1, digits) == 3; text += 4)
        g_string_append_len(plain, text + 1, 3);
    if (*text == decimal) {
        g_string_append_c(plain, '.');
        text++;
    }
    if (text[strspn(text, "0123456789eE+-")] != '\0' || *text == '-')
        return NAN;
    g_string_append(plain, text);
    char *end = NULL;
    double value = g_ascii_strtod(plain->str, &end);
    return end != plain->str && !*end && isfinite(value) && value >= 0 ? value : NAN;
}

static int clues_in(const char *cell)
{
    g_autofree char *text = bare_number(cell);
    double with_point = read_with(text, '.'), with_comma = read_with(text, ',');
    if (isnan(with_point) != isnan(with_comma))
        return isnan(with_comma) ? DECIMAL_POINT : DECIMAL_COMMA;
    return !isnan(with_point) && strspn(text, "0123456789") > 3 ? UNGROUPED_THOUSANDS : 0;
}

/* The decimal mark for a cell such as 1.234 or 1,234, or 0 if nothing settles it. */
static char decimal_mark(const struct sheet *sheet, int column, const char *text)
{
    int marks = sheet->clues[column] & (DECIMAL_POINT | DECIMAL_COMMA);
    if (!marks)
        marks = sheet->all_clues & (DECIMAL_POINT | DECIMAL_COMMA);
    if (marks == DECIMAL_POINT || marks == DECIMAL_COMMA)
        return marks == DECIMAL_POINT ? '.' : ',';
    /* Spreadsheets separate with commas where the point marks decimals, and with semicolons where the comma does. */
    char separator = sheet->header.separator;
    if (!marks && strchr(text, '.') && (separator == ',' || sheet->all_clues & UNGROUPED_THOUSANDS))
        return '.';
    return !marks && strchr(text, ',') && separator == ';' ? ',' : 0;
}

static bool read_number(const struct sheet *sheet, int row, const char *column, bool whole, double *value,
                        GError **error)
{
    const char *cell = sheet_text(sheet, row, column);
    int line = sheet_line(sheet, row);
    if (!cell)
        return bad_input(error, "%s:%d: this row needs a value in the column %s", sheet->path, line, column);
    g_autofree char *text = bare_number(cell);
    double with_point = read_with(text, '.'), with_comma = read_with(text, ',');
    *value = fmax(with_point, with_comma);
    double least = fmin(with_point, with_comma);
    if (least < *value && !(whole && least != floor(least))) {
        char mark = decimal_mark(sheet, index_of(sheet->columns, column), text);
        if (!mark)
            return bad_input(error,
                             "%s:%d: %s '%s' is ambiguous, as its mark could be for decimals or thousands; write %.0f "
                             "or %.4f",
                             sheet->path, line, column, text, *value, least);
        *value = mark == '.' ? with_point : with_comma;
    }
    if (isnan(*value) || (whole && *value != floor(*value)))
        return bad_input(error, "%s:%d: %s '%.60s' is not a %snumber of 0 or more", sheet->path, line, column, cell,
                         whole ? "whole " : "");
    return true;
}

bool sheet_number(const struct sheet *sheet, int row, const char *column, double *value, GError **error)
{
    return read_number(sheet, row, column, false, value, error);
}

bool sheet_whole_number(const struct sheet *sheet, int row, const char *column, double *value, GError **error)
{
    return read_number(sheet, row, column, true, value, error);
}

/* The table */

static bool place_columns(struct sheet *sheet, const GPtrArray *headings, GError **error)
{
    for (int i = 0; sheet->columns[i]; i++)
        sheet->position[i] = -1;
    for (guint i = 0; i < headings->len; i++) {
        g_ptr_array_add(sheet->headings, column_name(headings->pdata[i]));
        int column = column_headed(sheet->columns, headings->pdata[i]);
        if (column >= 0 && sheet->position[column] >= 0)
            return bad_input(error, "%s:%d: two columns are named %s; rename or remove one", sheet->path,
                             sheet->header.line, sheet->columns[column]);
        if (column >= 0)
            sheet->position[column] = (int)i;
    }
    return true;
}

static bool repeats_header(const struct sheet *sheet, const GPtrArray *cells)
{
    for (int i = 0; sheet->columns[i]; i++) {
        int position = sheet->position[i];
        if (position >= (int)cells->len ||
            (position >= 0 && column_headed(sheet->columns, cells->pdata[position]) != i))
            return false;
    }
    return true;
}

static bool is_one_of(const char *cell, const char *const *words)
{
    for (; *words; words++)
        if (g_ascii_strcasecmp(cell, *words) == 0)
            return true;
    return false;
}

static bool is_remark(const GPtrArray *cells)
{
    static const char *const summaries[] = {"total", "totals", "subtotal", "sum", "average", "mean", NULL};
    const char *first = cells->pdata[0];
    bool is_cell_error = g_str_has_suffix(first, "!") || g_str_has_suffix(first, "?") || g_str_equal(first, "#N/A");
    return (*first == '#' && !(is_cell_error && cells->len > 1)) || is_one_of(first, summaries);
}

static bool take_rows(struct sheet *sheet, GArray *rows, GError **error)
{
    const GPtrArray *headings = g_array_index(rows, struct row, 0).cells;
    if (!place_columns(sheet, headings, error))
        return false;
    for (guint i = 1; i < rows->len; i++) {
        struct row *row = &g_array_index(rows, struct row, i);
        if (is_remark(row->cells) || repeats_header(sheet, row->cells))
            continue;
        if (row->cells->len > headings->len)
            return bad_input(error,
                             "%s:%d: this row has %u cells and the header %u; put quotes around a cell that "
                             "holds '%c', such as a number with that mark in it",
                             sheet->path, row->line, row->cells->len, headings->len, sheet->header.separator);
        g_array_append_val(sheet->rows, *row);
        row->cells = NULL;
    }
    return true;
}

static void gather_clues(struct sheet *sheet)
{
    for (int column = 0; sheet->columns[column]; column++) {
        for (int row = 0; sheet->position[column] >= 0 && row < sheet_rows(sheet); row++) {
            const char *cell = sheet_text(sheet, row, sheet->columns[column]);
            sheet->clues[column] |= cell ? clues_in(cell) : 0;
        }
        sheet->all_clues |= sheet->clues[column];
    }
}

static bool fill(struct sheet *sheet, GError **error)
{
    const struct header *header = &sheet->header;
    if (!header->start)
        return bad_input(error, "%s has no header row with columns such as %s and %s", sheet->path, sheet->columns[0],
                         sheet->columns[1]);
    if (strlen(header->start) > SHEET_MOST_BYTES)
        return bad_input(error, "%s is larger than a table's limit of %d MiB", sheet->path, SHEET_MOST_BYTES >> 20);
    int open_quote = 0;
    g_autoptr(GArray) rows = split(header->start, strlen(header->start), header->separator, header->line, &open_quote);
    if (rows->len > SHEET_MOST_ROWS + 1)
        return bad_input(error, "%s has more rows than the limit of %d", sheet->path, SHEET_MOST_ROWS);
    if (open_quote)
        return bad_input(error, "%s:%d: a quote is opened and never closed", sheet->path, open_quote);
    if (!take_rows(sheet, rows, error))
        return false;
    gather_clues(sheet);
    return true;
}

struct sheet *sheet_parse(const char *path, const char *text, const char *const *columns, GError **error)
{
    guint count = g_strv_length((char **)columns);
    struct sheet *sheet = g_new(struct sheet, 1);
    *sheet = (struct sheet){.path = path,
                            .columns = columns,
                            .header = find_header(text, columns),
                            .position = g_new0(int, count),
                            .clues = g_new0(int, count),
                            .headings = g_ptr_array_new_with_free_func(g_free),
                            .rows = g_array_new(FALSE, FALSE, sizeof(struct row))};
    g_array_set_clear_func(sheet->rows, clear_row);
    if (fill(sheet, error))
        return sheet;
    sheet_free(sheet);
    return NULL;
}

void sheet_free(struct sheet *sheet)
{
    g_free(sheet->position);
    g_free(sheet->clues);
    g_ptr_array_unref(sheet->headings);
    g_array_unref(sheet->rows);
    g_free(sheet);
}

int sheet_rows(const struct sheet *sheet) { return (int)sheet->rows->len; }

int sheet_line(const struct sheet *sheet, int row) { return g_array_index(sheet->rows, struct row, row).line; }

int sheet_header_line(const struct sheet *sheet) { return sheet->header.line; }

const GPtrArray *sheet_headings(const struct sheet *sheet) { return sheet->headings; }

static int position_of(const struct sheet *sheet, const char *column)
{
    int index = index_of(sheet->columns, column);
    return index < 0 ? -1 : sheet->position[index];
}

bool sheet_has_column(const struct sheet *sheet, const char *column) { return position_of(sheet, column) >= 0; }

const char *sheet_text(const struct sheet *sheet, int row, const char *column)
{
    static const char *const nothing[] = {"", "-", "n/a", "na", NULL};
    const GPtrArray *cells = g_array_index(sheet->rows, struct row, row).cells;
    int position = position_of(sheet, column);
    const char *text = position >= 0 && position < (int)cells->len ? cells->pdata[position] : "";
    return is_one_of(text, nothing) ? NULL : text;
}
