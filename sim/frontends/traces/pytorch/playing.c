#include "sim/frontends/traces/pytorch/playing.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

#include "sim/frontends/traces/actor.h"
#include "sim/frontends/traces/pytorch/transfers.h"
#include "sim/runtime/replicas.h"

/* Each round gives the host the lead that it had at the end of the last. */
enum { STEADY_ROUNDS = 8 };

enum profiler_state job_profiler(const struct profiled_job *job)
{
    const struct step_graph *graph = job_graph(job, 0);
    if (job->options->profiler != PROFILER_AUTO)
        return job->options->profiler;
    return graph->has_other_observer    ? PROFILER_RECORDING
           : graph->was_profiled_before ? PROFILER_STOPPED
                                        : PROFILER_ABSENT;
}

double recorded_seconds(const struct graph_node *node, enum profiler_state profiler)
{
    return node->gap + node->seconds - (profiler != PROFILER_RECORDING) * node->overhead.recording -
           (profiler == PROFILER_ABSENT) * node->overhead.attached;
}

double steady_step(const struct step_graph *graph, double *seconds)
{
    g_autofree double *whole = g_memdup2(seconds, graph->nodes.count * sizeof *seconds);
    struct step_ends ends = step_graph_ends(graph, seconds);
    for (int round = 0; round < STEADY_ROUNDS && ends.all > ends.host; round++) {
        memcpy(seconds, whole, graph->nodes.count * sizeof *seconds);
        step_graph_give_head_start(graph, seconds, ends.all - ends.host);
        ends = step_graph_ends(graph, seconds);
    }
    return ends.all;
}

static double gap_of(const struct profiled_job *profiled, const struct graph_node *node)
{
    return fmax(0, recorded_seconds(node, job_profiler(profiled)) - node->seconds);
}

static struct launch launch_of(const struct profiled_job *profiled, const struct graph_node *node,
                               const struct gpu *gpu)
{
    const struct parallelism *parallelism = profiled->parallelism;
    struct timed_kernel timed = retime_kernel(node, profiled->from, gpu);
    double fixed = fmin(timed.seconds, gpu->kernel_gap);
    if (node->is_of_shard && parallelism->is_sharded)
        timed.seconds = fixed + (timed.seconds - fixed) * parallelism->size / parallelism->new_size;
    double work = timed.seconds * profiled->pace * profiled->options->gpu_scale,
           seconds = gap_of(profiled, node) + work;
    return (struct launch){seconds,      .host_extra = -gpu->launch,       .power = 1,
                           CAUSE_KERNEL, seconds > 0 ? work / seconds : 0, timed.profile};
}

/* For all but the transfers that are simulated. */
static double seconds_of(const struct profiled_job *profiled, const struct graph_node *node, const struct gpu *gpu)
{
    if (node->kind == NODE_KERNEL)
        return launch_of(profiled, node, gpu).seconds;
    if (node->kind == NODE_HOST_COPY)
        return gap_of(profiled, node) + retime_copy(node, profiled->from, gpu);
    return recorded_seconds(node, job_profiler(profiled)) *
           (node->kind == NODE_HOST ? profiled->options->cpu_scale : 1);
}

request profiled_start_call(struct recording *recording, struct actor *actor, uint32_t step)
{
    struct profiled_job *profiled = (struct profiled_job *)recording;
    struct task *task = actor_task(actor, step);
    int source = actor->trace->sources[rank_id(task->rank) - actor->job->first];
    const struct step_graph *graph = job_graph(profiled, source);
    const struct graph_node *node = &graph->nodes.at[step];
    const struct gpu *gpu = rank_gpu(task->rank);
    if (is_simulated(profiled, graph, node))
        return issue_transfers(profiled, actor->job, task, graph, node);
    if (node->kind == NODE_KERNEL) {
        struct launch launch = launch_of(profiled, node, gpu);
        return issue_kernel(task, NULL, &launch);
    }
    double seconds = node->kind == NODE_HOST ? profiled->seconds[source][step] : seconds_of(profiled, node, gpu);
    return seconds > 0 ? issue_cpu_work(task, seconds, 0, node->kind == NODE_HOST ? CAUSE_CPU : CAUSE_SCRIPTED)
                       : NO_REQUEST;
}

static const struct part *gpu_part_of(const struct job *job, int rank)
{
    const struct cluster *cluster = runtime_cluster(job->runtime);
    const struct device *device = endpoint_device(cluster, runtime_place(job->runtime, job->first + rank));
    return device->kind == DEVICE_GPU ? device->part : NULL;
}

/* A figure that the user gave describes the GPU that they ask about, and not the one that ran. A GPU that is described
 * by no more than its roofline, as `ideal`'s is, stands for no real one. */
static void choose_recorded_gpu(struct profiled_job *profiled, const struct cluster *cluster)
{
    const struct part *stock = profiled->stock_gpu;
    profiled->from = NULL;
    if (!stock || profiled->options->compute == AS_RECORDED || profiled->first_gpu->gpu.tile_ramp == 0)
        return;
    profiled->recorded_gpu = *stock;
    profiled->from = &profiled->recorded_gpu.gpu;
    for (guint i = 0; i < cluster->parts->len; i++) {
        const struct part *part = cluster->parts->pdata[i];
        for (const struct field *field = gpu_fields; part->kind == PART_GPU && part->name == stock->name && field->name;
             field++)
            if (field->type == FIELD_QUANTITY && part_provenance(part, field)->origin != ORIGIN_GIVEN)
                adjustment_apply(&(struct adjustment){part->name, field, part_value(part, field)},
                                 &profiled->recorded_gpu);
    }
}

/* The slowest of n GPUs whose speeds are normally distributed, by Blom's approximation. */
static double slowest_of(int count, double spread)
{
    return 1 + spread * gsl_cdf_ugaussian_Qinv(0.625 / (count + 0.25));
}

static bool choose_sources(const struct profiled_job *profiled, struct trace *trace, const struct job *job,
                           GError **error)
{
    trace->sources = g_renew(int, trace->sources, job->count);
    for (int rank = 0; rank < job->count; rank++) {
        trace->sources[rank] = profiled->graphs->len > 1 ? parallelism_source(profiled->parallelism, rank) : 0;
        if (!gpu_part_of(job, rank))
            return bad_input(error, "a PyTorch trace needs a GPU for each rank, and rank %d has none", rank);
    }
    return true;
}

/* Ranks along the axis are alike if they play one file. Otherwise whole copies of the recorded job are. */
static bool fold(const struct profiled_job *profiled, const struct job *job, GError **error)
{
    const struct parallelism *parallelism = profiled->parallelism;
    bool is_uneven = job_graph(profiled, 0)->kept->has_uneven_splits && !parallelism_is_resized(parallelism);
    int width = profiled->graphs->len > 1 || parallelism->repeats_whole || is_uneven ? parallelism->size : 1;
    g_autofree int *replicas = g_new(int, job->count);
    for (int rank = 0; rank < job->count; rank++)
        replicas[rank] = parallelism_index(parallelism, rank) / width;
    return parallelism->new_size % width != 0 || replicas_fold(job->runtime, replicas, job->count, 1, error);
}

static void time_nodes(struct profiled_job *profiled, const struct job *job, int source, int rank)
{
    const struct step_graph *graph = job_graph(profiled, source);
    double *seconds = profiled->seconds[source] = g_new(double, graph->nodes.count);
    for (int i = 0; i < graph->nodes.count; i++) {
        const struct graph_node *node = &graph->nodes.at[i];
        seconds[i] = is_simulated(profiled, graph, node) ? estimate_transfers(profiled, job, rank, graph, node)
                                                         : seconds_of(profiled, node, &gpu_part_of(job, rank)->gpu);
    }
    steady_step(graph, seconds);
}

bool profiled_cast(struct recording *recording, struct trace *trace, const struct job *job, GError **error)
{
    struct profiled_job *profiled = (struct profiled_job *)recording;
    struct parallelism *parallelism = profiled->parallelism;
    if (profiled->options->communication == RECORDED && job->count != parallelism->world_size)
        return bad_input(error,
                         "communication=recorded holds only at the recorded size, gpus=%d; leave it out to have %d",
                         parallelism->world_size, job->count);
    if (!parallelism_resize(parallelism, profiled->graphs, job->count, error) ||
        !choose_sources(profiled, trace, job, error) || !fold(profiled, job, error))
        return false;
    profiled->first_gpu = gpu_part_of(job, 0);
    choose_recorded_gpu(profiled, runtime_cluster(job->runtime));
    double spread = parallelism->group || job_graph(profiled, 0)->has_backward ? profiled->options->gpu_spread : 0;
    profiled->pace = slowest_of(job->count, spread) / slowest_of(parallelism->world_size, spread);
    even_out_all_to_alls(profiled);
    for (int rank = 0; rank < job->count; rank++)
        if (!profiled->seconds[trace->sources[rank]])
            time_nodes(profiled, job, trace->sources[rank], rank);
    return true;
}
