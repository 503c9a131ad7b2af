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

local SWITCHES_SHARE = 0.15 -- about what a domain's switches cost, over what its GPUs do
local LEAST_USE, USE_STEP = 0.1, 0.025

-- The estimate is asked for each of these multiples of the load, and of the prefill workers that go with it.
local MARGINS = { { 1.15, 1 }, { 0.85, 1 }, { 0.93, 1 }, { 1, 1 }, { 1, 0.88 }, { 1.07, 1 }, { 1.07, 1.15 },
  { 1.25, 1 }, { 1.25, 0.8 }, { 1.4, 1 }, { 1.6, 1 }, { 2, 1 } }
local KINDS, WITHIN = 3, 1.25 -- so many kinds of layout are tried, within this factor of the best and the load
local BURST_SECONDS = 10 -- over which a trace's rate is taken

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

---Whether the smaller workers are enough to fill what the larger ones leave in every domain but the last.
function Search:can_fill_domains(layout, replicas)
  local domain, larger, smaller = self.setting.cluster.gpus_per_domain, layout.pools[1], layout.pools[2]
  if not smaller or larger.gpus > domain or layout.gpus <= domain or self.room then return false end
  local each, in_gap = layouts.domain_filling(layout, domain)
  return in_gap > 0 and larger.gpus % smaller.gpus == 0
    and replicas * smaller.workers >= (replicas * larger.workers - 1) // each * in_gap
end

---What is left in a domain after its segments stands idle. Nodes are bought whole, and each domain has its switches.
function Search:gpus_bought(layout, replicas)
  local cluster, used = self.setting.cluster, replicas * layout.gpus
  local domain, node = cluster.gpus_per_domain, cluster.gpus_per_node
  local usable = domain - domain % layouts.segment(layout, domain)
  local full = math.max(0, math.ceil((used - domain) / usable))
  return full * domain + math.ceil((used - full * usable) / node) * node + SWITCHES_SHARE * (full + 1) * domain
end

---They fill the last node, which is paid for anyway. In a closed loop they are then as few as give no replica more
---clients than that many would.
function Search:replicas_for(layout, capacity)
  local replicas, clients = math.ceil(self.demand / capacity), not self.load.rate and self.load.concurrency
  local bought = self:gpus_bought(layout, replicas)
  while self:gpus_bought(layout, replicas + 1) == bought do replicas = replicas + 1 end
  return clients and math.ceil(clients / math.ceil(clients / replicas)) or replicas
end

---Where the size is given, a candidate's cost is the share of its capacity that the load takes.
function Search:add(layout, rate, steady)
  local capacity = self:capacity(rate, steady)
  local given = self.p.replicas or self.room and self.room // layout.gpus
  local replicas = given or self:replicas_for(layout, capacity)
  local gpus = replicas * layout.gpus
  if replicas < 1 or gpus > (self.room or math.huge) then return end
  layout.fills_domains = self.p.fill_domains ~= false and self:can_fill_domains(layout, replicas) or nil
  local use = self.demand / capacity / replicas
  local bought = self.room or self:gpus_bought(layout, replicas)
  local cost = self.room and use or bought * math.max(1, use) ^ 2
  table.insert(self.candidates, { layout = layout, replicas = replicas, steady = steady, bought = bought, use = use,
    cost = cost * (layout.gpus * use) ^ PREFERENCE })
end

function Search:steady_workers(role)
  local list = {}
  for i, costs in ipairs(self:workers(role)) do list[i] = self:steady(costs) end
  return list
end

---The few that do most with each GPU, of those that can meet the target.
function Search:prefill_workers()
  local list, target = {}, self.p.ttft_target or math.huge
  for i, costs in ipairs(self:workers("prefill")) do
    local rate, ttft_at = estimate.prefill(costs, self.load)
    list[i] = { pool = costs.shard.pool, rate = rate, ttft_at = ttft_at,
      meets = ttft_at(LEAST_USE, MOST_WORKERS) <= target }
  end
  table.sort(list, function(a, b)
    return a.meets and not b.meets or a.meets == b.meets and a.rate / a.pool.gpus > b.rate / b.pool.gpus
  end)
  return table.move(list, 1, math.min(#list, PREFILL_KINDS), 1, {})
end

---What a pool of prefill workers can take within the target, and its time to a first token then.
function Search:prefill_pool(prefill, workers)
  if not prefill[workers] then
    local use, target = MOST_USE, prefill.meets and self.p.ttft_target or math.huge
    while use > LEAST_USE and prefill.ttft_at(use, workers) > target do use = use - USE_STEP end
    prefill[workers] = { rate = workers * use * prefill.rate, ttft = prefill.ttft_at(use, workers) }
  end
  return prefill[workers].rate / self.prefill_margin, prefill[workers].ttft
end

local function with_workers(pool, workers) return setmetatable({ workers = workers }, { __index = pool }) end

---Whether the smaller workers, which lie behind the larger ones, would be split between domains.
function Search:splits_workers(layout)
  local larger, smaller = layout.pools[1], layout.pools[2]
  return layout.gpus > self.setting.cluster.gpus_per_domain and larger.gpus % smaller.gpus ~= 0
    and not (self.p.prefill_workers and self.p.decode_workers)
end

---Each number of decode workers goes with the prefill workers that keep up with it, and with one fewer.
function Search:add_pools(prefill, decode)
  local p, enough = self.p, 1
  local wanted = self.demand / self:capacity(1, { tpot = decode.tpot, ttft = 0 })
  for decodes = p.decode_workers or 1, p.decode_workers or MOST_DECODE_WORKERS do
    local rate = math.min(decodes * decode.rate, wanted)
    enough = math.min(MOST_WORKERS, math.max(enough, math.floor(rate / prefill.rate)))
    while enough < MOST_WORKERS and self:prefill_pool(prefill, enough) < rate do enough = enough + 1 end
    for prefills = p.prefill_workers or math.max(1, enough - 1), p.prefill_workers or enough do
      local layout = layouts.of_pools(with_workers(prefill.pool, prefills), with_workers(decode.pool, decodes))
      local prefill_rate, ttft = self:prefill_pool(prefill, prefills)
      if not self:splits_workers(layout) then
        self:add(layout, math.min(decodes * decode.rate, prefill_rate),
          { tpot = decode.tpot, ttft = ttft, meets = decode.meets and prefill.meets })
      end
    end
  end
end

local function is_ahead(a, b)
  if a.steady.meets ~= b.steady.meets then return a.steady.meets end
  return a.steady.meets and a.cost < b.cost or not a.steady.meets and a.steady.tpot * a.cost ^ PREFERENCE
    < b.steady.tpot * b.cost ^ PREFERENCE
end

---The best candidates for the demand that each decode in another way. The first time, they also have the best with a
---single pool, the best with two, and others that cost no more and may answer sooner.
function Search:best(kinds, is_first)
  self.candidates = {}
  for _, worker in ipairs(self.aggregated) do
    self:add(layouts.of_pools(worker.pool, worker.pool), worker.rate, worker)
  end
  for _, prefill in ipairs(self.prefill) do
    for _, decode in ipairs(self.decode) do self:add_pools(prefill, decode) end
  end
  table.sort(self.candidates, is_ahead)
  local list, seen, best = {}, {}, self.candidates[1]
  for _, candidate in ipairs(self.candidates) do
    local role = candidate.layout.decode.role
    local kind = role .. layouts.text(candidate.layout.decode)
    local is_near = candidate == best or candidate.steady.meets and candidate.cost <= WITHIN * best.cost
    local is_rival = is_first and candidate.steady.meets and (not seen[role]
      or role == "both" and candidate.bought <= best.bought and candidate.use <= 1 and #list < 2 * kinds)
    if not seen[kind] and (#list < kinds and is_near or is_rival) then
      list[#list + 1], seen[kind], seen[role] = candidate, true, true
    end
  end
  return list
end

local function words_of(layout, replicas)
  local words = { replicas = replicas, fill_domains = layout.fills_domains }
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

---The load at a multiple of the usual one. For a trace, the multiples from 1 to 2 lead from the rate that its median
---request meets to half again its highest.
local function demand_of(load)
  if not load.trace then return function(margin) return margin * (load.rate or load.concurrency) end end
  local rates, first, trace = {}, 1, load.trace
  for i, arrival in ipairs(trace) do
    while trace[first].time < arrival.time - BURST_SECONDS do first = first + 1 end
    rates[i] = (i - first + 1) / BURST_SECONDS
  end
  table.sort(rates)
  local usual, highest = rates[(#rates + 1) // 2], rates[#rates]
  return function(margin) return usual * margin ^ math.log(math.max(2, 1.5 * highest / usual), 2) end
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
  self.prefill = (load.mean_output > 1 or layouts.is_disaggregated(p)) and self:prefill_workers() or {}
  self.decode = self:steady_workers("decode")
  local offers, seen, demand = { metrics = { "ttft" } }, {}, demand_of(load)
  for i, margins in ipairs(MARGINS) do
    self.demand, self.prefill_margin = demand(margins[1]), margins[2]
    local best = self:best(margins[1] < WITHIN and KINDS or 1, i == 1)
    for _, candidate in ipairs(best) do
      local words, key = words_of(candidate.layout, candidate.replicas), ""
      for name, value in pairs(words) do key = key .. name .. tostring(value) end
      offers[#offers + 1], seen[key] = not seen[key] and words or nil, true
    end
    if not (best[1] and best[1].steady.meets) then break end -- no size will help
  end
  if not offers[1] then
    setting.cluster:cannot_run(("out of GPU memory: no layout%s holds the model and a request of %d tokens")
      :format(room and " on " .. room .. " GPUs" or "", load.longest))
  end
  return offers
end

return search
