/* Checks a sweep's names. One need apply to only some points, so a misspelt name shows only in that no point takes
 * it. */
#include <string.h>

#include "models/base/pool.h"
#include "sim/studies/predict.h"
#include "sim/studies/sweep.h"

/* What a point makes of a name, in rising order. A conditional name is declared under other settings. */
enum standing { UNTRIED, UNKNOWN, CONDITIONAL, TAKEN };

struct name {
    enum standing standing;
    int point; /* the first to give it that standing */
};

struct survey {
    const struct sweep *sweep;
    struct name *names;
    int platform_stride, platforms, platforms_opened;
    bool first_round; /* in which each platform is opened once */
};

/* A byte for each axis, and then whether the point opened. */
static GBytes *try_names(int point, void *data, GError **error G_GNUC_UNUSED)
{
    const struct sweep *sweep = ((const struct survey *)data)->sweep;
    struct settings *settings = sweep_grid_settings(sweep->grid, point);
    guint8 opened = prediction_open(sweep->scenario, settings, NULL) != NULL;
    GByteArray *standings = g_byte_array_new();
    for (int i = 0; i < sweep->grid->axis_count; i++) {
        const struct assignment *assignment = settings_assignment(settings, i);
        guint8 left_over = g_hash_table_contains(settings->advice, assignment->name) ? CONDITIONAL : UNKNOWN;
        guint8 standing = assignment->taken ? TAKEN : opened * left_over;
        g_byte_array_append(standings, &standing, 1);
    }
    return g_byte_array_free_to_bytes(g_byte_array_append(standings, &opened, 1));
}

static bool note_standings(int point, GBytes *output, const GError *failure G_GNUC_UNUSED, void *data,
                           GError **error G_GNUC_UNUSED)
{
    struct survey *survey = data;
    if (!output)
        return true;
    const guint8 *standings = g_bytes_get_data(output, NULL);
    int axes = survey->sweep->grid->axis_count;
    for (int i = 0; i < axes; i++) {
        struct name *name = &survey->names[i];
        if (standings[i] > name->standing || (standings[i] == name->standing && point < name->point))
            *name = (struct name){standings[i], point};
    }
    survey->platforms_opened += standings[axes];
    return true;
}

/* The first axis whose standing lies between the two, or -1. */
static int find_name(const struct survey *survey, enum standing least, enum standing most)
{
    for (int i = 0; i < survey->sweep->grid->axis_count; i++)
        if (survey->names[i].standing >= least && survey->names[i].standing <= most)
            return i;
    return -1;
}

static bool may_tell_more(int point, void *data)
{
    const struct survey *survey = data;
    bool opens_platform = point % survey->platform_stride == 0 && point / survey->platform_stride < survey->platforms;
    return opens_platform == survey->first_round && find_name(survey, UNTRIED, CONDITIONAL) >= 0;
}

/* Refuses a name with the error that `run` would give. */
static bool refuse_name(const struct survey *survey, int axis, const struct settings *given, GError **error)
{
    const struct sweep *sweep = survey->sweep;
    owned(settings) settings = sweep_grid_settings(sweep->grid, survey->names[axis].point);
    owned(prediction) prediction = prediction_open(sweep->scenario, settings, error);
    for (int i = 0; i < sweep->grid->axis_count; i++)
        settings_assignment(settings, i)->taken = i != axis;
    g_array_append_vals(settings->parameters, given->parameters->data, given->parameters->len);
    return prediction && settings_check_taken(settings, error);
}

/* A topology in Lua declares names that the platform knows nothing of until it is chosen. */
static bool varies_topology(const struct sweep_grid *grid)
{
    for (const struct axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++)
        if (axis_varies(axis) && (g_str_equal(axis->name, "topology") || g_str_equal(axis->name, "platform.topology")))
            return true;
    return false;
}

bool sweep_check_names(const struct sweep *sweep, const struct settings *given, GError **error)
{
    const struct sweep_grid *grid = sweep->grid;
    g_autofree struct name *names = g_new0(struct name, grid->axis_count);
    struct survey survey = {.sweep = sweep, .names = names, .platform_stride = 1, .platforms = 1, .first_round = true};
    for (const struct axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++)
        if (g_str_equal(axis->name, "platform")) {
            survey.platform_stride = axis->stride;
            survey.platforms = (int)axis->values->len;
        }
    struct fork_pool pool = {.tasks = grid->points,
                             .workers = sweep->workers,
                             .work = try_names,
                             .collect = note_standings,
                             .wanted = may_tell_more,
                             .data = &survey};
    if (!pool_run(&pool, error))
        return false;
    bool all_names_known = survey.platforms_opened == survey.platforms && !varies_topology(grid);
    int culprit = all_names_known ? find_name(&survey, UNKNOWN, UNKNOWN) : -1;
    survey.first_round = false;
    if (culprit < 0 && !pool_run(&pool, error))
        return false;
    culprit = culprit < 0 ? find_name(&survey, UNKNOWN, CONDITIONAL) : culprit;
    return culprit < 0 || refuse_name(&survey, culprit, given, error);
}
