/* The key of a hash table whose entries go by a pointer and a number. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct numbered_key {
    const void *pointer;
    uint32_t number;
};

static inline guint numbered_key_hash(const void *data)
{
    const struct numbered_key *key = data;
    return g_direct_hash(key->pointer) * 31 + key->number;
}

static inline gboolean numbered_key_equal(const void *left, const void *right)
{
    const struct numbered_key *a = left, *b = right;
    return a->pointer == b->pointer && a->number == b->number;
}

/* It owns its keys. */
static inline GHashTable *numbered_table_new(GDestroyNotify free_value)
{
    return g_hash_table_new_full(numbered_key_hash, numbered_key_equal, g_free, free_value);
}
