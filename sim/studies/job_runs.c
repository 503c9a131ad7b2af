#include "sim/studies/job_runs.h"

#include "models/base/notes.h"
#include "models/results/software.h"
#include "sim/studies/job_gaps.h"
#include "sim/studies/words.h"

/* These say how to simulate, where a table would mean the job's own, as in backend=nccl. */
static const char *const of_simulator[] = {"backend", "detail", NULL};

static const struct measurement *row_at(const GArray *rows, guint index)
{
    return &g_array_index(rows, struct measurement, index);
}

static void drop_description(struct job_runs *runs, struct job_run *run, const struct assignment *cell)
{
    g_autofree char *start =
        g_strdup_printf("%s: took cells of %s for descriptions", row_at(runs->rows, run->first)->file, cell->name);
    guint i = 0;
    while (i < runs->notes->len && !g_str_has_prefix(runs->notes->pdata[i], start))
        i++;
    if (i == runs->notes->len)
        note_once(runs->notes, "%s where they are none of its choices, as '%.60s' is", start, cell->value);
    settings_set(run->cells, cell->name, NULL);
}

static bool is_description(const struct job_run *run, const struct assignment *cell)
{
    const struct parameter *own = settings_parameter(run->terms->declared, SCOPE_SCENARIO, cell->name);
    if (own)
        return own->label_beside && settings_peek(run->cells, own->label_beside) && !parameter_admits(own, cell->value);
    const struct parameter *of_platform = settings_parameter(run->platform->declared, SCOPE_PLATFORM, cell->name);
    if (g_strv_contains(of_simulator, cell->name))
        return true;
    return of_platform && !parameter_admits(of_platform, cell->value);
}

static const struct job_platform *find_platform(struct job_runs *runs, struct job_run *run)
{
    /* A scenario's own `gpu` says nothing of the platform. */
    const char *own_gpu = job_terms_parameter(run->terms, "gpu") ? words_remove(run->cells, SCOPE_RUN, "gpu") : NULL;
    const struct job_platform *platform = job_platform_of(runs->platforms, row_at(runs->rows, run->first),
                                                          run->terms->platform, run->cells, runs->notes, &run->fault);
    if (own_gpu)
        settings_set(run->cells, "gpu", own_gpu);
    return platform;
}

/* Where a row needs its GPU named, gpu= picks the server as a cell would, unless a platform is named. */
static const struct job_platform *find_platform_by_word(struct job_runs *runs, struct job_run *run)
{
    const char *gpu = settings_peek(run->words, "gpu");
    if (!gpu || !list_has_word(row_at(runs->rows, run->first)->job.gaps.needed, "gpu") || runs->platforms->home ||
        settings_peek(run->cells, "platform"))
        return find_platform(runs, run);
    if (!settings_peek(run->cells, "gpu"))
        settings_set(run->cells, "gpu", gpu);
    const struct job_platform *platform = find_platform(runs, run);
    if (platform && !settings_parameter(platform->declared, SCOPE_PLATFORM, "gpu"))
        settings_set(run->words, "gpu", NULL);
    return platform;
}

/* A word for another table's scenario is none of this run's. */
static struct settings *own_words(const struct job_runs *runs, const struct job_run *run, const struct settings *given)
{
    struct settings *words = settings_copy(given);
    for (guint i = words->assignments->len; i-- > 0;) {
        const struct assignment *word = settings_assignment(words, i);
        if (job_terms_claim(runs->terms, word) && !settings_parameter(run->terms->declared, SCOPE_SCENARIO, word->name))
            g_array_remove_index(words->assignments, i);
    }
    return words;
}

/* A table states what ran, so it outranks the user's words. */
static void overrule(struct job_runs *runs, struct job_run *run, const struct settings *stated)
{
    for (guint i = 0; i < stated->assignments->len; i++) {
        const struct assignment *word = settings_assignment(stated, i);
        bool is_own = word->prefix != SCOPE_PLATFORM && job_terms_parameter(run->terms, word->name);
        const char *given = words_remove(run->words, is_own ? SCOPE_SCENARIO : SCOPE_PLATFORM, word->name);
        if (given && g_ascii_strcasecmp(given, word->value) != 0)
            note_once(runs->notes, "%s: the table has its own %s, so %s=%s holds only for rows that have none",
                      row_at(runs->rows, run->first)->file, word->name, word->name, given);
        settings_set(run->words, assignment_name(word), word->value);
    }
}

static bool settle_run(struct job_runs *runs, struct job_run *run, const struct settings *given, GError **error)
{
    const struct measurement *row = row_at(runs->rows, run->first);
    owned(settings) facts = words_from_lines(row->job.facts);
    const char *platform = words_remove(facts, SCOPE_RUN, "platform");
    run->cells = words_from_lines(row->job.cells);
    run->words = own_words(runs, run, given);
    if (platform && !settings_peek(run->cells, "platform"))
        settings_set(run->cells, "platform", platform);
    struct job_statements stated = {run->terms, run->words, facts, runs->platforms->home != NULL};
    if (!job_gaps_settle(row, &stated, run->cells, runs->notes, error))
        return false;
    if (!(run->platform = find_platform_by_word(runs, run)))
        return true; /* the fault is this run's alone */
    for (guint i = run->cells->assignments->len; i-- > 0;)
        if (is_description(run, settings_assignment(run->cells, i)))
            drop_description(runs, run, settings_assignment(run->cells, i));
    overrule(runs, run, facts);
    overrule(runs, run, run->cells);
    if (run->platform == runs->platforms->home || run->platform->name != g_intern_string(run->terms->platform))
        settings_set(run->words, "platform", run->platform->name);
    else
        settings_set(run->words, "platform", NULL);
    return true;
}

static void clear_run(void *data)
{
    struct job_run *run = data;
    g_clear_pointer(&run->words, settings_free);
    g_clear_pointer(&run->cells, settings_free);
    g_clear_error(&run->fault);
}

static bool list_runs(struct job_runs *runs, GError **error)
{
    for (guint i = 0; i < runs->rows->len; i++) {
        const struct measurement *row = row_at(runs->rows, i);
        struct job_run *last = i > 0 ? job_run_at(runs, runs->runs->len - 1) : NULL;
        if (last && measurements_share_run(row, row - 1) &&
            row->job.column != row_at(runs->rows, last->first)->job.column) {
            last->count++;
            continue;
        }
        struct job_run run = {i, 1, job_terms_of(runs->terms, row->job.scenario, error)};
        if (!run.terms)
            return false;
        g_array_append_val(runs->runs, run);
    }
    return true;
}

static struct settings *without_scenarios(GHashTable *terms, const struct settings *given)
{
    static const char *const of_run[] = {"backend", "detail", "placement", "seed", "leave_out", NULL};
    struct settings *words = settings_copy(given);
    for (guint i = words->assignments->len; i-- > 0;)
        if (job_terms_claim(terms, settings_assignment(words, i)) ||
            g_strv_contains(of_run, settings_assignment(words, i)->name))
            g_array_remove_index(words->assignments, i);
    return words;
}

struct settings *words_for_hardware(const GArray *rows, const struct settings *given)
{
    g_autoptr(GHashTable) terms = job_terms_table();
    for (guint i = 0; i < rows->len; i++)
        job_terms_of(terms, row_at(rows, i)->job.scenario, NULL);
    return without_scenarios(terms, given);
}

struct job_runs *job_runs_new(const GArray *rows, const struct settings *given, const char *home, GError **error)
{
    owned(job_runs) runs = g_new(struct job_runs, 1);
    *runs = (struct job_runs){rows, g_array_new(FALSE, FALSE, sizeof(struct job_run)), job_terms_table(),
                              .notes = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(runs->runs, clear_run);
    if (!list_runs(runs, error))
        return NULL;
    owned(settings) of_hardware = without_scenarios(runs->terms, given);
    if (!(runs->platforms = job_platforms_new(of_hardware, home, error)))
        return NULL;
    for (guint i = 0; i < runs->runs->len; i++)
        if (!settle_run(runs, job_run_at(runs, i), given, error))
            return NULL;
    return g_steal_pointer(&runs);
}

void job_runs_free(struct job_runs *runs)
{
    g_array_unref(runs->runs);
    g_hash_table_unref(runs->terms);
    g_clear_pointer(&runs->platforms, job_platforms_free);
    g_ptr_array_unref(runs->notes);
    g_free(runs);
}

const struct source *job_run_software(const struct job_runs *runs, const struct job_run *run)
{
    const struct job_platform *home = runs->platforms->home;
    return (home && home->source->software->len > 0 ? home : run->platform)->source;
}
