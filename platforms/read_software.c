#include "platforms/read_software.h"

#include "models/cluster/placement.h"
#include "platforms/read_evidence.h"

enum { MOST_SOFTWARE = 256, MOST_CHILDREN = 4096 };

#define MOST_SCATTER 10.0

static bool read_sizes(const struct element *runs, GArray *sizes, GError **error)
{
    g_auto(GStrv) words = g_strsplit(element_text(runs, "sizes"), " ", -1);
    for (char **word = words; *word; word++) {
        gint64 size = 0;
        if (!g_ascii_string_to_signed(*word, 10, 1, MAX_RANKS, &size, NULL))
            return element_fail(runs, error, "sizes are numbers of GPUs with a space between, as in \"8 16\"");
        g_array_append_val(sizes, (int){(int)size});
    }
    return sizes->len > 0 || element_fail(runs, error, "sizes needs a number of GPUs or more, as in \"8 16\"");
}

static bool read_runs(struct software *software, const struct element *runs, GError **error)
{
    g_array_append_val(software->coverage, ((struct run_coverage){element_text(runs, "metric"),
                                                                  .sizes = g_array_new(FALSE, FALSE, sizeof(int))}));
    struct run_coverage *seen = &g_array_index(software->coverage, struct run_coverage, software->coverage->len - 1);
    if (!element_count(runs, "rows", 1, G_MAXINT, &seen->rows, error) || !read_sizes(runs, seen->sizes, error) ||
        !element_quantity(runs, "scatter", NUMBER, &seen->scatter, error) ||
        !element_quantity(runs, "transfers", FRACTION, &seen->transfers, error))
        return false;
    return seen->scatter <= MOST_SCATTER || element_fail(runs, error, "scatter is at most %g", MOST_SCATTER);
}

static bool read_child(struct software *software, const struct element *child, GError **error)
{
    const char *name = element_text(child, "name");
    if (element_is(child, "runs"))
        return read_runs(software, child, error);
    if (element_is(child, "source"))
        read_fingerprints(software->fingerprints, element_text(child, "fingerprints"));
    else if (element_is(child, "for"))
        settings_set(software->identity, name, element_text(child, "value"));
    else if (element_is(child, "default"))
        settings_set(software->defaults, name, element_text(child, "value"));
    else if (element_is(child, "seen"))
        settings_set(software->choices, name, element_text(child, "values"));
    else
        return element_fail(child, error, "<software> takes no <when>; say which software it is with <for>");
    return true;
}

static void inherit(struct software *software, const struct software *earlier)
{
    for (guint i = 0; i < earlier->defaults->assignments->len; i++) {
        const struct assignment *word = settings_assignment(earlier->defaults, i);
        if (!settings_peek(software->defaults, word->name))
            settings_set(software->defaults, word->name, word->value);
    }
    g_autoptr(GList) fingerprints = g_hash_table_get_keys(earlier->fingerprints);
    for (const GList *at = fingerprints; at; at = at->next)
        g_hash_table_add(software->fingerprints, at->data);
}

static bool read_one(const struct element *element, GPtrArray *found, GError **error)
{
    if (found->len == MOST_SOFTWARE || element->children->len > MOST_CHILDREN)
        return element_fail(element, error, "a platform has at most %d <software>, each of at most %d elements",
                            MOST_SOFTWARE, MOST_CHILDREN);
    owned(software) software = software_new(element_text(element, "scenario"));
    software->checksum = element_text(element, "checksum");
    software->parts = element_text(element, "parts");
    for (guint i = 0; i < element->children->len; i++)
        if (!read_child(software, element_child(element, i), error))
            return false;
    for (guint i = found->len; i-- > 0;)
        if (software_is_same(software, found->pdata[i])) {
            inherit(software, found->pdata[i]);
            g_ptr_array_remove_index(found, i);
        }
    g_ptr_array_add(found, g_steal_pointer(&software));
    return true;
}

static bool read_within(const struct element *parent, bool is_conditional, GPtrArray *found, GError **error)
{
    for (guint i = 0; i < parent->children->len; i++) {
        const struct element *child = element_child(parent, i);
        for (guint s = 0; element_is(child, "calibration") && s < found->len; s++)
            ((struct software *)found->pdata[s])->predates_hardware = true;
        if (element_is(child, "software") && is_conditional)
            return element_fail(child, error, "<software> cannot stand under a <when>; move it out");
        if (element_is(child, "software")
                ? !read_one(child, found, error)
                : !read_within(child, is_conditional || element_is(child, "when"), found, error))
            return false;
    }
    return true;
}

bool read_software(const struct element *platform, GPtrArray *found, GError **error)
{
    return read_within(platform, false, found, error);
}
