#include "calibration/readers/reader.h"

#include <math.h>
#include <string.h>

#include "calibration/readers/methods.h"
#include "models/base/text_file.h"
#include "models/base/text_order.h"

enum { MOST_REMARKS = 200, MOST_RANKS = 10000000, LONGEST_QUOTATION = 60 };

/* Far beyond any benchmark: such a figure is a garbled one. */
#define LONGEST_SECONDS 1e6
#define MOST_BYTES 1e15

struct omission {
    const char *reason; /* interned */
    int first_line, rows;
};

/* Where the path ends: a name that exists wins, then the longest that exists, then the last colon before a fact. */
size_t measurements_path_length(const char *argument)
{
    g_autofree char *path = g_strdup(argument);
    while (!g_file_test(path, G_FILE_TEST_EXISTS) && strchr(path, ':'))
        *strrchr(path, ':') = '\0';
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return strlen(path);
    const char *equals = strchr(argument, '=');
    const char *colon = equals ? g_strrstr_len(argument, equals - argument, ":") : NULL;
    return colon ? (size_t)(colon - argument) : strlen(argument);
}

static int count_lines(const char *text)
{
    int lines = 0;
    for (; *text; text++)
        lines += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return lines;
}

struct printout *printout_open(const char *argument, GError **error)
{
    size_t length = measurements_path_length(argument);
    g_autofree char *path = g_strndup(argument, length);
    g_autofree char *bytes = text_file_read(path, MEASUREMENT_FILE_BYTES, error);
    if (!bytes)
        return NULL;
    if (count_lines(bytes) > MEASUREMENT_FILE_LINES) {
        bad_input(error, "%s has more lines than the limit of %d", path, MEASUREMENT_FILE_LINES);
        return NULL;
    }
    bool is_json = bytes[strspn(bytes, " \t\r\n")] == '{';
    if (is_json && strlen(bytes) > MEASUREMENT_JSON_BYTES) {
        bad_input(error, "%s is larger than the limit of %d MiB for JSON", path, MEASUREMENT_JSON_BYTES >> 20);
        return NULL;
    }
    struct facts given = {0};
    if (!facts_parse(&given, argument + length, error)) {
        g_prefix_error(error, "%s: ", argument);
        return NULL;
    }
    struct printout *source = g_new(struct printout, 1);
    *source = (struct printout){.argument = argument,
                                .path = g_intern_string(path),
                                .text = g_utf8_make_valid(bytes, -1),
                                .given = given,
                                .found = measurements_new(),
                                .omissions = g_array_new(FALSE, FALSE, sizeof(struct omission))};
    unify_line_ends(source->text);
    if (is_json)
        source->json = json_loads(source->text, 0, NULL);
    return source;
}

void printout_free(struct printout *source)
{
    g_free(source->text);
    json_decref(source->json);
    measurements_free(source->found);
    g_array_unref(source->omissions);
    g_free(source);
}

bool printout_shows(const struct printout *source, const char *pattern)
{
    g_autoptr(GString) lenient = g_string_new(pattern);
    g_string_replace(lenient, " ", "(?: |\u00a0)", 0); /* as pasted from a web page */
    return !source->json && g_regex_match_simple(lenient->str, source->text, G_REGEX_RAW, 0);
}

bool printout_locate(const struct printout *source, int line, GError **error)
{
    if (line > 0)
        g_prefix_error(error, "%s:%d: ", source->path, line);
    else
        g_prefix_error(error, "%s: ", source->path);
    return false;
}

bool printout_lacks(const struct printout *source, int line, const char *what, const char *example, GError **error)
{
    char joint = g_str_equal(source->argument, source->path) ? ':' : ',';
    return printout_fault(source, line, error, "the file does not say %s; add that to its name, as in %s%c%s", what,
                          source->argument, joint, example);
}

void printout_note(struct printout *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *note = g_strdup_printf("%s: %s", source->path, text);
    GPtrArray *notes = source->found->notes;
    if (notes->len < MOST_REMARKS && !g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL))
        g_ptr_array_add(notes, g_steal_pointer(&note));
}

void printout_observe(struct printout *source, const char *name, const char *text, double value)
{
    GArray *observations = source->found->observations;
    if (observations->len >= MOST_REMARKS)
        return;
    struct observation made = {source->path, g_intern_string(name), g_intern_string(text), value};
    for (guint i = 0; i < observations->len; i++) {
        const struct observation *old = &g_array_index(observations, struct observation, i);
        if (old->name == made.name && old->text == made.text && old->value == made.value)
            return;
    }
    g_array_append_val(observations, made);
}

const char *printout_hosts(char **names, guint count)
{
    qsort(names, count, sizeof *names, by_text);
    g_autoptr(GString) hosts = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        g_string_append_printf(hosts, "%s%s", i ? " " : "", names[i]);
    return g_intern_string(hosts->str);
}

void printout_observe_link_layer(struct printout *source, const char *layer)
{
    source->network = g_intern_static_string(g_str_equal(layer, "Ethernet") ? "roce" : "infiniband");
    printout_observe(source, "link_type", source->network, 0);
}

void printout_leave_out(struct printout *source, int line, const char *reason)
{
    if (g_str_equal(reason, WRONG_RESULTS))
        printout_observe(source, "wrong_results", "yes", 0);
    struct omission first = {g_intern_string(reason), line, 1};
    for (guint i = 0; i < source->omissions->len; i++) {
        struct omission *omission = &g_array_index(source->omissions, struct omission, i);
        if (omission->reason == first.reason) {
            omission->rows++;
            return;
        }
    }
    if (source->omissions->len < MOST_REMARKS)
        g_array_append_val(source->omissions, first);
}

static bool is_message(const struct measurement *row)
{
    return row->experiment == EXPERIMENT_PINGPONG || row->experiment == EXPERIMENT_STREAM;
}

struct measurement printout_row(const struct printout *source, int line, enum experiment experiment, const char *op)
{
    struct measurement row = {.file = source->path,
                              .line = line,
                              .tool = source->tool,
                              .op = g_intern_string(op),
                              .experiment = experiment,
                              .ranks_per_node = 1,
                              .count = 1,
                              .message = {.peer = 1, .nic = -1},
                              .copy = {.streams = 1}};
    row.nodes = is_message(&row) ? 2 : 1;
    return row;
}

/* A method has several spellings, and one that is not simulated yields to the user's. */
static bool contradicts(const struct facts *stated, enum fact fact, const char *given)
{
    if (fact != FACT_ALGORITHM && fact != FACT_PROTOCOL)
        return stated->of[fact].text != given;
    enum collective_op op = MAX(facts_get(stated, FACT_OP, ALL_REDUCE), 0);
    const char *names = methods_typed(fact, stated->of[fact].text, op);
    return methods_check(fact, names, NULL) && names != methods_typed(fact, given, op);
}

static bool merge_given(struct printout *source, struct facts *stated, const struct measurement *row, GError **error)
{
    for (int fact = 0; fact < FACT_COUNT; fact++) {
        const struct fact_value *given = &source->given.of[fact];
        /* In a log of several tests the ranks are those of its collectives; a stream's pairs are the file's to state.
         */
        bool for_others = fact == FACT_RANKS_PER_NODE && row->experiment != EXPERIMENT_COLLECTIVE;
        if (!given->known || !fact_applies(fact, row->experiment) || for_others)
            continue;
        if (facts_know(stated, fact) && contradicts(stated, fact, given->text))
            return printout_fault(source, row->line, error, "%s=%s contradicts the file, which says %s",
                                  fact_name(fact), given->text, stated->of[fact].text);
        stated->of[fact] = *given;
        source->used[fact] = true;
    }
    return true;
}

/* Any two of nodes, ranks and ranks per node give the third. */
static bool settle_ranks(struct printout *source, const struct facts *facts, struct measurement *row, GError **error)
{
    int nodes = facts_get(facts, FACT_NODES, 0), each = facts_get(facts, FACT_RANKS_PER_NODE, 0);
    int ranks = facts_get(facts, FACT_RANKS, 0);
    if (!ranks && !each)
        return printout_lacks(source, row->line, "how many ranks ran", nodes ? "ranks_per_node=8" : "ranks=16,nodes=2",
                              error);
    if (!ranks && !nodes)
        return printout_lacks(source, row->line, "how many nodes ran", "nodes=2", error);
    if (!nodes && !each) {
        each = 1;
        printout_note(source, "took the %d ranks to be on a node each; add nodes=N to the file's name if not", ranks);
    }
    row->nodes = nodes ? nodes : ranks / each;
    row->ranks_per_node = each ? each : ranks / nodes;
    double product = (double)row->nodes * row->ranks_per_node;
    if (ranks && product != ranks)
        return printout_fault(source, row->line, error, "%d ranks do not make %d nodes of %d each", ranks, row->nodes,
                              row->ranks_per_node);
    return product <= MOST_RANKS ||
           printout_fault(source, row->line, error, "there are more than %d ranks", MOST_RANKS);
}

/* An unknown name among the user's facts is a slip. One in the file is a method that is not simulated. */
static bool settle_methods(struct printout *source, const struct facts *facts, enum fact fact,
                           const struct measurement *row, const char **names, GError **error)
{
    *names = methods_typed(fact, facts->of[fact].text, row->collective.op);
    return !facts_know(&source->given, fact) || methods_check(fact, *names, error) || printout_locate(source, 0, error);
}

static bool settle_collective(struct printout *source, const struct facts *facts, struct measurement *row,
                              GError **error)
{
    if (!facts_know(facts, FACT_OP))
        return printout_lacks(source, row->line, "which collective ran", "op=all_reduce", error);
    int op = facts_get(facts, FACT_OP, -1);
    if (op < 0 && choose("collective", facts->of[FACT_OP].text, collective_op_names, error) < 0)
        return printout_locate(source, row->line, error);
    row->collective.op = op;
    row->op = g_intern_static_string(collective_label(op));
    row->message.source = row->message.destination = facts_get(facts, FACT_BUFFER, GPU_MEMORY);
    row->collective.gpus_per_process = facts_get(facts, FACT_GPUS_PER_PROCESS, 0);
    row->collective.iterations = facts_get(facts, FACT_ITERATIONS, 0);
    row->collective.release = facts_get(facts, FACT_LIBRARY_VERSION, 0);
    return settle_methods(source, facts, FACT_ALGORITHM, row, &row->collective.algorithm, error) &&
           settle_methods(source, facts, FACT_PROTOCOL, row, &row->collective.protocol, error) &&
           settle_ranks(source, facts, row, error);
}

static void settle_message(const struct facts *facts, struct measurement *row)
{
    row->message.verb = facts_get(facts, FACT_VERB, row->message.verb);
    row->message.source = facts_get(facts, FACT_BUFFER, row->message.source);
    row->message.destination = facts_get(facts, FACT_REMOTE_BUFFER, row->message.source);
    row->message.path = facts_get(facts, FACT_TRANSFER, row->message.path);
    row->message.via = facts->of[FACT_VIA].text;
    row->message.nic = facts_get(facts, FACT_NIC, row->message.nic);
    row->nodes = facts_get(facts, FACT_NODES, row->nodes);
    row->message.peer = facts_get(facts, FACT_PEER, row->nodes > 1);
    row->nodes = MAX(row->nodes, row->message.peer + 1);
    if (row->experiment == EXPERIMENT_STREAM) {
        row->count = facts_get(facts, FACT_WINDOW, row->count);
        row->ranks_per_node = facts_get(facts, FACT_RANKS_PER_NODE, row->ranks_per_node);
    }
}

bool printout_settle(struct printout *source, struct facts *stated, struct measurement *row, GError **error)
{
    if (row->op && !facts_know(stated, FACT_OP))
        facts_parse_one(stated, FACT_OP, row->op, NULL);
    /* A size that the row already has is the file's. */
    if (row->bytes > 0 && facts_know(&source->given, FACT_SIZE))
        facts_set(stated, FACT_SIZE, row->bytes);
    if (!merge_given(source, stated, row, error))
        return false;
    if (facts_know(stated, FACT_SIZE))
        row->bytes = stated->of[FACT_SIZE].number;
    row->gpu = facts_get(stated, FACT_GPU, row->gpu);
    if (is_message(row))
        settle_message(stated, row);
    return row->experiment != EXPERIMENT_COLLECTIVE || settle_collective(source, stated, row, error);
}

static const char *unknown_method(enum fact fact, const char *names)
{
    if (methods_check(fact, names, NULL))
        return NULL;
    g_autofree char *shown = g_utf8_substring(names, 0, MIN(g_utf8_strlen(names, -1), LONGEST_QUOTATION));
    g_autofree char *reason =
        g_strdup_printf("the %s '%s' is not simulated; to have another stand in, add %s=NAME to the file's name",
                        fact_name(fact), shown, fact_name(fact));
    return g_intern_string(reason);
}

static const char *reason_to_omit(const struct measurement *row)
{
    bool collective = row->experiment == EXPERIMENT_COLLECTIVE;
    bool needs_bytes = collective ? row->collective.op != BARRIER : row->experiment == EXPERIMENT_COPY;
    if (needs_bytes && row->bytes == 0)
        return "the size is 0";
    if (!(row->seconds > 0 && row->seconds < LONGEST_SECONDS && row->bytes >= 0 && row->bytes < MOST_BYTES))
        return "the time or rate is 0, or a figure is out of all range";
    if (collective && row->nodes == 1 && row->ranks_per_node == 1)
        return "a collective of one rank sends nothing";
    if (is_message(row) && row->nodes == 1)
        return "both ends were on one node, and only messages between nodes are fitted";
    const char *unknown = unknown_method(FACT_ALGORITHM, row->collective.algorithm);
    return unknown ? unknown : unknown_method(FACT_PROTOCOL, row->collective.protocol);
}

bool printout_add(struct printout *source, const struct measurement *row, GError **error)
{
    const char *reason = reason_to_omit(row);
    struct measurement kept = *row;
    if (is_message(row))
        kept.transport.network = source->network;
    if (reason)
        printout_leave_out(source, row->line, reason);
    else if (source->found->rows->len < MEASUREMENT_FILE_ROWS)
        g_array_append_val(source->found->rows, kept);
    else
        return printout_fault(source, row->line, error, "there are more rows than the limit of %d",
                              MEASUREMENT_FILE_ROWS);
    return true;
}

bool printout_add_copy(struct printout *source, struct measurement *row, GError **error)
{
    struct facts stated = {0};
    row->op = copy_label(row);
    facts_set(&stated, FACT_GPU, row->gpu);
    return printout_settle(source, &stated, row, error) && printout_add(source, row, error);
}

static void note_omissions(struct printout *source)
{
    for (guint i = 0; i < source->omissions->len; i++) {
        const struct omission *omission = &g_array_index(source->omissions, struct omission, i);
        g_autofree char *place =
            g_strdup_printf(" (%sline %d)", omission->rows > 1 ? "from " : "", omission->first_line);
        printout_note(source, "left out %d row%s%s: %s", omission->rows, omission->rows > 1 ? "s" : "",
                      omission->first_line > 0 ? place : "", omission->reason);
    }
}

bool printout_finish(struct printout *source, struct measurements *into, GError **error)
{
    struct measurements *found = source->found;
    if (found->rows->len == 0 && source->omissions->len == 0)
        return printout_fault(source, 0, error, "it looks like %s output but holds no results; did the run finish?",
                              source->tool);
    for (int fact = 0; fact < FACT_COUNT && found->rows->len > 0; fact++)
        if (facts_know(&source->given, fact) && !source->used[fact])
            return printout_fault(source, 0, error, "%s= says nothing about the rows of this %s file; leave it out",
                                  fact_name(fact), source->tool);
    note_omissions(source);
    g_array_append_vals(into->rows, found->rows->data, found->rows->len);
    g_array_append_vals(into->observations, found->observations->data, found->observations->len);
    for (guint i = 0; i < found->notes->len; i++)
        g_ptr_array_add(into->notes, g_strdup(found->notes->pdata[i]));
    return true;
}
