#include "sim/network/packets/deadlock.h"

#include "sim/network/packets/wiring.h"

enum { MOST_NAMED = 16 };

/* Maps each queue to one that a packet in its buffers waits in. Returns such a queue, or NULL. */
static const struct egress_queue *find_waits(const struct wiring *wiring, GHashTable *waits_for)
{
    const struct egress_queue *any = NULL;
    for (int i = 0; i < wiring->used.count; i++) {
        const struct egress *egress = wiring->used.at[i];
        for (struct egress_queue *queue = egress->turn; queue && egress->queued > 0;
             queue = queue->next == egress->turn ? NULL : queue->next)
            for (const struct packet *packet = queue->waiting.first; packet; packet = packet->next) {
                any = any ? any : queue;
                if (packet->held)
                    g_hash_table_insert(waits_for, lane_queue(packet->held), queue);
            }
    }
    return any;
}

static void name_circle(const struct packets *packets, GHashTable *waits_for, const struct egress_queue *start,
                        GString *text)
{
    int count = 0;
    const struct egress_queue *queue = start;
    do {
        g_autofree char *name = count++ < MOST_NAMED ? egress_name(packets, queue->egress) : NULL;
        if (name)
            g_string_append_printf(text, "\n  %s, virtual channel %d", name, queue->class);
        queue = g_hash_table_lookup(waits_for, queue);
    } while (queue != start);
    if (count > MOST_NAMED)
        g_string_append_printf(text, "\n  and %d more", count - MOST_NAMED);
}

static bool check_wiring(const struct packets *packets, const struct wiring *wiring, GError **error)
{
    g_autoptr(GHashTable) waits_for = g_hash_table_new(NULL, NULL), seen = g_hash_table_new(NULL, NULL);
    const struct egress_queue *queue = find_waits(wiring, waits_for);
    if (!queue)
        return true;
    while (g_hash_table_add(seen, (void *)queue)) {
        queue = g_hash_table_lookup(waits_for, queue);
        INVARIANT(queue);
    }
    g_autoptr(GString) circle = g_string_new(NULL);
    name_circle(packets, waits_for, queue, circle);
    return cannot_finish(error,
                         "network deadlock at %s on fabric '%s': the buffer of each link in this cycle is full of "
                         "packets that wait for the next%s\nIts routes need more virtual channels than %g; leave "
                         "virtual_channels out to get as many as they need.",
                         quantity_text(queue->egress->stalled_since, DURATION).text, wiring->fabric->name, circle->str,
                         fmax(wiring->settings->virtual_channels, wiring->classes_used));
}

bool packets_check_deadlock(const struct packets *packets, GError **error)
{
    for (int f = 0; f < MAX_FABRICS; f++)
        if (packets->wirings[f] && !check_wiring(packets, packets->wirings[f], error))
            return false;
    return true;
}
