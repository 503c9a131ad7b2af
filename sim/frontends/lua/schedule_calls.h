/* The `schedule` that a user's algorithm is given: what it may know of the group, and the calls that write its sends.
 */
#pragma once

#include "models/collectives/steps_check.h"
#include "sim/frontends/lua/script.h"

enum { BY_NODE, BY_DOMAIN, PARTITION_COUNT };

struct written_schedule {
    enum collective_op op;
    int root;
    struct steps *steps; /* NULL once it has been dropped */
    bool is_open;        /* it takes more sends */
    struct partition partitions[PARTITION_COUNT];
    int sets[]; /* that those point into */
};

void open_schedule_calls(lua_State *state);

/* Pushes an open one without sends. It lasts while Lua holds it. */
struct written_schedule *push_schedule(lua_State *state, const struct group *group, enum collective_op op, int root);
