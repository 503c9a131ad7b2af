-- A transformer's shape: that of a preset or a config.json, as the scenario's parameters amend it.
local config = require "transformer_config"
local presets = require "transformer_presets"

local transformers = {}

---@class transformers.Latent keys and values are expanded from one small vector a token
---@field query_rank integer? of the vector that queries are expanded from, if they are
---@field kv_rank integer
---@field rotary integer the part of head_size that carries the position
---@field value_size integer

---@class transformers.Model
---@field layers integer
---@field hidden integer
---@field ffn integer of each routed expert, if there are several
---@field heads integer
---@field kv_heads integer
---@field head_size integer of a query or key
---@field mlp "swiglu"|"2mat"
---@field seq integer
---@field vocab integer
---@field tied boolean whether the input and the output share one embedding table
---@field experts integer
---@field top_k integer
---@field shared_ffn integer? the width of the experts that every token meets, together
---@field dense_layers integer? the first layers, which have no experts
---@field dense_ffn integer? their width
---@field expert_groups integer? a token's experts lie in `top_groups` of so many groups
---@field top_groups integer?
---@field latent transformers.Latent?
---@field window integer? tokens that a query looks back over
---@field full_every integer? every nth layer has no window
---@field qk_norm boolean?
---@field biases boolean?
---@field clamped boolean? whether the inputs of the gate are held within limits
---@field mtp_layers integer? that predict further tokens, in training alone
---@field global_batch integer? sequences in a step

local AMENDED = { "layers", "hidden", "ffn", "heads", "kv_heads", "head_size", "mlp", "seq", "vocab", "tied", "experts",
  "top_k", "mtp_layers" }
local SIZES = { "layers", "hidden", "ffn", "heads", "vocab" }
local USUAL_SEQ, USUAL_STEP_TOKENS = 4096, 2 ^ 22

---@type string[]
transformers.names = {}
for name in pairs(presets) do transformers.names[#transformers.names + 1] = name end

---A file that has a preset's sizes is trained as that preset is.
local function from_file(path)
  local model = config.read(path)
  for _, preset in pairs(presets) do
    local same = preset.experts == model.experts
    for _, key in ipairs(SIZES) do same = same and preset[key] == model[key] end
    if same then model.seq, model.global_batch, model.layout = preset.seq, preset.global_batch, preset.layout end
  end
  model.seq = math.min(model.seq or USUAL_SEQ, model.context or math.maxinteger)
  return model
end

local function complete(model)
  model.ffn, model.mlp = model.ffn or 4 * model.hidden, model.mlp or "2mat"
  model.kv_heads, model.head_size = model.kv_heads or model.heads, model.head_size or model.hidden / model.heads
  model.seq, model.vocab, model.experts = model.seq or 2048, model.vocab or 51200, model.experts or 1
  model.top_k = model.top_k or math.min(2, model.experts)
  -- GPT shares one table between its input and its output, and the gated families mostly do not.
  if model.tied == nil then model.tied = model.mlp == "2mat" end
  if model.heads % model.kv_heads ~= 0 then error("kv_heads must divide heads", 0) end
  if model.top_k > model.experts then error("top_k cannot exceed experts", 0) end
  if model.latent and model.head_size <= model.latent.rotary then error("head_size must exceed its rotary part", 0) end
end

---The batch of a model for which none is known.
---@param model transformers.Model
---@return integer
function transformers.usual_batch(model) return math.ceil(USUAL_STEP_TOKENS / model.seq) end

---A shape given without `model` starts from a plain GPT, and nothing at all from Llama 3.1 8B.
---@param p table the scenario's parameters
---@return transformers.Model
---@return table layout the preset's, if there is one
function transformers.describe(p)
  local name = p.model or not (p.layers or p.hidden or p.heads) and "llama3.1-8b"
  local model = {}
  for key, value in pairs(presets[name] or name and from_file(name) or {}) do model[key] = value end
  for _, key in ipairs(AMENDED) do
    if p[key] ~= nil then model[key] = p[key] end
  end
  if not (model.layers and model.hidden and model.heads) then
    error("without model=, give all of layers=, hidden= and heads=", 0)
  end
  complete(model)
  if name then model.global_batch = model.global_batch or transformers.usual_batch(model) end
  return model, model.layout or {}
end

return transformers
