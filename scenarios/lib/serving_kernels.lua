-- The kernels of one step on one GPU of a worker. Those of attention follow the requests' lengths, and all others only
-- the number of tokens.
local blocks = require "transformer_blocks"
local experts = require "experts"
local inference = require "inference_kernels"
local kernels = require "kernels"

local serving_kernels = {}

---@class serving.Work what the busiest attention rank does in a step
---@field tokens number new ones: one for each decode, and those of prompts
---@field all_tokens number those of all attention ranks, which the experts get
---@field decodes number
---@field context number the tokens in the cache of those requests, together
---@field sampled number requests that get a token
---@field scores number of its prompts, for one head in a layer that has no window
---@field window_scores number the same in a layer that has one
---@field reach number the most keys that a token of a prompt meets; 0 if no rank has a prompt

---@class serving.Kernels
---@field model transformers.Model
---@field stack serving.Stack
---@field shard serving.Shard
---@field timer inference.Timer
local Kernels = {}
Kernels.__index = Kernels

local WIDE = 2 -- bytes of an activation
local SAMPLING_KERNELS, SAMPLING_BYTES = 4, 14 -- for each logit: it is widened, and read for a softmax and a draw
local EXACT_TOKENS, POINTS_AN_OCTAVE = 16, 4

local rules = {}

function rules.lookup(timer, operator, tokens) return timer:streaming(2 * WIDE * tokens * operator.width) end
function rules.norm(timer, operator, tokens) return timer:streaming(2 * WIDE * tokens * operator.width) end
function rules.attention(timer) return timer:attention_start() end

---The residual is added inside the next norm.
function rules.add(timer, operator, tokens) return timer:streaming(2 * WIDE * tokens * operator.width, 0) end

---One kernel rotates, and one writes to the cache.
function rules.rotate(timer, operator, tokens) return timer:streaming(2 * WIDE * tokens * operator.width, 2) end

---One kernel chooses the experts, and one sorts the tokens by them.
function rules.route(timer, operator, tokens) return timer:streaming(8 * tokens * operator.width, 2) end

function rules.activation(timer, operator, tokens)
  return timer:streaming(WIDE * tokens * (operator.inputs + operator.width))
end

---Each GPU samples from the logits of all.
function rules.loss(timer, operator, tokens)
  return timer:streaming(SAMPLING_BYTES * tokens * operator.original.width, SAMPLING_KERNELS)
end

---A narrow product has a kernel before it that casts its input. With `touched`, it is that of so many experts.
function rules.linear(timer, operator, tokens, touched)
  local format, shape = operator.format, { m = tokens / (touched or 1), n = operator.width, k = operator.inputs }
  shape.batch = touched
  local cost = (touched and timer.grouped_product or timer.product)(timer, shape, format)
  local narrow = kernels.bytes[format.math]
  return narrow < WIDE and inference.add(cost, timer:streaming((WIDE + narrow) * tokens * operator.inputs), 1) or cost
end

function rules.dispatch(timer, operator, tokens) return timer:streaming(WIDE * tokens * operator.width) end
rules.combine = rules.dispatch

local function is_routed(operator)
  return operator.original.routed or operator.kind == "dispatch" or operator.kind == "combine"
end

function Kernels:sum(operators, routed, tokens, touched)
  local sum = inference.nothing()
  for _, operator in ipairs(operators) do
    if (is_routed(operator) or false) == routed then
      inference.add(sum, rules[operator.kind](self.timer, operator, tokens, touched), operator.times)
    end
  end
  return sum
end

function Kernels:experts_of(all_tokens)
  local model, ep, skew = self.model, self.shard.pool.ep, self.stack.expert_skew
  local routed, touched = all_tokens * model.top_k / ep, experts.touched(model, ep, skew, all_tokens)
  routed = math.max(touched, routed * experts.busiest(model, ep, skew, routed))
  return self:sum(self.shard.layers, true, routed, touched)
end

---A table of a cost by the number of tokens, which is worked out at a few points an octave and interpolated.
local function tabulate(cost_of)
  return setmetatable({}, { __index = function(known, tokens)
    local spacing = math.max(1, 2 ^ math.floor(math.log(tokens, 2)) // POINTS_AN_OCTAVE)
    local below = tokens <= EXACT_TOKENS and tokens or tokens // spacing * spacing
    local beyond = (tokens - below) / spacing
    known[tokens] = beyond == 0 and cost_of(tokens)
      or inference.add(inference.add(inference.nothing(), known[below], 1 - beyond), known[below + spacing], beyond)
    return known[tokens]
  end })
end

---Decoding never expands a latent vector: each head multiplies all of it as a key, and its first part as a value.
local function decode_shape(model, shard)
  local latent = model.latent
  return { heads = model.heads / shard.pool.tp, values = shard.cache_values, is_latent = latent ~= nil,
    depth = latent and 2 * latent.kv_rank + latent.rotary or 2 * model.head_size }
end

---@param setting serving.Setting
---@param device Cluster|Rank
---@param shard serving.Shard
---@return serving.Kernels
function serving_kernels.new(setting, device, shard)
  local model, timer = setting.model, inference.timer(device, setting.stack)
  local self = setmetatable({ model = model, stack = setting.stack, shard = shard, timer = timer,
    heads = model.heads / shard.pool.tp, tail_scores = kernels.tail_scores(timer.gpu, 1),
    cached_token = timer:cached_token(decode_shape(model, shard), shard.cache_format),
    prompt_score = timer:prompt_score(model.head_size + blocks.value_size(model)) }, Kernels)
  self.shared = tabulate(function(tokens) return self:sum(shard.layers, false, tokens) end)
  self.routed = tabulate(function(tokens) return self:experts_of(tokens) end)
  self.head = tabulate(function(tokens) return self:sum(shard.head, false, tokens) end)
  return self
end

---@param work serving.Work
---@param tokens number those that the kernels run on, which a graph may have padded
---@return inference.Cost layers of the whole pipeline
---@return inference.Cost head
function Kernels:step(work, tokens)
  local shard, window = self.shard, self.model.window or 0
  local cost = inference.add(inference.nothing(), self.shared[tokens], 1)
  if shard.expert_layers > 0 then inference.add(cost, self.routed[work.all_tokens], 1) end
  inference.add(cost, self.cached_token,
    shard.full_layers * work.context + shard.window_layers * math.min(work.context, work.decodes * window))
  if work.reach > 0 then
    local full = self.heads * work.scores + self.tail_scores * work.reach
    local windowed = self.heads * work.window_scores + self.tail_scores * math.min(work.reach, window)
    inference.add(cost, self.prompt_score, shard.full_layers * full + shard.window_layers * windowed)
  end
  return cost, self.head[math.max(1, work.sampled)]
end

return serving_kernels
