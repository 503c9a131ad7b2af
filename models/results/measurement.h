/* One timed benchmark point or job as plain data: enough to run it again in the simulator, as its tool ran it. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "models/base/mechanisms.h"
#include "models/base/operation.h"
#include "models/base/owned.h"

/* Each says what `seconds` is. */
enum experiment {
    EXPERIMENT_COLLECTIVE, /* one operation, of `bytes` as nccl-tests counts them */
    EXPERIMENT_PINGPONG,   /* half a round trip; for a get, the whole of one */
    EXPERIMENT_STREAM,     /* `count` messages in flight on each pair: the time per message of one pair, one way */
    EXPERIMENT_COPY,       /* `count` copies queued on each stream, then a synchronize: the whole over `count` */
    EXPERIMENT_KERNEL,  /* `count` kernels of `flops` and `bytes` queued, then a synchronize: the whole over `count` */
    EXPERIMENT_GEMM,    /* the same, for a matrix product */
    EXPERIMENT_OVERLAP, /* the whole of the `overlap` scenario, with `count` chunks */
    EXPERIMENT_JOB,     /* a metric of a scenario's run. Its `op` is the scenario's name. */
};

/* What a file says of a switch. */
enum stated { UNSTATED, STATED_OFF, STATED_ON };

#define NETWORK_SOCKETS "sockets"

/* The ways that a file shows one run's data to have taken. All is 0 where it shows nothing. */
struct stated_transport {
    const char *network; /* NETWORK_SOCKETS, "infiniband", "roce", "efa", "slingshot", or the name of another plug-in */
    enum stated gpudirect; /* unstated on sockets, which never have it */
    int nics;              /* that a node offered; the run need not have used all */
    double nic_rate;       /* of one port, as marketed */
    bool peers_by_host;    /* a node's GPUs reached each other only through host memory */
};

static inline bool transport_is_sockets(const struct stated_transport *transport)
{
    return g_strcmp0(transport->network, NETWORK_SOCKETS) == 0;
}

/* What a file does not state of a job. Each has parameters' names with spaces between, or is NULL. */
struct job_gaps {
    const char *inferred;  /* cells that yield to the user's words */
    const char *needed;    /* the user must give these; for "gpu" a platform will do */
    const char *defaulted; /* worth a note unless the user gives them */
};

struct measurement {
    /* Strings are interned, so a measurement is copied by assignment. */
    const char *file;
    int line;
    const char *tool; /* "nccl-tests", "osu", "csv", ... */
    const char *op; /* as reports and CSV name it: "all_reduce", "alltoall", "h2d_pinned", "pingpong", "stream", ... */
    const char *hosts; /* that it ran on, sorted, with spaces between; NULL if the file does not name them */

    enum experiment experiment;
    int nodes;
    int ranks_per_node; /* the GPUs used; for messages between nodes, the pairs that run at once */
    double bytes;
    double seconds;
    double spread; /* between repeats, as a fraction; 0 if unknown */
    int count;     /* 1 or more */
    bool both_ways;

    struct {
        enum collective_op op;
        const char *algorithm, *protocol;  /* those that the run allowed, with commas between; NULL if all */
        enum stated nvls, sharp;           /* as in struct library */
        bool from_graph;                   /* a CUDA graph replayed the calls, so the host made none */
        int iterations;                    /* timed in a row; 0 for one operation */
        bool by_mpi;                       /* an MPI library ran it, not NCCL */
        int gpus_per_process;              /* 0 if unknown */
        int release;                       /* of NCCL or RCCL, 2.27 as 227; 0 if unknown */
        int least_channels, most_channels; /* that the communicator had; 0 where unstated */
        bool method_is_logged; /* `algorithm` and `protocol` are what NCCL chose, and not what it was told */
        int channels;          /* that ran this size; 0 if unstated */
    } collective;

    struct {
        enum verb verb;
        enum memory source, destination; /* `source` is the side that starts it; a collective's buffers lie there too */
        enum data_path path;
        bool bare_verbs;   /* no MPI or UCX above the NIC's own interface, so no matching and no rendezvous */
        bool acknowledged; /* each window ends with a reply, inside the time */
        const char *via;   /* a fabric's name, or NULL */
        int peer;          /* the other node */
        int senders;       /* of an incast: nodes 1 to this all put to node 0; otherwise 0 */
        int nic;           /* or -1 for the nearest */
        const char *label; /* what the system calls that NIC ("mlx5_2"), for a platform that labels its own; or NULL */
    } message;

    struct {
        enum copy_direction direction;
        bool pageable;
        bool staged;       /* between GPUs, through the host */
        bool cut_off;      /* staged because the GPUs have no peer access, and not by the test's choice */
        bool device_timed; /* timed by GPU events with every copy queued beforehand, so the host's costs are left out */
        int streams;       /* the same way at once; 1 or more */
        int peer;          /* the other GPU */
    } copy;
    int gpu; /* which of the node's GPUs; 0 if unknown */

    struct {
        enum precision precision;
        double flops;
        double m, n, k;
        double seconds; /* of an overlap's kernels together */
    } kernel;

    struct stated_transport transport;

    struct {
        const char *scenario;        /* a stock name or a path */
        const char *column, *metric; /* that hold the time, and that predicts it */
        const char *cells, *facts;   /* its other cells, and what follows the file's name: name=value, a line each */
        const char *label;           /* its first cells, where they are words */
        int workers;                 /* its GPUs, or else its ranks. Like `nodes`, it is known once it has run. */
        struct job_gaps gaps;
    } job;
};

static inline bool measurement_is_job(const struct measurement *row) { return row->experiment == EXPERIMENT_JOB; }

/* Whether they are times of one run in a table of jobs. A line of JSON may hold several runs. */
static inline bool measurements_share_run(const struct measurement *a, const struct measurement *b)
{
    return a->file == b->file && a->line == b->line && a->job.facts == b->job.facts && a->job.cells == b->job.cells;
}

/* Bits of enum family; none for a job. */
unsigned measurement_families(const struct measurement *row);

/* Whether it is of NCCL on several GPUs of one node and does not say how many each process drove. There nccl-tests runs
 * with no launcher as one process for all, and with one as a process for each. */
bool measurement_leaves_processes_open(const struct measurement *row);

/* Whether it is of an operation whose repeats overlap, and does not say if it is one operation or the mean of many. */
bool measurement_leaves_repeats_open(const struct measurement *row);

/* How a benchmark ran, as a fit has found it for the rows that do not say. */
struct harness_traits {
    bool one_process; /* drove all the GPUs of a lone node */
    int iterations;   /* timed in a row; 0 for one operation */
};

/* Fills in what the row leaves open. */
void measurement_assume(struct measurement *row, struct harness_traits traits);

/* Tells a row from others by what it holds, whichever file it is read from. */
guint32 measurement_fingerprint(const struct measurement *row);

/* How much work it is: its bytes or, for a matrix product, those of its three matrices at two bytes an element. */
double measurement_size(const struct measurement *row);

/* A figure that a file states about the machine: "gpu" (its product name), "gpu_idle_power", "gpu_busy_power",
 * "gpu_memory", "gpu_multiprocessors", "pcie_generation", "pcie_lanes", "transport", "link_type", "mtu", ... */
struct observation {
    const char *file;
    const char *name;
    const char *text; /* interned; NULL for a number */
    double value;     /* in base units */
};

struct measurements {
    GArray *rows;          /* struct measurement, in input order */
    GArray *observations;  /* struct observation */
    GPtrArray *notes;      /* char *: what was left out or taken for granted, for the user to read */
    bool ignores_settings; /* set before reading: every file is read as with settings=ignore */
};

struct measurements *measurements_new(void);
void measurements_free(struct measurements *measurements);
DEFINE_OWNED(measurements, measurements_free)

/* Copies of the rows of jobs, or of the benchmarks' with the observations and notes. The caller owns each. */
GArray *measurements_jobs(const struct measurements *measurements);
struct measurements *measurements_benchmarks(const struct measurements *measurements);
