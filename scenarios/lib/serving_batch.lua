-- Continuous batching: which requests take part in a worker's next step, and which have room in its KV cache.
-- It knows nothing of time. Every running request gets a token in every step, so a step costs only a few sums.
local heap = require "heap"
local shards = require "serving_shard"
local steps = require "serving_step"

local batches = {}

---@class serving.Request
---@field input integer
---@field output integer
---@field cached integer tokens of its prompt that are found in the prefix cache
---@field generated integer tokens so far, as of its last admission or preemption
---@field computed integer? tokens of its context that are in the cache, while it is prefilled
---@field seat serving.Seat?
---@field last_step integer? in which it ends, while it is running

---@class serving.Seat an attention rank
---@field running integer
---@field context number of those requests
---@field admitted serving.Request[] in order; some may have ended
---@field prompts serving.Request[] that are being prefilled
---@field held number bytes beside those of `context`: prompts, windows and the unused ends of blocks
---@field claimed number bytes that are kept for its requests to grow into
---@field budget number tokens that are left in this step

---@class serving.Batch
---@field seats serving.Seat[]
---@field capacity number bytes on each of them that the worker's other batches leave
---@field siblings serving.Batch[] all that the worker has in flight
---@field clock integer the steps in which it has decoded
---@field endings heap.Heap running requests, by their last steps
---@field running integer
---@field prefilling integer
---@field preemptions integer
---@field is_full boolean whether the cache has turned a request away in this step
local Batch = {}
Batch.__index = Batch

---@return integer requests that wait to be admitted
function Batch:waiting() return self.last - self.first + 1 end

---@param request serving.Request
function Batch:enqueue(request)
  self.last = self.last + 1
  self.queue[self.last] = request
end

---@return boolean
function Batch:is_empty() return self.running + self.prefilling == 0 and self.first > self.last end

function Batch:used(seat) return seat.held + seat.context * self.token_bytes end

---What a request holds however long it has grown, and what is kept for it.
function Batch:needs(request)
  local whole = request.input + (self.role == "prefill" and 1 or request.output)
  local fixed = shards.request_bytes(self.model, self.shard, whole) + self.token_bytes * (self.block_waste - whole)
  return fixed, fixed + self.token_bytes * (request.input + self.reserved_output * (whole - request.input))
end

---The attention rank with the fewest requests, of those that have room for this one and for `tokens` in the step.
function Batch:seat_for(request, tokens)
  local fixed, claim = self:needs(request)
  local context, best, fewest = request.input + request.generated, nil, self.max_batch
  local had_place = false
  for _, seat in ipairs(self.seats) do
    local count = seat.running + #seat.prompts
    if count < fewest and (seat.budget >= tokens or seat.budget > 0 and not seat.prompts[1]) then
      had_place = true
      if seat.claimed + claim <= self.capacity
        and self:used(seat) + fixed + self.token_bytes * (context + count + 1) <= self.capacity then
        best, fewest = seat, count
      end
    end
  end
  self.is_full = had_place and not best
  if not best then return nil end
  self.queue[self.first], self.first = nil, self.first + 1
  best.held, best.claimed, request.seat = best.held + fixed, best.claimed + claim, best
  return best
end

function Batch:release(request)
  local seat, fixed, claim = request.seat, self:needs(request)
  seat.held, seat.claimed = seat.held - fixed, seat.claimed - claim
end

function Batch:start_decoding(request)
  local seat = request.seat
  seat.running, seat.context = seat.running + 1, seat.context + request.input + request.generated
  self.running, request.last_step = self.running + 1, self.clock + request.output - request.generated
  if self.reserved_output < 1 then seat.admitted[#seat.admitted + 1] = request end
  self.endings:push(request.last_step, request)
end

function Batch:stop_decoding(request)
  local seat = request.seat
  request.generated, request.last_step = request.output - (request.last_step - self.clock), nil
  seat.running, seat.context = seat.running - 1, seat.context - request.input - request.generated
  self.running = self.running - 1
  self:release(request)
end

---The request that was admitted last loses its cache, and goes to the head of the queue to be prefilled again.
function Batch:make_room(seat)
  local preempted = false
  while seat.running > 1 and self:used(seat) + seat.running * self.token_bytes > self.capacity do
    local request = table.remove(seat.admitted)
    if request.last_step and request.seat == seat then
      self:stop_decoding(request)
      self.first, self.preemptions, preempted = self.first - 1, self.preemptions + 1, true
      self.queue[self.first] = request
    end
  end
  return preempted
end

function Batch:add_chunk(seat, request)
  local left = request.input + request.generated - request.computed
  request.chunk = self.prompts == "whole" and left or math.min(left, math.max(1, seat.budget))
  seat.budget = seat.budget - request.chunk
end

function Batch:admit()
  while self.first <= self.last do
    local request = self.queue[self.first]
    local context = request.input + request.generated
    local seat = self:seat_for(request, self.prompts == "whole" and context - request.cached or 1)
    if not seat then return end
    request.computed, seat.held = request.cached, seat.held + self.token_bytes * context
    seat.prompts[#seat.prompts + 1], self.prefilling = request, self.prefilling + 1
    self:add_chunk(seat, request)
  end
end

---The batches of a pipeline share one cache.
function Batch:measure_room()
  local others = 0
  for _, sibling in ipairs(self.siblings) do
    local most = 0
    for _, seat in ipairs(sibling == self and {} or sibling.seats) do
      most = math.max(most, self:used(seat), seat.claimed)
    end
    others = others + most
  end
  self.capacity = self.shard.capacity - others
end

---On a decode worker, takes in the requests whose caches have arrived, as far as there is room.
---@param on_start fun(request: serving.Request)
function Batch:take_over(on_start)
  if self.siblings[2] then self:measure_room() end
  while self.first <= self.last do
    local request = self.queue[self.first]
    if not self:seat_for(request, 0) then return end
    self:start_decoding(request)
    on_start(request)
  end
end

local function add_prompts(work, seat, window)
  local tokens, ending, scores, window_scores = 0, 0, 0, 0
  for _, request in ipairs(seat.prompts) do
    local first, last = request.computed, request.computed + request.chunk
    tokens, scores = tokens + request.chunk, scores + steps.scores(first, last)
    window_scores = window_scores + (window and steps.scores(first, last, window) or 0)
    ending, work.reach = ending + (last == request.input + request.generated and 1 or 0), math.max(work.reach, last)
  end
  work.scores, work.window_scores = math.max(work.scores, scores), math.max(work.window_scores, window_scores)
  return tokens, ending
end

function Batch:describe()
  local work = steps.no_work()
  self.decodes_pause = self.prompts == "alone" and self.prefilling > 0
  for _, seat in ipairs(self.seats) do
    local decodes, tokens, ending = self.decodes_pause and 0 or seat.running, 0, 0
    if seat.prompts[1] then tokens, ending = add_prompts(work, seat, self.model.window) end
    work.all_tokens = work.all_tokens + decodes + tokens
    if decodes + tokens > work.tokens then work.tokens = decodes + tokens end
    if decodes + ending > work.sampled then work.sampled = decodes + ending end
    if decodes > 0 and seat.context > work.context then work.decodes, work.context = decodes, seat.context end
  end
  return work
end

---Fills the next step: running requests first, then prompts that are under way, then waiting ones.
---@param may_admit boolean
---@return serving.Work
function Batch:plan(may_admit)
  if self.role == "decode" then return self:describe() end
  if self.siblings[2] then self:measure_room() end
  local preempted = false
  for _, seat in ipairs(self.seats) do
    preempted = self.reserved_output < 1 and self:make_room(seat) or preempted
    seat.budget = self.step_tokens - (self.prompts == "alone" and 0 or seat.running)
    for _, request in ipairs(seat.prompts) do self:add_chunk(seat, request) end
  end
  self.is_full = preempted
  if may_admit and not preempted then self:admit() end
  return self:describe()
end

---For how many steps the batch stays as planned, unless a request arrives.
---@return integer
function Batch:steady_steps()
  if self.prefilling > 0 then return 1 end
  local count = self.endings:least() - self.clock
  for _, seat in ipairs(self.reserved_output < 1 and self.seats or {}) do
    count = math.min(count, (self.capacity - self:used(seat)) / math.max(1, seat.running * self.token_bytes))
  end
  return math.max(1, math.floor(count))
end

function Batch:advance_prompts(seat, prefilled, ended)
  local prompts = seat.prompts
  seat.prompts = {}
  for _, request in ipairs(prompts) do
    local context = request.input + request.generated
    request.computed = request.computed + request.chunk
    if request.computed < context then
      seat.prompts[#seat.prompts + 1] = request
    else
      seat.held, self.prefilling = seat.held - self.token_bytes * context, self.prefilling - 1
      request.generated, prefilled[#prefilled + 1] = request.generated + 1, request
      if request.generated == request.output then ended[#ended + 1] = request end
      local goes_on = self.role == "both" and request.generated < request.output
      if goes_on then self:start_decoding(request) else self:release(request) end
    end
  end
end

---Carries out the step that was planned, so many times.
---@param count integer
---@return integer tokens that were generated
---@return serving.Request[] prefilled
---@return serving.Request[] ended
function Batch:advance(count)
  local decoded, prefilled, ended = self.decodes_pause and 0 or count * self.running, {}, {}
  if decoded > 0 then
    self.clock = self.clock + count
    for _, seat in ipairs(self.seats) do seat.context = seat.context + count * seat.running end
  end
  while self.endings:least() <= self.clock do
    local request = self.endings:pop()
    if request.last_step == self.clock then -- or else it has been preempted since
      self:stop_decoding(request)
      ended[#ended + 1] = request
    end
  end
  for _, seat in ipairs(self.prefilling > 0 and self.seats or {}) do
    if seat.prompts[1] then self:advance_prompts(seat, prefilled, ended) end
  end
  return decoded + #prefilled, prefilled, ended
end

---The share of the cache that is in use on the fullest attention rank.
---@return number
function Batch:cache_use()
  local most = 0
  for _, seat in ipairs(self.seats) do
    local used = seat.held + seat.context * self.token_bytes
    if used > most then most = used end
  end
  return math.min(1, 1 - (self.capacity - most) / self.shard.capacity)
end

---@return boolean
function Batch:all_seats_decode()
  for _, seat in ipairs(self.seats) do
    if seat.running == 0 then return false end
  end
  return true
end

---A worker that only decodes cannot prefill a request again, so it keeps room for all of its output.
---@param setting serving.Setting
---@param shard serving.Shard
---@param siblings serving.Batch[] one for each stage of the pipeline, which this joins
---@return serving.Batch
function batches.new(setting, shard, siblings)
  local stack, pool, seats = setting.stack, shard.pool, {}
  for i = 1, pool.dp do
    seats[i] = { running = 0, context = 0, admitted = {}, prompts = {}, held = 0, claimed = 0, budget = 1 }
  end
  local batch = setmetatable({ model = setting.model, shard = shard, role = pool.role, seats = seats,
    siblings = siblings, capacity = shard.capacity, token_bytes = shard.token_bytes,
    block_waste = (stack.block_tokens - 1) / 2, prompts = stack.prompts, step_tokens = stack.step_tokens,
    max_batch = math.ceil(stack.max_batch / pool.pp),
    reserved_output = pool.role == "both" and stack.reserved_output or 1, queue = {}, first = 1, last = 0,
    endings = heap.new(), clock = 0, running = 0, prefilling = 0, preemptions = 0, is_full = false }, Batch)
  siblings[#siblings + 1] = batch
  return batch
end

return batches
