/* What each stream has been given, as a profile's calls are gone through in order. Activities go by their numbers. */
#pragma once

#include "sim/frontends/traces/pytorch/profile.h"

/* By which two time stamps may be out of order. */
#define CLOCK_SLACK 2e-6

struct history {
    const struct profile *profile;
    int launched;       /* how many activities so far */
    int last_kernel;    /* the last that is no transfer, or NONE */
    int *tails;         /* by stream: its last activity, or NONE */
    int *previous;      /* by activity: the one before it on its stream, or NONE */
    int *by_end;        /* all activities */
    GHashTable *events; /* by the correlation of an event's record: how many activities had been launched */
};

struct history *history_new(const struct profile *profile);
void history_free(struct history *history);
DEFINE_OWNED(history, history_free)

void history_see_call(struct history *history, const struct api_call *call);
void history_see_launch(struct history *history, int activity);

/* The last of a stream among the first so many activities, or NONE. */
int history_tail_before(const struct history *history, int stream, int launched);

/* What precedes the event that a wait's cuda_sync record names; NONE if there is no such record. */
int history_stated_event(const struct history *history, const struct api_call *wait);

/* The launched activity that ends last between two times, and is not on `other_than`, a stream; or NONE. */
int history_last_to_end(const struct history *history, double from, double to, int other_than);
