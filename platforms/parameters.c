#include "platforms/parameters.h"

#include <string.h>

#include "models/parts/field.h"
#include "platforms/scripted/topology_script.h"

/* Among the values of a <when>, it stands for any topology in Lua. */
#define ANY_SCRIPT "*.lua"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum { LONGEST_VALUE = 4096 };

struct resolver {
    const struct element *root;
    struct settings *settings;
    GHashTable *names;      /* of every parameter, under any condition */
    GPtrArray *amendments;  /* each <param> that stands under no condition and only changes an earlier one */
    GHashTable *parameters; /* declared so far: struct parameter, by name */
};

static void survey(struct resolver *resolver, const struct element *element, bool conditional)
{
    if (element_is(element, "param") && !g_hash_table_add(resolver->names, (char *)element_text(element, "name")) &&
        !conditional)
        g_ptr_array_add(resolver->amendments, (struct element *)element);
    for (guint i = 0; i < element->children->len; i++)
        survey(resolver, element_child(element, i), conditional || element_is(element, "when"));
}

/* *found is NULL for a parameter that other settings would have declared. */
static bool look_up(const struct resolver *resolver, const char *name, const struct parameter **found, GError **error)
{
    *found = g_hash_table_lookup(resolver->parameters, name);
    if (g_hash_table_contains(resolver->names, name))
        return true;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (guint i = 0; i < resolver->settings->parameters->len; i++)
        if (g_array_index(resolver->settings->parameters, struct parameter, i).scope == SCOPE_PLATFORM)
            g_ptr_array_add(known, (char *)g_array_index(resolver->settings->parameters, struct parameter, i).name);
    return unknown_name(error, "parameter", name, known);
}

static bool is_prose(const char *attribute)
{
    return g_strv_contains((const char *const[]){"source", "summary", "help", "file", NULL}, attribute);
}

/* Sets the value to NULL if it names a parameter that has none. */
static bool substitute(const struct resolver *resolver, struct attribute *attribute, GError **error)
{
    if (!attribute->value || !strchr(attribute->value, '$') || is_prose(attribute->name))
        return true;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = attribute->value; *at; at++) {
        if (*at != '$') {
            g_string_append_c(text, *at);
            continue;
        }
        g_autofree char *name = g_strndup(at + 1, strspn(at + 1, NAME_CHARACTERS));
        const struct parameter *parameter = NULL;
        if (!look_up(resolver, name, &parameter, error))
            return false;
        if (!parameter || !parameter->value) {
            attribute->value = NULL;
            return true;
        }
        attribute->parameter = parameter->given ? parameter->name : attribute->parameter;
        at += strlen(name);
        if (g_string_append(text, parameter->value)->len > LONGEST_VALUE)
            return bad_input(error, "a value is at most %d characters long", LONGEST_VALUE);
    }
    attribute->value = g_intern_string(text->str);
    return true;
}

static bool is_among(const char *value, const char *words)
{
    g_auto(GStrv) list = g_strsplit(words, " ", -1);
    for (char **word = list; *word; word++)
        if (g_ascii_strcasecmp(*word, value) == 0 || (g_str_equal(*word, ANY_SCRIPT) && names_topology_script(value)))
            return true;
    return false;
}

static const char *amended(const struct resolver *resolver, const struct element *param, const char *attribute)
{
    const char *text = element_text(param, attribute);
    for (guint i = 0; i < resolver->amendments->len; i++) {
        const struct element *later = resolver->amendments->pdata[i];
        if (element_text(later, "name") == element_text(param, "name") && element_text(later, attribute))
            text = element_text(later, attribute);
    }
    return text && *text ? text : NULL;
}

static bool suits_another(const struct element *element, const char *name, const char *value)
{
    const char *choices = element_text(element, "choices");
    bool suits = choices && element_text(element, "name") == name && is_among(value, choices);
    for (guint i = 0; !suits && i < element->children->len; i++)
        suits = suits_another(element_child(element, i), name, value);
    return suits;
}

/* Adds the stock scripts to the choices, and lets the value be the path of another. */
static void admit_scripts(struct parameter *parameter)
{
    g_autoptr(GString) choices = g_string_new(parameter->choices);
    for (const struct stock_file *stock = stock_topologies; stock->name; stock++)
        g_string_append_printf(choices, " %s", stock->name);
    parameter->choices = g_intern_string(choices->str);
    parameter->takes_file = true;
    parameter->fallback_is_file = parameter->fallback && is_script_path(parameter->fallback);
}

/* A list of the choices is no help to someone who has mistyped a path. */
static void name_missing_script(const struct parameter *parameter, GError **error)
{
    if (!parameter->names_file || !is_script_path(parameter->value) ||
        g_file_test(parameter->value, G_FILE_TEST_EXISTS))
        return;
    g_clear_error(error);
    bad_input(error, "%s: there is no file %.200s", parameter->name, parameter->value);
}

static bool declare(struct resolver *resolver, const struct element *param, GError **error)
{
    const char *name = element_text(param, "name");
    if (!*name || name[strspn(name, NAME_CHARACTERS)])
        return element_fail(param, error, "a parameter's name has only letters, digits and _");
    if (settings_name_is_reserved(name))
        return element_fail(param, error,
                            "'%s' is reserved, and needs no <param>; <nodes count=...> sets the default size", name);
    if (g_ptr_array_find(resolver->amendments, param, NULL))
        return true;
    if (g_hash_table_contains(resolver->parameters, name))
        return element_fail(param, error, "'%s' is declared already; to change its default, put this outside <when>",
                            name);
    const char *choices = amended(resolver, param, "choices");
    struct attribute fallback = {"default", amended(resolver, param, "default")};
    /* An amended default is ignored here if it suits only another declaration of the parameter, as topology=fat-tree
     * does not suit torus cards. */
    if (choices && fallback.value && !is_among(fallback.value, choices) &&
        suits_another(resolver->root, name, fallback.value))
        fallback.value = element_text(param, "default");
    if (!substitute(resolver, &fallback, error))
        return blame_element(param, error);
    struct parameter parameter = {name, amended(resolver, param, "help"), choices, fallback.value,
                                  .scope = SCOPE_PLATFORM};
    int takes_scripts = false;
    if (!element_choice(param, "scripts", no_yes, &takes_scripts, error))
        return false;
    if (takes_scripts && choices)
        admit_scripts(&parameter);
    if (!settings_declare(resolver->settings, &parameter, error)) {
        name_missing_script(&parameter, error);
        return parameter.given ? false : blame_element(param, error);
    }
    g_hash_table_insert(resolver->parameters, (char *)name, g_memdup2(&parameter, sizeof parameter));
    return true;
}

static void note_when_declared(struct settings *settings, const struct element *element, const char *condition)
{
    if (element_is(element, "param") && !g_hash_table_contains(settings->advice, element_text(element, "name")))
        g_hash_table_insert(settings->advice, (char *)element_text(element, "name"), g_strdup(condition));
    for (guint i = 0; i < element->children->len; i++)
        note_when_declared(settings, element_child(element, i), condition);
}

static bool holds(struct resolver *resolver, const struct element *when, bool *verdict, GError **error)
{
    const char *name = element_text(when, "param"), *is = element_text(when, "is"),
               *is_not = element_text(when, "is_not");
    const struct parameter *parameter = NULL;
    if (!look_up(resolver, name, &parameter, error))
        return blame_element(when, error);
    if (!is == !is_not)
        return element_fail(when, error, "<when> needs either is=\"...\" or is_not=\"...\"");
    const char *listed = is ? is : is_not;
    bool among = parameter && parameter->value ? is_among(parameter->value, listed) : !*listed;
    *verdict = among == (is != NULL);
    if (!*verdict) {
        g_auto(GStrv) values = g_strsplit(listed, " ", -1);
        g_autofree char *list =
            g_str_equal(listed, ANY_SCRIPT) ? g_strdup("written in Lua") : g_strjoinv(" or ", values);
        g_autofree char *condition = g_strdup_printf("where %s is %s%s", name, is ? "" : "not ", list);
        note_when_declared(resolver->settings, when, condition);
    }
    return true;
}

static bool resolve_children(struct resolver *resolver, const struct element *written, struct element *into,
                             GError **error);

static bool resolve_element(struct resolver *resolver, const struct element *written, struct element *parent,
                            GError **error)
{
    struct element *element = element_new(written->rule, written->file, written->line);
    g_ptr_array_add(parent->children, element);
    for (guint i = 0; i < written->attributes->len; i++) {
        struct attribute attribute = g_array_index(written->attributes, struct attribute, i);
        if (!substitute(resolver, &attribute, error))
            return blame_element(written, error);
        if (attribute.value)
            g_array_append_val(element->attributes, attribute);
    }
    g_auto(GStrv) required = g_strsplit(element->rule->required, " ", -1);
    for (char **name = required; *name; name++)
        if (!element_text(element, *name))
            return element_fail(written, error, "%s=\"%s\" needs a value; give that parameter one", *name,
                                element_text(written, *name));
    return resolve_children(resolver, written, element, error);
}

static bool resolve_children(struct resolver *resolver, const struct element *written, struct element *into,
                             GError **error)
{
    bool fine = true;
    for (guint i = 0; fine && i < written->children->len; i++) {
        const struct element *child = element_child(written, i);
        bool verdict = false;
        if (element_is(child, "param"))
            fine = declare(resolver, child, error);
        else if (element_is(child, "when"))
            fine =
                holds(resolver, child, &verdict, error) && (!verdict || resolve_children(resolver, child, into, error));
        else if (!element_is(child, "software"))
            fine = resolve_element(resolver, child, into, error);
    }
    return fine;
}

struct element *parameters_resolve(const struct element *root, struct settings *settings, GError **error)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) parameters = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GPtrArray) amendments = g_ptr_array_new();
    struct resolver resolver = {root, settings, names, amendments, parameters};
    survey(&resolver, root, false);
    owned(element) resolved = element_new(root->rule, root->file, root->line);
    return resolve_children(&resolver, root, resolved, error) ? g_steal_pointer(&resolved) : NULL;
}
