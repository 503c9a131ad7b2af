#include "sim/frontends/traces/pytorch/preface.h"

#include <math.h>

#include "sim/frontends/traces/pytorch/transfers.h"

#define TIME(seconds) (quantity_text(seconds, DURATION).text)

/* Of a step's time: less is not worth a sentence. */
#define NOTABLE 0.01

/* Widths as in doubts.h, for each share of the critical path. docs/pytorch.md says how they hold.
 */
static const struct stated_doubt of_host = {0.15, 0.12}, of_kernels = {0.02, 0.035};

/* Assumed: only two GPUs of one family have been compared. It counts in proportion to how much re-timing changed. */
static const struct stated_doubt of_retiming = {0.25, 0.4};

/* Means over the files. */
struct tally {
    double recorded, replayed;
    double steady[PROFILER_AUTO]; /* by the profiler's state, with all else as recorded */
    double kernels, retimed, by_shape;
    double simulated, unstated, idle, gradients;
    unsigned precisions; /* a bit for each that some product has */
};

/* The match leaves out the idle time that nothing explains, and gives the host the head start that it had. */
static double replay_as_recorded(const struct step_graph *graph, double *seconds)
{
    for (int i = 0; i < graph->nodes.count; i++)
        seconds[i] =
            graph->nodes.at[i].kind == NODE_IDLE ? 0 : recorded_seconds(&graph->nodes.at[i], PROFILER_RECORDING);
    step_graph_give_head_start(graph, seconds, graph->step.start - graph->step.host_start);
    return step_graph_ends(graph, seconds).all;
}

static void add_node(const struct profiled_job *job, const struct step_graph *graph, const struct graph_node *node,
                     struct tally *tally)
{
    double share = 1.0 / job->graphs->len;
    if (node->kind == NODE_KERNEL) {
        struct timed_kernel timed = retime_kernel(node, job->from, &job->first_gpu->gpu);
        double alone = retime_kernel(node, job->from, job->from ? job->from : &job->first_gpu->gpu).seconds;
        tally->kernels += share * alone;
        tally->precisions |= 1U << timed.precision;
        tally->retimed += share * timed.seconds;
        tally->by_shape += share * alone * timed.by_shape;
    } else if (is_simulated(job, graph, node)) {
        tally->simulated += share * node->seconds;
        tally->gradients += share * node->bytes;
    } else {
        tally->unstated += share * node->seconds * (node->kind == NODE_TRANSFER);
        tally->idle += share * node->seconds * (node->kind == NODE_IDLE);
    }
}

static struct tally tally_of(const struct profiled_job *job)
{
    struct tally tally = {0};
    for (guint g = 0; g < job->graphs->len; g++) {
        const struct step_graph *graph = job_graph(job, (int)g);
        g_autofree double *seconds = g_new(double, graph->nodes.count);
        tally.recorded += graph->step.seconds / job->graphs->len;
        tally.replayed += replay_as_recorded(graph, seconds) / job->graphs->len;
        for (int state = 0; state < PROFILER_AUTO; state++) {
            for (int i = 0; i < graph->nodes.count; i++)
                seconds[i] = recorded_seconds(&graph->nodes.at[i], state);
            tally.steady[state] += steady_step(graph, seconds) / job->graphs->len;
        }
        for (int i = 0; i < graph->nodes.count; i++)
            add_node(job, graph, &graph->nodes.at[i], &tally);
    }
    return tally;
}

static void describe_match(const struct recorded_step *step, const struct tally *tally, GString *text)
{
    if (step->bounds == WHOLE_TRACE)
        g_string_append(text, "The trace marks no steps, so all of it is taken as one. It");
    else
        g_string_append_printf(text, "Step %d%s", step->number,
                               step->bounds == BY_ACCUMULATION      ? ", with the micro-batches before it,"
                               : step->bounds == BETWEEN_OPTIMIZERS ? ", from one Optimizer.step to the next,"
                                                                    : "");
    g_string_append_printf(text, " took %s in the recording, and takes %s when replayed as recorded (%+.1f %%).",
                           TIME(tally->recorded), TIME(tally->replayed),
                           tally->recorded > 0 ? round(1000 * (tally->replayed / tally->recorded - 1)) / 10 + 0 : 0);
    if (step->alike > 1)
        g_string_append_printf(text, " The %d steps like it took from %s to %s.", step->alike, TIME(step->shortest),
                               TIME(step->longest));
    if (tally->idle > NOTABLE * tally->recorded)
        g_string_append_printf(text,
                               " The GPU also waited %s for work that the trace does not show, as where events were "
                               "dropped; the prediction keeps those waits as recorded.",
                               TIME(tally->idle));
}

static void describe_profiler(const struct profiled_job *job, const struct tally *tally, GString *text)
{
    enum profiler_state state = job_profiler(job);
    const double *steady = tally->steady;
    bool is_chosen = job->options->profiler == PROFILER_AUTO;
    if (state == PROFILER_RECORDING && is_chosen)
        g_string_append_printf(
            text,
            " Something beside the profiler, such as an ExecutionTraceObserver, slowed every operator. "
            "Its cost is too large to take out reliably, so the host's times stay as recorded. "
            "Without both, the step might take as little as %s (profiler=absent); record it "
            "with the profiler alone.",
            TIME(steady[PROFILER_ABSENT]));
    else if (state == PROFILER_RECORDING)
        g_string_append(text, " The profiler's cost is left in.");
    else
        g_string_append_printf(text, " Without the profiler's cost it takes %s.", TIME(steady[state]));
    if (state == PROFILER_STOPPED && steady[PROFILER_ABSENT] < (1 - NOTABLE) * steady[state])
        g_string_append_printf(
            text, " %s, which slows its host for good; one that never was would take %s (profiler=absent).",
            is_chosen ? "The process had been profiled before" : "That is in a process that has been profiled",
            TIME(steady[PROFILER_ABSENT]));
}

static bool is_retimed(const struct profiled_job *job, const struct tally *tally)
{
    return job->from && (job->first_gpu->name != job->stock_gpu->name || fabs(tally->retimed - tally->kernels) > 1e-9);
}

static void describe_kernels(const struct profiled_job *job, const struct tally *tally, GString *text)
{
    const char *gpu_name = job_graph(job, 0)->gpu_name;
    if (is_retimed(job, tally) && tally->kernels > 0)
        g_string_append_printf(
            text,
            "\nKernels that took %s on %s take %s on this %s. Of their time, %.0f %% was re-timed from "
            "their shapes and %.0f %% from their class alone. The host is taken to be as fast as the "
            "recorded one.",
            TIME(tally->kernels), job->stock_gpu->name, TIME(tally->retimed), job->first_gpu->name,
            100 * tally->by_shape / tally->kernels, 100 - 100 * tally->by_shape / tally->kernels);
    else if (!job->stock_gpu && job->options->compute != AS_RECORDED)
        g_string_append_printf(text,
                               "\nKernels keep their recorded times on any platform, as %s%s%s; recorded_gpu= can name "
                               "one like it.",
                               *gpu_name ? "'" : "the trace does not name its GPU", gpu_name,
                               *gpu_name ? "' is no known GPU" : "");
    else if (!job->from)
        g_string_append(text, "\nKernels keep their recorded times.");
}

static void describe_size(const struct profiled_job *job, const struct tally *tally, GString *text)
{
    const struct parallelism *parallelism = job->parallelism;
    const struct recorded_group *group = parallelism->group;
    if (group)
        g_string_append_printf(
            text, "\nThe data-parallel group '%s' goes from %d ranks to %d, each with the recorded batch%s.",
            *group->purpose ? group->purpose : group->name, parallelism->size, parallelism->new_size,
            parallelism->is_sharded ? "; the shards and the work on them change in proportion" : "");
    else if (tally->gradients > 0)
        g_string_append_printf(
            text,
            "\nOne copy of the model was recorded. Here %d copies all-reduce %s of gradients a step, "
            "in DistributedDataParallel's buckets.",
            parallelism->new_size, quantity_text(tally->gradients, BYTES).text);
    else
        g_string_append_printf(text, "\nThe recorded job has no backward pass, so its %d copies do not communicate.",
                               parallelism->new_size);
    if (job->pace > 1)
        g_string_append_printf(
            text, " The slowest of so many GPUs sets the pace, which makes kernels %.1f %% longer (gpu_spread).",
            100 * (job->pace - 1));
}

static void add_notes(const struct profiled_job *job, const struct tally *tally, struct result *result)
{
    const struct step_graph *first = job_graph(job, 0);
    if ((int)job->graphs->len < first->world_size)
        result_note(result, "Not every rank has a file, so the trace of rank %d stands for all %d%s.", first->rank,
                    first->world_size,
                    first->kept->has_uneven_splits ? ", and each splits its all-to-alls as that did" : "");
    for (int precision = 0; precision < PRECISION_COUNT; precision++)
        if (tally->precisions >> precision & 1 && is_retimed(job, tally) && job->first_gpu->gpu.peak[precision] == 0)
            result_note(result, "The GPU has no %s, so that work ran in %s.", precision_names[precision],
                        precision_names[gpu_runs_as(&job->first_gpu->gpu, precision)]);
    if (job->options->communication == RECORDED)
        result_note(result, "Transfers take their recorded times, so the network has no bearing on this result.");
    else if (tally->unstated > 0)
        result_note(result,
                    "The trace does not give the size and group of transfers that took %s, so they take that time on "
                    "any network; " HOW_TO_RECORD_TRANSFERS ".",
                    TIME(tally->unstated));
    if (is_retimed(job, tally) || job->parallelism->new_size < job->parallelism->size)
        result_note(result, "A trace does not show whether the job fits in the memory of other or fewer GPUs.");
}

void give_preface(const struct recording *recording, const struct trace *trace G_GNUC_UNUSED, struct result *result)
{
    const struct profiled_job *job = (const struct profiled_job *)recording;
    struct tally tally = tally_of(job);
    g_autoptr(GString) text = g_string_new(NULL);
    describe_match(&job_graph(job, 0)->step, &tally, text);
    describe_profiler(job, &tally, text);
    if (tally.simulated > NOTABLE * tally.recorded)
        g_string_append_printf(text, " Its transfers took %s, with their waits for other ranks, and are now simulated.",
                               TIME(tally.simulated));
    /* Sweeps and searches show only the notes. */
    result_note(result, "%s", text->str);
    describe_kernels(job, &tally, text);
    if (parallelism_is_resized(job->parallelism))
        describe_size(job, &tally, text);
    result->preface = g_intern_string(text->str);
    result->is_retimed = is_retimed(job, &tally);
    add_notes(job, &tally, result);

    result_add_metric(result, "recorded_step", DURATION, tally.recorded);
    result_add_metric(result, "replayed_as_recorded", DURATION, tally.replayed);
    result_add_metric(result, job->from ? "kernels_alone" : "recorded_kernels", DURATION, tally.retimed);
    result_add_metric(result, "recorded_transfers", DURATION, tally.unstated);
    result_add_metric(result, "replaced_transfers", DURATION, tally.simulated);
    int batches = job->parallelism->new_size * job->parallelism->batches_a_place;
    struct metric work = {g_intern_static_string("work"), NUMBER,
                          g_intern_static_string(batches > 1 ? "batches" : "batch"), .value = batches};
    g_array_append_val(result->metrics, work);
}

void state_doubt(const struct recording *recording, struct result *result)
{
    const struct profiled_job *job = (const struct profiled_job *)recording;
    struct tally tally = tally_of(job);
    double seconds = fmax(result->seconds, G_MINDOUBLE);
    double host = result->critical_path[CAUSE_CPU] / seconds, kernels = result->critical_path[CAUSE_KERNEL] / seconds;
    double retimed =
        tally.kernels > 0 && tally.retimed > 0 ? kernels * fmin(1, fabs(log2(tally.retimed / tally.kernels))) : 0;
    struct stated_doubt *doubt = &result->stated_doubt;
    doubt->faster = host * of_host.faster + hypot(kernels * of_kernels.faster, retimed * of_retiming.faster);
    doubt->slower = host * of_host.slower + hypot(kernels * of_kernels.slower, retimed * of_retiming.slower);
    if (job->options->profiler == PROFILER_AUTO && tally.steady[PROFILER_ABSENT] > 0)
        doubt->faster =
            fmax(doubt->faster, host * log(tally.steady[job_profiler(job)] / tally.steady[PROFILER_ABSENT]));
}
