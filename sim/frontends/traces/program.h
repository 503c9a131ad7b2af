/* What one rank does in a trace: steps, and which must wait for which. Every format is read into this. */
#pragma once

#include <stdint.h>

#include "models/base/arena.h"
#include "models/base/error.h"
#include "models/base/owned.h"
#include "models/base/vector.h"

enum step_kind {
    STEP_NOTHING,    /* it only joins dependencies */
    STEP_CPU,        /* seconds */
    STEP_KERNEL,     /* seconds */
    STEP_ROOFLINE,   /* flops */
    STEP_PAUSE,      /* seconds: a transfer that is taken as recorded */
    STEP_LOAD,       /* bytes, from host memory */
    STEP_STORE,      /* bytes, to it */
    STEP_SEND,       /* bytes */
    STEP_RECEIVE,    /* bytes */
    STEP_COLLECTIVE, /* bytes that the rank puts in */
    STEP_CALL,       /* whatever the trace's recording makes of it */
    STEP_KINDS,
};

/* In the order of Chakra's `comm_type`. */
enum traced_collective {
    TRACED_ALL_REDUCE,
    TRACED_REDUCE,
    TRACED_ALL_GATHER,
    TRACED_GATHER,
    TRACED_SCATTER,
    TRACED_BROADCAST,
    TRACED_ALL_TO_ALL,
    TRACED_REDUCE_SCATTER,
    TRACED_REDUCE_SCATTER_BLOCK,
    TRACED_BARRIER,
    TRACED_COLLECTIVES,
};

enum { MAX_STREAMS = 4096, NO_STREAM = MAX_STREAMS };

/* Kept to 24 bytes, since a schedule has millions. */
struct step {
    double amount; /* see step_kind */
    union {
        struct {
            int32_t peer, tag;
        };
        struct {
            uint32_t group; /* among the trace's process groups */
            uint32_t turn;  /* among the rank's collectives on that group */
        };
        uint32_t call; /* of a STEP_CALL: its number in the recording */
        double bytes;  /* that a STEP_ROOFLINE reads and writes */
    };
    int32_t line;    /* of a Chakra node, its id */
    uint16_t stream; /* a CPU thread or GPU stream, which runs one step at a time */
    uint8_t kind;
    union {
        uint8_t nic;
        uint8_t collective;
    };
};

/* Marks a successor that may start as soon as the step has started. */
#define ON_START (1U << 31)

struct program {
    const char *file; /* interned */
    uint32_t count;
    struct step *steps;
    uint32_t *first_successor, *successors; /* those of step i end where those of step i + 1 begin */
    int streams, nics;                      /* with 0 NICs, sends do not queue behind each other */
    bool has_early_successors;              /* marked ON_START */
};

/* For each step, how many others it waits for. The caller owns the array. */
uint32_t *program_count_needs(const struct program *program);

/* Over all the ranks of a trace. */
enum { MAX_STEPS = 100 * 1000 * 1000, MAX_DEPENDENCIES = 1000 * 1000 * 1000 };

struct dependency {
    uint32_t before, after;
};

/* Gathers the programs of a trace, one after another. */
struct draft {
    struct arena *arena; /* which holds the finished programs' arrays */
    VECTOR(struct step) steps;
    VECTOR(struct dependency) dependencies;
    int streams, nics;
    uint32_t steps_left, dependencies_left;
};

struct draft *draft_new(struct arena *arena);
void draft_free(struct draft *draft);
DEFINE_OWNED(draft, draft_free)

/* Each fails only past the limits above. Steps are numbered from 0 as they are added. */
bool draft_add_step(struct draft *draft, const struct step *step, GError **error);
bool draft_add_dependency(struct draft *draft, uint32_t before, uint32_t after, bool on_start, GError **error);

/* Moves what has been gathered into `program`, whose file must be set. False if the dependencies form a cycle; the
 * error calls the place of a step a `place`. */
bool draft_finish(struct draft *draft, struct program *program, const char *place, GError **error);
