#include "sim/network/packets/receiving.h"

#include "sim/network/packets/queue_pairs.h"
#include "sim/network/packets/sending.h"
#include "sim/network/packets/shipment.h"
#include "sim/network/packets/wiring.h"

/* When the sender hears of what happens to a packet at `time`. */
static double feedback_time(const struct packet *packet, double time)
{
    double latency = packet->subflow->pair->latency;
    return time + latency + MAX(0, latency - packet->latency);
}

static void acknowledge(struct packets *packets, void *subject, int amount G_GNUC_UNUSED)
{
    struct packet *packet = subject;
    struct queue_pair *pair = packet->pair;
    nscc_acknowledge(&pair->nscc, packets_now(packets), packet->bytes, packet->longest_wait, packet->marked);
    packet_free(packets, packet);
    sending_resume(packets, pair);
    queue_pair_release(packets, pair);
}

static void notify(struct packets *packets, void *subject, int amount G_GNUC_UNUSED)
{
    struct queue_pair *pair = subject;
    dcqcn_notify(&pair->dcqcn, pair->wiring->settings, packets_now(packets));
    queue_pair_release(packets, pair);
}

/* Takes the packet. */
static void answer(struct packets *packets, struct packet *packet, double done)
{
    struct queue_pair *pair = packet->subflow->pair;
    enum congestion_control control = subflow_control(packet->subflow);
    if (control == CONGESTION_NSCC) {
        pair->users++;
        packets_post(packets, feedback_time(packet, done), acknowledge, packet, 0);
        packet->longest_wait = (float)MAX(0, done - packet->departed - packet->latency);
        packet->pair = pair;
        return;
    }
    if (control == CONGESTION_DCQCN && packet->marked &&
        done >= pair->notified + pair->wiring->settings->notification_gap) {
        pair->users++;
        pair->notified = done;
        packets_post(packets, feedback_time(packet, done), notify, pair, 0);
    }
    packet_free(packets, packet);
}

static void resend(struct packets *packets, void *subject, int amount G_GNUC_UNUSED)
{
    struct packet *packet = subject;
    struct subflow *subflow = packet->subflow;
    struct queue_pair *pair = subflow->pair;
    if (subflow_control(subflow) == CONGESTION_NSCC)
        nscc_lose(&pair->nscc, packets_now(packets), packet->bytes);
    packet_list_add(&subflow->resends, packet);
    sending_offer(packets, subflow);
    sending_resume(packets, pair);
}

static void report_gaps(struct packets *packets, const struct packet *later, double done)
{
    struct packet_list *missing = &later->subflow->missing;
    while (missing->first && missing->first->departed < later->departed)
        packets_post(packets, feedback_time(later, done), resend, packet_list_take(missing), 0);
}

void receiving_take(struct packets *packets, struct packet *packet, double done)
{
    struct shipment *shipment = packet->subflow->shipment;
    double arrival = done + MAX(0, shipment->latency - packet->latency);
    shipment->arrives_at = MAX(shipment->arrives_at, arrival);
    shipment->wait_cause = packet->wait_cause ? packet->wait_cause : shipment->wait_cause;
    shipment->unarrived -= packet->bytes;
    shipment->outstanding--;
    report_gaps(packets, packet, done);
    answer(packets, packet, done);
    shipment_settle(packets, shipment);
}

static void time_out(struct packets *packets, void *subject, int amount);

static void set_timeout(struct packets *packets, struct subflow *subflow)
{
    if (subflow->has_timeout || !subflow->missing.first)
        return;
    subflow->has_timeout = true;
    subflow->shipment->holds++;
    double due = subflow->missing.first->departed + subflow->wiring->settings->timeout;
    packets_post(packets, MAX(due, packets_now(packets)), time_out, subflow, 0);
}

static void time_out(struct packets *packets, void *subject, int amount G_GNUC_UNUSED)
{
    struct subflow *subflow = subject;
    struct packet_list *missing = &subflow->missing;
    subflow->has_timeout = false;
    subflow->shipment->holds--;
    if (missing->first && missing->first->departed + subflow->wiring->settings->timeout <= packets_now(packets))
        while (missing->first)
            resend(packets, packet_list_take(missing), 0);
    set_timeout(packets, subflow);
    shipment_settle(packets, subflow->shipment);
}

void receiving_lose(struct packets *packets, struct packet *packet)
{
    struct subflow *subflow = packet->subflow;
    if (subflow->shipment->is_datagram) {
        if (subflow->shipment->flow)
            subflow->shipment->flow->is_lost = true;
        receiving_take(packets, packet, packets_now(packets));
    } else if (subflow_control(subflow) == CONGESTION_NSCC) {
        packets_post(packets, feedback_time(packet, packets_now(packets)), resend, packet, 0);
    } else {
        packet_list_add(&subflow->missing, packet);
        set_timeout(packets, subflow);
    }
}

void receiving_strand(struct packets *packets, struct packet *packet)
{
    packet->subflow->shipment->is_halted = true;
    packet_list_add(&packets->stranded, packet);
    packets->may_rescue |= !packet->wanted || egress_is_broken(packet->wanted->egress);
}

void receiving_rescue(struct packets *packets)
{
    struct packet_list stranded = packets->stranded;
    packets->stranded.first = NULL;
    packets->may_rescue = false;
    for (struct packet *packet; (packet = packet_list_take(&stranded));) {
        const struct egress *egress = packet->wanted ? packet->wanted->egress : NULL;
        if (egress && egress->is_down && !egress_is_broken(egress))
            packet_list_add(&packets->stranded, packet);
        else
            receiving_take(packets, packet, packets_now(packets));
    }
}
