-- A fleet on a cluster: which part of the load each replica gets, and what each rank does.
local clients = require "serving_clients"
local engines = require "serving_engine"
local estimate = require "serving_estimate"
local gpus = require "serving_gpus"
local layouts = require "serving_layout"
local loads = require "serving_load"
local memory = require "serving_memory"
local shards = require "serving_shard"
local steps = require "serving_step"
local tallies = require "serving_tally"

local fleets = {}

---@class serving.Site where a worker is
---@field first integer its first rank
---@field pool serving.Pool
---@field replica integer
---@field number integer in its pool, from 0
---@field worker serving.Worker? once one of its ranks has started

---@class serving.Fleet: serving.Setting
---@field layout serving.Layout
---@field load serving.Load
---@field replicas integer
---@field spare_gpus integer of those that gpus= gave
---@field router string
---@field cells integer sets of clients: one for each replica, or one for all where the router looks at their loads
---@field concurrency integer? of the whole fleet, as simulated
---@field kv_tokens integer that the cache of a worker that decodes can hold
---@field is_steady boolean whether the run is made to reach a steady state; if not, rates are those of all of it
---@field is_brief boolean? whether arrivals end before the batch has filled
---@field split_pool serving.Pool? one with a worker that lies across the edge of a domain
---@field is_folded boolean whether the replicas are alike, so that one can stand for all
---@field sites table<integer, serving.Site> by rank; a spare one has none
---@field clients table<integer, serving.Clients> by cell
---@field tallies table<string, serving.Tally> by role
local Fleet = {}
Fleet.__index = Fleet

local REQUESTS_A_CLIENT, LEAST_ARRIVALS, MOST_REQUESTS = 10, 1000, 2e6
local MOST_ROUNDING = 1.02 -- of the clients or the requests, to give each replica the same number

-- A run is made long enough for the batch of a rate that is this much higher, so that a queue has time to build up.
local RATE_MARGIN = 1.15
local LIGHT_USE = 0.1 -- of the prefill workers, at which no request waits for them

local function is_even(total, parts) return not total or math.ceil(total / parts) * parts <= MOST_ROUNDING * total end

function Fleet:part(total, cell)
  return self.is_folded and math.ceil(total / self.cells) or (total + self.cells - 1 - cell) // self.cells
end

---A round-robin router gives each cell every nth request of a Poisson stream. The times are scaled so that the mean
---rate is exactly the one asked for.
function Fleet:poisson_arrivals(count, random)
  local stride, times, time = self.router == "random" and 1 or self.cells, {}, 0
  for i = 1, count do
    time = time + random:gamma(stride, 1)
    times[i] = { time = time }
  end
  for _, arrival in ipairs(times) do arrival.time = arrival.time / time * count * self.cells / self.load.rate end
  return times
end

function Fleet:deal_trace()
  local dealt, random = {}, self.cluster:random("router")
  for cell = 0, self.cells - 1 do dealt[cell] = {} end
  for i, arrival in ipairs(self.load.trace) do
    table.insert(dealt[self.router == "random" and random:integer(0, self.cells - 1) or (i - 1) % self.cells], arrival)
  end
  return dealt
end

---@return serving.Share
function Fleet:share_of(cell)
  local load, concurrency = self.load, self.concurrency and self:part(self.concurrency, cell)
  local share = { concurrency = concurrency, ramp = 0, unmeasured = 0 }
  if load.trace then
    share.requests, share.arrivals = #self.dealt[cell], function() return self.dealt[cell] end
  elseif load.rate then
    share.requests = self:part(self.requests, cell)
    share.arrivals = function(random, count) return self:poisson_arrivals(count, random) end
    share.may_grow = not load.requests
    share.unmeasured = load.requests and 0 or share.requests // REQUESTS_A_CLIENT
  else
    share.requests = self.requests * concurrency // self.concurrency + (cell == 0 and self.odd_requests or 0)
    share.ramp = load.is_spread and self.lifetime or 0
    share.unmeasured = load.is_spread and self.is_steady and concurrency or 0
  end
  return share
end

---Clients that start one by one need fewer turns: the first and the last, and enough between them to measure.
function Fleet:size_closed_loop(costs)
  local load, workers = self.load, self.replicas * self.layout.decode.workers
  local batch = math.max(1, math.min(self.concurrency / workers, estimate.most_batch(costs, load)))
  self.lifetime = self.concurrency / workers / estimate.at_batch(costs, load, batch).rate
  local each = self.concurrency / (self.is_folded and self.cells or 1)
  local turns = load.is_spread and math.ceil(math.min(REQUESTS_A_CLIENT, 2 + math.max(2, LEAST_ARRIVALS / each)))
  self.requests, self.odd_requests = load.requests or (turns or REQUESTS_A_CLIENT) * self.concurrency, 0
  self.is_steady = self.requests >= 3 * self.concurrency
  if self.is_folded then return end
  self.odd_requests = self.requests
  for cell = 0, self.cells - 1 do
    self.odd_requests = self.odd_requests - self.requests * self:part(self.concurrency, cell) // self.concurrency
  end
end

function Fleet:size_open_loop(costs)
  local load, workers = self.load, self.replicas * self.layout.decode.workers
  local steady = estimate.largest(costs, load, function(at) return at.rate <= RATE_MARGIN * load.rate / workers end)
  local prefill, prefillers = self.layout.prefill, self.replicas * self.layout.prefill.workers
  local prefill_costs = prefill == self.layout.decode and costs or steps.costs(self, prefill, self.cluster)
  local prefill_rate, ttft_at = estimate.prefill(prefill_costs, load)
  local before_first_token = math.min(load.rate, prefillers * prefill_rate) * ttft_at(LIGHT_USE, prefillers)
  local in_flight = math.ceil(((steady and steady.batch or 1) * workers + before_first_token) / self.cells)
  self.requests = load.requests or self.cells * math.max(LEAST_ARRIVALS, REQUESTS_A_CLIENT * in_flight)
  self.is_steady, self.is_brief = not load.requests, self.requests < REQUESTS_A_CLIENT / 2 * in_flight * self.cells
end

function Fleet:size_load()
  local load = self.load
  self.concurrency = load.concurrency or not load.rate and loads.CLIENTS_A_REPLICA * self.replicas or nil
  if load.rate and self.concurrency and self.concurrency < self.cells then self.cells = 1 end
  self.is_folded = self.cells > 1 and not load.trace and is_even(self.concurrency, self.cells)
    and is_even(load.requests, self.cells) and self.spare_gpus == 0
  if self.is_folded and self.concurrency then self.concurrency = self.cells * self:part(self.concurrency, 0) end
  local costs = steps.costs(self, self.layout.decode, self.cluster)
  self.kv_tokens = math.floor(costs.shard.pool.dp * costs.shard.capacity * load.longest
    / shards.request_bytes(self.model, costs.shard, load.longest))
  if load.rate then self:size_open_loop(costs) else self:size_closed_loop(costs) end
  self.dealt = load.trace and self:deal_trace()
  if self.requests / (self.is_folded and self.cells or 1) > MOST_REQUESTS then
    error("over two million requests would be simulated; give fewer with requests=", 0)
  end
end

function Fleet:place_workers()
  local first, checked = 0, {}
  layouts.each_worker(self.layout, self.replicas, self.cluster.gpus_per_domain, function(pool, replica, number)
    local site, gpu = { first = first, pool = pool, replica = replica, number = number }, self.cluster:gpu_of(first)
    for id = first, first + pool.gpus - 1 do self.sites[id] = site end
    if not checked[pool.role .. gpu.name] then memory.check(self, gpu --[[@as Figures]], pool, self.load) end
    first, checked[pool.role .. gpu.name] = first + pool.gpus, true
  end)
  for _, pool in ipairs(self.layout.pools) do self.tallies[pool.role] = tallies.new() end
end

---@param setting serving.Setting
---@param layout serving.Layout
---@param replicas integer
---@param load serving.Load
---@param router string
---@return serving.Fleet
function fleets.new(setting, layout, replicas, load, router)
  local self = setmetatable({ layout = layout, load = load, replicas = replicas, router = router,
    spare_gpus = setting.cluster.ranks - replicas * layout.gpus,
    cells = router == "least-loaded" and 1 or replicas, clients = {}, sites = {}, tallies = {} }, Fleet)
  for key, value in pairs(setting) do self[key] = value end
  self:place_workers()
  self:size_load()
  return self
end

---@param id integer
---@return integer
function Fleet:replica_of(id) return self.is_folded and self.sites[id].replica or 0 end

local function count_totals(rank, own, list)
  for _, engine in ipairs(list) do
    rank:count("generated_tokens", own.weight * engine.generated)
    if engine.shipped > 0 then rank:count("kv_transferred", own.weight * engine.shipped, "size") end
  end
end

---A worker's first rank runs its engines: one for each batch that its pipeline has in flight.
function Fleet:lead(rank, worker, own, leads_clients)
  local pool, list, running = worker.pool, {}, {}
  local costs = steps.costs(self, pool, rank, rank.world:slice(rank.id, pool.width))
  self.split_pool = costs.traffic:is_split() and pool or self.split_pool
  local peers = pool.role == "prefill" and own.prefillers or own.decoders
  for i = 1, pool.pp do
    list[i] = engines.new(self, rank, worker, costs, own)
    peers[#peers + 1], list[i].number = list[i], #peers + 1
    running[i] = rank:spawn(list[i].serve, list[i])
  end
  -- By the time that this thread starts, every rank has joined its worker.
  if leads_clients then rank:spawn(function() own:dispatch(rank, pool.gpus // worker.ranks) end) end
  rank:wait(running)
  worker:close(rank)
  count_totals(rank, own, list)
  if leads_clients then
    rank:count("requests", own.weight * own.finished)
    if self.is_steady then rank:count("tokens_per_second", own.weight * own:throughput()) end
  end
end

---@param rank Rank
function Fleet:run(rank)
  local site = self.sites[rank.id]
  if not site then return end
  local cell = site.replica % self.cells
  self.clients[cell] = self.clients[cell] or clients.new(self.load, self:share_of(cell))
  site.worker = site.worker or gpus.worker(self, site.pool, site.first)
  memory.allocate(rank, self, site.pool)
  site.worker:join(rank)
  if rank.id ~= site.first then return end
  local leads_clients = site.replica == cell and site.pool == self.layout.pools[1] and site.number == 0
  self:lead(rank, site.worker, self.clients[cell], leads_clients)
end

return fleets
