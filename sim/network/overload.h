/* Signs, gathered while flows run as a fluid, that buffers would make some of them fare much worse. */
#pragma once

enum overload_sign {
    SIGN_NONE,
    SIGN_BACKLOG,   /* messages pile up, and a switch shares its link by input and not by flow */
    SIGN_SPREADING, /* a flow shares a link with one that is backed up further on, and goes much faster than that */
    SIGN_QUEUEING,  /* a flow is short beside the queue that stands on its way */
    SIGN_DROPS,     /* a queue outgrows its buffer on a lossy network */
};

/* Starts as {0}. */
struct overload {
    double victims,
        all_lost; /* flows that show a later sign than a backlog, and the time that they would lose together */
    double flows; /* that had ended when the victims were so many that counting stopped; or 0 */

    /* Of the one that would lose the most time or, without any, of the first backlog. */
    double lost;
    enum overload_sign sign;
    int link; /* that is overloaded */
};
