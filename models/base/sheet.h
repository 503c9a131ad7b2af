/* A table as spreadsheets save it and people type it: commas, semicolons or tabs, titles above the header, empty rows,
 * decimal commas and thousands separators. */
#pragma once

#include "models/base/error.h"
#include "models/base/owned.h"

enum { SHEET_MOST_ROWS = 100000, SHEET_MOST_BYTES = 16 << 20 };

struct sheet;

/* `columns` are the names that the caller knows, in lower case, ending with NULL. "Time (us)" is time_us. The header is
 * the row among the first hundred with the most of them, and at least two. */
bool sheet_has_header(const char *text, const char *const *columns);

/* Whether there is such a header, and it has that one of the columns. */
bool sheet_header_has(const char *text, const char *const *columns, const char *column);

/* The caller owns the result, and keeps `path` and `columns` alive. On failure: NULL, with file and line in *error. */
struct sheet *sheet_parse(const char *path, const char *text, const char *const *columns, GError **error);
void sheet_free(struct sheet *sheet);
DEFINE_OWNED(sheet, sheet_free)

/* Rows count from 0. Empty rows, # comments, totals and repeats of the header are not among them. */
int sheet_rows(const struct sheet *sheet);
int sheet_line(const struct sheet *sheet, int row);
int sheet_header_line(const struct sheet *sheet);
bool sheet_has_column(const struct sheet *sheet, const char *column);

/* The names of all its columns in order, known or not, as `columns` would spell them. They are the sheet's. */
const GPtrArray *sheet_headings(const struct sheet *sheet);

/* Without the blanks around it. NULL where the cell is empty, "-" or "n/a", or there is no such column. */
const char *sheet_text(const struct sheet *sheet, int row, const char *column);

/* A finite number, not negative. Whether 1,234 has decimals or thousands is settled by the other cells; where they do
 * not settle it, that is an error. A % or a currency sign beside the number is dropped. */
bool sheet_number(const struct sheet *sheet, int row, const char *column, double *value, GError **error);

/* The same, for a column of whole numbers. */
bool sheet_whole_number(const struct sheet *sheet, int row, const char *column, double *value, GError **error);
