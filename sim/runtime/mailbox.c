#include "sim/runtime/mailbox.h"

#include "models/base/seeds.h"
#include "sim/runtime/op.h"

enum { LONGEST_LIST = 32 };

/* As a part of a key: whatever the operation says there. */
enum { WHATEVER = G_MININT };

struct envelope {
    int source, tag;
    enum verb verb;
};

static struct envelope envelope_of(const struct op *op)
{
    const struct message *what = &op->message.what;
    return (struct envelope){op->kind == OP_SEND ? op->rank->id : what->peer, what->tag, what->verb};
}

static bool matches(struct envelope a, struct envelope b)
{
    return (a.source == b.source || a.source == ANY_SOURCE || b.source == ANY_SOURCE) &&
           (a.tag == b.tag || a.tag == ANY_TAG || b.tag == ANY_TAG) && a.verb == b.verb;
}

/* Each letter is filed four times: under its source or WHATEVER, and its tag or WHATEVER. */
enum { FILINGS = 4 };

struct file {
    struct envelope key;
    GQueue letters; /* oldest first */
};

struct letter {
    struct op *op;
    uint64_t number;
    struct file *files[FILINGS];
    GList links[FILINGS];
};

struct mail_index {
    GHashTable *files;
    uint64_t letters; /* so far */
};

static guint hash_envelope(const void *data)
{
    const struct envelope *key = data;
    return (guint)scramble(((uint64_t)(uint32_t)key->source << 32 | (uint32_t)key->tag) + key->verb);
}

static gboolean same_envelope(const void *left, const void *right)
{
    const struct envelope *a = left, *b = right;
    return a->source == b->source && a->tag == b->tag && a->verb == b->verb;
}

static void file_letter(struct mail_index *index, struct op *op)
{
    struct envelope own = envelope_of(op);
    struct letter *letter = g_new(struct letter, 1);
    *letter = (struct letter){op, index->letters++};
    for (int i = 0; i < FILINGS; i++) {
        struct envelope key = {i & 1 ? WHATEVER : own.source, i & 2 ? WHATEVER : own.tag, own.verb};
        struct file *file = g_hash_table_lookup(index->files, &key);
        if (!file)
            g_hash_table_add(index->files, file = g_memdup2(&(struct file){key}, sizeof *file));
        letter->files[i] = file;
        letter->links[i].data = letter;
        g_queue_push_tail_link(&file->letters, &letter->links[i]);
    }
}

static struct op *unfile_letter(struct mail_index *index, struct letter *letter)
{
    struct op *op = letter->op;
    for (int i = 0; i < FILINGS; i++) {
        g_queue_unlink(&letter->files[i]->letters, &letter->links[i]);
        if (letter->files[i]->letters.length == 0)
            g_hash_table_remove(index->files, letter->files[i]);
    }
    g_free(letter);
    return op;
}

/* A source or a tag that is stated matches itself and the wildcard; the wildcard matches whatever there is. */
static struct op *take_filed(struct mail_index *index, struct envelope wanted)
{
    struct letter *oldest = NULL;
    for (int i = 0; i < FILINGS; i++) {
        struct envelope key = {i & 1 ? ANY_SOURCE : wanted.source, i & 2 ? ANY_TAG : wanted.tag, wanted.verb};
        key.source = wanted.source == ANY_SOURCE ? WHATEVER : key.source;
        key.tag = wanted.tag == ANY_TAG ? WHATEVER : key.tag;
        const struct file *file = g_hash_table_lookup(index->files, &key);
        struct letter *first = file ? file->letters.head->data : NULL;
        if (first && (!oldest || first->number < oldest->number))
            oldest = first;
    }
    return oldest ? unfile_letter(index, oldest) : NULL;
}

static void make_index(struct mailbox *mailbox)
{
    mailbox->index = g_new(struct mail_index, 1);
    *mailbox->index = (struct mail_index){g_hash_table_new_full(hash_envelope, same_envelope, g_free, NULL)};
    for (struct op *op = g_steal_pointer(&mailbox->first); op; op = op->next)
        file_letter(mailbox->index, op);
}

void mailbox_add(struct mailbox *mailbox, struct op *op)
{
    mailbox->count++;
    if (mailbox->index) {
        file_letter(mailbox->index, op);
        return;
    }
    op->next = NULL;
    *(mailbox->first ? &mailbox->last->next : &mailbox->first) = op;
    mailbox->last = op;
}

/* The index is made only when a search proves long, as a long list that is matched in order needs none. */
struct op *mailbox_take(struct mailbox *mailbox, const struct op *op)
{
    struct envelope wanted = envelope_of(op);
    int passed = 0;
    for (struct op *before = NULL, *other = mailbox->first; other; before = other, other = other->next) {
        if (matches(wanted, envelope_of(other))) {
            *(before ? &before->next : &mailbox->first) = other->next;
            mailbox->last = other->next ? mailbox->last : before;
            mailbox->count--;
            return other;
        }
        if (++passed == LONGEST_LIST) {
            make_index(mailbox);
            break;
        }
    }
    struct op *found = mailbox->index ? take_filed(mailbox->index, wanted) : NULL;
    if (found && --mailbox->count == 0)
        mailbox_clear(mailbox);
    return found;
}

void mailbox_visit(const struct mailbox *mailbox, void (*visit)(struct op *op, void *data), void *data)
{
    for (struct op *op = mailbox->first; op; op = op->next)
        visit(op, data);
    for (enum verb verb = VERB_SEND; mailbox->index && verb <= VERB_GET; verb++) {
        const struct file *all =
            g_hash_table_lookup(mailbox->index->files, &(struct envelope){WHATEVER, WHATEVER, verb});
        for (const GList *link = all ? all->letters.head : NULL; link; link = link->next)
            visit(((struct letter *)link->data)->op, data);
    }
}

void mailbox_clear(struct mailbox *mailbox)
{
    if (!mailbox->index)
        return;
    for (enum verb verb = VERB_SEND; verb <= VERB_GET; verb++)
        while (take_filed(mailbox->index, (struct envelope){ANY_SOURCE, ANY_TAG, verb}))
            continue;
    g_hash_table_unref(mailbox->index->files);
    g_clear_pointer(&mailbox->index, g_free);
}
