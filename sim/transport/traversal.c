#include "sim/transport/traversal.h"

struct arc_state {
    double count, sent, delivered; /* chunks */
    int senders_absent, receivers_absent;
    bool busy, has_place;
};

/* The least count of chunks among some arcs, and how many of them have only that. */
struct low_mark {
    double chunks;
    int arcs;
};

struct junction_state {
    struct low_mark delivered, sent; /* of the arcs that lead in, and of those that lead out */
};

/* One phase in one round. It lasts from the first member's reaching it until the last has gone on. */
struct stage {
    struct traversal *traversal;
    const struct graph_phase *phase;
    long number; /* counted through all rounds */
    struct stage *next;
    int members; /* that have yet to go on */
    struct arc_state *arcs;
    struct junction_state *junctions;
    int *open; /* by member: its unfinished stakes, and one more until it has entered */
};

struct member {
    struct timer timer;
    struct traversal *traversal;
    struct stage *stage; /* that it is in or about to enter; NULL after the last */
};

struct chunk {
    struct transfer transfer;
    struct stage *stage; /* NULL while it is not in use */
    int arc;
    struct chunk *next_unused;
    struct cost cost;
};

struct traversal {
    struct transport *transport;
    struct transfer_graph *graph;
    struct traversal_options options;
    struct member *members;
    struct stage *oldest;
    GPtrArray *chunks;
    struct chunk *unused;
};

static const struct layout *layout_of(const struct traversal *traversal) { return traversal->graph->invocation.layout; }

static struct stage *stage_new(struct traversal *traversal, long number)
{
    const struct layout *layout = layout_of(traversal);
    if (number == (long)traversal->options.rounds * traversal->graph->phase_count)
        return NULL;
    const struct graph_phase *phase = &traversal->graph->phases[number % traversal->graph->phase_count];
    struct stage *stage = g_new(struct stage, 1);
    *stage = (struct stage){traversal,
                            phase,
                            number,
                            .members = layout->size,
                            .arcs = g_new(struct arc_state, phase->arc_count),
                            .junctions = g_new(struct junction_state, phase->junction_count),
                            .open = g_new(int, layout->size)};
    for (int i = 0; i < phase->arc_count; i++) {
        const struct arc *arc = &phase->arcs[i];
        struct member_range senders = edge_senders(layout, &arc->edge), receivers = edge_receivers(layout, &arc->edge);
        stage->arcs[i] = (struct arc_state){
            fmin(arc->chunking->count, traversal->options.most_chunks), .senders_absent = senders.end - senders.first,
            .receivers_absent = receivers.end - receivers.first, .has_place = !arc->waits_for_place};
    }
    for (int j = 0; j < phase->junction_count; j++) {
        const struct junction *junction = &phase->junctions[j];
        stage->junctions[j] = (struct junction_state){{junction->ins ? 0 : INFINITY, junction->ins},
                                                      {junction->outs ? 0 : INFINITY, junction->outs}};
    }
    for (int member = 0; member < layout->size; member++)
        stage->open[member] = 1 + phase->first_stake[member + 1] - phase->first_stake[member];
    return stage;
}

static void drop_oldest_stage(struct traversal *traversal)
{
    struct stage *stage = traversal->oldest;
    traversal->oldest = stage->next;
    g_free(stage->arcs);
    g_free(stage->junctions);
    g_free(stage->open);
    g_free(stage);
}

static void reach_stage(struct timer *timer);

static void leave(struct timer *timer)
{
    struct member *member = CONTAINER_OF(timer, struct member, timer);
    const struct traversal *traversal = member->traversal;
    traversal->options.left(traversal->options.data, (int)(member - traversal->members));
}

static void approach(struct member *member, struct stage *stage)
{
    const struct transfer_graph *graph = member->traversal->graph;
    bool repeats = stage && stage->number > 0 && stage->phase == graph->phases;
    double delay = repeats ? invocation_startup(&graph->invocation) : 0;
    member->stage = stage;
    timer_start(transport_clock(member->traversal->transport), &member->timer, delay, CAUSE_LIBRARY,
                stage ? reach_stage : leave);
}

static void close_stakes(struct stage *stage, struct member_range members)
{
    for (int member = members.first; member < members.end; member++) {
        if (--stage->open[member] > 0)
            continue;
        if (!stage->next)
            stage->next = stage_new(stage->traversal, stage->number + 1);
        stage->members--;
        approach(&stage->traversal->members[member], stage->next);
    }
}

static bool may_send(const struct stage *stage, const struct arc *arc, const struct arc_state *state)
{
    if (state->busy || state->sent == state->count || state->senders_absent > 0 || !state->has_place ||
        (state->receivers_absent > 0 && state->sent >= arc->window))
        return false;
    return arc->edge.source == NO_JUNCTION ||
           (state->sent < stage->junctions[arc->edge.source].delivered.chunks + arc->chunking->slices &&
            state->sent < stage->junctions[arc->edge.target].sent.chunks + arc->window);
}

static void try_send(struct stage *stage, int index);

/* Counts one more chunk of an arc that had `before`. True if that has raised the least count. */
static bool passes_mark(struct low_mark *mark, double before)
{
    if (before != mark->chunks || --mark->arcs > 0)
        return false;
    mark->chunks++;
    return true;
}

static void count_sent(struct stage *stage, int index, bool awaits_delivery)
{
    const struct arc *arcs = stage->phase->arcs, *arc = &arcs[index];
    struct arc_state *state = &stage->arcs[index];
    state->busy = false;
    state->sent++;
    try_send(stage, index);
    if (state->sent == state->count && !awaits_delivery)
        close_stakes(stage, edge_senders(layout_of(stage->traversal), &arc->edge));
    if (arc->next_peer != NO_ARC) {
        stage->arcs[arc->next_peer].has_place = true;
        try_send(stage, arc->next_peer);
    }
    int source = arc->edge.source;
    if (source == NO_JUNCTION || !passes_mark(&stage->junctions[source].sent, state->sent - 1))
        return;
    for (int out = stage->phase->junctions[source].first_out; out != NO_ARC; out = arcs[out].next_out)
        stage->junctions[source].sent.arcs += stage->arcs[out].sent == state->sent;
    for (int in = stage->phase->junctions[source].first_in; in != NO_ARC; in = arcs[in].next_in)
        try_send(stage, in);
}

static void count_delivered(struct stage *stage, int index, bool frees_senders)
{
    const struct arc *arcs = stage->phase->arcs, *arc = &arcs[index];
    struct arc_state *state = &stage->arcs[index];
    if (++state->delivered == state->count) {
        if (frees_senders)
            close_stakes(stage, edge_senders(layout_of(stage->traversal), &arc->edge));
        close_stakes(stage, edge_receivers(layout_of(stage->traversal), &arc->edge));
    }
    int target = arc->edge.target;
    if (target == NO_JUNCTION || !passes_mark(&stage->junctions[target].delivered, state->delivered - 1))
        return;
    for (int in = stage->phase->junctions[target].first_in; in != NO_ARC; in = arcs[in].next_in)
        stage->junctions[target].delivered.arcs += stage->arcs[in].delivered == state->delivered;
    for (int out = stage->phase->junctions[target].first_out; out != NO_ARC; out = arcs[out].next_out)
        try_send(stage, out);
}

/* As with a plain send, a sender that had to wait for its receiver is done only when the data has arrived. */
static void chunk_sent(struct flow *flow)
{
    const struct chunk *chunk = CONTAINER_OF(flow, struct chunk, transfer.flow);
    count_sent(chunk->stage, chunk->arc, chunk->cost.needs_receiver);
}

static void chunk_delivered(struct timer *timer)
{
    struct chunk *chunk = CONTAINER_OF(timer, struct chunk, transfer.flow.timer);
    struct stage *stage = g_steal_pointer(&chunk->stage);
    int arc = chunk->arc;
    chunk->next_unused = stage->traversal->unused;
    stage->traversal->unused = chunk;
    count_delivered(stage, arc, chunk->cost.needs_receiver);
}

static void move_chunk(struct timer *timer)
{
    struct chunk *chunk = CONTAINER_OF(timer, struct chunk, transfer.flow.timer);
    transfer_start(chunk->stage->traversal->transport, &chunk->transfer, &chunk->stage->phase->arcs[chunk->arc].path,
                   &chunk->cost, cost_after_arrival(&chunk->cost), CAUSE_LIBRARY);
}

/* A peer that is sent nothing costs nothing. */
static void skip_chunk(struct timer *timer)
{
    chunk_sent(&CONTAINER_OF(timer, struct chunk, transfer.flow.timer)->transfer.flow);
    chunk_delivered(timer);
}

static struct chunk *take_chunk(struct traversal *traversal)
{
    struct chunk *chunk = traversal->unused;
    if (!chunk) {
        g_ptr_array_add(traversal->chunks, chunk = g_new(struct chunk, 1));
        *chunk = (struct chunk){.transfer.flow = {.sent = chunk_sent, .delivered = chunk_delivered}};
    }
    traversal->unused = chunk->next_unused;
    return chunk;
}

static struct cost uneven_cost(const struct traversal *traversal, const struct arc *arc, double bytes)
{
    struct chunking own = invocation_pair(&traversal->graph->invocation, bytes);
    return bytes > 0 ? edge_cost(&arc->way, &own) : (struct cost){0};
}

static void try_send(struct stage *stage, int index)
{
    const struct arc *arc = &stage->phase->arcs[index];
    struct arc_state *state = &stage->arcs[index];
    if (!may_send(stage, arc, state))
        return;
    struct traversal *traversal = stage->traversal;
    double *const *sizes = traversal->options.sizes;
    struct cost cost = sizes ? uneven_cost(traversal, arc, sizes[arc->edge.from][arc->edge.to]) : arc->cost;
    if (cost.needs_receiver && state->receivers_absent > 0)
        return;
    struct chunk *chunk = take_chunk(traversal);
    chunk->stage = stage;
    chunk->arc = index;
    chunk->cost = cost;
    state->busy = true;
    if (cost.wire_bytes > 0 && cost_before_bytes(&cost) == 0)
        move_chunk(&chunk->transfer.flow.timer);
    else
        timer_start(transport_clock(traversal->transport), &chunk->transfer.flow.timer, cost_before_bytes(&cost),
                    CAUSE_LIBRARY, cost.wire_bytes > 0 ? move_chunk : skip_chunk);
}

static void take_stakes(struct stage *stage, int member, bool receives)
{
    for (int i = stage->phase->first_stake[member]; i < stage->phase->first_stake[member + 1]; i++) {
        struct stake stake = stage->phase->stakes[i];
        struct arc_state *state = &stage->arcs[stake.arc];
        if (stake.receives == receives) {
            --*(receives ? &state->receivers_absent : &state->senders_absent);
            try_send(stage, stake.arc);
        }
    }
}

static void begin_sending(struct timer *timer)
{
    const struct member *member = CONTAINER_OF(timer, struct member, timer);
    int index = (int)(member - member->traversal->members);
    take_stakes(member->stage, index, false);
    close_stakes(member->stage, (struct member_range){index, index + 1});
}

static double posting_of(const struct stage *stage, int member)
{
    const struct invocation *invocation = &stage->traversal->graph->invocation;
    double *const *sizes = stage->traversal->options.sizes;
    if (!stage->phase->remote_peers)
        return stage->phase->postings ? stage->phase->postings[member] : 0;
    enum protocol protocol = method_starts_in(&invocation->method);
    if (sizes) {
        struct chunking largest =
            invocation_pair(invocation, largest_to_others(sizes[member], invocation->layout->size, member));
        protocol = largest.local_ll ? LL : largest.protocol;
    }
    return layout_posting(invocation->layout, protocol, stage->phase->peers, stage->phase->remote_peers[member]);
}

/* A member can receive at once, and send when it has posted to its peers. */
static void reach_stage(struct timer *timer)
{
    struct member *member = CONTAINER_OF(timer, struct member, timer);
    struct traversal *traversal = member->traversal;
    while (traversal->oldest->members == 0)
        drop_oldest_stage(traversal);

    int index = (int)(member - traversal->members);
    take_stakes(member->stage, index, true);
    double posting = posting_of(member->stage, index);
    if (posting > 0)
        timer_start(transport_clock(traversal->transport), timer, posting, CAUSE_LIBRARY, begin_sending);
    else
        begin_sending(timer);
}

struct traversal *traversal_new(struct transport *transport, struct transfer_graph *graph,
                                const struct traversal_options *options)
{
    struct traversal *traversal = g_new(struct traversal, 1);
    *traversal = (struct traversal){transport, g_rc_box_acquire(graph), *options,
                                    g_new0(struct member, graph->invocation.layout->size),
                                    .chunks = g_ptr_array_new_with_free_func(g_free)};
    traversal->oldest = stage_new(traversal, 0);
    return traversal;
}

void traversal_free(struct traversal *traversal)
{
    while (traversal->oldest)
        drop_oldest_stage(traversal);
    g_ptr_array_unref(traversal->chunks);
    g_free(traversal->members);
    transfer_graph_release(traversal->graph);
    g_free(traversal);
}

void traversal_enter(struct traversal *traversal, int member)
{
    traversal->members[member].traversal = traversal;
    approach(&traversal->members[member], traversal->oldest);
}

bool traversal_reroute(struct traversal *traversal, GError **error)
{
    if (!transfer_graph_reroute(traversal->graph, error))
        return false;
    for (guint i = 0; i < traversal->chunks->len; i++)
        transfer_reroute(&((struct chunk *)traversal->chunks->pdata[i])->transfer);
    return true;
}
