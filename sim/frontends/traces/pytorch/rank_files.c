#include "sim/frontends/traces/pytorch/rank_files.h"

#include <string.h>

#include "models/base/text_file.h"
#include "models/base/text_order.h"
#include "sim/frontends/traces/foreign.h"

static void skip_byte_order_mark(struct input *input)
{
    input->next += g_str_has_prefix((const char *)input->next, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
}

/* In a folder, other JSON may lie beside the traces. */
static bool is_wanted(const char *path, bool must_be_trace)
{
    owned(input) input = input_open(path, NULL);
    if (!input)
        return must_be_trace;
    skip_byte_order_mark(input);
    const char *text = (const char *)input->next + strspn((const char *)input->next, " \t\r\n");
    bool is_json = (*text == '{' || *text == '[') && input_is_text(input);
    return is_json && (!must_be_trace || strstr(text, "\"traceEvents\"") || strstr(text, "\"deviceProperties\""));
}

GPtrArray *find_rank_files(const char *path)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (!is_folder && g_file_test(path, G_FILE_TEST_EXISTS)) {
        if (is_wanted(path, false))
            g_ptr_array_add(files, g_strdup(path));
        return files;
    }
    g_autofree char *folder = is_folder ? g_strdup(path) : g_path_get_dirname(path);
    g_autofree char *prefix = is_folder ? g_strdup("") : g_path_get_basename(path);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *file = g_build_filename(folder, name, NULL);
        if (g_str_has_prefix(name, prefix) &&
            g_regex_match_simple("^[^.].*\\.json(\\.gz)?$", name, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
            is_wanted(file, true))
            g_ptr_array_add(files, g_steal_pointer(&file));
    }
    g_ptr_array_sort(files, by_text);
    return files;
}

static bool belongs(const struct step_graph *graph, const GPtrArray *others, GError **error)
{
    for (guint i = 0; i < others->len; i++) {
        const struct step_graph *other = others->pdata[i];
        if (other->world_size != graph->world_size || other->rank == graph->rank ||
            other->step.number != graph->step.number)
            return bad_input(
                error,
                "%s (rank %d of %d, step %d) and %s (rank %d of %d, step %d) are not of one recording; name "
                "one of them, or put each recording in a folder of its own",
                other->path, other->rank, other->world_size, other->step.number, graph->path, graph->rank,
                graph->world_size, graph->step.number);
    }
    return true;
}

static bool check_group(const struct step_graph *graph, const struct recorded_group *group, GError **error)
{
    bool has_own = group->size == graph->world_size;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int i = 0; group->size != graph->world_size && i < group->size; i++) {
        int member = group_member(group, i);
        has_own |= member == graph->rank;
        if (member >= graph->world_size || !g_hash_table_add(seen, GINT_TO_POINTER(member)))
            return bad_input(error, "%s: group '%s' lists rank %d twice, or beyond the job's %d; record it again",
                             graph->path, group->name, member, graph->world_size);
    }
    return has_own || bad_input(error, "%s: rank %d uses group '%s', which does not list it; record it again",
                                graph->path, graph->rank, group->name);
}

/* A rank without a file plays the first, which is right only where all ranks do alike. */
static bool check_transfer(const struct step_graph *graph, const struct recorded_transfer *transfer, int files,
                           GError **error)
{
    const struct recorded_group *group = transfer->group;
    bool is_to_peer = transfer->kind != TRANSFER_COLLECTIVE;
    bool tiles = group->size == graph->world_size ||
                 (group->stride > 0 && graph->world_size % ((int64_t)group->stride * group->size) == 0 &&
                  group->first / group->stride % group->size == 0);
    if (files < graph->world_size && (is_to_peer || !tiles))
        return bad_input(error,
                         "%s %s, so it cannot stand for other ranks; give a folder with the trace of each of the %d, "
                         "or communication=recorded",
                         graph->path,
                         is_to_peer ? "sends or receives, as a pipeline's stage does"
                                    : "has a group that other ranks lack",
                         graph->world_size);
    return !is_to_peer || (transfer->peer < graph->world_size && transfer->peer != graph->rank) ||
           bad_input(error, "%s: rank %d of %d cannot have rank %d as its peer; record it again", graph->path,
                     graph->rank, graph->world_size, transfer->peer);
}

bool check_transfers(const GPtrArray *graphs, GError **error)
{
    g_autoptr(GHashTable) checked = g_hash_table_new(NULL, NULL);
    for (guint g = 0; g < graphs->len; g++) {
        const struct step_graph *graph = graphs->pdata[g];
        for (const struct graph_node *node = graph->nodes.at; node < graph->nodes.at + graph->nodes.count; node++)
            for (int i = node_is_stated(graph, node) ? node->transfer_count : 0; i-- > 0;) {
                const struct recorded_transfer *transfer = node_transfer(graph, node, i);
                if ((g_hash_table_add(checked, transfer->group) && !check_group(graph, transfer->group, error)) ||
                    !check_transfer(graph, transfer, (int)graphs->len, error))
                    return false;
            }
    }
    return true;
}

static struct step_graph *read_file(const char *path, int step, GChecksum *checksum, GError **error)
{
    owned(input) input = input_open(path, error);
    if (!input || !check_not_foreign(input, error))
        return NULL;
    skip_byte_order_mark(input);
    owned(step_graph) graph = step_graph_read(input, step, error);
    if (!input_explain(input, graph, error))
        return NULL;
    input_add_to_checksum(input, checksum);
    return g_steal_pointer(&graph);
}

static bool has_step(const struct step_graph *graph, int number, GError **error)
{
    return number == NONE || graph->step.number == number ||
           bad_input(error, "%s has no step %d that launches work; its first is %d and its last %d", graph->path,
                     number, graph->step.first_number, graph->step.last_number);
}

static int by_rank(const void *left, const void *right)
{
    return (*(struct step_graph *const *)left)->rank - (*(struct step_graph *const *)right)->rank;
}

GPtrArray *read_rank_files(const char *path, int step, GChecksum *checksum, GError **error)
{
    g_autoptr(GPtrArray) files = find_rank_files(path);
    g_autoptr(GPtrArray) graphs = g_ptr_array_new_with_free_func((GDestroyNotify)step_graph_free);
    int number = step;
    for (guint i = 0; i < files->len; i++) {
        owned(step_graph) graph = read_file(files->pdata[i], number, checksum, error);
        if (!graph || !has_step(graph, step, error) || !belongs(graph, graphs, error))
            return NULL;
        number = graph->step.number;
        g_ptr_array_add(graphs, g_steal_pointer(&graph));
    }
    if (graphs->len == 0) {
        bad_input(error, "%s is no longer there", path);
        return NULL;
    }
    g_ptr_array_sort(graphs, by_rank);
    /* Each group has a name of its own, so a rank that plays another's file cannot meet one that plays its own. */
    if ((int)graphs->len < ((const struct step_graph *)graphs->pdata[0])->world_size)
        g_ptr_array_set_size(graphs, 1);
    return g_steal_pointer(&graphs);
}
