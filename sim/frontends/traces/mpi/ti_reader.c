#include "sim/frontends/traces/mpi/ti_reader.h"

#include "sim/frontends/traces/mpi/lines.h"
#include "sim/frontends/traces/mpi/ti_collectives.h"
#include "sim/frontends/traces/mpi/ti_files.h"
#include "sim/frontends/traces/mpi/ti_requests.h"

struct process {
    struct ti_requests requests;
    double default_size; /* 0 until its init */
    bool has_ended;
    int line; /* its last */
};

struct reader {
    struct mpi_log *log;
    VECTOR(struct process) processes;
    struct ti_action action;
    struct process *process; /* whose action that is */
};

struct verb_form {
    const char *name;
    int least, most;
    const char *fields;
    bool (*read)(struct reader *reader, const struct verb_form *form, GError **error);
    struct mpi_call call;
};

static bool add(struct reader *reader, struct mpi_call call, GError **error)
{
    call.line = reader->process->line;
    return mpi_log_add(reader->log, reader->process->requests.rank, call, error);
}

static int field(const struct reader *reader, int index) { return ti_action_integer(&reader->action, index, 0); }

static bool read_nothing(struct reader *reader G_GNUC_UNUSED, const struct verb_form *form G_GNUC_UNUSED,
                         GError **error G_GNUC_UNUSED)
{
    return true;
}

/* As in SimGrid's own replay, any argument makes MPI_DOUBLE the default datatype. */
static bool read_init(struct reader *reader, const struct verb_form *form G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    reader->process->default_size = reader->action.fields.count > 0 ? sizeof(double) : 1;
    return true;
}

static bool read_finalize(struct reader *reader, const struct verb_form *form G_GNUC_UNUSED,
                          GError **error G_GNUC_UNUSED)
{
    reader->process->has_ended = true;
    return true;
}

static bool read_work(struct reader *reader, const struct verb_form *form, GError **error)
{
    return add(reader, (struct mpi_call){reader->action.fields.at[0], .kind = form->call.kind}, error);
}

static bool add_message(struct reader *reader, struct mpi_call call, int peer, int tag, GError **error)
{
    if ((peer < 0 && peer != TI_NO_RANK) || (tag < 0 && tag != TI_ANY_TAG))
        return bad_input(error,
                         "%s has a peer or a tag that MPI does not allow; the file is damaged, so record it again",
                         reader->action.name);
    call.peer = peer != TI_NO_RANK ? peer : call.kind == CALL_SEND ? NO_PEER : ANY_SOURCE;
    call.tag = tag == TI_ANY_TAG ? ANY_TAG : tag;
    call.kind = call.peer == NO_PEER ? CALL_VOID : call.kind;
    return add(reader, call, error);
}

static bool read_message(struct reader *reader, const struct verb_form *form, GError **error)
{
    const struct ti_action *action = &reader->action;
    struct mpi_call call = form->call;
    int peer = field(reader, 0), tag = field(reader, 1);
    if ((call.kind == CALL_SEND && peer != TI_NO_RANK &&
         !ti_action_bytes(action, action->fields.at[2], 3, &call.amount, error)) ||
        !add_message(reader, call, peer, tag, error))
        return false;
    if (call.flags & NONBLOCKING)
        ti_requests_post(&reader->process->requests,
                         request_name(peer == action->rank ? CALL_SEND : call.kind, peer, tag));
    return true;
}

/* SimGrid records neither tag. */
static bool read_sendrecv(struct reader *reader, const struct verb_form *form, GError **error)
{
    struct mpi_call send = form->call, receive = {.kind = CALL_RECEIVE, .flags = form->call.flags};
    if (!ti_action_bytes(&reader->action, reader->action.fields.at[0], 4, &send.amount, error) ||
        !add_message(reader, send, field(reader, 1), TI_ANY_TAG, error) ||
        !add_message(reader, receive, field(reader, 3), TI_ANY_TAG, error) ||
        !add(reader, (struct mpi_call){.kind = CALL_WAIT}, error))
        return false;
    struct mpi_rank *rank = reader->process->requests.rank;
    rank->calls.at[last_call(rank) - 1].due = rank->calls.at[last_call(rank) - 2].due = last_call(rank);
    return true;
}

/* From a source, a destination and a tag. A message to the rank itself counts as a send at both ends. */
static gint64 name_of_request(const struct reader *reader)
{
    int source = field(reader, 0), destination = field(reader, 1), tag = field(reader, 2);
    if (tag < 0 && tag != TI_ANY_TAG)
        return request_name(CALL_COLLECTIVE, 0, ti_is_collective_tag(tag) ? tag : 0);
    return source == reader->action.rank ? request_name(CALL_SEND, destination, tag)
                                         : request_name(CALL_RECEIVE, source, tag);
}

static bool read_wait(struct reader *reader, const struct verb_form *form, GError **error)
{
    if (!add(reader, form->call, error))
        return false;
    ti_requests_wait(&reader->process->requests, name_of_request(reader));
    return true;
}

static bool read_test(struct reader *reader, const struct verb_form *form, GError **error)
{
    if (!add(reader, form->call, error))
        return false;
    if (form->most > 0)
        ti_requests_test(&reader->process->requests, name_of_request(reader));
    else
        ti_requests_test_all(&reader->process->requests);
    return true;
}

static bool read_unnamed_wait(struct reader *reader, const struct verb_form *form, GError **error)
{
    struct mpi_call call = form->call;
    int length = MAX(0, ti_action_integer(&reader->action, 0, INT_MAX));
    call.amount = call.mode == WAIT_ANY ? 1 : length;
    if (!add(reader, call, error))
        return false;
    ti_requests_wait_unnamed(&reader->process->requests, length);
    return true;
}

#define MESSAGE_FORM(name, ...)                                          \
    {                                                                    \
        name, 3, 4, "PEER TAG COUNT TYPE", read_message, { __VA_ARGS__ } \
    }

static const struct verb_form verb_forms[] = {
    {"compute", 1, 1, "FLOPS", read_work, {.kind = CALL_FLOPS}},
    MESSAGE_FORM("send", .kind = CALL_SEND),
    MESSAGE_FORM("recv", .kind = CALL_RECEIVE),
    MESSAGE_FORM("isend", .kind = CALL_SEND, .flags = NONBLOCKING),
    MESSAGE_FORM("irecv", .kind = CALL_RECEIVE, .flags = NONBLOCKING),
    {"wait", 3, 3, "SOURCE DESTINATION TAG", read_wait, {.kind = CALL_WAIT}},
    {"waitall", 0, 1, "COUNT", read_unnamed_wait, {.kind = CALL_WAIT, .mode = WAIT_OLDEST}},
    {"waitAny", 1, 1, "COUNT", read_unnamed_wait, {.kind = CALL_WAIT, .mode = WAIT_ANY}},
    {"test", 3, 3, "SOURCE DESTINATION TAG", read_test, {.kind = CALL_WAIT}},
    {"testall", 0, 0, "nothing", read_test, {.kind = CALL_WAIT}},
    {"testany", 0, 0, "nothing", read_test, {.kind = CALL_WAIT}},
    {"testsome", 0, 0, "nothing", read_test, {.kind = CALL_WAIT}},
    {"sendRecv",
     4,
     6,
     "SENT DESTINATION RECEIVED SOURCE TYPE TYPE",
     read_sendrecv,
     {.kind = CALL_SEND, .flags = NONBLOCKING | NAMED}},
    MESSAGE_FORM("Ssend", .kind = CALL_SEND, .mode = SEND_SYNCHRONOUS),
    MESSAGE_FORM("ISsend", .kind = CALL_SEND, .mode = SEND_SYNCHRONOUS, .flags = NONBLOCKING),
    MESSAGE_FORM("bsend", .kind = CALL_SEND, .mode = SEND_BUFFERED),
    MESSAGE_FORM("ibsend", .kind = CALL_SEND, .mode = SEND_BUFFERED, .flags = NONBLOCKING),
    {"sleep", 1, 1, "SECONDS", read_work, {.kind = CALL_PAUSE}},
    {"init", 0, 1, "nothing", read_init},
    {"finalize", 0, 0, "nothing", read_finalize},
    {"location", 0, 0, "nothing", read_nothing},
    {"comm_size", 0, 1, "COUNT", read_nothing},
};

static bool read_collective(struct reader *reader, enum mpi_op op, bool blocks, GError **error)
{
    struct mpi_call call = {.kind = CALL_COLLECTIVE, .mode = op, .flags = blocks ? 0 : NONBLOCKING};
    struct mpi_call work = {.kind = CALL_FLOPS};
    if (!ti_collective_read(&reader->action, reader->log, &call, &work.amount, error) || !add(reader, call, error))
        return false;
    if (!blocks)
        ti_requests_post(&reader->process->requests, request_name(CALL_COLLECTIVE, 0, ti_collective_tag(op)));
    return add(reader, work, error);
}

static bool refuse(const char *name, GError **error)
{
    if (g_regex_match_simple("^(Win_|R?(get|put|accumulate)|Compare_and_swap)", name, G_REGEX_RAW | G_REGEX_CASELESS,
                             0))
        return bad_input(error,
                         "%.40s is one-sided communication, which a replay does not model; write it as a "
                         "scenario, with puts and gets",
                         name);
    if (g_str_has_prefix(name, "Start") || g_str_equal(name, "isendRecv"))
        return bad_input(error,
                         "SimGrid does not record the messages of %.40s in full; use MPI_Isend and MPI_Irecv, or "
                         "trace the program with Score-P",
                         name);
    if (g_str_equal(name, "IO"))
        return bad_input(error, "MPI-IO is not modelled; remove the lines with IO to replay the rest");
    return bad_input(error,
                     "'%.40s' is no action of a SimGrid trace; the file is cut or of an old SimGrid, so record "
                     "it again",
                     name);
}

static bool read_action(struct reader *reader, GError **error)
{
    const char *name = reader->action.name;
    for (const struct verb_form *form = verb_forms; form < verb_forms + G_N_ELEMENTS(verb_forms); form++)
        if (g_str_equal(name, form->name))
            return ti_action_expect(&reader->action, form->least, form->most, form->fields, error) &&
                   form->read(reader, form, error);
    enum mpi_op op = ti_collective_named(name + (*name == 'i'));
    return op < MPI_OPS ? read_collective(reader, op, *name != 'i', error) : refuse(name, error);
}

static bool read_line(struct reader *reader, char *text, const char *file, int line, GError **error)
{
    struct ti_action *action = &reader->action;
    if (!ti_action_parse(action, text, error))
        return false;
    while (reader->processes.count <= action->rank) {
        *PUSH(reader->processes) = (struct process){.requests.remarks = &reader->log->remarks};
        *PUSH(reader->log->ranks) = (struct mpi_rank){0};
    }
    struct process *process = reader->process = &reader->processes.at[action->rank];
    struct mpi_rank *rank = process->requests.rank = &reader->log->ranks.at[action->rank];
    if ((rank->file && rank->file != file) || (g_str_equal(action->name, "init") && process->default_size > 0))
        return bad_input(error, "rank %d has begun before, in %s; give the files of one run, once each", action->rank,
                         rank->file);
    rank->file = file;
    process->line = line;
    action->default_size = MAX(1, process->default_size);
    return read_action(reader, error);
}

static bool read_lines(struct reader *reader, struct input *input, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (int number = 1; take_line(input, line); number += number < INT_MAX) {
        bool is_text = strlen(line->str) == line->len;
        char *text = line_content(line);
        if (is_text ? !*text || read_line(reader, text, input->path, number, error)
                    : bad_input(error, "this is not text; the file is damaged, so copy or record it again"))
            continue;
        g_prefix_error(error, "%s:%d: ", input->path, number);
        return false;
    }
    return true;
}

static bool check_whole(const struct reader *reader, int rank, const char *path, GError **error)
{
    const struct process *process = &reader->processes.at[rank];
    const char *file = reader->log->ranks.at[rank].file;
    if (!file)
        return bad_input(error, "%s is a SimGrid trace without rank %d; add that rank's file", path, rank);
    if (process->default_size == 0)
        return bad_input(error, "%s: rank %d has no init; the start of this SimGrid trace is cut off, so copy it again",
                         file, rank);
    return process->has_ended ||
           bad_input(error,
                     "%s:%d: rank %d stops before its finalize; this SimGrid trace is cut short, so copy it again, or "
                     "let the program run to its end",
                     file, process->line, rank);
}

static bool check_ranks(const struct mpi_log *log, const struct mpi_rank *rank, GError **error)
{
    for (int i = 0; i < rank->calls.count; i++) {
        struct mpi_call *call = &rank->calls.at[i];
        g_autoptr(GError) fault = NULL;
        if (call->kind == CALL_COLLECTIVE && !ti_collective_scale(call, log->ranks.count, &fault))
            return bad_input(error, "%s:%d: %s. %s", rank->file, call->line, fault->message, mismatch_advice(log));
        if (call->peer >= log->ranks.count)
            return bad_input(error, "%s:%d: it names rank %d, but the trace has only %d; add the files of the others",
                             rank->file, call->line, call->peer, log->ranks.count);
    }
    return true;
}

static void reader_clear(struct reader *reader)
{
    for (int rank = 0; rank < reader->processes.count; rank++)
        ti_requests_clear(&reader->processes.at[rank].requests);
    g_free(reader->processes.at);
    g_free(reader->action.fields.at);
}

bool ti_read(const char *path, struct mpi_log *log, GError **error)
{
    __attribute__((cleanup(reader_clear))) struct reader reader = {log};
    g_autoptr(GPtrArray) files = ti_find_files(path, error);
    if (!files)
        return false;
    for (guint i = 0; i < files->len; i++) {
        owned(input) input = input_open(files->pdata[i], error);
        if (!input || !input_explain(input, read_lines(&reader, input, error), error))
            return false;
    }
    if (log->ranks.count == 0)
        return bad_input(error, "%s is a SimGrid trace with no actions; record it again", path);
    for (int rank = 0; rank < reader.processes.count; rank++)
        if (!check_whole(&reader, rank, path, error))
            return false;
    *PUSH(log->communicators) = (struct mpi_communicator){0, log->ranks.count};
    for (int rank = 0; rank < log->ranks.count; rank++) {
        *PUSH(log->members) = rank;
        if (!check_ranks(log, &log->ranks.at[rank], error))
            return false;
    }
    return true;
}
