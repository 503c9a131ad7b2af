/* An MPI log as the player's recording. Each rank's steps form one chain, of its calls and of the requests that they
 * wait for. */
#pragma once

#include "sim/frontends/traces/mpi/instances.h"
#include "sim/frontends/traces/trace.h"

/* A STEP_CALL's `amount`: whether it makes its call, or waits for the request of one that has been made. */
enum { MAKE_CALL, AWAIT_CALL };

struct mpi_recording {
    struct recording recording;
    struct mpi_log *log;
    struct mpi_instances instances;
    struct issuer *issuer; /* NULL until a call is made */
};

request mpi_start_call(struct recording *recording, struct actor *actor, uint32_t step);
void issuer_free(struct issuer *issuer);

void mpi_give_account(const struct recording *recording, const struct trace *trace, struct result *result);

/* The most ranks that ran on one host, or 0 if the trace does not say. */
int most_on_a_host(const struct mpi_log *log);
