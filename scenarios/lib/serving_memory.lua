-- Whether a model and its longest request fit a worker's GPUs, and what would do if they do not.
local kernels = require "kernels"
local layouts = require "serving_layout"
local shards = require "serving_shard"

local memory = {}

local MOST_STAGES = 16

local function size(bytes) return units.format(bytes, "size") end

local function longest_bytes(setting, shard, load)
  return shards.request_bytes(setting.model, shard, load.longest + setting.stack.block_tokens + 1)
end

---@param setting serving.Setting
---@param shard serving.Shard
---@param load serving.Load
---@return boolean
function memory.fits(setting, shard, load) return longest_bytes(setting, shard, load) <= shard.capacity end

---Tensor parallelism grows to fill a node, and then the experts are spread, or else the layers.
local function wider(setting, pool)
  local degrees = { tp = pool.tp, attention_dp = pool.dp, ep = pool.ep, pp = pool.pp }
  if pool.dp > 1 and 2 * pool.ep <= setting.model.experts then
    degrees.attention_dp, degrees.ep = 2 * pool.dp, 2 * pool.ep
  elseif 2 * pool.tp <= math.max(8, setting.cluster.gpus_per_node) and setting.model.heads % (2 * pool.tp) == 0 then
    degrees.tp = 2 * pool.tp
  else
    degrees.pp = 2 * pool.pp
  end
  local next_pool = layouts.pool(pool.role, degrees, pool.workers)
  return next_pool.pp <= MOST_STAGES and not layouts.fault(setting.model, next_pool) and next_pool or nil
end

local function remedies(setting, gpu, pool, load)
  local list, larger = {}, wider(setting, pool)
  while larger and not memory.fits(setting, shards.of(setting, gpu, larger), load) do
    larger = wider(setting, larger)
  end
  list[1] = larger and (layouts.text(larger):gsub("[%a_]+=", pool.prefix .. "%0"))
  for _, precision in ipairs { "fp8", "fp4" } do
    local narrower = setmetatable({ precision = precision }, { __index = setting })
    if kernels.bytes[precision] < kernels.bytes[setting.precision]
      and memory.fits(narrower, shards.of(narrower, gpu, pool), load) then
      list[#list + 1] = "precision=" .. precision
      break
    end
  end
  return list[1] and "It fits with " .. table.concat(list, ", or with ") or "It needs GPUs with more memory"
end

---Ends the run if it does not fit.
---@param setting serving.Setting
---@param gpu Figures
---@param pool serving.Pool
---@param load serving.Load
function memory.check(setting, gpu, pool, load)
  local shard = shards.of(setting, gpu, pool)
  if memory.fits(setting, shard, load) then return end
  local room = shard.capacity <= 0 and "no room for a KV cache"
    or ("%s for the KV cache, where a request of %d tokens needs %s"):format(size(shard.capacity), load.longest,
      size(longest_bytes(setting, shard, load)))
  local worker = (pool.role == "both" and "" or "a " .. pool.role .. " worker with ") .. layouts.text(pool)
  local reason = "out of GPU memory: %s puts %s of weights on each %s of %s, on which %s then has %s. %s"
  setting.cluster:cannot_run(reason:format(worker, size(shard.weights), gpu.name, size(gpu.memory), setting.stack.name,
    room, remedies(setting, gpu, pool, load)))
end

---A server takes all of its cache as it starts.
---@param rank Rank
---@param setting serving.Setting
---@param pool serving.Pool
function memory.allocate(rank, setting, pool)
  local key = pool.role .. rank.gpu.name
  setting.shards = setting.shards or {}
  setting.shards[key] = setting.shards[key] or shards.of(setting, rank.gpu --[[@as Figures]], pool)
  rank:allocate(setting.shards[key].weights, "weights")
  rank:allocate(math.floor(setting.stack.reserved_memory + setting.shards[key].capacity) - 1,
    "KV cache and activations")
end

return memory
