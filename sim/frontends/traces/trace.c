#include "sim/frontends/traces/trace.h"

#include "models/base/text_file.h"
#include "sim/frontends/traces/chakra.h"
#include "sim/frontends/traces/files.h"
#include "sim/frontends/traces/foreign.h"
#include "sim/frontends/traces/goal.h"
#include "sim/frontends/traces/mpi_trace.h"
#include "sim/frontends/traces/pytorch_trace.h"

enum { MOST_GROUPS_BYTES = 64 << 20 };

static bool read_contents(struct input *input, struct trace *trace, int rank, struct draft *draft, GError **error)
{
    const char *path = input->path;
    /* Neither format has a magic number, but Chakra's first lengths and tags are control characters. */
    if (!input_is_text(input))
        return chakra_read(input, trace, rank, draft, error);
    if (!trace->replicated)
        return bad_input(error, "%s is text, not a Chakra trace; a GOAL schedule is one file for all ranks", path);
    return goal_read(input, trace, draft, error);
}

static bool read_file(struct trace *trace, const char *path, int rank, struct draft *draft, GError **error)
{
    owned(input) input = input_open(path, error);
    if (!input || !check_not_foreign(input, error) ||
        !input_explain(input, read_contents(input, trace, rank, draft, error), error))
        return false;
    input_add_to_checksum(input, trace->checksum);
    return true;
}

static bool read_groups(struct trace *trace, const char *path, GError **error)
{
    g_autofree char *text = text_file_read(path, MOST_GROUPS_BYTES, error);
    if (!text)
        return false;
    g_checksum_update(trace->checksum, (const guchar *)text, -1);
    return process_groups_parse(trace->groups, path, text, error);
}

static bool has_steps(const struct trace *trace)
{
    for (int rank = 0; rank < trace->count; rank++)
        if (trace->programs[rank].count > 0)
            return true;
    return false;
}

struct trace *trace_new(const struct replay_options *options)
{
    struct trace *trace = g_new(struct trace, 1);
    *trace = (struct trace){*options, options->format, .groups = process_groups_new(),
                            .checksum = g_checksum_new(G_CHECKSUM_SHA256)};
    return trace;
}

struct trace *trace_read(const struct replay_options *options, GError **error)
{
    if (options->format == PYTORCH || options->format == MPI)
        return (options->format == MPI ? mpi_trace_read : pytorch_trace_read)(options, error);
    g_autoptr(GPtrArray) files = find_trace_files(options->path, error);
    if (!files)
        return NULL;
    owned(trace) trace = trace_new(options);
    trace->count = (int)files->len;
    trace->programs = g_new0(struct program, files->len);
    trace->replicated = files->len == 1;
    if (options->groups && !read_groups(trace, options->groups, error))
        return NULL;
    owned(draft) draft = draft_new(&trace->arena);
    for (guint rank = 0; rank < files->len; rank++)
        if (!read_file(trace, files->pdata[rank], (int)rank, draft, error))
            return NULL;
    if (!has_steps(trace)) {
        bad_input(error, "%s holds no operations; it may be truncated, so copy or record it again", options->path);
        return NULL;
    }
    return g_steal_pointer(&trace);
}

void trace_free(struct trace *trace)
{
    if (trace->recording)
        trace->recording->free(trace->recording);
    arena_clear(&trace->arena);
    g_free(trace->programs);
    g_free(trace->sources);
    process_groups_free(trace->groups);
    g_checksum_free(trace->checksum);
    g_free(trace);
}
