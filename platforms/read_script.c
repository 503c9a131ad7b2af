#include "platforms/read_script.h"

#include "platforms/scripted/topology_script.h"

struct context {
    const struct element *root, *fabric;
};

/* The last <param> of that name in the program's own files, or in the user's; NULL if there is none. */
static const struct element *find_param(const struct element *element, const char *name, bool in_stock)
{
    if (element_is(element, "param"))
        return element_text(element, "name") == name && source_is_stock_file(element->file) == in_stock ? element
                                                                                                        : NULL;
    const struct element *found = NULL;
    for (guint i = element->children->len; !found && i-- > 0;)
        found = find_param(element_child(element, i), name, in_stock);
    return found;
}

static bool names_size(const struct settings *settings)
{
    return settings_peek(settings, "nodes") || settings_peek(settings, "gpus");
}

/* What a <param> of the user's files makes the default, or NULL. One that shares its name with a stock parameter, as
 * `dims` does, only amends that, and so has not been declared. */
static const char *default_in_file(const struct element *root, const struct settings *settings, const char *name)
{
    const struct element *param = find_param(root, name, false);
    const struct parameter *declared = settings_parameter(settings, SCOPE_PLATFORM, name);
    if (!param)
        return NULL;
    return declared ? declared->fallback : element_text(param, "default");
}

/* A <param> that only gives a default has no help or choices of its own to show. */
static void show_as_declared(struct settings *settings, const struct parameter *parameter)
{
    struct parameter *recorded = (struct parameter *)settings_parameter(settings, SCOPE_PLATFORM, parameter->name);
    if (!recorded->help)
        *recorded = *parameter;
}

static bool declare(const struct declaring *declaring, struct parameter *parameter, GError **error)
{
    const struct context *context = declaring->data;
    struct settings *settings = declaring->settings;
    const char *name = g_intern_string(parameter->name);
    if (settings_parameter(settings, SCOPE_PLATFORM, name) && find_param(context->root, name, true))
        return bad_input(error, "%s: the platform has a parameter '%s' already; give the topology's another name",
                         element_text(context->fabric, "topology"), name);
    /* As on a torus, a size on the command line outranks the sides in a file, if the script can choose its own. */
    bool yields = g_str_equal(name, "dims") && !parameter->fallback && names_size(settings);
    const char *fallback = yields ? NULL : default_in_file(context->root, settings, name);
    parameter->fallback = fallback && *fallback ? fallback : parameter->fallback;
    if (!settings_declare(settings, parameter, error))
        return false;
    show_as_declared(settings, parameter);
    return true;
}

bool read_script(const struct cluster *cluster, struct fabric *fabric, const struct element *element,
                 const struct source *source, struct settings *settings, GError **error)
{
    const char *name = element_text(element, "topology");
    if (is_script_path(name) && !g_file_test(name, G_FILE_TEST_EXISTS)) {
        bad_input(error, "there is no file %s", name);
        return blame_attribute(element, "topology", error);
    }
    struct topology_script *script = topology_script_open(name, error);
    if (!script)
        return false;
    topology_script_attach(script, cluster, fabric);
    struct declaring declaring = {settings, SCOPE_PLATFORM, declare, &(struct context){source->root, element}};
    return topology_script_declare(script, &declaring, error);
}

bool finish_scripts(const struct cluster *cluster, const struct source *source, GError **error)
{
    for (int f = 0; f < (int)cluster->fabrics->len; f++) {
        struct topology_script *script = topology_script_of(cluster_fabric(cluster, f));
        if (!script)
            continue;
        if (!topology_script_start_routing(script, error))
            return false;
        g_checksum_update(source->checksum, (const guchar *)topology_script_checksum(script), -1);
    }
    return true;
}
