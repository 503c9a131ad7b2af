-- What a software stack does, and how well. docs/training.md says what each figure is and where it comes from.
local stacks = {}

---@class training.Stack: kernels.Software
---@field name string
---@field fused_attention boolean
---@field fused_accumulation boolean? whether the product that makes a weight's gradient also adds it to the sum
---@field shards_master boolean? whether sharded weights are kept in 32 bits alone
---@field balance boolean? whether it gives fewer layers to the stage that has the head
---@field sharding string
---@field dispatch "nccl"|"deepep"
---@field gradients "auto"|"fp32"|"bf16"
---@field reduced_bytes number of a gradient in a collective
---@field logit_bytes number that the loss holds for each logit
---@field tp_overlap number 1 if products are cut into chunks that run beside tensor-parallel traffic, and else 0
---@field dp_overlap number 1 if data-parallel traffic travels in buckets beside the passes
---@field gpu_spread number standard deviation of the GPUs' speeds
---@field shard_rate number? at which the host handles ZeRO-3's parameters and gradients

local nemo = { fused_attention = true, fused_accumulation = true, sharding = "zero1", dispatch = "nccl",
  gradients = "auto", reduced_bytes = 2, logit_bytes = 6, tp_overlap = 1, dp_overlap = 1,
  gemm_speed = 1, fp8_speed = 1, mxfp8_speed = 0.9, fp4_speed = 0.7, grouped_speed = 0.8, attention_speed = 1,
  elementwise_speed = 0.8, launch_time = 20e-6, gpu_spread = 0.016 }

local function like_nemo(stack) return setmetatable(stack, { __index = nemo }) end

---@type table<string, training.Stack>
stacks.known = {
  nemo = nemo,
  ["megatron-2022"] = like_nemo { fused_attention = false, gradients = "bf16", tp_overlap = 0, dp_overlap = 0,
    gemm_speed = 0.92, elementwise_speed = 0.66, launch_time = 20e-6, shard_rate = 15.2e9 },
  pytorch = like_nemo { fused_accumulation = false, gradients = "bf16", logit_bytes = 10, tp_overlap = 0,
    gemm_speed = 1.1, attention_speed = 1, elementwise_speed = 0.67, launch_time = 20e-6 },
  fsdp = like_nemo { fused_accumulation = false, mma_sync = true, shards_master = true, sharding = "zero3",
    gradients = "fp32", logit_bytes = 4, tp_overlap = 0,
    gemm_speed = 1, attention_speed = 0.5, elementwise_speed = 0.5, launch_time = 20e-6 },
  nanotron = like_nemo { fused_accumulation = false, mma_sync = true, balance = true, gradients = "fp32",
    reduced_bytes = 4, logit_bytes = 10, tp_overlap = 0, dp_overlap = 0,
    gemm_speed = 1, attention_speed = 0.78, elementwise_speed = 0.5, launch_time = 100e-6 },
}

stacks.names = { "nemo", "fsdp", "pytorch", "nanotron", "megatron-2022" }

local GIVEN = { "gemm_speed", "fp8_speed", "mxfp8_speed", "fp4_speed", "grouped_speed", "attention_speed",
  "elementwise_speed", "launch_time", "tp_overlap", "dp_overlap", "gpu_spread", "shard_rate", "sharding", "dispatch",
  "gradients", "balance" }

---The stack that is named, with what is given in place of its own.
---@param p table the scenario's parameters
---@return training.Stack
function stacks.choose(p)
  local stack = { name = p.stack }
  for _, key in ipairs(GIVEN) do stack[key] = p[key] end
  return setmetatable(stack, { __index = stacks.known[p.stack] })
end

return stacks
