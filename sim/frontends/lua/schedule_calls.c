#include "sim/frontends/lua/schedule_calls.h"

#include "sim/frontends/lua/arguments.h"

#define SCHEDULE "schedule"

/* Every send is routed and kept, and every member goes through every step. A ring of 1,024 just fits. */
enum { MOST_SENDS = 1 << 21, MOST_MEMBER_STEPS = 1 << 24, MOST_MEMBERS = 1 << 17 };

static struct written_schedule *check_schedule(lua_State *state)
{
    struct written_schedule *schedule = luaL_testudata(state, 1, SCHEDULE);
    if (!schedule)
        raise_message(state, "call this with a colon, as in schedule:step()");
    if (!schedule->is_open)
        raise_message(state, "a schedule can be used only until the function that was given it returns");
    return schedule;
}

static int check_member(lua_State *state, int index, const struct written_schedule *schedule, const char *what)
{
    return check_whole(state, index, 0, schedule->steps->size - 1, what);
}

static int step(lua_State *state)
{
    steps_next(check_schedule(state)->steps);
    return 0;
}

/* Only in an all-to-all can a member have more than the size to pass on. */
static double check_share(lua_State *state, int index, const struct written_schedule *schedule)
{
    if (schedule->op == BARRIER && lua_isnoneornil(state, index))
        return 1;
    if (lua_type(state, index) != LUA_TNUMBER)
        raise_message(state, "the share must be a number such as 1 / schedule.size, not %s",
                      luaL_typename(state, index));
    double share = lua_tonumber(state, index), most = schedule->op == ALL_TO_ALL ? schedule->steps->size : 1;
    if (!(share > 0 && share <= most * (1 + 1e-9)))
        raise_message(state, "the share is %g; it is a part of the collective's size, above 0 and at most %g",
                      isnan(share) ? NAN : share, most);
    return share;
}

static int send(lua_State *state)
{
    const struct written_schedule *schedule = check_schedule(state);
    struct steps *steps = schedule->steps;
    int from = check_member(state, 2, schedule, "the sender"), to = check_member(state, 3, schedule, "the receiver");
    double share = check_share(state, 4, schedule);
    if (from == to)
        raise_message(state, "position %d sends to itself; leave that send out", from);
    if (steps->sends->len == MOST_SENDS)
        raise_message(state, "an algorithm has at most %d sends; use fewer ranks", MOST_SENDS);
    if (steps_count(steps) > MOST_MEMBER_STEPS / steps->size)
        raise_message(state, "on %d ranks an algorithm has at most %d steps", steps->size,
                      MOST_MEMBER_STEPS / steps->size);
    steps_add(steps, from, to, share);
    return 0;
}

/* Upvalue 1 is a list with an entry for each position. */
static int look_up_position(lua_State *state)
{
    lua_rawgeti(state, lua_upvalueindex(1), check_member(state, 2, check_schedule(state), "the position") + 1);
    return 1;
}

/* Nodes and domains are numbered in the order of their first members. Returns how many there are. */
static int number_sets(const struct group *group, int by, int *set_of)
{
    const struct cluster *cluster = runtime_cluster(group->runtime);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    for (int position = 0; position < group->size; position++) {
        int node = runtime_place(group->runtime, group_rank(group, position)).node;
        void *key = GINT_TO_POINTER(by == BY_NODE ? node : cluster->nodes[node].domain);
        if (!g_hash_table_contains(numbers, key))
            g_hash_table_insert(numbers, key, GINT_TO_POINTER(g_hash_table_size(numbers)));
        set_of[position] = GPOINTER_TO_INT(g_hash_table_lookup(numbers, key));
    }
    return (int)g_hash_table_size(numbers);
}

/* Pushes a list of each set's positions, and stores each position's place in its set. */
static void push_sets(lua_State *state, const struct partition *partition, int size, int *places)
{
    lua_createtable(state, partition->count, 0);
    for (int set = 1; set <= partition->count; set++) {
        lua_newtable(state);
        lua_rawseti(state, -2, set);
    }
    for (int position = 0; position < size; position++) {
        lua_rawgeti(state, -1, partition->set_of[position] + 1);
        places[position] = (int)lua_rawlen(state, -1);
        lua_pushinteger(state, position);
        lua_rawseti(state, -2, places[position] + 1);
        lua_pop(state, 1);
    }
}

static void set_look_up(lua_State *state, int table, const char *name, const int *values, int count)
{
    push_list(state, values, count);
    lua_pushcclosure(state, look_up_position, 1);
    lua_setfield(state, table, name);
}

static void push_fields(lua_State *state, const struct written_schedule *schedule)
{
    static const luaL_Reg methods[] = {{"step", step}, {"send", send}, {0}};
    int size = schedule->steps->size;
    luaL_newlib(state, methods);
    int fields = lua_gettop(state);
    set_integer(state, "size", size);
    set_integer(state, "root", schedule->root);
    lua_pushstring(state, collective_op_names[schedule->op]);
    lua_setfield(state, fields, "op");
    int *places = push_scratch(state, int, size);
    push_sets(state, &schedule->partitions[BY_DOMAIN], size, places);
    lua_setfield(state, fields, "domains");
    push_sets(state, &schedule->partitions[BY_NODE], size, places);
    lua_setfield(state, fields, "nodes");
    set_look_up(state, fields, "node_of", schedule->partitions[BY_NODE].set_of, size);
    set_look_up(state, fields, "place_of", places, size);
    lua_settop(state, fields);
}

struct written_schedule *push_schedule(lua_State *state, const struct group *group, enum collective_op op, int root)
{
    static const char *const nouns[PARTITION_COUNT] = {"node", "NVLink domain"};
    if (group->size > MOST_MEMBERS)
        raise_message(state, "an algorithm of your own runs on at most %d ranks, not %d", MOST_MEMBERS, group->size);
    struct written_schedule *schedule =
        lua_newuserdatauv(state, sizeof *schedule + PARTITION_COUNT * sizeof(int) * group->size, 1);
    *schedule = (struct written_schedule){op, root, .is_open = true};
    luaL_setmetatable(state, SCHEDULE);
    schedule->steps = steps_new(group->size);
    for (int by = 0; by < PARTITION_COUNT; by++) {
        int *set_of = &schedule->sets[(size_t)by * group->size];
        schedule->partitions[by] = (struct partition){nouns[by], number_sets(group, by, set_of), set_of};
    }
    push_fields(state, schedule);
    lua_setiuservalue(state, -2, 1);
    return schedule;
}

static int get_field(lua_State *state)
{
    lua_getiuservalue(state, 1, 1);
    lua_pushvalue(state, 2);
    if (lua_rawget(state, 3) == LUA_TNIL)
        raise_unknown_key(state, "member of schedule:", luaL_tolstring(state, 2, NULL), 3);
    return 1;
}

static int collect(lua_State *state)
{
    g_clear_pointer(&((struct written_schedule *)lua_touserdata(state, 1))->steps, steps_free);
    return 0;
}

void open_schedule_calls(lua_State *state)
{
    luaL_newmetatable(state, SCHEDULE);
    lua_pushcfunction(state, get_field);
    lua_setfield(state, -2, "__index");
    lua_pushcfunction(state, collect);
    lua_setfield(state, -2, "__gc");
    lua_pushliteral(state, SCHEDULE);
    lua_setfield(state, -2, "__metatable");
    lua_pop(state, 1);
}
