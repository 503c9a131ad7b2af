/* Sends or receives that wait for their match. For this folder's own use. */
#pragma once

#include <stddef.h>

struct op;

/* Starts as {0}. A few operations stand in a list, and many in an index, so that a match never costs a long search. */
struct mailbox {
    struct op *first, *last;
    struct mail_index *index;
    int count;
    int arrived; /* sends among them whose bytes are here; their owner counts these */
};

void mailbox_add(struct mailbox *mailbox, struct op *op);

/* Takes out the oldest operation that `op`, which is of the other kind, matches. NULL if there is none. */
struct op *mailbox_take(struct mailbox *mailbox, const struct op *op);

/* Calls `visit` on each operation, in no order that may be counted on. */
void mailbox_visit(const struct mailbox *mailbox, void (*visit)(struct op *op, void *data), void *data);

void mailbox_clear(struct mailbox *mailbox);
