/* PyTorch profiler traces, written event by event. Times are in microseconds. */
#pragma once

#include "tests/sim/frontends/traces/replaying.h"

#define US 1e-6
#define H100 "NVIDIA H100 80GB HBM3"
#define UNCHANGED " profiler=recording gpu_spread=0 "

enum { COMPUTE = 7, SIDE = 20, LAUNCH_TIME = 5 };

/* Starts as {0}. */
struct event_list {
    GString *events;
    int correlation;
};

static inline void add_event(struct event_list *trace, const char *category, const char *name, double start,
                             double duration, const char *args)
{
    trace->events = trace->events ? g_string_append_c(trace->events, ',') : g_string_new(NULL);
    g_string_append_printf(
        trace->events,
        "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"tid\":1,\"ts\":%.3f,\"dur\":%.3f,\"args\":{%s}}\n", category,
        name, 1e9 + start, duration, args);
}

static inline void add_range(struct event_list *trace, const char *name, double start, double end)
{
    add_event(trace, "user_annotation", name, start, end - start, "");
}

static inline void add_api_call(struct event_list *trace, const char *name, double start, double end)
{
    g_autofree char *args = g_strdup_printf("\"correlation\":%d", ++trace->correlation);
    add_event(trace, "cuda_runtime", name, start, end - start, args);
}

/* Of the last call. */
static inline void add_activity(struct event_list *trace, const char *name, int stream, double start, double end)
{
    g_autofree char *args =
        g_strdup_printf("\"device\":0,\"stream\":%d,\"correlation\":%d", stream, trace->correlation);
    add_event(trace, "kernel", name, start, end - start, args);
}

/* Its launch ends at `launched`. */
static inline void add_kernel(struct event_list *trace, const char *name, int stream, double launched, double start,
                              double end)
{
    add_api_call(trace, "cudaLaunchKernel", launched - LAUNCH_TIME, launched);
    add_activity(trace, name, stream, start, end);
}

/* Of floats, on the side stream, behind the compute stream's work. `more` are further arguments, each after a comma. */
static inline void add_transfer(struct event_list *trace, const char *collective, double elements_in,
                                double elements_out, const char *more, double launched, double start, double end)
{
    g_autofree char *args = g_strdup_printf("\"Collective name\":\"%s\",\"In msg nelems\":%.0f,\"Out msg nelems\":%.0f,"
                                            "\"dtype\":\"Float\"%s",
                                            collective, elements_in, elements_out, more);
    add_event(trace, "cpu_op", "record_param_comms", launched - 9, 10, args);
    add_api_call(trace, "cudaEventRecord", launched - 8, launched - 7);
    add_api_call(trace, "cudaStreamWaitEvent", launched - 7, launched - 6);
    add_kernel(trace, "ncclDevKernel_Generic", SIDE, launched, start, end);
}

#define BOTH_RANKS ",\"Process Group Name\":\"0\",\"Group size\":2,\"Process Group Ranks\":\"[0, 1]\""

/* Uses up the events. */
static inline void write_trace(const char *file, struct event_list *trace, const char *gpu, int rank, int world_size)
{
    g_autofree char *text = g_strdup_printf("{\"deviceProperties\":[{\"id\":0,\"name\":\"%s\"}],\"traceEvents\":[%s],"
                                            "\"distributedInfo\":{\"rank\":%d,\"world_size\":%d}}",
                                            gpu, trace->events->str, rank, world_size);
    write_text(file, text);
    g_string_free(trace->events, TRUE);
    *trace = (struct event_list){0};
}
