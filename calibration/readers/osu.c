/* The OSU micro-benchmarks. A job's log may hold many tests, with other output between them. */
#include <math.h>
#include <string.h>

#include "calibration/readers/figure.h"
#include "calibration/readers/reader.h"
#include "models/base/scanner.h"

#define MEGABYTE 1e6
enum { DEFAULT_WINDOW = 64 };

static const struct benchmark {
    const char *title; /* between "OSU MPI" and "Test" */
    enum experiment experiment;
    enum collective_op op;
    bool both_ways;
    bool size_is_one_share; /* nccl-tests counts the shares of all ranks */
    bool hides_memory;      /* its title names no accelerator, wherever the buffers lie */
} benchmarks[] = {
    {"Latency", EXPERIMENT_PINGPONG},
    {"Bandwidth", EXPERIMENT_STREAM},
    {"Bi-Directional Bandwidth", EXPERIMENT_STREAM, .both_ways = true},
    {"Multiple Bandwidth / Message Rate", EXPERIMENT_STREAM, .hides_memory = true},
    {"Allreduce Latency", EXPERIMENT_COLLECTIVE, ALL_REDUCE},
    {"Allgather Latency", EXPERIMENT_COLLECTIVE, ALL_GATHER, .size_is_one_share = true},
    {"All-to-All Personalized Exchange Latency", EXPERIMENT_COLLECTIVE, ALL_TO_ALL, .size_is_one_share = true},
    {"Reduce_scatter Latency", EXPERIMENT_COLLECTIVE, REDUCE_SCATTER},
    {"Broadcast Latency", EXPERIMENT_COLLECTIVE, BROADCAST},
    {"Reduce Latency", EXPERIMENT_COLLECTIVE, REDUCE},
    {"Gather Latency", EXPERIMENT_COLLECTIVE, GATHER_TO_ROOT, .size_is_one_share = true},
    {"Scatter Latency", EXPERIMENT_COLLECTIVE, SCATTER_FROM_ROOT, .size_is_one_share = true},
    {"Barrier Latency", EXPERIMENT_COLLECTIVE, BARRIER},
};

struct test {
    const struct benchmark *benchmark;
    const char *unusable; /* why its rows are left out, or NULL */
    bool names_accelerator, in_table, has_message_rate;
    int pairs;
    const char *hosts; /* the last two that the job's script has named; or NULL */
    struct facts stated;
};

static struct test begin_test(struct scanner *scanner)
{
    struct test test = {.pairs = 1};
    g_autofree char *title = g_strdup(scanner_group(scanner, 1));
    bool is_mpi = scanner_matches_in(scanner, "^MPI(-\\w+)? (.*)", title);
    for (size_t i = 0; is_mpi && i < G_N_ELEMENTS(benchmarks); i++)
        if (g_ascii_strcasecmp(benchmarks[i].title, scanner_group(scanner, 2)) == 0)
            test.benchmark = &benchmarks[i];
    if (!test.benchmark) {
        g_autofree char *reason = g_strdup_printf("OSU's %s test is not simulated", title);
        test.unusable = g_intern_string(reason);
        return test;
    }
    /* The title names an accelerator just when the buffers may lie on one. */
    test.names_accelerator = *scanner_group(scanner, 1);
    if (!test.names_accelerator && !test.benchmark->hides_memory)
        facts_set(&test.stated, FACT_BUFFER, HOST_MEMORY);
    if (g_str_equal(scanner_group(scanner, 1), "-MANAGED"))
        test.unusable = MANAGED_MEMORY;
    if (test.benchmark->experiment == EXPERIMENT_COLLECTIVE)
        facts_set(&test.stated, FACT_OP, test.benchmark->op);
    else
        facts_set(&test.stated, FACT_VERB, VERB_SEND);
    return test;
}

static void take_buffer(struct test *test, enum fact fact, const char *place)
{
    facts_set(&test->stated, fact, g_str_equal(place, "HOST") ? HOST_MEMORY : GPU_MEMORY);
    if (g_str_equal(place, "MANAGED"))
        test->unusable = MANAGED_MEMORY;
}

/* A launcher's options, or a script's title such as "nodes gpu01 gpu07". */
#define HOST "([A-Za-z][\\w.-]{0,60}\\d[\\w.-]{0,60})(?::\\d+)?"
#define TWO_HOSTS                                                                                       \
    "(?:\\b(?:[Nn]odes|[Hh]osts?|nodelist|[Pp]air|between)|\\s-[Hw])[ =:]+" HOST "(?:, ?| and | )" HOST \
    "(?:$|\\s+(?!\\S*\\d\\s*$)|:$)"

static void read_comment(struct scanner *scanner, struct test *test)
{
    if (scanner_matches(scanner, "^#? *OSU (.{1,80}?) Test")) {
        const char *hosts = test->hosts;
        *test = begin_test(scanner);
        test->hosts = hosts;
    } else if (scanner_matches(scanner, TWO_HOSTS)) {
        char *names[] = {(char *)scanner_group(scanner, 1), (char *)scanner_group(scanner, 2)};
        test->hosts = printout_hosts(names, 2);
    } else if (scanner_matches(scanner, "Send Buffer on (\\w+) .*Receive Buffer on (\\w+)")) {
        take_buffer(test, FACT_BUFFER, scanner_group(scanner, 1));
        take_buffer(test, FACT_REMOTE_BUFFER, scanner_group(scanner, 2));
    } else if (scanner_matches(scanner, "pairs: *([1-9]\\d{0,5}) .*window size: *([1-9]\\d{0,5})?")) {
        test->pairs = scanner_integer(scanner, 1);
        if (*scanner_group(scanner, 2))
            facts_set(&test->stated, FACT_WINDOW, scanner_integer(scanner, 2));
        else
            test->unusable = "the window was varied; run osu_mbw_mr without -V";
    } else if (scanner_matches(scanner, "^#? *(Size\\s|Avg Latency)")) {
        test->in_table = true;
        test->has_message_rate = strstr(scanner->line, "Messages/s");
    }
}

static bool describe(struct printout *source, const struct test *test, struct measurement *row, GError **error)
{
    struct facts facts = test->stated;
    row->both_ways = test->benchmark->both_ways;
    row->collective.by_mpi = row->experiment == EXPERIMENT_COLLECTIVE;
    if (row->experiment == EXPERIMENT_STREAM) {
        row->count = DEFAULT_WINDOW;
        row->ranks_per_node = test->pairs;
        /* osu_bibw needs no reply: each side waits for the other's window. */
        row->message.acknowledged = !row->both_ways;
    }
    row->message.source = test->names_accelerator ? GPU_MEMORY : HOST_MEMORY;
    if (!printout_settle(source, &facts, row, error))
        return false;
    if (!facts_know(&facts, FACT_BUFFER) && !test->names_accelerator)
        printout_note(source, "took the buffers to be in host memory; add buffer=gpu to the file's name if not");
    if (row->experiment != EXPERIMENT_COLLECTIVE)
        row->hosts = test->hosts;
    /* In a log of several tests, nodes= is meant for the collectives. */
    if (row->experiment != EXPERIMENT_COLLECTIVE && !facts_know(&facts, FACT_PEER))
        row->nodes = MIN(row->nodes, 2);
    if (test->benchmark->size_is_one_share)
        row->bytes *= (double)row->nodes * row->ranks_per_node;
    return true;
}

static struct figure seconds_of(const struct test *test, double bytes, struct figure first, struct figure second)
{
    if (test->benchmark->experiment != EXPERIMENT_STREAM)
        return (struct figure){first.value * 1e-6, first.rounding};
    double streams = test->pairs * (test->benchmark->both_ways ? 2 : 1);
    struct figure seconds = figure_divide(streams * bytes / MEGABYTE, first);
    return test->has_message_rate ? figure_finer(seconds, figure_divide(streams, second)) : seconds;
}

static bool read_row(struct printout *source, struct scanner *scanner, const struct test *test, GError **error)
{
    static const char *const ops[] = {[EXPERIMENT_PINGPONG] = "pingpong", [EXPERIMENT_STREAM] = "stream"};
    bool is_barrier = test->benchmark && test->benchmark->op == BARRIER;
    /* Every figure has two decimals, so one with fewer was cut short. */
    const char *pattern =
        is_barrier ? "^()(\\d+\\.\\d{2,})" : "^(\\d{1,15})\\s+(\\d+\\.\\d{2,})(?:\\s+(\\d+\\.\\d{2,}))?";
    const char *fault = test->unusable;
    if (!fault && !test->benchmark)
        return printout_fault(source, scanner->number, error,
                              "no title such as '# OSU MPI Latency Test' stands above this "
                              "row; put back the one that the test printed");
    if (!fault && !scanner_matches(scanner, pattern))
        fault = GARBLED_ROW;
    if (!fault && strstr(scanner->line, "Fail"))
        fault = WRONG_RESULTS;
    if (fault) {
        printout_leave_out(source, scanner->number, fault);
        return true;
    }
    enum experiment experiment = test->benchmark->experiment;
    struct measurement row = printout_row(source, scanner->number, experiment, ops[experiment]);
    row.bytes = g_ascii_strtod(scanner_group(scanner, 1), NULL);
    struct figure seconds =
        seconds_of(test, row.bytes, figure_read(scanner_group(scanner, 2)), figure_read(scanner_group(scanner, 3)));
    row.seconds = seconds.value;
    row.spread = figure_spread(seconds);
    if (!describe(source, test, &row, error))
        return false;
    bool touches_gpu = row.message.source == GPU_MEMORY || row.message.destination == GPU_MEMORY;
    if (row.bytes > 0 || is_barrier || !touches_gpu)
        return printout_add(source, &row, error);
    printout_leave_out(source, row.line, "an empty message never touches the GPU's memory");
    return true;
}

static bool read_osu(struct printout *source, GError **error)
{
    owned(scanner) scanner = scanner_new(source->text);
    struct test test = {0};
    while (scanner_next(scanner))
        if (!g_ascii_isdigit(*scanner->line))
            read_comment(scanner, &test);
        else if (test.in_table && scanner_matches(scanner, "^\\d[\\d.]*(\\s+\\d|$)") &&
                 !read_row(source, scanner, &test, error))
            return false;
    return true;
}

static bool is_osu(const struct printout *source)
{
    return printout_shows(
        source, "# ?OSU .{1,80} Test|OSU MPI.{1,80} Test v\\d|# Size +(Avg Latency|Latency \\(us|Bandwidth \\(MB)");
}

const struct reader osu_reader = {.name = "osu", .recognises = is_osu, .read = read_osu};
