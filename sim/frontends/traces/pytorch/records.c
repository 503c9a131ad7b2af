#include "sim/frontends/traces/pytorch/records.h"

#include <math.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum { MOST_DEPTH = 64, OTHER_KEY = -1 };

/* The file's own keys, and the one that holds the process groups. */
enum { KEY_EVENTS = KEY_COUNT, KEY_DEVICES, KEY_JOB, KEY_GROUPS };

#define KEY(text, key)              \
    {                               \
        text, sizeof(text) - 1, key \
    }
static const struct {
    const char *text;
    size_t length;
    int key;
} keys[] = {
    KEY("ph", KEY_PHASE),
    KEY("cat", KEY_CATEGORY),
    KEY("name", KEY_NAME),
    KEY("tid", KEY_THREAD),
    KEY("ts", KEY_START),
    KEY("dur", KEY_DURATION),
    KEY("id", KEY_ID),
    KEY("correlation", KEY_CORRELATION),
    KEY("External id", KEY_OPERATOR),
    KEY("device", KEY_DEVICE),
    KEY("stream", KEY_STREAM),
    KEY("grid", KEY_GRID),
    KEY("Input Dims", KEY_DIMS),
    KEY("Input type", KEY_TYPES),
    KEY("Concrete Inputs", KEY_VALUES),
    KEY("wait_on_cuda_event_record_corr_id", KEY_EVENT_RECORD),
    KEY("wait_on_stream", KEY_EVENT_STREAM),
    KEY("Collective name", KEY_COLLECTIVE),
    KEY("In msg nelems", KEY_ELEMENTS_IN),
    KEY("Out msg nelems", KEY_ELEMENTS_OUT),
    KEY("dtype", KEY_ELEMENT_TYPE),
    KEY("In split size", KEY_SPLITS),
    KEY("Dst Rank", KEY_PEER),
    KEY("Src Rank", KEY_PEER),
    KEY("Process Group Name", KEY_GROUP),
    KEY("pg_name", KEY_GROUP),
    KEY("Process Group Description", KEY_GROUP_PURPOSE),
    KEY("pg_desc", KEY_GROUP_PURPOSE),
    KEY("Group size", KEY_GROUP_SIZE),
    KEY("pg_size", KEY_GROUP_SIZE),
    KEY("Process Group Ranks", KEY_GROUP_RANKS),
    KEY("ranks", KEY_GROUP_RANKS),
    KEY("Global rank start", KEY_GROUP_FIRST),
    KEY("Global rank stride", KEY_GROUP_STRIDE),
    KEY("totalGlobalMem", KEY_MEMORY),
    KEY("computeMajor", KEY_MAJOR),
    KEY("computeMinor", KEY_MINOR),
    KEY("rank", KEY_RANK),
    KEY("world_size", KEY_WORLD_SIZE),
    KEY("traceEvents", KEY_EVENTS),
    KEY("deviceProperties", KEY_DEVICES),
    KEY("distributedInfo", KEY_JOB),
    KEY("pg_config", KEY_GROUPS),
};

struct reader {
    struct input *input;
    bool (*take)(const struct record *record, void *data, GError **error);
    void *data;
    GError *error;

    int depth;                /* of the objects and lists that are open */
    int path[MOST_DEPTH + 1]; /* by depth: the key in hand, or OTHER_KEY */
    bool has_events;

    struct record job, item; /* the job's record stays open round those of its groups */
    int item_depth;          /* 0 while no item is open */
    GString *list;           /* the value that the open list is written to, or NULL */
    int list_depth;
};

double record_number(const struct record *record, enum key key, double fallback)
{
    const char *text = record_text(record, key);
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    return end > text && !*end && isfinite(number) ? number : fallback;
}

int record_index(const struct record *record, enum key key)
{
    double number = record_number(record, key, -1);
    return number >= 0 && number <= G_MAXINT ? (int)number : -1;
}

/* Where the value of the key in hand goes, emptied; NULL if it is not wanted. */
static GString *begin_value(struct reader *reader)
{
    int key = reader->path[reader->depth];
    bool in_job = reader->depth == 2 && reader->path[1] == KEY_JOB;
    if (key == OTHER_KEY || key >= KEY_COUNT || !(reader->item_depth || in_job))
        return NULL;
    struct record *record = in_job ? &reader->job : &reader->item;
    /* An argument may have the name of one of the event's own keys, which come first. */
    if (record->given >> key & 1)
        return NULL;
    record->given |= UINT64_C(1) << key;
    return g_string_truncate(record->values[key], 0);
}

static int on_number(void *data, const char *text, size_t length)
{
    struct reader *reader = data;
    GString *value = reader->list ? reader->list : begin_value(reader);
    if (value)
        g_string_append_len(value, text, (gssize)length);
    if (reader->list)
        g_string_append_c(value, ',');
    return true;
}

static int on_string(void *data, const unsigned char *text, size_t length)
{
    return on_number(data, (const char *)text, length);
}

static int on_key(void *data, const unsigned char *text, size_t length)
{
    struct reader *reader = data;
    reader->path[reader->depth] = OTHER_KEY;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].length == length && memcmp(keys[i].text, text, length) == 0) {
            reader->path[reader->depth] = keys[i].key;
            break;
        }
    reader->has_events |= reader->depth == 1 && reader->path[1] == KEY_EVENTS;
    return true;
}

static bool descend(struct reader *reader)
{
    if (reader->depth == MOST_DEPTH)
        return bad_input(&reader->error, "it is JSON that is nested over %d deep, which no trace is", MOST_DEPTH);
    reader->path[++reader->depth] = OTHER_KEY;
    return true;
}

static int on_object(void *data)
{
    struct reader *reader = data;
    int section = reader->path[1];
    bool is_group = reader->depth == 3 && section == KEY_JOB && reader->path[2] == KEY_GROUPS;
    if (is_group || (reader->depth == 2 && (section == KEY_EVENTS || section == KEY_DEVICES))) {
        reader->item.kind = is_group ? RECORD_GROUP : section == KEY_EVENTS ? RECORD_EVENT : RECORD_DEVICE;
        reader->item.given = 0;
        reader->item_depth = reader->depth + 1;
    }
    return descend(reader);
}

static int on_object_end(void *data)
{
    struct reader *reader = data;
    int depth = reader->depth--;
    if (depth != reader->item_depth)
        return depth != 2 || reader->path[1] != KEY_JOB || reader->take(&reader->job, reader->data, &reader->error);
    reader->item_depth = 0;
    input_begin_record(reader->input);
    return reader->take(&reader->item, reader->data, &reader->error);
}

static int on_list(void *data)
{
    struct reader *reader = data;
    if (reader->depth == 0)
        return bad_input(&reader->error, "it is a bare list of events, as Chrome and PyTorch's old autograd profiler "
                                         "write; record the step with torch.profiler");
    if (!reader->list && (reader->list = begin_value(reader)))
        reader->list_depth = reader->depth;
    if (reader->list)
        g_string_append_c(reader->list, '[');
    return descend(reader);
}

static int on_list_end(void *data)
{
    struct reader *reader = data;
    GString *list = reader->list;
    reader->depth--;
    if (!list)
        return true;
    g_string_truncate(list, list->len - (list->str[list->len - 1] == ','));
    g_string_append(list, reader->depth == reader->list_depth ? "]" : "],");
    reader->list = reader->depth == reader->list_depth ? NULL : list;
    return true;
}

static bool explain(struct reader *reader, yajl_handle parser, size_t offset)
{
    if (reader->error)
        return false;
    if (!reader->has_events)
        return bad_input(&reader->error, "it is not a whole JSON document with 'traceEvents', as torch.profiler "
                                         "writes; give the file that export_chrome_trace made");
    unsigned char *reason = yajl_get_error(parser, false, NULL, 0);
    bad_input(&reader->error, "its JSON is damaged at byte %zu (%s); copy or record it again",
              offset + yajl_get_bytes_consumed(parser), g_strchomp((char *)reason));
    yajl_free_error(parser, reason);
    return false;
}

static bool parse(struct reader *reader, yajl_handle parser)
{
    struct input *input = reader->input;
    for (; input_peek(input) != EOF; input->next = input->end)
        if (yajl_parse(parser, input->next, input->end - input->next) != yajl_status_ok)
            return explain(reader, parser, input->bytes - (input->end - input->next));
    if (yajl_complete_parse(parser) != yajl_status_ok)
        return bad_input(&reader->error,
                         "it is truncated: its JSON stops after %zu bytes. A job that ends while it writes a trace "
                         "leaves one so; copy or record it again",
                         input->bytes);
    return reader->has_events ||
           bad_input(&reader->error, "it is JSON without 'traceEvents', such as a PyTorch execution trace; give the "
                                     "file that export_chrome_trace made");
}

bool records_read(struct input *input, bool (*take)(const struct record *record, void *data, GError **error),
                  void *data, GError **error)
{
    static const yajl_callbacks callbacks = {.yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_list,
                                             .yajl_end_array = on_list_end};
    struct reader reader = {input, take, data, .path = {OTHER_KEY, OTHER_KEY}, .job.kind = RECORD_JOB};
    for (int key = 0; key < KEY_COUNT; key++) {
        reader.job.values[key] = g_string_new(NULL);
        reader.item.values[key] = g_string_new(NULL);
    }
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &reader);
    /* The profiler copies names as they are, whatever their encoding. */
    yajl_config(parser, yajl_dont_validate_strings, true);
    bool read = parse(&reader, parser);
    yajl_free(parser);
    for (int key = 0; key < KEY_COUNT; key++) {
        g_string_free(reader.job.values[key], TRUE);
        g_string_free(reader.item.values[key], TRUE);
    }
    if (!read)
        g_propagate_prefixed_error(error, reader.error, "%s: ", input->path);
    return read;
}
