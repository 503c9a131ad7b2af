-- Open-loop traffic, as network designers measure it (Dally and Towles, chapter 23). Each node makes messages at random
-- times, whether or not the network keeps up, and they wait at their source in the order of their making.
local patterns = require "traffic_patterns"

local WARM_UP = 0.25 -- of the duration, in which nothing is measured
local SATURATED = 0.98 -- of what was offered: less is accepted only when queues grow without end

-- Unless given, the run is long beside one message, and beside the way across the network.
local function default_duration(fabric, message_time)
  local hops = 6
  for _, side in ipairs(fabric.dims) do hops = hops + side / 2 end
  return math.max(2000 * message_time, 20 * hops * (fabric.link.latency + fabric.switch_latency + fabric.nic.latency))
end

-- A node's messages enter no faster than one link carries them, though a torus card has several.
local function send_in_turn(rank, test, queue)
  local source, random, node = queue.source, queue.random, rank.node
  local put, now, exponential, max = source.put, rank.now, random.exponential, math.max -- looked up once, for speed
  local interval, message_time, stop, target_of, rank_on =
    test.interval, test.message_time, test.stop, test.target_of, test.rank_on
  while true do
    local made = queue.made + exponential(random, interval)
    local enters = max(made, queue.free_at, now(rank))
    if enters >= stop then
      queue.made = made
      return
    end
    queue.made, queue.free_at = made, enters + message_time
    local target = target_of(node, random)
    put(source, rank_on[target], made, target == node and queue.free_at or enters)
  end
end

return scenario {
  summary = "latency and accepted load of a network, at a given offered load",
  platform = "ideal",
  suggest = { backend = "packets", ejection = "one-link" },
  params = {
    pattern = { "uniform", "who sends to whom", choices = patterns.names },
    load = { 0.3, "that each node offers, as a share of a link's rate", type = "fraction", min = 1e-4, max = 1 },
    size = { "4KiB", "bytes in a message", min = 1 },
    duration = { nil, "of the traffic; 2,000 messages' time or more unless given", type = "time", min = "1ns" },
    hot_share = { 0.1, "of the messages of pattern=hot-spot that go to node 0", type = "fraction", max = 1 },
  },

  setup = function(p, cluster)
    local fabric, rank_on = cluster.fabrics[1], {}
    if not fabric or cluster.nodes < 2 then error("load needs a network of two nodes or more", 0) end
    for node = 0, cluster.nodes - 1 do
      rank_on[node] = cluster:ranks_on(node)[1]
      if not rank_on[node] then error(("load needs a rank on every node, and node %d has none"):format(node), 0) end
    end
    local message_time = p.size / fabric.rate
    if message_time == 0 then error("load needs links with a stated rate", 0) end
    local stop = p.duration or default_duration(fabric, message_time)
    return {
      target_of = patterns.make(p.pattern, #fabric.dims > 0 and fabric.dims or { cluster.nodes }, p.hot_share),
      rank_on = rank_on, sources = {},
      in_hand = math.max(2, fabric.link.virtual_channels),
      message_time = message_time, interval = message_time / p.load,
      start = WARM_UP * stop, stop = stop,
    }
  end,

  -- A source has a message in hand for each virtual channel, as the port by which it feeds a router would.
  run = function(rank, p, test)
    if test.rank_on[rank.node] ~= rank.id then return end
    local queue = { source = rank:source(p.size, "latency", test.start, test.stop), random = rank:random("messages"),
      made = 0, free_at = 0 }
    test.sources[#test.sources + 1] = queue.source
    for _ = 2, test.in_hand do rank:spawn(send_in_turn, rank, test, queue) end
    send_in_turn(rank, test, queue)
  end,

  report = function(result, p, test)
    local arrivals = 0
    for _, source in ipairs(test.sources) do arrivals = arrivals + source:arrivals() end
    local accepted = arrivals * test.message_time / (test.stop - test.start) / #test.sources
    result:metric("accepted", accepted, "fraction")
    if arrivals < 1000 then
      result:note(("Only %d messages were measured; give a longer duration."):format(arrivals))
    elseif accepted < (SATURATED - 3 / math.sqrt(arrivals)) * p.load then
      result:note("The network is saturated: it accepts less than is offered, so latency grows with the duration.")
    end
  end,
}
