#include "sim/frontends/traces/mpi/void_receives.h"

/* Of one rank: its receives less the messages that are sent to it. */
struct excess {
    int total;
    GHashTable *by_tag; /* NULL if none of its receives is in doubt */
};

static bool is_in_doubt(const struct mpi_call *call)
{
    return call->kind == CALL_RECEIVE && call->flags & NONBLOCKING &&
           (call->peer == ANY_SOURCE || call->flags & POLLED);
}

static int excess_of(const struct excess *excess, int tag)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(excess->by_tag, GINT_TO_POINTER(tag)));
}

static void add_excess(struct excess *excess, int tag, int count)
{
    excess->total += count;
    if (excess->by_tag)
        g_hash_table_insert(excess->by_tag, GINT_TO_POINTER(tag), GINT_TO_POINTER(excess_of(excess, tag) + count));
}

static struct excess *count_excess(const struct mpi_log *log)
{
    struct excess *excess = g_new0(struct excess, log->ranks.count);
    for (int rank = 0; rank < log->ranks.count; rank++)
        for (int i = 0; i < log->ranks.at[rank].calls.count && !excess[rank].by_tag; i++)
            if (is_in_doubt(&log->ranks.at[rank].calls.at[i]))
                excess[rank].by_tag = g_hash_table_new(NULL, NULL);
    for (int rank = 0; rank < log->ranks.count; rank++)
        for (int i = 0; i < log->ranks.at[rank].calls.count; i++) {
            const struct mpi_call *call = &log->ranks.at[rank].calls.at[i];
            if (call->kind == CALL_SEND)
                add_excess(&excess[call->peer], call->tag, -1);
            else if (call->kind == CALL_RECEIVE)
                add_excess(&excess[rank], call->tag, 1);
        }
    return excess;
}

static void make_void(struct mpi_log *log, struct excess *excess, struct mpi_call *receive)
{
    receive->kind = CALL_VOID;
    add_excess(excess, receive->tag, -1);
    log->remarks.void_receives++;
}

static bool is_null_send(const struct mpi_call *call) { return call->kind == CALL_VOID && call->peer == NO_PEER; }

/* A rank at the edge of a grid receives from as many null neighbours as it sends to, between one wait and the next.
 * The caller owns the array, of those receives. */
static GPtrArray *mirror_null_sends(const struct mpi_rank *rank)
{
    GPtrArray *receives = g_ptr_array_new();
    struct mpi_call *calls = rank->calls.at;
    for (int first = 0, end = 0; first < rank->calls.count; first = ++end) {
        int nulls = 0;
        for (; end < rank->calls.count && calls[end].kind != CALL_WAIT; end++)
            nulls += is_null_send(&calls[end]);
        for (int i = first; i < end; i++)
            if (is_in_doubt(&calls[i]) && calls[i].peer == ANY_SOURCE && nulls-- > 0)
                g_ptr_array_add(receives, &calls[i]);
    }
    return receives;
}

/* From the end, as it is the last of a series that a program cancels. */
static void void_the_last(struct mpi_log *log, struct mpi_rank *rank, struct excess *excess, bool of_any_tag)
{
    for (int i = rank->calls.count; i-- > 0 && excess->total > 0;) {
        struct mpi_call *call = &rank->calls.at[i];
        if (is_in_doubt(call) && (call->tag == ANY_TAG ? of_any_tag : excess_of(excess, call->tag) > 0))
            make_void(log, excess, call);
    }
}

static bool settle_rank(struct mpi_log *log, int number, struct excess *excess, GError **error)
{
    struct mpi_rank *rank = &log->ranks.at[number];
    g_autoptr(GPtrArray) mirrored = mirror_null_sends(rank);
    for (int left = (int)mirrored->len; left > 0 && left <= excess->total; left--)
        make_void(log, excess, mirrored->pdata[left - 1]);
    if (log->remarks.tracer == EZTRACE && excess->total > rank->cancels)
        return bad_input(error, "%s: rank %d posts %d more receives than it is sent messages. %s", rank->file, number,
                         excess->total, mismatch_advice(log));
    void_the_last(log, rank, excess, false);
    void_the_last(log, rank, excess, true);
    return true;
}

bool find_void_receives(struct mpi_log *log, GError **error)
{
    g_autofree struct excess *excess = count_excess(log);
    bool went_well = true;
    for (int rank = 0; rank < log->ranks.count; rank++) {
        if (went_well && excess[rank].by_tag)
            went_well = settle_rank(log, rank, &excess[rank], error);
        g_clear_pointer(&excess[rank].by_tag, g_hash_table_unref);
    }
    return went_well;
}
