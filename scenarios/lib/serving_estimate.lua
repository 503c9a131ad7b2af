-- The steady state of a worker under a load, from the costs of a few typical steps and with no simulation. It sizes
-- runs and draws up a search's shortlist; no reported figure comes from it.
local engines = require "serving_engine"
local extremes = require "extremes"
local shards = require "serving_shard"
local steps = require "serving_step"

local estimate = {}

---@class serving.Steady
---@field batch number requests that decode on the worker
---@field tpot number
---@field ttft number at about the 90th percentile; nothing on a worker that only decodes
---@field rate number requests a second

local BISECTIONS, LEAST_BATCH = 14, 0.1 -- a batch below 1 is a worker that is idle at times

local function whole(tokens) return math.max(1, math.floor(tokens + 0.5)) end

---A step with so many decodes and prompts on the whole worker. Requests are dealt evenly to the attention ranks, but
---prompts come to them by chance, unless they are `dealt` too.
local function step_time(costs, load, decodes, prompts, dealt)
  local dp, work, window = costs.shard.pool.dp, steps.no_work(), costs.kernels.model.window
  local cached = math.min(load.mean_input - 1, load.prefix_hit * load.mean_input)
  local own = prompts / dp
  own = prompts > 0 and math.max(1, math.min(prompts, own + (dealt and 0 or extremes.greatest(dp) * own ^ 0.5))) or 0
  work.decodes = math.ceil(decodes / dp)
  work.context = work.decodes * (load.mean_input + load.mean_output / 2)
  work.tokens, work.sampled = whole(work.decodes + own * (load.mean_input - cached)), whole(work.decodes + own)
  work.all_tokens = whole(decodes + prompts * (load.mean_input - cached))
  work.scores = own * steps.scores(cached, load.mean_input)
  work.window_scores = own * steps.scores(cached, load.mean_input, window)
  work.reach = prompts > 0 and load.mean_input or 0
  return costs:of(work).time
end

local function front_end_time(stack, load)
  return stack.request_time + stack.admission_time + stack.tokenize_time * load.mean_input
end

---@param costs serving.Costs
---@param load serving.Load
---@param batch number
---@return serving.Steady
function estimate.at_batch(costs, load, batch)
  local stack, pool = costs.stack, costs.shard.pool
  local own = math.max(1, batch / pool.pp)
  local decode = step_time(costs, load, own, 0)
  local tpot, ttft = decode, 0
  if pool.role == "both" then
    local arrivals, wait = own / load.mean_output, engines.batch_wait(stack, pool)
    local share = 1 / (wait + 1 / (1 - math.exp(-arrivals))) -- of the steps, that have a prompt
    local is_alone = stack.prompts == "alone"
    local mixed = step_time(costs, load, is_alone and 0 or own, math.max(1, arrivals / share))
    tpot = (is_alone and 1 or 1 - share) * decode + share * mixed
    -- The wait for others' prompts is that of an M/D/1 queue, doubled for its tail.
    local use = math.min(1, batch) * share * mixed / tpot
    local steps_before = wait + (stack.overlapped and 2 or 1)
    ttft = front_end_time(stack, load) + steps_before * decode + mixed / math.max(1e-3, 1 - use)
  end
  return { batch = batch, tpot = tpot, ttft = ttft, rate = batch / (load.mean_output * tpot) }
end

---The most requests that can decode on a worker at once.
---@param costs serving.Costs
---@param load serving.Load
---@return number
function estimate.most_batch(costs, load)
  local stack, shard = costs.stack, costs.shard
  local grown = math.max(0.5, shard.pool.role == "both" and stack.reserved_output or 1)
  local each = shards.request_bytes(costs.kernels.model, shard, load.mean_input + grown * load.mean_output)
  return shard.pool.dp * math.min(stack.max_batch, math.max(1, shard.capacity // each))
end

---The largest batch whose steady state passes a test that only gets harder as it grows; nil if none does.
---@param costs serving.Costs
---@param load serving.Load
---@param passes fun(steady: serving.Steady): boolean
---@return serving.Steady?
function estimate.largest(costs, load, passes)
  local low, high = estimate.at_batch(costs, load, load.rate and LEAST_BATCH or 1),
    estimate.at_batch(costs, load, estimate.most_batch(costs, load))
  if passes(high) then return high end
  if not passes(low) then return nil end
  for _ = 1, BISECTIONS do
    local middle = estimate.at_batch(costs, load, math.sqrt(low.batch * high.batch))
    if passes(middle) then low = middle else high = middle end
  end
  return low
end

---A prefill worker's requests a second when its steps are full, and the time to a first token in a pool of such
---workers that is used so much. The chance that a request has to wait is Sakasegawa's, for an M/M/c queue.
---@param costs serving.Costs
---@param load serving.Load
---@return number
---@return fun(use: number, workers: integer): number
function estimate.prefill(costs, load)
  local stack, pool = costs.stack, costs.shard.pool
  local prompts = pool.dp * math.max(1, stack.step_tokens // (load.mean_input * (1 - load.prefix_hit) + 1))
  local full, light = step_time(costs, load, 0, prompts, true), step_time(costs, load, 0, 1)
  local each = full / prompts
  return pool.pp / each, function(use, workers)
    local servers = workers * pool.pp
    local waits = math.min(1, use * light / each) ^ (math.sqrt(2 * (servers + 1)) - 1)
    -- A step takes in what came during the one before, so steps grow until they keep up.
    local growth = (full - light) / math.max(1, prompts - 1) * use / each
    local grown = math.min(full, (light - growth * each / use) / math.max(1e-3, 1 - growth))
    local step = light + waits * math.max(0, grown - light)
    return front_end_time(stack, load) + step * (1 + math.min(1, 2 * waits)) + waits * each / servers / (1 - use)
  end
end

return estimate
