-- What one GPU of a worker holds: its share of each operator, in which precision, and the room that is left for the KV
-- cache.
local blocks = require "transformer_blocks"
local inference = require "inference_kernels"
local kernels = require "kernels"

local shards = {}

---@class serving.Setting what all layouts of a job have in common
---@field model transformers.Model
---@field stack serving.Stack
---@field precision string of the weights
---@field kv_precision string?
---@field cluster Cluster

---@class serving.Operator
---@field kind string
---@field times integer in the whole model
---@field inputs number? on this GPU
---@field width number on this GPU
---@field format inference.Format
---@field original blocks.Operator

---@class serving.Shard
---@field pool serving.Pool
---@field layers serving.Operator[] with the embedding
---@field head serving.Operator[]
---@field full_layers integer
---@field window_layers integer
---@field expert_layers integer
---@field stage_layers integer of the pipeline's fullest stage
---@field expert_format inference.Format?
---@field cache_format string
---@field cache_values number of one token in one layer
---@field token_bytes number of one token in the fullest stage's layers that have no window
---@field window_bytes number the same in those that have one
---@field weights number bytes in the fullest stage
---@field capacity number bytes of cache; less than 0 if even the weights do not fit

local wide = inference.wide

---Checkpoints of mixtures in fp4 leave attention in 16 bits, as it is a small part of their weights, and those in fp8
---scale blocks. A GPU that lacks the format widens the weights as it reads them.
local function format_of(setting, gpu, operator, in_attention)
  local precision = setting.precision
  local is_spared = precision == "fp4" and in_attention and setting.model.experts > 1
  if is_spared or operator.wide or operator.kind ~= "linear" then precision = wide(gpu) end
  return { weights = precision, math = gpu[precision] > 0 and precision or wide(gpu),
    is_scaled = precision == "fp8" and setting.model.experts > 1 }
end

---The cache is in fp8 where the GPU multiplies the weights in fp8 or fp4.
local function cache_format(setting, gpu)
  local is_narrow = kernels.bytes[setting.precision] < 2 and gpu[setting.precision] > 0
  local has_kernel = gpu.fp4 > 0 or not setting.stack.wide_cache
  return setting.kv_precision or is_narrow and has_kernel and "fp8" or wide(gpu)
end

local function cut(setting, gpu, pool, block, times, list)
  local in_attention = block.is_layer
  for _, operator in ipairs(block) do
    local slices = operator.routed and pool.width // pool.ep or pool.tp
    local cuts_inputs, cuts_width = operator.sliced or operator.split == "rows",
      operator.sliced or operator.split == "columns"
    list[#list + 1] = { kind = operator.kind, times = times, original = operator,
      inputs = operator.inputs and operator.inputs / (cuts_inputs and slices or 1),
      width = operator.width / (cuts_width and slices or 1), format = format_of(setting, gpu, operator, in_attention) }
    in_attention = in_attention and operator.kind ~= "add"
  end
  return list
end

local function weight_bytes(model, pool, operator)
  local original = operator.original
  local share = original.routed and math.ceil(model.experts / pool.ep) * pool.ep / pool.width
    or (original.split or original.kind == "lookup") and 1 / pool.tp or 1
  return operator.times * blocks.weights(model, original) * share * kernels.bytes[operator.format.weights]
end

local function fullest_stage(model, shard)
  local pool, layers, embedding, head = shard.pool, 0, 0, 0
  for _, operator in ipairs(shard.layers) do
    local bytes = weight_bytes(model, pool, operator)
    if operator.kind == "lookup" then embedding = bytes else layers = layers + bytes end
  end
  for _, operator in ipairs(shard.head) do head = head + weight_bytes(model, pool, operator) end
  return layers * shard.stage_layers / model.layers + (pool.pp == 1 and embedding + head or math.max(embedding, head))
end

local function count_layers(shard)
  for _, operator in ipairs(shard.layers) do
    local key = operator.kind == "route" and "expert_layers"
      or operator.kind == "attention" and (operator.original.window and "window_layers" or "full_layers")
    if key then shard[key] = shard[key] + operator.times end
    if operator.kind == "linear" and operator.original.routed then shard.expert_format = operator.format end
  end
end

---Keys and values are split over at most as many GPUs as they have heads, and a latent vector is on every GPU.
local function add_cache(setting, gpu, shard)
  local model, stack, latent = setting.model, setting.stack, setting.model.latent
  shard.cache_format = cache_format(setting, gpu)
  shard.cache_values = latent and latent.kv_rank + latent.rotary
    or math.ceil(model.kv_heads / shard.pool.tp) * 2 * model.head_size
  local layer_bytes = shard.cache_values * kernels.bytes[shard.cache_format] * shard.stage_layers / model.layers
  shard.token_bytes, shard.window_bytes = layer_bytes * shard.full_layers, layer_bytes * shard.window_layers
  local taken = shard.weights + stack.reserved_memory
  shard.capacity = stack.share_of_free and stack.memory_share * (gpu.memory - taken)
    or stack.memory_share * gpu.memory - taken
end

---@param setting serving.Setting
---@param gpu Figures
---@param pool serving.Pool
---@return serving.Shard
function shards.of(setting, gpu, pool)
  local model = setting.model
  local list, times, kinds = blocks.of(model, { pipelined = pool.pp > 1 }), {}, {}
  local shard = { pool = pool, layers = {}, head = cut(setting, gpu, pool, table.remove(list), 1, {}),
    full_layers = 0, window_layers = 0, expert_layers = 0, stage_layers = math.ceil(model.layers / pool.pp) }
  for _, block in ipairs(list) do
    if not times[block.name] then kinds[#kinds + 1] = block end
    times[block.name] = (times[block.name] or 0) + 1
  end
  for _, block in ipairs(kinds) do cut(setting, gpu, pool, block, times[block.name], shard.layers) end
  count_layers(shard)
  shard.weights = fullest_stage(model, shard)
  add_cache(setting, gpu, shard)
  return shard
end

---The cache that a request of so many tokens holds on one GPU.
---@param model transformers.Model
---@param shard serving.Shard
---@param tokens number
---@return number
function shards.request_bytes(model, shard, tokens)
  return shard.token_bytes * tokens + shard.window_bytes * math.min(tokens, model.window or 0)
end

return shards
