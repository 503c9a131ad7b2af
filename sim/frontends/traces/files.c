#include "sim/frontends/traces/files.h"

#include <string.h>

/* A GOAL schedule matches too, so that a folder may hold one. Hidden files do not. */
#define TRACE_NAME "^(?!\\.)(.*?)[._-]?(?:(\\d{1,9})\\.et|\\.et|\\.goal)(?:\\.gz)?$"

struct candidate {
    char *name, *prefix;
    int rank;
};

static void clear_candidate(void *data)
{
    struct candidate *candidate = data;
    g_free(candidate->name);
    g_free(candidate->prefix);
}

static int by_prefix_and_rank(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = strcmp(a->prefix, b->prefix);
    if (order == 0)
        order = a->rank - b->rank;
    return order ? order : strcmp(a->name, b->name);
}

static GArray *list_candidates(const char *folder, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(GDir) entries = g_dir_open(folder, 0, &failure);
    if (!entries) {
        bad_input(error, "cannot find the trace: %s", failure->message);
        return NULL;
    }
    g_autoptr(GRegex) pattern = g_regex_new(TRACE_NAME, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_array_set_clear_func(candidates, clear_candidate);
    for (const char *name; (name = g_dir_read_name(entries));) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, name, 0, &match))
            continue;
        g_autofree char *digits = g_match_info_fetch(match, 2);
        int rank = digits ? (int)g_ascii_strtoll(digits, NULL, 10) : 0;
        g_array_append_val(candidates, ((struct candidate){g_strdup(name), g_match_info_fetch(match, 1), rank}));
    }
    g_array_sort(candidates, by_prefix_and_rank);
    return candidates;
}

/* The strings stay the candidates'. */
static GPtrArray *list_prefixes(const GArray *candidates)
{
    GPtrArray *prefixes = g_ptr_array_new();
    for (guint i = 0; i < candidates->len; i++) {
        char *prefix = g_array_index(candidates, struct candidate, i).prefix;
        if (prefixes->len == 0 || !g_str_equal(prefixes->pdata[prefixes->len - 1], prefix))
            g_ptr_array_add(prefixes, prefix);
    }
    return prefixes;
}

static const char *only_prefix(const char *folder, const GPtrArray *prefixes, GError **error)
{
    if (prefixes->len == 1)
        return prefixes->pdata[0];
    if (prefixes->len == 0)
        bad_input(error,
                  "%s holds no trace; PyTorch's are named NAME.json or NAME.json.gz, OTF2's NAME.otf2, Chakra's "
                  "PREFIX.RANK.et, and GOAL's NAME.goal",
                  folder);
    else
        bad_input(error, "%s holds %u traces, such as '%s' and '%s'; add the name of one to the path", folder,
                  prefixes->len, (const char *)prefixes->pdata[0], (const char *)prefixes->pdata[1]);
    return NULL;
}

static const char *named_prefix(const char *path, const GPtrArray *prefixes, GError **error)
{
    g_autofree char *name = g_path_get_basename(path);
    for (guint i = 0; i < prefixes->len; i++) {
        const char *prefix = prefixes->pdata[i];
        if (g_str_has_prefix(name, prefix) && strspn(name + strlen(prefix), "._-") == strlen(name + strlen(prefix)))
            return prefix;
    }
    unknown_name(error, "trace", name, prefixes);
    g_prefix_error(error, "there is no file %s, and none with that prefix: ", path);
    return NULL;
}

static GPtrArray *take_ranks(const char *folder, const GArray *candidates, const char *prefix, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < candidates->len; i++) {
        const struct candidate *candidate = &g_array_index(candidates, struct candidate, i);
        if (!g_str_equal(candidate->prefix, prefix))
            continue;
        int due = (int)files->len;
        g_ptr_array_add(files, g_build_filename(folder, candidate->name, NULL));
        if (candidate->rank < due)
            bad_input(error, "rank %d has two files, %s and %s; remove one", candidate->rank,
                      (const char *)files->pdata[due - 1], (const char *)files->pdata[due]);
        if (candidate->rank > due)
            bad_input(error,
                      "the file of rank %d is missing, though there is %s; add it, or name one file to stand for all "
                      "ranks",
                      due, (const char *)files->pdata[due]);
        if (candidate->rank != due)
            return NULL;
    }
    return g_steal_pointer(&files);
}

GPtrArray *find_trace_files(const char *path, GError **error)
{
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!is_folder && g_file_test(path, G_FILE_TEST_EXISTS)) {
        GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(files, g_strdup(path));
        return files;
    }
    g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    g_autoptr(GArray) candidates = list_candidates(folder, error);
    if (!candidates)
        return NULL;
    g_autoptr(GPtrArray) prefixes = list_prefixes(candidates);
    const char *prefix = is_folder ? only_prefix(folder, prefixes, error) : named_prefix(path, prefixes, error);
    return prefix ? take_ranks(folder, candidates, prefix, error) : NULL;
}
