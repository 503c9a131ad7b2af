#include "sim/network/packets/events.h"

void events_init(struct events *events)
{
    *events = (struct events){0};
    for (int i = 0; i <= EVENT_LINES; i++)
        events->firsts[i] = INFINITY;
}

void events_clear(struct events *events)
{
    for (int i = 0; i < EVENT_LINES; i++)
        g_free(events->lines[i].at);
    g_free(events->heap.at);
}

void events_widen(struct event_line *line)
{
    unsigned count = line->end - line->first, room = MAX(64, 2 * line->room);
    struct event *wider = g_new(struct event, room);
    for (unsigned i = 0; i < count; i++)
        wider[i] = line->at[(line->first + i) & (line->room - 1)];
    g_free(line->at);
    *line = (struct event_line){wider, 0, count, room};
}

static void rise(struct event *heap, int at, struct event event)
{
    for (; at > 0 && event.time < heap[(at - 1) / 2].time; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = event;
}

void events_add_to_heap(struct events *events, struct event event)
{
    *PUSH(events->heap) = event;
    rise(events->heap.at, events->heap.count - 1, event);
    events->firsts[EVENT_LINES] = events->heap.at->time;
}

/* The hole sinks to a leaf, and the last event rises from there. */
struct event events_take_from_heap(struct events *events)
{
    struct event *heap = events->heap.at, first = *heap;
    int count = --events->heap.count, hole = 0;
    for (int child = 1; child < count; child = 2 * hole + 1) {
        child += heap[child + 1].time < heap[child].time && child + 1 < count;
        heap[hole] = heap[child];
        hole = child;
    }
    rise(heap, hole, heap[count]);
    events->firsts[EVENT_LINES] = count > 0 ? heap->time : INFINITY;
    return first;
}
