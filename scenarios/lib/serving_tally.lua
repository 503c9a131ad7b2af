-- What the engines of a pool have spent their time on, while the load was at its full height.
local inference = require "inference_kernels"

local tallies = {}

---@class serving.Times seconds that some steps took
---@field whole number
---@field gpu number from the first kernel to the last collective
---@field computing number? in the kernels; not known in a pipeline
---@field prompts number beyond what their decodes would have taken alone

---@class serving.Tally in seconds, summed over the engines
---@field engines integer
---@field busy number
---@field causes table<string, number> that time, by what it went on
---@field prompts number of that, on prompts
---@field full number for which the cache kept a request waiting
---@field batch_limited number for which max_batch did
---@field waits table<"front_end"|"prefill"|"transfer", number> of all requests together
---@field batch number the running requests, times the time
---@field cache number the share of the cache in use, times the time
---@field peak_cache number a share
---@field preemptions integer
local Tally = {}
Tally.__index = Tally

---@return serving.Tally
function tallies.new()
  return setmetatable({ engines = 0, busy = 0, prompts = 0, full = 0, batch_limited = 0, batch = 0, cache = 0,
    peak_cache = 0, preemptions = 0, waits = { front_end = 0, prefill = 0, transfer = 0 },
    causes = { weights = 0, cache = 0, arithmetic = 0, overhead = 0, network = 0, host = 0 } }, Tally)
end

---A slow GPU stretches all its kernels alike. In a pipeline the time on the GPUs also holds the wait for a stage that
---is busy with another batch, so its collectives count as on an idle network.
---@param step serving.Step
---@param count integer
---@param times serving.Times
function Tally:add_steps(step, count, times)
  local causes, layers, head, transfers = self.causes, step.layers, step.head, step.transfers
  local steps = times.computing and times.computing / (step.gpu_time - transfers.network) or count
  causes.weights = causes.weights + steps * (layers.weights + head.weights)
  causes.cache = causes.cache + steps * layers.cache
  causes.arithmetic = causes.arithmetic + steps * (layers.arithmetic + head.arithmetic)
  causes.overhead = causes.overhead + steps * (layers.overhead + head.overhead)
  causes.network = causes.network + (not times.computing and count * (transfers.network + transfers.waiting)
    or times.gpu - steps * (inference.seconds(layers) + inference.seconds(head)))
  causes.host, self.prompts = causes.host + times.whole - times.gpu, self.prompts + times.prompts
end

---@param batch serving.Batch
---@param seconds number for which it has been as it is
function Tally:add_batch(batch, seconds)
  local cache_use = batch:cache_use()
  self.busy, self.batch = self.busy + seconds, self.batch + seconds * batch.running
  self.cache, self.peak_cache = self.cache + seconds * cache_use, math.max(self.peak_cache, cache_use)
  if batch:waiting() == 0 then return end
  if batch.is_full then self.full = self.full + seconds end
  if batch.running >= #batch.seats * batch.max_batch then self.batch_limited = self.batch_limited + seconds end
end

return tallies
