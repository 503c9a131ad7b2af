/* An algorithm written out send by send. A member begins a step when it has sent and received all of the one before,
 * and waits for no member that it does not exchange with. */
#pragma once

#include "models/collectives/schedule.h"

struct send {
    int from, to; /* positions in the group */
    double share; /* of the collective's size */
};

struct steps {
    int size; /* of the group */
    GArray *sends;
    GArray *starts; /* the index of each step's first send */
};

struct steps *steps_new(int size);
void steps_free(struct steps *steps);
DEFINE_OWNED(steps, steps_free)

/* Begins the next step, unless the one in hand is empty. The first needs no call. */
void steps_next(struct steps *steps);
void steps_add(struct steps *steps, int from, int to, double share);

static inline int steps_count(const struct steps *steps) { return (int)steps->starts->len; }

static inline const struct send *steps_send(const struct steps *steps, int index)
{
    return &g_array_index(steps->sends, struct send, index);
}

/* The index of a step's first send; for the step after the last, the number of sends. */
static inline int steps_start(const struct steps *steps, int step)
{
    return step < steps_count(steps) ? g_array_index(steps->starts, int, step) : (int)steps->sends->len;
}

/* The same from last to first, with each send turned round: a gather becomes a scatter. The caller owns it. */
struct steps *steps_reversed(const struct steps *steps);

/* Adds them to an empty schedule, as exchanges whose edges are listed. */
void steps_lay_out(const struct steps *steps, const struct layout *layout, enum channel_role role,
                   struct schedule *schedule);
