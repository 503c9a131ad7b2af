/* Writes the OTF2 archive a.otf2 from a short text, with the definitions that Score-P 7 writes. */
#pragma once

#include <otf2/otf2.h>

#include "tests/sim/frontends/traces/replaying.h"

/* REVERSED has the ranks in falling order. */
enum { WORLD, REVERSED, SELF };

struct archive_text {
    const char *programs; /* bars part the locations, and semicolons their events; the last is repeated as needed */
    int ranks, ranks_per_host;
    int threads; /* further locations, of rank 0 */
    bool by_eztrace;
};

static inline OTF2_FlushType always_flush(void *data G_GNUC_UNUSED, OTF2_FileType type G_GNUC_UNUSED,
                                          OTF2_LocationRef location G_GNUC_UNUSED, void *caller G_GNUC_UNUSED,
                                          bool final G_GNUC_UNUSED)
{
    return OTF2_FLUSH;
}

static inline void write_record(OTF2_EvtWriter *writer, OTF2_TimeStamp now, const char *name, const uint64_t *n)
{
    if (g_str_equal(name, "send"))
        OTF2_EvtWriter_MpiSend(writer, NULL, now, n[0], n[1], n[2], n[3]);
    else if (g_str_equal(name, "recv"))
        OTF2_EvtWriter_MpiRecv(writer, NULL, now, n[0], n[1], n[2], n[3]);
    else if (g_str_equal(name, "isend"))
        OTF2_EvtWriter_MpiIsend(writer, NULL, now, n[0], n[1], n[2], n[3], n[4]);
    else if (g_str_equal(name, "sent"))
        OTF2_EvtWriter_MpiIsendComplete(writer, NULL, now, n[0]);
    else if (g_str_equal(name, "irecv"))
        OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, now, n[0]);
    else if (g_str_equal(name, "received"))
        OTF2_EvtWriter_MpiIrecv(writer, NULL, now, n[0], n[1], n[2], n[3], n[4]);
    else if (g_str_equal(name, "cancelled"))
        OTF2_EvtWriter_MpiRequestCancelled(writer, NULL, now, n[0]);
    else if (g_str_equal(name, "collective"))
        OTF2_EvtWriter_MpiCollectiveEnd(writer, NULL, now, n[0], n[1], n[2], n[3], n[4]);
    else if (g_str_equal(name, "icollective"))
        OTF2_EvtWriter_NonBlockingCollectiveRequest(writer, NULL, now, n[0]);
    else if (g_str_equal(name, "collected"))
        OTF2_EvtWriter_NonBlockingCollectiveComplete(writer, NULL, now, n[0], n[1], n[2], n[3], n[4], n[5]);
    else if (g_str_equal(name, "flush"))
        OTF2_EvtWriter_BufferFlush(writer, NULL, now, now + n[0]);
    else
        fail_test("there is no event '%s'", name);
}

/* "send 1 0 7 1000": the numbers are in the order of the library's parameters. */
static inline void write_event(OTF2_EvtWriter *writer, OTF2_TimeStamp now, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 7);
    uint64_t numbers[6] = {0};
    for (int i = 1; words[i]; i++)
        numbers[i - 1] = g_ascii_strtoll(words[i], NULL, 10);
    write_record(writer, now, words[0], numbers);
}

/* A number is so many microseconds of work. "MPI_Send, EVENT, EVENT" is a call, which takes a second. */
static inline void write_program(OTF2_EvtWriter *writer, const char *program, GPtrArray *regions)
{
    g_autofree char *whole = g_strconcat("MPI_Init; ", program, "; MPI_Finalize", NULL);
    g_auto(GStrv) calls = g_strsplit(whole, "; ", -1);
    OTF2_TimeStamp now = 0;
    for (char **call = calls; *call; call++) {
        g_auto(GStrv) parts = g_strsplit(*call, ", ", -1);
        guint region = regions->len;
        if (g_ascii_isdigit(**call)) {
            now += g_ascii_strtoull(*call, NULL, 10);
            continue;
        }
        if (!g_ptr_array_find(regions, g_intern_string(*parts), &region))
            g_ptr_array_add(regions, (void *)g_intern_string(*parts));
        OTF2_EvtWriter_Enter(writer, NULL, now, region);
        for (char **event = parts + 1; *event; event++)
            write_event(writer, now, *event);
        OTF2_EvtWriter_Leave(writer, NULL, now += 1000000, region);
    }
}

static inline void write_communicators(OTF2_GlobalDefWriter *writer, int ranks)
{
    g_autofree uint64_t *rising = g_new(uint64_t, ranks), *falling = g_new(uint64_t, ranks);
    for (int rank = 0; rank < ranks; rank++)
        rising[rank] = falling[ranks - 1 - rank] = rank;
    OTF2_GlobalDefWriter_WriteGroup(writer, 9, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, 0, ranks, rising);
    OTF2_GlobalDefWriter_WriteGroup(writer, WORLD, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, ranks, rising);
    OTF2_GlobalDefWriter_WriteGroup(writer, REVERSED, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, 0, ranks,
                                    falling);
    OTF2_GlobalDefWriter_WriteGroup(writer, SELF, 0, OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_MPI, 0, 0, NULL);
    for (int comm = WORLD; comm <= SELF; comm++)
        OTF2_GlobalDefWriter_WriteComm(writer, comm, 0, comm, OTF2_UNDEFINED_COMM, 0);
}

static inline void write_definitions(OTF2_GlobalDefWriter *writer, const struct archive_text *text,
                                     const GPtrArray *regions, const uint64_t *events)
{
    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000, 0, 0, OTF2_UNDEFINED_TIMESTAMP);
    OTF2_GlobalDefWriter_WriteString(writer, 0, text->by_eztrace ? "P#0T#0" : "");
    for (guint i = 0; i < regions->len; i++) {
        OTF2_GlobalDefWriter_WriteString(writer, i + 1, regions->pdata[i]);
        OTF2_GlobalDefWriter_WriteRegion(writer, i, i + 1, i + 1, 0, OTF2_REGION_ROLE_FUNCTION,
                                         text->by_eztrace ? OTF2_PARADIGM_USER : OTF2_PARADIGM_MPI, 0, 0, 0, 0);
    }
    for (int rank = 0; rank < text->ranks; rank++)
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS,
                                                rank / MAX(1, text->ranks_per_host), OTF2_UNDEFINED_LOCATION_GROUP);
    for (int i = 0; i < text->ranks + text->threads; i++)
        OTF2_GlobalDefWriter_WriteLocation(writer, i, 0, OTF2_LOCATION_TYPE_CPU_THREAD, events[i],
                                           i < text->ranks ? i : 0);
    write_communicators(writer, text->ranks);
}

static inline void remove_archive(void)
{
    g_autoptr(GDir) entries = g_dir_open("a", 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename("a", name, NULL);
        g_remove(path);
    }
    g_rmdir("a");
}

static inline void write_archive(struct archive_text text)
{
    static const OTF2_FlushCallbacks flushing = {always_flush};
    g_auto(GStrv) programs = g_strsplit(text.programs, " | ", -1);
    int given = (int)g_strv_length(programs);
    text.ranks = text.ranks ? text.ranks : given - text.threads;
    remove_archive();
    OTF2_Archive *archive = OTF2_Archive_Open(".", "a", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MIN,
                                              OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, text.by_eztrace ? "" : "Score-P 7.1");
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    g_autoptr(GPtrArray) regions = g_ptr_array_new();
    g_autofree uint64_t *events = g_new(uint64_t, text.ranks + text.threads);
    for (int i = 0; i < text.ranks + text.threads; i++) {
        OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, i);
        write_program(writer, programs[MIN(i, given - 1)], regions);
        OTF2_EvtWriter_GetNumberOfEvents(writer, &events[i]);
        OTF2_Archive_CloseEvtWriter(archive, writer);
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, i));
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    write_definitions(OTF2_Archive_GetGlobalDefWriter(archive), &text, regions, events);
    assert_int_equal(OTF2_Archive_Close(archive), OTF2_SUCCESS);
}

static inline int leave_archive(void **state)
{
    remove_archive();
    return leave_scratch(state);
}

#define with_archive(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_archive)
