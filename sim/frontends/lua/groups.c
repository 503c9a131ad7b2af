/* Groups of ranks, and the collectives on them. */
#include "sim/frontends/lua/algorithms.h"
#include "sim/frontends/lua/arguments.h"
#include "sim/shortcuts/forecast.h"

#define KNOWN_GROUPS "rackcast.groups"

enum manner { BLOCKING, IMMEDIATE, QUEUED };

/* One table for each group, shared by all ranks; the registry maps each to the other. */
void push_group(lua_State *state, struct group *group)
{
    lua_getfield(state, LUA_REGISTRYINDEX, KNOWN_GROUPS);
    if (lua_rawgetp(state, -1, group) == LUA_TNIL) {
        lua_pop(state, 1);
        lua_createtable(state, 0, 1);
        lua_pushinteger(state, group->size);
        lua_setfield(state, -2, "size");
        luaL_setmetatable(state, GROUP);
        lua_pushvalue(state, -1);
        lua_rawsetp(state, -3, group);
        lua_pushvalue(state, -1);
        lua_pushlightuserdata(state, group);
        lua_rawset(state, -4);
    }
    lua_remove(state, -2);
}

struct group *check_group(lua_State *state, int index)
{
    lua_getfield(state, LUA_REGISTRYINDEX, KNOWN_GROUPS);
    lua_pushvalue(state, index);
    if (lua_rawget(state, -2) != LUA_TLIGHTUSERDATA)
        raise_message(state, index == 1 ? "call this with a colon, as in rank.world:barrier()"
                                        : "the first argument must be a group, such as rank.world");
    struct group *group = lua_touserdata(state, -1);
    lua_pop(state, 2);
    return group;
}

int check_position(lua_State *state, const struct group *group)
{
    int position = group_position(group, rank_id(current_task(state)->rank));
    if (position < 0)
        raise_message(state, "the calling rank is not in this group; ask group:contains(rank.id) first");
    return position;
}

static int own_position(lua_State *state)
{
    lua_pushinteger(state, check_position(state, check_group(state, 1)));
    return 1;
}

static int contains(lua_State *state)
{
    lua_pushboolean(state, group_position(check_group(state, 1), check_peer(state, 2)) >= 0);
    return 1;
}

static int member(lua_State *state)
{
    const struct group *group = check_group(state, 1);
    lua_pushinteger(state, group_rank(group, check_whole(state, 2, 0, group->size - 1, "the position")) -
                               script_of(state)->job->first);
    return 1;
}

static int give_slice(lua_State *state, const struct group *group, int first, int count, int stride, int label)
{
    if (!group->listed) {
        push_group(state,
                   group_of_range(group->runtime, group_rank(group, first), count, stride * group->stride, label));
        return 1;
    }
    int *ranks = push_scratch(state, int, count);
    for (int i = 0; i < count; i++)
        ranks[i] = group_rank(group, first + i * stride);
    push_group(state, group_of_list(group->runtime, ranks, count, label));
    return 1;
}

static int slice(lua_State *state)
{
    const struct group *group = check_group(state, 1);
    int first = check_whole(state, 2, 0, group->size - 1, "the first position");
    int stride = lua_isnoneornil(state, 4) ? 1 : check_whole(state, 4, 1, group->size, "the stride");
    return give_slice(state, group, first,
                      check_whole(state, 3, 1, (group->size - 1 - first) / stride + 1, "the count"), stride,
                      group->label);
}

/* The group cut into blocks of count x stride, and the caller's slice of its block. */
static int split(lua_State *state)
{
    const struct group *group = check_group(state, 1);
    int count = check_whole(state, 2, 1, group->size, "the count"), position = check_position(state, group);
    int stride = lua_isnoneornil(state, 3) ? 1 : check_whole(state, 3, 1, group->size / count, "the stride");
    if (group->size % (count * stride))
        raise_message(state, "%d ranks do not split into groups of %d, %d apart", group->size, count, stride);
    return give_slice(state, group, position - position % (count * stride) + position % stride, count, stride,
                      group->label);
}

static int duplicate(lua_State *state)
{
    const struct group *group = check_group(state, 1);
    guint label = (guint)group->label * 31 + g_quark_from_string(luaL_checkstring(state, 2));
    return give_slice(state, group, 0, group->size, 1, (int)(label & G_MAXINT));
}

static int pick(lua_State *state)
{
    const struct group *group = check_group(state, 1);
    luaL_checktype(state, 2, LUA_TTABLE);
    int count = (int)MIN(lua_rawlen(state, 2), (lua_Unsigned)group->size + 1), *ranks = push_scratch(state, int, count);
    for (int i = 0; i < count; i++) {
        lua_rawgeti(state, 2, i + 1);
        ranks[i] = group_rank(group, check_whole(state, -1, 0, group->size - 1, "a position"));
        lua_pop(state, 1);
    }
    struct group *picked = count ? group_of_list(group->runtime, ranks, count, group->label) : NULL;
    if (!picked)
        raise_message(state, "a group needs one position or more, each listed once");
    push_group(state, picked);
    return 1;
}

static int node_group(lua_State *state)
{
    const struct group *group = check_group(state, 1);
    int own = group_rank(group, check_position(state, group)), neighbours = 0, count = 0;
    const int *ranks = runtime_ranks_on(group->runtime, runtime_place(group->runtime, own).node, &neighbours);
    int *members = push_scratch(state, int, neighbours);
    for (int i = 0; i < neighbours; i++)
        if (group_position(group, ranks[i]) >= 0)
            members[count++] = ranks[i];
    push_group(state, group_of_list(group->runtime, members, count, group->label));
    return 1;
}

struct call_options {
    const char *protocol;
    int root, buffer, via, count;
};

static void read_call_options(lua_State *state, int index, const struct group *group, struct call *call)
{
    static const struct option options[] = {
        {"algorithm", .type = OPTION_OTHER},
        OPTION(struct call_options, protocol, OPTION_TEXT),
        OPTION(struct call_options, root, OPTION_WHOLE),
        OPTION(struct call_options, buffer, OPTION_CHOICE, .choices = memory_names),
        OPTION(struct call_options, count, OPTION_WHOLE),
        OPTION(struct call_options, via, OPTION_FABRIC),
        {0},
    };
    struct call_options given = {.via = ANY_FABRIC, .count = 1};
    GError *error = NULL;
    read_options(state, index, options, &given);
    if (given.count < 1)
        raise_message(state, "count must be 1 or more");
    if (given.root >= group->size)
        raise_message(state, "root is %d; it is a position in the group, from 0 to %d", given.root, group->size - 1);
    if (given.protocol && !g_str_equal(given.protocol, "auto") &&
        (call->collective.protocol = choose("protocol", given.protocol, protocol_names, &error)) < 0)
        raise_error(state, error);
    call->collective.root = given.root;
    call->repeats = given.count - 1;
    call->memory = given.buffer;
    call->fabric = given.via;
    if (!lua_istable(state, index))
        return;
    lua_pushliteral(state, "algorithm");
    lua_rawget(state, index);
    check_algorithm(state, lua_gettop(state), group, &call->collective);
    lua_pop(state, 1);
}

static const double *check_sizes(lua_State *state, int index, const struct group *group)
{
    if (lua_rawlen(state, index) != (lua_Unsigned)group->size)
        raise_message(state, "the list has %d sizes; it needs one for each of the group's %d ranks",
                      (int)lua_rawlen(state, index), group->size);
    double *sizes = push_scratch(state, double, group->size);
    for (int i = 0; i < group->size; i++) {
        lua_rawgeti(state, index, i + 1);
        sizes[i] = check_quantity(state, -1, BYTES, "a size");
        lua_pop(state, 1);
    }
    return sizes;
}

static int collective(lua_State *state)
{
    enum manner manner = lua_tointeger(state, lua_upvalueindex(2));
    struct stream *stream = NULL;
    struct task *task = manner == QUEUED ? calling_task(state, &stream) : current_task(state);
    int next = manner == QUEUED ? 2 : 1;
    struct group *group = check_group(state, next++);
    if (group_position(group, rank_id(task->rank)) < 0)
        check_position(state, group);
    struct call call = {{lua_tointeger(state, lua_upvalueindex(1)), .protocol = ANY_PROTOCOL}};
    read_call_options(state, next + (call.collective.op != BARRIER), group, &call);
    if (call.collective.op == ALL_TO_ALL && lua_istable(state, next))
        call.sizes = check_sizes(state, next, group);
    else if (call.collective.op != BARRIER)
        call.collective.size = check_quantity(state, next, BYTES, "the size");
    if (call.sizes && call.collective.algorithm && call.collective.algorithm->is_own)
        raise_message(state,
                      "an algorithm of your own sends shares of one size, so it cannot run an uneven all_to_all");

    /* Planning a large collective takes a while, and is not the script's doing. */
    struct watchdog *watchdog = &script_of(state)->sandbox.watchdog;
    watchdog->running = NULL;
    request handle = issue_collective(task, manner == BLOCKING ? task->stream : stream, group, &call);
    watchdog->running = state;
    return manner == BLOCKING ? wait_then(state, handle, NULL) : give_request(state, handle, stream);
}

static int collective_time(lua_State *state)
{
    struct call call = {{check_choice(state, 2, collective_op_names, "operation"), .protocol = ANY_PROTOCOL}};
    struct group *group = check_group(state, 1);
    call.collective.size = check_quantity(state, 3, BYTES, "the size");
    read_call_options(state, 4, group, &call);
    if (group->size == 1) {
        lua_pushnumber(state, 0);
        return 1;
    }
    GError *error = NULL;
    struct watchdog *watchdog = &script_of(state)->sandbox.watchdog;
    watchdog->running = NULL;
    struct forecast *forecast = collective_rough_forecast(group, &call, &error);
    watchdog->running = state;
    if (!forecast)
        raise_error(state, error);
    double seconds = forecast_rough_total(forecast, 1 + call.repeats);
    forecast_release(forecast);
    lua_pushnumber(state, seconds);
    return 1;
}

static void add_collectives(lua_State *state, const char *class, const char *prefix, enum manner manner)
{
    luaL_getmetatable(state, class);
    lua_getfield(state, -1, "__index");
    for (int op = 0; op < COLLECTIVE_OP_COUNT; op++) {
        lua_pushfstring(state, "%s%s", prefix, collective_op_names[op]);
        lua_pushinteger(state, op);
        lua_pushinteger(state, manner);
        lua_pushcclosure(state, collective, 2);
        lua_rawset(state, -3);
    }
    lua_pop(state, 2);
}

void open_groups(lua_State *state)
{
    static const luaL_Reg methods[] = {{"position", own_position},
                                       {"contains", contains},
                                       {"member", member},
                                       {"slice", slice},
                                       {"split", split},
                                       {"duplicate", duplicate},
                                       {"pick", pick},
                                       {"on_node", node_group},
                                       {"estimate", collective_time},
                                       {0}};
    lua_newtable(state);
    lua_setfield(state, LUA_REGISTRYINDEX, KNOWN_GROUPS);
    open_algorithms(state);
    class_add(state, GROUP, methods);
    add_collectives(state, GROUP, "", BLOCKING);
    add_collectives(state, GROUP, "i", IMMEDIATE);
    add_collectives(state, STREAM, "", QUEUED);
}
