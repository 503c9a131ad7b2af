-- Where a router's tokens go, when a layer's experts are dealt out to `ep` GPUs. The experts' popularity varies: `skew`
-- is the standard deviation of their loads, over the mean.
local extremes = require "extremes"

local experts = {}

---How many of `parts` equal parts of the experts, such as GPUs or nodes, have one that a token goes to.
---@param model transformers.Model
---@param parts number
---@return number
function experts.parts_reached(model, parts)
  local share = model.expert_groups and model.top_groups / model.expert_groups or 1
  return extremes.parts_hit(model.experts * share, model.top_k, math.max(1, parts * share))
end

---The load of the busiest GPU, over the mean. All of the group wait for it in each layer.
---@param model transformers.Model
---@param ep integer
---@param skew number
---@param routed number the tokens that a GPU gets, in the mean, each counted once for each of its experts there
---@return number
function experts.busiest(model, ep, skew, routed)
  local deviation = math.sqrt(skew ^ 2 * ep / model.experts + 1 / routed)
  return math.min(1 + deviation * extremes.greatest(ep), ep, model.experts / model.top_k)
end

---The experts that get any token, on the GPU that has most such. Only their weights are read.
---Each token misses an expert with the chance 1 - k / E, and popularity is taken to have a gamma distribution.
---@param model transformers.Model
---@param ep integer
---@param skew number
---@param tokens number of the whole group
---@return number
function experts.touched(model, ep, skew, tokens)
  if model.top_k == model.experts then return math.ceil(model.experts / ep) end
  local hits, spread = -math.log(1 - model.top_k / model.experts), math.max(skew ^ 2, 1e-6)
  -- One token's experts all differ, however skewed the router is, so the first touches just k.
  local chance = 1 - math.exp(-hits) * (1 + spread * hits * (tokens - 1)) ^ (-1 / spread)
  local own = model.experts / ep
  local most = own * chance + extremes.greatest(ep) * math.sqrt(own * chance * (1 - chance))
  return math.max(1, math.min(most, math.ceil(own), tokens * model.top_k), math.ceil(own) * chance)
end

return experts
