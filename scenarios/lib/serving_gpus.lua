-- The GPUs of a worker. Its scheduler gives orders, and every rank queues its own part of each: kernels, collectives,
-- the hand-over between pipeline stages, and KV caches that leave for a decode worker.
local inference = require "inference_kernels"
local traffic = require "serving_traffic"

local gpus = {}

---@class serving.Order
---@field step serving.Step
---@field count integer of such steps in a row
---@field occupancy number the mean attention rank's tokens, over the busiest's
---@field gives_tokens boolean if not, the next step of its batch can follow it into a pipeline at once
---@field done Request? that a stage of a pipeline raises

---@class serving.Shipment
---@field to serving.Worker
---@field bytes number
---@field least_time number
---@field arrived integer? ranks whose parts have
---@field deliver fun(rank: Rank, time: number)

---@class serving.Worker
---@field pool serving.Pool
---@field first integer its first rank
---@field ranks integer that are simulated; each may stand for others in lockstep
---@field batches serving.Batch[]
---@field orders serving.Feed
---@field shipments serving.Feed
local Worker = {}
Worker.__index = Worker

local WIDE = 2

---@class serving.Feed a list that each of its readers reads in full
local Feed = {}
Feed.__index = Feed

---@param item any nil ends the feed
function Feed:publish(rank, item)
  local link = self.tail
  self.tail = {}
  link.item, link.next = item, self.tail
  if link.signal then rank:raise(link.signal) end
end

---For a `for` loop over all that is published from now on.
function Feed:reader(rank)
  local link = self.tail
  return function()
    if not link.next then
      link.signal = link.signal or rank:signal()
      rank:wait(link.signal)
    end
    local item = link.item
    link = link.next
    return item
  end
end

local function feed() return setmetatable({ tail = {} }, Feed) end

---Returns the function by which a rank queues its part of an order.
function Worker:part_of(rank)
  local pool, layers = self.pool, self.model.layers
  local stage, position = (rank.id - self.first) // pool.width, (rank.id - self.first) % pool.width
  local is_last, share = stage == pool.pp - 1, (layers // pool.pp + (stage < layers % pool.pp and 1 or 0)) / layers
  local stream, groups, kernel, options = rank:stream(), {}, {}, {}
  for name, shape in pairs(traffic.shapes(self.cluster, pool)) do
    local span = shape.count * shape.stride
    groups[name] = rank.world:slice(rank.id - position % span + position % shape.stride, shape.count, shape.stride)
  end
  return function(order)
    local step = order.step
    local passed = WIDE * step.tokens * self.model.hidden / pool.tp
    if stage > 0 then stream:recv(rank.id - pool.width, passed) end
    local seconds = share * (inference.seconds(step.layers) + step.transfers.waiting)
      + (is_last and inference.seconds(step.head) or 0)
    local energy = share * step.layers.energy + (is_last and step.head.energy or 0)
    kernel.time, kernel.power = order.count * seconds, math.min(1, order.occupancy * energy / seconds)
    local computed = stream:kernel(kernel)
    local request = computed
    for _, call in ipairs(step.transfers) do
      -- One call stands for all layers, or the stage has its share of the calls.
      local is_pooled = call.count == 1
      options.count = order.count * (is_pooled and 1 or math.max(1, math.floor(share * call.count + 0.5)))
      request = stream[call.op](stream, groups[call.group], is_pooled and math.ceil(share * call.size) or call.size,
        options)
    end
    if not is_last then stream:send(rank.id + pool.width, passed) end
    if order.done and position == 0 and stage == (order.gives_tokens and pool.pp - 1 or 0) then
      rank:spawn(function()
        rank:wait(request)
        rank:raise(order.done)
      end)
    end
    return computed, request
  end
end

local function await_shipment(rank, put, shipment, ranks)
  local earliest = rank:now() + shipment.least_time
  rank:wait(put)
  shipment.arrived = (shipment.arrived or 0) + 1
  if shipment.arrived == ranks then shipment.deliver(rank, math.max(rank:now(), earliest)) end
end

---Each rank writes an equal part to a GPU of the other worker, and successive shipments go round those GPUs. None waits
---for one to another worker.
function Worker:send_caches(rank, shipments)
  local turn = rank.id - self.first
  for shipment in shipments do
    local to = shipment.to
    local put = rank:iput(to.first + turn % to.pool.gpus, math.ceil(shipment.bytes / self.pool.gpus))
    rank:spawn(await_shipment, rank, put, shipment, self.ranks)
    turn = turn + self.pool.gpus
  end
end

---Every rank of the worker calls this as it starts.
---@param rank Rank
function Worker:join(rank)
  self.ranks = self.ranks + 1
  local queue_part = self:part_of(rank)
  if self.pool.role == "prefill" then rank:spawn(self.send_caches, self, rank, self.shipments:reader(rank)) end
  if rank.id == self.first and self.pool.pp == 1 then
    self.queue_own_part = queue_part
    return
  end
  local orders = self.orders:reader(rank)
  rank:spawn(function()
    for order in orders do queue_part(order) end
  end)
end

---Returns when the order's last kernel or collective has ended.
---@param rank Rank the worker's first
---@param order serving.Order
---@return number? seconds that its kernels took, unless it has a pipeline
function Worker:run(rank, order)
  order.done = self.pool.pp > 1 and rank:signal() or nil
  self.orders:publish(rank, order)
  if order.done then
    rank:wait(order.done)
    return nil
  end
  local began, computed, ended = rank:now(), self.queue_own_part(order)
  rank:wait(computed)
  local seconds = rank:now() - began
  if ended ~= computed then rank:wait(ended) end
  return seconds
end

---@param rank Rank
---@param shipment serving.Shipment
function Worker:ship(rank, shipment) self.shipments:publish(rank, shipment) end

---@param rank Rank
function Worker:close(rank)
  self.orders:publish(rank, nil)
  self.shipments:publish(rank, nil)
end

---@param setting serving.Setting
---@param pool serving.Pool
---@param first integer
---@return serving.Worker
function gpus.worker(setting, pool, first)
  return setmetatable({ model = setting.model, cluster = setting.cluster, pool = pool, first = first, ranks = 0,
    orders = feed(), shipments = feed(), batches = {} }, Worker)
end

return gpus
