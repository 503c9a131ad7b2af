#include "sim/frontends/traces/replay.h"

#include "models/cluster/route_failure.h"
#include "sim/frontends/traces/mpi_trace.h"
#include "sim/frontends/traces/player.h"
#include "sim/frontends/traces/pytorch_trace.h"

struct replay {
    struct workload workload;
    struct trace *trace; /* NULL without trace=, as for --help */
    struct player *player;
    const struct cluster *cluster;
};

static bool declare(struct workload *workload, struct settings *settings, GError **error)
{
    struct replay *replay = (struct replay *)workload;
    struct replay_options options;
    if (!replay_options_take(settings, &options, error))
        return false;
    if (!options.path)
        return true;
    const struct trace *trace = replay->trace = trace_read(&options, error);
    if (!trace || (trace->format == MPI && !mpi_trace_declare(trace, settings, error)))
        return false;
    workload->checksum = g_intern_string(g_checksum_get_string(trace->checksum));
    if (trace->format == PYTORCH)
        return pytorch_trace_declare(trace, settings, error);
    if (trace_fixes_ranks(trace)) {
        g_autofree char *count = g_strdup_printf("%d", trace->count);
        settings_suggest(settings, "gpus", count, true);
        workload->ranks = trace->count;
    }
    return true;
}

static bool start(struct workload *workload, const struct job *job, GError **error)
{
    struct replay *replay = (struct replay *)workload;
    if (!replay->trace)
        return bad_input(error, "replay needs trace=FILE, a trace of PyTorch, MPI or Chakra, or a GOAL schedule");
    if (trace_fixes_ranks(replay->trace) && job->count != replay->trace->count)
        return bad_input(error, "%s has %d ranks, but the job has %d; leave out gpus=, or give nodes= in its place",
                         replay->trace->options.path, replay->trace->count, job->count);
    replay->cluster = runtime_cluster(job->runtime);
    replay->player = player_new(replay->trace, job, error);
    return replay->player;
}

static bool report(struct workload *workload, struct result *result, GError **error)
{
    const struct replay *replay = (struct replay *)workload;
    const struct recording *recording = replay->trace->recording;
    if (recording && recording->report)
        recording->report(recording, result);
    return cluster_check_routes(replay->cluster, error);
}

static void explain(struct workload *workload, GError **error)
{
    const struct replay *replay = (struct replay *)workload;
    if (replay->player && cluster_check_routes(replay->cluster, error))
        player_explain(replay->player, error);
}

static void free_replay(struct workload *workload)
{
    struct replay *replay = (struct replay *)workload;
    g_clear_pointer(&replay->player, player_free);
    g_clear_pointer(&replay->trace, trace_free);
    g_free(replay);
}

struct workload *replay_open(void)
{
    struct replay *replay = g_new0(struct replay, 1);
    replay->workload = (struct workload){
        .name = g_intern_static_string("replay"),
        .summary = g_intern_static_string("a recorded PyTorch or MPI job, a Chakra trace or a GOAL schedule"),
        .checksum = g_intern_static_string(""),
        .measured = {{g_intern_static_string("step_s"), g_intern_static_string("time")},
                     {g_intern_static_string("time_s"), g_intern_static_string("time")}},
        .declare = declare,
        .start = start,
        .report = report,
        .explain = explain,
        .free = free_replay,
    };
    return &replay->workload;
}
