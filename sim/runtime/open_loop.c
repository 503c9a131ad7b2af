#include "sim/runtime/open_loop.h"

#include "models/base/seeds.h"
#include "sim/runtime/operations.h"

/* From 0 up to 1. */
static double draw(struct open_loop *loop) { return (double)(scramble(++loop->seed) >> 11) * 0x1p-53; }

static int draw_target(struct open_loop *loop)
{
    if (loop->share > 0 && draw(loop) < loop->share)
        return loop->favourite;
    return loop->first + (int)(draw(loop) * loop->count);
}

/* A message to the rank itself takes its turn like any other, and has arrived when that is over. */
static void send_in_turn(struct task *task)
{
    struct open_loop *loop = task->data;
    for (request sent = NO_REQUEST; sent == NO_REQUEST || !task_wait(task, &sent, 1, 1);) {
        loop->made -= loop->interval * log(1 - draw(loop));
        double enters = MAX(MAX(loop->made, loop->free_at), task->clock);
        if (enters >= loop->meter.end || runtime_has_failed(rank_runtime(task->rank))) {
            task_finish(task);
            return;
        }
        loop->free_at = enters + loop->spacing;
        int target = draw_target(loop);
        task_spend(task, (target == rank_id(task->rank) ? loop->free_at : enters) - task->clock, CAUSE_SCRIPTED);
        sent = issue_send(task, NULL,
                          &MESSAGE(.verb = VERB_PUT, .peer = target, .tag = NO_SIGNAL, .bytes = loop->size,
                                   .memory = HOST_MEMORY, .remote_memory = HOST_MEMORY, .value = loop->made,
                                   .local_completion = true, .meter = &loop->meter));
    }
}

void open_loop_start(struct open_loop *loop, const struct task *parent)
{
    loop->made = loop->free_at = parent->clock;
    for (int i = 0; i < loop->in_hand; i++)
        task_new(parent->rank, parent, send_in_turn, loop)->site = parent->site;
}
