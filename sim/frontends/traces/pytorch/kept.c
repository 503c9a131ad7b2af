#include "sim/frontends/traces/pytorch/kept.h"

#include <math.h>
#include <string.h>

#include "models/cluster/placement.h"

#define MOST_BYTES 1e15

static void free_group(void *data)
{
    struct recorded_group *group = data;
    g_free(group->ranks);
    g_free(group);
}

struct kept *kept_new(void)
{
    struct kept *kept = g_new(struct kept, 1);
    *kept = (struct kept){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                          g_hash_table_new_full(NULL, NULL, NULL, free_group)};
    return kept;
}

void kept_free(struct kept *kept)
{
    for (int i = 0; i < kept->transfers.count; i++)
        g_free(kept->transfers.at[i].splits);
    g_free(kept->transfers.at);
    g_hash_table_unref(kept->kernel_kinds);
    g_hash_table_unref(kept->shapes);
    g_hash_table_unref(kept->groups);
    g_free(kept);
}

const struct kernel_kind *keep_kernel_kind(struct kept *kept, const char *name)
{
    struct kernel_kind *kind = g_hash_table_lookup(kept->kernel_kinds, name);
    if (!kind) {
        kind = g_new(struct kernel_kind, 1);
        *kind = kernel_kind_of(name);
        g_hash_table_insert(kept->kernel_kinds, g_strdup(name), kind);
    }
    return kind;
}

const struct operator_shape *keep_shape(struct kept *kept, const struct record *record)
{
    const char *name = record_text(record, KEY_NAME), *dims = record_text(record, KEY_DIMS);
    if (!*dims)
        return NULL;
    const char *strides = g_str_equal(name, "aten::convolution") ? record_text(record, KEY_VALUES) : "";
    g_autofree char *key = g_strconcat(name, dims, record_text(record, KEY_TYPES), strides, NULL);
    struct operator_shape *shape = g_hash_table_lookup(kept->shapes, key);
    if (!shape) {
        shape = g_new(struct operator_shape, 1);
        *shape = shape_of_operator(record);
        g_hash_table_insert(kept->shapes, g_steal_pointer(&key), shape);
    }
    return shape;
}

/* NULL unless the text lists just so many, each at most `most`. The profiler cuts long lists short with dots. */
static double *numbers_of(const char *list, int count, double most)
{
    if (count < 1 || strlen(list) <= 2 * (size_t)count)
        return NULL;
    g_autofree double *numbers = g_new(double, count);
    char *end = (char *)list;
    for (int i = 0; i < count; i++) {
        const char *start = end + 1;
        if (*end != (i ? ',' : '[') || !((numbers[i] = g_ascii_strtod(start, &end)) >= 0) || end == start ||
            numbers[i] > most)
            return NULL;
    }
    return *end == ']' ? g_steal_pointer(&numbers) : NULL;
}

static void list_ranks(struct recorded_group *group, const double *ranks)
{
    group->ranks = g_new(int, group->size);
    group->first = (int)ranks[0];
    group->stride = group->size > 1 ? MAX(0, (int)(ranks[1] - ranks[0])) : 1;
    for (int i = 0; i < group->size; i++) {
        group->ranks[i] = (int)ranks[i];
        if (ranks[i] != group->first + (double)i * group->stride)
            group->stride = 0;
    }
}

/* Older releases name no group, which is then known by its ranks. */
static const char *name_of_group(const struct record *record)
{
    int size = record_index(record, KEY_GROUP_SIZE);
    if (*record_text(record, KEY_GROUP) || size <= 1)
        return g_intern_string(record_text(record, KEY_GROUP));
    const char *ranks = record_text(record, KEY_GROUP_RANKS);
    g_autofree char *name =
        strlen(ranks) > strlen("[]")
            ? g_strdup_printf("%d ranks %.60s", size, ranks)
            : g_strdup_printf("%d ranks, %d apart", size, MAX(1, record_index(record, KEY_GROUP_STRIDE)));
    return g_intern_string(name);
}

struct recorded_group *keep_group(struct kept *kept, const struct record *record)
{
    const char *name = name_of_group(record);
    struct recorded_group *group = g_hash_table_lookup(kept->groups, name);
    if (!group) {
        group = g_new(struct recorded_group, 1);
        *group = (struct recorded_group){name, g_intern_string(record_text(record, KEY_GROUP_PURPOSE))};
        g_hash_table_insert(kept->groups, (char *)name, group);
    }
    int size = record_index(record, KEY_GROUP_SIZE), first = record_index(record, KEY_GROUP_FIRST),
        stride = record_index(record, KEY_GROUP_STRIDE);
    if (group->ranks || size <= 0 || size < group->size || size > MAX_RANKS)
        return group;
    g_autofree double *ranks = numbers_of(record_text(record, KEY_GROUP_RANKS), size, MAX_RANKS);
    group->stride = size > group->size ? 0 : group->stride;
    group->size = size;
    if (ranks) {
        list_ranks(group, ranks);
    } else if (first >= 0 && stride > 0 && first + (double)stride * size <= MAX_RANKS) {
        group->first = first;
        group->stride = stride;
    }
    return group;
}

/* c10d has several spellings of each, such as "_allgather_base" and "allgather_into_tensor_coalesced". */
static struct recorded_transfer transfer_named(const char *name)
{
    static const struct {
        const char *part;
        struct recorded_transfer transfer;
    } known[] = {
        {"wait", {TRANSFER_WAIT}},
        {"send", {TRANSFER_SEND}},
        {"recv", {TRANSFER_RECEIVE}},
        {"barrier", {.op = BARRIER}},
        {"allreduce", {.op = ALL_REDUCE}},
        {"allgather", {.op = ALL_GATHER}},
        {"reducescatter", {.op = REDUCE_SCATTER}},
        {"alltoall", {.op = ALL_TO_ALL}},
        {"broadcast", {.op = BROADCAST}},
        {"reduce", {.op = REDUCE}},
        {"gather", {.op = GATHER_TO_ROOT}},
        {"scatter", {.op = SCATTER_FROM_ROOT}},
    };
    g_autoptr(GString) plain = g_string_new(name);
    g_string_replace(plain, "_", "", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (strstr(plain->str, known[i].part))
            return known[i].transfer;
    return (struct recorded_transfer){TRANSFER_UNKNOWN};
}

static void take_size(struct recorded_transfer *transfer, const struct record *record)
{
    double element = element_bytes(record_text(record, KEY_ELEMENT_TYPE));
    double in = element * record_number(record, KEY_ELEMENTS_IN, -1),
           out = element * record_number(record, KEY_ELEMENTS_OUT, -1);
    int size = transfer->group->size;
    if (transfer->op == ALL_GATHER || transfer->op == GATHER_TO_ROOT)
        transfer->bytes = in * size;
    else if (transfer->op == REDUCE_SCATTER || transfer->op == SCATTER_FROM_ROOT)
        transfer->bytes = out * size;
    else
        transfer->bytes = transfer->op == BARRIER ? 0 : in;
    if (element == 0 || size == 0 || transfer->bytes < 0 || transfer->bytes > MOST_BYTES)
        transfer->kind = TRANSFER_UNKNOWN;
    if (transfer->op != ALL_TO_ALL ||
        !(transfer->splits = numbers_of(record_text(record, KEY_SPLITS), size, MOST_BYTES)))
        return;
    transfer->split_count = size;
    /* They count rows, and not elements. */
    double rows = 0, most = 0;
    for (int i = 0; i < size; i++) {
        rows += transfer->splits[i];
        most = fmax(most, transfer->splits[i]);
    }
    for (int i = 0; i < size; i++)
        transfer->splits[i] *= transfer->bytes / fmax(1, rows);
    if (most * size == rows)
        g_clear_pointer(&transfer->splits, g_free);
}

int keep_transfer(struct kept *kept, const struct record *record)
{
    const char *name = record_text(record, KEY_COLLECTIVE);
    if (!*name)
        return -1;
    struct recorded_transfer transfer = transfer_named(name);
    transfer.group = keep_group(kept, record);
    transfer.peer = record_index(record, KEY_PEER);
    if (transfer.kind != TRANSFER_WAIT)
        take_size(&transfer, record);
    if ((transfer.kind == TRANSFER_SEND || transfer.kind == TRANSFER_RECEIVE) && transfer.peer < 0)
        transfer.kind = TRANSFER_UNKNOWN;
    kept->has_uneven_splits |= transfer.splits != NULL;
    *PUSH(kept->transfers) = transfer;
    return kept->transfers.count - 1;
}
