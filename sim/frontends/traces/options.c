#include "sim/frontends/traces/options.h"

#include <math.h>

#include "models/collectives/methods.h"
#include "sim/frontends/traces/mpi_trace.h"
#include "sim/frontends/traces/pytorch_trace.h"

/* Past this, the recorded times of a trace could add up to infinity. */
#define LARGEST_FIGURE 1e18

#define MOST_SPREAD 0.2
#define MOST_FITTED_SCALE 10.0

static const char *const compute_names[] = {"recorded", "roofline", NULL};
static const char *const retiming_names[] = {"retimed", "recorded", NULL};
static const char *const profiler_names[] = {"recording", "stopped", "absent", "auto", NULL};
static const char *const collectives_names[] = {"fastest", "smpi", NULL};
static const char *const communication_names[] = {"simulated", "recorded", NULL};
static const char *const overlap_names[] = {"traced", "after_kernels", "none", NULL};

/* Declares every parameter even after a fault, and keeps the first fault. */
struct taker {
    struct settings *settings;
    GError *error;
};

static void keep(struct taker *taker, const char *name, GError *error)
{
    if (name)
        g_prefix_error(&error, "%s: ", name);
    if (taker->error)
        g_clear_error(&error);
    else
        taker->error = error;
}

static int take_choice(struct taker *taker, const char *name, const char *const *choices, int fallback,
                       const char *help)
{
    g_autofree char *listed = g_strjoinv(" ", (char **)choices);
    struct parameter parameter = {name, help, g_intern_string(listed), choices[fallback], .scope = SCOPE_SCENARIO};
    GError *error = NULL;
    if (settings_declare(taker->settings, &parameter, &error))
        return choose(name, parameter.value, choices, NULL);
    keep(taker, NULL, error);
    return fallback;
}

/* NAN if it is not given and has no fallback. */
static double take_declared(struct taker *taker, struct parameter parameter, enum dimension dimension)
{
    double value = NAN;
    GError *error = NULL;
    settings_declare(taker->settings, &parameter, NULL);
    const char *text = parameter.value;
    if (text && quantity_parse(text, dimension, &value, &error) && value > LARGEST_FIGURE)
        bad_input(&error, "%s is more than the limit of %g", text, LARGEST_FIGURE);
    keep(taker, parameter.name, error);
    return value;
}

static double take_quantity(struct taker *taker, const char *name, enum dimension dimension, const char *fallback,
                            const char *help)
{
    return take_declared(taker, (struct parameter){name, help, .fallback = fallback, .scope = SCOPE_SCENARIO},
                         dimension);
}

/* A factor on recorded times, which measured runs may move by about `width` in the logarithm. */
static double take_scale(struct taker *taker, const char *name, double width, const char *help)
{
    struct fit_range fit = {width, 1 / MOST_FITTED_SCALE, MOST_FITTED_SCALE, NUMBER};
    return take_declared(taker, (struct parameter){name, help, .fallback = "1", .scope = SCOPE_SCENARIO, .fit = fit},
                         NUMBER);
}

static void take_gpu_options(struct taker *taker, struct replay_options *options)
{
    options->gpu_scale = take_scale(taker, "gpu_scale", 0.1, "multiplies the recorded times of kernels");
    options->communication = take_choice(taker, "communication", communication_names, SIMULATED,
                                         "recorded: transfers take the time that they took");
}

/* And those of GOAL. */
static void take_chakra_options(struct taker *taker, struct replay_options *options)
{
    options->compute = take_choice(taker, "compute", compute_names, AS_RECORDED,
                                   "roofline: time kernels from their num_ops and tensor_size");
    options->precision = take_choice(taker, "precision", precision_names, BF16, "of the roofline");
    options->overlap = take_choice(taker, "overlap", overlap_names, AS_TRACED,
                                   "a collective may also wait for the kernel before it, or hold back the next too");
    options->groups = settings_take(taker->settings, SCOPE_SCENARIO, "groups", NULL,
                                    "a JSON file that lists the ranks of each process group");
    const char *grid = settings_take(taker->settings, SCOPE_SCENARIO, "rank_grid", NULL,
                                     "the sides of the grid that involved_dim refers to, as in 8x4");
    options->time_unit = take_quantity(taker, "time_unit", DURATION, "1ns", "of GOAL's calc");
    GError *error = NULL;
    if (grid && !shape_parse(grid, &options->rank_grid, &error))
        keep(taker, "rank_grid", error);
}

static void take_message_options(struct taker *taker, struct replay_options *options)
{
    options->buffer = take_choice(taker, "buffer", memory_names, options->format == MPI ? HOST_MEMORY : GPU_MEMORY,
                                  "where the data of transfers lies");
    options->eager_limit = take_quantity(taker, "eager_limit", BYTES, options->format == MPI ? NULL : "65535",
                                         "larger sends wait for their receive; for MPI, the NIC's unless given");
}

static void take_pytorch_options(struct taker *taker, struct replay_options *options)
{
    if (options->format == PYTORCH)
        options->compute = take_choice(taker, "compute", retiming_names, 0, "recorded: kernels take as long on any GPU")
                               ? AS_RECORDED
                               : RETIMED;
    options->profiler = take_choice(taker, "profiler", profiler_names, PROFILER_AUTO,
                                    "how much of the cost of PyTorch's profiler the step is to have");
    const char *step = settings_take(taker->settings, SCOPE_SCENARIO, "step", NULL,
                                     "the ProfilerStep to replay; by default the one of median length");
    guint64 number = 0;
    GError *error = NULL;
    if (step && !g_ascii_string_to_unsigned(step, 10, 0, G_MAXINT, &number, NULL))
        bad_input(&error, "give a step's number, such as 3, and not '%.40s'", step);
    keep(taker, "step", error);
    options->step = step ? (int)number : -1;
    options->data_parallel =
        settings_take(taker->settings, SCOPE_SCENARIO, "data_parallel", NULL,
                      "PyTorch's process group that grows with the job, or none; by default found");
    options->recorded_gpu = settings_take(taker->settings, SCOPE_SCENARIO, "recorded_gpu", NULL,
                                          "the GPU that PyTorch ran on, where the trace's name for it is not known");
    options->gpu_spread = take_quantity(taker, "gpu_spread", FRACTION, "0.02",
                                        "standard deviation of GPUs' speeds; the slowest sets a PyTorch job's pace");
    if (options->gpu_spread > MOST_SPREAD && !taker->error)
        bad_input(&taker->error, "gpu_spread is at most %g", MOST_SPREAD);
}

/* Without a trace, as for --help, it declares those of every format. */
bool replay_options_take(struct settings *settings, struct replay_options *options, GError **error)
{
    struct taker taker = {settings};
    struct parameter trace = {"trace",
                              "of PyTorch, MPI, Chakra or GOAL: one file, or the prefix or folder of each rank's",
                              .scope = SCOPE_SCENARIO, .takes_file = true, .names_software = true};
    settings_declare(settings, &trace, NULL);
    *options = (struct replay_options){trace.value};
    enum trace_format format = options->format = pytorch_trace_is_at(options->path) ? PYTORCH
                                                 : mpi_trace_is_at(options->path)   ? MPI
                                                                                    : CHAKRA;
    options->cpu_scale = take_scale(&taker, "cpu_scale", 0.3, "multiplies the recorded times of the host's work");
    GError *unknown = NULL;
    algorithm_find(settings_take(settings, SCOPE_SCENARIO, "algorithm", "auto", "of each all-reduce"),
                   &options->algorithm, &unknown);
    keep(&taker, NULL, unknown);
    if (format != MPI)
        take_gpu_options(&taker, options);
    if (format != PYTORCH)
        take_message_options(&taker, options);
    if (format == CHAKRA)
        take_chakra_options(&taker, options);
    if (format == PYTORCH || !options->path)
        take_pytorch_options(&taker, options);
    if (format == MPI || !options->path)
        options->collectives_by_smpi = take_choice(&taker, "collectives", collectives_names, 0,
                                                   "of an MPI program: the fastest algorithms, or smpirun's defaults");
    if (taker.error)
        g_propagate_error(error, taker.error);
    return !taker.error;
}
