-- How an inference server schedules its requests, and how well it uses the machine. docs/serving-model.md says what
-- each figure is and where it comes from.
local stacks = {}

---@class serving.Stack: inference.Software
---@field name string
---@field prompts "chunked"|"whole"|"alone" how they share a step: in pieces or whole beside decodes, or without them
---@field step_tokens integer the most in a step, on each attention rank
---@field max_batch integer the most requests on each attention rank
---@field block_tokens integer in a block of the KV cache
---@field reserved_output number the share of a request's output that has room before it is admitted
---@field overlapped boolean whether the host schedules a step while the GPU runs the one before
---@field aligning_wait integer? steps for which prompts are held so that attention ranks take theirs together
---@field batch_wait integer? the same for any worker, if the user gives it
---@field memory_share number of the GPU's memory that it takes, unless `share_of_free`
---@field share_of_free boolean? whether that is the cache's share of what the weights leave
---@field reserved_memory number bytes for activations, graphs and libraries
---@field wide_cache boolean? whether the cache stays in 16 bits on GPUs before Blackwell
---@field cuda_graphs boolean
---@field direct_speed number
---@field exchange_latency number
---@field expert_skew number
---@field launch_time number
---@field schedule_time number
---@field token_time number
---@field admission_time number
---@field tokenize_time number
---@field request_time number

---@class serving.Constant
---@field name string
---@field help string
---@field type Dimension
---@field fit Fit

local function speed(name, help, least, most, width)
  return { name = name, help = help, type = "number", fit = { min = least, max = most, width = width } }
end

local function time(name, help, least, most, width)
  return { name = name, help = help, type = "time", fit = { min = least, max = most, width = width } }
end

---What measured runs may move.
---@type serving.Constant[]
stacks.constants = {
  time("kernel_floor", "of the smallest kernel in a graph", "0.5us", "10us", 0.4),
  speed("weight_speed", "share of the memory's rate at which products read weights", 0.4, 1.1, 0.08),
  { name = "multiprocessor_rate", help = "the most at which one multiprocessor reads weights", type = "rate",
    fit = { min = "20GB/s", max = "200GB/s", width = 0.3 } },
  speed("fp4_weight_speed", "share of the memory's rate at which weights in fp4 are read", 0.3, 1.1, 0.25),
  speed("expert_weight_speed", "share of the memory's rate at which experts' weights are read", 0.3, 1.1, 0.15),
  speed("cache_speed", "share of the memory's rate at which attention reads the cache", 0.3, 1.1, 0.15),
  speed("fp8_cache_speed", "cache_speed for an fp8 cache on GPUs before Blackwell", 0.2, 1.1, 0.4),
  speed("elementwise_speed", "share of the memory's rate that norms and the like reach", 0.2, 1, 0.25),
  speed("gemm_speed", "factor on the GPU's speed in 16-bit products", 0.5, 1.15, 0.08),
  speed("fp8_speed", "factor on the GPU's speed in fp8 products", 0.5, 1.25, 0.12),
  speed("fp4_speed", "factor on the GPU's speed in fp4 products", 0.4, 1.25, 0.2),
  speed("scaled_speed", "factor on the speed of fp8 products whose blocks are scaled", 0.4, 1, 0.2),
  speed("grouped_speed", "factor on the speed of the experts' products", 0.2, 1, 0.3),
  speed("attention_speed", "share of a product's speed that attention reaches", 0.2, 1.3, 0.25),
  speed("latent_speed", "attention_speed for decoding from a latent cache", 0.15, 1.1, 0.4),
  speed("direct_speed", "share of NVLink's rate that the server's own collectives reach", 0.1, 1, 0.5),
  time("exchange_latency", "of sending tokens to their experts, or back", "3us", "200us", 0.5),
  speed("expert_skew", "standard deviation of the experts' loads, over their mean", 0.05, 2, 0.6),
  time("launch_time", "on the host, for each kernel of a step that has no graph", "1us", "200us", 0.8),
  time("schedule_time", "on the host, for each step", "50us", "20ms", 0.7),
  time("token_time", "on the host, for each request in a step", "0.5us", "200us", 1),
  time("admission_time", "for each request in the front end, which takes one at a time", "0.1ms", "50ms", 1),
  time("tokenize_time", "in the front end, for each token of a prompt", "0.05us", "20us", 1),
  time("request_time", "that a request and its first token spend on their way", "1ms", "300ms", 1),
}

-- Each constant before any fit, and then for each stack in the order of their names.
local VALUES = {
  kernel_floor = { 1.5e-6, 1.52e-6, 1.36e-6, 1.3e-6 },
  weight_speed = { 1, 0.99, 1.02, 0.97 },
  multiprocessor_rate = { 64e9, 62e9, 57e9, 64e9 },
  fp4_weight_speed = { 0.8, 0.72, 0.81, 0.7 },
  expert_weight_speed = { 0.95, 1.05, 1.05, 1.06 },
  cache_speed = { 0.95, 0.95, 0.91, 0.91 },
  fp8_cache_speed = { 0.8, 0.56, 0.8, 0.83 },
  elementwise_speed = { 0.7, 0.68, 0.56, 0.71 },
  gemm_speed = { 1, 1, 1, 1.01 },
  fp8_speed = { 1, 1, 1.04, 1.1 },
  fp4_speed = { 0.9, 0.85, 0.9, 0.95 },
  scaled_speed = { 0.85, 0.77, 0.81, 0.74 },
  grouped_speed = { 0.85, 0.76, 0.77, 0.75 },
  attention_speed = { 0.9, 0.83, 0.9, 0.95 },
  latent_speed = { 0.6, 0.62, 0.6, 0.64 },
  direct_speed = { 0.5, 0.43, 0.45, 0.45 },
  exchange_latency = { 30e-6, 26.5e-6, 29.8e-6, 23.1e-6 },
  expert_skew = { 0.5, 0.78, 0.87, 0.69 },
  launch_time = { 27e-6, 48.6e-6, 53.9e-6, 62e-6 },
  schedule_time = { 1e-3, 1.36e-3, 1.03e-3, 1.11e-3 },
  token_time = { 10e-6, 17.6e-6, 29.2e-6, 12.4e-6 },
  admission_time = { 2e-3, 2.52e-3, 3.05e-3, 1.94e-3 },
  tokenize_time = { 2e-6, 5.28e-6, 2.29e-6, 1.94e-6 },
  request_time = { 15e-3, 24.4e-3, 61.7e-3, 14.6e-3 },
}

stacks.names = { "vllm", "sglang", "trtllm" }

local function with_constants(column, stack)
  for name, values in pairs(VALUES) do stack[name] = values[column] end
  return stack
end

---@type inference.Software
stacks.neutral = with_constants(1, {})

---@type table<string, serving.Stack>
stacks.known = {
  vllm = with_constants(2, {
    prompts = "chunked", step_tokens = 8192, max_batch = 1024, block_tokens = 16, reserved_output = 0,
    overlapped = false, memory_share = 0.9, reserved_memory = 3.5e9,
  }),
  sglang = with_constants(3, {
    prompts = "alone", step_tokens = 16384, max_batch = 4096, block_tokens = 1, reserved_output = 0.7,
    overlapped = true, memory_share = 1, reserved_memory = 10 * 2 ^ 30, wide_cache = true,
  }),
  trtllm = with_constants(4, {
    prompts = "whole", step_tokens = 16384, max_batch = 2048, block_tokens = 32, reserved_output = 1,
    overlapped = true, memory_share = 0.9, share_of_free = true, reserved_memory = 4.5e9, aligning_wait = 50,
  }),
}

local GIVEN = { "prompts", "step_tokens", "max_batch", "overlapped", "memory_share", "cuda_graphs", "batch_wait" }

---The stack that is named, with what is given in place of its own.
---@param p table the scenario's parameters
---@return serving.Stack
function stacks.choose(p)
  local chosen = { name = p.stack }
  for _, key in ipairs(GIVEN) do chosen[key] = p[key] end
  for _, constant in ipairs(stacks.constants) do chosen[constant.name] = p[constant.name] end
  return setmetatable(chosen, { __index = stacks.known[p.stack] })
end

return stacks
