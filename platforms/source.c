#include "platforms/source.h"

#include <string.h>

#include "models/base/text_file.h"
#include "platforms/read_parts.h"
#include "platforms/read_software.h"
#include "platforms/xml_file.h"

struct reading {
    GChecksum *checksum;
    int files;
};

static struct element *read_reference(struct reading *reading, const char *from, const char *name, GError **error);

/* The stock platform or fragment of that name, or NULL. */
static const struct stock_file *source_find_stock(const char *name)
{
    const struct stock_file *stock = stock_find(stock_platforms, name);
    return stock ? stock : stock_find(stock_fragments, name);
}

/* The path that `reference` means in the file `from`. The caller owns it. */
static char *source_path_from(const char *from, const char *reference)
{
    g_autofree char *folder = g_path_get_dirname(from ? from : ".");
    if (g_path_is_absolute(reference) || g_str_equal(folder, "."))
        return g_strdup(reference);
    return g_build_filename(folder, reference, NULL);
}

static bool read_attributes(const xmlNode *node, struct element *element, GError **error)
{
    for (const xmlAttr *property = node->properties; property; property = property->next) {
        const char *name = g_intern_string((const char *)property->name);
        if (property->ns) /* such as an editor's xsi:noNamespaceSchemaLocation */
            continue;
        if (!rule_check_attribute(element->rule, name, error))
            return blame_element(element, error);
        g_autofree char *value = g_strdup(xml_attribute(node, name));
        struct attribute attribute = {name, g_intern_string(g_strstrip(value))};
        if (attribute_names_script(&attribute)) {
            g_autofree char *path = source_path_from(element->file, value);
            attribute.value = g_intern_string(path);
        }
        g_array_append_val(element->attributes, attribute);
    }
    g_auto(GStrv) required = g_strsplit(element->rule->required, " ", -1);
    for (char **name = required; *name; name++)
        if (!element_text(element, *name))
            return element_fail(element, error, "<%s> needs %s=\"...\"", rule_tag(element->rule), *name);
    return true;
}

static bool check_format(const struct element *platform, GError **error)
{
    int format = PLATFORM_FORMAT;
    if (!element_count(platform, "format", 1, G_MAXINT, &format, error))
        return false;
    return format <= PLATFORM_FORMAT ||
           element_fail(platform, error, "format %d is newer than this rackcast, which reads up to %d; upgrade it",
                        format, PLATFORM_FORMAT);
}

static bool add_reference(struct reading *reading, struct element *parent, const struct element *at, const char *name,
                          GError **error)
{
    struct element *added = read_reference(reading, at->file, name, error);
    if (added)
        g_ptr_array_add(parent->children, added);
    else if (reading->files <= MOST_PLATFORM_FILES || !strchr((*error)->message, ':'))
        g_prefix_error(error, "%s: ", element_place(at));
    return added;
}

static bool read_element(struct reading *reading, const xmlNode *node, const struct rule *context,
                         struct element *element, GError **error);

static bool read_child(struct reading *reading, const xmlNode *node, const struct rule *context, struct element *parent,
                       GError **error)
{
    const struct rule *rule = rule_for_child(context, (const char *)node->name, error);
    if (!rule) {
        g_prefix_error(error, "%s:%ld: ", parent->file, xmlGetLineNo(node));
        return false;
    }
    owned(element) child = element_new(rule, parent->file, (int)xmlGetLineNo(node));
    if (!read_element(reading, node, element_is(child, "when") ? context : rule, child, error))
        return false;
    if (element_is(child, "include"))
        return add_reference(reading, parent, child, element_text(child, "file"), error);
    g_ptr_array_add(parent->children, g_steal_pointer(&child));
    return true;
}

/* `context` is the rule that says which children it may have. */
static bool read_element(struct reading *reading, const xmlNode *node, const struct rule *context,
                         struct element *element, GError **error)
{
    if (element_is(element, "platform") && xml_attribute(node, "format")) {
        /* The format's version is checked first, so that a newer file is not blamed for the elements that it adds. */
        g_array_append_val(element->attributes, ((struct attribute){"format", xml_attribute(node, "format")}));
        if (!check_format(element, error))
            return false;
    }
    if (!read_attributes(node, element, error))
        return false;
    const char *base = element_is(element, "platform") ? element_text(element, "extends") : NULL;
    if (base && !add_reference(reading, element, element, base, error))
        return false;
    for (xmlNode *child = node->children; child; child = child->next) {
        if (child->type == XML_ELEMENT_NODE && !read_child(reading, child, context, element, error))
            return false;
        if ((child->type == XML_TEXT_NODE || child->type == XML_CDATA_SECTION_NODE) && !xmlIsBlankNode(child))
            return element_fail(element, error, "<%s> holds text; values go in attributes, and remarks in <!-- -->",
                                rule_tag(element->rule));
    }
    return true;
}

static struct element *read_text(struct reading *reading, const char *path, const char *text, GError **error)
{
    g_autoptr(xmlDoc) document = xml_parse(path, text, error);
    if (!document || !xml_check_not_simgrid(path, document, error))
        return NULL;
    const xmlNode *node = xmlDocGetRootElement(document);
    owned(element) root = element_new(rule_find("platform"), g_intern_string(path), (int)xmlGetLineNo(node));
    if (!g_str_equal((const char *)node->name, "platform")) {
        element_fail(root, error,
                     "a platform file starts with <platform>, not <%.80s>; `rackcast import` reads topology dumps",
                     node->name);
        return NULL;
    }
    return read_element(reading, node, root->rule, root, error) ? g_steal_pointer(&root) : NULL;
}

bool source_is_stock_file(const char *path)
{
    for (const struct stock_file *const *table =
             (const struct stock_file *const[]){stock_platforms, stock_fragments, NULL};
         *table; table++)
        for (const struct stock_file *file = *table; file->name; file++)
            if (g_str_equal(file->path, path))
                return true;
    return false;
}

static struct element *read_users_text(struct reading *reading, const char *path, const char *text, GError **error)
{
    g_checksum_update(reading->checksum, (const guchar *)text, -1);
    return read_text(reading, path, text, error);
}

static struct element *read_reference(struct reading *reading, const char *from, const char *name, GError **error)
{
    if (++reading->files > MOST_PLATFORM_FILES) {
        bad_input(error, "a platform is made of at most %d files; does one extend or include itself?",
                  MOST_PLATFORM_FILES);
        return NULL;
    }
    const struct stock_file *stock = source_find_stock(name);
    if (stock) {
        struct element *root = read_text(reading, stock->path, stock->text, error);
        if (root)
            root->stock_name = stock->name;
        return root;
    }
    g_autofree char *path = source_path_from(from, name);
    if (!strpbrk(name, "/.") && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        g_autoptr(GPtrArray) known = stock_names(stock_platforms);
        error_unknown(error, "platform", name, known);
        return NULL;
    }
    g_autofree char *text = text_file_read(path, XML_FILE_BYTES, error);
    return text ? read_users_text(reading, path, text, error) : NULL;
}

static struct source *open_source(const char *name, const char *text, GError **error)
{
    owned(source) source = g_new0(struct source, 1);
    struct reading reading = {source->checksum = g_checksum_new(G_CHECKSUM_SHA256)};
    g_autoptr(GError) fault = NULL;
    source->catalogue = cluster_new();
    for (const struct stock_file *file = catalogue_files; file->name && !fault; file++) {
        owned(element) parts = read_text(&reading, file->path, file->text, &fault);
        if (parts)
            read_parts(source->catalogue, parts, &fault);
    }
    if (!fault)
        source->root =
            text ? read_users_text(&reading, name, text, &fault) : read_reference(&reading, NULL, name, &fault);
    if (!source->root) {
        g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    source->software = g_ptr_array_new_with_free_func((GDestroyNotify)software_free);
    if (!read_software(source->root, source->software, error))
        return NULL;
    source->name = element_text(source->root, "name") ? element_text(source->root, "name") : g_intern_string(name);
    source->summary = element_text(source->root, "summary");
    return g_steal_pointer(&source);
}

struct source *source_open(const char *name, GError **error) { return open_source(name, NULL, error); }
struct source *source_parse(const char *path, const char *text, GError **error)
{
    return open_source(path, text, error);
}

void source_free(struct source *source)
{
    g_clear_pointer(&source->catalogue, cluster_free);
    g_clear_pointer(&source->root, element_free);
    g_clear_pointer(&source->software, g_ptr_array_unref);
    g_checksum_free(source->checksum);
    g_free(source);
}

static bool has_platform(const struct element *element, const char *name)
{
    bool found = element_is(element, "platform") && element_text(element, "name") == name;
    for (guint i = 0; !found && !element->stock_name && i < element->children->len; i++)
        found = has_platform(element_child(element, i), name);
    return found;
}

bool source_extends(const struct source *source, const struct source *base)
{
    return has_platform(source->root, base->name);
}
