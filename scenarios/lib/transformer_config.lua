-- The shape of a transformer, from its Hugging Face config.json.
local config = {}

---@class config.Latent
---@field query_rank integer? nil if queries are not compressed
---@field kv_rank integer
---@field rotary integer the part of a query or key that carries its position
---@field value_size integer

---@class config.Shape
---@field layers integer
---@field hidden integer
---@field heads integer
---@field kv_heads integer
---@field head_size integer of a query or key, its rotary part included
---@field vocab integer
---@field tied boolean whether input and output share their embeddings
---@field mlp "swiglu"|"2mat" "swiglu" is any gated MLP
---@field ffn integer the width inside the MLP, or inside one routed expert
---@field context integer the most positions
---@field experts integer? routed ones
---@field top_k integer?
---@field shared_ffn integer? the width of all shared experts together
---@field dense_layers integer? how many of the first layers have no experts
---@field dense_ffn integer? their width
---@field expert_groups integer? only where a token is limited to some of the groups
---@field top_groups integer? to how many
---@field latent config.Latent?
---@field window integer? in tokens; only where some layer slides, over less than the context
---@field full_every integer? with a window, every nth layer has full attention; nil if none has
---@field qk_norm true? queries and keys are normalised
---@field clamped true? the inputs of the MLP's gate are held within limits
---@field biases true? the linear layers have them, those of the MLP included
---@field mtp_layers integer? for multi-token prediction

-- Far beyond any model, and low enough that a count of parameters fits an integer.
local MOST_LAYERS, MOST_HEADS, MOST_EXPERTS = 1000, 1 << 12, 1 << 14
local MOST_HIDDEN, MOST_WIDTH, MOST_VOCAB, MOST_TOKENS = 1 << 17, 1 << 20, 1 << 24, 1 << 30

---A config.json as its family reads it. Keys go by Llama's names, and "a.b" is b within a.
---@class config.File
---@field path string
---@field values table with false for null, which unlike a missing key takes no default
---@field family config.Family
local File = {}
File.__index = File

local function shown(value) return type(value) == "string" and ('the text "%.40s"'):format(value) or tostring(value) end

function File:refuse(text, ...) error(self.path .. ": " .. text:format(...), 0) end

---@return any value nil for null
---@return string name as the file has it, or should
function File:get(key)
  local own = self.family.names and self.family.names[key] or key
  for _, name in ipairs { own, key } do
    local value = self.values
    for part in name:gmatch("[^.]+") do
      if type(value) == "table" then value = value[part] else value = nil end
    end
    if value ~= nil then return value or nil, name end
  end
  return self.family.defaults[key], own
end

---@return integer?
function File:optional(key, most, least)
  local value, name = self:get(key)
  least = least or 1
  if value and (math.type(value) ~= "integer" or value < least or value > most) then
    self:refuse("%s must be a whole number from %d to %d, not %s", name, least, most, shown(value))
  end
  return value
end

---@return integer
function File:required(key, most)
  return self:optional(key, most) or self:refuse("%s is missing", select(2, self:get(key)))
end

---@return integer? count nil for 0
function File:unless_zero(key, most)
  local count = self:optional(key, most, 0)
  return count ~= 0 and count or nil
end

---@return true?
function File:flag(key)
  local value, name = self:get(key)
  if value and value ~= true then self:refuse("%s must be true or false", name) end
  return value
end

---@return any[]?
function File:list(key)
  local value = self:get(key)
  if value and (type(value) ~= "table" or #value == 0 and next(value)) then self:refuse("%s must be a list", key) end
  return value
end

-- Whether a layer, counted from 1, slides where the file has no layer_types.
local function always() return true end
local function odd(_, layer) return layer % 2 == 1 end
local function late(file, layer) return layer > (file:optional("max_window_layers", MOST_LAYERS, 0) or 0) end
local function odd_and_early(file, layer) return odd(file, layer) and not late(file, layer) end
local function by_pattern(file, layer) return layer % file:required("sliding_window_pattern", MOST_LAYERS) ~= 0 end

---@class config.Family
---@field context integer unless the file says
---@field defaults table those of transformers' configuration class. The main sizes have none, and must be in the file.
---@field names table<string, string>? its own names for keys
---@field slides (fun(file: config.File, layer: integer): boolean)? nil if it never has a window
---@field window_switch string? the key that turns the window on
---@field expert_width string? the key of a routed expert's width; nil if it has no experts
---@field mlp "2mat"?
---@field latent true?
---@field clamped true?
---@field qk_norm (true|string)? always, or by this key
---@field biases (true|string)? always, or by this key

local deepseek_names = { num_local_experts = "n_routed_experts", num_nextn_predict_layers = "num_mtp_layers" }

local function deepseek(context, defaults)
  defaults.q_lora_rank, defaults.kv_lora_rank, defaults.v_head_dim = 1536, 512, 128
  defaults.qk_nope_head_dim, defaults.qk_rope_head_dim = 128, 64
  return { context = context, defaults = defaults, names = deepseek_names, latent = true,
    expert_width = "moe_intermediate_size", biases = "mlp_bias" }
end

local deepseek_v3 = deepseek(4096, { n_shared_experts = 1, first_k_dense_replace = 3, n_group = 8, topk_group = 4,
  num_nextn_predict_layers = 1 })

---@type table<string, config.Family>
local families = {
  llama = { context = 2048, biases = "mlp_bias", defaults = {} },
  mistral = { context = 131072, slides = always, defaults = { num_key_value_heads = 8, sliding_window = 4096 } },
  mixtral = { context = 131072, slides = always, expert_width = "intermediate_size",
    defaults = { num_key_value_heads = 8 } },
  qwen2 = { context = 32768, slides = late, window_switch = "use_sliding_window",
    defaults = { num_key_value_heads = 32, sliding_window = 4096, max_window_layers = 28 } },
  qwen3 = { context = 32768, slides = late, window_switch = "use_sliding_window", qk_norm = true,
    defaults = { num_key_value_heads = 32, head_dim = 128, sliding_window = 4096, max_window_layers = 28 } },
  qwen2_moe = { context = 32768, slides = odd_and_early, window_switch = "use_sliding_window",
    expert_width = "moe_intermediate_size", names = { num_local_experts = "num_experts" },
    defaults = { num_key_value_heads = 16, sliding_window = 4096, max_window_layers = 28,
      shared_expert_intermediate_size = 5632 } },
  qwen3_moe = { context = 32768, slides = always, window_switch = "use_sliding_window", qk_norm = true,
    expert_width = "moe_intermediate_size", names = { num_local_experts = "num_experts" },
    defaults = { num_key_value_heads = 4, sliding_window = 4096 } },
  deepseek_v2 = deepseek(2048, { n_shared_experts = 2, topk_method = "greedy" }),
  deepseek_v3 = deepseek_v3,
  kimi_k2 = deepseek_v3,
  gpt_oss = { context = 131072, slides = odd, expert_width = "intermediate_size", biases = true, clamped = true,
    defaults = { num_key_value_heads = 8, head_dim = 64, sliding_window = 128 } },
  glm4_moe = { context = 131072, expert_width = "moe_intermediate_size", qk_norm = "use_qk_norm",
    names = deepseek_names,
    defaults = { num_key_value_heads = 8, n_shared_experts = 1, first_k_dense_replace = 1,
      num_nextn_predict_layers = 1 } },
  gpt2 = { context = 1024, mlp = "2mat", biases = true, defaults = { tie_word_embeddings = true, expansion_ratio = 4 },
    names = { num_hidden_layers = "n_layer", hidden_size = "n_embd", num_attention_heads = "n_head",
      intermediate_size = "n_inner", max_position_embeddings = "n_positions" } },
  gpt_neox = { context = 2048, mlp = "2mat", biases = true, defaults = {} },
  mpt = { context = 2048, mlp = "2mat", qk_norm = "attn_config.qk_ln",
    defaults = { tie_word_embeddings = true, expansion_ratio = 4, no_bias = true },
    names = { num_hidden_layers = "n_layers", hidden_size = "d_model", num_attention_heads = "n_heads",
      max_position_embeddings = "max_seq_len" } },
  phi3 = { context = 4096, slides = always, defaults = {} },
  nemotron = { context = 4096, mlp = "2mat", biases = "mlp_bias", defaults = {} },
  gemma = { context = 8192, defaults = { num_key_value_heads = 16, head_dim = 256, tie_word_embeddings = true } },
  gemma2 = { context = 8192, slides = odd,
    defaults = { num_key_value_heads = 4, head_dim = 256, tie_word_embeddings = true, sliding_window = 4096 } },
  gemma3_text = { context = 131072, slides = by_pattern, qk_norm = true,
    defaults = { num_key_value_heads = 4, head_dim = 256, tie_word_embeddings = true, sliding_window = 4096,
      sliding_window_pattern = 6 } },
  olmo2 = { context = 2048, qk_norm = true, defaults = {} },
}

-- Keys that make a model something that a shape cannot express, unless they are absent or have a `plain` value.
local departures = {
  moe_layer_freq = { "a step other than the number 1 between layers with experts", plain = { [1] = true } },
  decoder_sparse_step = { "a step other than the number 1 between layers with experts", plain = { [1] = true } },
  add_cross_attention = { "attention to an encoder", plain = {} },
  use_bidirectional_attention = { "attention to later tokens", plain = {} },
  ["attn_config.attn_type"] = { "that kind of attention",
    plain = { multihead_attention = true, multiquery_attention = true } },
  ["ffn_config.ffn_type"] = { "that kind of MLP", plain = { mptmlp = true } },
}

---@param path string
---@return config.File
local function open(path)
  local file = setmetatable({ path = path, values = files.json(path, false) }, File)
  local model_type = type(file.values) == "table" and file.values.model_type
  if type(model_type) ~= "string" then
    file:refuse("it has no model_type, so it is not the config.json of a Hugging Face model")
  end
  file.family = families[model_type]
  if not file.family then
    local modelled = {}
    for name in pairs(families) do modelled[#modelled + 1] = name end
    file:refuse("model_type '%.80s' is not modelled; these are: %s", model_type, table.concat(modelled, ", "))
  end
  for key, departure in pairs(departures) do
    local value = file:get(key)
    if value and not departure.plain[value] then
      file:refuse("%s is %s; %s is not modelled", key, shown(value), departure[1])
    end
  end
  return file
end

---@param file config.File
---@param shape config.Shape
local function read_attention(file, shape)
  if file.family.latent then
    shape.latent = { query_rank = file:optional("q_lora_rank", MOST_HIDDEN),
      kv_rank = file:required("kv_lora_rank", MOST_HIDDEN), rotary = file:required("qk_rope_head_dim", MOST_HIDDEN),
      value_size = file:required("v_head_dim", MOST_HIDDEN) }
    shape.kv_heads, shape.head_size = shape.heads, file:required("qk_nope_head_dim", MOST_HIDDEN) + shape.latent.rotary
    return
  end
  local multiquery = file:get("attn_config.attn_type") == "multiquery_attention"
  shape.kv_heads = multiquery and 1 or file:optional("num_key_value_heads", MOST_HEADS) or shape.heads
  if shape.heads % shape.kv_heads ~= 0 then
    file:refuse("num_key_value_heads, which is %d, must divide the %d heads", shape.kv_heads, shape.heads)
  end
  shape.head_size = file:optional("head_dim", MOST_HIDDEN) or math.tointeger(shape.hidden / shape.heads)
    or file:refuse("head_dim is missing, and %d heads do not divide a hidden size of %d", shape.heads, shape.hidden)
end

---@param file config.File
---@param shape config.Shape
local function read_window(file, shape)
  local family, types = file.family, file:list("layer_types")
  if types and #types ~= shape.layers then file:refuse("layer_types lists %d of %d layers", #types, shape.layers) end
  for _, kind in ipairs(types or {}) do
    if kind ~= "full_attention" and kind ~= "sliding_attention" then
      file:refuse("layer_types has '%.80s', which is not modelled", tostring(kind))
    end
  end
  if not family.slides or family.window_switch and not file:flag(family.window_switch) then return end
  local window = file:optional("sliding_window", MOST_TOKENS)
  if not window or window >= shape.context then return end
  local full_every
  for layer = 1, shape.layers do
    local full = types and types[layer] == "full_attention" or not types and not family.slides(file, layer)
    full_every = full_every or full and layer or nil
    if full_every and full ~= (layer % full_every == 0) then
      file:refuse("%s gives an irregular mix of sliding and full attention; only full attention in every nth layer "
        .. "is modelled", types and "layer_types" or "max_window_layers")
    end
  end
  if full_every ~= 1 then shape.window, shape.full_every = window, full_every end
end

---@param file config.File
---@return integer
local function count_dense_layers(file)
  local listed, count = {}, file:optional("first_k_dense_replace", MOST_LAYERS, 0) or 0
  for _, layer in ipairs(file:list("mlp_only_layers") or {}) do listed[layer] = true end
  while listed[count] do listed[count], count = nil, count + 1 end
  if next(listed) then
    file:refuse("mlp_only_layers has dense layers after ones with experts, which is not modelled")
  end
  return count
end

---@param file config.File
---@param shape config.Shape
local function read_groups(file, shape)
  local groups = file:get("topk_method") ~= "greedy" and file:optional("n_group", shape.experts)
  if not groups or groups == 1 then return end
  local top_groups = file:required("topk_group", groups)
  if shape.experts % groups ~= 0 then
    file:refuse("n_group, which is %d, must divide the %d experts", groups, shape.experts)
  end
  if top_groups * shape.experts // groups < shape.top_k then
    file:refuse("topk_group leaves a token fewer experts than its %d", shape.top_k)
  end
  if top_groups < groups then shape.expert_groups, shape.top_groups = groups, top_groups end
end

---@param file config.File
---@param shape config.Shape
local function read_mlp(file, shape)
  local dense_layers = file.family.expert_width and count_dense_layers(file) or shape.layers
  if dense_layers >= shape.layers then
    local ratio = not file:get("intermediate_size") and file:optional("expansion_ratio", MOST_WIDTH // shape.hidden)
    shape.ffn = ratio and ratio * shape.hidden or file:required("intermediate_size", MOST_WIDTH)
    return
  end
  shape.ffn = file:required(file.family.expert_width, MOST_WIDTH)
  shape.experts = file:required("num_local_experts", MOST_EXPERTS)
  shape.top_k = file:required("num_experts_per_tok", shape.experts)
  local shared = file:unless_zero("n_shared_experts", MOST_EXPERTS)
  shape.shared_ffn = shared and shared * shape.ffn or file:unless_zero("shared_expert_intermediate_size", MOST_WIDTH)
  if dense_layers > 0 then
    shape.dense_layers, shape.dense_ffn = dense_layers, file:required("intermediate_size", MOST_WIDTH)
  end
  read_groups(file, shape)
end

---Refuses, in a message that begins with the path, any model that a shape cannot describe.
---@param path string what the user gave to a parameter of type "file"
---@return config.Shape
function config.read(path)
  local file = open(path)
  local family = file.family
  local function has(trait) return trait == true or trait and file:flag(trait) end
  local shape = {
    layers = file:required("num_hidden_layers", MOST_LAYERS),
    hidden = file:required("hidden_size", MOST_HIDDEN),
    heads = file:required("num_attention_heads", MOST_HEADS),
    vocab = file:required("vocab_size", MOST_VOCAB),
    context = file:optional("max_position_embeddings", MOST_TOKENS) or family.context,
    tied = file:flag("tie_word_embeddings") or false,
    mlp = family.mlp or "swiglu",
    clamped = family.clamped,
    qk_norm = has(family.qk_norm),
    biases = has(family.biases) or family.defaults.no_bias and not file:flag("no_bias") or nil,
    mtp_layers = file:unless_zero("num_nextn_predict_layers", MOST_LAYERS),
  }
  read_attention(file, shape)
  read_window(file, shape)
  read_mlp(file, shape)
  return shape
end

return config
