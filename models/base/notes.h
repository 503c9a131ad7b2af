/* Lists of notes, which own their strings and hold each once. */
#pragma once

#include <glib.h>

void note_once(GPtrArray *notes, const char *format, ...) G_GNUC_PRINTF(2, 3);
void note_once_va(GPtrArray *notes, const char *format, va_list arguments) G_GNUC_PRINTF(2, 0);
void notes_merge(GPtrArray *notes, const GPtrArray *more);
