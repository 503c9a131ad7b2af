-- What a training step's report says of its layout and of where its time went.
local blocks = require "transformer_blocks"
local estimate = require "training_estimate"

local report = {}

local TRAFFIC = { "tensor", "context", "expert", "data", "offload" }
local NOTABLE = 0.02 -- of the step, for a loss to be named as its limit

local function layout_text(job)
  local layout = job.layout
  local text = "tp=%d pp=%d cp=%d dp=%d ep=%d%s virtual_stages=%d global_batch=%d micro_batch=%d seq=%d sharding=%s"
  local slices = layout.etp > 1 and " etp=" .. layout.etp or ""
  return text:format(layout.tp, layout.pp, layout.cp, layout.dp, layout.ep, slices, layout.virtual_stages,
    layout.global_batch, layout.micro_batch, job.model.seq, job.stack.sharding)
end

local function recomputed_text(layout)
  if layout.recomputed == 1 then return "full" end
  local attention = layout.selective and "selective" or "none"
  if layout.recomputed == 0 then return attention end
  local layers = units.format(layout.recomputed, "fraction") .. " of the layers"
  return layout.selective and "selective, and " .. layers or layers
end

---The layers of each stage, unless all have as many.
local function stages_text(job)
  local counts, is_even = {}, true
  for stage = 0, job.layout.pp - 1 do
    local layers = 0
    for _, chunk in pairs(job.stages[stage]) do
      for _, block in ipairs(chunk) do layers = layers + (block.is_layer and 1 or 0) end
    end
    counts[stage + 1], is_even = layers, is_even and layers == (counts[1] or layers)
  end
  return not is_even and table.concat(counts, " ") or nil
end

---The greatest loss, beside the kernels that the model needs.
local function limit_text(result, job, launching)
  local losses = { ["pipeline bubble"] = result.phases.pipeline, ["kernel launches"] = launching,
    recomputation = estimate.recomputation(job) * result.compute }
  for _, kind in ipairs(TRAFFIC) do losses[kind .. " traffic"] = result.phases[kind] end
  local worst, greatest = nil, NOTABLE * result.time
  for name, time in pairs(losses) do
    if time > greatest then worst, greatest = name, time end
  end
  return worst and ("%s, %.0f %%"):format(worst, 100 * greatest / result.time) or "kernels"
end

---@param result Result
---@param job training.Job
function report.layout(result, job)
  local layout, stages = job.layout, stages_text(job)
  result:metric("parameters", blocks.parameters(job.model), "count")
  result:metric("layout", layout_text(job))
  if stages then result:metric("stage_layers", stages) end
  result:metric("stack", job.stack.name)
  result:metric("recompute", recomputed_text(layout))
  if layout.offloaded > 0 then result:metric("offloaded", layout.offloaded, "fraction") end
  if layout.may_narrow_gradients and layout.gradient_bytes == 2 then
    result:note("Gradients are summed in 16 bits, to save memory; gradients=fp32 keeps them in 32.")
  end
  if layout.ep > 1 and layout.expert_skew == 0 then
    result:note("All experts are equally loaded, as in benchmarks; expert_skew= gives a real router's imbalance.")
  end
end

---@param result Result
---@param job training.Job
---@param steps integer
function report.speed(result, job, steps)
  local layout, gpu, step_time = job.layout, job.cluster.gpu, result.time / steps
  local tokens = layout.global_batch * job.model.seq
  local peak = math.max(gpu[layout.precision == "mxfp8" and "fp8" or layout.precision], gpu.fp16, gpu.fp32)
  local useful_flops = 3 * tokens * blocks.token_flops(job.model, blocks.of(job.model, { training = true }))
  local launching = result.phases.compute + result.phases.optimizer - result.compute
  result:metric("step_time", step_time, "time", "proportional")
  result:metric("tokens_per_second", tokens / step_time, "number", "inverse")
  result:metric("mfu", useful_flops / (step_time * result.ranks * peak), "fraction", "inverse")
  result:metric("held_back_by", limit_text(result, job, launching))
  result:metric("pipeline_bubble", (result.phases.pipeline or 0) / result.time, "fraction")
  for _, kind in ipairs(TRAFFIC) do
    if result.phases[kind] then result:metric("exposed_" .. kind, result.phases[kind] / steps, "time") end
  end
  if launching > NOTABLE * result.time then result:metric("exposed_launches", launching / steps, "time") end
end

return report
