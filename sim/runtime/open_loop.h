/* Open-loop traffic: a rank makes messages at random times whether or not the network keeps up, and they wait at it in
 * the order of their making. Each is a put between host buffers, timed from its making until it arrives. */
#pragma once

#include "sim/runtime/statistics.h"

/* The caller fills in all but the last group, and keeps it in place until the run is over. */
struct open_loop {
    double size;
    double interval; /* between two messages, in the mean */
    double spacing;  /* the least time between two as they enter the network */
    int in_hand;     /* messages that may be waiting to leave at once */

    /* So much of the traffic goes to one rank, and the rest to any of `count` from `first` on, its own included. */
    int favourite;
    double share;
    int first, count;

    struct meter meter; /* the traffic stops at its end */
    uint64_t seed;

    double made, free_at;
};

/* Starts it as further tasks of the parent's rank. */
void open_loop_start(struct open_loop *loop, const struct task *parent);
