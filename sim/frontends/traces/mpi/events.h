/* Hands the events of one location of an OTF2 archive to its thread. */
#pragma once

#include "sim/frontends/traces/mpi/thread.h"

/* False if the thread refuses an event, or if the library fails, which sets no error. `count` is of the events read. */
bool events_read(OTF2_Reader *reader, OTF2_LocationRef location, struct thread *thread, uint64_t *count);
