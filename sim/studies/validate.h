/* Holds a platform against measurements. */
#pragma once

#include "models/results/comparison.h"
#include "platforms/platform.h"

enum { MOST_COMPARED_ROWS = 100000 };

/* Reads files as measurements_read or job_table_read does. It is an error if they hold no row. The caller owns the
 * result. */
struct measurements *measurements_open(const GPtrArray *arguments, GError **error);

/* The error for files that hold no row, with the reasons why theirs were left out. */
void refuse_no_rows(const struct measurements *measurements, GError **error);

/* Takes the platform's parameters from `settings`, and refuses any other. The caller owns the result. */
struct comparison *validate(const struct measurements *measurements, const struct source *source,
                            struct settings *settings, GError **error);

/* The same in less time, with intervals that do not cover a calibration's rivals. */
struct comparison *validate_without_rivals(const struct measurements *measurements, const struct source *source,
                                           struct settings *settings, GError **error);

/* Marks the rows that the platform was fitted to, and sets each row's interval. */
void comparison_bound(struct comparison *comparison, const struct platform *platform);

/* As validate, on the platform that platform= names. Where the user has left the machine open, each run is held
 * against the one that it states. The notes say so, and where a file contradicts the platform. */
struct comparison *validate_as_stated(const struct measurements *measurements, struct settings *settings,
                                      GError **error);

/* The same for benchmarks and jobs together, whose scenarios take their own words. `progress` may be NULL. */
struct comparison *validate_all(const struct measurements *measurements, struct settings *settings,
                                void (*progress)(int done, int jobs), GError **error);
