/* What a task can set going. `stream` orders an operation behind others on the GPU; NULL starts it from the host.
 * An operation that cannot be done stops the run and gives NO_REQUEST. */
#pragma once

#include "sim/runtime/runtime.h"
#include "sim/transport/message.h"

/* Host work on `cores` cores, or with none, a pause. */
request issue_cpu_work(struct task *task, double seconds, double cores, enum cause cause);

/* The most `cores` that such work may ask for. */
double rank_node_cores(const struct rank *rank);

/* Completes after `seconds`, and does not keep the run going. */
request issue_alarm(struct task *task, double seconds);

/* Completes when some task raises it. */
request issue_signal(struct task *task);
void raise_signal(struct task *task, request signal);

/* Holds back a stream until a request has completed. */
request issue_stream_wait(struct task *task, struct stream *stream, request awaited);

struct launch {
    double seconds;    /* that it holds the multiprocessors */
    double kernels;    /* that it stands for, each with its own costs of launching */
    double host_extra; /* time that a library adds on the host */
    double power;      /* 1 at the GPU's busy power, 0 at its idle power */
    enum cause cause;

    /* Collectives slow the share of `seconds` that follows from flops and bytes; a time that is stated stays as it is.
     */
    double modelled;
    struct kernel_profile profile; /* of that share */

    /* In place of `profile`, for kernels that differ: ends with a share of 0, and outlives the run. May be NULL. */
    const struct kernel_part *parts;
};
request issue_kernel(struct task *task, struct stream *stream, const struct launch *launch);

struct copy {
    enum copy_direction direction;
    double bytes;
    bool pageable;
    bool staged; /* to a peer, through host memory */
    int peer;    /* a rank on the same node */
};
request issue_copy(struct task *task, struct stream *stream, const struct copy *copy);

/* On a stream, a plain send or receive between GPUs is carried by the collective library, as ncclSend is. */
request issue_send(struct task *task, struct stream *stream, const struct message *message);
request issue_receive(struct task *task, struct stream *stream, const struct message *message);

/* Sends and receives that start together and complete as one, as between ncclGroupStart and ncclGroupEnd. */
request issue_exchange(struct task *task, struct stream *stream, const struct message *sends, int send_count,
                       const struct message *receives, int receive_count);

/* The time of a send's bytes on its idle route, and the cause of that. */
double message_idle_time(struct rank *rank, const struct message *message, enum cause *cause);

/* Takes GPU memory, or gives it back if `bytes` is negative. `purpose` is for the error. */
void rank_allocate(struct task *task, double bytes, const char *purpose);
