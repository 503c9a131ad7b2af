/* Sends, receives, puts, gets and exchanges. */
#include "sim/frontends/lua/arguments.h"

enum { UNSTATED = -1, MOST_EXCHANGED = 1 << 22 };

/* What a call's options or an entry of an exchange may say. */
struct call_options {
    int tag, buffer, remote_buffer, transfer, via, nic;
    int engine, blocks;
    double chunk, value;
    int filter, filter_node;
    double output, scanned;
    int peer, to, from, from_tag;
    double size;
    int service_level;
    bool datagram, local_completion;
};

/* In the order of enum filter_place. */
static const char *const filter_names[] = {"none", "sender", "receiver", NULL};

#define MESSAGE_OPTIONS                                                                                                \
    OPTION(struct call_options, tag, OPTION_WHOLE),                                                                    \
        OPTION(struct call_options, buffer, OPTION_CHOICE, .choices = memory_names),                                   \
        OPTION(struct call_options, remote_buffer, OPTION_CHOICE, .choices = memory_names),                            \
        OPTION(struct call_options, transfer, OPTION_CHOICE, .choices = data_path_names),                              \
        OPTION(struct call_options, via, OPTION_FABRIC), OPTION(struct call_options, nic, OPTION_WHOLE),               \
        OPTION(struct call_options, chunk, OPTION_QUANTITY, BYTES), OPTION(struct call_options, value, OPTION_NUMBER), \
        OPTION(struct call_options, engine, OPTION_CHOICE, .choices = nic_engine_names),                               \
        OPTION(struct call_options, blocks, OPTION_WHOLE),                                                             \
        OPTION(struct call_options, filter, OPTION_CHOICE, .choices = filter_names),                                   \
        OPTION(struct call_options, filter_node, OPTION_WHOLE),                                                        \
        OPTION(struct call_options, output, OPTION_QUANTITY, BYTES),                                                   \
        OPTION(struct call_options, service_level, OPTION_WHOLE), OPTION(struct call_options, datagram, OPTION_FLAG),  \
        OPTION(struct call_options, local_completion, OPTION_FLAG),                                                    \
        OPTION(struct call_options, scanned, OPTION_QUANTITY, BYTES)

static const struct option message_options[] = {MESSAGE_OPTIONS, {0}};
static const struct option entry_options[] = {
    OPTION(struct call_options, peer, OPTION_PEER),
    OPTION(struct call_options, size, OPTION_QUANTITY, BYTES),
    OPTION(struct call_options, to, OPTION_PEER),
    OPTION(struct call_options, from, OPTION_PEER),
    OPTION(struct call_options, from_tag, OPTION_WHOLE),
    MESSAGE_OPTIONS,
    {"dimension", .type = OPTION_OTHER},
    {"step", .type = OPTION_OTHER},
    {0},
};

static const struct call_options default_options = {UNSTATED,          UNSTATED,
                                                    UNSTATED,          DEFAULT_PATH,
                                                    ANY_FABRIC,        NEAREST_RAIL,
                                                    .peer = UNSTATED,  .to = UNSTATED,
                                                    .from = UNSTATED,  .from_tag = UNSTATED,
                                                    .size = UNSTATED,  .filter_node = UNSTATED,
                                                    .output = UNSTATED};

static enum filter_place filter_place_of(const struct call_options *options)
{
    if (options->filter_node != UNSTATED)
        return AT_NODE;
    return options->scanned > 0 ? AT_SENDER : (enum filter_place)options->filter;
}

static inline struct message message_of(const struct call_options *options, enum verb verb, int peer, double bytes,
                                        bool blocking)
{
    enum memory memory = options->buffer == UNSTATED ? GPU_MEMORY : options->buffer;
    int tag = verb == VERB_SEND ? 0 : NO_SIGNAL;
    return (struct message){
        .verb = verb,
        .peer = peer,
        .tag = options->tag == UNSTATED || verb == VERB_GET ? tag : options->tag,
        .bytes = bytes,
        .memory = memory,
        .remote_memory = options->remote_buffer == UNSTATED ? memory : (enum memory)options->remote_buffer,
        .path = options->transfer,
        .chunk = options->chunk,
        .fabric = options->via,
        .rail = options->nic,
        .value = options->value,
        .blocking = blocking,
        .service_level = (unsigned char)MIN(options->service_level, MOST_SERVICE_LEVELS - 1),
        .is_datagram = options->datagram,
        .local_completion = options->local_completion && verb == VERB_PUT,
        .memory_stated = options->buffer != UNSTATED,
        .engine = options->engine,
        .blocks = options->blocks,
        .filter = filter_place_of(options),
    };
}

/* `scanned` gives the bytes that go into the sender's filter, where `output` gives those that come out of any. */
static void size_filter(lua_State *state, const struct call_options *options, struct message *message)
{
    bool at_node = options->filter_node != UNSTATED, is_placed = at_node || options->filter != UNFILTERED;
    bool has_output = options->output != UNSTATED, scans = options->scanned > 0;
    if (!is_placed && !has_output && !scans)
        return;
    if (at_node && options->filter != UNFILTERED)
        raise_message(state, "one card filters a message; give filter or filter_node");
    if (scans && (is_placed || has_output))
        raise_message(state, "scanned stands for filter = \"sender\" and an output; give those, or scanned alone");
    if (scans && options->scanned < message->bytes)
        raise_message(state, "the size is what is kept of the bytes scanned, so it lies between 1 and those");
    if (!scans && !is_placed)
        raise_message(state, "output is the size after a card's filter; say which card, with filter or filter_node");
    message->filter_node = options->filter_node;
    message->unfiltered = scans ? options->scanned : message->bytes;
    message->bytes = has_output ? options->output : message->bytes;
}

/* On a stream every call is queued. On a rank, one that blocks waits here. */
static int conclude(lua_State *state, request handle, const struct stream *stream, bool blocking, lua_KFunction then)
{
    return blocking && !stream ? wait_then(state, handle, then) : give_request(state, handle, stream);
}

static int start_sending(lua_State *state, enum verb verb, bool blocking)
{
    struct stream *stream = NULL;
    struct task *task = calling_task(state, &stream);
    struct call_options options = default_options;
    int peer = check_peer(state, 2);
    read_options(state, 4, message_options, &options);
    struct message message = message_of(&options, verb, peer, check_quantity(state, 3, BYTES, "the size"), blocking);
    size_filter(state, &options, &message);
    return conclude(state, issue_send(task, stream, &message), stream, blocking, NULL);
}

static int give_received(lua_State *state, int status G_GNUC_UNUSED, lua_KContext context G_GNUC_UNUSED)
{
    const struct fiber *fiber = fiber_of(state);
    lua_pushinteger(state, fiber->task->received.source - fiber->script->job->first);
    lua_pushnumber(state, fiber->task->received.bytes);
    lua_pushnumber(state, fiber->task->received.value);
    return 3;
}

static int start_receiving(lua_State *state, enum verb verb, bool blocking)
{
    static const char *const any[] = {"any", NULL};
    struct stream *stream = NULL;
    struct task *task = calling_task(state, &stream);
    struct call_options options = default_options;
    int peer =
        lua_type(state, 2) == LUA_TSTRING ? ANY_SOURCE + check_choice(state, 2, any, "source") : check_peer(state, 2);
    int third = lua_type(state, 3);
    bool sized = third != LUA_TNONE && third != LUA_TNIL && third != LUA_TTABLE;
    read_options(state, third == LUA_TTABLE ? 3 : 4, message_options, &options);
    options.tag = MAX(options.tag, 0);
    struct message message =
        message_of(&options, verb, peer, sized ? check_quantity(state, 3, BYTES, "the size") : INFINITY, blocking);
    return conclude(state, issue_receive(task, stream, &message), stream, blocking, give_received);
}

/* An entry is a rank, or a table that says more. */
static struct call_options check_entry(lua_State *state, int position, struct call_options options)
{
    if (lua_rawgeti(state, 2, position) == LUA_TTABLE)
        read_options(state, -1, entry_options, &options);
    else
        options.peer = check_peer(state, -1);
    lua_pop(state, 1);
    if (options.peer != UNSTATED)
        options.to = options.from = options.peer;
    if (options.to == UNSTATED && options.from == UNSTATED)
        raise_message(state, "entry %d of the exchange needs peer, or to and from", position);
    if (options.size == UNSTATED && options.to != UNSTATED)
        raise_message(state, "entry %d of the exchange has no size; give one there, or one for all after the list",
                      position);
    return options;
}

static int start_exchange(lua_State *state, bool blocking)
{
    struct stream *stream = NULL;
    struct task *task = calling_task(state, &stream);
    struct call_options common = default_options;
    luaL_checktype(state, 2, LUA_TTABLE);
    if (!lua_isnoneornil(state, 3) && !lua_istable(state, 3))
        common.size = check_quantity(state, 3, BYTES, "the size");
    read_options(state, lua_istable(state, 3) ? 3 : 4, message_options, &common);
    if (lua_rawlen(state, 2) > MOST_EXCHANGED)
        raise_message(state, "an exchange has at most %d entries", MOST_EXCHANGED);
    int count = (int)lua_rawlen(state, 2), send_count = 0, receive_count = 0;
    struct message *sends = push_scratch(state, struct message, 2 * count), *receives = sends + count;
    for (int i = 1; i <= count; i++) {
        struct call_options entry = check_entry(state, i, common);
        if (entry.to != UNSTATED) {
            sends[send_count] = message_of(&entry, VERB_SEND, entry.to, entry.size, blocking);
            size_filter(state, &entry, &sends[send_count++]);
        }
        entry.tag = entry.from_tag == UNSTATED ? entry.tag : entry.from_tag;
        if (entry.from != UNSTATED)
            receives[receive_count++] = message_of(&entry, VERB_SEND, entry.from, INFINITY, blocking);
    }
    return conclude(state, issue_exchange(task, stream, sends, send_count, receives, receive_count), stream, blocking,
                    NULL);
}

static int send(lua_State *state) { return start_sending(state, VERB_SEND, true); }
static int put(lua_State *state) { return start_sending(state, VERB_PUT, true); }
static int get(lua_State *state) { return start_sending(state, VERB_GET, true); }
static int recv(lua_State *state) { return start_receiving(state, VERB_SEND, true); }
static int await_put(lua_State *state) { return start_receiving(state, VERB_PUT, true); }
static int exchange(lua_State *state) { return start_exchange(state, true); }
static int isend(lua_State *state) { return start_sending(state, VERB_SEND, false); }
static int iput(lua_State *state) { return start_sending(state, VERB_PUT, false); }
static int iget(lua_State *state) { return start_sending(state, VERB_GET, false); }
static int irecv(lua_State *state) { return start_receiving(state, VERB_SEND, false); }
static int iawait_put(lua_State *state) { return start_receiving(state, VERB_PUT, false); }
static int iexchange(lua_State *state) { return start_exchange(state, false); }

void open_message_calls(lua_State *state)
{
    static const luaL_Reg plain[] = {{"send", send},           {"put", put},           {"get", get}, {"recv", recv},
                                     {"await_put", await_put}, {"exchange", exchange}, {0}};
    static const luaL_Reg immediate[] = {{"isend", isend},
                                         {"iput", iput},
                                         {"iget", iget},
                                         {"irecv", irecv},
                                         {"iawait_put", iawait_put},
                                         {"iexchange", iexchange},
                                         {0}};
    class_add(state, RANK, plain);
    class_add(state, STREAM, plain);
    class_add(state, RANK, immediate);
}
