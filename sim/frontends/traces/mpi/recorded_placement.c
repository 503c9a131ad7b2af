/* Where the ranks of an MPI program go, unless the user says. */
#include "sim/frontends/traces/mpi/mpi_recording.h"
#include "sim/frontends/traces/mpi_trace.h"

static bool is_round_robin(const struct mpi_log *log)
{
    for (int rank = 0; rank < log->ranks.count; rank++)
        if (log->ranks.at[rank].host != rank % log->remarks.hosts)
            return false;
    return log->remarks.hosts > 1 && log->remarks.hosts < log->ranks.count;
}

/* Nodes without GPUs, as many as were recorded or as the user gives, share the ranks evenly. */
static void suggest_placement(const struct mpi_log *log, enum memory buffer, struct settings *settings)
{
    const char *nodes = settings_peek(settings, "nodes");
    guint64 count = 0;
    int each = nodes && g_ascii_string_to_unsigned(nodes, 10, 1, G_MAXINT, &count, NULL)
                   ? (int)((log->ranks.count + count - 1) / count)
                   : most_on_a_host(log);
    g_autofree char *text = g_strdup_printf("%d", each);
    settings_suggest(settings, "ranks_per_node", text, false);
    if (buffer == HOST_MEMORY && !settings_peek(settings, "gpus") && !settings_peek(settings, "gpu"))
        settings_suggest(settings, "gpus_per_node", "0", false);
    if (is_round_robin(log))
        settings_suggest(settings, "placement", "spread", false);
}

bool mpi_trace_declare(const struct trace *trace, struct settings *settings, GError **error)
{
    const struct mpi_recording *mpi = (const struct mpi_recording *)trace->recording;
    if (trace->options.collectives_by_smpi && trace->options.algorithm)
        return bad_input(error, "collectives=smpi has its own algorithms; leave out algorithm=");
    if (mpi->log->remarks.hosts > 0)
        suggest_placement(mpi->log, trace->options.buffer, settings);
    return true;
}
