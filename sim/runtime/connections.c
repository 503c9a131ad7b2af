#include "sim/runtime/connections.h"

#include "models/base/seeds.h"
#include "sim/runtime/op.h"

void connections_clear(struct connections *connections) { g_free(connections->buckets); }

static bool is_on(const struct op *send, const struct connection *key)
{
    const struct connection *own = &send->message.connection;
    return own->origin == key->origin && own->target == key->target && own->port == key->port &&
           own->cable == key->cable && own->level == key->level;
}

static struct op **place_in_table(const struct connections *connections, const struct connection *key)
{
    uint64_t hash = scramble((uint64_t)key->origin << 40 ^ (uint64_t)key->target << 8 ^ (uint64_t)key->port);
    struct op **place = &connections->buckets[hash & (connections->room - 1)];
    while (*place && !is_on(*place, key))
        place = &(*place)->message.next_in_bucket;
    return place;
}

static void grow(struct connections *connections)
{
    struct connections old = *connections;
    connections->room = MAX(64, 4 * old.room);
    connections->buckets = g_new0(struct op *, connections->room);
    for (size_t i = 0; i < old.room; i++)
        for (struct op *send = old.buckets[i], *next; send; send = next) {
            next = g_steal_pointer(&send->message.next_in_bucket);
            *place_in_table(connections, &send->message.connection) = send;
        }
    g_free(old.buckets);
}

static struct outlet *outlet_of(const struct op *send)
{
    return &rank_at(send->rank->runtime, send->message.connection.origin)->outlet;
}

/* Where the last send on this one's connection is kept, or would be. */
static struct op **place_of(struct connections *connections, struct outlet *outlet, const struct op *send)
{
    if (outlet->busy == 0 || (outlet->last && is_on(outlet->last, &send->message.connection)))
        return &outlet->last;
    if (G_UNLIKELY(4 * connections->busy >= connections->room))
        grow(connections);
    return place_in_table(connections, &send->message.connection);
}

bool connection_join(struct connections *connections, struct op *send)
{
    struct outlet *outlet = outlet_of(send);
    struct op **place = place_of(connections, outlet, send), *before = *place;
    *place = send;
    if (before) {
        before->message.next_on_connection = send;
        send->message.next_in_bucket = before->message.next_in_bucket;
        return false;
    }
    outlet->busy++;
    connections->busy += place != &outlet->last;
    return true;
}

struct op *connection_leave(struct connections *connections, struct op *send)
{
    if (send->message.next_on_connection)
        return send->message.next_on_connection;
    struct outlet *outlet = outlet_of(send);
    outlet->busy--;
    if (outlet->last == send) {
        outlet->last = NULL;
    } else {
        *place_in_table(connections, &send->message.connection) = send->message.next_in_bucket;
        connections->busy--;
    }
    return NULL;
}
