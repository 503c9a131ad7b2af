-- Open-loop traffic, as network designers measure it. Each node makes messages at random times, whether or not the
-- network keeps up, and they wait at their source in the order of their making.
local WARM_UP = 0.25 -- of the duration, in which nothing is measured
local SATURATED = 0.99 -- of what was offered: less is accepted only when queues grow without end
local QUEUE_PAIRS = 32 -- that a NIC on a switch serves in turn, so that one slow target holds up no others

local function in_each_coordinate(move)
  return function(id, dims)
    local target, stride = 0, 1
    for _, side in ipairs(dims) do target, stride = target + stride * move(id // stride % side, side), stride * side end
    return target
  end
end

-- Each gives the rank that one sends to, on a grid with x varying fastest; none means any.
local patterns = {
  uniform = function() end,
  tornado = in_each_coordinate(function(x, side) return (x + (side + 1) // 2 - 1) % side end),
  neighbour = in_each_coordinate(function(x, side) return (x + 1) % side end),
  ["bit-complement"] = in_each_coordinate(function(x, side) return side - 1 - x end),
  transpose = function(id, _, root) return id % root * root + id // root end,
  ["hot-spot"] = function() return 0 end,
}

-- Unless given, the run is long beside one message, and beside the way across the network.
local function default_duration(fabric, message_time)
  local hops = 6
  for _, side in ipairs(fabric.dims) do hops = hops + side / 2 end
  return math.max(2000 * message_time, 20 * hops * (fabric.link.latency + fabric.switch_latency + fabric.nic.latency))
end

return scenario {
  summary = "latency and accepted load of a network, at a given offered load",
  platform = "ideal",
  suggest = { backend = "packets", nodes = 64, ranks_per_node = 1, ejection = "one-link" },
  params = {
    pattern = { "uniform", "who sends to whom",
      choices = { "uniform", "tornado", "transpose", "bit-complement", "neighbour", "hot-spot" } },
    load = { 0.3, "that each node offers, as a share of a link's rate", type = "fraction", min = 1e-4, max = 1 },
    size = { "4KiB", "bytes in a message", min = 1 },
    duration = { nil, "of the traffic; 2,000 messages' time or more unless given", type = "time", min = "1ns" },
    hot_share = { 0.1, "of the messages of pattern=hot-spot that go to node 0", type = "fraction", max = 1 },
  },

  setup = function(p, cluster)
    local fabric, root = cluster.fabrics[1], math.floor(math.sqrt(cluster.ranks) + 0.5)
    if not fabric or cluster.nodes < 2 then error("load needs a network of two nodes or more", 0) end
    if p.pattern == "transpose" and root * root ~= cluster.ranks then
      error(("transpose needs a square number of ranks, such as %d; there are %d"):format(root ^ 2, cluster.ranks), 0)
    end
    local message_time, places = p.size / fabric.rate, 1
    if message_time == 0 then error("load needs links with a stated rate", 0) end
    for _, side in ipairs(fabric.dims) do places = places * side end
    local stop = p.duration or default_duration(fabric, message_time)
    return { dims = places == cluster.ranks and fabric.dims or { cluster.ranks }, root = root,
      in_hand = #fabric.dims > 0 and math.max(2, fabric.link.virtual_channels) or QUEUE_PAIRS,
      message_time = message_time, stop = stop, sources = {} }
  end,

  -- A node sends at one link's rate, and feeds a router as one more input, with a message on each virtual channel.
  run = function(rank, p, test)
    test.sources[#test.sources + 1] = rank:source {
      size = p.size, interval = test.message_time / p.load, spacing = test.message_time, in_hand = test.in_hand,
      to = patterns[p.pattern](rank.id, test.dims, test.root), share = p.pattern == "hot-spot" and p.hot_share or 1,
      metric = "latency", start = WARM_UP * test.stop, stop = test.stop,
    }
  end,

  report = function(result, p, test)
    local arrivals = 0
    for _, source in ipairs(test.sources) do arrivals = arrivals + source:arrivals() end
    if arrivals == 0 then error("no message arrived after the warm-up; give a longer duration", 0) end
    local accepted = arrivals * test.message_time / ((1 - WARM_UP) * test.stop) / #test.sources
    result:metric("accepted", accepted, "fraction")
    result:metric("scaling", "none")
    if arrivals < 1000 then
      result:note(("Only %d messages were measured; give a longer duration."):format(arrivals))
    elseif accepted < (SATURATED - 3 / math.sqrt(arrivals)) * p.load then
      result:note("Less is accepted than offered: the network or its hosts are saturated, and latency grows with the "
        .. "duration. A lower load may get more through.")
    end
  end,
}
