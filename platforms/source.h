/* A platform as it is written: one tree of elements, with what it extends and includes in place. */
#pragma once

#include "models/base/stock.h"
#include "platforms/element.h"

extern const struct stock_file catalogue_files[], stock_platforms[], stock_fragments[];

enum { MOST_PLATFORM_FILES = 64 };

struct source {
    struct cluster *catalogue; /* has only parts. A fit builds thousands of platforms, so they are read once */
    struct element *root;
    const char *name, *summary; /* interned */
    GPtrArray *software;        /* struct software, in the order of the file */
    GChecksum *checksum;        /* of the user's files; platform_build adds the topology scripts that it reads */
};

/* `name` is a stock name or a path. The caller owns the result. */
struct source *source_open(const char *name, GError **error);

/* For text that is in no file. It may extend stock platforms, and files beside `path`. */
struct source *source_parse(const char *path, const char *text, GError **error);

void source_free(struct source *source);
DEFINE_OWNED(source, source_free)

/* Whether it has the name of `base`, or extends a platform that does. What a stock platform extends in turn is another
 * machine, and does not count. */
bool source_extends(const struct source *source, const struct source *base);

/* Whether an element's `file` is one of the program's own. */
bool source_is_stock_file(const char *path);
