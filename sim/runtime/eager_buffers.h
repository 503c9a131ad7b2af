/* The buffers in which a rank keeps eager sends that it has not yet asked for. For this folder's own use.
 *
 * Each sender may fill as many as the receiver's NIC has `eager_buffers`, one with each message. Its further sends are
 * held back, in order, until receives free a buffer. A held send is in the receiver's mailbox like any other, so
 * matching is not changed, and one that meets its receive needs no buffer. Freed buffers are known to the sender at
 * once, as credits that return in batches hide their latency. */
#pragma once

#include "sim/runtime/op.h"

/* The least `eager_buffers` of the cluster's NICs; G_MAXINT if none has a limit. */
int eager_buffers_fewest(const struct cluster *cluster);

/* No sender can be at its limit while the whole mailbox holds fewer, so only a rank that falls behind keeps counts. */
static inline bool eager_buffers_may_be_full(const struct rank *receiver)
{
    return receiver->backlogs || receiver->sends.count >= receiver->runtime->fewest_eager_buffers;
}

/* For an eager send that has found no receive, before it joins the mailbox: takes a buffer, or holds the send back. */
void eager_buffers_claim(struct rank *receiver, struct op *send);

/* For a send that has been taken from the mailbox of a rank with `backlogs`. Returns the send that is no longer held
 * back, which may be that one itself, or NULL. */
struct op *eager_buffers_release(struct rank *receiver, struct op *send);

/* For when nothing else can happen. Every rank then waits in some call, and so polls its NIC: all held sends are let
 * go, by way of `set_out`, and their receivers take any more until they have caught up. False if none was held. */
bool eager_buffers_poll(struct runtime *runtime, void (*set_out)(struct op *send));
