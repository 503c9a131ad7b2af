/* The size of a collective, from the bytes sent and received that OTF2 records. The format does not define those.
 * EZTrace writes the sizes of a call's buffers, and Score-P what a rank would move if it sent to each other directly.
 */
#pragma once

#include <otf2/otf2.h>

#include "sim/frontends/traces/mpi/calls.h"

struct collective_event {
    OTF2_CollectiveOp op;
    OTF2_CommRef comm;
    uint32_t root;
    uint64_t sent, received;
};

/* Sets the call's operation and sizes, for a communicator of two `ranks` or more. False if it is no operation that
 * moves data or makes ranks wait. */
bool size_collective(const struct collective_event *event, int ranks, struct mpi_remarks *remarks,
                     struct mpi_call *call);
