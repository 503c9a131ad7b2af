-- A pass over some blocks, as the few operations that a rank queues for it.
--
-- Layers that are alike are queued together, with each kernel and collective so many times in a row. Kernels and
-- traffic that run side by side stay a pair of their own, which takes as long as the slower of the two.
local program = {}

---@class training.Calls queued one after another
---@field phase string the kind of traffic
---@field [integer] { group: string, op: string, size: number, options: CollectiveOptions }

---@class training.Program
---@field overlapped { kernels: Sequence, calls: training.Calls }[]
---@field exposed training.Calls[]
---@field kernels Sequence that no traffic of this pass runs beside
---@field experts Sequence? with ep_overlap, those of the experts, and their all-to-alls:
---@field dispatch training.Calls?
---@field combine training.Calls?

local PHASES = { tensor = "tensor", context = "context" } -- any other group is of experts

-- Pairs are merged where one side is so many times as long as the other, since the sums then end as the pairs would.
-- That fails beside other traffic.
local CLEAR_LEAD = 1.3

local function add_kernels(list, task, times)
  for _, kernel in ipairs(task.kernels) do
    list[#list + 1] = { flops = kernel.flops, bytes = kernel.bytes, m = kernel.m, n = kernel.n, k = kernel.k,
      batch = kernel.batch, precision = kernel.precision, efficiency = kernel.efficiency, host = kernel.host,
      count = (kernel.count or 1) * (task.share or 1) * times }
  end
  return list
end

local Compiler = {}
Compiler.__index = Compiler

---Calls of one operation on one group are queued as one, of their mean size.
function Compiler:add_calls(sums, task, times)
  for _, call in ipairs(task.calls) do
    if self.job.mesh.shapes[call.group].count > 1 then
      local key = call.group .. call.op .. (self.is_exact and call.size or "")
      local sum = sums[key] or { group = call.group, op = call.op, bytes = 0, count = 0 }
      sums[key], sum.bytes, sum.count = sum, sum.bytes + call.size * call.count * times, sum.count + call.count * times
      self.calls = self.calls + call.count * times
    end
  end
end

local function as_calls(sums)
  local calls = {}
  for _, sum in pairs(sums) do
    local count = math.max(1, math.floor(sum.count + 0.5))
    calls[#calls + 1] = { group = sum.group, op = sum.op, size = sum.bytes / count, options = { count = count } }
    calls.phase = PHASES[sum.group] or "expert"
  end
  return calls
end

function Compiler:pair_for(task)
  local job, key = self.job, #self.pairs + 1
  if not self.is_exact then
    local call = task.calls[1]
    local lead = job.cluster:sequence(add_kernels({}, task, 1)):time() / (call.count * job:traffic_time(call))
    key = lead > CLEAR_LEAD and "hidden " .. call.group or lead < 1 / CLEAR_LEAD and "bound " .. call.group or key
  end
  self.pairs[key] = self.pairs[key] or { kernels = {}, sums = {} }
  return self.pairs[key]
end

function Compiler:add(task, times)
  if times == 0 then return end
  local part = self.job.layout.ep_overlap and task.part
  if task.kernels and task.calls then
    local pair = self:pair_for(task)
    add_kernels(pair.kernels, task, times)
    self:add_calls(pair.sums, task, times)
  elseif task.kernels then
    add_kernels(part and self.experts or self.kernels, task, times)
  else
    local name = (part == "dispatch" or part == "combine") and part or PHASES[task.calls[1].group] or "expert"
    self.alone[name] = self.alone[name] or {}
    self:add_calls(self.alone[name], task, times)
  end
end

---A backward pass first runs again what the layers have not kept.
function Compiler:add_block(block, way, times, economy)
  local passes = self.job:passes(block)
  for _, task in ipairs(passes[way]) do self:add(task, times) end
  for _, task in ipairs(way == "backward" and block.is_layer and passes.forward or {}) do
    self:add(task, times * (economy.selective and task.selected and 1 or economy.recomputed))
  end
end

---@param job training.Job
---@param piece { counts: { block: blocks.Block, times: integer }[], is_exact: boolean? }
---@param way "forward"|"backward"
---@param economy { selective: boolean, recomputed: number }? the layout's unless given
---@return training.Program
function program.compile(job, piece, way, economy)
  local self = setmetatable({ job = job, is_exact = piece.is_exact, pairs = {}, alone = {}, kernels = {}, experts = {},
    calls = 0 }, Compiler)
  for _, entry in ipairs(piece.counts) do self:add_block(entry.block, way, entry.times, economy or job.layout) end
  -- The framework takes as long to call a collective as a kernel.
  self.kernels[#self.kernels + 1] = { count = self.calls, host = job.stack.launch_time }
  local cluster, compiled = job.cluster, { overlapped = {}, exposed = {} }
  compiled.kernels = cluster:sequence(self.kernels)
  compiled.experts = self.experts[1] and cluster:sequence(self.experts)
  for _, pair in pairs(self.pairs) do
    table.insert(compiled.overlapped, { kernels = cluster:sequence(pair.kernels), calls = as_calls(pair.sums) })
  end
  for name, sums in pairs(self.alone) do
    local is_apart = name == "dispatch" or name == "combine"
    if is_apart then compiled[name] = as_calls(sums) else table.insert(compiled.exposed, as_calls(sums)) end
  end
  return compiled
end

---Two passes side by side: the all-to-alls of each run beside the other's kernels, as in Megatron's combined 1F1B and
---in DualPipe.
---@param forward training.Program
---@param backward training.Program
---@return { kernels: Sequence?, calls: training.Calls? }[]
function program.interleave(forward, backward)
  return {
    { kernels = forward.kernels, calls = backward.dispatch },
    { kernels = backward.experts, calls = forward.dispatch },
    { kernels = forward.experts, calls = backward.combine },
    { kernels = backward.kernels, calls = forward.combine },
  }
end

---How long all its kernels take alone.
---@param compiled training.Program
---@return number on_gpu
---@return number on_host
function program.kernel_time(compiled)
  local on_gpu, on_host = compiled.kernels:time()
  local function add(sequence)
    local gpu, host = sequence:time()
    on_gpu, on_host = on_gpu + gpu, on_host + host
  end
  if compiled.experts then add(compiled.experts) end
  for _, pair in ipairs(compiled.overlapped) do add(pair.kernels) end
  return on_gpu, on_host
end

return program
