-- Data parallelism's collectives on a piece of the model: gathering its weights, and summing its gradients.
local sync = {}

local KINDS = { "experts", "shared" }

local function calls_on(job, piece, width, groups)
  local calls = {}
  for _, kind in ipairs(KINDS) do
    for _, group in ipairs(groups) do
      local name, op = kind .. group.suffix, group.op
      local size = width * piece.weights[kind] / (group.suffix == "_copies" and job.layout.sharers[kind] or 1)
      local is_needed = size > 0 and job.mesh.shapes[name].count > 1
      calls[#calls + 1] = is_needed and { group = name, op = op, size = size } or nil
    end
  end
  return calls
end

local GATHER = { suffix = "_shards", op = "all_gather" }
local SCATTER = { suffix = "_shards", op = "reduce_scatter" }
local AMONG_COPIES = { suffix = "_copies", op = "all_reduce" }

---ZeRO 3 gathers weights in fp8 where a whole tensor has one scale; the others keep theirs in 16 bits.
---@param job training.Job
---@param piece { weights: table }
---@return training.Calls
function sync.gather(job, piece)
  return calls_on(job, piece, job.layout.zero == 3 and job.layout.precision == "fp8" and 1 or 2, { GATHER })
end

---Gradients are summed into their shards; and after the last microbatch, among the copies of each shard.
---@param job training.Job
---@param piece { weights: table }
---@param is_last boolean
---@return training.Calls
function sync.reduce(job, piece, is_last)
  return calls_on(job, piece, job.stack.reduced_bytes, { SCATTER, is_last and AMONG_COPIES or nil })
end

return sync
