-- Well-known transformers, each with the batch and the layout that it is commonly trained in.
-- The shapes of the open models are those of their published config.json.

local function gpt(layers, hidden, heads, global_batch, layout)
  return { layers = layers, hidden = hidden, heads = heads, global_batch = global_batch, layout = layout }
end

local function llama(layers, hidden, ffn, heads, global_batch, layout)
  return { layers = layers, hidden = hidden, ffn = ffn, heads = heads, kv_heads = 8, mlp = "swiglu", seq = 8192,
    vocab = 128256, global_batch = global_batch, layout = layout }
end

local function mixtral(layers, hidden, ffn, heads, layout)
  return { layers = layers, hidden = hidden, ffn = ffn, heads = heads, kv_heads = 8, mlp = "swiglu", seq = 4096,
    vocab = 32000, experts = 8, top_k = 2, global_batch = 1024, layout = layout }
end

local function qwen3(model)
  model.head_size, model.qk_norm, model.mlp, model.seq, model.vocab = 128, true, "swiglu", 4096, 151936
  return model
end

local function deepseek(model)
  model.layers, model.hidden, model.head_size, model.mlp, model.seq = 61, 7168, 192, "swiglu", 4096
  model.ffn, model.shared_ffn, model.dense_ffn, model.top_k = 2048, 2048, 18432, 8
  model.latent = { query_rank = 1536, kv_rank = 512, rotary = 64, value_size = 128 }
  return model
end

---@type table<string, table>
return {
  ["gpt2-1.5b"] = gpt(48, 1600, 25, 512, { dp = 8 }),
  ["megatron-22b"] = gpt(48, 6144, 64, 64, { tp = 8 }),
  ["gpt3-175b"] = gpt(96, 12288, 96, 1536, { tp = 8, pp = 8, virtual_stages = 3, dp = 8 }),
  ["turing-530b"] = gpt(105, 20480, 128, 2240, { tp = 8, pp = 35, dp = 8 }),
  ["megatron-1t"] = gpt(128, 25600, 160, 3072, { tp = 8, pp = 64, dp = 6 }),
  ["llama3.1-8b"] = llama(32, 4096, 14336, 32, 512, { cp = 2, dp = 4 }),
  ["llama3.1-70b"] = llama(80, 8192, 28672, 64, 1024, { tp = 4, pp = 4, cp = 2, virtual_stages = 5, dp = 2 }),
  ["llama3.1-405b"] = llama(126, 16384, 53248, 128, 2048, { tp = 8, pp = 16, virtual_stages = 4, dp = 64 }),
  ["mixtral-8x7b"] = mixtral(32, 4096, 14336, 32, { pp = 4, virtual_stages = 4, ep = 8, dp = 16 }),
  ["mixtral-8x22b"] = mixtral(56, 6144, 16384, 48, { tp = 2, pp = 8, ep = 8, dp = 16 }),
  ["qwen3-32b"] = qwen3 { layers = 64, hidden = 5120, ffn = 25600, heads = 64, kv_heads = 8, global_batch = 1024,
    layout = { tp = 2, pp = 4, virtual_stages = 4, dp = 8 } },
  ["qwen3-30b-a3b"] = qwen3 { layers = 48, hidden = 2048, ffn = 768, heads = 32, kv_heads = 4, experts = 128, top_k = 8,
    global_batch = 1024, layout = { ep = 8, dp = 32 } },
  ["qwen3-235b-a22b"] = qwen3 { layers = 94, hidden = 4096, ffn = 1536, heads = 64, kv_heads = 4, experts = 128,
    top_k = 8, global_batch = 2048, layout = { tp = 2, pp = 8, virtual_stages = 4, ep = 32, dp = 16 } },
  ["deepseek-v3"] = deepseek { heads = 128, vocab = 129280, experts = 256, dense_layers = 3, expert_groups = 8,
    top_groups = 4, mtp_layers = 1, global_batch = 15360, layout = { pp = 16, ep = 64, dp = 128 } },
  ["kimi-k2"] = deepseek { heads = 64, vocab = 163840, experts = 384, dense_layers = 1, global_batch = 16384,
    layout = { pp = 16, ep = 16, dp = 128 } },
  ["gpt-oss-120b"] = { layers = 36, hidden = 2880, ffn = 2880, heads = 64, kv_heads = 8, head_size = 64, mlp = "swiglu",
    seq = 4096, vocab = 201088, experts = 128, top_k = 4, window = 128, full_every = 2, biases = true, clamped = true,
    global_batch = 1280, layout = { pp = 4, ep = 8, dp = 16 } },
}
