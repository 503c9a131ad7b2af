-- What a run of `serve` says of its fleet: the layout, the speed, the cache, and what limits it.
local layouts = require "serving_layout"

local report = {}

local CAUSES = { weights = "reading weights", cache = "reading the KV cache", arithmetic = "arithmetic",
  overhead = "starting kernels", network = "communication", host = "the host" }

local NOTABLE = 0.1 -- share of the time for which a limit must hold requests back to be named
local USUAL_LOAD = 0.9 -- of its capacity, that a fleet can be given without a long queue

local function percent(share) return ("%.0f %%"):format(100 * share) end
local function number(value) return ("%g"):format(tonumber(("%.3g"):format(value))) end
local function several(count, noun) return ("%d %s%s"):format(count, noun, count == 1 and "" or "s") end

local function layout_text(fleet)
  local layout = fleet.layout
  local function pool_text(pool)
    return ("%s of %s"):format(several(pool.workers, pool.role .. " worker"), layouts.text(pool))
  end
  if layout.prefill == layout.decode then
    return several(fleet.replicas, "replica") .. " of " .. layouts.text(layout.decode)
  end
  return (fleet.replicas > 1 and fleet.replicas .. " replicas, each with " or "") .. pool_text(layout.prefill) .. " and "
    .. pool_text(layout.decode)
end

local function causes_text(tally)
  local names, total = {}, 0
  for name, seconds in pairs(tally.causes) do names[#names + 1], total = name, total + seconds end
  table.sort(names, function(a, b) return tally.causes[a] > tally.causes[b] end)
  local parts = {}
  for _, name in ipairs(names) do
    local share = tally.causes[name] / total
    if share >= 0.005 then parts[#parts + 1] = ("%s %s"):format(CAUSES[name], percent(share)) end
  end
  return table.concat(parts, ", "), names[1]
end

local function use_of(tally, result) return tally.busy / tally.engines / result.time end

---What keeps requests waiting, or else what takes most of the time of a token.
local function limit_of(fleet, result)
  local tally, prefill = fleet.tallies[fleet.layout.decode.role], fleet.tallies.prefill
  if tally.full > NOTABLE * tally.busy then return "the KV cache's capacity" end
  if tally.batch_limited > NOTABLE * tally.busy then return "max_batch" end
  if prefill and (tally.busy == 0 or prefill.queued > prefill.busy / 2 and use_of(prefill, result) > 0.8) then
    return "the prefill workers"
  end
  if tally.prompts > tally.busy / 2 then return "prefill" end
  return CAUSES[select(2, causes_text(tally))]
end

local function report_overload(result, fleet)
  local is_overloaded = false
  for _, clients in pairs(fleet.clients) do is_overloaded = is_overloaded or clients:is_overloaded() end
  if not is_overloaded then return end
  local load, held = fleet.load, result.metrics.requests / result.time
  local text = ("the load cannot be held: %s requests a second arrive, and the fleet serves about %s, limited by %s. "
    .. "It would take replicas=%d, or another layout, which `rackcast search` finds"):format(number(load.rate),
    number(held), limit_of(fleet, result), math.max(fleet.replicas + 1, math.ceil(fleet.replicas * load.rate / held
      / USUAL_LOAD)))
  if not load.requests then fleet.cluster:cannot_run(text) end
  result:note("The queue grows for as long as requests come, so " .. text .. ".")
end

local function report_speed(result, fleet)
  local metrics = result.metrics
  local relation = not fleet.load.rate and "inverse" or nil
  result:metric("tokens_per_gpu_second", metrics.tokens_per_second / result.ranks, "tokens/s", relation)
  if metrics.tpot then result:metric("tokens_per_user_second", 1 / metrics.tpot.mean, "tokens/s", relation) end
  result:metric("requests_per_second", metrics.tokens_per_second * metrics.requests / metrics.generated_tokens,
    "requests/s", relation)
  if result.energy > 0 then
    result:metric("energy_per_token", result.energy / metrics.generated_tokens, "energy", relation and "proportional")
  end
  result:metric("work", metrics.tokens_per_second * result.time, "tokens")
end

local function report_workers(result, fleet)
  local decode = fleet.layout.decode
  local tally, prefill = fleet.tallies[decode.role], fleet.tallies.prefill
  if tally.busy > 0 then
    result:metric("batch", tally.batch / tally.busy * decode.pp, "requests")
    result:metric("kv_use", tally.cache / tally.busy, "fraction")
    result:metric("kv_peak", tally.peak_cache, "fraction")
  end
  result:metric("kv_capacity", fleet.kv_tokens, "tokens")
  if tally.preemptions > 0 then result:metric("preemptions", tally.preemptions * fleet.replicas * decode.workers
    * decode.pp / tally.engines) end
  result:metric("prefill_use", prefill and use_of(prefill, result) or tally.prompts / tally.engines / result.time,
    "fraction")
  result:metric("limited_by", limit_of(fleet, result))
  for role, own in pairs(fleet.tallies) do
    if own.busy > 0 then
      result:note(("%s go on %s."):format(role == "both" and "Steps" or "The " .. role .. " workers' steps",
        (causes_text(own))))
    end
  end
end

local function report_targets(result, p)
  local worst, text = 0, nil
  for _, name in ipairs { "ttft", "tpot" } do
    local target, achieved = p[name .. "_target"], result.metrics[name] and result.metrics[name][p.percentile]
    if target and achieved and achieved / target > worst then
      worst, text = achieved / target, ("%s_target is %s, and the %s is %s"):format(name, units.format(target, "time"),
        p.percentile, units.format(achieved, "time"))
    end
  end
  if not text then return end
  result:metric("target_use", worst, "fraction")
  result:metric("binding_target", text)
  if worst > 1 then result:note(("A target is missed: %s. `rackcast search` finds a fleet that meets it."):format(text)) end
end

local function note_load(result, fleet)
  local load = fleet.load
  if fleet.spare_gpus > 0 then
    result:note(("A replica takes %s, so %d are left over and stand idle. They count in the figures for each GPU.")
      :format(several(fleet.layout.gpus, "GPU"), fleet.spare_gpus))
  end
  if load.concurrency and load.concurrency ~= fleet.concurrency then
    result:note(("%d clients were simulated, so that each replica has the same number."):format(fleet.concurrency))
  end
  if not load.rate and fleet.clients[0].share.unmeasured == 0 and fleet.concurrency > 1 then
    result:note("The clients start together, as in a benchmark, and ttft includes that burst; start=spread leaves it out.")
  end
end

---@param result Result
---@param p table the scenario's parameters
---@param fleet serving.Fleet
function report.write(result, p, fleet)
  report_overload(result, fleet)
  result:metric("layout", layout_text(fleet))
  report_speed(result, fleet)
  report_workers(result, fleet)
  report_targets(result, p)
  note_load(result, fleet)
end

return report
