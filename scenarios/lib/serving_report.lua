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
  return (fleet.replicas > 1 and fleet.replicas .. " replicas, each with " or "")
    .. pool_text(layout.prefill) .. " and " .. pool_text(layout.decode)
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

---The time that the tallies cover, for each engine.
local function span_of(fleet, result)
  local sum, cells = 0, 0
  for _, clients in pairs(fleet.is_steady and fleet.clients or {}) do
    if clients.opened then sum, cells = sum + clients.closed - clients.opened, cells + 1 end
  end
  return sum > 0 and sum / cells or result.time
end

---What keeps requests waiting, or else what takes most of the time of a token.
local function limit_of(fleet, result)
  local tally, latencies = fleet.tallies[fleet.layout.decode.role], 0
  local prefill = fleet.tallies[fleet.layout.prefill.role]
  for _, clients in pairs(fleet.clients) do latencies = latencies + clients.latencies end
  if tally.full > NOTABLE * tally.busy then return "the KV cache's capacity" end
  if tally.batch_limited > NOTABLE * tally.busy then return "max_batch" end
  if prefill.waits.front_end > 2 * NOTABLE * latencies then return "the front end" end
  if prefill.waits.transfer > 2 * NOTABLE * latencies then return "the KV transfer" end
  if prefill.waits.prefill > NOTABLE * latencies and prefill.busy / prefill.engines > 0.8 * span_of(fleet, result) then
    return "the prefill workers"
  end
  if tally.busy == 0 or tally.prompts > tally.busy / 2 then return "prefill" end
  return CAUSES[select(2, causes_text(tally))]
end

local function report_overload(result, fleet)
  local is_overloaded = false
  for _, clients in pairs(fleet.clients) do is_overloaded = is_overloaded or clients.is_overloaded end
  if not is_overloaded then return end
  local load, held = fleet.load, result.metrics.requests / result.time
  local replicas = math.max(fleet.replicas + 1, math.ceil(fleet.replicas * load.rate / held / USUAL_LOAD))
  local is_capped = load.concurrency and load.concurrency < load.rate * result.metrics.latency.mean
  local text = ("the load cannot be held: %s requests a second arrive, and %s can serve about %s, limited by %s. "
    .. "It would take %s"):format(number(load.rate), layout_text(fleet), number(held),
    is_capped and "concurrency=" .. load.concurrency or limit_of(fleet, result),
    is_capped and "a higher concurrency, or none" or ("replicas=%d, or a better layout"):format(replicas))
  if fleet.is_steady then fleet.cluster:cannot_run(text) end
  result:note("The queue grows for as long as requests come, so " .. text .. ".")
end

local function report_speed(result, fleet)
  local metrics = result.metrics
  local relation = not fleet.load.rate and "inverse" or nil
  local rate = metrics.tokens_per_second or metrics.generated_tokens / result.time
  if not metrics.tokens_per_second then result:metric("tokens_per_second", rate) end
  result:metric("tokens_per_gpu_second", rate / result.ranks, "tokens/s", relation)
  if metrics.tpot then result:metric("tokens_per_user_second", 1 / metrics.tpot.mean, "tokens/s", relation) end
  result:metric("requests_per_second", rate * metrics.requests / metrics.generated_tokens, "requests/s", relation)
  if result.energy > 0 then
    result:metric("energy_per_token", result.energy / result.time / rate, "energy", relation and "proportional")
  end
  result:metric("work", rate * result.time, "tokens")
end

local function report_workers(result, fleet)
  local decode, span = fleet.layout.decode, span_of(fleet, result)
  local tally, prefill = fleet.tallies[decode.role], fleet.tallies.prefill
  if tally.busy > 0 then
    result:metric("batch", tally.batch / tally.engines / span * decode.pp, "requests")
    result:metric("kv_use", tally.cache / tally.busy, "fraction")
    result:metric("kv_peak", tally.peak_cache, "fraction")
  end
  result:metric("kv_capacity", fleet.kv_tokens, "tokens")
  if tally.preemptions > 0 then result:metric("preemptions", tally.preemptions * fleet.replicas * decode.workers
    * decode.pp / tally.engines) end
  local prefilling = prefill and prefill.busy / prefill.engines or tally.prompts / tally.engines
  result:metric("prefill_use", math.min(1, prefilling / span), "fraction")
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
  if worst > 1 then
    result:note(("A target is missed: %s."):format(text))
  end
end

local function note_load(result, fleet)
  local load, context = fleet.load, fleet.model.context
  if load.concurrency and load.concurrency ~= fleet.concurrency then
    result:note(("%d clients were simulated, so that each replica has the same number."):format(fleet.concurrency))
  end
  if not load.rate and not load.is_spread and fleet.concurrency > 1 then
    result:note("The clients start together, as in a benchmark, and ttft includes that burst; "
      .. "start=spread leaves it out.")
  end
  if fleet.is_brief and not load.trace then
    result:note("So few requests end before the fleet is in a steady state, whose times are longer; "
      .. "leave out requests=.")
  end
  if context and load.longest > context then
    result:note(("A request of %d tokens is longer than the model's context of %d."):format(load.longest, context))
  end
end

local function note_gpus(result, fleet)
  local cluster = fleet.cluster
  if fleet.spare_gpus > 0 then
    result:note(("A replica takes %s, which leaves %d idle. The figures for each GPU count them too.")
      :format(several(fleet.layout.gpus, "GPU"), fleet.spare_gpus))
  end
  if cluster.ranks < cluster.gpus_per_node then
    result:note(("Energy and cost are those of a whole node, of whose %d GPUs this takes %d; more replicas would share "
      .. "them."):format(cluster.gpus_per_node, cluster.ranks))
  end
  if fleet.split_pool then
    result:note(("A worker of %s lies in several NVLink domains, though one could hold it, so its collectives cross "
      .. "the network. Workers whose sizes divide each other, placed in order, stay whole.")
      :format(layouts.text(fleet.split_pool)))
  end
end

---@param result Result
---@param p table the scenario's parameters
---@param fleet serving.Fleet
function report.write(result, p, fleet)
  report_overload(result, fleet)
  report_speed(result, fleet)
  result:metric("layout", layout_text(fleet))
  report_workers(result, fleet)
  report_targets(result, p)
  note_load(result, fleet)
  note_gpus(result, fleet)
end

return report
