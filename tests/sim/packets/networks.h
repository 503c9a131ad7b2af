/* Random networks and traffic for the tests of packets. */
#pragma once

#include "tests/support/runs.h"

#define ANY(random, ...) \
    ((const char *[]){__VA_ARGS__})[g_rand_int_range(random, 0, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))]

/* So many seeds, or that many times the variable MORE_SEEDS. */
static inline int seeds(int usual)
{
    return usual * (g_getenv("MORE_SEEDS") ? (int)g_ascii_strtoll(g_getenv("MORE_SEEDS"), NULL, 10) : 1);
}

/* 16 nodes or more, with one rank each. The caller owns the words. */
static inline GString *draw_network(GRand *random)
{
    GString *words = g_string_new("ranks_per_node=1");
    int kind = g_rand_int_range(random, 0, 10);
    if (kind < 6) {
        g_string_append_printf(words, " platform=generic gpus_per_node=1 nodes=%d", g_rand_int_range(random, 16, 40));
        g_string_append_printf(words, " network=%s",
                               ANY(random, "infiniband", "infiniband", "roce", "slingshot", "efa",
                                   "roce congestion_control=none port_buffer=60000"));
        g_string_append_printf(words, " routing=%s", ANY(random, "static", "hashed", "adaptive", "adaptive"));
        g_string_append_printf(words, " %s",
                               ANY(random, "switch_ports=8", "switch_ports=6", "switch_ports=12 oversubscription=2",
                                   "topology=dragonfly switch_ports=12", "switch_ports=8 planes=2",
                                   "switch_ports=12 queue_pairs=3", "switch_ports=12 halls=2 hall_distance=100m"));
    } else if (kind < 9) {
        g_string_append_printf(words, " platform=generic gpus_per_node=1 network=%s", ANY(random, "fpga", "apenet-v5"));
        g_string_append_printf(words, " routing=%s", ANY(random, "static", "hashed", "adaptive"));
        g_string_append_printf(words, " %s",
                               ANY(random, "dims=4x4", "dims=6x3x2", "dims=16", "topology=mesh dims=5x4",
                                   "topology=twisted-torus nodes=32", "dims=4x5 virtual_channels=4"));
    } else {
        g_string_append_printf(words, " platform=%s",
                               ANY(random, "quong", "exanest", "ha-pacs-tca nodes=16", "ideal nodes=20",
                                   "generic topology=hyperx nodes=32 gpus_per_node=1", "dgx-h100 nodes=16",
                                   "generic gpus_per_node=0 nics_per_node=2 nodes=16"));
    }
    g_string_append_printf(words, " seed=%d", g_rand_int_range(random, 1, 1000));
    return words;
}

/* So many of the last nodes send to node 0, and from `start` on the very last sends to another. */
#define INCAST_AND_VICTIM                                                                                             \
    "return scenario { params = { bytes = { '1MiB' }, victim_bytes = { '1MiB' }, senders = { 8 }, start = { '100us' " \
    "}, "                                                                                                             \
    "to = { 1 }, level = { 0 } }, run = function(rank, p) "                                                           \
    "if rank.id == rank.world.size - 1 then rank:sleep(p.start) "                                                     \
    "rank:put(p.to, p.victim_bytes, { buffer = 'host', service_level = p.level }) "                                   \
    "rank:sample('victim', rank:now() - p.start, 'time') "                                                            \
    "elseif rank.id >= rank.world.size - 1 - p.senders then rank:put(0, p.bytes, { buffer = 'host' }) "               \
    "rank:sample('incast', rank:now(), 'time') end end }"
