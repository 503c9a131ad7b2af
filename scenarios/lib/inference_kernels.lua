-- What the kernels of an inference server's step take on one kind of GPU. They are mostly small, and run from a CUDA
-- graph. tests/scenarios/h100_decode_kernels.csv has the measurements that they are held to.
local kernels = require "kernels"

local inference = {}

---@class inference.Software how well a stack uses the GPU; docs/serving-model.md has each figure
---@field kernel_floor number
---@field gemm_speed number
---@field fp8_speed number
---@field fp4_speed number
---@field scaled_speed number
---@field grouped_speed number
---@field attention_speed number
---@field latent_speed number
---@field elementwise_speed number
---@field weight_speed number
---@field multiprocessor_rate number
---@field fp4_weight_speed number
---@field expert_weight_speed number
---@field cache_speed number
---@field fp8_cache_speed number

---@class inference.Cost of some kernels. All but `kernels` are seconds, and the first four make up their time.
---@field overhead number for which kernels start and end
---@field weights number in products that are bound by reading their weights
---@field cache number in attention that reads the KV cache
---@field arithmetic number in all other work
---@field energy number the time at the GPU's busy power that would draw as much beyond idle power
---@field kernels number how many they are

---@class inference.Format
---@field weights string the precision in which they are stored
---@field math string that in which they are multiplied
---@field is_scaled boolean? whether each block of 128 x 128 has a scale of its own, which the product applies

---@class inference.Timer
---@field device Cluster|Rank
---@field gpu Figures
---@field software inference.Software
---@field byte_time number
---@field reach number the share of the memory's rate that the multiprocessors can ask for
local Timer = {}
Timer.__index = Timer

-- The share of the way from idle to busy power that a GPU goes for running any kernel, and for keeping its memory
-- fully busy. Its arithmetic at full speed takes it the whole way. Fitted to whole layers on an H100.
local AWAKE_POWER, MEMORY_POWER = 0.05, 0.75

-- A product with few tiles is also cut along its depth to fill the GPU, and another kernel adds up the parts.
local DEPTH_SPLITS, SMALL_TILE = { 1, 4 }, 64

-- Small kernels that a grouped product needs to find its groups, and attention to join the parts of a long context.
local HELPER_KERNELS = 2

---The 16-bit format that a GPU works in.
---@param gpu Figures
---@return string
function inference.wide(gpu) return gpu.bf16 == 0 and gpu.fp16 > 0 and "fp16" or "bf16" end

---@return inference.Cost
function inference.nothing()
  return { overhead = 0, weights = 0, cache = 0, arithmetic = 0, energy = 0, kernels = 0 }
end

---Adds `part` to `sum`, so many times.
---@param sum inference.Cost
---@param part inference.Cost
---@param times number
---@return inference.Cost sum
function inference.add(sum, part, times)
  sum.overhead, sum.weights = sum.overhead + times * part.overhead, sum.weights + times * part.weights
  sum.cache, sum.arithmetic = sum.cache + times * part.cache, sum.arithmetic + times * part.arithmetic
  sum.energy, sum.kernels = sum.energy + times * part.energy, sum.kernels + times * part.kernels
  return sum
end

---@param cost inference.Cost
---@return number
function inference.seconds(cost) return cost.overhead + cost.weights + cost.cache + cost.arithmetic end

---@param device Cluster|Rank
---@param software inference.Software
---@return inference.Timer
function inference.timer(device, software)
  local terabyte = 1e12 -- far more than the L2 cache holds: a step reads each weight and key once
  local gpu, byte_time = device.gpu, device:kernel_time { bytes = terabyte } / terabyte
  -- A multiprocessor has only so many loads in flight, so a faster memory is harder to keep busy.
  local demand = gpu.multiprocessors > 1 and 1 / byte_time / gpu.multiprocessors / software.multiprocessor_rate or 0
  return setmetatable({ device = device, gpu = gpu, software = software, byte_time = byte_time,
    reach = (1 + demand ^ 4) ^ -0.25 }, Timer)
end

---`memory` and `arithmetic` are the times that each would take at its full speed.
local function cost_of(overhead, cause, seconds, memory, arithmetic)
  local cost, whole = inference.nothing(), overhead + seconds
  cost.overhead, cost[cause], cost.kernels = overhead, seconds, 1
  cost.energy = math.min(whole, AWAKE_POWER * whole + MEMORY_POWER * memory + arithmetic)
  return cost
end

---Kernels that the memory bounds, such as norms.
---@param bytes number that they read and write, together
---@param count number? 1 unless given
---@return inference.Cost
function Timer:streaming(bytes, count)
  local memory = bytes * self.byte_time
  local seconds = memory / self.software.elementwise_speed
  local cost = cost_of((count or 1) * self.software.kernel_floor, "arithmetic", seconds, memory, 0)
  cost.kernels = count or 1
  return cost
end

---The times of a product's memory traffic and of its arithmetic, in whole tiles where those are the limit.
function Timer:roofs(shape, format)
  local m, n, k, batch = shape.m, shape.n, shape.k, shape.batch or 1
  local function memory(precision)
    return batch * (kernels.bytes[precision] * k * n + kernels.bytes[format.math] * k * m + 2 * m * n) * self.byte_time
  end
  local tiled = math.huge
  for _, parts in ipairs(DEPTH_SPLITS) do
    tiled = math.min(tiled, self.device:gemm_time { m = m, n = n, k = k / parts, batch = batch * parts,
      precision = format.math } - self.gpu.gemm_gap)
  end
  local plain = self.device:kernel_time { flops = 2 * m * n * k * batch, precision = format.math }
  return memory(format.weights), tiled > 1.001 * memory(format.math) and tiled or plain, plain
end

---Factors on a product's speeds of reading and of multiplying.
function Timer:speeds(format, read_speed)
  local software = self.software
  local scaled = format.is_scaled and software.scaled_speed or 1
  return scaled * self.reach * read_speed, scaled * (software[format.math .. "_speed"] or software.gemm_speed)
end

---`m` tokens through a linear layer of `k` inputs and `n` outputs.
---@param shape { m: number, n: number, k: number }
---@param format inference.Format
---@return inference.Cost
function Timer:product(shape, format)
  local memory, tiled, plain = self:roofs(shape, format)
  local read_speed, math_speed = self:speeds(format,
    format.weights == "fp4" and self.software.fp4_weight_speed or self.software.weight_speed)
  local reading, multiplying = memory / read_speed, tiled / math_speed
  local is_split = math.ceil(shape.m / SMALL_TILE) * shape.n / SMALL_TILE < self.gpu.multiprocessors / 3
  return cost_of(self.gpu.gemm_gap + (is_split and self.software.kernel_floor or 0),
    reading > multiplying and "weights" or "arithmetic", math.max(reading, multiplying), memory, plain)
end

---The same for each of `batch` experts, with `m` tokens in the mean. Their loads differ, so some wait for memory while
---others wait for arithmetic, and the two overlap less than in one product.
---@param shape { m: number, n: number, k: number, batch: number }
---@param format inference.Format
---@return inference.Cost
function Timer:grouped_product(shape, format)
  local memory, _, plain = self:roofs(shape, format)
  local software, read_speed, math_speed = self.software, self:speeds(format, self.software.expert_weight_speed)
  local reading, multiplying = memory / read_speed, plain / math_speed / software.grouped_speed
  local cost = cost_of(self.gpu.gemm_gap + HELPER_KERNELS * software.kernel_floor,
    reading > multiplying and "weights" or "arithmetic", kernels.hypot(reading, multiplying), memory, plain)
  cost.kernels = 1 + HELPER_KERNELS
  return cost
end

---What any attention kernel costs before it reads a key.
---@return inference.Cost
function Timer:attention_start()
  local cost = self:streaming(0, HELPER_KERNELS)
  cost.overhead = cost.overhead + self.gpu.gemm_gap
  return cost
end

function Timer:score_time(depth, precision)
  local scores = 1e9 -- any number: the time is proportional
  return self.device:attention_time { flops = 2 * depth * scores, scores = scores, precision = precision } / scores
end

---A new token's attention to one token in the cache. The GPUs that have fp4 also have attention that reads an fp8
---cache at the full rate.
---@param shape { heads: number, depth: number, values: number, is_latent: boolean? } a head multiplies `depth` of them
---@param precision string of the cache
---@return inference.Cost
function Timer:cached_token(shape, precision)
  local software, gpu = self.software, self.gpu
  local memory = shape.values * kernels.bytes[precision] * self.byte_time
  local speed = precision == "fp8" and gpu.fp4 == 0 and software.fp8_cache_speed or software.cache_speed
  local arithmetic = shape.heads * self:score_time(shape.depth, gpu[precision] > 0 and precision or inference.wide(gpu))
  local multiplying = arithmetic / (shape.is_latent and software.latent_speed or software.attention_speed)
  local cost = cost_of(0, "cache", kernels.hypot(memory / speed, multiplying), memory, arithmetic)
  cost.kernels = 0
  return cost
end

---One score of a prompt's attention, for one head.
---@param depth number the sizes of a key and a value, together
---@return inference.Cost
function Timer:prompt_score(depth)
  local arithmetic = self:score_time(depth, inference.wide(self.gpu))
  local cost = cost_of(0, "arithmetic", arithmetic / self.software.attention_speed, 0, arithmetic)
  cost.kernels = 0
  return cost
end

return inference
