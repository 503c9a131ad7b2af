/* What a collective takes when its members enter together and it has the network to itself. */
#pragma once

#include "sim/shortcuts/closed_form.h"

struct forecast {
    struct invocation invocation;
    struct crowding *crowding;
    struct channel_time *times; /* at even shares, of every crowded channel, phase after phase */
    double most;                /* the closed form at even shares, start-up included */
    double transfers;           /* that the long way makes */

    /* Set by forecast_settle. */
    bool settled;
    double least;   /* the closed form at idle rates, or the busiest link's time if that is longer */
    double seconds; /* between the two */
    bool guessed;   /* they are far apart, and the collective is too large to rehearse */
    float *leads;   /* by member: how long before the end it leaves; NULL if all leave together */

    double overlap;               /* of repeats; NAN until forecast_total needs it */
    struct transfer_graph *graph; /* NULL until forecast_graph is called */
    struct forecast *merged;      /* NULL until forecast_merged is called */
};

/* A counted reference, which holds the crowding. */
struct forecast *forecast_new(const struct invocation *invocation, struct crowding *crowding);
void forecast_release(struct forecast *forecast);
DEFINE_OWNED(forecast, forecast_release)

double forecast_least(const struct forecast *forecast);

/* Finds the time between the bounds. Where they agree that costs nothing; elsewhere the collective is rehearsed. */
void forecast_settle(struct forecast *forecast);

/* For so many in a row, of a settled forecast. Only those that have a root can overlap. */
double forecast_total(struct forecast *forecast, int rounds);

/* The same from the closed forms alone, of any forecast. A user's algorithm takes its settled time. */
double forecast_rough_total(const struct forecast *forecast, int rounds);

/* The same collective for the long way. It belongs to the forecast. */
struct transfer_graph *forecast_graph(struct forecast *forecast);
