#include "sim/frontends/traces/mpi/archive.h"

#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "models/base/pool.h"
#include "sim/frontends/traces/mpi/archive_files.h"
#include "sim/frontends/traces/mpi/events.h"
#include "sim/frontends/traces/mpi/packing.h"

/* Processor seconds for any file, and bytes for each further one. The library reads many times as fast. */
#define LEAST_PATIENCE 5.0
#define SLOWEST_READING 1e6

enum { MOST_CALLS_NAMED = 3 };

struct archive {
    const char *anchor;
    char *stem; /* the anchor without its suffix */
    struct mpi_log *log;
    OTF2_Reader *reader;
    struct definitions *definitions;
    GHashTable *kept; /* as in struct thread */
};

/* Has the process end if reading so many bytes takes far too long. */
static void limit_time(double bytes)
{
    struct itimerval patience = {.it_value.tv_sec = (time_t)(LEAST_PATIENCE + bytes / SLOWEST_READING)};
    setitimer(ITIMER_PROF, &patience, NULL);
}

static bool begin_file(const char *path, GError **error)
{
    double bytes;
    if (!archive_check_file(path, &bytes, error))
        return false;
    limit_time(bytes);
    return true;
}

static bool unreadable(const char *path, GError **error)
{
    return bad_input(error,
                     "%s is part of an OTF2 archive, but is damaged or of a later version than OTF2 %s; copy or "
                     "record it again",
                     path, OTF2_VERSION);
}

static bool open_reader(struct archive *archive, GError **error)
{
    OTF2_FileSubstrate substrate;
    limit_time(0);
    archive->reader = OTF2_Reader_Open(archive->anchor);
    if (!archive->reader || OTF2_Reader_SetSerialCollectiveCallbacks(archive->reader) != OTF2_SUCCESS ||
        OTF2_Reader_GetFileSubstrate(archive->reader, &substrate) != OTF2_SUCCESS)
        return unreadable(archive->anchor, error);
    return substrate == OTF2_SUBSTRATE_POSIX ||
           bad_input(error, "%s is an OTF2 archive in SIONlib's files; record it with SCOREP_TRACING_USE_SION=false",
                     archive->anchor);
}

static bool read_definitions(struct archive *archive, GError **error)
{
    g_autofree char *path = g_strconcat(archive->stem, ".def", NULL), *creator = NULL;
    if (!begin_file(path, error))
        return false;
    if (!definitions_read(archive->definitions, archive->reader))
        return unreadable(path, error);
    OTF2_Reader_GetCreator(archive->reader, &creator);
    if (definitions_settle(archive->definitions, creator, archive->log, error))
        return true;
    g_prefix_error(error, "%s: ", archive->anchor);
    return false;
}

/* They map the numbers in a location's events to the global ones, and correct its clock. Score-P always needs them. */
static bool read_local_definitions(const struct archive *archive, OTF2_LocationRef location, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%" PRIu64 ".def", archive->stem, location);
    if (archive->log->remarks.tracer != SCORE_P && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!begin_file(path, error))
        return false;
    uint64_t count;
    OTF2_DefReader *source = OTF2_Reader_GetDefReader(archive->reader, location);
    return (source && OTF2_Reader_ReadAllLocalDefinitions(archive->reader, source, &count) == OTF2_SUCCESS &&
            OTF2_Reader_CloseDefReader(archive->reader, source) == OTF2_SUCCESS) ||
           unreadable(path, error);
}

static char *events_path(const struct archive *archive, OTF2_LocationRef location)
{
    return g_strdup_printf("%s/%" PRIu64 ".evt", archive->stem, location);
}

static bool read_location(const struct archive *archive, const struct location *location, GError **error)
{
    g_autofree char *path = events_path(archive, location->id);
    if (!read_local_definitions(archive, location->id, error) || !begin_file(path, error))
        return false;
    if (location->rank >= 0)
        archive->log->ranks.at[location->rank].file = g_intern_string(path);
    archive->log->remarks.other_threads += location->rank < 0;
    g_autoptr(GError) refusal = NULL;
    __attribute__((cleanup(thread_clear))) struct thread thread = {archive->definitions, archive->log, location->rank,
                                                                   archive->kept, &refusal};
    uint64_t count = 0;
    if (!events_read(archive->reader, location->id, &thread, &count))
        return refusal ? bad_input(error, "%s:%" PRIu64 ": %s", path, thread.position, refusal->message)
                       : unreadable(path, error);
    return archive->log->remarks.tracer != SCORE_P || count == location->events ||
           bad_input(error,
                     "%s has %" PRIu64 " events, but its OTF2 archive lists %" PRIu64 "; copy the files of one "
                     "run",
                     path, count, location->events);
}

static bool is_wanted(const struct location *location)
{
    return location->rank >= 0 || (location->is_thread && location->events > 0);
}

static bool read_locations(const struct archive *archive, GError **error)
{
    const struct location *first = archive->definitions->locations.at,
                          *end = first + archive->definitions->locations.count;
    for (const struct location *location = first; location < end; location++)
        if (is_wanted(location))
            OTF2_Reader_SelectLocation(archive->reader, location->id);
    limit_time(0);
    if (OTF2_Reader_OpenDefFiles(archive->reader) != OTF2_SUCCESS ||
        OTF2_Reader_OpenEvtFiles(archive->reader) != OTF2_SUCCESS)
        return unreadable(archive->anchor, error);
    for (const struct location *location = first; location < end; location++)
        if (is_wanted(location) && !read_location(archive, location, error))
            return false;
    return true;
}

static int by_time_kept(const void *left, const void *right, void *kept)
{
    double a = *(double *)g_hash_table_lookup(kept, left), b = *(double *)g_hash_table_lookup(kept, right);
    return a != b ? (a < b) - (a > b) : strcmp(left, right);
}

static void name_kept_calls(GHashTable *kept, struct mpi_remarks *remarks)
{
    g_autoptr(GList) names = g_list_sort_with_data(g_hash_table_get_keys(kept), by_time_kept, kept);
    g_autoptr(GString) text = g_string_new(NULL);
    int count = 0;
    for (const GList *name = names; name && count < MOST_CALLS_NAMED; name = name->next)
        g_string_append_printf(text, "%s%.40s", count++ ? ", " : "", (const char *)name->data);
    g_strlcpy(remarks->kept, g_str_is_ascii(text->str) ? text->str : "", sizeof remarks->kept);
}

/* A damaged record can lead the library past a file's end, into the rest of its buffer. Buffers that come fresh from
 * the kernel hold zeros there, at which it stops, and not another location's events. */
static void prepare_process(void)
{
    mallopt(M_MMAP_THRESHOLD, OTF2_CHUNK_SIZE_MIN / 2);
    malloc_trim(0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGPROF, SIG_DFL);
}

/* The process ends with this, so nothing of the library's is closed. */
static GBytes *read_in_child(int task G_GNUC_UNUSED, void *data, GError **error)
{
    prepare_process();
    struct archive *archive = data;
    owned(definitions) definitions = archive->definitions = definitions_new();
    g_autoptr(GHashTable) kept = archive->kept = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!open_reader(archive, error) || !read_definitions(archive, error) || !read_locations(archive, error))
        return NULL;
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    name_kept_calls(kept, &archive->log->remarks);
    return mpi_log_pack(archive->log);
}

static bool collect(int task G_GNUC_UNUSED, GBytes *output, const GError *failure, void *data, GError **error)
{
    const struct archive *archive = data;
    if (output)
        mpi_log_unpack(archive->log, output);
    else if (failure->domain == POOL_TASK_DIED)
        bad_input(error,
                  "%s is an OTF2 archive that the library broke down on; it is damaged, or too large for this "
                  "machine's memory, so copy it again or record fewer iterations",
                  archive->anchor);
    else
        g_propagate_error(error, g_error_copy(failure));
    return output;
}

bool archive_read(const char *path, struct mpi_log *log, GError **error)
{
    g_autofree char *anchor = archive_find_anchor(path, error);
    if (!anchor)
        return false;
    g_autofree char *stem = g_strndup(anchor, strrchr(anchor, '.') - anchor);
    struct archive archive = {anchor, stem, log};
    return pool_run(&(struct fork_pool){1, 1, read_in_child, collect, .data = &archive}, error);
}
