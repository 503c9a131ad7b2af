#include "models/parts/gpu_names.h"

#include <string.h>

enum { SAME_MODEL = 10 };

/* An H100 NVL is a PCIe card. ROCm names two models at once, as in "MI250X/MI250". */
static char *spelled_as_parts(const char *product)
{
    g_autofree char *lower = g_ascii_strdown(product, -1);
    GString *name = g_string_new(g_strdelimit(lower, " _/", '-'));
    g_string_replace(name, "-nvl", "-pcie", 0);
    return g_string_free(name, FALSE);
}

/* Teslas end in a letter for their cooling, as the K40m does. A part may run words together, as rtx4090 does. */
static bool names_model(const char *product, const char *model)
{
    g_autoptr(GString) pattern = g_string_new("(^|-)");
    for (const char *c = model; *c; c++)
        if (g_ascii_isalnum(*c))
            g_string_append_printf(pattern, "%s%c", c > model ? "-?" : "", *c);
    g_string_append(pattern, "[mc]?(-|$)");
    return g_regex_match_simple(pattern->str, product, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

int gpu_likeness(const char *part, const char *product)
{
    g_autofree char *name = spelled_as_parts(product);
    g_auto(GStrv) words = g_strsplit(part, "-", -1);
    /* The model runs to the first word with a digit: "h100", or "rtx-pro-6000". */
    g_autoptr(GString) model = g_string_new(NULL);
    char **word = words;
    while (*word && !strpbrk(model->str, "0123456789"))
        g_string_append(model, *word++);
    if (!strpbrk(model->str, "0123456789") || !names_model(name, model->str))
        return 0;
    int score = SAME_MODEL;
    for (; *word; word++)
        score += strstr(name, *word) ? 1 : -1;
    /* NVIDIA names its PCIe cards as such, and not always its modules. */
    return MAX(1, score - (strstr(part, "pcie") && !strstr(name, "pcie")));
}

const struct part *gpu_of_product(const GPtrArray *parts, const char *product)
{
    const struct part *best = NULL;
    int best_score = 0;
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        int score = part->kind == PART_GPU ? gpu_likeness(part->name, product) : 0;
        if (score > best_score) {
            best = part;
            best_score = score;
        }
    }
    return best;
}

bool gpu_differs_in_form(const char *part, const char *product)
{
    g_autofree char *name = spelled_as_parts(product);
    if (strstr(name, "max-q") || strstr(name, "laptop"))
        return true;
    return (strstr(part, "sxm") && strstr(name, "pcie")) || (strstr(part, "pcie") && strstr(name, "sxm"));
}
