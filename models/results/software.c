#include "models/results/software.h"

#include "models/results/evidence.h"

static void clear_coverage(void *coverage) { g_array_unref(((struct run_coverage *)coverage)->sizes); }

struct software *software_new(const char *scenario)
{
    struct software *software = g_new(struct software, 1);
    *software = (struct software){g_intern_string(scenario),
                                  settings_new(),
                                  settings_new(),
                                  g_array_new(FALSE, FALSE, sizeof(struct run_coverage)),
                                  settings_new(),
                                  g_hash_table_new(NULL, NULL)};
    g_array_set_clear_func(software->coverage, clear_coverage);
    return software;
}

void software_free(struct software *software)
{
    settings_free(software->identity);
    settings_free(software->defaults);
    settings_free(software->choices);
    g_array_unref(software->coverage);
    g_hash_table_unref(software->fingerprints);
    g_free(software);
}

bool software_suits(const struct software *software, const char *scenario, const struct settings *given)
{
    for (guint i = 0; i < software->identity->assignments->len; i++) {
        const struct assignment *own = settings_assignment(software->identity, i);
        const char *named = settings_peek_scenario(given, own->name);
        /* A file is kept by its whole path, however it was spelt. */
        g_autofree char *path = named && g_path_is_absolute(own->value) ? g_canonicalize_filename(named, NULL) : NULL;
        if (named && g_ascii_strcasecmp(path ? path : named, own->value) != 0)
            return false;
    }
    return g_str_equal(software->scenario, scenario);
}

bool software_is_same(const struct software *a, const struct software *b)
{
    for (guint i = 0; i < a->identity->assignments->len; i++)
        if (!settings_peek(b->identity, settings_assignment(a->identity, i)->name))
            return false;
    return a->identity->assignments->len == b->identity->assignments->len &&
           software_suits(a, b->scenario, b->identity);
}

const char *software_title(const struct software *software)
{
    g_autoptr(GString) words = g_string_new(NULL);
    for (guint i = 0; i < software->identity->assignments->len; i++) {
        const struct assignment *word = settings_assignment(software->identity, i);
        if (*word->value)
            g_string_append_printf(words, " %s=%s", word->name, word->value);
    }
    g_autofree char *title = g_strconcat(software->scenario, words->len ? " with" : "", words->str, NULL);
    return g_intern_string(title);
}

int software_rows(const struct software *software)
{
    int rows = 0;
    for (guint i = 0; i < software->coverage->len; i++)
        rows = MAX(rows, g_array_index(software->coverage, struct run_coverage, i).rows);
    return rows;
}

bool list_has_word(const char *list, const char *word)
{
    g_auto(GStrv) words = g_strsplit(list ? list : "", " ", -1);
    return g_strv_contains((const char *const *)words, word);
}

const char *list_with_words(const char *list, const char *more)
{
    g_autoptr(GString) joined = g_string_new(list);
    g_auto(GStrv) words = g_strsplit(more ? more : "", " ", -1);
    for (char **word = words; *word; word++)
        if (!list_has_word(joined->str, *word))
            g_string_append_printf(joined, "%s%s", joined->len ? " " : "", *word);
    return g_intern_string(joined->str);
}

static bool is_tied_to(const struct part *part) { return part->kind == PART_GPU || part->kind == PART_NIC; }

const char *software_parts(const struct cluster *cluster)
{
    g_autoptr(GArray) uses = cluster_used_parts(cluster);
    const char *parts = "";
    for (guint i = 0; i < uses->len; i++)
        if (is_tied_to(g_array_index(uses, struct part_use, i).part))
            parts = list_with_words(parts, g_array_index(uses, struct part_use, i).part->name);
    return parts;
}

const char *software_departure(const struct software *software, const struct cluster *cluster)
{
    g_autoptr(GArray) uses = cluster_used_parts(cluster);
    for (guint i = 0; software->parts && i < uses->len; i++) {
        const struct part *part = g_array_index(uses, struct part_use, i).part;
        if (is_tied_to(part) && !(list_has_word(software->parts, part->name) && part_is_as_calibrated(part)))
            return part->name;
    }
    return NULL;
}
