/* Collectives that are played as their messages: a series of rounds, in each of which a rank posts some sends and
 * receives and waits for them all. MPI libraries run MPI_Gatherv and MPI_Scatterv so. With collectives=smpi, every
 * collective follows SMPI's default algorithm in SimGrid 3.32. */
#pragma once

#include "sim/frontends/traces/mpi/instances.h"

/* Peers are positions in the communicator. Starts as {0}, and is cleared at last. */
struct round {
    VECTOR(struct message) sends, receives;
};

void round_clear(struct round *round);

/* One member's part in a collective. */
struct member_part {
    const struct mpi_log *log;
    const struct mpi_instance *instance;
    int position;
    bool by_smpi;
};

/* Those of a non-blocking collective have only one. */
int part_rounds(const struct member_part *part);

/* Replaces what the round holds. It may be left empty. */
void part_lay_out(const struct member_part *part, int number, struct round *round);

/* The bytes from one member of an MPI_Alltoallv to another. Where the trace has only totals, a sender's is shared out
 * as the receivers' are. */
double alltoallv_bytes(const struct mpi_log *log, const struct mpi_instance *instance, int from, int to);
