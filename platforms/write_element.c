#include "platforms/write_element.h"

#include <string.h>

enum { WIDTH = 120 };

static void write_attribute(GString *text, int depth, const char *name, const char *value)
{
    g_autofree char *valid = g_utf8_make_valid(value, -1);
    for (char *at = valid; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    g_autofree char *pair = g_markup_printf_escaped("%s=\"%s\"", name, valid);
    const char *line = strrchr(text->str, '\n');
    if (strlen(line ? line : text->str) + strlen(pair) + 2 > WIDTH)
        g_string_append_printf(text, "\n%*s", 2 * depth + 4, "");
    g_string_append_printf(text, " %s", pair);
}

static void write_element(GString *text, int depth, const struct element *element, const struct element *base)
{
    if (element->stock_name) {
        g_string_append_printf(text, "%*s<include file=\"%s\"/>\n", 2 * depth, "", element->stock_name);
        return;
    }
    g_string_append_printf(text, "%*s<%s", 2 * depth, "", rule_tag(element->rule));
    for (guint i = 0; i < element->attributes->len; i++) {
        const struct attribute *attribute = &g_array_index(element->attributes, struct attribute, i);
        /* The text may be saved in any folder. */
        g_autofree char *path =
            attribute_names_script(attribute) ? g_canonicalize_filename(attribute->value, NULL) : NULL;
        /* What a platform extends is its first child by now. */
        if (!g_str_equal(attribute->name, "extends") && element_attribute(element, attribute->name) == attribute)
            write_attribute(text, depth, attribute->name, path ? path : attribute->value);
    }
    if (base && base->stock_name)
        write_attribute(text, depth, "extends", base->stock_name);
    if (!base && element->children->len == 0) {
        g_string_append(text, "/>\n");
        return;
    }
    g_string_append(text, ">\n");
    if (base && !base->stock_name)
        write_element(text, depth + 1, base, NULL);
    for (guint i = 0; i < element->children->len; i++)
        write_element(text, depth + 1, element_child(element, i), NULL);
    g_string_append_printf(text, "%*s</%s>\n", 2 * depth, "", rule_tag(element->rule));
}

char *element_write(const struct element *root, const struct element *base)
{
    GString *text = g_string_new(NULL);
    write_element(text, 0, root, base);
    return g_string_free(text, FALSE);
}
