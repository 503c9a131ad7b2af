#include "models/parts/link.h"

#include "models/parts/fit_columns.h"

static const char *const protocols[] = {"plain", "pcie", "infiniband", "ethernet", "nvlink", NULL};
static const char *const media[] = {"any", "optical", "none", NULL};

const struct field link_fields[] = {
    CHOICE(struct link, protocol, protocols, "sets coding, payload and header where they are not given"),
    OPTIONAL(struct link, generation, COUNT, 0, ON_BANDWIDTH, "PCIe generation, 1 to 6, which sets the rate"),
    OPTIONAL(struct link, lanes, COUNT, 1, ON_BANDWIDTH, "PCIe lanes, or NVLinks side by side"),
    OPTIONAL(struct link, peers, COUNT, 0, 0,
             "GPUs among which the board divides its lanes, fitted or not: 1 for a bridge; 0 if it suits any number"),
    PORT_RATE(struct link, rate, INFINITY, ON_BANDWIDTH, "marketed rate of one lane, one way"),
    OPTIONAL(struct link, coding, FRACTION, 0, ON_BANDWIDTH, "share of the marketed rate that line coding leaves"),
    OPTIONAL(struct link, payload, BYTES, 0, ON_BANDWIDTH, "most data in a packet: the MTU, or PCIe's payload size"),
    OPTIONAL(struct link, header, BYTES, 0, ON_BANDWIDTH, "all that a packet carries besides data"),
    OPTIONAL(struct link, read_completion, BYTES, 0, ON_BANDWIDTH,
             "most data in the answer to a PCIe read, if less than the payload size"),
    CHOICE(struct link, acknowledged, no_yes, "whether PCIe's ACK and credit packets share the data's direction"),
    OPTIONAL(
        struct link, efficiency, FRACTION, 1, ON_BANDWIDTH,
        "share that is achieved of the rate left by coding and headers",
        FIT_BY_ROLE({OF_NCCL | OF_MESSAGES, 0.4, 0.005, 1, .remedy = RUN_RDMA, .carries = CAUSE_BIT(CAUSE_NETWORK)},
                    {OF_NCCL | OF_COPIES, 0.15, 0.05, 1, .remedy = RUN_ONE_NODE, .carries = CAUSE_BIT(CAUSE_NVLINK)},
                    {OF_NCCL | OF_COPIES, 0.05, 0.05, 1, .carries = CAUSE_BIT(CAUSE_PCIE)})),
    OPTIONAL(struct link, duplex, RATIO, 2, ON_BANDWIDTH,
             "both directions together over one alone; 2 if independent, as on every cable of a fabric"),
    OPTIONAL(struct link, latency, DURATION, 0, ON_LATENCY, "time to cross the link; on a torus, of one whole hop",
             FIT(OF_MESSAGES, 0.7, NS, 100 * US, .remedy = RUN_FAR_PEER, .carries = CAUSE_BIT(CAUSE_NETWORK),
                 .on_torus = true)),
    OPTIONAL(struct link, power, POWER, 0, ON_ENERGY, "draw of one network cable, with the optics at both ends"),
    OPTIONAL(struct link, terabit_power, POWER, 0, ON_ENERGY,
             "where no power is given: draw for each Tb/s of its rate"),
    CHOICE(struct link, medium, media,
           "what a network cable is: copper where that reaches, always optical, or none (radio)"),
    FLOW_CONTROL_FIELDS(struct link),
    {0},
};

/* A PCIe write carries a 16-byte header (with a 64-bit address) and a completion one of 12. Framing, sequence number
 * and link CRC add 8 to either. */
enum { PCIE_GENERATIONS = 6, PCIE_WRITE_HEADER = 24, PCIE_COMPLETION_HEADER = 20, PCIE_FRAMING = 8 };

/* Transfers a second on one lane, and line coding, from the PCI Express base specifications: 8b/10b, then 128b/130b.
 * Gen6 puts 236 bytes of packets in each 256-byte flit, whose other bytes do the framing and the acknowledging. */
static const struct {
    double transfers, coding;
} pcie[PCIE_GENERATIONS + 1] = {
    {0, 1}, {2.5e9, 0.8}, {5e9, 0.8}, {8e9, 128 / 130.0}, {16e9, 128 / 130.0}, {32e9, 128 / 130.0}, {64e9, 236 / 256.0},
};

/* Bytes of a full packet. The headers are:
 *   InfiniBand  local route 8, base transport 12, two CRCs 4 + 2, delimiters 2
 *   RoCE v2     preamble 8, Ethernet 14, IPv4 20, UDP 8, base transport 12, two CRCs 4 + 4, gap between frames 12
 *   NVLink      one 16-byte flit before sixteen of data */
static const struct {
    double payload, header;
} framings[] = {
    [LINK_PLAIN] = {0, 0},          [LINK_PCIE] = {256, PCIE_WRITE_HEADER},
    [LINK_INFINIBAND] = {4096, 28}, [LINK_ETHERNET] = {4096, 82},
    [LINK_NVLINK] = {256, 16},
};

bool link_check(const struct link *link, GError **error)
{
    if (link->protocol == LINK_PCIE && (link->generation < 1 || link->generation > PCIE_GENERATIONS))
        return bad_input(error, "a PCIe link needs a generation from 1 to %d", PCIE_GENERATIONS);
    if (link->protocol != LINK_PCIE && link->protocol != LINK_PLAIN && isinf(link->rate))
        return bad_input(error, "it needs a rate, such as rate=\"400Gbps\"");
    if (link->duplex < 1 || link->duplex > 2)
        return bad_input(error, "duplex must lie between 1 (one direction at a time) and 2 (independent directions)");
    if (link->header > 0 && link->payload == 0 && link->protocol == LINK_PLAIN)
        return bad_input(error, "a header needs a payload, the most data that a packet holds");
    if (link->payload > 0 && link->payload < 1)
        return bad_input(error, "a packet holds 1 byte or more");
    return flow_control_check(&link->flow, link_packet_data(link) / link_data_share(link), error);
}

double link_line_rate(const struct link *link)
{
    return link->lanes * (link->protocol == LINK_PCIE ? pcie[(int)link->generation].transfers / 8 : link->rate);
}

/* SDR, DDR and QDR ports are sold by their signalling rate, with 8b/10b still to come off, and FDR's 56 Gb/s stands
 * for 4 x 14.0625 with 64b/66b. From EDR on the marketed rate is the data rate. */
static double infiniband_coding(double rate)
{
    double gigabits = rate * 8e-9;
    if (gigabits < 41)
        return 0.8;
    return fabs(gigabits - 56) < 0.5 ? 56.25 / gigabits * 64 / 66 : 1;
}

static double coding(const struct link *link)
{
    if (link->coding > 0)
        return link->coding;
    if (link->protocol == LINK_PCIE)
        return pcie[(int)link->generation].coding;
    return link->protocol == LINK_INFINIBAND ? infiniband_coding(link->rate) : 1;
}

static bool has_flits(const struct link *link) { return link->protocol == LINK_PCIE && link->generation == 6; }

static double payload(const struct link *link)
{
    return link->payload > 0 ? link->payload : framings[link->protocol].payload;
}

static double header(const struct link *link)
{
    return link->header > 0 ? link->header : framings[link->protocol].header - (has_flits(link) ? PCIE_FRAMING : 0);
}

double link_packet_data(const struct link *link) { return payload(link) > 0 ? payload(link) : 4096; }

double link_data_share(const struct link *link)
{
    return link_packet_data(link) / (link_packet_data(link) + header(link));
}

/* The share of symbols that PCIe's link layer leaves to packets, after Neugebauer et al., "Understanding PCIe
 * performance for end host networking", SIGCOMM 2018. An 8-byte ACK and an 8-byte credit update are sent once in
 *
 *     symbols = (payload + 28) x factor / lanes + delay
 *
 * which is the specification's limit on an ACK's latency, and a skip sequence of 4 symbols once in 1538. One-way
 * streams measure faster than this, since ACKs and credits then travel against the data. */
static double pcie_link_layer(const struct link *link)
{
    if (!link->acknowledged || link->protocol != LINK_PCIE || has_flits(link))
        return 1;
    static const double delays[] = {0, 19, 70, 115};
    double factor = link->lanes >= 12 ? 3 : link->lanes >= 8 ? 2.5 : 1.4;
    double symbols = floor((payload(link) + 28) * factor / link->lanes + delays[MIN((int)link->generation, 3)]);
    return 1 - 16 / symbols - 4 / 1538.0;
}

static double framed_rate(const struct link *link, double data, double overhead)
{
    double share = data > 0 ? data / (data + overhead) : 1;
    return link_line_rate(link) * coding(link) * pcie_link_layer(link) * share * link->efficiency;
}

double link_capacity(const struct link *link) { return framed_rate(link, payload(link), header(link)); }

double link_read_capacity(const struct link *link)
{
    if (link->protocol != LINK_PCIE)
        return link_capacity(link);
    double data = link->read_completion > 0 ? MIN(link->read_completion, payload(link)) : payload(link);
    return framed_rate(link, data, fmax(0, header(link) - (PCIE_WRITE_HEADER - PCIE_COMPLETION_HEADER)));
}

double link_equivalent_bytes(const struct link *link, double bytes)
{
    double data = payload(link);
    if (data == 0)
        return bytes;
    double packets = fmax(1, ceil(bytes / data));
    return (bytes + packets * header(link)) * data / (data + header(link));
}
