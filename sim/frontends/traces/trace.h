/* A recorded job: a program for each rank, read from a trace or a schedule. */
#pragma once

#include "sim/frontends/traces/options.h"
#include "sim/frontends/traces/process_groups.h"
#include "sim/frontends/traces/program.h"
#include "sim/frontends/traces/recording.h"

/* What the readers had to decide, over all files, for the report. */
struct remarks {
    int peerless;     /* sends and receives that name no peer */
    int sizeless;     /* collectives that name no size or kind */
    int launchers;    /* transfers on the CPU that only launch one on the GPU */
    int untied;       /* collectives that wait for their launch and for no kernel */
    double transfers; /* seconds recorded for those that are simulated */
};

struct trace {
    struct replay_options options;
    enum trace_format format;
    int count;
    struct program *programs;
    struct arena arena; /* of their arrays */
    bool replicated;    /* its one program stands for every rank */
    int *sources;       /* by rank of the job: the program that it plays; NULL unless a recording has cast them */
    struct process_groups *groups;
    struct remarks remarks;
    struct recording *recording; /* NULL for Chakra and GOAL */
    GChecksum *checksum;         /* of every file that was read */
};

/* One without programs, for a reader to fill. The caller owns the result of each. */
struct trace *trace_new(const struct replay_options *options);
struct trace *trace_read(const struct replay_options *options, GError **error);
void trace_free(struct trace *trace);
DEFINE_OWNED(trace, trace_free)

static inline const struct program *trace_program(const struct trace *trace, int rank)
{
    return &trace->programs[trace->sources ? trace->sources[rank] : trace->replicated ? 0 : rank];
}

/* Whether a job must have just its ranks. */
static inline bool trace_fixes_ranks(const struct trace *trace)
{
    return !trace->replicated && trace->format != PYTORCH;
}
