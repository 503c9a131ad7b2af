#include "models/base/settings.h"

#include <math.h>
#include <string.h>

#include "models/base/quantity.h"

const char *const scope_prefixes[] = {"", "scenario.", "platform."};

const char *assignment_name(const struct assignment *assignment)
{
    g_autofree char *name = g_strconcat(scope_prefixes[assignment->prefix], assignment->name, NULL);
    return g_intern_string(name);
}

struct settings *settings_new(void)
{
    struct settings *settings = g_new(struct settings, 1);
    settings->assignments = g_array_new(FALSE, FALSE, sizeof(struct assignment));
    settings->parameters = g_array_new(FALSE, FALSE, sizeof(struct parameter));
    settings->advice = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return settings;
}

void settings_free(struct settings *settings)
{
    g_array_unref(settings->assignments);
    g_array_unref(settings->parameters);
    g_hash_table_unref(settings->advice);
    g_free(settings);
}

struct settings *settings_copy(const struct settings *settings)
{
    struct settings *copy = settings_new();
    g_array_append_vals(copy->assignments, settings->assignments->data, settings->assignments->len);
    for (guint i = 0; i < copy->assignments->len; i++)
        settings_assignment(copy, i)->taken = false;
    return copy;
}

static struct assignment assignment_of(const char *name, const char *value)
{
    enum scope prefix = SCOPE_PLATFORM;
    while (prefix != SCOPE_RUN && !g_str_has_prefix(name, scope_prefixes[prefix]))
        prefix--;
    return (struct assignment){g_intern_string(name + strlen(scope_prefixes[prefix])), g_intern_string(value), prefix};
}

static int find(const struct settings *settings, const struct assignment *wanted)
{
    for (guint i = 0; i < settings->assignments->len; i++) {
        const struct assignment *known = settings_assignment(settings, i);
        if (known->name == wanted->name && known->prefix == wanted->prefix && known->suggested == wanted->suggested)
            return (int)i;
    }
    return -1;
}

static void replace(struct settings *settings, struct assignment assignment)
{
    int index = find(settings, &assignment);
    if (index >= 0)
        g_array_remove_index(settings->assignments, index);
    if (assignment.value)
        g_array_insert_val(settings->assignments, index >= 0 ? (guint)index : settings->assignments->len, assignment);
}

void settings_set(struct settings *settings, const char *name, const char *value)
{
    replace(settings, assignment_of(name, value));
}

void settings_suggest(struct settings *settings, const char *name, const char *value, bool insisted)
{
    struct assignment assignment = assignment_of(name, value);
    assignment.suggested = true;
    assignment.insisted = insisted;
    replace(settings, assignment);
}

bool settings_parse(struct settings *settings, const char *word, GError **error)
{
    g_auto(GStrv) sides = g_strsplit(word, "=", 2);
    if (g_strv_length(sides) < 2 || !*g_strstrip(sides[0]) || !*g_strstrip(sides[1]))
        return bad_input(error, "'%.200s' is not of the form name=value; put no spaces round the =", word);
    struct assignment assignment = assignment_of(sides[0], sides[1]);
    if (find(settings, &assignment) >= 0)
        return bad_input(error, "%.200s is given twice; give it once", sides[0]);
    g_array_append_val(settings->assignments, assignment);
    return true;
}

const char *settings_peek(const struct settings *settings, const char *name)
{
    int index = find(settings, &(struct assignment){.name = g_intern_string(name)});
    return index >= 0 ? settings_assignment(settings, index)->value : NULL;
}

const char *settings_peek_scenario(const struct settings *settings, const char *name)
{
    int index = find(settings, &(struct assignment){.name = g_intern_string(name), .prefix = SCOPE_SCENARIO});
    return index >= 0 ? settings_assignment(settings, index)->value : settings_peek(settings, name);
}

/* A bare name goes to whichever scope asks first. */
static bool is_for(const struct assignment *assignment, const struct parameter *parameter)
{
    if (assignment->name != parameter->name)
        return false;
    if (assignment->prefix != SCOPE_RUN)
        return assignment->prefix == parameter->scope;
    return !assignment->taken || assignment->taker == parameter->scope;
}

/* Ends "did you mean 'x'?" or "choose from x, y" with the other thing that would do. */
static bool offer_file(const GError *unknown, GError **error)
{
    bool asks = g_str_has_suffix(unknown->message, "?");
    return bad_input(error, "%.*s, or the path of a file%s", (int)strlen(unknown->message) - asks, unknown->message,
                     asks ? "?" : "");
}

static bool respell(struct parameter *parameter, GError **error)
{
    g_auto(GStrv) choices = g_strsplit(parameter->choices, " ", -1);
    g_autoptr(GError) unknown = NULL;
    int chosen = choose(parameter->name, parameter->value, (const char *const *)choices, &unknown);
    if (chosen >= 0) {
        parameter->value = g_intern_string(choices[chosen]);
        parameter->names_file = false;
        return true;
    }
    if (parameter->names_file)
        return g_file_test(parameter->value, G_FILE_TEST_EXISTS) || offer_file(unknown, error);
    g_propagate_error(error, g_steal_pointer(&unknown));
    return false;
}

bool settings_declare(struct settings *settings, struct parameter *parameter, GError **error)
{
    parameter->name = g_intern_string(parameter->name);
    parameter->value = parameter->fallback;
    parameter->given = false;
    for (guint i = 0; i < settings->assignments->len; i++) {
        struct assignment *assignment = settings_assignment(settings, i);
        if (!is_for(assignment, parameter) || (assignment->suggested && parameter->given))
            continue;
        if (parameter->given)
            return bad_input(error, "%s is given twice; give it once", parameter->name);
        assignment->taken = true;
        assignment->taker = parameter->scope;
        parameter->value = assignment->value;
        parameter->given = !assignment->suggested;
        parameter->insisted = assignment->insisted;
    }
    parameter->names_file = parameter->given ? parameter->takes_file
                                             : parameter->fallback_is_file && parameter->value == parameter->fallback;
    if (parameter->value && parameter->choices && !respell(parameter, error))
        return false;
    if (!settings_parameter(settings, parameter->scope, parameter->name))
        g_array_append_val(settings->parameters, *parameter);
    return true;
}

const char *settings_take(struct settings *settings, enum scope scope, const char *name, const char *fallback,
                          const char *help)
{
    struct parameter parameter = {name, help, .fallback = fallback, .scope = scope};
    settings_declare(settings, &parameter, NULL);
    return parameter.value;
}

bool settings_take_quantity(struct settings *settings, const char *name, const char *help, enum dimension dimension,
                            double *value, GError **error)
{
    const char *text = settings_take(settings, SCOPE_RUN, name, NULL, help);
    if (!text ||
        (dimension == RATE ? port_rate_parse(text, value, error) : quantity_parse(text, dimension, value, error)))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

bool settings_take_count(struct settings *settings, const char *name, const char *help, int least, int most, int *value,
                         GError **error)
{
    double number = NAN;
    if (!settings_take_quantity(settings, name, help, COUNT, &number, error))
        return false;
    if (number < least || number > most)
        return bad_input(error, "%s=%.0f is out of range; it must lie between %d and %d", name, number, least, most);
    *value = isnan(number) ? *value : (int)number;
    return true;
}

const struct parameter *settings_parameter(const struct settings *settings, enum scope scope, const char *name)
{
    for (guint i = 0; i < settings->parameters->len; i++) {
        const struct parameter *parameter = &g_array_index(settings->parameters, struct parameter, i);
        if (parameter->scope == scope && g_str_equal(parameter->name, name))
            return parameter;
    }
    return NULL;
}

bool settings_check_taken(const struct settings *settings, GError **error)
{
    for (guint i = 0; i < settings->assignments->len; i++) {
        const struct assignment *left = settings_assignment(settings, i);
        if (left->taken || left->suggested)
            continue;
        const char *advice = g_hash_table_lookup(settings->advice, left->name);
        if (advice)
            return bad_input(error, "%s applies only %s", left->name, advice);
        g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
        for (guint p = 0; p < settings->parameters->len; p++) {
            const struct parameter *parameter = &g_array_index(settings->parameters, struct parameter, p);
            bool same_scope = left->prefix == parameter->scope;
            g_ptr_array_add(known, g_strconcat(same_scope ? scope_prefixes[left->prefix] : "", parameter->name, NULL));
        }
        const char *name = assignment_name(left);
        return unknown_name(error, "parameter", name, known);
    }
    return true;
}

bool settings_name_is_reserved(const char *name)
{
    static const char *const reserved[] = {"platform",  "nodes", "gpus", "ranks_per_node", "detail", "backend",
                                           "placement", "seed",  NULL};
    return g_strv_contains(reserved, name);
}
