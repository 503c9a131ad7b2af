#include "sim/studies/job_terms.h"

#include <string.h>

#include "sim/studies/workloads.h"

static void free_terms(void *terms)
{
    settings_free(((struct job_terms *)terms)->declared);
    g_free(terms);
}

GHashTable *job_terms_table(void) { return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_terms); }

const struct job_terms *job_terms_of(GHashTable *known, const char *scenario, GError **error)
{
    struct job_terms *terms = g_hash_table_lookup(known, scenario);
    owned(workload) workload = terms ? NULL : workload_open(scenario, error);
    if (!workload)
        return terms;
    terms = g_new(struct job_terms, 1);
    *terms = (struct job_terms){g_intern_string(scenario), workload->name,
                                workload->platform ? workload->platform : "generic", settings_new()};
    memcpy(terms->measured, workload->measured, sizeof terms->measured);
    /* It may refuse to go on without words, but has declared its parameters by then. A fault shows when a row runs. */
    g_autoptr(GError) refusal = NULL;
    workload->declare(workload, terms->declared, &refusal);
    g_hash_table_insert(known, (char *)terms->scenario, terms);
    return terms;
}

const struct parameter *job_terms_parameter(const struct job_terms *terms, const char *name)
{
    const struct parameter *found = settings_parameter(terms->declared, SCOPE_SCENARIO, name);
    for (guint i = 0; !found && i < terms->declared->parameters->len; i++) {
        const struct parameter *parameter = &g_array_index(terms->declared->parameters, struct parameter, i);
        found = g_ascii_strcasecmp(parameter->name, name) == 0 ? parameter : NULL;
    }
    return found;
}

bool job_terms_claim(GHashTable *known, const struct assignment *word)
{
    g_autoptr(GList) all = word->prefix == SCOPE_PLATFORM ? NULL : g_hash_table_get_values(known);
    for (const GList *at = all; at; at = at->next)
        if (settings_parameter(((const struct job_terms *)at->data)->declared, SCOPE_SCENARIO, word->name))
            return true;
    return false;
}

bool parameter_admits(const struct parameter *parameter, const char *value)
{
    if (!parameter->choices || (parameter->takes_file && g_file_test(value, G_FILE_TEST_EXISTS)))
        return true;
    g_auto(GStrv) choices = g_strsplit(parameter->choices, " ", -1);
    return choose(parameter->name, value, (const char *const *)choices, NULL) >= 0;
}

const char *measured_metric(const struct measured_column *columns, const char *name)
{
    while (columns->name && !g_str_equal(columns->name, name))
        columns++;
    return columns->metric;
}
