#include "sim/frontends/traces/mpi/ti_files.h"

#include "models/base/text_order.h"
#include "sim/frontends/traces/mpi/calls.h"
#include "sim/frontends/traces/mpi/lines.h"

#define RANK_MARK "_rank-"
#define FOLDER_SUFFIX "_files"

enum { MOST_COMMENT_LINES = 1000 };

enum content { OTHER, ACTIONS, INDEX };

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static enum content content_of(const char *path)
{
    owned(input) input = input_open(path, NULL);
    if (!input || memchr(input->next, 0, input->end - input->next))
        return OTHER;
    g_autoptr(GString) line = g_string_new(NULL);
    for (int i = 0; i < MOST_COMMENT_LINES && take_line(input, line); i++) {
        const char *text = line_content(line);
        if (*text)
            return matches("^\\d+\\s+[A-Za-z]", text)               ? ACTIONS
                   : matches("^(?!//|/\\*).*\\.txt(\\.gz)?$", text) ? INDEX
                                                                    : OTHER;
    }
    return OTHER;
}

static bool is_rank_file(const char *name) { return matches("^(?!\\.).*" RANK_MARK "\\d+\\.txt(\\.gz)?$", name); }

/* The part of a rank file's name that tells its run. */
static size_t run_length(const char *name) { return g_strrstr(name, RANK_MARK) - name + strlen(RANK_MARK); }

/* The paths of a folder's rank files: all, or those of the same run as the one `named`. */
static GPtrArray *list_rank_files(const char *folder, const char *named)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (is_rank_file(name) && (!named || strncmp(name, named, run_length(named)) == 0))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, by_text);
    return paths;
}

/* NAME for a folder NAME_files, if that is an index; otherwise NULL. */
static char *index_beside(const char *folder)
{
    g_autofree char *path = g_strdup(folder);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = 0;
    if (!g_str_has_suffix(path, FOLDER_SUFFIX))
        return NULL;
    path[strlen(path) - strlen(FOLDER_SUFFIX)] = 0;
    return content_of(path) == INDEX ? g_steal_pointer(&path) : NULL;
}

static GPtrArray *list_indexes(const char *folder)
{
    GPtrArray *indexes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *inner = g_build_filename(folder, name, NULL);
        char *index = index_beside(inner);
        if (index)
            g_ptr_array_add(indexes, index);
    }
    g_ptr_array_sort(indexes, by_text);
    return indexes;
}

bool ti_is_at(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return content_of(path) != OTHER;
    g_autoptr(GPtrArray) files = list_rank_files(path, NULL), indexes = list_indexes(path);
    return files->len + indexes->len > 0;
}

/* Files beside the index come first, so that a copy of a trace is not mixed up with the original. */
static char *locate(const char *index, const char *listed)
{
    g_autofree char *home = g_path_get_dirname(index), *own = g_strconcat(index, FOLDER_SUFFIX, NULL);
    g_autofree char *name = g_path_get_basename(listed), *above = g_path_get_dirname(listed);
    g_autofree char *folder = g_path_get_basename(above);
    const char *const places[][3] = {{own, name}, {home, folder, name}, {home, listed}, {home, name}, {listed}};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        for (int gzipped = 0; gzipped < 2; gzipped++) {
            g_autofree char *plain = g_build_filename(places[i][0], places[i][1], places[i][2], NULL);
            g_autofree char *path = g_strconcat(plain, gzipped ? ".gz" : "", NULL);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return g_steal_pointer(&path);
        }
    return NULL;
}

static bool list_entries(struct input *input, GPtrArray *files, GError **error)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (int number = 1; take_line(input, line); number++) {
        const char *listed = line_content(line);
        if (!*listed)
            continue;
        char *path = locate(input->path, listed);
        if (!path)
            return bad_input(error,
                             "%s:%d: this index of a SimGrid trace lists %.200s, which is missing; put the folder of "
                             "rank files beside the index",
                             input->path, number, listed);
        g_ptr_array_add(files, path);
        if (files->len > MAX_MPI_RANKS)
            return bad_input(error, "%s lists more than the limit of %d ranks", input->path, MAX_MPI_RANKS);
    }
    return true;
}

/* The files of the same run as this one. */
static GPtrArray *with_siblings(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    if (is_rank_file(name))
        return list_rank_files(folder, name);
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(files, g_strdup(path));
    return files;
}

static GPtrArray *read_index(const char *path, GError **error)
{
    owned(input) input = input_open(path, error);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!input || !input_explain(input, list_entries(input, files, error), error))
        return NULL;
    g_autoptr(GPtrArray) present = with_siblings(files->pdata[0]);
    if (present->len <= files->len)
        return g_steal_pointer(&files);
    bad_input(error, "%s is a SimGrid index that is cut short: it lists %u of its run's %u files; copy it again", path,
              files->len, present->len);
    return NULL;
}

static GPtrArray *search_folder(const char *folder, GError **error)
{
    g_autofree char *beside = index_beside(folder);
    g_autoptr(GPtrArray) files = list_rank_files(folder, NULL), indexes = list_indexes(folder);
    if (beside || (files->len == 0 && indexes->len == 1))
        return read_index(beside ? beside : indexes->pdata[0], error);
    const GPtrArray *found = files->len > 0 ? files : indexes;
    const char *first = found->pdata[0], *last = found->pdata[found->len - 1];
    if (files->len > 0 && strncmp(first, last, run_length(first)) == 0)
        return g_steal_pointer(&files);
    bad_input(error, "%s holds the SimGrid traces of several runs, such as %s and %s; name one of those", folder, first,
              last);
    return NULL;
}

GPtrArray *ti_find_files(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return search_folder(path, error);
    return content_of(path) == INDEX ? read_index(path, error) : with_siblings(path);
}
