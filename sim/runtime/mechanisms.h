/* Which of the hardware's mechanisms an operation calls on, as the USES_ bits of a result. */
#pragma once

#include "sim/runtime/op.h"
#include "sim/transport/dma.h"

enum { SHORT_MESSAGE = 64 << 10 };

static inline unsigned copy_mechanisms(const struct copy *copy, bool is_inline)
{
    return (copy->direction == DEVICE_TO_HOST ? USES_DOWNLOADS : USES_UPLOADS) | (is_inline ? USES_INLINE_COPIES : 0) |
           (copy->pageable ? USES_PAGEABLE_MEMORY : 0);
}

static inline unsigned send_mechanisms(const struct op *send)
{
    const struct message *what = &send->message.what;
    unsigned uses = send->message.cost.needs_receiver ? USES_RENDEZVOUS : USES_EAGER_SENDS;
    if (send->message.library && send->message.library->style == STYLE_NCCL)
        return USES_GPUDIRECT;
    if (what->verb != VERB_SEND)
        uses = USES_RDMA | (what->verb == VERB_GET ? USES_GETS : 0);
    if (what->memory == GPU_MEMORY || what->remote_memory == GPU_MEMORY)
        uses |= send->message.staged ? USES_STAGING : USES_GPUDIRECT;
    if (G_UNLIKELY(!dma_is_plain(what)))
        uses |= (dma_names_engine(what) ? USES_DMA_ENGINES : 0) | (what->filter == UNFILTERED ? 0 : USES_FILTERS);
    return uses | (what->bytes < SHORT_MESSAGE ? USES_SHORT_MESSAGES : 0);
}
