/* A fabric's ports, queues and buffers, made as packets come to need them. For this folder's own use. */
#pragma once

#include "sim/network/packets/state.h"

/* NULL, with the reason in *error, if its virtual channels cannot carry its routing. */
struct wiring *wiring_of(struct packets *packets, const struct fabric *fabric, GError **error);
void wiring_free(struct wiring *wiring);

struct egress *egress_make(struct packets *packets, struct wiring *wiring, int crossing);

static inline struct egress *egress_at(struct packets *packets, struct wiring *wiring, int crossing)
{
    return G_LIKELY(wiring->egresses[crossing]) ? wiring->egresses[crossing] : egress_make(packets, wiring, crossing);
}

/* Reads its rate anew, from the faults of its cable. */
void egress_set_rate(const struct packets *packets, struct egress *egress);

static inline const struct cable *egress_cable(const struct egress *egress)
{
    return fabric_cable(egress->wiring->fabric, egress->crossing / 2);
}

static inline int egress_near_end(const struct egress *egress)
{
    return egress_cable(egress)->ends[egress->crossing % 2];
}

static inline bool egress_is_broken(const struct egress *egress) { return isinf(egress->seconds_a_byte); }

struct egress_queue *egress_queue_make(struct packets *packets, struct egress *egress, int level, int class);

/* A class for which the fabric has no virtual channel shares the last. */
static inline struct egress_queue *egress_queue(struct packets *packets, struct egress *egress, int level, int class)
{
    int stated = (int)egress->wiring->settings->virtual_channels;
    class = stated > 0 ? MIN(class, stated - 1) : class;
    for (struct egress_queue *queue = egress->turn; queue; queue = queue->next == egress->turn ? NULL : queue->next)
        if (queue->level == level && queue->class == class)
            return queue;
    return egress_queue_make(packets, egress, level, class);
}

/* The same by its crossing, and mostly without a look at the port. */
static inline struct egress_queue *wiring_queue(struct packets *packets, struct wiring *wiring, int crossing, int level,
                                                int class)
{
    if (level > 0 || class >= QUICK_CLASSES)
        return egress_queue(packets, egress_at(packets, wiring, crossing), level, class);
    struct egress_queue **known = &wiring->queues[QUICK_CLASSES * crossing + class];
    return G_LIKELY(*known) ? *known : (*known = egress_queue(packets, egress_at(packets, wiring, crossing), 0, class));
}

static inline struct egress_queue *lane_queue(const struct lane *lane)
{
    struct egress_queue *queue = lane->egress->turn;
    while ((uintptr_t)lane - (uintptr_t)queue->lanes >= queue->width * sizeof *lane)
        queue = queue->next;
    return queue;
}

static inline struct lane *roomiest_lane(struct egress_queue *queue)
{
    struct lane *best = queue->lanes;
    for (struct lane *lane = best + 1; lane < queue->lanes + queue->width; lane++)
        best = lane->room > best->room ? lane : best;
    return best;
}

/* For routes that their topology does not classify. Vertices are ranked by tier and number, so each hop leads up or
 * down, and a packet goes on to the next class whenever it turns from down to up. No class then has a circle, as in
 * up/down routing (Schroeder et al., 1991), and a whole tree needs only one. */
static inline int egress_class_after(const struct egress *egress, int class, bool descends)
{
    return MIN(class + (descends && !egress->leads_down), G_MAXUINT8);
}

/* Where such routes begin: after the topology's own classes, if there are virtual channels to spare. */
static inline int wiring_first_free_class(const struct wiring *wiring)
{
    return wiring->fabric->is_tree || wiring->settings->virtual_channels > 0 ? 0 : wiring->classes;
}

/* "leaf0 -> spine1", with the cable's number if several join the two. The caller owns it. */
char *egress_name(const struct packets *packets, const struct egress *egress);
