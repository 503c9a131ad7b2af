/* Replays of files in a scratch folder, from the words of a command line. */
#pragma once

#include <glib/gstdio.h>
#include <zlib.h>

#include "sim/studies/predict.h"
#include "tests/support/platforms.h"

/* Of the platform `ideal`. */
#define LATENCY 1e-6
#define BANDWIDTH 50e9

/* Each test runs in a fresh folder. */
static inline int enter_scratch(void **state)
{
    *state = g_dir_make_tmp("rackcast-XXXXXX", NULL);
    return g_chdir(*state);
}

static inline int leave_scratch(void **state)
{
    g_autofree char *folder = *state;
    g_autoptr(GDir) entries = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(entries));)
        g_remove(name);
    return g_chdir("/") || g_rmdir(folder);
}

#define in_scratch(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

/* Gzipped if the name says so. */
static inline void write_bytes(const char *name, const void *bytes, size_t length)
{
    gzFile file = gzopen(name, g_str_has_suffix(name, ".gz") ? "wb" : "wbT");
    assert_int_equal(gzwrite(file, bytes, (unsigned)length), length);
    assert_int_equal(gzclose(file), Z_OK);
}

static inline void write_text(const char *name, const char *text) { write_bytes(name, text, strlen(text)); }

/* On `ideal`, unless the words name another platform. */
static inline struct result *try_replay(const char *words, GError **error)
{
    g_autofree char *stripped = g_strstrip(g_strdup(words));
    owned(settings) settings = settings_of(stripped);
    if (!settings_peek(settings, "platform"))
        settings_set(settings, "platform", "ideal");
    return predict("replay", settings, NULL, error);
}

static inline struct result *replay(const char *words)
{
    g_autoptr(GError) error = NULL;
    struct result *result = try_replay(words, &error);
    assert_no_error(error);
    return result;
}

static inline double replay_time(const char *words)
{
    owned(result) result = replay(words);
    return result->seconds;
}

static inline void assert_replay_fails(const char *words, enum error_code code, const char *reason)
{
    g_autoptr(GError) error = NULL;
    owned(result) result = try_replay(words, &error);
    assert_error(error, reason);
    assert_int_equal(error->code, code);
    assert_null(result);
}

static inline void assert_replay_notes(const char *words, const char *part)
{
    owned(result) result = replay(words);
    g_ptr_array_add(result->notes, NULL);
    g_autofree char *notes = g_strjoinv("\n", (char **)result->notes->pdata);
    assert_contains(notes, part);
}
