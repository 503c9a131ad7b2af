-- One rank's part in a training step. The host queues everything; the streams and their events keep the order.
local memory = require "training_memory"
local pipeline = require "training_pipeline"
local program = require "training_program"
local sync = require "training_sync"

local Step = {}
Step.__index = Step

local FORWARD = { name = "forward", step = 1, tag = { tag = 1 }, copy = "d2h" }
local BACKWARD = { name = "backward", step = -1, tag = { tag = 2 }, copy = "h2d", backward = true }

---A stage's chunks, from 0, each whole and in buckets. A bucket of gradients or weights is one block's.
local function prepare_stage(job, stage)
  local chunks = {}
  for chunk = 0, job.layout.virtual_stages - 1 do
    local list, buckets = job.stages[stage][chunk], {}
    for i, block in ipairs(list) do buckets[i] = job:compiled({ block }, true) end
    local whole = job:compiled(list, job.by_layer)
    chunks[chunk] = { buckets = buckets, whole = whole, pieces = job.by_layer and buckets or { whole },
      offloaded = memory.offloaded(job, whole) }
  end
  chunks.memory, chunks.weights = memory.of_stage(job, stage)
  return chunks
end

local function new(rank, job)
  local mesh, pp = job.mesh, job.layout.pp
  local stage, position = mesh:place(rank.id)
  local self = setmetatable({ rank = rank, job = job, layout = job.layout, stage = stage, fetched = {},
    chunks = job:recall("stage " .. stage, prepare_stage, job, stage), boundary = job:boundary(),
    gpu = rank:stream(), side = rank:stream(), syncs = rank:stream(), copies = rank:stream(),
    outboxes = { [1] = rank:stream(), [-1] = rank:stream() },
    neighbours = { [1] = mesh:id((stage + 1) % pp, position), [-1] = mesh:id((stage - 1) % pp, position) },
    pipeline = rank.world:split(pp, mesh.run) }, Step)
  self.groups = setmetatable({}, { __index = function(known, name)
    known[name] = mesh:group(rank.world, rank.id, name):duplicate(name)
    return known[name]
  end })
  return self
end

---The request for the last of them, or nil if there are none.
function Step:queue(stream, calls, share)
  local last
  for _, call in ipairs(calls) do
    last = stream[call.op](stream, self.groups[call.group], call.size * (share or 1), call.options)
  end
  return last
end

function Step:await(request, phase)
  if not request then return end
  self.gpu:phase(phase)
  self.gpu:after(request)
end

---Kernels and collectives side by side, until both have ended. Either may be missing.
function Step:run_beside(kernels, calls)
  local gpu, traffic = self.gpu, nil
  if calls and not kernels then
    gpu:phase(calls.phase)
    return self:queue(gpu, calls)
  elseif calls then
    self.side:after(gpu:event())
    traffic = self:queue(self.side, calls)
  end
  if not kernels then return end
  gpu:phase("compute")
  gpu:kernels(kernels)
  self:await(traffic, calls and calls.phase)
end

function Step:run_own_traffic(compiled)
  for _, pair in ipairs(compiled.overlapped) do self:run_beside(pair.kernels, pair.calls) end
  for _, calls in ipairs(compiled.exposed) do self:run_beside(nil, calls) end
end

function Step:run_program(compiled)
  self:run_beside(compiled.kernels)
  self:run_own_traffic(compiled)
  if not compiled.experts then return end
  self:run_beside(nil, compiled.dispatch)
  self:run_beside(compiled.experts)
  self:run_beside(nil, compiled.combine)
end

function Step:run_programs(forward, backward)
  self:run_own_traffic(forward)
  for _, pair in ipairs(program.interleave(forward, backward)) do self:run_beside(pair.kernels, pair.calls) end
  self:run_own_traffic(backward)
end

---Starts data parallelism's collectives once the GPU has come so far.
function Step:sync(calls, share)
  if not calls[1] or share == 0 then return nil end
  local rate = self.layout.zero == 3 and self.job.stack.shard_rate
  for _, call in ipairs(rate and calls or {}) do self.rank:sleep(call.size / rate) end
  self.syncs:after(self.gpu:event())
  return self:queue(self.syncs, calls, share)
end

---ZeRO 2 and 3 keep no whole gradients, and so sum each microbatch's. The others sum the last one's, with all before.
function Step:reduces(pass)
  return self.job.mesh.has_copies and pass.way.backward and (pass.is_last or self.layout.zero >= 2)
end

function Step:reduce(pass, piece)
  if not self:reduces(pass) then return end
  self:sync(sync.reduce(self.job, piece, pass.is_last), self.layout.zero >= 2 and 1 or self.job.stack.dp_overlap)
end

---ZeRO 3 gathers each block's weights for each pass, while the `prefetch` blocks before it run.
function Step:run_sharded(pass)
  local pieces, ahead, gathered = pass.chunk.buckets, self.layout.prefetch, {}
  local function nth(n) return pieces[pass.way.backward and #pieces + 1 - n or n] end
  for n = 1 - ahead, #pieces do
    if n + ahead <= #pieces then gathered[n + ahead] = self:sync(sync.gather(self.job, nth(n + ahead))) end
    if n >= 1 then
      self:await(gathered[n], "data")
      self:run_program(nth(n)[pass.way.name])
      self:reduce(pass, nth(n))
    end
  end
end

function Step:run_chunk(pass)
  if self.job.mesh.has_copies and self.layout.zero == 3 then return self:run_sharded(pass) end
  local pieces = (pass.fetched or self:reduces(pass)) and pass.chunk.buckets or pass.chunk.pieces
  for n = 1, #pieces do
    local i = pass.way.backward and #pieces + 1 - n or n
    self:await(pass.fetched and pass.fetched[i], "data")
    self:run_program(pieces[i][pass.way.name])
    self:reduce(pass, pieces[i])
  end
end

---Waits for the input of a stage's nth pass one way, and starts its copy to or from the host.
function Step:begin_pass(n, way)
  local layout = self.layout
  local index, microbatch = pipeline.pass(layout, n, way.backward)
  local pass = { way = way, chunk = self.chunks[index], place = index * layout.pp + self.stage,
    is_last = microbatch == layout.microbatches - 1,
    fetched = not way.backward and microbatch == 0 and self.fetched[index] }
  if self:has_place(pass.place - way.step) then
    self:await(self.rank:iawait_put(self.neighbours[-way.step], way.tag), "pipeline")
  end
  if pass.chunk.offloaded > 0 then
    self.copies:after(self.gpu:event())
    pass.copied = self.copies:copy(way.copy, pass.chunk.offloaded)
  end
  return pass
end

function Step:has_place(place) return place >= 0 and place < self.layout.pp * self.layout.virtual_stages end

function Step:end_pass(pass)
  local way = pass.way
  if self:has_place(pass.place + way.step) then
    local outbox = self.outboxes[way.step]
    outbox:after(self.gpu:event())
    outbox:put(self.neighbours[way.step], self.boundary, way.tag)
  end
  self:await(pass.copied, "offload")
end

function Step:run_pass(n, way)
  local pass = self:begin_pass(n, way)
  self:run_chunk(pass)
  self:end_pass(pass)
end

function Step:run_passes_together(n_forward, n_backward)
  local forward, backward = self:begin_pass(n_forward, FORWARD), self:begin_pass(n_backward, BACKWARD)
  for _, request in pairs(forward.fetched or {}) do self:await(request, "data") end
  self:run_programs(forward.chunk.whole.forward, backward.chunk.whole.backward)
  self:reduce(backward, backward.chunk.whole)
  self:end_pass(forward)
  self:end_pass(backward)
end

---With ZeRO 1 and 2, the weights that the last step updated, each bucket behind the forward pass of those before it.
function Step:gather_weights()
  local job, overlap = self.job, self.job.stack.dp_overlap
  self:await(self:sync(sync.gather(job, self.chunks), 1 - overlap), "data")
  for chunk = 0, overlap > 0 and self.layout.virtual_stages - 1 or -1 do
    self.fetched[chunk] = {}
    for i, piece in ipairs(self.chunks[chunk].buckets) do
      self.fetched[chunk][i] = self:sync(sync.gather(job, piece), overlap)
    end
  end
end

function Step:update()
  local job, layout, gpu = self.job, self.layout, self.gpu
  if layout.zero < 2 then self:sync(sync.reduce(job, self.chunks, true), 1 - job.stack.dp_overlap) end
  if job.mesh.has_copies then self:await(self.syncs:event(), "data") end
  if layout.pp > 1 then
    gpu:phase("pipeline")
    if job.model.tied and (self.stage == 0 or self.stage == layout.pp - 1) then
      gpu:all_reduce(self.pipeline:pick { 0, layout.pp - 1 },
        job.stack.reduced_bytes * job:passes(job.blocks[1]).weights.shared)
    end
    gpu:all_reduce(self.pipeline, 4) -- the gradient's norm
  end
  gpu:phase("optimizer")
  gpu:kernel(job:update(self.chunks.weights))
end

local step = {}

---@param rank Rank
---@param job training.Job
---@param steps integer
function step.run(rank, job, steps)
  local self, layout = new(rank, job), job.layout
  for purpose, size in pairs(self.chunks.memory) do rank:allocate(size, purpose) end
  for _ = 1, steps do
    if job.mesh.has_copies and (layout.zero == 1 or layout.zero == 2) then self:gather_weights() end
    for forward, backward in pipeline.turns(layout, self.stage) do
      if forward and backward then
        self:run_passes_together(forward, backward)
      else
        self:run_pass(forward or backward, forward and FORWARD or BACKWARD)
      end
    end
    self:update()
    rank:synchronize()
  end
end

return step
