/* The links, and the rate of each flow on them. For the fluid back end's own use.
 *
 * Every flow is a timer, set for when it would end at its present rate. One that finds room on all its links goes at
 * its top rate and SimGrid never hears of it. Any other is held back by one link, which is full and on which no flow is
 * faster. When something changes on such a link it is disturbed, and the flows around it get new rates (settling.h). */
#pragma once

#include "models/base/vector.h"
#include "sim/network/network.h"

/* Weights are floats, so that sums which should fill a link exactly can pass it by this much. */
#define ROUNDING (1 + 0x1p-22)

/* Rates that differ by less are equal. */
#define TIE 1e-10

/* What the back end knows of a running flow. */
struct share {
    struct flow *flow;
    struct sharing *sharing;
    struct usage *usages;
    int usage_count, usage_room;
    double rate, top_rate;                    /* now (0 while it waits for a share), and with its links to itself */
    struct link_state *holder;                /* the link that holds it back, or NULL */
    struct share *next_held, **previous_held; /* on that link; `next_held` also chains those that are not in use */
    bool in_region;
    bool shared;                 /* it has needed a share */
    enum cause cause, top_cause; /* of the time after `blamed`, and of the top rate */
    double left, since;          /* bytes still to send, and when that was so */
    double limit, blamed;
    double began;
    double credit;             /* bytes that it is owed when it is next given a rate */
    int place_in_crowd, scale; /* from 1, or 0 outside it; and that of its expected duration (crowd.h) */
    double hoped_rate;         /* while it waits in the crowd: its holder's level, or INFINITY if that is not known */
    uint64_t tag;              /* a hash of its number */
};

/* One flow on one link. */
struct usage {
    struct usage *next, **previous; /* on the link */
    struct share *share;
    int link;
    float weight;
};

struct link_state {
    double capacity;
    double load, peak; /* of its flows at their present rates, and at their top rates */
    double bytes;
    struct usage *usages;
    uint64_t signature; /* a hash of its flows and their weights */
    struct share *held; /* the first that it holds back */
    int row;            /* in the region, from 1; 0 when outside */
    unsigned crowded : 1, disturbed : 1;
    unsigned postponed : 30; /* its place among the crowd's links that await a solve, from 1; or 0 */
};

struct sharing {
    struct network network;
    struct network_options options;
    struct link_state *links; /* each fills one cache line, and is all zeros until it is first used */
    void *link_memory;
    GPtrArray *shares;    /* all that were ever made */
    struct share *unused; /* the first of those */
    int held;             /* flows held back, on all links */
    VECTOR(struct link_state *) disturbed;
    double next_solve; /* the earliest that the resolution allows */
    struct region *region;
    struct crowd *crowd;
    struct watch *watch; /* or NULL */
};

/* Whether two rates differ by rounding alone. */
static inline bool is_same_rate(double rate, double other) { return fabs(rate - other) <= 0x1p-44 * rate; }

/* Gives a flow its rate, and the link that holds it to that (NULL at its top rate). Its links' loads are the caller's
 * to change. */
void share_set_rate(struct share *share, double rate, struct link_state *holder);
