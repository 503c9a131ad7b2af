-- Which blocks each pipeline stage has, and the order of its passes: 1F1B, interleaved where a stage has several
-- chunks (arXiv:2104.04473). Stages, chunks, passes and microbatches count from 0.
local pipeline = {}

local EMBEDDING_LOAD = 0.01 -- in layers: little, but enough for its chunk to be spared next after the head's

---Gives each layer to the chunk that has least to do, and among those to the stage that has. Of equals the last gets
---it, which has the fewest microbatches in flight, unless the stack fills the pipeline from its front.
local function deal(counts, loads, layers, layout)
  local of_stage, pp = {}, layout.pp
  local first, last, step = #loads, 0, -1
  if layout.fills_front then first, last, step = 0, #loads, 1 end
  for place = 0, #loads do of_stage[place % pp] = (of_stage[place % pp] or 0) + loads[place] end
  for _ = 1, layers do
    local least = first
    for place = first, last, step do
      local breaks_tie = loads[place] == loads[least] and of_stage[place % pp] < of_stage[least % pp]
      if loads[place] < loads[least] or breaks_tie then least = place end
    end
    counts[least], loads[least], of_stage[least % pp] = counts[least] + 1, loads[least] + 1, of_stage[least % pp] + 1
  end
end

---The layers in each chunk of the whole pipeline, from 0.
local function layer_counts(layers, layout, head_load)
  local last, counts, loads = layout.pp * layout.virtual_stages - 1, {}, {}
  local each = pipeline.is_even(layers, layout) and layers // (last + 1)
  for place = 0, last do counts[place] = each or place > 0 and place < last and 1 or 0 end
  if each then return counts end
  table.move(counts, 0, last, 0, loads)
  loads[0], loads[last] = layout.fills_front and 0 or EMBEDDING_LOAD, head_load
  local left = layers - (last - 1)
  for place, given in pairs { [0] = layout.first_layers, [last] = layout.last_layers } do
    counts[place], loads[place], left = given, math.huge, left - given
  end
  deal(counts, loads, left, layout)
  return counts
end

---Whether all chunks get as many layers.
---@param layers integer
---@param layout training.Layout
---@return boolean
function pipeline.is_even(layers, layout)
  local is_free = not (layout.balance or layout.first_layers or layout.last_layers)
  return layout.pp == 1 or is_free and layers % (layout.pp * layout.virtual_stages) == 0
end

---@param list blocks.Block[] the model's
---@param layout training.Layout
---@param head_load number in layers
---@return blocks.Block[][][] by stage and chunk
function pipeline.cut(list, layout, head_load)
  local counts, stages, first = layer_counts(#list - 2, layout, head_load), {}, 1
  for place = 0, #counts do
    local last = first - 1 + counts[place] + (place == 0 and 1 or 0) + (place == #counts and 1 or 0)
    stages[place % layout.pp] = stages[place % layout.pp] or {}
    stages[place % layout.pp][place // layout.pp] = table.move(list, first, last, 1, {})
    first = last + 1
  end
  return stages
end

---Forward passes that a stage runs before it begins to alternate. To run a backward pass beside a forward one, it must
---be another microbatch's, which takes one more.
---@param layout training.Layout
---@param stage integer
---@return integer
local function warm_up(layout, stage)
  local later, chunks = layout.pp - stage - 1, layout.virtual_stages
  local passes = (chunks > 1 or layout.ep_overlap) and 2 * later + (chunks - 1) * layout.pp or later
  return math.min(passes + (layout.ep_overlap and 1 or 0), layout.microbatches * chunks)
end

---An iterator over what a stage runs, in order: the number of a forward pass, of a backward one, or of both.
---@param layout training.Layout
---@param stage integer
---@return fun(): (integer|false|nil), (integer|false|nil)
function pipeline.turns(layout, stage)
  local passes, ahead = layout.microbatches * layout.virtual_stages, warm_up(layout, stage)
  local forward, backward, together = 0, 0, layout.ep_overlap
  return function()
    local goes_forth = forward < passes and forward - backward <= ahead
    local goes_back = backward < passes and (not goes_forth or together and forward - backward == ahead)
    if not (goes_forth or goes_back) then return nil end
    forward, backward = forward + (goes_forth and 1 or 0), backward + (goes_back and 1 or 0)
    return goes_forth and forward - 1, goes_back and backward - 1
  end
end

---The microbatches of a chunk whose activations a stage holds when it holds most.
---@param layout training.Layout
---@param stage integer
---@param chunk integer
---@return integer
function pipeline.in_flight(layout, stage, chunk)
  local pp, round = layout.pp, layout.pp * layout.virtual_stages
  local passes = math.min(warm_up(layout, stage) + 1, layout.microbatches * layout.virtual_stages)
  return passes // round * pp + math.max(0, math.min(pp, passes % round - chunk * pp))
end

---The chunk and microbatch of a stage's nth pass in one direction.
---@param layout training.Layout
---@param n integer
---@param backward boolean
---@return integer chunk
---@return integer microbatch
function pipeline.pass(layout, n, backward)
  local chunks = layout.virtual_stages
  local chunk = n // layout.pp % chunks
  return backward and chunks - 1 - chunk or chunk, n // (layout.pp * chunks) * layout.pp + n % layout.pp
end

return pipeline
