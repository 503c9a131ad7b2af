-- The kernels of a transformer on one kind of GPU, as entries for cluster:sequence.
local kernels = {}

---Bytes of an element, with the scales of its block.
---@type table<string, number>
kernels.bytes = { fp32 = 4, fp16 = 2, bf16 = 2, fp8 = 1, mxfp8 = 1 + 1 / 32, fp4 = 1 / 2 + 1 / 16 }

---What Megatron leaves to eager PyTorch, as the bytes for each element that would take as long forward and backward
---together: limits on a gate's inputs, and an expert's last bias, which the router weights in 32 bits. Measured on an
---H100, tests/scenarios/h100_kernels.csv.
kernels.unfused = { clamp = 37, expert_bias = 92 }

---@class kernels.Software how well a stack uses the GPU; docs/training.md has each figure
---@field gemm_speed number
---@field fp8_speed number
---@field mxfp8_speed number
---@field fp4_speed number
---@field grouped_speed number
---@field attention_speed number
---@field mma_sync boolean? whether attention was written for Ampere's tensor instructions
---@field elementwise_speed number
---@field launch_time number

---@class kernels.Attention causal
---@field heads number of all the sequences together
---@field queries number of each
---@field keys number the most that a query meets, without a window
---@field window number?
---@field key_size number
---@field value_size number

---@class kernels.Kit
---@field cluster Cluster
---@field software kernels.Software
---@field pace number
local Kit = {}
Kit.__index = Kit

local ATTENTION_BLOCK = 128 -- a mask spares only whole blocks of scores

-- For each element of the queries, what passes through memory before and after attention's main loop. Fitted to cuDNN's
-- on an H100, tests/scenarios/h100_kernels.csv.
local FORWARD_BYTES, BACKWARD_BYTES = 3, 26

---Two parts of a kernel that overlap, but not perfectly.
---@param a number
---@param b number
---@return number
function kernels.hypot(a, b) return math.sqrt(a * a + b * b) end

---@param cluster Cluster
---@param software kernels.Software
---@param pace number? the GPU's speed, over that of its figures
---@return kernels.Kit
function kernels.kit(cluster, software, pace)
  return setmetatable({ cluster = cluster, software = software, pace = pace or 1 }, Kit)
end

---Kernels that the memory bounds.
---@param bytes number that fused kernels would read and write, together
---@param count number? 1 unless given
---@return Kernel
function Kit:streaming(bytes, count)
  count = count or 1
  return { bytes = bytes / count, count = count, host = self.software.launch_time,
    efficiency = math.min(1, self.pace * self.software.elementwise_speed) }
end

---The same for traffic that was counted or measured as it is, without fusion.
---@param bytes number
---@param count number
---@return Kernel
function Kit:eager(bytes, count)
  local kernel = self:streaming(bytes, count)
  kernel.efficiency = self.pace
  return kernel
end

---@param shape { m: number, n: number, k: number, batch: number? }
---@param precision string
---@param added number? bytes for each element of a sum that the result is added to
---@return Gemm
function Kit:product(shape, precision, added)
  local software = self.software
  local product = { m = shape.m, n = shape.n, k = shape.k, batch = shape.batch or 1, host = software.launch_time,
    precision = precision == "mxfp8" and "fp8" or precision }
  local speed = self.pace * (software[precision .. "_speed"] or software.gemm_speed)
  if added then
    local alone = self.cluster:gemm_time(product)
    local bytes = 2 * added * shape.m * shape.n * product.batch
    speed = speed * alone / kernels.hypot(alone, self.cluster:kernel_time { bytes = bytes })
  end
  product.efficiency = speed
  return product
end

---One product for each of `shape.batch` experts. The host launches them one by one, and they share the GPU.
---@param shape { m: number, n: number, k: number, batch: number }
---@param precision string
---@param added number?
---@return Gemm
function Kit:grouped_product(shape, precision, added)
  local product, gpu = self:product(shape, precision, added), self.cluster.gpu
  product.efficiency = product.efficiency * self.software.grouped_speed
  product.host = product.host + (shape.batch - 1) * (gpu.launch + gpu.gemm_launch)
  return product
end

---The scores that fused attention works out for a query, in the mean over a sequence.
---@param keys number in the sequence
---@param window number?
---@return number
function kernels.scores_per_query(keys, window)
  local reach = math.min(keys, window or keys)
  return (reach + ATTENTION_BLOCK) * (1 - reach / keys / 2)
end

---The blocks of queries that meet most keys take longest, and half of one is left when the other multiprocessors end.
---This is that loss, in scores.
---@param gpu Figures
---@param reach number the most keys that a query meets
---@return number
function kernels.tail_scores(gpu, reach) return gpu.multiprocessors * ATTENTION_BLOCK * reach / 2 end

---Attention that keeps its scores on the chip.
---@param shape kernels.Attention
---@param precision string
---@param backward boolean?
---@return Kernel[]
function Kit:fused_attention(shape, precision, backward)
  local gpu, software = self.cluster.gpu, self.software
  local scores = shape.heads * shape.queries * kernels.scores_per_query(shape.keys, shape.window)
    + kernels.tail_scores(gpu, math.min(shape.keys, shape.window or shape.keys))
  local depth = backward and 3 * shape.key_size + 2 * shape.value_size or shape.key_size + shape.value_size
  local kernel = { flops = 2 * depth * scores, precision = precision }
  local seconds = self.cluster:attention_time { flops = kernel.flops, scores = scores, precision = precision,
    efficiency = software.attention_speed, backward = backward, mma_sync = software.mma_sync }
  kernel.flops = kernel.flops * seconds / self.cluster:kernel_time(kernel) / self.pace
  kernel.host = software.launch_time
  local bytes = backward and BACKWARD_BYTES or FORWARD_BYTES
  return { kernel, { bytes = bytes * shape.heads * shape.queries * shape.key_size } }
end

---Attention as two products, with a softmax and a dropout that each read and write every score.
---@param shape kernels.Attention
---@param precision string
---@param backward boolean?
---@return (Kernel|Gemm)[]
function Kit:plain_attention(shape, precision, backward)
  local function product(n, k)
    local kernel = self:product({ m = shape.queries, n = n, k = k, batch = shape.heads }, precision)
    kernel.count = backward and 2 or 1
    return kernel
  end
  return { product(shape.keys, shape.key_size), product(shape.value_size, shape.keys),
    self:streaming((backward and 11 or 9) * shape.heads * shape.queries * shape.keys, 2) }
end

return kernels
