-- A transformer as blocks of operators. Its parameters, flops, kernels, traffic and memory all follow from these.
local blocks = {}

---@class blocks.Operator widths are for one token, before any parallelism
---@field kind "lookup"|"norm"|"linear"|"rotate"|"attention"|"activation"|"add"|"route"|"dispatch"|"combine"|"loss"
---@field width number of its output
---@field inputs number? of a linear layer, an activation or attention
---@field split ("columns"|"rows")? how tensor parallelism cuts a linear layer's weights; it leaves others whole
---@field sliced boolean? whether tensor parallelism cuts its width; if not, sequence parallelism may cut its tokens
---@field routed boolean? each expert has one, and a token meets top_k of them
---@field wide boolean? it stays in 16 bits when the others have fewer
---@field reuses boolean? its weights are counted elsewhere
---@field expands boolean? it makes queries, keys or values from a latent vector
---@field window integer?

---@class blocks.Block alike blocks are the same table
---@field name string
---@field is_layer boolean?
---@field [integer] blocks.Operator

local function append(list, operators) return table.move(operators, 1, #operators, #list + 1, list) end

local function linear(inputs, width, split, traits)
  local operator = traits or {}
  operator.kind, operator.inputs, operator.width, operator.split = "linear", inputs, width, split
  return operator
end

local function norm(width, sliced) return { kind = "norm", width = width, sliced = sliced } end

---The size of a head's value.
---@param model transformers.Model
---@return number
function blocks.value_size(model) return model.latent and model.latent.value_size or model.head_size end

local function grouped_projections(model)
  local rotated = (model.heads + model.kv_heads) * model.head_size
  local list = { linear(model.hidden, rotated + model.kv_heads * model.head_size, "columns") }
  if model.qk_norm then list[2] = norm(rotated, true) end
  return append(list, { { kind = "rotate", width = rotated, sliced = true } })
end

local function latent_projections(model)
  local latent, queries = model.latent, model.heads * model.head_size
  local list = latent.query_rank and { linear(model.hidden, latent.query_rank), norm(latent.query_rank),
    linear(latent.query_rank, queries, "columns", { expands = true }) } or { linear(model.hidden, queries, "columns") }
  local expanded = model.heads * (model.head_size - latent.rotary + latent.value_size)
  return append(list, { linear(model.hidden, latent.kv_rank + latent.rotary), norm(latent.kv_rank),
    linear(latent.kv_rank, expanded, "columns", { expands = true }),
    { kind = "rotate", width = model.heads * latent.rotary + queries, sliced = true, expands = true } })
end

local function attention(model, window)
  local width = model.heads * blocks.value_size(model)
  local inputs = model.heads * model.head_size + model.kv_heads * (model.head_size + blocks.value_size(model))
  local list = append({ norm(model.hidden) }, (model.latent and latent_projections or grouped_projections)(model))
  return append(list, { { kind = "attention", inputs = inputs, width = width, sliced = true, window = window },
    linear(width, model.hidden, "rows"), { kind = "add", width = model.hidden } })
end

local function mlp(model, width, routed)
  local inner = (model.mlp == "swiglu" and 2 or 1) * width
  return { linear(model.hidden, inner, "columns", { routed = routed }),
    { kind = "activation", inputs = inner, width = width, sliced = true, routed = routed },
    linear(width, model.hidden, "rows", { routed = routed }) }
end

local function mixture(model)
  local list = { linear(model.hidden, model.experts, nil, { wide = true }), { kind = "route", width = model.experts } }
  if model.shared_ffn then append(list, mlp(model, model.shared_ffn)) end
  append(list, { { kind = "dispatch", width = model.hidden } })
  append(list, mlp(model, model.ffn, true))
  return append(list, { { kind = "combine", width = model.hidden } })
end

local function layer(model, is_dense, window)
  local list = append(attention(model, window), { norm(model.hidden) })
  append(list, is_dense and mlp(model, model.experts > 1 and model.dense_ffn or model.ffn) or mixture(model))
  return append(list, { { kind = "add", width = model.hidden } })
end

local function logits(model, reuses)
  return { norm(model.hidden), linear(model.hidden, model.vocab, "columns", { wide = true, reuses = reuses }),
    { kind = "loss", width = model.vocab, sliced = true } }
end

---Each further token that is predicted has a layer of its own, and the same output table.
local function head(model, further_tokens, has_table)
  local block = append({ name = "head" }, logits(model, not has_table))
  for _ = 1, further_tokens do
    append(block, { norm(2 * model.hidden), linear(2 * model.hidden, model.hidden, "columns") })
    append(block, layer(model, model.experts == 1))
    append(block, logits(model, true))
  end
  return block
end

---The embedding, the layers and the head, in order.
---@param model transformers.Model
---@param options { training: boolean?, pipelined: boolean? }? A pipeline's last stage has a copy of a tied table.
---@return blocks.Block[]
function blocks.of(model, options)
  options = options or {}
  local list, kinds = { { name = "embedding", { kind = "lookup", width = model.hidden } } }, {}
  for n = 1, model.layers do
    local is_dense = model.experts == 1 or n <= (model.dense_layers or 0)
    local window = not (model.full_every and n % model.full_every == 0) and model.window or nil
    local name = (is_dense and "dense" or "experts") .. (window and ", windowed" or "")
    kinds[name] = kinds[name] or append({ name = name, is_layer = true }, layer(model, is_dense, window))
    list[#list + 1] = kinds[name]
  end
  list[#list + 1] = head(model, options.training and model.mtp_layers or 0, options.pipelined or not model.tied)
  return list
end

---An operator's weights; for a routed one, those of one expert.
---@param model transformers.Model
---@param operator blocks.Operator
---@return number
function blocks.weights(model, operator)
  if operator.kind == "lookup" then return model.vocab * operator.width end
  if operator.kind == "norm" then return operator.sliced and 2 * model.head_size or operator.width end
  if operator.kind ~= "linear" or operator.reuses then return 0 end
  return (operator.inputs + (model.biases and not operator.wide and 1 or 0)) * operator.width
end

local function sum_over(list, measure)
  local sum = 0.0
  for _, block in ipairs(list) do
    for _, operator in ipairs(block) do sum = sum + measure(operator) end
  end
  return sum
end

---As published: without the layers that predict further tokens.
---@param model transformers.Model
---@return number
function blocks.parameters(model)
  return sum_over(blocks.of(model), function(operator)
    return blocks.weights(model, operator) * (operator.routed and model.experts or 1)
  end)
end

---A token's flops forward, as MFU counts them: attention without the saving of its causal mask.
---@param model transformers.Model
---@param list blocks.Block[]
---@return number
function blocks.token_flops(model, list)
  return 2 * sum_over(list, function(operator)
    local times = operator.routed and model.top_k or 1
    if operator.kind == "linear" then return times * operator.inputs * operator.width end
    if operator.kind ~= "attention" then return 0 end
    local keys = math.min(model.seq, 2 * (operator.window or model.seq))
    return keys * (model.heads * model.head_size + operator.width)
  end)
end

return blocks
