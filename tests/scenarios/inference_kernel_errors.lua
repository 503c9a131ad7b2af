-- The errors of scenarios/lib/inference_kernels.lua on a table of scripts/record/decode_kernels.py, with the constants
-- that a stack has before any fit.
local experts = require "experts"
local inference = require "inference_kernels"
local stacks = require "serving_stacks"

local BF16 = { weights = "bf16", math = "bf16" }

local function product(precision)
  return function(timer, m, n, k)
    return timer:product({ m = m, n = n, k = k }, { weights = precision, math = precision })
  end
end

local function grouped(timer, tokens, n, k, count, top_k)
  local touched = experts.touched({ experts = count, top_k = top_k }, 1, 0, tokens)
  return timer:grouped_product({ m = tokens * top_k / touched, n = n, k = k, batch = touched }, BF16)
end

local function attention(timer, requests, heads, kv_heads, context, size)
  local token = timer:cached_token({ heads = heads, depth = 2 * size, values = 2 * kv_heads * size }, "bf16")
  return inference.add(timer:attention_start(), token, requests * context)
end

local function layer(timer, requests, hidden, ffn, context, heads)
  local cost = attention(timer, requests, heads, heads / 4, context, 128)
  for _, shape in ipairs { { hidden * 3 / 2, hidden }, { hidden, hidden }, { 2 * ffn, hidden }, { hidden, ffn } } do
    inference.add(cost, product("bf16")(timer, requests, shape[1], shape[2]), 1)
  end
  return inference.add(cost, timer:streaming(requests * (16 * hidden + 6 * ffn), 3), 1)
end

local models = { gemm_bf16 = product("bf16"), gemm_fp8 = product("fp8"), experts_bf16 = grouped,
  attention_cudnn = attention, layer = layer }

return scenario {
  params = { times = { nil, "the table", type = "file" } },
  suggest = { gpus = 1 },
  run = function(rank, p)
    local timer, columns = inference.timer(rank, stacks.neutral), { { "kernel", "text" } }
    for name in ("a b c d e time_us power_w"):gmatch("%S+") do columns[#columns + 1] = { name, "number" } end
    for _, row in ipairs(files.csv(p.times, columns)) do
      local cost = models[row.kernel] and models[row.kernel](timer, row.a, row.b, row.c, row.d, row.e)
      if cost then rank:sample(row.kernel, math.abs(inference.seconds(cost) * 1e6 / row.time_us - 1), "fraction") end
      if row.power_w then
        local idle, busy = rank.gpu.idle_power, rank.gpu.busy_power
        local watts = idle + (busy - idle) * cost.energy / inference.seconds(cost)
        rank:sample("power", math.abs(watts / row.power_w - 1), "fraction")
      end
    end
  end,
}
