#include "sim/frontends/traces/mpi/packing.h"

#define PACK(bytes, vector) g_string_append_len(bytes, (const char *)(vector).at, (vector).count * sizeof *(vector).at)
#define UNPACK(next, vector) \
    ((vector).room = (vector).count, (vector).at = take(next, (vector).count * sizeof *(vector).at))

GBytes *mpi_log_pack(struct mpi_log *log)
{
    GString *bytes = g_string_new_len((const char *)log, sizeof *log);
    PACK(bytes, log->ranks);
    PACK(bytes, log->communicators);
    PACK(bytes, log->members);
    PACK(bytes, log->counts);
    for (struct mpi_rank *rank = log->ranks.at; rank < log->ranks.at + log->ranks.count; rank++) {
        g_string_append_len(bytes, rank->file, (gssize)strlen(rank->file) + 1);
        PACK(bytes, rank->calls);
        g_clear_pointer(&rank->calls.at, g_free);
        rank->calls.count = rank->calls.room = 0;
    }
    return g_string_free_to_bytes(bytes);
}

static void *take(const char **next, size_t count)
{
    *next += count;
    return g_memdup2(*next - count, count);
}

void mpi_log_unpack(struct mpi_log *log, GBytes *packed)
{
    const char *next = g_bytes_get_data(packed, NULL);
    memcpy(log, next, sizeof *log);
    next += sizeof *log;
    UNPACK(&next, log->ranks);
    UNPACK(&next, log->communicators);
    UNPACK(&next, log->members);
    UNPACK(&next, log->counts);
    for (struct mpi_rank *rank = log->ranks.at; rank < log->ranks.at + log->ranks.count; rank++) {
        rank->file = g_intern_string(next);
        next += strlen(next) + 1;
        UNPACK(&next, rank->calls);
    }
}
