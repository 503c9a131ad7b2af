#include "sim/studies/model_ids.h"

#include <glib.h>
#include <stdbool.h>

#define INTEGER_FORMATS "awq|gptq|int[48]|w[48]a\\d+"

/* Words that leave a model's shape as it is. Any other, such as "eagle" or "pruned", may not. */
#define SAME_SHAPE                                                                                      \
    "instruct|chat|base|thinking|terminus|hf|preview|v0\\.\\d|v\\d|\\d{4}|(nv|mx)?fp[48]|bf16|fp16|kv|" \
    "dynamic|block|quantized|" INTEGER_FORMATS

static const struct {
    const char *pattern, *preset;
} families[] = {
    {"(meta-)?llama-?3([._]1)?-8b|deepseek-r1-distill-llama-8b", "llama3.1-8b"},
    {"(meta-)?llama-?3([._][13])?-70b|deepseek-r1-distill-llama-70b", "llama3.1-70b"},
    {"(meta-)?llama-?3[._]1-405b", "llama3.1-405b"},
    {"mixtral-8x7b", "mixtral-8x7b"},
    {"mixtral-8x22b", "mixtral-8x22b"},
    {"qwen3-32b", "qwen3-32b"},
    {"qwen3-30b-a3b", "qwen3-30b-a3b"},
    {"qwen3-235b-a22b", "qwen3-235b-a22b"},
    {"deepseek-(v3|v3\\.1|r1)", "deepseek-v3"}, /* V3.2 has sparse attention */
    {"kimi-k2", "kimi-k2"},
    {"gpt-oss-120b", "gpt-oss-120b"},
};

/* An id may be a path, of which only the last part counts. */
static bool name_matches(const char *id, const char *before, const char *pattern, const char *after)
{
    g_autofree char *name = g_path_get_basename(id), *whole = g_strconcat(before, pattern, after, NULL);
    return g_regex_match_simple(whole, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

const char *model_id_preset(const char *id)
{
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (name_matches(id, "^(", families[i].pattern, ")([-_.](" SAME_SHAPE ")){0,9}$"))
            return families[i].preset;
    return NULL;
}

static bool has_word(const char *id, const char *pattern) { return name_matches(id, "[-_.](", pattern, ")([-_.]|$)"); }

const char *model_id_precision(const char *id)
{
    static const struct {
        const char *pattern, *precision;
    } formats[] = {{"(nv|mx)?fp4", "fp4"}, {"fp8", "fp8"}, {"bf16", "bf16"}, {"fp16", "fp16"}};
    const char *precision = NULL;
    int found = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (has_word(id, formats[i].pattern)) {
            precision = formats[i].precision;
            found++;
        }
    return found == 1 && !has_word(id, INTEGER_FORMATS) ? precision : NULL;
}
