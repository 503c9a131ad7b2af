-- A model in a layout on a cluster: all that the ranks of a training job share.
local blocks = require "transformer_blocks"
local estimate = require "training_estimate"
local extremes = require "extremes"
local groups = require "training_groups"
local kernels = require "kernels"
local passes = require "training_passes"
local pipeline = require "training_pipeline"
local program = require "training_program"

local jobs = {}

---@class training.Piece blocks in a row
---@field counts { block: blocks.Block, times: integer }[] of each kind
---@field weights { shared: number, experts: number } of a rank, before any sharding
---@field is_exact boolean? whether its pairs stay apart, as they must beside data parallelism's traffic
---@field forward training.Program?
---@field backward training.Program?

---@class training.Job
---@field cluster Cluster
---@field model transformers.Model
---@field layout training.Layout
---@field stack training.Stack
---@field kit kernels.Kit
---@field mesh training.Mesh
---@field blocks blocks.Block[]
---@field stages blocks.Block[][][] by stage and chunk, from 0
---@field known table what has been worked out, by key
---@field key string
---@field by_layer boolean? whether each layer is queued by itself, as it must be where layers can differ in time
local Job = {}
Job.__index = Job

local OPTIMIZER_TRAFFIC = 42 -- bytes for each parameter: Adam, the gradient's norm and zeroing, and the narrow copy

---Where tensor parallelism has more ranks than there are heads of keys and values, those are copied.
local function blocks_of(model, kv_heads, pipelined)
  local copied = setmetatable({ kv_heads = kv_heads }, { __index = model })
  return blocks.of(copied, { training = true, pipelined = pipelined })
end

---In layers, to the nearest quarter. nanotron counts flops, where a person would go by the time.
local function head_load(job)
  local function load(block)
    if job.layout.fills_front then return blocks.token_flops(job.model, { block }) end
    return estimate.of_block(job, block)
  end
  return math.max(1, math.floor(4 * load(job.blocks[#job.blocks]) / load(job.blocks[#job.blocks - 1]) + 0.5)) / 4
end

---@param cluster Cluster
---@param model transformers.Model
---@param layout training.Layout
---@param stack training.Stack
---@param known table? what other layouts of the same model, stack and cluster have worked out
---@return training.Job
function jobs.new(cluster, model, layout, stack, known)
  known = known or {}
  -- Every step waits for the slowest GPU, so all are given its speed.
  local pace = 1 / (1 + stack.gpu_spread * extremes.greatest(layout.tp * layout.cp * layout.dp * layout.pp))
  local job = setmetatable({ cluster = cluster, model = model, layout = layout, stack = stack, known = known,
    kit = kernels.kit(cluster, stack, pace), mesh = groups.mesh(layout) }, Job)
  job.key = table.concat({ layout.tp, layout.cp, layout.ep, layout.micro_batch, layout.zero, math.min(2, layout.pp),
    math.min(2, layout.microbatches), "" }, " ")
  local kv_heads = math.max(layout.tp, model.kv_heads)
  job.blocks = job:recall(("blocks %s %d"):format(layout.pp > 1, kv_heads), blocks_of, model, kv_heads, layout.pp > 1)
  local load = pipeline.is_even(model.layers, layout) and 0
    or job:recall(("head %s %s"):format(job.key, layout.ep_overlap), head_load, job)
  job.stages = job:recall(("stages %d %d %g %d"):format(layout.pp, layout.virtual_stages, load, kv_heads),
    pipeline.cut, job.blocks, layout, load)
  return job
end

---What `work_out(...)` gave under that key, or gives now.
---@param key string
---@param work_out function
---@return any
function Job:recall(key, work_out, ...)
  if self.known[key] == nil then self.known[key] = work_out(...) end
  return self.known[key]
end

---All of the layout that a block's passes depend on.
---@param block blocks.Block
---@return string
function Job:key_of(block) return self.key .. self.layout.gradient_bytes .. block.name end

---@param block blocks.Block
---@return training.Passes
function Job:passes(block) return self:recall(self:key_of(block), passes.of, self, block) end

---A collective's time on an idle network. Its size is rounded to a power of two, so that few are worked out.
---@param call { group: string, op: string, size: number }
---@return number
function Job:traffic_time(call)
  local shape, size = self.mesh.shapes[call.group], 2 ^ math.floor(math.log(math.max(1, call.size), 2) + 0.5)
  local run = math.min(self.mesh.run, shape.count * shape.stride)
  local key = table.concat({ call.op, shape.count, shape.stride, run, size }, " ")
  return call.size / size * self:recall(key, function()
    return self.mesh:group(self.cluster.world, 0, call.group):estimate(call.op, size)
  end)
end

---@param list blocks.Block[]
---@return training.Piece without its programs
function Job:piece(list)
  local counts, by_name, weights = {}, {}, { shared = 0, experts = 0 }
  for _, block in ipairs(list) do
    if not by_name[block.name] then counts[#counts + 1] = { block = block, times = 0 } end
    by_name[block.name] = by_name[block.name] or counts[#counts]
    by_name[block.name].times = by_name[block.name].times + 1
  end
  for _, entry in ipairs(counts) do
    local own = self:passes(entry.block).weights
    weights.shared = weights.shared + entry.times * own.shared
    weights.experts = weights.experts + entry.times * own.experts
  end
  return { counts = counts, weights = weights }
end

---@return training.Piece all the model's blocks
function Job:whole() return self:recall("model " .. self.key, self.piece, self, self.blocks) end

---@param list blocks.Block[]
---@param is_exact boolean?
---@return training.Piece ready to run
function Job:compiled(list, is_exact)
  local names = { is_exact and "exact" or "merged" }
  for i, block in ipairs(list) do names[i + 1] = block.name end
  return self:recall(table.concat(names, "+"), function()
    local piece = self:piece(list)
    piece.is_exact = is_exact
    piece.forward, piece.backward = program.compile(self, piece, "forward"), program.compile(self, piece, "backward")
    return piece
  end)
end

---The parameters that a rank updates, of those that it has.
---@param weights { shared: number, experts: number }
---@return number
function Job:shard_of(weights)
  return weights.shared / self.layout.sharers.shared + weights.experts / self.layout.sharers.experts
end

---@param weights { shared: number, experts: number }
---@return Kernel
function Job:update(weights) return { bytes = OPTIMIZER_TRAFFIC * self:shard_of(weights) / 4, count = 4 } end

---The bytes that a rank hands to the next stage.
---@return number
function Job:boundary()
  return 2 * self.layout.micro_batch * self.model.seq * self.model.hidden / (self.layout.cp * self.layout.tp)
end

return jobs
