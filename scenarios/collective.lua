local MANY_RANKS = 16384
local HAS_ROOT = { broadcast = true, reduce = true, gather = true, scatter = true }

-- The bytes that each rank's link carries for each byte of `size`, as nccl-tests defines bus bandwidth.
local function bus_factor(op, ranks)
  if op == "broadcast" or op == "reduce" or op == "sendrecv" then return 1 end
  return (op == "all_reduce" and 2 or 1) * (ranks - 1) / ranks
end

return scenario {
  summary = "one collective operation on all ranks",
  params = {
    op = { "all_reduce", "the operation", choices = {
      "all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce", "alltoall", "all_to_all", "sendrecv",
      "barrier", "gather", "scatter",
    } },
    size = { "1GiB", "as in nccl-tests: all ranks' blocks together, or all that a rank sends in an all-to-all" },
    algorithm = { "auto", "one of these or your own, in a Lua file; auto chooses as NCCL would", type = "file",
      choices = algorithms.names() },
    root = { nil, "of a broadcast, reduce, gather or scatter; rank 0 unless given", type = "count" },
    protocol = { "auto", "NCCL's", choices = { "auto", "ll", "ll128", "simple" } },
    buffer = { "gpu", "where the bytes lie; MPI runs those in host memory", choices = { "gpu", "host" } },
    via = { nil, "a fabric's name" },
    skew = { 0, "of an all-to-all: each size is uniform within this share either way", type = "fraction", max = 1 },
  },

  setup = function(p, cluster)
    local op = p.op == "alltoall" and "all_to_all" or p.op
    if p.skew > 0 and op ~= "all_to_all" then error("skew applies only to op=alltoall", 0) end
    if (p.root or 0) > 0 and not HAS_ROOT[op] then
      error("root applies only to broadcast, reduce, gather and scatter", 0)
    end
    if (p.root or 0) >= cluster.ranks then
      error(("root is %d; the last rank is %d"):format(p.root, cluster.ranks - 1), 0)
    end
    local options = { algorithm = p.algorithm, root = p.root, protocol = p.protocol, buffer = p.buffer, via = p.via }
    return { op = op, options = options, ranks = cluster.ranks }
  end,

  -- On a very large cluster the ranks are declared alike, which spares all but a few their memory.
  replica = function(id, p, call) return call.ranks > MANY_RANKS and p.skew == 0 and id or 0 end,

  run = function(rank, p, call)
    local world, size = rank.world, p.size
    if call.op == "barrier" then
      world:barrier(call.options)
      return
    end
    if p.skew > 0 then
      local random = rank:random("sizes")
      size = {}
      for peer = 1, world.size do size[peer] = p.size / world.size * random:uniform(1 - p.skew, 1 + p.skew) end
    end
    world[call.op](world, size, call.options)
  end,

  report = function(result, p, call)
    if call.op ~= "barrier" and result.ranks > 1 and result.time > 0 then
      result:metric("algorithm_bandwidth", p.size / result.time, "rate", "inverse")
      result:metric("bus_bandwidth", p.size / result.time * bus_factor(call.op, result.ranks), "rate", "inverse")
    end
  end,
}
