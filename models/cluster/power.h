/* What a cluster draws: nodes, switches and optics, without the building around them. */
#pragma once

#include "models/cluster/cluster.h"

/* Watts with every GPU and CPU idle. A switch draws power + ports * port_power, and a port, NIC or cable that states
 * no power draws terabit_power * rate / (1 Tb/s). */
double node_idle_power(const struct node_type *type);
double switch_power(const struct part *crossbar, double port_rate);
double cable_power(const struct part *link);
double cluster_idle_power(const struct cluster *cluster);

/* A GPU that states only its power limit is taken to run at it. */
static inline double gpu_working_power(const struct gpu *gpu)
{
    return gpu->busy_power > 0 ? gpu->busy_power : gpu->rated_power;
}

/* Watts that one GPU adds to its node's idle power. While it computes: busy - idle, plus an equal share of what the
 * chassis adds under load. While it only communicates: waiting - idle. */
double gpu_busy_excess(const struct node_type *type, const struct gpu *gpu);
double gpu_waiting_excess(const struct gpu *gpu);

/* Watts that each busy core adds: (busy - idle) / cores. */
double core_busy_excess(const struct cpu *cpu);

/* Mean watts that the cards' filters add: each one's filter_power times its use. `link_uses` has the share of its
 * capacity that each of the cluster's links carried. */
double filters_power(const struct cluster *cluster, const double *link_uses);

/* The names of the cluster's parts that do not state what they draw at work; 0 W is a statement. With any, every sum of
 * power or energy is a lower bound. The caller owns the array. */
GPtrArray *unpowered_parts(const struct cluster *cluster);

/* Adds a sentence on those to `notes`, which owns it, and one on GPUs and CPUs that lack only their idle power. */
void note_missing_power(const struct cluster *cluster, const GPtrArray *unpowered, GPtrArray *notes);
