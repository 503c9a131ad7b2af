/* What a job does with each of its process groups, and so which of them is data-parallel. */
#pragma once

#include "sim/frontends/traces/pytorch/graph.h"

struct group_use {
    const struct recorded_group *group; /* as the first rank that uses it has it */
    double reduced, gradients;          /* bytes: of all its reductions, and of those that are of gradients */
    bool by_fsdp, has_all_gather, has_reduce_scatter, has_all_to_all;

    bool is_data_parallel;
    bool shards; /* the parameters, or the optimizer's state */
};

/* One for each name of a group of several ranks. The caller owns the array. */
GArray *group_uses_find(const GPtrArray *graphs);

/* The group along which the job would grow, or NULL. `named` is as for parallelism_find. */
bool group_uses_choose_axis(GArray *uses, const char *named, const struct group_use **axis, GError **error);
