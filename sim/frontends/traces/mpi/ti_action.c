#include "sim/frontends/traces/mpi/ti_action.h"

#include <math.h>

enum { DERIVED_TYPE = -1 };

/* By SMPI's number of a datatype, on a 64-bit machine; from its smpi_datatype.cpp. */
static const unsigned char type_sizes[] = {
    8,  4,  1,  2,  8,  4, 1,  8,  1, 1,  /* from MPI_DOUBLE */
    2,  4,  8,  8,  16, 4, 1,  1,  2, 4,  /* MPI_UNSIGNED_SHORT */
    8,  1,  2,  4,  8,  8, 16, 32, 8, 8,  /* MPI_INT64_T */
    8,  16, 16, 8,  8,  8, 16, 16, 4, 4,  /* MPI_FLOAT_INT */
    8,  16, 8,  16, 16, 4, 2,  4,  8, 16, /* MPI_REAL8 */
    32, 1,  8,  16, 32, 0, 0,  1,  8, 8,  /* MPI_LONG_DOUBLE_INT */
};

static char *take_word(char **text)
{
    char *word = *text + strspn(*text, " \t"), *end = word + strcspn(word, " \t");
    *text = *end ? end + 1 : end;
    *end = 0;
    return word;
}

static bool parse_number(const char *word, double *number)
{
    char *end;
    *number = (double)strtol(word, &end, 10);
    if (*end || end - word > 18)
        *number = g_ascii_strtod(word, &end);
    return end > word && !*end && isfinite(*number);
}

bool ti_action_parse(struct ti_action *action, char *text, GError **error)
{
    double rank;
    if (!parse_number(take_word(&text), &rank) || rank < 0 || rank != floor(rank))
        return bad_input(error,
                         "a line of a SimGrid trace begins with a rank; the file is damaged, so record it again");
    if (rank >= MAX_MPI_RANKS)
        return bad_input(error, "rank %.0f is past the limit of %d ranks", rank, MAX_MPI_RANKS);
    action->rank = (int)rank;
    action->name = take_word(&text);
    action->fields.count = 0;
    if (g_str_equal(action->name, "location") || g_str_equal(action->name, "IO"))
        return true;
    for (const char *word; *(word = take_word(&text));)
        if (!parse_number(word, PUSH(action->fields)))
            return bad_input(error, "'%.40s' is not a number; the file is damaged, so record it again", word);
    return true;
}

bool ti_action_expect(const struct ti_action *action, int least, int most, const char *form, GError **error)
{
    return (action->fields.count >= least && action->fields.count <= most) ||
           bad_input(error, "%s takes %s, but has %d numbers; the file is cut or of an old SimGrid, so record it again",
                     action->name, form, action->fields.count);
}

int ti_action_integer(const struct ti_action *action, int field, int fallback)
{
    if (field >= action->fields.count)
        return fallback;
    double number = action->fields.at[field];
    return fabs(number) <= INT_MAX && number == floor(number) ? (int)number : INT_MIN;
}

bool ti_action_bytes(const struct ti_action *action, double count, int type, double *bytes, GError **error)
{
    int number = ti_action_integer(action, type, 0);
    if (count < 0)
        return bad_input(error, "a count of %g is negative; the file is damaged, so record it again", count);
    *bytes = count * action->default_size;
    if (count == 0 || type >= action->fields.count)
        return true;
    if (number == DERIVED_TYPE)
        return bad_input(error,
                         "%s has a derived datatype, whose size SimGrid does not record; use a predefined one or "
                         "MPI_Pack, or trace the program with Score-P",
                         action->name);
    if (number < 0 || number >= (int)G_N_ELEMENTS(type_sizes))
        return bad_input(error, "SimGrid has no datatype %g; the file is damaged, so record it again",
                         action->fields.at[type]);
    *bytes = count * type_sizes[number];
    return true;
}
