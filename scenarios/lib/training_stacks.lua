-- What a software stack does, and how well. docs/training.md says what each figure is and where it comes from.
local stacks = {}

---@class training.Stack: kernels.Software
---@field name string
---@field shardings string[] its usual one, and the others that a search tries
---@field sharding string
---@field dispatch "nccl"|"deepep"
---@field gradients "auto"|"fp32"|"bf16"
---@field fused_attention boolean
---@field fused_accumulation boolean whether the product that makes a weight's gradient also adds it to the sum
---@field tp_overlap number 1 if products are cut into chunks that run beside tensor-parallel traffic, and else 0
---@field dp_overlap number 1 if data-parallel traffic travels in buckets beside the passes
---@field balance boolean? whether the stage that has the head gets fewer layers
---@field fills_front boolean? whether the layers that are left over go to the first stages
---@field shards_master boolean? whether sharded weights are kept in 32 bits alone
---@field gathers_tensors boolean? whether ZeRO 3 gathers one tensor at a time, and not a layer
---@field reduced_bytes number of a gradient in a collective
---@field staging_bytes number for each parameter, beside its gradient's sum: the gradient as autograd gives it
---@field logit_bytes number that the loss holds for each logit
---@field activation_factor number the memory that activations take, over what fused kernels keep
---@field gpu_spread number standard deviation of the GPUs' speeds
---@field shard_rate number? at which the host handles ZeRO 3's parameters and gradients

local nemo = {
  shardings = { "zero1", "zero3" }, dispatch = "nccl", gradients = "auto", fused_attention = true,
  fused_accumulation = true, tp_overlap = 1, dp_overlap = 1,
  reduced_bytes = 2, staging_bytes = 0, logit_bytes = 6, activation_factor = 1, launch_time = 27e-6,
  gemm_speed = 0.99, fp8_speed = 1.04, mxfp8_speed = 0.94, fp4_speed = 0.86, grouped_speed = 0.8,
  attention_speed = 1.02, elementwise_speed = 0.74, gpu_spread = 0.023,
}

local function like_nemo(stack) return setmetatable(stack, { __index = nemo }) end

---@type table<string, training.Stack>
stacks.known = {
  nemo = nemo,
  fsdp = like_nemo {
    shardings = { "zero3" }, gradients = "fp32", fused_accumulation = false, tp_overlap = 0, mma_sync = true,
    shards_master = true, logit_bytes = 4,
    gemm_speed = 0.98, fp8_speed = 1.05, attention_speed = 0.45, elementwise_speed = 0.44, gpu_spread = 0.019,
  },
  pytorch = like_nemo {
    gradients = "bf16", fused_accumulation = false, tp_overlap = 0,
    gemm_speed = 1.09, attention_speed = 0.97, elementwise_speed = 0.62,
  },
  nanotron = like_nemo {
    shardings = { "zero1", "none" }, gradients = "fp32", fused_accumulation = false, tp_overlap = 0, dp_overlap = 0,
    mma_sync = true, balance = true, fills_front = true,
    reduced_bytes = 4, staging_bytes = 2, logit_bytes = 10, activation_factor = 1.27,
    gemm_speed = 0.93, attention_speed = 0.78, elementwise_speed = 0.43, launch_time = 105e-6,
  },
  ["megatron-2022"] = like_nemo {
    gradients = "bf16", fused_attention = false, tp_overlap = 0, dp_overlap = 0, gathers_tensors = true,
    gemm_speed = 0.96, elementwise_speed = 0.68, shard_rate = 15.7e9,
  },
}

stacks.names = { "nemo", "fsdp", "pytorch", "nanotron", "megatron-2022" }

local GIVEN = { "gemm_speed", "fp8_speed", "mxfp8_speed", "fp4_speed", "grouped_speed", "attention_speed",
  "elementwise_speed", "launch_time", "tp_overlap", "dp_overlap", "gpu_spread", "shard_rate", "dispatch", "gradients",
  "balance" }

---The stack that is named, with what is given in place of its own.
---@param p table the scenario's parameters
---@return training.Stack
function stacks.choose(p)
  local known = stacks.known[p.stack]
  local stack = { name = p.stack, sharding = p.sharding or known.shardings[1] }
  for _, key in ipairs(GIVEN) do stack[key] = p[key] end
  stack.reduced_bytes = ({ fp32 = 4, bf16 = 2 })[p.gradients or "auto"]
  return setmetatable(stack, { __index = known })
end

return stacks
