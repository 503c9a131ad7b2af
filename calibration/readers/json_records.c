#include "calibration/readers/json_records.h"

#include <string.h>

#include "calibration/readers/readers.h"

enum { KEPT_DEPTH = 2 };

static void move_on(struct json_records *records, size_t length)
{
    for (const char *end = records->rest + length; records->rest < end; records->rest++)
        records->line += *records->rest == '\n' || (*records->rest == '\r' && records->rest[1] != '\n');
}

bool json_records_advance(struct json_records *records)
{
    move_on(records, strspn(records->rest, " \t\r\n[,]"));
    return *records->rest;
}

/* Of a string with its quotes, a word, or any other one character. */
static size_t token_length(const char *text)
{
    size_t length = 1;
    if (*text != '"') {
        while (g_ascii_isalpha(text[0]) && g_ascii_isalpha(text[length]))
            length++;
        return length;
    }
    while (text[length] && text[length] != '"')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

static void keep_token(GString *kept, const char *token, size_t length, int depth)
{
    if (*token == '"' && depth > 1)
        g_string_append(kept, "\"\"");
    else if (*token == 'I' && g_str_has_prefix(token, "Infinity"))
        g_string_append(kept, "\"inf\"");
    else if (*token == 'N' && g_str_has_prefix(token, "NaN"))
        g_string_append(kept, "null");
    else if (*token != '-' || token[1] != 'I')
        g_string_append_len(kept, token, (gssize)length);
}

/* Jansson takes many times a text's size in memory, so it gets only what is kept. */
static void copy_object(struct json_records *records, GString *kept)
{
    int depth = 0;
    do {
        const char *token = records->rest;
        size_t length = token_length(token);
        depth -= *token == '}' || *token == ']';
        if (depth <= KEPT_DEPTH)
            keep_token(kept, token, length, depth);
        depth += *token == '{' || *token == '[';
        move_on(records, length);
    } while (depth > 0 && *records->rest);
}

json_t *json_records_take(struct json_records *records, GError **error)
{
    if (*records->rest != '{') {
        bad_input(error, "this is no JSON object; keep only the JSON");
        return NULL;
    }
    g_autoptr(GString) kept = g_string_new(NULL);
    copy_object(records, kept);
    if (kept->len > MEASUREMENT_JSON_BYTES) {
        bad_input(error, "this object is larger than the limit of %d MiB for JSON", MEASUREMENT_JSON_BYTES >> 20);
        return NULL;
    }
    g_autofree char *valid = g_utf8_make_valid(kept->str, (gssize)kept->len);
    json_t *object = json_loads(valid, JSON_DECODE_INT_AS_REAL, NULL);
    if (!object)
        bad_input(error, "the JSON object that starts here is broken or cut short");
    return object;
}
