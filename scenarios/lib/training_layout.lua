-- How a training job is cut over its GPUs: the degrees that the user gave, and the preset's for the others.
local divisors = require "divisors"
local groups = require "training_groups"

local layouts = {}

---@class training.Layout
---@field tp integer
---@field cp integer
---@field dp integer
---@field pp integer
---@field ep integer folded over the others but pp
---@field etp integer the slices of each expert
---@field order string
---@field has_experts boolean
---@field expert_domains integer the NVLink domains that a group of experts spans
---@field ep_overlap boolean
---@field virtual_stages integer
---@field balance boolean?
---@field fills_front boolean?
---@field first_layers integer?
---@field last_layers integer?
---@field micro_batch integer
---@field global_batch integer
---@field microbatches integer that each pipeline runs in a step
---@field seq_parallel boolean
---@field zero integer the stage, or 0
---@field shards integer? with hybrid sharding, the ranks that states are sharded over
---@field sharers { shared: integer, experts: integer } the same for each kind of weights, with or without it
---@field prefetch integer
---@field precision string
---@field expert_skew number
---@field gradient_bytes number
---@field selective boolean whether what is quick to make again is recomputed
---@field recomputed number the share of the layers that are recomputed whole
---@field offloaded number the share of the layers whose activations wait in host memory
---@field may_recompute boolean whether these are still to be set so that the job fits
---@field may_offload boolean
---@field may_narrow_gradients boolean

---@class training.Setting
---@field model transformers.Model
---@field preset table its usual degrees
---@field stack training.Stack
---@field cluster Cluster

local function refuse(format, ...) error(format:format(...), 0) end

---From n down to 1; only its divisors, if so asked.
local function falling(n, only_divisors)
  local list = {}
  for value = n, 1, -1 do
    if n % value == 0 or not only_divisors then list[#list + 1] = value end
  end
  return list
end

---Why the degrees do not suit the model, if they do not.
local function misfit(cut, model)
  if model.heads % cut.tp ~= 0 or model.kv_heads % cut.tp ~= 0 and cut.tp % model.kv_heads ~= 0 then
    local text = "tp=%d must divide the %d heads, and divide the %d kv_heads or be a multiple of them"
    return text:format(cut.tp, model.heads, model.kv_heads)
  end
  if model.seq % cut.cp ~= 0 then return ("cp=%d must divide seq=%d"):format(cut.cp, model.seq) end
  if model.experts % cut.ep ~= 0 then return ("ep=%d must divide experts=%d"):format(cut.ep, model.experts) end
  if model.ffn % cut.etp ~= 0 then return ("etp=%d must divide ffn=%d"):format(cut.etp, model.ffn) end
  if model.layers < cut.pp then return ("pp=%d is more than the %d layers"):format(cut.pp, model.layers) end
end

---@class training.Cut the degrees of one copy of the model
---@field copy integer its GPUs
---@field least_dp integer dp is a multiple of this, so that a stage has whole groups of experts and of shards

---Experts are folded over the ranks of tensor parallelism, and sliced only by as much of it as ep leaves.
---@param p table the scenario's parameters
---@param model transformers.Model
---@param cut { tp: integer, cp: integer, pp: integer, ep: integer }
---@return training.Cut? nil, with the reason, if the degrees do not suit the model
---@return string?
function layouts.cut(p, model, cut)
  cut.etp = model.experts == 1 and 1 or p.etp or cut.tp // divisors.gcd(cut.tp, cut.ep)
  cut.copy, cut.shards, cut.order = cut.tp * cut.pp * cut.cp, p.shards, p.order
  cut.least_dp = groups.least_dp(cut)
  local reason = misfit(cut, model)
  return not reason and cut or nil, reason
end

---The degrees that a job may have, the preset's first. One that the user leaves out is the preset's, or less where
---the model or the GPUs call for that: cp gives way first, then pp, ep and tp.
local function choices(p, model, preset)
  local function values(name) return p[name] and { p[name] } or falling(preset[name] or 1, name ~= "pp") end
  local list, reason = {}, nil
  for _, tp in ipairs(values "tp") do
    for _, ep in ipairs(values "ep") do
      for _, pp in ipairs(values "pp") do
        for _, cp in ipairs(values "cp") do
          list[#list + 1], reason = layouts.cut(p, model, { tp = tp, ep = ep, pp = pp, cp = cp })
        end
      end
    end
  end
  if #list == 0 then refuse("%s", reason) end
  return list
end

---The choices on so many GPUs. The preset's own layout, restated or not, gives way only where no copy of it fits.
local function choices_on(gpus, p, model, preset)
  local list = choices(p, model, preset)
  for _, name in ipairs { "tp", "pp", "cp", "ep" } do
    if list[1][name] ~= (preset[name] or 1) then return list end
  end
  return list[1].copy * list[1].least_dp <= gpus and not p.dp and { list[1] } or list
end

---What the layout asks of the platform: GPUs, and its groups from the innermost. Other degrees keep the preset's number
---of GPUs where they can, so that layouts are compared on the same machine.
---@param p table the scenario's parameters
---@param model transformers.Model
---@param preset table
---@return table
function layouts.suggest(p, model, preset)
  local cut = choices(p, model, preset)[1]
  local unit = cut.copy * cut.least_dp
  local usual = (preset.tp or 1) * (preset.pp or 1) * (preset.cp or 1) * (preset.dp or 1)
  local gpus = p.dp and p.dp * cut.copy or math.ceil(usual / unit) * unit
  local nesting, factors = groups.segments(cut), {}
  for i, ranks in ipairs(nesting) do factors[i] = ranks // (nesting[i - 1] or 1) end
  return { gpus = (p.dp or gpus > 1) and gpus or nil, insist = p.dp ~= nil, segment = table.concat(factors, "x") }
end

local MOST_SPARE = 1 / 8 -- of the GPUs, before a preset's degrees give way

---The copies of the model that fit in `room` GPUs, and that the batch can be shared among; 0 if there are none.
local function copies(p, cut, room)
  local dp = p.dp or room // (cut.copy * cut.least_dp) * cut.least_dp
  while not p.dp and p.global_batch and dp > 0 and p.global_batch % (dp * (p.micro_batch or 1)) ~= 0 do
    dp = dp - cut.least_dp
  end
  return dp * cut.copy <= room and dp or 0
end

---How many of the GPUs at hand the job takes.
---@param p table the scenario's parameters
---@param model transformers.Model
---@param preset table
---@param room integer
---@return integer
function layouts.gpus_used(p, model, preset, room)
  local most = 0
  for _, cut in ipairs(choices_on(room, p, model, preset)) do
    local gpus = copies(p, cut, room) * cut.copy
    if gpus > 0 and room - gpus <= MOST_SPARE * room then return gpus end
    most = math.max(most, gpus)
  end
  return most > 0 and most or room
end

---Of the numbers up to the preset's, the greatest of those that leave the chunks most nearly equal.
local function virtual_stages(model, preset, pp)
  local best, least = 1, math.huge
  for stages = math.min(preset.virtual_stages or 1, model.layers // pp), 1, -1 do
    local padded = math.ceil(model.layers / (pp * stages)) * stages
    if padded < least then best, least = stages, padded end
  end
  return best
end

local function settle_batch(layout, p, model)
  if layout.pp == 1 then layout.virtual_stages = 1 end
  local round = layout.dp * layout.micro_batch
  local usual = round * (layout.virtual_stages > 1 and layout.pp or 1)
  layout.global_batch = p.global_batch or math.ceil((model.global_batch or 1) / usual) * usual
  if layout.global_batch % round ~= 0 then
    refuse("global_batch=%d must be a multiple of dp x micro_batch, which is %d", layout.global_batch, round)
  end
  layout.microbatches = layout.global_batch // round
  if layout.virtual_stages > 1 and layout.microbatches % layout.pp ~= 0 then
    if p.virtual_stages then
      refuse("with virtual_stages, the %d microbatches must be a multiple of pp=%d", layout.microbatches, layout.pp)
    end
    layout.virtual_stages = 1
  end
end

local function settle_stages(layout, p, model)
  local chunks, given = layout.pp * layout.virtual_stages, (p.first_layers or 0) + (p.last_layers or 0)
  local others = chunks - (p.first_layers and 1 or 0) - (p.last_layers and 1 or 0)
  if model.layers + 2 < chunks then
    refuse("pp x virtual_stages is %d, more than the %d layers, the embedding and the head", chunks, model.layers)
  elseif others < chunks and layout.pp == 1 then
    refuse("first_layers and last_layers need a pipeline; give pp=")
  elseif model.layers - given < chunks - 2 or others == 0 and given ~= model.layers then
    refuse("first_layers and last_layers leave %d layers for the other %d chunks", model.layers - given, others)
  end
  layout.first_layers, layout.last_layers = p.first_layers, p.last_layers
end

local function settle_sharding(layout, p, stack)
  local ranks, of_experts = layout.tp * layout.cp * layout.dp, layout.ep * layout.etp
  layout.zero, layout.prefetch = tonumber((p.sharding or stack.sharding):match("%d")) or 0, p.prefetch or 1
  if layout.zero == 0 and p.shards then refuse("shards= needs sharding=zero1, zero2 or zero3") end
  local shards = layout.zero == 0 and 1 or p.shards or ranks // layout.tp
  if ranks // layout.tp % shards ~= 0 then refuse("shards=%d must divide dp x cp", shards) end
  -- Experts are sharded among their copies in the same ranks.
  local span = layout.has_experts and layout.zero > 0 and shards * layout.tp or 1
  layout.sharers = { shared = shards, experts = span // divisors.gcd(span, of_experts) }
end

local function settle_experts(layout, p, domain)
  layout.expert_skew = p.expert_skew or 0
  local together = domain - domain % groups.segment(layout, domain)
  layout.expert_domains = layout.ep // divisors.gcd(layout.ep, math.max(1, together // layout.etp))
  if p.ep_overlap and layout.ep > 1 and layout.zero >= 2 then refuse("ep_overlap needs sharding=none or zero1") end
  layout.ep_overlap = p.ep_overlap == true and layout.ep > 1
end

local function settle_memory(layout, p, stack)
  layout.selective, layout.recomputed = p.recompute == "selective", p.recompute == "full" and 1 or 0
  layout.offloaded, layout.gradient_bytes = p.offload or 0, stack.gradients == "bf16" and 2 or 4
  if layout.offloaded > 0 and p.recompute == "full" then refuse("recompute=full leaves nothing to offload") end
  layout.may_recompute, layout.may_offload = p.recompute == "auto", p.recompute == "auto" and not p.offload
  layout.may_narrow_gradients = stack.gradients == "auto"
end

---Fills in all but the degrees.
---@param layout training.Cut with its dp
---@param p table the scenario's parameters
---@param setting training.Setting
---@return training.Layout
function layouts.complete(layout, p, setting)
  local model = setting.model
  layout.virtual_stages = p.virtual_stages or virtual_stages(model, setting.preset, layout.pp)
  layout.micro_batch, layout.precision, layout.balance = p.micro_batch or 1, p.precision, setting.stack.balance
  layout.fills_front = setting.stack.fills_front
  layout.seq_parallel, layout.has_experts = layout.tp > 1 and p.seq_parallel, model.experts > 1
  settle_batch(layout, p, model)
  settle_stages(layout, p, model)
  settle_sharding(layout, p, setting.stack)
  settle_experts(layout, p, setting.cluster.ranks_per_domain)
  settle_memory(layout, p, setting.stack)
  return layout
end

local function why_not(p, cut, gpus)
  local of_stage = gpus // cut.pp
  if gpus % cut.copy ~= 0 or p.dp and p.dp * cut.copy ~= gpus then
    return ("tp=%d x pp=%d x cp=%d%s does not make up the %d GPUs"):format(cut.tp, cut.pp, cut.cp,
      p.dp and " x dp=" .. p.dp or "", gpus)
  elseif of_stage % (cut.ep * cut.etp) ~= 0 then
    local slices = cut.etp > 1 and " x etp=" .. cut.etp or ""
    return ("ep=%d%s must divide the %d GPUs of a stage"):format(cut.ep, slices, of_stage)
  end
  return ("shards=%d must divide dp x cp, which is %d"):format(p.shards or 1, of_stage // cut.tp)
end

---The first choice of degrees that makes up the GPUs; and if the preset's own had to give way, why.
---@param p table the scenario's parameters
---@param setting training.Setting
---@return training.Layout
---@return string?
function layouts.settle(p, setting)
  local gpus = setting.cluster.ranks
  local list = choices_on(gpus, p, setting.model, setting.preset)
  local reason = why_not(p, list[1], gpus)
  for n, cut in ipairs(list) do
    cut.dp = gpus // cut.copy
    if gpus % (cut.copy * cut.least_dp) == 0 and (p.dp or cut.dp) == cut.dp then
      return layouts.complete(cut, p, setting), n > 1 and reason or nil
    end
  end
  error(reason .. "; change those or gpus=, or let `rackcast search` choose", 0)
end

return layouts
