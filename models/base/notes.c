#include "models/base/notes.h"

void note_once_va(GPtrArray *notes, const char *format, va_list arguments)
{
    g_autofree char *note = g_strdup_vprintf(format, arguments);
    if (!g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL))
        g_ptr_array_add(notes, g_steal_pointer(&note));
}

void note_once(GPtrArray *notes, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note_once_va(notes, format, arguments);
    va_end(arguments);
}

void notes_merge(GPtrArray *notes, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++)
        note_once(notes, "%s", (const char *)more->pdata[i]);
}
