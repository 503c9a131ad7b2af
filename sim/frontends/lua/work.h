/* Work as a script describes it, and the launch that it becomes on a GPU. */
#pragma once

#include "sim/frontends/lua/arguments.h"

struct work {
    double flops, bytes, time, efficiency, count, power, cores, host;
    double m, n, k, batch; /* m is 0 for all but a matrix product */
    enum precision precision;
};
extern const struct option kernel_options[], gemm_options[];

/* The table at `index`, or but for a product a time. */
struct work read_work(lua_State *state, int index, const struct option *options);

/* The rank's GPU. Raises an error if it has none that can do the work. */
const struct gpu *check_gpu(lua_State *state, const struct rank *rank, const struct work *work);

struct launch launch_of_work(lua_State *state, const struct rank *rank, const struct work *work);

/* The rank whose GPU an estimate is for: the caller, or outside the ranks' programs the first. */
const struct rank *asking_rank(lua_State *state);
