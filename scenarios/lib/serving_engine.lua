-- The loop of an inference server: take in requests, plan a step, run it, hand out its tokens.
--
-- Steps in which no request comes or goes differ only by a token of context each. So many of them run as one order, at
-- their mean context, unless detail=messages.
local batches = require "serving_batch"
local queue = require "queue"
local shards = require "serving_shard"

local engines = {}

---@class serving.Engine
---@field rank Rank
---@field worker serving.Worker
---@field costs serving.Costs
---@field batch serving.Batch
---@field clients serving.Clients
---@field tally serving.Tally
---@field assigned number the load that the router has given it, and that it has not finished
---@field expected integer requests that are being prefilled for it elsewhere
local Engine = {}
Engine.__index = Engine

-- A run of steps covers this share of the time until the next arrival, so that it ends before it even under contention.
local CAUTION = 0.8
local ROOM_POLL = 0.02 -- seconds; about a step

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
  self.tally.waits.front_end = self.tally.waits.front_end + start - rank:now()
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

---@return serving.Times
function Engine:execute(work, step, count)
  local rank, scheduled = self.rank, self.rank:now()
  if step.host_before > 0 then rank:compute(count * step.host_before) end
  local began = rank:now()
  -- Ranks with fewer tokens than the busiest wait for it, which matters once arithmetic draws the power.
  local occupancy = work.reach > 0 and work.all_tokens / work.tokens / #self.batch.seats or 1
  local order = { step = step, count = count, occupancy = occupancy, gives_tokens = work.sampled > 0 }
  local computing = self.worker:run(rank, order)
  local gpu = rank:now() - began
  if count * step.host_beside > gpu then rank:compute(count * step.host_beside - gpu) end
  return { whole = rank:now() - scheduled, gpu = gpu, computing = computing, prompts = 0 }
end

function Engine:record(work, step, count, times)
  if work.reach == 0 then self.decode_time = times.whole / count end
  times.prompts = work.reach > 0 and math.max(0, times.whole - (work.decodes > 0 and self.decode_time or 0)) or 0
  if self.is_steady and not self.clients:is_at_full_load() then return end
  self.tally:add_steps(step, count, times)
  self.tally:add_batch(self.batch, times.whole)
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
  local waits, shipped_at = self.tally.waits, self.rank:now()
  self.shipped = self.shipped + bytes
  self.worker:ship(self.rank, { to = to.worker, bytes = bytes, least_time = self:least_transfer_time(to, largest),
    deliver = function(rank, time)
      to.expected, waits.transfer = to.expected - #requests, waits.transfer + #requests * (time - shipped_at)
      for _, request in ipairs(requests) do to:receive(rank, request, time) end
    end })
end

function Engine:hand_over(prefilled)
  local by_decoder = {}
  for _, request in ipairs(prefilled) do
    self.assigned = self.assigned - request.input
    self.tally.waits.prefill = self.tally.waits.prefill + self.rank:now() - request.ready
    if request.output > 1 then
      local list = by_decoder[request.decoder.number] or {}
      by_decoder[request.decoder.number], list[#list + 1] = list, request
    else
      request.decoder.expected = request.decoder.expected - 1
    end
  end
  for _, requests in pairs(by_decoder) do self:ship(requests[1].decoder, requests) end
end

---The other batches of a pipeline hold all of the cache.
function Engine:await_room()
  self.tally:add_batch(self.batch, ROOM_POLL)
  self.rank:sleep(ROOM_POLL)
end

function Engine:step()
  local rank, batch, clients, role = self.rank, self.batch, self.clients, self.worker.pool.role
  if role == "decode" then batch:take_over(self.on_start) end
  local to_hold = self:steps_to_hold()
  local work = batch:plan(to_hold == 0)
  if work.tokens == 0 then return self:await_room() end
  local step = self.costs:of(work)
  local count = self:steps_in_a_row(step, to_hold)
  if count > 1 then
    work.context = work.context + work.decodes * (count - 1) / 2
    step = self.costs:of(work)
  end
  local times = self:execute(work, step, count)
  local seconds = times.whole
  self:record(work, step, count, times)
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
    model = fleet.model, stack = fleet.stack, cluster = fleet.cluster, inbox = queue.new(),
    batch = batches.new(fleet, costs.shard, worker.batches), batch_wait = engines.batch_wait(fleet.stack, pool),
    is_steady = fleet.is_steady, takes_each_step = pool.pp > 1 or fleet.cluster.detail == "messages",
    on_start = function(request) clients:start(rank, request) end, assigned = 0, expected = 0, generated = 0,
    shipped = 0, lag = 0, slowness = 1, held_for = 0, decode_time = 0 }, Engine)
end

---The most steps for which a pool holds prompts back.
---@param stack serving.Stack
---@param pool serving.Pool
---@return integer
function engines.batch_wait(stack, pool)
  return pool.role == "both" and (stack.batch_wait or pool.dp > 1 and stack.aligning_wait) or 0
end

return engines
