#include "calibration/fit/weights.h"

#include <gsl/gsl_statistics_double.h>

#define LEAST_SCALE 0.015
#define LEAST_NCCL_SCALE 0.05 /* however well the rows fit, the model of a library is no better than this */
#define MOST_SCALE 0.1

enum { QUICK_RANKS = 32, QUICK_LENGTH = 36 };

/* Rows of one kind err by as much: benchmarks of one family, or one metric of jobs. */
static bool are_of_one_kind(const struct measurement *a, const struct measurement *b)
{
    return measurement_families(a) == measurement_families(b) && a->job.metric == b->job.metric;
}

static double typical_error(const struct problem *problem, const struct point *point, const struct measurement *like)
{
    g_autofree double *errors = g_new(double, problem->rows->len);
    size_t count = 0;
    for (int i = 0; i < (int)problem->rows->len; i++)
        if (are_of_one_kind(problem_row(problem, i), like) && problem->worths[i] > 0)
            errors[count++] = fabs(log(point->seconds[i] / problem_row(problem, i)->seconds));
    double least = measurement_families(like) == OF_NCCL ? LEAST_NCCL_SCALE : LEAST_SCALE;
    return count ? CLAMP(1.5 * gsl_stats_median(errors, 1, count), least, MOST_SCALE) : MOST_SCALE;
}

void scale_rows(struct problem *problem, struct point *point, double scale)
{
    int rows = (int)problem->rows->len;
    g_autofree bool *is_set = g_new0(bool, rows);
    for (int first = 0; first < rows; first++) {
        if (is_set[first])
            continue;
        double typical = scale > 0 ? scale : typical_error(problem, point, problem_row(problem, first));
        for (int i = first; i < rows; i++)
            if (are_of_one_kind(problem_row(problem, i), problem_row(problem, first))) {
                problem->scales[i] = hypot(typical, problem_row(problem, i)->spread / 2);
                is_set[i] = true;
            }
    }
    point_price(problem, point);
}

static gpointer series_of(const struct measurement *row)
{
    int traits[] = {row->nodes,          row->ranks_per_node, row->experiment, row->both_ways,       row->message.verb,
                    row->message.source, row->message.peer,   row->gpu,        row->kernel.precision};
    guint hash = g_str_hash(row->op);
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        hash = hash * 131 + traits[i];
    return GUINT_TO_POINTER(hash);
}

static double ranks_of(const struct measurement *row) { return (double)row->nodes * row->ranks_per_node; }

static int count_in(GHashTable *counts, gpointer series)
{
    int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, series));
    g_hash_table_insert(counts, series, GINT_TO_POINTER(count + 1));
    return count;
}

/* A model errs alike at neighbouring sizes, so the rows of a long series tell less each than a lone row does. Large
 * runs tell most about larger ones. They are slow to simulate, but of each family the smallest are always quick. */
bool weigh_rows(struct problem *problem, const bool *wanted, enum row_choice choice)
{
    bool has_large = false;
    g_autoptr(GHashTable) lengths = g_hash_table_new(NULL, NULL), places = g_hash_table_new(NULL, NULL);
    double fewest_ranks[OF_ALL + 1] = {0};
    for (int i = 0; i < (int)problem->rows->len; i++) {
        const struct measurement *row = problem_row(problem, i);
        double *fewest = &fewest_ranks[measurement_families(row)];
        if (!wanted[i])
            continue;
        count_in(lengths, series_of(row));
        *fewest = *fewest > 0 ? fmin(*fewest, ranks_of(row)) : ranks_of(row);
    }
    for (int i = 0; i < (int)problem->rows->len; i++) {
        const struct measurement *row = problem_row(problem, i);
        problem->worths[i] = 0;
        if (!wanted[i])
            continue;
        int length = GPOINTER_TO_INT(g_hash_table_lookup(lengths, series_of(row)));
        double sampled = choice == QUICK_ROWS ? fmin(1, (double)QUICK_LENGTH / length) : 1;
        /* Multiples of the golden ratio fall in step with no period of the sizes. */
        bool is_sampled = fmod(count_in(places, series_of(row)) * 0.6180339887, 1) < sampled;
        bool is_small = ranks_of(row) <= fmax(QUICK_RANKS, fewest_ranks[measurement_families(row)]);
        has_large |= !is_small;
        if (is_sampled && (choice == ALL_ROWS || is_small))
            problem->worths[i] = LONE_WORTH / sqrt(length) / sampled * fmax(1, log2(row->nodes));
    }
    return has_large;
}
