/* Settings as a plain list of name=value, such as a search adds to what the user gave. The caller owns what each
 * function returns. */
#pragma once

#include "models/base/settings.h"

#define WORDS_TYPE "a(ayay)"

/* The user's assignments that something has taken, from the one at `first` on. In the copy none is taken. */
struct settings *words_in_effect(const struct settings *settings, guint first);

/* Either may be NULL. */
struct settings *words_joined(const struct settings *first, const struct settings *second);

/* Adds each as "name=value" to an array that owns its strings. `words` may be NULL. */
void words_list(const struct settings *words, GPtrArray *texts);

/* "pp=2 tp=4". `words` may be NULL. */
char *words_text(const struct settings *words);

/* From "name=value" on each line, and back. The text is interned. */
struct settings *words_from_lines(const char *lines);
const char *words_as_lines(const struct settings *words);

/* Removes a name, with and without the prefix of that scope. Returns the value that it had, or NULL. */
const char *words_remove(struct settings *words, enum scope scope, const char *name);

/* As a floating value of WORDS_TYPE, and back. */
GVariant *words_pack(const struct settings *words);
struct settings *words_unpack(GVariant *packed);
