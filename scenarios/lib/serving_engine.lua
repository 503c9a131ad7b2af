-- The loop of an inference server: take in requests, plan a step, run it, hand out its tokens.
--
-- Steps in which no request comes or goes differ only by a token of context each. So many of them run as one order, at
-- their mean context, unless detail=messages.
local batches = require "serving_batch"
local inference = require "inference_kernels"
local queue = require "queue"
local shards = require "serving_shard"

local engines = {}

---@class serving.Tally what the engines of a pool have done; all but `preemptions` and `peak_cache` are seconds
---@field causes table<string, number> their busy time, by what it went on
---@field busy number
---@field prompts number of that, in steps with a prompt, beyond what its decodes would have taken alone
---@field queued number for which any request waited
---@field full number for which the cache kept a request waiting
---@field batch_limited number for which max_batch did
---@field batch number the running requests, times the time
---@field cache number the share of the cache in use, times the time
---@field peak_cache number
---@field preemptions integer
---@field engines integer

---@class serving.Engine
---@field rank Rank
---@field worker serving.Worker
---@field costs serving.Costs
---@field batch serving.Batch
---@field clients serving.Clients
---@field assigned number the load that the router has given it, and that it has not finished
---@field expected integer requests that are being prefilled for it elsewhere
local Engine = {}
Engine.__index = Engine

-- A run of steps covers this share of the time until the next arrival, so that it ends before it even under contention.
local CAUTION = 0.8

---@return serving.Tally
function engines.tally()
  return { busy = 0, prompts = 0, queued = 0, full = 0, batch_limited = 0, batch = 0, cache = 0, peak_cache = 0, preemptions = 0,
    engines = 0, causes = { weights = 0, cache = 0, arithmetic = 0, overhead = 0, network = 0, host = 0 } }
end

---@param rank Rank the caller's
function Engine:wake(rank)
  if self.sleeping then rank:raise(self.sleeping) end
  self.sleeping = nil
end

---@param rank Rank the caller's
---@param request serving.Request
---@param ready number the time from which it can be scheduled
function Engine:receive(rank, request, ready)
  request.ready = ready
  self.inbox:put(rank, request)
  self:wake(rank)
end

---A worker has a front end for each attention rank, which takes one request at a time.
---@param rank Rank the caller's
---@param request serving.Request
function Engine:submit(rank, request)
  local worker, stack = self.worker, self.stack
  local seconds, start = stack.admission_time + stack.tokenize_time * request.input, rank:now()
  start = math.max(start, worker.front_end_free or 0)
  worker.front_end_free = start + seconds / worker.pool.dp
  self:receive(rank, request, start + seconds + stack.request_time)
end

---Returns false when no more requests will come. An overlapped scheduler planned this step a step ago.
function Engine:take_requests()
  local rank, inbox, batch = self.rank, self.inbox, self.batch
  while batch:is_empty() and not inbox:peek() do
    if self.clients.is_over then return false end
    self.sleeping = rank:signal()
    rank:wait(self.sleeping)
  end
  local deadline = rank:now() - self.lag
  if batch:is_empty() then
    rank:sleep_until(inbox:peek().ready)
    deadline = math.max(rank:now(), inbox:peek().ready)
  end
  while inbox:peek() and inbox:peek().ready <= deadline do batch:enqueue(inbox:take(rank)) end
  return true
end

---For how many more steps waiting prompts are held, so that they share one. That ends when they fill half of it.
function Engine:steps_to_hold()
  local batch = self.batch
  local waiting = batch:waiting()
  if waiting == 0 then self.held_for = 0 end
  if self.batch_wait == 0 or waiting == 0 or not batch:all_seats_decode() then return 0 end
  local is_enough = waiting * self.clients.load.mean_input >= #batch.seats * self.stack.step_tokens / 2
  return is_enough and 0 or math.max(0, self.batch_wait - self.held_for)
end

function Engine:steps_in_a_row(step, to_hold)
  local count = self.takes_each_step and 1 or self.batch:steady_steps()
  if count == 1 or self.expected > 0 then return 1 end
  local next_ready = self.inbox:peek() and self.inbox:peek().ready + self.lag or math.huge
  local gap = math.min(next_ready, self.clients.next_arrival) - self.rank:now()
  count = math.min(count, CAUTION * gap / (step.time * self.slowness), to_hold > 0 and to_hold or count)
  return math.max(1, math.floor(count))
end

---Returns the seconds for which the GPUs were at it.
function Engine:execute(work, step, count)
  local rank = self.rank
  if step.host_before > 0 then rank:compute(count * step.host_before) end
  local began = rank:now()
  -- Ranks with fewer tokens than the busiest wait for it, which matters once arithmetic draws the power.
  local occupancy = work.reach > 0 and work.all_tokens / work.tokens / #self.batch.seats or 1
  self.worker:run(rank, { step = step, count = count, occupancy = occupancy })
  local seconds = rank:now() - began
  if count * step.host_beside > seconds then rank:compute(count * step.host_beside - seconds) end
  return seconds
end

function Engine:record(work, step, count, gpu_seconds, seconds)
  local tally, batch, layers, head = self.tally, self.batch, step.layers, step.head
  local causes, cache_use = tally.causes, batch:cache_use()
  causes.weights = causes.weights + count * (layers.weights + head.weights)
  causes.cache = causes.cache + count * layers.cache
  causes.arithmetic = causes.arithmetic + count * (layers.arithmetic + head.arithmetic)
  causes.overhead = causes.overhead + count * (layers.overhead + head.overhead)
  local beyond_kernels = gpu_seconds - count * (inference.seconds(layers) + inference.seconds(head))
  -- In a pipeline, that also holds the wait for a stage that is busy with another batch.
  causes.network = causes.network
    + (self.worker.pool.pp > 1 and count * (step.transfers.network + step.transfers.waiting) or beyond_kernels)
  causes.host = causes.host + seconds - gpu_seconds
  if work.reach == 0 then self.decode_time = seconds / count end
  local decoding = work.decodes > 0 and self.decode_time or 0
  tally.prompts = tally.prompts + (work.reach > 0 and math.max(0, seconds - decoding) or 0)
  tally.busy, tally.batch = tally.busy + seconds, tally.batch + seconds * batch.running
  tally.cache, tally.peak_cache = tally.cache + seconds * cache_use, math.max(tally.peak_cache, cache_use)
  if batch:waiting() == 0 then return end
  tally.queued = tally.queued + seconds
  if batch.is_full then tally.full = tally.full + seconds end
  if batch.running >= #batch.seats * batch.max_batch then tally.batch_limited = tally.batch_limited + seconds end
end

---One request's cache leaves by the NICs of one attention rank, and arrives by those of another.
function Engine:least_transfer_time(to, bytes)
  local cluster, own, other = self.cluster, self.worker.pool, to.worker.pool
  if not cluster:fabric_between(self.worker.first, to.worker.first) then return 0 end
  return bytes / math.min(own.tp * own.pp, other.tp * other.pp) / cluster.fabrics[1].rate
end

---Each GPU of the decode worker gets what it will hold, so a cache that they all hold crosses once for each.
function Engine:ship(to, requests)
  local shard, bytes, largest = to.costs.shard, 0, 0
  for _, request in ipairs(requests) do
    local own = shards.request_bytes(self.model, shard, request.input) * shard.pool.tp * shard.pool.pp
    bytes, largest = bytes + own, math.max(largest, own)
  end
  self.shipped = self.shipped + bytes
  self.worker:ship(self.rank, { to = to.worker, bytes = bytes, least_time = self:least_transfer_time(to, largest),
    deliver = function(rank, time)
      to.expected = to.expected - #requests
      for _, request in ipairs(requests) do to:receive(rank, request, time) end
    end })
end

function Engine:hand_over(prefilled)
  local by_decoder = {}
  for _, request in ipairs(prefilled) do
    self.assigned = self.assigned - request.input
    if request.output > 1 then
      local list = by_decoder[request.decoder.number] or {}
      by_decoder[request.decoder.number], list[#list + 1] = list, request
    else
      request.decoder.expected = request.decoder.expected - 1
    end
  end
  for _, requests in pairs(by_decoder) do self:ship(requests[1].decoder, requests) end
end

function Engine:step()
  local rank, batch, clients, role = self.rank, self.batch, self.clients, self.worker.pool.role
  if role == "decode" then batch:take_over(self.on_start) end
  local to_hold = self:steps_to_hold()
  local work = batch:plan(to_hold == 0)
  local step = self.costs:of(work)
  local count = self:steps_in_a_row(step, to_hold)
  if count > 1 then
    work.context = work.context + work.decodes * (count - 1) / 2
    step = self.costs:of(work)
  end
  local began = rank:now()
  local gpu_seconds = self:execute(work, step, count)
  local seconds = rank:now() - began
  self:record(work, step, count, gpu_seconds, seconds)
  self.slowness, self.held_for = seconds / count / step.time, to_hold > 0 and self.held_for + count or 0
  self.lag = self.stack.overlapped and role ~= "prefill" and seconds / count or 0
  local tokens, prefilled, ended = batch:advance(count)
  self.generated = self.generated + tokens
  for _, request in ipairs(prefilled) do
    if not request.first and (role == "both" or request.output == 1) then self.on_start(request) end
  end
  if role == "prefill" then self:hand_over(prefilled) end
  for _, request in ipairs(ended) do clients:finish(rank, request) end
end

---Serves until the clients have had all their answers.
function Engine:serve()
  while self:take_requests() do self:step() end
  self.tally.preemptions = self.tally.preemptions + self.batch.preemptions
end

---@param fleet serving.Fleet
---@param rank Rank the worker's first
---@param worker serving.Worker
---@param costs serving.Costs
---@param clients serving.Clients
---@return serving.Engine
function engines.new(fleet, rank, worker, costs, clients)
  local pool, tally = worker.pool, fleet.tallies[worker.pool.role]
  tally.engines = tally.engines + 1
  return setmetatable({ rank = rank, worker = worker, costs = costs, clients = clients, tally = tally,
    model = fleet.model, stack = fleet.stack, cluster = fleet.cluster, batch = batches.new(fleet, costs.shard),
    inbox = queue.new(), batch_wait = engines.batch_wait(fleet.stack, pool),
    takes_each_step = pool.pp > 1 or fleet.cluster.detail == "messages",
    on_start = function(request) clients:start(rank, request) end,
    assigned = 0, expected = 0, generated = 0, shipped = 0, lag = 0, slowness = 1, held_for = 0, decode_time = 0 }, Engine)
end

---The most steps for which a pool holds prompts back.
---@param stack serving.Stack
---@param pool serving.Pool
---@return integer
function engines.batch_wait(stack, pool)
  return pool.role == "both" and (stack.batch_wait or pool.dp > 1 and stack.aligning_wait) or 0
end

return engines
