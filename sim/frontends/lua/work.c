#include "sim/frontends/lua/work.h"

#define WORK_OPTIONS                                                                                                \
    OPTION(struct work, precision, OPTION_CHOICE, .choices = precision_names),                                      \
        OPTION(struct work, efficiency, OPTION_QUANTITY, FRACTION),                                                 \
        OPTION(struct work, count, OPTION_QUANTITY, NUMBER), OPTION(struct work, power, OPTION_QUANTITY, FRACTION), \
        OPTION(struct work, host, OPTION_QUANTITY, DURATION)

const struct option kernel_options[] = {
    OPTION(struct work, flops, OPTION_QUANTITY, NUMBER),
    OPTION(struct work, bytes, OPTION_QUANTITY, BYTES),
    OPTION(struct work, time, OPTION_QUANTITY, DURATION),
    WORK_OPTIONS,
    {0},
};

const struct option gemm_options[] = {
    OPTION(struct work, m, OPTION_QUANTITY, NUMBER),
    OPTION(struct work, n, OPTION_QUANTITY, NUMBER),
    OPTION(struct work, k, OPTION_QUANTITY, NUMBER),
    OPTION(struct work, batch, OPTION_QUANTITY, NUMBER),
    WORK_OPTIONS,
    {0},
};

struct work read_work(lua_State *state, int index, const struct option *options)
{
    bool is_product = options == gemm_options;
    struct work work = {
        .efficiency = 1, .count = 1, .power = 1, .cores = 1, .batch = 1, .precision = is_product ? BF16 : FP32};
    if (lua_type(state, index) == LUA_TTABLE || is_product)
        read_options(state, index, options, &work);
    else
        work.time = check_quantity(state, index, DURATION, "the time");
    if (work.efficiency < 1e-6 || (work.efficiency > 1 && !is_product) || work.power > 1)
        raise_message(state, "efficiency must be above 0, and neither it nor power above 1");
    if (is_product && fmin(fmin(work.m, work.n), fmin(work.k, work.batch)) <= 0)
        raise_message(state, "a gemm needs m, n and k above 0");
    return work;
}

/* By the time of `report`, the runtime has handed its result over. */
static struct result *result_of(lua_State *state, const struct rank *rank)
{
    return script_of(state)->result ? script_of(state)->result : runtime_result(rank_runtime(rank));
}

const struct gpu *check_gpu(lua_State *state, const struct rank *rank, const struct work *work)
{
    const struct gpu *gpu = rank_gpu(rank);
    if (!gpu)
        raise_message(state, "this needs a GPU, and node %d has none; CPU work is rank:compute", rank_place(rank).node);
    if (work->flops > 0 && gpu_peak(gpu, work->precision) == 0)
        raise_message(state, "the GPU has no %s rate; give its part one", precision_names[work->precision]);
    if ((work->flops > 0 || work->m > 0) && gpu->peak[work->precision] == 0)
        result_note(result_of(state, rank), "The GPU has no %s, so that work ran in %s.",
                    precision_names[work->precision], precision_names[gpu_runs_as(gpu, work->precision)]);
    return gpu;
}

struct launch launch_of_work(lua_State *state, const struct rank *rank, const struct work *work)
{
    const struct gpu *gpu = check_gpu(state, rank, work);
    struct launch launch = {work->time, work->count, work->host, work->power, CAUSE_KERNEL};
    if (work->m > 0) {
        double at_peak = 2 * work->m * work->n * work->k * work->batch / gpu_peak(gpu, work->precision);
        launch.seconds = fmax(at_peak, gpu_gemm_time(gpu, work->m, work->n, work->k, work->batch, work->precision) /
                                           work->efficiency);
        launch.host_extra += gpu->gemm_launch;
        launch.modelled = 1;
        launch.profile = gpu_gemm_profile(gpu, work->m, work->n, work->k, work->batch, work->precision);
    } else {
        struct kernel kernel = {work->flops, work->bytes, work->precision, work->efficiency};
        double modelled = gpu_kernel_time(gpu, &kernel);
        launch.seconds += modelled;
        launch.modelled = modelled > 0 ? modelled / launch.seconds : 0;
        launch.profile = gpu_kernel_profile(gpu, &kernel);
    }
    result_of(state, rank)->models_kernels |= launch.modelled > 0;
    launch.seconds *= work->count;
    return launch;
}

const struct rank *asking_rank(lua_State *state)
{
    const struct job *job = script_of(state)->job;
    const struct task *task = fiber_of(state)->task;
    return task ? task->rank : runtime_rank(job->runtime, job->first);
}
