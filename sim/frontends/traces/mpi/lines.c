#include "sim/frontends/traces/mpi/lines.h"

#include "models/base/text_file.h"

bool take_line(struct input *input, GString *line)
{
    g_string_truncate(line, 0);
    input_begin_record(input);
    while (input_peek(input) != EOF) {
        const guint8 *end = memchr(input->next, '\n', input->end - input->next);
        g_string_append_len(line, (const char *)input->next, (end ? end : input->end) - input->next);
        input->next = end ? end + 1 : input->end;
        if (end)
            return true;
    }
    return line->len > 0;
}

char *line_content(GString *line)
{
    char *text = g_strstrip(line->str + (g_str_has_prefix(line->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
    return *text == '#' ? text + strlen(text) : text;
}
