/* An element of a platform file that has passed the grammar. Strings are interned. */
#pragma once

#include "models/base/owned.h"
#include "platforms/grammar.h"

struct attribute {
    const char *name, *value;
    const char *parameter; /* the one that the value came from, if the user gave it; otherwise NULL */
};

struct element {
    const struct rule *rule;
    const char *file;
    int line;
    GArray *attributes;
    GPtrArray *children;
    const char *stock_name; /* NULL unless it is the whole of a stock file */
};

struct element *element_new(const struct rule *rule, const char *file, int line);
void element_free(struct element *element);
DEFINE_OWNED(element, element_free)

static inline bool element_is(const struct element *element, const char *id)
{
    return g_str_equal(element->rule->id, id);
}
static inline struct element *element_child(const struct element *element, guint index)
{
    return element->children->pdata[index];
}

/* NULL if the element lacks it. */
const struct attribute *element_attribute(const struct element *element, const char *name);
const char *element_text(const struct element *element, const char *name);

/* Whether it holds the path of a topology's script. Once read, that starts from the working folder, not the file. */
bool attribute_names_script(const struct attribute *attribute);

/* "file:line", interned. */
const char *element_place(const struct element *element);

/* These prefix *error with the place of the fault, and return false. For a value that the user gave, the place is
 * its parameter. */
#define blame_element(element, error) (g_prefix_error(error, "%s: ", element_place(element)), error_raised())
#define blame_attribute(element, name, error) (element_locate(element, name, error), error_raised())
void element_locate(const struct element *element, const char *name, GError **error);

#define element_fail(element, error, ...) ((void)bad_input(error, __VA_ARGS__), blame_element(element, error))

/* These leave *value alone where the attribute is absent. */
bool element_quantity(const struct element *element, const char *name, enum dimension dimension, double *value,
                      GError **error);
bool element_count(const struct element *element, const char *name, int least, int most, int *value, GError **error);
bool element_choice(const struct element *element, const char *name, const char *const *choices, int *value,
                    GError **error);
