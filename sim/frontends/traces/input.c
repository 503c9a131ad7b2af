#include "sim/frontends/traces/input.h"

#include <errno.h>
#include <sys/stat.h>

#include "models/base/output_guard.h"
#include "models/base/quantity.h"

enum { SNIFFED_BYTES = 256 };

bool input_check_size(const char *path, double bytes, GError **error)
{
    return bytes <= MAX_FILE_BYTES || bad_input(error, "%s holds more than the limit of %s; record fewer iterations",
                                                path, quantity_text(MAX_FILE_BYTES, BYTES).text);
}

static bool check_file(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return bad_input(error, "cannot read %s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return bad_input(error, "cannot read %s: it is not a regular file", path);
    return input_check_size(path, (double)status.st_size, error);
}

struct input *input_open(const char *path, GError **error)
{
    if (!check_file(path, error) || !output_guard_check_read(path, error))
        return NULL;
    owned(input) input = g_new0(struct input, 1);
    input->path = g_intern_string(path);
    input->file = gzopen(path, "rb");
    if (!input->file) {
        bad_input(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    bool has_bytes = input_refill(input) || bad_input(error, "%s is empty; copy or record it again", path);
    return input_explain(input, has_bytes, error) ? g_steal_pointer(&input) : NULL;
}

void input_close(struct input *input)
{
    g_clear_pointer(&input->file, gzclose);
    g_clear_error(&input->error);
    g_free(input);
}

static bool report_gzip_fault(struct input *input)
{
    int code = Z_OK;
    gzerror(input->file, &code);
    if (code == Z_ERRNO)
        return bad_input(&input->error, "cannot read %s: %s", input->path, g_strerror(errno));
    return code != Z_OK && bad_input(&input->error, "%s is %s: its gzip stream %s; copy or compress it again",
                                     input->path, code == Z_BUF_ERROR ? "truncated" : "damaged",
                                     code == Z_BUF_ERROR ? "stops short" : "does not unpack");
}

bool input_refill(struct input *input)
{
    if (input->error || !input_check_size(input->path, (double)input->bytes, &input->error))
        return false;
    if (input->bytes - input->record_from > MAX_RECORD_BYTES)
        return bad_input(&input->error, "%s goes on for more than the limit of %s without an operation; is it a trace?",
                         input->path, quantity_text(MAX_RECORD_BYTES, BYTES).text);
    int count = gzread(input->file, input->buffer, PIECE_BYTES);
    if (count <= 0) {
        input->buffer[0] = 0;
        input->next = input->end = input->buffer;
        return report_gzip_fault(input);
    }
    input->bytes += count;
    input->crc = crc32(input->crc, input->buffer, count);
    input->next = input->buffer;
    input->end = input->buffer + count;
    input->buffer[count] = 0;
    return true;
}

bool input_take_bytes(struct input *input, size_t count, GByteArray *bytes)
{
    g_byte_array_set_size(bytes, 0);
    while (bytes->len < count && input_peek(input) != EOF) {
        size_t piece = MIN(count - bytes->len, (size_t)(input->end - input->next));
        g_byte_array_append(bytes, input->next, (guint)piece);
        input->next += piece;
    }
    return bytes->len == count;
}

bool input_is_text(const struct input *input)
{
    for (const guint8 *byte = input->next; byte < input->end && byte < input->next + SNIFFED_BYTES; byte++)
        if (*byte < ' ' && !g_ascii_isspace(*byte))
            return false;
    return true;
}

void input_add_to_checksum(const struct input *input, GChecksum *checksum)
{
    g_autofree char *summary = g_strdup_printf("%zu %lu\n", input->bytes, input->crc);
    g_checksum_update(checksum, (const guchar *)summary, -1);
}

bool input_explain(struct input *input, bool went_well, GError **error)
{
    if (!input->error)
        return went_well;
    g_clear_error(error);
    g_propagate_error(error, g_steal_pointer(&input->error));
    return false;
}
