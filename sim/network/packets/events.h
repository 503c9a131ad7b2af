/* The future events of packets. They outnumber the clock's timers a thousandfold, so they carry no blame and live in a
 * queue of their own. Nearly all of one kind follow one of a few fixed delays, and so come in order: each goes to
 * the end of the first of its kind's lines that it fits, and only the rest need a heap. */
#pragma once

#include <math.h>

#include "models/base/vector.h"

struct packets;

struct event {
    double time;
    void (*happen)(struct packets *packets, void *subject, int amount);
    void *subject;
    int amount;
};

/* Each is the first of its one or two lines. */
enum event_kind {
    PACKET_LEAVES = 0,
    CREDIT_RETURNS = 2,
    PACKET_ARRIVES = 3,
    FLOW_LEAVES = 5,
    OTHER_EVENT = 6,
    EVENT_LINES = 8
};

/* Ties go to the lower line, and within one to the earlier event, so a run repeats. */
struct events {
    double firsts[EVENT_LINES + 1]; /* the time of each line's first event, and of the heap's; or INFINITY */
    double lasts[EVENT_LINES];
    struct event_line {
        struct event *at; /* a ring, whose room is a power of two */
        unsigned first, end, room;
    } lines[EVENT_LINES];
    VECTOR(struct event) heap;
};

void events_init(struct events *events);
void events_clear(struct events *events);

/* For the two functions below. */
void events_widen(struct event_line *line);
void events_add_to_heap(struct events *events, struct event event);
struct event events_take_from_heap(struct events *events);

static inline void events_add(struct events *events, enum event_kind kind, struct event event)
{
    int fit = (int)kind + (kind != CREDIT_RETURNS && kind != FLOW_LEAVES && event.time < events->lasts[kind]);
    if (G_UNLIKELY(event.time < events->lasts[fit])) {
        events_add_to_heap(events, event);
        return;
    }
    struct event_line *line = &events->lines[fit];
    if (G_UNLIKELY(line->end - line->first == line->room))
        events_widen(line);
    events->firsts[fit] = MIN(events->firsts[fit], event.time);
    events->lasts[fit] = event.time;
    line->at[line->end++ & (line->room - 1)] = event;
}

/* The position in `firsts` of the next event. */
static inline int events_earliest(const struct events *events)
{
    int earliest = 0;
    double time = events->firsts[0];
#pragma GCC unroll 8
    for (int i = 1; i <= EVENT_LINES; i++) {
        earliest = events->firsts[i] < time ? i : earliest;
        time = MIN(events->firsts[i], time);
    }
    return earliest;
}

/* The event that follows the first of a line by so many, or NULL. */
static inline const struct event *events_peek(const struct events *events, int line_number, unsigned ahead)
{
    const struct event_line *line = &events->lines[line_number];
    return line->end - line->first > ahead ? &line->at[(line->first + ahead) & (line->room - 1)] : NULL;
}

static inline struct event events_take(struct events *events, int earliest)
{
    if (G_UNLIKELY(earliest == EVENT_LINES))
        return events_take_from_heap(events);
    struct event_line *line = &events->lines[earliest];
    unsigned mask = line->room - 1;
    struct event event = line->at[line->first++ & mask];
    events->firsts[earliest] = line->first == line->end ? INFINITY : line->at[line->first & mask].time;
    return event;
}
