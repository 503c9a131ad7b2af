#include "sim/studies/job_gaps.h"

#include "models/base/notes.h"
#include "models/parts/gpu_names.h"
#include "platforms/platform.h"
#include "sim/studies/words.h"

static char **names_in(const char *list) { return g_strsplit(list ? list : "", " ", -1); }

static bool user_states(const struct job_statements *stated, const char *name)
{
    return settings_peek_scenario(stated->words, name) || settings_peek_scenario(stated->facts, name);
}

static const char *gpu_named(const struct job_statements *stated, const struct settings *cells)
{
    return settings_peek(cells, "gpu") ? settings_peek(cells, "gpu") : settings_peek(stated->words, "gpu");
}

/* A name that is no known GPU's would leave the row on the scenario's usual one. */
static bool has_hardware(const struct job_statements *stated, const struct settings *cells)
{
    const char *product = gpu_named(stated, cells);
    if (stated->has_platform || settings_peek(cells, "platform"))
        return true;
    if (!product)
        return false;
    owned(source) usual = source_open(stated->terms->platform, NULL);
    return !usual || gpu_of_product(usual->catalogue->parts, product);
}

static const char *placeholder_of(const char *name) { return g_str_equal(name, "tp") ? "N" : "NAME"; }

static bool check_needed(const struct measurement *row, const struct job_statements *stated,
                         const struct settings *cells, GError **error)
{
    g_auto(GStrv) needed = names_in(row->job.gaps.needed);
    g_autoptr(GString) names = g_string_new(NULL), example = g_string_new(NULL), advice = g_string_new(NULL);
    for (char **name = needed; *name; name++) {
        bool is_gpu = g_str_equal(*name, "gpu");
        if (is_gpu ? has_hardware(stated, cells) : user_states(stated, *name))
            continue;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", *name);
        g_string_append_printf(example, "%s%s=%s", example->len ? "," : "", *name, placeholder_of(*name));
        if (g_str_equal(*name, "model"))
            g_string_append(advice, ". The model is a preset or a config.json");
        if (is_gpu && gpu_named(stated, cells))
            g_string_append_printf(advice, ". '%.60s' is no GPU in `rackcast list`", gpu_named(stated, cells));
        if (is_gpu)
            g_string_append(advice, ". platform= may stand for gpu=");
    }
    return names->len == 0 ||
           bad_input(error,
                     "%s:%d (%s): the file does not settle what ran: %s. Add that to its name, as in %s:%s, or to the "
                     "command line%s",
                     row->file, row->line, row->job.label, names->str, row->file, example->str, advice->str);
}

bool job_gaps_settle(const struct measurement *row, const struct job_statements *stated, struct settings *cells,
                     GPtrArray *notes, GError **error)
{
    g_auto(GStrv) inferred = names_in(row->job.gaps.inferred), defaulted = names_in(row->job.gaps.defaulted);
    owned(settings) kept = settings_new();
    for (char **name = inferred; *name; name++)
        if (user_states(stated, *name))
            settings_set(cells, *name, NULL);
        else
            settings_set(kept, *name, settings_peek(cells, *name));
    g_autofree char *words = words_text(kept);
    if (*words)
        note_once(notes, "%s: inferred %s from the names in it", row->file, words);
    for (char **name = defaulted; *name; name++)
        if (!user_states(stated, *name))
            note_once(notes, "%s: it does not say which %s ran, so the default holds; %s= names another", row->file,
                      *name, *name);
    return check_needed(row, stated, cells, error);
}
