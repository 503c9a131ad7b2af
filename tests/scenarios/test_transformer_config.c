/* Made-up configs, with ' for ". What they leave out is due from transformers' configuration classes. */
#include "tests/scenarios/configs.h"

#define SIZES "'num_hidden_layers':12, 'hidden_size':1024, 'num_attention_heads':32, 'vocab_size':1000"
#define MODEL(type, more) "{'model_type':'" type "', " SIZES ", 'intermediate_size':3000" more "}"
#define ROUTING ", 'num_experts_per_tok':2, 'moe_intermediate_size':200"
#define QWEN_MOE(type, more) MODEL(type, ", 'num_experts':16" ROUTING more)
#define DEEPSEEK(type, more) MODEL(type, ", 'n_routed_experts':16" ROUTING more)
#define MPT(more) "{'model_type':'mpt', 'n_layers':12, 'd_model':1024, 'n_heads':32, 'vocab_size':1000" more "}"
#define GPT2(more) "{'model_type':'gpt2', 'n_layer':12, 'n_embd':1024, 'n_head':32, 'vocab_size':1000" more "}"

#define FULL "'full_attention'"
#define SLIDING "'sliding_attention'"
#define LAYER_TYPES(three) ", 'layer_types':[" three "," three "," three "," three "]"

#define EXPERTS "experts=16, top_k=2, ffn=200, "
#define LATENT "head_size=192, latent={query_rank=1536, kv_rank=512, rotary=64, value_size=128}, "
#define V3 EXPERTS LATENT "context=4096, shared_ffn=200, dense_layers=3, dense_ffn=3000, mtp_layers=1, "

static char *config_file(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return scratch_file("XXXXXX.json", json);
}

/* `differences` are from the plainest model of SIZES. */
static void assert_shape(const char *text, const char *differences)
{
    g_autofree char *path = config_file(text);
    g_autofree char *expected = g_strconcat("layers=12, hidden=1024, heads=32, kv_heads=32, head_size=32, vocab=1000, "
                                            "ffn=3000, mlp='swiglu', tied=false, context=2048, ",
                                            differences, NULL);
    assert_file_has_shape(path, expected);
    g_unlink(path);
}

static void assert_refused(const char *text, const char *message)
{
    g_autofree char *path = config_file(text);
    g_autoptr(GError) error = NULL;
    owned(result) result = try_shape(path, "", &error);
    g_unlink(path);
    assert_error(error, message);
    assert_int_equal(error->code, ERROR_BAD_INPUT);
    assert_true(g_str_has_prefix(error->message, path));
}

static void dense_families_have_their_defaults(void **state G_GNUC_UNUSED)
{
    assert_shape(MODEL("llama", ""), "");
    assert_shape(MODEL("mistral", ""), "kv_heads=8, context=131072, window=4096");
    assert_shape(MODEL("qwen2", ""), "context=32768");
    assert_shape(MODEL("qwen3", ""), "context=32768, head_size=128, qk_norm=true");
    assert_shape(MODEL("gpt_neox", ""), "mlp='2mat', biases=true");
    assert_shape(MODEL("phi3", ""), "context=4096");
    assert_shape(MODEL("nemotron", ""), "mlp='2mat', context=4096");
    assert_shape(MODEL("gemma", ""), "kv_heads=16, head_size=256, tied=true, context=8192");
    assert_shape(MODEL("gemma2", ""), "kv_heads=4, head_size=256, tied=true, context=8192, window=4096, full_every=2");
    assert_shape(MODEL("gemma3_text", ""),
                 "kv_heads=4, head_size=256, tied=true, context=131072, window=4096, full_every=6, qk_norm=true");
    assert_shape(MODEL("olmo2", ""), "qk_norm=true");
    assert_shape(GPT2(""), "mlp='2mat', ffn=4096, tied=true, biases=true, context=1024");
    assert_shape(MPT(""), "mlp='2mat', ffn=4096, tied=true");
}

static void families_with_experts_have_their_defaults(void **state G_GNUC_UNUSED)
{
    assert_shape(MODEL("mixtral", ", 'num_local_experts':16" ROUTING), EXPERTS "ffn=3000, kv_heads=8, context=131072");
    assert_shape(
        MODEL("gpt_oss", ", 'num_local_experts':16" ROUTING), EXPERTS
        "ffn=3000, kv_heads=8, head_size=64, context=131072, window=128, full_every=2, biases=true, clamped=true");
    assert_shape(QWEN_MOE("qwen2_moe", ""), EXPERTS "kv_heads=16, context=32768, shared_ffn=5632");
    assert_shape(QWEN_MOE("qwen3_moe", ""), EXPERTS "kv_heads=4, context=32768, qk_norm=true");
    assert_shape(DEEPSEEK("deepseek_v2", ""), EXPERTS LATENT "shared_ffn=400");
    assert_shape(DEEPSEEK("deepseek_v3", ""), V3 "expert_groups=8, top_groups=4");
    assert_shape(DEEPSEEK("kimi_k2", ""), V3 "expert_groups=8, top_groups=4");
    assert_shape(DEEPSEEK("glm4_moe", ""),
                 EXPERTS "kv_heads=8, context=131072, shared_ffn=200, dense_layers=1, dense_ffn=3000, mtp_layers=1");
}

static void the_file_overrides_a_default(void **state G_GNUC_UNUSED)
{
    assert_shape(MODEL("llama", ", 'head_dim':64.0, 'tie_word_embeddings':true, 'mlp_bias':true"),
                 "head_size=64, tied=true, biases=true");
    assert_shape(MODEL("llama", ", 'attention_bias':true"), "");
    assert_shape(MODEL("gemma", ", 'tie_word_embeddings':false"), "kv_heads=16, head_size=256, context=8192");
    assert_shape(GPT2(", 'n_inner':3000, 'n_positions':2048"), "mlp='2mat', tied=true, biases=true");
    assert_shape(MPT(", 'expansion_ratio':2, 'no_bias':false, "
                     "'attn_config':{'attn_type':'multiquery_attention', 'qk_ln':true}"),
                 "mlp='2mat', ffn=2048, tied=true, biases=true, kv_heads=1, qk_norm=true");
    assert_shape(DEEPSEEK("glm4_moe", ", 'use_qk_norm':true, 'num_nextn_predict_layers':0, 'n_shared_experts':0, "
                                      "'first_k_dense_replace':0"),
                 EXPERTS "kv_heads=8, context=131072, qk_norm=true");
    assert_shape(MODEL("qwen3_moe", ", 'num_local_experts':16" ROUTING ", 'mlp_only_layers':[1,0]"),
                 EXPERTS "kv_heads=4, context=32768, qk_norm=true, dense_layers=2, dense_ffn=3000");
    assert_shape(DEEPSEEK("deepseek_v2", ", 'first_k_dense_replace':12"), LATENT);
}

static void null_is_not_a_missing_key(void **state G_GNUC_UNUSED)
{
    assert_shape(MODEL("mistral", ", 'sliding_window':null, 'num_key_value_heads':null"), "context=131072");
    assert_shape(DEEPSEEK("deepseek_v2", ", 'q_lora_rank':null, 'n_shared_experts':null"),
                 EXPERTS "head_size=192, latent={kv_rank=512, rotary=64, value_size=128}");
}

static void a_window_counts_only_where_it_is_used(void **state G_GNUC_UNUSED)
{
    assert_shape(MODEL("llama", ", 'sliding_window':512"), "");
    assert_shape(MODEL("phi3", ", 'sliding_window':2047"), "context=4096, window=2047");
    assert_shape(MODEL("phi3", ", 'sliding_window':262144"), "context=4096");
    assert_shape(MODEL("qwen2", ", 'sliding_window':512, 'max_window_layers':0"), "context=32768");
    assert_shape(MODEL("qwen2", ", 'use_sliding_window':true"), "context=32768");
    assert_shape(MODEL("qwen2", ", 'use_sliding_window':true, 'max_window_layers':0"), "context=32768, window=4096");
    assert_shape(QWEN_MOE("qwen2_moe", ", 'use_sliding_window':true"),
                 EXPERTS "kv_heads=16, context=32768, shared_ffn=5632, window=4096, full_every=2");
    assert_shape(MODEL("mistral", LAYER_TYPES(SLIDING "," SLIDING "," FULL)),
                 "kv_heads=8, context=131072, window=4096, full_every=3");
    assert_shape(MODEL("mistral", LAYER_TYPES(FULL "," FULL "," FULL)), "kv_heads=8, context=131072");
}

static void groups_count_only_where_they_limit_routing(void **state G_GNUC_UNUSED)
{
    assert_shape(DEEPSEEK("deepseek_v3", ", 'n_group':4, 'topk_group':4"), V3);
    assert_shape(DEEPSEEK("deepseek_v2", ", 'n_group':8, 'topk_group':3"), EXPERTS LATENT "shared_ffn=400");
    assert_shape(DEEPSEEK("deepseek_v2", ", 'n_group':8, 'topk_group':3, 'topk_method':'group_limited_greedy'"),
                 EXPERTS LATENT "shared_ffn=400, expert_groups=8, top_groups=3");
}

static void what_a_shape_cannot_express_is_refused(void **state G_GNUC_UNUSED)
{
    assert_refused(MODEL("jamba", ""),
                   "model_type 'jamba' is not modelled; these are: deepseek_v2, deepseek_v3, gemma");
    assert_refused("{'model_type':'gemma3', 'text_config':" MODEL("gemma3_text", "") "}", "'gemma3' is not modelled");
    assert_refused(QWEN_MOE("qwen3_moe", ", 'decoder_sparse_step':2"), "decoder_sparse_step is 2; a step other than");
    assert_refused(DEEPSEEK("deepseek_v3", ", 'moe_layer_freq':2"), "moe_layer_freq is 2; a step other than");
    assert_refused(QWEN_MOE("qwen3_moe", ", 'mlp_only_layers':[0,5]"), "mlp_only_layers has dense layers after");
    assert_refused(MODEL("gemma2", LAYER_TYPES(SLIDING "," FULL "," FULL)), "layer_types gives an irregular mix");
    assert_refused(MODEL("qwen2", ", 'use_sliding_window':true, 'max_window_layers':6"), "max_window_layers gives");
    assert_refused(MODEL("qwen3", LAYER_TYPES(FULL "," FULL ",'linear_attention'")), "has 'linear_attention'");
    assert_refused(GPT2(", 'add_cross_attention':true"), "add_cross_attention is true");
    assert_refused(MPT(", 'ffn_config':{'ffn_type':'mb_moe'}"), "ffn_config.ffn_type is the text \"mb_moe\"");
}

static void a_bad_value_is_refused_by_its_key(void **state G_GNUC_UNUSED)
{
    assert_refused("{'model_type':'llama', " SIZES "}", "intermediate_size is missing");
    assert_refused("{'model_type':'gpt2'}", "n_layer is missing");
    assert_refused(MODEL("qwen3_moe", ", 'moe_intermediate_size':200"), "num_experts is missing");
    assert_refused(MODEL("llama", ", 'head_dim':0"), "head_dim must be a whole number from 1 to 131072, not 0");
    assert_refused(MODEL("llama", ", 'head_dim':1.5"), "not 1.5");
    assert_refused(MODEL("llama", ", 'head_dim':'64'"), "not the text \"64\"");
    assert_refused(MODEL("llama", ", 'max_position_embeddings':1e12"), "max_position_embeddings must be");
    assert_refused(MODEL("llama", ", 'tie_word_embeddings':'false'"), "tie_word_embeddings must be true or false");
    assert_refused(MODEL("llama", ", 'num_key_value_heads':5"), "num_key_value_heads, which is 5, must divide");
    assert_refused("{'model_type':'gpt2', 'n_layer':1, 'n_embd':100, 'n_head':3, 'vocab_size':9}", "do not divide");
    assert_refused(MODEL("gemma2", ", 'layer_types':[" FULL "]"), "layer_types lists 1 of 12 layers");
    assert_refused(MODEL("gemma2", ", 'layer_types':" FULL), "layer_types must be a list");
    assert_refused(MODEL("gemma2", LAYER_TYPES(SLIDING ",null," FULL)), "layer_types has");
    assert_refused(MODEL("mixtral", ", 'num_local_experts':4, 'num_experts_per_tok':5"), "from 1 to 4, not 5");
    assert_refused(DEEPSEEK("deepseek_v3", ", 'n_group':5"), "n_group, which is 5, must divide");
    assert_refused(DEEPSEEK("deepseek_v3", ", 'n_group':16, 'topk_group':1"), "topk_group leaves");
}

static void other_json_is_no_config(void **state G_GNUC_UNUSED)
{
    static const char *const others[] = {"{'temperature':0.6}", "[1, 2]", "'llama'", "null", "{'model_type':7}"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_refused(others[i], "it has no model_type");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_families_have_their_defaults),
        cmocka_unit_test(families_with_experts_have_their_defaults),
        cmocka_unit_test(the_file_overrides_a_default),
        cmocka_unit_test(null_is_not_a_missing_key),
        cmocka_unit_test(a_window_counts_only_where_it_is_used),
        cmocka_unit_test(groups_count_only_where_they_limit_routing),
        cmocka_unit_test(what_a_shape_cannot_express_is_refused),
        cmocka_unit_test(a_bad_value_is_refused_by_its_key),
        cmocka_unit_test(other_json_is_no_config),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
