#include "calibration/readers/nccl_run.h"

#include <math.h>
#include <string.h>

enum { USUAL_ITERATIONS = 20 }; /* that nccl-tests times by default */

enum { UNKNOWN_OP = -1, UNSIMULATED_OP = -2, GATHER_OR_SCATTER = -3 };
enum { USUAL_GPUS = 8, MOST_TOLD_RANKS = 1 << 20 };

#define FASTEST_NIC 100 /* in GB/s, as the table has its rates */

struct nccl_run *nccl_run_new(void)
{
    struct nccl_run *run = g_new0(struct nccl_run, 1);
    run->points = g_array_new(FALSE, FALSE, sizeof(struct nccl_point));
    run->hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    run->devices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    run->choices = g_hash_table_new_full(g_double_hash, g_double_equal, g_free, g_free);
    run->connections = nccl_connections_new();
    return run;
}

void nccl_run_free(struct nccl_run *run)
{
    g_array_unref(run->points);
    g_hash_table_unref(run->hosts);
    g_hash_table_unref(run->devices);
    g_hash_table_unref(run->choices);
    nccl_connections_free(run->connections);
    g_free(run);
}

void nccl_run_add_rank(struct nccl_run *run, const struct nccl_rank *rank)
{
    int on_host = GPOINTER_TO_INT(g_hash_table_lookup(run->hosts, rank->host));
    g_hash_table_insert(run->hosts, g_strdup(rank->host), GINT_TO_POINTER(on_host + 1));
    g_hash_table_add(run->devices, g_strdup_printf("%s %d %s", rank->host, rank->device, rank->bus));
    run->listed_ranks++;
    run->highest_rank = MAX(run->highest_rank, rank->rank);
    run->highest_device = MAX(run->highest_device, rank->device);
    if (rank->group != 0)
        run->unusable = "the ranks were split into groups that ran at once; run without NCCL_TESTS_SPLIT";
}

void nccl_run_configure(struct nccl_run *run, int iterations, int aggregated, int graph_launches)
{
    if (aggregated > 1)
        run->unusable = "several operations were fused into each call; run without -m";
    run->iterations = iterations;
    run->from_graph = graph_launches > 0;
}

void nccl_run_add_choice(struct nccl_run *run, double bytes, struct nccl_choice choice)
{
    g_hash_table_insert(run->choices, g_memdup2(&bytes, sizeof bytes), g_memdup2(&choice, sizeof choice));
}

struct nccl_choice nccl_run_logged_choice(const struct nccl_run *run, const struct nccl_point *point)
{
    double bytes = run->logs_whole_buffers ? point->bytes : point->elements * point->element_bytes;
    const struct nccl_choice *logged = g_hash_table_lookup(run->choices, &bytes);
    return logged ? *logged : (struct nccl_choice){0};
}

int nccl_observe_version(struct printout *source, int code)
{
    int release = release_of_code(code);
    g_autofree char *version = g_strdup_printf("%d.%d.%d", release / 100, release % 100, code % 100);
    if (code > 0)
        printout_observe(source, "nccl_version", version, 0);
    return release;
}

void nccl_run_set_gpu(struct printout *source, struct nccl_run *run, const char *product)
{
    if (!*product)
        return;
    run->settings.gpu = g_intern_string(product);
    run->settings.is_rccl |= g_str_has_prefix(product, "AMD");
    printout_observe(source, "gpu", product, 0);
}

void nccl_point_describe(struct nccl_point *point, const char *type, const char *redop)
{
    static const struct {
        const char *name;
        int bytes;
    } types[] = {{"int8", 1},  {"uint8", 1},  {"char", 1}, {"f8e4m3", 1}, {"f8e5m2", 1}, {"half", 2},   {"bfloat16", 2},
                 {"int32", 4}, {"uint32", 4}, {"int", 4},  {"float", 4},  {"int64", 8},  {"uint64", 8}, {"double", 8}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(types[i].name, type))
            point->element_bytes = types[i].bytes;
    point->type = g_intern_string(type);
    point->redop = g_intern_string(redop);
    point->reduces = *redop && !g_str_equal(redop, "none");
}

/* Which operation ran */

static int op_of_program(const char *program)
{
    static const char *const unsimulated[] = {"hypercube", "alltoallv", NULL};
    g_autofree char *name = g_path_get_basename(program);
    char *suffix = strstr(name, "_perf");
    if (suffix)
        *suffix = '\0';
    return g_strv_contains(unsimulated, name) ? UNSIMULATED_OP : collective_named(name);
}

/* The row whose rates have the most digits. */
static const struct nccl_point *clearest_point(const struct nccl_run *run)
{
    const struct nccl_point *clearest = &g_array_index(run->points, struct nccl_point, 0);
    for (guint i = 1; i < run->points->len; i++) {
        const struct nccl_point *point = &g_array_index(run->points, struct nccl_point, i);
        if (point->algorithm_rate.value >= clearest->algorithm_rate.value)
            clearest = point;
    }
    return clearest;
}

static bool has_bus_factor(const struct nccl_point *point, double factor)
{
    struct figure expected = {point->algorithm_rate.value * factor, point->algorithm_rate.rounding};
    return figures_agree(point->bus_rate, expected);
}

/* All-to-all and sendrecv cannot run in place, so that half of their rows is never checked. */
static int by_checks(const struct nccl_point *point, int runs_in_place, int does_not)
{
    if (!point->checked)
        return UNKNOWN_OP;
    return point->checked_in_place ? runs_in_place : does_not;
}

/* For the operations whose count is that of one rank's share. Before the root column was printed for all of them, only
 * all-gather had no redop heading. */
static int sharing_op(const struct nccl_run *run, const struct nccl_point *point)
{
    if (point->has_root)
        return GATHER_OR_SCATTER;
    if (point->reduces)
        return REDUCE_SCATTER;
    if (run->has_root_column)
        return by_checks(point, ALL_GATHER, ALL_TO_ALL);
    return run->has_redop_column ? ALL_TO_ALL : ALL_GATHER;
}

static int op_of_columns(const struct nccl_run *run)
{
    const struct nccl_point *point = clearest_point(run);
    if (point->bytes == 0 || point->element_bytes == 0)
        return UNKNOWN_OP;
    if (point->bytes > point->elements * point->element_bytes)
        return sharing_op(run, point);
    if (point->has_root)
        return point->reduces ? REDUCE : BROADCAST;
    if (!point->reduces)
        return SEND_RECEIVE;
    if (!run->has_root_column || !has_bus_factor(point, 1))
        return ALL_REDUCE;
    double ranks = run->highest_rank + 1;
    return ranks > 2 && !has_bus_factor(point, 2 * (ranks - 1) / ranks) ? SEND_RECEIVE
                                                                        : by_checks(point, ALL_REDUCE, SEND_RECEIVE);
}

/* Where it ran */

static bool hosts_are_even(const struct nccl_run *run)
{
    GHashTableIter hosts;
    void *ranks = NULL;
    g_hash_table_iter_init(&hosts, run->hosts);
    while (g_hash_table_iter_next(&hosts, NULL, &ranks))
        if ((double)GPOINTER_TO_INT(ranks) * g_hash_table_size(run->hosts) != run->listed_ranks)
            return false;
    return true;
}

/* Whether the log lists each rank on a GPU of its own. It does not where the list was shortened, or where containers
 * share a host name and so seem to share GPUs. */
static bool lists_every_node(const struct nccl_run *run)
{
    return run->listed_ranks == run->highest_rank + 1 && (int)g_hash_table_size(run->devices) == run->listed_ranks;
}

/* Infers the range of rank counts n from one row. Where the count column is one rank's share, n = size / (count *
 * element bytes). For all-reduce, nccl-tests prints busbw = algbw * 2 (n - 1) / n, so n = 2 / (2 - busbw / algbw),
 * which rounding widens to a range once n is large. */
static bool ranks_of_columns(const struct nccl_point *point, int op, double *least, double *most)
{
    if (op_has_blocks(op)) {
        *least = *most = point->bytes / (point->elements * point->element_bytes);
    } else if (op == ALL_REDUCE) {
        double factor = point->bus_rate.value / point->algorithm_rate.value;
        double doubt = factor * (point->bus_rate.rounding + point->algorithm_rate.rounding) + 1e-9;
        *least = ceil(2 / (2 - factor + doubt));
        *most = factor + doubt < 2 ? floor(2 / (2 - factor - doubt)) : MOST_TOLD_RANKS;
    }
    return *least >= 1 && *least <= fmin(*most, MOST_TOLD_RANKS) && *least == floor(*least);
}

/* States the ranks of a table that lacks its list of them. What the user has said is checked against the columns
 * later. */
static bool state_ranks_of_table(struct printout *source, const struct nccl_run *run, struct facts *facts, int line,
                                 GError **error)
{
    const struct facts *given = &source->given;
    const struct nccl_point *point = clearest_point(run);
    int placed = facts_know(given, FACT_NODES) + facts_know(given, FACT_RANKS_PER_NODE);
    double least = 0, most = 0;
    if (placed + facts_know(given, FACT_RANKS) >= 2 ||
        !ranks_of_columns(point, facts_get(facts, FACT_OP, facts_get(given, FACT_OP, UNKNOWN_OP)), &least, &most))
        return true;
    if (least == most && !facts_know(given, FACT_RANKS))
        facts_set(facts, FACT_RANKS, least);
    if (placed > 0)
        return true;
    if (most == 1 || (most == 2 && point->bus_rate.value > FASTEST_NIC)) {
        facts_set(facts, FACT_NODES, 1);
        if (most == 2)
            printout_note(source, "the columns show 2 ranks; took them to share a node, as no NIC is that fast");
        return true;
    }
    if (facts_know(given, FACT_RANKS))
        return true;
    double whole_nodes = USUAL_GPUS * ceil(least / USUAL_GPUS), ranks = whole_nodes <= most ? whole_nodes : least;
    int nodes = fmod(ranks, USUAL_GPUS) == 0 ? (int)ranks / USUAL_GPUS : ranks < USUAL_GPUS ? 1 : (int)ranks;
    g_autofree char *what = g_strdup_printf("on how many nodes it ran (its columns show %s%.0f ranks)",
                                            least == most ? "" : "about ", ranks);
    g_autofree char *likely = g_strdup_printf("ranks=%.0f,nodes=%d", ranks, nodes);
    return printout_lacks(source, line, what, likely, error);
}

static bool state_ranks(struct printout *source, const struct nccl_run *run, struct facts *facts, int line,
                        GError **error)
{
    const struct facts *given = &source->given;
    int ranks = run->highest_rank + 1;
    if (run->listed_ranks == 0)
        return state_ranks_of_table(source, run, facts, line, error);
    facts_set(facts, FACT_RANKS, ranks);
    if (lists_every_node(run)) {
        facts_set(facts, FACT_NODES, g_hash_table_size(run->hosts));
        facts_set(facts, FACT_RANKS_PER_NODE, (double)ranks / g_hash_table_size(run->hosts));
    } else if (!facts_know(given, FACT_NODES) && !facts_know(given, FACT_RANKS_PER_NODE)) {
        g_autofree char *what = g_strdup_printf("on how many nodes its %d ranks ran", ranks);
        g_autofree char *likely = g_strdup_printf("nodes=%d", MAX(ranks / (run->highest_device + 1), 1));
        return printout_lacks(source, line, what, likely, error);
    }
    return true;
}

/* The table itself shows the number of ranks, which catches a list that lost its end and a fact that is wrong. */
static bool fits_ranks(const struct nccl_point *point, enum collective_op op, double ranks)
{
    if (op == ALL_REDUCE)
        return has_bus_factor(point, 2 * (ranks - 1) / ranks);
    return !op_has_blocks(op) || point->element_bytes == 0 ||
           point->bytes == point->elements * point->element_bytes * ranks;
}

static bool describe(struct printout *source, const struct nccl_run *run, int op, struct measurement *row,
                     GError **error)
{
    struct facts facts = {0};
    facts_set(&facts, FACT_BUFFER, GPU_MEMORY);
    if (op >= 0)
        facts_set(&facts, FACT_OP, op);
    if (run->gpus_per_process > 0)
        facts_set(&facts, FACT_GPUS_PER_PROCESS, run->gpus_per_process);
    if (run->release > 0)
        facts_set(&facts, FACT_LIBRARY_VERSION, run->release);
    if (run->iterations > 0)
        facts_set(&facts, FACT_ITERATIONS, run->iterations);
    if (!state_ranks(source, run, &facts, row->line, error) || !printout_settle(source, &facts, row, error))
        return false;
    int ranks = row->nodes * row->ranks_per_node;
    const struct nccl_point *clearest = clearest_point(run);
    if (!fits_ranks(clearest, row->collective.op, ranks))
        return printout_fault(source, clearest->line, error,
                              "this row is not that of %s on %d ranks; check the log's "
                              "list of ranks, and any facts after the file's name",
                              row->op, ranks);
    if (row->collective.iterations == 0)
        row->collective.iterations = USUAL_ITERATIONS;
    row->collective.from_graph = run->from_graph;
    guint named = 0;
    g_autofree char **hosts = (char **)g_hash_table_get_keys_as_array(run->hosts, &named);
    if ((int)named == row->nodes && !g_hash_table_contains(run->hosts, "localhost"))
        row->hosts = printout_hosts(hosts, named);
    nccl_connections_state(run->connections, &run->settings, run->hosts, source, row);
    if (nccl_settings_tuner(&run->settings))
        printout_observe(source, "nccl_tuner", nccl_settings_tuner(&run->settings), 0);
    return true;
}

/* Very long times, and short ones in the layout that prints milliseconds, have fewer digits than the rate. */
static struct figure seconds_of(const struct nccl_point *point)
{
    struct figure by_rate = figure_divide(point->bytes / 1e9, point->algorithm_rate);
    bool coarse = figure_spread(point->seconds) > 0;
    return coarse && figures_agree(point->seconds, by_rate) ? figure_finer(point->seconds, by_rate) : point->seconds;
}

static const char *reason_to_omit(const struct printout *source, const struct nccl_run *run, int op)
{
    int given = facts_get(&source->given, FACT_OP, UNKNOWN_OP);
    if (op == UNSIMULATED_OP)
        return "hypercube and alltoallv are not simulated";
    if (op == GATHER_OR_SCATTER && given != GATHER_TO_ROOT && given != SCATTER_FROM_ROOT)
        return "gather and scatter print the same columns; add op=gather or op=scatter to the file's name";
    if (lists_every_node(run) && !hosts_are_even(run))
        return "the nodes had different numbers of ranks";
    return run->unusable;
}

/* How each size ran */

/* RCCL corrects its table by figures of its own, and a plug-in need not follow the table at all. */
static struct nccl_choice choice_from_table(const struct nccl_run *run, const struct nccl_point *point,
                                            const struct measurement *row)
{
    const struct nccl_settings *settings = &run->settings;
    if (settings->is_rccl || nccl_settings_tuner(settings))
        return (struct nccl_choice){0};
    struct nccl_call call = {.op = row->collective.op,
                             .bytes = point->bytes,
                             .type = point->type,
                             .redop = point->redop,
                             .release = row->collective.release,
                             .ranks = row->nodes * row->ranks_per_node,
                             .ranks_per_node = row->ranks_per_node,
                             .domains = nccl_settings_domains(settings, row),
                             .channels = settings->channels,
                             .gpu = settings->gpu ? settings->gpu : ""};
    return nccl_tuning_choose(&run->tuning, &call);
}

/* rccl-tests prints the channels that RCCL planned, and the log has those that it launched. The log may follow the
 * table, where NCCL_DEBUG_FILE was appended to it. */
static struct nccl_choice choice_of(const struct nccl_run *run, const struct nccl_point *point,
                                    const struct measurement *row)
{
    struct nccl_choice logged = point->logged.algorithm ? point->logged : nccl_run_logged_choice(run, point);
    struct nccl_choice choice = point->printed.algorithm ? point->printed : logged;
    choice.channels = logged.channels ? logged.channels : choice.channels;
    return choice.algorithm ? choice : choice_from_table(run, point, row);
}

static bool is_nccls(const char *algorithm)
{
    method_set allowed;
    return !algorithm || methods_parse(FACT_ALGORITHM, algorithm, ALL_REDUCE, &allowed);
}

/* Where some sizes ran by a method that NCCL lacks, algorithm= stands in for those, and leaves the others alone. */
static bool prints_other_methods(const struct nccl_run *run)
{
    for (guint i = 0; i < run->points->len; i++)
        if (!is_nccls(g_array_index(run->points, struct nccl_point, i).printed.algorithm))
            return true;
    return false;
}

static bool add_point(struct printout *source, const struct nccl_run *run, const struct nccl_point *point,
                      struct measurement row, bool has_other_methods, GError **error)
{
    struct figure seconds = seconds_of(point);
    row.line = point->line;
    row.bytes = point->bytes;
    row.seconds = seconds.value;
    row.spread = fmax(point->spread, figure_spread(seconds));
    struct nccl_choice choice = choice_of(run, point, &row);
    choice.overrides_facts = has_other_methods && choice.algorithm && is_nccls(choice.algorithm);
    row.collective.method_is_logged = choice.algorithm != NULL;
    const char *omission = NULL;
    if (!nccl_settings_apply(source, &run->settings, choice, &row, &omission, error))
        return false;
    if (omission)
        printout_leave_out(source, row.line, omission);
    return omission || printout_add(source, &row, error);
}

bool nccl_run_finish(struct printout *source, const struct nccl_run *run, GError **error)
{
    if (run->points->len == 0)
        return true;
    int op = run->program ? op_of_program(run->program) : UNKNOWN_OP;
    if (op == UNKNOWN_OP)
        op = op_of_columns(run);
    const char *unusable = reason_to_omit(source, run, op);
    struct measurement row =
        printout_row(source, g_array_index(run->points, struct nccl_point, 0).line, EXPERIMENT_COLLECTIVE, NULL);
    row.bytes = clearest_point(run)->bytes;
    if (!unusable && !describe(source, run, op, &row, error))
        return false;
    bool has_other_methods = prints_other_methods(run);
    for (guint i = 0; i < run->points->len; i++) {
        const struct nccl_point *point = &g_array_index(run->points, struct nccl_point, i);
        if (unusable || point->wrong)
            printout_leave_out(source, point->line, unusable ? unusable : WRONG_RESULTS);
        else if (!add_point(source, run, point, row, has_other_methods, error))
            return false;
    }
    return true;
}
