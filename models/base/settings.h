/* The name=value list that scenario, platform and command share. Each takes what it declares; the rest is an error. */
#pragma once

#include "models/base/owned.h"
#include "models/base/quantity.h"

/* A name may be written "scenario.NAME" or "platform.NAME". SCOPE_RUN takes bare names only. */
enum scope { SCOPE_RUN, SCOPE_SCENARIO, SCOPE_PLATFORM };
extern const char *const scope_prefixes[];

/* Whether every run takes the name, so that no scenario or platform may declare it. */
bool settings_name_is_reserved(const char *name);

/* Strings are interned. */
struct assignment {
    const char *name; /* without its prefix */
    const char *value;
    enum scope prefix; /* SCOPE_RUN if it has none */
    bool suggested;    /* by a scenario, not given by the user: it yields to theirs, and need not be taken */
    bool insisted; /* a suggested size that the job needs, which holds even on a platform file that states its own */
    bool taken;
    enum scope taker;
};

/* As it was written, with its prefix; interned. */
const char *assignment_name(const struct assignment *assignment);

/* How measured runs may move a constant of a scenario. */
struct fit_range {
    double width; /* of its prior, in the logarithm; 0 if it is not to be fitted */
    double least, most;
    enum dimension dimension;
};

/* A parameter as it was declared, and the value that it has. Strings are interned. */
struct parameter {
    const char *name, *help;
    const char *choices;  /* separated by spaces, or NULL */
    const char *fallback; /* NULL if it has no default */
    const char *value;    /* NULL if it has none */
    enum scope scope;
    bool given, insisted;
    bool takes_file;       /* the user may give a path, as well as any of the choices */
    bool fallback_is_file; /* the default is such a path, from a file of the user's */
    bool names_file;       /* the value is such a path, and neither a choice nor any other default */

    bool fallback_is_derived; /* from the other parameters */
    bool names_software;      /* fitted constants hold only for the value that they were fitted with */
    const char *label_beside; /* a column of measured runs, beside which a cell that is no choice is a label; or NULL */
    struct fit_range fit;
};

struct settings {
    GArray *assignments; /* in the order given */
    GArray *parameters;  /* that have been declared so far */
    GHashTable *advice;  /* for names that would be declared under other settings: when that is */
};

struct settings *settings_new(void);
void settings_free(struct settings *settings);
DEFINE_OWNED(settings, settings_free)

/* The same assignments, with nothing declared or taken. */
struct settings *settings_copy(const struct settings *settings);

/* Adds "name=value". A name that is there already is an error. */
bool settings_parse(struct settings *settings, const char *word, GError **error);

/* Adds an assignment, or replaces the one of that name. A NULL value removes it. */
void settings_set(struct settings *settings, const char *name, const char *value);
void settings_suggest(struct settings *settings, const char *name, const char *value, bool insisted);

/* What the user gave under a bare name, without taking it; or NULL. */
const char *settings_peek(const struct settings *settings, const char *name);

/* The same for a parameter of the scenario, with its prefix or without. */
const char *settings_peek_scenario(const struct settings *settings, const char *name);

/* Fills in `value`, `given` and `names_file`, and records the parameter. A value that is among the choices takes their
 * spelling. Any other is an error, unless the parameter takes a file and the user gave a path that exists. */
bool settings_declare(struct settings *settings, struct parameter *parameter, GError **error);

/* Declares a parameter that has no choices, and returns its value or NULL. */
const char *settings_take(struct settings *settings, enum scope scope, const char *name, const char *fallback,
                          const char *help);

/* *value is left alone if there is none. A rate is that of a port. */
bool settings_take_quantity(struct settings *settings, const char *name, const char *help, enum dimension dimension,
                            double *value, GError **error);

/* Takes a whole number from `least` to `most`. *value is left alone if there is none. */
bool settings_take_count(struct settings *settings, const char *name, const char *help, int least, int most, int *value,
                         GError **error);

/* The declared parameter of that name and scope, or NULL. It moves when another is declared. */
const struct parameter *settings_parameter(const struct settings *settings, enum scope scope, const char *name);

/* Fails on the first name that nothing took, with a suggestion. */
bool settings_check_taken(const struct settings *settings, GError **error);

static inline struct assignment *settings_assignment(const struct settings *settings, guint index)
{
    return &g_array_index(settings->assignments, struct assignment, index);
}
