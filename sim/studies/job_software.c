#include "sim/studies/job_software.h"

#include "models/base/notes.h"
#include "sim/studies/fitted_software.h"
#include "sim/studies/words.h"
#include "sim/studies/workloads.h"

static const struct parameter *parameter_at(const struct settings *settings, guint index)
{
    return &g_array_index(settings->parameters, struct parameter, index);
}

/* The scenario's parameters as the run has them, and the software that they name. The caller owns both. */
static struct software *declare_run(const struct job_runs *runs, const struct job_run *run, struct settings **declared,
                                    GError **error)
{
    owned(workload) workload = workload_open(run->terms->scenario, error);
    if (!workload)
        return NULL;
    *declared = settings_copy(run->words);
    struct fitted_software fitted = fitted_software_suggest(job_run_software(runs, run), workload, *declared);
    if (!workload->declare(workload, *declared, error))
        return NULL;
    struct software *software = software_new(workload->name);
    software->checksum = fitted.checksum;
    for (guint i = 0; i < (*declared)->parameters->len; i++) {
        const struct parameter *parameter = parameter_at(*declared, i);
        if (!parameter->names_software)
            continue;
        const char *value = parameter->value ? parameter->value : "";
        g_autofree char *path = parameter->takes_file && *value ? g_canonicalize_filename(value, NULL) : NULL;
        settings_set(software->identity, parameter->name, path ? path : value);
    }
    return software;
}

static void clear_group(void *data)
{
    struct job_software *group = data;
    g_array_unref(group->members);
    g_ptr_array_unref(group->declared);
}

/* Takes the record. */
static struct job_software *group_of(GArray *groups, struct software *record, struct calibration *calibration)
{
    for (guint i = 0; i < groups->len; i++) {
        struct job_software *group = &g_array_index(groups, struct job_software, i);
        if (software_is_same(group->fit->record, record)) {
            software_free(record);
            return group;
        }
    }
    struct job_software group = {software_fit_new(record), g_array_new(FALSE, FALSE, sizeof(guint)),
                                 g_ptr_array_new_with_free_func((GDestroyNotify)settings_free)};
    g_ptr_array_add(calibration->jobs.fits, group.fit);
    return &g_array_index(g_array_append_val(groups, group), struct job_software, groups->len - 1);
}

static const struct parameter *in_member(const struct job_software *group, guint member, const char *name)
{
    return settings_parameter(group->declared->pdata[member], SCOPE_SCENARIO, name);
}

static bool is_open(const struct parameter *parameter) { return parameter && parameter->value && !parameter->given; }

bool job_software_is_open(const struct job_software *software, guint member, const char *name)
{
    return is_open(in_member(software, member, name));
}

/* The value that every run has, or NULL. */
static const char *common_value(const struct job_software *group, const char *name)
{
    const char *value = in_member(group, 0, name)->value;
    for (guint m = 1; m < group->members->len; m++)
        if (!in_member(group, m, name) || in_member(group, m, name)->value != value)
            return NULL;
    return value;
}

static bool add_constant(const struct job_software *group, const struct parameter *declared, GError **error)
{
    struct software_fit *fit = group->fit;
    const char *centre = NULL;
    bool is_stated = false;
    for (guint m = 0; m < group->members->len; m++) {
        const struct parameter *own = in_member(group, m, declared->name);
        if (is_open(own) && centre && own->value != centre)
            return bad_input(error,
                             "%s: the default of %s differs among the runs, so one value cannot be fitted; give the "
                             "parameter that it follows names_software = true",
                             fit->record->scenario, declared->name);
        centre = is_open(own) ? own->value : centre;
        is_stated |= own && own->given;
    }
    struct constant constant = {declared->name, declared->fit};
    if (centre && quantity_parse(centre, constant.range.dimension, &constant.was, NULL))
        g_array_append_val(fit->constants, constant);
    if (!centre && is_stated) {
        fit->held = list_with_words(fit->held, declared->name);
        settings_set(fit->record->defaults, declared->name, common_value(group, declared->name));
    }
    return true;
}

/* A platform file cannot let a scenario read another file, so a word that names one is not kept. */
static void keep_word(const struct job_software *group, const struct parameter *declared, const struct settings *given,
                      GPtrArray *notes)
{
    const char *value = settings_peek_scenario(given, declared->name);
    if (!value || declared->names_software)
        return;
    if (declared->takes_file && g_file_test(value, G_FILE_TEST_EXISTS))
        note_once(notes, "%s=%s names a file, and is not kept in the platform; give it with each run", declared->name,
                  value);
    else if (declared->fit.width == 0 || list_has_word(group->fit->held, declared->name))
        settings_set(group->fit->record->defaults, declared->name, value);
}

static void note_choices(const struct job_software *group, const struct parameter *declared)
{
    const char *seen = "";
    for (guint m = 0; m < group->members->len; m++) {
        const struct parameter *own = in_member(group, m, declared->name);
        seen = list_with_words(seen, own ? own->value : NULL);
    }
    settings_set(group->fit->record->choices, declared->name, seen);
}

static bool describe(const struct job_software *group, const struct settings *given, GPtrArray *notes, GError **error)
{
    const struct settings *first = group->declared->pdata[0];
    for (guint i = 0; i < first->parameters->len; i++) {
        const struct parameter *declared = parameter_at(first, i);
        if (declared->fit.width > 0 && !add_constant(group, declared, error))
            return false;
        keep_word(group, declared, given, notes);
        if (declared->choices && !declared->names_software)
            note_choices(group, declared);
    }
    return true;
}

static bool table_names_software(const struct job_runs *runs, const struct job_run *run, const struct software *record)
{
    const struct measurement *row = &g_array_index(runs->rows, struct measurement, run->first);
    owned(settings) facts = words_from_lines(row->job.facts);
    for (guint i = 0; i < record->identity->assignments->len; i++) {
        const char *name = settings_assignment(record->identity, i)->name;
        if (settings_peek(run->cells, name) || settings_peek_scenario(facts, name))
            return true;
    }
    return false;
}

/* The last in a file is its scenario's default, which must be the software of the rows that name none. */
static void make_default(GPtrArray *fits, struct software_fit *fit)
{
    guint index = 0;
    g_ptr_array_find(fits, fit, &index);
    g_ptr_array_add(fits, g_ptr_array_steal_index(fits, index));
}

GArray *job_software_sort(const struct job_runs *runs, const struct job_trial *trials, const struct settings *given,
                          struct calibration *calibration, GError **error)
{
    g_autoptr(GArray) groups = g_array_new(FALSE, FALSE, sizeof(struct job_software));
    g_array_set_clear_func(groups, clear_group);
    g_autoptr(GPtrArray) defaults = g_ptr_array_new();
    for (guint i = 0; i < runs->runs->len; i++) {
        const struct job_run *run = job_run_at(runs, i);
        if (trials[i].status != 0)
            continue;
        owned(settings) declared = NULL;
        struct software *record = declare_run(runs, run, &declared, error);
        if (!record)
            return NULL;
        struct job_software *group = group_of(groups, record, calibration);
        g_array_append_val(group->members, i);
        g_ptr_array_add(group->declared, g_steal_pointer(&declared));
        for (guint place = run->first; place < run->first + run->count; place++)
            g_array_append_val(group->fit->places, place);
        group->fit->record->parts = list_with_words(group->fit->record->parts, trials[i].parts);
        if (!table_names_software(runs, run, group->fit->record))
            g_ptr_array_add(defaults, group->fit);
    }
    for (guint i = 0; i < defaults->len; i++)
        make_default(calibration->jobs.fits, defaults->pdata[i]);
    for (guint i = 0; i < groups->len; i++)
        if (!describe(&g_array_index(groups, struct job_software, i), given, calibration->jobs.before->notes, error))
            return NULL;
    return g_steal_pointer(&groups);
}
