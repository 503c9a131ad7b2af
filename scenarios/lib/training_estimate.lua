-- A step's time on an idle network, from the sums of its passes and the pipeline's schedule. It serves to choose the
-- layouts that are worth simulating, and to say how much of a step is recomputation.
local pipeline = require "training_pipeline"
local program = require "training_program"
local sync = require "training_sync"

local estimate = {}

local PARTS = { "own", "kernels", "experts", "dispatch", "combine", "host" } -- of a pass, each a time
local KEEPING_ALL = { selective = false, recomputed = 0 }
local FOLLOWED_ROUNDS = 4 -- of pp microbatches; further ones take as long as the last

local function time_of_calls(job, calls)
  local sum = 0
  for _, call in ipairs(calls or {}) do
    sum = sum + job:traffic_time(call) * (call.options and call.options.count or 1)
  end
  return sum
end

---`own` is the traffic that is not the experts' all-to-alls, with the kernels beside it.
local function parts_of(job, block, way, economy)
  local compiled, own = program.compile(job, job:piece { block }, way, economy), 0
  for _, pair in ipairs(compiled.overlapped) do
    own = own + math.max(pair.kernels:time(), time_of_calls(job, pair.calls))
  end
  for _, calls in ipairs(compiled.exposed) do own = own + time_of_calls(job, calls) end
  return { own = own, kernels = compiled.kernels:time(), experts = compiled.experts and compiled.experts:time() or 0,
    dispatch = time_of_calls(job, compiled.dispatch), combine = time_of_calls(job, compiled.combine),
    host = select(2, program.kernel_time(compiled)) }
end

---Adds a block's pass. Its parts are linear in the share that is recomputed, so only all and none are compiled.
local function add_block(sum, job, entry, way, economy)
  for all = 0, 1 do
    local share = entry.times * (all == 1 and economy.recomputed or 1 - economy.recomputed)
    local key = ("%s %s %s %d "):format(way, job.layout.ep_overlap, economy.selective, all) .. job:key_of(entry.block)
    local parts = share > 0 and job:recall(key, parts_of, job, entry.block, way,
      { selective = economy.selective, recomputed = all })
    for _, part in ipairs(parts and PARTS or {}) do sum[part] = (sum[part] or 0) + share * parts[part] end
  end
end

local function passes_of(job, piece, economy)
  local passes = { forward = {}, backward = {} }
  for _, entry in ipairs(piece.counts) do
    add_block(passes.forward, job, entry, "forward", economy)
    add_block(passes.backward, job, entry, "backward", economy)
  end
  return passes
end

local function time_alone(pass) return pass.own + pass.kernels + pass.experts + pass.dispatch + pass.combine end

local function time_together(forward, backward)
  local sum = forward.own + backward.own
  for _, pair in ipairs(program.interleave(forward, backward)) do sum = sum + math.max(pair.kernels, pair.calls) end
  return sum
end

---Of both passes, in a pipeline that is full.
local function steady_time(job, passes)
  local forward, backward = passes.forward, passes.backward
  return math.max(forward.host + backward.host,
    job.layout.ep_overlap and time_together(forward, backward) or time_alone(forward) + time_alone(backward))
end

local function model_time(job, economy) return steady_time(job, passes_of(job, job:whole(), economy)) end

---A block's passes for one microbatch, with nothing recomputed.
---@param job training.Job
---@param block blocks.Block
---@return number
function estimate.of_block(job, block) return steady_time(job, passes_of(job, job:piece { block }, KEEPING_ALL)) end

---The share of the passes' time that goes to recomputation.
---@param job training.Job
---@return number
function estimate.recomputation(job)
  if not job.layout.selective and job.layout.recomputed == 0 then return 0 end
  return 1 - model_time(job, KEEPING_ALL) / model_time(job, job.layout)
end

---The least that the step can take: with even stages, and no traffic of data parallelism.
---@param job training.Job
---@return number
function estimate.least(job)
  local layout = job.layout
  local each = job:recall(("least %s %s"):format(job.key, layout.ep_overlap), model_time, job, layout)
  return (layout.microbatches + (layout.pp - 1) / layout.virtual_stages) * each / layout.pp
end

---When the last pass ends, if each starts once its stage is free and its input has been made.
local function follow_schedule(job, chunks, microbatches)
  local layout = setmetatable({ microbatches = microbatches }, { __index = job.layout })
  local pp, places = layout.pp, layout.pp * layout.virtual_stages
  local ends, stages, last = {}, {}, 0
  for stage = 0, pp - 1 do stages[stage] = { turns = pipeline.turns(layout, stage), clock = 0 } end
  -- A microbatch's passes are numbered forward through the places and then back.
  local function locate(stage, n, backward)
    if not n then return nil end
    local chunk, microbatch = pipeline.pass(layout, n, backward)
    local place = chunk * pp + stage
    return 2 * places * microbatch + (backward and 2 * places - 1 - place or place),
      chunks[place][backward and "backward" or "forward"]
  end
  local function ready(id) return (not id or id % (2 * places) == 0) and 0 or ends[id - 1] end
  local function advance(stage, state)
    if not state.waits then state.waits, state.forward, state.backward = true, state.turns() end
    local forth, forward = locate(stage, state.forward, false)
    local back, backward = locate(stage, state.backward, true)
    if not (forth or back) or not ready(forth) or not ready(back) then return false end
    state.clock = math.max(state.clock, ready(forth), ready(back))
      + (forward and backward and time_together(forward, backward) or time_alone(forward or backward))
    ends[forth or back], ends[back or forth], state.waits = state.clock, state.clock, false
    last = math.max(last, state.clock)
    return true
  end
  repeat
    local moved = false
    for stage = 0, pp - 1 do
      while advance(stage, stages[stage]) do moved = true end
    end
  until not moved
  return last
end

---What data parallelism's traffic adds to a stage's passes, which take `each` for a microbatch.
local function exposed_sync(job, piece, each)
  local layout, repeated, once, largest = job.layout, 0, 0, 0
  for _, entry in ipairs(piece.counts) do
    local passes = job:passes(entry.block)
    local gather = time_of_calls(job, sync.gather(job, passes))
    local reduce = time_of_calls(job, sync.reduce(job, passes, true))
    local scatter = layout.zero >= 2 and time_of_calls(job, sync.reduce(job, passes, false)) or 0
    repeated = repeated + entry.times * ((layout.zero == 3 and 2 * gather or 0) + scatter)
    once = once + entry.times * ((layout.zero < 3 and gather or 0) + reduce - scatter)
    largest = math.max(largest, gather + reduce)
  end
  local hidden = job.stack.dp_overlap * math.min(once, each)
  return layout.microbatches * math.max(0, repeated - each) + math.max(once - hidden, largest)
end

local function stage_piece(job, stage)
  local list = {}
  for chunk = 0, job.layout.virtual_stages - 1 do
    table.move(job.stages[stage][chunk], 1, #job.stages[stage][chunk], #list + 1, list)
  end
  return job:piece(list)
end

---Quickly, and rather too low: the slowest stage sets the pace, and the others only fill and drain the pipeline.
---@param job training.Job
---@return number
---@return number of that, data parallelism's
function estimate.rough(job)
  local layout, slowest, sum, added = job.layout, 0, 0, 0
  for stage = 0, layout.pp - 1 do
    local piece = stage_piece(job, stage)
    local each = steady_time(job, passes_of(job, piece, layout))
    slowest, sum = math.max(slowest, each), sum + each
    if stage == 0 or stage == layout.pp - 1 then added = math.max(added, exposed_sync(job, piece, each)) end
  end
  return layout.microbatches * slowest + (sum - slowest) / layout.virtual_stages + added, added
end

---@param job training.Job
---@return number
function estimate.step(job)
  local layout, chunks = job.layout, {}
  for place = 0, layout.pp * layout.virtual_stages - 1 do
    chunks[place] = passes_of(job, job:piece(job.stages[place % layout.pp][place // layout.pp]), layout)
  end
  local followed = math.min(layout.microbatches, FOLLOWED_ROUNDS * layout.pp)
  local time = follow_schedule(job, chunks, followed)
  if followed < layout.microbatches then
    local round = time - follow_schedule(job, chunks, followed - layout.pp)
    time = time + round * (layout.microbatches - followed) / layout.pp
  end
  local rough, added = estimate.rough(job)
  return math.max(rough, time + added)
end

return estimate
