-- The collectives of one step of a worker.
--
-- Servers replace NCCL's small collectives with kernels of their own, in which each GPU writes straight to the others.
-- Such a *direct* collective costs a short latency and its bytes. The bytes of all layers cross the simulated network
-- as one all-to-all, and what the kernels take beyond that is charged as time on the GPU.
local experts = require "experts"
local kernels = require "kernels"

local traffic = {}

---@class serving.Call
---@field group string
---@field op string
---@field size number
---@field count number in the whole pipeline

---@class serving.Transfers
---@field [integer] serving.Call
---@field network number the seconds that the calls take on an idle network
---@field waiting number the further seconds in direct collectives

---@class serving.Traffic
---@field shapes table<string, { count: integer, stride: integer }> of each group, among the ranks of a stage
---@field stage Group? if the worker has no ranks yet, times come from the links' rates alone
local Traffic = {}
Traffic.__index = Traffic

local WIDE = 2
local MOST_DIRECT_BYTES, MOST_DIRECT_GPUS = 8 * 2 ^ 20, 8 -- of an all-reduce, as in vLLM
local ONE_SHOT_BYTES = 2 ^ 20 -- a GPU sends its whole buffer to each of the others if that comes to no more

-- A small direct all-reduce takes 3 to 10 us on 2 to 8 GPUs, in AIConfigurator's measurements.
local DIRECT_LATENCY, DIRECT_LATENCY_A_GPU = 1.5e-6, 0.8e-6

-- Beyond so many tokens on a rank, DeepEP has a token cross the network once for each domain, and not for each expert.
local MOST_LOW_LATENCY_TOKENS = 1024

-- For a layout that has no ranks yet: what a collective usually takes to start, and its share of a link's rate.
local USUAL_LATENCY, USUAL_EFFICIENCY, PCIE_RATE = 25e-6, 0.9, 20e9

---@param name string
---@return Group
function Traffic:group_of_first(name)
  local shape = self.shapes[name]
  return self.stage:slice(0, shape.count, shape.stride)
end

function Traffic:rough_time(name, op, size)
  local cluster, shape = self.cluster, self.shapes[name]
  local gpus, inside = shape.count, math.min(shape.count, math.max(1, cluster.gpus_per_domain // shape.stride))
  local seconds = size * (inside - 1) / inside / (cluster.gpu_link_rate > 0 and cluster.gpu_link_rate or PCIE_RATE)
  if inside < gpus then
    local fabric = cluster.fabrics[1]
    local rate = fabric.rate * math.min(1, fabric.nics / cluster.gpus_per_node)
    seconds = math.max(seconds, size * (1 - inside / gpus) / (op == "all_to_all" and 1 or inside) / rate)
  end
  return USUAL_LATENCY + (op == "all_reduce" and 2 or 1) * seconds / USUAL_EFFICIENCY
end

function Traffic:idle_time(name, op, size)
  if not self.stage then return self:rough_time(name, op, size) end
  local key = name .. op .. size
  self.times[key] = self.times[key] or self:group_of_first(name):estimate(op, size)
  return self.times[key]
end

function Traffic:add_call(transfers, name, op, size, count)
  local call = { group = name, op = op, size = math.ceil(size), count = count }
  local seconds = count * self:idle_time(name, op, call.size)
  transfers[#transfers + 1], transfers.network = call, transfers.network + seconds
  return seconds
end

---Whether NVLink joins a group, wherever its ranks have been placed.
function Traffic:is_in_domain(name)
  if self.in_domain[name] == nil then
    local shape, cluster = self.shapes[name], self.cluster
    local is_inside = cluster.gpu_link_rate > 0 and shape.count * shape.stride <= cluster.gpus_per_domain
    for position = 1, self.stage and shape.count - 1 or 0 do
      local first, other = self.stage:member(0), self.stage:member(position * shape.stride)
      is_inside = is_inside and not cluster:fabric_between(first, other)
    end
    self.in_domain[name] = is_inside
  end
  return self.in_domain[name]
end

---Whether a stage that one domain could hold lies in several.
---@return boolean
function Traffic:is_split()
  return self.cluster.gpu_link_rate > 0 and self.shard.pool.width <= self.cluster.gpus_per_domain
    and not self:is_in_domain("stage")
end

---What a direct kernel takes to send its share of a buffer to each of the others.
function Traffic:direct_time(name, size)
  local gpus, rate = self.shapes[name].count, self.cluster.gpu_link_rate * self.stack.direct_speed
  return self:is_in_domain(name) and size * (gpus - 1) / gpus / rate or 0
end

---`size` is that of an all-to-all that moves the same bytes as one of the `count` collectives.
function Traffic:add_direct(transfers, name, size, count, latency)
  local seconds = self:add_call(transfers, name, "all_to_all", size * count, 1)
  local sending = count * self:direct_time(name, size)
  transfers.waiting = transfers.waiting + count * latency + math.max(0, sending - seconds)
end

---Of the direct kernel and NCCL, servers take the faster.
function Traffic:add_all_reduce(transfers, name, size, count)
  local gpus = self.shapes[name].count
  if gpus == 1 then return end
  local latency = DIRECT_LATENCY + DIRECT_LATENCY_A_GPU * gpus
  local moved = size * (size * (gpus - 1) <= ONE_SHOT_BYTES and gpus or 2)
  if self:is_in_domain(name) and gpus <= MOST_DIRECT_GPUS and size <= MOST_DIRECT_BYTES
    and latency + self:direct_time(name, moved) < self:idle_time(name, "all_reduce", size) then
    return self:add_direct(transfers, name, moved, count, latency)
  end
  self:add_call(transfers, name, "all_reduce", size, count)
end

---Tokens travel to the experts in the precision of their products, and come back wide. Each GPU sends its share of its
---attention rank's tokens. Where experts are sliced, every GPU needs every token.
function Traffic:add_exchange(transfers, tokens, all_tokens)
  local model, pool, layers = self.model, self.shard.pool, self.shard.expert_layers
  local narrow = kernels.bytes[self.shard.expert_format.math]
  if pool.ep < pool.width then
    self:add_call(transfers, "stage", "all_gather", narrow * all_tokens * model.hidden, layers)
    return self:add_call(transfers, "stage", "reduce_scatter", WIDE * all_tokens * model.hidden, layers)
  end
  local size, latency = (narrow + WIDE) / 2 * tokens / pool.tp * model.hidden, self.stack.exchange_latency
  if self:is_in_domain("stage") then
    return self:add_direct(transfers, "stage", size * experts.parts_reached(model, pool.ep), 2 * layers, latency)
  elseif tokens <= MOST_LOW_LATENCY_TOKENS or not self.shapes.rail then
    return self:add_direct(transfers, "stage", size * model.top_k, 2 * layers, latency)
  end
  self:add_direct(transfers, "rail", size * experts.parts_reached(model, self.shapes.rail.count), 2 * layers, latency)
  self:add_direct(transfers, "domain", size * experts.parts_reached(model, pool.ep), 2 * layers, 0)
end

---Tensor parallelism sums the embedding, and what attention and the MLP give in each layer.
---@param tokens number of the busiest attention rank
---@param all_tokens number
---@return serving.Transfers
function Traffic:step(tokens, all_tokens)
  local pool, key = self.shard.pool, tokens + all_tokens * 2 ^ 26
  local transfers = self.steps[key]
  if transfers then return transfers end
  transfers = { network = 0, waiting = 0 }
  self:add_all_reduce(transfers, "tensor", WIDE * tokens * self.model.hidden, 2 * self.model.layers + 1)
  if pool.dp > 1 and self.shard.expert_layers > 0 then self:add_exchange(transfers, tokens, all_tokens) end
  self.steps[key] = transfers
  return transfers
end

---@param cluster Cluster
---@param pool serving.Pool
---@return table<string, { count: integer, stride: integer }>
function traffic.shapes(cluster, pool)
  local shapes = { tensor = { count = pool.tp, stride = 1 }, stage = { count = pool.width, stride = 1 } }
  local domain = cluster.gpus_per_domain
  if cluster.gpu_link_rate > 0 and domain > 1 and pool.width > domain and pool.width % domain == 0 then
    shapes.domain, shapes.rail = { count = domain, stride = 1 }, { count = pool.width // domain, stride = domain }
  end
  return shapes
end

---@param setting serving.Setting
---@param shard serving.Shard
---@param stage Group? the ranks of the worker's first stage
---@return serving.Traffic
function traffic.new(setting, shard, stage)
  return setmetatable({ model = setting.model, stack = setting.stack, cluster = setting.cluster, shard = shard,
    stage = stage, shapes = traffic.shapes(setting.cluster, shard.pool), in_domain = {}, times = {},
    steps = {} }, Traffic)
end

return traffic
