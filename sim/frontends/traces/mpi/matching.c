#include "sim/frontends/traces/mpi/matching.h"

#include "models/base/seeds.h"

/* As a communicator: the channel only counts the sends after which the sender waits for a reply. */
#define QUESTIONS UINT32_MAX

struct envelope {
    int receiver, sender, tag;
    uint32_t communicator;
};

struct channel {
    struct envelope envelope;
    int spare; /* its sends less its receives, of those that have not been paired across channels */
    int runtime_tag;
    GQueue sends, receives;
};

/* A send or a receive that waits for its partner. */
struct posting {
    struct mpi_call *call;
    struct channel *channel;
    int sender; /* that a receive insists on, or ANY_SOURCE */
    GList in_channel, in_loose;
};

/* Of one receiver: the postings that may be paired across channels, oldest first. */
struct loose {
    GQueue sends, receives;
};

struct matcher {
    struct mpi_log *log;
    GHashTable *channels;
    struct loose *loose;
};

static guint hash_envelope(const void *data)
{
    const struct envelope *key = data;
    return (guint)scramble(scramble((uint64_t)key->receiver << 32 | (uint32_t)key->sender) ^
                           ((uint64_t)key->communicator << 32 | (uint32_t)key->tag));
}

static gboolean same_envelope(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct envelope)) == 0;
}

static void free_channel(void *data)
{
    struct channel *channel = data;
    for (GList *link; (link = g_queue_pop_head_link(channel->sends.head ? &channel->sends : &channel->receives));)
        g_free(link->data);
    g_free(channel);
}

static struct channel *channel_at(struct matcher *matcher, struct envelope envelope)
{
    struct channel *channel = g_hash_table_lookup(matcher->channels, &envelope);
    if (channel)
        return channel;
    channel = g_new(struct channel, 1);
    *channel = (struct channel){envelope, .runtime_tag = tag_of_collectives(matcher->log->communicators.count +
                                                                            g_hash_table_size(matcher->channels))};
    g_hash_table_add(matcher->channels, channel);
    return channel;
}

static struct channel *channel_of(struct matcher *matcher, int rank, const struct mpi_call *call)
{
    bool sends = call->kind == CALL_SEND;
    return channel_at(matcher, (struct envelope){sends ? call->peer : rank, sends ? rank : call->peer, call->tag,
                                                 call->communicator});
}

/* The peer of the rank's next MPI call, if that is of this kind; otherwise NO_PEER. */
static int next_peer(const struct mpi_rank *rank, uint32_t index, enum call_kind kind)
{
    for (int i = (int)index + 1; i < rank->calls.count; i++)
        if (rank->calls.at[i].kind > CALL_PAUSE)
            return rank->calls.at[i].kind == kind ? rank->calls.at[i].peer : NO_PEER;
    return NO_PEER;
}

static void count_messages(struct matcher *matcher, int number)
{
    const struct mpi_rank *rank = &matcher->log->ranks.at[number];
    for (int i = 0; i < rank->calls.count; i++) {
        const struct mpi_call *call = &rank->calls.at[i];
        if (call->kind == CALL_SEND || call->kind == CALL_RECEIVE)
            channel_of(matcher, number, call)->spare += call->kind == CALL_SEND ? 1 : -1;
        if (call->kind == CALL_SEND && next_peer(rank, i, CALL_RECEIVE) == call->peer)
            channel_at(matcher, (struct envelope){call->peer, number, 0, QUESTIONS})->spare++;
    }
}

struct matcher *matcher_new(struct mpi_log *log)
{
    struct matcher *matcher = g_new(struct matcher, 1);
    *matcher = (struct matcher){log, g_hash_table_new_full(hash_envelope, same_envelope, free_channel, NULL),
                                g_new0(struct loose, log->ranks.count)};
    for (int rank = 0; rank < log->ranks.count; rank++)
        count_messages(matcher, rank);
    return matcher;
}

void matcher_free(struct matcher *matcher)
{
    g_hash_table_unref(matcher->channels);
    g_free(matcher->loose);
    g_free(matcher);
}

static bool fit_across(const struct posting *send, const struct posting *receive)
{
    const struct envelope *sent = &send->channel->envelope, *wanted = &receive->channel->envelope;
    return send->channel->spare > 0 && receive->channel->spare < 0 &&
           (receive->sender == ANY_SOURCE || receive->sender == sent->sender) &&
           (wanted->tag == ANY_TAG || sent->tag == ANY_TAG || wanted->tag == sent->tag) &&
           (receive->call->flags & SOURCE_LOST || wanted->communicator == sent->communicator);
}

static GQueue *channel_queue(const struct posting *posting)
{
    return posting->call->kind == CALL_SEND ? &posting->channel->sends : &posting->channel->receives;
}

static GQueue *loose_queue(const struct matcher *matcher, const struct posting *posting)
{
    struct loose *loose = &matcher->loose[posting->channel->envelope.receiver];
    return posting->call->kind == CALL_SEND ? &loose->sends : &loose->receives;
}

static bool is_loose(const struct posting *posting)
{
    return posting->call->kind == CALL_SEND ? posting->channel->spare > 0 : posting->channel->spare < 0;
}

static void enqueue(struct matcher *matcher, const struct posting *model)
{
    struct posting *posting = g_memdup2(model, sizeof *model);
    posting->in_channel = (GList){posting};
    posting->in_loose = (GList){is_loose(posting) ? posting : NULL};
    g_queue_push_tail_link(channel_queue(posting), &posting->in_channel);
    if (posting->in_loose.data)
        g_queue_push_tail_link(loose_queue(matcher, posting), &posting->in_loose);
}

static struct posting dequeue(struct matcher *matcher, struct posting *posting)
{
    g_autofree struct posting *gone = posting;
    g_queue_unlink(channel_queue(gone), &gone->in_channel);
    if (gone->in_loose.data)
        g_queue_unlink(loose_queue(matcher, gone), &gone->in_loose);
    return *gone;
}

/* Where there is one in its channel and one across, both are calls of the same rank, and the earlier is taken. */
static struct posting *find_partner(const struct matcher *matcher, const struct posting *own)
{
    bool sends = own->call->kind == CALL_SEND;
    const struct loose *loose = &matcher->loose[own->channel->envelope.receiver];
    struct posting *alike = g_queue_peek_head(sends ? &own->channel->receives : &own->channel->sends);
    for (GList *link = sends ? loose->receives.head : loose->sends.head; link && is_loose(own); link = link->next) {
        struct posting *other = link->data;
        if (sends ? fit_across(own, other) : fit_across(other, own))
            return alike && alike->call < other->call ? alike : other;
    }
    return alike;
}

/* A receive that the program left open to any source stays so, and takes its messages as they come in the replay. */
static void pair(struct matcher *matcher, const struct posting *send, const struct posting *receive)
{
    bool stays_open = receive->sender == ANY_SOURCE && !(receive->call->flags & SOURCE_LOST);
    matcher->log->remarks.replies += receive->sender != receive->channel->envelope.sender;
    send->channel->spare--;
    receive->channel->spare++;
    send->call->tag = receive->call->tag = (stays_open ? receive : send)->channel->runtime_tag;
    receive->call->peer = stays_open ? ANY_SOURCE : send->channel->envelope.sender;
    send->call->flags |= MATCHED;
    receive->call->flags |= MATCHED;
}

static void post(struct matcher *matcher, const struct posting *own)
{
    struct posting *waiting = find_partner(matcher, own);
    if (!waiting) {
        enqueue(matcher, own);
        return;
    }
    struct posting other = dequeue(matcher, waiting);
    bool sends = own->call->kind == CALL_SEND;
    pair(matcher, sends ? own : &other, sends ? &other : own);
}

void matcher_post_send(struct matcher *matcher, int rank, uint32_t index)
{
    struct mpi_call *call = &matcher->log->ranks.at[rank].calls.at[index];
    post(matcher, &(struct posting){call, channel_of(matcher, rank, call)});
}

/* The rank to which the next call replies, if that rank asks questions of this one; otherwise ANY_SOURCE. */
static int asker(struct matcher *matcher, int rank, uint32_t index)
{
    int peer = next_peer(&matcher->log->ranks.at[rank], index, CALL_SEND);
    struct channel *questions = g_hash_table_lookup(matcher->channels, &(struct envelope){rank, peer, 0, QUESTIONS});
    return questions && questions->spare-- > 0 ? peer : ANY_SOURCE;
}

void matcher_post_receive(struct matcher *matcher, int rank, uint32_t index)
{
    struct mpi_call *call = &matcher->log->ranks.at[rank].calls.at[index];
    int sender = call->peer == ANY_SOURCE && !(call->flags & NONBLOCKING) ? asker(matcher, rank, index) : call->peer;
    post(matcher, &(struct posting){call, channel_of(matcher, rank, call), sender});
}

bool matcher_untie(struct matcher *matcher, int rank)
{
    struct posting *last = g_queue_peek_tail(&matcher->loose[rank].receives);
    if (!last || last->sender == last->channel->envelope.sender)
        return false;
    struct posting receive = dequeue(matcher, last);
    receive.sender = ANY_SOURCE;
    post(matcher, &receive);
    return true;
}
