/* What a region of an OTF2 archive means to a replay, by its name. */
#pragma once

#include <stdbool.h>

enum role {
    ROLE_PROGRAM, /* no MPI call, or one that only computes */
    ROLE_OTHER,   /* its events say what it does; without any it keeps its recorded time */
    ROLE_INIT,
    ROLE_FINALIZE,
    ROLE_SYNCHRONOUS_SEND,
    ROLE_BUFFERED_SEND,
    ROLE_SENDRECV,
    ROLE_WAIT,
    ROLE_WAIT_ALL,
    ROLE_WAIT_ANY,
    ROLE_TEST,
    ROLE_PROBE, /* the receive that follows does its waiting */
    ROLE_CANCEL,
    ROLE_FREE,
    ROLE_NEIGHBOURS, /* a collective whose partners the archive does not hold */
    ROLE_ONE_SIDED,
};

/* `may_be_mpi` is false for a region that its tracer says is the program's own. */
enum role role_of(const char *name, bool may_be_mpi);
