#include "sim/frontends/traces/mpi/events.h"

/* What each of the library's callbacks begins with. */
#define EVENT                                                                                    \
    OTF2_LocationRef location G_GNUC_UNUSED, OTF2_TimeStamp time, uint64_t position, void *data, \
        OTF2_AttributeList *attributes G_GNUC_UNUSED
#define THREAD thread_at(data, time, position)

static struct thread *thread_at(struct thread *thread, OTF2_TimeStamp time, uint64_t position)
{
    thread->now = time;
    thread->position = position;
    return thread;
}

static OTF2_CallbackCode go_on(bool went_well) { return went_well ? OTF2_CALLBACK_SUCCESS : OTF2_CALLBACK_INTERRUPT; }

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef region) { return go_on(thread_enter(THREAD, region)); }
static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef region) { return go_on(thread_leave(THREAD, region)); }

static OTF2_CallbackCode on_flush(EVENT, OTF2_TimeStamp until)
{
    thread_stall(THREAD, until);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_switch(EVENT, OTF2_MeasurementMode mode)
{
    struct thread *thread = THREAD;
    return go_on(
        mode == OTF2_MEASUREMENT_ON || thread->has_ended ||
        bad_input(thread->error, "recording was switched off here, so calls are missing; record the whole run"));
}

static OTF2_CallbackCode on_send(EVENT, uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes)
{
    return go_on(thread_message(THREAD, CALL_SEND, &(struct message_event){peer, comm, tag, bytes}, NULL));
}

static OTF2_CallbackCode on_receive(EVENT, uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes)
{
    return go_on(thread_message(THREAD, CALL_RECEIVE, &(struct message_event){peer, comm, tag, bytes}, NULL));
}

static OTF2_CallbackCode on_isend(EVENT, uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes, uint64_t id)
{
    return go_on(thread_message(THREAD, CALL_SEND, &(struct message_event){peer, comm, tag, bytes}, &id));
}

static OTF2_CallbackCode on_isend_end(EVENT, uint64_t id) { return go_on(thread_complete(THREAD, id, NULL, NULL)); }
static OTF2_CallbackCode on_irecv(EVENT, uint64_t id) { return go_on(thread_post(THREAD, CALL_RECEIVE, id)); }

static OTF2_CallbackCode on_irecv_end(EVENT, uint32_t peer, OTF2_CommRef comm, uint32_t tag, uint64_t bytes,
                                      uint64_t id)
{
    return go_on(thread_complete(THREAD, id, &(struct message_event){peer, comm, tag, bytes}, NULL));
}

static OTF2_CallbackCode on_cancelled(EVENT, uint64_t id)
{
    thread_cancel(THREAD, id);
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective(EVENT)
{
    THREAD->opens_collective = true;
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_collective_end(EVENT, OTF2_CollectiveOp op, OTF2_CommRef comm, uint32_t root, uint64_t sent,
                                           uint64_t received)
{
    return go_on(thread_collective(THREAD, &(struct collective_event){op, comm, root, sent, received}));
}

static OTF2_CallbackCode on_icollective(EVENT, uint64_t id) { return go_on(thread_post(THREAD, CALL_COLLECTIVE, id)); }

static OTF2_CallbackCode on_icollective_end(EVENT, OTF2_CollectiveOp op, OTF2_CommRef comm, uint32_t root,
                                            uint64_t sent, uint64_t received, uint64_t id)
{
    return go_on(thread_complete(THREAD, id, NULL, &(struct collective_event){op, comm, root, sent, received}));
}

static OTF2_EvtReaderCallbacks *callbacks_new(void)
{
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(callbacks, on_flush);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_switch);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_receive);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_isend);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_isend_end);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_irecv);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_irecv_end);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_cancelled);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on_collective);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective_end);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_icollective);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_icollective_end);
    return callbacks;
}

bool events_read(OTF2_Reader *reader, OTF2_LocationRef location, struct thread *thread, uint64_t *count)
{
    OTF2_EvtReader *source = OTF2_Reader_GetEvtReader(reader, location);
    if (!source)
        return false;
    OTF2_EvtReaderCallbacks *callbacks = callbacks_new();
    bool is_read = OTF2_Reader_RegisterEvtCallbacks(reader, source, callbacks, thread) == OTF2_SUCCESS &&
                   OTF2_Reader_ReadAllLocalEvents(reader, source, count) == OTF2_SUCCESS;
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    OTF2_Reader_CloseEvtReader(reader, source);
    return is_read && thread_end(thread);
}
