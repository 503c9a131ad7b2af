#include "sim/frontends/traces/pytorch_trace.h"

#include "models/parts/gpu_names.h"
#include "sim/frontends/traces/files.h"
#include "sim/frontends/traces/numbered_key.h"
#include "sim/frontends/traces/pytorch/playing.h"
#include "sim/frontends/traces/pytorch/preface.h"
#include "sim/frontends/traces/pytorch/rank_files.h"
#include "sim/frontends/traces/pytorch/transfers.h"

/* A Chakra trace is made from the profiler's, and often lies beside it. */
bool pytorch_trace_is_at(const char *path)
{
    if (!path)
        return false;
    g_autoptr(GPtrArray) others = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? NULL : find_trace_files(path, NULL);
    g_autoptr(GPtrArray) files = others ? NULL : find_rank_files(path);
    return files && files->len > 0;
}

static void free_job(struct recording *recording)
{
    struct profiled_job *job = (struct profiled_job *)recording;
    for (guint i = 0; i < job->graphs->len; i++)
        g_free(job->seconds[i]);
    g_free(job->seconds);
    g_clear_pointer(&job->parallelism, parallelism_free);
    g_clear_pointer(&job->stock, platform_free);
    g_hash_table_unref(job->groups);
    g_ptr_array_unref(job->graphs);
    g_free(job);
}

static bool find_gpu(struct profiled_job *job, GError **error)
{
    owned(settings) defaults = settings_new();
    if (!(job->stock = platform_load(defaults, error)))
        return false;
    const GPtrArray *parts = job->stock->cluster->parts;
    const char *named = job->options->recorded_gpu;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    job->stock_gpu = named ? NULL : gpu_of_product(parts, job_graph(job, 0)->gpu_name);
    for (guint i = 0; named && i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        if (part->kind == PART_GPU)
            g_ptr_array_add(known, (char *)part->name);
        if (part->kind == PART_GPU && g_ascii_strcasecmp(part->name, named) == 0)
            job->stock_gpu = part;
    }
    return !named || job->stock_gpu || unknown_name(error, "recorded_gpu", named, known);
}

/* The graph has all the order that there is, so no step needs a stream. */
static bool make_program(const struct step_graph *graph, struct draft *draft, struct program *program, GError **error)
{
    program->file = graph->path;
    for (int i = 0; i < graph->nodes.count; i++)
        if (!draft_add_step(draft, &(struct step){.stream = NO_STREAM, .kind = STEP_CALL}, error))
            return false;
    for (int i = 0; i < graph->needs.count; i++)
        if (!draft_add_dependency(draft, graph->needs.at[i].before, graph->needs.at[i].after, false, error))
            return false;
    return draft_finish(draft, program, "event", error);
}

struct trace *pytorch_trace_read(const struct replay_options *options, GError **error)
{
    owned(trace) trace = trace_new(options);
    GPtrArray *graphs = read_rank_files(options->path, options->step, trace->checksum, error);
    if (!graphs)
        return NULL;
    struct profiled_job *job = g_new(struct profiled_job, 1);
    *job = (struct profiled_job){{profiled_start_call, give_preface, free_job, profiled_cast, state_doubt},
                                 &trace->options,
                                 graphs,
                                 .seconds = g_new0(double *, graphs->len),
                                 .groups = numbered_table_new(NULL)};
    trace->recording = &job->recording;
    trace->count = (int)graphs->len;
    trace->programs = g_new0(struct program, graphs->len);
    if ((options->communication == SIMULATED && !check_transfers(graphs, error)) || !find_gpu(job, error) ||
        !(job->parallelism = parallelism_find(graphs, options->data_parallel, error)))
        return NULL;
    owned(draft) draft = draft_new(&trace->arena);
    for (int i = 0; i < trace->count; i++)
        if (!make_program(job_graph(job, i), draft, &trace->programs[i], error))
            return NULL;
    return g_steal_pointer(&trace);
}

/* A platform that the user names keeps its own GPU. */
bool pytorch_trace_declare(const struct trace *trace, struct settings *settings, GError **error)
{
    const struct profiled_job *job = (const struct profiled_job *)trace->recording;
    const struct step_graph *graph = job_graph(job, 0);
    g_autofree char *count = g_strdup_printf("%d", graph->world_size);
    if (!settings_peek(settings, "nodes") && !settings_peek(settings, "dims"))
        settings_suggest(settings, "gpus", count, false);
    const char *platform = settings_peek(settings, "platform"), *gpu = settings_peek(settings, "gpu");
    if (job->stock_gpu && (!platform || g_str_equal(platform, "generic")))
        settings_suggest(settings, "gpu", job->stock_gpu->name, false);
    return job->stock_gpu || !gpu || trace->options.compute == AS_RECORDED ||
           bad_input(error,
                     "%s %s%s%s, so its kernels cannot be timed on %s; name the nearest of `rackcast list` as "
                     "recorded_gpu=, or give compute=recorded",
                     graph->path, *graph->gpu_name ? "was recorded on '" : "does not name its GPU", graph->gpu_name,
                     *graph->gpu_name ? "', which is no known GPU" : "", gpu);
}
