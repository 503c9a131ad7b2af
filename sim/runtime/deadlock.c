#include "sim/runtime/deadlock.h"

#include "sim/runtime/collective.h"

enum { MOST_LINES = 6, MOST_RANKS = 4 };

/* Ranks that are stuck alike at one line. */
struct complaint {
    const struct op *op; /* of the lowest rank */
    int others;
};

static bool has_started(const struct op *op)
{
    const struct op *queued = op->parent ? op->parent : op;
    return !queued->stream || queued->completed || queued->stream->first == queued;
}

/* Operations that wait for another rank. The rest only wait for these. */
static bool is_stuck(const struct op *op)
{
    if (!op->in_use || !has_started(op))
        return false;
    if (op->kind == OP_EVENT)
        return !op->start && op->waiters;
    return op->kind == OP_SEND || op->kind == OP_RECEIVE || op->kind == OP_COLLECTIVE;
}

static void name_absent(const struct collective_instance *instance, GString *text)
{
    int absent = 0;
    const struct group_state *state = instance->group->state;
    for (int i = 0; i < state->participant_count; i++)
        if (state->left[i] <= instance->number && (!instance->ops[i] || !instance->ops[i]->collective.reached) &&
            absent++ < MOST_RANKS)
            g_string_append_printf(text, "%s%d", absent > 1 ? ", " : " for rank ",
                                   group_rank(instance->group, state->positions[i]));
    if (absent > MOST_RANKS)
        g_string_append_printf(text, " and %d more", absent - MOST_RANKS);
    g_string_append(text, absent ? ", which never came to it" : " behind an earlier collective of its group");
}

static void describe(const struct op *op, GString *text)
{
    const struct message *message = &op->message.what;
    if (op->kind == OP_COLLECTIVE) {
        g_string_append_printf(text, "waits in %s", collective_op_names[op->collective.instance->call.collective.op]);
        name_absent(op->collective.instance, text);
        return;
    }
    if (op->kind == OP_EVENT) {
        g_string_append(text, "waits for this signal or task, which never came to an end");
        return;
    }
    if (op->kind == OP_SEND)
        g_string_append_printf(text, "sends %s to rank %d, which never receives it",
                               quantity_text(message->bytes, BYTES).text, message->peer);
    else if (message->peer == ANY_SOURCE)
        g_string_append(text, "waits to receive from any rank, but none sends");
    else
        g_string_append_printf(text, "waits to receive from rank %d, which never sends", message->peer);
    if (message->tag > 0)
        g_string_append_printf(text, " (tag %d)", message->tag);
}

static void add_complaint(GArray *complaints, const struct op *op)
{
    for (guint i = 0; i < complaints->len; i++) {
        struct complaint *known = &g_array_index(complaints, struct complaint, i);
        if (known->op->kind == op->kind && known->op->site.file == op->site.file &&
            known->op->site.line == op->site.line) {
            known->op = op->rank->id < known->op->rank->id ? op : known->op;
            known->others++;
            return;
        }
    }
    if (complaints->len < MOST_LINES)
        g_array_append_val(complaints, ((struct complaint){op, 0}));
}

bool deadlock_check(const struct runtime *runtime, GError **error)
{
    g_autoptr(GArray) complaints = g_array_new(FALSE, FALSE, sizeof(struct complaint));
    for (int slot = 0; slot < op_pool_size(runtime->ops); slot++)
        if (is_stuck(op_pool_at(runtime->ops, slot)))
            add_complaint(complaints, op_pool_at(runtime->ops, slot));
    int waiting = 0;
    for (guint i = 0; i < runtime->tasks->len; i++)
        waiting += !((struct task *)runtime->tasks->pdata[i])->finished;
    const struct collective_instance *unmet = complaints->len ? NULL : groups_unfinished(runtime);
    if (complaints->len == 0 && waiting == 0 && !unmet)
        return true;

    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s at %s", waiting ? "deadlock" : "the run ends unfinished",
                    quantity_text(runtime->end, DURATION).text);
    for (guint i = 0; i < complaints->len; i++) {
        const struct complaint *complaint = &g_array_index(complaints, struct complaint, i);
        const struct op *op = complaint->op;
        g_string_append(text, "\n  ");
        if (op->site.file)
            g_string_append_printf(text, "%s:%d: ", op->site.file, op->site.line);
        g_string_append_printf(text, "rank %d ", op->rank->id);
        describe(op, text);
        if (complaint->others)
            g_string_append_printf(text, "; and %d more like it", complaint->others);
    }
    if (unmet) {
        g_string_append(text, "\n  ");
        if (unmet->first_site.file)
            g_string_append_printf(text, "%s:%d: ", unmet->first_site.file, unmet->first_site.line);
        g_string_append_printf(text, "rank %d has left its %s, which waits", unmet->first_rank,
                               collective_op_names[unmet->call.collective.op]);
        name_absent(unmet, text);
    }
    return cannot_finish(error, "%s", text->str);
}
