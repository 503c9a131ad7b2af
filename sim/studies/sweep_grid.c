#include "sim/studies/sweep_grid.h"

#include <math.h>
#include <string.h>

#include "models/base/quantity.h"

enum { DIGITS = 13 };

/* 0.1..0.3+0.1 must reach its end, whatever the rounding. */
#define SLACK 1e-9

/* The groups are each end's number and unit, the sign of the step, and the step. x is * for shells that expand it. */
#define RANGE_END "(\\d*\\.?\\d+(?:[eE][-+]?\\d+)?) *([^\\d.+*x ]*) *"
#define RANGE "^" RANGE_END "\\.\\.(?!\\.) *" RANGE_END "(?:([+*x])(.*))?$"
#define LIKE_A_RANGE "^-?[\\d.]*\\d[^./]*\\.\\.(?!/)"

struct range {
    double first, last, step;
    bool multiplies;
    enum dimension dimension;
    const char *units[2]; /* as each end has it; interned */
};

static bool read_ends(const GMatchInfo *match, struct range *range, GError **error)
{
    g_autoptr(GPtrArray) ends = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < 2; i++) {
        g_autofree char *number = g_match_info_fetch(match, 1 + 2 * i), *unit = g_match_info_fetch(match, 2 + 2 * i);
        range->units[i] = g_intern_string(unit);
        g_ptr_array_add(ends, g_strconcat(number, unit, NULL));
        quantity_typed_dimension(ends->pdata[i], &range->dimension);
    }
    return quantity_parse(ends->pdata[0], range->dimension, &range->first, error) &&
           quantity_parse(ends->pdata[1], range->dimension, &range->last, error) &&
           (range->first <= range->last || bad_input(error, "put the smaller end first"));
}

static bool read_step(const GMatchInfo *match, struct range *range, GError **error)
{
    g_autofree char *sign = g_match_info_fetch(match, 5), *step = g_match_info_fetch(match, 6);
    double first = range->first, last = range->last;
    range->step = 1;
    if (!sign || !*sign)
        return (range->dimension == NUMBER && first == floor(first) && last == floor(last)) ||
               bad_input(error, "it needs a step, such as *2 at its end");
    range->multiplies = *sign != '+';
    if (!quantity_parse(step, range->multiplies ? NUMBER : range->dimension, &range->step, error))
        return false;
    return (range->multiplies ? range->step > 1 && first > 0 : range->step > 0) ||
           bad_input(error, "it never reaches its end; add more than 0, or start above 0 and multiply by more than 1");
}

/* In the unit of the first end; but where the ends differ in theirs, in the shortest of those and the usual one. */
static const char *value_text(const struct range *range, double value)
{
    bool alike = range->units[0] == range->units[1];
    const char *shortest = alike ? NULL : g_intern_string(quantity_literal(value, range->dimension, DIGITS).text);
    for (int i = 0; i < 2; i++) {
        g_autofree char *one = g_strconcat("1", range->units[i], NULL);
        double scale = 1;
        if (!quantity_parse(one, range->dimension, &scale, NULL))
            continue;
        g_autofree char *text = g_strdup_printf("%.*g%s", DIGITS, value / scale, range->units[i]);
        if (!shortest || (value >= scale && *range->units[i] && strlen(text) <= strlen(shortest)))
            shortest = g_intern_string(text);
    }
    return shortest;
}

static bool too_many(double points, GError **error)
{
    return bad_input(error, "that makes %.15g points, and the limit is %d; take fewer values or longer steps", points,
                     MOST_POINTS);
}

static bool add_range(GPtrArray *values, const char *text, GError **error)
{
    g_autoptr(GRegex) pattern = g_regex_new(RANGE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    struct range range = {.dimension = NUMBER};
    if (!g_regex_match(pattern, text, 0, &match))
        return bad_input(error, "write a range as 8..64+8 or 8..512*2");
    if (!read_ends(match, &range, error) || !read_step(match, &range, error))
        return false;
    double first = range.first, last = range.last;
    double steps =
        floor((range.multiplies ? log(last / first) / log(range.step) : (last - first) / range.step) + SLACK);
    if (values->len + steps + 1 > MOST_POINTS)
        return too_many(values->len + steps + 1, error);
    for (int i = 0; i <= steps; i++) {
        double value = range.multiplies ? first * pow(range.step, i) : first + i * range.step;
        g_ptr_array_add(values, (char *)value_text(&range, range.dimension == BYTES ? round(value) : value));
    }
    return true;
}

static bool add_item(GPtrArray *values, const char *item, bool follows_number, GError **error)
{
    if (!*item)
        return bad_input(error, "the list has an empty item; put no space after a comma, and no comma at the end");
    if (follows_number && g_regex_match_simple("^0\\d\\d(?!\\d)", item, G_REGEX_RAW, 0))
        return bad_input(error, "a comma separates values; write thousands without one");
    if (g_regex_match_simple(LIKE_A_RANGE, item, G_REGEX_RAW, 0) && !g_file_test(item, G_FILE_TEST_EXISTS))
        return add_range(values, item, error);
    g_auto(GStrv) pieces = g_strsplit(item, "\\,", -1);
    g_autofree char *text = g_strjoinv(",", pieces);
    g_ptr_array_add(values, (char *)g_intern_string(text));
    return true;
}

static bool read_values(GPtrArray *values, const char *text, GError **error)
{
    if (g_file_test(text, G_FILE_TEST_EXISTS) && strpbrk(text, "/")) {
        g_ptr_array_add(values, (char *)text);
        return true;
    }
    g_auto(GStrv) items = g_regex_split_simple("(?<!\\\\),(?![^\\[]*\\])", text, G_REGEX_RAW, 0);
    for (char **item = items; *item; item++) {
        bool follows_number = item > items && g_ascii_isdigit(item[-1][strlen(item[-1]) - 1]);
        if (!add_item(values, g_strstrip(*item), follows_number, error))
            return false;
    }
    return true;
}

struct sweep_grid *sweep_grid_new(const struct settings *settings, GError **error)
{
    owned(sweep_grid) grid = g_new0(struct sweep_grid, 1);
    grid->axes = g_new(struct axis, settings->assignments->len);
    double points = 1;
    for (guint i = 0; i < settings->assignments->len; i++) {
        const struct assignment *given = settings_assignment(settings, i);
        if (given->taken)
            continue;
        const char *name = assignment_name(given);
        struct axis *axis = &grid->axes[grid->axis_count++];
        *axis = (struct axis){.name = name, .assignment = *given, .values = g_ptr_array_new()};
        bool fine = read_values(axis->values, given->value, error);
        points *= axis->values->len;
        if (!fine || (points > MOST_POINTS && !too_many(points, error))) {
            g_prefix_error(error, "%.100s=%.100s: ", name, given->value);
            return NULL;
        }
    }
    grid->points = 1;
    for (int i = grid->axis_count - 1; i >= 0; i--) {
        grid->axes[i].stride = grid->points;
        grid->points *= (int)grid->axes[i].values->len;
    }
    return g_steal_pointer(&grid);
}

void sweep_grid_free(struct sweep_grid *grid)
{
    for (int i = 0; i < grid->axis_count; i++)
        g_ptr_array_unref(grid->axes[i].values);
    g_free(grid->axes);
    g_free(grid);
}

struct settings *sweep_grid_settings(const struct sweep_grid *grid, int point)
{
    struct settings *settings = settings_new();
    for (int i = 0; i < grid->axis_count; i++)
        settings_set(settings, grid->axes[i].name, axis_value(&grid->axes[i], point));
    return settings;
}

int sweep_grid_first_alike(const struct sweep_grid *grid, int point, const bool *ignored)
{
    int first = point;
    for (int i = 0; i < grid->axis_count; i++)
        first -= ignored[i] * axis_position(&grid->axes[i], point) * grid->axes[i].stride;
    return first;
}
