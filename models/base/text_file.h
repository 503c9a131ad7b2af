/* Reading and writing whole text files. */
#pragma once

#include "models/base/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The file's text without a byte-order mark, owned by the caller. NULL with an error if it cannot be read, is not a
 * regular file, holds a NUL byte or is longer than `limit` bytes. */
char *text_file_read(const char *path, size_t limit, GError **error);

/* Whether text_file_write could create `path`: for asking before a long run, not after it. */
bool text_file_check_writable(const char *path, GError **error);

/* Replaces the file whole or not at all. */
bool text_file_write(const char *path, const char *text, GError **error);

/* Turns CRLF and CR into LF, in place. */
void unify_line_ends(char *text);
