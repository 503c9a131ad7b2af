#include "models/collectives/methods.h"
#include "platforms/platform.h"
#include "platforms/scripted/topology_script.h"
#include "sim/cli/command.h"
#include "sim/reports/table.h"
#include "sim/studies/workloads.h"

/* Each list is a JSON object of names and their summaries, or an object of such lists. */
static void add_entry(json_t *list, const char *name, const char *summary)
{
    json_object_set_new(list, name, json_text(summary ? summary : ""));
}

static json_t *add_list(json_t *lists, const char *name)
{
    if (!json_object_get(lists, name))
        json_object_set_new(lists, name, json_object());
    return json_object_get(lists, name);
}

static bool add_topologies(json_t *list, GError **error)
{
    for (const struct topology *const *topology = topologies; *topology; topology++)
        add_entry(list, (*topology)->name, (*topology)->summary);
    for (const struct stock_file *file = stock_topologies; file->name; file++) {
        owned(topology_script) script = topology_script_open(file->name, error);
        if (!script)
            return false;
        add_entry(list, file->name, topology_script_summary(script));
    }
    return true;
}

static bool add_stock(json_t *lists, GError **error)
{
    g_autoptr(GPtrArray) names = workload_names();
    for (guint i = 0; i < names->len; i++) {
        owned(workload) workload = workload_open(names->pdata[i], error);
        if (!workload)
            return false;
        add_entry(add_list(lists, "scenarios"), workload->name, workload->summary);
    }
    for (const struct stock_file *file = stock_platforms; file->name; file++) {
        owned(source) source = source_open(file->name, error);
        if (!source)
            return false;
        add_entry(add_list(lists, "platforms"), source->name, source->summary);
    }
    for (const struct algorithm *const *algorithm = algorithms; *algorithm; algorithm++)
        add_entry(add_list(lists, "algorithms"), (*algorithm)->name, (*algorithm)->summary);
    return add_topologies(add_list(lists, "topologies"), error);
}

static bool add_parts(json_t *parts, GError **error)
{
    owned(settings) settings = settings_new();
    owned(platform) platform = platform_load(settings, error);
    for (guint i = 0; platform && i < platform->cluster->parts->len; i++) {
        const struct part *part = platform->cluster->parts->pdata[i];
        add_entry(add_list(parts, part_kind_names[part->kind]), part->name, part->summary);
    }
    return platform;
}

static void add_figures(json_t *lists)
{
    for (int kind = 0; kind < PART_KINDS; kind++)
        for (const struct field *field = part_fields(kind); field->name; field++) {
            if (field->is_retired)
                continue;
            g_autofree char *choices = field->choices ? g_strjoinv("|", (char **)field->choices) : NULL;
            const char *takes = field->kind ? field->kind : dimension_names[field->dimension];
            g_autofree char *help = g_strdup_printf("%s (%s%s)", field->help, choices ? choices : takes,
                                                    isnan(field->fallback) ? "; required" : "");
            add_entry(add_list(lists, part_kind_names[kind]), field->name, help);
        }
}

static void write_list(json_t *list, GString *text)
{
    owned(table) table = table_new("ll");
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(list, name, entry)
    {
        g_autoptr(GString) names = g_string_new(NULL);
        for (void *at = json_object_iter(entry); at; at = json_object_iter_next(entry, at))
            g_string_append_printf(names, "%s%s", names->len ? ", " : ": ", json_object_iter_key(at));
        if (json_is_object(entry))
            text_paragraph(text, 2, g_string_prepend(names, name)->str);
        else
            table_row(table, "%s\t%s", name, json_string_value(entry));
    }
    table_write(table, NULL, text);
}

static bool list(const struct invocation *invocation, GError **error)
{
    static const char *const subjects[] = {"stock", "figures", "schema", NULL};
    enum { STOCK, FIGURES, SCHEMA };
    int subject = invocation->words->len ? choose("list", invocation->words->pdata[0], subjects, error) : STOCK;
    if (subject < 0 || !settings_check_taken(invocation->settings, error))
        return false;
    if (subject == SCHEMA)
        return print_text(grammar_schema(), error);
    g_autoptr(json_t) lists = json_object();
    if (subject == FIGURES)
        add_figures(lists);
    else if (!add_stock(lists, error) || !add_parts(add_list(lists, "parts"), error))
        return false;
    if (invocation_flag(invocation, "json"))
        return print_json(g_steal_pointer(&lists), error);
    GString *text = g_string_new(NULL);
    for (void *at = json_object_iter(lists); at; at = json_object_iter_next(lists, at)) {
        g_string_append_printf(text, "%s%s\n", text->len ? "\n" : "", json_object_iter_key(at));
        write_list(json_object_iter_value(at), text);
    }
    return print_text(g_string_free(text, FALSE), error);
}

const struct command list_command = {
    .name = "list",
    .usage = "[figures|schema]",
    .summary = "stock scenarios, platforms and parts; or what a platform file may say",
    .most_words = 1,
    .flags = (const struct flag[]){JSON_FLAG, {0}},
    .run = list,
};
