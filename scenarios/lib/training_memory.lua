-- What each pipeline stage holds in GPU memory, and what to recompute or offload so that it fits.
local blocks = require "transformer_blocks"
local pipeline = require "training_pipeline"
local program = require "training_program"

local memory = {}

local WEIGHT, OPTIMIZER = 2, 12 -- bytes for each parameter: the copy that is computed with; its master and Adam's two
local RUNTIME = 1.5 * 2 ^ 30 -- CUDA's context, NCCL's buffers and workspaces
local PINNABLE = 0.8 -- of the host's memory
local USABLE = 0.95 -- of the memory, where there is a choice; the rest is a margin for the allocator's fragmentation

---@class training.Holdings of one rank, at its peak, with nothing recomputed
---@field weights { shared: number, experts: number } parameters, before any sharding
---@field largest number the most parameters that ZeRO 3 gathers at once
---@field layers integer
---@field kept number bytes that the layers in flight keep
---@field dropped number those of them that selective recomputation drops
---@field inputs number those that they keep when they are recomputed whole
---@field layer training.Passes that keeps most
---@field head number bytes that the head keeps

local NO_LAYER = { kept = 0, dropped = 0, working = 0, largest = 0, weights = { shared = 0, experts = 0 } }

local function gathered_at_once(job, passes)
  return job.stack.gathers_tensors and passes.largest or passes.weights.shared + passes.weights.experts
end

---@return training.Holdings
local function holdings(job, stage)
  local layout = job.layout
  local sum = { weights = { shared = 0, experts = 0 }, largest = 0, layers = 0, kept = 0, dropped = 0, inputs = 0,
    layer = NO_LAYER, head = 0 }
  local input = job:boundary() * (layout.seq_parallel and 1 or layout.tp)
  for chunk = 0, layout.virtual_stages - 1 do
    local in_flight, piece = pipeline.in_flight(layout, stage, chunk), job:piece(job.stages[stage][chunk])
    sum.weights.shared, sum.weights.experts = sum.weights.shared + piece.weights.shared,
      sum.weights.experts + piece.weights.experts
    for _, entry in ipairs(piece.counts) do
      local passes, held = job:passes(entry.block), in_flight * entry.times
      sum.largest = math.max(sum.largest, gathered_at_once(job, passes))
      if entry.block.is_layer then
        sum.layers, sum.inputs = sum.layers + entry.times, sum.inputs + held * input
        sum.kept, sum.dropped = sum.kept + held * passes.kept, sum.dropped + held * passes.dropped
        sum.layer = passes.kept > sum.layer.kept and passes or sum.layer
      else
        sum.head = sum.head + passes.kept
      end
    end
  end
  return sum
end

---Of what a layer or a stage keeps, the bytes that selective recomputation leaves.
local function still_kept(layout, held) return held.kept - (layout.selective and held.dropped or 0) end

---A layer that is recomputed, or fetched back from the host, has all its activations while it runs. The logits are gone
---by then.
local function activations(layout, held)
  local resident, dropped = 1 - layout.recomputed - layout.offloaded, layout.selective and 1 or 0
  local restored = resident < 1 and held.layer.kept or dropped * held.layer.dropped
  return resident * still_kept(layout, held) + layout.recomputed * held.inputs
    + math.max(restored, held.head) + held.layer.working
end

---With sharded weights, the block that runs and those that are prefetched are whole, as is the gradient that is being
---made. Rajbhandari et al., arXiv:1910.02054.
local function sizes_of(job, held)
  local layout = job.layout
  local whole, shard = held.weights.shared + held.weights.experts, job:shard_of(held.weights)
  local weights, gradients = whole, (layout.gradient_bytes + job.stack.staging_bytes) * whole
  if layout.zero >= 2 and shard < whole then gradients = layout.gradient_bytes * shard + WEIGHT * held.largest end
  if layout.zero == 3 and shard < whole then
    local gathered = math.min(whole, held.largest + layout.prefetch * gathered_at_once(job, held.layer))
    weights = (job.stack.shards_master and 0 or shard) + gathered
  end
  return {
    weights = WEIGHT * weights,
    gradients = gradients,
    optimizer = OPTIMIZER * shard,
    activations = activations(layout, held),
    runtime = RUNTIME,
  }
end

---@param job training.Job
---@param stage integer
---@return table<string, number> bytes, by their purpose
---@return { shared: number, experts: number } parameters of one of its ranks, before any sharding
function memory.of_stage(job, stage)
  local held = holdings(job, stage)
  return sizes_of(job, held), held.weights
end

---@param sizes table<string, number>
---@return number
function memory.total(sizes)
  return sizes.weights + sizes.gradients + sizes.optimizer + sizes.activations + sizes.runtime
end

local function all_holdings(job)
  local list = {}
  for stage = 0, job.layout.pp - 1 do list[#list + 1] = holdings(job, stage) end
  return list
end

local function fullest_of(job, list)
  local fullest
  for _, held in ipairs(list) do
    local sizes = sizes_of(job, held)
    fullest = fullest and memory.total(fullest) >= memory.total(sizes) and fullest or sizes
  end
  return fullest
end

---The bytes of a piece's activations that go to the host.
---@param job training.Job
---@param piece training.Piece
---@return number
function memory.offloaded(job, piece)
  local bytes = 0
  for _, entry in ipairs(piece.counts) do
    local kept = still_kept(job.layout, job:passes(entry.block))
    bytes = bytes + (entry.block.is_layer and entry.times * kept or 0)
  end
  return job.layout.offloaded * bytes
end

---A GPU's share of a figure of its node's sockets.
local function share_of_host(cluster, figure)
  local node = cluster:node_of(0)
  return cluster.cpu[figure] * cluster:cores_on(node) / cluster.cpu.cores / #cluster:ranks_on(node)
end

---The bytes that a rank of the fullest stage keeps in the host's memory, and the most that it may.
---@param job training.Job
---@return number
---@return number
function memory.on_host(job)
  local most = 0
  for _, held in ipairs(job.layout.offloaded > 0 and all_holdings(job) or {}) do
    most = math.max(most, job.layout.offloaded * still_kept(job.layout, held))
  end
  return most, PINNABLE * share_of_host(job.cluster, "memory")
end

---The share of the layers whose activations can reach the host while the forward pass runs, and fit there. PCIe is
---left to the network.
local function offloadable(job, list)
  local gpu, layer = job.cluster.gpu, job.blocks[#job.blocks - 1]
  if not gpu.host_link or gpu.host_link.protocol == "pcie" then return 0 end
  local rate = math.min(gpu.host_link.rate * gpu.host_link.efficiency, share_of_host(job.cluster, "memory_bandwidth"))
  local share = rate / job:passes(layer).kept * job:recall("forward " .. job:key_of(layer), function()
    return program.kernel_time(program.compile(job, job:piece { layer }, "forward"))
  end)
  local room = PINNABLE * share_of_host(job.cluster, "memory")
  for _, held in ipairs(list) do share = math.min(share, room / held.kept) end
  return share
end

---Whether so much leaves the allocator its margin.
---@param job training.Job
---@param sizes table<string, number>
---@return boolean
function memory.is_comfortable(job, sizes) return memory.total(sizes) <= USABLE * job.cluster.gpu.memory end

---False, and quickly, if the mean stage's weights and optimizer alone do not fit.
---@param job training.Job
---@return boolean
function memory.could_fit(job)
  local weights = job:whole().weights
  local copies = job.layout.zero < 3 and WEIGHT * (weights.shared + weights.experts) or 0
  return (copies + OPTIMIZER * job:shard_of(weights)) / job.layout.pp < job.cluster.gpu.memory
end

---@param job training.Job
---@return string
function memory.least_gpus_text(job)
  local states = (2 * WEIGHT + OPTIMIZER) * blocks.parameters(job.model)
  return ("The weights, gradients and optimizer alone fill %.0f GPUs; give more, or leave more of the layout open")
    :format(math.ceil(states / (USABLE * job.cluster.gpu.memory - RUNTIME)))
end

---Gives up as little as makes the job fit, the cheapest first: gradients in 32 bits, then activations that can be
---offloaded unnoticed, those that are quick to make again, and whole layers.
---@param job training.Job
---@return table<string, number> sizes of the stage that holds most
function memory.economize(job)
  local layout, list = job.layout, all_holdings(job)
  local function fits() return memory.is_comfortable(job, fullest_of(job, list)) end
  if not fits() and layout.may_narrow_gradients then layout.gradient_bytes = WEIGHT end
  local layers = 1
  for _, held in ipairs(list) do layers = math.max(layers, held.layers) end
  -- Bisection, as memory falls with each further layer.
  local function least(share, most)
    local low, high = 0, math.floor(most * layers + 1e-9)
    while low < high do
      local middle = (low + high) // 2
      layout[share] = middle / layers
      if fits() then high = middle else low = middle + 1 end
    end
    layout[share] = low / layers
  end
  if layout.may_offload and not fits() then least("offloaded", math.min(offloadable(job, list), 1 - 1 / layers)) end
  if layout.may_recompute and not fits() then
    layout.selective = true
    least("recomputed", 1 - layout.offloaded)
  end
  return fullest_of(job, list)
end

return memory
