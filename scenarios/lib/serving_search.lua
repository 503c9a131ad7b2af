-- The shortlist of a search: the layouts that promise to serve a load with the fewest GPUs, for a little less than
-- that load and for more. The search simulates them, so the estimate need only be near.
local estimate = require "serving_estimate"
local layouts = require "serving_layout"
local memory = require "serving_memory"
local steps = require "serving_step"

local search = {}

local TENSOR, ATTENTION, STAGES = { 1, 2, 4, 8, 16 }, { 1, 2, 4, 8, 16, 24, 32, 48, 64 }, { 1, 2, 4 }
local MOST_DECODE_WORKERS, MOST_WORKERS, PREFILL_KINDS = 8, 4096, 4
local MOST_USE = 0.95 -- of a worker's capacity, under requests that come at random

-- The estimate is asked for each of these multiples of the load, and gives so many kinds of layout within a factor of
-- the best.
local MARGINS, ALL_ROLES_MARGIN, KINDS, WITHIN = { 0.85, 0.93, 1, 1.07, 1.15, 1.25, 1.4, 1.6, 2 }, 1.15, 3, 1.25

-- Of candidates that cost about the same, this exponent prefers smaller replicas and more room to spare.
local PREFERENCE = 0.02

local Search = {}
Search.__index = Search

local function options(given, usual) return given and { given } or usual end

---Attention is split either by heads or by requests, unless the user asks for both. A pipeline begins where tensor
---parallelism fills a node, or has no NVLink.
local function each_cut(given, setting, visit)
  local model, cluster = setting.model, setting.cluster
  local widest = cluster.gpu_link_rate > 0 and math.min(8, cluster.gpus_per_domain) or 1
  for _, dp in ipairs(options(given.attention_dp, model.experts > 1 and ATTENTION or { 1 })) do
    for _, tp in ipairs(options(given.tp, dp > 1 and { 1 } or TENSOR)) do
      local usual_ep = model.experts == 1 and { 1 } or (dp > 1 or tp == 1) and { tp * dp } or { 1, tp }
      for _, ep in ipairs(options(given.ep, usual_ep)) do
        for _, pp in ipairs(options(given.pp, (dp > 1 or tp < widest and not given.tp and model.heads % (2 * tp) == 0)
          and { 1 } or STAGES)) do
          if visit { tp = tp, attention_dp = dp, ep = ep, pp = pp } then break end
        end
      end
    end
  end
end

---The costs of each way to cut a worker that fits. A pipeline is tried only where fewer stages do not fit.
function Search:workers(role)
  local setting, list = self.setting, {}
  each_cut(layouts.given(self.p, role), setting, function(degrees)
    local pool = layouts.pool(role, degrees, 1)
    if layouts.fault(setting.model, pool) or pool.gpus > (self.room or math.huge) then return false end
    local costs = steps.costs(setting, pool, setting.cluster)
    list[#list + 1] = memory.fits(setting, costs.shard, self.load) and costs or nil
    return list[#list] == costs
  end)
  return list
end

---The fullest steady state within the targets. If there is none, that of a lone request, so that the search can still
---say how near it comes.
function Search:steady(costs)
  local p = self.p
  local within = estimate.largest(costs, self.load, function(at)
    return at.tpot <= (p.tpot_target or math.huge) and at.ttft <= (p.ttft_target or math.huge)
  end)
  local steady = within or estimate.at_batch(costs, self.load, 1)
  return { pool = costs.shard.pool, rate = steady.rate, tpot = steady.tpot, ttft = steady.ttft, meets = within ~= nil }
end

function Search:capacity(rate, steady)
  return self.load.rate and MOST_USE * rate or rate * (steady.ttft + self.load.mean_output * steady.tpot)
end

---Whole domains are bought, and what is left in one after its segments stands idle.
function Search:gpus_bought(layout, replicas)
  local domain, used = self.setting.cluster.gpus_per_domain, replicas * layout.gpus
  local usable = domain - domain % layouts.segment(layout, domain)
  return domain * (1 + math.max(0, math.ceil((used - domain) / usable)))
end

---In a closed loop, as few as give no replica more clients than that many would.
function Search:replicas_for(capacity)
  local replicas = math.ceil(self.demand / capacity)
  return self.load.rate and replicas or math.ceil(self.load.concurrency / math.ceil(self.load.concurrency / replicas))
end

---Where the size is given, a candidate's cost is the share of its capacity that the load takes.
function Search:add(layout, rate, steady)
  local capacity = self:capacity(rate, steady)
  local given = self.p.replicas or self.room and self.room // layout.gpus
  local replicas = given or self:replicas_for(capacity)
  local gpus = replicas * layout.gpus
  if replicas < 1 or gpus > (self.room or math.huge) then return end
  local use = self.demand / capacity / replicas
  local cost = self.room and use or (self:gpus_bought(layout, replicas) + gpus / 10) * math.max(1, use) ^ 2
  table.insert(self.candidates, { layout = layout, replicas = replicas, steady = steady,
    cost = cost * (layout.gpus * use) ^ PREFERENCE })
end

function Search:steady_workers(role)
  local list = {}
  for i, costs in ipairs(self:workers(role)) do list[i] = self:steady(costs) end
  return list
end

local function best_by_gpu(list)
  table.sort(list, function(a, b)
    return a.meets and not b.meets or a.meets == b.meets and a.rate / a.pool.gpus > b.rate / b.pool.gpus
  end)
  return table.move(list, 1, math.min(#list, PREFILL_KINDS), 1, {})
end

function Search:prefill_workers()
  local list = {}
  for _, costs in ipairs(self:workers("prefill")) do
    local rate, ttft_at = estimate.prefill(costs, self.load)
    local use, target = MOST_USE, self.p.ttft_target or math.huge
    while use > 0.11 and ttft_at(use) > target do use = use - 0.05 end
    list[#list + 1] = { pool = costs.shard.pool, rate = use * rate, ttft = ttft_at(use), meets = ttft_at(use) <= target }
  end
  return best_by_gpu(list)
end

local function with_workers(pool, workers) return setmetatable({ workers = workers }, { __index = pool }) end

---Each number of decode workers goes with the prefill workers that keep up with it, and with one fewer.
function Search:add_pools(prefill, decode)
  local p, steady = self.p, { tpot = decode.tpot, ttft = prefill.ttft, meets = decode.meets and prefill.meets }
  for decodes = p.decode_workers or 1, p.decode_workers or MOST_DECODE_WORKERS do
    local balanced = math.ceil(math.min(decodes * decode.rate, self.demand / self:capacity(1, steady)) / prefill.rate)
    for prefills = p.prefill_workers or math.max(1, balanced - 1), p.prefill_workers or math.min(balanced, MOST_WORKERS) do
      self:add(layouts.of_pools(with_workers(prefill.pool, prefills), with_workers(decode.pool, decodes)),
        math.min(decodes * decode.rate, prefills * prefill.rate), steady)
    end
  end
end

local function is_ahead(a, b)
  if a.steady.meets ~= b.steady.meets then return a.steady.meets end
  return a.steady.meets and a.cost < b.cost or not a.steady.meets and a.steady.tpot * a.cost ^ PREFERENCE
    < b.steady.tpot * b.cost ^ PREFERENCE
end

---The best candidates for a load that each decode in another way. Those far behind are left out, unless `all_roles`
---asks for the best with a single pool and the best with two.
function Search:best_for(demand, all_roles)
  self.demand, self.candidates = demand, {}
  for _, worker in ipairs(self.aggregated) do self:add(layouts.of_pools(worker.pool, worker.pool), worker.rate, worker) end
  for _, prefill in ipairs(self.prefill) do
    for _, decode in ipairs(self.decode) do self:add_pools(prefill, decode) end
  end
  table.sort(self.candidates, is_ahead)
  local list, seen, best = {}, {}, self.candidates[1]
  for _, candidate in ipairs(self.candidates) do
    local role = candidate.layout.decode.role
    local kind = role .. layouts.text(candidate.layout.decode)
    local is_near = candidate.cost <= WITHIN * best.cost and candidate.steady.meets == best.steady.meets
    if not seen[kind] and (#list < KINDS and is_near or all_roles and not seen[role]) then
      list[#list + 1], seen[kind], seen[role] = candidate, true, true
    end
  end
  return list
end

local function words_of(layout, replicas)
  local words = { replicas = replicas }
  for _, pool in ipairs(layout.pools) do
    local prefix = pool.prefix
    words[prefix .. "tp"] = (pool.tp > 1 or pool.dp == 1) and pool.tp or nil
    words[prefix .. "pp"] = pool.pp > 1 and pool.pp or nil
    words[prefix .. "attention_dp"] = pool.dp > 1 and pool.dp or nil
    words[prefix .. "ep"] = pool.dp == 1 and pool.ep > 1 and pool.ep or nil
    if pool.role ~= "both" then words[prefix .. "workers"] = pool.workers end
  end
  return words
end

---@param p table the scenario's parameters; those that are given are kept
---@param setting serving.Setting
---@param load serving.Load
---@param room integer? the GPUs at hand, if their number is given
---@return table[] the parameters of each layout to simulate
function search.shortlist(p, setting, load, room)
  if not (load.rate or load.concurrency) then
    error("a search needs the load to size the fleet for; give request_rate=, concurrency= or trace=", 0)
  end
  local self = setmetatable({ p = p, setting = setting, load = load, room = room }, Search)
  self.aggregated = layouts.is_disaggregated(p) and {} or self:steady_workers("both")
  self.prefill, self.decode = self:prefill_workers(), self:steady_workers("decode")
  local offers, seen = { metrics = { "ttft" } }, {}
  for _, margin in ipairs(MARGINS) do
    for _, candidate in ipairs(self:best_for(margin * (load.rate or load.concurrency), margin == ALL_ROLES_MARGIN)) do
      local words, key = words_of(candidate.layout, candidate.replicas), ""
      for name, value in pairs(words) do key = key .. name .. value end
      offers[#offers + 1], seen[key] = not seen[key] and words or nil, true
    end
  end
  if not offers[1] then
    setting.cluster:cannot_run(("out of GPU memory: no layout%s holds the model and a request of %d tokens")
      :format(room and " on " .. room .. " GPUs" or "", load.longest))
  end
  return offers
end

return search
