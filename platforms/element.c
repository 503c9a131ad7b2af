#include "platforms/element.h"

#include "platforms/scripted/topology_script.h"

struct element *element_new(const struct rule *rule, const char *file, int line)
{
    struct element *element = g_new(struct element, 1);
    *element = (struct element){rule, file, line, g_array_new(FALSE, FALSE, sizeof(struct attribute)),
                                g_ptr_array_new_with_free_func((GDestroyNotify)element_free)};
    return element;
}

void element_free(struct element *element)
{
    g_array_unref(element->attributes);
    g_ptr_array_unref(element->children);
    g_free(element);
}

const struct attribute *element_attribute(const struct element *element, const char *name)
{
    for (guint i = 0; i < element->attributes->len; i++)
        if (g_str_equal(g_array_index(element->attributes, struct attribute, i).name, name))
            return &g_array_index(element->attributes, struct attribute, i);
    return NULL;
}

const char *element_text(const struct element *element, const char *name)
{
    const struct attribute *attribute = element_attribute(element, name);
    return attribute ? attribute->value : NULL;
}

bool attribute_names_script(const struct attribute *attribute)
{
    return (g_str_equal(attribute->name, "topology") || g_str_equal(attribute->name, "default")) &&
           is_script_path(attribute->value);
}

const char *element_place(const struct element *element)
{
    g_autofree char *place = g_strdup_printf("%s:%d", element->file, element->line);
    return g_intern_string(place);
}

void element_locate(const struct element *element, const char *name, GError **error)
{
    const struct attribute *attribute = element_attribute(element, name);
    if (attribute && attribute->parameter)
        g_prefix_error(error, "%s: ", attribute->parameter);
    else
        g_prefix_error(error, "%s: <%s %s>: ", element_place(element), rule_tag(element->rule), name);
}

bool element_quantity(const struct element *element, const char *name, enum dimension dimension, double *value,
                      GError **error)
{
    const char *text = element_text(element, name);
    return !text || quantity_parse(text, dimension, value, error) || blame_attribute(element, name, error);
}

bool element_count(const struct element *element, const char *name, int least, int most, int *value, GError **error)
{
    double number = *value;
    if (!element_quantity(element, name, COUNT, &number, error))
        return false;
    if (element_text(element, name) && (number < least || number > most)) {
        bad_input(error, "%.15g is out of range; it must lie between %d and %d", number, least, most);
        return blame_attribute(element, name, error);
    }
    *value = (int)number;
    return true;
}

bool element_choice(const struct element *element, const char *name, const char *const *choices, int *value,
                    GError **error)
{
    const char *text = element_text(element, name);
    int chosen = text ? choose(name, text, choices, error) : *value;
    if (text && chosen < 0)
        return blame_attribute(element, name, error);
    *value = chosen;
    return true;
}
