-- The errors of scenarios/lib/kernels.lua on a table of tests/calibration/probe/transformer_kernels.py.
local kernels = require "kernels"

local WELL_TUNED = { gemm_speed = 1, fp8_speed = 1, grouped_speed = 1, attention_speed = 1, elementwise_speed = 1,
  launch_time = 0 }
local GROUPED = setmetatable({ grouped_speed = 0.9 }, { __index = WELL_TUNED })
local FLASH_2 = setmetatable({ mma_sync = true, attention_speed = 0.78 }, { __index = WELL_TUNED })

local function attention(software)
  return function(cluster, backward, sequences, heads, _, seq, key_size, value_size)
    return kernels.kit(cluster, software):fused_attention({ heads = sequences * heads, queries = seq, keys = seq,
      key_size = key_size, value_size = value_size }, "bf16", backward)
  end
end

local function linear(precision, software)
  return function(cluster, backward, batch, rows, inputs, outputs)
    local kit = kernels.kit(cluster, software or WELL_TUNED)
    local function product(m, n, k) return kit:grouped_product({ m = m, n = n, k = k, batch = batch }, precision) end
    return backward and { product(rows, inputs, outputs), product(outputs, inputs, rows) }
      or { product(rows, outputs, inputs) }
  end
end

local function streaming(bytes)
  return function(cluster, _, a, b, c)
    return { kernels.kit(cluster, WELL_TUNED):streaming(bytes * a * b * (c or 1)) }
  end
end

local models = { cudnn = attention(WELL_TUNED), flash2 = attention(FLASH_2), grouped = linear("bf16", GROUPED),
  linear = linear("bf16"), fp8 = linear("fp8"), gate = streaming(6), norm = streaming(4), permute = streaming(4),
  clamp = streaming(kernels.unfused.clamp), expert_bias = streaming(kernels.unfused.expert_bias) }

return scenario {
  params = { times = { nil, "the table", type = "file" } },
  suggest = { gpus = 1 },
  run = function(rank, p)
    for name, shape, time in files.text(p.times):gmatch("\n([%w_]+),([%d,]+),([%d.]+)") do
      local sizes, kind = {}, name:gsub("_%a+ward$", "")
      for size in shape:gmatch("%d+") do sizes[#sizes + 1] = tonumber(size) + 0.0 end
      local list = models[kind](rank, name:find("backward") ~= nil, table.unpack(sizes))
      rank:sample(kind, math.abs(rank:sequence(list):time() * 1e6 / time - 1), "fraction")
    end
  end,
}
