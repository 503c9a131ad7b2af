#include "sim/network/packets/switching.h"

#include "sim/network/packets/forwarding.h"
#include "sim/network/packets/marking.h"
#include "sim/network/packets/node_links.h"
#include "sim/network/packets/receiving.h"
#include "sim/network/packets/sending.h"
#include "sim/network/packets/wiring.h"

/* PFC resumes so many packets below the level at which it pauses. */
enum { RESUME_GAP = 3 };

/* A tail that is later than this share of a packet's time is so by rounding alone. */
#define ROUNDING 1e-3

static void serve(struct packets *packets, struct egress *egress);

/* Flow control */

static void take_credits(struct packets *packets, void *subject, int bytes)
{
    struct lane *lane = subject;
    lane->room += bytes;
    INVARIANT(lane->room <= lane->egress->buffer);
    serve(packets, lane->egress);
}

static void take_pause(struct packets *packets, void *subject, int room)
{
    struct lane *lane = subject;
    lane->room = room;
    serve(packets, lane->egress);
}

static void fill_buffer(struct packets *packets, struct lane *lane, int bytes)
{
    struct egress *egress = lane->egress;
    lane->held += bytes;
    egress->fullest_buffer = MAX(egress->fullest_buffer, lane->held);
    if (lane->held <= egress->buffer || lane->pausing || egress->control == CONTROL_LOSSY)
        return;
    INVARIANT(egress->control == CONTROL_PFC);
    lane->pausing = true;
    packets_post(packets, packets_now(packets) + egress->latency, take_pause, lane, 0);
}

/* Credits that the sender cannot come to need before they are back need no event. */
static void free_buffer(struct packets *packets, struct lane *lane, int bytes, double *root)
{
    const struct egress *egress = lane->egress;
    lane->held -= bytes;
    lane->root = root;
    if (egress->control == CONTROL_CREDITS && lane->room >= egress->ample_room) {
        lane->room += bytes;
    } else if (egress->control == CONTROL_CREDITS) {
        events_add(&packets->events, CREDIT_RETURNS,
                   (struct event){packets_now(packets) + egress->latency, take_credits, lane, bytes});
    } else if (lane->pausing &&
               lane->held < MAX(egress->buffer / 2, egress->buffer - RESUME_GAP * egress->wiring->packet_size)) {
        lane->pausing = false;
        packets_post(packets, packets_now(packets) + egress->latency, take_pause, lane, G_MAXINT);
    }
    if (!egress->feeds_fifos)
        return;
    struct packet *next = packet_list_take(&lane->behind);
    lane->has_head = next != NULL;
    if (next)
        switching_forward(packets, next);
}

/* For a packet that the far end has taken in, or thrown away. */
static void absorb(struct packets *packets, void *subject, int bytes)
{
    struct lane *lane = subject;
    free_buffer(packets, lane, bytes, &lane->egress->stalls_caused[1]);
}

static void leave_buffer(struct packets *packets, struct packet *packet, double time)
{
    if (packet->held)
        packets_post(packets, time, absorb, g_steal_pointer(&packet->held), packet->size);
}

/* Crossing a cable */

static void arrive(struct packets *packets, void *subject, int amount G_GNUC_UNUSED)
{
    struct packet *packet = subject;
    struct lane *lane = packet->held;
    struct egress *egress = lane->egress;
    if (G_UNLIKELY(egress->control == CONTROL_LOSSY) && egress->far_end < egress->wiring->fabric->port_count &&
        lane->held + packet->size > egress->buffer) {
        egress->drops++;
        receiving_lose(packets, packet);
        return;
    }
    fill_buffer(packets, lane, packet->size);
    packet->queued = packets_now(packets);
    if (lane->has_head) {
        packet_list_add(&lane->behind, packet);
        return;
    }
    lane->has_head = egress->feeds_fifos;
    switching_forward(packets, packet);
}

/* The heads of the input's other lanes may have been passed over while it was busy. */
static void serve_heads(struct packets *packets, const struct egress *input)
{
    const struct egress_queue *first = input->turn, *queue = first;
    do {
        for (const struct lane *lane = queue->lanes; lane < queue->lanes + queue->width && !input->is_draining; lane++)
            if (lane->head_wants)
                serve(packets, lane->head_wants);
        queue = queue->next;
    } while (queue != first);
}

static void end_sending(struct packets *packets, void *subject, int bytes)
{
    struct egress *egress = subject;
    struct lane *from = egress->leaving_from;
    double *root = egress->leaving_root;
    egress->busy = false;
    if (from && from->egress->feeds_fifos) {
        from->egress->is_draining = false;
        serve(packets, egress);
        serve_heads(packets, from->egress);
    }
    if (from)
        free_buffer(packets, from, bytes, root);
    serve(packets, egress);
}

/* A stall is put down to the port downstream that was not stalled itself, where the back pressure began. */
static void count_waits(double now, struct egress *egress, struct packet *packet, const struct lane *lane)
{
    if (!isnan(egress->stalled_since)) {
        egress->root = lane->root ? lane->root : egress->stalls_caused;
        egress->stalled += now - egress->stalled_since;
        *egress->root += now - egress->stalled_since;
        egress->stalled_since = NAN;
        egress->stall_ended = now;
    }
    egress->leaving_root = egress->stall_ended > packet->queued ? egress->root : egress->stalls_caused;
    float wait = (float)(now - packet->queued);
    if (wait > packet->longest_wait) {
        packet->longest_wait = wait;
        packet->wait_cause = egress->cause;
    }
    egress->waited += wait;
    egress->packets++;
    egress->bytes += packet->bytes;
}

static void transmit(struct packets *packets, struct egress_queue *queue, struct packet *packet, struct lane *lane)
{
    struct egress *egress = queue->egress;
    struct lane *from = packet->held;
    double now = packets_now(packets), sending = packet->bytes * egress->seconds_a_byte;
    double end = packet->tail > now + sending * (1 + ROUNDING) ? packet->tail : now + sending;
    queue->queued -= packet->size;
    egress->queued -= packet->size;
    if (egress->control == CONTROL_CREDITS && !g_steal_pointer(&packet->booked))
        lane->room -= packet->size;
    if (egress->marks_packets && from)
        marking_weigh(packets, queue, packet);
    if (from && from->egress->feeds_fifos) {
        from->egress->is_draining = true;
        from->head_wants = NULL;
    }
    count_waits(now, egress, packet, lane);
    egress->turn = queue;
    egress->busy = true;
    egress->free_at = end;
    egress->leaving_from = from;
    events_add(&packets->events, PACKET_LEAVES, (struct event){end, end_sending, egress, packet->size});

    packet->held = lane;
    packet->wanted = packet->route ? *++packet->route : NULL;
    packet->tail = end + egress->hop_latency;
    packet->latency += egress->hop_latency;
    packet->slowest = MAX(packet->slowest, (float)sending);
    packet->hops += packet->hops < G_MAXUINT8;
    events_add(&packets->events, PACKET_ARRIVES, (struct event){now + egress->hop_latency, arrive, packet});
    if (!from)
        sending_depart(packets, packet, end);
}

/* Arbitration */

static bool is_passed_over(const struct packet *packet) { return packet->held && packet->held->egress->is_draining; }

/* A router takes the first packet whose input is free, or of those the one that left its source first. Returns it, or
 * NULL, and sets *before to the one ahead of it. */
static struct packet *arbitrate(const struct egress_queue *queue, struct packet **before)
{
    struct packet *best = NULL;
    for (struct packet *packet = queue->waiting.first, *ahead = NULL; packet; ahead = packet, packet = packet->next) {
        if (is_passed_over(packet) || (best && best->departed <= packet->departed))
            continue;
        best = packet;
        *before = ahead;
        if (!queue->egress->favours_oldest)
            break;
    }
    return best;
}

/* Sends a packet of the queue, if the far end has room for it. */
static bool serve_queue(struct packets *packets, struct egress_queue *queue)
{
    struct packet *before = NULL,
                  *packet = queue->egress->leaves_fifos ? arbitrate(queue, &before) : queue->waiting.first;
    if (!packet)
        return false;
    struct lane *lane = packet->booked ? packet->booked : roomiest_lane(queue);
    if (!packet->booked && lane->room < packet->size) {
        if (isnan(queue->egress->stalled_since))
            queue->egress->stalled_since = packets_now(packets);
        return false;
    }
    *(before ? &before->next : &queue->waiting.first) = packet->next;
    if (!packet->next)
        queue->waiting.last = before;
    if (!packet->held && queue->injected > 0) {
        struct packet *next = packet_list_take(&queue->injecting);
        queue->injected -= next == NULL;
        if (next) {
            next->departed = packets_now(packets);
            packet_list_add(&queue->waiting, next);
        }
    }
    transmit(packets, queue, packet, lane);
    return true;
}

/* Its queues take turns. */
static void serve(struct packets *packets, struct egress *egress)
{
    if (egress->busy || egress->queued == 0)
        return;
    struct egress_queue *last = egress->turn, *queue = last;
    do
        queue = queue->next;
    while (!serve_queue(packets, queue) && queue != last);
}

/* Joining a queue */

static void strand(struct packets *packets, struct packet *packet)
{
    if (packet->booked)
        g_steal_pointer(&packet->booked)->room += packet->size;
    if (packet->held)
        packet->held->head_wants = NULL;
    leave_buffer(packets, packet, packets_now(packets));
    receiving_strand(packets, packet);
}

static void join_queue(struct packets *packets, void *subject, int amount G_GNUC_UNUSED)
{
    struct packet *packet = subject;
    struct egress_queue *queue = packet->wanted;
    struct egress *egress = queue->egress;
    if (G_UNLIKELY(egress->is_down)) {
        strand(packets, packet);
        return;
    }
    if (G_UNLIKELY(egress->control == CONTROL_LOSSY) && packet->held && !egress->leaves_fifos &&
        queue->queued + packet->size > egress->buffer) {
        egress->drops++;
        leave_buffer(packets, packet, packets_now(packets));
        receiving_lose(packets, packet);
        return;
    }
    if (!packet->held)
        packet->queued = packets_now(packets);
    else if (egress->leaves_fifos)
        packet->held->head_wants = egress;
    /* All that a node sends is one input of its router, with a head for each virtual channel. */
    bool is_injected = !packet->held && egress->leaves_fifos;
    bool is_behind = is_injected && queue->injected == egress->wiring->injection_channels;
    packet_list_add(is_behind ? &queue->injecting : &queue->waiting, packet);
    queue->injected += is_injected && !is_behind;
    queue->queued += packet->size;
    egress->queued += packet->size;
    bool is_passing = packet->held != NULL;
    serve(packets, egress);
    if (is_passing)
        egress->longest_queue = MAX(egress->longest_queue, egress->queued);
}

/* The packet stays in the NIC's buffer until the links inside the node have carried it. */
static void eject(struct packets *packets, struct packet *packet)
{
    double done = node_links_receive(packets, packet);
    leave_buffer(packets, packet, done);
    receiving_take(packets, packet, done);
}

/* A port cannot start on a packet that comes more slowly than it would send, as from a slower link. */
void switching_forward(struct packets *packets, struct packet *packet)
{
    int here = packet->held ? packet->held->egress->far_end : packet->subflow->source;
    if (packet->route ? !packet->wanted : here == packet->subflow->target) {
        eject(packets, packet);
        return;
    }
    if (!packet->route)
        packet->wanted = forwarding_choose(packets, packet, here);
    if (G_UNLIKELY(!packet->wanted)) {
        strand(packets, packet);
        return;
    }
    const struct egress *egress = packet->wanted->egress;
    double sending = packet->bytes * egress->seconds_a_byte, ready = packet->tail - sending;
    if (ready > MAX(packets_now(packets), egress->free_at) + ROUNDING * sending)
        packets_post(packets, ready, join_queue, packet, 0);
    else
        join_queue(packets, packet, 0);
}

void switching_flush(struct packets *packets, struct egress *egress)
{
    for (struct egress_queue *queue = egress->turn; egress->queued > 0; queue = queue->next) {
        queue->injected = 0;
        for (struct packet *packet;
             (packet = packet_list_take(queue->waiting.first ? &queue->waiting : &queue->injecting));) {
            queue->queued -= packet->size;
            egress->queued -= packet->size;
            strand(packets, packet);
        }
    }
    egress->stalled_since = NAN;
}
