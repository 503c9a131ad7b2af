#include "sim/transport/dma.h"

/* From the start of one block to that of the next; infinite if the NIC lacks the engine. */
static double block_gap(const struct nic *nic, enum nic_engine engine)
{
    double posted_singly = fmax(nic->post_overhead, 1 / nic->message_rate);
    switch (engine) {
    case ENGINE_PIO:
        return nic->pio_rate > 0 ? 0 : INFINITY;
    case ENGINE_DMA:
        return posted_singly;
    case ENGINE_CHAINED:
        return nic->descriptor_gap > 0 ? nic->descriptor_gap : INFINITY;
    case ENGINE_BLOCK_STRIDE:
        return nic->stride_gap > 0 ? nic->stride_gap : INFINITY;
    default:
        return fmin(posted_singly, fmin(block_gap(nic, ENGINE_CHAINED), block_gap(nic, ENGINE_BLOCK_STRIDE)));
    }
}

const char *dma_obstacle(const struct way *way, const struct message *message)
{
    bool is_filtered = message->filter != UNFILTERED;
    if (!way->fabric)
        return "engine, blocks, filter and scanned need a NIC on the way";
    if (way->staged)
        return "a staged transfer takes no engine, blocks, filter or scanned; pack it with a kernel, or send it direct";
    if (isinf(block_gap(way->nic, message->engine)))
        return "its NIC lacks that engine; leave it out, or give the NIC a pio_rate, descriptor_gap or stride_gap";
    if (message->engine == ENGINE_PIO &&
        (endpoint_device(way->cluster, way->from)->kind != DEVICE_CPU || message->verb == VERB_GET))
        return "PIO only writes from this rank's host memory; give buffer=host, or another engine";
    if (message->engine == ENGINE_PIO && message_filter_node(message, way) == way->from.node)
        return "PIO does not pass the sender's filter; give another engine";
    if (message->blocks > fmax(1, is_filtered ? message->unfiltered : message->bytes))
        return "the message has more blocks than bytes";
    if (is_filtered && fmin(message->unfiltered, message->bytes) < 1)
        return "a filter takes in and gives out at least 1 byte";
    return NULL;
}

/* The engine prepares a block while the one before is on the wire, so the slower of the two sets the pace. */
void dma_shape_path(const struct way *way, const struct message *message, double wire_bytes, struct path *path)
{
    if (message->engine == ENGINE_PIO)
        path->rate = fmin(path->rate, way->nic->pio_rate);
    if (message->blocks > 1)
        path->rate = fmin(path->rate, wire_bytes / ((message->blocks - 1) * block_gap(way->nic, message->engine)));
}
