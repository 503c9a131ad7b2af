/* The calls of an MPI program, rank by rank, as far as its tracer recorded them. Both formats are read into this log.
 * void_receives.h, instances.h and dry_run.h then complete it, in that order. */
#pragma once

#include <stdint.h>

#include "models/base/error.h"
#include "models/base/owned.h"
#include "models/base/vector.h"
#include "sim/transport/message.h"

enum { MAX_MPI_CALLS = 50 * 1000 * 1000, MAX_MPI_RANKS = 1 << 20, MAX_MPI_COUNTS = 200 * 1000 * 1000 };
#define MAX_MPI_AMOUNT 1e18
#define NO_CALL UINT32_MAX

enum call_kind {
    CALL_COMPUTE, /* seconds */
    CALL_FLOPS,
    CALL_PAUSE, /* seconds, which cpu_scale leaves alone */
    CALL_SEND,  /* bytes */
    CALL_RECEIVE,
    CALL_COLLECTIVE, /* bytes; see mpi_op */
    CALL_WAIT,       /* see wait_mode */
    CALL_VOID,       /* moves nothing: its peer is MPI_PROC_NULL, or it was cancelled */
    CALL_KINDS,
};

enum send_mode { SEND_STANDARD, SEND_SYNCHRONOUS, SEND_BUFFERED };

/* Every wait completes the requests that are due at it. Some complete more, which the trace does not name. */
enum wait_mode {
    WAIT_DUE,
    WAIT_OLDEST, /* up to `amount` in all */
    WAIT_ANY,    /* one; after the dry run, `amount` is how many of its requests are POOLED */
};

/* With a root, `amount` is what the rank gives to it or gets from it, and the root's own is not used. Without one it is
 * the size of struct collective. */
enum mpi_op {
    OP_BARRIER,
    OP_BCAST,
    OP_REDUCE,
    OP_GATHER,
    OP_GATHERV,
    OP_SCATTER,
    OP_SCATTERV,
    OP_ALLREDUCE,
    OP_SCAN,
    OP_ALLGATHER,
    OP_ALLGATHERV, /* `share` is the rank's block, if the trace has it */
    OP_ALLTOALL,
    OP_ALLTOALLV, /* `share` is all that the rank receives or, with HAS_COUNTS, where its `counts` begin */
    OP_REDUCE_SCATTER,
    MPI_OPS,
};
extern const char *const mpi_op_names[MPI_OPS];

static inline bool mpi_op_has_root(enum mpi_op op) { return op >= OP_BCAST && op <= OP_SCATTERV; }
static inline bool mpi_op_leaves_root(enum mpi_op op)
{
    return op == OP_BCAST || op == OP_SCATTER || op == OP_SCATTERV;
}

enum call_flag {
    NONBLOCKING = 1 << 0,
    NAMED = 1 << 1,       /* only the wait at which it is due completes it */
    POLLED = 1 << 2,      /* that wait is its last test, which may have failed */
    SOURCE_LOST = 1 << 3, /* a receive of which the tracer kept no source, tag or communicator */
    HAS_COUNTS = 1 << 4,

    /* Set by the dry run. */
    MATCHED = 1 << 5,
    AWAITED = 1 << 6,
    POOLED = 1 << 7, /* it is one of the requests that successive MPI_Waitany calls take as they complete */
};

enum { NO_PEER = -2 };

/* Has no padding, as its bytes are summed for the checksum. */
struct mpi_call {
    double amount, share;
    int32_t line; /* in OTF2, the event's number */
    int32_t peer; /* a rank of the job, ANY_SOURCE or NO_PEER; of a collective, the root's position */
    union {
        int32_t tag;       /* or ANY_TAG, on a send too */
        uint32_t instance; /* of a collective */
    };
    uint32_t communicator;
    uint32_t due; /* the wait by which its request has completed, or NO_CALL */
    uint8_t kind;
    uint8_t mode; /* a send_mode, a wait_mode or an mpi_op */
    uint16_t flags;
};

struct mpi_rank {
    const char *file; /* interned */
    VECTOR(struct mpi_call) calls;
    int host;    /* numbered in the order of their first ranks */
    int cancels; /* calls of MPI_Cancel that name no request */
};

struct mpi_communicator {
    int first, size; /* in the log's `members` */
};

enum tracer { SIMGRID, EZTRACE, SCORE_P, OTHER_TRACER };

/* What the tracer said of the run, and what had to be assumed, over all ranks. */
struct mpi_remarks {
    enum tracer tracer;
    int hosts;           /* 0 if the trace does not say */
    int other_threads;   /* which make no MPI calls */
    int guessed_waits;   /* whose requests the trace does not name */
    int void_receives;   /* to which no message is left */
    int replies;         /* receives from any source that were tied to the rank that they answer */
    int doubtful_sizes;  /* of collectives, which MPI_IN_PLACE would make larger */
    double longest_span; /* of a rank, from MPI_Init to MPI_Finalize */
    double replaced;     /* seconds in the calls that are simulated */
    double polling;      /* seconds between one test and the next */
    char kept[200];      /* the calls that take most of the time that is kept as recorded */
};

struct mpi_log {
    VECTOR(struct mpi_rank) ranks;
    VECTOR(struct mpi_communicator) communicators;
    VECTOR(int) members;   /* ranks of the job */
    VECTOR(double) counts; /* bytes for each position, of one all-to-all call after another */
    int call_count;
    struct mpi_remarks remarks;
};

struct mpi_log *mpi_log_new(void);
void mpi_log_free(struct mpi_log *log);
DEFINE_OWNED(mpi_log, mpi_log_free)

/* Adds the call, which is due nowhere, to a rank's. Computation joins the computation just before it. Fails past the
 * limits. */
bool mpi_log_add(struct mpi_log *log, struct mpi_rank *rank, struct mpi_call call, GError **error);

static inline uint32_t last_call(const struct mpi_rank *rank) { return rank->calls.count - 1; }

static inline const int *communicator_members(const struct mpi_log *log, uint32_t communicator)
{
    return &log->members.at[log->communicators.at[communicator].first];
}

/* For each wait the first request that is due at it, and for each request the next; NO_CALL ends a chain. The caller
 * owns the array. */
uint32_t *chain_by_due(const struct mpi_rank *rank);

/* What may be done about calls that do not fit together, to end a message with. */
const char *mismatch_advice(const struct mpi_log *log);
