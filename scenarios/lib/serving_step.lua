-- What one step of a worker takes: its kernels, its collectives and its host's work.
local inference = require "inference_kernels"
local kernels = require "kernels"
local serving_kernels = require "serving_kernels"
local shards = require "serving_shard"
local traffic = require "serving_traffic"

local steps = {}

---@class serving.Step
---@field layers inference.Cost of all stages
---@field head inference.Cost
---@field transfers serving.Transfers
---@field tokens number that pass from stage to stage on each attention rank
---@field gpu_time number of all stages, on an idle network
---@field host_before number seconds on the host before the GPU can start
---@field host_beside number seconds on the host while it runs
---@field time number all in all

---@class serving.Costs
---@field stack serving.Stack
---@field shard serving.Shard
---@field kernels serving.Kernels
---@field traffic serving.Traffic
local Costs = {}
Costs.__index = Costs

---Graphs are recorded for batches of 1, 2, 4 and each multiple of 8, and the next larger one is replayed.
local function padded(batch) return batch <= 2 and batch or batch <= 4 and 4 or math.ceil(batch / 8) * 8 end

---Rounds to 32 numbers an octave, since each size of a collective has to be planned.
local function coarse(tokens)
  if tokens <= 64 then return tokens end
  local spacing = 2 ^ (math.floor(math.log(tokens, 2)) - 5)
  return math.floor(tokens / spacing + 0.5) * spacing
end

---@return serving.Work
function steps.no_work()
  return { tokens = 0, all_tokens = 0, decodes = 0, context = 0, sampled = 0, scores = 0, window_scores = 0, reach = 0 }
end

---The scores of one head for the tokens of a prompt from `first` up to `last`.
---@param first number
---@param last number
---@param window number?
---@return number
function steps.scores(first, last, window)
  return last * kernels.scores_per_query(last, window)
    - (first > 0 and first * kernels.scores_per_query(first, window) or 0)
end

---A step with a prompt has no graph, so the host launches each of its kernels.
---@param work serving.Work
---@return serving.Step
function Costs:of(work)
  local stack = self.stack
  local has_graph = stack.cuda_graphs and work.reach == 0
  local tokens = has_graph and padded(work.tokens) or work.tokens
  local layers, head = self.kernels:step(work, tokens)
  local sent = coarse(tokens)
  local transfers = self.traffic:step(sent, self.shard.pool.ep < self.shard.pool.width and coarse(work.all_tokens) or 0)
  local gpu_time = inference.seconds(layers) + inference.seconds(head) + transfers.network + transfers.waiting
  local scheduling = stack.schedule_time + stack.token_time * work.sampled
  local launching = has_graph and 0 or stack.launch_time * (layers.kernels + head.kernels)
  local before, beside = scheduling, launching
  if stack.overlapped then before, beside = 0, scheduling + launching end
  return { layers = layers, head = head, transfers = transfers, tokens = sent, gpu_time = gpu_time,
    host_before = before, host_beside = beside, time = before + math.max(gpu_time, beside) }
end

---@param setting serving.Setting
---@param pool serving.Pool
---@param device Cluster|Rank whose GPU it runs on
---@param stage Group? the ranks of the worker's first stage, if it has any yet
---@return serving.Costs
function steps.costs(setting, pool, device, stage)
  local shard = shards.of(setting, device.gpu --[[@as Figures]], pool)
  return setmetatable({ stack = setting.stack, shard = shard, kernels = serving_kernels.new(setting, device, shard),
    traffic = traffic.new(setting, shard, stage) }, Costs)
end

return steps
