#include "sim/frontends/traces/mpi_trace.h"

#include <zlib.h>

#include "sim/frontends/traces/mpi/archive.h"
#include "sim/frontends/traces/mpi/archive_files.h"
#include "sim/frontends/traces/mpi/dry_run.h"
#include "sim/frontends/traces/mpi/mpi_recording.h"
#include "sim/frontends/traces/mpi/ti_files.h"
#include "sim/frontends/traces/mpi/ti_reader.h"
#include "sim/frontends/traces/mpi/void_receives.h"

bool mpi_trace_is_at(const char *path) { return path && (archive_is_at(path) || ti_is_at(path)); }

static void free_recording(struct recording *recording)
{
    struct mpi_recording *mpi = (struct mpi_recording *)recording;
    g_clear_pointer(&mpi->issuer, issuer_free);
    mpi_instances_clear(&mpi->instances);
    mpi_log_free(mpi->log);
    g_free(mpi);
}

static void add_to_checksum(GChecksum *checksum, const void *bytes, size_t count)
{
    g_autofree char *summary = g_strdup_printf("%zu %lu\n", count, crc32_z(0, bytes, count));
    g_checksum_update(checksum, (const guchar *)summary, -1);
}

/* Of what was read from the files, which is all that a result depends on. */
static void sum_log(const struct mpi_log *log, GChecksum *checksum)
{
    for (const struct mpi_rank *rank = log->ranks.at; rank < log->ranks.at + log->ranks.count; rank++) {
        add_to_checksum(checksum, rank->calls.at, rank->calls.count * sizeof *rank->calls.at);
        add_to_checksum(checksum, &rank->host, sizeof rank->host);
    }
    add_to_checksum(checksum, log->communicators.at, log->communicators.count * sizeof *log->communicators.at);
    add_to_checksum(checksum, log->members.at, log->members.count * sizeof *log->members.at);
    add_to_checksum(checksum, log->counts.at, log->counts.count * sizeof *log->counts.at);
    add_to_checksum(checksum, &log->remarks.longest_span, sizeof log->remarks.longest_span);
}

static bool append_step(struct draft *draft, uint32_t call, int action, int line, GError **error)
{
    uint32_t number = draft->steps.count;
    struct step step = {action, .call = call, .line = line, .stream = NO_STREAM, .kind = STEP_CALL};
    return draft_add_step(draft, &step, error) &&
           (number == 0 || draft_add_dependency(draft, number - 1, number, false, error));
}

static bool write_program(const struct mpi_rank *rank, struct draft *draft, struct program *program, GError **error)
{
    const struct mpi_call *calls = rank->calls.at;
    g_autofree uint32_t *chain = chain_by_due(rank);
    for (int i = 0; i < rank->calls.count; i++) {
        bool waits = calls[i].kind == CALL_WAIT;
        for (uint32_t due = waits ? chain[i] : NO_CALL; due != NO_CALL; due = chain[due])
            if (!(calls[due].flags & POOLED) && !append_step(draft, due, AWAIT_CALL, calls[i].line, error))
                return false;
        if ((!waits || calls[i].amount > 0) && !append_step(draft, i, MAKE_CALL, calls[i].line, error))
            return false;
    }
    program->file = rank->file;
    return draft_finish(draft, program, "line", error);
}

static bool write_programs(const struct mpi_log *log, struct trace *trace, GError **error)
{
    trace->count = log->ranks.count;
    trace->programs = g_new0(struct program, trace->count);
    owned(draft) draft = draft_new(&trace->arena);
    for (int rank = 0; rank < trace->count; rank++)
        if (!write_program(&log->ranks.at[rank], draft, &trace->programs[rank], error))
            return false;
    return draft->steps_left < MAX_STEPS ||
           bad_input(error, "%s holds no MPI call or computation; record it again", trace->options.path);
}

struct trace *mpi_trace_read(const struct replay_options *options, GError **error)
{
    struct mpi_recording *mpi = g_new(struct mpi_recording, 1);
    *mpi = (struct mpi_recording){{mpi_start_call, mpi_give_account, free_recording}, mpi_log_new()};
    owned(trace) trace = trace_new(options);
    trace->recording = &mpi->recording;
    struct mpi_log *log = mpi->log;
    if (!(archive_is_at(options->path) ? archive_read : ti_read)(options->path, log, error))
        return NULL;
    sum_log(log, trace->checksum);
    bool is_whole = find_void_receives(log, error) && mpi_instances_find(&mpi->instances, log, error) &&
                    dry_run(log, &mpi->instances, error) && write_programs(log, trace, error);
    return is_whole ? g_steal_pointer(&trace) : NULL;
}
