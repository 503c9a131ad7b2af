/* How much each row counts, and how large an error is ordinary for it. */
#pragma once

#include "calibration/fit/problem.h"

/* The wide search takes only the quick rows: those of small runs, and of a long series no more than a sample. */
enum row_choice { QUICK_ROWS, ALL_ROWS };

/* The rows of a series or of a table err alike, so n of them count as this times sqrt(n). */
#define LONE_WORTH 3.0

/* Sets the worths. A row that is not wanted has none. Returns whether any wanted row is of a large run. */
bool weigh_rows(struct problem *problem, const bool *wanted, enum row_choice choice);

/* Sets the scales, with OWN_SCALE from the errors that are left at the point, and prices the point anew. */
#define OWN_SCALE 0
void scale_rows(struct problem *problem, struct point *point, double scale);

/* The scale of the rows' errors starts wide, so that a poor start still feels every row, and ends at what is left. */
#define WIDE_SCALE 0.3
#define NARROW_SCALE 0.1
