#include "models/base/text_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "models/base/output_guard.h"
#include "models/base/quantity.h"

static bool check_readable(const char *path, size_t limit, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return bad_input(error, "cannot read %s: %s", path, g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return bad_input(error, "cannot read %s: it is not a regular file", path);
    if ((size_t)status.st_size > limit)
        return bad_input(error, "%s is larger than the limit of %s", path, quantity_text(limit, BYTES).text);
    return output_guard_check_read(path, error);
}

char *text_file_read(const char *path, size_t limit, GError **error)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    if (!check_readable(path, limit, error) || !g_file_get_contents(path, &text, &length, error))
        return NULL;
    if (strlen(text) != length) {
        bad_input(error, "%s is not UTF-8 text; if it is UTF-16 or a spreadsheet, save it as UTF-8", path);
        return NULL;
    }
    return g_strdup(text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0));
}

bool text_file_check_writable(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return bad_input(error, "cannot write %s: it is not a regular file", path);
    if (access(folder, W_OK | X_OK) != 0)
        return bad_input(error, "cannot write %s: %s: %s", path, folder, g_strerror(errno));
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return bad_input(error, "cannot write %s: %s is not a folder", path, folder);
    return output_guard_check_write(path, error);
}

bool text_file_write(const char *path, const char *text, GError **error)
{
    return text_file_check_writable(path, error) && g_file_set_contents(path, text, -1, error);
}

void unify_line_ends(char *text)
{
    char *kept = text;
    for (; *text; text++)
        if (*text != '\r')
            *kept++ = *text;
        else if (text[1] != '\n' && text[1] != '\r')
            *kept++ = '\n';
    *kept = '\0';
}
