-- Which GPUs serve what. A worker is one copy of the model. A replica is one worker that does everything, or a pool of
-- prefill workers with a pool of decode workers. The fleet is a number of replicas behind a router.
local blocks = require "transformer_blocks"
local divisors = require "divisors"
local kernels = require "kernels"

local layouts = {}

---@class serving.Pool
---@field role "both"|"prefill"|"decode"
---@field prefix string of its parameters
---@field workers integer in each replica
---@field tp integer
---@field dp integer attention ranks, each with its own requests and cache
---@field ep integer
---@field pp integer
---@field width integer GPUs in a stage of the pipeline
---@field gpus integer of a worker

---@class serving.Layout
---@field pools serving.Pool[] the one with the largest workers first
---@field prefill serving.Pool
---@field decode serving.Pool the same as `prefill`, unless they are disaggregated
---@field gpus integer of a replica
---@field fills_domains boolean? whether smaller workers take the GPUs that larger ones leave in each domain

layouts.DEGREES = { "tp", "ep", "attention_dp", "pp" }

-- Unless it is given, tp spreads the weights until each GPU of 80 GB has room for a cache beside them.
local USUAL_WEIGHTS, MOST_USUAL_TP = 60e9, 8

local function usual_tp(p, model, shares)
  local tp, weights = 1, blocks.parameters(model) * kernels.bytes[p.precision] / shares
  while weights / tp > USUAL_WEIGHTS and tp < MOST_USUAL_TP and model.heads % (2 * tp) == 0 do tp = 2 * tp end
  return tp
end

---Why the model cannot be cut so, or nil.
---@param model transformers.Model
---@param pool serving.Pool
---@return string?
function layouts.fault(model, pool)
  local prefix = pool.prefix
  if model.heads % pool.tp ~= 0 then
    return ("%stp=%d must divide the %d heads"):format(prefix, pool.tp, model.heads)
  end
  if pool.pp > model.layers then return ("%spp=%d exceeds the %d layers"):format(prefix, pool.pp, model.layers) end
  if model.experts == 1 and (pool.ep > 1 or pool.dp > 1) then
    return ("%sep and %sattention_dp need a model with experts; replicas= copies a dense one"):format(prefix, prefix)
  end
  if pool.ep > model.experts then return ("%sep=%d exceeds the %d experts"):format(prefix, pool.ep, model.experts) end
  if pool.width % pool.ep ~= 0 then
    return ("%sep=%d must divide tp x attention_dp, which is %d"):format(prefix, pool.ep, pool.width)
  end
end

---@param role "both"|"prefill"|"decode"
---@param degrees { tp: integer, ep: integer?, attention_dp: integer?, pp: integer? }
---@param workers integer
---@return serving.Pool
function layouts.pool(role, degrees, workers)
  local tp, dp, pp = degrees.tp, degrees.attention_dp or 1, degrees.pp or 1
  return { role = role, prefix = role == "both" and "" or role .. "_", workers = workers, tp = tp, dp = dp, pp = pp,
    ep = degrees.ep or dp > 1 and tp * dp or 1, width = tp * dp, gpus = tp * dp * pp }
end

---The degrees that are given for a pool: its own, and else those for all.
---@param p table
---@param role "both"|"prefill"|"decode"
---@return table<string, integer>
function layouts.given(p, role)
  local degrees = {}
  for _, name in ipairs(layouts.DEGREES) do degrees[name] = role ~= "both" and p[role .. "_" .. name] or p[name] end
  return degrees
end

local function pool_of(p, model, role)
  local degrees = layouts.given(p, role)
  local dp = degrees.attention_dp
  degrees.tp = degrees.tp or dp and math.max(1, (degrees.ep or 1) // dp) or degrees.ep
    or usual_tp(p, model, degrees.pp or 1)
  local pool = layouts.pool(role, degrees, role ~= "both" and p[role .. "_workers"] or 1)
  local fault = layouts.fault(model, pool)
  if fault then error(fault, 0) end
  return pool
end

---@param p table
---@return boolean
function layouts.is_disaggregated(p)
  for _, name in ipairs { "workers", table.unpack(layouts.DEGREES) } do
    if p["prefill_" .. name] or p["decode_" .. name] then return true end
  end
  return false
end

---@param prefill serving.Pool
---@param decode serving.Pool
---@return serving.Layout
function layouts.of_pools(prefill, decode)
  local pools = prefill == decode and { decode } or prefill.gpus > decode.gpus and { prefill, decode }
    or { decode, prefill }
  local gpus = 0
  for _, pool in ipairs(pools) do gpus = gpus + pool.workers * pool.gpus end
  return { pools = pools, prefill = prefill, decode = decode, gpus = gpus }
end

---@param p table the scenario's parameters
---@param model transformers.Model
---@return serving.Layout
function layouts.describe(p, model)
  if layouts.is_disaggregated(p) then
    local layout = layouts.of_pools(pool_of(p, model, "prefill"), pool_of(p, model, "decode"))
    layout.fills_domains = p.fill_domains
    return layout
  end
  local pool = pool_of(p, model, "both")
  return layouts.of_pools(pool, pool)
end

---An NVLink domain keeps a replica together if it can, and else a worker, or a stage of one.
local function segments(layout)
  if layout.fills_domains then return { layout.pools[2].gpus } end
  return { layout.pools[1].width, layout.pools[1].gpus, layout.gpus }
end

---The most ranks in a row that are kept inside one domain of so many.
---@param layout serving.Layout
---@param domain integer
---@return integer
function layouts.segment(layout, domain) return divisors.largest_within(segments(layout), domain) end

---@param layout serving.Layout
---@param replicas integer?
---@return table
function layouts.suggest(layout, replicas)
  return { gpus = layout.gpus * (replicas or 1), insist = replicas ~= nil,
    segment = table.concat(segments(layout), "/") }
end

---How many of the larger workers go in each domain, and how many of the smaller in what they leave of it.
---@param layout serving.Layout
---@param domain integer
---@return integer
---@return integer
function layouts.domain_filling(layout, domain)
  local larger, smaller = layout.pools[1].gpus, layout.pools[#layout.pools].gpus
  return domain // larger, domain % larger // smaller
end

---Calls `visit` for each worker in the order of their ranks. Replicas that fit a domain lie side by side. Otherwise the
---larger workers come first, so that smaller ones do not push them across the edge of a domain.
---@param layout serving.Layout
---@param replicas integer
---@param domain integer
---@param visit fun(pool: serving.Pool, replica: integer, worker: integer) both count from 0
function layouts.each_worker(layout, replicas, domain, visit)
  local placed = { 0, 0 }
  local function place(index, count)
    local pool = layout.pools[index]
    for _ = 1, pool and math.min(count, replicas * pool.workers - placed[index]) or 0 do
      visit(pool, placed[index] // pool.workers, placed[index] % pool.workers)
      placed[index] = placed[index] + 1
    end
  end
  local larger, smaller = math.maxinteger, 0
  if layout.fills_domains and layout.pools[1].gpus <= domain then
    larger, smaller = layouts.domain_filling(layout, domain)
  elseif layout.gpus <= domain then
    larger, smaller = layout.pools[1].workers, layout.pools[#layout.pools].workers
  end
  while placed[1] < replicas * layout.pools[1].workers do
    place(1, larger)
    place(2, smaller)
  end
  place(2, math.maxinteger)
end

---The most ranks in a row, a power of two, that lie in one stage of one worker and that its groups cut evenly.
---@param layout serving.Layout
---@param ranks integer of the job, which may have some to spare
---@return integer
function layouts.lockstep(layout, ranks)
  local width = ranks
  for _, pool in ipairs(layout.pools) do
    width = divisors.gcd(width, pool.tp & (pool.tp - 1) == 0 and pool.width or pool.tp)
  end
  return width & -width
end

---As the user would type it, without the degrees that are 1.
---@param pool serving.Pool
---@return string
function layouts.text(pool)
  local words = { "tp=" .. pool.tp }
  if pool.dp > 1 then words[#words + 1] = "attention_dp=" .. pool.dp end
  if pool.ep > 1 or pool.dp > 1 then words[#words + 1] = "ep=" .. pool.ep end
  if pool.pp > 1 then words[#words + 1] = "pp=" .. pool.pp end
  return table.concat(words, " ")
end

return layouts
