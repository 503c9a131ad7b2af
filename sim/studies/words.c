#include "sim/studies/words.h"

struct settings *words_in_effect(const struct settings *settings, guint first)
{
    struct settings *words = settings_new();
    for (guint i = first; i < settings->assignments->len; i++) {
        const struct assignment *word = settings_assignment(settings, i);
        if (word->taken && !word->suggested)
            settings_set(words, assignment_name(word), word->value);
    }
    return words;
}

struct settings *words_joined(const struct settings *first, const struct settings *second)
{
    struct settings *words = first ? settings_copy(first) : settings_new();
    for (guint i = 0; second && i < second->assignments->len; i++)
        settings_set(words, assignment_name(settings_assignment(second, i)), settings_assignment(second, i)->value);
    return words;
}

void words_list(const struct settings *words, GPtrArray *texts)
{
    for (guint i = 0; words && i < words->assignments->len; i++) {
        const struct assignment *word = settings_assignment(words, i);
        g_ptr_array_add(texts, g_strconcat(assignment_name(word), "=", word->value, NULL));
    }
}

char *words_text(const struct settings *words)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    words_list(words, texts);
    g_ptr_array_add(texts, NULL);
    return g_strjoinv(" ", (char **)texts->pdata);
}

struct settings *words_from_lines(const char *lines)
{
    struct settings *words = settings_new();
    g_auto(GStrv) each = g_strsplit(lines, "\n", -1);
    for (char **line = each; *line; line++)
        settings_parse(words, *line, NULL);
    return words;
}

const char *words_as_lines(const struct settings *words)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    words_list(words, texts);
    for (guint i = 0; i < texts->len; i++)
        g_strdelimit(texts->pdata[i], "\n", ' ');
    g_ptr_array_add(texts, NULL);
    g_autofree char *lines = g_strjoinv("\n", (char **)texts->pdata);
    return g_intern_string(lines);
}

const char *words_remove(struct settings *words, enum scope scope, const char *name)
{
    const char *value = NULL;
    for (guint i = words->assignments->len; i-- > 0;) {
        const struct assignment *word = settings_assignment(words, i);
        if (g_str_equal(word->name, name) && (word->prefix == SCOPE_RUN || word->prefix == scope)) {
            value = word->value;
            g_array_remove_index(words->assignments, i);
        }
    }
    return value;
}

GVariant *words_pack(const struct settings *words)
{
    g_autoptr(GVariantBuilder) list = g_variant_builder_new(G_VARIANT_TYPE(WORDS_TYPE));
    for (guint i = 0; i < words->assignments->len; i++) {
        const struct assignment *word = settings_assignment(words, i);
        g_variant_builder_add(list, "(^ay^ay)", assignment_name(word), word->value);
    }
    return g_variant_builder_end(list);
}

struct settings *words_unpack(GVariant *packed)
{
    struct settings *words = settings_new();
    g_autoptr(GVariantIter) list = g_variant_iter_new(packed);
    for (const char *name = NULL, *value = NULL; g_variant_iter_next(list, "(^&ay^&ay)", &name, &value);)
        settings_set(words, name, value);
    return words;
}
