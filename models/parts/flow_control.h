/* What a fabric's link does when more comes than it can carry: buffers, flow control and congestion control. These are
 * figures of a link, and only packets (sim/network/packets) act on them. */
#pragma once

#include "models/parts/field.h"

enum link_control { CONTROL_BY_PROTOCOL, CONTROL_CREDITS, CONTROL_PFC, CONTROL_LOSSY };
enum congestion_control { CONGESTION_NONE, CONGESTION_DCQCN, CONGESTION_NSCC };
enum spraying { SPRAY_SHORTEST_QUEUE, SPRAY_ROUND_ROBIN };
enum arbitration { ARBITRATE_IN_TURN, ARBITRATE_BY_AGE };
extern const char *const link_control_names[], *const congestion_control_names[], *const spraying_names[],
                                                                                      *const arbitration_names[];

enum { MOST_VIRTUAL_CHANNELS = 16, MOST_SERVICE_LEVELS = 16, MOST_QUEUE_PAIRS = 64 };

struct flow_control {
    int kind, congestion, spraying, arbitration;
    double buffer, virtual_channels, service_levels, queue_pairs;
    double ecn_min, ecn_max, ecn_probability;
    double timeout;
    double notification_gap, alpha_period, alpha_gain, increase_period, additive_step; /* of DCQCN */
};

#define FLOW_FIGURE(name, type, member, dimension, fallback, help) \
    NAMED(name, type, flow.member, dimension, fallback, 0, help)
#define FLOW_CHOICE(name, type, member, names, help)                                            \
    {                                                                                           \
        name, offsetof(type, flow.member), FIELD_CHOICE, NUMBER, 0, 0, help, .choices = (names) \
    }

/* DCQCN's fallbacks are the settings of Zhu et al., SIGCOMM 2015, whose step of 40 Mb/s was on links of 40 Gb/s. */
#define FLOW_CONTROL_FIELDS(type)                                                                                      \
    FLOW_CHOICE("flow_control", type, kind, link_control_names,                                                        \
                "what keeps a buffer from overflowing; auto is pfc on Ethernet, and otherwise credits"),               \
        FLOW_FIGURE("buffer", type, buffer, BYTES, 0,                                                                  \
                    "of each virtual channel of a port; 0 for four packets more than a round trip holds"),             \
        FLOW_FIGURE("virtual_channels", type, virtual_channels, COUNT, 0,                                              \
                    "of each service level; 0 for as many as keep the routes free of deadlock"),                       \
        FLOW_FIGURE("service_levels", type, service_levels, COUNT, 1, "classes of traffic with buffers of their own"), \
        FLOW_FIGURE("queue_pairs", type, queue_pairs, COUNT, 1,                                                        \
                    "that a transfer is split over, each with its own hashed route"),                                  \
        FLOW_CHOICE("spraying", type, spraying, spraying_names, "how adaptive routing chooses a port for a packet"),   \
        FLOW_CHOICE("arbitration", type, arbitration, arbitration_names,                                               \
                    "how a card's router chooses among its inputs"),                                                   \
        FLOW_CHOICE("congestion_control", type, congestion, congestion_control_names, "what slows the senders down"),  \
        FLOW_FIGURE("ecn_min", type, ecn_min, BYTES, 0, "queue at which marking starts, with ecn_max"),                \
        FLOW_FIGURE("ecn_max", type, ecn_max, BYTES, 0,                                                                \
                    "queue above which all is marked; 0 for what suits the congestion control"),                       \
        FLOW_FIGURE("ecn_probability", type, ecn_probability, FRACTION, 0,                                             \
                    "share that is marked just below ecn_max; 0 for what suits the congestion control"),               \
        FLOW_FIGURE("retransmit_timeout", type, timeout, DURATION, 1e-3,                                               \
                    "until a lost packet is sent again, if no later one shows the gap"),                               \
        FLOW_FIGURE("dcqcn_gap", type, notification_gap, DURATION, 50e-6, "least time between two notifications"),     \
        FLOW_FIGURE("dcqcn_alpha_period", type, alpha_period, DURATION, 55e-6,                                         \
                    "without a notification, after which alpha decays"),                                               \
        FLOW_FIGURE("dcqcn_gain", type, alpha_gain, FRACTION, 1 / 256.0, "weight of each period in alpha"),            \
        FLOW_FIGURE("dcqcn_increase_period", type, increase_period, DURATION, 55e-6, "between two rises of the rate"), \
        FLOW_FIGURE("dcqcn_step", type, additive_step, FRACTION, 1e-3, "additive increase, as a share of the rate")

/* `packet` is a whole one, in bytes. */
bool flow_control_check(const struct flow_control *flow, double packet, GError **error);
