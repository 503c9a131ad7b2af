#include "sim/frontends/traces/trace.h"

#include "models/base/text_file.h"
#include "sim/frontends/traces/chakra.h"
#include "sim/frontends/traces/files.h"
#include "sim/frontends/traces/goal.h"

enum { SNIFFED_BYTES = 256, MOST_GROUPS_BYTES = 64 << 20 };

/* Neither format has a magic number, but Chakra's first lengths and tags are control characters. */
static bool is_text(const struct input *input)
{
    for (const guint8 *byte = input->next; byte < input->end && byte < input->next + SNIFFED_BYTES; byte++)
        if (*byte < ' ' && !g_ascii_isspace(*byte))
            return false;
    return true;
}

static bool read_contents(struct input *input, struct trace *trace, int rank, struct draft *draft, GError **error)
{
    const char *path = input->path;
    if (!is_text(input))
        return chakra_read(input, trace, rank, draft, error);
    if (input_peek(input) == '{' || input_peek(input) == '[')
        return bad_input(error, "%s is JSON; turn a PyTorch trace into a Chakra one with chakra_converter", path);
    if (!trace->replicated)
        return bad_input(error, "%s is text, not a Chakra trace; a GOAL schedule is one file for all ranks", path);
    return goal_read(input, trace, draft, error);
}

/* A file enters the checksum by its length and CRC, since hashing gigabytes would take as long as reading them. */
static bool read_file(struct trace *trace, const char *path, int rank, struct draft *draft, GError **error)
{
    owned(input) input = input_open(path, error);
    if (!input || !input_explain(input, read_contents(input, trace, rank, draft, error), error))
        return false;
    g_autofree char *summary = g_strdup_printf("%zu %lu\n", input->bytes, input->crc);
    g_checksum_update(trace->checksum, (const guchar *)summary, -1);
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

struct trace *trace_read(const struct replay_options *options, GError **error)
{
    g_autoptr(GPtrArray) files = find_trace_files(options->path, error);
    if (!files)
        return NULL;
    owned(trace) trace = g_new(struct trace, 1);
    *trace = (struct trace){.options = *options,
                            .count = (int)files->len,
                            .programs = g_new0(struct program, files->len),
                            .replicated = files->len == 1,
                            .groups = process_groups_new(),
                            .checksum = g_checksum_new(G_CHECKSUM_SHA256)};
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
    process_groups_free(trace->groups);
    g_checksum_free(trace->checksum);
    g_free(trace);
}
