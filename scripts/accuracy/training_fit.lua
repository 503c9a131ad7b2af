-- Fits the constants of `train`'s stacks to published runs, and predicts each run with constants that it did not set.
local harness, training_runs = require("harness"), require("training_runs")
local training_fit = {}

-- What a constant is expected to be without any run, how far its logarithm may lie from that, and its physical bounds.
local function constant(name, first, width, least, most, unit)
  return { name = name, first = first, width = width, least = least, most = most, unit = unit or "" }
end
local gemm, fp8 = constant("gemm_speed", 1, 0.06, 0.5, 1.15), constant("fp8_speed", 1, 0.1, 0.5, 1.25)
local elementwise = constant("elementwise_speed", 0.7, 0.3, 0.2, 1)
local launch = constant("launch_time", 27e-6, 1, 1e-6, 300e-6, "s")
local spread = constant("gpu_spread", 0.015, 1, 0.001, 0.05)
local fitted = {
  nemo = { gemm, fp8, constant("mxfp8_speed", 0.95, 0.1, 0.5, 1.25), constant("fp4_speed", 0.9, 0.2, 0.5, 1.25),
    constant("grouped_speed", 0.95, 0.15, 0.4, 1), constant("attention_speed", 1, 0.1, 0.2, 1.1), elementwise, spread },
  fsdp = { gemm, fp8, constant("attention_speed", 0.6, 0.4, 0.2, 1), elementwise, spread },
  nanotron = { gemm, elementwise, launch },
  pytorch = { gemm, constant("attention_speed", 1, 0.1, 0.2, 1.1), elementwise },
  ["megatron-2022"] = { gemm, elementwise, constant("shard_rate", 20e9, 1, 1e9, 200e9, "B/s") },
}
local known = dofile(harness.root .. "/scenarios/lib/training_stacks.lua").known
local NUDGE, SWEEPS = 0.04, 2000
local USUAL_MISS = 0.02 -- beyond which a run counts by its distance and not by its square

local function words_of(stack, values)
  local words = { "stack=" .. stack }
  for _, free in ipairs(fitted[stack]) do
    words[#words + 1] = ("%s=%.3g%s"):format(free.name, values[free.name], free.unit)
  end
  return table.concat(words, " ")
end

---Time is nearly linear in the constants, so one step from the stack's own does.
local function linearize(stack, runs)
  local misses = training_runs.misses(runs, function() return "stack=" .. stack end)
  for i, run in ipairs(runs) do run.miss, run.slopes = misses[i], {} end
  for _, free in ipairs(fitted[stack]) do
    local name = free.name
    local words = ("stack=%s %s=%.6g%s"):format(stack, name, known[stack][name] * math.exp(-NUDGE), free.unit)
    for i, miss in ipairs((training_runs.misses(runs, function() return words end))) do
      runs[i].slopes[name] = (runs[i].miss - miss) / NUDGE
    end
  end
end

---Huber's regression, one constant at a time, within its bounds. Each model of a table weighs the same.
local function solve(stack, runs, is_left_out)
  local values, sizes, offs, shares = {}, {}, {}, {}
  for _, free in ipairs(fitted[stack]) do values[free.name] = known[stack][free.name] end
  local function family(run) return run.set[1] .. run.model end
  for i, run in ipairs(runs) do offs[i], sizes[family(run)] = run.miss, (sizes[family(run)] or 0) + 1 end
  for i, run in ipairs(runs) do shares[i] = is_left_out(run) and 0 or 1 / sizes[family(run)] end
  for _ = 1, SWEEPS do
    for _, free in ipairs(fitted[stack]) do
      local name, stiffness = free.name, (USUAL_MISS / free.width) ^ 2
      local pull = stiffness * math.log(values[name] / free.first)
      for i, run in ipairs(runs) do
        local weight = shares[i] * math.min(1, USUAL_MISS / math.abs(offs[i]))
        pull, stiffness = pull + weight * run.slopes[name] * offs[i], stiffness + weight * run.slopes[name] ^ 2
      end
      local moved = math.max(free.least, math.min(free.most, values[name] * math.exp(-pull / stiffness)))
      for i, run in ipairs(runs) do offs[i] = offs[i] + run.slopes[name] * math.log(moved / values[name]) end
      values[name] = moved
    end
  end
  return values
end

---Sets run.without[key] for each run: its miss under constants that were fitted without the runs that share that key.
local function leave_out(stack, all, sample, key)
  local words, kinds = {}, 0
  for _, run in ipairs(all) do
    if not words[run[key]] then
      words[run[key]] = words_of(stack, solve(stack, sample, function(other) return other[key] == run[key] end))
      kinds = kinds + 1
    end
  end
  for i, miss in ipairs(kinds > 1 and training_runs.misses(all, function(run) return words[run[key]] end) or {}) do
    all[i].without[key] = miss
  end
end

---Prints each stack's constants as they fit all its runs, and fills in the runs' `without`.
---@param sets { runs: Run[], stride: integer? }[]
function training_fit.fit(sets)
  for _, stack in ipairs { "nemo", "fsdp", "nanotron", "pytorch", "megatron-2022" } do
    local all, sample = {}, {}
    for _, set in ipairs(sets) do
      for i, run in ipairs(set[3] == stack and set.runs or {}) do
        all[#all + 1], run.without = run, {}
        sample[#sample + 1] = (i - 1) % (set.stride or 1) == 0 and run or nil
      end
    end
    linearize(stack, sample)
    io.stderr:write(words_of(stack, solve(stack, sample, function() return false end)), "\n")
    leave_out(stack, all, sample, "model")
    leave_out(stack, all, sample, "machine")
  end
end

return training_fit
