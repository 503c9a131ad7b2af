-- Open-loop traffic, as network designers measure it (Dally and Towles, chapter 23). Each node makes messages at random
-- times, whether or not the network keeps up, and they wait at their source in the order of their making.
local patterns = require "traffic_patterns"

local WARM_UP = 0.25 -- of the duration, in which nothing is measured
local SATURATED = 0.98 -- of what was offered: less is accepted only when queues grow without end
local LAST = -1 -- the value of a message that a node sends itself, to wake its receiver at the end

-- Unless given, the run is long beside one message, and beside the way across the network.
local function default_duration(fabric, message_time)
  local hops = 6
  for _, side in ipairs(fabric.dims) do hops = hops + side / 2 end
  return math.max(2000 * message_time, 20 * hops * (fabric.link.latency + fabric.switch_latency + fabric.nic.latency))
end

local function count_arrival(rank, test, made)
  local now = rank:now()
  if made >= test.start then rank:sample("latency", now - made, "time") end
  if now >= test.start and now < test.stop then test.accepted = test.accepted + 1 end
end

-- A node's messages enter no faster than one link carries them, though a torus card has several.
local function send_in_turn(rank, p, test, source)
  local random, options = source.random, { buffer = "host", tag = 0, local_completion = true, value = 0 }
  while true do
    local made = source.made + random:exponential(test.interval)
    local enters = math.max(made, source.free_at, rank:now())
    source.made = made
    if enters >= test.stop then return end
    source.free_at = enters + test.message_time
    local target = test.target_of(rank.node, random)
    if target == rank.node then
      rank:sleep_until(source.free_at)
      count_arrival(rank, test, made)
    else
      rank:sleep_until(enters)
      test.due[target], options.value = test.due[target] + 1, made
      rank:put(test.rank_on[target], p.size, options)
    end
  end
end

local function receive(rank, test)
  local options, woken = { buffer = "host" }, false
  while not woken or test.due[rank.node] > 0 do
    local _, _, made = rank:await_put("any", options)
    if made == LAST then
      woken = true
    else
      test.due[rank.node] = test.due[rank.node] - 1
      count_arrival(rank, test, made)
    end
  end
end

return scenario {
  summary = "latency and accepted load of a network, at a given offered load",
  platform = "ideal",
  suggest = { backend = "packets" },
  params = {
    pattern = { "uniform", "who sends to whom", choices = patterns.names },
    load = { 0.3, "that each node offers, as a share of a link's rate", type = "fraction", min = 1e-4, max = 1 },
    size = { "4KiB", "bytes in a message", min = 1 },
    duration = { nil, "of the traffic; 2,000 messages' time or more unless given", type = "time", min = "1ns" },
    hot_share = { 0.1, "of the messages of pattern=hot-spot that go to node 0", type = "fraction", max = 1 },
  },

  setup = function(p, cluster)
    local fabric, rank_on, due = cluster.fabrics[1], {}, {}
    if not fabric or cluster.nodes < 2 then error("load needs a network of two nodes or more", 0) end
    for node = 0, cluster.nodes - 1 do
      rank_on[node], due[node] = cluster:ranks_on(node)[1], 0
      if not rank_on[node] then error(("load needs a rank on every node, and node %d has none"):format(node), 0) end
    end
    local message_time = p.size / fabric.rate
    if message_time == 0 then error("load needs links with a stated rate", 0) end
    local stop = p.duration or default_duration(fabric, message_time)
    return {
      target_of = patterns.make(p.pattern, #fabric.dims > 0 and fabric.dims or { cluster.nodes }, p.hot_share),
      rank_on = rank_on, due = due, nodes = cluster.nodes, sources = cluster.nodes,
      in_hand = math.max(2, fabric.link.virtual_channels),
      message_time = message_time, interval = message_time / p.load,
      start = WARM_UP * stop, stop = stop, accepted = 0,
    }
  end,

  -- A source has a message in hand for each virtual channel, as the port by which it feeds a router would.
  run = function(rank, p, test)
    if test.rank_on[rank.node] ~= rank.id then return end
    test.all_sent = test.all_sent or rank:signal()
    local source, senders = { random = rank:random("messages"), made = 0, free_at = 0 }, {}
    rank:spawn(receive, rank, test)
    for i = 1, test.in_hand do senders[i] = rank:spawn(send_in_turn, rank, p, test, source) end
    rank:wait(senders)
    test.sources = test.sources - 1
    if test.sources == 0 then rank:raise(test.all_sent) end
    rank:wait(test.all_sent)
    rank:put(rank.id, 0, { buffer = "host", tag = 0, value = LAST })
  end,

  report = function(result, p, test)
    local accepted = test.accepted * test.message_time / (test.stop - test.start) / test.nodes
    result:metric("accepted", accepted, "fraction")
    if test.accepted < 1000 then
      result:note(("Only %d messages were measured; give a longer duration."):format(test.accepted))
    elseif accepted < (SATURATED - 3 / math.sqrt(test.accepted)) * p.load then
      result:note("The network is saturated: it accepts less than is offered, so latency grows with the duration.")
    end
  end,
}
