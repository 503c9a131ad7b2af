/* The requests of one rank of a time-independent trace. SimGrid names the request of MPI_Wait and MPI_Test by its peer
 * and tag, gives only a count for MPI_Waitall and MPI_Waitany, and never says whether a test succeeded. */
#pragma once

#include "sim/frontends/traces/mpi/calls.h"

/* Starts as {0} with its rank and remarks, and is cleared at last. */
struct ti_requests {
    struct mpi_rank *rank;
    struct mpi_remarks *remarks;
    GHashTable *by_name;            /* a GQueue of calls, oldest first */
    int open;                       /* that no wait or test has had yet */
    uint32_t closed_before;         /* the last call that left none open */
    uint32_t last_unnamed;          /* the last MPI_Waitall or MPI_Waitany */
    VECTOR(uint32_t) fresh, polled; /* posted since the last series of unnamed tests; tested since last_unnamed */
    uint32_t last_post;
    bool is_polling;
    bool waited_for_one; /* last_unnamed is an MPI_Waitany, and no other came between it and the post before */
};

void ti_requests_clear(struct ti_requests *requests);

/* `peer` and `tag` as they are in the file. */
static inline gint64 request_name(enum call_kind kind, int peer, int tag)
{
    return (gint64)(((guint64)(guint32)peer << 2 | (kind - CALL_SEND)) << 32 | (guint32)tag);
}

/* Each is told of the rank's last call. */
void ti_requests_post(struct ti_requests *requests, gint64 name);
void ti_requests_wait(struct ti_requests *requests, gint64 name);
void ti_requests_test(struct ti_requests *requests, gint64 name);
void ti_requests_test_all(struct ti_requests *requests);

/* The call is on an array of `length` requests, and completes as many as its `amount`. */
void ti_requests_wait_unnamed(struct ti_requests *requests, double length);
