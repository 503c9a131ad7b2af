#include "sim/frontends/traces/mpi/archive_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "models/base/output_guard.h"
#include "models/base/text_order.h"
#include "sim/frontends/traces/input.h"

#define ANCHOR_SUFFIX ".otf2"
#define MAGIC "OTF2"
#define END_MARK "\2\1"

enum { MAGIC_AT = 2, HEAD_BYTES = 64 };

/* What users take for a trace, by the end of its name or the start of its text. */
static const struct look_alike {
    const char *suffix, *start, *advice;
} look_alikes[] = {
    {".evt", NULL, "one location's events from an OTF2 archive; name the archive's .otf2 file"},
    {".def", NULL, "a file of definitions from an OTF2 archive; name the archive's .otf2 file"},
    {".cubex", NULL, "a Score-P profile, which holds no events; run again with SCOREP_ENABLE_TRACING=true"},
    {".otf", NULL, "a trace in the first Open Trace Format; record one in OTF2, with Score-P or EZTrace"},
    {NULL, "#This file was generated using SimGrid", "a Paje trace; run smpirun with -trace-ti in place of -trace"},
    {NULL, "%EventDef", "a Paje trace; record one with smpirun -trace-ti, Score-P or EZTrace"},
    {NULL, "#Paraver", "a Paraver trace; record one in OTF2, with Score-P or EZTrace"},
};

/* Reads from an offset, which counts from the end if it is negative. False if the file has too few bytes. */
static bool read_at(const char *path, off_t offset, char *bytes, size_t count)
{
    int file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool is_read =
        lseek(file, offset, offset < 0 ? SEEK_END : SEEK_SET) >= 0 && read(file, bytes, count) == (ssize_t)count;
    close(file);
    return is_read;
}

static bool holds_at(const char *path, off_t offset, const char *text)
{
    char bytes[HEAD_BYTES];
    return read_at(path, offset, bytes, strlen(text)) && memcmp(bytes, text, strlen(text)) == 0;
}

static const struct look_alike *look_alike_of(const char *path)
{
    for (const struct look_alike *each = look_alikes; each < look_alikes + G_N_ELEMENTS(look_alikes); each++)
        if (each->suffix ? g_str_has_suffix(path, each->suffix) : holds_at(path, 0, each->start))
            return each;
    return NULL;
}

static GPtrArray *list_suffixed(const char *folder, const char *suffix)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (*name != '.' && g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, by_text);
    return paths;
}

static bool folder_has(const char *folder, const char *suffix)
{
    g_autoptr(GPtrArray) paths = list_suffixed(folder, suffix);
    return paths->len > 0;
}

/* A run that was killed leaves only the folder of its locations. */
static bool holds_remains(const char *folder)
{
    g_autofree char *by_score_p = g_build_filename(folder, "traces", NULL);
    g_autofree char *by_eztrace = g_build_filename(folder, "eztrace_log", NULL);
    return folder_has(folder, ".evt") || folder_has(by_score_p, ".evt") || g_file_test(by_eztrace, G_FILE_TEST_IS_DIR);
}

bool archive_is_at(const char *path)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return folder_has(path, ANCHOR_SUFFIX) || folder_has(path, ".cubex") || holds_remains(path);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           (g_str_has_suffix(path, ANCHOR_SUFFIX) || holds_at(path, MAGIC_AT, MAGIC) || look_alike_of(path));
}

static bool check_anchor(const char *path, GError **error)
{
    const struct look_alike *look_alike = look_alike_of(path);
    if (look_alike)
        return bad_input(error, "%s is %s", path, look_alike->advice);
    if (!holds_at(path, MAGIC_AT, MAGIC))
        return bad_input(error, "%s does not begin as an OTF2 anchor file does; copy or record it again", path);
    if (!g_str_has_suffix(path, ANCHOR_SUFFIX))
        return bad_input(error, "%s is an OTF2 anchor file; name it NAME.otf2, beside NAME.def and the folder NAME",
                         path);
    if (!holds_at(path, -3, END_MARK) && !holds_at(path, -2, END_MARK))
        return bad_input(error, "%s is an OTF2 anchor file that is cut short; copy or record it again", path);
    return output_guard_check_read(path, error);
}

static char *search_folder(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) anchors = list_suffixed(folder, ANCHOR_SUFFIX), profiles = list_suffixed(folder, ".cubex");
    g_autofree char *whole = g_canonicalize_filename(folder, NULL), *beside = g_strconcat(whole, ANCHOR_SUFFIX, NULL);
    if (anchors->len == 1)
        return g_strdup(anchors->pdata[0]);
    if (anchors->len > 1)
        bad_input(error, "%s holds %u OTF2 archives, such as %s; name one", folder, anchors->len,
                  (const char *)anchors->pdata[0]);
    else if (g_file_test(beside, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&beside);
    else if (profiles->len > 0 && !holds_remains(folder))
        return g_strdup(profiles->pdata[0]);
    else
        bad_input(error,
                  "%s holds an OTF2 archive without its .otf2 file; copy that too, or let the program run to "
                  "MPI_Finalize",
                  folder);
    return NULL;
}

char *archive_find_anchor(const char *path, GError **error)
{
    g_autofree char *anchor = g_file_test(path, G_FILE_TEST_IS_DIR) ? search_folder(path, error) : g_strdup(path);
    return anchor && check_anchor(anchor, error) ? g_steal_pointer(&anchor) : NULL;
}

bool archive_check_file(const char *path, double *bytes, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return bad_input(error, "cannot read %s, which is part of the OTF2 archive: %s; copy the whole folder", path,
                         g_strerror(errno));
    *bytes = (double)status.st_size;
    if (!input_check_size(path, *bytes, error))
        return false;
    if (!holds_at(path, -2, END_MARK))
        return bad_input(error,
                         "%s is an OTF2 file that is cut short; copy it again, or let the program run to "
                         "MPI_Finalize",
                         path);
    return output_guard_check_read(path, error);
}
