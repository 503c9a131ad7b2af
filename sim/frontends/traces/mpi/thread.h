/* One thread of an OTF2 archive as its events are read. The time between its MPI calls becomes computation, and the
 * events inside a call become what the call does. Each function is false once it has set `error`. */
#pragma once

#include "sim/frontends/traces/mpi/definitions.h"
#include "sim/frontends/traces/mpi/event_sizes.h"

struct message_event {
    uint32_t peer;
    OTF2_CommRef comm;
    uint32_t tag;
    uint64_t bytes;
};

/* Starts as {0} with its first five members, and is cleared at last. */
struct thread {
    struct definitions *definitions;
    struct mpi_log *log;
    int rank;         /* or -1, for a thread that should make no MPI calls */
    GHashTable *kept; /* seconds, by the interned name of a call that keeps its recorded time */
    GError **error;

    /* Of the event in hand. */
    uint64_t position;
    OTF2_TimeStamp now;

    bool has_begun, has_ended;
    OTF2_TimeStamp begun, since; /* the end of MPI_Init; of the last call, or the start of the one that it is in */
    const struct region *call;   /* NULL between calls */
    int depth;                   /* of regions inside that call */
    int open_regions;            /* of any kind */
    int first_added;             /* the first of the rank's calls that stands for it */
    bool is_simulated, was_polling;

    GHashTable *requests; /* the calls that are open, by their number in the archive */
    uint32_t last_wait;
    int blind_requests; /* non-blocking collectives of which nothing but the start is recorded */
    bool opens_collective;
};

void thread_clear(struct thread *thread);

bool thread_enter(struct thread *thread, OTF2_RegionRef id);
bool thread_leave(struct thread *thread, OTF2_RegionRef id);
bool thread_end(struct thread *thread);

/* The tracer held the thread up until then. */
void thread_stall(struct thread *thread, OTF2_TimeStamp until);

/* `request` is NULL for a blocking call. */
bool thread_message(struct thread *thread, enum call_kind kind, const struct message_event *event,
                    const uint64_t *request);
bool thread_collective(struct thread *thread, const struct collective_event *event);

/* OTF2 says what a receive or a collective was only when it completes. Both events are NULL for a send. */
bool thread_post(struct thread *thread, enum call_kind kind, uint64_t request);
bool thread_complete(struct thread *thread, uint64_t request, const struct message_event *received,
                     const struct collective_event *collective);
void thread_cancel(struct thread *thread, uint64_t request);

/* For thread_calls.c. */
static inline struct mpi_rank *thread_rank(const struct thread *thread) { return &thread->log->ranks.at[thread->rank]; }
bool thread_add(struct thread *thread, struct mpi_call call);
void thread_close_requests(struct thread *thread);
