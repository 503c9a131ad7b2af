/* Which trace to replay, and how to take it. docs/replay.md and docs/pytorch.md say what each option means. */
#pragma once

#include "models/base/operation.h"
#include "models/base/quantity.h"
#include "models/base/settings.h"

enum trace_format { CHAKRA, GOAL, PYTORCH, MPI };
enum compute_source { AS_RECORDED, BY_ROOFLINE, RETIMED };
enum profiler_state { PROFILER_RECORDING, PROFILER_STOPPED, PROFILER_ABSENT, PROFILER_AUTO };
enum communication_source { SIMULATED, RECORDED };
enum overlap { AS_TRACED, AFTER_KERNELS, NO_OVERLAP };

/* Strings are interned, and NULL where not given. */
struct replay_options {
    const char *path;         /* a file, a folder of files for each rank, or the prefix of such files */
    enum trace_format format; /* CHAKRA also for a GOAL schedule, which only its reading tells apart */
    enum compute_source compute;
    enum precision precision;
    double gpu_scale, cpu_scale;
    enum communication_source communication;
    enum overlap overlap;
    const struct algorithm *algorithm; /* NULL to choose */
    enum memory buffer;
    const char *groups;
    struct shape rank_grid; /* of no sides if there is none */
    double time_unit;
    double eager_limit; /* NAN for the NIC's */
    bool collectives_by_smpi;

    /* Of a PyTorch trace. */
    int step; /* or -1 to choose */
    enum profiler_state profiler;
    const char *data_parallel, *recorded_gpu;
    double gpu_spread;
};

/* Declares the scenario's parameters, and takes their values. */
bool replay_options_take(struct settings *settings, struct replay_options *options, GError **error);
