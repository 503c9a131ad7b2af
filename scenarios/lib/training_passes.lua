-- What one rank does for a block and a microbatch, forward and backward: its kernels and its collectives, which of
-- those run side by side, and what it keeps in between.
local blocks = require "transformer_blocks"
local experts = require "experts"
local kernels = require "kernels"

local passes = {}

---@class training.Call
---@field group string its name in training_groups
---@field op string
---@field size number
---@field count number

---@class training.Task kernels, collectives, or both side by side
---@field kernels (Kernel|Gemm)[]?
---@field calls training.Call[]?
---@field share number? of the kernels; 1 unless given
---@field part ("experts"|"dispatch"|"combine")? of a mixture, which another microbatch can overlap
---@field selected boolean? whether selective recomputation runs it again

---@class training.Passes
---@field forward training.Task[]
---@field backward training.Task[] in any order
---@field kept number bytes that the backward pass needs
---@field dropped number those of them that selective recomputation makes again
---@field working number bytes that are needed only while it runs
---@field largest number the parameters of its largest operator on this rank
---@field weights { shared: number, experts: number } parameters on this rank, before any sharding

local WIDE = 2 -- bytes of an activation, and of its gradient
local ROUTER_KERNELS = 12 -- each way: scores, top-k, the balancing loss, counts and indices

-- Bytes that are read and written to cast an element for a product and for its transpose. fp4 also reads it for
-- its greatest value and for a Hadamard transform.
local CAST_TRAFFIC = { fp8 = 4, mxfp8 = 4.1, fp4 = 7.1 }

local Builder = {}
Builder.__index = Builder

local function call(group, op, size, count) return { group = group, op = op, size = size, count = count or 1 } end

function Builder:add(way, task)
  task.selected, task.part = self.selected, task.part or self.part
  table.insert(self.passes[way], task)
end

function Builder:stream(forward, backward, count)
  self:add("forward", { kernels = { self.kit:streaming(forward, count) } })
  self:add("backward", { kernels = { self.kit:streaming(backward, count) } })
end

function Builder:eager(forward, backward, count)
  self:add("forward", { kernels = { self.kit:eager(forward, count) } })
  self:add("backward", { kernels = { self.kit:eager(backward, 2 * count) } })
end

---A product in tp chunks round a ring: all but one chunk run while the next is gathered, or the last is scattered.
function Builder:chunked(way, product, traffic)
  local overlap = self.stack.tp_overlap
  local beside = overlap * (1 - 1 / self.layout.tp)
  local function calls(count) return { call(traffic.group, traffic.op, traffic.size, count) } end
  if overlap > 0 then self:add(way, { kernels = { product }, share = beside, calls = calls(overlap) }) end
  if overlap < 1 then self:add(way, { calls = calls(1 - overlap) }) end
  self:add(way, { kernels = { product }, share = 1 - beside })
end

function Builder:keep(fused_bytes, is_made_again)
  local bytes = fused_bytes * self.stack.activation_factor
  self.passes.kept = self.passes.kept + bytes
  self.passes.dropped = self.passes.dropped + (is_made_again and bytes or 0)
end

---How many elements of so wide a tensor this rank has.
function Builder:elements(width, operator, sliced)
  local layout = self.layout
  if operator.routed then return self.routed * width / (sliced and layout.etp or 1) end
  return self.tokens * width / ((sliced or layout.seq_parallel) and layout.tp or 1)
end

local rules = {}

---The table's gradient is made whole, as zeros and the rows that were used, and then added to the sum.
function rules.lookup(self, operator)
  local size, entries = WIDE * self.tokens * operator.width, self.model.vocab * operator.width / self.layout.tp
  self:eager(2 * size, 3 * size + 2 * (WIDE + self.layout.gradient_bytes) * entries, 2)
  if self.layout.tp > 1 then self:add("forward", { calls = { call("tensor", "all_reduce", size) } }) end
end

function rules.norm(self, operator)
  local size = WIDE * self:elements(operator.width, operator, operator.sliced)
  self:stream(2 * size, 3 * size)
  self:keep(size)
end

function rules.rotate(self, operator)
  local size = WIDE * self:elements(operator.width, operator, true)
  self:stream(2 * size, 2 * size)
end

function rules.add(self, operator)
  local size = WIDE * self:elements(operator.width, operator)
  self:stream(3 * size, 3 * size)
  self:keep(self.stack.fused_attention and 0 or size / WIDE) -- dropout's mask, which later stacks lack
end

function rules.activation(self, operator)
  local inputs, outputs = self:elements(operator.inputs, operator, true), self:elements(operator.width, operator, true)
  self:stream(WIDE * (inputs + outputs), WIDE * (2 * inputs + outputs))
  self:keep(WIDE * inputs)
  if not self.model.clamped then return end
  self:eager(kernels.unfused.clamp * inputs / 3, kernels.unfused.clamp * inputs * 2 / 3, 3)
  self:keep(WIDE * inputs, true)
end

function rules.loss(self, operator)
  local size = self.stack.logit_bytes * self:elements(operator.width, operator, true)
  self:eager(2 * size, 2 * size, 3)
  self.passes.kept = self.passes.kept + size
end

function rules.route(self, operator)
  local size = 4 * self:elements(operator.width, operator)
  self:stream(2 * ROUTER_KERNELS * size, 2 * ROUTER_KERNELS * size, ROUTER_KERNELS)
end

---Context parallelism passes keys and values round a ring, each step beside attention on those of the step before.
---Their gradients go round with them. With a window, only those within it travel.
function rules.attention(self, operator)
  local model, layout, kit = self.model, self.layout, self.kit
  local cp, fused = layout.cp, self.stack.fused_attention
  local reach = math.min(cp - 1, (operator.window or model.seq) * cp / model.seq) -- in ranks
  local hops = math.ceil(reach)
  local shape = { heads = layout.micro_batch * model.heads / layout.tp, queries = model.seq / cp, keys = model.seq,
    window = operator.window, key_size = model.head_size, value_size = blocks.value_size(model) }
  local outputs = WIDE * self:elements(operator.width, operator, true)
  local keys = WIDE * self:elements(operator.inputs - model.heads * model.head_size, operator, true)
  for way, tensors in pairs { forward = 1, backward = 2 } do
    local list = (fused and kit.fused_attention or kit.plain_attention)(kit, shape, self.wide, way == "backward")
    if cp > 1 then
      local ring = call("context", "sendrecv", tensors * keys * reach / hops, hops)
      self:add(way, { kernels = list, share = 1 - 1 / cp, calls = { ring } })
      self:add(way, { kernels = { kit:streaming(4 * hops * outputs, 2 * hops) } })
    end
    self:add(way, { kernels = list, share = 1 / cp })
  end
  self:keep(WIDE * self:elements(operator.inputs, operator, true), self.after_selected)
  self:keep(self.layout.precision == self.wide and 0 or outputs) -- the next layer keeps only a narrow copy
  self:keep(fused and 0 or 5 * shape.heads * shape.queries * shape.keys, true)
end

---The products of a linear layer: forward, for its input's gradient, and for its weights'.
function Builder:products(operator, precision)
  local layout, kit, split = self.layout, self.kit, operator.split
  local slices = operator.routed and layout.etp or layout.tp
  local inputs = operator.inputs / (split == "rows" and slices or 1)
  local outputs = operator.width / (split == "columns" and slices or 1)
  local batch = operator.routed and self.model.experts // layout.ep or 1
  local rows = operator.routed and self.routed / batch or split and self.tokens or self:elements(1, operator)
  local product = operator.routed and kit.grouped_product or kit.product
  local fused = self.stack.fused_accumulation and layout.zero < 2
  local added = fused and layout.gradient_bytes or nil
  if not fused and (layout.microbatches > 1 or layout.zero >= 2 or layout.gradient_bytes > WIDE) then
    local sum = layout.zero >= 2 and WIDE or 2 * layout.gradient_bytes
    self:add("backward", { kernels = { kit:streaming((WIDE + sum) * batch * inputs * outputs) } })
  end
  return product(kit, { m = rows, n = outputs, k = inputs, batch = batch }, precision),
    product(kit, { m = rows, n = inputs, k = outputs, batch = batch }, precision),
    product(kit, { m = outputs, n = inputs, k = rows, batch = batch }, precision, added)
end

---As in Megatron (arXiv:2205.05198). A layer that is cut by columns gathers its input again for the weights'
---gradient, and scatters the input's, each beside the other product.
function Builder:tensor_parallel(operator, precision, forward, to_input, to_weights)
  local by_columns = operator.split == "columns"
  local elements = self.tokens * (by_columns and operator.inputs or operator.width)
  local gather = call("tensor", "all_gather", kernels.bytes[precision] * elements)
  local sum = call("tensor", self.layout.seq_parallel and "reduce_scatter" or "all_reduce", WIDE * elements)
  self.passes.working = math.max(self.passes.working, gather.size + sum.size)
  if not self.layout.seq_parallel then
    self:add("forward", { kernels = { forward } })
    self:add("backward", { kernels = { to_input } })
    self:add("backward", { kernels = { to_weights }, calls = by_columns and { sum } or nil })
    if not by_columns then self:add("forward", { calls = { sum } }) end
  elseif by_columns then
    self:chunked("forward", forward, gather)
    self:add("backward", { kernels = { to_input }, calls = { gather } })
    self:add("backward", { kernels = { to_weights }, calls = { sum } })
  else
    self:chunked("forward", forward, sum)
    self:chunked("backward", to_input, gather)
    self:add("backward", { kernels = { to_weights } })
  end
end

function rules.linear(self, operator)
  local precision = operator.wide and self.wide or self.layout.precision
  local inputs = self:elements(operator.inputs, operator, operator.split == "rows")
  local outputs = self:elements(operator.width, operator, operator.split == "columns")
  local forward, to_input, to_weights = self:products(operator, precision)
  if self.layout.tp > 1 and operator.split and not operator.routed then
    self:tensor_parallel(operator, precision, forward, to_input, to_weights)
  else
    self:add("forward", { kernels = { forward } })
    self:add("backward", { kernels = { to_input, to_weights } })
  end
  local cast = CAST_TRAFFIC[precision]
  if cast then self:stream(cast * inputs, cast * outputs) end
  if self.model.biases and operator.routed and operator.split == "rows" then
    local bytes = kernels.unfused.expert_bias * outputs
    self:eager(bytes / 3, bytes * 2 / 3, 2 * forward.batch)
  end
  self:keep(kernels.bytes[precision] * inputs, self.after_selected)
end

---The all-to-alls that take each token to its experts, or back. DeepEP sends a token once to each NVLink domain that
---has any of them, along the sender's rail, and from there once to each such GPU.
function Builder:exchange(bytes)
  local model, layout = self.model, self.layout
  local size = bytes * self.tokens / layout.tp * model.hidden * self.busiest
  if self.stack.dispatch == "nccl" then return { call("experts", "all_to_all", size * model.top_k) } end
  return { call("expert_rail", "all_to_all", size * experts.parts_reached(model, layout.expert_domains)),
    call("expert_domain", "all_to_all", size * experts.parts_reached(model, layout.ep)) }
end

---Tokens are copied in the order of their experts before they are sent, and sorted by expert again when they have come.
---They travel to the experts in the layers' precision, as do their gradients, and come back wide.
function Builder:shuffle(operator, outward, homeward)
  local layout = self.layout
  local own, routed = WIDE * self:elements(operator.width, operator), WIDE * self.routed * operator.width
  local sorts = layout.ep > 1 and self.stack.dispatch == "nccl" and 2 or 0
  self:stream(own + (1 + sorts) * routed, own + (1 + sorts) * routed, 2)
  self.passes.working = math.max(self.passes.working, 2 * routed)
  local narrow = kernels.bytes[layout.precision]
  local distinct = math.min(self.routed, layout.ep * layout.etp * self.tokens / layout.tp) * operator.width
  if layout.ep > 1 then
    self:add(outward, { calls = self:exchange(narrow), part = "dispatch" })
    self:add(homeward, { calls = self:exchange(WIDE), part = "combine" })
  end
  if layout.etp > 1 then
    self:add(outward, { calls = { call("expert_slices", "all_gather", narrow * distinct) } })
    self:add(homeward, { calls = { call("expert_slices", "reduce_scatter", WIDE * distinct) } })
  end
end

function rules.dispatch(self, operator)
  self.part = "experts"
  self:shuffle(operator, "forward", "backward")
end

function rules.combine(self, operator)
  self:shuffle(operator, "backward", "forward")
  self.part = nil
end

---Attention that keeps its scores gains most by making them again. Fused attention keeps none, and the gain is then
---in what is quick to make: the outputs of norms and activations, and what a latent vector expands to.
function Builder:is_selected(operator)
  if not self.stack.fused_attention then return operator.kind == "attention" end
  return operator.kind == "norm" and not operator.sliced or operator.kind == "activation" or operator.expands or false
end

---@param job training.Job with its model, layout, stack and kit
---@param block blocks.Block
---@return training.Passes
function passes.of(job, block)
  local model, layout = job.model, job.layout
  local tokens = layout.micro_batch * model.seq / layout.cp
  local routed = tokens / layout.tp * model.top_k * layout.etp
  local busiest = layout.expert_skew == 0 and 1 or experts.busiest(model, layout.ep, layout.expert_skew, routed)
  local self = setmetatable({ model = model, layout = layout, stack = job.stack, kit = job.kit, tokens = tokens,
    wide = layout.precision == "fp16" and "fp16" or "bf16", busiest = busiest,
    passes = { forward = {}, backward = {}, kept = 0, dropped = 0, working = 0, largest = 0,
      weights = { shared = 0, experts = 0 } },
  }, Builder)
  self.routed = routed * self.busiest
  local weights = self.passes.weights
  for _, operator in ipairs(block) do
    self.selected = self:is_selected(operator)
    rules[operator.kind](self, operator)
    self.after_selected = self.selected and job.stack.fused_attention
    local count = blocks.weights(model, operator)
    local kind = operator.routed and "experts" or "shared"
    count = operator.routed and count * model.experts / (layout.ep * layout.etp)
      or count / ((operator.split or operator.kind == "lookup") and layout.tp or 1)
    weights[kind], self.passes.largest = weights[kind] + count, math.max(self.passes.largest, count)
  end
  return self.passes
end

return passes
