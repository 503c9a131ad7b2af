/* The global definitions of an OTF2 archive, as far as a replay needs them. EZTrace writes them in any order and gives
 * two groups one number, so they are resolved only once all have been read. */
#pragma once

#include <otf2/otf2.h>

#include "sim/frontends/traces/mpi/calls.h"
#include "sim/frontends/traces/mpi/regions.h"

struct region {
    const char *name; /* interned */
    enum role role;
    uint32_t string;
    OTF2_Paradigm paradigm;
};

struct location {
    OTF2_LocationRef id;
    uint64_t events; /* EZTrace's count means nothing */
    uint32_t process;
    bool is_thread;
    int rank; /* or -1, if it is not the thread that stands for one */
};

/* How events name the members of a communicator. */
struct comm {
    uint32_t group;
    int number; /* among the log's; -1 until it is used */
    bool is_self, has_global_ranks;
};

struct definitions {
    double ticks; /* in a second */
    VECTOR(struct location) locations;
    GArray *world; /* the location of each rank */
    GHashTable *strings, *regions, *groups, *comms, *process_hosts;
};

struct definitions *definitions_new(void);
void definitions_free(struct definitions *definitions);
DEFINE_OWNED(definitions, definitions_free)

/* False if the library fails. */
bool definitions_read(struct definitions *definitions, OTF2_Reader *reader);

/* Gives the log its ranks, their hosts and its tracer. */
bool definitions_settle(struct definitions *definitions, const char *creator, struct mpi_log *log, GError **error);

/* NULL if there is none. */
const struct region *definitions_region(struct definitions *definitions, OTF2_RegionRef id, enum tracer tracer);

/* Adds the communicator to the log's when it is first asked for. */
const struct comm *definitions_comm(struct definitions *definitions, OTF2_CommRef id, struct mpi_log *log,
                                    GError **error);
