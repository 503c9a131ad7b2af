-- A detector's event builder. Every node reads out a part of the detector, and builds its share of the events: for
-- each batch it needs one fragment from every other node. In a round, each node builds one batch.
local HOST = { buffer = "host" }

local function fragment_size(p, random) return p.size * (1 + p.skew * (2 * random:uniform() - 1)) end

-- Starts `count` transfers in order, with at most `in_flight` unfinished.
local function keep_in_flight(rank, in_flight, count, start)
  local open = {}
  for number = 1, count do
    local place = #open < in_flight and #open + 1 or rank:wait_any(open)
    open[place] = start(number)
  end
  rank:wait(open)
end

local schedules = {}

-- In step k, node n sends to node n + k, so no two fragments meet at a receiver. On a full tree with static routes they
-- meet on no link either, provided that the count wraps round after a whole leaf; the places beyond are left empty.
function schedules.shift(rank, p, random, fabric)
  local nodes, leaf = rank.world.size, fabric.nodes_per_leaf
  local places = nodes > leaf and (nodes + leaf - 1) // leaf * leaf or nodes
  for number = 1, p.rounds * (places - 1) do
    local builder = (rank.id + 1 + (number - 1) % (places - 1)) % places
    if builder < nodes then rank:put(builder, fragment_size(p, random), HOST) end
    rank.world:barrier(HOST)
  end
end

-- Each builder asks for its fragments in an order of its own.
function schedules.pull(rank, p, random)
  local others, order = rank.world.size - 1, nil
  keep_in_flight(rank, p.in_flight, p.rounds * others, function(number)
    local place = (number - 1) % others + 1
    if place == 1 then order = random:permutation(others) end
    return rank:iget((rank.id + 1 + order[place]) % rank.world.size, fragment_size(p, random), HOST)
  end)
end

-- Fragments leave in the order of their events, so all nodes send to the same few builders at a time.
function schedules.push(rank, p, random)
  local others = rank.world.size - 1
  keep_in_flight(rank, p.in_flight, p.rounds * others, function(number)
    local place = (number - 1) % others
    return rank:iput(place < rank.id and place or place + 1, fragment_size(p, random), HOST)
  end)
end

return scenario {
  summary = "a detector's event builder: all nodes send fragments to all, on a schedule or without one",
  suggest = { nodes = 170, gpus_per_node = 0, ranks_per_node = 1, nic_rate = "200Gbps", switch_ports = 40,
    routing = "static" },
  params = {
    schedule = { "shift", "shift is scheduled, with a barrier at each step; pull and push are not",
      choices = { "shift", "pull", "push" } },
    size = { "2MiB", "of a fragment: one node's part of a batch of events; assumed", min = 1 },
    skew = { 0.1, "each size is uniform within this share either way; assumed", type = "fraction", max = 1 },
    in_flight = { 4, "fragments that a node pulls or pushes at once", min = 1, max = 4096 },
    rounds = { 1, "batches that each node builds", min = 1 },
  },

  setup = function(_, cluster)
    if cluster.nodes < 2 or cluster.ranks ~= cluster.nodes or not cluster.fabrics[1] then
      error("the event builder needs a network of two nodes or more, with one rank on each", 0)
    end
    return cluster.fabrics[1]
  end,

  run = function(rank, p, fabric) schedules[p.schedule](rank, p, rank:random("fragments"), fabric) end,

  report = function(result, p, fabric)
    local rate = p.rounds * (result.ranks - 1) * p.size / result.time
    result:metric("throughput", rate * result.ranks, "rate", "inverse")
    result:metric("per_node", rate, "rate", "inverse")
    result:metric("link_use", rate / (fabric.rate * fabric.nics), "fraction")
  end,
}
