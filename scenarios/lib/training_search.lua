-- The layouts of a training job that are worth simulating: all that suit the model and the GPUs are estimated, the
-- most promising first, and the best few are kept.
local estimate = require "training_estimate"
local groups = require "training_groups"
local jobs = require "training_job"
local layouts = require "training_layout"
local memory = require "training_memory"
local transformers = require "transformers"

local search = {}

local FINALISTS, ALIKE_FINALISTS = 12, 2 -- in all, and with the same degrees
local MOST_WEIGHED, MOST_FOLLOWED = 600, 100 -- that get the rough estimate, and the full one
local WITHIN = 1.15 -- of the best estimate, for a layout to be a finalist
local RUNNERS_UP = 5 -- that are kept even beyond that
local MOST = { tp = 16, cp = 64, pp = 64, virtual_stages = 8, micro_batch = 16 }
local LEAST_CONTEXT = 2048 -- tokens that context parallelism leaves a rank
local MOST_PASS_TOKENS = 2 ^ 16
local BATCH_LEEWAY = 1 / 8 -- by which a batch that the user did not give may change, to suit a layout
local LEAST_USED = 3 / 4 -- of the GPUs, where the job need not take all

local function list_of(given, most, suits)
  if given ~= nil then return { given } end
  local list = {}
  for value = 1, most do list[#list + 1] = suits(value) and value or nil end
  return list
end

local function is_power_of_two(n) return n & (n - 1) == 0 end
local function any() return true end

---Calls `visit` with each combination of the lists' values, by the lists' names.
local function combine(lists, visit)
  local names, choice = {}, {}
  for name in pairs(lists) do names[#names + 1] = name end
  local function from(n)
    if n > #names then return visit(choice) end
    for _, value in ipairs(lists[names[n]]) do
      choice[names[n]] = value
      from(n + 1)
    end
  end
  from(1)
end

local Search = {}
Search.__index = Search

---The GPUs that are left when groups are kept inside NVLink domains.
function Search:usable(cut)
  local domain = self.setting.cluster.ranks_per_domain
  local segment = groups.segment(cut, domain)
  return self.room // domain * (domain - domain % segment) + self.room % domain // segment * segment
end

---The most copies of the model that can share about the wanted batch, in whole rounds of microbatches; and that batch.
function Search:share_batch(cut, round)
  local p, gpus = self.p, self.room and self:usable(cut) or self.setting.cluster.ranks
  local fewest = (self.room and LEAST_USED * self.room or gpus) / cut.copy
  for dp = p.dp or gpus // (cut.copy * cut.least_dp) * cut.least_dp, p.dp or math.max(1, fewest), -cut.least_dp do
    local batch = math.max(1, math.floor(self.batch / (dp * round) + 0.5)) * dp * round
    local is_near = math.abs(batch - self.batch) <= (p.global_batch and 0 or BATCH_LEEWAY * self.batch)
    if is_near and dp % cut.least_dp == 0 and dp * cut.copy <= gpus and dp >= fewest then return dp, batch end
  end
end

function Search:add(degrees, words)
  local p, setting = self.p, self.setting
  local cut = layouts.cut(p, setting.model, { tp = degrees.tp, cp = degrees.cp, pp = degrees.pp, ep = degrees.ep })
  local dp, batch = self:share_batch(cut, words.micro_batch * (words.virtual_stages > 1 and cut.pp or 1))
  if not dp or words.shards and words.shards >= dp * cut.cp then return end
  local offer = { tp = cut.tp, cp = cut.cp, pp = cut.pp, ep = setting.model.experts > 1 and cut.ep or nil,
    dp = self.room and dp or nil, global_batch = batch }
  for name, value in pairs(words) do offer[name] = value end
  local given = setmetatable({}, { __index = function(_, name)
    if offer[name] == nil then return p[name] end
    return offer[name]
  end })
  cut.dp = dp
  local suits, layout = pcall(layouts.complete, cut, given, setting)
  if not suits then return end
  local job = jobs.new(setting.cluster, setting.model, layout, setting.stack, self.known)
  self.candidates[#self.candidates + 1] = { offer = offer, job = job, time = estimate.least(job) / batch }
end

---Weights are sharded only without a pipeline, which would gather them for each of many microbatches.
function Search:add_schedules(degrees)
  local p, model, stack = self.p, self.setting.model, self.setting.stack
  local pp, tokens = degrees.pp, model.seq // degrees.cp
  local may_batch = degrees.cp == 1 or p.cp -- or else half of each would do the same with less traffic
  combine({
    micro_batch = list_of(p.micro_batch, MOST.micro_batch,
      function(n) return n == 1 or may_batch and is_power_of_two(n) and n * tokens <= MOST_PASS_TOKENS end),
    virtual_stages = list_of(p.virtual_stages, pp > 1 and MOST.virtual_stages or 1,
      function(n) return n * pp <= model.layers + 2 end),
    sharding = (p.sharding or pp > 1) and { stack.sharding } or stack.shardings,
    ep_overlap = p.ep_overlap == nil and degrees.ep > 1 and { false, true } or nil,
  }, function(words)
    self:add(degrees, words)
    local in_domain = self.setting.cluster.ranks_per_domain // degrees.tp
    if words.sharding ~= "zero3" or p.shards then return end
    for _, shards in ipairs { in_domain, 8 * in_domain } do
      words.shards = 1 << math.floor(math.log(math.max(1, shards), 2))
      self:add(degrees, words)
    end
    words.shards = nil
  end)
end

function Search:add_all()
  local p, model, cluster = self.p, self.setting.model, self.setting.cluster
  local gpus = self.room or cluster.ranks
  combine({
    tp = list_of(p.tp, math.min(MOST.tp, math.max(8, cluster.ranks_per_domain)), any),
    cp = list_of(p.cp, MOST.cp, function(n) return n == 1 or model.seq >= n * LEAST_CONTEXT end),
    pp = list_of(p.pp, MOST.pp, function(n) return n > 1 or (p.virtual_stages or 1) == 1 end),
    ep = list_of(p.ep, model.experts, function(n) return model.experts % n == 0 end),
  }, function(degrees)
    local cut = layouts.cut(p, model, { tp = degrees.tp, cp = degrees.cp, pp = degrees.pp, ep = degrees.ep })
    local unit = cut and cut.copy * cut.least_dp
    if cut and unit <= gpus and (self.room or gpus % unit == 0) then self:add_schedules(degrees) end
  end)
end

---Gives the candidates a better estimate of their time for a sequence, the most promising first, while they could still
---be finalists. Returns those that have one, the fastest first.
local function refine(candidates, most, better_estimate)
  local function is_faster(a, b) return a.time < b.time end
  table.sort(candidates, is_faster)
  local kept, best = {}, math.huge
  for _, candidate in ipairs(candidates) do
    if #kept == most or #kept >= FINALISTS * ALIKE_FINALISTS and candidate.time > WITHIN * best then break end
    local time = better_estimate(candidate.job)
    if time then
      candidate.time = time / candidate.job.layout.global_batch
      kept[#kept + 1], best = candidate, math.min(best, candidate.time)
    end
  end
  table.sort(kept, is_faster)
  return kept
end

local function rough_if_it_fits(job)
  return memory.could_fit(job) and memory.is_comfortable(job, memory.economize(job)) and estimate.rough(job)
end

---@param p table the scenario's parameters; those that are given are kept
---@param setting training.Setting
---@param room integer? the GPUs at hand, if the job need not take just those of the cluster's ranks
---@return table[] the parameters of each finalist; none if no layout suits the GPUs and the batch
function search.finalists(p, setting, room)
  local model = setting.model
  local self = setmetatable({ p = p, setting = setting, room = room, known = {}, candidates = {},
    batch = p.global_batch or model.global_batch or transformers.usual_batch(model) }, Search)
  self:add_all()
  local ranked = refine(refine(self.candidates, MOST_WEIGHED, rough_if_it_fits), MOST_FOLLOWED, estimate.step)
  if self.candidates[1] and not ranked[1] then
    setting.cluster:cannot_run(("out of GPU memory: none of the %d layouts on %d GPUs fits. %s"):format(
      #self.candidates, room or setting.cluster.ranks, memory.least_gpus_text(self.candidates[1].job)))
  end
  local finalists, alike = {}, {}
  for _, candidate in ipairs(ranked) do
    if #finalists == FINALISTS or #finalists > RUNNERS_UP and candidate.time > WITHIN * ranked[1].time then break end
    local offer = candidate.offer
    local key = ("%d %d %d %s"):format(offer.tp, offer.cp, offer.pp, offer.ep)
    alike[key] = (alike[key] or 0) + 1
    if alike[key] <= ALIKE_FINALISTS then finalists[#finalists + 1] = offer end
  end
  return finalists
end

return search
